"""The operators inside a call, with R's three-valued logic."""

import math
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from regress.data.column import EXACT, Column, Scalar, Value, label_of, level_named
from regress.data.dtypes import ZONE_AND_NONE, from_array, read_times
from regress.data.levels import folded, refuse_lookalikes
from regress.errors import DataError, FormulaError, listing
from regress.linalg.arrays import Floats
from regress.transforms.functions.arguments import column_of, constants
from regress.transforms.functions.arithmetic import as_labels, elementwise, seq
from regress.transforms.statistics import LEVELS, Learn

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide,
    "^": lambda a, b: a * a if b.shape == () and b == 2 else np.power(a, b),
    "%%": np.mod, "%/%": np.floor_divide,
}  # fmt: skip
_DIGIT = re.compile(r"-?\.?\d")
_COMPARISONS = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_WHOLE = {"+": operator.add, "-": operator.sub, "%%": operator.mod, "%/%": operator.floordiv}
_SPELLINGS = {"**": "^", "%": "%%", "//": "%/%", "&&": "&", "||": "|"}


def apply_prefix(symbol: str, operand: Value) -> Value:
    """Apply ``-``, ``+`` or ``!``."""
    if symbol == "~":
        raise FormulaError("'~' belongs between the response and the terms. For 'not', write !.")
    if symbol == "!":
        return elementwise(lambda a: _unless_missing(a == 0, a), operand, kind="logical")
    return elementwise(np.negative if symbol == "-" else np.positive, operand)


def apply_infix(symbol: str, left: Value, right: Value, learn: Learn) -> Value:
    """Apply an operator to two values."""
    symbol = _SPELLINGS.get(symbol, symbol)
    if symbol in _ARITHMETIC:
        if symbol in _WHOLE and (whole := _whole_arithmetic(symbol, left, right)):
            return whole
        return elementwise(_ARITHMETIC[symbol], left, right)
    if symbol in _COMPARISONS:
        return _compare(symbol, left, right, learn)
    if symbol in ("&", "|"):
        return elementwise(_both if symbol == "&" else _either, left, right, kind="logical")
    if symbol == "%in%":
        return _among(column_of(left), constants(right, "the right side of %in%"))
    if symbol == ":":
        if isinstance(left, Column) or isinstance(right, Column):
            raise FormulaError("inside a call, ':' makes a range of numbers. Multiply with *.")
        return seq(left, right)
    raise FormulaError("a formula can have only one '~'.")


def _unless_missing(truth: Any, *operands: Floats) -> Any:
    for operand in operands:
        if (missing := np.isnan(operand)).any():
            truth = np.where(missing, np.nan, truth)
    return truth


def _both(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, _unless_missing(1.0, a, b))


def _either(a: Floats, b: Floats) -> Floats:
    return np.where((np.abs(a) > 0) | (np.abs(b) > 0), 1.0, _unless_missing(0.0, a, b))


def _integers(value: Value) -> Any:
    """Return a column or a constant as integers or times, if it is exactly that; else None."""
    if isinstance(value, Column):
        return value.integers
    return int(value) if isinstance(value, float | int) and float(value).is_integer() else None


def _missing(*values: Value) -> Any:
    return reduce(operator.or_, [v.missing() for v in values if isinstance(v, Column)], np.False_)


def _whole_arithmetic(symbol: str, left: Value, right: Value) -> Column | None:
    """Use Python's integers where doubles would round an operand, such as a long identifier."""
    a, b = _integers(left), _integers(right)
    columns = [each for each in (left, right) if isinstance(each, Column)]
    if a is None or b is None or {column.kind for column in columns} != {"number"}:
        return None
    largest = max(max(int(np.max(x, initial=0)), -int(np.min(x, initial=0))) for x in (a, b))
    if largest <= EXACT or (symbol[0] == "%" and not np.all(b)):
        return None
    result = _WHOLE[symbol](np.asarray(a, object), np.asarray(b, object))
    return from_array(np.where(_missing(left, right), None, result))


def _compare(symbol: str, left: Value, right: Value, learn: Learn) -> Value:
    compare = _COMPARISONS[symbol]
    left, right = _beside(left, right), _beside(right, left)
    kinds = {each.kind for each in (left, right) if isinstance(each, Column)}
    a, b = _integers(left), _integers(right)
    zoned = [
        v.zone is not None for v in (left, right) if isinstance(v, Column) and v.kind == "date"
    ]
    if (dates := len(zoned) == 2) and zoned[0] != zoned[1]:
        raise DataError(ZONE_AND_NONE)
    if a is not None and b is not None and (dates or kinds == {"number"}):
        truth, missing = np.asarray(compare(a, b), bool), _missing(left, right)
        return Column("logical", np.where(missing, np.nan, truth) if missing.any() else truth)
    if any(isinstance(v, str) or (isinstance(v, Column) and v.is_coded) for v in (left, right)):
        left, right = _as_ranks(symbol, left, right, learn)
    return elementwise(
        lambda a, b: _unless_missing(compare(a, b), a, b), left, right, kind="logical"
    )


def _beside(value: Value, other: Value) -> Value:
    """Read a constant as the column beside it needs: in its precision or zone, or spelled right."""
    if isinstance(value, float) and isinstance(other, Column) and other.values.dtype.char in "ef":
        rounded = float(other.values.dtype.type(value))
        return rounded if math.isfinite(rounded) else value
    if isinstance(value, float) and isinstance(other, Column) and other.kind == "factor":
        labels = other.levels
        if value == value and len(labels) > 1 and not any(map(_DIGIT.match, labels)):
            raise DataError(
                f"{label_of(value)} is compared with a factor whose values are the labels "
                f'{listing(labels, 4)}, and not their codes. Write a label, such as "{labels[-1]}".'
            )
    if isinstance(value, str) and isinstance(other, Column):
        if other.kind == "date":
            return read_times([value], other.zone)
        value = level_named(value, other)
        wanted = folded(value)
        alike = [level for level in other.levels if level != value and folded(level) == wanted]
        if other.kind == "text":
            otherwise = "wrap the column in C() to compare exactly."
            refuse_lookalikes("the comparison", [value, *alike], otherwise)
    return value


def _as_ranks(symbol: str, left: Value, right: Value, learn: Learn) -> tuple[Value, Value]:
    """Replace labels by their positions in one list of levels."""
    first, second = as_labels(left), as_labels(right)
    levels = list(dict.fromkeys([*first.levels, *second.levels]))
    if symbol not in ("==", "!="):
        if not (first.ordered or second.ordered):
            raise DataError(
                f"'{symbol}' needs numbers or an ordered factor, but the values are labels such as "
                f"{listing(levels, 4)}. Convert them with pd.to_numeric() or pd.to_datetime()."
            )
        known = learn(LEVELS, first if first.ordered else second)
        if strangers := [label for label in levels if label not in known]:
            raise DataError(f"{listing(strangers)} is not among the levels {listing(known)}.")
        levels = known

    def ranks(value: Value, labels: Column) -> Value:
        numbers = np.where(labels.values < 0, np.nan, labels.recoded(levels))
        return Column("number", numbers) if isinstance(value, Column) else float(numbers[0])

    return ranks(left, first), ranks(right, second)


def _among(column: Column, items: tuple[Scalar, ...]) -> Column:
    wanted: list[Any] = [_beside(item, column) for item in items]
    if not column.is_coded and not any(isinstance(item, str) for item in wanted):
        gaps = column.missing()
        if column.kind == "number" and column.integers is not None:
            whole = [item for item in map(_integers, wanted) if item is not None]
            found = pd.Series(column.integers).isin(pd.Series(whole, dtype=object)).to_numpy()
        elif column.exact is not None and all(isinstance(item, Column) for item in wanted):
            found = pd.Series(column.exact).isin([item.exact[0] for item in wanted]).to_numpy()
        else:
            numbers = [item.values[0] if isinstance(item, Column) else item for item in wanted]
            found = np.isin(column.numbers(), np.array(numbers, dtype=float))
        return Column("logical", np.where(gaps, any(item != item for item in items), found))
    labels = {label_of(item) for item in wanted}
    factor = column.as_factor()
    by_level = [*(level in labels for level in factor.levels), any(item != item for item in items)]
    return Column("logical", np.array(by_level).take(factor.values))
