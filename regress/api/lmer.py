"""``lmer`` and the model that it returns."""

import math
from collections.abc import Collection, Sequence
from typing import Literal, Self

import pandas as pd

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    Formula,
    Hierarchy,
    Method,
    NaAction,
    Names,
    NewData,
    Subset,
    Weights,
)
from regress.api.attribute_hints import calls_of
from regress.api.data_checks import checks_data_once
from regress.api.fitting import fit_request, read_call, scope_of
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference, wanted_of
from regress.api.mixins.margins import Margins
from regress.api.mixins.random_effects import Groups
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.model import Model
from regress.api.results.anova import ROMAN, classical
from regress.api.results.check import Check
from regress.api.results.mixed_summary import MixedSummary, criterion_of, title_of
from regress.api.updating import SAME, Change, Revised, revised
from regress.design.build import as_data
from regress.design.losses import missing_notes
from regress.design.request import Options
from regress.diagnostics.mixed_check import check
from regress.errors import DataError, listing
from regress.estimators.fit import Fit
from regress.estimators.mixed.estimator import Mixed
from regress.estimators.mixed.fit import MixedFit
from regress.estimators.mixed.profile import variance_intervals
from regress.findings import Findings, findings_of
from regress.inference.anova import wald_table
from regress.inference.coefficients import interval_labels
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.inference.likelihood_ratios import likelihood_ratio_table
from regress.options import flag, probability
from regress.report import mixed as text
from regress.report.describe import coefficient_sections, model_list
from regress.report.printout import Anova
from regress.report.sections import Section
from regress.transforms.bindings import columns_read

_SHARES = "it has two, marginal and conditional, which glance() gives."


class GroupedModel(
    Groups, Inference, Margins, Reporting, Scoring, Diagnostics, Selection, Refitting, Model
):
    """What the models with random effects share."""

    _fit: MixedFit
    _reasons = {  # noqa: RUF012
        **dict.fromkeys(calls_of(Assumptions), "its rows are not independent. Use check()."),
        **dict.fromkeys(["r_squared", "adj_r_squared"], _SHARES),
    }

    @property
    def df_residual(self) -> int:
        """The rows less all the parameters, as in lme4. Each test has its own df instead."""
        return int(self._fit.own_figures["df_residual"])

    def predict(
        self,
        newdata: NewData | None = None,
        *,
        random: bool = True,
        interval: Literal["none", "confidence", "prediction"] | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Weights | None = None,
        type: Literal["response", "link", "terms"] = "response",
        unseen: Literal["error", "nan", "population"] = "error",
        back_transform: bool = False,
        vcov: CovarianceKind = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict the response, with the effects of each row's groups. In R: ``predict(fit)``.

        Intervals allow for the errors of both kinds of effect. One for a new response allows too
        for the variance of any groups that are left out.

        Parameters
        ----------
        newdata, interval, level, se_fit, weights, type, vcov
            As in `LinearModel.predict`.
        random
            Whether to include the groups' effects. False is R's ``re.form = NA``.
        unseen
            What a new group gives: an ``"error"``, ``"nan"``, or the ``"population"``'s mean.
        back_transform
            Whether to undo a logarithm, root or power that the formula takes of the response.

        Returns
        -------
        Series or DataFrame
            A Series, or the columns ``fit``, ``lwr``, ``upr`` and ``se.fit`` that were asked for.

        See Also
        --------
        means : Predictions for the population, at typical values.
        """
        wanted = wanted_of(interval, level, se_fit, type, unseen, "population")
        wanted = wanted.in_original_units(back_transform)
        fit, newdata = self._fit, None if newdata is None else as_data(newdata)
        if not flag("random", random) or type == "terms":
            fit = fit.for_population(interval == "prediction")
        elif newdata is not None:
            _need_groups(fit, newdata.known)
        return self._predicted(covariance_of(fit, vcov), newdata, wanted, weights)

    @staticmethod
    def _anova_between(fits: Sequence[Fit]) -> Anova:
        fits = sorted(fits, key=lambda fit: fit.measures.parameters)
        restricted = [isinstance(fit, MixedFit) and fit.shrinkage.reml for fit in fits]
        deviances = [
            fit.submodels.whole.deviance if reml else -2 * fit.measures.loglik
            for fit, reml in zip(fits, restricted, strict=True)
        ]
        heading = (
            f"Likelihood-ratio tests{', refitted by ML' * any(restricted)}\n\n{model_list(fits)}"
        )
        return classical(fits[-1], likelihood_ratio_table(fits, deviances), heading, kind=3)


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
        return findings_of(ends, names, interval_labels(level), ())

    def anova(
        self, *, type: Literal[1, 2, 3, "I", "II", "III"] = 3, vcov: CovarianceKind = None
    ) -> Anova:
        """Test each fixed term by F, with Satterthwaite's df. In R: lmerTest's ``anova(fit)``.

        Parameters
        ----------
        type, vcov
            As in `LinearModel.anova`, but the default is type 3.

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

    def _sections(self) -> Sequence[Section]:
        fit, components = self._fit, self._fit.components
        return [
            title_of(fit),
            *text.formula_lines(fit.spec),
            criterion_of(fit, 4),
            "Random effects:",
            text.variance_sheet(components, fit.dispersion, both=False),
            text.groups_line(fit, components),
            *missing_notes(fit.sample.tally),
            *coefficient_sections(fit, "Fixed Effects:"),
            *text.singular_lines(fit, components),
        ]

    def _anova(self, kind: int) -> Anova:
        table = wald_table(Covariance(self._fit), kind).drop("(Intercept)", errors="ignore")
        squares = table["F value"] * self._fit.dispersion
        table.insert(0, "Mean Sq", squares)
        table.insert(0, "Sum Sq", squares * table["NumDF"])
        heading = f"Type {ROMAN[kind]} Analysis of Variance Table with Satterthwaite's method"
        return classical(self._fit, table, heading, kind=3)


def _need_groups(fit: Fit, known: Collection[str]) -> None:
    assert fit.spec.request.grouped is not None
    names = columns_read(fit.spec.request.grouped.variables.values(), fit.spec.bindings)
    if absent := [name for name in names if name not in known]:
        raise DataError(
            f"the new rows have no column {listing(absent)} for their groups. To predict for the "
            "population, pass random=False."
        )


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
    request, snapshot = read_call(estimator, formula, data, options)
    return MixedModel(fit_request(estimator, request, snapshot, scope_of(env), vcov), env)
