import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.columns import column


@pytest.mark.parametrize(
    "expression",
    [
        "x - np.min(x, 0)", "x - np.max(x, axis=0)", "x / np.std(x)", "x / np.std(x, ddof=1)",
        "x - np.median(x)", "x - np.quantile(x, 0.3)", "np.round(x / 8, 2)", "np.clip(x, None, 5)",
        "np.where(x > 3, x, z)", "np.maximum(x, z)", "np.arctan2(x, z)", "np.logaddexp(x, z)",
        "-x // 5", "-x % 5",
    ],
)  # fmt: skip
def test_numpy_means_what_numpy_means(small, expression):
    assert_allclose(column(f"I({expression})", small), eval(expression, {"np": np, **small}))
