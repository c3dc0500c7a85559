"""The residuals as a summary shows them: five quantiles, or all of a very few."""

from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.design.rows import Rows
from regress.design.sample import InMemory, LeftBehind, ResidualSummary
from regress.fit import Equation, Fit
from regress.linalg.arrays import Floats

_NAMES = ["Min", "1Q", "Median", "3Q", "Max"]
_QUARTILES = np.linspace(0, 1, 5)
_GRID = np.linspace(0, 1, 1001)  # the quantiles kept from each partition


class _Sketch(NamedTuple):
    quantiles: Floats
    rows: int
    weights: set[float]  # the least and the greatest


def summarize_residuals(fit: Fit) -> ResidualSummary:
    """Summarize the weighted residuals. Over partitions, the quartiles are approximate."""
    if isinstance(fit.sample, LeftBehind):
        return fit.sample.residuals
    if not isinstance(fit.sample, InMemory):
        return _from_sketches(fit.sample.fold(partial(_sketch, fit.equation), add))
    rows, residuals = fit.sample.held, fit.by_row(Equation.weighted_residuals)
    names, values = _NAMES, _quantiles(residuals, _QUARTILES)
    if 0 < fit.df_residual <= 5:
        index = rows.frame.table.index
        unlabelled = index.equals(pd.RangeIndex(len(index)))  # R numbers such rows from 1
        names, values = list(map(str, rows.positions + 1 if unlabelled else rows.index)), residuals
    return ResidualSummary(names, values.tolist(), len(_extreme_weights(rows)) > 1, False)


def _quantiles(values: Floats, probabilities: Floats) -> Floats:
    ordered, at = np.sort(values), probabilities * (len(values) - 1)  # quicker than np.quantile
    low, high = ordered[np.floor(at).astype(np.intp)], ordered[np.ceil(at).astype(np.intp)]
    return low + at % 1 * (high - low)


def _extreme_weights(rows: Rows) -> set[float]:
    return set() if rows.weights is None else {rows.weights.min(), rows.weights.max()}


def _sketch(equation: Equation, rows: Rows) -> list[_Sketch]:
    if not rows.n:
        return []
    return [
        _Sketch(
            _quantiles(equation.weighted_residuals(rows), _GRID), rows.n, _extreme_weights(rows)
        )
    ]


def _from_sketches(sketches: list[_Sketch]) -> ResidualSummary:
    values = np.concatenate([sketch.quantiles for sketch in sketches])
    order = np.argsort(values)
    mass = np.cumsum(np.repeat([sketch.rows for sketch in sketches], len(_GRID))[order])
    quartiles = np.interp(_QUARTILES * mass[-1], mass, values[order]).tolist()
    weights = {weight for sketch in sketches for weight in sketch.weights}
    return ResidualSummary(_NAMES, quartiles, len(weights) > 1, True)
