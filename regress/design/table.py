"""A snapshot of the user's data, read one column at a time and only when needed."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from regress.design.column import Column
from regress.design.dtypes import from_series, to_series
from regress.errors import DataError, listing, suggestion
from regress.linalg.arrays import Bools, Ints


class Table:
    """Named columns on one index."""

    def __init__(
        self, names: Sequence[str], index: pd.Index, read: Callable[[int], Column] | None
    ) -> None:
        self.names = names
        self.index = index
        self.n = len(index)
        self.columns: dict[str, Column] = {}  # those read so far, and attached vectors
        self.unmatched: dict[str, Bools] = {}  # the rows that an attached Series had no label for
        self.known = dict(zip(names, range(len(names)), strict=True))  # each name's position
        self.frame: pd.DataFrame | None = None  # the snapshot, if the data are pandas
        self._read = read

    def column(self, name: str) -> Column:
        """Return one column."""
        if name not in self.columns:
            if name not in self.known or self._read is None:
                raise DataError(no_such_column(name, self.names))
            if len(self.known) < len(self.names) and self.names.count(name) > 1:
                raise DataError(
                    f"the data have several columns named {name!r}. Rename or drop one."
                )
            try:
                self.columns[name] = self._read(self.known[name])
            except DataError as error:
                raise DataError(f"column {name!r} cannot be used: {error}") from None
        return self.columns[name]

    def original(self, name: str, positions: Ints | None) -> Any:
        """Return some rows of a column, in the user's own dtype where it is known."""
        column = self.column(name)
        if column.kind == "number":
            return column.take(positions).values.copy()
        if self.frame is None:
            return to_series(column.take(positions)).array
        array = self.frame._get_column_array(self.known[name])
        return array.copy() if positions is None else array.take(positions)

    def copy(self) -> "Table":
        """Return a table to which vectors can be attached without changing this one."""
        other = copy(self)
        other.columns, other.unmatched = dict(self.columns), dict(self.unmatched)
        return other

    def take(self, positions: Ints | None, names: Sequence[str]) -> "Table":
        """Return some rows of some columns, with no tie to the rest of the data."""
        index = self.index if positions is None else self.index[positions]
        other = Table([name for name in self.names if name in names], index, None)
        other.columns = {name: self.column(name).take(positions) for name in names}
        return other

    def align(self, vector: Any, what: str) -> tuple[Column, Bools | None]:
        """Line up a Series by index or an array by position; say which rows had no label."""
        unmatched = None
        if not isinstance(vector, pd.Series):
            vector = _as_series(vector, what)
            if len(vector) != self.n:
                raise DataError(f"{what} has {len(vector):,} values for {self.n:,} rows of data.")
        elif not vector.index.equals(self.index):
            if not vector.index.is_unique or vector.index.nlevels != self.index.nlevels:
                raise DataError(
                    f"the index of {what} cannot be matched with that of the data: its labels "
                    "repeat, or have other levels. Pass .to_numpy() to match by position."
                )
            unmatched = vector.index.get_indexer(self.index) < 0
            vector = vector.reindex(self.index)
        return from_series(vector.copy()), unmatched

    def attach(self, name: str, vector: object) -> None:
        """Add a vector that was passed as an option, under a `name` in brackets."""
        self.columns[name], unmatched = self.align(vector, name[1:-1])
        self.unmatched.pop(name, None)
        if unmatched is not None:
            self.unmatched[name] = unmatched

    @property
    def attached(self) -> list[str]:
        """The names of the vectors that were attached."""
        return [name for name in self.columns if name not in self.known]

    def has_label(self, labels: pd.Index) -> Bools:
        """Say which rows have one of `labels`, all of which must be in the index."""
        if len(strangers := labels[~labels.isin(self.index)]):
            raise DataError(f"the data have no row labelled {listing(strangers.tolist())}.")
        return self.index.isin(labels)

    def row_labels(self, positions: Ints) -> str:
        """Name some rows for a message."""
        shown = listing(self.index[positions[:5]].tolist())
        if len(positions) > 5:
            shown += f" and {len(positions) - 5:,} more"
        return f"row {shown}" if len(positions) == 1 else f"rows {shown}"


def no_such_column(name: str, names: Sequence[str]) -> str:
    """Say that a column is absent, with the likeliest cause."""
    if hint := suggestion(name, names):
        return f"no column named {name!r}.{hint}"
    message = f"no column named {name!r}. The data have {listing(names, 12) or 'no columns'}."
    for separator in ";\t|,":
        if len(names) <= 2 and any(name in other.split(separator) for other in names):
            return f"{message} Read the file with sep={separator!r}."
    if len(names) == 1 or any(other.startswith("Unnamed: ") for other in names[1:]):
        return f"{message} If the file has a title above its header, read it with skiprows=."
    return message


def _as_series(vector: object, what: str) -> pd.Series:
    if isinstance(vector, pd.Index | pd.api.extensions.ExtensionArray | list | tuple):
        return pd.Series(vector)
    array = np.asarray(vector)
    if array.ndim != 1:
        raise DataError(
            f"{what} must be an expression, a Series, or an array with a value per row."
        )
    return pd.Series(array)
