"""Quantile regression by the Frisch-Newton interior-point method (Portnoy and Koenker 1997).

The dual of  min sum of r (tau - [r < 0]),  r = y - X b,  is

    max y'a   subject to   X'a = (1 - tau) X'1,   0 <= a <= 1.

With s = 1 - a and r = w - z for positive w and z, the optimum has a z = s w = 0. Each step is
Newton's towards a z = s w = mu, for a falling mu, with Mehrotra's (1992) correction.
"""

from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import Floats, solve_triangle, triangle_of

_GAP = 1e-11  # for each row, where a typical residual is one
_MOST_STEPS = 200
_SIGNS = np.array([[1.0], [-1.0]])


class Quantile(NamedTuple):
    """A minimum: a vertex, or a point inside a face if there are many."""

    coefficients: Floats
    free: Floats  # a row for each direction within that face


def least_quantile_loss(x: Floats, y: Floats, tau: float) -> Quantile:
    """Solve for columns by rows `x`. Its entries, and the residuals, should be of about one."""
    b, a, s = _interior(x, y, tau)
    residuals = y - b @ x
    # The rows that every minimum passes through.
    fitted = np.minimum(a, s) > np.abs(residuals) * _room(tau, len(y))
    change, _, rank, _ = np.linalg.lstsq(x[:, fitted].T, residuals[fitted], rcond=1e-9)
    exact = quantile_loss(residuals - change @ x, tau) <= quantile_loss(residuals, tau) * (
        1 + 1e-12
    )
    free = np.linalg.svd(np.linalg.qr(x[:, fitted].T, "r"))[2] if rank < len(x) else x[:, :0].T
    return Quantile(b + change * exact, free[rank:])


def analytic_centre(x: Floats, y: Floats) -> Floats:
    """Return the b with the greatest product of |y - b x|, where each keeps the sign of y."""
    b = np.zeros(len(x))
    for _ in range(_MOST_STEPS):  # Newton's, each at most half the way to a bound
        scaled = x / (b @ x - y)
        step = np.linalg.lstsq(scaled.T, np.ones(len(y)), rcond=None)[0]
        b += step / max(1, 2 * (largest := np.abs(step @ scaled).max()))
        if largest < 1e-8:
            break
    return b


def quantile_loss(residuals: Floats, tau: float) -> float:
    """Return the sum of the check function."""
    return float(np.maximum(tau * residuals, (tau - 1) * residuals).sum())


def _interior(x: Floats, y: Floats, tau: float) -> tuple[Floats, Floats, Floats]:
    """The pairs (a, s) and (z, w) are each the two rows of one array."""
    n, b, floor = len(y), np.zeros(len(x)), np.eye(len(x), order="F") * 1e-10
    primal, dual = np.repeat([[1 - tau], [tau]], n, axis=1), np.maximum(-_SIGNS * y, 0) + 1
    for _ in range(_MOST_STEPS):
        if (gap := np.vdot(primal, dual)) < _GAP * n * _room(tau, n):
            return b, primal[0], primal[1]
        ratios, aims = dual / primal, -dual
        q = 1 / (ratios[0] + ratios[1])
        triangle = triangle_of((x * np.sqrt(q)).T, floor.copy("F"))
        for corrected in (False, True):
            pull = aims[0] - aims[1]
            db = solve_triangle(triangle, solve_triangle(triangle, x @ (q * pull), transposed=True))
            da = _SIGNS * (q * (pull - db @ x))
            dz = aims - ratios * da
            length = _length(dz / dual)
            moved = primal + _length(da / primal) * da, dual + length * dz
            if not corrected:
                mu = (np.vdot(*moved) / gap) ** 3 * gap / (2 * n)
                aims = (mu - da * dz) / primal - dual
        (primal, dual), b = moved, b + length * db
    raise DataError(
        "the quantile regression did not converge. Rescale any extreme rows or weights."
    )


def _room(tau: float, n: int) -> float:
    """Return how far from its bound an entry of a can go: they add up to n tau from theirs."""
    return min(1.0, n * tau, n * (1 - tau))


def _length(changes: Floats) -> float:
    """Return the longest step, up to one, that leaves positive what changes by these shares."""
    return 1 / max(1.0, -float(changes.min()) / 0.9995)
