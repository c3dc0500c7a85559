"""``glm`` and the model that it returns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from numpy.typing import ArrayLike

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    FamilyName,
    Formula,
    Hierarchy,
    LinkName,
    Method,
    NaAction,
    Names,
    Subset,
    Weights,
)
from regress.api.attribute_hints import calls_of
from regress.api.data_checks import checks_data_once
from regress.api.family import FamilyModel
from regress.api.fitting import fit_call
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.mixins.staggered import Staggered
from regress.api.mixins.variation import Variation
from regress.api.mixins.wild import NO_WILD_TEST
from regress.api.results.anova import DEVIANCE_TITLE, classical_between, deviance_anova
from regress.api.results.check import Check
from regress.api.results.summary import Summary
from regress.api.updating import SAME, Change, Revised, Same, revised
from regress.design.request import Options
from regress.diagnostics.glm_check import check
from regress.estimators.fit import Fit
from regress.estimators.glm.estimator import Generalized, separation_note
from regress.estimators.glm.families import family_named
from regress.estimators.glm.firth import Firth
from regress.estimators.glm.fit import NOT_LEAST_SQUARES, GeneralizedFit
from regress.estimators.glm.iteration import Control
from regress.inference.coefficients import penalty_notes
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.deviance import nested_deviances, nested_likelihoods
from regress.options import finite_numbers, flag, probability, whole_number
from regress.report import deviance as text
from regress.report.describe import call_sections, call_text, coefficient_sections, dropped_rows
from regress.report.printout import Anova
from regress.report.sections import Section

_MAX_ITER, _TOL = 100, 1e-8


class GeneralizedSummary(Summary):
    """The summary of a model from `glm`."""

    _fit: GeneralizedFit

    @property
    def dispersion(self) -> float:
        """The factor of the variance: Pearson's estimate, or 1 if the family fixes it."""
        return self._fit.dispersion

    def _sections(self) -> Sequence[Section]:
        fit, family = self._fit, self._fit.distribution
        shape: Sequence[str] = ()
        if family.theta:
            shape = text.theta_lines(family.theta, fit.theta_error, fit.measures.loglik)
        return [
            *call_sections(fit),
            *self._tables(),
            *(["", f"Note: {separation_note(fit)}."] if fit.separation else ()),
            *(f"\n{note}" for note in penalty_notes(self._covariance)),
            "",
            *text.summary_lines(fit, family.title, fit.iterations),
            *shape,
            *dropped_rows(fit),
        ]


class GeneralizedModel(
    Inference,
    Staggered,
    Margins,
    Reporting,
    Scoring,
    Diagnostics,
    Selection,
    Refitting,
    FamilyModel,
):
    """A generalized linear model. Made by `glm`."""

    _fit: GeneralizedFit
    _estimator = Firth
    _reasons = dict.fromkeys(calls_of(Assumptions, Variation), NOT_LEAST_SQUARES) | {
        "wild_test": NO_WILD_TEST
    }

    def summary(self, *, vcov: CovarianceKind = None) -> GeneralizedSummary:
        """Return the coefficient table and the deviances. In R: ``summary(fit)``.

        Parameters
        ----------
        vcov
            The covariance for the standard errors: see `vcov`.

        Returns
        -------
        GeneralizedSummary
            It prints as R's does, and has the table in ``.coefficients``.

        See Also
        --------
        tidy : Gives odds or rate ratios.
        average_effects : Gives effects on the response's scale.
        """
        return GeneralizedSummary(covariance_of(self._fit, vcov))

    @checks_data_once
    def check(self) -> Check:
        """Look for six common problems. In R: ``performance::check_model``.

        They are separation, overdispersion, non-linearity, a wrong link, influential rows and
        collinearity.

        Returns
        -------
        Check
            For each problem that is found: its evidence, its place, and a call to paste.

        See Also
        --------
        plot : The same, for the eye.
        """
        return Check(self._fit, check(self._fit))

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        family: FamilyName | Same = SAME,
        link: Revised[LinkName] = SAME,
        firth: Revised[bool] = SAME,
        start: ArrayLike | None = None,
        max_iter: Revised[int] = SAME,
        tol: Revised[float] = SAME,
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
        """Refit with a changed formula, data or options. In R: ``update(fit, . ~ . + x)``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula.
        family, link, firth, start, max_iter, tol
            As in `glm`. A new family keeps a link that was not the old one's default, if it can.
            A start serves one fit, since the next may have other coefficients.
        data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `lm`. What is not given stays as it was, and None removes an option, as NULL
            does in R.

        Returns
        -------
        GeneralizedModel
            A new model.

        See Also
        --------
        without, regress.anova
        """
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method,
            env,
        )  # fmt: skip
        old = self._fit.estimator
        assert isinstance(old, Generalized)
        estimator = _estimator(
            *self._revised_family(family, link),
            revised(firth, isinstance(old, Firth), False),
            start,
            revised(max_iter, old.control.max_iter, _MAX_ITER),
            revised(tol, old.control.tol, _TOL),
        )
        if isinstance(estimator, Firth) != isinstance(old, Firth):
            return self._updated(estimator, change)
        # Any subclass of the estimator keeps its own options.
        own = replace(
            old, family=estimator.family, control=estimator.control, start=estimator.start
        )
        return self._updated(own, change)

    def _sections(self) -> Sequence[Section]:
        fit = self._fit
        return [
            "",
            f"Call:  {call_text(fit)}",
            "",
            *coefficient_sections(fit),
            "",
            *text.brief_lines(fit),
            *dropped_rows(fit),
        ]

    def _anova(self, kind: int) -> Anova:
        model = f"Model: {self._fit.distribution.title}, link: {self.link}"
        notes = ["Theta is held at its estimate in the whole model."] * (self.theta is not None)
        return deviance_anova(self._fit, kind, model, notes)

    @staticmethod
    def _anova_between(fits: Sequence[Fit]) -> Anova:
        families = [fit.distribution for fit in fits if isinstance(fit, GeneralizedFit)]
        if thetas := [family.theta for family in families if family.theta]:
            title = "Likelihood ratio tests of Negative Binomial Models"
            return classical_between(fits, nested_likelihoods(fits, thetas), title)
        return classical_between(fits, nested_deviances(fits), DEVIANCE_TITLE)


def glm(
    formula: Formula,
    data: Data,
    *,
    family: FamilyName,
    link: LinkName | None = None,
    firth: bool = False,
    start: ArrayLike | None = None,
    max_iter: int = _MAX_ITER,
    tol: float = _TOL,
    absorb: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> GeneralizedModel:
    """Fit a generalized linear model. In R: ``glm(formula, family, data)`` and ``MASS::glm.nb``.

    An estimate that does not exist, because some rows are separated, is infinite, with a warning.
    A fit that does not converge is an error.

    Parameters
    ----------
    formula
        As in `lm`. A binomial response is 0 and 1, logical, two labels (the second is the
        success), a proportion with its trials as `weights`, or ``cbind(successes, failures)``.
    family
        The distribution of the response. A quasi family estimates its dispersion, and
        ``"negative.binomial"`` its theta.
    link
        By default R's: logit for the binomial, log for counts, and else the canonical one.
    firth
        Whether a logistic regression has Firth's penalty, which keeps its estimates finite. Its
        tests and intervals are then by the penalized likelihood. In R: ``logistf``.
    start
        A number for each coefficient, from which to iterate.
    max_iter
        The most iterations.
    tol
        The iteration stops when the deviance changes by less than this share of itself plus 0.1.
    data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
        As in `lm`.

    Returns
    -------
    GeneralizedModel
        The fitted model.

    See Also
    --------
    lm, lasso

    Examples
    --------
    >>> fit = rg.glm("default ~ balance", rg.datasets.load("Default"), family="binomial")
    >>> fit.predict({"balance": [1000, 2000]}).round(3).tolist()
    [0.006, 0.586]
    """
    estimator = _estimator(family, link, firth, start, max_iter, tol)
    options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
    return GeneralizedModel(fit_call(estimator, formula, data, options, vcov, env), env)


def _estimator(
    family: str, link: str | None, firth: bool, start: object, max_iter: int, tol: float
) -> Generalized:
    control = Control(whole_number("max_iter", max_iter, 1), probability("tol", tol))
    return (Firth if flag("firth", firth) else Generalized)(
        family_named(family, link),
        control,
        None if start is None else finite_numbers("start", start),
    )
