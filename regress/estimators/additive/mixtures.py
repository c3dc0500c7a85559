"""The tail of a weighted sum of chi-squared variables, by inverting its transform.

With K the cumulant generating function of Q, P(Q > x) is the integral of exp(K(s) - s x) / s over
a line to the right of zero, divided by 2 pi i; to the left of zero, it is that less one. The line
is bent into a hyperbola through the saddle point, where the trapezoid rule converges geometrically
and a tiny tail keeps its digits (Rice 1980).
"""

import math

import numpy as np

from regress.linalg.arrays import Floats

_STEP = 0.125
_NODES = np.arange(_STEP / 2, 16, _STEP)
_SINH, _COSH = np.sinh(_NODES), np.cosh(_NODES)
_SHARES = 1 / (1 + np.exp(-np.linspace(-24, 24, 97)))  # of the way to a singularity
_LOG_LEAST = -740.0


def mixture_p_value(statistic: float, weights: Floats, counts: Floats, df: float) -> float:
    """Return the chance that the sum exceeds `statistic` times chi-squared on `df`, over `df`.

    Each of the `weights` multiplies a chi-squared with the degrees of freedom in `counts`.
    """
    if not 0 < statistic < math.inf:
        return 1.0 if statistic <= 0 else 0.0 if statistic > 0 else math.nan
    upper, x = statistic > weights @ counts, statistic
    edge = 0.5 / weights.max() if upper else -(counts.sum() + 4) / statistic
    if df < math.inf:
        edge = max(edge, -0.5 * df / statistic)
        weights, counts, x = np.append(weights, -statistic / df), np.append(counts, df), 0.0

    def exponent(s: Floats) -> Floats:
        return np.log1p(-2 * np.outer(s, weights)) @ counts / -2 - s * x

    places = edge * _SHARES
    heights = exponent(places) - np.log(np.abs(places))
    saddle, top = places[heights.argmin()], heights.min()
    if top < _LOG_LEAST:
        return float(not upper)
    width = (2 * (weights / (1 - 2 * saddle * weights)) ** 2 @ counts + saddle**-2) ** -0.5
    for bend in (0.5, -0.5, 0.0):  # the first along which the integrand never grows
        path = saddle + width * (bend * (_COSH - 1) + 1j * _SINH)
        logs = exponent(path) - np.log(path) - top
        if logs.real.max() < 0.1:
            break
    integral = (np.exp(logs) @ (bend * _SINH + 1j * _COSH)).imag * width * _STEP / math.pi
    return float(min(max(integral * math.exp(top) + (not upper), 0), 1))
