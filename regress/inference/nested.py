"""Compare models by F tests, after making sure that the comparison means something."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from regress.errors import DataError, RegressError
from regress.estimators.comparable import adds_columns, same_rows, spans
from regress.estimators.fit import Fit
from regress.inference.anova import wald_of_columns
from regress.inference.combinations import warn_if_perfect
from regress.inference.covariance import Covariance
from regress.labels import table_of
from regress.linalg.arrays import Ints
from regress.tails import f_tests

_COLUMNS = ["Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"]
_SAME_ROWS = (
    "Refit them on the same rows: drop missing values beforehand with "
    "data.dropna(subset=[...]), and pass the same subset and weights."
)


def nested_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """Test each least-squares fit against the one before it, with the variance of the largest."""
    for small, large, which in refuse_unlike(fits):
        has_rows = small.sample.in_memory and large.sample.in_memory
        if not (has_rows or _reproduces(small, large)):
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
    residual_df = np.array([covariance.fit.df_residual for covariance in covariances], float)
    ranks = [each.fit.rank for each in covariances]  # a test's df are whole, even under a penalty
    columns = {"Res.Df": residual_df, "Df": np.diff(ranks, prepend=np.nan)}
    pairs = refuse_unlike([each.fit for each in covariances])
    for row, (small, large, which) in enumerate(pairs, 1):
        _refuse_other_options(small, large, which)
        if not adds_columns(small, large):
            raise RegressError(
                f"a Wald test needs one of {which} to have the very terms of the other. Write the "
                'larger so, or pass vcov="classical".'
            )
        extra = np.delete(np.arange(len(large.layout.names)), _shared_columns(small, large))
        for heading, (value,) in wald_of_columns(own[id(large)], [extra]).items():
            heading = heading.removesuffix(" value")
            columns.setdefault(heading, np.full(len(covariances), np.nan))[row] = value
    return table_of(np.array([*columns.values()]).T, numbered(len(covariances)), columns)


def numbered(count: int) -> list[str]:
    """Return the labels of the rows of a comparison."""
    return [str(i + 1) for i in range(count)]


def is_nested(small: Fit, large: Fit, which: str) -> bool:
    """Say whether one model is a special case of another."""
    return adds_columns(small, large) or spans(small, large, which)


def refuse_unlike(
    fits: Sequence[Fit], nested: Callable[[Fit, Fit, str], bool] = is_nested
) -> list[tuple[Fit, Fit, str]]:
    """Refuse models that are not nested. Return each pair, the smaller first, with its name."""
    pairs = []
    for number, (first, second) in enumerate(pairwise(fits), 1):
        which = f"models {number} and {number + 1}"
        if (first.family, first.link.name) != (second.family, second.link.name):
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
        if not nested(small, large, which):
            raise RegressError(
                f"{which} are not nested: neither is a special case of the other. Refit the larger "
                "with the terms of both, or compare their .aic or .cross_validate()."
            )
        pairs.append((small, large, which))
    return pairs


def refuse_own_penalties(fits: Sequence[Fit]) -> None:
    """Refuse a ratio of likelihoods that are not maxima."""
    if not all(fit.tests_deviance for fit in fits):
        raise RegressError(
            "with firth=True each model has its own penalty, so their likelihoods do not compare. "
            "Use anova(), drop1() or add1() of one model."
        )


def _refuse_other_options(small: Fit, large: Fit, which: str) -> None:
    """Two quantiles, say, are different things to estimate, whatever the terms."""
    ours, theirs = small.estimator.shown_options, large.estimator.shown_options
    if unlike := [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]:
        raise RegressError(
            f"{which} differ in {' and '.join(unlike)}, so they are not nested. Refit them alike."
        )


def _shared_columns(small: Fit, large: Fit) -> Ints:
    position = {name: i for i, name in enumerate(large.layout.names)}
    return np.array([position[name] for name in small.layout.names], dtype=np.intp)


def _reproduces(small: Fit, large: Fit) -> bool:
    """Say whether the larger model's factor gives the smaller model's fit."""
    again = large.solution.regress(_shared_columns(small, large))
    return abs(again.rss - small.deviance) <= 1e-8 * small.deviance + large.solution.noise[-1] ** 2
