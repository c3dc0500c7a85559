"""The REML and ML criteria of a linear mixed model, and their minimum.

With var(y) = s² V, let R'R = [X, y]'V^-1 [X, y], and r be the last entry of the triangle R. Then
minus twice the log-likelihood is (Bates, Mächler, Bolker and Walker 2015, section 3.4)

    log |V| + k log |X'V^-1 X| + r² / s² + n log(2 pi s²),

where for REML k is 1 and n is less the rank of X, and for ML k is 0. It is least at s² = r² / n.
Where R'R changes by R'D R, its second derivative, beside that of `elimination`, is minus
k |D_xx|² + 2 (r² / s²) |D_xy|², and n D_yy² too if s follows.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from regress.errors import DataError
from regress.estimators.mixed.covariances import (
    Covariances,
    factor_roots,
    other_starts,
    scales_of,
    starting_roots,
)
from regress.estimators.mixed.problem import MixedProblem
from regress.estimators.search import minimize
from regress.linalg.arrays import Floats, invert_triangle, triangle_of
from regress.linalg.elimination import Derivatives, flat
from regress.linalg.solution import Solution, from_triangle

_MOST_RATIO = 1e12  # of a group's variance to that of its mean, by which digits cancel
_LARGE_RATIO = 1e7  # from here on, a search may fail for that reason
_FEW_LEVELS, _MOST_STARTS = 30, 14
_FAR = 30.0  # from its start, for a parameter, or from the residual's, for a root


class Criterion:
    """Minus twice the log-likelihood of one problem, restricted or not."""

    def __init__(self, problem: MixedProblem, reml: bool) -> None:
        ordinary, tally = problem.ordinary, problem.tally
        self.problem, self.reml = problem, reml
        self.count = tally.weighted_rows - reml * ordinary.rank
        self.constant = self.count * math.log(2 * math.pi * ordinary.rss) - tally.log_weights
        if reml:
            self.constant -= 2 * float(np.log(np.abs(ordinary.inverse.diagonal())).sum())
        self._heaviest = [float(each.max()) for each in problem.equations.blocks]

    def at(self, roots: Sequence[Floats], variance: float | None = None) -> "Evaluation":
        """Evaluate it for some roots, and a residual variance in the units of the problem's y."""
        self.refuse_rounding(roots, _MOST_RATIO)
        return Evaluation(self, roots, variance)

    def refuse_rounding(self, roots: Sequence[Floats], most: float) -> None:
        """Refuse groups whose variance is over `most` times that of their means."""
        for root, weight, label in zip(roots, self._heaviest, self.problem.labels, strict=True):
            if np.vdot(root, root) * weight <= most:
                continue
            levels = self.problem.standardization.levels
            effects = sum(len(each) * count for each, count in zip(roots, levels, strict=True))
            if effects + self.problem.ordinary.rank >= (rows := self.problem.tally.weighted_rows):
                raise DataError(
                    f"the {effects:,} random effects fit the {rows:,} rows exactly, and leave no "
                    "residual variance. Drop a random term, or give it fewer columns."
                )
            raise DataError(
                f"the response hardly varies within the levels of {label}, beside how much they "
                "differ, so rounding would hide the residual variance. If the rows of a level are "
                "copies, keep one of each. If not, random effects this large are not shrunk, so "
                f'absorb them, as in rg.lm("y ~ x | {label}").'
            )


class Evaluation:
    """The criterion at some covariances."""

    def __init__(
        self, criterion: Criterion, roots: Sequence[Floats], variance: float | None
    ) -> None:
        self.criterion, self.roots, self.profiled = criterion, roots, variance is None
        self.elimination = criterion.problem.system.eliminate(list(map(_lower, roots)))
        self.triangle, failed = lapack.dpotrf(self.elimination.gram)
        pivots, count = self.triangle.diagonal(), criterion.count
        if failed or not math.isfinite(self.elimination.log_determinant):
            self.value, self.triangle = math.inf, np.full_like(self.triangle, np.nan)
            self.variance = self.ratio = math.nan
            return
        squares = float(pivots[-1]) ** 2
        self.variance = squares / count if variance is None else variance
        self.ratio = squares / self.variance
        own = 2 * float(np.log(pivots[:-1]).sum()) if criterion.reml else 0.0
        own += self.ratio + count * math.log(self.variance)
        self.value = self.elimination.log_determinant + own + criterion.constant

    @property
    def dispersion(self) -> float:
        """The residual variance, in the response's own units."""
        return self.variance * self.criterion.problem.ordinary.rss

    @cached_property
    def solution(self) -> Solution:
        """The fixed effects, by generalized least squares."""
        ordinary = self.criterion.problem.ordinary
        triangle = self.triangle @ ordinary.augmented()
        found = from_triangle(triangle, ordinary.shift, 0 * ordinary.noise, ordinary.intercept)
        if found.rank != ordinary.rank:
            raise DataError("the fixed terms are too nearly dependent. Centre them, or drop one.")
        return replace(found, noise=ordinary.noise)

    @property
    def signs(self) -> Floats:
        """Those by which the solution's coordinates differ from the triangle's."""
        ordinary = self.criterion.problem.ordinary
        return np.sign(self.solution.inverse.diagonal() * ordinary.inverse.diagonal())

    @property
    def coordinates(self) -> Floats:
        """The map from the problem's columns to those coordinates, and then to the residuals."""
        scales = np.append(self.signs, math.sqrt(self.solution.rss))
        return invert_triangle(self.triangle) * scales

    def derivatives(
        self, directions: Sequence[Floats] = (), *, of_y: bool = True, rough: bool = False
    ) -> Derivatives:
        """Return those of the whole criterion, whose tangents are each D; or leave out y's part."""
        inverse, ratio = invert_triangle(self.triangle), self.ratio * of_y
        weights = np.full(inverse.shape, float(self.criterion.reml))
        weights[-1] = weights[:, -1] = ratio
        found = self.elimination.derivatives(inverse * weights[0] @ inverse.T, directions, rough)
        if not directions:
            return found
        weights[-1, -1] *= self.profiled
        tangents = inverse.T @ found.tangents @ inverse
        hessian = found.hessian - np.dot(flat(tangents * weights), flat(tangents).T)
        return Derivatives(found.expected, found.observed, tangents, hessian)


def _lower(root: Floats) -> Floats:
    """Return a root of the same covariance in which a vast first variance fills one column only."""
    return triangle_of(root.T.copy()).T if len(root) > 1 and root[0, 1] else root


class Slopes(NamedTuple):
    """The derivatives by some parameters."""

    gradient: Floats
    hessian: Floats
    tangents: Floats


class Point:
    """The criterion as a function of the parameters of the covariances."""

    def __init__(
        self,
        criterion: Criterion,
        covariances: Covariances,
        parameters: Floats,
        variance: float | None = None,
        rough: bool = False,
    ) -> None:
        self.covariances, self.parameters, self._rough = covariances, parameters, rough
        self.evaluation = criterion.at(covariances.roots(parameters), variance)
        self.value = self.evaluation.value

    @cached_property
    def slopes(self) -> Slopes:
        """Its exact derivatives."""
        return self._slopes(rough=False) if self._rough else self._searched

    @cached_property
    def _searched(self) -> Slopes:
        return self._slopes(self._rough)

    def _slopes(self, rough: bool) -> Slopes:
        directions = self.covariances.directions(self.evaluation.roots)
        found = self.evaluation.derivatives(directions, rough=rough)
        return Slopes(*self.covariances.chained(found, directions), found.tangents)

    @property
    def gradient(self) -> Floats:
        """The first derivatives."""
        return self._searched.gradient

    @property
    def hessian(self) -> Floats:
        """The second derivatives, which may be rough."""
        return self._searched.hessian

    @property
    def is_singular(self) -> bool:
        """Whether any covariance is on its boundary."""
        return not self.parameters[self.covariances.diagonal].all()

    @property
    def settled_roots(self) -> list[Floats]:
        """The roots, with exact zeros on any boundary."""
        if not self.is_singular:
            return list(self.evaluation.roots)
        return self.covariances.settled_roots(self.parameters)


def minimum(criterion: Criterion) -> Point:
    """Find the best covariances. They are those of the point's own problem, which may be turned."""
    standardization = criterion.problem.standardization
    starts = starting_roots(standardization, lambda roots: criterion.at(roots).derivatives())
    aligned, starts = _aligned(criterion, starts)
    best, standardization = _descent(aligned, starts), aligned.problem.standardization
    if _may_be_local(best):
        for starts in islice(other_starts(standardization, best.evaluation.roots), _MOST_STARTS):
            with suppress(DataError):
                found = _descent(aligned, starts)
                best = found if found.value < best.value - 1e-7 else best
    if np.abs(best.parameters).max() > _FAR:  # in such units, its curvature would pass for none
        return _descent(*_aligned(aligned, scales_of(standardization, best.evaluation.roots)))
    if _is_nearly_singular(best):
        with suppress(DataError):
            found = _descent(*_turned(aligned, scales_of(standardization, best.evaluation.roots)))
            best = found if found.value < best.value + 1e-7 else best
    return best


def _is_nearly_singular(point: Point) -> bool:
    """Say whether a search may have stopped short of a perfect correlation.

    Where a root's first entry is nearly zero, the criterion is flat on the way to the boundary.
    """
    if point.is_singular:
        return False
    terms, roots = point.evaluation.criterion.problem.standardization.terms, point.evaluation.roots
    return any(len(own) > 1 and np.linalg.cond(roots[f][at, at]) > 1e3 for f, at, own in terms)


def _aligned(criterion: Criterion, starts: list[Floats]) -> tuple[Criterion, list[Floats]]:
    """Turn the terms to the principal axes of their `starts`, if one with slopes is large.

    Off them, rounding in the Hessian grows as the fourth power of a root; on them, as its square.
    """
    if all(len(each) == 1 or np.vdot(each, each) < _FAR**2 for each in starts):
        return criterion, starts
    return _turned(criterion, starts)


def _turned(criterion: Criterion, starts: list[Floats]) -> tuple[Criterion, list[Floats]]:
    axes, sizes, _ = zip(*map(np.linalg.svd, starts), strict=True)
    problem = criterion.problem.turned(factor_roots(criterion.problem.standardization, axes))
    return Criterion(problem, criterion.reml), list(map(np.diag, sizes))


def _may_be_local(point: Point) -> bool:
    """Say whether few groups leave some covariance on a boundary, or near one."""
    problem = point.evaluation.criterion.problem
    if min(problem.standardization.levels) > _FEW_LEVELS or problem.system.is_costly:
        return False
    return point.covariances.is_near_boundary(point.parameters, point.hessian.diagonal())


def _descent(criterion: Criterion, starts: Sequence[Floats]) -> Point:
    covariances = Covariances.of(criterion.problem.standardization, starts)
    search, diagonal = partial(Point, criterion, covariances), covariances.diagonal
    start = diagonal.astype(float)
    if criterion.problem.system.is_costly:
        with suppress(DataError):
            start, point, *_ = minimize(partial(search, rough=True), start, roots=diagonal)
            if np.linalg.eigvalsh(point.slopes.hessian)[0] > 0:
                return point
    try:
        return minimize(search, start, roots=diagonal).point
    except DataError:
        criterion.refuse_rounding(covariances.roots(start), _LARGE_RATIO)
        raise
