"""``glmer`` and the model that it returns."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self, get_args

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    Formula,
    Hierarchy,
    LinkName,
    Method,
    NaAction,
    Names,
    Subset,
    Weights,
)
from regress.api.data_checks import checks_data_once
from regress.api.family import FamilyModel
from regress.api.fitting import fit_call
from regress.api.mixed import GroupedModel
from regress.api.results.anova import DEVIANCE_TITLE, ROMAN, classical
from regress.api.results.check import Check
from regress.api.results.mixed_summary import GroupedSummary
from regress.api.updating import SAME, Change, Revised, Same, revised
from regress.design.request import Options
from regress.diagnostics.mixed_check import generalized_check
from regress.errors import RegressError
from regress.estimators.glm.families import family_named
from regress.estimators.glmm.estimator import GeneralizedMixed
from regress.estimators.glmm.fit import GeneralizedMixedFit
from regress.inference.anova import wald_table
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.options import one_of, whole_number
from regress.report import mixed as text
from regress.report.printout import Anova
from regress.report.sections import Section

CountFamily = Literal["binomial", "poisson", "negative.binomial"]

_HABITS = {
    "(": 'Give the link by itself, as in family="binomial", link="probit".',
    "logi": 'Logistic regression is family="binomial".',
    "quasi": 'For overdispersion, use "negative.binomial", or a random effect for each row.',
    "gaussian": "For a normal response, use rg.lmer().",
    "amma": "For a positive measurement, use rg.lmer() on its log.",
    "neg": 'Write "negative.binomial".',
}
_MOST_POINTS = 100


class GeneralizedMixedSummary(GroupedSummary):
    """The summary of a model from `glmer`, which is that of R's lme4."""

    _fit: GeneralizedMixedFit

    def _heading(self) -> list[Section]:
        return [*_call_lines(self._fit), "", text.likelihood_vector(self._fit, 1)]


class GeneralizedMixedModel(GroupedModel, FamilyModel):
    """A generalized linear model with random effects. Made by `glmer`."""

    _fit: GeneralizedMixedFit  # type: ignore[assignment]
    _estimator = GeneralizedMixed
    _special_cases = ("glm",)
    _reasons: ClassVar[Mapping[str, str]] = {
        **GroupedModel._reasons,
        "sigma": "its family sets the variance of a row. See variances, and theta.",
        "variance_intervals": "its variances are not profiled. To test one, compare the models "
        "with and without it by rg.anova().",
    }

    @property
    def deviance(self) -> float:
        """The sum of the squared deviance residuals, as in lme4. It is not -2 `loglik`."""
        return self._fit.deviance

    @property
    def null_deviance(self) -> float:
        """Refused: a mixed model has no one null model."""
        raise RegressError(
            "null_deviance does not apply here: a mixed model has no one null model. Fit the one "
            "that you mean with update(), and compare the two by rg.anova()."
        )

    def summary(self, *, vcov: CovarianceKind = None) -> GeneralizedMixedSummary:
        """Return the variances and the fixed effects. In R: ``summary(lme4::glmer(...))``.

        Parameters
        ----------
        vcov
            A matrix of your own, in place of the model's covariance.

        Returns
        -------
        GeneralizedMixedSummary
            It prints as lme4's does, and has ``.coefficients`` and ``.variances``.

        See Also
        --------
        anova, tidy, average_effects
        """
        return GeneralizedMixedSummary(covariance_of(self._fit, vcov))

    def anova(
        self, *, type: Literal[1, 2, 3, "I", "II", "III"] = 3, vcov: CovarianceKind = None
    ) -> Anova:
        """Test each fixed term by Wald's chi-squared. In R: ``car::Anova(fit, type = 3)``.

        Parameters
        ----------
        type, vcov
            As in `LinearModel.anova`, but the default is type 3.

        Returns
        -------
        Anova
            Its ``.table`` has ``Df``, ``Chisq`` and ``Pr(>Chisq)``.

        See Also
        --------
        drop1, regress.anova : Likelihood-ratio tests, which are more accurate.
        """
        return super().anova(type=type, vcov=vcov)

    @checks_data_once
    def check(self) -> Check:
        """Look for the common problems of such a model. In R: ``performance::check_model``.

        They are a singular fit, a missing random slope, non-linearity, overdispersion, unusual
        groups and collinearity.

        Returns
        -------
        Check
            For each problem that is found: its evidence, its place, and a call to paste.

        See Also
        --------
        plot, regress.plots.random_effects
        """
        fit = self._fit
        return Check(fit, generalized_check(fit, text.simpler_call(fit, fit.components)))

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        family: CountFamily | Same = SAME,
        link: Revised[LinkName] = SAME,
        quadrature: Revised[int] = SAME,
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
        family, link, quadrature
            As in `glmer`. A new family keeps a link that was not the old one's default, if it can.
        data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `glmer`. What is not given stays as it was, and None removes an option.

        Returns
        -------
        GeneralizedMixedModel
            A new model.

        See Also
        --------
        without, regress.anova
        """
        points = revised(quadrature, self._fit.points, 1)
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method,
            env,
        )  # fmt: skip
        return self._updated(_estimator(*self._revised_family(family, link), points), change)

    def _heading(self) -> list[Section]:
        return [*_call_lines(self._fit), text.likelihood_vector(self._fit, 4)]

    def _anova(self, kind: int) -> Anova:
        table = wald_table(Covariance(self._fit), kind).drop("(Intercept)", errors="ignore")
        heading = f"{DEVIANCE_TITLE} (Type {ROMAN[kind]} Wald chisquare tests)"
        return classical(self._fit, table, heading)


def _call_lines(fit: GeneralizedMixedFit) -> list[str]:
    method = "Laplace\n  Approximation"
    if fit.points > 1:
        method = f"Adaptive\n  Gauss-Hermite Quadrature, quadrature = {fit.points}"
    return [
        *f"Generalized linear mixed model fit by maximum likelihood ({method})".splitlines(),
        f" Family: {fit.distribution.title}  ( {fit.link.name} )",
        *text.formula_lines(fit.spec),
    ]


def glmer(
    formula: Formula,
    data: Data,
    *,
    family: CountFamily,
    link: LinkName | None = None,
    quadrature: int = 1,
    absorb: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> GeneralizedMixedModel:
    """Fit a generalized linear model with random effects. In R: ``lme4::glmer`` and ``glmer.nb``.

    Data that are separated, and variances that they cannot identify, are errors that say why.

    Parameters
    ----------
    formula
        As in `lmer`, with a response as in `glm`.
    data
        A pandas, polars or pyarrow frame, or a dict of columns. A Dask frame is refused.
    family
        ``"binomial"``, ``"poisson"``, or ``"negative.binomial"``, whose theta is estimated.
    link
        By default logit for the binomial, and log for counts.
    quadrature
        The points of adaptive Gauss-Hermite quadrature, up to 100, for a single term such as
        ``(1 | g)``. One is Laplace's approximation. In R: ``nAGQ``.
    absorb, vcov
        Neither absorbed factors nor robust errors apply: each is an error that says what to use.
    weights, subset, na_action, contrasts, hierarchy, method, env
        As in `glm`.

    Returns
    -------
    GeneralizedMixedModel
        The fitted model. Its standard errors allow for the estimation of the variances.

    See Also
    --------
    lmer, glm

    Examples
    --------
    >>> auto = rg.datasets.load("Auto")
    >>> fit = rg.glmer("I(mpg > 25) ~ weight + (1 | year)", auto, family="binomial")
    >>> fit.variances["sdcor"].round(1).tolist()
    [2.1]
    """
    estimator = _estimator(family, link, quadrature)
    options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
    return GeneralizedMixedModel(fit_call(estimator, formula, data, options, vcov, env), env)


def _estimator(family: str, link: str | None, quadrature: int) -> GeneralizedMixed:
    if (points := whole_number("quadrature", quadrature, 1)) > _MOST_POINTS:
        raise RegressError(f"quadrature may be at most {_MOST_POINTS}, not {points}.")
    return GeneralizedMixed(
        family_named(one_of("family", family, get_args(CountFamily), _HABITS), link), points
    )
