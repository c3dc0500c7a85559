"""``loess`` and the model that it returns."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Literal, Self

import pandas as pd

from regress.api.arguments import Data, Env, Formula, NaAction, NewData, Subset, Weights
from regress.api.attribute_hints import calls_of
from regress.api.fitting import fit_call, scope_of
from regress.api.mixins.assumptions import Assumptions
from regress.api.mixins.diagnostics import Diagnostics
from regress.api.mixins.inference import Inference, wanted_of
from regress.api.mixins.margins import Margins
from regress.api.mixins.refitting import Refitting
from regress.api.mixins.reporting import Reporting
from regress.api.mixins.scoring import Scoring
from regress.api.mixins.selection import Selection
from regress.api.mixins.variation import Variation
from regress.api.model import Model
from regress.api.updating import SAME, Change, Revised, revised
from regress.design.dropped_rows import missing_notes
from regress.design.request import Options
from regress.errors import RegressError
from regress.estimators.local.estimator import NO_COEFFICIENTS, Local, LocalFit
from regress.inference.covariance import Covariance
from regress.inference.prediction import predict
from regress.options import one_of, probability
from regress.plots.canvas import Axes
from regress.plots.local import surface_plot
from regress.report.describe import call_sections
from regress.report.sections import Section
from regress.report.summary import significant


class LocalModel(Reporting, Scoring, Selection, Refitting, Model):
    """A local regression. Made by `loess`."""

    _fit: LocalFit
    _estimator = Local
    _reasons = dict.fromkeys(
        ["check", *calls_of(Inference, Margins, Assumptions, Diagnostics)], NO_COEFFICIENTS
    ) | dict.fromkeys(calls_of(Variation), "it fits each point apart. Use score() or glance().")

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self._fit.dispersion)

    def summary(self) -> "LocalModel":
        """Return the model itself, whose printout is its summary. In R: ``summary(fit)``.

        Returns
        -------
        LocalModel
            It prints the equivalent number of parameters, and the residual standard error.

        See Also
        --------
        glance : The same as numbers.
        """
        return self

    def predict(
        self,
        newdata: NewData | None = None,
        *,
        interval: Literal["none", "confidence", "prediction"] | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Weights | None = None,
        back_transform: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Return the surface at some rows. In R: ``predict(fit, newdata, se = TRUE)``.

        Parameters
        ----------
        newdata, interval, level, se_fit, weights
            As for a model from `lm`. An interval allows for noise, and not for bias.
        back_transform
            Whether to undo a logarithm, root or power that the formula takes of the response.

        Returns
        -------
        Series or DataFrame
            A Series, or the columns ``fit``, ``lwr``, ``upr`` and ``se.fit`` that were asked for.

        See Also
        --------
        plot
        """
        wanted = wanted_of(interval, level, se_fit, back_transform)
        return predict(Covariance(self._fit), newdata, wanted, weights, scope_of(self._env))

    def plot(self, *, level: float = 0.95, ax: "Axes | None" = None) -> Axes:
        """Draw the data with the curve and its band, or with contours. In R: ``scatter.smooth``.

        Parameters
        ----------
        level
            The coverage of the band, at each point.
        ax
            Axes to draw on. By default, a new figure.

        Returns
        -------
        Axes
            The matplotlib axes.

        See Also
        --------
        predict
        """
        return surface_plot(self._fit, probability("level", level), ax)

    def update(  # type: ignore[override]  # it has options of its own, and lacks those of lm
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        span: Revised[float] = SAME,
        degree: Revised[Literal[0, 1, 2]] = SAME,
        family: Revised[Literal["gaussian", "symmetric"]] = SAME,
        weights: Revised[Weights] = SAME,
        subset: Revised[Subset] = SAME,
        na_action: Revised[NaAction] = SAME,
        env: Revised[Env] = SAME,
    ) -> Self:
        """Refit with a changed formula, data or options. In R: ``update(fit, span = 0.5)``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula.
        data, span, degree, family, weights, subset, na_action, env
            As in `loess`. What is not given stays as it was, and None restores the default.

        Returns
        -------
        LocalModel
            A new model.

        See Also
        --------
        without, cross_validate
        """
        change = Change(formula, data, weights=weights, subset=subset, na_action=na_action, env=env)
        old = self._fit.estimator
        assert isinstance(old, Local)
        estimator = _estimator(
            revised(span, old.span, 0.75),
            revised(degree, old.degree, 2),
            revised(family, old.family, "gaussian"),
        )
        return self._updated(estimator, change)

    def _sections(self) -> Sequence[Section]:
        fit = self._fit
        return [
            *call_sections(fit),
            f"Number of Observations: {fit.nobs}",
            f"Equivalent Number of Parameters: {round(fit.equivalent_parameters, 2):g}",
            f"Residual Standard Error: {significant(self.sigma, 4)}",
            *missing_notes(fit.sample.tally),
        ]


def loess(
    formula: Formula,
    data: Data,
    *,
    span: float = 0.75,
    degree: Literal[0, 1, 2] = 2,
    family: Literal["gaussian", "symmetric"] = "gaussian",
    weights: Weights | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    env: Env | None = None,
) -> LocalModel:
    """Fit a polynomial around each point. In R: ``loess(formula, data, surface = "direct")``.

    Parameters
    ----------
    formula
        A response and one to four numeric predictors, which are fitted as one surface.
    span
        The share of the rows that each local fit uses. A larger one is smoother.
    degree
        That of the local polynomials.
    family
        ``"symmetric"`` gives outliers less weight.
    data, weights, subset, na_action, env
        As in `lm`. The data must be in memory.

    Returns
    -------
    LocalModel
        The fitted model.

    See Also
    --------
    gam : Chooses the smoothness itself, and takes factors.

    Examples
    --------
    >>> fit = rg.loess("wage ~ age", rg.datasets.load("Wage"), span=0.5)
    >>> fit.predict({"age": [30, 50]}).round(1).tolist()
    [102.3, 116.8]
    """
    estimator, options = _estimator(span, degree, family), Options(weights, subset, na_action)
    return LocalModel(fit_call(estimator, formula, data, options, None, env), env)


def _estimator(span: object, degree: int, family: str) -> Local:
    if not (isinstance(span, Real) and 0 < float(span) < math.inf):
        raise RegressError(f"span must be a positive share of the rows, not {span!r}.")
    family = one_of("family", family, ("gaussian", "symmetric"))
    return Local(float(span), int(one_of("degree", degree, (0, 1, 2))), family)
