"""The summary of an instrumental-variable fit, printed as ivreg prints it."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from regress.inference.endogeneity import instrument_tests
from regress.instruments import InstrumentedFit
from regress.report.grids import LEGEND, anova_grid
from regress.report.parts import Part
from regress.report.summary import Summary


class InstrumentedSummary(Summary):
    """A summary with `diagnostics`: the weak-instrument, Wu-Hausman and Sargan tests."""

    _fit: InstrumentedFit

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """The tests. With a robust covariance, the two F tests are robust too."""
        return instrument_tests(self._fit, self._covariance.estimator)

    def _rounded(self, residuals: Sequence[float]) -> Sequence[float]:
        return residuals

    def _tests(self) -> list[Part]:
        grids = self._grid(), anova_grid(self.diagnostics, 4, "NA")
        starred = any(grid.headings[-1] == "" for grid in grids)
        return [grids[0], "", "Diagnostic tests:", grids[1], *[LEGEND] * starred]

    def _fit_lines(self, r_squared: str, adjusted: str, statistic: str, verdict: str) -> list[str]:
        return [
            f"Multiple R-Squared: {r_squared},\tAdjusted R-squared: {adjusted} ",
            f"Wald test: {statistic} {verdict} ",
        ]
