"""The results of a generalized linear model for each row."""

from dataclasses import dataclass

import numpy as np

from regress.design.rows import Rows
from regress.estimators.glm.family_fit import FamilyPredictor
from regress.estimators.glm.objective import linear_at
from regress.estimators.glm.passes import Part
from regress.estimators.glm.separation import Separation
from regress.linalg.arrays import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedPredictor(FamilyPredictor):
    """As in R, the working weights are those of the last solve, and the residuals are final."""

    before: Floats  # the point of the last solve
    separation: Separation | None

    def linear(self, rows: Rows) -> Floats:
        linear = super().linear(rows)
        if self.separation is None:
            return linear
        estimability = self.separation.estimability
        return linear + estimability.of_rows(self.layout, self.shift, rows, conventional=True)

    def working(self, rows: Rows) -> Rows:
        part, linear = Part(rows), self.linear(rows)
        before = linear_at(self.layout, self.shift, self.before, rows)
        response = linear + self._linearized(rows, linear).residuals
        response -= 0 if rows.offset is None else rows.offset
        with np.errstate(all="ignore"):
            weights = part.weighted(part.working(self.family, before).root ** 2)
        if self.separation is not None:
            response[np.isinf(linear)] = weights[np.isinf(linear)] = 0
        return rows.regressing(response, weights)
