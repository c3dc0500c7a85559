"""Read a pandas column of any dtype as numbers, logicals, dates, text or a factor."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from regress.design.column import Column, coded, label_of, to_datetimes
from regress.errors import DataError

# From pandas 3, a shallow copy is a snapshot; before, the user's edits would show through.
_MUST_COPY = pd.__version__.startswith("2.")

_NUMBERS = {"integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"}
_DATES = {"date", "datetime", "datetime64"}


def from_series(series: pd.Series) -> Column:
    """Return a snapshot of a Series as a column."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return from_numbers(series.values.copy() if _MUST_COPY else series.values)
    if isinstance(dtype, pd.CategoricalDtype):
        codes = series.values.codes
        labels = [label_of(level) for level in dtype.categories.tolist()]
        column = coded("factor", codes.copy() if _MUST_COPY else codes, labels, "given")
        column.ordered = bool(dtype.ordered)
        return column
    if isinstance(dtype, pd.StringDtype) or dtype.kind == "U":
        return _from_text(series)
    if isinstance(dtype, pd.SparseDtype):
        return from_series(series.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return _from_dates(series.dt.start_time)
    if dtype.kind in "fiub":
        return _from_nullable(series)
    if dtype.kind in "mM":
        return _from_dates(series) if dtype.kind == "M" else _from_durations(series)
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "ordered"):
        return from_series(series.array.__arrow_array__().to_pandas())  # a dictionary
    return _from_objects(series.astype(object))


def from_numbers(values: np.typing.NDArray[Any]) -> Column:
    """Return an array of numbers or booleans as a column, without a copy where possible."""
    if values.dtype.itemsize > 8 or not values.dtype.isnative:
        values = values.astype(float)
    return Column("logical" if values.dtype.kind == "b" else "number", values)


def to_series(column: Column) -> pd.Series | pd.DataFrame:
    """Return a column as a user's function would expect it. Numbers are doubles."""
    if column.is_coded:
        values = pd.Categorical.from_codes(column.values, list(column.levels), column.ordered)
        return pd.Series(np.asarray(values) if column.kind == "text" else values, copy=True)
    if column.kind == "date":
        return pd.Series(to_datetimes(column.values))
    if column.kind == "logical":
        return pd.Series(column.numbers()).astype(bool if column.is_clean() else "boolean")
    holder = pd.Series if column.values.ndim == 1 else pd.DataFrame
    return holder(column.numbers().T, copy=True)


def _from_nullable(series: pd.Series) -> Column:
    native = series.dtype.numpy_dtype
    if not series.hasnans:
        return from_numbers(series.to_numpy(native, copy=_MUST_COPY))
    values = series.to_numpy(native if native.kind == "f" else float, na_value=np.nan, copy=True)
    return Column("logical" if native.kind == "b" else "number", values)


def _from_text(series: pd.Series) -> Column:
    codes, distinct = series.array.factorize()
    return coded("text", codes, [label_of(value) for value in distinct.tolist()], "text")


def _from_dates(series: pd.Series) -> Column:
    moments = pd.DatetimeIndex(pd.to_datetime(series, utc=True)).tz_localize(None).to_numpy()
    return Column("date", (moments - np.datetime64(0, "D")) / np.timedelta64(1, "D"))


def _from_durations(series: pd.Series) -> Column:
    return Column("number", pd.TimedeltaIndex(series).to_numpy() / np.timedelta64(1, "D"))


def _from_objects(series: pd.Series) -> Column:
    present = series.notna().to_numpy()
    held = infer_dtype(series[present].to_numpy())
    try:
        if held in _NUMBERS or held == "boolean":
            values = np.full(len(series), np.nan)
            values[present] = series[present].to_numpy(float)
            return Column("logical" if held == "boolean" else "number", values)
        if held in _DATES:
            return _from_dates(series)
        if held in ("timedelta", "timedelta64"):
            return _from_durations(series)
        if held != "complex":
            return _from_text(series)
    except (TypeError, ValueError, OverflowError):
        pass
    kind = type(series[present].iloc[0]).__name__
    raise DataError(f"its {kind} values cannot be read as numbers, dates or labels.")
