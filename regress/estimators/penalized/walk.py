"""Walk down the lambdas of data with far more columns than rows, with all the folds in step.

Each step starts where the last two point, which gets most of the active columns right. It is solved
for the columns that may be active, by the strong rule of Tibshirani et al. (2012), and then checked
for the rest.
"""

import numpy as np

from regress.estimators.links import Link
from regress.estimators.penalized.newton import Likelihood, Piece, Training
from regress.estimators.penalized.penalty import Scaled
from regress.linalg.active_set import minimize
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.quadratics import Weighted
from regress.progress import progress

_STRIDE = 0.8  # a longer step is made in several
_LEAST = 1e-4  # of the first lambda: below it, no steps are put in
_FEWEST_ADDED = 100


class Walk:
    """The piece has a row of weights for each set, which add up to one."""

    def __init__(self, piece: Piece, link: Link, scaled: Scaled, tolerance: float) -> None:
        self._piece, self._link, self._scaled, self._tolerance = piece, link, scaled, tolerance
        self._free = (scaled.lasso == 0).any(axis=0)
        self._reach = scaled.scales / np.where(self._free, np.inf, scaled.lasso)

    def down(self, lambdas: Floats, start: Floats) -> Floats:
        """Return points with shape (sets, lambdas, columns), from the solution at some lambda."""
        now = before = start * (self._scaled.scales > 0)
        entries = self._entries(now)
        points = np.empty((len(now), len(lambdas), len(start)))
        level = earlier = float(entries.max())
        least, at = _LEAST * level, 0
        with progress("lambdas", len(lambdas)) as advance:
            while at < len(lambdas):
                lam = lambdas[at] if level <= least else max(lambdas[at], _STRIDE * level)
                share = min((level - lam) / (earlier - level), 1) if earlier > level else 0
                guess = now + share * (now - before)
                guess *= guess * now > 0
                entries = self._step(guess, lam, entries, 2 * lam - level)
                before, now, earlier, level = now, guess, level, lam
                if lam == lambdas[at]:
                    points[:, at], at = now, at + 1
                    advance(1)
        return points

    def _step(self, points: Floats, lam: float, entries: Floats, bar: float) -> Floats:
        """Solve in place, first with the columns whose `entries` pass a bar; return new entries."""
        kept = self._free | points.any(axis=0)
        kept |= _highest(entries, bar, kept)
        while True:
            points[:, kept] = self._solve(np.flatnonzero(kept), lam, points[:, kept])
            entries = self._entries(points)
            if not (missed := _highest(entries, lam, kept)).any():
                return entries
            kept |= missed

    def _solve(self, columns: Ints, lam: float, starts: Floats) -> Floats:
        piece = self._piece._replace(columns=self._piece.columns[columns])
        scaled = Scaled(*(each[:, columns] for each in self._scaled))
        lambdas, scales = np.full(len(starts), lam), scaled.scales
        if self._link.name != "identity":
            training = Training(piece, 1, float((piece.weights @ piece.y).mean()))
            return Likelihood(training, self._link, scaled, self._tolerance).run(lambdas, starts)
        right = piece.pulls(self._link, 0 * starts) * scales
        problems = scaled.problems(np.arange(len(starts)), right, lambdas)
        matrices = Weighted(piece.columns, piece.weights, scales)
        return minimize(matrices, problems, scaled.of(starts)) * scales

    def _entries(self, points: Floats) -> Floats:
        """Return the lambda below which each column would enter, given these residuals."""
        pulls = self._piece.pulls(self._link, points)
        pulls *= self._reach
        return np.abs(pulls, out=pulls).max(axis=0)


def _highest(entries: Floats, bar: float, kept: Bools) -> Bools:
    """Mark the other columns that pass a bar, but not many more than are kept already."""
    passing = (entries > bar) & ~kept
    if passing.sum() > (most := kept.sum() + _FEWEST_ADDED):
        passing &= entries >= np.partition(entries[passing], -most)[-most]
    return passing
