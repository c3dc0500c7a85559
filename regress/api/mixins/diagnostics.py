"""How much each row and each term matter, and the plots that show it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from regress.api.data_checks import checks_data_once
from regress.diagnostics.collinearity import vif_table
from regress.diagnostics.influence import Influence
from regress.estimators.fit import Fit
from regress.findings import Findings, with_notes
from regress.options import probability

if TYPE_CHECKING:
    from regress.plots.canvas import Axes, Figure


class Diagnostics:
    """Influence and collinearity. A weighted fit uses weighted residuals, less zero weights."""

    _fit: Fit

    def hatvalues(self) -> pd.Series:
        """Return the leverage of each row. In R: ``hatvalues(fit)``.

        Returns
        -------
        Series
            The diagonal of the hat matrix. Its mean is rank / n.

        See Also
        --------
        cooks_distance, check
        """
        if self._fit.absorbed:
            self._fit.sample.rows("hatvalues() with absorbed effects")
        else:
            self._fit.need("influence", "hatvalues()")
        return self._fit.series("leverage", "hatvalues", weighted_only=True)

    @checks_data_once
    def rstandard(self) -> pd.Series:
        """Return the standardized residuals. In R: ``rstandard(fit)``.

        Returns
        -------
        Series
            Each residual over its standard error.

        See Also
        --------
        rstudent
        """
        return Influence(self._fit).series("standardized", "rstandard")

    @checks_data_once
    def rstudent(self) -> pd.Series:
        """Return the studentized residuals. In R: ``rstudent(fit)``.

        Returns
        -------
        Series
            Each residual over a standard error that is estimated without its row.

        See Also
        --------
        rstandard, outlier_test
        """
        return Influence(self._fit).series("studentized", "rstudent")

    @checks_data_once
    def cooks_distance(self) -> pd.Series:
        """Return Cook's distances. In R: ``cooks.distance(fit)``.

        Returns
        -------
        Series
            How far all the fitted values move when each row is left out.

        See Also
        --------
        dffits, dfbetas, without
        """
        return Influence(self._fit).series("cooks_distance", "cooks_distance")

    @checks_data_once
    def dffits(self) -> pd.Series:
        """Return each row's pull on its own fit. In R: ``dffits(fit)``.

        Returns
        -------
        Series
            By how many standard errors each row moves its own fitted value.

        See Also
        --------
        cooks_distance, dfbetas
        """
        return Influence(self._fit).series("dffits", "dffits")

    @checks_data_once
    def covratio(self) -> pd.Series:
        """Return each row's effect on precision. In R: ``covratio(fit)``.

        Returns
        -------
        Series
            The factor by which leaving it out changes the determinant of the covariance.

        See Also
        --------
        cooks_distance
        """
        return Influence(self._fit).series("covratio", "covratio")

    @checks_data_once
    def dfbetas(self) -> pd.DataFrame:
        """Return each row's pull on each coefficient. In R: ``dfbetas(fit)``.

        Returns
        -------
        DataFrame
            By how many standard errors each row moves each coefficient that is not aliased.

        See Also
        --------
        dffits, regress.plots.added_variable
        """
        return Influence(self._fit).dfbetas()

    @checks_data_once
    def outlier_test(self, *, alpha: float = 0.05) -> Findings:
        """Test the largest studentized residuals. In R: ``car::outlierTest``.

        Parameters
        ----------
        alpha
            The bound on the Bonferroni p-values.

        Returns
        -------
        DataFrame
            Up to ten rows that are within the bound, or else the worst row.

        See Also
        --------
        rstudent, without
        """
        return with_notes(
            Influence(self._fit).outliers(probability("alpha", alpha)),
            self._fit.design.dropped_notes,
        )

    def vif(self) -> Findings:
        """Return the variance inflation of each term. In R: ``car::vif``.

        Returns
        -------
        DataFrame
            ``VIF``, which is generalized for a term of several columns, and infinite in an exact
            dependence; ``Df``; and the root by which standard errors are inflated, which is
            comparable between terms.

        See Also
        --------
        check

        Examples
        --------
        >>> rg.lm("balance ~ age + rating + limit", rg.datasets.load("Credit")).vif().round(2)
                   VIF   Df  GVIF^(1/(2*Df))
        age       1.01  1.0             1.01
        rating  160.67  1.0            12.68
        limit   160.59  1.0            12.67
        """
        return with_notes(vif_table(self._fit), self._fit.design.dropped_notes)

    @checks_data_once
    def plot(
        self,
        which: int | str | Sequence[int | str] = (1, 2, 3, 5),
        *,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> "Figure":
        """Draw the diagnostic panels. In R: ``plot(fit)``.

        Parameters
        ----------
        which
            R's numbers, or names: 1 ``"residuals"``, 2 ``"qq"``, 3 ``"scale"``, 4 ``"cooks"``,
            5 ``"leverage"``, 6 ``"cooks-leverage"``; and 7 ``"order"`` for residuals in row order,
            8 ``"studentized"`` and 9 ``"studentized-leverage"``.
        ax
            Axes to draw on, one for each panel. By default, a new figure.

        Returns
        -------
        Figure
            The matplotlib figure.

        See Also
        --------
        check, regress.plots.terms
        """
        from regress.plots.panels import diagnostic_panels  # slow to import

        return diagnostic_panels(Influence(self._fit), which, ax)
