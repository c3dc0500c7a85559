"""Refit a model with some things changed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regress.design.build import as_data
from regress.design.memory import Scope, layered
from regress.design.request import with_options
from regress.errors import DataError
from regress.fit import Fit, fit_model
from regress.formula.foreign import formula_text
from regress.formula.terms import update_terms
from regress.options import whole_number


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
    return fit_model(request, snapshot, layered(scope, old) if scope_first else layered(old, scope))


def without_rows(fit: Fit, labels: Any, positions: Any) -> Fit:
    """Refit on the same subset, less some rows."""
    frame = fit.sample.rows("leaving rows out").frame
    table = frame.table
    labels, positions = (
        list(x) if pd.api.types.is_list_like(x) else [x] for x in (labels, positions)
    )
    if any(isinstance(label, bool | np.bool_) for label in labels):
        raise DataError("without() takes the labels of rows. For a mask, use update(subset=).")
    gone = table.has_label(pd.Index(labels))
    gone[[whole_number("a position", at, most=table.n - 1) for at in positions]] = True
    selected = np.arange(table.n) if frame.selected is None else frame.selected
    request = replace(fit.spec.request, subset=None, positions=selected[~gone[selected]])
    return fit_model(request, table, fit.spec.memory.scope())
