"""The solutions of a penalized model for many lambdas, on all its rows and without each fold."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from regress.design.build import Design
from regress.design.folds import Splitter
from regress.errors import DataError, listing
from regress.estimators.glm.families import Binomial, Family, Seen
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.separation import find_separation
from regress.estimators.penalized.newton import Curvatures, Likelihood, Piece, Training
from regress.estimators.penalized.penalty import Moments, Penalty, Scaled, solve_path
from regress.estimators.penalized.rows import (
    Products,
    Streamed,
    fold_products,
    held_piece,
    whole_products,
)
from regress.estimators.penalized.sets import Narrow, Sets, Wide
from regress.linalg.arrays import Bools, Floats
from regress.progress import progress

# These are glmnet's: the default path, where it ends early, and the bound on a held-out chance.
_COUNT, _FEWEST, _LEAST_GAIN, _MOST_EXPLAINED, _LEAST_CHANCE = 100, 5, 1e-5, 0.999, 1e-5

_TOLERANCE, _FOLD_TOLERANCE = 1e-10, 1e-7  # a held-out loss needs fewer digits than a coefficient


class Solved(NamedTuple):
    """The path on all the rows."""

    lambdas: Floats
    points: Floats  # the coefficients of [1, X] - shift, for each lambda
    deviances: Floats
    null_deviance: float
    curvatures: Curvatures | None


class Path:
    """Nothing is computed until it is needed, so that on Dask one pass can serve the folds too."""

    def __init__(
        self, design: Design, family: Family, penalty: Penalty, lambdas: Floats | None
    ) -> None:
        self.design, self.family, self.penalty, self._lambdas = design, family, penalty, lambdas
        self._is_gaussian, self._layout = not family.of_counts, design.spec.layout.with_intercept
        held = design.sample.held
        self._is_wide = held is not None and held.n < len(self._layout.names) - 1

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
        sets, free = self._whole, self.penalty.free
        self._refuse_separation(1.0 if self._lambdas is None else self._lambdas[-1])
        null = self._unpenalized(np.arange(len(free)) == 0)
        base = self._unpenalized(free) if free[1:].any() else null
        lambdas = self._default_lambdas(base) if self._lambdas is None else self._lambdas
        (points,), curvatures = self._solve(sets, lambdas, base)
        (deviances,) = self._deviances(sets, np.vstack([null, points])[None])
        count = _useful(deviances) if self._lambdas is None else len(lambdas)
        return Solved(
            lambdas[:count], points[:count], deviances[1:][:count], deviances[0], curvatures
        )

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
            sets, solved = self._folds(splitter), self.solved
            points = self._solve(sets, solved.lambdas, solved.points, solved.curvatures)[0]
            bound = -math.log(_LEAST_CHANCE / (1 - _LEAST_CHANCE))
            losses = self._deviances(
                sets, points, bound if isinstance(self.family, Binomial) else None
            )
        return losses / sets.judged[:, None], sets.judged

    @cached_property
    def _whole(self) -> Sets:
        if self._is_wide:
            return self._wide(self._held[0].weights[None], None)
        products = whole_products(self._layout, self.design.sample)
        return self._narrow(products, products, [None], None)

    def _folds(self, splitter: Splitter) -> Sets:
        if self._is_wide:
            codes, every = splitter.split(self.design.sample.rows("this"))
            weights = self._held[0].weights
            present = np.unique(codes[weights > 0])
            labels = _several([every[code] for code in present])
            return self._wide(weights * (codes == present[:, None]), labels)
        labels, own = fold_products(self._layout, self.design.sample, splitter)
        if "_whole" not in vars(self):
            products = Products(own.grams.sum(axis=0, keepdims=True), own.shift)
            self._whole = self._narrow(products, products, [None], None)
        own = Products(own.about(shift := self._whole.moments.shift), shift)
        return self._narrow(own.others(), own, _several(labels), splitter)

    def _narrow(
        self,
        training: Products,
        judging: Products,
        labels: Sequence[Hashable],
        splitter: Splitter | None,
    ) -> Sets:
        shift = self.penalty.shift(training.moments)
        return Narrow(
            training, judging, labels, Streamed(self._layout, self.design.sample, shift, splitter)
        )

    @cached_property
    def _held(self) -> tuple[Piece, Floats]:
        return held_piece(self._layout, self.design.sample.rows("this"))

    def _wide(self, judging: Floats, labels: Sequence[Hashable] | None) -> Sets:
        piece, shift = self._held
        weights = judging if labels is None else piece.weights - judging
        moments = Moments.of(piece.columns, weights, shift)
        if not self.penalty.intercept:
            piece = piece._replace(columns=piece.columns + shift[:, None])
        y = piece.y - self.penalty.shift(moments)[-1] * self._is_gaussian
        return Wide(
            Piece(piece.columns[:-1], y, piece.offset, weights), judging, moments, labels or [None]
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
        if self._is_gaussian:
            return solve_path(*sets.quadratics(scaled.scales), scaled, lambdas), None
        points = np.empty((len(sets.labels), len(lambdas), start.shape[-1]))
        with progress("folds", len(points)) as advance:
            for k, own in enumerate(points):
                training = Training(
                    sets.passes(k), sets.rows, sets.weights[k], self._mean, sets.wide(k)
                )
                tolerance = _TOLERANCE if sets.labels[k] is None else _FOLD_TOLERANCE
                problem = Likelihood(training, self.family.link, scaled.take(k), tolerance)
                own[:], found = problem.solve(lambdas, start, curvatures)
                advance(1)
        return points, None if self._is_wide else found

    def _rotating(self, sets: Wide, lambdas: Floats, scaled: Scaled) -> Floats:
        points = np.empty((len(sets.labels), len(lambdas), scaled.scales.shape[1]))
        with progress("folds", len(points)) as advance:
            for k, own in enumerate(points):
                narrow, penalty, back = sets.rotated(k, scaled)
                own[:] = (
                    self._solve(narrow, lambdas, self._level(len(back)), None, penalty)[0][0] @ back
                )
                advance(1)
        return points

    @cached_property
    def _seen(self) -> Seen:
        return self.design.sample.fold(self.family.look, Seen.merge)

    @property
    def _mean(self) -> float:
        """The mean of a response of counts."""
        if (mean := self._seen.total / self._seen.weight) in self.family.link.limits:
            raise DataError(f"there is nothing to fit: the response is {mean:g} in every row.")
        return mean

    def _refuse_separation(self, lam: float) -> None:
        """Only a penalty keeps the coefficients of terms that separate the data finite."""
        spec, sample = self.design
        terms = [
            term for term in self._layout.terms if not lam or self.penalty.free[term.columns].all()
        ]
        if self._is_gaussian or not terms:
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
        scales, bounds, _ = self.penalty._replace(alpha=1).scaled(sets.moments, self._is_gaussian)
        if self._is_gaussian:
            matrices, right = sets.quadratics(scales)
            pulls = right - matrices.times(
                np.arange(1), base / np.where(scales > 0, scales, np.inf)
            )
        else:
            pulls = sets.passes(0)(partial(_pulls, self.family, base)) * scales / sets.weights[0]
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


def _several(labels: Sequence[Hashable]) -> Sequence[Hashable]:
    if len(labels) < 2:
        raise DataError("at least two folds must have rows of positive weight.")
    return labels


def _useful(deviances: Floats) -> int:
    """Return how many lambdas to keep, given the null deviance and then theirs."""
    explained = 1 - deviances[1:] / deviances[0]
    flat = np.diff(explained, prepend=-1) < _LEAST_GAIN * explained
    ends = np.flatnonzero((flat | (explained > _MOST_EXPLAINED))[_FEWEST - 1 :])
    return int(ends[0]) + _FEWEST if len(ends) else len(explained)


def _pulls(family: Family, point: Floats, piece: Piece) -> Floats:
    return piece.columns @ (
        (piece.y - family.link.mean(piece.linear(point[None])[0])) * piece.weights
    )


def _deviances(family: Family, points: Floats, bound: float | None, piece: Piece) -> Floats:
    total, most = np.zeros(len(points)), bound or 300
    for _, part in piece.parts(len(points)):
        linear = part.linear(points).clip(-most, most)
        y = np.broadcast_to(part.y, linear.shape)
        total += family.working(y, linear).deviance @ part.weights
    return total
