"""The operators inside a call, with R's three-valued logic."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from regress.design.column import Column, Scalar, Value, label_of
from regress.design.dtypes import from_series
from regress.design.functions.arguments import column_of, constants
from regress.design.functions.arithmetic import as_labels, elementwise, seq
from regress.design.levels import folded
from regress.design.statistics import LEVELS, Learn
from regress.errors import DataError, FormulaError, listing
from regress.linalg.arrays import Floats

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide,
    "^": lambda a, b: a * a if b.shape == () and b == 2 else np.power(a, b),
    "%%": np.mod, "%/%": np.floor_divide,
}  # fmt: skip
_COMPARISONS = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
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


def _compare(symbol: str, left: Value, right: Value, learn: Learn) -> Value:
    left, right = _beside(left, right), _beside(right, left)
    if any(isinstance(v, str) or (isinstance(v, Column) and v.is_coded) for v in (left, right)):
        left, right = _as_ranks(symbol, left, right, learn)
    compare = _COMPARISONS[symbol]
    return elementwise(
        lambda a, b: _unless_missing(compare(a, b), a, b), left, right, kind="logical"
    )


def _beside(value: Value, other: Value) -> Value:
    """Read a string as the column beside it needs: as a date, or as a label spelled right."""
    if isinstance(value, str) and isinstance(other, Column):
        if other.kind == "date":
            moment = pd.to_datetime(pd.Series([value]), format="ISO8601", utc=True, errors="coerce")
            if moment.hasnans:
                raise FormulaError(f'{value!r} is not a date of the form "2024-01-31".')
            return float(from_series(moment).values[0])
        wanted = folded(value)
        alike = [level for level in other.levels if level != value and folded(level) == wanted]
        if other.kind == "text" and alike:
            raise DataError(
                f"the labels {listing(alike)} differ from {value!r} only by spaces or case. Clean "
                "them with .str.strip().str.lower(), or wrap the column in C() to compare exactly."
            )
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
    wanted = [_beside(item, column) for item in items]
    if not column.is_coded and not any(isinstance(item, str) for item in wanted):
        numbers, values = np.array(wanted, dtype=float), column.numbers()
        return Column(
            "logical", np.isin(values, numbers) | np.isnan(values) & np.isnan(numbers).any()
        )
    labels = {label_of(item) for item in wanted}
    factor = column.as_factor()
    found = [*(level in labels for level in factor.levels), any(item != item for item in wanted)]
    return Column("logical", np.array(found).take(factor.values))
