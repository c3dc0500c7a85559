"""Minimize b'Hb / 2 - c'b + lasso'|b| + ridge'b² / 2, for many problems at once, and exactly.

With the gradients g = c - Hb - ridge b, a problem is done when it meets the Karush-Kuhn-Tucker
conditions:

    g = lasso sign(b) where b is not zero, and |g| <= lasso where it is

Until then, as in feature-sign search (Lee, Battle, Raina and Ng 2007): guess the signs, add the
columns that violate the conditions most, and solve the linear system. If a coefficient would change
sign, make it zero instead; and if that does not help, go only as far as the first such change.
"""

from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.quadratics import Quadratics
from regress.linalg.systems import system_of

TOLERANCE = 1e-11  # of a condition, relative to the largest of c, for H with a diagonal near one

_DAMPING = 1e-12  # lets a step be taken among dependent columns
_FEWEST_ADDED = 8
_CELLS = 300_000  # worked on at once
_STEPS_PER_COLUMN = 10


class Problems(NamedTuple):
    """A row for each problem."""

    which: Ints  # its matrix
    right: Floats
    lasso: Floats
    ridge: Floats

    def take(self, at: Ints | Bools) -> "Problems":
        """Return some of the problems."""
        return Problems(self.which[at], self.right[at], self.lasso[at], self.ridge[at])


def minimize(matrices: Quadratics, problems: Problems, start: Floats) -> Floats:
    """Return each problem's solution."""
    solutions, points, todo = np.empty_like(start), start.copy(), np.arange(len(start))
    barred = np.zeros(start.shape, dtype=bool)  # were added in vain, since the last gain
    cut_short, sizes = np.zeros(len(start), dtype=bool), np.abs(problems.right).max(axis=1)
    for _ in range(100 + _STEPS_PER_COLUMN * start.shape[1]):
        gradients = problems.right - matrices.times(problems.which, points)
        gradients -= problems.ridge * points
        signs, zero = np.sign(points), points == 0
        violations = np.abs(gradients - problems.lasso * signs)
        violations -= problems.lasso * zero
        slack = TOLERANCE * (sizes + 1e-3 * np.abs(points).sum(axis=1))
        if not (wrong := violations.max(axis=1) > slack).all():
            solutions[todo] = points
            if not wrong.any():
                return solutions
            state = (
                todo,
                points,
                gradients,
                signs,
                zero,
                violations,
                slack,
                barred,
                cut_short,
                sizes,
            )
            todo, points, gradients, signs, zero, violations, slack, barred, cut_short, sizes = (
                each[wrong] for each in state
            )
            problems = problems.take(wrong)
        settled = (violations * ~zero).max(axis=1) <= slack
        wanted = zero & (violations > slack[:, None]) & ~barred & (settled | ~cut_short)[:, None]
        added = _worst(violations * wanted, np.maximum(_FEWEST_ADDED, (~zero).sum(axis=1) // 2))
        np.copyto(signs, np.sign(gradients), where=added)
        working = ~zero | added | (problems.lasso == 0)
        gradients -= problems.lasso * signs
        for at in _batches(working.sum(axis=1)):
            own = problems.take(at), points[at], gradients[at], signs[at], working[at]
            points[at], refused, cut_short[at] = _step(matrices, *own)
            barred[at] = (barred[at] | refused) & refused.any(axis=1, keepdims=True)
    raise DataError("the penalized fit did not converge. Leave out the smallest lambdas.")


def _worst(violations: Floats, most: Ints) -> Bools:
    """Mark the largest positive entries of each row."""
    marked = violations > 0
    for row in np.flatnonzero(marked.sum(axis=1) > most):
        marked[row] = violations[row] >= np.partition(violations[row], -most[row])[-most[row]]
    return marked


def _batches(sizes: Ints) -> list[Ints]:
    """Group problems of about the same size."""
    order = np.argsort(sizes)
    cuts = np.diff(np.cumsum(sizes[order] ** 2) // _CELLS)
    return np.split(order, np.flatnonzero(cuts) + 1)


def _step(
    matrices: Quadratics,
    problems: Problems,
    points: Floats,
    gradients: Floats,
    signs: Floats,
    working: Bools,
) -> tuple[Floats, Bools, Bools]:
    """Return the next points, the added columns that blocked any step, and who stopped short."""
    size = int(working.sum(axis=1).max())
    columns = np.argsort(~working, axis=1, kind="stable")[:, :size]
    at = np.arange(len(points))[:, None], columns
    real, old = working[at], points[at]
    gradient, diagonal = gradients[at] * real, problems.ridge[at] + np.where(real, _DAMPING, 1)
    system = system_of(matrices, problems.which, columns, real, diagonal)
    step = system.solve(gradient)
    crosses = ((old + step) * signs[at] < 0) & (problems.lasso[at] > 0)
    fractions = np.divide(-old, step, out=np.ones_like(old), where=crosses)
    first = fractions.min(axis=1, keepdims=True)
    clipped = np.where(crosses, -old, step)
    gain = np.einsum("ij,ij->i", clipped, gradient - system.times(clipped) / 2)
    short = ~(gain > np.einsum("ij,ij->i", step, gradient) * (first - first**2 / 2)[:, 0])
    short &= crosses.any(axis=1)
    stopped = np.where(crosses & (fractions == first), -old, first * step)
    points[at] = old + np.where(short[:, None], stopped, clipped)
    refused = np.zeros_like(working)
    refused[at] = short[:, None] & crosses & (old == 0)
    return points, refused, short & (first[:, 0] > 0)


def ridge_path(gram: Floats, right: Floats, weights: Floats, penalties: Floats) -> Floats:
    """Minimize b'Hb / 2 - right'b + t weights'b² / 2 for each t, from one spectrum.

    Sweep out the unweighted columns, and scale the others to weights of one. Then with H = VDV',
    b = V (D + t)⁻¹ V' right.
    """
    free, roots = weights == 0, np.sqrt(weights[weights > 0])
    both = np.column_stack([gram, right])
    swept = np.linalg.lstsq(gram[free][:, free], both[free], rcond=1e-12)[0]
    left = (both - gram[:, free] @ swept)[~free] / roots[:, None]
    values, vectors = np.linalg.eigh(left[:, :-1][:, ~free] / roots)
    along = left[:, -1] @ vectors * (values > 1e-14 * values.max(initial=0))
    solutions = np.zeros((len(penalties), len(right)))
    solutions[:, ~free] = (
        along / np.maximum(values + penalties[:, None], 1e-300) @ vectors.T / roots
    )
    solutions[:, free] = swept[:, -1] - solutions @ swept[:, :-1].T
    return solutions
