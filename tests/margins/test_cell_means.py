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
