"""The options of ``i()``, by fixest's names and by the columns that they stand for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import panel

PANEL = panel("unbalanced").sample(frac=1, random_state=0).assign(treat=lambda d: d.unit % 2 == 1)


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    d = pd.DataFrame({"id": np.repeat(range(12), 6), "t": np.tile(range(1, 7), 12)})
    d = d.assign(f=np.array([*"abc"])[d.id % 3], h=np.array([*"uv"])[d.t % 2])
    return d.assign(**{name: random.normal(size=72) for name in "xyzw"})


@pytest.mark.parametrize(
    ("term", "names"),
    [
        ("i(t, keep = 2:3)", "t::2 t::3"),
        ("i(t, keep = 2:4, ref = 3)", "t::2 t::4"),
        ("i(t, x, keep = 2:3)", "t::2:x t::3:x"),
        ("i(t, bin = list(a = 1:2))", "t::3 t::4 t::5 t::6"),
        ("i(t, bin = list(a = 5:6), ref = 1)", "t::2 t::3 t::4 t::a"),
        ("i(t, bin = 4:5)", "t::2 t::3 t::4 t::6"),
        ('i(t, bin = "bin::2")', "t::2 t::4 t::6"),
        ('i(t, bin = list("2" = 1:2, `5` = 5:6), ref = 3)', "t::2 t::4 t::5"),
        ("i(f, h)", "f::a:h::v f::b:h::u f::b:h::v f::c:h::u f::c:h::v"),
        ('i(f, h, ref = "a")', "f::b:h::u f::b:h::v f::c:h::u f::c:h::v"),
        ('i(f, h, ref2 = "u")', "f::a:h::v f::b:h::v f::c:h::v"),
        ('i(f, C(t), keep = "b", keep2 = 2:3)', "f::b:C(t)::2 f::b:C(t)::3"),
    ],
)
def test_names_and_new_rows(data, term, names, tmp_path):
    fit = rg.lm(f"y ~ {term}", data)
    assert fit.coef.index.tolist() == ["(Intercept)", *names.split()]
    fit.save(tmp_path / "m.json")
    assert_allclose(rg.load(tmp_path / "m.json").predict(data[10:14]), fit.fitted[10:14])
    parts = pytest.importorskip("dask.dataframe").from_pandas(
        data.sort_values(["f", "t"], ignore_index=True), 4
    )
    assert_allclose(rg.lm(f"y ~ {term}", parts).coef, fit.coef)


def test_columns(data):
    found = rg.lm('y ~ i(t, bin = list(late = 5:9), keep = "late") + i(f, h)', data).model_matrix()
    assert_allclose(found["t::late"], data.t >= 5)
    assert_allclose(found["f::b:h::v"], (data.f == "b") & (data.h == "v"))


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("i(t, ref = 9)", "no row has the reference '9'"),
        ("i(t, keep = 9)", "is kept"),
        ("i(t, bin = 8:9)", "no row is in the bin"),
        ("i(t, bin = list(a = 1:2, b = 2:3))", "two bins"),
        ('i(t, bin = "bin::0")', "whole number"),
        ("i(t, x, ref2 = 1)", "second factor"),
        ('i(f, h, ref2 = "z")', "no row has the reference"),
        ('i(f, h, ref2 = c("u", "v"))', "no cell has a dummy"),
        ("I(i(f, x))", "only as a term"),
        ("z | i(f, x)", r"absorb g\[x\]"),
        ("f(x)", "lead"),
        ("w | id | x ~ z", r'ivreg\("y ~ w \| id \| x ~ z"'),
    ],
)
def test_refusals(data, term, message):
    with pytest.raises(rg.RegressError, match=message):
        rg.lm(f"y ~ {term}", data)


def test_the_cells_of_two_factors_can_be_absorbed(data):
    assert_allclose(rg.lm("y ~ x | i(f, h)", data).coef, rg.lm("y ~ x | f:h", data).coef)


def test_contrasts_cannot_replace_the_dummies(data):
    with pytest.raises(rg.FormulaError, match="takes no contrasts"):
        rg.lm("y ~ i(f, x)", data, contrasts={"f": "contr.sum"})


@pytest.mark.parametrize(("typed", "absorb"), [("w | x", None), ("w | id + t | x", "id + t")])
def test_instruments_as_fixest_writes_them(data, typed, absorb):
    found, ours = rg.ivreg(f"y ~ {typed} ~ z", data), rg.ivreg("y ~ w | x | z", data, absorb=absorb)
    pd.testing.assert_series_equal(found.se, ours.se)


@pytest.mark.parametrize(("second", "name"), [("h", "h"), ("C(t)", "t")])
def test_margins_of_two_factors_are_those_of_their_product(data, second, name):
    found, usual = (
        rg.lm(f"y ~ x + {term}", data[5:]) for term in (f"i(f, {second})", f"f * {second}")
    )
    assert_allclose(found.average_effects(), usual.average_effects())
    for each in ("f", name):
        assert_allclose(found.means(each), usual.means(each))


def test_absorbed_cells_keep_the_order_typed(data, tmp_path):
    fit = rg.lm("y ~ x | h + f:h + id^h", data)
    fit.save(tmp_path / "m.json")
    for each in (fit, fit.update(". ~ . + z | ."), rg.load(tmp_path / "m.json")):
        assert each.formula.endswith("| h + f:h + id:h")
        assert each.absorbed["f:h"].index.tolist() == fit.absorbed["f:h"].index.tolist()
    assert_allclose(fit.predict(data), rg.lm("y ~ x | id:h", data).fitted)


@pytest.mark.parametrize(
    ("term", "years", "by"),
    [
        ("i(year, ref = 2002)", [0, 1, 3, 4, 5], ""),
        ("i(year)", [1, 2, 3, 4, 5], ""),
        ("i(year, treat, ref = c(2000, 2003))", [1, 2, 4, 5], "treat"),
        ("i(year, z)", range(6), "z"),
        ("i(year, ref = 2001, var = z)", [0, 2, 3, 4, 5], "z"),
    ],
)
def test_indicators(term, years, by, tmp_path):
    fit, data = rg.lm(f"y ~ {term} | unit", PANEL, subset="year < 2006"), PANEL.query("year < 2006")
    expected = pd.DataFrame(
        {
            f"year::{2000 + year}:{by}".rstrip(":"): (data.year == 2000 + year)
            * (data[by] if by else 1)
            * 1.0
            for year in years
        }
    )
    pd.testing.assert_frame_equal(fit.model_matrix(), expected.loc[fit.fitted.index])
    assert fit.test(term).df[0] == len(fit.confint("i(...)")) == len(years)
    assert fit.anova(type=3).table.iloc[0, 0] == pytest.approx(fit.drop1().table.iloc[1, 1])
    fit.save(tmp_path / "model.json")
    assert_allclose(
        rg.load(tmp_path / "model.json").predict(data.loc[fit.fitted.index]), fit.fitted
    )


def test_the_average_effect_of_a_treatment_that_differs_by_year():
    fit = rg.lm("y ~ i(year, treat * 1, ref = 2002) | firm + year", PANEL)
    shares = PANEL.year[fit.fitted.index].value_counts(normalize=True).sort_index().drop(2002)
    assert fit.average_effects("treat")["Estimate"].item() == pytest.approx(
        shares @ fit.coef.to_numpy()
    )


def test_an_event_study_has_time_across_and_the_reference_at_zero():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    fit = rg.lm("y ~ x + i(year, treat, ref = 2002) | unit + year", PANEL)
    axes = rg.plots.coefficients(fit, "i(...)")
    estimates, reference = (line.get_xydata() for line in axes.lines if line.get_marker() == "o")
    pyplot.close("all")
    assert_allclose(estimates.T, [[2000, 2001, *range(2003, 2008)], fit.coef[1:]])
    assert reference.tolist() == [[2002, 0]]
