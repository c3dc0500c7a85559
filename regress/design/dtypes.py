"""Read a pandas array of any dtype as numbers, logicals, dates, text or a factor."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from regress.design.column import Column, coded, label_of, to_datetimes
from regress.errors import DataError

_NUMBERS = {"integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"}
_DATES = {"date", "datetime", "datetime64"}


def from_array(array: Any) -> Column:
    """Return a numpy or pandas array as a column, without a copy where possible."""
    dtype = array.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        native = dtype.isnative and dtype.itemsize <= 8
        return Column(
            "logical" if dtype.kind == "b" else "number", array if native else array.astype(float)
        )
    if isinstance(dtype, pd.CategoricalDtype):
        column = coded("factor", array.codes, _labels(dtype.categories.array), "given")
        column.ordered = bool(dtype.ordered)
        return column
    if isinstance(dtype, pd.StringDtype) or dtype.kind == "U":
        return _from_text(array)
    if isinstance(dtype, pd.SparseDtype):
        return from_array(array.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return _from_dates(array.to_timestamp())
    if dtype.kind in "fiub":
        return _from_nullable(array)
    if dtype.kind in "mM":
        return _from_dates(array) if dtype.kind == "M" else _from_durations(array)
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "ordered"):
        return from_series(array.__arrow_array__().to_pandas())  # a dictionary
    return _from_objects(np.asarray(array.astype(object)))


def from_series(series: pd.Series) -> Column:
    """Return a Series as a column."""
    return from_array(series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array)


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


def _labels(values: Any) -> list[str]:
    items = np.asarray(values, dtype=object).tolist()
    return items if isinstance(values.dtype, pd.StringDtype) else list(map(label_of, items))


def _from_nullable(array: Any) -> Column:
    native = array.dtype.numpy_dtype
    if not array.isna().any():
        return from_array(array.to_numpy(native))
    values = array.to_numpy(native if native.kind == "f" else float, na_value=np.nan)
    return Column("logical" if native.kind == "b" else "number", values)


def _from_text(array: Any) -> Column:
    codes, distinct = pd.factorize(array) if isinstance(array, np.ndarray) else array.factorize()
    return coded("text", codes, _labels(distinct), "text")


def _from_dates(array: Any) -> Column:
    moments = pd.DatetimeIndex(pd.to_datetime(array, utc=True)).tz_localize(None).to_numpy()
    return Column("date", (moments - np.datetime64(0, "D")) / np.timedelta64(1, "D"))


def _from_durations(array: Any) -> Column:
    return Column("number", pd.TimedeltaIndex(array).to_numpy() / np.timedelta64(1, "D"))


def _from_objects(array: NDArray[np.object_]) -> Column:
    if infer_dtype(array) == "string":
        return _from_text(array)
    present = pd.notna(array)
    held = infer_dtype(array[present])
    try:
        if held in _NUMBERS or held == "boolean":
            values = np.full(len(array), np.nan)
            values[present] = array[present].astype(float)
            return Column("logical" if held == "boolean" else "number", values)
        if held in _DATES:
            return _from_dates(array)
        if held in ("timedelta", "timedelta64"):
            return _from_durations(array)
        if held != "complex":
            return _from_text(array)
    except (TypeError, ValueError, OverflowError):
        pass
    kind = type(array[present][0]).__name__
    raise DataError(f"its {kind} values cannot be read as numbers, dates or labels.")
