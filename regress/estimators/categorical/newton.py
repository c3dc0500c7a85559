"""Newton's method on a convex deviance, halving any step that does not lower it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from regress.design.sample import InMemorySample
from regress.estimators.categorical.likelihood import Evaluation, Objective
from regress.linalg.arrays import Floats

_MOST_STEPS, _MOST_HALVINGS = 100, 40
_TOLERANCE = 1e-13  # of the fall in deviance that a step promises, for each unit of weight
_STILL = 1e-4  # the squared moves of all the rows' predictors; a separated row alone exceeds it
_LEAST_INFORMATION = 1e-11  # in any direction, as a share of all
_MANY_ROWS, _STRIDE = 1_000, 13  # for each parameter; and one row in so many gives the start
_FARTHEST = 20  # that a step may move a typical row, since flat tails ask for any length


class Optimum(NamedTuple):
    """The least deviance along some directions."""

    point: Floats
    deviance: float
    information: Floats


def minimize(
    objective: Objective, point: Floats, free: Floats | None = None, exists: bool = False
) -> Optimum | None:
    """Go down from a point along the orthonormal directions `free`, by default all.

    Return None on failure; and, unless the minimum is known to `exist`, as soon as the deviance
    comes to rest while the point does not.
    """
    here, before = objective.at(point), math.inf
    tolerance, rows = _TOLERANCE * objective.totals.sum(), objective.sample.size
    for _ in range(_MOST_STEPS):
        if not math.isfinite(here.deviance):
            return None
        step, is_singular = _step(here, free)
        promised, squares = float(step @ here.gradient), float(step @ step)
        if promised < tolerance:
            if squares * rows < _STILL and (exists or not is_singular):
                return Optimum(point + step, max(here.deviance - promised, 0), here.information)
            if promised >= before / 10:
                return Optimum(point, here.deviance, here.information) if exists else None
        step *= _FARTHEST / max(math.sqrt(squares), _FARTHEST)
        for _ in range(_MOST_HALVINGS):
            if (there := objective.at(point + step)).deviance <= here.deviance + 100 * tolerance:
                break
            step /= 2
        else:
            return None
        point, here, before = point + step, there, promised
    return None


def warm_start(objective: Objective) -> Floats:
    """Return the fit of a few of very many rows, which saves passes over them all."""
    rows = objective.sample.in_memory
    if rows is None or rows.n < _MANY_ROWS * max(len(objective.start), 20):
        return objective.start
    sample = InMemorySample(rows.take(np.arange(0, rows.n, _STRIDE)))
    few = replace(objective, design=objective.design._replace(sample=sample))
    found = minimize(few, objective.start)
    return found.point if found else objective.start


def _step(here: Evaluation, free: Floats | None) -> tuple[Floats, bool]:
    """Return Newton's step, and whether the information is so near singular as to hide a move."""
    _, gradient, information = here
    if free is not None:
        gradient, information = gradient @ free, free.T @ information @ free
    if not len(gradient):
        return np.zeros(len(here.gradient)), False
    factor, step, failed = lapack.dposv(information, gradient)
    is_singular = failed or lapack.dpocon(factor, information.trace())[0] < _LEAST_INFORMATION
    if failed:
        values, vectors = np.linalg.eigh(information)
        step = vectors @ (gradient @ vectors / np.maximum(values, max(1e-12 * values[-1], 1e-100)))
    return step if free is None else free @ step, bool(is_singular)
