"""From the arguments of a public call to a fit, for the first time or again."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.build import Data, as_data
from regress.design.request import Options, besides, read_absorbed, with_options
from regress.design.spec import Request
from regress.errors import DataError, RegressError
from regress.estimators.fit import Estimator, Fit
from regress.formula.foreign import formula_text
from regress.inference.covariance import (
    CovarianceKind,
    repeated_choice,
    sandwich_of,
    with_covariance,
)
from regress.options import whole_number
from regress.transforms.bindings import Scope, layered


def scope_of(env: Scope | None) -> Scope:
    """Return `env`, or else the names visible to whoever called the public function."""
    if env is None:
        caller = sys._getframe(2)
        return layered(caller.f_locals, caller.f_globals)
    if not isinstance(env, Mapping):
        raise RegressError(
            f"env must be a dict of constants and functions, not a {type(env).__name__}."
        )
    return env


def read_call(
    estimator: Estimator, formula: object, data: object, options: Options, lasting: bool = True
) -> tuple[Request, Data]:
    """Return the request that a call makes, and its data: a snapshot, if they must be `lasting`."""
    text, snapshot = formula_text(formula), as_data(data, lasting=lasting)
    absorbed = None if options.absorb is None else read_absorbed(options.absorb)
    request = estimator.read(text, besides(absorbed, snapshot.names))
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
        return estimator.fit(request, data, scope)
    with data.unchecked():
        return with_covariance(estimator.fit(keeping_clusters(request, vcov), data, scope), vcov)


class Change(NamedTuple):
    """The arguments of ``update``."""

    formula: object
    data: object
    options: Options
    vcov: CovarianceKind
    scope: Scope
    scope_first: bool  # whether it overrides the constants of the old fit


def updated(fit: Fit, estimator: Estimator, change: Change) -> Fit:
    """Refit with some things changed."""
    formula, data, options, vcov, scope, scope_first = change
    if data is None:
        request, snapshot = fit.design.request_again(), fit.sample.data.copy()
    elif fit.spec.request.positions is not None and options.subset is None:
        raise DataError("the subset was a vector for the old data. Pass it again.")
    else:
        request, snapshot = replace(fit.spec.request, companions=()), as_data(data, lasting=True)
    request = estimator.adapted(request)
    if (text := formula_text(formula)) != ". ~ .":
        request = estimator.revise(request, text)
    vcov = repeated_choice(fit.meat, same_data=data is None) if vcov is None else vcov
    old = fit.spec.bindings.scope()
    names = layered(scope, old) if scope_first else layered(old, scope)
    return fit_request(estimator, with_options(request, snapshot, options), snapshot, names, vcov)


def without_rows(fit: Fit, labels: Any, positions: Any) -> Fit:
    """Refit on the same subset, less some rows."""
    data, request = fit.sample.rows("leaving rows out").data, fit.design.request_again()
    named, numbered = (
        list(x) if pd.api.types.is_list_like(x) else [x] for x in (labels, positions)
    )
    if any(isinstance(label, bool | np.bool_) for label in named):
        raise DataError("without() takes the labels of rows. For a mask, use update(subset=).")
    gone = data.has_label(pd.Index(named))
    gone[[whole_number("a position", at, most=data.n - 1) for at in numbered]] = True
    before = np.arange(data.n) if request.positions is None else request.positions
    request = replace(request, positions=before[~gone[before]])
    vcov = repeated_choice(fit.meat, same_data=True)
    return fit_request(fit.estimator, request, data.copy(), fit.spec.bindings.scope(), vcov)
