"""Refit a model with some things changed."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from regress.design.build import as_data
from regress.design.memory import Scope
from regress.design.request import with_options
from regress.errors import DataError
from regress.fit import Fit, fit_model
from regress.formula.foreign import formula_text
from regress.formula.terms import update_terms


def updated(
    fit: Fit,
    formula: object,
    data: object,
    options: Mapping[str, Any],
    scope: Scope,
    scope_first: bool,
) -> Fit:
    """Refit. The old constants keep their values unless `scope_first`."""
    request = fit.spec.request
    if (text := formula_text(formula)) != ". ~ .":
        request = replace(request, terms=update_terms(request.terms, text))
    if data is not None:
        if request.positions is not None and options["subset"] is None:
            raise DataError("the subset was a vector for the old data. Pass it again.")
        request = replace(request, companions=())
    snapshot = fit.sample.data.copy() if data is None else as_data(data)
    request = with_options(request, snapshot, {k: v for k, v in options.items() if v is not None})
    old = fit.spec.memory.scope()
    return fit_model(
        request, snapshot, ChainMap(scope, old) if scope_first else ChainMap(old, scope)
    )  # type: ignore[arg-type]
