"""The best fit of some classes: a minimum, or the limit to which separated data send it.

A row's chance rises with each of its *margins*: linear functions of the parameters, such as the log
odds of its class against a rival. A direction separates if it lowers no margin and raises some
(Albert and Anderson 1984). Those are the conditions of a binomial model with a success for each
margin, so the search is the GLM's.

The limit is kept as a point so far along that direction that each rival it beats has a chance of
exactly zero. Unlike infinities, that still tells the odds of two classes that run off together.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from regress.design.build import Design
from regress.design.computed import computed_layout, computed_rows
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.errors import DataError
from regress.estimators.categorical.likelihood import Likelihood, Objective, Whitening
from regress.estimators.categorical.newton import Optimum, minimize, warm_start
from regress.estimators.glm import objective as glm
from regress.estimators.glm.families import family_named
from regress.estimators.glm.separation import find_separation
from regress.linalg.arrays import Floats, Ints, orthonormal

_FAR = 250  # times a direction that raises each margin by 4 or more: beyond the underflow of exp
_LONGEST = 1e4  # of a margin's entries; only a row outside the `Bulk` has more


class Escape(NamedTuple):
    """The ways in which a point can run off, and those in which it cannot."""

    null: Floats  # orthonormal directions that move only the separated margins
    free: Floats  # the others
    probes: Floats  # a random mixture of the first, and the direction, as `Estimability` has them

    @property
    def far(self) -> Floats:
        """The move that takes a point to the limit."""
        return _FAR * self.probes[:, 1]


def fit_columns(
    design: Design, layout: Layout, likelihood: Likelihood
) -> tuple[Objective, Optimum, Escape | None]:
    """Return the `best_fit` of a layout, after the objective whose coordinates served for it."""
    objective = Objective.of(design, layout, likelihood)
    if optimum := minimize(objective, warm_start(objective)):
        return objective, optimum, None
    robust = objective.for_bulk()
    return (robust, *best_fit(robust)) if robust else (objective, *_limit(objective))


def best_fit(objective: Objective) -> tuple[Optimum, Escape | None]:
    """Return the minimum or the limit, with any way in which it runs off."""
    optimum = minimize(objective, warm_start(objective))
    return (optimum, None) if optimum else _limit(objective)


def _limit(objective: Objective) -> tuple[Optimum, Escape | None]:
    escape = find_escape(objective, np.eye(len(objective.start)))
    start, free = (objective.start + escape.far, escape.free) if escape else (objective.start, None)
    if optimum := minimize(objective, start, free, exists=True):
        return optimum, escape
    raise DataError(
        "the fit did not converge. Look for extreme values in the predictors or the offset."
    )


def find_escape(objective: Objective, among: Floats) -> Escape | None:
    """Search some orthonormal directions for those that separate."""
    if not (width := among.shape[1]):
        return None
    # Mixed at random, no column is mere rounding error on some rows, which would pass for rank.
    among = among @ orthonormal(np.random.default_rng(0).normal(size=(width, width)))
    view = partial(_margin_rows, objective.likelihood, objective.whitening, among)
    layout, binomial = computed_layout(width), family_named("binomial", None)
    margins = glm.Objective(objective.design.spec, layout, objective.sample.through(view), binomial)
    if (separation := find_separation(margins)) is None:
        return None
    rest = margins.regression(partial(separation.others, layout))[0]
    null = -rest.padded(rest.dependence)
    null[rest.aliased] = np.eye(width - rest.rank)
    null = orthonormal(null)
    probes = null @ (null.T @ separation.estimability.probes[:-1, 1:])
    return Escape(among @ null, among @ null_space(null.T), among @ probes)


def _margin_rows(likelihood: Likelihood, whitening: Whitening, among: Floats, rows: Rows) -> Rows:
    owners, rivals = likelihood.rivals(rows.y.astype(np.intp))
    repeated = replace(rows, values={}, weights=None).take(owners)

    def columns_at(at: Ints) -> Floats:
        own = rows.take(owners[at])
        margins = likelihood.margins(whitening.whole(own), own.y.astype(np.intp), rivals[at])
        # Only its sign matters, and a vast margin's rounding error would pass for a move.
        return among.T @ margins / np.maximum(np.abs(margins).max(axis=0) / _LONGEST, 1)

    return computed_rows(repeated, among.shape[1], columns_at)
