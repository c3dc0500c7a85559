"""A robust local linear smooth (Cleveland's lowess), with R's span and iterations."""

import numpy as np

from regress.linalg.arrays import Floats
from regress.plots.canvas import ACCENT, Axes, thinned

_SPAN = 2 / 3
_ROUNDS = 4
_NODES = 40
_MOST_ROWS = 5000


def draw_smooth(ax: Axes, x: Floats, y: Floats) -> None:
    """Draw the smooth of y on x, from a sample of the rows if they are many."""
    some = thinned(len(x), _MOST_ROWS)
    x, y = x[some], y[some]
    finite = np.isfinite(x) & np.isfinite(y)
    if finite.sum() > 3:
        ax.plot(*lowess(x[finite], y[finite]), color=ACCENT, linewidth=1.4)


def lowess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return nodes along x and the smooth at each."""
    ordered = np.sort(x)
    nodes = np.unique(
        ordered[np.searchsorted(ordered, np.linspace(ordered[0], ordered[-1], _NODES))]
    )
    gaps = x - nodes[:, None]
    nearest = max(int(_SPAN * len(x)), 2) - 1
    reach = np.partition(np.abs(gaps), nearest, axis=1)[:, nearest, None]
    gaps /= np.maximum(reach, 1e-9 * (np.ptp(x) or 1))
    near = np.maximum(1 - np.abs(gaps) * gaps * gaps, 0)
    near *= near * near
    kernels, trust = (near, near * gaps, near * gaps**2), np.ones(len(x))
    for _ in range(_ROUNDS):
        both = np.array([trust + 1e-12, (trust + 1e-12) * y])
        (total, level), (first, mixed), (second, _) = (both @ kernel.T for kernel in kernels)
        spread = second - first**2 / total
        slope = (mixed - first * level / total) / np.where(spread > 1e-6 * total, spread, np.inf)
        smooth = (level - slope * first) / total
        misses = np.abs(y - np.interp(x, nodes, smooth))
        trust = (1 - np.minimum(misses / (6 * np.median(misses) or 1), 1) ** 2) ** 2
    return nodes, smooth
