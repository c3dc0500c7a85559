"""Read a pandas, polars or pyarrow frame, or a dict of columns, as a dataset."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from regress.data.column import EXACT, Column, Kind, in_zone, labels_of
from regress.data.dataset import MOST_COPIED_CELLS, Dataset
from regress.errors import DataError

# From pandas 3, a shallow copy is a snapshot; before, the user's edits would show through.
_COPY_ON_WRITE = not pd.__version__.startswith("2.")
_TINY_CELLS = 20_000  # copying these takes no time
_FEW_COLUMNS = 16  # are copied sooner one by one than as a frame


def read_frame(data: Any, lasting: bool = False) -> Dataset:
    """Read a frame. A `lasting` dataset is one for a fit, which later edits must not change."""
    trusted = _COPY_ON_WRITE
    if not isinstance(data, pd.DataFrame):
        if isinstance(data, pd.Series) and all(isinstance(label, str) for label in data.index):
            data = pd.DataFrame([data.to_dict()], pd.Index([data.name or 0]))  # one row of a frame
        elif isinstance(data, Mapping):
            data, trusted = _dict_frame(data), False
        else:
            return _other_frame(data, lasting)
    labels, exposed = data.columns.values, None
    is_text = isinstance(labels.dtype, pd.StringDtype)
    names = list(map(str, labels_of(labels) if is_text else data.columns.tolist()))
    if lasting:
        small = len(data.index) * len(names) <= (_TINY_CELLS if trusted else MOST_COPIED_CELLS)
        if small and len(names) <= _FEW_COLUMNS:
            arrays = [data._get_column_array(j).copy() for j in range(len(names))]
            return Dataset(names, data.index.view(), arrays.__getitem__)
        data, exposed = data.copy(deep=small), None if small else [] if trusted else names
    # Private, but alike in pandas 2 and 3. A Series for each column slows a small fit by half.
    return Dataset(names, data.index, data._get_column_array, exposed)


def _dict_frame(data: Mapping[Any, Any]) -> pd.DataFrame:
    one_row = all(pd.api.types.is_scalar(value) for value in data.values())
    try:
        return pd.DataFrame(dict(data), index=[0] if one_row else None, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"the dict is not a set of columns of one length: {error}") from None


def _other_frame(data: object, lasting: bool) -> Dataset:
    import narwhals as nw  # slow to import

    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        advice = " Call .collect() on it first." * isinstance(frame, nw.LazyFrame)
        raise DataError(
            "the data must be a DataFrame or a dict such as {'x': [1, 2]}, not of type "
            f"{type(data).__name__}.{advice}"
        )
    if frame.implementation.is_polars():
        native = frame.to_native().clone()
        fetch, nulls = partial(_polars_array, native), [each.null_count() for each in native]
    else:
        native = frame.to_arrow()
        fetch, nulls = partial(_arrow_array, native), [each.null_count for each in native.columns]
    # These libraries never edit in place, but take numpy's numbers without a copy.
    dtypes = zip(frame.schema.items(), nulls, strict=True) if lasting else ()
    exposed = [
        name
        for (name, dtype), gaps in dtypes
        if not gaps and (dtype.is_float() or dtype.is_integer())
    ]
    return Dataset(frame.columns, pd.RangeIndex(len(frame)), fetch, exposed if lasting else None)


def _arrow_array(table: Any, position: int) -> Any:
    chunks = table.column(position)
    array = pd.arrays.ArrowExtensionArray(chunks)
    return chunks.to_numpy() if array.dtype.kind in "fiu" and not chunks.null_count else array


def _polars_array(frame: Any, position: int) -> Any:
    """Return a column as pandas would hold it, without the help of pyarrow."""
    import polars as pl  # optional, but whoever has a polars frame has it

    series = frame.to_series(position)
    dtype = series.dtype
    if dtype == pl.Enum:  # its levels have an order, but it is R's unordered factor
        codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, dtype.categories.to_list(), validate=False)
    if dtype in (pl.String, pl.Categorical):
        levels = series.unique().drop_nulls().cast(pl.String)
        codes = series.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        kind: Kind = "text" if dtype == pl.String else "factor"
        return Column(kind, codes, levels.to_list(), "text")
    if dtype == pl.Datetime and dtype.time_zone:
        return in_zone(series.to_numpy(), dtype.time_zone).array
    if dtype.is_integer() and (series.has_nulls() or "128" in str(dtype)):
        large = max(series.max() or 0, -(series.min() or 0)) > EXACT
        if large or not series.has_nulls():
            return np.array(series.to_list(), object) if large else series.cast(pl.Int64).to_numpy()
        return Column("number", series.cast(pl.Float64).to_numpy(), order="integer")
    if dtype.is_nested():
        return np.fromiter(series.to_list(), object)
    return series.to_numpy()
