"""Sun and Abraham's effects, against dummies made by hand and dense least squares."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

FORMULA = "y ~ x + sunab(g, t) | id + t"


@pytest.fixture
def panel():
    random = np.random.default_rng(3)
    d = pd.DataFrame({"id": np.repeat(range(40), 7), "t": np.tile(range(2001, 2008), 40)})
    d["g"] = np.array([2003, 2005, 2006, np.nan])[d.id % 4]
    d["x"], d["w"] = random.normal(size=len(d)), random.uniform(0.5, 2, len(d))
    d["y"] = random.normal(d.x + d.id % 5 + (1 + d.t - d.g).clip(lower=0).fillna(0))
    d["n"] = random.poisson(np.exp(2 + d.y / 10))
    return d.sample(frac=0.9, random_state=0).sort_index()


def by_hand(d, key, weights):
    """Return the cells' dummies, and the matrix that averages them by a key."""
    cells = sorted({(t - g, g) for t, g in zip(d.t, d.g, strict=True) if g == g and t - g != -1})
    dummies = np.array([(d.t - d.g == e) & (d.g == g) for e, g in cells], float).T
    keys = [key(*cell) for cell in cells]
    shares = np.array([[k == each for k in keys] for each in sorted(set(keys) - {None})])
    shares = shares * (weights @ dummies)
    return dummies, shares / shares.sum(axis=1, keepdims=True)


KEYS = {
    None: lambda e, g: 0 if e >= 0 else None,
    "period": lambda e, g: e,
    "cohort": lambda e, g: g if e >= 0 else None,
}


@pytest.mark.parametrize("by", KEYS)
def test_effects_are_weighted_averages_of_cells(panel, by):
    d, w = panel, panel.w.to_numpy()
    dummies, shares = by_hand(d, KEYS[by], w)
    effects = [pd.get_dummies(d.id), pd.get_dummies(d.t, drop_first=True)]
    x = np.column_stack([dummies, d.x, *effects]).astype(float)
    inverse, k = np.linalg.inv(x.T * w @ x), dummies.shape[1]
    b = inverse @ (x.T * w) @ d.y.to_numpy()
    variance = w @ (d.y - x @ b) ** 2 / (len(d) - len(b)) * inverse[:k, :k]
    found = rg.lm(FORMULA, d, weights="w").treatment_effects(by=by)
    assert_allclose(found["Estimate"], shares @ b[:k])
    assert_allclose(found["Std. Error"], np.sqrt(np.diag(shares @ variance @ shares.T)))


def test_a_glm_with_clusters_and_its_test_of_pre_trends(panel):
    dummies, shares = by_hand(panel, KEYS["period"], np.ones(len(panel)))
    cells = pd.DataFrame(dummies, panel.index).add_prefix("c")
    options = {"family": "poisson", "vcov": rg.cluster("id")}
    plain = rg.glm(f"n ~ {' + '.join(cells)} | id + t", panel.join(cells), **options)
    fit = rg.glm("n ~ sunab(g, t) | id + t", panel, **options)
    found = fit.treatment_effects(by="period")
    assert found.index.tolist() == [f"t::{e}" for e in range(-5, 5) if e != -1]
    assert_allclose(found["Estimate"], shares @ plain.coef)
    assert_allclose(fit.test("t::-*").statistic, plain.test(shares[:4]).statistic)
    assert_allclose(fit.test("ATT").p_value, fit.treatment_effects()["Pr(>|z|)"])
    assert fit.test("t::-*:cohort::*").df == 8
    assert fit.coef.index[0] == "t::-5:cohort::2006"


@pytest.mark.parametrize("code", [np.inf, 10000, 2008])
def test_every_way_to_say_never(panel, code, tmp_path):
    fit, coded = rg.lm(FORMULA, panel), panel.fillna({"g": code})
    other = rg.lm(FORMULA, coded)
    assert fit.nobs == other.nobs == len(panel)
    assert_allclose(other.treatment_effects(), fit.treatment_effects())
    other.save(tmp_path / "m.json")
    assert_allclose(rg.load(tmp_path / "m.json").predict(panel), fit.fitted)
    assert_allclose(fit.predict(coded), fit.fitted)


@pytest.mark.parametrize("code", [0, 2001])
def test_a_cohort_with_no_untreated_time_is_refused_and_the_cures_work(panel, code):
    coded = panel.fillna({"g": code})
    with pytest.raises(rg.DataError, match=f"cohort '{code}' is treated at or before"):
        rg.lm(FORMULA, coded)
    cured = rg.lm(f"y ~ x + sunab(ifelse(g == {code}, Inf, g), t) | id + t", coded)
    assert_allclose(cured.coef, rg.lm(FORMULA, panel).coef)
    coded = panel.assign(g=panel.g.replace(2003, code))
    assert rg.lm(FORMULA, coded, subset="is.na(g) | g > 2001").nobs == (panel.g != 2003).sum()


def test_only_the_rows_of_the_fit_count(panel):
    d = panel.assign(t=panel.t.mask(panel.index % 17 == 0), y=panel.y.mask(panel.index % 19 == 0))
    d.loc[d.index[d.id == 1][1:], "y"] = np.nan  # a singleton
    used = d.dropna(subset=["t", "y"]).query("t < 2006 and id != 1")
    assert_allclose(
        rg.lm(FORMULA, d, subset="t < 2006").treatment_effects(by="period"),
        rg.lm(FORMULA, used.assign(g=used.g.replace(2006, np.nan))).treatment_effects(by="period"),
    )


def test_without_controls_nothing_is_known(panel):
    with pytest.warns(rg.RegressWarning, match="before the last cohort"):
        fit = rg.lm(FORMULA, panel.dropna())
    with pytest.warns(rg.RegressWarning, match="leave out"):
        assert fit.treatment_effects().isna().all(axis=None)


def test_other_references(panel):
    fit = rg.lm("y ~ sunab(g, t, ref.p = c(-1, -2), ref.c = 2006) | id + t", panel)
    assert fit.treatment_effects(by="period").index[:3].tolist() == ["t::-4", "t::-3", "t::0"]
    with pytest.raises(rg.DataError, match=r"Choose ref\.p"):
        rg.lm(FORMULA, panel.assign(t=2 * panel.t, g=2 * panel.g))
    with pytest.raises(rg.RegressError, match="one sunab"):
        rg.lm("y ~ x", panel).treatment_effects()


def test_saved_pickled_and_updated_models(panel, tmp_path):
    fit = rg.lm(FORMULA, panel, weights="w", vcov=rg.cluster("id"))
    fit.save(tmp_path / "m.json")
    updated = rg.lm(FORMULA, panel.query("t < 2006"), weights="w", vcov=rg.cluster("id")).update(
        data=panel
    )
    for other in (rg.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(fit)), updated):
        assert_allclose(other.treatment_effects(by="cohort"), fit.treatment_effects(by="cohort"))


def test_partitions(panel):
    parts = pytest.importorskip("dask.dataframe").from_pandas(
        panel.sort_values("g", ignore_index=True), 3
    )
    found, whole = (rg.lm(FORMULA, each, weights="w") for each in (parts, panel))
    assert_allclose(found.treatment_effects(by="period"), whole.treatment_effects(by="period"))


def test_beside_a_two_way_model(panel):
    d = panel.assign(rel=(panel.t - panel.g).fillna(-1))
    two_way, fit = rg.lm("y ~ i(rel, ref = -1) | id + t", d), rg.lm(FORMULA, d)
    effects = fit.treatment_effects(by="period", name="rel")
    assert (rg.compare(two_way, effects).table.loc["rel::2"] != "").all()
    pyplot = pytest.importorskip("matplotlib.pyplot")
    axes = rg.plots.coefficients([two_way, fit], "i(...)", window=(-3, 2))
    pyplot.close(axes.figure)
    marks, reference = axes.lines[2:4]
    assert_allclose(marks.get_ydata(), effects["Estimate"].iloc[2:7])
    assert_allclose(marks.get_xdata().round(), [-3, -2, 0, 1, 2])
    assert_allclose(reference.get_xdata().round(), [-1])


def test_effects_have_names_in_equations(panel):
    fit = rg.lm(FORMULA, panel, vcov=rg.cluster("id"))
    shares = by_hand(panel, KEYS["period"], np.ones(len(panel)))[1]
    difference = np.append(0, shares[5] - shares[3])
    assert_allclose(fit.test("t::1 = t::-2").statistic, fit.test(difference).statistic)
    assert_allclose(
        fit.estimate("exp(ATT)")["Estimate"], np.exp(fit.treatment_effects()["Estimate"])
    )
    cell = "t::0:cohort::2003"
    assert_allclose(fit.test(f"{cell} = 0").p_value, fit.p_values[cell])


def test_margins_leave_the_cells_to_treatment_effects(panel):
    fit = rg.lm(FORMULA, panel)
    assert fit.average_effects().index.tolist() == ["x"]
    with pytest.raises(rg.RegressError, match="treatment_effects"):
        fit.pairwise("t")


def test_times_that_are_fractions(panel):
    months = panel.assign(t=panel.t / 12, g=panel.g / 12)
    found = rg.lm("y ~ x + sunab(g, t, ref.p = -1/12) | id + t", months)
    assert_allclose(
        found.treatment_effects(by="period"), rg.lm(FORMULA, panel).treatment_effects(by="period")
    )


@pytest.mark.parametrize(
    ("hypothesis", "lines"),
    [
        ("t::-*", [f"t::{period} = 0" for period in range(-5, -1)]),
        ("ATT = 0.0", ["ATT = 0"]),
        ("2 * ATT - x = 1", ["- x  + 2 ATT = 1"]),
        ("t::0 = t::1 = t::2", ["t::0 - t::1 = 0", "t::1 - t::2 = 0"]),
        (["cohort::2003 = 1", "x"], ["cohort::2003 = 1", "x = 0"]),
    ],
)
def test_a_hypothesis_is_printed_in_the_names_of_its_effects(panel, hypothesis, lines):
    printed = str(rg.lm(FORMULA, panel).test(hypothesis)).splitlines()
    assert printed[2 : printed.index("Model 1: restricted model") - 1] == lines


def test_effects_and_coefficients_mix_in_an_equation(panel):
    fit = rg.lm(FORMULA, panel, vcov=rg.cluster("id"))
    t = fit.estimate("2 * ATT - x - 1")["t value"].iloc[0]
    assert fit.test("2 * ATT - x = 1").statistic == pytest.approx(t**2)
    assert fit.wild_test("ATT = 2", n=99).table.index.tolist() == ["ATT = 2"]


def test_effects_and_tests_that_few_units_carry_say_so():
    d = pd.DataFrame({"id": np.repeat(range(61), 5), "t": np.tile(range(5), 61)})
    d["g"] = np.repeat([2, 4, np.nan], [150, 5, 150])  # one unit alone is seen long before
    d["y"] = np.random.default_rng(0).normal(size=len(d))
    fit = rg.lm("y ~ sunab(g, t) | id + t", d, vcov=rg.cluster("id"))
    assert "clusters carry 't::-4', 't::-3', so" in str(fit.treatment_effects(by="period"))
    assert "clusters carry 't::-4 = 0', 't::-3 = 0', so" in str(fit.test("t::-*"))
    sound = fit.treatment_effects(by="period", vcov=rg.cluster("id", type="CR2"))
    assert not any(
        "carry" in str(each) for each in (fit.treatment_effects(), fit.test("ATT"), sound)
    )


def test_unit_trends_ask_for_a_second_reference(panel):
    with pytest.warns(rg.RegressWarning, match=r"unit trends, name two periods"):
        rg.lm("y ~ sunab(g, t) | id[t] + t", panel)
    fit = rg.lm("y ~ sunab(g, t, ref.p = c(-1, -2)) | id[t] + t", panel)
    assert fit.coef.notna().all()


def test_times_that_leap_at_the_turn_of_a_year_are_refused(auto):
    def coded(year):
        return 201900 + (year - 66) // 12 * 100 + (year - 66) % 12 + 1

    data = auto.assign(month=coded(auto.year), start=coded(auto.origin.map({2: 76, 3: 79})))
    with pytest.raises(rg.DataError, match=r"12 \* year \+ month"):
        rg.lm("mpg ~ sunab(start, month) | origin + month", data)
    early = data[data.year < 78]
    found = rg.lm("mpg ~ sunab(start, month) | origin + month", early).treatment_effects()
    counted = rg.lm("mpg ~ sunab(start - 201835, year) | origin + year", early).treatment_effects()
    assert found.Estimate.item() == pytest.approx(counted.Estimate.item())


def test_new_rows_may_have_any_of_the_months_of_the_fit(auto):
    early = auto[auto.year < 78]
    data = early.assign(month=early.year + 201835, start=early.origin.map({2: 201911}))
    fit = rg.lm("mpg ~ sunab(start, month) | origin + month", data)
    some = data[data.month.isin([201905, 201906, 201911])]
    assert fit.predict(some).tolist() == pytest.approx(fit.fitted[some.index].tolist())


def test_a_leap_between_partitions_is_seen_and_a_missing_month_is_none(auto):
    dd = pytest.importorskip("dask.dataframe")
    data = auto[auto.year.isin([70, 71, 73])].assign(start=lambda d: d.origin.map({2: 71}))
    assert rg.lm("mpg ~ sunab(start + 24171, year + 24171) | origin + year", data).rank
    coded = data.replace({name: {70: 201911, 71: 201912, 73: 202001} for name in ("year", "start")})
    parts = [dd.from_pandas(part, 1) for _, part in coded.groupby("year")]
    with pytest.raises(rg.DataError, match="look like dates"):
        rg.lm("mpg ~ sunab(start, year) | origin + year", dd.concat(parts))
