import numpy as np
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed()


def test_a_ratio_has_the_error_of_the_delta_method():
    fit = rg.lm("y ~ x * z", DATA, vcov="HC1")
    a, b = fit.coef[["x", "x:z"]]
    gradient = np.array([0, 1 / b, 0, -a / b**2])
    assert_allclose(
        fit.estimate("x / z:x").iloc[0, :2], [a / b, np.sqrt(gradient @ fit.vcov() @ gradient)]
    )
