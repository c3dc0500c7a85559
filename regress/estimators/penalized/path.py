"""The solutions of a penalized model for many lambdas, on all its rows and without each fold."""

from collections.abc import Hashable, Iterable
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from regress.design.build import Design
from regress.design.folds import Splitter
from regress.errors import DataError
from regress.estimators.glm.families import Family, ResponseSummary
from regress.estimators.penalized.blocks import LARGEST_ETA, DenseBlock
from regress.estimators.penalized.fold_builder import FoldBuilder
from regress.estimators.penalized.limits import refuse_many_levels
from regress.estimators.penalized.newton import Hessians, Likelihood, Training, typical_information
from regress.estimators.penalized.penalty import Penalty, ScaledPenalty, solve_path
from regress.estimators.penalized.separation import refuse_separation
from regress.estimators.penalized.sets import TrainingSets, WideSets
from regress.estimators.penalized.twins import without_twins
from regress.estimators.penalized.walk import Walk
from regress.linalg.arrays import Bools, Floats
from regress.progress import progress

# These are glmnet's: the default path, where it ends early, and the bounds on a held-out chance.
_COUNT, _FEWEST, _MOST_EXPLAINED, _CHANCES = 100, 5, 0.999, (1e-5, 1 - 1e-5)
# A path ends where, over so many lambdas, the share explained gains under a + b times itself.
_ENDS = {"gaussian": (1, 0, 1e-5), "binomial": (1, 1e-5, 0), "poisson": (4, 0, 1e-4)}

_VANISHED = 1e-7  # of the typical information: Newton's method leaves a separated row far below
_SHORT_PASS = 5_000_000  # cells
_TOLERANCE = 1e-10
_LOOSEST = 2e-6  # for the folds of many rows, whose passes are dear and whose losses need no more


class Solved(NamedTuple):
    """The path on all the rows."""

    lambdas: Floats
    points: Floats  # the coefficients of [1, X] - shift, for each lambda
    deviances: Floats
    null_deviance: float
    hessians: Hessians | None


class Path:
    """Work is put off until it is needed, so that the folds can share in it."""

    def __init__(
        self, design: Design, family: Family, penalty: Penalty, lambdas: Floats | None
    ) -> None:
        self.design, self.family, self.penalty, self._lambdas = design, family, penalty, lambdas
        self._is_least_squares = family.is_least_squares
        self._layout = design.spec.layout.with_intercept
        refuse_many_levels(design, family, penalty.alpha)
        self._builder = FoldBuilder(design, penalty, self._is_least_squares)

    def validate(self) -> None:
        """Find now any fault in the data, and all that needs them, unless that costs a long pass.

        That pass is left to the first call that needs it, since cross-validation makes it anyway.
        """
        rows = self.design.sample.in_memory
        if rows is not None and not self._is_least_squares:
            self.solved  # noqa: B018
        elif rows is not None and rows.n * len(self._layout.names) <= _SHORT_PASS:
            self._start  # noqa: B018

    @property
    def shift(self) -> Floats:
        """What a point takes from [1, X], and from a Gaussian response."""
        shift = self.penalty.shift(self._whole.moments)
        shift[-1] *= self._is_least_squares
        return shift

    @property
    def deviations(self) -> Floats:
        """The standard deviation of each column of X."""
        return np.sqrt(self._whole.moments.variances[0, 1:-1])

    @cached_property
    def solved(self) -> Solved:
        """The path on all the rows."""
        _, base, lambdas = self._start
        (points,), hessians = self._solve(self._whole, lambdas, base)
        return self._finished(points, hessians)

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
        refuse_many_levels(self.design, self.family, self.penalty.alpha, in_folds=True)
        with self.design.sample.checks_data_once():
            together = self._is_least_squares and "solved" not in vars(self)
            sets = self._builder.folds(splitter, and_whole=together)
            if together:
                points = self._solve(sets, self._start[2], self._start[1])[0]
                self.solved = self._finished(points[-1], None)
            else:
                points = self._solve_folds(sets, splitter)
            losses = self._deviances(sets, points[:, : len(self.solved.lambdas)], held_out=True)
        folds = slice(len(losses) - together)
        return losses[folds] / sets.test_weights[folds, None], sets.test_weights[folds]

    def _solve_folds(self, sets: TrainingSets, splitter: Splitter) -> Floats:
        """Solve from the whole path. Seek separation only in the folds that show signs of it."""
        lambdas, start, _, _, hessians = self.solved
        try:
            points = self._solve(sets, lambdas, start, hessians)[0]
        except DataError:
            self._refuse_separated_folds(splitter, sets.labels)
            raise
        if not self._is_least_squares:
            typical = typical_information(self.family, self._mean)
            least = _VANISHED * typical * np.sqrt(self._whole.weights[0])
            own = points[:, 0 if lambdas[-1] else -1]
            vanished = self._whole.passes(0)(partial(_uninformative_rows, self.family, own, least))
            self._refuse_separated_folds(splitter, compress(sets.labels, vanished))
        return points

    def _refuse_separated_folds(self, splitter: Splitter, labels: Iterable[Hashable]) -> None:
        if self._is_least_squares:
            return
        spec, sample = self.design
        free = self.penalty.free | (self.solved.lambdas[-1] == 0)
        for label in labels:
            training = Design(spec, splitter.training(sample, label))
            where = f"the rows outside fold {label}"
            refuse_separation(training, self.family.having(self._seen), free, where)

    @property
    def _whole(self) -> TrainingSets:
        return self._builder.whole

    @cached_property
    def _start(self) -> tuple[Floats, Floats, Floats]:
        """The null model's point, that of the unpenalized columns, and the lambdas to try."""
        free = self.penalty.free
        self._refuse_separation(1.0 if self._lambdas is None else self._lambdas[-1])
        null = self._unpenalized(np.arange(len(free)) == 0)
        base = self._unpenalized(free) if free[1:].any() else null
        return null, base, self._default_lambdas(base) if self._lambdas is None else self._lambdas

    def _finished(self, points: Floats, hessians: Hessians | None) -> Solved:
        null, _, lambdas = self._start
        (deviances,) = self._deviances(self._whole, np.vstack([null, points])[None])
        kept = slice(
            _useful(deviances, *_ENDS[self.family.name]) if self._lambdas is None else None
        )
        return Solved(
            lambdas[kept], points[kept].copy(), deviances[1:][kept], deviances[0], hessians
        )

    def _solve(
        self,
        sets: TrainingSets,
        lambdas: Floats,
        start: Floats,
        hessians: Hessians | None = None,
        scaled: ScaledPenalty | None = None,
    ) -> tuple[Floats, Hessians | None]:
        """Return points with shape (sets, lambdas, columns), from one start or one for each."""
        if scaled is None:
            scaled = self.penalty.scaled(sets.moments, self._is_least_squares)
            if isinstance(sets, WideSets) and not self.penalty.alpha:
                return self._rotating(sets, lambdas, scaled), None
            if self.penalty.alpha == 1:
                scaled = without_twins(sets, scaled, self.penalty.intercept)
        tolerance = min(_TOLERANCE * (1 if sets.labels[0] is None else sets.rows), _LOOSEST)
        # The Gaussian lasso alone is linear between its knots, which are quicker to follow.
        if (wide := sets.very_wide) and (scaled.ridge.any() or not self._is_least_squares):
            walk = Walk(wide, self.family, scaled, tolerance)
            return walk.down(lambdas, np.atleast_2d(start)[0]), None
        if self._is_least_squares:
            return solve_path(*sets.quadratics(scaled.scales), scaled, lambdas), None
        points = np.empty((len(sets.labels), len(lambdas), start.shape[-1]))
        with progress("folds", len(points)) as advance:
            for k, own in enumerate(points):
                training = Training(sets.passes(k), sets.weights[k], self._mean)
                problem = Likelihood(training, self.family, scaled.take(k), tolerance)
                own[:], found = problem.solve(lambdas, start, hessians)
                advance(1)
        return points, None if self._builder.is_wide else found

    def _rotating(self, sets: WideSets, lambdas: Floats, scaled: ScaledPenalty) -> Floats:
        points = np.empty((len(sets.labels), len(lambdas), scaled.scales.shape[1]))
        with progress("folds", len(points)) as advance:
            for k, own in enumerate(points):
                rotated, penalty, back = sets.rotated(k, scaled)
                start = self._level(penalty.scales.shape[1])
                own[:] = back(self._solve(rotated, lambdas, start, None, penalty)[0][0])
                advance(1)
        return points

    @cached_property
    def _seen(self) -> ResponseSummary:
        return self.design.sample.reduce(self.family.look, ResponseSummary.merge)

    @property
    def _mean(self) -> float:
        """The mean of a response of counts."""
        if (mean := self._seen.mean) in self.family.link.limits:
            raise DataError(f"there is nothing to fit: the response is {mean:g} in every row.")
        return mean

    def _refuse_separation(self, lam: float) -> None:
        free = self.penalty.free | (lam == 0)
        if not self._is_least_squares and free[1:].any():
            refuse_separation(self.design, self.family.having(self._seen), free)

    def _level(self, width: int) -> Floats:
        """Return the point that predicts the mean, but for any offset."""
        if self._is_least_squares:
            level = self._whole.moments.means[0, -1]
        else:
            level = self.family.link.of(np.array([self._mean]))[0]
        return np.eye(1, width)[0] * level * self.penalty.intercept

    def _unpenalized(self, columns: Bools) -> Floats:
        """Return the fit of some columns alone."""
        sets, level = self._whole, self._level(len(columns))
        if not columns[1:].any() and (self._is_least_squares or not self.design.spec.terms.offsets):
            return level
        scaled = self.penalty.scaled(sets.moments, self._is_least_squares).only(columns)
        return self._solve(sets, np.ones(1), level, None, scaled)[0][0, 0]

    def _default_lambdas(self, base: Floats) -> Floats:
        """Fall evenly in logs from the least lambda at which no penalized column is used."""
        sets, penalized = self._whole, ~self.penalty.free
        scaled = self.penalty._replace(alpha=1).scaled(sets.moments, self._is_least_squares)
        scales, bounds, _ = scaled
        if self._is_least_squares:
            matrices, right = sets.quadratics(scales)
            gradients = right - matrices.times(np.arange(1), scaled.of(base))
        else:
            gradients = sets.passes(0)(partial(_gradients, self.family, base[None]))
            gradients *= scales / sets.weights[0]
        largest = np.abs(gradients[:, penalized] / bounds[:, penalized]).max()
        if not (largest > 0 and sets.moments.variances[0, -1] > 0):
            raise DataError("there is nothing to fit: the response, or every column, is constant.")
        span = 1e-2 if sets.rows < len(base) - 1 else 1e-4
        largest *= 1 + 1e-9  # so that rounding lets no column in
        return largest / max(self.penalty.alpha, 1e-3) * span ** np.linspace(0, 1, _COUNT)

    def _deviances(self, sets: TrainingSets, points: Floats, held_out: bool = False) -> Floats:
        if self._is_least_squares:
            return sets.squares(points)
        family, bounds = self.family.having(self._seen), np.array([-LARGEST_ETA, LARGEST_ETA])
        if held_out and family.link.limits == (0, 1):
            bounds = family.link.of(np.array(_CHANCES))
        tasks = (partial(_deviances, family, own, bounds) for own in points)
        return np.array([sets.passes(k, testing=True)(task) for k, task in enumerate(tasks)])


def _useful(deviances: Floats, lag: int, absolute: float, relative: float) -> int:
    """Return how many lambdas to keep, given the null deviance and then theirs."""
    explained = 1 - deviances[1:] / deviances[0]
    last, before = explained[_FEWEST - 1 :], explained[_FEWEST - 1 - lag : -lag]
    ends = np.flatnonzero((last - before < absolute + relative * last) | (last > _MOST_EXPLAINED))
    return int(ends[0]) + _FEWEST if len(ends) else len(explained)


def _gradients(family: Family, points: Floats, block: DenseBlock) -> Floats:
    return block.gradients(family, block.linear(points))


def _deviances(family: Family, points: Floats, bounds: Floats, block: DenseBlock) -> Floats:
    total = np.zeros(len(points))
    for _, part in block.parts(len(points)):
        linear = part.linear(points).clip(*bounds)
        y = np.broadcast_to(part.y, linear.shape)
        total += family.working(y, linear).deviance @ part.weights
    return total


def _uninformative_rows(family: Family, points: Floats, least: float, block: DenseBlock) -> Floats:
    """Weigh at each point the rows whose information, times their root weight, is under `least`."""
    total = np.zeros(len(points))
    for _, part in block.parts(len(points)):
        information = family.information(part.y, np.minimum(part.linear(points), LARGEST_ETA))
        total += (information * np.sqrt(part.weights) < least) @ part.weights
    return total
