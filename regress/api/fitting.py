"""From the arguments of a public call to a fit."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from regress.argument_hints import HINTED
from regress.design.build import Data, as_data
from regress.design.request import Options, columns_for_dot, read_absorbed, with_options
from regress.design.spec import Request
from regress.errors import RegressError, warn
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.formula.foreign import formula_text
from regress.inference.covariance import CovarianceKind, sandwich_of, with_covariance
from regress.transforms.bindings import Scope, layered


def scope_of(env: Scope | None, depth: int = 1) -> Scope:
    """Return `env`, or else the names visible to whoever called the public function.

    That function is `depth` calls above this one.
    """
    if env is None:
        caller: Any = sys._getframe(depth + 1)
        while caller.f_code is HINTED:
            caller = caller.f_back
        return layered(caller.f_locals, caller.f_globals)
    if not isinstance(env, Mapping):
        raise RegressError(
            f"env must be a dict of constants and functions, not a {type(env).__name__}."
        )
    return env


def fit_call(
    estimator: Estimator,
    formula: object,
    data: object,
    options: Options,
    vcov: CovarianceKind,
    env: Scope | None,
) -> Fit:
    """Do the work of a fitting function, which must call this itself for `scope_of`."""
    request, snapshot = read_call(estimator, formula, data, options)
    return fit_request(estimator, request, snapshot, scope_of(env, depth=2), vcov)


def read_call(
    estimator: Estimator, formula: object, data: object, options: Options, lasting: bool = True
) -> tuple[Request, Data]:
    """Return the request that a call makes, and its data: a snapshot, if they must be `lasting`."""
    text, snapshot = formula_text(formula), as_data(data, lasting=lasting)
    absorbed = None if options.absorb is None else read_absorbed(options.absorb)
    request = estimator.read(text, columns_for_dot(absorbed, snapshot.names))
    if absorbed and request.absorbed:
        raise RegressError("give the absorbed factors after the bar or in absorb=, not in both.")
    return with_options(request, snapshot, options), snapshot


def keeping_clusters(request: Request, vcov: CovarianceKind) -> Request:
    """Return a request that keeps the columns which a covariance reads, for every refit."""
    sandwich = sandwich_of(vcov)
    columns = tuple(sandwich.columns) if sandwich else ()
    return request if columns == request.kept_columns else replace(request, kept_columns=columns)


def fit_request(
    estimator: Estimator, request: Request, data: Data, scope: Scope, vcov: CovarianceKind
) -> Fit:
    """Fit a request, with the covariance that `vcov` asks for."""
    if vcov is None:
        fit = estimator.fit(request, data, scope)
    else:
        with data.unchecked():
            fit = with_covariance(estimator.fit(keeping_clusters(request, vcov), data, scope), vcov)
    if (doubt := fit.variance_doubt) and sandwich_of(vcov) is None:
        warn(doubt)
    return fit
