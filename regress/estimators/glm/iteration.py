"""Fisher scoring: R's iteration wherever that works, and a cautious one where it does not."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regress.design.sample import InMemorySample
from regress.estimators.glm.objective import Objective, Step
from regress.estimators.glm.passes import Evaluation
from regress.linalg.arrays import Floats
from regress.linalg.crossproducts import CrossProducts
from regress.progress import progress

LARGE = 100_000  # rows, from which a fit starts at that of a sample
_SHARE = 16  # one row in so many is in that sample
_ROWS_PER_COLUMN = 100
_MOST_HALVINGS = 40
_MOST_RISES = 2
_MOST_CHORDS = 4
_LEAST_TOL = 1e-13  # a deviance has no more digits
_ROUNDING = 1e-5  # and with huge counts, no more than these


class Control(NamedTuple):
    """When to stop."""

    max_iter: int = 100
    tol: float = 1e-8
    cautious: bool = False  # halve any step that raises the deviance
    until_still: bool = False  # go on while any linear predictor still moves
    by_prediction: bool = False  # trust the last step's decrement, and save the pass after it


class Optimum(NamedTuple):
    """Where an iteration stopped."""

    point: Floats
    loss: float  # the deviance, with any penalty
    before: Floats  # the point of the last solve
    solved: Evaluation  # the pass there
    step: Step
    iterations: int
    max_eta_change: float = 0.0  # of the last step, if it was measured
    pearson: float = math.nan


def minimize(
    objective: Objective, mean: float, control: Control, start: Floats | None = None
) -> Optimum | None:
    """Find the least deviance, given the response's `mean` and any coefficients to `start` from."""
    if start is None and (optimum := _from_a_sample(objective, control)):
        return optimum
    point = None if start is None else objective.shifted(start)
    optimum = descend(objective, point, objective.at(point), control)
    if optimum is None:
        with np.errstate(all="ignore"):
            point = objective.origin(mean)
        optimum = descend(objective, point, objective.at(point), control._replace(cautious=True))
    if optimum and (other := objective.better_start(optimum.loss)) is not None:
        return descend(objective, other, objective.at(other), control._replace(cautious=True))
    return optimum


def descend(
    objective: Objective,
    point: Floats | None,
    here: Evaluation,
    control: Control,
    constraint: Floats | None = None,
) -> Optimum | None:
    """Iterate from a point, leaving `constraint` @ point as it is; None if that fails."""
    rises, first, last = 0, here.loss, math.inf
    share = objective.share_of_tol if constraint is None else 1  # else only the loss is wanted
    if (tol := max(control.tol * share, _LEAST_TOL)) != control.tol:
        control = control._replace(tol=tol)
    with progress("iterations", 8) as advance, np.errstate(over="ignore", invalid="ignore"):
        for count in range(1, control.max_iter + 1):
            step = objective.step(here, point, constraint) if math.isfinite(here.loss) else None
            if step is None:
                return None
            bar = control.tol * (abs(here.loss) + 0.1)
            if point is not None and control.by_prediction and step.decrement < bar:
                return Optimum(
                    point + step.change, here.loss - step.decrement, point, here, step, count
                )
            slow, last = control.cautious and step.decrement > max(last / 4, bar), step.decrement
            if slow and point is not None and objective.family.gains_by_newton:
                return _by_newton(objective, point, control, constraint, count)
            if (taken := _take(objective, point, here, step, bar, control.cautious)) is None:
                return None
            target, there = taken
            if point is not None:
                first = max(first, here.loss)
                if _has_converged(objective, here.loss, step, there, first, control):
                    return Optimum(
                        target,
                        there.loss,
                        point,
                        here,
                        step,
                        count,
                        there.max_eta_change,
                        there.pearson,
                    )
                if (rises := rises + (there.loss > here.loss + bar)) > _MOST_RISES:
                    return None
            point, here = target, objective.at(target) if there.equations is None else there
            advance(1)
    return None


def _by_newton(
    objective: Objective, point: Floats, control: Control, constraint: Floats | None, done: int
) -> Optimum | None:
    """Go on with the observed information, where the expected is a poor guide to it."""
    fisher = objective.family
    objective.family = replace(fisher, observed=True)
    try:
        more = control._replace(max_iter=control.max_iter - done + 1, tol=min(control.tol, 1e-10))
        found = descend(objective, point, objective.at(point), more, constraint)
    finally:
        objective.family = fisher
    if found is None:
        return None
    # The standard errors are Fisher's, so the last solve is too.
    here = objective.at(found.point, found.point)
    if (step := objective.step(here, found.point, constraint)) is None:
        return None
    max_eta_change = objective.at(found.point + step.change, found.point, "nothing").max_eta_change
    count = done + found.iterations - 1
    return Optimum(
        found.point, found.loss, found.point, here, step, count, max_eta_change, here.pearson
    )


def _take(
    objective: Objective,
    point: Floats | None,
    here: Evaluation,
    step: Step,
    bar: float,
    cautious: bool,
) -> tuple[Floats, Evaluation] | None:
    """Take a step, halved until its means are in range. Near the end, measure its length too."""
    if point is None:
        return step.change, objective.at(step.change)
    before = point if step.decrement < 100 * bar else None
    last = objective.is_in_memory and step.decrement < bar
    rise = _ROUNDING * abs(here.loss) if step.decrement < bar / 1e3 else bar / 100
    for halvings in range(_MOST_HALVINGS):
        target = point + step.change / 2**halvings
        there = objective.at(target, before, "nothing" if last else None)
        if there.loss < (here.loss + max(rise, bar / 100) if cautious else math.inf):
            return target, there._replace(max_eta_change=there.max_eta_change * 2**halvings)
    return None


def _has_converged(
    objective: Objective, old: float, step: Step, new: Evaluation, first: float, control: Control
) -> bool:
    change, family = abs(new.loss - old), objective.family
    bar = control.tol * (abs(new.loss) + 0.1)
    if step.decrement < bar / 1e3 and change < _ROUNDING * abs(new.loss):
        change = min(change, step.decrement)  # with huge counts, the rest is rounding error
    if not (new.max_eta_change < math.inf and change < bar):
        return False
    if is_moving(objective, new.max_eta_change):
        return not control.until_still
    # R's rule stops too soon when the units of the response or the weights make the deviance tiny.
    return (
        not family.has_dispersion
        or change <= 1e3 * control.tol * new.loss + 1e-22 * first
        or new.max_eta_change == 0
    )


def is_moving(objective: Objective, max_eta_change: float) -> bool:
    """Say whether a last step was too long to prove that the estimates are finite.

    After a solve, the weighted residuals are orthogonal to the columns. If no row at a limit has
    seen its residual change sign, then no direction can move all those rows towards their limits.
    """
    link = objective.family.link
    moving = objective.lost_rank or not max_eta_change < link.still
    return moving and link.limits[0] == 0 and not objective.has_minimum


def _from_a_sample(objective: Objective, control: Control) -> Optimum | None:
    """Start a large fit from that of a sample, whose cross-products also serve for the first steps.

    If the sample has full rank and finite estimates, then so has the whole.
    """
    rows, width = objective.sample.in_memory, len(objective.layout.names)
    if (
        rows is None
        or rows.n < LARGE
        or objective.layout.absorbs
        or 4 * (size := max(rows.n // _SHARE, _ROWS_PER_COLUMN * width)) > rows.n
    ):
        return None
    at = (np.arange(size) + np.random.default_rng(0).random(size)) * (rows.n / size)
    small = objective.on(InMemorySample(rows.take(at.astype(np.intp))))
    if objective.penalty is not None:
        small.penalty = objective.penalty * math.sqrt(size / rows.n)
    found = descend(small, None, small.at(None), control._replace(max_iter=12, tol=1e-5))
    if found is None or is_moving(small, found.max_eta_change) or small.free is not None:
        return None
    objective.shift, point = small.shift, found.point
    # With smooths, most of any pass goes on making the columns, so that none is cheap.
    if isinstance(products := found.solved.equations, CrossProducts) and small.penalty is None:
        point = _chords(objective, point, products.gram * (rows.n / size), control)
    quick = control._replace(cautious=True, by_prediction=not objective.family.has_dispersion)
    return descend(objective, point, objective.at(point), quick)


def _chords(objective: Objective, point: Floats, gram: Floats, control: Control) -> Floats:
    """Step with fixed cross-products, for as long as that gains much on each cheap pass."""
    last, best = math.inf, point
    for _ in range(_MOST_CHORDS):
        here = objective.at(point, gather="gradient")
        if not math.isfinite(here.loss):
            return best
        gram[:, -1] = here.equations
        step = objective.step(here._replace(equations=CrossProducts(gram, gram[0])), point)
        if step is None or not step.decrement < last:
            return best
        # The next decrement shrinks about as much again.
        done = last < math.inf and step.decrement**2 / last < control.tol * here.loss / 4
        if done or step.decrement > last / 20:
            return point + step.change
        last, best, point = step.decrement, point, point + step.change
    return point
