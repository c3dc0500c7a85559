"""``multinom`` and the model that it returns."""

from collections.abc import Sequence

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
from regress.design.request import Options
from regress.estimators.categorical.multinomial import Multinomial
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.report.categorical import class_sheet
from regress.report.sections import Section


class MultinomialSummary(CategoricalSummary):
    """The summary of a model from `multinom`."""

    def _estimates(self) -> Sequence[Section]:
        fit = self._fit
        errors = class_sheet(fit, self._covariance.errors)
        return ["Coefficients:", class_sheet(fit, fit.coefficients), "", "Std. Errors:", errors]


class MultinomialModel(CategoricalModel):
    """A multinomial logistic regression. Made by `multinom`."""

    _estimator = Multinomial

    def summary(self, *, vcov: CovarianceKind = None) -> MultinomialSummary:
        """Return the estimates with their errors. In R: ``summary(fit)``.

        Parameters
        ----------
        vcov
            The covariance for the standard errors: see `vcov`.

        Returns
        -------
        MultinomialSummary
            It prints as R's does. Its table ``.coefficients`` has z tests too.

        See Also
        --------
        tidy : Gives odds ratios.
        average_effects : Gives effects on each class's chance.
        """
        return MultinomialSummary(covariance_of(self._fit, vcov))

    def _sections(self) -> Sequence[Section]:
        fit = self._fit
        return printout(fit, ["Coefficients:", class_sheet(fit, fit.coefficients)])


def multinom(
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
) -> MultinomialModel:
    """Fit the log odds of each class against the first. In R: ``nnet::multinom(formula, data)``.

    An estimate that does not exist, because some rows are separated, is infinite, with a warning.

    Parameters
    ----------
    formula
        As in `lm`. The response has up to 100 classes: labels or numbers.
    weights
        How many times each row counts, as in a table of frequencies.
    absorb
        It does not apply, and is an error that says what to use.
    data, subset, vcov, na_action, contrasts, hierarchy, method, env
        As in `lm`.

    Returns
    -------
    MultinomialModel
        The fitted model, whose coefficients are labelled ``class:term``.

    See Also
    --------
    polr : For classes that have an order.

    Examples
    --------
    >>> fit = rg.multinom("origin ~ weight", rg.datasets.load("Auto"))
    >>> fit.coef.index.tolist()
    ['2:(Intercept)', '2:weight', '3:(Intercept)', '3:weight']
    """
    options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
    return MultinomialModel(fit_call(Multinomial(), formula, data, options, vcov, env), env)
