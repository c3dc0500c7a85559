"""lag(), lead(), diff() and i(), against joins and dummies made by hand."""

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
        pd.date_range("2020-01-01", periods=8, freq="MS"),
        pd.date_range("2020-01-01", periods=8, freq="QE"),
        pd.date_range("2020-03-10", periods=8, freq="7D", tz="Europe/Berlin"),
        pd.date_range("2020-03-28 22:00", periods=8, freq="h", tz="Europe/Berlin"),
        pd.period_range("2020Q1", periods=8, freq="Q"),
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
        ("rg.lm('y ~ i(year, ref = 1999)', d)", "no row has the reference '1999'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rg.RegressError, match=message):
        eval(call, {"rg": rg, "d": DATA})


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
    fit, data = rg.lm(f"y ~ {term} | unit", DATA, subset="year < 2006"), DATA.query("year < 2006")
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
    fit = rg.lm("y ~ i(year, treat * 1, ref = 2002) | firm + year", DATA)
    shares = DATA.year[fit.fitted.index].value_counts(normalize=True).sort_index().drop(2002)
    assert fit.average_effects("treat")["Estimate"].item() == pytest.approx(
        shares @ fit.coef.to_numpy()
    )


def test_an_event_study_has_time_across_and_the_reference_at_zero():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    fit = rg.lm("y ~ x + i(year, treat, ref = 2002) | unit + year", DATA)
    axes = rg.plots.coefficients(fit, "i(...)")
    estimates, reference = (line.get_xydata() for line in axes.lines if line.get_marker() == "o")
    pyplot.close("all")
    assert_allclose(estimates.T, [[2000, 2001, *range(2003, 2008)], fit.coef[1:]])
    assert reference.tolist() == [[2002, 0]]
