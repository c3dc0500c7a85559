"""The fits of some of a layout's columns, as tests of terms and searches among them need."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, Ints
from regress.linalg.solution import Solution
from regress.linalg.sums import as_columns
from regress.progress import progress
from regress.tails import chi_squared_p_value


class Submodel(NamedTuple):
    """The fit of some columns."""

    columns: Ints
    solution: Solution  # on those columns alone
    deviance: float
    df_residual: float
    details: Any = None  # whatever else its estimator needs, to go on from it

    @property
    def rank(self) -> int:
        """The number of its columns that are not aliased."""
        return self.solution.rank


class Submodels(ABC):
    """Fits any of a layout's columns to the same rows."""

    headings: Sequence[str]  # of R's drop1(); the last two are those of `p_values`

    @property
    def depends_on_coding(self) -> bool:
        """Whether other contrasts would give another fit, as under a penalty on coefficients."""
        return False

    @property
    @abstractmethod
    def whole(self) -> Submodel:
        """The fit of all the columns."""

    @abstractmethod
    def solve(self, columns: Ints, near: Submodel | None = None) -> Submodel:
        """Fit some columns. A fit that is `near` may make that quicker."""

    @abstractmethod
    def drop_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        """Return the rank lost and the deviance gained without each group of a model's columns.

        The groups are positions among those columns.
        """

    @abstractmethod
    def add_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        """Return the rank gained and the deviance lost with each group of the other columns."""

    @abstractmethod
    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        """Return AIC as R's ``drop1`` has it, for a model's neighbours with `df` more columns."""

    @abstractmethod
    def p_values(self, model: Submodel, df: Floats, deviances: Floats) -> tuple[Floats, Floats]:
        """Return the statistic and the p-value that compare a model with each such neighbour."""

    def is_perfect(self, model: Submodel) -> bool:
        """Say whether a model leaves nothing by which to judge another."""
        return model.df_residual <= 0 or model.solution.is_perfect


class Refits(Submodels):
    """Submodels that are each fitted anew, and compared by likelihood ratios."""

    def drop_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        df, changes = self._neighbours(model, [np.delete(model.columns, group) for group in groups])
        return -df, changes

    def add_each(self, model: Submodel, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
        df, changes = self._neighbours(model, [np.union1d(model.columns, each) for each in groups])
        return df, -changes

    def p_values(self, model: Submodel, df: Floats, deviances: Floats) -> tuple[Floats, Floats]:
        statistics = np.abs(deviances - model.deviance)
        return statistics, np.where(df != 0, chi_squared_p_value(statistics, np.abs(df)), np.nan)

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
