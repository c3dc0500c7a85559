"""The options of ``i()``, by fixest's names and by the columns that they stand for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg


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
        ("lag(f, 0:2, by = id, time = t)", "term for each"),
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


@pytest.mark.parametrize("function", ["lag", "lead", "diff"])
def test_several_steps_are_a_column_each(data, function):
    term = function + "(x, {}, by = id, time = t)"
    both = rg.lm(f"y ~ {term.format('1:2')}", data)
    assert_allclose(both.coef, rg.lm(f"y ~ {term.format(1)} + {term.format(2)}", data).coef)
    assert both.coef.index[-1] == term.format("1:2") + "2"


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
