"""The logs and sums of which deviances and likelihoods are made."""

import math

import numpy as np
from scipy import special

from regress.design.rows import Rows
from regress.linalg.arrays import Floats

TINY = 1e-200  # keeps a variance from underflowing, and a Pearson residual's square finite
LOG_TINY = math.log(TINY)
_STIRLING = 1e3  # from here, the series is better than the difference


def accurate_log(ratio: Floats, excess: Floats) -> Floats:
    """Return the log of a ratio, given also by how much it exceeds one."""
    return np.where(excess > -0.5, np.log1p(np.maximum(excess, -0.5)), np.log(ratio))


def log_ratio(y: Floats, mu: Floats) -> Floats:
    """Return y log(y / mu), which is zero where y is."""
    ratio = np.maximum(y, 1e-100)
    ratio /= mu
    np.log(ratio, out=ratio)
    ratio *= y
    return ratio


def log_factorials(counts: Floats) -> Floats:
    """Return log n!, from a table if that is shorter than the counts."""
    if (most := counts.max(initial=0)) > len(counts) or not is_whole(counts):
        return special.gammaln(counts + 1)
    return special.gammaln(np.arange(most + 1) + 1).take(counts.astype(np.intp))


def gamma_terms(k: Floats) -> Floats:
    """Return g = k log k - k - log Gamma(k) of each shape, with k g' and k² g''."""
    logs = np.log(k)
    exact = [
        k * (logs - 1) - special.gammaln(k),
        k * (logs - special.digamma(k)),
        k - k * k * special.zeta(2, k),
    ]
    small = 1 / (12 * k)
    series = [(logs - math.log(2 * math.pi)) / 2 - small, 0.5 + small, -0.5 - 2 * small]
    return np.where(k < _STIRLING, exact, series)


def is_whole(values: Floats, slack: float = 0.0) -> bool:
    """Say whether all the values are within `slack` of whole numbers."""
    rounded = np.rint(values)
    return bool((np.abs(values - rounded) <= slack if slack else values == rounded).all())


def weighted_sum(terms: Floats, rows: Rows) -> float:
    """Sum a term for each row, times its weight."""
    return float(terms.sum() if rows.weights is None else np.einsum("i,i->", terms, rows.weights))
