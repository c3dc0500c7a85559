"""Tail probabilities and quantiles. ``scipy.special`` imports far faster than ``scipy.stats``."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from regress.options import probability


def t_p_value(statistic: Any, df: float) -> Any:
    """Return the two-sided p-value of a t statistic."""
    return 2 * special.stdtr(df, -np.abs(statistic))


def f_p_value(statistic: Any, df1: Any, df2: Any) -> Any:
    """Return the upper tail of the F distribution."""
    return special.fdtrc(df1, df2, statistic)


def chi_squared_p_value(statistic: Any, df: Any) -> Any:
    """Return the upper tail of the chi-squared distribution."""
    return special.chdtrc(df, statistic)


def t_multiplier(level: object, df: float) -> float:
    """Return how many standard errors lie on each side of an interval."""
    return -float(special.stdtrit(df, (1 - probability("level", level)) / 2))


def quotient(top: Any, bottom: Any) -> Any:
    """Divide as R does: by zero gives infinity or NaN, without a warning."""
    with np.errstate(all="ignore"):
        return np.divide(top, bottom)


def find_root(
    function: Callable[[float], float], low: float, high: float, tolerance: float
) -> float:
    """Return where `function` crosses zero between `low` and `high`."""
    from scipy.optimize import brentq  # slow to import, and needed only for some critical values

    return float(brentq(function, low, high, xtol=tolerance))
