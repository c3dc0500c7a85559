"""A robust local linear smooth (Cleveland's lowess), with R's span and iterations."""

import numpy as np

from regress.linalg.arrays import Floats
from regress.linalg.local import ROBUST_FITS, Neighbourhoods, bisquare_weights
from regress.plots.canvas import ACCENT, MOST_POINTS, Axes, evenly, thinned

_SPAN = 2 / 3
_NODES = 40


def draw_smooth(ax: Axes, x: Floats, y: Floats) -> None:
    """Draw the smooth of y on x, from a sample of the rows if they are many."""
    some = thinned(len(x), MOST_POINTS)
    x, y = x[some], y[some]
    finite = np.isfinite(x) & np.isfinite(y)
    if finite.sum() > 3:
        ax.plot(*lowess(x[finite], y[finite]), color=ACCENT, linewidth=1.4)


def lowess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return nodes along x and the smooth at each."""
    ordered = np.sort(x)
    nodes = ordered[evenly(ordered, _NODES)]
    near, weights = Neighbourhoods(x[None], nodes[None], _SPAN, degree=1), np.ones(len(x))
    for _ in range(ROBUST_FITS):
        smooth = near.operator(weights) @ (weights * y)
        weights = bisquare_weights(y - np.interp(x, nodes, smooth))
    return nodes, smooth
