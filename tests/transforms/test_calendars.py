"""The step of a lag, against each row's place in the calendar that made its time."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import regress as rg

N = 30
MONTHS = pd.date_range("2019-01-01", periods=N, freq="MS")
WEEKDAYS = pd.bdate_range("2019-01-07", periods=N + 2)
TRADING = WEEKDAYS.delete([8, 19])
YYYYMM = MONTHS.year * 100 + MONTHS.month


def dates(start, freq, **options):
    return pd.date_range(start, periods=N, freq=freq, **options)


CALENDARS = {
    "weekdays": WEEKDAYS[:N],
    "weekdays in a zone": dates("2020-03-10 16:00", "B", tz="America/New_York"),
    "days": dates("2019-01-01", "D"),
    "days whose midnight is skipped": dates("2018-10-20", "D").tz_localize(
        "America/Sao_Paulo", nonexistent="shift_forward"
    ),
    "days at any hour": dates("2019-01-01", "D") + pd.to_timedelta(np.arange(N) ** 2 % 97, "min"),
    "24 hours across a change of clocks": dates("2020-03-20", "24h", tz="Europe/Berlin"),
    "six hours on the clock": dates("2020-03-26", "6h").tz_localize("Europe/Berlin"),
    "hours that clocks repeat": dates("2020-10-24 20:00", "h", tz="Europe/Berlin"),
    "weeks ending early": dates("2019-01-04", "7D") - pd.to_timedelta(np.arange(N) % 7 // 6, "D"),
    "28 days": dates("2019-01-05", "28D"),
    "35 days": dates("2019-01-05", "35D"),
    "13 weeks": dates("2019-01-04", "91D"),
    "15ths": MONTHS + pd.Timedelta(days=14),
    "30ths": MONTHS + pd.to_timedelta(np.minimum(MONTHS.days_in_month, 30) - 1, "D"),
    "any day of the month": MONTHS + pd.to_timedelta(np.arange(N) ** 2 % 27, "D"),
    **{
        freq: dates("2019-01-01", freq)
        for freq in ["ME", "BME", "BMS", "WOM-3FRI", "BQE", "QS-FEB", "BYE", "2YS"]
    },
    **{freq: dates("2020-01-01", freq) for freq in ["1500ms", "100ms", "7us", "3ns"]},
    **{f"periods of {f}": pd.period_range("1960", periods=N, freq=f) for f in "DWMQYh"},
    **{f"{f} in 1600": dates("1600-01-01", f, unit="s") for f in ["D", "B", "ME", "YS", "h"]},
    "months across 1970": dates("1969-01-01", "BME"),
    "noons across 1970": dates("1969-12-20 12:00", "D"),
    "tenths of a second since 1970": 1.6e9 + np.arange(N) / 10,
    "nanoseconds since 1970": 1_600_000_000_000_000_001 + np.arange(N),
    "months as float32 years": np.float32(2000 + np.arange(N) / 12),
    "narrow integers": np.int16(2000 * (np.arange(N) - 15)),
    "durations": pd.to_timedelta(np.arange(N) * 100, "ms"),
}  # fmt: skip


def panel(times, units=3):
    """Shuffled rows, in which x is the place of the time, and one unit misses a few."""
    places = np.tile(np.arange(len(times)), units)
    data = pd.DataFrame(
        {"id": np.repeat(range(units), len(times)), "t": times[places], "x": places}
    )
    data["y"] = np.random.default_rng(0).normal(size=len(data))
    return data.drop([4, 11] if units > 1 else []).sample(frac=1, random_state=0)


def lagged(data, options="", function="lag"):
    term = f"{function}(x, by = id, time = t{options})"
    return rg.model_matrix(f"~ 0 + {term}", data).iloc[:, 0].reindex(data.index)


def expected(data, steps=1):
    places = data.set_index(["id", "x"], drop=False).x
    return places.reindex(zip(data.id, data.x - steps, strict=True)).to_numpy()


@pytest.mark.parametrize("name", CALENDARS)
def test_the_calendar_is_learned(name):
    data = panel(CALENDARS[name])
    assert_array_equal(lagged(data), expected(data))


@pytest.mark.parametrize("name", ["weekdays", "BME", "BQE", "100ms", "35 days", "ME in 1600"])
def test_one_shared_gap_is_missing_data(name):
    data = panel(CALENDARS[name]).query("x != 17")
    assert_array_equal(lagged(data), expected(data))


@pytest.mark.parametrize(("freq", "shift"), [("MS", {"days": 9}), ("YS", {"months": 3})])
def test_each_unit_may_have_its_own_day(freq, shift):
    data = panel(dates("1990-01-01", freq))
    data["t"] = [t + unit * pd.DateOffset(**shift) for t, unit in zip(data.t, data.id, strict=True)]
    assert_array_equal(lagged(data), expected(data))


@pytest.mark.parametrize(
    "times",
    [
        YYYYMM,
        YYYYMM[:20],
        YYYYMM[2::3],
        np.array([20191, 20192, 20193, 20194, 20201, 20202]),
        TRADING,
        (WEEKDAYS - pd.Timestamp(0)).days,
        dates("2019-01-01", "SMS"),
        dates("2019-01-07 09:00", "bh"),
        dates("2019-01-06", pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu")),
    ],
)
@pytest.mark.parametrize("units", [1, 3])
def test_gaps_that_recur_need_a_step(times, units):
    data = panel(times, units)
    with pytest.raises(rg.DataError, match=r'no row has a time between .* step = "consecutive"'):
        lagged(data)
    assert_array_equal(lagged(data, ", step = 'consecutive'"), expected(data))
    assert_array_equal(lagged(data, ", step = 'consecutive'", "lead"), expected(data, -1))
    assert_array_equal(lagged(data, ", step = 'consecutive'", "diff"), data.x - expected(data))


def test_one_series_may_miss_a_few_years():
    data = panel(1990 + np.arange(N), 1).query("x not in (3, 9, 10, 20)")
    assert_array_equal(lagged(data), expected(data))


@pytest.mark.parametrize(
    ("step", "lost"), [("'unitary'", 3), ("'weekday'", 3), ("'day'", 8), ("1", 8)]
)
def test_other_steps_leave_the_gaps(step, lost):
    assert lagged(panel(TRADING, 1), f", step = {step}").isna().sum() == lost


def test_a_step_may_be_shorter_than_any_gap():
    data = panel(2000 + 2 * np.arange(8), 1)
    assert_array_equal(lagged(data, ", k = 2, step = 1"), expected(data))


@pytest.mark.parametrize(
    ("times", "options"), [(TRADING, ", step = 'consecutive'"), (WEEKDAYS, ""), (MONTHS, "")]
)
def test_new_rows_keep_the_calendar(times, options, tmp_path):
    fit = rg.lm(f"y ~ lag(x, by = id, time = t{options})", panel(times))
    fit.save(tmp_path / "model.json")
    new = {"id": [0] * 3, "t": times[[2, 4, 5]].as_unit("s"), "x": [1, 2, 3]}
    for each in (fit, rg.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert_allclose(each.predict(new), [np.nan, np.nan, fit.coef @ [1, 2]])


@pytest.mark.parametrize(
    ("times", "step", "message"),
    [
        (YYYYMM, "'month'", "one of 'unitary', 'consecutive'"),
        (MONTHS, "0", "positive number of days"),
        (MONTHS, "c(1, 2)", "positive number"),
        (MONTHS, "x", "constant"),
        (MONTHS, "'weekday'", "2019-06-01 is not one"),
        (MONTHS, "'year'", "two rows at one time"),
        (np.arange(N), "2", "whole number of steps of 2"),
    ],
)
def test_refusals(times, step, message):
    with pytest.raises(rg.RegressError, match=message):
        lagged(panel(times), f", step = {step}")
