"""Compare models by F tests, after making sure that the comparison means something."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from regress.design.sample import InMemorySample
from regress.design.solving import least_squares
from regress.errors import DataError, RegressError
from regress.estimators.comparable import adds_columns, same_rows
from regress.estimators.fit import Fit
from regress.inference.anova import wald_of_columns
from regress.inference.combinations import warn_if_perfect
from regress.inference.covariance import Covariance
from regress.labels import table_of
from regress.linalg.arrays import Ints, column_norms
from regress.linalg.blocks import times
from regress.tails import f_tests

_COLUMNS = ["Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"]
_SAME_ROWS = (
    "Refit them on the same rows: drop missing values beforehand with "
    "data.dropna(subset=[...]), and pass the same subset and weights."
)


def nested_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """Test each least-squares fit against the one before it, with the variance of the largest."""
    for small, large, which in refuse_unlike(fits):
        if not (small.sample.in_memory and large.sample.in_memory) and not _reproduces(
            small, large
        ):
            raise DataError(f"{which} were fitted on different rows or weights. {_SAME_ROWS}")
    largest = min(fits, key=lambda fit: fit.df_residual)
    residual_df, rss = np.array([[fit.df_residual, fit.deviance] for fit in fits]).T
    variance = np.nan if warn_if_perfect(largest) else largest.dispersion
    return comparison_table(residual_df, rss, variance, largest.df_residual)


def comparison_table(
    residual_df: Any, rss: Any, variance: float, df_residual: float
) -> pd.DataFrame:
    """Return R's table for a sequence of models."""
    df, sums = (np.append(np.nan, column[:-1] - column[1:]) for column in (residual_df, rss))
    statistics, p_values = f_tests(sums, df, variance, df_residual)
    statistics[statistics < 0] = np.nan
    values = np.array(
        [residual_df, rss, df, sums, statistics, np.where(statistics >= 0, p_values, np.nan)]
    )
    return table_of(values.T, numbered(len(rss)), _COLUMNS)


def nested_wald_table(covariances: Sequence[Covariance]) -> pd.DataFrame:
    """Test each fit against the one before with the larger's covariance, as ``waldtest`` does."""
    own = {id(covariance.fit): covariance for covariance in covariances}
    values = np.full((len(covariances), 4), np.nan)
    values[:, 0] = [covariance.fit.df_residual for covariance in covariances]
    values[1:, 1] = -np.diff(values[:, 0])
    pairs = refuse_unlike([each.fit for each in covariances])
    for row, (small, large, which) in enumerate(pairs, 1):
        if not adds_columns(small, large):
            raise RegressError(
                f"a Wald test needs one of {which} to have the very terms of the other. Write the "
                'larger so, or pass vcov="classical".'
            )
        extra = np.delete(np.arange(len(large.layout.names)), _shared_columns(small, large))
        values[row, 2:] = np.ravel(wald_of_columns(own[id(large)], [extra]))
    tests = ["Chisq", "Pr(>Chisq)"] if covariances[0].df == np.inf else ["F", "Pr(>F)"]
    return table_of(values, numbered(len(values)), ["Res.Df", "Df", *tests])


def numbered(count: int) -> list[str]:
    """Return the labels of the rows of a comparison."""
    return [str(i + 1) for i in range(count)]


def refuse_unlike(fits: Sequence[Fit]) -> list[tuple[Fit, Fit, str]]:
    """Return each pair of neighbours, the smaller first, unless one is not a case of the other."""
    pairs = []
    for number, (first, second) in enumerate(pairwise(fits), 1):
        which = f"models {number} and {number + 1}"
        if (first.family, first.link) != (second.family, second.link):
            raise RegressError(
                f"{which} differ in family or link, so they are not nested. Compare their .aic."
            )
        if first.nobs != second.nobs:
            counts = f"{first.nobs:,} and {second.nobs:,}"
            raise DataError(f"{which} were fitted on different rows, {counts}. {_SAME_ROWS}")
        small, large = sorted((first, second), key=lambda fit: -fit.df_residual)
        if not same_rows(small, large):
            if small.response.key != large.response.key:
                raise RegressError(
                    f"{which} have different responses. Refit them with the same one."
                )
            raise DataError(f"{which} were fitted on different rows or weights. {_SAME_ROWS}")
        if not (adds_columns(small, large) or _spans(small, large, which)):
            raise RegressError(
                f"{which} are not nested: neither is a special case of the other. Refit the larger "
                "with the terms of both, or compare their .aic or .cross_validate()."
            )
        pairs.append((small, large, which))
    return pairs


def _spans(small: Fit, large: Fit, which: str) -> bool:
    """Say whether the larger model can fit exactly a random prediction of the smaller."""
    a, b = (fit.sample.rows(f"checking that {which} are nested") for fit in (small, large))
    solution, random = small.solution, np.random.default_rng(0)
    direction = solution.inverse @ random.uniform(1, 2, solution.rank)
    parts: list[Any] = [
        times(a.matrix(small.layout), small.predictor.shift, solution.padded(direction, extra=1)),
        a.add_effects(np.zeros(a.n), [random.normal(size=size) for size in small.layout.absorbs]),
    ]
    if a.offset is not None or b.offset is not None:
        parts.append((0 if a.offset is None else a.offset) - (0 if b.offset is None else b.offset))
    root = 1.0 if b.weights is None else np.sqrt(b.weights)
    target = sum(part / (column_norms((part * root)[:, None])[0] or 1) for part in parts)
    sample = InMemorySample(b.regressing(np.asarray(target), b.weights))
    return least_squares(large.spec, large.layout, sample).rss < 1e-10


def _shared_columns(small: Fit, large: Fit) -> Ints:
    position = {name: i for i, name in enumerate(large.layout.names)}
    return np.array([position[name] for name in small.layout.names], dtype=np.intp)


def _reproduces(small: Fit, large: Fit) -> bool:
    """Say whether the larger model's factor gives the smaller model's fit."""
    again = large.solution.regress(_shared_columns(small, large))
    return abs(again.rss - small.deviance) <= 1e-8 * small.deviance + large.solution.noise[-1] ** 2
