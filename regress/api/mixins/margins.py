"""Adjusted means, slopes and effects."""

from collections.abc import Sequence
from typing import Literal

from regress.api.arguments import Names, Values
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.margins.effects import average_effects
from regress.margins.expressions import estimate_functions
from regress.margins.means import Question, adjusted_means
from regress.margins.pairs import pairwise_differences
from regress.margins.slopes import slopes_at
from regress.options import flag, probability


class Margins:
    """What a model says of its predictors, on the scale of the data."""

    _fit: Fit

    def means(
        self,
        factor: Names,
        *,
        by: Names | None = None,
        at: Values | None = None,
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
        question = Question.of(self._fit, factor, by, at)
        return adjusted_means(covariance_of(self._fit, vcov), question, level, padded=False)

    def pairwise(
        self,
        factor: Names,
        *,
        by: Names | None = None,
        at: Values | None = None,
        adjust: Literal["tukey", "bonferroni", "sidak", "holm", "none"] = "tukey",
        level: float = 0.95,
        exponentiate: bool = False,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Compare each pair of adjusted means. In R: ``pairs(emmeans(...))`` and ``TukeyHSD``.

        Parameters
        ----------
        factor, by, at
            As in `means`.
        adjust
            How the intervals and p-values allow for the number of pairs in each group. Holm's
            method has no intervals of its own, and takes Bonferroni's.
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

        See Also
        --------
        means, test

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
        question, level = Question.of(self._fit, factor, by, at), probability("level", level)
        return pairwise_differences(
            covariance_of(self._fit, vcov),
            question,
            adjust,
            level,
            flag("exponentiate", exponentiate),
        )

    def slopes(
        self,
        predictor: str,
        *,
        at: Values | None = None,
        level: float = 0.95,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Return the change in the fit for a unit change in a number. In R: ``emmeans::emtrends``.

        Parameters
        ----------
        predictor
            A column of the data. It may enter through any terms, powers or splines.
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

        Examples
        --------
        >>> fit = rg.lm("balance ~ income * student", rg.datasets.load("Credit"))
        >>> fit.slopes("income")[["Estimate", "lwr", "upr"]].round(2)
                 Estimate   lwr   upr
        student
        No           6.22  5.05  7.38
        Yes          4.22  1.02  7.42
        """
        return slopes_at(covariance_of(self._fit, vcov), predictor, at, level)

    def average_effects(
        self, predictor: Names | None = None, *, level: float = 0.95, vcov: CovarianceKind = None
    ) -> Findings:
        """Average each predictor's effect over the rows. In R: ``marginaleffects::avg_slopes``.

        The effect of a number is its slope; of a factor, each level against the baseline; and of
        a number that is only 0 or 1, 1 against 0. A binomial row counts once for each of its
        trials; other weights are ignored.

        Parameters
        ----------
        predictor
            Columns of the data. By default, all that the terms read.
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
        Caution: the effect of income depends on student, which its average hides. See slopes(at=).
        Caution: the effect of student depends on income, which its average hides. See pairwise(by=,
        at=).
        """
        return average_effects(
            covariance_of(self._fit, vcov), predictor, probability("level", level)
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
