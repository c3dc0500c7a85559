"""Read a numpy or pandas array of any dtype as numbers, logicals, dates, text or a factor."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from enum import Enum
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_number

from regress.data.column import EXACT, Column, Kind, coded, in_zone, labels_of, to_times
from regress.data.levels import MOST_PLAIN_LEVELS
from regress.errors import DataError, FormulaError

ZONE_AND_NONE = (
    "a time with a zone cannot be matched with times that have none. Give both a zone with "
    ".dt.tz_localize(zone), or neither with .dt.tz_localize(None)."
)

_NUMBERS = {"integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"}
_DATES = {"date", "datetime", "datetime64"}
_LABELS = (str, bytes, tuple, UUID, Enum)


def from_array(array: Any) -> Column:
    """Return an array as a column, without a copy where possible."""
    dtype = array.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        native = dtype.isnative and dtype.itemsize <= 8
        return Column(
            "logical" if dtype.kind == "b" else "number", array if native else array.astype(float)
        )
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories.array
        column = coded("factor", array.codes, labels_of(categories), "given")
        # pd.cut calls its intervals ordered, but those of R's cut are not.
        column.ordered = bool(dtype.ordered) and not isinstance(categories.dtype, pd.IntervalDtype)
        column.partly_labelled = _is_partly_labelled(dtype)
        return column
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(array)
    if isinstance(dtype, pd.StringDtype) or dtype.kind == "U":
        return _from_text(array)
    if isinstance(dtype, pd.SparseDtype):
        return from_array(array.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return _from_dates(array.to_timestamp())
    if isinstance(dtype, pd.IntervalDtype):
        return from_array(pd.Categorical(array))
    if dtype.kind in "fiub":
        return _from_nullable(array)
    if dtype.kind in "mM":
        return _from_dates(array) if dtype.kind == "M" else _from_durations(array)
    return _from_objects(np.asarray(array.astype(object)))


def array_of(series: pd.Series | pd.Index) -> Any:
    """Return the array that a Series or an Index holds."""
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def from_series(series: pd.Series) -> Column:
    """Return a Series as a column."""
    return from_array(array_of(series))


def to_array(column: Column) -> Any:
    """Return a column in pandas' usual dtype for its kind. Several have shape (rows, columns)."""
    if column.is_coded:
        values = pd.Categorical.from_codes(column.values, list(column.levels), column.ordered)
        return np.asarray(values) if column.kind == "text" else values
    if column.kind == "date":
        times = to_times(column.values) if column.exact is None else column.exact
        return in_zone(times, column.zone).array
    if column.kind == "logical" and len(column.suffixes) == 1:
        return column.values == 1 if column.is_clean() else pd.array(column.values, "boolean")
    return column.values.T if column.basis is None else column.numbers().T


def on_clock_of(column: Column, zone: tzinfo | None) -> Column:
    """Return dates in the zone of others. Dates with no zone are read on its clock."""
    if column.zone is not None and zone is None:
        raise DataError(ZONE_AND_NONE)
    if column.zone is not None or zone is None:
        return column if column.zone == zone else replace(column, zone=zone)
    clock = pd.DatetimeIndex(to_array(column))
    local = clock.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    if len(lost := clock[local.isna() & clock.notna()]):
        raise DataError(f"clocks in {zone} skip or repeat {lost[0]}. Give that time its offset.")
    return _from_dates(local)


def read_times(texts: Sequence[str], zone: tzinfo | None) -> Column:
    """Read ISO dates or times, as on the clock of a column's zone."""
    times = [pd.to_datetime(text, format="ISO8601", errors="coerce") for text in texts]
    if unread := [text for text, time in zip(texts, times, strict=True) if time is pd.NaT]:
        raise FormulaError(f'{unread[0]!r} is not a date of the form "2024-01-31".')
    return on_clock_of(_from_objects(np.array(times, dtype=object)), zone)


def _is_partly_labelled(dtype: pd.CategoricalDtype) -> bool:
    """``read_stata`` and ``read_spss`` leave a value as a number if it has no label.

    If only missing values have labels, all that shows is Stata's ordered flag, or fractions.
    """
    categories = dtype.categories
    if categories.dtype.kind in "fiu":
        is_long = len(categories) > MOST_PLAIN_LEVELS
        return is_long and bool(dtype.ordered or np.modf(np.asarray(categories, float))[0].any())
    if categories.inferred_type not in ("mixed", "mixed-integer"):
        return False
    return any(isinstance(each, str) for each in categories) and any(map(is_number, categories))


def _from_arrow(array: Any) -> Column:
    import pyarrow as pa  # optional, but whoever has an Arrow array has it
    import pyarrow.compute as pc

    chunks, kind = array.__arrow_array__(), array.dtype.pyarrow_dtype
    if pa.types.is_dictionary(kind):
        # Arrow itself cannot join dictionaries that hold a null.
        entries = pa.chunked_array([chunk.dictionary for chunk in chunks.chunks], kind.value_type)
        codes, categories = _values(entries).factorize()
        parts, first = [codes[:0]], 0
        for chunk in chunks.chunks:
            own, first = codes[first : first + len(chunk.dictionary)], first + len(chunk.dictionary)
            parts.append(np.append(own, -1).take(chunk.indices.cast(pa.int64()).fill_null(-1)))
        return from_array(
            pd.Categorical.from_codes(np.concatenate(parts), categories, kind.ordered)
        )
    if pa.types.is_run_end_encoded(kind):
        return from_array(pd.arrays.ArrowExtensionArray(pc.run_end_decode(chunks)))
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return _from_nullable(array)
    if pa.types.is_floating(kind):
        return from_array(chunks.to_numpy())
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return _from_text(array)
    if pa.types.is_nested(kind) or pa.types.is_interval(kind):
        raise DataError(f"its {kind} values cannot be read as numbers, dates or labels.")
    return from_array(_values(chunks).array)


def _values(arrow: Any) -> pd.Index:
    """Return an Arrow array in pandas' own dtypes. An extension type knows its Python objects."""
    if not getattr(arrow.type, "extension_name", "pandas.").startswith("pandas."):
        return pd.Index(arrow.to_pylist(), dtype=object, tupleize_cols=False)
    return pd.Index(arrow.to_pandas(date_as_object=False, integer_object_nulls=True))


def _from_nullable(array: Any) -> Column:
    native = array.dtype.numpy_dtype
    if not array.isna().any():
        return from_array(array.to_numpy(native))
    if native.kind not in "iu":
        values = array.to_numpy(native if native.kind == "f" else float, na_value=np.nan)
        return Column("logical" if native.kind == "b" else "number", values)
    integers = array.fillna(0).to_numpy(native)
    values = np.where(array.isna(), np.nan, integers)
    return Column("number", values, order="integer", exact=_if_large(integers))


def _if_large(integers: NDArray[Any]) -> NDArray[Any] | None:
    return integers if max(int(integers.max()), -int(integers.min())) > EXACT else None


def _from_text(array: Any) -> Column:
    if isinstance(array, pd.arrays.NumpyExtensionArray):
        array = np.asarray(array)
    codes, distinct = pd.factorize(array) if isinstance(array, np.ndarray) else array.factorize()
    return coded("text", codes, labels_of(distinct), "text")


def _from_dates(array: Any) -> Column:
    index = pd.DatetimeIndex(array)
    times = (index if index.tz is None else index.tz_convert(None)).to_numpy(copy=True)
    days = (times - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return Column("date", days, exact=times, zone=index.tz)


def _from_durations(array: Any) -> Column:
    return Column("number", pd.TimedeltaIndex(array).to_numpy() / np.timedelta64(1, "D"))


def _from_objects(array: NDArray[np.object_]) -> Column:
    if infer_dtype(array) == "string":
        return _from_text(array)
    present = pd.notna(array)
    items = array[present]
    held = infer_dtype(items)
    try:
        if held in _NUMBERS or held == "boolean":
            return _from_numbers(items, present, held)
        if held in _DATES:
            return _from_date_objects(array, items)
        if held in ("timedelta", "timedelta64"):
            return _from_durations(array)
        if held in ("period", "interval"):
            return from_array(pd.array(np.where(present, array, np.array(None))))
        if any(isinstance(item, _LABELS) for item in items):
            return _from_text(array)
    except (TypeError, ValueError, OverflowError):
        pass
    kinds = " and ".join(sorted({type(item).__name__ for item in items}))
    raise DataError(f"its {kinds} values cannot be read as numbers, dates or labels.")


def _from_numbers(items: NDArray[np.object_], present: Any, held: str) -> Column:
    values, exact = np.full(len(present), np.nan), None
    values[present] = items.astype(float)
    if EXACT <= np.abs(values[present]).max(initial=0) < np.inf and all(
        not isinstance(item, float) and item == int(item) for item in items
    ):
        exact = np.zeros(len(present), dtype=object)
        exact[present] = list(map(int, items))
    kind: Kind = "logical" if held == "boolean" else "number"
    return Column(kind, values, order="integer" if held == "integer" else "given", exact=exact)


def _from_date_objects(array: NDArray[np.object_], items: NDArray[np.object_]) -> Column:
    zones = {str(zone): zone for zone in (getattr(item, "tzinfo", None) for item in items)}
    if len(zones) > 1 and "None" in zones:
        raise ValueError
    if len(zones) > 1:  # fixed offsets that follow the summer time, say
        return _from_dates(pd.to_datetime(array, utc=True))
    return _from_dates(np.where(pd.notna(array), array, pd.NaT))
