"""The result of ``boxcox``."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from regress.api.results.result import Result
from regress.diagnostics.boxcox import PowerLikelihood, interval_drop
from regress.estimators.fit import Fit
from regress.inference.coefficients import interval_labels
from regress.labels import table_of
from regress.options import probability
from regress.report.sections import Section, Sheet
from regress.report.sheets import plain_sheet

if TYPE_CHECKING:
    from regress.plots.canvas import Axes


class BoxCox(Result):
    """The power of the response that makes the errors most nearly normal.

    Attributes
    ----------
    power : float
        0 stands for the log, and 1 for no change.
    """

    def __init__(self, fit: Fit, level: float) -> None:
        super().__init__(fit.design)
        self._likelihood, self._level = PowerLikelihood(fit), probability("level", level)
        self.power = self._likelihood.best()

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The powers that a likelihood-ratio test does not reject."""
        return self._likelihood.interval(self.power, self._level)

    @property
    def profile(self) -> pd.Series:
        """The log-likelihood around the best power, less its maximum."""
        powers = self.power + np.linspace(-1, 1, 41) * min(2, 1.5 * np.ptp(self.interval))
        heights = self._likelihood(powers)
        return pd.Series(heights - heights.max(), pd.Index(powers, name="power"), name="loglik")

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the `profile`, with the best power and its interval. In R: ``MASS::boxcox``.

        Parameters
        ----------
        ax
            Axes to draw on. By default, a new figure.

        Returns
        -------
        Axes
            The matplotlib axes.

        See Also
        --------
        profile : The numbers.
        """
        from regress.plots.criteria import likelihood_curve  # slow to import

        return likelihood_curve(
            self.profile, self.interval, interval_drop(self._level), self._level, ax
        )

    def _sheet(self) -> Sheet:
        headings = ["Estimate", *interval_labels(self._level)]
        return plain_sheet(table_of([[self.power, *self.interval]], ["power"], headings), 4)

    def _body(self) -> Sequence[Section]:
        return [
            "Box-Cox transformation of the response (0 is the log, 1 is no change)",
            "",
            self._sheet(),
        ]
