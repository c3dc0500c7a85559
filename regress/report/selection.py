"""The result of cross-validation."""

from collections.abc import Sequence

import pandas as pd

from regress.fit import Fit
from regress.labels import table_of
from regress.report.grids import plain_grid
from regress.report.parts import Grid, Part
from regress.report.printout import Tabular
from regress.selection.validation import cross_validate


class CrossValidation(Tabular):
    """The held-out mean squared error `mse`, its standard error `se`, and the `predictions`."""

    def __init__(self, fit: Fit, folds: object, seed: object) -> None:
        self._fit, self._held_out = fit, cross_validate(fit, folds, seed)
        self.mse = float(self._held_out.mse)

    @property
    def se(self) -> float:
        """The standard error of `mse`, from its spread over the folds."""
        return self._held_out.standard_error

    @property
    def predictions(self) -> pd.Series:
        """Each row's prediction from the model fitted without its fold."""
        rows, _, residuals = self._held_out
        return rows.labelled(self._fit.observed(rows) - residuals, "predictions")

    def _grid(self) -> Grid:
        return plain_grid(table_of([[self.mse, self.se]], ["MSE"], ["Estimate", "Std. Error"]), 4)

    def _parts(self) -> Sequence[Part]:
        count = self._held_out.folds.max() + 1
        kind = "Leave-one-out" if count == self._held_out.rows.n else f"{count}-fold"
        return [f"{kind} cross-validation of {self._fit.spec.terms.typed}", "", self._grid()]
