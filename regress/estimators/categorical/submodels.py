"""The submodels of a model of classes. Their deviances have limits even if the estimates do not."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout
from regress.estimators.categorical.likelihood import Likelihood
from regress.estimators.categorical.separation import fit_columns
from regress.estimators.submodels import Submodel, Submodels
from regress.linalg.arrays import Floats, Ints
from regress.linalg.sums import as_columns
from regress.progress import progress
from regress.tails import chi_squared_p_value


class CategoricalSubmodels(Submodels):
    """Each is a refit. Degrees of freedom count parameters, of which a column may have several."""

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

    def drop_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        df, changes = self._neighbours(model, [np.delete(model.columns, group) for group in groups])
        return -df, changes

    def add_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        df, changes = self._neighbours(model, [np.union1d(model.columns, each) for each in groups])
        return df, -changes

    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        return deviances + penalty * (self._likelihood.count(model.rank) + df)

    def p_values(self, model: Submodel, df: Floats, deviances: Floats) -> tuple[Floats, Floats]:
        statistics = np.abs(deviances - model.deviance)
        return statistics, np.where(df != 0, chi_squared_p_value(statistics, np.abs(df)), np.nan)

    def is_perfect(self, model: Submodel) -> bool:
        return False

    def _neighbours(self, model: Submodel, choices: Sequence[Ints]) -> tuple[Floats, Floats]:
        """Return the change in parameters and in deviance, for each choice of columns."""
        found = []
        with progress("refits", len(choices)) as advance:
            for columns in choices:
                other = model if len(columns) == len(model.columns) else self.solve(columns)
                df, change = model.df_residual - other.df_residual, other.deviance - model.deviance
                found.append((float(df), 0.0 if change * df >= 0 else change))
                advance(1)
        return as_columns(found)
