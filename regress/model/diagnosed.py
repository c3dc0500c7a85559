"""The diagnostic methods of a least-squares model."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from regress.diagnostics import auxiliary
from regress.diagnostics.collinearity import vif_table
from regress.diagnostics.influence import Influence
from regress.fit import Equation
from regress.model.reported import ReportedModel
from regress.options import probability
from regress.plots.panels import diagnostic_panels
from regress.report.diagnostics import BoxCox, Check
from regress.report.hypotheses import DurbinWatson, HypothesisTest


class DiagnosedModel(ReportedModel):
    """Influence, tests of assumptions and plots. In a weighted fit, all use weighted residuals."""

    @cached_property
    def _influence(self) -> Influence:
        return Influence(self._fit)

    def hatvalues(self) -> pd.Series:
        """Return the leverage of each row. Its mean is rank / n."""
        return self._fit.per_row(Equation.leverage, "hatvalues", weighted_only=True)

    def rstandard(self) -> pd.Series:
        """Return the residuals divided by their standard errors."""
        return self._influence.labelled(self._influence.standardized, "rstandard")

    def rstudent(self) -> pd.Series:
        """Return the studentized residuals: each standard error is estimated without its row."""
        return self._influence.labelled(self._influence.studentized, "rstudent")

    def cooks_distance(self) -> pd.Series:
        """Return how far all the fitted values move when each row is left out."""
        return self._influence.labelled(self._influence.cooks_distance, "cooks_distance")

    def dffits(self) -> pd.Series:
        """Return by how many standard errors each row moves its own fitted value."""
        return self._influence.labelled(self._influence.dffits, "dffits")

    def dfbetas(self) -> pd.DataFrame:
        """Return by how many standard errors each row moves each coefficient."""
        return self._influence.dfbetas()

    def covratio(self) -> pd.Series:
        """Return the factor by which leaving out each row changes the covariance's determinant."""
        return self._influence.labelled(self._influence.covratio, "covratio")

    def outlier_test(self, *, alpha: float = 0.05) -> pd.DataFrame:
        """Return up to ten rows whose Bonferroni p is below `alpha`, or else the worst row."""
        return self._influence.outliers(probability("alpha", alpha))

    def vif(self) -> pd.DataFrame:
        """Return the variance inflation of each term; infinite in an exact dependence.

        For a term of several columns, ``VIF`` is the generalized one. The last column is its root,
        by which standard errors are inflated, and is comparable between terms.

        Examples
        --------
        >>> rg.lm("balance ~ age + rating + limit", rg.datasets.load("Credit")).vif().round(2)
                   VIF   Df  GVIF^(1/(2*Df))
        age       1.01  1.0             1.01
        rating  160.67  1.0            12.68
        limit   160.59  1.0            12.67
        """
        return vif_table(self._fit)

    def durbin_watson(
        self, *, alternative: str = "greater", alpha: float = 0.05, exact: bool | None = None
    ) -> DurbinWatson:
        """Test for correlation between the errors of neighbouring rows.

        Parameters
        ----------
        alternative
            ``"greater"`` for positive correlation, ``"less"`` or ``"two.sided"``.
        alpha
            The size of the bounds test, which gives ``.dL``, ``.dU`` and ``.verdict``.
        exact
            Whether the p-value is exact (up to 2,000 rows) or a normal approximation. By default,
            as in lmtest, it is exact below 100 rows.

        Examples
        --------
        >>> test = rg.lm("mpg ~ weight", rg.datasets.load("Auto")).durbin_watson()
        >>> round(test.statistic, 3), round(test.dL, 3), test.verdict
        (0.808, 1.829, 'reject')
        """
        return DurbinWatson(self._fit, alternative, alpha, exact)

    def breusch_godfrey(self, *, order: int = 1) -> HypothesisTest:
        """Test for correlation between errors up to `order` rows apart."""
        test = auxiliary.breusch_godfrey(self._fit, order)
        title = f"Breusch-Godfrey test for serial correlation of order up to {order}"
        return HypothesisTest(self._fit, title, "LM test", test)

    def breusch_pagan(self) -> HypothesisTest:
        """Test whether the variance changes with the predictors, in Koenker's studentized form."""
        test = auxiliary.breusch_pagan(self._fit)
        return HypothesisTest(self._fit, "studentized Breusch-Pagan test", "BP", test)

    def reset_test(self) -> HypothesisTest:
        """Test for non-linearity, by adding the squares and cubes of the fitted values."""
        return HypothesisTest(self._fit, "RESET test", "RESET", auxiliary.reset_test(self._fit))

    def boxcox(self, *, level: float = 0.95) -> BoxCox:
        """Find the best power of a positive response, from -5 to 5, with a `level` interval.

        Examples
        --------
        >>> round(rg.lm("mpg ~ weight", rg.datasets.load("Auto")).boxcox().power, 2)
        -0.34
        """
        return BoxCox(self._fit, level)

    def check(self) -> Check:
        """Look for non-linearity, correlated errors, non-constant variance, outliers, high
        leverage and collinearity. Each finding has its evidence, its place and a cure to paste.

        Examples
        --------
        >>> report = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).check()
        >>> report.table.loc["Non-linearity", "cure"]
        'fit.update(". ~ . + I(horsepower^2)")'
        """
        return Check(self._fit)

    def plot(self, which: int | str | Sequence[int | str] = (1, 2, 3, 5), *, ax: Any = None) -> Any:
        """Draw R's diagnostic panels, and return the matplotlib figure.

        Parameters
        ----------
        which
            R's numbers, or names: 1 ``"residuals"``, 2 ``"qq"``, 3 ``"scale"``, 4 ``"cooks"``,
            5 ``"leverage"``, 6 ``"cooks-leverage"``; and 7 ``"order"`` for residuals in row order,
            8 ``"studentized"`` and 9 ``"studentized-leverage"``.
        ax
            Axes to draw on, one for each panel. By default, a new figure.
        """
        return diagnostic_panels(self._influence, which, ax)
