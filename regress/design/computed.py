"""Rows whose columns come from a function, and not from a formula. No large matrix is formed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regress.design.layout import Layout, TermColumns
from regress.design.rows import Rows
from regress.linalg.arrays import Floats, Ints

_KEY = "(computed)"
_KEPT_CELLS = 8_000_000  # so few are made once, for all the passes


@dataclass(frozen=True)
class _Deferred:
    """Stands for an array of columns by rows, of which each block is made when it is read."""

    columns_at: Callable[[Ints], Floats]
    at: Ints

    def __getitem__(self, key: tuple[Any, Any]) -> "_Deferred":
        return _Deferred(self.columns_at, self.at[key[-1]])

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        return self.columns_at(self.at)


def computed_layout(width: int) -> Layout:
    """Return the layout of `computed_rows`."""
    term = TermColumns.of_numbers(_KEY, tuple(map(str, range(width))))
    return Layout.of([term] * bool(width))


def computed_rows(rows: Rows, width: int, columns_at: Callable[[Ints], Floats]) -> Rows:
    """Return rows with a response of one, whose columns at any positions are `columns_at`."""
    deferred: Any = _Deferred(columns_at, np.arange(rows.n))
    values = {_KEY: np.asarray(deferred) if 0 < rows.n * width <= _KEPT_CELLS else deferred}
    ones = np.ones(rows.n)
    return replace(rows, width=width, values=values, observed=ones, response=ones, offset=None)
