"""Take a snapshot of a pandas, polars or pyarrow frame, or of a dict of columns."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import narwhals as nw
import pandas as pd

from regress.design.column import Column, Kind, Order
from regress.design.dtypes import from_array, from_series
from regress.design.table import Table
from regress.errors import DataError

# From pandas 3, a shallow copy is a snapshot; before, the user's edits would show through.
_COPY_ON_WRITE = not pd.__version__.startswith("2.")


def as_table(data: object) -> Table:
    """Take a snapshot of a DataFrame, a dict of columns or any eager frame that narwhals knows."""
    if isinstance(data, pd.Series) and all(isinstance(label, str) for label in data.index):
        data = pd.DataFrame([data.to_dict()], pd.Index([data.name or 0]))  # one row of a frame
    if isinstance(data, Mapping):
        data = _dict_frame(data)
    if isinstance(data, pd.DataFrame):
        names = list(map(str, data.columns.to_numpy(object).tolist()))
        frame = data.copy(deep=False)
        table = Table(names, frame.index, partial(_pandas_column, frame))
        table.frame = frame
        return table
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        advice = " Call .collect() on it first." * isinstance(frame, nw.LazyFrame)
        raise DataError(
            "the data must be a DataFrame or a dict such as {'x': [1, 2]}, not of type "
            f"{type(data).__name__}.{advice}"
        )
    return Table(frame.columns, pd.RangeIndex(len(frame)), partial(_other_column, frame.clone()))


def _dict_frame(data: Mapping[Any, Any]) -> pd.DataFrame:
    one_row = all(pd.api.types.is_scalar(value) for value in data.values())
    try:
        return pd.DataFrame(dict(data), index=[0] if one_row else None)
    except (TypeError, ValueError) as error:
        raise DataError(f"the dict is not a set of columns of one length: {error}") from None


def _pandas_column(frame: pd.DataFrame, position: int) -> Column:
    # Private, but alike in pandas 2 and 3. A Series for each column slows a small fit by half.
    array = frame._get_column_array(position)
    return from_array(array if _COPY_ON_WRITE else array.copy())


def _other_column(frame: "nw.DataFrame[Any]", position: int) -> Column:
    series = frame.get_column(frame.columns[position])
    dtype, is_polars = series.dtype, frame.implementation.is_polars()
    if dtype.is_integer() or dtype.is_float():
        return from_array(series.to_numpy())
    if isinstance(dtype, nw.Enum):  # its levels have an order, but it is R's unordered factor
        return _coded(series, "factor", list(dtype.categories), "given")
    if dtype == nw.String or (dtype == nw.Categorical and is_polars):
        levels = series.drop_nulls().unique().to_list()
        kind: Kind = "text" if dtype == nw.String else "factor"
        return _coded(series.cast(nw.String), kind, levels, "text")
    return from_series(pd.Series(series.to_numpy()) if is_polars else series.to_pandas())


def _coded(series: "nw.Series[Any]", kind: Kind, levels: list[str], order: Order) -> Column:
    codes = series.replace_strict(levels, range(len(levels)), return_dtype=nw.Int32)
    return Column(kind, codes.fill_null(-1).to_numpy(), levels, order)
