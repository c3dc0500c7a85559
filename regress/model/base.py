"""What least-squares and instrumental-variable models have in common."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd

from regress.design.memory import Scope
from regress.errors import RegressError
from regress.fit import Equation, Fit, matrix_frame
from regress.inference import coefficients, prediction
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.pairwise import pairwise_table
from regress.inference.slopes import slope_table
from regress.model.door import scope_of
from regress.options import flag, one_of, probability
from regress.report.describe import model_parts
from regress.report.hypotheses import LinearHypothesis
from regress.report.parts import Part
from regress.report.printout import Printout
from regress.report.summary import Summary
from regress.storage import file
from regress.storage.pickling import for_pickle
from regress.storage.plain import encode


class Model(Printout):
    """A fitted model. It never changes, even if the data are edited later."""

    def __init__(
        self, fit: Fit, env: Scope | None = None, steps: pd.DataFrame | None = None
    ) -> None:
        self._fit = fit
        self._env = env  # if one was given, it also limits what later formulas can reach
        self._steps = steps

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (for_pickle(self._fit), None if self._env is None else {}, self._steps)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes, and a pickle would lose the other columns

    def _parts(self) -> Sequence[Part]:
        return model_parts(self._fit)

    @property
    def formula(self) -> str:
        """The formula that was fitted, with ``.`` written out and any missing margins added."""
        return self._fit.spec.request.formula

    @property
    def coef(self) -> pd.Series:
        """The coefficients. One that is aliased is NaN."""
        return coefficients.estimates(self._fit)

    @property
    def fitted(self) -> pd.Series:
        """The fitted values."""
        return self._fit.per_row(Equation.fitted, "fitted")

    @property
    def residuals(self) -> pd.Series:
        """The response less the fitted values, without weights."""
        return self._fit.per_row(Equation.residuals, "residuals")

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._fit.variance)

    @property
    def rss(self) -> float:
        """The residual sum of squares, weighted if the fit is."""
        return self._fit.rss

    @property
    def r_squared(self) -> float:
        """The share of the variation explained: about the mean, or zero without an intercept."""
        return self._fit.goodness.r_squared

    @property
    def adj_r_squared(self) -> float:
        """R squared, adjusted for the number of coefficients."""
        return self._fit.goodness.adj_r_squared

    @property
    def nobs(self) -> int:
        """The number of rows used, not counting those of weight zero."""
        return self._fit.nobs

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self._fit.solution.rank

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self._fit.df_residual

    def summary(self, *, vcov: CovarianceKind = None) -> Summary:
        """Return the coefficient table and the fit statistics, which print as R's do.

        Parameters
        ----------
        vcov
            The covariance for the standard errors and the F test: see `vcov`.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto"))
        >>> fit.summary().coefficients.round(3)
                     Estimate  Std. Error  t value  Pr(>|t|)
        (Intercept)    39.936       0.717   55.660       0.0
        horsepower     -0.158       0.006  -24.489       0.0
        """
        coefficients.warn_if_perfect(self._fit)
        return Summary(covariance_of(self._fit, vcov))

    def vcov(self, kind: CovarianceKind = "classical") -> pd.DataFrame:
        """Return the covariance matrix of the coefficients, with NaN for the aliased.

        Parameters
        ----------
        kind
            ``"classical"``, ``"HC0"`` to ``"HC3"``, ``rg.cluster(...)``, ``rg.newey_west(...)``,
            or a matrix of your own.
        """
        return coefficients.covariance_table(covariance_of(self._fit, kind))

    def confint(
        self,
        parm: str | int | Sequence[str | int] | None = None,
        *,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> pd.DataFrame:
        """Return confidence intervals for the coefficients.

        Parameters
        ----------
        parm
            Names of coefficients, or their positions from 0. By default, all.
        level
            The coverage of each interval.
        vcov
            The covariance to use: see `vcov`.

        Examples
        --------
        >>> rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).confint(level=0.9).round(3)
                        5 %    95 %
        (Intercept)  38.753  41.119
        horsepower   -0.168  -0.147
        """
        return coefficients.confidence_intervals(covariance_of(self._fit, vcov), parm, level)

    def predict(
        self,
        newdata: Any = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Any = None,
        type: str = "response",
        vcov: CovarianceKind = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict the response, one row for each row given.

        Parameters
        ----------
        newdata
            A frame or a dict with the predictors. By default, the rows of the fit. A row with a
            missing value is predicted as NaN.
        interval
            ``"confidence"`` for the mean response, or ``"prediction"`` for a new one.
        level
            The coverage of the interval.
        se_fit
            Whether to add the standard error of the mean response.
        weights
            For a prediction interval, the weights of the new rows: a number, an expression or a
            vector. By default a weighted fit evaluates its own expression on them.
        type
            ``"terms"`` gives each term's centred share of the prediction instead.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        Series or DataFrame
            A Series, or the columns ``fit``, ``lwr``, ``upr`` and ``se.fit`` that were asked for.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto"))
        >>> fit.predict({"horsepower": [98]}, interval="prediction").round(2)
             fit    lwr    upr
        0  24.47  14.81  34.12
        """
        one_of("interval", interval, (None, "none", "confidence", "prediction"))
        interval = None if interval == "none" else interval
        level, se_fit = probability("level", level), flag("se_fit", se_fit)
        if one_of("type", type, ("response", "terms")) == "terms":
            if interval or se_fit or weights is not None or vcov is not None:
                raise RegressError('type="terms" takes no interval, se_fit, weights or vcov.')
            return prediction.predict_terms(self._fit, newdata)
        scope = scope_of(self._env) if isinstance(weights, str) else {}
        covariance = covariance_of(self._fit, vcov)
        return prediction.predict(covariance, newdata, interval, level, se_fit, weights, scope)

    def test(self, *equations: str, vcov: CovarianceKind = None) -> LinearHypothesis:
        """Test linear equations in the coefficients, jointly, by an F test.

        Parameters
        ----------
        *equations
            Written with the coefficients' names, such as ``"TV = radio"`` or
            ``"4*TV - radio = 0.01"``. Without ``=``, the expression is tested against zero.
        vcov
            The covariance to use: see `vcov`.

        Examples
        --------
        >>> fit = rg.lm("balance ~ ethnicity", rg.datasets.load("Credit"))
        >>> round(fit.test("ethnicityAsian = ethnicityCaucasian").p_value, 3)
        0.912
        """
        return LinearHypothesis(covariance_of(self._fit, vcov), equations)

    def pairwise(
        self, factor: str, *, level: float = 0.95, vcov: CovarianceKind = None
    ) -> pd.DataFrame:
        """Compare each pair of a factor's levels, with Tukey-adjusted intervals and p-values.

        Where the factor interacts with others, their levels count equally, and numeric variables
        are at their means.

        Examples
        --------
        >>> rg.lm("Sales ~ ShelveLoc", rg.datasets.load("Carseats")).pairwise("ShelveLoc").round(2)
                     diff   lwr   upr  p adj
        Good-Bad     4.69  3.87  5.51    0.0
        Medium-Bad   1.78  1.11  2.46    0.0
        Medium-Good -2.91 -3.61 -2.20    0.0
        """
        return pairwise_table(covariance_of(self._fit, vcov), factor, level)

    def slopes(
        self,
        predictor: str,
        *,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> pd.DataFrame:
        """Return the change in the fit for a unit change in a numeric predictor.

        Parameters
        ----------
        predictor
            A column of the data. It may enter through any terms, powers or splines.
        at
            Values of predictors, of which every combination gets a row. Of those that matter and
            are not given, a factor gets a row for each level, and a number is at its mean.
        level
            The coverage of the interval ``lwr`` to ``upr``.
        vcov
            The covariance to use: see `vcov`.

        Examples
        --------
        >>> fit = rg.lm("balance ~ income * student", rg.datasets.load("Credit"))
        >>> fit.slopes("income")[["Estimate", "lwr", "upr"]].round(2)
                 Estimate   lwr   upr
        student
        No           6.22  5.05  7.38
        Yes          4.22  1.02  7.42
        """
        return slope_table(covariance_of(self._fit, vcov), predictor, at, level)

    def model_matrix(self) -> pd.DataFrame:
        """Return the model matrix, with a row for each row used."""
        return matrix_frame(self._fit.layout, self._fit.sample)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one JSON file, which holds no rows and no code. `load` opens it."""
        file.write(path, encode(self._fit, self._steps))
