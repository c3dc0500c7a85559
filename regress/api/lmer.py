"""``lmer`` and the model that it returns."""

import math
from typing import Literal, Self

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    Formula,
    Hierarchy,
    Method,
    NaAction,
    Names,
    Subset,
    Weights,
)
from regress.api.data_checks import checks_data_once
from regress.api.fitting import fit_call
from regress.api.mixed import GroupedModel
from regress.api.results.anova import ROMAN, classical
from regress.api.results.check import Check
from regress.api.results.mixed_summary import MixedSummary, criterion_of, title_of
from regress.api.updating import SAME, Change, Revised, revised
from regress.design.request import Options
from regress.diagnostics.mixed_check import check
from regress.estimators.mixed.estimator import Mixed
from regress.estimators.mixed.fit import MixedFit
from regress.estimators.mixed.profile import variance_intervals
from regress.findings import Findings, findings_of
from regress.inference.anova import wald_table
from regress.inference.coefficients import interval_labels
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.options import flag, probability
from regress.report import mixed as text
from regress.report.printout import Anova
from regress.report.sections import Section


class MixedModel(GroupedModel):
    """A linear model with random effects. Made by `lmer`."""

    _fit: MixedFit
    _estimator = Mixed
    _special_cases = ("lm",)

    @property
    def sigma(self) -> float:
        """The residual standard deviation."""
        return math.sqrt(self._fit.dispersion)

    def summary(self, *, vcov: CovarianceKind = None) -> MixedSummary:
        """Return the variances and the fixed effects. In R: ``summary(lmerTest::lmer(...))``.

        Parameters
        ----------
        vcov
            A matrix of your own, in place of the model's covariance.

        Returns
        -------
        MixedSummary
            It prints as lmerTest's does, and has ``.coefficients`` and ``.variances``.

        See Also
        --------
        anova, variance_intervals, glance
        """
        return MixedSummary(covariance_of(self._fit, vcov))

    def variance_intervals(self, *, level: float = 0.95) -> Findings:
        """Return intervals for the random terms. In R: ``confint(fit, "theta_")``.

        They come from the profile of the likelihood, by ML even if the fit is by REML.

        Parameters
        ----------
        level
            The coverage of each interval.

        Returns
        -------
        DataFrame
            The ends for each standard deviation and correlation, in the order of `variances`.

        See Also
        --------
        confint : For the fixed effects.
        """
        fit, level = self._fit, probability("level", level)
        names, ends = variance_intervals(fit.shrinkage.problem, fit.components, level)
        return findings_of(ends, names, interval_labels(level), fit.design.dropped_notes)

    def anova(
        self, *, type: Literal[1, 2, 3, "I", "II", "III"] = 3, vcov: CovarianceKind = None
    ) -> Anova:
        """Test each fixed term by F, with Satterthwaite's df. In R: lmerTest's ``anova(fit)``.

        Parameters
        ----------
        type, vcov
            As in `LinearModel.anova`, but the default is type 3. Type 1 tests lme4's hypotheses
            and type 2 car's, which on unbalanced data are not lmerTest's.

        Returns
        -------
        Anova
            Its ``.table`` has ``NumDF``, ``DenDF``, ``F value`` and ``Pr(>F)``.

        See Also
        --------
        drop1, regress.anova : Likelihood-ratio tests, which trust many groups.
        """
        return super().anova(type=type, vcov=vcov)

    @checks_data_once
    def check(self) -> Check:
        """Look for the common problems of a mixed model. In R: ``performance::check_model``.

        They are a singular fit, a missing random slope, non-linearity, non-constant variance,
        outliers, unusual groups and collinearity.

        Returns
        -------
        Check
            For each problem that is found: its evidence, its place, and a call to paste.

        See Also
        --------
        plot, regress.plots.random_effects
        """
        fit = self._fit
        return Check(fit, check(fit, text.simpler_call(fit, fit.components)))

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        reml: Revised[bool] = SAME,
        absorb: Revised[Names] = SAME,
        weights: Revised[Weights] = SAME,
        subset: Revised[Subset] = SAME,
        vcov: Revised[CovarianceKind] = SAME,
        na_action: Revised[NaAction] = SAME,
        contrasts: Revised[Contrasts] = SAME,
        hierarchy: Revised[Hierarchy] = SAME,
        method: Revised[Method] = SAME,
        env: Revised[Env] = SAME,
    ) -> Self:
        """Refit with a changed formula, data or options. In R: ``update(fit, . ~ . + (1 | g))``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula, with its random terms.
        data, reml, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `lmer`. What is not given stays as it was, and None removes an option.

        Returns
        -------
        MixedModel
            A new model.

        See Also
        --------
        without, regress.anova
        """
        estimator = Mixed(flag("reml", revised(reml, self._fit.shrinkage.reml, True)))
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method,
            env,
        )  # fmt: skip
        return self._updated(estimator, change)

    def _heading(self) -> list[Section]:
        fit = self._fit
        return [title_of(fit), *text.formula_lines(fit.spec), criterion_of(fit, 4)]

    def _anova(self, kind: int) -> Anova:
        table = wald_table(Covariance(self._fit), kind).drop("(Intercept)", errors="ignore")
        squares = table["F value"] * self._fit.dispersion
        table.insert(0, "Mean Sq", squares)
        table.insert(0, "Sum Sq", squares * table["NumDF"])
        # lmerTest's tables of types 1 and 2 test other hypotheses.
        method = {1: "df, and lme4's hypotheses", 2: "df, and car's hypotheses", 3: "method"}[kind]
        heading = f"Type {ROMAN[kind]} Analysis of Variance Table with Satterthwaite's {method}"
        return classical(self._fit, table, heading)


def lmer(
    formula: Formula,
    data: Data,
    *,
    reml: bool = True,
    absorb: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> MixedModel:
    """Fit a linear model with random effects. In R: ``lmerTest::lmer(formula, data)``.

    Parameters
    ----------
    formula
        One of `lm`, with any of lme4's random terms: ``(1 | g)``, ``(x | g)``, ``(0 + x | g)``,
        ``(x || g)``, ``(1 | a/b)`` and ``(1 | a:b)``, whose factors are nested or crossed.
    data
        A pandas, polars, pyarrow or Dask frame, or a dict of columns.
    reml
        Whether to estimate the variances by restricted maximum likelihood, or else by ML.
    absorb, vcov
        Neither absorbed factors nor robust errors apply: each is an error that says what to use.
    weights
        As in `lm`. A row's residual variance is inverse to its weight.
    subset, na_action, contrasts, hierarchy, method, env
        As in `lm`.

    Returns
    -------
    MixedModel
        The fitted model. Each of its tests and intervals has Satterthwaite's degrees of freedom.

    See Also
    --------
    lm : With absorbed effects or clustered errors, for groups that are only a nuisance.

    Examples
    --------
    >>> fit = rg.lmer("mpg ~ weight + (1 | year)", rg.datasets.load("Auto"))
    >>> fit.variances[["grp", "sdcor"]].round(2)
            grp  sdcor
    0      year   3.32
    1  Residual   3.16
    """
    estimator = Mixed(flag("reml", reml))
    options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
    return MixedModel(fit_call(estimator, formula, data, options, vcov, env), env)
