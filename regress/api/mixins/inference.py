"""Errors, intervals, tests and predictions."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regress.api.arguments import NewData, Seed, Unseen, Weights
from regress.api.fitting import scope_of
from regress.api.results.anova import wald_anova, wald_between
from regress.api.results.hypotheses import LinearHypothesis
from regress.api.results.resampling import Bootstrap
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.findings import Findings, findings_of
from regress.inference import coefficients, prediction
from regress.inference.bootstrap import bootstrap, draws_for
from regress.inference.combinations import combine
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.inference.staggered import effects_in, staggered_terms
from regress.inference.term_predictions import predict_terms
from regress.labels import table_of
from regress.linalg.arrays import Floats
from regress.options import flag, one_of, probability
from regress.report.printout import Anova
from regress.transforms.bindings import Scope

_TYPES = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3}


class Inference:
    """The methods of a model that has standard errors."""

    _fit: Fit
    _env: Scope | None
    _special_cases: ClassVar[Sequence[str]] = ()  # other estimators, whose models may nest in it

    def _anova(self, kind: int) -> Anova:
        """Return the classical tests of the terms."""
        return wald_anova(Covariance(self._fit), kind)

    @staticmethod
    def _anova_between(fits: Sequence[Fit]) -> Anova:
        """Return the classical comparison of nested models."""
        return wald_between(list(map(Covariance, fits)))

    @property
    def se(self) -> pd.Series:
        """The standard errors of the coefficients, by the model's own covariance."""
        return coefficients.by_coefficient(self._fit, covariance_of(self._fit).errors)

    @property
    def p_values(self) -> pd.Series:
        """The two-sided p-values of the coefficients, by the model's own covariance."""
        tests = coefficients.coefficient_tests(covariance_of(self._fit))
        return coefficients.by_coefficient(self._fit, tests.p_values)

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self._fit.rank

    @property
    def df_residual(self) -> float:
        """The residual degrees of freedom."""
        self._fit.need("errors", "df_residual")
        return self._fit.df_residual

    def vcov(self, kind: CovarianceKind = None) -> pd.DataFrame:
        """Return the covariance of the coefficients. In R: ``vcov``, ``vcovHC`` and ``vcovCL``.

        Parameters
        ----------
        kind
            ``"classical"``, ``"HC0"`` to ``"HC3"``, ``rg.cluster(...)``, ``rg.newey_west(...)``,
            or a matrix of your own. By default, the model's own: the ``vcov=`` of its fit. Every
            ``vcov=`` takes the same.

        Returns
        -------
        DataFrame
            A row and a column for each coefficient, with NaN for the aliased.

        See Also
        --------
        regress.cluster, regress.newey_west, bootstrap
        """
        names = self._fit.names
        return table_of(covariance_of(self._fit, kind).matrix, names, names)

    def confint(
        self,
        parm: str | int | Sequence[str | int] | None = None,
        *,
        level: float = 0.95,
        method: Literal["profile", "wald"] | None = None,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Return confidence intervals for the coefficients. In R: ``confint(fit)``.

        Parameters
        ----------
        parm
            Names of coefficients or of terms, or positions from 0; or of the effects of a
            ``sunab()`` term, such as ``"ATT"``. By default, all the coefficients.
        level
            The coverage of each interval.
        method
            A `glm` defaults to the profile likelihood, unless its covariance is robust. For
            least squares the two are the same.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        DataFrame
            The lower and the upper end for each coefficient.

        See Also
        --------
        tidy : The same beside the estimates.
        estimate : Intervals for functions of the coefficients.

        Examples
        --------
        >>> rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).confint(level=0.9).round(3)
                        5 %    95 %
        (Intercept)  38.753  41.119
        horsepower   -0.168  -0.147
        """
        covariance = covariance_of(self._fit, vcov)
        if parm is not None and staggered_terms(self._fit):
            names, ends = _intervals_with_effects(covariance, parm, level, method)
        else:
            at, names = coefficients.chosen_coefficients(self._fit, parm)
            ends = coefficients.intervals(covariance, at, level, method)
        notes = coefficients.table_notes(covariance)
        return findings_of(ends, names, coefficients.interval_labels(level), notes)

    def predict(
        self,
        newdata: NewData | None = None,
        *,
        interval: Literal["none", "confidence", "prediction"] | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Weights | None = None,
        type: Literal["response", "link", "terms"] = "response",
        unseen: Unseen = "error",
        back_transform: bool = False,
        vcov: CovarianceKind = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict the response, one row for each row given. In R: ``predict(fit, newdata)``.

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
            ``"link"`` gives the linear predictor of a `glm`, which is R's default. ``"terms"``
            gives each term's centred share of that.
        unseen
            What a level that the fit never saw gives: an ``"error"``, or ``"nan"``.
        vcov
            The covariance to use: see `vcov`.
        back_transform
            Whether to undo a logarithm, root or power that the formula takes of the response.

        Returns
        -------
        Series or DataFrame
            A Series, or the columns ``fit``, ``lwr``, ``upr`` and ``se.fit`` that were asked for.
            For ``"terms"``, each of those is a group with a column for each term.

        See Also
        --------
        means : Predictions at typical values.
        augment : Predictions beside the data.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto"))
        >>> fit.predict({"horsepower": [98]}, interval="prediction").round(2)
             fit    lwr    upr
        0  24.47  14.81  34.12
        """
        wanted = wanted_of(interval, level, se_fit, back_transform, type, unseen)
        plain = len(wanted.names) == 1 and vcov is None
        covariance = Covariance(self._fit) if plain else covariance_of(self._fit, vcov)
        return self._predicted(covariance, newdata, wanted, weights)

    def _predicted(
        self, covariance: Covariance, newdata: object, wanted: prediction.Wanted, weights: object
    ) -> pd.Series | pd.DataFrame:
        """Do the work of any model's `predict`, which must call this itself for `scope_of`."""
        if weights is not None and wanted.interval != "prediction":
            raise RegressError('weights matter only for interval="prediction".')
        if wanted.scale == "terms":
            return predict_terms(covariance, newdata, wanted)
        scope = scope_of(self._env, depth=2) if isinstance(weights, str) else {}
        return prediction.predict(covariance, newdata, wanted, weights, scope)

    def test(
        self,
        *hypotheses: str | Sequence[str] | pd.DataFrame | ArrayLike,
        rhs: ArrayLike | None = None,
        vcov: CovarianceKind = None,
    ) -> LinearHypothesis:
        """Test linear equations in the coefficients, jointly. In R: ``car::linearHypothesis``.

        Parameters
        ----------
        *hypotheses
            Equations in the coefficients' names, such as ``"4*TV - radio = 0.01"`` or
            ``"a = b = 0"``; without ``=``, an expression is tested against zero. Or the name of a
            term, a list of any of these, or a matrix with a column for each coefficient.
        rhs
            What each row of a matrix is tested against. By default, zero.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        LinearHypothesis
            A Wald test: F, or chi-squared where the summary has z tests.

        See Also
        --------
        estimate : For functions that are not linear.
        anova : A test of each term.

        Examples
        --------
        >>> fit = rg.lm("balance ~ ethnicity", rg.datasets.load("Credit"))
        >>> round(fit.test("ethnicityAsian = ethnicityCaucasian").p_value, 3)
        0.912
        """
        return LinearHypothesis(covariance_of(self._fit, vcov), hypotheses, rhs)

    def anova(
        self, *, type: Literal[1, 2, 3, "I", "II", "III"] = 1, vcov: CovarianceKind = None
    ) -> Anova:
        """Test each term. In R: ``anova(fit)`` and ``car::Anova(fit, type = 2)``.

        Parameters
        ----------
        type
            1 tests each term after those before it. 2 tests it after all that do not contain it.
            3 tests it after all others, always with sum-to-zero contrasts, and refuses empty cells.
        vcov
            The covariance to use: see `vcov`. With any but the classical, the tests are Wald's.

        Returns
        -------
        Anova
            The analysis of variance or of deviance. Its numbers are in ``.table``.

        See Also
        --------
        regress.anova : Compares nested models.
        drop1, test

        Examples
        --------
        >>> rg.lm("balance ~ ethnicity", rg.datasets.load("Credit")).anova()
        Analysis of Variance Table
        <BLANKLINE>
        Response: balance
                   Df   Sum Sq Mean Sq F value Pr(>F)
        ethnicity   2    18454    9227  0.0434 0.9575
        Residuals 397 84321458  212397
        """
        kind, covariance = _TYPES[one_of("type", type, _TYPES)], covariance_of(self._fit, vcov)
        return self._anova(kind) if covariance.meat is None else wald_anova(covariance, kind)

    def bootstrap(
        self,
        *,
        statistic: Callable[[Any], object] | None = None,
        n: int = 1000,
        seed: Seed = None,
        vcov: CovarianceKind = None,
    ) -> Bootstrap:
        """Refit on resamples of the rows or clusters. In R: ``car::Boot`` and ``sandwich::vcovBS``.

        Transforms such as ``poly`` keep their basis.

        Parameters
        ----------
        statistic
            A function of a model, as in ``boot::boot``, that returns a number, several, or a
            labelled Series or dict. By default, the coefficients.
        n
            The number of resamples.
        seed
            Makes them repeatable.
        vcov
            Says what to draw: whole clusters for `cluster`, blocks of ``lags + 1`` rows for
            `newey_west`, and else single rows. By default, the model's own.

        Returns
        -------
        Bootstrap
            The values in each resample, with their spread and percentile intervals.

        See Also
        --------
        vcov : Robust errors without resampling.

        Examples
        --------
        >>> rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).bootstrap(seed=1).se.round(1)
        (Intercept)    0.9
        horsepower     0.0
        dtype: float64
        """
        fit = self._fit
        draws = draws_for(fit, vcov)
        subject = ", drawing ".join(filter(None, [fit.spec.terms.typed, draws.title]))
        if not (statistic is None or callable(statistic)):
            raise RegressError("statistic must be a function of a model, such as lambda m: m.coef.")
        model: Any = type(self)
        of_fit = statistic and (lambda again: statistic(model(again, self._env)))
        return Bootstrap(fit, subject, *bootstrap(fit, draws, n, seed, of_fit))


def _intervals_with_effects(
    covariance: Covariance, parm: Any, level: float, method: str | None
) -> tuple[Sequence[str], Floats]:
    """Return the names and the ends of some coefficients and averages of ``sunab()``'s cells."""
    fit, names, ends = covariance.fit, list[str](), [np.empty((0, 2))]
    for name in parm if pd.api.types.is_list_like(parm) else [parm]:
        if (weights := effects_in(fit, str(name)).get(str(name))) is None:
            at, own = coefficients.chosen_coefficients(fit, [name])
            names += own
            ends.append(coefficients.intervals(covariance, at, level, method))
        elif one_of("method", method, (None, "profile", "wald")) == "profile":
            raise RegressError("an average of cells has only Wald's interval.")
        else:
            effect = combine(fit, weights[None], "effect", conventional=True).tested(covariance)
            names.append(name)
            ends.append(effect.ends(probability("level", level)).T)
    return names, np.vstack(ends)


def wanted_of(
    interval: str | None,
    level: float,
    se_fit: bool,
    back_transform: bool = False,
    scale: str = "response",
    unseen: str = "error",
    *more_unseen: str,
) -> prediction.Wanted:
    """Read the options of any model's ``predict``."""
    one_of("interval", interval, (None, "none", "confidence", "prediction"))
    return prediction.Wanted(
        None if interval == "none" else interval,
        probability("level", level),
        flag("se_fit", se_fit),
        one_of("type", scale, ("response", "link", "terms")),
        one_of("unseen", unseen, ("error", "nan", *more_unseen)),
    ).in_original_units(back_transform)
