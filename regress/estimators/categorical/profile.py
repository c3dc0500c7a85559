"""Profile intervals: where the least deviance, with one coefficient held, has risen enough."""

import math

import numpy as np
from scipy.linalg import null_space

from regress.estimators.categorical.fit import CategoricalFit
from regress.estimators.categorical.likelihood import Objective
from regress.estimators.categorical.newton import Optimum, minimize
from regress.estimators.categorical.separation import Escape, find_escape, fit_columns
from regress.estimators.glm.profile import warn_of_lost_ends
from regress.linalg.arrays import Floats, Ints
from regress.progress import progress
from regress.tails import t_multiplier

_CLOSE = 1e-4  # on the scale of z; one more secant then leaves far less
_MOST_TRIALS = 60


def profile_intervals(fit: CategoricalFit, at: Ints, level: float) -> Floats:
    """Return the two ends for each coefficient."""
    fit.sample.need_passes('a profile interval, unlike method="wald",')
    ends, cutoff = np.empty((len(at), 2)), float(t_multiplier(level, math.inf))
    with progress("profile intervals", len(at)) as advance, fit.sample.checks_data_once():
        objective, optimum, escape = fit_columns(fit.design, fit.layout, fit.likelihood)
        combinations = fit.estimates.padded(objective.to_coefficients)
        for row, j in enumerate(at.tolist()):
            unit = float(np.linalg.norm(combinations[j]))
            profile = _Profile(objective, combinations[j] / unit, optimum.deviance, cutoff)
            if sign := 0 if fit.signs is None else fit.signs[j]:
                ends[row] = profile.from_infinity(sign)
            else:
                ends[row] = profile.around(optimum, escape)
            ends[row] *= unit
            advance(1)
    warn_of_lost_ends(fit, at, ends)
    return ends


class _Profile:
    """The least deviance as a function of `held` @ point, where `held` has length one."""

    def __init__(self, objective: Objective, held: Floats, least: float, cutoff: float) -> None:
        self.objective, self.held, self.least, self.cutoff = objective, held, least, cutoff
        self.free = null_space(held[None])

    def around(self, optimum: Optimum, escape: Escape | None) -> list[float]:
        """Return the interval of a finite estimate."""
        if escape:
            self.free = escape.free @ null_space((self.held @ escape.free)[None])
        along = self._along(optimum)
        error = max(float(along @ optimum.information @ along), 1e-4) ** -0.5
        return [self._end(optimum, side * self.cutoff * error) for side in (-1, 1)]

    def from_infinity(self, sign: float) -> list[float]:
        """Return that of an infinite one. Other rows may stay separated while it is held."""
        objective, start = self.objective, self.objective.start
        if math.isnan(sign):
            return [-math.inf, math.inf]
        if escape := find_escape(objective, self.free):
            start, self.free = start + escape.far, escape.free
            if np.abs(_least_moved(objective, escape, self.held)) < 1e-7:
                return [-math.inf, math.inf]
        found, step = minimize(objective, start, self.free, exists=True), sign
        for _ in range(_MOST_TRIALS):  # first go far enough towards infinity to be inside
            if found is None or self._root(found) < self.cutoff:
                break
            moved = self._moved(found, step)
            found, step = (moved, 2 * step) if moved else (found, step / 4)
        end = self._end(found, -sign) if found and self._root(found) < self.cutoff else math.nan
        return [end, math.inf] if sign > 0 else [-math.inf, end]

    def _end(self, inside: Optimum, step: float) -> float:
        """Go outwards from a point inside the interval, by secants within a bracket."""
        origin, last = float(self.held @ inside.point), (0.0, self._root(inside))
        low, high, length = 0.0, math.inf, 1.0
        for _ in range(_MOST_TRIALS):
            if (found := self._moved(inside, (length - low) * step)) is None:
                length = (low + length) / 2
                continue
            root = self._root(found)
            rise = root - last[1] or math.nan
            guess = length + (self.cutoff - root) * (length - last[0]) / rise
            if abs(root - self.cutoff) < _CLOSE * self.cutoff:
                return origin + guess * step
            if root < self.cutoff:
                low, inside = length, found
            else:
                high = length
            if not low < guess < min(high, 3 * length):
                guess = (low + high) / 2 if high < math.inf else 2 * length
            last, length = (length, root), guess
        return math.nan

    def _root(self, found: Optimum) -> float:
        return math.sqrt(max(found.deviance - self.least, 0))

    def _moved(self, found: Optimum, distance: float) -> Optimum | None:
        start = found.point + distance * self._along(found)
        return minimize(self.objective, start, self.free, exists=True)

    def _along(self, found: Optimum) -> Floats:
        """Return the least costly way to raise what is held by one."""
        free, pulled = self.free, self.free.T @ found.information
        return self.held - free @ np.linalg.lstsq(pulled @ free, pulled @ self.held, rcond=1e-12)[0]


def _least_moved(objective: Objective, escape: Escape, held: Floats) -> float:
    """Return the curvature along `held` that other moves cannot undo; zero if any value will do."""
    information = objective.at(objective.start + escape.far).information
    pulled = escape.free.T @ information
    undone = np.linalg.lstsq(pulled @ escape.free, pulled @ held, rcond=1e-12)[0] @ pulled @ held
    return float((held @ information @ held - undone) / objective.totals.mean())
