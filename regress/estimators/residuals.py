"""The residuals as a summary shows them: five quantiles, or all of a very few."""

from collections.abc import Sequence
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.estimators.predictor import Predictor
from regress.linalg.arrays import Floats, quantiles_of

_QUARTILES = np.linspace(0, 1, 5)
_SKETCHED = np.linspace(0, 1, 1001)  # the quantiles kept from each partition


class ResidualSummary(NamedTuple):
    """The quartiles of the weighted residuals, or each one."""

    values: Sequence[float]
    weighted: bool
    approximate: bool = False
    numbers: Sequence[int] = ()  # of the rows, from 1, if each residual is listed
    labels: Sequence[str] = ()  # of those rows, if they have any; a file leaves them out

    @property
    def names(self) -> Sequence[str]:
        """What to print above each value."""
        return self.labels or [*map(str, self.numbers)] or ["Min", "1Q", "Median", "3Q", "Max"]


class _Sketch(NamedTuple):
    quantiles: Floats
    rows: int
    weights: set[float]  # the least and the greatest


def summarize_residuals(
    sample: Sample, predictor: Predictor, df_residual: float, residuals: Floats | None
) -> ResidualSummary:
    """Summarize the weighted `residuals` of rows in memory, or sketch those of partitions."""
    rows = sample.in_memory
    if rows is None or residuals is None:
        return _from_sketches(sample.reduce(partial(_sketch, predictor), add))
    weighted = len(_extreme_weights(rows)) > 1
    if not 0 < df_residual <= 5:
        return ResidualSummary(quantiles_of(residuals, _QUARTILES).tolist(), weighted)
    unlabelled = rows.data.index.equals(pd.RangeIndex(rows.data.n))
    labels = () if unlabelled else list(map(str, rows.index))
    return ResidualSummary(
        residuals.tolist(), weighted, False, (rows.positions + 1).tolist(), labels
    )


def _extreme_weights(rows: Rows) -> set[float]:
    return set() if rows.weights is None else {rows.weights.min(), rows.weights.max()}


def _sketch(predictor: Predictor, rows: Rows) -> list[_Sketch]:
    if not rows.n:
        return []
    quantiles = quantiles_of(predictor.pearson_residuals(rows), _SKETCHED)
    return [_Sketch(quantiles, rows.n, _extreme_weights(rows))]


def _from_sketches(sketches: list[_Sketch]) -> ResidualSummary:
    values = np.concatenate([sketch.quantiles for sketch in sketches])
    order = np.argsort(values)
    mass = np.cumsum(np.repeat([sketch.rows for sketch in sketches], len(_SKETCHED))[order])
    quartiles = np.interp(_QUARTILES * mass[-1], mass, values[order]).tolist()
    weights = {weight for sketch in sketches for weight in sketch.weights}
    return ResidualSummary(quartiles, len(weights) > 1, approximate=True)
