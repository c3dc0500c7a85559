"""Adjust intervals and p-values for the number of pairs that are compared."""

import math

import numpy as np

from regress.linalg.arrays import Floats, Ints
from regress.margins.tukey import range_p_value, range_quantile
from regress.tails import t_multiplier, t_p_value

ADJUSTMENTS = {
    "tukey": "Tukey's", "bonferroni": "Bonferroni's", "sidak": "Šidák's", "holm": "Holm's",
    "none": "No",
}  # fmt: skip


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
        return _tukey(statistics, cells, df, level)
    if method == "sidak":
        with np.errstate(divide="ignore"):
            return t_multiplier(level ** (1 / pairs), df), -np.expm1(pairs * np.log1p(-p_values))
    if method == "holm":
        order = np.lexsort((p_values, groups)).reshape(-1, pairs)  # NaN sorts last
        p_values[order] = np.maximum.accumulate(np.arange(pairs, 0, -1) * p_values[order], axis=1)
    else:
        p_values = pairs * p_values
    return t_multiplier(1 - (1 - level) / pairs, df), np.minimum(p_values, 1)


def _tukey(
    statistics: Floats, cells: int, df: Floats | float, level: float
) -> tuple[Floats, Floats]:
    found, each = np.full((2, len(statistics)), np.nan), np.broadcast_to(df, len(statistics))
    for own in np.unique(each[each > 0]).tolist():
        at = each == own
        found[0, at] = range_quantile(level, cells, own) / math.sqrt(2)
        found[1, at] = range_p_value(math.sqrt(2) * np.abs(statistics[at]), cells, own)
    return found[0], found[1]
