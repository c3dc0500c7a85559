"""Call a user's own function, and find out whether it looks at other rows."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column, Scalar, Value
from regress.data.dtypes import from_series
from regress.errors import DataError, FormulaError, RegressError
from regress.linalg.arrays import Ints

_MOST_ITEMS = 100_000
_PROBED_ROWS = 24


class Call(NamedTuple):
    """The arguments of a call: a Series or a DataFrame for each column, and plain constants."""

    given: Sequence[Any]
    keywords: Sequence[str]

    @property
    def columns(self) -> list[Any]:
        """The arguments that have a value for each row."""
        return [each for each in self.given if isinstance(each, pd.Series | pd.DataFrame)]

    def run(self, function: Callable[..., Any]) -> Value:
        """Call `function`, and read what it returns."""
        result = self._result(function)
        if not self.columns or pd.api.types.is_scalar(result):
            return as_constant(result, "the function's result")
        index = self.columns[0].index
        if np.ndim(result) not in (1, 2) or len(result) != len(index):
            raise DataError(
                f"the function must return one value for each of the {len(index):,} rows."
            )
        frame = pd.DataFrame(result)
        if isinstance(result, pd.Series | pd.DataFrame) and not frame.index.equals(index):
            frame = self._in_order(function, frame, index)
        return _as_column(frame)

    def depends_on_other_rows(self, function: Callable[..., Any], whole: Value) -> bool:
        """Say whether a few rows, taken apart from the rest, get other results than `whole` has."""
        if not self.columns or not len(self.columns[0]):
            return False
        if not isinstance(whole, Column):
            return True
        return not all(self._at(rows)._gives(function, whole.take(rows)) for rows in self._probes())

    def witness(self, whole: Column) -> "Witness":
        """Keep the call on a few rows, with its result."""
        rows = next(self._probes())
        return Witness(self._at(rows), whole.take(rows))

    def _probes(self) -> Iterator[Ints]:
        """Yield a spread of rows; then, each alone, the extremes, a gap, and an uncommon label."""
        n = len(self.columns[0])
        yield np.linspace(n - 1, 0, min(n // 2 + 1, _PROBED_ROWS)).astype(np.intp)
        alone = set()
        for column in self.columns:
            read = from_series(column if column.ndim == 1 else column.iloc[:, 0])
            values = np.nan_to_num(read.values.astype(float))
            alone |= {values.argmin(), values.argmax(), read.missing().argmax()}
            if read.is_coded:
                alone.add((values == np.bincount(read.values + 1).argmax() - 1).argmin())
        yield from (np.repeat(row, 2) for row in sorted(alone))

    def _at(self, rows: Ints) -> "Call":
        given = [each.iloc[rows] if hasattr(each, "iloc") else each for each in self.given]
        return self._replace(given=given)

    def _gives(self, function: Callable[..., Any], expected: Column) -> bool:
        try:
            part = self.run(function)
        except RegressError:
            return False
        if not isinstance(part, Column) or part.values.shape != expected.values.shape:
            return False
        if part.is_coded or expected.is_coded:
            expected = expected.as_factor()
            return np.array_equal(part.as_factor().recoded(expected.levels, -2), expected.values)
        return np.allclose(part.values, expected.values, rtol=1e-9, atol=0, equal_nan=True)

    def _result(self, function: Callable[..., Any]) -> Any:
        given = [each.copy() if hasattr(each, "copy") else each for each in self.given]
        pairs = list(zip(self.keywords, given, strict=True))
        try:
            return function(*(v for key, v in pairs if not key), **{k: v for k, v in pairs if k})
        except Exception as error:
            raise FormulaError(f"the function raised {type(error).__name__}: {error}") from error

    def _in_order(
        self, function: Callable[..., Any], frame: pd.DataFrame, index: pd.Index
    ) -> pd.DataFrame:
        """Match a result to the rows by its labels, or by position if it has made up its own."""
        labels, fresh = frame.index, pd.RangeIndex(len(index))
        if (extra := labels.nlevels - index.nlevels) > 0:  # groupby puts its keys first
            labels = labels.droplevel(list(range(extra)))
        if labels.equals(index):
            return frame
        matched = labels.is_unique and labels.nlevels == index.nlevels
        at = labels.get_indexer(index) if matched else np.array([-1])
        matched = at.min() >= 0 and index.is_unique
        if labels.equals(fresh):
            # These may be the data's labels, sorted. If so, the result follows a change of them.
            given = [each.set_axis(fresh) if hasattr(each, "iloc") else each for each in self.given]
            if not matched or frame.equals(
                pd.DataFrame(Call(given, self.keywords)._result(function))
            ):
                return frame
        if not matched:
            raise DataError(
                "the function's result has other labels than the data, or repeated ones in another "
                "order. Keep the index, or return .to_numpy() to match by position."
            )
        return frame.iloc[at]


class Witness(NamedTuple):
    """A call on a few training rows, and what it gave."""

    call: Call
    result: Column

    def check(self, function: Callable[..., Any]) -> None:
        """Refuse a function that now gives something else, as when a global it reads has moved."""
        if not self.call._gives(function, self.result):
            raise DataError(
                "the function no longer gives what it gave in the fit. If it reads a variable that "
                "has changed, pass that as an argument instead, so that the model keeps its value."
            )


def as_constant(value: object, what: str) -> Scalar | tuple[Scalar, ...] | None:
    """Return a snapshot of a number, a string or a flat list of them."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if (
        pd.api.types.is_list_like(value)
        and hasattr(value, "__len__")
        and not hasattr(value, "columns")
    ):
        items: Any = value
        if len(items) > _MOST_ITEMS:
            raise FormulaError(f"{what} is too long to be a constant. Add it to the data.")
        if not isinstance(items, dict):
            scalars = [_scalar(item, what) for item in items]
            return tuple(
                sorted(scalars, key=str) if isinstance(items, set | frozenset) else scalars
            )
    return None if value is None else _scalar(value, what)


def as_argument(value: Value) -> object:
    """Give whole numbers back as ints, which is what a Python function expects of ``f(x, 2)``."""
    if isinstance(value, tuple):
        return [as_argument(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _scalar(value: object, what: str) -> Scalar:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, date | np.datetime64):
        if isinstance(value, np.datetime64):
            return pd.Timestamp(value).isoformat()
        return value.isoformat()
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return float(value) if float(value) == int(value) else int(value)
    if isinstance(value, float | np.floating):
        return float(value)
    raise FormulaError(f"{what} is a {type(value).__name__}, not a number, a string or a list.")


def _as_column(frame: pd.DataFrame) -> Column:
    columns = [from_series(series.copy()) for _, series in frame.items()]
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise DataError("the function returned no columns.")
    names = frame.columns + 1 if isinstance(frame.columns, pd.RangeIndex) else frame.columns
    return Column(
        "number", np.array([c.numbers() for c in columns]), suffixes=list(map(str, names))
    )
