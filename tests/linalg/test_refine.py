import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.dense import exact_coefficients


@pytest.mark.parametrize("repeats", [1, 600])
def test_refinement_recovers_the_digits_that_large_residuals_cost(method, repeats):
    x = np.arange(21.0)
    powers = x[:, None] ** np.arange(6)
    noise = np.random.default_rng(0).normal(0, 1e7, 21)
    y = powers.sum(axis=1) + noise - powers @ np.linalg.lstsq(powers, noise, rcond=None)[0]
    fit = rg.lm(
        "y ~ poly(x, 5, raw = TRUE)",
        {"x": np.tile(x, repeats), "y": np.tile(y, repeats)},
        method=method,
    )
    assert_allclose(fit.coef, exact_coefficients(powers, y), rtol=1e-12)
