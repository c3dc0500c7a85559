"""Separation among absorbed effects, which are too many for the exact search.

Separated rows drift towards their limits by about one at each step, while all others come to rest.
A coefficient is infinite if only the rows that drift can estimate it. If none is, the fit is
already at its limit, but for some effects that are merely very large.
"""

from functools import partial

import numpy as np

from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.solving import swept_least_squares
from regress.estimators.absorbed import Absorbed
from regress.estimators.glm.iteration import Control, Optimum, descend, is_moving
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.passes import Part
from regress.estimators.glm.separation import Separation, drifting_sides
from regress.linalg.arrays import Floats
from regress.linalg.solution import Solution
from regress.linalg.sweep import Sweep

_FITTED = 1e-9  # a row this near its limit has too little weight to be moved


def find_drift(
    objective: Objective, optimum: Optimum, control: Control
) -> tuple[Optimum | None, Separation | None]:
    """Go on from a fit that still moves. Return it, and any coefficients' separation."""
    if _resting(objective, optimum.point, optimum.before)[0].rank == objective.rank:
        return optimum, None
    start = optimum.point
    last = descend(objective, start, objective.at(start), control._replace(tol=0, cautious=True))
    if last is None or not is_moving(objective, last.reach):
        return last, None
    rest, sweep = _resting(objective, last.point, start)
    if rest.rank == objective.rank:
        return last, None
    whole = _swept(objective, objective.sample)
    tally, width, drift = objective.sample.tally, rest.width + 1, last.point - start
    first, second = (
        Absorbed.of(own, solution, tally).estimability(solution, tally)
        for solution, own in (whole, (rest, sweep))
    )
    levels = first.by_level, second.by_level, objective.layout.by_factor(drift[width:])
    estimability = first._replace(
        probes=np.column_stack([first.probes, second.probes, drift[:width]]),
        by_level=[np.vstack(each) for each in zip(*levels, strict=True)],
    )
    aliased = whole[0].aliased
    moves = np.where(drift[: width - 1] == 0, 1e-12, drift[: width - 1])
    direction = np.where(rest.tied_to(rest.aliased & ~aliased), moves, 0)
    return last, Separation(estimability, sweep.shift, direction, aliased)


def _resting(objective: Objective, point: Floats, before: Floats) -> tuple[Solution, Sweep]:
    view = partial(_without_drifting, objective, point, before)
    return _swept(objective, objective.sample.through(view))


def _swept(objective: Objective, sample: Sample) -> tuple[Solution, Sweep]:
    solution, sweep = swept_least_squares(objective.spec, objective.layout, sample)
    assert sweep is not None
    assert objective.shift is not None
    return solution, sweep.about(objective.shift)


def _without_drifting(objective: Objective, point: Floats, before: Floats, rows: Rows) -> Rows:
    drifting = drifting_sides(objective, (point, before), _FITTED, rows) != 0
    return rows.regressing(None, Part(rows).weighted(1.0 - drifting))
