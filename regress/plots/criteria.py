"""Criteria against what they choose: a model's size, or a power of its response."""

import math
from typing import Any

import pandas as pd

from regress.options import one_of
from regress.plots.canvas import ACCENT, GUIDE, describe, panels

_TITLES = {
    "rss": "RSS",
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "cp": "Cp",
    "aic": "AIC",
    "bic": "BIC",
}


def criteria_panels(table: pd.DataFrame, criteria: Any, ax: Any) -> Any:
    """Draw a panel for each criterion, with a cross at its best size, and return the figure."""
    wanted = criteria if isinstance(criteria, list | tuple) else [criteria]
    names = [one_of("a criterion", name, _TITLES) for name in wanted]
    axes = panels(ax, len(names))
    for name, each in zip(names, axes, strict=True):
        scores = table[name].dropna()
        shown = scores[1:] if len(scores) > 2 else scores  # the empty model would flatten the rest
        if len(scores):
            best = scores.idxmax() if "r_squared" in name else scores.idxmin()
            shown = shown if best else scores
            each.plot(
                best, scores[best], "x", color=ACCENT, markersize=11, markeredgewidth=2, zorder=3
            )
        each.plot(shown.index, shown.to_numpy(), "o-", markersize=3.5)
        each.xaxis.get_major_locator().set_params(integer=True)
        describe(each, "Number of terms", _TITLES[name])
    return axes[0].figure


def likelihood_curve(
    profile: pd.Series, interval: tuple[float, float], drop: float, level: float, ax: Any
) -> Any:
    """Draw a profile likelihood, with its best power and the `drop` that bounds its interval."""
    (ax,) = panels(ax, 1)
    ax.plot(profile.index, profile.to_numpy())
    ax.axhline(-drop, **GUIDE)
    ax.axvline(profile.idxmax(), color=ACCENT, linewidth=1)
    for end in filter(math.isfinite, interval):
        ax.axvline(end, **GUIDE)
    describe(
        ax,
        f"Power of the response (dotted: its {100 * level:g}% interval)",
        "Log-likelihood, less its maximum",
    )
    return ax
