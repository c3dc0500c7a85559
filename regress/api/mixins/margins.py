"""Adjusted means, slopes and effects."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from regress.api.arguments import Names, Values, Vector, Weights
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.back_transform import back_transform_of
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.margins.averages import average_predictions
from regress.margins.axes import fit_for
from regress.margins.comparisons import Comparison
from regress.margins.contrasts import planned_contrasts, usual_adjustment
from regress.margins.effects import average_effects
from regress.margins.expressions import estimate_functions
from regress.margins.means import Question, adjusted_means
from regress.margins.pairs import pairwise_differences
from regress.margins.row_groups import RowGroups
from regress.margins.slopes import slopes_at
from regress.options import flag, probability

Adjustment: TypeAlias = Literal["dunnett", "mvt", "bonferroni", "sidak", "holm", "none"]
ContrastWeights: TypeAlias = Vector | Mapping[Any, float]


class Margins:
    """What a model says of its predictors, on the scale of the data."""

    _fit: Fit

    def means(
        self,
        factor: Names,
        *,
        by: Names | None = None,
        at: Values | None = None,
        back_transform: bool = False,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Return the adjusted mean response at each level of a factor. In R: ``emmeans``.

        A numeric predictor is at its own mean before any transform, and the levels of other
        factors count equally. A number with two values counts as a factor. A nested factor is
        averaged within each level of those in which it is nested.

        Parameters
        ----------
        factor
            A factor, or a list of them for their cells; or a number whose values `at` gives.
        by
            Other factors, within each of whose levels the means are given.
        at
            Values of any predictors, in place of their means or of all their levels.
        back_transform
            Whether to undo a logarithm, root or power that the formula takes of the response.
        level
            The coverage of the intervals.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        Findings
            ``Estimate``, ``Std. Error``, ``lwr`` and ``upr``, on the response's scale. What cannot
            be estimated is NaN.

        See Also
        --------
        pairwise : Their differences.
        regress.plots.means : Draws them.

        Examples
        --------
        >>> fit = rg.lm("Sales ~ ShelveLoc + Price", rg.datasets.load("Carseats"))
        >>> fit.means("ShelveLoc")
                    Estimate  Std. Error       lwr        upr
        ShelveLoc
        Bad         5.436...
        <BLANKLINE>
        At Price = 115.795.
        """
        fit = fit_for(self._fit, factor, by, at)
        question = Question.of(fit, factor, by, at)
        back = back_transform_of(fit, back_transform)
        return adjusted_means(covariance_of(fit, vcov), question, level, back, padded=False)

    def pairwise(
        self,
        factor: Names,
        *,
        by: Names | None = None,
        at: Values | None = None,
        slope: str | None = None,
        adjust: Literal["tukey"] | Adjustment = "tukey",
        level: float = 0.95,
        exponentiate: bool = False,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Compare each pair of adjusted means. In R: ``pairs(emmeans(...))`` and ``TukeyHSD``.

        Parameters
        ----------
        factor, by, at
            As in `means`.
        slope
            A number whose slopes are compared, in place of the means. In R: ``emtrends``.
        adjust
            How the intervals and p-values allow for the number of pairs in each group. Holm's
            method has no intervals of its own, and takes Bonferroni's. For ``"mvt"``, see
            `contrasts`.
        level
            The joint coverage of the intervals.
        exponentiate
            Whether to give ratios. The model must have a log or logit link, or a response that is
            a logarithm, to any base.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        Findings
            ``diff`` (or ``ratio``), ``lwr``, ``upr``, ``p adj`` and ``se``, on the link's scale.
            A model with classes has the differences of each one's chance.

        See Also
        --------
        means, contrasts, test

        Examples
        --------
        >>> rg.lm("Sales ~ ShelveLoc", rg.datasets.load("Carseats")).pairwise("ShelveLoc").round(2)
                     diff   lwr   upr  p adj    se
        Good-Bad     4.69  3.87  5.51    0.0  0.35
        Medium-Bad   1.78  1.11  2.46    0.0  0.29
        Medium-Good -2.91 -3.61 -2.20    0.0  0.30
        <BLANKLINE>
        Tukey's adjustment for the 3 pairs.
        """
        fit = fit_for(self._fit, factor, by, at)
        request = Comparison(
            Question.of(fit, factor, by, at),
            slope,
            adjust,
            probability("level", level),
            flag("exponentiate", exponentiate),
        )
        return pairwise_differences(covariance_of(fit, vcov), request)

    def contrasts(
        self,
        factor: Names,
        kind: Literal["control", "consecutive", "poly"] | Mapping[str, ContrastWeights],
        *,
        by: Names | None = None,
        at: Values | None = None,
        slope: str | None = None,
        ref: object = None,
        adjust: Adjustment | None = None,
        level: float = 0.95,
        exponentiate: bool = False,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Make planned comparisons of adjusted means. In R: ``emmeans::contrast``.

        Parameters
        ----------
        factor, by, at, slope, level, exponentiate, vcov
            As in `pairwise`.
        kind
            ``"control"`` compares each level with one, and ``"consecutive"`` with the one before.
            ``"poly"`` gives the trends up to degree 6, with the levels equally spaced. Or a dict
            of contrasts by name, each a weight for every level, or a dict of weights by level.
        ref
            The level that is the control. By default, the model's baseline.
        adjust
            How the intervals and p-values allow for the number of contrasts in each group.
            ``"dunnett"`` and ``"mvt"`` both use their joint t distribution, which is the default
            for ``"control"`` and ``"consecutive"``. The default for the others is ``"none"``.

        Returns
        -------
        Findings
            ``Estimate``, ``Std. Error``, ``lwr``, ``upr`` and ``p adj``, on `pairwise`'s scale.

        See Also
        --------
        pairwise, means

        Examples
        --------
        >>> fit = rg.lm("Sales ~ ShelveLoc", rg.datasets.load("Carseats"))
        >>> fit.contrasts("ShelveLoc", "control", ref="Medium")["lwr"].round(2).to_dict()
        {'Bad-Medium': -2.42, 'Good-Medium': 2.24}
        """
        fit = fit_for(self._fit, factor, by, at)
        request = Comparison(
            Question.of(fit, factor, by, at),
            slope,
            usual_adjustment(kind) if adjust is None else adjust,
            probability("level", level),
            flag("exponentiate", exponentiate),
        )
        return planned_contrasts(covariance_of(fit, vcov), request, kind, ref)

    def slopes(
        self,
        predictor: str,
        *,
        by: Names | None = None,
        at: Values | None = None,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Return the change in the fit for a unit change in a number. In R: ``emmeans::emtrends``.

        Parameters
        ----------
        predictor
            A column of the data. It may enter through any terms, powers or splines.
        by
            Factors whose levels each get a row. Any others are then averaged over, as in `means`.
        at
            Values of predictors, of which every combination gets a row. Of those that interact
            and are not given, a factor or a number with two values gets a row for each, and any
            other number is at its mean.
        level
            The coverage of the interval ``lwr`` to ``upr``.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        Findings
            Each slope on the response's scale, with its error, test and interval.

        See Also
        --------
        average_effects : The slope averaged over the rows.
        pairwise : With ``slope=``, their differences.

        Examples
        --------
        >>> fit = rg.lm("balance ~ income * student", rg.datasets.load("Credit"))
        >>> fit.slopes("income")[["Estimate", "lwr", "upr"]].round(2)
                 Estimate   lwr   upr
        student
        No           6.22  5.05  7.38
        Yes          4.22  1.02  7.42
        """
        fit = fit_for(self._fit, by, at)
        return slopes_at(covariance_of(fit, vcov), predictor, by, at, level)

    def average_effects(
        self,
        predictor: Names | None = None,
        *,
        by: Names | None = None,
        ratio: bool = False,
        weights: Weights | bool | None = None,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Average each predictor's effect over the rows. In R: ``marginaleffects::avg_slopes``.

        The effect of a number is its slope; of a factor, each level against the baseline; and of
        a number that is only 0 or 1, 1 against 0.

        Parameters
        ----------
        predictor
            Columns of the data. By default, all that the terms read.
        by
            Any columns of the data, within each of whose levels the rows are averaged.
        ratio
            Whether to give ratios of the averages, such as risk ratios, in place of differences.
            That of a number is for one unit more.
        weights
            How much each row counts: a column, an expression, a vector, or True for the fit's own
            weights. By default each counts once, or once for each of its binomial trials.
        level
            The coverage of the intervals.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        Findings
            Each effect on the response's scale, with its error, test and interval.

        See Also
        --------
        slopes, pairwise : Effects at chosen values.

        Examples
        --------
        >>> fit = rg.lm("balance ~ income * student", rg.datasets.load("Credit"))
        >>> fit.average_effects()[["Estimate", "Std. Error"]].round(2)
                         Estimate  Std. Error
        income               6.02        0.56
        student: Yes-No    386.28       65.36
        <BLANKLINE>
        Averaged over the 400 rows.
        ...
        """
        fit = fit_for(self._fit, predictor, by)
        return average_effects(
            covariance_of(fit, vcov),
            predictor,
            RowGroups.of(fit, by, weights),
            flag("ratio", ratio),
            probability("level", level),
        )

    def average_predictions(
        self,
        factor: Names,
        *,
        by: Names | None = None,
        at: Values | None = None,
        weights: Weights | bool | None = None,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Average the predictions with all rows at each level. In R: ``avg_predictions``.

        For a logistic model these are standardized risks.

        Parameters
        ----------
        factor
            A factor, or a list of them for their cells; or a number whose values `at` gives.
        at
            Values of any predictors, each of which is given in turn to all the rows.
        by, weights, level, vcov
            As in `average_effects`.

        Returns
        -------
        Findings
            ``Estimate``, ``Std. Error``, ``lwr`` and ``upr``, on the response's scale.

        See Also
        --------
        average_effects : Their differences and ratios.
        means : Predictions at typical values.

        Examples
        --------
        >>> default = rg.datasets.load("Default")
        >>> fit = rg.glm("default ~ balance + student", default, family="binomial")
        >>> fit.average_predictions("student")["Estimate"].round(3).to_dict()
        {'No': 0.04, 'Yes': 0.025}
        """
        fit = fit_for(self._fit, factor, by, at)
        return average_predictions(
            covariance_of(fit, vcov),
            Question.of(fit, factor, None, at),
            RowGroups.of(fit, by, weights),
            probability("level", level),
        )

    def estimate(
        self, *expressions: str | Sequence[str], level: float = 0.95, vcov: CovarianceKind = None
    ) -> Findings:
        """Estimate any functions of the coefficients. In R: ``car::deltaMethod``.

        Parameters
        ----------
        *expressions
            Written with the coefficients' names, and the functions that a formula can call.
        level
            The coverage of the intervals.
        vcov
            The covariance to use: see `vcov`.

        Returns
        -------
        Findings
            Each value, with its error by the delta method, its test against zero, and its interval.

        See Also
        --------
        test : A joint test of linear equations.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ horsepower + I(horsepower^2)", rg.datasets.load("Auto"))
        >>> fit.estimate("-horsepower / (2 * I(horsepower^2))").iloc[0, :2].round(1).tolist()
        [189.4, 6.8]
        """
        return estimate_functions(covariance_of(self._fit, vcov), expressions, level)
