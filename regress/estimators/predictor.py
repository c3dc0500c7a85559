"""What a fit sends to its rows, to compute a result for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimability import Estimability
from regress.linalg.arrays import Floats
from regress.linalg.blocks import products, times
from regress.linalg.solution import Solution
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
    """The coefficients and layout needed to compute a fitted value, by least squares."""

    layout: Layout
    solution: Solution
    saturated: bool = False  # with no residual degrees of freedom, the residuals are exactly zero
    absorbed: Absorbed | None = None
    sweep: Sweep | None = None  # of the `working` rows

    synonyms: ClassVar[Mapping[RowResult, RowResult]] = {
        "linear": "fitted", "working_residuals": "residuals",
        "deviance_residuals": "pearson_residuals",
    }  # fmt: skip

    @cached_property
    def basis(self) -> Basis:
        """The coordinates of the `working` rows, in which leverages and sandwiches are computed."""
        solution = self.solution
        layout = self.layout.swept(self.sweep)
        return Basis(layout, solution.shift, solution.padded(solution.inverse, extra=1))

    @property
    def shift(self) -> Floats:
        """What is taken from the columns as they stand, before they are multiplied."""
        return (self.absorbed or self.solution).shift

    def estimability_codes(self, estimability: Estimability, rows: Rows) -> Floats:
        """Return zero for each row whose mean the fit determines, and else NaN or an infinity."""
        return estimability.of_rows(self.layout, self.shift, rows)

    def working(self, rows: Rows) -> Rows:
        """Return the rows as the last least-squares solve saw them."""
        return rows

    def linear(self, rows: Rows) -> Floats:
        """Return the linear predictor, offset included."""
        solution = self.solution
        vector = solution.padded(solution.shifted_coefficients, extra=1)
        linear = times(rows.matrix(self.layout), self.shift, vector)
        linear += self.shift[-1] if rows.offset is None else self.shift[-1] + rows.offset
        return (
            linear
            if self.absorbed is None
            else rows.add_effects(linear, self.absorbed.level_effects)
        )

    def fitted(self, rows: Rows) -> Floats:
        """Return the mean response."""
        return self.linear(rows)

    def working_residuals(self, rows: Rows) -> Floats:
        """Return the residuals of the last least-squares solve, without its weights."""
        matrix = self.working(rows).matrix(self.layout)
        residuals = times(matrix, self.shift, self.solution.residual_vector())
        if self.absorbed is not None:
            rows.add_effects(residuals, [-each for each in self.absorbed.level_effects])
        if self.saturated:
            residuals[slice(None) if rows.counted is None else rows.counted] = 0
        return residuals

    def residuals(self, rows: Rows) -> Floats:
        """Return the response less its mean."""
        return self.working_residuals(rows)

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
