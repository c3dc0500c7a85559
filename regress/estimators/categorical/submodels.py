"""The submodels of a model of classes. Their deviances have limits even if the estimates do not."""

from functools import cached_property

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout
from regress.estimators.categorical.likelihood import Likelihood
from regress.estimators.categorical.separation import fit_columns
from regress.estimators.submodels import Refits, Submodel
from regress.linalg.arrays import Floats, Ints


class CategoricalSubmodels(Refits):
    """Degrees of freedom count parameters, of which a column may have several."""

    headings = ("Df", "Deviance", "AIC", "LRT", "Pr(>Chi)")

    def __init__(self, design: Design, layout: Layout, likelihood: Likelihood) -> None:
        self._design, self._layout, self._likelihood = design, layout, likelihood

    @cached_property
    def whole(self) -> Submodel:
        return self.solve(np.arange(len(self._layout.names)))

    def solve(self, columns: Ints, near: Submodel | None = None) -> Submodel:
        intercept, starts = bool(self._layout.intercept and 0 in columns[:1]), set(columns.tolist())
        layout = Layout.of([term for term in self._layout.terms if term.start in starts], intercept)
        with self._design.sample.checks_data_once():
            objective, optimum, _ = fit_columns(self._design, layout, self._likelihood)
        df = self._design.sample.tally.weighted_rows - len(objective.start)
        return Submodel(columns, objective.columns, optimum.deviance, df)

    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        return deviances + penalty * (self._likelihood.count(model.rank) + df)

    def is_perfect(self, model: Submodel) -> bool:
        return False
