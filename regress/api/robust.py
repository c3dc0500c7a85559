"""``rlm`` and ``rq``, and the models that they return."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self

import pandas as pd
from numpy.typing import ArrayLike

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
from regress.api.attribute_hints import calls_of
from regress.api.fitting import fit_call
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.mixins.variation import Variation
from regress.api.model import Model
from regress.api.results.summary import Summary
from regress.api.updating import SAME, Change, Revised, revised
from regress.design.request import Options
from regress.errors import RegressError, quietly
from regress.estimators.robust.fit import HOW_TO_COMPARE
from regress.estimators.robust.huber import CUTOFFS, Robust, RobustFit
from regress.estimators.robust.quantile import QuantileFit, QuantileLoss
from regress.inference.covariance import CovarianceKind, covariance_of, repeated_choice
from regress.options import finite_numbers, one_of, probability
from regress.plots.canvas import Axes, Figure
from regress.plots.quantiles import quantile_panels
from regress.report import summary as text
from regress.report.describe import call_sections, dropped_rows
from regress.report.sections import Section

PsiName = Literal["huber", "bisquare"]

_TAUS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9


class LossSummary(Summary):
    """The summary of a model from `rlm` or `rq`."""

    _fit: RobustFit | QuantileFit

    def _sections(self) -> Sequence[Section]:
        fit, residuals = self._fit, self._fit.residual_summary
        if isinstance(fit, RobustFit):
            last = text.sigma_line(fit.scale, fit.df_residual)
        else:
            last = f"Quantile loss: {fit.loss:.6g} on {fit.df_residual} degrees of freedom"
        return [
            *call_sections(fit),
            *([*text.residual_sections(fit, residuals, False), ""] if residuals else []),
            *self._tables(),
            "",
            last,
            *text.missing_lines(fit),
            *dropped_rows(fit),
            "",
        ]


class LossModel(Inference, Margins, Reporting, Scoring, Selection, Refitting, Model):
    """A linear model with a loss other than squares."""

    _reasons: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(calls_of(Variation), f"its loss is not a sum of squares. {HOW_TO_COMPARE}"),
        **dict.fromkeys(
            ["check", *calls_of(Assumptions, Diagnostics)],
            "it is for least squares. Use lm() of the same formula, or rg.plots.terms(fit).",
        ),
    }

    def summary(self, *, vcov: CovarianceKind = None) -> LossSummary:
        """Return the coefficient table, with t tests. In R: ``summary(fit)``.

        Parameters
        ----------
        vcov
            The covariance for the standard errors: see `vcov`.

        Returns
        -------
        LossSummary
            It has the table in ``.coefficients``.

        See Also
        --------
        tidy, bootstrap
        """
        return LossSummary(covariance_of(self._fit, vcov))


class RobustModel(LossModel):
    """A linear model that resists outliers. Made by `rlm`."""

    _fit: RobustFit
    _estimator = Robust

    @property
    def sigma(self) -> float:
        """The scale of the residuals: their median size, over that of a standard normal."""
        return self._fit.scale

    @property
    def robustness_weights(self) -> pd.Series:
        """The share of its weight that each row keeps. In R: ``fit$w``."""
        return self._fit.sample.labelled(self._fit.robustness, "robustness_weights")

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        psi: Revised[PsiName] = SAME,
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
        """Refit with a changed formula, data or options. In R: ``update(fit, psi = psi.bisquare)``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula.
        data, psi, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `rlm`. What is not given stays as it was, and None removes an option.

        Returns
        -------
        RobustModel
            A new model.

        See Also
        --------
        regress.compare
        """
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method,
            env,
        )  # fmt: skip
        chosen = revised(psi, self._fit.estimator.psi, "huber")
        return self._updated(Robust(one_of("psi", chosen, CUTOFFS)), change)


class QuantileModel(LossModel):
    """A quantile regression. Made by `rq`."""

    _fit: QuantileFit
    _estimator = QuantileLoss

    @property
    def tau(self) -> float:
        """The quantile that was fitted."""
        return self._fit.estimator.tau

    @property
    def loss(self) -> float:
        """The sum of the check function, without any weights. In R: ``fit$rho``."""
        return self._fit.loss

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        tau: Revised[float] = SAME,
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
        """Refit with a changed formula, data or options. In R: ``update(fit, tau = 0.9)``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula.
        data, tau, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `rq`. What is not given stays as it was, and None removes an option.

        Returns
        -------
        QuantileModel
            A new model.

        See Also
        --------
        plot
        """
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method,
            env,
        )  # fmt: skip
        return self._updated(QuantileLoss(probability("tau", revised(tau, self.tau, 0.5))), change)

    def plot(
        self,
        parm: Names | None = None,
        *,
        taus: ArrayLike = _TAUS,
        level: float = 0.95,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> Figure:
        """Draw each coefficient across quantiles. In R: ``plot(summary(rq(..., tau = taus)))``.

        Parameters
        ----------
        parm
            Names of coefficients or terms. By default, all.
        taus
            The quantiles at which to refit.
        level
            The coverage of the bands, at each quantile.
        ax
            Axes to draw on, one for each coefficient. By default, a new figure.

        Returns
        -------
        Figure
            The matplotlib figure.

        See Also
        --------
        regress.compare : Sets some quantiles side by side.
        """
        fit, vcov = self._fit, repeated_choice(self._fit.meat, same_data=True)
        each = sorted(probability("each of taus", tau) for tau in finite_numbers("taus", taus))
        if not each:
            raise RegressError("taus must hold at least one quantile.")
        with quietly():
            fits = (replace(fit.estimator, tau=tau).solve(fit.design) for tau in each)
            return quantile_panels(
                each, [covariance_of(own, vcov) for own in fits], parm, level, ax
            )


def rlm(
    formula: Formula,
    data: Data,
    *,
    psi: PsiName = "huber",
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> RobustModel:
    """Fit a line that outliers in the response hardly move. In R: ``MASS::rlm(formula, data)``.

    Parameters
    ----------
    psi
        ``"huber"`` bounds the pull of a large residual, and ``"bisquare"`` takes it to zero.
    formula, data, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
        As in `lm`. The data must be in memory.

    Returns
    -------
    RobustModel
        The fitted model.

    See Also
    --------
    lm, rq

    Examples
    --------
    >>> rg.rlm("mpg ~ horsepower", rg.datasets.load("Auto")).coef.round(2).tolist()
    [39.49, -0.16]
    """
    estimator = Robust(one_of("psi", psi, CUTOFFS))
    options = Options(weights, subset, na_action, contrasts, hierarchy, method)
    return RobustModel(fit_call(estimator, formula, data, options, vcov, env), env)


def rq(
    formula: Formula,
    data: Data,
    *,
    tau: float = 0.5,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> QuantileModel:
    """Fit a quantile of the response. In R: ``quantreg::rq(formula, tau, data)``.

    Parameters
    ----------
    tau
        The quantile; by default, the median.
    formula, data, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
        As in `lm`. The data must be in memory. The default errors are quantreg's ``"nid"``.

    Returns
    -------
    QuantileModel
        The fitted model.

    See Also
    --------
    lm, rlm

    Examples
    --------
    >>> rg.rq("wage ~ age", rg.datasets.load("Wage"), tau=0.9).coef.round(2).tolist()
    [102.04, 1.27]
    """
    estimator = QuantileLoss(probability("tau", tau))
    options = Options(weights, subset, na_action, contrasts, hierarchy, method)
    return QuantileModel(fit_call(estimator, formula, data, options, vcov, env), env)
