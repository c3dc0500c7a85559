import numpy as np
from numpy.testing import assert_allclose

from regress.plots.lowess import lowess


def test_the_smooth_is_that_of_r():
    x = np.arange(12.0)
    assert_allclose(
        lowess(x, np.sin(x) + 4 * (x == 5))[1][[0, 5, 11]],
        [0.5907840803, -0.0048852661, -0.7446980107],
        rtol=1e-6,
    )


def test_the_smooth_ignores_an_outlier():
    x = np.linspace(0, 1, 100)
    nodes, smooth = lowess(x, 2 * x + 0.01 * np.sin(90 * x) + 50 * (x == x[50]))
    assert_allclose(smooth, 2 * nodes, atol=0.01)
