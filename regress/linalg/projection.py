"""The hat matrix of the dummies of some factors, which is never formed.

With E an orthonormal basis of one factor's dummies, which is sparse, and D those of the others,

    P = E E' + C C',    C = (D - E E'D) R,    R R' = pinv(D'D - D'E E'D)      (Frisch-Waugh).

So a row has one coordinate for its level of the first factor, and dense ones for the rest.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import BLOCK_CELLS
from regress.linalg.slopes import Orthogonal, level_products

_NULL = 1e-10  # an eigenvalue of the complement, whose diagonal is at most one


class Projection(NamedTuple):
    """An orthonormal basis [E, C] of some weighted dummies."""

    first: Any  # E
    rest: Any  # D
    root: Floats  # R
    explained: Floats  # E'D R

    @classmethod
    def of(cls, rows: int, first: Any | None, rest: Sequence[Any]) -> "Projection":
        """Join some bases from `level_basis`. Without a `first`, all the coordinates are dense."""
        none = sparse.csr_array((rows, 0))
        first = none if first is None else first
        others = sparse.hstack(rest, format="csr") if rest else none
        near = (first.T @ others).toarray()
        values, vectors = np.linalg.eigh((others.T @ others).toarray() - near.T @ near)
        root = vectors[:, values > _NULL] / np.sqrt(values[values > _NULL])
        return cls(first, others, root, near @ root)

    @property
    def width(self) -> int:
        """The number of dense coordinates."""
        return self.root.shape[1]

    def coordinates(self, at: Ints | slice) -> Floats:
        """Return some rows of C."""
        return self.rest[at] @ self.root - self.first[at] @ self.explained

    def sums(self, adder: Any) -> tuple[Any, Floats]:
        """Return a sparse matrix times E, and times C."""
        by_level = adder @ self.first
        return by_level, self.dense_sums(by_level, adder @ self.rest)

    def dense_sums(self, by_first: Any, by_rest: Any) -> Floats:
        """Return a matrix times C, given it times E and times D."""
        return by_rest @ self.root - by_first @ self.explained

    def leverage(self) -> Floats:
        """Return the diagonal of P."""
        leverage = (self.first**2).sum(axis=1)
        step = max(256, BLOCK_CELLS // max(self.width, 1))
        for start in range(0, len(leverage) if self.width else 0, step):
            block = self.coordinates(at := slice(start, start + step))
            leverage[at] += np.einsum("ij,ij->i", block, block)
        return leverage


def level_basis(codes: Ints, size: int, weights: Floats | None, slopes: Floats | None) -> Any:
    """Return an orthonormal basis of a factor's weighted columns; zero where it has no weight."""
    if slopes is not None:
        return _sloped_basis(codes, size // (len(slopes) + 1), weights, slopes)
    totals = np.bincount(codes, weights, size)
    shares = (1 if weights is None else weights) / np.where(totals > 0, totals, 1).take(codes)
    return sparse.csr_array((np.sqrt(shares), codes, np.arange(len(codes) + 1)), (len(codes), size))


def _sloped_basis(codes: Ints, levels: int, weights: Floats | None, slopes: Floats) -> Any:
    basis, rows = Orthogonal.of(level_products(slopes, codes, levels, weights)), len(codes)
    values = np.vstack([np.ones(rows), slopes]) * (1 if weights is None else np.sqrt(weights))
    entries = codes, np.arange(rows + 1)
    columns = sparse.hstack([sparse.csr_array((v, *entries), (rows, levels)) for v in values])
    lengths = np.sqrt(np.where(basis.squares > 0, basis.squares, 1)).ravel()
    return sparse.csr_array(columns @ basis.matrix().T @ sparse.diags_array(1 / lengths))
