"""Functions that work on each row by itself, in doubles, with R's rules for missing values."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from regress.data.column import Column, Kind, Scalar, Value, label_of
from regress.errors import FormulaError
from regress.limits import MAX_COLUMNS
from regress.linalg.arrays import Floats
from regress.transforms.functions.arguments import column_of, constants, count, number, switch


def elementwise(operation: Callable[..., Any], *operands: Value, kind: Kind = "number") -> Value:
    """Apply a numpy operation to columns and constants. Constants alone give a constant."""
    columns = [operand for operand in operands if isinstance(operand, Column)]
    arrays = [_as_array(operand, beside_column=bool(columns)) for operand in operands]
    shapes = {array.shape[: array.ndim - bool(columns)] for array in arrays} - {(), (1,)}
    if len(shapes) > 1:
        raise FormulaError("the operands have different lengths.")
    result = np.asarray(operation(*arrays))
    if result.dtype == bool:
        kind = "logical"
    if columns:
        return Column(kind, result, suffixes=max((column.suffixes for column in columns), key=len))
    items = [bool(x) if kind == "logical" and x == x else float(x) for x in result.ravel().tolist()]
    return items[0] if len(items) == 1 else tuple(items)


def _as_array(value: Value, beside_column: bool) -> Floats:
    if isinstance(value, Column):
        return value.numbers()
    items = constants(value, "an operand")
    if any(isinstance(item, str) for item in items):
        raise FormulaError("text cannot be used as a number. Put a column's name in backticks.")
    if beside_column and len(items) != 1:
        raise FormulaError("a list cannot be combined with a column. Add it to the data instead.")
    return np.array(items[0] if len(items) == 1 else items, dtype=float)


def of_one(operation: Callable[..., Any]) -> Callable[[Value], Value]:
    """Return the formula function for a numpy function of one argument."""
    return lambda x: elementwise(operation, x)


def identity(x: Value) -> Value:
    """Protect arithmetic from the formula's operators: ``I()`` and ``offset()``."""
    return x


def log(x: Value, base: Value = None) -> Value:
    """Return the natural logarithm, or that to `base`."""
    if base is None:
        return elementwise(np.log, x)
    if isinstance(base, float) and base in (2, 10):
        return elementwise(np.log2 if base == 2 else np.log10, x)
    return elementwise(lambda a, b: np.log(a) / np.log(b), x, base)


def round_(x: Value, digits: Value = 0.0) -> Value:
    """Round as R does: to the nearer candidate as a double, so that 0.15 gives 0.1."""
    scale = 10.0 ** count(digits, "digits", -300, 300)

    def nearer(values: Floats) -> Floats:
        floor = np.floor(values * scale)
        down, up = floor / scale, np.ceil(values * scale) / scale
        below, above = values - down, up - values
        rounded = np.where((below < above) | ((below == above) & (floor % 2 == 0)), down, up)
        return np.where(np.abs(floor) < 1e15, rounded, values)

    return elementwise(nearer, x)


def pmin(x: Value, *others: Value, na_rm: Value = False) -> Value:
    """Return the least of the arguments in each row."""
    least = np.fmin if switch(na_rm, "na.rm") else np.minimum
    return elementwise(lambda *arrays: reduce(least, arrays), x, *others)


def pmax(x: Value, *others: Value, na_rm: Value = False) -> Value:
    """Return the greatest of the arguments in each row."""
    greatest = np.fmax if switch(na_rm, "na.rm") else np.maximum
    return elementwise(lambda *arrays: reduce(greatest, arrays), x, *others)


def plogis(q: Value, location: Value = 0.0, scale: Value = 1.0, lower_tail: Value = True) -> Value:
    """Return the logistic distribution function."""
    sign = 1 if switch(lower_tail, "lower.tail") else -1
    return elementwise(
        lambda x, m, s: special.expit(sign * (x - m) / np.where(s > 0, s, np.nan)),
        q,
        location,
        scale,
    )


def qlogis(p: Value, location: Value = 0.0, scale: Value = 1.0, lower_tail: Value = True) -> Value:
    """Return the logit, which is the inverse of `plogis`."""
    sign = 1 if switch(lower_tail, "lower.tail") else -1
    return elementwise(
        lambda x, m, s: m + sign * special.logit(x) * np.where(s >= 0, s, np.nan),
        p,
        location,
        scale,
    )


def is_na(x: Value) -> Value:
    """Say which rows are missing."""
    return Column("logical", column_of(x).missing())


def ifelse(test: Value, yes: Value, no: Value) -> Value:
    """Choose between two values in each row; a missing test gives a missing value."""
    branches = (yes, no)
    if any(isinstance(b, str) or (isinstance(b, Column) and b.is_coded) for b in branches):
        return _choose_label(column_of(test).numbers(), yes, no)
    logical = all(
        b.kind == "logical" if isinstance(b, Column) else isinstance(b, bool) or b != b
        for b in branches
    )
    return elementwise(
        lambda t, a, b: np.where(np.isnan(t), np.nan, np.where(t != 0, a, b)),
        *(test, yes, no),
        kind="logical" if logical else "number",
    )


def _choose_label(test: Floats, yes: Value, no: Value) -> Column:
    first, second = as_labels(yes), as_labels(no)
    levels = list(dict.fromkeys([*first.levels, *second.levels]))
    codes = np.where(test != 0, first.recoded(levels), second.recoded(levels))
    return Column("text", np.where(np.isnan(test), -1, codes), levels, "text", declared=False)


def as_labels(value: Value) -> Column:
    """Return a column as a factor, or one constant as a factor of one row."""
    if isinstance(value, Column):
        return value.as_factor()
    if len(items := constants(value, "an operand")) != 1:
        raise FormulaError("a list cannot be compared row by row. Use %in%.")
    if items[0] != items[0]:
        return Column("factor", np.array([-1]))
    return Column("factor", np.array([0]), [label_of(items[0])])


def combine(*items: Value) -> Value:
    """Join constants into a list: ``c(1, 2)`` or ``[1, 2]``."""
    joined: list[Scalar] = []
    for item in items:
        joined += () if item is None else constants(item, "each item of a list")
    return tuple(joined)


def seq(from_: Value, to: Value, by: Value = None, length_out: Value = None) -> Value:
    """Return evenly spaced numbers; ``1:3`` is ``seq(1, 3)``."""
    first, last = number(from_, "from"), number(to, "to")
    if length_out is not None:
        if by is not None:
            raise FormulaError("give by or length.out, not both.")
        return tuple(np.linspace(first, last, count(length_out, "length.out")).tolist())
    step = (1.0 if last >= first else -1.0) if by is None else number(by, "by")
    if step == 0 or not 0 <= (last - first) / step < MAX_COLUMNS:
        raise FormulaError(f"a sequence must reach its end within {MAX_COLUMNS:,} steps.")
    values = first + step * np.arange(int((last - first) / step + 1e-10) + 1)
    return tuple(np.clip(values, min(first, last), max(first, last)).tolist())
