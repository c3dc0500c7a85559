"""Nested factors, numbers with two values, and numbers inside cut, against predictions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed().assign(
    dose=lambda d: np.where(d.g == "a", d.w, d.k % 2 + 1),
    drug=lambda d: d.g + d.dose.astype(str),
    route=lambda d: np.where(d.g == "a", "injected", "oral"),
    pair=lambda d: np.where(d.k < 3, 2, 7.5),
)
DATA = DATA.sort_values(["drug", "pair"], ignore_index=True)  # so that partitions differ


@pytest.fixture(params=["memory", "saved", "dask"])
def fitted(request, tmp_path):
    def fit(formula):
        if request.param == "dask":
            frame = pytest.importorskip("dask.dataframe").from_pandas(DATA, npartitions=5)
            return rg.lm(formula, frame)
        if request.param == "memory":
            return rg.lm(formula, DATA)
        rg.lm(formula, DATA).save(tmp_path / "model.json")
        return rg.load(tmp_path / "model.json")

    return fit


def test_each_route_averages_its_own_groups_and_each_group_its_own_drugs(fitted):
    fit = fitted("y ~ route + g + drug")
    drugs = DATA.groupby(["route", "g", "drug"]).y.mean()
    groups = drugs.groupby(["route", "g"]).mean()
    routes = groups.groupby("route").mean()
    assert_allclose(fit.means("drug")["Estimate"], drugs)
    assert_allclose(fit.means("g")["Estimate"], groups)
    assert_allclose(fit.means("route")["Estimate"], routes)
    assert_allclose(fit.pairwise("route")["diff"], np.diff(routes))
    assert "drug in g" in str(fit.means("g"))
    chosen = fit.means("route", at={"drug": ["a1", "b1", "b2"]})
    assert_allclose(chosen["Estimate"], [drugs.iloc[0], groups.iloc[1]])


def test_labels_that_repeat_are_nested_by_the_formula(fitted):
    fit, cells = fitted("y ~ g / C(dose)"), DATA.groupby(["g", "dose"]).y.mean()
    assert_allclose(fit.means("g")["Estimate"], cells.groupby("g").mean())
    assert fit.means("dose").index.names == ["dose", "g"]
    assert_allclose(fit.means("dose")["Estimate"], cells)


def test_pairs_within_groups_of_different_sizes_are_adjusted_apart():
    fit = rg.lm("y ~ g + drug", DATA)
    plain, found = (fit.pairwise("drug", by="g", adjust=each) for each in ("none", "bonferroni"))
    assert found.index.get_level_values(1).tolist() == ["a2-a1", "a3-a1", "a3-a2", "b2-b1", "c2-c1"]
    assert_allclose(found["p adj"], np.minimum(plain["p adj"] * [3, 3, 3, 1, 1], 1))
    with pytest.raises(rg.RegressError, match="nested"):
        fit.means("g", at={"g": "a", "drug": "b1"})


def test_an_empty_cell_of_crossed_factors_is_no_nest():
    with pytest.warns(rg.RegressWarning, match="cannot estimate 2 means"):
        rg.lm("y ~ g * C(dose)", DATA).means("g")


@pytest.mark.parametrize("term", ["pair", "log(pair)", "I(pair > 3)"])
def test_a_number_with_two_values_is_a_factor(fitted, term):
    number, factor = fitted(f"y ~ g * {term} + x"), rg.lm("y ~ g * C(pair) + x", DATA)
    assert_allclose(number.means("g"), factor.means("g"))
    assert_allclose(number.means("g", by="pair"), factor.means("g", by="pair"))
    assert_allclose(number.pairwise("pair", by="g"), factor.pairwise("pair", by="g"))


def test_a_slope_gets_a_row_for_each_of_two_values():
    number, factor = (rg.lm(f"y ~ x * {each}", DATA).slopes("x") for each in ("pair", "C(pair)"))
    assert_allclose(number, factor)


def test_many_dummies_are_not_crossed():
    dummies = pd.DataFrame(np.random.default_rng(0).random((300, 60)) < 0.3).add_prefix("d") * 1
    fit = rg.lm("y ~ .", DATA[["y", "g"]].join(dummies))
    expected = fit.predict({"g": list("abc"), **dict.fromkeys(dummies, 0.5)})
    assert_allclose(fit.means("g")["Estimate"], expected)


def test_a_number_inside_cut_is_at_its_mean(fitted):
    formula = "y ~ g * cut(z, c(0, 2, 7, 10))"
    expected = rg.lm(formula, DATA).predict({"g": list("abc"), "z": DATA.z.mean()})
    assert_allclose(fitted(formula).means("g")["Estimate"], expected)
    assert len(fitted(formula).means("z")) == 3


def test_a_grid_that_is_too_large_is_refused():
    fit, at = rg.lm("y ~ x * z * u", DATA), dict.fromkeys("xzu", np.arange(1000))
    with pytest.raises(rg.RegressError, match="too many"):
        fit.means(list("xzu"), at=at)
    with pytest.raises(rg.RegressError, match="too many"):
        fit.slopes("x", at=at)


def test_a_mean_in_an_empty_bin_is_explained():
    fit = rg.lm("y ~ g + cut(gap, c(0, 10, 90, 200))", DATA.assign(gap=DATA.z + DATA.k % 2 * 100))
    with pytest.raises(rg.RegressError, match=r"cut\(gap.*Choose others with at="):
        fit.means("g")
    assert_allclose(
        fit.means("g", at={"gap": 5})["Estimate"], fit.predict({"g": list("abc"), "gap": 5})
    )
