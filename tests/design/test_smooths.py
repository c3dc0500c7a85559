"""Where a smooth may stand in a formula, and the terms that it becomes."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.estimators.additive.curves import curves

DATA = curves()


def labels(formula, data=DATA):
    return rg.gam(formula, data).summary().smooths.index.tolist()


def test_a_smooth_by_a_factor_needs_the_factor():
    with pytest.raises(rg.HierarchyError, match=r"y ~ g \+ s\(x, by = g\)"):
        rg.gam("y ~ s(x, by = g)", DATA)
    with pytest.warns(rg.HierarchyWarning):
        added = rg.gam("y ~ s(x, by = g)", DATA, hierarchy="add")
    assert_allclose(added.coef, rg.gam("y ~ g + s(x, by = g)", DATA).coef)
    assert labels("y ~ s(x, by = g) + s(g, bs = 're')")[-1] == "s(g)"


def test_an_ordered_factor_gives_differences_from_a_plain_smooth():
    data = DATA.assign(g=pd.Categorical(DATA.g, ordered=True))
    assert labels("y ~ g + s(x) + s(x, by = g)", data) == ["s(x)", "s(x):gb", "s(x):gc"]
    assert labels("y ~ g + s(x, by = g)", data) == ["s(x):ga", "s(x):gb", "s(x):gc"]


def test_a_line_beside_its_smooth_keeps_its_coefficient():
    both, alone = rg.gam("y ~ s(x) + x", DATA), rg.gam("y ~ s(x)", DATA)
    assert both.coef.index[both.coef.isna()].tolist() == ["s(x).9"]
    assert_allclose(both.predict(DATA), alone.predict(DATA), atol=1e-6)


def test_a_new_level_of_a_by_factor_is_an_error():
    fit = rg.gam("y ~ s(x, by = g)", DATA, hierarchy="off")
    with pytest.raises(rg.DataError, match="new level 'd'"):
        fit.predict({"x": [1], "g": ["d"]})


@pytest.mark.parametrize("term", ["s(x)", "te(x, z)", "s(g, bs = 're')"])
def test_other_models_point_to_gam(term):
    with pytest.raises(rg.FormulaError, match=r"rg\.gam\(\)"):
        rg.lm(f"y ~ {term}", DATA)


def test_a_function_of_ones_own_may_be_called_s():
    fit = rg.lm("y ~ s(x)", DATA, env={"s": lambda x: 2 * x})
    assert fit.coef["s(x)"] == pytest.approx(rg.lm("y ~ x", DATA).coef["x"] / 2)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("g * s(x)", "cannot be part of an interaction"),
        ("s(w, bs = 're')", r"s\(factor\(w\), bs"),
        ("s(x, by = poly(z, 2))", "one column"),
        ("s(bs = 're', by = x)", "uses no column"),
        ("g + s(x, by = i(g, z))", "only as a term"),
    ],
)
def test_a_misplaced_smooth_says_why(term, message):
    with pytest.raises(rg.FormulaError, match=message):
        rg.gam(f"y ~ {term}", DATA)


def test_a_random_effect_of_numbers_as_text_names_a_cure_that_works():
    data = DATA.assign(id=(DATA.index // 2).astype(str))
    with pytest.raises(rg.DataError, match=r"write C\(id\)"):
        rg.gam("y ~ s(id, bs = 're')", data)
    assert labels("y ~ s(C(id), bs = 're')", data) == ["s(C(id))"]
