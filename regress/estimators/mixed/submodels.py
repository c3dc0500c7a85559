"""The fits of some of the fixed columns, by ML, since those by REML cannot be compared."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from regress.estimators.mixed.criterion import Criterion, minimum
from regress.estimators.mixed.problem import MixedProblem
from regress.estimators.submodels import Submodel, Submodels
from regress.linalg.arrays import Floats, Ints
from regress.linalg.sums import as_columns
from regress.tails import chi_squared_p_value


class MixedSubmodels(Submodels):
    """Each has its own variances, and needs no rows."""

    headings = "Df", "AIC", "LRT", "Pr(>Chi)"

    def __init__(self, problem: MixedProblem) -> None:
        self._problem = problem
        self.others = problem.variance_count  # parameters beside the fixed effects

    @cached_property
    def whole(self) -> Submodel:
        return self._fitted(np.arange(self._problem.ordinary.width), self._problem)

    def solve(self, columns: Ints, near: Submodel | None = None) -> Submodel:
        return self._fitted(columns, self._problem.restricted(columns))

    def drop_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        others = (self.solve(np.delete(model.columns, group)) for group in groups)
        return as_columns([_gain(each, model) for each in others])

    def add_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        others = (self.solve(np.union1d(model.columns, group)) for group in groups)
        return as_columns([_gain(model, each) for each in others])

    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        return deviances + penalty * (model.rank + self.others + df)

    def p_values(self, model: Submodel, df: Floats, deviances: Floats) -> tuple[Floats, Floats]:
        statistics = np.where(df != 0, np.abs(deviances - model.deviance), np.nan)
        return statistics, chi_squared_p_value(statistics, np.abs(df))

    def _fitted(self, columns: Ints, problem: MixedProblem) -> Submodel:
        best = minimum(Criterion(problem, reml=False)).evaluation
        return Submodel(
            columns, best.solution, best.value, best.criterion.count - best.solution.rank
        )


def _gain(small: Submodel, large: Submodel) -> tuple[int, float]:
    df = large.rank - small.rank
    return df, max(small.deviance - large.deviance, 0) * (df > 0)
