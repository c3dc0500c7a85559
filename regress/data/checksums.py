"""Notice that data have changed, without keeping a copy of them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regress.data.column import Column
from regress.errors import DataError

_LANES = 1021  # a prime, so that rows which change places seldom keep their lane
_ODD = np.uint64(0x9E3779B97F4A7C15)
_CACHED_ROWS = 16_384

Checksums = Counter[tuple[str, ...]]  # by the columns hashed; those of two sets of rows add up


class Seal(NamedTuple):
    """An array that someone else may write to, and the sums of every 1021st item as it was."""

    values: NDArray[Any]
    sums: NDArray[Any]

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Seal":
        """Seal an array. Summing doubles as numbers also shows whether all are finite."""
        if values.dtype == float:
            with np.errstate(all="ignore"):
                sums = _lane_sums(values)
            if np.isfinite(sums).all():
                return cls(values, sums)
        return cls(values, _lane_sums(_bits(values)))

    @property
    def finite(self) -> bool:
        """Whether the array is known to hold only finite doubles."""
        return self.sums.dtype.kind == "f"

    def is_intact(self) -> bool:
        """Say whether the array is as it was."""
        with np.errstate(all="ignore"):
            sums = _lane_sums(self.values if self.finite else _bits(self.values))
        return sums.tobytes() == self.sums.tobytes()


def storage_of(array: Any) -> NDArray[Any] | None:
    """Return the numpy array in which an edit to a pandas array would show, if there is one."""
    if isinstance(array, pd.Categorical):
        return array.codes
    if isinstance(array, np.ndarray | pd.arrays.NumpyExtensionArray):
        return np.asarray(array) if np.asarray(array).itemsize <= 8 else None
    return getattr(array, "asi8", None)


def checksums(columns: Mapping[str, Column]) -> Checksums:
    """Hash each column, and then the rows that they form, in a way that ignores row order."""
    words = [(name, bits) for name, column in columns.items() for bits in _words(column)]
    sums: Checksums = Counter()
    n = len(words[0][1]) if words else 0
    # A Dask worker gives freed memory straight back, so new arrays would cost more than the sums.
    buffers = np.empty((2, min(n, _CACHED_ROWS)), np.uint64)
    for start in range(0, n, _CACHED_ROWS):
        rows, folded = buffers[:, : n - start]
        rows[:] = 0
        for name, bits in words:
            sums[name,] += int(_fold(bits[start : start + _CACHED_ROWS], folded).sum())
            rows ^= folded
        _fold(np.multiply(rows, _ODD, out=rows), folded)
        _fold(np.multiply(folded, _ODD, out=folded), rows)
        sums[(*sorted(columns), "")] += int(rows.sum())
    return sums


def first_change(before: Checksums, after: Checksums) -> str | None:
    """Name what differs among the checksums that both have."""
    for names in sorted(before.keys() & after.keys(), key=len):
        if (before[names] - after[names]) % 2**64:
            return f"column {names[0]!r}" if len(names) == 1 else "the order of a column"
    return None


def changed(what: str) -> DataError:
    """Return the error for data that are no longer those of the fit."""
    return DataError(
        f"the data changed after the fit, in {what}. Fit the model again; and to keep a model "
        "while you edit its data, fit it on a copy."
    )


def _words(column: Column) -> NDArray[np.uint64]:
    if not column.is_coded:
        return np.atleast_2d(_bits(column.values.astype(float, copy=False)))
    hashes = pd.util.hash_array(np.array(column.levels, dtype=object), categorize=False)
    return np.append(hashes, np.uint64(0)).take(column.values)[None]


def _fold(bits: NDArray[np.uint64], out: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Copy the high bits onto the low ones, where a sum cannot lose them by overflow."""
    np.right_shift(bits, np.uint64(32), out=out)
    out ^= bits
    return out


def _bits(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == object:
        return np.frombuffer(values.tobytes(), np.uintp)  # the addresses
    return values.view(f"u{values.itemsize}")


def _lane_sums(values: NDArray[Any]) -> NDArray[Any]:
    whole = len(values) - len(values) % _LANES
    sums = np.add.reduce(values[:whole].reshape(-1, _LANES), axis=0, dtype=values.dtype)
    sums[: len(values) - whole] += values[whole:]
    return sums
