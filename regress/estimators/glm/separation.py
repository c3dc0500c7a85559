"""Separation: a direction in which the likelihood rises for ever, so that no estimate exists.

Such a direction moves some rows at a limit (y = 0, say) towards it, and moves no row otherwise.
Starting from all the directions that move no other row, repeat: find the one with the widest
margin over a pool of rows; add to the pool the rows that it fails; and if the pool shows that some
rows cannot move without others moving back, keep only the directions that leave those still.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.solving import least_squares
from regress.estimators.estimability import Estimability, estimability_of
from regress.estimators.glm.iteration import Optimum
from regress.estimators.glm.objective import Objective
from regress.linalg.arrays import Bools, Floats, column_norms, orthonormal
from regress.linalg.blocks import products
from regress.linalg.solution import Solution

_ROUNDING = 1e-7  # a row that moves by less, for its length, is still
_LEAST_MARGIN = 1e-9
_FEWEST_POOLED = 400

Sides = Callable[[Rows], Floats]


class Separation(NamedTuple):
    """What is infinite in a fit. Its probes are for [X, y] - shift."""

    estimability: Estimability
    shift: Floats
    direction: Floats  # of the coefficients: 1 or -1 times a size, or zero if one is finite
    aliased: Bools  # on all the rows

    def about(self, shift: Floats) -> "Separation":
        """Return the same for another shift, which only a model with an intercept has."""
        probes = self.estimability.probes.copy()
        probes[0] += (shift - self.shift) @ probes
        return self._replace(estimability=self.estimability._replace(probes=probes), shift=shift)

    def is_separated(self, layout: Layout, rows: Rows) -> Bools:
        """Say which rows have an infinite linear predictor."""
        return self.estimability.of_rows(layout, self.shift, rows, conventional=True) != 0

    def others(self, layout: Layout, rows: Rows) -> Rows:
        """Return the rows that are not separated."""
        return rows.take(np.flatnonzero(~self.is_separated(layout, rows)))


def find_separation(objective: Objective, guide: Optimum | None) -> Separation | None:
    """Return the directions that separate all the rows that can be; None if there are none.

    A `guide` confines the search to the rows that its last step moved, or had all but fitted.
    """
    sides: Sides = partial(drifting_sides, objective, guide and (guide.point, guide.before), 1e-6)
    base = least_squares(objective.spec, objective.layout, objective.sample, rough=True)
    basis, pool = _moving_no_others(objective, base, sides), np.empty((0, base.rank))
    # In these coordinates, whatever the units, a typical row has about this length.
    still = (
        _ROUNDING
        * np.sqrt(base.rank / objective.sample.tally.weighted_rows)
        * _unit(objective, base)
    )
    direction, margin = np.ones(basis.shape[1]), np.inf
    while basis.shape[1]:
        right = base.padded(base.inverse @ basis, extra=1)
        task = partial(
            _worst_rows, objective.layout, base.shift, right, sides, direction, margin, still
        )
        failed = objective.sample.fold(task, lambda a, b: np.vstack([a, b]))
        if not len(failed):
            return _described(objective, base, basis, direction, still) if len(pool) else None
        pool = np.vstack([pool, failed @ basis.T])
        basis, direction, margin = _widest_margin(pool, basis, still)
    return None


def _unit(objective: Objective, base: Solution) -> float:
    """Return one over the root of a typical weight."""
    weight = (
        base.triangle[0, 0] ** 2 / objective.sample.tally.weighted_rows if base.intercept else 1.0
    )
    return float(weight**-0.5)


def drifting_sides(
    objective: Objective, points: tuple[Floats, Floats] | None, near: float, rows: Rows
) -> Floats:
    """Return the way in which each row may move; zero if it may not, or has no weight.

    With two `points`, only a row may that moved between them, or is `near` its limit.
    """
    family = objective.family
    sides = (
        family.sides(rows.y) if rows.weights is None else family.sides(rows.y) * (rows.weights > 0)
    )
    if points is None:
        return sides
    eta, before = (objective.linear(point, rows) for point in points)
    mean = family.link.mean(rows.plus_offset(eta))
    return sides * (
        (sides * (eta - before) > family.link.still / 10) | (np.abs(rows.y - mean) < near)
    )


def _moving_no_others(objective: Objective, base: Solution, sides: Sides) -> Floats:
    """Return an orthonormal basis, in the coordinates of `base`, of what the fixed rows allow."""
    fixed = least_squares(
        objective.spec,
        objective.layout,
        objective.sample.through(partial(_fixed, sides)),
        rough=True,
    )
    directions = fixed.padded(-fixed.dependence)
    directions[fixed.aliased] = np.eye(fixed.width - fixed.rank)
    directions = directions[:, ~base.aliased[fixed.aliased]]
    directions[0] += (base.shift - fixed.shift)[:-1] @ directions
    return orthonormal(base.triangle @ directions)


def _fixed(sides: Sides, rows: Rows) -> Rows:
    fixed = sides(rows) == 0
    return rows.regressing(
        None, 1.0 * (fixed if rows.weights is None else fixed & (rows.weights > 0))
    )


def _worst_rows(
    layout: Layout,
    shift: Floats,
    right: Floats,
    sides: Sides,
    direction: Floats,
    margin: float,
    still: float,
    rows: Rows,
) -> Floats:
    """Return the coordinates of a few distinct rows that `direction` moves under `margin`."""
    signs = sides(rows)
    worst = np.empty((0, len(direction)))
    most = max(_FEWEST_POOLED, 4 * len(direction))
    marks = np.random.default_rng(0).normal(size=len(direction)) / still * 1e-3
    for at, coordinates in products(rows.matrix(layout), shift, right):
        coordinates *= signs[at]
        lengths = column_norms(coordinates) if len(coordinates) > 1 else np.abs(coordinates[0])
        fails = (lengths > still) & (
            direction @ coordinates < 0.999 * margin * np.maximum(lengths, still)
        )
        worst = np.vstack([worst, coordinates[:, fails].T])
        worst = worst[np.unique(np.round(worst @ marks), return_index=True)[1]]
        worst = worst[np.argsort(worst @ direction / column_norms(worst.T))[:most]]
    return worst


def _widest_margin(pool: Floats, basis: Floats, still: float) -> tuple[Floats, Floats, float]:
    """Narrow a basis until some direction in it moves every row of the pool that moves at all.

    The nearest point to zero in the hull of the rows gives the direction with the widest margin. If
    zero is in the hull, the rows that enclose it cannot move (Gordan's theorem).
    """
    from scipy.optimize import nnls  # slow to import

    while basis.shape[1]:
        rows = pool @ basis
        lengths = column_norms(rows.T)
        if not len(rows := rows[lengths > still] / lengths[lengths > still, None]):
            return basis, np.ones(basis.shape[1]), np.inf
        system = np.vstack([rows.T, np.ones(len(rows))])
        shares = nnls(system, np.eye(len(system))[-1], maxiter=30 * len(rows))[0]
        direction = shares @ rows
        direction /= np.linalg.norm(direction) or 1
        if (margin := float((rows @ direction).min())) > _LEAST_MARGIN:
            return basis, direction, margin
        _, sizes, turned = np.linalg.svd(rows[shares > _ROUNDING * shares.max()])
        basis = basis @ turned[np.count_nonzero(sizes > _ROUNDING) :].T
    return basis, np.empty(0), np.inf


def _described(
    objective: Objective, base: Solution, basis: Floats, direction: Floats, still: float
) -> Separation:
    mixture = np.random.default_rng(0).uniform(1, 2, basis.shape[1]) * 2 / still
    moves = base.padded(base.inverse @ basis @ np.array([mixture, direction]).T, extra=1)
    aliasing = estimability_of(base, objective.sample.tally)
    reach = base.root @ basis / base.unscaled_errors[:, None]
    sizes = reach @ direction
    signs = np.where(column_norms(reach.T) > _ROUNDING, np.where(sizes < -1e-12, -1, 1), 0)
    return Separation(
        aliasing._replace(probes=np.hstack([aliasing.probes, moves])),
        base.shift,
        base.padded(signs * np.maximum(np.abs(sizes), 1e-12) * base.unscaled_errors),
        base.aliased,
    )
