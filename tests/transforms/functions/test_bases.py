import numpy as np
import pytest

import regress as rg


@pytest.mark.parametrize("spline", ["ns", "bs"])
def test_an_empty_list_of_knots_leaves_them_to_df(spline):
    data = {"x": np.arange(20.0) ** 2}
    plain = rg.model_matrix(f"~ {spline}(x, df = 5)", data)
    empty = rg.model_matrix(f"~ {spline}(x, df = 5, knots = c())", data)
    np.testing.assert_array_equal(empty, plain)
