"""The maximum of a likelihood, over the fixed effects and the variances together.

The search is steered by the Hessian of the working linear model, with a correction that symmetric
rank-one updates learn from the exact gradients (Nocedal and Wright 2006, sections 6.2 and 10.3).
Where it ends, the true Hessian is found from differences of gradients. That gives the errors, and
must confirm the maximum: if it does not, the search goes on with true Hessians.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.estimators.glm.families import Family
from regress.estimators.glm.theta import MOST_THETA
from regress.estimators.glmm.columns import FixedColumns, RandomColumns
from regress.estimators.glmm.laplace import Laplace, Likelihood
from regress.estimators.glmm.modes import Linearization
from regress.estimators.glmm.quadrature import QuadratureLikelihood
from regress.estimators.mixed.covariances import (
    Covariances,
    factor_roots,
    other_starts,
    starting_roots,
)
from regress.estimators.mixed.standardization import Standardization
from regress.estimators.search import minimize
from regress.linalg.arrays import Floats
from regress.linalg.elimination import Derivatives

_LEAST_DIFFERENCE, _MOST_DIFFERENCE = 2e-5, 1e-2  # in standard errors
_ROUNDING = 1e-14
_FLAT = 1e-4  # a smaller curvature is that of a boundary, as far as differences show
_CONFIRMED = 1e-7  # Newton's decrement
_NEAR, _FAR = 0.02, 0.5  # steps over which the working Hessian, and its correction, are kept
_FIRST_THETA = 3.0
_LEAST_EXCESS = 1e-4  # of the variance over the Poisson's: with less, theta is infinite
_FEW_LEVELS, _MOST_STARTS = 12, 5  # with so few, there may be several maxima near a boundary


class Maximum(NamedTuple):
    """Where a search ended."""

    parameters: Floats
    best: Laplace
    hessian: Floats

    @property
    def criterion(self) -> float:
        """Minus twice the log-likelihood."""
        return self.best.value + self.best.saturated

    @property
    def roots(self) -> list[Floats]:
        """The root of each factor's covariance."""
        likelihood = self.best.likelihood
        return likelihood.covariances.settled_roots(self.parameters[likelihood.of_roots])

    @property
    def is_near_boundary(self) -> bool:
        """Whether one of several roots may be zero, as far as the data show."""
        covariances, at = self.best.likelihood.covariances, self.best.likelihood.of_roots
        return covariances.is_near_boundary(self.parameters[at], self.hessian.diagonal()[at])

    @property
    def information(self) -> Floats:
        """That on the fixed effects, less what goes to estimate the other parameters."""
        count = self.best.likelihood.fixed.count
        curvatures, axes = np.linalg.eigh(self.hessian[count:, count:])
        kept = curvatures > _FLAT
        side = self.hessian[:count, count:] @ axes[:, kept] / np.sqrt(curvatures[kept])
        return (self.hessian[:count, :count] - side @ side.T) / 2


def maximum(
    fixed: FixedColumns,
    random: RandomColumns,
    standardization: Standardization,
    family: Family,
    points: int,
) -> Maximum:
    """Find the best parameters, with so many `points` of quadrature."""
    with np.errstate(all="ignore"):
        rows = random.rows
        means = family.start(rows.y, 1.0 if rows.weights is None else rows.weights)
        parts = fixed, random, Covariances([], [], np.empty(0, bool), []), family
        likelihood = Likelihood(*parts) if points == 1 else QuadratureLikelihood(*parts, points)
        first = replace(family, theta=_FIRST_THETA) if likelihood.has_theta else family
        near = Linearization(random, first, family.link.of(means))
        coefficients, covariances = _start(fixed, near, standardization)
        most = math.log(min(max(float(means.mean()), 1) / _LEAST_EXCESS, MOST_THETA))
        best = _descent(replace(likelihood, covariances=covariances), near, coefficients, most)
        if min(standardization.levels) > _FEW_LEVELS or not best.is_near_boundary:
            return best
        for starts in islice(other_starts(standardization, best.roots), _MOST_STARTS):
            other = replace(likelihood, covariances=Covariances.of(standardization, starts))
            with suppress(DataError):
                found = _descent(other, best.best.here, best.parameters[: fixed.count], most)
                best = found if found.criterion < best.criterion - 1e-6 else best
        return best


def _descent(
    likelihood: Likelihood, near: Linearization, coefficients: Floats, most: float
) -> Maximum:
    """Search from one start. A log theta that reaches its `most` is infinite."""
    start = np.concatenate([coefficients, likelihood.covariances.diagonal.astype(float)])
    if not likelihood.has_theta:
        return _Search(likelihood, near).run(start)
    found = _Search(likelihood, near, most).run(np.append(start, math.log(_FIRST_THETA)))
    if found.parameters[-1] < most:
        return found
    poisson = replace(likelihood, family=replace(likelihood.family, theta=math.inf))
    return _Search(poisson, found.best.here).run(found.parameters[:-1])


def _start(
    fixed: FixedColumns, near: Linearization, standardization: Standardization
) -> tuple[Floats, Covariances]:
    """Fit the working linear model about a first guess at the means, roughly."""
    random, offset = near.random, near.random.rows.offset
    weighted = near.scores + near.weights * (near.eta if offset is None else near.eta - offset)
    system = random.system(random.widened(near.equations, fixed, near.weights, weighted))

    def residuals(gram: Floats) -> Floats:
        return np.append(-np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=None)[0], 1)

    def slopes(roots: Sequence[Floats]) -> Derivatives:
        elimination = system.eliminate([unit * root for root in roots])
        vector = residuals(elimination.gram)
        expected, observed, *rest = elimination.derivatives(np.outer(vector, vector))
        return Derivatives([unit**2 * k for k in expected], [unit**2 * n for n in observed], *rest)

    unit = math.sqrt(random.weight / random.rows.n) / 2  # a standard deviation of a half
    starts = [unit * root for root in starting_roots(standardization, slopes)]
    gram = system.eliminate(factor_roots(standardization, starts)).gram
    return -residuals(gram)[:-1], Covariances.of(standardization, starts)


class _Search:
    """What passes from each accepted point to the next."""

    def __init__(self, likelihood: Likelihood, near: Linearization, most: float = math.inf) -> None:
        """The last parameter is to be at `most` so much."""
        self.likelihood, self.near, self.most = likelihood, near, most
        self.last: _Point | None = None
        self.exact = False

    def run(self, start: Floats) -> Maximum:
        with suppress(DataError):
            point = self._minimum(start)
            if point.is_confirmed:
                return Maximum(point.parameters, point.found, point.true_hessian)
        self.exact = True
        point = self._minimum(start if self.last is None else self.last.parameters)
        return Maximum(point.parameters, point.found, point.true_hessian)

    def _minimum(self, start: Floats) -> "_Point":
        roots, upper = np.zeros(len(start), bool), np.full(len(start), math.inf)
        roots[self.likelihood.of_roots], upper[-1] = self.likelihood.covariances.diagonal, self.most
        return minimize(
            lambda parameters: _Point(self, parameters), start, upper=upper, roots=roots,
            longest_step=2, subject="the estimates",
        ).point  # fmt: skip


class _Point:
    """The criterion at some parameters. Only an accepted point is asked for its Hessian."""

    def __init__(self, search: _Search, parameters: Floats) -> None:
        self.search, self.parameters, self.value = search, parameters, math.inf
        self._found = found = search.likelihood.at(parameters, search.near)
        if found is not None:
            self.value = found.value + (found.saturated if search.likelihood.has_theta else 0)

    @property
    def found(self) -> Laplace:
        if self._found is None:
            raise DataError("the search for the effects of the groups did not converge.")
        return self._found

    @property
    def gradient(self) -> Floats:
        return self.found.gradient

    @cached_property
    def hessian(self) -> Floats:
        search, last = self.search, self.search.last
        search.near, search.last = self.found.here, self
        step = self.parameters - (math.inf if last is None else last.parameters)
        length = np.abs(step).max()
        self.working: Floats = last.working if last and length < _NEAR else self._working()
        self.correction: Floats = np.zeros_like(self.working)
        if search.exact:
            return self.true_hessian
        if last and length < _FAR:
            hessian = self.working + last.correction
            miss = self.gradient - last.gradient - hessian @ step
            scales = np.sqrt(np.maximum(np.abs(hessian.diagonal()), 1))
            sizes = np.linalg.norm(step * scales), np.linalg.norm(miss / scales)
            self.correction = last.correction
            if sizes[0] > 1e-7 and abs(miss @ step) > 0.02 * sizes[0] * sizes[1]:
                self.correction = last.correction + np.outer(miss, miss) / (miss @ step)
        return self.working + self.correction

    @cached_property
    def true_hessian(self) -> Floats:
        """Differences are taken along axes in which it is near the identity."""
        curvatures, axes = np.linalg.eigh(self.working)
        # Only a variance needs a short step where it is flat. A fixed effect's would be rounding.
        least = (axes[self.search.likelihood.fixed.count :] ** 2).sum(axis=0) + _ROUNDING
        scales = np.sqrt(np.maximum(np.abs(curvatures), least))
        axes /= scales
        inner = np.array([self._change(axis) for axis in axes.T]) @ axes
        back = axes * scales**2
        return back @ (inner + inner.T) @ back.T / 2

    @property
    def is_confirmed(self) -> bool:
        """Whether the true Hessian agrees that this is a minimum."""
        if self.parameters[-1] == self.search.most:
            return True  # the search goes on without theta
        curvatures, axes = np.linalg.eigh(self.true_hessian)
        decrement = ((self.gradient @ axes) ** 2 / np.maximum(curvatures, _FLAT)).sum()
        return bool(curvatures[0] > -_FLAT and decrement < _CONFIRMED)

    def _working(self) -> Floats:
        hessian = self.found.working_hessian()
        if self.search.likelihood.has_theta:
            hessian = np.pad(hessian, (0, 1))
            hessian[-1] = hessian[:, -1] = self._change(np.eye(len(hessian))[-1])
        return hessian

    def _change(self, direction: Floats) -> Floats:
        """Return the derivative of the gradient in some direction."""
        rounding = _ROUNDING * self.found.here.weights.sum()  # vast counts have noisy scores
        step = min(max(math.sqrt(rounding), _LEAST_DIFFERENCE), _MOST_DIFFERENCE)
        beside = _Point(self.search, self.parameters + step * direction)
        return (beside.gradient - self.gradient) / step
