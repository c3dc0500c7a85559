"""lag(), lead() and diff(), against joins. test_calendars.py has the steps of dates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import panel

DATA = panel("unbalanced").sample(frac=1, random_state=0).assign(treat=lambda d: d.unit % 2 == 1)


def earlier(name, steps):
    by_cell = DATA.set_index(["unit", "year"])[name]
    return by_cell.reindex(zip(DATA.unit, DATA.year - steps, strict=True)).set_axis(DATA.index)


def column(term, data=DATA):
    return rg.model_matrix(f"~ 0 + {term}", data).iloc[:, -1].reindex(data.index)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("lag(x, by = unit, time = year)", earlier("x", 1)),
        ("lag(log(z), 2, by = paste(unit), time = year)", np.log(earlier("z", 2))),
        ("lead(k, 3, by = unit, time = year)", earlier("k", -3)),
        ("diff(x, by = unit, time = year)", DATA.x - earlier("x", 1)),
        ("lag(g, by = unit, time = year)", earlier("g", 1).map({"a": 0, "b": 0, "c": 1})),
        ("lag(treat, by = unit, time = year)", earlier("treat", 1).astype(float)),
    ],
)
def test_gaps_in_time_are_respected(term, expected):
    assert_allclose(column(term), expected)


@pytest.mark.parametrize(
    "times",
    [
        1990 + 5 * np.arange(8),
        2000 + np.arange(8) / 12,
        pd.Categorical(list("zyxwvuts"), list("zyxwvuts"), ordered=True),
    ],
)
def test_the_step_is_learned_from_the_times(times):
    data = DATA.assign(year=times[DATA.year.to_numpy() - 2000])
    assert_allclose(column("lag(x, by = unit, time = year)", data), earlier("x", 1))


def test_new_rows_keep_the_step_of_the_fit():
    fit = rg.lm("y ~ lag(x, by = unit, time = year)", DATA, subset="year > 2003")
    new = {"x": [1, 2, 3], "unit": [0, 0, 0], "year": [2010, 2012, 2013]}
    assert_allclose(fit.predict(new), [np.nan, np.nan, fit.coef @ [1, 2]])
    assert fit.nobs == (earlier("x", 1).notna() & (DATA.year > 2003)).sum()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("rg.lm('y ~ lag(x)', d)", "time = year"),
        ("rg.lm('y ~ lag(x, time = year)', d)", "two rows at one time.*by ="),
        ("rg.lm('y ~ lag(x, by = firm, time = year)', d)", "two rows at one time"),
        ("rg.lm('y ~ lag(x, by = unit, time = g)', d)", "these are labels"),
        ("rg.lm('y ~ lag(x, by = unit, time = z)', d)", "whole number of steps"),
        ("rg.lm('y ~ diff(x, by = unit, time = year)', d).slopes('x')", "cannot follow diff"),
        (
            "rg.lm('y ~ diff(x, by = unit, time = year)', d).cross_validate(folds=5)",
            "cannot follow",
        ),
        ("rg.lm('y ~ lag(g, 0:2, by = unit, time = year)', d)", "term for each"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rg.RegressError, match=message):
        eval(call, {"rg": rg, "d": DATA})


@pytest.mark.parametrize("function", ["lag", "lead", "diff"])
def test_several_steps_are_a_column_each(function):
    term = function + "(x, {}, by = unit, time = year)"
    both = rg.model_matrix(f"~ {term.format('1:2')}", DATA)
    assert_allclose(both, rg.model_matrix(f"~ {term.format(1)} + {term.format(2)}", DATA))
    assert both.columns[-1] == term.format("1:2") + "2"
