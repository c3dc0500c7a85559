"""Stacks of the linear systems of some active columns: their products, plus a diagonal."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.quadratics import Quadratics, Weighted

_LEAST_DIVISOR = 1e-9  # the least of the diagonal that is safe to divide by
_LARGE = 40  # from this size, half the arithmetic pays for a call to LAPACK for each system


class Formed(NamedTuple):
    """The matrices themselves."""

    stack: Floats

    def times(self, vectors: Floats) -> Floats:
        """Return the product with each vector."""
        return np.matmul(self.stack, vectors[..., None])[..., 0]

    def solve(self, sides: Floats) -> Floats:
        """Return the solution for each right side."""
        if sides.shape[1] >= _LARGE:
            with suppress(np.linalg.LinAlgError):  # rounding may leave dependent columns indefinite
                lower = np.linalg.cholesky(self.stack)
                each = zip(lower, sides, strict=True)
                return np.array([lapack.dpotrs(own.T, side)[0] for own, side in each])
        return _solved(self.stack, sides)


class LowRank(NamedTuple):
    """AA' + D, solved in as many unknowns as the data have rows, by Woodbury's identity (1950).

    (AA' + D)⁻¹ = D⁻¹ - D⁻¹A (I + A'D⁻¹A)⁻¹ A'D⁻¹
    """

    roots: Floats  # A
    diagonal: Floats
    unpenalized: Ints  # the places at which D may be too small to divide by

    def times(self, vectors: Floats) -> Floats:
        """Return the product with each vector."""
        fitted = vectors[:, None] @ self.roots
        return np.matmul(fitted, self.roots.swapaxes(1, 2))[:, 0] + self.diagonal * vectors

    def solve(self, sides: Floats) -> Floats:
        """Solve for u = A'x and the unpenalized part of x. The rest of x is (side - Au) / D."""
        rows, at = self.roots.shape[2], (np.arange(len(sides))[:, None], self.unpenalized)
        halves = self.diagonal**-0.5
        halves[at] = 0
        penalized, unpenalized = self.roots * halves[..., None], self.roots[at]
        system = np.block(
            [
                [penalized.swapaxes(1, 2) @ penalized + np.eye(rows), -unpenalized.swapaxes(1, 2)],
                [unpenalized, self.diagonal[at][:, None] * np.eye(unpenalized.shape[1])],
            ]
        )
        right = np.hstack([np.matmul((sides * halves)[:, None], penalized)[:, 0], sides[at]])
        found = _solved(system, right)
        solution = (sides - np.matmul(self.roots, found[:, :rows, None])[..., 0]) * halves**2
        solution[at] = found[:, rows:]
        return solution


def system_of(
    matrices: Quadratics, which: Ints, columns: Ints, real: Bools, diagonal: Floats
) -> Formed | LowRank:
    """Return the systems of some columns. Those that are not `real` only pad them to one size."""
    size = columns.shape[1]
    if isinstance(matrices, Weighted):
        unpenalized = (diagonal < _LEAST_DIVISOR).sum(axis=1).max()
        if size > 1.5 * (matrices.most_rank + unpenalized):
            roots = matrices.roots(which, columns) * real[..., None]
            return LowRank(roots, diagonal, diagonal.argsort(axis=1)[:, :unpenalized])
    stack = matrices.entries(which, columns, columns)
    stack[~real] = stack.swapaxes(1, 2)[~real] = 0
    stack[:, np.arange(size), np.arange(size)] += diagonal
    return Formed(stack)


def _solved(stack: Floats, sides: Floats) -> Floats:
    solutions: Any = np.linalg.solve(stack, sides[..., None])
    return solutions[..., 0]
