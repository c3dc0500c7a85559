"""The shape of a negative binomial, by maximum likelihood, in turn with the coefficients."""

import math
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np
import pandas as pd
from scipy import special

from regress.design.rows import Rows
from regress.design.sample import InMemorySample, Sample
from regress.estimators.glm.iteration import Control, Optimum, descend
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.passes import Part
from regress.linalg.arrays import Floats

MOST_THETA = 1e7  # beyond this, doubles cannot tell the likelihood from the Poisson's
_CLOSE = 1e-6  # on the scale of logs


def with_theta(
    objective: Objective, optimum: Optimum, control: Control
) -> tuple[Optimum | None, float]:
    """Go on from a fit with any theta. Put the best in the objective, and return its error."""
    found: Optimum | None = optimum
    # The log is not this family's canonical link, so each step gains only a few digits.
    iterations, control = optimum.iterations, control._replace(cautious=True, tol=control.tol / 1e4)
    for _ in range(control.max_iter):
        if found is None:
            break
        old = objective.family.theta or math.inf
        theta, error = _best_theta(_with_means(objective, found.point), old)
        objective.family = replace(objective.family, theta=theta)
        if theta != old:
            found = descend(objective, found.point, objective.at(found.point), control)
            iterations += found.iterations if found else 0
        if found and (theta == old or abs(math.log(theta) - math.log(old)) < 10 * _CLOSE):
            return found._replace(iterations=iterations), error
    return None, math.nan


def _with_means(objective: Objective, point: Floats) -> Sample:
    """Return the sample with each row's mean as its `response`."""
    sample = objective.sample.through(partial(_means, objective, point))
    return InMemorySample(sample.in_memory) if sample.in_memory else sample


def _means(objective: Objective, point: Floats, rows: Rows) -> Rows:
    eta = objective.linear(point, rows)
    return rows.regressing(objective.family.mean(rows.plus_offset(eta)), rows.weights)


def _best_theta(sample: Sample, theta: float) -> tuple[float, float]:
    """Return theta and its standard error, by Newton's method on its log, within a bracket."""
    if theta == math.inf:
        excess, squares = sample.reduce(_moments, add)
        if not excess > 0:  # the likelihood still rises at infinity
            return math.inf, math.nan
        theta = min(squares / excess, MOST_THETA)
    low, high, log = -math.inf, math.inf, math.log(theta)
    for _ in range(200):
        score, information = sample.reduce(partial(theta_derivatives, theta := math.exp(log)), add)
        low, high = (log, high) if score > 0 else (low, log)
        bend = theta * information - score
        change = score / bend if bend > 0 else math.copysign(1, score)
        if abs(change) < _CLOSE or high - low < _CLOSE:
            break
        log += max(-2, min(2, change))
        log = log if low < log < high else (low + high) / 2
        if score > 0 and theta > MOST_THETA:
            return math.inf, math.nan
    return theta, information**-0.5 if information > 0 else math.nan


def _moments(rows: Rows) -> Floats:
    assert rows.response is not None
    part, y, mu = Part(rows), rows.y, rows.response
    return np.array([part.total((y - mu) ** 2 - y), part.total(mu * mu)])


def theta_derivatives(theta: float, rows: Rows) -> Floats:
    """Return the score and the observed information. The gamma functions need each count once."""
    assert rows.response is not None
    part, y, mu = Part(rows), rows.y, rows.response
    codes, counts = pd.factorize(y)
    often, total = np.bincount(codes, rows.weights, len(counts)), mu + theta
    score = often @ (special.digamma(counts + theta) - special.digamma(theta))
    score += part.total((mu - y) / total - np.log1p(mu / theta))
    information = often @ (special.polygamma(1, theta) - special.polygamma(1, counts + theta))
    return np.array([score, information - part.total((mu * mu / theta + y) / total**2)])
