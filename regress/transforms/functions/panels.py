"""Functions of panels: a unit's values at other times, and the dummies of an event study."""

from dataclasses import replace

import numpy as np
import pandas as pd

from regress.data.column import Column, Scalar, Value, distinct_of, label_of
from regress.data.contrasts import OMITTING, Contrast
from regress.errors import DataError, FormulaError
from regress.linalg.arrays import Ints
from regress.transforms.calendars import TIME_STEP, Calendar, Times
from regress.transforms.functions.arguments import column_of, constants, count
from regress.transforms.functions.factors import as_factor
from regress.transforms.statistics import USED_LEVELS, Learn

_MOST_STEPS = 10**9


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
    return _moved(column_of(x), _earlier(learn, _steps(k), by, time, step))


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
    return _moved(column_of(x), _earlier(learn, -_steps(k), by, time, step))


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
    return Column("number", now.values - lag(learn, now, k, by=by, time=time, step=step).values)


def indicators(learn: Learn, f: Value, var: Value = None, ref: Value = ()) -> Column:
    """Make fixest's ``i``: a dummy for each level but `ref`. The layout multiplies by `var`."""
    if var is not None and column_of(var).is_coded:
        raise FormulaError(
            'the second argument must be a number or a condition, such as group == "Treated". For '
            "all the cells of two factors, write a * b."
        )
    factor, kind = as_factor(f), column_of(f).kind
    if ref is True:  # the first level, even of a logical
        omitted = ("FALSE",) if kind == "logical" else tuple(learn(USED_LEVELS, factor)[:1])
    else:
        omitted = tuple([_level(each, kind) for each in constants(ref, "ref")])
    return replace(factor, contrast=Contrast(OMITTING, row_names=omitted))


def _level(ref: Scalar, kind: str) -> str:
    """As in R, FALSE and TRUE match 0 and 1."""
    if ref in (0, 1) and kind in ("logical", "number"):
        return label_of(bool(ref) if kind == "logical" else int(ref))
    return label_of(ref)


def _steps(k: Value) -> int:
    return count(k, "k", -_MOST_STEPS, _MOST_STEPS)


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
