"""Means that clusters or separation leave without errors say why."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

ROWS = np.arange(200)
PANEL = pd.DataFrame({"firm": ROWS // 10, "year": ROWS % 10, "state": ROWS // 20}).assign(
    post=lambda d: d.year > 4, y=np.random.default_rng(0).normal(size=200)
)


@pytest.mark.parametrize("formula", ["y ~ post | firm", "y ~ post + C(firm)"])
@pytest.mark.parametrize("call", ["means", "average_predictions"])
def test_effects_within_clusters_leave_a_mean_no_error(formula, call):
    fit = rg.lm(formula, PANEL, vcov=rg.cluster("state"))
    with pytest.warns(rg.RegressWarning, match="firm.* lies within one cluster"):
        table = getattr(fit, call)("post")
    assert_allclose(table["Estimate"], PANEL.groupby("post").y.mean())
    assert table[["Std. Error", "lwr", "upr"]].isna().all(axis=None)
    assert_allclose(fit.pairwise("post")["se"], fit.estimate("postTRUE")["Std. Error"])
    assert (getattr(fit, call)("post", vcov=rg.cluster("year"))["Std. Error"] > 0).all()


def test_an_average_over_a_separated_level_says_so():
    data = PANEL.assign(event=(PANEL.y > 0) & (PANEL.state > 0))
    with pytest.warns(rg.RegressWarning, match="separated"):
        fit = rg.glm("event ~ post + year + C(state)", data, family="binomial")
    assert "state is separated" in str(fit.means("post"))
    assert "Use average_effects()" in str(fit.slopes("year"))
    for table in fit.means("state"), fit.means("post", at={"state": [1, 2]}):
        assert "separated" not in str(table)


@pytest.mark.parametrize("levels", [3, 40])  # many pairs come from the covariance of the cells
def test_complete_separation_leaves_no_test(levels):
    data = pd.DataFrame({"g": np.arange(4 * levels) // 4}).assign(won=lambda d: d.g % 2)
    with pytest.warns(rg.RegressWarning, match="separated"):
        fit = rg.glm("won ~ C(g)", data, family="binomial")
    with pytest.warns(rg.RegressWarning, match="cannot estimate"):
        pairs = fit.pairwise("g")
    assert pairs.loc["1-0", "diff"] == np.inf
    assert pairs[["se", "lwr", "upr", "p adj"]].isna().all(axis=None)
    for table in fit.means("g"), fit.average_predictions("g"):
        assert_allclose(table["Estimate"], np.arange(levels) % 2)
        assert table[["Std. Error", "lwr", "upr"]].isna().all(axis=None)


def test_an_effect_between_two_separated_levels_has_no_test():
    data = {"g": list("aaaabbbbcccc"), "won": [0] * 4 + [1] * 4 + [0, 1, 0, 1]}
    with pytest.warns(rg.RegressWarning, match="separated"):
        effects = rg.glm("won ~ g", data, family="binomial").average_effects("g")
    assert_allclose(effects["Estimate"], [1, 0.5])
    assert_allclose(effects["Std. Error"], [np.nan, 0.25], rtol=1e-6)
