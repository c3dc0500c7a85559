"""Averages over the rows, against predictions for edited data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed().assign(won=lambda d: np.where(d.u > d.u.median(), "yes", "no"))


@pytest.mark.parametrize("partitioned", [False, True])
def test_weighted_risks_and_ratios_by_group(partitioned):
    data = DATA
    if partitioned:
        data = pytest.importorskip("dask.dataframe").from_pandas(DATA, npartitions=3)
    fit = rg.glm("won ~ g * x", data, family="binomial")

    def risks(**changes):
        total = (fit.predict(DATA.assign(**changes)) * DATA.w).groupby(DATA.h, observed=True).sum()
        return total / DATA.w.groupby(DATA.h, observed=True).sum()

    each, options = np.column_stack([risks(g=g) for g in "abc"]), {"by": "h", "weights": "w"}
    table = fit.average_predictions("g", **options)
    assert_allclose(table["Estimate"], each.ravel())
    assert "The model is of the chance of yes, against no." in table.notes
    expected = [*(each[:, 1:] / each[:, :1]).ravel(), *risks(x=DATA.x + 1) / risks()]
    assert_allclose(fit.average_effects(ratio=True, **options)["Estimate"], expected)


@pytest.mark.parametrize("terms", ["route + g", "route / g"])
def test_nested_factors_do_not_depend_on_the_spelling(terms):
    data = DATA.assign(route=np.where(DATA.g == "c", "oral", "skin"))
    fit, plain = rg.lm(f"y ~ {terms}", data), rg.lm("y ~ g", data)
    assert_allclose(fit.average_effects("g"), plain.average_effects("g"))
    assert_allclose(fit.average_predictions("g"), plain.means("g"))
    assert "Averaged" not in str(fit.means("g"))
    with pytest.warns(rg.RegressWarning, match="g is nested in route"):
        assert fit.average_effects("route").isna().all(axis=None)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_mean_that_overflows_is_infinite_and_leaves_the_others():
    data = {"g": list("aaaabb"), "x": [0, 1, 2, 3, 1, 1.001], "n": [2, 1, 4, 5, 1, 9]}
    fit = rg.glm("n ~ g * x", data, family="poisson")
    table = fit.average_predictions("g")
    assert_allclose(table["Estimate"], [fit.predict(data | {"g": ["a"] * 6}).mean(), np.inf])
    assert list(table["Std. Error"].isna()) == [False, True]
    for ratio in False, True:
        effect = fit.average_effects("g", ratio=ratio).iloc[0]
        assert effect["Estimate"] == np.inf
        assert np.isnan(effect["Std. Error"])
