import numpy as np
import pytest

import regress as rg
from tests.simulate import mixed


def test_the_rss_is_constant_along_a_contour():
    data = mixed()
    fit = rg.lm("y ~ x + z", data)
    for a, b in rg.plots.rss_contours(fit).lines[1].get_xydata()[::90]:
        assert np.var(data.y - a * data.x - b * data.z) * len(data) == pytest.approx(
            fit.rss + 4 * fit.sigma**2
        )


def test_the_axes_name_coefficients_that_are_given_by_position():
    axes = rg.plots.rss_contours(rg.lm("y ~ x + z", mixed()), 0, 1)
    assert axes.get_xlabel() == "Coefficient of (Intercept)"
    assert axes.get_ylabel() == "Coefficient of x"
