"""Functions of panels: a unit's values at other times, and the dummies of an event study."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regress.data.column import Column, Value, distinct_of, in_zone, label_of, to_times
from regress.data.contrasts import OMITTING, Contrast
from regress.errors import DataError, FormulaError
from regress.linalg.arrays import Floats, Ints
from regress.transforms.functions.arguments import column_of, constants, count
from regress.transforms.functions.factors import as_factor
from regress.transforms.statistics import Learn, Statistic

_MOST_STEPS = 10**9
_SECONDS = 86_400


def lag(learn: Learn, x: Value, k: Value = 1.0, *, by: Value = None, time: Value = None) -> Column:
    """Return the value that the same unit had `k` steps of time earlier, if it was seen then."""
    return _moved(column_of(x), _earlier(learn, _steps(k), by, time))


def lead(learn: Learn, x: Value, k: Value = 1.0, *, by: Value = None, time: Value = None) -> Column:
    """Return the value that the same unit has `k` steps of time later."""
    return _moved(column_of(x), _earlier(learn, -_steps(k), by, time))


def diff(learn: Learn, x: Value, k: Value = 1.0, *, by: Value = None, time: Value = None) -> Column:
    """Return the change since `k` steps of time earlier."""
    now = Column("number", column_of(x).numbers())
    return Column("number", now.values - lag(learn, now, k, by=by, time=time).values)


def indicators(f: Value, var: Value = None, ref: Value = ()) -> Column:
    """Make fixest's ``i``: a dummy for each level but `ref`. The layout multiplies by `var`."""
    if var is not None and column_of(var).is_coded:
        raise FormulaError("the second argument must be a number. For two factors, write a * b.")
    omitted = tuple(map(label_of, constants(ref, "ref")))
    return replace(as_factor(f), contrast=Contrast(OMITTING, row_names=omitted))


def _steps(k: Value) -> int:
    return count(k, "k", -_MOST_STEPS, _MOST_STEPS)


def _moved(column: Column, sources: Ints) -> Column:
    moved = column.take(sources)
    values = np.where(sources < 0, -1 if column.is_coded else np.nan, moved.values)
    return moved.holding(values, None if column.is_coded else moved.integers)


def _earlier(learn: Learn, steps: int, by: Value, time: Value) -> Ints:
    """Return the row of the same unit so many steps before, or -1."""
    if time is None:
        raise FormulaError("say what orders the rows, as in lag(x, 1, by = firm, time = year).")
    clock = column_of(time)
    unit, step = learn(TIME_STEP, clock)
    ticks = _ticks(clock, unit) / step
    units = np.zeros(len(ticks), np.intp) if by is None else column_of(by).distinct()[0]
    known = np.flatnonzero(np.isfinite(ticks) & (units >= 0))
    ticks, sources = ticks[known] - ticks[known].min(initial=np.inf), np.full(len(ticks), -1)
    if not len(known):
        return sources
    if np.abs(ticks - ticks.round()).max() > 1e-6:
        raise DataError(f"the times are not a whole number of steps of {step:g} apart.")
    times, distinct = distinct_of(ticks.round().astype(np.int64))
    before = pd.Index(distinct).get_indexer(distinct - steps).take(times)
    first = units[known].astype(np.int64) * len(distinct)
    cells, every = distinct_of(np.concatenate([first + times, first + before]))
    own, rows = cells[: len(known)], np.full(len(every), -1)
    rows[own] = known
    if (repeated := rows[own] != known).any():
        row = known[repeated.argmax()]
        cure = "Name the unit with by =" if by is None else "Keep one row for each"
        raise DataError(f"a unit has two rows at one time, such as at position {row}. {cure}.")
    sources[known] = np.where(before >= 0, rows[cells[len(known) :]], -1)
    return sources


def _ticks(clock: Column, unit: str) -> Floats:
    """Return times as numbers. Dates are in months, or in seconds on the local clock."""
    if clock.is_coded and not clock.ordered:
        raise DataError("time must be numbers, dates or an ordered factor, and these are labels.")
    if clock.is_coded:
        return np.where(clock.values < 0, np.nan, clock.values)
    if unit == "own":
        return clock.numbers()
    if unit == "second":
        return np.round(clock.values * _SECONDS)
    local = in_zone(to_times(clock.values), clock.zone)
    if unit == "month":
        return np.asarray(local.year * 12 + local.month, float)
    return np.asarray((local.tz_localize(None) - pd.Timestamp(0)).days, float)


def _time_step(clock: Column) -> tuple[str, float]:
    """Return the longest step of which all the gaps between the times are multiples."""
    if clock.is_coded:
        return "own", 1.0
    distinct = clock.holding(np.unique(clock.values[np.isfinite(clock.values)]))
    unit = "own" if clock.kind != "date" else "second"
    if clock.kind == "date":
        local = in_zone(to_times(distinct.values), clock.zone)
        if len(set(local.time)) == 1:
            unit = "month" if local.is_month_end.all() or local.day.nunique() == 1 else "day"
    gaps: Any = np.diff(_ticks(distinct, unit))
    if (gaps == gaps.round()).all():
        return unit, float(np.gcd.reduce(gaps.astype(np.int64)) or 1)
    return unit, float(gaps.sum() / (gaps / gaps.min()).round().sum())


TIME_STEP = Statistic(
    "time step",
    _time_step,
    None,
    refusal="a unit's rows may lie in different partitions. Add the lagged column to the data.",
)
