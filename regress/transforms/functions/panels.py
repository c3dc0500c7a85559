"""Functions of panels: a unit's values at other times."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from regress.data.column import Column, Value, distinct_of
from regress.errors import DataError, FormulaError
from regress.linalg.arrays import Ints
from regress.transforms.calendars import TIME_STEP, Calendar, Times
from regress.transforms.functions.arguments import column_of, constants, count
from regress.transforms.statistics import Learn

_MOST_STEPS = 10**9
_MOST_LAGS = 500


def lag(
    learn: Learn,
    x: Value,
    k: Value = 1.0,
    *,
    by: Value = None,
    time: Value = None,
    step: Value = None,
) -> Column:
    """Return the value that the same unit had `k` steps of time earlier, if it was seen then."""
    return _shifted(x, k, lambda steps: _earlier(learn, steps, by, time, step))


def lead(
    learn: Learn,
    x: Value,
    k: Value = 1.0,
    *,
    by: Value = None,
    time: Value = None,
    step: Value = None,
) -> Column:
    """Return the value that the same unit has `k` steps of time later."""
    return _shifted(x, k, lambda steps: _earlier(learn, -steps, by, time, step))


def diff(
    learn: Learn,
    x: Value,
    k: Value = 1.0,
    *,
    by: Value = None,
    time: Value = None,
    step: Value = None,
) -> Column:
    """Return the change since `k` steps of time earlier."""
    now = Column("number", column_of(x).numbers())
    before = lag(learn, now, k, by=by, time=time, step=step)
    return Column("number", now.values - before.values, suffixes=before.suffixes)


def _shifted(x: Value, k: Value, sources: Callable[[int], Ints]) -> Column:
    """Several steps, as in ``lag(x, 0:2)``, give a column each, named as plm names them."""
    column = column_of(x)
    steps = [count(each, "k", -_MOST_STEPS, _MOST_STEPS) for each in constants(k, "k")]
    if len(steps) == 1:
        return _moved(column, sources(steps[0]))
    if column.kind == "date" or column.is_coded or not 0 < len(set(steps)) == len(steps):
        raise FormulaError(
            "several steps must all differ, and be of numbers. Write a term for each."
        )
    if len(steps) > _MOST_LAGS:
        raise FormulaError(f"one call can take {_MOST_LAGS} steps, not {len(steps):,}.")
    values = np.array([_moved(column, sources(each)).numbers() for each in steps])
    return Column("number", values, suffixes=tuple(map(str, steps)))


def _moved(column: Column, sources: Ints) -> Column:
    moved = column.take(sources)
    values = np.where(sources < 0, -1 if column.is_coded else np.nan, moved.values)
    return moved.holding(values, None if column.is_coded else moved.integers)


def _earlier(learn: Learn, steps: int, by: Value, time: Value, step: Value) -> Ints:
    """Return the row of the same unit so many steps before, or -1."""
    if time is None:
        raise FormulaError("say what orders the rows, as in lag(x, 1, by = firm, time = year).")
    if isinstance(step, Column):
        raise FormulaError("step must be a constant, and not a column.")
    clock = column_of(time)
    times, sources = Times.of(clock), np.full(len(clock.values), -1)
    units = np.zeros(len(sources), np.intp) if by is None else column_of(by).distinct()[0]
    if clock.is_coded and step in (None, "unitary"):
        step = 1.0  # the levels are the calendar
    calendar = Calendar(*learn(TIME_STEP, times, units, step))
    if not len(known := np.flatnonzero((times.ranks >= 0) & (units >= 0))):
        return sources
    periods, distinct = distinct_of(times.ticks(calendar))
    now = periods.take(times.ranks[known])
    before = pd.Index(distinct).get_indexer(distinct - steps).take(now)
    first = units[known].astype(np.int64) * len(distinct)
    cells, every = distinct_of(np.concatenate([first + now, first + before]))
    own, rows = cells[: len(known)], np.full(len(every), -1)
    rows[own] = known
    if (repeated := rows[own] != known).any():
        row = known[repeated.argmax()]
        cure = "Name the unit with by =" if by is None else "Keep one row for each"
        raise DataError(f"a unit has two rows at one time, such as at position {row}. {cure}.")
    sources[known] = np.where(before >= 0, rows[cells[len(known) :]], -1)
    return sources
