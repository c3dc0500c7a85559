"""The products U_j of each level of the largest factor with the effects of the other factors."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, Ints
from regress.linalg.levels import inner, pooled, product

_DENSE_SHARE = 0.12  # in a fuller table, BLAS beats a list of the pairs
_FEW_CELLS = 20_000
_KEPT_PAIRS = 40_000_000  # more are listed afresh for each use, so many at a time


class Coupling(ABC):
    """The two sums over pairs of a level's entries that an elimination needs."""

    matrix: Any  # the largest factor's effects by the others'

    @staticmethod
    def of(levels: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> "Coupling":
        """Gather entries, in the order of their levels, with a value for each of q columns."""
        cells = shape[0] * shape[1]
        full = cells <= max(_FEW_CELLS, len(levels) / _DENSE_SHARE)
        return (_Dense if full else _Paired)(levels, columns, values, shape)

    @abstractmethod
    def gram(self, middle: Floats) -> Floats:
        """Return the sum of U_j'S_j U_j, for symmetric S."""

    @abstractmethod
    def diagonal(self, middle: Floats) -> Floats:
        """Return each U_j S U_j', for one symmetric S."""

    def times(self, right: Floats, size: int) -> Floats:
        """Return each U_j R, for a factor of `size` columns."""
        whole = (self.matrix @ right).reshape(size, self.matrix.shape[0] // size, right.shape[1])
        return np.ascontiguousarray(whole.transpose(0, 2, 1))

    def pooled(self, right: Floats) -> Floats:
        """Return the sum of U_j'R_j."""
        stacked = right.transpose(0, 2, 1).reshape(self.matrix.shape[0], right.shape[1])
        return self.matrix.T @ stacked


class _Dense(Coupling):
    def __init__(self, levels: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> None:
        whole = np.zeros((len(values), *shape))
        whole[:, levels, columns] = values
        self.matrix, self._by_level = whole.reshape(-1, shape[1]), whole.transpose(0, 2, 1)

    def gram(self, middle: Floats) -> Floats:
        return pooled(self._by_level, product(middle, self._by_level))

    def diagonal(self, middle: Floats) -> Floats:
        return inner(middle @ self._by_level, self._by_level)


class _Paired(Coupling):
    """Both sums are linear in the products of each two entries of a level, so those are listed."""

    def __init__(self, levels: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> None:
        self._columns, self._values, self._shape = columns.astype(np.int32), values, shape
        counts = np.bincount(levels, minlength=shape[0])
        self._starts = np.append(0, counts.cumsum())
        self._pair_starts = np.append(0, (counts * (counts + 1) // 2).cumsum())
        tables = [sparse.csr_array((each, columns, self._starts), shape) for each in values]
        self.matrix = sparse.vstack(tables, format="csr")
        self._places = list(combinations_with_replacement(range(len(values)), 2))
        batches = self._pair_starts[:-1] * len(self._places) // _KEPT_PAIRS
        self._cuts = [*np.unique(batches, return_index=True)[1].tolist(), shape[0]]
        self._kept = list(self._listed()) if len(self._cuts) == 2 else None

    def gram(self, middle: Floats) -> Floats:
        half = None
        for at, r, s, pairs in self._pairs():
            part = pairs.T @ (middle[r, s, at] / (1 + (r == s)))
            half = part if half is None else np.add(half, part, out=half)
        assert half is not None
        half = half.reshape(self._shape[1], -1)
        return half + half.T

    def diagonal(self, middle: Floats) -> Floats:
        out = np.empty((len(self._values), len(self._values), self._shape[0]))
        for at, r, s, pairs in self._pairs():
            out[r, s, at] = out[s, r, at] = pairs @ middle.ravel()
        return out

    def _pairs(self) -> Iterable[tuple[slice, int, int, Any]]:
        return self._kept or self._listed()

    def _listed(self) -> Iterator[tuple[slice, int, int, Any]]:
        """Yield u_rk u_sl + u_sk u_rl, halved where k is l, as levels by pairs (k, l)."""
        width = self._shape[1]
        for low, high in pairwise(self._cuts):
            starts = self._starts[low : high + 1]
            entries = np.arange(starts[0], starts[-1])
            partners = np.repeat(starts[1:], np.diff(starts)) - entries
            selves = partners.cumsum() - partners
            second = np.repeat(entries - selves, partners)
            second += np.arange(len(second))
            places = np.repeat(self._columns[entries] * np.int32(width), partners)
            places += self._columns.take(second)
            ends = (self._pair_starts[low : high + 1] - self._pair_starts[low]).astype(np.int32)
            left = np.repeat(self._values[:, entries], partners, axis=1)
            right = self._values.take(second, axis=1)
            for r, s in self._places:
                products = left[r] * right[s]
                products += products if r == s else left[s] * right[r]
                products[selves] /= 2
                pairs = sparse.csr_array((products, places, ends), (high - low, width * width))
                yield slice(low, high), r, s, pairs
