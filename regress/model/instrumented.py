"""``ivreg`` and the model that it returns."""

from collections.abc import Mapping
from typing import Any

from regress.design.memory import Scope
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.instruments import fit_instrumented, instrumented_request
from regress.model.door import read_request, scope_of
from regress.model.reported import ReportedModel
from regress.report.instruments import InstrumentedSummary


class InstrumentedModel(ReportedModel):
    """A model fitted by two-stage least squares. Made by `ivreg`."""

    def summary(self, *, vcov: CovarianceKind = None) -> InstrumentedSummary:
        """Return the coefficient table, with the tests of the instruments in ``.diagnostics``."""
        return InstrumentedSummary(covariance_of(self._fit, vcov))


def ivreg(
    formula: Any,
    data: Any,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Mapping[str, Any] | None = None,
    hierarchy: str = "add",
    method: str = "auto",
    env: Scope | None = None,
) -> InstrumentedModel:
    """Fit by two-stage least squares, as R's ``ivreg`` does. The options are `lm`'s.

    Parameters
    ----------
    formula
        ``y ~ regressors | instruments``, with the exogenous regressors on both sides; or
        ``y ~ exogenous | endogenous | instruments``. Among the instruments, ``.`` stands for the
        regressors. Too few instruments is an error.

    Examples
    --------
    >>> fit = rg.ivreg("mpg ~ horsepower + year | displacement + year", rg.datasets.load("Auto"))
    >>> fit.summary().diagnostics.round(1)
                      df1    df2  statistic  p-value
    Weak instruments  1.0  389.0     1333.8      0.0
    Wu-Hausman        1.0  388.0       90.8      0.0
    Sargan            0.0    NaN        NaN      NaN
    """
    options = {
        "weights": weights, "subset": subset, "na_action": na_action,
        "contrasts": contrasts, "hierarchy": hierarchy, "method": method,
    }  # fmt: skip
    request, snapshot = read_request(formula, data, options, instrumented_request)
    return InstrumentedModel(fit_instrumented(request, snapshot, scope_of(env)), env)
