"""The Durbin-Watson statistic, its distribution and its bounds.

Under independence the statistic is sum(v z^2) / sum(z^2) for standard normal z, where v are the
eigenvalues of the differencing form A on the space of the residuals.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from regress.design.rows import Rows
from regress.diagnostics.absorbed import absorbed_basis, absorbed_traces
from regress.diagnostics.auxiliary import testable_rows, tested_values
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.linalg.arrays import Floats
from regress.options import flag, one_of
from regress.tails import find_root

ALTERNATIVES = ("greater", "two.sided", "less")

_EXACT_BELOW = 100  # as in lmtest
_MOST_EXACT_ROWS = 2000  # the exact p-value needs an n-by-n matrix
_MOST_EXACT_BOUNDS = 200  # beyond this, a beta distribution is within 0.0002


class SerialTest(NamedTuple):
    """The Durbin-Watson test."""

    statistic: float
    p_value: float
    exact: bool


def durbin_watson(fit: Fit, alternative: str, exact: bool | None) -> SerialTest:
    """Test for first-order correlation between the weighted residuals of neighbouring rows."""
    rows = testable_rows(fit, "the Durbin-Watson test")
    return serial_test(fit, rows, one_of("alternative", alternative, ALTERNATIVES), exact)


def serial_test(fit: Fit, rows: Rows, alternative: str, exact: bool | None) -> SerialTest:
    """Return the same, given the `residual_rows`."""
    exact = rows.n < _EXACT_BELOW if exact is None else flag("exact", exact)
    if exact and rows.n > _MOST_EXACT_ROWS:
        raise RegressError(f"an exact p-value is limited to {_MOST_EXACT_ROWS:,} rows.")
    residuals = tested_values(fit, "pearson_residuals")
    steps = residuals[1:] - residuals[:-1]
    statistic = float(steps @ steps / (residuals @ residuals))
    if exact:
        gaps = _eigenvalues(fit, rows) - statistic
        below, above = chance_negative(gaps), chance_negative(-gaps)
    else:
        mean, variance = _moments(*_traces(fit, rows), int(fit.df_residual))
        z = (statistic - mean) / math.sqrt(variance)
        below, above = float(special.ndtr(z)), float(special.ndtr(-z))
    p_values = {"greater": below, "less": above, "two.sided": min(1, 2 * min(below, above))}
    return SerialTest(statistic, p_values[alternative], exact)


def bounds(n: int, rank: int, intercept: bool, alpha: float) -> tuple[float, float]:
    """Return dL and dU: the least and the greatest critical value that any design could have.

    >>> [round(bound, 3) for bound in bounds(20, 2, True, 0.05)]
    [1.201, 1.411]
    """
    values = 2 - 2 * np.cos(np.pi * np.arange(n) / n)
    lowest, highest = values[intercept : n - rank + intercept], values[rank:]
    return _critical(lowest, alpha), _critical(highest, alpha)


def chance_negative(weights: Floats) -> float:
    """Return P(sum(weights z^2) < 0), by inverting the moment generating function.

    The path of integration crosses the saddle point, so that tiny chances keep their digits.
    """
    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.min() < 0)
    tried = special.expit(np.linspace(-9, 7, 33)) / (2 * weights.min())
    heights = -np.log1p(-2 * np.outer(tried, weights)).sum(axis=1) / 2 - np.log(-tried)
    saddle = tried[heights.argmin()]
    width = (2 * ((weights / (1 - 2 * saddle * weights)) ** 2).sum() + saddle**-2) ** -0.5
    nodes = np.arange(0.06, 4 + 60 / len(weights), 0.12)
    path = saddle + 1j * width * np.sinh(nodes)
    integrand = np.exp(-np.log(1 - 2 * np.outer(path, weights)).sum(axis=1) / 2) / -path
    return min(1.0, max(0.0, float(integrand.real @ np.cosh(nodes) * width) * 0.12 / math.pi))


def _critical(values: Floats, alpha: float) -> float:
    if len(values) <= _MOST_EXACT_BOUNDS:
        return find_root(lambda d: chance_negative(values - d) - alpha, values[0], values[-1], 1e-6)
    mean, variance = _moments(float(values.sum()), float(values @ values), len(values))
    size = mean * (4 - mean) / variance - 1
    return 4 * float(special.betaincinv(size * mean / 4, size * (1 - mean / 4), alpha))


def _moments(trace: float, square_trace: float, df: int) -> tuple[float, float]:
    mean = trace / df
    return mean, 2 * (square_trace - trace * mean) / (df * (df + 2))


def _eigenvalues(fit: Fit, rows: Rows) -> Floats:
    own = np.hstack([block for _, block in fit.predictor.basis.blocks(rows)])
    basis = np.vstack([own, absorbed_basis(fit, rows)])
    steps = np.diff(np.linalg.qr(basis.T, mode="complete").Q[:, len(basis) :], axis=0)
    return np.linalg.eigvalsh(steps.T @ steps)


def _traces(fit: Fit, rows: Rows) -> tuple[float, float]:
    """Return the traces of A and its square on the residual space, from Q'AQ and AQ."""
    rank = fit.rank
    form, curvature, last, last_step = np.zeros((rank, rank)), 0.0, None, np.zeros(rank)
    for _, block in fit.predictor.basis.blocks(rows):
        steps = np.empty_like(block)
        steps[:, 0] = 0 if last is None else block[:, 0] - last
        np.subtract(block[:, 1:], block[:, :-1], out=steps[:, 1:])
        form += steps @ steps.T
        neighbours = last_step @ steps[:, 0] + np.einsum("ij,ij->", steps[:, 1:], steps[:, :-1])
        curvature -= 2 * neighbours
        last, last_step = block[:, -1], steps[:, -1]
    curvature += 2 * form.trace()
    square_trace = 6 * rows.n - 8 - 2 * curvature + float((form * form).sum())
    less, more = absorbed_traces(fit, rows)
    return 2 * (rows.n - 1) - form.trace() - less, square_trace + more
