"""The figures of a fit that minimizes, or at least measures, squared residuals."""

import math

from regress.estimators.fit import Fit


class Variation:
    """How much of the response's variation is left."""

    _fit: Fit

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        self._fit.need("variation", "sigma")
        return math.sqrt(self._fit.dispersion)

    @property
    def rss(self) -> float:
        """The residual sum of squares, weighted if the fit is."""
        self._fit.need("variation", "rss")
        return self._fit.deviance

    @property
    def r_squared(self) -> float:
        """The share of the variation explained: about the mean, or zero without an intercept."""
        self._fit.need("variation", "r_squared")
        return self._fit.measures.r_squared(self._fit.df_residual)

    @property
    def adj_r_squared(self) -> float:
        """R squared, adjusted for the number of coefficients."""
        self._fit.need("variation", "adj_r_squared")
        return self._fit.measures.adj_r_squared(self._fit.df_residual)

    @property
    def within_r_squared(self) -> float:
        """The share explained of what the absorbed effects leave; NaN if there are none."""
        self._fit.need("variation", "within_r_squared")
        return self._fit.measures.within_r_squared
