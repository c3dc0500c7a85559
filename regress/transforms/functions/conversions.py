"""Functions that turn labels into numbers, and values into text."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from regress.data.column import Column, Order, Value, coded, label_of, names_of
from regress.data.levels import Levels, refuse_misleading_positions
from regress.errors import DataError, FormulaError, listing
from regress.numerals import format_number
from regress.transforms.functions.arguments import column_of, constants, text
from regress.transforms.functions.arithmetic import elementwise
from regress.transforms.statistics import LEVELS, Learn

_DECIMAL = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.I | re.A)
_HEXADECIMAL = re.compile(r"[-+]?0x[0-9a-f]{1,250}", re.I)


def as_character(x: Value) -> Column:
    """Return the labels as text, so that ``as.numeric`` reads them rather than their positions."""
    factor = column_of(x).as_factor()
    order: Order = "double as text" if factor.order.startswith("double") else "text"
    return Column("text", factor.values, factor.levels, order, declared=factor.declared)


def as_numeric(learn: Learn, x: Value) -> Value:
    """Return the positions of a factor's levels, the numbers in text, or 0 and 1 for logicals."""
    if isinstance(x, str):
        return _parsed(x)
    if not (isinstance(x, Column) and x.is_coded):
        return elementwise(np.positive, x)
    if x.kind == "text":
        return Column("number", np.array([*map(_parsed, x.levels), np.nan]).take(x.values))
    levels = learn(LEVELS._replace(finish=_own_numbers) if x.partly_labelled else LEVELS, x)
    codes = x.recoded(levels, absent=-2)
    if (new := codes == -2).any():
        raise DataError(
            f"{x.levels[x.values[new][0]]!r} is not among the levels {listing(levels)}."
        )
    return Column("number", np.where(codes < 0, np.nan, codes + 1.0))


def as_integer(learn: Learn, x: Value) -> Value:
    """Return `as_numeric` without its fractions. As in R, more than 32 bits is missing."""
    whole = elementwise(
        lambda values: np.where(np.abs(values) < 2**31, np.trunc(values), np.nan),
        as_numeric(learn, x),
    )
    return replace(whole, order="integer") if isinstance(whole, Column) else whole


def unclass(learn: Learn, x: Value) -> Value:
    """Return the positions of a factor's levels, or the number of a date; else `x` itself."""
    return as_numeric(learn, x) if isinstance(x, Column) and x.kind in ("factor", "date") else x


def paste(*items: Value, sep: Value = " ") -> Value:
    """Join values as text. As in R, a missing value becomes "NA"."""
    codes, parts = None, [list[str]()]
    for item in items:
        if not isinstance(item, Column):
            if len(constant := constants(item, "each item")) != 1:
                raise FormulaError("a list cannot be pasted to a column.")
            parts = [[*part, _written(constant[0])] for part in parts]
            continue
        factor = column_of(item).as_factor()
        names = ["NA", *names_of(factor.levels, factor.order)]
        pairs = factor.values.astype(np.int64) + 1 + (0 if codes is None else codes * len(names))
        codes, seen = pd.factorize(pairs)
        parts = [[*parts[pair // len(names)], names[pair % len(names)]] for pair in seen.tolist()]
    labels = list(map(text(sep, "sep").join, parts))
    return labels[0] if codes is None else coded("text", codes, labels, "text")


def paste0(*items: Value) -> Value:
    """Join values as text, with nothing between them."""
    return paste(*items, sep="")


def _own_numbers(seen: Levels) -> tuple[str, ...]:
    levels = tuple(seen.in_order(only_used=False))
    refuse_misleading_positions(levels)
    return levels


def _written(value: float | str) -> str:
    return format_number(value) if isinstance(value, float) else label_of(value)


def _parsed(label: str) -> float:
    label = label.strip()
    if _HEXADECIMAL.fullmatch(label):
        return float(int(label, 16))
    return float(label) if _DECIMAL.fullmatch(label) else np.nan
