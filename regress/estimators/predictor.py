"""What a fit sends to its rows, to compute a result for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.errors import RegressError
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimability import Estimability
from regress.estimators.links import IDENTITY, InverseLink
from regress.estimators.parameters import Parameters
from regress.linalg.arrays import Bools, Floats
from regress.linalg.blocks import products, times
from regress.linalg.coefficients import Coefficients
from regress.linalg.sweep import Sweep

# The methods of a predictor that give a number for each row.
RowResult = Literal[
    "linear", "fitted", "residuals", "pearson_residuals", "deviance_residuals", "working_residuals",
    "leverage",
]  # fmt: skip


class Basis(NamedTuple):
    """The map from a row's columns to its coordinates q, which are orthonormal over the fit."""

    layout: Layout
    shift: Floats
    matrix: Floats  # q is ([X, y] - shift) times this

    def blocks(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        """Yield the weighted coordinates of some rows, with shape (rank, rows)."""
        return products(rows.matrix(self.layout), self.shift, self.matrix, weighted=True)


@dataclass(frozen=True, eq=False)
class Predictor:
    """The coefficients and layout needed to compute a fitted value."""

    parameters: Parameters
    estimates: Coefficients
    link: InverseLink = IDENTITY
    saturated: bool = False  # with no residual degrees of freedom, the residuals are exactly zero
    absorbed: Absorbed | None = None
    sweep: Sweep | None = None  # of the `working` rows

    synonyms: ClassVar[Mapping[RowResult, RowResult]] = {"deviance_residuals": "pearson_residuals"}

    @property
    def layout(self) -> Layout:
        """The columns that the coefficients multiply."""
        return self.parameters.layout

    @cached_property
    def basis(self) -> Basis:
        """The coordinates of the `working` rows, in which leverages and sandwiches are computed."""
        estimates, layout = self.estimates, self.layout.swept(self.sweep)
        return Basis(layout, estimates.shift, estimates.padded(estimates.shifted_root, extra=1))

    @property
    def shift(self) -> Floats:
        """What is taken from the columns as they stand, before they are multiplied."""
        if self.parameters.columns is not None:
            return np.zeros(len(self.layout.names) + 1)
        return (self.absorbed or self.estimates).shift

    @property
    def coefficients(self) -> Floats:
        """What multiplies each shifted column of [X, y]; with several equations, in each."""
        estimates = self.estimates
        return self.parameters.by_column(estimates.padded(estimates.shifted_coefficients, extra=1))

    def estimability_codes(self, estimability: Estimability, rows: Rows) -> Floats:
        """Return zero for each row whose mean the fit determines, and else NaN or an infinity."""
        return estimability.of_rows(self.layout, self.shift, rows)

    def limit_codes(self, linear: Floats, columns: Floats) -> Floats | float:
        """Return NaN for each row of [X, y] whose equations leave the means open."""
        return 0.0

    def lacks_error(self, linear: Floats) -> Bools:
        """Mark the means that are unknown, or at a limit."""
        return ~np.isfinite(linear)

    def working(self, rows: Rows) -> Rows:
        """Return the rows as the last least-squares solve saw them."""
        return rows

    def linear(self, rows: Rows) -> Floats:
        """Return the linear predictor, with any offset and any effects of the rows' groups."""
        shift = self.shift
        linear = times(rows.matrix(self.layout), shift, self.coefficients)
        first = linear if linear.ndim == 1 else linear[:, 0]
        first += shift[-1] if rows.offset is None else shift[-1] + rows.offset
        if self.absorbed is not None:
            rows.add_effects(first, self.absorbed.level_effects)
        return linear

    def gradients(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of the gradient of `linear`: equations by coordinates by rows."""
        root = self.parameters.by_column(self.basis.matrix)
        shape = self.parameters.count_of_equations, root.shape[-1]
        right = root.reshape(len(root), shape[0] * shape[1])
        for at, block in products(rows.matrix(self.layout), self.shift, right):
            yield at, block.reshape(*shape, block.shape[1])

    def other_slope(self, rows: Rows, key: str) -> Floats | float:
        """Return any slope of `linear` beside the layout's, for rows with a variable's tangent."""
        return 0.0

    def other_variance(self, rows: Rows) -> Floats | None:
        """Return any variance of `linear` that its gradient leaves out, as of random effects."""
        return None

    def unknown_variance(self, rows: Rows) -> Floats | float:
        """Return what a new response varies by beside its own noise, as in a new group."""
        return 0.0

    def interval_df(self, rows: Rows, weights: Floats | float | None) -> Floats | None:
        """Return the df of each mean, or with `weights` of a new response; None for the fit's."""
        return None

    def fitted(self, rows: Rows) -> Floats:
        """Return the mean response."""
        return self.link.mean(self.linear(rows))

    def working_residuals(self, rows: Rows) -> Floats:
        """Return the residuals of the last least-squares solve, without its weights."""
        matrix = self.working(rows).matrix(self.layout)
        residuals = times(matrix, self.shift, self.estimates.residual_vector())
        if self.absorbed is not None:
            rows.add_effects(residuals, [-each for each in self.absorbed.level_effects])
        if self.saturated:
            residuals[slice(None) if rows.counted is None else rows.counted] = 0
        return residuals

    def residuals(self, rows: Rows) -> Floats:
        """Return the response less its mean."""
        if self.link.classes:
            raise RegressError("the response is a class, and has no residuals. Use predict().")
        return self.working_residuals(rows) if self.link.is_identity else rows.y - self.fitted(rows)

    def pearson_residuals(self, rows: Rows) -> Floats:
        """Return the residuals on the scale on which their variance is constant."""
        residuals = self.residuals(rows)
        return residuals if rows.weights is None else residuals * np.sqrt(rows.weights)

    def deviance_residuals(self, rows: Rows) -> Floats:
        """Return the signed root of each row's part of the deviance."""
        return self.pearson_residuals(rows)

    def leverage(self, rows: Rows) -> Floats:
        """Return the diagonal of the hat matrix."""
        leverage = np.empty(rows.n)
        for at, coordinates in self.basis.blocks(self.working(rows)):
            np.einsum("ij,ij->j", coordinates, coordinates, out=leverage[at])
        return capped(leverage)


def capped(leverage: Floats) -> Floats:
    """Take a leverage within rounding of one as one."""
    leverage[leverage > 1 - 1e-10] = 1
    return leverage
