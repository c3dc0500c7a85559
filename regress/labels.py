"""Make the labelled pandas objects that results are returned in."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd


def index_of(labels: Iterable[str]) -> pd.Index:
    """Return an Index of text. Copying one is far quicker than making it."""
    return _index(tuple(labels)).copy(deep=True)  # users do write to `.values`


def table_of(values: Any, rows: Iterable[str], columns: Iterable[str]) -> pd.DataFrame:
    """Return a DataFrame that owns `values`."""
    return pd.DataFrame(values, index_of(rows), index_of(columns), copy=False)


@lru_cache(maxsize=64)
def _index(labels: tuple[str, ...]) -> pd.Index:
    return pd.Index(labels, dtype=str)
