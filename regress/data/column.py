"""The values that expressions work on: columns, which have a value for each row, and constants."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regress.data.contrasts import Contrast
from regress.errors import DataError, listing
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.threads import over_rows
from regress.numerals import format_number

Kind = Literal["number", "logical", "date", "text", "factor"]
# How levels sort. R writes doubles in its own way, even where they sort as text or as given.
Order = Literal["given", "text", "integer", "double", "double as text", "double as given"]

TO_NUMBERS = "pd.to_numeric(), or with decimal=, thousands= or na_values= in read_csv"
KEPT_BASIS_CELLS = 500_000  # the columns of a lazy basis are kept, if no more than this
EXACT = 2**53  # beyond this, doubles skip integers

_LEAST_STEPS = 1000  # the doubles that must lie within the range of a rounded column
_BASIS_ROWS = 32_768
_ROUND = re.compile(r"-?\d+000", re.ASCII)  # and not lump()'s "under 1000"
_LONG_DECIMAL = re.compile(r"\d+\.\d{8,}", re.ASCII)
_OTHER_SPELLING = re.compile(r"-?\d(?:\.\d+)?e[-+]\d\d|-?\d+\.\d+", re.ASCII)


@dataclass(slots=True)
class Column:
    """One value for each row. Never changed once made.

    Numbers, logicals and dates (in days) are stored as numbers, with NaN for missing; several
    columns have shape (columns, rows). Text and factors are codes into `levels`, with -1 for
    missing. "text" differs from "factor" in that nobody has said it is one. Integers that are
    stored as doubles, for the sake of NaN, have the order "integer".
    """

    kind: Kind
    values: NDArray[Any]
    levels: Sequence[str] = ()
    order: Order = "given"  # how the levels are to be sorted, once all are known
    ordered: bool = False  # whether its levels can be compared
    contrast: Contrast | None = None
    suffixes: Sequence[str] = ("",)  # what each of several columns adds to its label
    declared: bool = True  # whether a level that no row has still takes a place among the others
    exact: NDArray[Any] | None = None  # the integers, or UTC times, that `values` rounds
    zone: tzinfo | None = None
    basis: Callable[[Floats], Floats] | None = None  # makes the columns from `values`, when needed
    polynomial: bool = False  # ordered by the formula itself, which asks for polynomial contrasts
    partly_labelled: bool = False  # a frame's factor that may be a number with value labels
    clean: bool = False  # known to hold nothing missing or infinite
    lazy: bool = False  # whether a model matrix makes the columns of `basis` a block at a time

    @property
    def is_coded(self) -> bool:
        """Whether the values are codes into `levels`."""
        return self.kind in ("text", "factor")

    @property
    def integers(self) -> NDArray[Any] | None:
        """The values as integers or times, if they are held so. Missing ones are arbitrary."""
        return self.values if self.values.dtype.kind in "iu" and not self.is_coded else self.exact

    def take(self, positions: Ints | slice | None) -> "Column":
        """Return the rows at `positions`, or all of them for None."""
        if positions is None:
            return self
        exact = None if self.exact is None else self.exact[positions]
        if isinstance(positions, slice):
            return self.holding(self.values[..., positions], exact)
        return self.holding(self.values.take(positions, -1), exact)

    def holding(self, values: NDArray[Any], exact: NDArray[Any] | None = None) -> "Column":
        """Return a column of the same kind with other values."""
        return Column(
            self.kind, values, self.levels, self.order, self.ordered, self.contrast, self.suffixes,
            self.declared, exact, self.zone, self.basis, self.polynomial,
            self.partly_labelled, False, self.lazy,
        )  # fmt: skip

    def missing(self) -> Bools:
        """Return which rows are missing."""
        if self.is_coded:
            return self.values < 0
        return np.isnan(self.values) if self.values.ndim == 1 else np.isnan(self.values).any(axis=0)

    def is_clean(self) -> bool:
        """Say, in one quick pass, that nothing is missing or infinite. False may be mistaken."""
        if self.is_coded:
            return bool(self.values.min(initial=0) >= 0)
        if self.clean or self.values.dtype.kind != "f":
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
        if self.basis is not None:
            return self._expanded(self.basis)
        if self.kind == "number" and self.integers is not None:
            self.refuse_rounding()
        return self.values.astype(float, copy=False)

    def for_matrix(self) -> Any:
        """Return the numbers as a model matrix takes them: an array, or `LazyColumns`."""
        if self.basis is None:
            return self.values
        if not self.lazy:
            return self.numbers()
        is_small = self.values.shape[-1] * len(self.suffixes) <= KEPT_BASIS_CELLS
        return LazyColumns(self, self.numbers() if is_small else None)

    def refuse_rounding(self) -> None:
        """Refuse integers or times that differ by too little for doubles to show."""
        if self.integers is None or not self.values.size:
            return
        if self.exact is None and abs(int(self.values[0])) < EXACT:
            return
        present = ~self.missing()
        numbers, integers = self.values[present].astype(float), self.integers[present]
        if (integers == integers[:1]).all():
            return
        if np.ptp(numbers) < _LEAST_STEPS * np.spacing(np.abs(numbers).max()):
            raise DataError(
                "its values are too close together, for their size, to be told apart as numbers. "
                "Subtract an origin from the column, or use C() if they are labels."
            )

    def as_factor(self) -> "Column":
        """Return the column as a factor, with a level for each distinct value."""
        if self.is_coded:
            return replace(self, kind="factor")
        if len(self.suffixes) > 1:
            raise DataError("several columns cannot be one factor.")
        if self.kind == "logical":
            codes = np.nan_to_num(self.values, nan=-1).astype(np.int8)
            return Column("factor", codes, ("FALSE", "TRUE"))
        codes, distinct = self.distinct()
        if self.kind == "date":
            return coded("factor", codes, _time_labels(distinct, self.zone), "text")
        is_double = distinct.dtype.kind == "f" and self.order != "integer"
        return coded("factor", codes, labels_of(distinct), "double" if is_double else "integer")

    def distinct(self) -> tuple[Ints, NDArray[Any]]:
        """Return codes into the distinct labels, numbers or UTC times, and those."""
        if self.is_coded:
            return self.values, np.array(self.levels, dtype=object)
        values = self.values
        if self.exact is not None:
            codes, present = np.full(len(values), -1), ~np.isnan(values)
            codes[present], distinct = pd.factorize(self.exact[present])
            return codes, distinct
        if values.dtype.kind == "i" and values.size:
            low, high = int(values.min()), int(values.max())
            if high - low < 4 * len(values):  # whole numbers in a narrow range need no hashing
                codes = np.subtract(values, low, dtype=np.intp) if low else values
                seen = np.zeros(high - low + 1, dtype=bool)
                seen[codes] = True
                codes = codes if seen.all() else (seen.cumsum() - 1).take(codes)
                return codes, np.flatnonzero(seen) + low
        codes, distinct = pd.factorize(values)
        if self.kind == "date":
            return codes, to_times(distinct)
        if distinct.dtype.kind == "f" and (np.abs(distinct[np.isfinite(distinct)]) > EXACT).any():
            raise DataError("these numbers are too large to tell apart. Convert them to text.")
        return codes, as_typed(distinct.astype(values.dtype, copy=False))

    def recoded(self, levels: Sequence[str], absent: int = -1) -> Ints:
        """Return codes into other `levels`, matched by label."""
        if tuple(self.levels) == tuple(levels):
            return self.values
        position = {label: i for i, label in enumerate(levels)}
        codes = [position.get(label, absent) for label in self.levels]
        if absent in codes:  # a number may be a level in another spelling
            position = {_respelled(label): i for label, i in position.items()} | position
            codes = [
                position.get(_respelled(label), absent) if code == absent else code
                for label, code in zip(self.levels, codes, strict=True)
            ]
        return np.array([*codes, -1], np.min_scalar_type(-len(levels) - 2)).take(self.values)

    def _expanded(self, basis: Callable[[Floats], Floats]) -> Floats:
        n = self.values.shape[-1]
        columns = np.empty((len(self.suffixes), n))

        def fill(rows: slice) -> None:
            for start in range(rows.start, rows.stop, _BASIS_ROWS):
                at = slice(start, min(start + _BASIS_ROWS, rows.stop))
                columns[:, at] = basis(self.values[..., at])

        with np.errstate(all="ignore"):
            over_rows(n, len(columns), fill)
        return columns


@dataclass(slots=True)
class LazyColumns:
    """An array of shape (columns, rows) that exists only where it is read."""

    column: Column
    kept: Floats | None

    ndim = 2

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of columns and of rows."""
        return len(self.column.suffixes), self.column.values.shape[-1]

    def __getitem__(self, index: tuple[Any, Any]) -> "LazyColumns":
        """Return some rows, which are chosen as ``[..., rows]``."""
        kept = None if self.kept is None else self.kept[index]
        return LazyColumns(self.column.holding(self.column.values[index]), kept)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        assert self.column.basis is not None
        return self.column.basis(self.column.values) if self.kept is None else self.kept


Scalar = float | int | bool | str  # an int only where a double would round it


@dataclass(frozen=True)
class Bins:
    """Some sets of levels, each with a name, which may be empty."""

    names: tuple[str, ...]
    members: tuple[tuple[Scalar, ...], ...]


Value = Column | Scalar | tuple[Scalar, ...] | Contrast | Bins | None


def coded(kind: Kind, codes: Ints, labels: Sequence[str], order: Order) -> Column:
    """Return a coded column in which values with the same label are one level."""
    column = Column(kind, codes, labels, order)
    if len(set(labels)) == len(labels):
        return column
    distinct = tuple(dict.fromkeys(labels))
    return Column(kind, column.recoded(distinct), distinct, order)


def distinct_of(integers: Ints) -> tuple[Ints, Ints]:
    """Return codes into the distinct values of some integers, and those."""
    return Column("number", integers.astype(np.int64, copy=False)).distinct()


def cells_of(codings: Sequence[Ints]) -> tuple[Ints, int]:
    """Number the distinct combinations of some codes; return each row's number, and their bound."""
    codes = codings[0]
    for other in codings[1:]:
        codes = distinct_of(codes.astype(np.int64) * (int(other.max(initial=0)) + 1) + other)[0]
    return codes, int(codes.max(initial=-1)) + 1


def label_of(value: object) -> str:
    """Return a value's label as a level. Equal numbers of any type have the same label."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float | np.integer | np.floating):
        if isinstance(value, int) or float(value).is_integer():
            return str(int(value))
        value = float(str(value))  # a float32 is the decimal that it stands for
        text = f"{value:.15g}"
        return format_number(float(value)) if "0.000" in text or "inf" in text else text
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(" 00:00:00")


def labels_of(values: Any) -> list[str]:
    """Return the label of each item of a numpy or pandas array."""
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        return _time_labels(values.tz_convert(None), values.tz)
    if isinstance(values, pd.arrays.ArrowStringArray):
        return values.__arrow_array__().to_pylist()
    numbers = as_typed(np.asarray(values)) if values.dtype.kind == "f" else values
    items = np.asarray(numbers, dtype=object).tolist()
    if isinstance(values.dtype, pd.StringDtype):
        return items
    return list(map(str if values.dtype.kind in "iu" else label_of, items))


def names_of(levels: Sequence[str], order: Order) -> tuple[str, ...]:
    """Return levels as R writes them: the double 100000 as 1e+05, and the integer in full."""
    if not order.startswith("double"):
        return tuple(levels)
    return tuple(
        format_number(float(level)) if level.endswith("000") and _ROUND.fullmatch(level) else level
        for level in levels
    )


def level_named(name: str, column: Column) -> str:
    """Undo `names_of`, for a label that a formula quotes."""
    return _respelled(name) if column.order.startswith("double") else name


def as_typed(values: NDArray[Any]) -> NDArray[Any]:
    """Return float32 as the shortest decimals that give them: 0.2, and not 0.200000003."""
    if values.dtype.char not in "ef":
        return values
    doubles = values.astype(float)
    fractions = doubles != np.trunc(doubles)
    doubles[fractions] = values[fractions].astype(str).astype(float)
    return doubles


def _respelled(label: str) -> str:
    """Return the usual label of a number that R wrote as 2e+05, or that was once a float32."""
    if not _OTHER_SPELLING.fullmatch(label):  # but interaction() joins several labels
        return _LONG_DECIMAL.sub(lambda found: _respelled(found[0]), label)
    if format_number(number := float(label)) != label:
        return label
    if abs(number) < 2**23 and label_of(float(single := np.float32(number))) == label:
        return label_of(single)
    return label_of(number)


def unreadable_first(labels: Sequence[str]) -> list[str]:
    """Return some labels for a message, led by those that kept the column from being numbers."""
    return sorted(labels[:2000], key=lambda label: bool(re.fullmatch(r"-?[0-9]*\.?[0-9]+", label)))


def to_times(days: Floats) -> NDArray[np.datetime64]:
    """Turn days since 1970 back into UTC times, to the microsecond."""
    return np.round(days * 86_400_000_000).astype("datetime64[us]")


def in_zone(times: Any, zone: tzinfo | None) -> pd.DatetimeIndex:
    """Return UTC times as the clocks of a zone show them."""
    index = pd.DatetimeIndex(times)
    return index if zone is None else index.tz_localize("UTC").tz_convert(zone)


def _time_labels(times: Any, zone: tzinfo | None) -> list[str]:
    """Write local times. Only the hour that clocks repeat needs its offset."""
    local = in_zone(times, zone)
    clock = local.tz_localize(None)
    repeated = clock.tz_localize(zone, ambiguous="NaT").isna()
    return [label_of(local[i] if repeated[i] else time) for i, time in enumerate(clock)]
