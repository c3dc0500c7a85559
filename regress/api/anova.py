"""``anova`` of several models."""

from regress.api.mixins.inference import Inference
from regress.api.model import Model
from regress.api.results.anova import wald_between
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.options import instance
from regress.report.printout import Anova


def anova(*fits: Inference, vcov: CovarianceKind = None) -> Anova:
    """Compare nested models. In R: ``anova(small, large)`` and ``lmtest::waldtest``.

    Models that were fitted on different rows, or that are not nested, are refused.

    Parameters
    ----------
    *fits
        Models from one fitting function. One alone gives its sequential table.
    vcov
        The covariance to use; by default, each model's own. With any but the classical, each test
        is Wald's in the larger model.

    Returns
    -------
    Anova
        Each model against the one before it. Its numbers are in ``.table``.

    See Also
    --------
    compare : Their coefficients, side by side.

    Examples
    --------
    >>> auto = rg.datasets.load("Auto")
    >>> line, curve = rg.lm("mpg ~ horsepower", auto), rg.lm("mpg ~ poly(horsepower, 2)", auto)
    >>> rg.anova(line, curve).table.round(1)
       Res.Df     RSS   Df  Sum of Sq      F  Pr(>F)
    1   390.0  9385.9  NaN        NaN    NaN     NaN
    2   389.0  7442.0  1.0     1943.9  101.6     0.0
    """
    if not fits:
        raise RegressError("anova() needs at least one model.")
    records = list(map(_record, fits))
    if len(fits) == 1:
        return fits[0].anova(vcov=vcov)
    widest = max(fits, key=lambda fit: len(fit._special_cases))
    names = [fit.estimator.name for fit in records]
    functions = dict.fromkeys(f"{name}()" for name in names if name not in widest._special_cases)
    if len(functions) > 1:
        raise RegressError(
            f"models from {' and '.join(functions)} are not nested. Fit them with one function."
        )
    covariances = [covariance_of(fit, vcov) for fit in records]
    if any(each.meat is not None for each in covariances):
        return wald_between(covariances)
    return widest._anova_between(records)


def _record(model: object) -> Fit:
    if isinstance(model, Model) and not len(model._fit.coefficients):
        model._fit.need("errors", "anova()")
    return instance("each model", model, Inference, "a fit with standard errors, as from lm()")._fit
