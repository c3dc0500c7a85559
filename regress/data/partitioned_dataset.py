"""A Dask frame as a dataset, of which only the columns that a pass needs are read."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from regress.data.checksums import Checksums, changed, first_change
from regress.data.dataset import Dataset, aligned, no_such_column
from regress.data.readers import read_frame
from regress.data.scheduling import fold_partitions
from regress.errors import DataError

T = TypeVar("T")

_UNMATCHED = " unmatched"  # ends the name of the column that marks where a vector had no label


class PartitionedDataset:
    """A snapshot of a Dask frame. The files behind it can still change, which checksums show."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame.copy()
        self._labels = {str(label): label for label in frame.columns}
        self.names = list(map(str, frame.columns))
        levels = [str(name) for name in frame._meta.index.names if name is not None]
        self.known = dict.fromkeys([*self.names, *levels])
        self.attached: dict[str, Any] = {}  # Dask Series that were passed as options
        self._checksums: Checksums = Counter()  # shared with every copy

    def copy(self) -> "PartitionedDataset":
        """Return a dataset for another fit, to which vectors can be attached."""
        other = copy(self)
        other.attached = dict(self.attached)
        return other

    def attach(self, name: str, vector: Any) -> None:
        """Add a Dask Series that was passed as an option."""
        frame, what = self._frame, name[1:-1]
        if not (is_partitioned(vector) and getattr(vector, "ndim", 0) == 1):
            raise DataError(f"with Dask, {what} must be an expression or a Dask Series.")
        if vector.divisions != frame.divisions:
            if not (vector.known_divisions and frame.known_divisions):
                raise DataError(
                    f"the partitions of {what} cannot be matched with those of the data. Make it "
                    "a column of the data, and pass its name."
                )
            ends = vector.divisions[0], vector.divisions[-1]
            cuts = [min(frame.divisions[0], ends[0]), *frame.divisions[1:-1]]
            vector = vector.repartition(
                divisions=[*cuts, max(frame.divisions[-1], ends[1])], force=True
            )
        self.attached[name] = vector

    def unchecked(self) -> AbstractContextManager[None]:
        """Do nothing: each pass is checked as it is made."""
        return nullcontext()

    def reduce(
        self, names: Iterable[str], task: Callable[[Dataset], T], merge: Callable[[T, T], T]
    ) -> T:
        """Run `task` on some columns of each partition, and merge the results."""
        return fold_partitions(self._only(names), partial(_on_partition, task), merge)

    def map(
        self, names: Iterable[str], task: Callable[[Dataset], Any], results: str | Sequence[str]
    ) -> Any:
        """Return a lazy Series, or frame, of the numbers that `task` gives for each partition."""
        frame = self._only(names).optimize()  # cut as in the passes before
        index = frame._meta.index
        if isinstance(results, str):
            meta = pd.Series([], index, float, results)
        else:
            meta = pd.DataFrame(index=index, columns=results, dtype=float)
        return frame.map_partitions(partial(_on_partition, task), meta=meta, enforce_metadata=False)

    def empty(self, names: Iterable[str]) -> Dataset | None:
        """Return no rows of some columns, if their types say all: no labels, and no float32."""
        meta = self._only(names)._meta
        plain = all(
            dtype.kind in "iubM" or dtype == "float64" for dtype in (*meta.dtypes, meta.index.dtype)
        )
        return _on_partition(lambda data: data, meta) if plain else None

    def _only(self, names: Iterable[str]) -> Any:
        """Return the frame with no other columns, so that they are never read."""
        wanted = list(dict.fromkeys(names))
        for name in wanted:
            if name not in self.known and name not in self.attached:
                raise DataError(no_such_column(name, list(self.known)))
        labels = [self._labels[name] for name in wanted if name in self._labels]
        frame = self._frame[labels or list(self._frame.columns[:1])]
        for name in filter(self.attached.__contains__, wanted):
            vector = self.attached[name]
            meta = _with_vector(frame._meta, vector._meta, name)
            frame = frame.map_partitions(
                _with_vector, vector, name, meta=meta, enforce_metadata=False
            )
        return frame

    def verify(self, checksums: Checksums) -> None:
        """Refuse a pass whose checksums differ from those of an earlier one."""
        if what := first_change(self._checksums, checksums):
            raise changed(what)
        dict.update(self._checksums, checksums)


def is_partitioned(data: object) -> bool:
    """Say whether this is a Dask frame or Series, without importing Dask."""
    return hasattr(type(data), "map_partitions")


def _on_partition(task: Callable[[Dataset], T], part: pd.DataFrame) -> T:
    data = read_frame(part)
    for name in data.names:
        if name.startswith("(") and name + _UNMATCHED in data.known:
            data.unmatched[name] = data.column(name + _UNMATCHED).values
    return task(data)


def _with_vector(part: pd.DataFrame, vector: pd.Series, name: str) -> pd.DataFrame:
    vector, unmatched = aligned(vector, part.index, name[1:-1])
    return part.assign(
        **{name: vector.array, name + _UNMATCHED: False if unmatched is None else unmatched}
    )
