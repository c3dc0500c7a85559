"""The fits of some of the fixed columns, by ML, since those by REML cannot be compared."""

from functools import cached_property

import numpy as np

from regress.estimators.mixed.criterion import Criterion, minimum
from regress.estimators.mixed.problem import MixedProblem
from regress.estimators.submodels import Refits, Submodel
from regress.linalg.arrays import Floats, Ints


class MixedSubmodels(Refits):
    """Each has its own variances, and needs no rows."""

    headings = "Df", "AIC", "LRT", "Pr(>Chi)"

    def __init__(self, problem: MixedProblem) -> None:
        self._problem = problem
        self.other_parameters = problem.variance_count  # beside the fixed effects

    @cached_property
    def whole(self) -> Submodel:
        return self._fitted(np.arange(self._problem.ordinary.width), self._problem)

    def solve(self, columns: Ints, near: Submodel | None = None) -> Submodel:
        return self._fitted(columns, self._problem.restricted(columns))

    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        return deviances + penalty * (model.rank + self.other_parameters + df)

    def _fitted(self, columns: Ints, problem: MixedProblem) -> Submodel:
        best = minimum(Criterion(problem, reml=False)).evaluation
        return Submodel(
            columns, best.solution, best.value, best.criterion.count - best.solution.rank
        )
