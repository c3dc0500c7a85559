"""Make the labelled pandas objects that results are returned in."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd


def index_of(labels: Iterable[str]) -> pd.Index:
    """Return an Index of text. Copying one is far quicker than making it."""
    # Deep, since users do write to `.values`; and with a name, or pandas deep-copies that too.
    index = _index(tuple(labels)).copy(name="", deep=True)
    index.name = None
    return index


def table_of(values: Any, rows: Iterable[str], columns: Iterable[str]) -> pd.DataFrame:
    """Return a DataFrame that owns `values`."""
    return pd.DataFrame(values, index_of(rows), index_of(columns), copy=False)


@lru_cache(maxsize=64)
def _index(labels: tuple[str, ...]) -> pd.Index:
    return pd.Index(labels, dtype=str)
