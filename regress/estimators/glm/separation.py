"""Separation: a direction in which the likelihood rises for ever, so that no estimate exists.

Give each row a side s: 1 or -1 if only an infinite predictor fits it, and else 0. A direction d
separates the rows where s x'd > 0, if x'd = 0 in all the others (Albert and Anderson 1984). The
search takes nothing but weighted least squares, so it is the same for columns and absorbed effects.
With the rows divided into the *fixed* and the *candidates*, it repeats two steps:

1. Fix each candidate that no direction moves without moving a fixed row.
2. Minimize  sum over fixed rows of (x'd)²  +  sum over candidates of max(1 - s x'd, 0)²,
   by Newton's method for inequalities in least squares (Han 1980). A minimum of zero proves that
   d separates all the candidates. Otherwise the shortfalls are positive weights under which the
   rows that fall short sum to zero, so none of those can be separated (Gordan's theorem): fix them.
"""

import math
from collections.abc import Callable
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimability import BEYOND_ROUNDING, Estimability, estimability_of
from regress.estimators.glm.families import Family
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.passes import Part
from regress.linalg.arrays import Bools, Floats, quotient
from regress.linalg.solution import Solution
from regress.linalg.sweep import Sweep

_STILL = 1e-9  # a smaller move of a row is none, where a typical row moves by one
_ROUNDING = 1e-7  # the same for new rows, and for coefficients
_FIXED_WEIGHT = 100  # any will do; a large one takes fewer steps
_MOST_STEPS = 200

Sides = Callable[[Rows], Floats]  # zero for a fixed row


class Separation(NamedTuple):
    """What is infinite in a fit. Its probes are for [X, y] - shift."""

    estimability: Estimability
    shift: Floats
    direction: Floats  # of the coefficients: 1 or -1 times a size, zero if finite, NaN if open
    aliased: Bools  # on all the rows

    def about(self, shift: Floats) -> "Separation":
        """Return the same for another shift, which only a model with an intercept has."""
        if np.array_equal(shift, self.shift):
            return self
        probes = self.estimability.probes.copy()
        probes[0] += (shift - self.shift) @ probes
        return self._replace(estimability=self.estimability._replace(probes=probes), shift=shift)

    def is_separated(self, layout: Layout, rows: Rows) -> Bools:
        """Say which rows have an infinite linear predictor."""
        return self.estimability.of_rows(layout, self.shift, rows, conventional=True) != 0

    def others(self, layout: Layout, rows: Rows) -> Rows:
        """Return the rows that are not separated."""
        return rows.take(np.flatnonzero(~self.is_separated(layout, rows)))


class _Progress(NamedTuple):
    """How near a direction is to separating the candidates."""

    weight: float  # of the candidates
    shortfall: float  # the largest of 1 - s x'd among them
    stray: float  # the farthest that a fixed row moves

    def merge(self, other: "_Progress") -> "_Progress":
        return _Progress(self.weight + other.weight, *map(max, self[1:], other[1:]))


def find_separation(objective: Objective) -> Separation | None:
    """Return the directions that separate all the rows that can be; None if there are none.

    The rows of a penalty are fixed.
    """
    solution, sweep = objective.regression(_counted)
    sides: Sides = partial(_limits, objective.family)
    random = np.random.default_rng(0)
    for _ in range(_MOST_STEPS):
        null = _leaving_fixed_rows(objective, sides, _random_point(objective, solution, random))
        noise = 30 * _progress(objective, sides, null).stray
        sides = partial(_moved, objective, sides, null / max(noise, _STILL))
        direction, shortfall = _least_shortfall(objective, sides)
        if direction is None:
            return None
        if shortfall is None:
            null *= BEYOND_ROUNDING / max(noise, _ROUNDING)
            return _described(objective, solution, sweep, null, direction)
        sides = partial(_within, objective, sides, direction, shortfall / 100)
    return None


def _random_point(objective: Objective, solution: Solution, random: np.random.Generator) -> Floats:
    """Return a direction that moves a typical row by about one, whatever the columns' units."""
    size = math.sqrt(objective.sample.tally.weighted_rows / max(solution.rank, 1))
    columns = solution.inverse @ random.uniform(size, 2 * size, solution.rank)
    point = objective.shifted(np.zeros(solution.width))
    point[solution.kept] = columns
    point[solution.width + 1 :] = random.normal(size=sum(objective.layout.absorbs))
    return point


def _leaving_fixed_rows(objective: Objective, sides: Sides, point: Floats) -> Floats:
    """Return a direction less its fit on the fixed rows. A second solve refines the first."""
    for _ in range(2):
        view = partial(_fixed_rows, objective, sides, point)
        point = point + objective.point_of(*objective.regression(view, point))
    return point


def _least_shortfall(objective: Objective, sides: Sides) -> tuple[Floats | None, float | None]:
    """Return the minimum, with its largest shortfall: None if it separates all the candidates.

    Without candidates there is no minimum. Rows that are beyond their target keep a small weight,
    so that a step is unique and does not depend on how the model is written (Levenberg's damping).
    """
    point = objective.shifted(np.zeros(len(objective.layout.names)))
    if not (gain := (found := _progress(objective, sides, point)).weight):
        return None, None
    for _ in range(_MOST_STEPS):
        view = partial(_newton_rows, objective, sides, point, gain / found.weight / 100)
        step = objective.point_of(*objective.regression(view, point))
        length, loss, gain = _line_search(objective, sides, point, step)
        point = point + length * step
        found = _progress(objective, sides, point)
        if found.shortfall < 0.5 and found.stray < 1e-4:
            exact = _leaving_fixed_rows(objective, sides, point)
            if _progress(objective, sides, exact).shortfall < 0.6:
                return exact, None
        if not gain > 1e-11 * loss:
            break
    return point, found.shortfall


def _line_search(
    objective: Objective, sides: Sides, point: Floats, step: Floats
) -> tuple[float, float, float]:
    """Return the best length of a step, the loss there, and its fall from the start.

    It must be exact: a row that blocks the way counts in the next step only once it falls short.
    The loss is convex and piecewise quadratic, so Newton's method within a bracket ends on it.
    """
    back, here, ahead = (objective.penalty_at(point + t * step) for t in (-1, 0, 1))
    slope, bend = (ahead - back) / 4, (ahead + back) / 2 - here

    def along(t: float) -> Floats:
        rows = objective.sample.reduce(partial(_along, objective, sides, point, step, t), add)
        return rows + np.array([here + t * (2 * slope + t * bend), slope + t * bend, bend])

    first, low, high, length = along(0), 0.0, math.inf, 1.0
    for _ in range(_MOST_STEPS):
        loss, rate, curvature = along(length)
        low, high = (length, high) if rate < 0 else (low, length)
        if not abs(rate) > 1e-8 * abs(first[1]) or high - low < 1e-12 * length or first[1] >= 0:
            break
        length -= quotient(rate, curvature)
        if not low < length < high:
            length = min((low + high) / 2, 2 * low) if low else high / 8
    return length, loss, first[0] - loss


def _progress(objective: Objective, sides: Sides, point: Floats) -> _Progress:
    return objective.sample.reduce(partial(_progress_in, objective, sides, point), _Progress.merge)


def _described(
    objective: Objective, solution: Solution, sweep: Sweep | None, null: Floats, direction: Floats
) -> Separation:
    """Describe the limit, given a regression on all the rows and a random free direction."""
    tally, width, shift = objective.sample.tally, solution.width + 1, objective.shift
    assert shift is not None
    points = np.column_stack([null, direction * 5 * BEYOND_ROUNDING])
    coefficients = points[: width - 1].copy()
    if sweep is None:
        aliasing = estimability_of(solution, tally)
        coefficients[: solution.intercept] -= shift @ points
        points[: solution.intercept] += (solution.shift - shift) @ points
        shift = solution.shift
    else:
        aliasing = Absorbed.of(sweep, solution, tally).estimability(solution, tally)
    levels = zip(aliasing.by_level, objective.layout.by_factor(points[width:]), strict=True)
    estimability = aliasing._replace(
        probes=np.hstack([aliasing.probes, points[:width]]),
        by_level=[np.vstack([own, more.T]) for own, more in levels],
    )
    units = solution.unscaled_errors * math.sqrt(tally.weighted_rows)
    moves = coefficients[solution.kept] / units[:, None]
    codes = estimability.estimability_codes(np.column_stack([0 * units, moves]))
    sizes = np.sign(codes) * np.abs(moves[:, 1]) * units
    return Separation(estimability, shift, solution.padded(sizes), solution.aliased)


def _limits(family: Family, rows: Rows) -> Floats:
    return family.sides(rows.y) * _has_weight(rows)


def _moved(objective: Objective, sides: Sides, null: Floats, rows: Rows) -> Floats:
    return sides(rows) * (np.abs(objective.linear(null, rows)) > 1)


def _within(objective: Objective, sides: Sides, point: Floats, most: float, rows: Rows) -> Floats:
    own = sides(rows)
    return own * (1 - own * objective.linear(point, rows) < most)


def _has_weight(rows: Rows) -> Floats:
    return np.ones(rows.n) if rows.weights is None else (rows.weights > 0).astype(float)


def _counted(rows: Rows) -> Rows:
    return rows.regressing(None, _has_weight(rows))


def _fixed_rows(objective: Objective, sides: Sides, point: Floats, rows: Rows) -> Rows:
    return rows.regressing(-objective.linear(point, rows), _has_weight(rows) * (sides(rows) == 0))


def _newton_rows(
    objective: Objective, sides: Sides, point: Floats, damping: float, rows: Rows
) -> Rows:
    own, eta = sides(rows), objective.linear(point, rows)
    beyond = own * eta > 1 + 1e-6
    weights = np.where(beyond, damping / np.maximum(eta * eta, 1), np.where(own, 1, _FIXED_WEIGHT))
    return rows.regressing(np.where(beyond, 0, own - eta), Part(rows).weighted(weights))


def _along(
    objective: Objective, sides: Sides, point: Floats, step: Floats, length: float, rows: Rows
) -> Floats:
    """Return the loss at some length of a step, with half its first two derivatives."""
    own, move = sides(rows), objective.linear(step, rows)
    gap = own - objective.linear(point, rows) - length * move
    weights = Part(rows).weighted(np.where(own, own * gap > 0, _FIXED_WEIGHT))
    return np.array([gap * gap, -gap * move, move * move]) @ weights


def _progress_in(objective: Objective, sides: Sides, point: Floats, rows: Rows) -> _Progress:
    own, eta = sides(rows), objective.linear(point, rows)
    shortfall = (1 - own * eta)[own != 0].max(initial=-np.inf)
    stray = np.abs(eta * _has_weight(rows))[own == 0].max(initial=0)
    return _Progress(Part(rows).total(np.abs(own)), float(shortfall), float(stray))
