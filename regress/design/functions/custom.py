"""Call a user's own function, and find out whether it looks at other rows."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from regress.design.column import Column, Scalar, Value
from regress.design.dtypes import from_series, to_series
from regress.errors import DataError, FormulaError, RegressError
from regress.linalg.arrays import Ints

_MOST_ITEMS = 100_000


def call_custom(
    function: Callable[..., Any], values: Sequence[Value], keywords: Sequence[str]
) -> Value:
    """Call `function` with a Series for each column, and read what it returns."""
    given = [to_series(v) if isinstance(v, Column) else _plain(v) for v in values]
    named = {key: value for key, value in zip(keywords, given, strict=True) if key}
    try:
        result = function(*(v for key, v in zip(keywords, given, strict=True) if not key), **named)
    except Exception as error:
        raise FormulaError(f"the function raised {type(error).__name__}: {error}") from error
    rows = [value.values.shape[-1] for value in values if isinstance(value, Column)]
    if not rows or pd.api.types.is_scalar(result):
        return as_constant(result, "the function's result")
    return _as_column(result, rows[0])


def depends_on_other_rows(
    function: Callable[..., Any], values: Sequence[Value], keywords: Sequence[str], whole: Value
) -> bool:
    """Say whether a few rows, taken apart from the rest, get other results than `whole` has."""
    columns = [value for value in values if isinstance(value, Column)]
    if not columns or columns[0].values.size == 0:
        return False
    if not isinstance(whole, Column):
        return True
    first = np.nan_to_num(np.atleast_2d(columns[0].values)[0].astype(float))
    spread = np.linspace(len(first) - 1, 0, min(len(first) // 2 + 1, 24)).astype(np.intp)
    for rows in (spread, first.argmin().repeat(2), first.argmax().repeat(2)):
        some = [value.take(rows) if isinstance(value, Column) else value for value in values]
        try:
            if not _same(call_custom(function, some, keywords), whole, rows):
                return True
        except RegressError:
            return True
    return False


def as_constant(value: object, what: str) -> Scalar | tuple[Scalar, ...] | None:
    """Return a snapshot of a number, a string or a flat list of them."""
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index | pd.Series):
        items = value.tolist() if isinstance(value, np.ndarray) else value
        if isinstance(items, int | float):
            return _scalar(items, what)
        if len(items) > _MOST_ITEMS:
            raise FormulaError(f"{what} is too long to be a constant. Add it to the data.")
        return tuple(_scalar(item, what) for item in items)
    return None if value is None else _scalar(value, what)


def _scalar(value: object, what: str) -> Scalar:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | float | np.integer | np.floating):
        return float(value)
    if isinstance(value, date):
        return value.isoformat()
    raise FormulaError(f"{what} is a {type(value).__name__}, not a number, a string or a list.")


def _plain(value: Value) -> object:
    """Give whole numbers back as ints, which is what a Python function expects of ``f(x, 2)``."""
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_column(result: Any, rows: int) -> Column:
    if np.ndim(result) not in (1, 2) or len(result) != rows:
        raise DataError(f"the function must return one value for each of the {rows:,} rows.")
    frame = pd.DataFrame(result)
    if not frame.index.equals(pd.RangeIndex(rows)) and set(frame.index) == set(range(rows)):
        frame = frame.sort_index()  # it kept our labels, in another order
    columns = [from_series(series) for _, series in frame.items()]
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise DataError("the function returned no columns.")
    names = frame.columns + 1 if isinstance(frame.columns, pd.RangeIndex) else frame.columns
    return Column(
        "number", np.array([c.numbers() for c in columns]), suffixes=list(map(str, names))
    )


def _same(part: Value, whole: Column, rows: Ints) -> bool:
    expected = whole.take(rows)
    if not isinstance(part, Column) or part.values.shape != expected.values.shape:
        return False
    if part.is_coded or whole.is_coded:
        expected = expected.as_factor()
        return np.array_equal(part.as_factor().recoded(expected.levels, -2), expected.values)
    return np.allclose(part.numbers(), expected.numbers(), rtol=1e-9, atol=0, equal_nan=True)
