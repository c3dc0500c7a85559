"""Minus twice the log-likelihood of a penalized deviance, at its best dispersion.

With D the deviance, phi the dispersion and l the log-likelihood of a perfect fit, it is
D / phi - 2 l(phi) - M log(2 pi phi), where REML integrates out M unpenalized coefficients.
Terms of l that are free of phi are left to `constant_of`.
"""

import math
from collections.abc import Callable
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.estimators.glm.families import Family
from regress.estimators.glm.families.numerics import gamma_terms
from regress.estimators.glm.fit import log_likelihood
from regress.estimators.glm.passes import Part
from regress.linalg.arrays import Floats

_LOG_2PI = math.log(2 * math.pi)
_BINS_PER_UNIT, _MOST_LOG = 64, 50  # weights are counted in bins of their logarithm


class Profiled(NamedTuple):
    """The value, its derivative by the deviance, and the second over the square of that."""

    value: float
    slope: float
    bend: float


Profile = Callable[[float], Profiled]


def profile_of(family: Family, sample: Sample, integrated: int, floor: float) -> Profile:
    """Return the function of the deviance, below whose `floor` there is only rounding error."""
    if not family.has_dispersion:
        return partial(_known, integrated)
    if family.name != "Gamma":  # a quasi family has the extended quasi-likelihood
        return partial(_normal, sample.tally.weighted_rows - integrated, floor)
    counts, totals = sample.reduce(_binned_weights, add)
    seen = counts > 0
    return partial(_gamma, counts[seen], totals[seen] / counts[seen], integrated, floor)


def constant_of(family: Family, rows: Rows, linear: Floats) -> float:
    """Return the part of -2 l that is free of the dispersion, given any linear predictor."""
    if not family.has_dispersion:
        deviance = Part(rows).total(family.working(rows.y, linear).deviance)
        return -2 * log_likelihood(family, rows, linear, 1.0) - deviance
    rows = rows.without_zero_weights()
    power = {"Gamma": 2, "inverse.gaussian": 3}.get(family.name)
    total = power * float(np.log(rows.y).sum()) if power else 0.0
    if rows.weights is not None and family.name != "Gamma":
        total -= float(np.log(rows.weights).sum())
    return total - rows.n * _LOG_2PI * family.is_quasi


def _known(integrated: int, deviance: float) -> Profiled:
    return Profiled(deviance - integrated * _LOG_2PI, 1.0, 0.0)


def _normal(df: int, floor: float, deviance: float) -> Profiled:
    squares = max(deviance, 0) + floor
    value = df * (math.log(squares / df) + _LOG_2PI + 1)
    return Profiled(value, df / squares, -1 / df)


def _gamma(
    counts: Floats, weights: Floats, integrated: int, floor: float, deviance: float
) -> Profiled:
    """Newton's method on the dispersion, in which the equation is all but linear."""
    deviance = max(deviance, 0) + floor
    precision = (counts.sum() - integrated) / deviance
    for _ in range(50):
        own, first, second = gamma_terms(weights * precision) @ counts
        slope, bend = precision * deviance - 2 * first + integrated, -2 * second - integrated
        if abs(slope) < 1e-13 * bend:
            break
        precision /= max(1 + slope / bend, 0.2)
    value = precision * deviance - 2 * own + integrated * (math.log(precision) - _LOG_2PI)
    return Profiled(value, precision, -1 / bend)


def _binned_weights(rows: Rows) -> Floats:
    """Return the number of weights in each bin, and their sum."""
    weights = np.ones(rows.n) if rows.weights is None else rows.weights[rows.weights > 0]
    logs = np.clip(np.log(weights), -_MOST_LOG, _MOST_LOG) + _MOST_LOG
    bins, size = np.rint(logs * _BINS_PER_UNIT).astype(np.intp), 2 * _MOST_LOG * _BINS_PER_UNIT + 1
    return np.array([np.bincount(bins, None, size), np.bincount(bins, weights, size)])
