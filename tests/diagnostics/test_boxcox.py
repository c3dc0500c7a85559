import numpy as np
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


def test_the_box_cox_interval_is_where_the_profile_drops_by_the_critical_value(auto):
    result = rg.lm("mpg ~ weight", auto).boxcox()
    assert_allclose(
        np.interp(result.interval, result.profile.index, result.profile), -1.92, atol=0.02
    )


def test_a_weighted_box_cox_power_gives_the_least_scaled_rss(auto):
    power = rg.lm("mpg ~ weight", auto, weights="year - 69").boxcox().power
    scaled = auto.mpg / np.exp(np.log(auto.mpg).mean())
    rss = [
        rg.lm("t ~ weight", auto.assign(t=scaled**each / each), weights="year - 69").rss
        for each in power + np.array([-0.002, 0, 0.002])
    ]
    assert np.argmin(rss) == 1


def test_a_box_cox_interval_may_have_no_ends():
    fit = rg.lm("I(1000 + y) ~ x", mixed(20))
    assert fit.boxcox().interval == (-np.inf, np.inf)
