"""Walk down the lambdas of data with far more columns than rows, with all the folds in step.

A column at zero stays there while lambda exceeds its threshold, |gradient| / its lasso weight. The
sequential strong rule (Tibshirani et al. 2012) solves at each lambda only for the columns with

    threshold at the lambda before > 2 lambda - the lambda before

and then checks the rest. Each step starts on the line through the last two solutions.
"""

import numpy as np

from regress.estimators.glm.families import Family
from regress.estimators.penalized.blocks import DenseBlock
from regress.estimators.penalized.newton import Likelihood, Training
from regress.estimators.penalized.penalty import ScaledPenalty
from regress.linalg.active_set import minimize
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.quadratics import Weighted
from regress.progress import progress

_STRIDE = 0.8  # a longer step is made in several
_LEAST = 1e-4  # of the first lambda: below it, no steps are put in
_FEWEST_ADDED = 100


class Walk:
    """The block has a row of weights for each set, which add up to one."""

    def __init__(
        self, block: DenseBlock, family: Family, scaled: ScaledPenalty, tolerance: float
    ) -> None:
        self._block, self._family = block, family
        self._scaled, self._tolerance = scaled, tolerance
        self._free = (scaled.lasso == 0).any(axis=0)
        self._per_bound = scaled.scales / np.where(self._free, np.inf, scaled.lasso)

    def down(self, lambdas: Floats, start: Floats) -> Floats:
        """Return points with shape (sets, lambdas, columns), from the solution at some lambda."""
        now = before = start * (self._scaled.scales > 0)
        thresholds = self._thresholds(now)
        points = np.empty((len(now), len(lambdas), len(start)))
        level = earlier = float(thresholds.max())
        least, at = _LEAST * level, 0
        with progress("lambdas", len(lambdas)) as advance:
            while at < len(lambdas):
                lam = lambdas[at] if level <= least else max(lambdas[at], _STRIDE * level)
                share = min((level - lam) / (earlier - level), 1) if earlier > level else 0
                guess = now + share * (now - before)
                guess *= guess * now > 0
                thresholds = self._step(guess, lam, thresholds, 2 * lam - level)
                before, now, earlier, level = now, guess, level, lam
                if lam == lambdas[at]:
                    points[:, at], at = now, at + 1
                    advance(1)
        return points

    def _step(self, points: Floats, lam: float, thresholds: Floats, bar: float) -> Floats:
        """Solve in place, first with the columns whose thresholds pass a bar; return new ones."""
        kept = self._free | points.any(axis=0)
        kept |= _highest(thresholds, bar, kept)
        while True:
            points[:, kept] = self._solve(np.flatnonzero(kept), lam, points[:, kept])
            thresholds = self._thresholds(points)
            if not (missed := _highest(thresholds, lam, kept)).any():
                return thresholds
            kept |= missed

    def _solve(self, columns: Ints, lam: float, starts: Floats) -> Floats:
        block = self._block._replace(columns=self._block.columns[columns])
        scaled = ScaledPenalty(*(each[:, columns] for each in self._scaled))
        lambdas, scales = np.full(len(starts), lam), scaled.scales
        if not self._family.is_least_squares:
            training = Training(block, 1, float((block.weights @ block.y).mean()))
            return Likelihood(training, self._family, scaled, self._tolerance).run(lambdas, starts)
        right = block.gradients(self._family, block.linear(0 * starts)) * scales
        problems = scaled.problems(np.arange(len(starts)), right, lambdas)
        matrices = Weighted(block.columns, block.weights, scales)
        return minimize(matrices, problems, scaled.of(starts)) * scales

    def _thresholds(self, points: Floats) -> Floats:
        """Return the lambda below which each column would enter, given these residuals."""
        gradients = self._block.gradients(self._family, self._block.linear(points))
        gradients *= self._per_bound
        return np.abs(gradients, out=gradients).max(axis=0)


def _highest(thresholds: Floats, bar: float, kept: Bools) -> Bools:
    """Mark the other columns that pass a bar, but not many more than are kept already."""
    passing = (thresholds > bar) & ~kept
    if passing.sum() > (most := kept.sum() + _FEWEST_ADDED):
        passing &= thresholds >= np.partition(thresholds[passing], -most)[-most]
    return passing
