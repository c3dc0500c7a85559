"""The solutions of a penalized model for many lambdas, on all its rows and without each fold."""

import math
from functools import cached_property, partial
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from regress.design.build import Design
from regress.design.folds import Splitter
from regress.errors import DataError, listing
from regress.estimators.glm.families import Binomial, Family, Seen
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.separation import find_separation
from regress.estimators.penalized.division import Division
from regress.estimators.penalized.newton import Curvatures, Likelihood, Piece, Training
from regress.estimators.penalized.penalty import Penalty, Scaled, solve_path
from regress.estimators.penalized.sets import Sets, Wide
from regress.estimators.penalized.walk import Walk
from regress.linalg.arrays import Bools, Floats
from regress.progress import progress

# These are glmnet's: the default path, where it ends early, and the bound on a held-out chance.
_COUNT, _FEWEST, _LEAST_GAIN, _MOST_EXPLAINED, _LEAST_CHANCE = 100, 5, 1e-5, 0.999, 1e-5

_SHORT_PASS = 5_000_000  # cells
_TOLERANCE = 1e-10
_LOOSEST = 2e-6  # for the folds of many rows, whose passes are dear and whose losses need no more


class Solved(NamedTuple):
    """The path on all the rows."""

    lambdas: Floats
    points: Floats  # the coefficients of [1, X] - shift, for each lambda
    deviances: Floats
    null_deviance: float
    curvatures: Curvatures | None


class Path:
    """Work is put off until it is needed, so that the folds can share in it."""

    def __init__(
        self, design: Design, family: Family, penalty: Penalty, lambdas: Floats | None
    ) -> None:
        self.design, self.family, self.penalty, self._lambdas = design, family, penalty, lambdas
        self._is_gaussian, self._layout = not family.of_counts, design.spec.layout.with_intercept
        self._division = Division(design, penalty, self._is_gaussian)

    def secure(self) -> None:
        """Find now any fault in the data, and all that needs them, unless that costs a long pass.

        That pass is left to the first call that needs it, since cross-validation makes it anyway.
        """
        rows = self.design.sample.held
        if rows is not None and not self._is_gaussian:
            self.solved  # noqa: B018
        elif rows is not None and rows.n * len(self._layout.names) <= _SHORT_PASS:
            self._start  # noqa: B018

    @property
    def shift(self) -> Floats:
        """What a point takes from [1, X], and from a Gaussian response."""
        shift = self.penalty.shift(self._whole.moments)
        shift[-1] *= self._is_gaussian
        return shift

    @property
    def deviations(self) -> Floats:
        """The standard deviation of each column of X."""
        return np.sqrt(self._whole.moments.variances[0, 1:-1])

    @cached_property
    def solved(self) -> Solved:
        """The path on all the rows."""
        _, base, lambdas = self._start
        (points,), curvatures = self._solve(self._whole, lambdas, base)
        return self._finished(points, curvatures)

    def at(self, lam: float) -> tuple[Floats, float]:
        """Return the point and the deviance at any lambda."""
        solved = self.solved
        nearest = int(np.abs(solved.lambdas - lam).argmin())
        if solved.lambdas[nearest] == lam:
            return solved.points[nearest], float(solved.deviances[nearest])
        self._refuse_separation(lam)
        points = self._solve(self._whole, np.array([lam]), solved.points[nearest])[0]
        return points[0, 0], float(self._deviances(self._whole, points)[0, 0])

    def held_out(self, splitter: Splitter) -> tuple[Floats, Floats]:
        """Return each fold's mean loss at each lambda, and its weight."""
        with self.design.sample.steady():
            together = self._is_gaussian and "solved" not in vars(self)
            sets = self._division.folds(splitter, and_whole=together)
            if together:
                points = self._solve(sets, self._start[2], self._start[1])[0]
                self.solved = self._finished(points[-1], None)
            else:
                lambdas, start, _, _, curvatures = self.solved
                points = self._solve(sets, lambdas, start, curvatures)[0]
            bound = math.log(1 / _LEAST_CHANCE - 1) if isinstance(self.family, Binomial) else None
            losses = self._deviances(sets, points[:, : len(self.solved.lambdas)], bound)
        folds = slice(len(losses) - together)
        return losses[folds] / sets.judged[folds, None], sets.judged[folds]

    @property
    def _whole(self) -> Sets:
        return self._division.whole

    @cached_property
    def _start(self) -> tuple[Floats, Floats, Floats]:
        """The null model's point, that of the unpenalized columns, and the lambdas to try."""
        free = self.penalty.free
        self._refuse_separation(1.0 if self._lambdas is None else self._lambdas[-1])
        null = self._unpenalized(np.arange(len(free)) == 0)
        base = self._unpenalized(free) if free[1:].any() else null
        return null, base, self._default_lambdas(base) if self._lambdas is None else self._lambdas

    def _finished(self, points: Floats, curvatures: Curvatures | None) -> Solved:
        null, _, lambdas = self._start
        (deviances,) = self._deviances(self._whole, np.vstack([null, points])[None])
        kept = slice(_useful(deviances) if self._lambdas is None else None)
        return Solved(
            lambdas[kept], points[kept].copy(), deviances[1:][kept], deviances[0], curvatures
        )

    def _solve(
        self,
        sets: Sets,
        lambdas: Floats,
        start: Floats,
        curvatures: Curvatures | None = None,
        scaled: Scaled | None = None,
    ) -> tuple[Floats, Curvatures | None]:
        """Return points with shape (sets, lambdas, columns), from one start or one for each."""
        if scaled is None:
            scaled = self.penalty.scaled(sets.moments, self._is_gaussian)
            if isinstance(sets, Wide) and not self.penalty.alpha:
                return self._rotating(sets, lambdas, scaled), None
        tolerance = min(_TOLERANCE * (1 if sets.labels[0] is None else sets.rows), _LOOSEST)
        # The Gaussian lasso alone is linear between its knots, which are quicker to follow.
        if (wide := sets.wide) and (scaled.ridge.any() or not self._is_gaussian):
            walk = Walk(wide, self.family.link, scaled, tolerance)
            return walk.down(lambdas, np.atleast_2d(start)[0]), None
        if self._is_gaussian:
            return solve_path(*sets.quadratics(scaled.scales), scaled, lambdas), None
        points = np.empty((len(sets.labels), len(lambdas), start.shape[-1]))
        with progress("folds", len(points)) as advance:
            for k, own in enumerate(points):
                training = Training(sets.passes(k), sets.weights[k], self._mean)
                problem = Likelihood(training, self.family.link, scaled.take(k), tolerance)
                own[:], found = problem.solve(lambdas, start, curvatures)
                advance(1)
        return points, None if self._division.is_wide else found

    def _rotating(self, sets: Wide, lambdas: Floats, scaled: Scaled) -> Floats:
        points = np.empty((len(sets.labels), len(lambdas), scaled.scales.shape[1]))
        with progress("folds", len(points)) as advance:
            for k, own in enumerate(points):
                narrow, penalty, back = sets.rotated(k, scaled)
                start = self._level(len(back))
                own[:] = self._solve(narrow, lambdas, start, None, penalty)[0][0] @ back
                advance(1)
        return points

    @cached_property
    def _seen(self) -> Seen:
        return self.design.sample.fold(self.family.look, Seen.merge)

    @property
    def _mean(self) -> float:
        """The mean of a response of counts."""
        if (mean := self._seen.mean) in self.family.link.limits:
            raise DataError(f"there is nothing to fit: the response is {mean:g} in every row.")
        return mean

    def _refuse_separation(self, lam: float) -> None:
        """Only a penalty keeps the coefficients of terms that separate the data finite."""
        if self._is_gaussian:
            return
        spec, sample = self.design
        terms = [
            term for term in self._layout.terms if not lam or self.penalty.free[term.columns].all()
        ]
        if not terms:
            return
        layout = spec.layout.emptied(self.penalty.intercept).followed_by(terms)
        objective = Objective(spec, layout, sample, self.family.having(self._seen))
        if len(layout.names) >= sample.tally.rows or find_separation(objective, None):
            raise DataError(
                f"without a penalty, {listing([term.label for term in terms])} can separate the "
                "data, and no estimates exist. Penalize them, with a positive lambda."
            )

    def _level(self, width: int) -> Floats:
        """Return the point that predicts the mean, but for any offset."""
        if self._is_gaussian:
            level = self._whole.moments.means[0, -1]
        else:
            level = self.family.link.of(np.array([self._mean]))[0]
        return np.eye(1, width)[0] * level * self.penalty.intercept

    def _unpenalized(self, columns: Bools) -> Floats:
        """Return the fit of some columns alone."""
        sets, level = self._whole, self._level(len(columns))
        if not columns[1:].any() and (self._is_gaussian or not self.design.spec.terms.offsets):
            return level
        scaled = self.penalty.scaled(sets.moments, self._is_gaussian).only(columns)
        return self._solve(sets, np.ones(1), level, None, scaled)[0][0, 0]

    def _default_lambdas(self, base: Floats) -> Floats:
        """Fall evenly in logs from the least lambda at which no penalized column is used."""
        sets, penalized = self._whole, ~self.penalty.free
        scaled = self.penalty._replace(alpha=1).scaled(sets.moments, self._is_gaussian)
        scales, bounds, _ = scaled
        if self._is_gaussian:
            matrices, right = sets.quadratics(scales)
            pulls = right - matrices.times(np.arange(1), scaled.of(base))
        else:
            pulls = sets.passes(0)(methodcaller("pulls", self.family.link, base[None]))
            pulls *= scales / sets.weights[0]
        largest = np.abs(pulls[:, penalized] / bounds[:, penalized]).max()
        if not (largest > 0 and sets.moments.variances[0, -1] > 0):
            raise DataError("there is nothing to fit: the response, or every column, is constant.")
        span = 1e-2 if sets.rows < len(base) - 1 else 1e-4
        largest *= 1 + 1e-9  # so that rounding lets no column in
        return largest / max(self.penalty.alpha, 1e-3) * span ** np.linspace(0, 1, _COUNT)

    def _deviances(self, sets: Sets, points: Floats, bound: float | None = None) -> Floats:
        if self._is_gaussian:
            return sets.squares(points)
        tasks = (partial(_deviances, self.family.having(self._seen), own, bound) for own in points)
        return np.array([sets.passes(k, judging=True)(task) for k, task in enumerate(tasks)])


def _useful(deviances: Floats) -> int:
    """Return how many lambdas to keep, given the null deviance and then theirs."""
    explained = 1 - deviances[1:] / deviances[0]
    flat = np.diff(explained, prepend=-1) < _LEAST_GAIN * explained
    ends = np.flatnonzero((flat | (explained > _MOST_EXPLAINED))[_FEWEST - 1 :])
    return int(ends[0]) + _FEWEST if len(ends) else len(explained)


def _deviances(family: Family, points: Floats, bound: float | None, piece: Piece) -> Floats:
    total, most = np.zeros(len(points)), bound or 300
    for _, part in piece.parts(len(points)):
        linear = part.linear(points).clip(-most, most)
        y = np.broadcast_to(part.y, linear.shape)
        total += family.working(y, linear).deviance @ part.weights
    return total
