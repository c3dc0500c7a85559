"""Tail probabilities and quantiles. ``scipy.special`` imports far faster than ``scipy.stats``."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from regress.options import probability


class Significance(NamedTuple):
    """The outcome of a test.

    Attributes
    ----------
    statistic
        F, or chi-squared.
    df
        Its degrees of freedom: two for F, and one for chi-squared.
    p_value
        The upper tail.
    """

    statistic: float
    df: float | tuple[int, float]
    p_value: float

    @classmethod
    def of_chi_squared(cls, statistic: float, df: int) -> "Significance":
        """Return a chi-squared test."""
        return cls(statistic, df, float(chi_squared_p_value(statistic, df)))

    @classmethod
    def of_wald(cls, wald: float, count: int, df: float) -> "Significance":
        """Return the test of `count` restrictions: F, or chi-squared if `df` is infinite."""
        if df == math.inf:
            return cls.of_chi_squared(wald, count)
        statistic = wald / count if count else math.nan
        return cls(
            statistic,
            (count, int(df) if df % 1 == 0 else df),
            float(f_p_value(statistic, count, df)),
        )


def is_infinite(df: object) -> bool:
    """Say whether some degrees of freedom are those of z and chi-squared tests."""
    return isinstance(df, float) and df == math.inf


def t_p_value(statistic: Any, df: Any) -> Any:
    """Return the two-sided p-value of a t statistic, or of a z if `df` is infinite."""
    size = -np.abs(statistic)
    return 2 * (special.ndtr(size) if is_infinite(df) else special.stdtr(df, size))


def f_tests(sums: Any, df: Any, variance: Any, df_residual: Any) -> tuple[Any, Any]:
    """Return F statistics and p-values, which are NaN where `df` is zero."""
    with np.errstate(all="ignore"):
        statistics = np.where(df != 0, sums / df / variance, np.nan)
    return statistics, f_p_value(statistics, np.abs(df), df_residual)


def f_p_value(statistic: Any, df1: Any, df2: Any) -> Any:
    """Return the upper tail of the F distribution."""
    return special.fdtrc(df1, df2, statistic)


def chi_squared_p_value(statistic: Any, df: Any) -> Any:
    """Return the upper tail of the chi-squared distribution."""
    return special.chdtrc(df, statistic)


def t_multiplier(level: object, df: Any) -> Any:
    """Return how many standard errors lie on each side of an interval."""
    tail = (1 - probability("level", level)) / 2
    return -(special.ndtri(tail) if is_infinite(df) else special.stdtrit(df, tail))


def find_root(
    function: Callable[[float], float], low: float, high: float, tolerance: float
) -> float:
    """Return where `function` crosses zero between `low` and `high`."""
    from scipy.optimize import brentq  # slow to import, and needed only for some critical values

    return float(brentq(function, low, high, xtol=tolerance))
