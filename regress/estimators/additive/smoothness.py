"""Choose the smoothing parameters of an additive model.

Least squares reads its rows once. Another family starts from the choices for its working models,
and then has the outer iteration of Wood (2011): a whole fit for each step of Newton's method.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.design.bulk import bulk_of
from regress.design.layout import Layout
from regress.errors import DataError, counted, listing
from regress.estimators import search
from regress.estimators.additive.criteria import Criterion, Likelihood, Mismatch, Prediction
from regress.estimators.additive.dispersion import profile_of
from regress.estimators.additive.objective import SmoothObjective
from regress.estimators.additive.ridge import Quadratic, Ranges, Ridge
from regress.estimators.additive.surfaces import TOLERANCE, IteratedSurface, Local, Spot, Surface
from regress.estimators.glm.families import NegativeBinomial
from regress.estimators.glm.iteration import LARGE, Control, Optimum, is_moving, minimize
from regress.estimators.glm.theta import MOST_THETA, with_theta
from regress.linalg.arrays import Bools, Floats, column_norms

_SUBJECT = "the smoothness"
_GRID_STEP = 1.5  # a valley of a criterion is several times as wide
_PROMISING = 1.0  # a valley is explored if the grid puts it within this of the best
_MOST_ROUNDS = 100
_FARTHEST = 1e7  # a row farther out from the bulk moves as if it were separated
_FEW_ROWS = 1_000  # with no more, the working model may miss a valley
_WORKING_MODELS = 5
_LEAST_THETA = 1e-6
_ROUNDING = 1e-29  # of the response's squares: a deviance below this is rounding error
_PERFECT = 1e-24  # one below this has too few digits for a search
_CANCELLED = 1e-7  # and one below this has lost too many digits in cross-products

Minimum = search.Minimum[Spot]


class Choice(NamedTuple):
    """The smoothing parameters, and the fit that they give."""

    weights: Floats
    spot: Spot
    free: Bools  # marks those that the criterion chose, and that lie on no boundary


def diagonals_of(layout: Layout) -> Floats:
    """Return the diagonal of each penalty, over all the columns."""
    placed = [(term, root) for term in layout.terms for root in term.penalties]
    diagonals = np.zeros((len(placed), len(layout.names)))
    for diagonal, (term, root) in zip(diagonals, placed, strict=True):
        diagonal[term.start : term.stop] = np.einsum("ij,ij->j", root, root)
    return diagonals


def choose(
    objective: SmoothObjective, method: str, mean: float, control: Control, held: Floats | None
) -> Choice:
    """Minimize a criterion; over theta alone, if the smoothing parameters are `held`."""
    exact, diagonals = objective.family.is_least_squares, diagonals_of(objective.layout)
    point = objective.origin(mean) if exact and objective.layout.intercept else None
    whole = objective.quadratic(point)
    ranges = Ranges.of(diagonals, whole.triangle[objective.layout.intercept :])
    start = ranges.start if held is None else np.log(held)
    whole = objective.find_aliased(point, whole, np.exp(start) @ diagonals)
    if not exact:
        objective.penalty = objective.layout.penalty(np.exp(start))
        whole = objective.quadratic(point := _first_fit(objective, mean, control))
    point = np.append(whole.origin, 0) if point is None else point
    diagonals = diagonals[:, objective.columns]
    judge = _judge(objective, method, diagonals, whole)
    surface = Surface(judge, diagonals, Local(point, whole, objective.on_free_columns(whole)))
    lost = _lost_df(objective.layout) if held is None else np.full(len(start), np.nan)
    bounds = ranges.bounds if held is None else np.array([start, start])
    # With a coefficient for every row, only REML has no valley at the curve through all the points.
    is_wide = objective.rank >= objective.sample.tally.weighted_rows
    space = _Space(ranges, bounds, lost, explores=method == "REML" or not is_wide)
    try:
        if exact:
            found = _least_squares(objective, surface, space, start)
        else:
            # Prediction error has valleys at rough curves, which a smooth working model hides.
            starts = [start, ranges.first] if method == "GCV.Cp" else [start]
            found = _iterated(objective, surface, space, starts, control)
    except DataError:
        if space.explores or not np.isnan(lost).all():
            raise
        # The search has slid towards that curve, where the criterion is rounding error.
        raise through_all_rows(method, objective.sample.tally.weighted_rows) from None
    count = len(diagonals)
    weights = np.exp(found.parameters[:count])
    return Choice(weights, found.point, found.free[:count])


def through_all_rows(method: str, n: int) -> DataError:
    """Return the error for a fit that leaves no degrees of freedom."""
    return DataError(
        f"by {method}, the curves pass through all the {n:,} rows, and leave nothing to judge "
        'them by. Use method="REML", fewer terms, or a smaller k.'
    )


class _Space(NamedTuple):
    """Where a search may go."""

    ranges: Ranges
    bounds: Floats
    lost: Floats  # the df that each penalty is to take from its smooth; NaN if the criterion says
    explores: bool  # whether to look beyond the nearest valley

    def best(self, surface: Surface, start: Floats, more: Sequence[Floats] = ()) -> Minimum:
        """Descend; then again from any `more` starts, and any valley seen along an axis."""
        best = self.nearest(surface, start)
        for _ in range(len(start) * self.explores):
            others = []
            for other in (*more, *self._valleys(surface, best)):
                with suppress(DataError):
                    others.append(self.nearest(surface, other))
            rival = min(others, key=lambda each: each.point.value, default=best)
            if not rival.point.value < best.point.value - 1e-6:
                break
            best, more = rival, ()
        return best

    def nearest(self, surface: Surface, start: Floats) -> Minimum:
        """Descend. Smooths of a fixed df take turns with the others, since each moves the other."""
        count, bounds = len(self.lost), self.bounds.copy()
        fixed = np.flatnonzero(~np.isnan(self.lost))
        found: Minimum | None = None
        for _ in range(_MOST_ROUNDS):
            if len(fixed):
                local = found.point.local if found else surface.local
                matched = self._matched(surface, local.quadratic, start[:count])[fixed]
                if found and np.abs(matched - start[fixed]).max() < 1e-6:
                    return found
                bounds[:, fixed] = matched
            found = search.minimize(
                surface, start, lower=bounds[0], upper=bounds[1], subject=_SUBJECT
            )
            if not len(fixed):
                return found
            start = found.parameters
        raise DataError("no smoothness gives each smooth the df that it asks for. Give fewer df.")

    def _matched(self, surface: Surface, quadratic: Quadratic, rho: Floats) -> Floats:
        lower, upper = np.where(np.isnan(self.lost), rho, self.bounds[:, : len(rho)])

        def mismatch(at: Floats) -> Mismatch:
            return Mismatch(self.lost, surface.ridge(quadratic, at))

        found = search.minimize(mismatch, rho, lower=lower, upper=upper, subject=_SUBJECT)
        if found.point.value > 1e-6:
            raise DataError("the data cannot give a smooth the df that it asks for. Give fewer.")
        return found.parameters

    def _valleys(self, surface: Surface, best: Minimum) -> Iterator[Floats]:
        at, local, level = best.parameters, best.point.local, best.point.value
        for j in np.flatnonzero(
            np.isnan(self.lost) & (np.ptp(self.bounds, axis=0) > 0)[: len(self.lost)]
        ):
            grid = np.arange(self.ranges.first[j] - 2, self.ranges.last[j] + 4, _GRID_STEP)
            grid = np.append(grid, self.bounds[1, j])
            grid = np.sort(np.append(grid[np.abs(grid - at[j]) > _GRID_STEP / 2], at[j]))
            points = np.where(np.arange(len(at)) == j, grid[:, None], at)
            values = [
                level if each[j] == at[j] else surface.near(local, each).value for each in points
            ]
            padded = np.array([math.inf, *values, math.inf])
            lowest = padded[1:-1] < np.minimum(padded[:-2], padded[2:]) - 1e-6
            yield from points[lowest & (padded[1:-1] < level + _PROMISING) & (grid != at[j])]


def _least_squares(
    objective: SmoothObjective, surface: Surface, space: _Space, start: Floats
) -> Minimum:
    """A fit that leaves next to nothing is found again from its residuals, for their digits."""
    response, stiffest = surface.local.whole.triangle[:, -1], space.bounds[1]
    spread = float(response[objective.layout.intercept :] @ response[objective.layout.intercept :])

    def was_refined(ridge: Ridge) -> bool:
        if cancelled := ridge.loss <= _CANCELLED * spread:
            surface.local = _local_at(objective, objective.point_with(ridge.coefficients))
        return cancelled

    if was_refined(surface.ridge(surface.local.quadratic, stiffest)):
        left = surface.ridge(surface.local.quadratic, stiffest).loss
        if left <= _PERFECT * (response @ response):  # nothing is left for a curve to fit
            lower = np.where(np.isnan(space.lost), stiffest, space.bounds[0])
            space = space._replace(bounds=np.array([lower, stiffest]))
        return space.best(surface, start)
    found = space.best(surface, start)
    return (
        space.best(surface, found.parameters) if was_refined(found.point.criterion.ridge) else found
    )


def _iterated(
    objective: SmoothObjective,
    surface: Surface,
    space: _Space,
    starts: Sequence[Floats],
    control: Control,
) -> Minimum:
    """Descend from the working model's choice; and with few rows, from all the `starts` too."""
    start = starts[0]
    is_small = objective.sample.tally.rows <= _FEW_ROWS and np.ptp(space.bounds, 0).any()
    with suppress(DataError):  # it is only a start
        for _ in range(_WORKING_MODELS):
            start, point, _ = space.nearest(surface, start)
            if is_small or not _stepped(objective, surface, start, point.criterion.ridge):
                break
    if (theta := objective.family.theta) is not None:
        limits = np.log([[_LEAST_THETA], [MOST_THETA]])
        space = space._replace(bounds=np.hstack([space.bounds, limits]))
        start = np.append(start, math.log(min(theta, 1e-3 * MOST_THETA)))
    more = [np.append(each, start[len(each) :]) for each in starts if is_small]
    found = space.best(IteratedSurface(surface, objective, control), start, more)
    if theta is not None:
        is_poisson = found.parameters[-1] == space.bounds[1, -1]
        theta = math.inf if is_poisson else found.point.local.theta
        objective.family = replace(objective.family, theta=theta)
    return found


def _stepped(objective: SmoothObjective, surface: Surface, rho: Floats, ridge: Ridge) -> bool:
    """Move the working model to its own solution, if that gains: Gu's (1992) iteration."""
    objective.penalty = objective.layout.penalty(np.exp(rho))
    before, point = objective.at(surface.local.point).loss, objective.point_with(ridge.coefficients)
    if gains := ridge.loss < before * (1 - TOLERANCE) and objective.at(point).loss < before:
        surface.local = _local_at(objective, point)
    return gains


def _local_at(objective: SmoothObjective, point: Floats) -> Local:
    whole = objective.quadratic(point)
    return Local(point, whole, objective.on_free_columns(whole))


def _judge(
    objective: SmoothObjective, method: str, diagonals: Floats, whole: Quadratic
) -> Callable[[Ridge], Criterion]:
    family, n = objective.family, objective.sample.tally.weighted_rows
    unpenalized = int((~diagonals.any(axis=0)).sum())
    if unpenalized >= n:
        raise DataError(
            f"the model has {counted(n, 'row')}, and at least as many coefficients that no penalty "
            "holds. Leave out some terms."
        )
    floor = _ROUNDING * float(whole.triangle[:, -1] @ whole.triangle[:, -1]) or 1e-150
    if method == "GCV.Cp":
        return partial(Prediction, n, not family.has_dispersion, floor)
    profile = profile_of(family, objective.sample, unpenalized * (method == "REML"), floor)
    assert objective.shift is not None
    return partial(
        Likelihood, profile, objective.shift[objective.columns] if method == "ML" else None
    )


def _lost_df(layout: Layout) -> Floats:
    wanted = [
        term.stop - term.start - term.smooth.df
        if term.smooth and term.smooth.df is not None
        else None
        for term in layout.terms
        for _ in term.penalties
    ]
    return np.array(wanted, dtype=float)


def _first_fit(objective: SmoothObjective, mean: float, control: Control) -> Floats:
    """Fit roughly, at the first smoothing parameters. No choice of them can end a separation."""
    is_sampled = objective.is_in_memory and objective.sample.size >= LARGE  # that fit will do
    rough = control._replace(tol=1e-3 if is_sampled else 1e-4, cautious=True)
    found = minimize(objective, mean, rough)
    if found and is_moving(objective, found.max_eta_change):
        found = minimize(objective, mean, control._replace(tol=1e-11, cautious=True))
        if found and is_moving(objective, found.max_eta_change):
            bulk_of(objective.layout, objective.sample, _FARTHEST)
            raise DataError(_separated(objective, found))
    if found and isinstance(objective.family, NegativeBinomial):
        found, _ = with_theta(objective, found, rough)
    if found is None:
        raise DataError(
            f"the fit did not converge in {counted(control.max_iter, 'iteration')}. If the "
            f"{objective.family.link.name} link cannot reach the responses, use another."
        )
    return found.before


def _separated(objective: SmoothObjective, found: Optimum) -> str:
    layout = objective.layout
    moves = np.abs(found.step.change) * column_norms(objective.quadratic(None).triangle)
    labels = [term.label for term in layout.terms if moves[term.columns].max() > 1e-3 * moves.max()]
    return (
        f"the data are separated by {listing(labels or layout.names[:1])}: some rows can be "
        "fitted perfectly, by estimates that are infinite whatever the smoothness. Merge rare "
        "levels, or leave those rows out; rg.glm() fits the limit."
    )
