"""The slope of the fitted surface in one predictor, at chosen values of the predictors."""

import numpy as np
import pandas as pd

from regress.design.column import Column
from regress.design.matrix import ModelMatrix
from regress.design.memory import columns_in
from regress.design.table import no_such_column
from regress.errors import DataError, RegressError
from regress.fit import Fit
from regress.inference.coefficients import TEST_COLUMNS, interval_ends, t_tests
from regress.inference.covariance import Covariance, root_of
from regress.inference.grid import Grid, chosen_values, predictors_of, typical_value
from regress.inference.prediction import estimability_probe, warn_not_estimable
from regress.labels import index_of
from regress.linalg.arrays import Floats
from regress.options import instance


def slope_table(covariance: Covariance, name: str, at: object, level: float) -> pd.DataFrame:
    """Return the slope in the column `name`, with its test and interval."""
    fit, solution = covariance.fit, covariance.fit.solution
    grid, keys = _grid_for(fit, name, at)
    gradients = _gradients(grid, keys, name)
    kept = gradients[:, solution.kept]
    slopes = kept @ solution.coefficients + gradients[:, -1]
    errors = root_of(covariance.variances(solution.root.T @ kept.T))
    if (probe := estimability_probe(fit)) is not None:
        outside = warn_not_estimable(gradients[:, :-1] @ probe[:-1], "slope")
        slopes[outside] = errors[outside] = np.nan
    ends = interval_ends(slopes, errors, level, covariance.df)
    values = np.hstack([t_tests(slopes, errors, covariance.df), ends])
    return pd.DataFrame(
        values, grid.index if grid.axes else [name], index_of([*TEST_COLUMNS, "lwr", "upr"])
    )


def _grid_for(fit: Fit, name: str, at: object) -> tuple[Grid, list[str]]:
    """Cross `at` with the levels of the factors that matter; other numbers are at their means."""
    spec, values = fit.spec, chosen_values(fit, at)
    if instance("predictor", name, str, "a name") not in predictors_of(fit):
        raise RegressError(
            f"among the model's predictors there is {no_such_column(str(name), predictors_of(fit))}"
        )
    reads = {key: columns_in(node, spec.memory) for key, node in spec.terms.variables.items()}
    own = {key for key, names in reads.items() if name in names}
    if own & spec.factors or spec.memory.columns[name] not in ("number", "date"):
        raise RegressError(
            f"{name} enters the model as a factor, so it has no slope. Use pairwise()."
        )
    keys = list(
        dict.fromkeys(key for term in spec.terms.terms if own.intersection(term) for key in term)
    )
    factors = [key for key in keys if key in spec.factors and not set(reads[key]) <= set(values)]
    offsets = [
        names for node in spec.terms.offsets if name in (names := columns_in(node, spec.memory))
    ]
    linear = not offsets and all(spec.terms.variables[key].kind == "name" for key in own)
    for names in (*(reads[key] for key in keys if key not in factors), *offsets):
        for other in names:
            if other not in values and not (linear and other == name):
                values[other] = typical_value(fit, other)
    return Grid(fit, values, factors), keys


def _gradients(grid: Grid, keys: list[str], name: str) -> Floats:
    """Differentiate the columns, and last the offset, by Richardson's extrapolation."""
    fit = grid.fit
    center = grid.columns[name].numbers() if name in grid.columns else np.zeros(grid.n)

    def quotient(step: Floats) -> Floats:
        sides = []
        for moved in (center + step, center - step):
            rows = grid.rows(keys, {name: Column(fit.spec.memory.columns[name] or "number", moved)})
            columns = ModelMatrix(fit.layout, rows.values, grid.n).whole()
            sides.append(
                np.column_stack([columns, np.zeros(grid.n) if rows.offset is None else rows.offset])
            )
        return (sides[0] - sides[1]) / ((center + step) - (center - step))[:, None]

    if name not in grid.columns:
        return quotient(np.ones(grid.n))
    step = np.where(center == 0, 1e-4, 1e-4 * np.abs(center))
    for _ in range(6):  # shrink the step until it is small beside the curve's own scale
        coarse, fine = quotient(step), quotient(step / 2)
        rough = (np.abs(fine - coarse) > 1e-5 * np.abs(fine).max(axis=1, keepdims=True)).any(axis=1)
        if not rough.any():
            return fine + (fine - coarse) / 3
        step = np.where(rough, step / 20, step)
    raise DataError(f"the fit jumps at {name} = {center[rough][0]:g}, so it has no slope there.")
