"""A quantile that is not unique is the centre of those that fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import regress as rg

pytestmark = pytest.mark.filterwarnings("ignore:the (quantile is not unique|fits at neighbouring)")


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ 0 + g"])
@pytest.mark.parametrize("n", [14, 62, 20_002])
@pytest.mark.parametrize("digits", [1, 9])
def test_the_medians_of_groups_are_midpoints(formula, n, digits):
    y = np.random.default_rng(n).lognormal(size=n).round(digits)
    data = pd.DataFrame({"y": y, "g": np.resize(list("abcd"), n)})
    assert_allclose(rg.rq(formula, data).fitted, data.groupby("g").y.transform("median"))


@pytest.mark.parametrize("seed", range(4))
def test_the_centre_moves_with_the_data(seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"g": list("abcd") * 6, "h": np.repeat(list("uvw"), 8)})
    data = data.assign(y=random.lognormal(size=24), w=np.resize([1, 2], 24))
    with pytest.warns(rg.RegressWarning, match="not unique"):
        fitted = rg.rq("y ~ g + h", data, weights="w").fitted
    shift = 100 * (data.g == "b")
    copies = data.assign(y=shift - 3 * data.y).loc[data.index.repeat(data.w)][::-1]
    assert_allclose(rg.rq("y ~ 0 + h + g", copies).predict(data), shift - 3 * fitted)


def least_loss(x, y, tau):
    """The loss at the solution of the dual linear program."""
    found = linprog(-y, A_eq=x.T, b_eq=np.zeros(x.shape[1]), bounds=(tau - 1, tau))
    return -found.fun


@pytest.mark.parametrize("n", [12, 300, 6000])
@pytest.mark.parametrize("tau", [0.25, 0.5, 0.8])
@pytest.mark.parametrize("slope", [0, 2])
def test_most_rows_on_one_line_give_the_least_loss(n, tau, slope):
    random = np.random.default_rng(n)
    x = random.normal(size=n)
    y = slope * x + np.where(random.random(n) < 0.7, 0, random.lognormal(5, 1, n).round(2))
    fit = rg.rq("y ~ x", {"x": x, "y": y}, tau=tau)
    assert fit.loss == pytest.approx(least_loss(np.column_stack([x**0, x]), y, tau), rel=1e-9)


def test_a_median_of_zero_is_exactly_zero():
    data = {"x": range(1, 13), "y": [0, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0]}
    assert rg.rq("y ~ x", data).coef.tolist() == [0, 0]


@pytest.mark.parametrize("vast", [1e14, 1e30, 9.97e36])
@pytest.mark.parametrize("vcov", ["classical", "HC0"])
def test_only_the_side_of_an_outlier_counts(auto, vast, vcov):
    near, far = (
        rg.rq(
            "mpg ~ weight + C(origin)", auto.assign(mpg=auto.mpg.mask(auto.index == 3, y)), tau=0.37
        )
        for y in (1000, vast)
    )
    assert_allclose(far.coef, near.coef)
    assert_allclose(far.vcov(vcov), near.vcov(vcov), rtol=1e-6)


@pytest.mark.parametrize(("extreme", "mild"), [(1e-9, 1e-3), (1 - 1e-9, 1 - 1e-3)])
def test_a_quantile_beyond_every_row_is_their_envelope(auto, extreme, mild):
    fits = (rg.rq("mpg ~ weight", auto, tau=tau).coef for tau in (extreme, mild))
    assert_allclose(*fits)


def test_the_rounding_of_a_far_origin_is_no_density():
    random = np.random.default_rng(6)
    data = pd.DataFrame({"x": random.normal(size=200), "g": random.choice(list("abc"), 200)})
    data["y"] = random.integers(1, 5, 200)
    near, far = (rg.rq(f"I(y + {origin}) ~ x + g", data, tau=0.1).se for origin in (0, 1e9))
    assert_allclose(far, near, rtol=1e-4)
