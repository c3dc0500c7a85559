"""A stack of symmetric matrices H, each that of a problem: minimize b'Hb / 2 - c'b + a penalty.

`which` says, for each row of another argument, to which matrix it belongs.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from regress.linalg.arrays import Floats, Ints

_FEW_CELLS = 400_000


class Quadratics(Protocol):
    """What the solvers need of the matrices."""

    @property
    def most_rank(self) -> int:
        """A bound on the rank of each."""

    def times(self, which: Ints, vectors: Floats) -> Floats:
        """Return the product with each vector."""

    def entries(self, which: Ints, rows: Ints, columns: Ints) -> Floats:
        """Return a submatrix of each, with shape (which, rows, columns)."""


class Grams(NamedTuple):
    """The matrices themselves."""

    stack: Floats

    @property
    def most_rank(self) -> int:
        return self.stack.shape[1]

    def times(self, which: Ints, vectors: Floats) -> Floats:
        stack = self.stack
        if len(which) == len(stack) and (which == np.arange(len(stack))).all():
            return (vectors[:, None] @ stack)[:, 0]
        if len(which) * stack[0].size <= _FEW_CELLS:
            return (vectors[:, None] @ stack[which])[:, 0]
        products = np.empty_like(vectors)
        for each in np.unique(which):
            products[which == each] = vectors[which == each] @ stack[each]
        return products

    def entries(self, which: Ints, rows: Ints, columns: Ints) -> Floats:
        size = self.stack.shape[1]
        starts = (rows + which[:, None] * size) * size
        return self.stack.take(starts[:, :, None] + columns[:, None])


class Weighted(NamedTuple):
    """The products S X'WX S of one matrix that has more columns than rows, never formed."""

    columns: Floats  # X, transposed
    weights: Floats  # the diagonal of each W
    scales: Floats  # and of each S
    single: Any = None  # X in single precision, if that will do for `times`

    @property
    def most_rank(self) -> int:
        return min(self.columns.shape)

    def times(self, which: Ints, vectors: Floats) -> Floats:
        used, scales = np.flatnonzero(vectors.any(axis=0)), self.scales[which]
        fitted = (vectors[:, used] * scales[:, used]) @ self.columns[used]
        columns = self.columns if self.single is None else self.single
        return (fitted * self.weights[which]).astype(columns.dtype) @ columns.T * scales

    def entries(self, which: Ints, rows: Ints, columns: Ints) -> Floats:
        if rows is columns:  # then half the products will do; one at a time, they stay in the cache
            products = np.empty((*columns.shape, columns.shape[1]))
            for k, own in enumerate(products):
                (roots,) = self.roots(which[k : k + 1], columns[k : k + 1])
                np.dot(roots, roots.T, out=own)
            return products
        right = self.columns[columns] * self.weights[which, None]
        products = self.columns[rows] @ right.swapaxes(1, 2)
        products *= self.scales[which[:, None], rows][:, :, None]
        products *= self.scales[which[:, None], columns][:, None]
        return products

    def roots(self, which: Ints, columns: Ints) -> Floats:
        """Return A, for which AA' is a submatrix of each, with shape (which, columns, rows)."""
        roots = self.columns[columns]
        roots *= np.sqrt(self.weights[which, None])
        roots *= self.scales[which[:, None], columns, None]
        return roots
