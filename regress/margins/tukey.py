"""The studentized range distribution, by two nested trapezoid rules.

``scipy.stats.studentized_range`` takes some 10 ms a value, and k levels need k(k-1)/2 values.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from regress.linalg.arrays import Floats
from regress.tails import find_root, t_multiplier

_STEP = 0.25
_LARGEST = np.arange(-6, 12, _STEP)  # nodes for the largest of the normal variables
_MOST_VALUES = 2000  # beyond this, interpolate


def range_p_value(statistics: Floats, groups: int, df: float) -> Floats:
    """Return the chance that the studentized range of `groups` means exceeds each statistic."""
    if len(statistics) > _MOST_VALUES:
        grid = np.linspace(
            0, math.log1p(statistics[np.isfinite(statistics)].max(initial=1)), _MOST_VALUES
        )
        tails = np.maximum(range_p_value(np.expm1(grid), groups, df), 1e-300)
        return np.exp(np.interp(np.log1p(statistics), grid, np.log(tails)))
    scales, chances = scale_nodes(df)
    below = special.ndtr(_LARGEST)
    density = (
        groups * _STEP * np.exp(-(_LARGEST**2) / 2) / math.sqrt(2 * math.pi) * below ** (groups - 1)
    )
    tails = np.empty(len(statistics))
    for i, statistic in enumerate(statistics.tolist()):
        # Given the largest, each of the others lies too far below it with this chance.
        far = special.ndtr(_LARGEST - statistic * scales[:, None]) / below
        tails[i] = chances @ -np.expm1(special.xlog1py(groups - 1, -far)) @ density
    return np.minimum(tails, 1)


@lru_cache(maxsize=32)
def range_quantile(level: float, groups: int, df: float) -> float:
    """Return the studentized range that is exceeded with chance 1 - `level`."""
    # One pair alone gives a lower bound, and Bonferroni's rule over all pairs an upper one.
    low, high = (
        math.sqrt(2) * t_multiplier(1 - (1 - level) / n, df) for n in (1, math.comb(groups, 2))
    )
    if groups == 2:
        return float(low)

    def excess(quantile: float) -> float:
        return math.log(range_p_value(np.array([quantile]), groups, df)[0] / (1 - level))

    return find_root(excess, low, high, 1e-7)


@lru_cache(maxsize=8)
def scale_nodes(df: float) -> tuple[Floats, Floats]:
    """Return nodes and weights for the ratio of the estimated to the true standard deviation."""
    if df == math.inf:
        return np.ones(1), np.ones(1)
    tails = special.gammaincinv(df / 2, 1e-13), special.gammainccinv(df / 2, 1e-13)
    ends = np.log(np.array(tails) * 2 / df) / 2
    logs = np.arange(ends[0], ends[1], min(0.1, 0.6 / math.sqrt(df)))
    weights = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), weights / weights.sum()
