"""``ivreg`` and the model that it returns."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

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
from regress.api.fitting import fit_call, fit_request
from regress.api.lm import LinearModel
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
from regress.api.model import Model
from regress.api.results.summary import LinearSummary
from regress.design.request import Options
from regress.errors import RegressError
from regress.estimators.least_squares import LeastSquares
from regress.estimators.two_stages import NOT_LEAST_SQUARES, TwoStageFit, TwoStages
from regress.findings import Findings, findings_of, with_notes
from regress.inference.coefficients import chosen_coefficients, interval_labels, table_notes
from regress.inference.covariance import CovarianceKind, covariance_of, repeated_choice
from regress.inference.endogeneity import (
    conditional_tests,
    effective_f,
    instrument_tests,
    strength,
    warn_if_jointly_weak,
    weakness_notes,
    with_recorded_tests,
)
from regress.inference.weak_instruments import anderson_rubin
from regress.numerals import format_number, format_p_values
from regress.options import one_of, probability
from regress.report.exports import Exhibit
from regress.report.sections import Aside, Section
from regress.report.sheets import LEGEND, anova_sheet

_NO_TESTS = "The tests of the instruments were not saved. For them, fit the model again."


class InstrumentedSummary(LinearSummary):
    """The summary of a model from `ivreg`. With a robust covariance, its tests are robust too."""

    _fit: TwoStageFit
    _rounds_residuals = False
    _fit_lines = "Multiple R-Squared: {},\tAdjusted R-squared: {} \nWald test: {} {} "

    @cached_property
    def diagnostics(self) -> Findings:
        """The weak-instrument, Wu-Hausman and Sargan tests; with robust errors, Hansen's J."""
        return with_notes(instrument_tests(self._covariance), table_notes(self._covariance))

    @cached_property
    def conditional_f(self) -> Findings:
        """Sanderson and Windmeijer's F of each endogenous regressor, given the others."""
        return with_notes(conditional_tests(self._covariance), table_notes(self._covariance))

    @property
    def _lacks_tests(self) -> bool:
        """Whether they are robust, in a file of version 2, which holds neither them nor rows."""
        fit = self._fit
        return bool(fit.recorded and self._covariance.sandwich and not fit.recorded_tests)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle may lack the column of clusters, so the tests are made first."""
        if self._lacks_tests:
            return vars(self)
        return vars(self) | {"diagnostics": self.diagnostics, "conditional_f": self.conditional_f}

    def _tests(self) -> list[Section]:
        if self._lacks_tests:
            return [*super()._tests(), _NO_TESTS]
        sheets = self._sheet(), anova_sheet(self.diagnostics, 4, "NA")
        starred = any(sheet.headings[-1] == "" for sheet in sheets)
        sections: list[Section] = [
            sheets[0],
            "",
            "Diagnostic tests:",
            sheets[1],
            *[LEGEND] * starred,
        ]
        weak = weakness_notes(self.diagnostics)
        sections += weak if self._covariance.meat else map(Aside, weak)  # classical text is R's
        return [*sections, *map(Aside, self._conditional_notes())]

    def _conditional_notes(self) -> list[str]:
        if len(self._fit.stages.endogenous) < 2:
            return []
        each = (f"{name} {f:.4g}" for name, f in self.conditional_f["statistic"].items())
        return [f"Conditional first-stage F: {', '.join(each)}."]

    def _exhibit(self, layout: str) -> Exhibit:
        exhibit = super()._exhibit(layout)
        if self._lacks_tests:
            return exhibit._replace(notes=[_NO_TESTS, *exhibit.notes])
        tests = [_test_note(*row) for row in self.diagnostics.dropna(subset="p-value").itertuples()]
        counted = f"Two-stage least squares, on {self._fit.nobs:,} observations."
        return exhibit._replace(notes=[counted, *tests, *self._conditional_notes(), *exhibit.notes])


def _test_note(name: str, df1: float, df2: float, statistic: float, p_value: float) -> str:
    test = f"chi-squared({df1:.0f})" if math.isnan(df2) else f"F({df1:.0f}, {format_number(df2)})"
    (p,) = format_p_values([p_value], 3)
    return f"{name}: {test} = {format_number(statistic, 4)}, p {'= ' * ('<' not in p)}{p}."


class InstrumentedModel(
    Inference, Staggered, Margins, Reporting, Scoring, Variation, Refitting, Model
):
    """A model fitted by two-stage least squares. Made by `ivreg`."""

    _fit: TwoStageFit
    _estimator = TwoStages
    _reasons = dict.fromkeys(
        ["check", *calls_of(Diagnostics, Assumptions, Selection)], NOT_LEAST_SQUARES
    ) | {"wild_test": NO_WILD_TEST}

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.__reduce__(self if self._fit.sample.in_memory else self._recorded())

    def save(self, path: str | os.PathLike[str]) -> None:
        Model.save(self._recorded(), path)

    save.__doc__ = Model.save.__doc__

    def _recorded(self) -> "InstrumentedModel":
        return self._like(with_recorded_tests(self._fit), self._env)

    def summary(self, *, vcov: CovarianceKind = None) -> InstrumentedSummary:
        """Return the coefficient table and the tests of the instruments. In R: ``summary(fit)``.

        It warns when the instruments predict each of several regressors, but cannot tell them
        apart.

        Parameters
        ----------
        vcov
            The covariance for the standard errors and the tests: see `vcov`.

        Returns
        -------
        InstrumentedSummary
            It prints as ivreg's does, and has ``.diagnostics`` and ``.conditional_f``.

        See Also
        --------
        first_stage
        """
        summary = InstrumentedSummary(covariance_of(self._fit, vcov))
        if len(self._fit.stages.endogenous) > 1:
            with suppress(RegressError):  # an older file has neither rows nor robust tests
                warn_if_jointly_weak(summary.diagnostics, summary.conditional_f)
        return summary

    @property
    def effective_f(self) -> float:
        """Montiel Olea and Pflueger's F of the instruments, by the model's own covariance."""
        return effective_f(covariance_of(self._fit))

    def confint(
        self,
        parm: str | int | Sequence[str | int] | None = None,
        *,
        level: float = 0.95,
        method: Literal["profile", "wald", "anderson-rubin"] | None = None,
        vcov: CovarianceKind = None,
    ) -> Findings:
        """Return confidence intervals for the coefficients. In R: ``confint``, ``ivDiag::AR_test``.

        Parameters
        ----------
        parm, level, vcov
            As for a model from `lm`.
        method
            ``"anderson-rubin"`` holds its level however weak the instruments are. It is for the
            coefficient of the one endogenous regressor.

        Returns
        -------
        Findings
            The lower and the upper end for each coefficient. An Anderson-Rubin set has a row for
            each of its pieces, whose ends may be infinite, or one row of NaN if it is empty.

        See Also
        --------
        effective_f, summary

        Examples
        --------
        >>> fit = rg.ivreg("mpg ~ horsepower | displacement", rg.datasets.load("Auto"))
        >>> fit.confint(method="anderson-rubin").round(2)
                    2.5 %  97.5 %
        horsepower   -0.2   -0.17
        """
        one_of("method", method, (None, "profile", "wald", "anderson-rubin"))
        if method != "anderson-rubin":
            return super().confint(parm, level=level, method=method, vcov=vcov)
        covariance = covariance_of(self._fit, vcov)
        name, ends = anderson_rubin(covariance, probability("level", level))
        if parm is not None and [*chosen_coefficients(self._fit, parm)[1]] != [name]:
            raise RegressError(f"only the endogenous {name} has an Anderson-Rubin interval.")
        return findings_of(
            ends, [name] * len(ends), interval_labels(level), table_notes(covariance)
        )

    def first_stage(self) -> dict[str, LinearModel]:
        """Regress each endogenous regressor on the instruments. In R: ``coef(fit, "stage1")``.

        Returns
        -------
        dict of LinearModel
            By the regressor's name. Each has the rows, weights and kind of covariance of this one.
            Its F test is that of the excluded instruments, not of all its terms.

        See Also
        --------
        summary : Tests the strength of the instruments.

        Examples
        --------
        >>> auto = rg.datasets.load("Auto")
        >>> fit = rg.ivreg("mpg ~ horsepower + year | displacement + year", auto)
        >>> fit.first_stage()["horsepower"].formula
        'horsepower ~ displacement + year'
        """
        fit, scope = self._fit, self._fit.spec.bindings.scope()
        vcov = repeated_choice(fit.meat, same_data=True)
        return {
            fit.layout.names[i]: LinearModel(
                fit_request(LeastSquares(fit.excluded), *fit.first_stage(i), scope, vcov), self._env
            )
            for i in fit.stages.endogenous.tolist()
        }

    def __maketables_stat__(self, key: str) -> float | str | None:
        if key == "fstat_1st":
            return strength(covariance_of(self._fit))
        return super().__maketables_stat__(key)


def ivreg(
    formula: Formula,
    data: Data,
    *,
    absorb: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> InstrumentedModel:
    """Fit by two-stage least squares. In R: ``ivreg::ivreg(formula, data)``.

    Parameters
    ----------
    formula
        ``y ~ regressors | instruments``, with the exogenous regressors on both sides; or
        ``y ~ exogenous | endogenous | instruments``; or fixest's
        ``y ~ exogenous | absorbed | endogenous ~ instruments``. Among the instruments,
        ``.`` stands for the regressors. Too few instruments is an error.
    data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
        As in `lm`. The instruments are never checked for their margins, nor added to.

    Returns
    -------
    InstrumentedModel
        The fitted model.

    See Also
    --------
    lm

    Examples
    --------
    >>> fit = rg.ivreg("mpg ~ horsepower + year | displacement + year", rg.datasets.load("Auto"))
    >>> fit.summary().diagnostics.round(1)
                      df1    df2  statistic  p-value
    Weak instruments  1.0  389.0     1333.8      0.0
    Wu-Hausman        1.0  388.0       90.8      0.0
    Sargan            0.0    NaN        NaN      NaN
    """
    options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
    return InstrumentedModel(fit_call(TwoStages(), formula, data, options, vcov, env), env)
