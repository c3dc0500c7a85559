"""Compare models by F tests, after making sure that the comparison means something."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from regress.design.matrix import ModelMatrix
from regress.design.rows import Rows
from regress.design.sample import InMemory
from regress.errors import DataError, RegressError
from regress.fit import Fit, solve_layout
from regress.inference.anova import f_tests
from regress.labels import table_of
from regress.linalg.arrays import column_norms
from regress.linalg.blocks import times

_COLUMNS = ["Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"]
_SAME_ROWS = (
    "Refit them on the same rows: drop missing values beforehand with "
    "data.dropna(subset=[...]), and pass the same subset and weights."
)


def nested_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """Test each model against the one before it, with the variance of the largest."""
    for number, (first, second) in enumerate(pairwise(fits), 1):
        _refuse_unlike(first, second, f"models {number} and {number + 1}")
    largest = min(fits, key=lambda fit: fit.df_residual)
    residual_df, rss = np.array([[fit.df_residual, fit.rss] for fit in fits]).T
    return comparison_table(residual_df, rss, largest.variance, largest.df_residual)


def comparison_table(residual_df: Any, rss: Any, variance: float, df_residual: int) -> pd.DataFrame:
    """Return R's table for a sequence of models."""
    df, sums = (np.append(np.nan, column[:-1] - column[1:]) for column in (residual_df, rss))
    statistics, p_values = f_tests(sums, df, variance, df_residual)
    statistics[statistics < 0] = np.nan
    values = np.array(
        [residual_df, rss, df, sums, statistics, np.where(statistics >= 0, p_values, np.nan)]
    )
    return table_of(values.T, [str(i + 1) for i in range(len(rss))], _COLUMNS)


def _refuse_unlike(first: Fit, second: Fit, which: str) -> None:
    if first.nobs != second.nobs:
        counts = f"{first.nobs:,} and {second.nobs:,}"
        raise DataError(f"{which} were fitted on different rows, {counts}. {_SAME_ROWS}")
    small, large = sorted((first, second), key=lambda fit: fit.solution.rank)
    if isinstance(small.sample, InMemory) and isinstance(large.sample, InMemory):
        a, b = small.sample.held, large.sample.held
        if not (same_response := _same(small.observed(a), large.observed(b))):
            _refuse_other_response(small, large, which)
        same_data = same_response and _same(a.weights, b.weights)
        nested = same_data and (_adds_columns(small, large, a, b) or _spans(small, large, a, b))
    else:
        _refuse_other_response(small, large, which)
        if not _adds_columns(small, large):
            for fit in (small, large):
                fit.sample.rows(f"checking that {which} are nested")
        same_data = nested = _reproduces(small, large)
    if not same_data:
        raise DataError(f"{which} were fitted on different rows or weights. {_SAME_ROWS}")
    if not nested:
        raise RegressError(
            f"{which} are not nested: neither is a special case of the other. Refit the larger "
            "with the terms of both, or compare their .aic or .cross_validate().mse."
        )


def _refuse_other_response(first: Fit, second: Fit, which: str) -> None:
    if first.response.key != second.response.key:
        raise RegressError(f"{which} have different responses. Refit them with the same one.")


def _same(a: Any, b: Any) -> bool:
    if a is None or b is None:
        return a is b
    return a.__array_interface__ == b.__array_interface__ or np.array_equal(a, b)


def _adds_columns(small: Fit, large: Fit, a: Rows | None = None, b: Rows | None = None) -> bool:
    """Say whether the larger model plainly has every column of the smaller."""
    if not set(small.layout.names) <= set(large.layout.names):
        return False
    if any(
        large.spec.variables.get(key) != variable for key, variable in small.spec.variables.items()
    ):
        return False
    if a is None or b is None:
        offsets = [{node.key for node in fit.spec.terms.offsets} for fit in (small, large)]
        return offsets[0] == offsets[1]
    return _same(a.offset, b.offset) and all(
        _same(values, b.values[key]) for key, values in a.values.items()
    )


def _spans(small: Fit, large: Fit, a: Rows, b: Rows) -> bool:
    """Say whether the larger model can fit exactly a random prediction of the smaller."""
    solution = small.solution
    direction = solution.inverse @ np.random.default_rng(0).uniform(1, 2, solution.rank)
    target = times(
        ModelMatrix(small.layout, a.values, a.n),
        solution.shift,
        solution.padded(direction, extra=1),
    )
    if not _same(a.offset, b.offset):
        gap = (0 if a.offset is None else a.offset) - (0 if b.offset is None else b.offset)
        target += gap / column_norms(
            np.reshape(gap if a.weights is None else gap * np.sqrt(a.weights), (-1, 1))
        )
    return solve_layout(large.spec, large.layout, InMemory(replace(b, response=target))).rss < 1e-10


def _reproduces(small: Fit, large: Fit) -> bool:
    """Without the rows: say whether the larger model's factor gives the smaller model's fit."""
    position = {name: i for i, name in enumerate(large.layout.names)}
    again = large.solution.submodel([position[name] for name in small.layout.names])
    return abs(again.rss - small.rss) <= 1e-8 * small.rss + large.solution.noise[-1] ** 2
