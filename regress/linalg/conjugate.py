"""Solve a large system that is symmetric, semidefinite and has a diagonal of at most one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, invert_triangle

MOST_DENSE = 3000  # unknowns

_TARGET = 1e-12  # for the residual of a right side whose length is at most one
_ROUNDING = 1e-9  # if the residual stalls below this, the rest is the error of the sums
_RIDGE = 1e-10  # lets a singular matrix be factored; the iteration undoes it
_MOST_FILL = 30  # of a sparse factor, in entries for each of the matrix

Operator = Callable[[Floats], Floats]


def conjugate_gradients(
    times: Operator, guess: Operator, right: Floats, most_steps: int
) -> Floats | None:
    """Solve for all the columns of `right` at once; None if that takes too many steps.

    `guess` is the preconditioner: a rough solve. Rounding leaves a singular system with no exact
    solution, so that the residual falls and then climbs. The best iterate is kept.
    """
    solution, best, residual = np.zeros_like(right), np.zeros_like(right), right.copy()
    direction, before = np.zeros_like(right), np.ones(right.shape[1])
    least = _dots(right, right)
    going = least > _TARGET**2
    for _ in range(most_steps):
        if not going.any():
            return best
        guessed = guess(residual)
        now = _dots(guessed, residual)
        direction = guessed + direction * np.divide(now, before, out=0 * now, where=going)
        moved, before = times(direction), now
        curvature = _dots(direction, moved)
        going &= curvature > 0
        length = np.divide(now, curvature, out=0 * now, where=going)
        solution += direction * length
        residual -= moved * length
        squares = _dots(residual, residual)
        np.copyto(best, solution, where=squares < least)
        least = np.minimum(least, squares)
        going &= (least > _TARGET**2) & ((least > _ROUNDING**2) | (squares < 1e6 * least))
        if (least[~going] > _ROUNDING**2).any():
            return None
    return None if going.any() else best


def factored(matrix: Any) -> Operator | None:
    """Return a nearly exact solve with a matrix; None if its factor could be too large."""
    size = matrix.shape[0]
    if sparse.issparse(matrix):
        from scipy.sparse.linalg import splu  # slow to import

        matrix = sparse.csr_array(matrix + _RIDGE * sparse.eye_array(size))
        order = _banding(matrix)
        banded = matrix[order][:, order]
        envelope = (np.arange(size) - np.minimum.reduceat(banded.indices, banded.indptr[:-1])).sum()
        if envelope <= max(_MOST_FILL * matrix.nnz, MOST_DENSE**2) and envelope < size**2 / 8:
            factor = splu(banded.tocsc(), "NATURAL", 0, options={"SymmetricMode": True})
            return partial(_permuted, factor.solve, order)
        if size > MOST_DENSE:
            return None
        matrix = matrix.toarray()
    inverse = invert_triangle(
        np.asarray(np.linalg.cholesky(matrix + _RIDGE * np.eye(size)).T, float)
    )
    return lambda right: inverse @ (inverse.T @ right)


def _banding(matrix: sparse.csr_array) -> Any:
    """Return an order that keeps the entries near the diagonal, with any full rows last."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee  # slow to import

    counts = np.diff(matrix.indptr)
    full = counts > 10 * np.median(counts) + np.sqrt(len(counts))
    others = np.flatnonzero(~full)
    order = reverse_cuthill_mckee(matrix[others][:, others], symmetric_mode=True)
    return np.concatenate([others[order], np.flatnonzero(full)])


def _permuted(solve: Operator, order: Any, right: Floats) -> Floats:
    solution = np.empty_like(right)
    solution[order] = solve(right[order])
    return solution


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->j", first, second)
