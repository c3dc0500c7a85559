"""``polr`` and the model that it returns."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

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
from regress.api.categorical import CategoricalModel, CategoricalSummary, printout
from regress.api.fitting import fit_call
from regress.api.updating import SAME, Change, Revised, revised
from regress.design.request import Options
from regress.diagnostics.categorical_check import proportional_odds
from regress.diagnostics.diagnoses import Diagnosis
from regress.estimators.categorical.ordinal import Ordinal
from regress.inference.coefficients import coefficient_tests
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.numerals import format_numbers
from regress.report.categorical import number_sheet, threshold_sheet
from regress.report.sections import Section, Vector

OrdinalLink = Literal["logit", "probit", "cloglog"]

_HEADINGS = "Value", "Std. Error", "t value"


class OrdinalSummary(CategoricalSummary):
    """The summary of a model from `polr`."""

    def _estimates(self) -> Sequence[Section]:
        names, slopes = self._fit.names, len(self._fit.layout.names) - 1
        tests = coefficient_tests(self._covariance)
        values = np.column_stack([tests.values, tests.errors, tests.statistics])
        first: list[Section] = ["No coefficients"]
        if slopes:
            first = ["Coefficients:", number_sheet(names[:slopes], _HEADINGS, values[:slopes], 4)]
        return [
            *first,
            "",
            "Intercepts:",
            threshold_sheet(names[slopes:], _HEADINGS, values[slopes:]),
        ]


class OrdinalModel(CategoricalModel):
    """A regression of ordered classes. Made by `polr`."""

    _estimator = Ordinal

    @property
    def link(self) -> str:
        """The name of the link."""
        return self._fit.link.name

    def summary(self, *, vcov: CovarianceKind = None) -> OrdinalSummary:
        """Return the estimates with their errors. In R: ``summary(fit)``.

        Parameters
        ----------
        vcov
            The covariance for the standard errors: see `vcov`.

        Returns
        -------
        OrdinalSummary
            It prints as R's does. Its table ``.coefficients`` has z tests too.

        See Also
        --------
        tidy : Gives odds ratios.
        average_effects : Gives effects on each class's chance.
        """
        return OrdinalSummary(covariance_of(self._fit, vcov))

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        link: Revised[OrdinalLink] = SAME,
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
        data, link, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `polr`. What is not given stays as it was, and None removes an option.

        Returns
        -------
        OrdinalModel
            A new model.

        See Also
        --------
        without, regress.anova
        """
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method,
            env,
        )  # fmt: skip
        return self._updated(Ordinal(revised(link, self.link, "logit")), change)

    def _diagnoses(self) -> dict[str, Diagnosis]:
        return super()._diagnoses() | {"Non-proportional odds": proportional_odds(self._fit)}

    def _sections(self) -> Sequence[Section]:
        fit, slopes = self._fit, len(self._fit.layout.names) - 1
        first, second = (
            Vector(fit.names[at], format_numbers(fit.coefficients[at].tolist(), 7))
            for at in (slice(slopes), slice(slopes, None))
        )
        above: list[Section] = ["Coefficients:", first] if slopes else ["No coefficients"]
        return printout(fit, [*above, "", "Intercepts:", second])


def polr(
    formula: Formula,
    data: Data,
    *,
    link: OrdinalLink = "logit",
    absorb: Names | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    method: Method = "auto",
    env: Env | None = None,
) -> OrdinalModel:
    """Fit ordered classes, by default with proportional odds. In R: ``MASS::polr(formula, data)``.

    The link of the chance of a class or any lower is its threshold less the linear predictor, so
    a positive slope favours the higher classes. An estimate that does not exist, because some rows
    are separated, is infinite, with a warning.

    Parameters
    ----------
    formula
        As in `lm`. The response has up to 100 classes: a Categorical or numbers, but not text.
    link
        The link of the cumulative chances: MASS's ``method``.
    weights
        How many times each row counts, as in a table of frequencies.
    absorb
        It does not apply, and is an error that says what to use.
    data, subset, vcov, na_action, contrasts, hierarchy, method, env
        As in `lm`.

    Returns
    -------
    OrdinalModel
        The fitted model. Its coefficients are the slopes, and then thresholds such as ``a|b``.

    See Also
    --------
    multinom : For classes without an order.

    Examples
    --------
    >>> fit = rg.polr("cut(mpg, c(0, 20, 30, 50)) ~ weight", rg.datasets.load("Auto"))
    >>> fit.predict({"weight": [2000, 4000]}, type="class").tolist()
    ['(30,50]', '(0,20]']
    """
    options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
    return OrdinalModel(fit_call(Ordinal(link), formula, data, options, vcov, env), env)
