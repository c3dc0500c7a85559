"""Selection criteria against model size."""

from typing import Any

import pandas as pd

from regress.errors import RegressError
from regress.options import one_of
from regress.plots.canvas import ACCENT, describe, panels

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
    if not (names := [one_of("a criterion", name, _TITLES) for name in wanted]):
        raise RegressError("choose at least one criterion to plot.")
    axes = panels(ax, len(names), 3)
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
