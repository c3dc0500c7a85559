"""The best fit of an objective: its minimum, or the limit to which separated data send it."""

import math
from functools import partial
from typing import NamedTuple

from regress.design.bulk import bulk_of
from regress.estimators.glm.families import ResponseSummary
from regress.estimators.glm.iteration import Control, Optimum, is_moving, minimize
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.separation import Separation, find_separation


class Limit(NamedTuple):
    """The fit of the rows that are not separated, which is where the likelihood tends."""

    objective: Objective  # of those rows
    optimum: Optimum | None  # None if it was not found
    separation: Separation | None = None

    @property
    def deviance(self) -> float:
        """The deviance, without any penalty."""
        found = self.optimum
        return found.loss - self.objective.penalty_at(found.point) if found else math.nan

    @property
    def rank(self) -> int:
        """The rank of the columns on all the rows."""
        return int((~self.separation.aliased).sum()) if self.separation else self.objective.rank


def limit_of(objective: Objective, found: Optimum | None, control: Control) -> Limit:
    """Go on from the end of an iteration, or from its failure, unless it has come to rest."""
    if not is_moving(objective, found.max_eta_change if found else math.inf):
        return Limit(objective, found)
    bulk_of(objective.layout, objective.sample)  # a row too far out would pass for separated
    rest, separation = objective.sample, find_separation(objective)
    if separation is not None:
        rest = rest.through(partial(separation.others, objective.layout))
    remaining, mean = (
        objective.on(rest),
        rest.reduce(objective.family.look, ResponseSummary.merge).mean,
    )
    optimum = minimize(remaining, mean, control._replace(tol=control.tol / 1e3, until_still=True))
    if optimum is None and objective.family.of_counts:
        # A finite estimate may rest on rows whose weights all but vanish.
        remaining = objective.on(rest)
        remaining.family = objective.family.with_least_weight()
        optimum = minimize(remaining, mean, control._replace(tol=control.tol / 10))
    return Limit(remaining, optimum, separation)
