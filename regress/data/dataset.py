"""The user's data, read one column at a time and only when needed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from regress.data.checksums import Seal, changed, storage_of
from regress.data.column import Column
from regress.data.dtypes import array_of, from_array, from_series, to_array
from regress.errors import DataError, listing, suggestion
from regress.linalg.arrays import Bools, Ints
from regress.linalg.threads import over_columns

MOST_COPIED_CELLS = 500_000  # more than this are sealed instead
_SHORT = 1000


class Dataset:
    """Named columns on one index. The named levels of the index are columns too."""

    def __init__(
        self,
        names: Sequence[str],
        index: pd.Index,
        fetch: Callable[[int], Any],
        exposed: Sequence[str] | None = None,
    ) -> None:
        """`exposed` are the columns that ordinary edits change; None if nobody shares any."""
        self.names = names  # those that "." stands for
        self.index = index
        self.n = len(index)
        self.known = dict(zip(names, range(len(names)), strict=True))  # each name's position
        self._repeats = len(self.known) < len(names)
        for level, name in enumerate(index.names):
            if name is not None:
                self.known.setdefault(str(name), ~level)
        self.attached: list[str] = []  # vectors that were passed as options
        self.unmatched: dict[str, Bools] = {}  # the rows that an attached Series had no label for
        self.used: Collection[str] = ()  # the columns that a fit reads, and a pickle keeps
        self._fetch = fetch  # gives an array as the frame holds it, or else a Column
        self._exposed = exposed
        self._columns: dict[str, Column] = {}
        self._seals: dict[str, Seal] = {}  # of columns that were read without a copy
        self._trusted = False
        self._plain: set[str] = set()  # the columns read that are just the frame's own arrays
        self._guards: dict[str, Any] = {}  # a seal or a copy of each other exposed array

    @classmethod
    def of(cls, arrays: Mapping[str, Any], index: pd.Index) -> "Dataset":
        """Return a dataset of arrays or Columns that nobody else holds."""
        return cls(list(arrays), index, list(arrays.values()).__getitem__)

    def column(self, name: str) -> Column:
        """Return one column."""
        if name not in self._columns:
            self._columns[name] = self._read(name, copy=self._exposed is not None)
        elif self._seals and name not in self.used:
            self.verify([name])
        return self._columns[name]

    def array(self, name: str, positions: Ints | None = None) -> Any:
        """Return a copy of some rows of a column, in the frame's own dtype."""
        return _copied(self._held(name), positions)

    def arrays(self, positions: Ints | None) -> list[Any]:
        """Return `array` of each of `names`, even if some of those are the same."""
        return [
            _copied(self._fetch(i) if self._is_repeated(name) else self._held(name), positions)
            for i, name in enumerate(self.names)
        ]

    def protect(self, names: Collection[str]) -> None:
        """Read the columns of a fit, so that no later edit can change any column unnoticed."""
        self.used = dict.fromkeys(names)
        if self._exposed is None:
            return
        self.verify(names)
        short = self.n <= _SHORT  # then a seal is as large as a copy
        small, fresh = short or self.n * len(names) <= MOST_COPIED_CELLS, {}
        for name in names:
            if name not in self._columns and name in self.known:
                fresh[name] = self._columns[name] = self._read(name, copy=small)
        if not small:
            seals = over_columns(self.n, Seal.of, [column.values for column in fresh.values()])
            for (name, column), seal in zip(fresh.items(), seals, strict=True):
                self._seals[name], column.clean = seal, seal.finite
        small = short or self.n * len(self._exposed) <= MOST_COPIED_CELLS
        for name in set(self._exposed) - self._plain:
            array = self._fetch(self.known[name])
            storage = None if small else storage_of(array)
            self._guards[name] = array.copy() if storage is None else Seal.of(storage)
        self._exposed = ()

    def verify(self, names: Iterable[str]) -> None:
        """Refuse columns that were edited since they were read."""
        if self._seals:
            sealed = [name for name in names if name in self._seals]
            intact = over_columns(self.n, Seal.is_intact, [self._seals[name] for name in sealed])
            if not all(intact):
                raise changed(f"column {sealed[intact.index(False)]!r}")

    def check(self) -> None:
        """Refuse to go on if a column of the fit was edited."""
        if self._seals and not self._trusted:
            self.verify(self.used)

    def is_in_step_with(self, other: "Dataset") -> bool:
        """Say that no array which two datasets share was edited between their snapshots."""
        pairs = [(seal, other._seals.get(name)) for name, seal in self._seals.items()]
        return all(
            seal.sums.tobytes() == twin.sums.tobytes()
            for seal, twin in pairs
            if twin
            and np.may_share_memory(seal.values, twin.values)
            and len(seal.values) == len(twin.values)
        )

    @contextmanager
    def unchecked(self) -> Iterator[None]:
        """Skip `check` meanwhile: one call may pass over the rows many times."""
        before, self._trusted = self._trusted, True
        try:
            yield
        finally:
            self._trusted = before and self._trusted

    def copy(self) -> "Dataset":
        """Return a dataset for another fit, to which vectors can be attached."""
        other = object.__new__(Dataset)
        vars(other).update(vars(self), attached=list(self.attached), _trusted=False)
        other.unmatched, other._seals = dict(self.unmatched), dict(self._seals)
        other._columns, other._plain = dict(self._columns), set(self._plain)
        return other

    def take(self, positions: Ints, names: Sequence[str]) -> "Dataset":
        """Return some rows of some columns."""
        fetch = partial(self._taken, names, positions)
        other = Dataset(names, self.index[positions], fetch)
        read = (name for name in names if name in self.used or name in self._columns)
        other._columns = {name: self.column(name).take(positions) for name in read}
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        self.verify(self.used)
        arrays = {name: self._held(name) for name in self.used if name not in self.attached}
        vectors = {name: self._columns[name] for name in self.used if name in self.attached}
        state = {"used": self.used, "attached": list(vectors), "_columns": vectors}
        return Dataset.of, (arrays, self.index), state | {"unmatched": self.unmatched}

    def align(self, vector: Any, what: str) -> tuple[Column, Bools | None]:
        """Line up a Series by index or an array by position; say which rows had no label."""
        vector, unmatched = aligned(vector, self.index, what)
        return from_series(vector.copy()), unmatched

    def attach(self, name: str, vector: object) -> None:
        """Add a vector that was passed as an option, under a `name` in brackets."""
        self._columns[name], unmatched = self.align(vector, name[1:-1])
        self.attached += [name] * (name not in self.attached)
        self.unmatched.pop(name, None)
        if unmatched is not None:
            self.unmatched[name] = unmatched

    def has_label(self, labels: pd.Index) -> Bools:
        """Say which rows have one of `labels`, all of which must be in the index."""
        if len(strangers := labels[~labels.isin(self.index)]):
            raise DataError(f"the data have no row labelled {listing(strangers.tolist())}.")
        return self.index.isin(labels)

    def row_labels(self, positions: Ints) -> str:
        """Name some rows for a message."""
        return row_listing(self.index[positions[:5]].tolist(), len(positions))

    def _read(self, name: str, copy: bool) -> Column:
        array = self._held(name)
        if isinstance(array, Column):
            return array
        try:
            column = from_array(array)
        except DataError as error:
            raise DataError(f"column {name!r} cannot be used: {error}") from None
        if column.values is array:
            self._plain.add(name)
        # Even a deep copy of a frame leaves its Arrow arrays shared.
        if copy or (self._exposed is None and type(array) is pd.arrays.ArrowExtensionArray):
            return column.holding(column.values.copy(), column.exact)
        return column

    def _held(self, name: str) -> Any:
        """Return a column's array as it was when the model was fitted."""
        if name in self.attached:
            return self._columns[name]
        if (position := self.known.get(name)) is None:
            raise DataError(no_such_column(name, list(self.known)))
        if self._is_repeated(name):
            raise DataError(f"the data have several columns named {name!r}. Rename or drop one.")
        if position < 0:
            return array_of(self.index.get_level_values(~position))
        if name in self._plain and name in self._columns:
            self.verify([name])
            return self._columns[name].values
        guard = self._guards.get(name)
        if isinstance(guard, Seal) and not guard.is_intact():
            raise changed(f"column {name!r}")
        return self._fetch(position) if guard is None or isinstance(guard, Seal) else guard

    def _is_repeated(self, name: str) -> bool:
        return self._repeats and self.names.count(name) > 1

    def _taken(self, names: Sequence[str], positions: Ints, position: int) -> Any:
        return self.array(names[position], positions)


def aligned(vector: Any, index: pd.Index, what: str) -> tuple[pd.Series, Bools | None]:
    """Return a vector in the order of an index, and which labels a Series lacked."""
    if not isinstance(vector, pd.Series):
        vector = _as_series(vector, what)
        if len(vector) != len(index):
            raise DataError(f"{what} has {len(vector):,} values for {len(index):,} rows of data.")
        return vector, None
    if vector.index.equals(index):
        return vector, None
    if not vector.index.is_unique or vector.index.nlevels != index.nlevels:
        raise DataError(
            f"the index of {what} cannot be matched with that of the data: its labels "
            "repeat, or have other levels. Pass .to_numpy() to match by position."
        )
    at = vector.index.get_indexer(index)
    if vector.dtype.kind in "iu" and (at < 0).any():
        vector = vector.convert_dtypes()  # filling with NaN would round large integers
    return vector.reindex(index), at < 0


def row_listing(labels: Sequence[object], count: int) -> str:
    """Name the first few of `count` rows."""
    shown = listing(labels[:5]) + f" and {count - 5:,} more" * (count > 5)
    return f"row {shown}" if count == 1 else f"rows {shown}"


def no_such_column(name: str, names: Sequence[str]) -> str:
    """Say that a column is absent, with the likeliest cause."""
    if hint := suggestion(name, names):
        return f"no column named {name!r}.{hint}"
    message = f"no column named {name!r}. The data have {listing(names, 12) or 'no columns'}."
    for separator in ";\t|,":
        if len(names) <= 2 and any(name in other.split(separator) for other in names):
            return f"{message} Read the file with sep={separator!r}."
    is_title = len(names) == 1 and " " in names[0].strip()
    if is_title or any(other.startswith("Unnamed: ") for other in names[1:]):
        return f"{message} If the file has a title above its header, read it with skiprows=."
    return message


def _copied(array: Any, positions: Ints | None) -> Any:
    array = to_array(array) if isinstance(array, Column) else array
    return array.copy() if positions is None else array.take(positions)


def _as_series(vector: Any, what: str) -> pd.Series:
    if isinstance(vector, pd.Index | pd.api.extensions.ExtensionArray | list | tuple):
        return pd.Series(vector)
    array = np.asanyarray(vector)
    if array.ndim != 1:
        raise DataError(
            f"{what} must be an expression, a Series, or an array with a value per row."
        )
    return pd.Series(array)
