"""The same model with sum-to-zero contrasts, which type III tests need."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from scipy import linalg

from regress.data.contrasts import SUM
from regress.design.layout import Layout, Variable
from regress.design.matrix import ModelMatrix
from regress.design.spec import Spec
from regress.errors import RegressError, listing
from regress.estimators.fit import Fit
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats


def sum_coded(fit: Fit) -> Spec:
    """Return the spec with sum-to-zero contrasts, unless cells are empty."""
    spec = fit.spec
    lacking = [
        term.label
        for term in fit.layout.terms
        if len(term.term) > 1
        and spec.factors & set(term.term)
        and fit.aliased[fit.parameters.of_columns(term.columns)].any()
    ]
    if lacking:
        raise RegressError(
            f"type III tests are not defined here: {listing(lacking)} has empty cells, or is "
            "aliased with other terms. Use type=2, or compare the cells that have rows with "
            "pairwise(..., by=)."
        )
    variables = {
        key: variable._replace(contrast=SUM) if _has_all_contrasts(variable) else variable
        for key, variable in spec.variables.items()
    }
    return spec if variables == spec.variables else replace(spec, variables=FrozenDict(variables))


def change_of_coding(old: Spec, new: Spec) -> Floats | None:
    """Return the new columns as combinations of the old and the response, if they are that.

    Without its margins, a recoded model is another model.
    """
    values, n = _spanning_rows(old.layout, old.variables)
    before, after = (ModelMatrix(spec.layout, values, n).whole() for spec in (old, new))
    if old.layout.has_constant and not old.layout.intercept:
        before, after = before - before.mean(axis=0), after - after.mean(axis=0)
    change = linalg.lstsq(before, after, cond=1e-11, lapack_driver="gelsy")[0]
    if np.abs(before @ change - after).max() > 1e-8:
        return None
    change[np.abs(change) < 1e-13 * np.abs(change).max(axis=0)] = 0
    if old.layout.intercept:
        change[:, 0] = np.arange(len(change)) == 0
    return np.vstack([change, np.zeros(change.shape[1])])


def _has_all_contrasts(variable: Variable) -> bool:
    """A factor with fewer contrasts than levels less one is really some numeric scores."""
    contrast = variable.contrast
    if contrast is None or not variable.spans_constant:
        return False
    count = contrast.count or (len(contrast.matrix[0]) if contrast.matrix else len(variable.levels))
    return count >= len(variable.levels) - 1


def _spanning_rows(layout: Layout, variables: Mapping[str, Variable]) -> tuple[dict[str, Any], int]:
    """Make up rows on which no two different sums of the terms' columns agree.

    For each term there is a row for each choice of a level of its factors and a unit vector of
    its numbers. All other factors are at their first level, and all other numbers are zero.
    """
    choices: list[dict[str, int]] = [{}]
    for term in layout.terms:
        ranges = [range(len(variables[key].names)) for key in term.keys]
        choices += [dict(zip(term.keys, choice, strict=True)) for choice in product(*ranges)]
    values = {}
    for key, variable in variables.items():
        chosen = np.array([choice.get(key, -1) for choice in choices])
        units = np.arange(len(variable.names))[:, None]
        values[key] = (
            np.maximum(chosen, 0) if variable.contrast else (chosen == units).astype(float)
        )
    return values, len(choices)
