"""``gam`` and the model that it returns."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, Self, cast

import pandas as pd
from numpy.typing import ArrayLike

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    FamilyName,
    Formula,
    Hierarchy,
    LinkName,
    NaAction,
    Names,
    Subset,
    Weights,
)
from regress.api.attribute_hints import calls_of
from regress.api.data_checks import checks_data_once
from regress.api.family import FamilyModel
from regress.api.fitting import fit_request, read_call, scope_of
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.mixins.variation import Variation
from regress.api.results.additive import AdditiveSummary
from regress.api.results.anova import (
    DEVIANCE_TITLE,
    ROMAN,
    classical,
    classical_between,
    with_response,
)
from regress.api.results.check import Check
from regress.api.updating import SAME, Change, Revised, Same, revised
from regress.design.request import Options
from regress.design.smooths import refuse_idle_knots
from regress.design.spec import Smoothing
from regress.diagnostics.gam_check import check, concurvity_table
from regress.errors import RegressError
from regress.estimators.additive.estimator import METHODS, Additive
from regress.estimators.additive.fit import AdditiveFit
from regress.estimators.fit import Fit
from regress.estimators.glm.families import family_named
from regress.estimators.glm.iteration import Control
from regress.findings import Findings, with_notes
from regress.frozen import FrozenDict
from regress.inference import smooths
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.labels import index_of
from regress.options import finite_numbers, flag, instance, one_of, probability
from regress.plots.canvas import Axes, Figure
from regress.plots.smooths import smooth_panels
from regress.report import additive as text
from regress.report.describe import dropped_rows
from regress.report.printout import Anova
from regress.report.sections import Section
from regress.report.summary import missing_lines

Criterion = Literal["REML", "ML", "GCV.Cp"]
Knots = Mapping[str, ArrayLike]

_HABITS = {"gcv": 'Write "GCV.Cp".', "ubre": 'Write "GCV.Cp".', "freml": 'Write "REML".'}


class AdditiveModel(Inference, Margins, Reporting, Scoring, Selection, Refitting, FamilyModel):
    """A generalized additive model. Made by `gam`."""

    _fit: AdditiveFit
    _estimator = Additive
    _reasons: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(calls_of(Assumptions, Variation), AdditiveFit.reasons["least squares"]),
        **dict.fromkeys(calls_of(Diagnostics), AdditiveFit.reasons["influence"]),
        "vif": "for how much a smooth resembles the other terms, use concurvity().",
    }

    @property
    def edf(self) -> float:
        """The effective degrees of freedom of the whole model."""
        return self._fit.own_figures["edf"]

    @property
    def criterion(self) -> float:
        """What the smoothness minimizes, as mgcv prints it: minus REML or ML, GCV or UBRE."""
        return self._fit.scores.criterion

    @property
    def smoothing_parameters(self) -> pd.Series:
        """The weight of each penalty. Their scale is the bases' own, and not mgcv's."""
        names = [
            term.label + str(i + 1) * (len(term.penalties) > 1)
            for term in self._fit.smooths
            for i in range(len(term.penalties))
        ]
        return pd.Series(self._fit.smoothness.weights, index_of(names), copy=True)

    def summary(self, *, vcov: CovarianceKind = None) -> AdditiveSummary:
        """Return the tests of the coefficients and of the smooths. In R: ``summary(fit)``.

        Parameters
        ----------
        vcov
            Only ``"classical"``, which here is the Bayesian covariance.

        Returns
        -------
        AdditiveSummary
            It prints as mgcv's does, and has the tables in ``.coefficients`` and ``.smooths``.

        See Also
        --------
        plot, anova
        """
        return AdditiveSummary(self._own_covariance(vcov))

    def anova(
        self, *, type: Literal[1, 2, 3, "I", "II", "III"] = 2, vcov: CovarianceKind = None
    ) -> Anova:
        """Test each term, given the others. In R: ``anova(fit)``.

        Parameters
        ----------
        type
            2 or 3, which differ as in `lm` for interactions that are not smooths.
        vcov
            As in `summary`.

        Returns
        -------
        Anova
            Wald's test of each plain term, and the summary's of each smooth, in ``.table``.

        See Also
        --------
        regress.anova : Compares models.
        """
        self._own_covariance(vcov)
        return super().anova(type=type, vcov=vcov)

    @checks_data_once
    def check(self) -> Check:
        """Look for a basis that is too small, concurvity and overdispersion. In R: ``gam.check``.

        Returns
        -------
        Check
            For each problem that is found: its evidence, its place, and a call to paste.

        See Also
        --------
        concurvity, plot
        """
        return Check(self._fit, check(self._fit))

    def concurvity(self) -> Findings:
        """Return the share of each smooth that the other terms could fit. In R: ``concurvity``.

        Returns
        -------
        DataFrame
            From 0 to 1: the ``worst`` of all the curves of its basis, and that ``observed``.

        See Also
        --------
        check
        """
        return with_notes(concurvity_table(self._fit), self._fit.design.dropped_notes)

    @checks_data_once
    def hatvalues(self) -> pd.Series:
        """Return the leverage of each row, for the smoothness chosen. In R: ``influence(fit)``.

        Returns
        -------
        Series
            The diagonal of the hat matrix. Its sum is `edf`.

        See Also
        --------
        without, cross_validate
        """
        return self._fit.series("leverage", "hatvalues", weighted_only=True)

    @checks_data_once
    def plot(
        self,
        which: Names | None = None,
        *,
        level: float = 0.95,
        residuals: bool = False,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> Figure:
        """Draw each smooth, on the link's scale. In R: ``plot(fit, pages = 1, seWithMean = TRUE)``.

        A curve has its band and a rug of the data. Two variables give a surface, and random
        effects a normal quantile plot.

        Parameters
        ----------
        which
            Labels of smooths, or columns that they read. By default, all.
        level
            The coverage of the bands, on average over each curve.
        residuals
            Whether to draw the partial residuals.
        ax
            Axes to draw on, one for each smooth. By default, a new figure.

        Returns
        -------
        Figure
            The matplotlib figure.

        See Also
        --------
        regress.plots.terms : Draws the other terms too.
        regress.plots.fitted_line : Draws on the response's scale.
        """
        level = probability("level", level)
        return smooth_panels(self._fit, which, level, flag("residuals", residuals), ax)

    def update(  # type: ignore[override]  # its method is a criterion, and no solver
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        family: FamilyName | Same = SAME,
        link: Revised[LinkName] = SAME,
        method: Revised[Criterion] = SAME,
        select: Revised[bool] = SAME,
        knots: Revised[Knots] = SAME,
        absorb: Revised[Names] = SAME,
        weights: Revised[Weights] = SAME,
        subset: Revised[Subset] = SAME,
        vcov: Revised[CovarianceKind] = SAME,
        na_action: Revised[NaAction] = SAME,
        contrasts: Revised[Contrasts] = SAME,
        hierarchy: Revised[Hierarchy] = SAME,
        env: Revised[Env] = SAME,
    ) -> Self:
        """Refit with a changed formula, data or options. In R: ``update(fit, . ~ . + s(z))``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula. To subtract a smooth, write it
            with its arguments: as in `lm`, subtracting a term that is not there changes nothing.
        family, link, method, select, knots
            As in `gam`. A new family keeps a link that was not the old one's default, if it can.
        data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, env
            As in `gam`. What is not given stays as it was, and None removes an option.

        Returns
        -------
        AdditiveModel
            A new model, whose smoothness is chosen afresh.

        See Also
        --------
        without, regress.anova
        """
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, env=env
        )
        old = self._fit.estimator
        assert isinstance(old, Additive)
        estimator = _estimator(
            *self._revised_family(family, link),
            revised(method, cast(Criterion, old.method), "REML"),
            revised(select, old.smoothing.select, False),
            revised(knots, cast(Knots, old.smoothing.knots), {}),
        )
        return self._updated(estimator, change)

    def _own_covariance(self, vcov: CovarianceKind) -> Covariance:
        covariance = covariance_of(self._fit, vcov)
        if covariance.meat is not None:
            self._fit.need("scores", "testing smooths with another covariance")
        return covariance

    def _sections(self) -> Sequence[Section]:
        fit = self._fit
        lines = [*text.heading_lines(fit), *text.brief_lines(fit), *missing_lines(fit)]
        return [*lines, *dropped_rows(fit)]

    def _anova(self, kind: int) -> Anova:
        if kind == 1:
            raise RegressError(
                "a gam has no sequential tests. Use type=2, or rg.anova() of refits."
            )
        title = f"Approximate significance of terms (Type {ROMAN[kind]} Wald tests)"
        table = smooths.term_table(self._fit, kind)
        return classical(self._fit, table, with_response(title, self._fit))

    @staticmethod
    def _anova_between(fits: Sequence[Fit]) -> Anova:
        table = smooths.nested_table(cast(Sequence[AdditiveFit], fits))
        return classical_between(fits, table, DEVIANCE_TITLE)


def gam(
    formula: Formula,
    data: Data,
    *,
    family: FamilyName = "gaussian",
    link: LinkName | None = None,
    method: Criterion = "REML",
    select: bool = False,
    knots: Knots | None = None,
    absorb: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    env: Env | None = None,
) -> AdditiveModel:
    """Fit a generalized additive model. In R: ``mgcv::gam(formula, family, data, method)``.

    Parameters
    ----------
    formula
        As in `glm`, with smooths: ``s(x, k =, bs =, by =, fx =, df =)``, ``s(x, z)``, ``te(x, z)``
        and ``ti(x, z)``. The bases are ``"tp"``, ``"cr"``, ``"ps"``, ``"cc"`` and ``"re"``.
    family, link
        As in `glm`. The theta of ``"negative.binomial"`` is chosen with the smoothness.
    method
        What the smoothness optimizes. mgcv's default is ``"GCV.Cp"``, which overfits more often.
    select
        Whether a smooth may be shrunk to nothing, and not only to a line.
    knots
        The knots of some variables, by name. For ``"cc"`` and ``"ps"``, the two ends will do.
    absorb, vcov
        A gam absorbs no factors, and has no robust errors: add ``s(g, bs = "re")`` instead.
    data, weights, subset, na_action, contrasts, hierarchy, env
        As in `lm`.

    Returns
    -------
    AdditiveModel
        The fitted model.

    See Also
    --------
    glm

    Examples
    --------
    >>> fit = rg.gam("wage ~ s(age) + s(year) + education", rg.datasets.load("Wage"))
    >>> fit.summary().smooths["edf"].round(1).to_dict()
    {'s(age)': 5.1, 's(year)': 1.2}
    """
    estimator = _estimator(family, link, method, select, {} if knots is None else knots)
    options = Options(weights, subset, na_action, contrasts, hierarchy, None, absorb)
    request, snapshot = read_call(estimator, formula, data, options)
    refuse_idle_knots(request)
    return AdditiveModel(fit_request(estimator, request, snapshot, scope_of(env), vcov), env)


def _estimator(family: str, link: str | None, method: str, select: bool, knots: Knots) -> Additive:
    distribution = family_named(family, link)
    if one_of("method", method, METHODS, _HABITS) == "GCV.Cp" and family == "negative.binomial":
        raise RegressError('theta needs a likelihood to choose it. Use method="REML" or "ML".')
    given = instance("knots", knots, dict, 'a dict such as {"hour": [0, 24]}')
    by_name = {
        instance("each key of knots", name, str, "a name"): tuple(
            finite_numbers(f"the knots of {name}", each).tolist()
        )
        for name, each in given.items()
    }
    smoothing = Smoothing(FrozenDict(by_name), flag("select", select))
    return Additive(distribution, Control(), method=method, smoothing=smoothing)
