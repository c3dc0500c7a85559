"""Coefficients across the quantiles of a response."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regress.inference.coefficients import chosen_coefficients, coefficient_tests
from regress.inference.covariance import Covariance
from regress.plots.canvas import ACCENT, annotate, describe, panels


def quantile_panels(
    taus: Sequence[float], covariances: Sequence[Covariance], parm: Any, level: float, ax: Any
) -> Any:
    """Draw a panel for each coefficient, with a band from each quantile's covariance."""
    at, names = chosen_coefficients(covariances[0].fit, parm)
    tests = [coefficient_tests(each, quiet=True) for each in covariances]
    lines = np.array([[each.values, *each.ends(level)] for each in tests])[..., at].T
    axes = panels(ax, len(names))
    for own, name, (values, low, high) in zip(axes, names, lines, strict=True):
        own.fill_between(taus, low, high, facecolor=ACCENT, alpha=0.2)
        own.plot(taus, values, "o-", color=ACCENT, markersize=4)
        if np.nanmin([*low, 1]) < 0 < np.nanmax([*high, -1]):
            own.axhline(0, color="0.5", linewidth=0.8)
        describe(own, "Quantile", name)
    annotate(axes[0], [f"Coefficients, with pointwise {100 * level:g}% intervals."])
    return axes[0].figure
