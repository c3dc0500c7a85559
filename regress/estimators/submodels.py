"""The fits of some of a layout's columns, as tests of terms and searches among them need."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from regress.linalg.arrays import Floats, Ints
from regress.linalg.solution import Solution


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
