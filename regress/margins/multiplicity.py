"""Adjust intervals and p-values for the number of comparisons."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from regress.linalg.arrays import Floats, Ints
from regress.margins.dunnett import LargestT
from regress.margins.tukey import range_p_value, range_quantile
from regress.tails import t_multiplier, t_p_value

ADJUSTMENTS = {
    "tukey": "Tukey's", "bonferroni": "Bonferroni's", "sidak": "Šidák's", "holm": "Holm's",
    "dunnett": "Dunnett's", "mvt": "The multivariate t", "none": "No",
}  # fmt: skip
JOINT = "dunnett", "mvt"  # one method, which uses the correlations of the comparisons


def adjusted(
    method: str,
    statistics: Floats,
    groups: Ints,
    cells: int,
    pairs: int,
    df: Floats | float,
    level: float,
) -> tuple[Floats | float, Floats]:
    """Return the multiplier of a standard error in an interval, and the p-values.

    Each of the `groups` is a family of `pairs` among `cells`. The methods are those of Tukey and
    Kramer (1956), Šidák (1967) and Holm (1979). Holm's has no intervals of its own, and takes
    Bonferroni's.
    """
    p_values = t_p_value(statistics, df)
    if method == "none" or pairs <= 1:
        return t_multiplier(level, df), p_values
    if method == "tukey":
        return _by_df(partial(_tukey, cells, level), statistics, df)
    if method == "sidak":
        with np.errstate(divide="ignore"):
            return t_multiplier(level ** (1 / pairs), df), -np.expm1(pairs * np.log1p(-p_values))
    if method == "holm":
        order = np.lexsort((p_values, groups)).reshape(-1, pairs)  # NaN sorts last
        p_values[order] = np.maximum.accumulate(np.arange(pairs, 0, -1) * p_values[order], axis=1)
    else:
        p_values = pairs * p_values
    return t_multiplier(1 - (1 - level) / pairs, df), np.minimum(p_values, 1)


def jointly_adjusted(
    statistics: Floats, covariance: Floats, df: Floats | float, level: float
) -> tuple[Floats | float, Floats]:
    """Return the same for one family, from the distribution of its largest statistic."""
    if len(statistics) == 1:
        return t_multiplier(level, df), t_p_value(statistics, df)
    errors = np.sqrt(covariance.diagonal())
    largest = LargestT.of(covariance / np.outer(errors, errors))
    return _by_df(
        lambda own, df: (largest.quantile(level, df), largest.p_values(own, df)), statistics, df
    )


def _tukey(cells: int, level: float, statistics: Floats, df: float) -> tuple[float, Floats]:
    multiplier = range_quantile(level, cells, df) / math.sqrt(2)
    return multiplier, range_p_value(math.sqrt(2) * np.abs(statistics), cells, df)


def _by_df(
    method: Callable[[Floats, float], tuple[float, Floats]], statistics: Floats, df: Floats | float
) -> tuple[Floats, Floats]:
    """Judge each statistic as if its whole family had its degrees of freedom."""
    found, each = np.full((2, len(statistics)), np.nan), df + np.zeros(len(statistics))
    for own in set(each[each > 0].tolist()):
        at = each == own
        found[0, at], found[1, at] = method(statistics[at], own)
    return found[0], found[1]
