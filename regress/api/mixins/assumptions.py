"""Tests of what least squares assumes of its errors."""

from typing import Literal

from regress.api.data_checks import checks_data_once
from regress.api.results.boxcox import BoxCox
from regress.api.results.hypotheses import DurbinWatson, HypothesisTest
from regress.diagnostics import auxiliary
from regress.estimators.fit import Fit


class Assumptions:
    """Tests on the residuals of least squares. A weighted fit uses its weighted residuals."""

    _fit: Fit

    @checks_data_once
    def durbin_watson(
        self,
        *,
        alternative: Literal["greater", "less", "two.sided"] = "greater",
        alpha: float = 0.05,
        exact: bool | None = None,
    ) -> DurbinWatson:
        """Test for correlation between the errors of neighbouring rows. In R: ``lmtest::dwtest``.

        Parameters
        ----------
        alternative
            ``"greater"`` for positive correlation, ``"less"`` or ``"two.sided"``.
        alpha
            The size of the bounds test.
        exact
            Whether the p-value is exact (up to 2,000 rows) or a normal approximation. By default,
            as in lmtest, it is exact below 100 rows.

        Returns
        -------
        DurbinWatson
            The statistic and its p-value, with the bounds ``dL`` and ``dU`` and their verdict.

        See Also
        --------
        breusch_godfrey, regress.newey_west

        Examples
        --------
        >>> test = rg.lm("mpg ~ weight", rg.datasets.load("Auto")).durbin_watson()
        >>> round(test.statistic, 3), round(test.dL, 3), test.verdict
        (0.808, 1.829, 'reject')
        """
        return DurbinWatson(self._fit, alternative, alpha, exact)

    @checks_data_once
    def breusch_godfrey(self, *, order: int = 1) -> HypothesisTest:
        """Test for correlation between the errors of nearby rows. In R: ``lmtest::bgtest``.

        Parameters
        ----------
        order
            How many rows apart they may be.

        Returns
        -------
        HypothesisTest
            A chi-squared test.

        See Also
        --------
        durbin_watson, regress.newey_west
        """
        test = auxiliary.breusch_godfrey(self._fit, order)
        title = f"Breusch-Godfrey test for serial correlation of order up to {order}"
        return HypothesisTest(self._fit, title, "LM test", test)

    @checks_data_once
    def breusch_pagan(self) -> HypothesisTest:
        """Test whether the variance changes with the predictors. In R: ``lmtest::bptest``.

        Returns
        -------
        HypothesisTest
            A chi-squared test, in Koenker's studentized form.

        See Also
        --------
        vcov : Errors that allow for it.
        """
        test = auxiliary.breusch_pagan(self._fit)
        return HypothesisTest(self._fit, "studentized Breusch-Pagan test", "BP", test)

    @checks_data_once
    def reset_test(self) -> HypothesisTest:
        """Test for non-linearity. In R: ``lmtest::resettest``.

        Returns
        -------
        HypothesisTest
            The F test of adding the squares and cubes of the fitted values.

        See Also
        --------
        check, regress.plots.terms
        """
        return HypothesisTest(self._fit, "RESET test", "RESET", auxiliary.reset_test(self._fit))

    @checks_data_once
    def boxcox(self, *, level: float = 0.95) -> BoxCox:
        """Find the best power of a positive response, from -5 to 5. In R: ``MASS::boxcox``.

        Parameters
        ----------
        level
            The coverage of its interval.

        Returns
        -------
        BoxCox
            The power, its interval, and the profile likelihood with its plot.

        See Also
        --------
        update : Refits with another response.

        Examples
        --------
        >>> round(rg.lm("mpg ~ weight", rg.datasets.load("Auto")).boxcox().power, 2)
        -0.34
        """
        return BoxCox(self._fit, level)
