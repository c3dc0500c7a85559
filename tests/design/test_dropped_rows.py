"""Rows that are dropped are counted in printouts, and warned of when they matter."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import held_as, staggered

DATA = pd.DataFrame(np.random.default_rng(1).uniform(1, 2, size=(200, 4)), columns=list("wxzy"))
GAPPY = DATA.assign(z=DATA.z.where(DATA.index >= 63))
SPARSE = DATA.assign(z=DATA.z.where(DATA.index < 37))
NOTE = "63 rows dropped for missing values in z (63)."
FORMULA = "y ~ x + z"

RESULTS = {
    "model": lambda d: rg.lm(FORMULA, d),
    "no coefficients": lambda d: rg.lm("z ~ 0", d),
    "step": lambda d: rg.step(rg.lm(FORMULA, d)),
    "wald anova": lambda d: rg.lm(FORMULA, d).anova(vcov="HC1"),
    "type II anova": lambda d: rg.lm(FORMULA, d).anova(type=2),
    "type III deviances": lambda d: rg.glm(FORMULA, d, family="Gamma").anova(type=3),
    "check": lambda d: rg.lm(FORMULA, d).check(),
    "check of a glm": lambda d: rg.glm(FORMULA, d, family="Gamma").check(),
    "bootstrap": lambda d: rg.lm(FORMULA, d).bootstrap(n=9, seed=1),
    "compare": lambda d: rg.compare(rg.lm("y ~ x", d), rg.lm(FORMULA, d)),
    "slopes": lambda d: rg.lm(FORMULA, d).slopes("x"),
    "estimate": lambda d: rg.lm(FORMULA, d).estimate("x / z"),
    "drop1": lambda d: rg.lm(FORMULA, d).drop1(),
    "add1": lambda d: rg.glm(FORMULA, d, family="Gamma").add1("w"),
    "test": lambda d: rg.lm(FORMULA, d).test("x = z"),
    "durbin_watson": lambda d: rg.lm(FORMULA, d).durbin_watson(),
    "breusch_pagan": lambda d: rg.lm(FORMULA, d).breusch_pagan(),
    "boxcox": lambda d: rg.lm(FORMULA, d).boxcox(),
    "cross_validate": lambda d: rg.lm(FORMULA, d).cross_validate(folds=3, seed=1),
    "subsets": lambda d: rg.subsets(FORMULA, d),
    "path": lambda d: rg.lasso(FORMULA, d),
    "path's validation": lambda d: rg.ridge(FORMULA, d).cross_validate(seed=1),
    "penalized model": lambda d: rg.lasso(FORMULA, d).best(seed=1),
}


def warnings_of(call):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        call()
    return [str(each.message) for each in seen if each.category is rg.RegressWarning]


@pytest.mark.parametrize("name", RESULTS)
def test_printouts_count_the_dropped_rows(name):
    result = RESULTS[name](GAPPY)
    assert str(result).count(NOTE) == result._repr_html_().count(NOTE) == 1
    if hasattr(result, "to_html") and not isinstance(result, pd.DataFrame):
        assert NOTE in result.to_html()
    assert "dropped" not in str(RESULTS[name](DATA))


def test_a_summary_keeps_the_words_of_r():
    summary = rg.lm(FORMULA, GAPPY).summary()
    assert "(63 observations deleted due to missingness)" in str(summary)
    assert NOTE not in str(summary)
    assert NOTE in summary._repr_html_()
    assert NOTE in summary.to_markdown()


def test_the_text_of_a_sequential_anova_is_that_of_r():
    fit, whole = rg.lm(FORMULA, GAPPY), rg.lm(FORMULA, GAPPY.dropna())
    assert str(fit.anova()) == str(whole.anova())
    for result in (
        fit.anova(),
        rg.anova(fit, fit.update(". ~ z")),
        rg.glm("z ~ x", GAPPY, family="Gamma"),
    ):
        assert NOTE in result._repr_html_()


@pytest.mark.parametrize("formula", [FORMULA, "y ~ z + I(x > 1.5)", "y ~ . - z"])
def test_losing_most_rows_of_a_dask_frame_warns_as_in_memory(formula):
    (said,) = warnings_of(lambda: rg.lm(formula, held_as("dask", SPARSE)).summary())
    assert [said] == warnings_of(lambda: rg.lm(formula, SPARSE))


def test_rows_alone_in_a_level_are_counted():
    fit = rg.lm("y ~ x | g", DATA.assign(g=np.minimum(DATA.index, 7)))
    assert "7 rows dropped: alone in an absorbed level." in str(fit.test("x"))


@pytest.mark.parametrize(
    "call",
    [
        lambda d: rg.step(rg.lm(FORMULA, d), scope="w"),
        lambda d: rg.lm(FORMULA, d).cross_validate(folds=3, seed=1),
        lambda d: rg.subsets(FORMULA, d).best("cv", folds=3, seed=1),
        lambda d: rg.lasso(FORMULA, d).best(folds=3, seed=1),
        lambda d: rg.glm(FORMULA, d, family="Gamma").drop1(),
        lambda d: rg.lm(FORMULA, d).predict(d),
    ],
)
def test_losing_most_rows_warns_once(call):
    (said,) = warnings_of(lambda: call(SPARSE))
    assert said.startswith("163 of the 200 rows were dropped for missing values in z (163).")
    assert not warnings_of(lambda: call(GAPPY))


@pytest.mark.parametrize("where", ["memory", "dask"])
@pytest.mark.parametrize("term", ["i(rel, ref = c(-1, -2, -5))", "factor(rel)", "I(rel >= 0)"])
def test_losing_whole_units_to_an_event_time_warns(term, where):
    def said(data):
        return warnings_of(lambda: rg.lm(f"y ~ {term} | id + t", held_as(where, data)))

    (message,) = said(staggered())
    assert "rel" in message
    assert "missing in every row of 10 levels of id" in message
    some = staggered().dropna()
    assert not said(some.assign(rel=some.rel.mask(some.index % 17 == 3)))


def test_gaps_in_a_subtracted_column_have_their_own_cure():
    cure = "gaps in '?z'? count although the formula subtracts it. Drop it from the data"
    with pytest.raises(rg.DataError, match=cure):
        rg.lm("y ~ . - z", DATA.assign(z=np.nan))
    with pytest.raises(rg.DataError, match=cure):
        rg.lm("y ~ . - z", GAPPY, na_action="fail")
    with pytest.warns(rg.RegressWarning, match=cure):
        fit = rg.lm("y ~ . - z", SPARSE)
    assert_allclose(fit.coef, rg.lm("y ~ w + x", DATA[:37]).coef)
    with pytest.raises(rg.DataError, match="leave them out of the data"):
        rg.lm("y ~ .", DATA.assign(z=np.nan))
