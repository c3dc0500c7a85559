"""The values that expressions work on: columns, which have a value for each row, and constants."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regress.design.contrasts import Contrast
from regress.errors import DataError, listing
from regress.linalg.arrays import Bools, Floats, Ints
from regress.numerals import format_number

Kind = Literal["number", "logical", "date", "text", "factor"]
Order = Literal["given", "text", "integer", "double"]

TO_NUMBERS = "pd.to_numeric(), or with decimal=, thousands= or na_values= in read_csv"

_EXACT = 2**53  # beyond this, doubles skip integers


@dataclass(slots=True)
class Column:
    """One value for each row. Never changed once made.

    Numbers, logicals and dates (in days) are stored as numbers, with NaN for missing; a basis
    such as ``poly(x, 2)`` has shape (columns, rows). Text and factors are codes into `levels`,
    with -1 for missing. "text" differs from "factor" in that nobody has said it is one.
    """

    kind: Kind
    values: NDArray[Any]
    levels: Sequence[str] = ()
    order: Order = "given"  # how the levels are to be sorted, once all are known
    ordered: bool = False
    contrast: Contrast | None = None
    suffixes: Sequence[str] = ("",)  # what each column of a basis adds to its label

    @property
    def is_coded(self) -> bool:
        """Whether the values are codes into `levels`."""
        return self.kind in ("text", "factor")

    def take(self, positions: Ints | None) -> "Column":
        """Return the rows at `positions`, or all of them for None."""
        return self if positions is None else self.holding(self.values.take(positions, -1))

    def holding(self, values: NDArray[Any]) -> "Column":
        """Return a column of the same kind with other values."""
        return Column(
            self.kind, values, self.levels, self.order, self.ordered, self.contrast, self.suffixes
        )

    def missing(self) -> Bools:
        """Return which rows are missing."""
        if self.is_coded:
            return self.values < 0
        return np.isnan(self.values) if self.values.ndim == 1 else np.isnan(self.values).any(axis=0)

    def is_clean(self) -> bool:
        """Say, in one quick pass, that nothing is missing or infinite. False may be mistaken."""
        if self.is_coded:
            return bool(self.values.min(initial=0) >= 0)
        if self.values.dtype.kind != "f":
            return True
        if self.values.size <= 10_000:  # a longer dot product would wake BLAS's threads
            return math.isfinite(np.vdot(self.values, self.values))
        return math.isfinite(np.einsum("i->", self.values.ravel()))

    def numbers(self) -> Floats:
        """Return the values as doubles, so that integers never overflow."""
        if self.is_coded:
            raise DataError(
                "numbers are needed, but these are labels such as "
                f"{listing(unreadable_first(self.levels)[:3])}. Convert them with {TO_NUMBERS}."
            )
        return self.values.astype(float, copy=False)

    def as_factor(self) -> "Column":
        """Return the column as a factor, with a level for each distinct value."""
        if self.is_coded:
            return replace(self, kind="factor")
        if self.values.ndim > 1:
            raise DataError("several columns cannot be one factor.")
        if self.kind == "logical":
            codes = np.nan_to_num(self.values, nan=-1).astype(np.int8)
            return Column("factor", codes, ("FALSE", "TRUE"))
        codes, distinct = self.distinct()
        if self.kind == "date":
            return coded("factor", codes, list(map(label_of, to_datetimes(distinct))), "text")
        order: Order = "double" if distinct.dtype.kind == "f" else "integer"
        return coded("factor", codes, [label_of(value) for value in distinct.tolist()], order)

    def distinct(self) -> tuple[Ints, NDArray[Any]]:
        """Return codes into the distinct numbers, and those numbers."""
        values = self.values
        is_count = values.dtype.kind == "i" and values.min(initial=0) >= 0
        if is_count and values.max(initial=0) < len(values):
            seen = np.bincount(values) > 0  # small whole numbers need no hashing
            return (seen.cumsum() - 1).take(values), np.flatnonzero(seen)
        codes, distinct = pd.factorize(values)
        if distinct.dtype.kind == "f" and (np.abs(distinct[np.isfinite(distinct)]) > _EXACT).any():
            raise DataError("these numbers are too large to tell apart. Convert them to text.")
        return codes, distinct

    def recoded(self, levels: Sequence[str], absent: int = -1) -> Ints:
        """Return codes into other `levels`, matched by label."""
        if tuple(self.levels) == tuple(levels):
            return self.values
        position = {label: i for i, label in enumerate(levels)}
        table = [*(position.get(label, absent) for label in self.levels), -1]
        return np.array(table, np.min_scalar_type(-len(levels) - 2)).take(self.values)


Scalar = float | bool | str
Value = Column | Scalar | tuple[Scalar, ...] | Contrast | None


def coded(kind: Kind, codes: Ints, labels: Sequence[str], order: Order) -> Column:
    """Return a coded column in which values with the same label are one level."""
    column = Column(kind, codes, labels, order)
    if len(set(labels)) == len(labels):
        return column
    distinct = tuple(dict.fromkeys(labels))
    return Column(kind, column.recoded(distinct), distinct, order)


def label_of(value: object) -> str:
    """Return a value's label as a level. Equal numbers of any type have the same label."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float | np.number):
        if float(value).is_integer():
            return str(int(value))
        text = f"{value:.15g}"
        return format_number(float(value)) if "0.000" in text or "inf" in text else text
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(" 00:00:00")


def unreadable_first(labels: Sequence[str]) -> list[str]:
    """Return some labels for a message, led by those that kept the column from being numbers."""
    return sorted(labels[:2000], key=lambda label: bool(re.fullmatch(r"-?[0-9]*\.?[0-9]+", label)))


def to_datetimes(days: Floats) -> pd.DatetimeIndex:
    """Turn days since 1970 back into moments, to the millisecond."""
    return pd.DatetimeIndex(np.round(days * 86_400_000).astype("datetime64[ms]"))
