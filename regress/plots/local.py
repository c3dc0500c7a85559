"""A local regression among its data."""

from dataclasses import replace
from typing import Any

import numpy as np

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.combinations import Tests
from regress.plots.canvas import (
    ACCENT,
    MOST_POINTS,
    Axes,
    annotate,
    describe,
    literal,
    panels,
    points,
    thinned,
)
from regress.report.describe import response_name

_NODES = 200, 50  # along one predictor, or each of two


def surface_plot(fit: Fit, level: float, ax: Any) -> Axes:
    """Draw the curve with its band, or the contours of a surface."""
    rows, variables = fit.sample.rows("a plot").without_zero_weights(), fit.spec.terms.variables
    if len(variables) > len(_NODES):
        raise RegressError("plot() draws one predictor or two. Use predict() on a grid of more.")
    x = [np.ravel(rows.values[key]).astype(float) for key in variables]
    grid = np.meshgrid(*(np.linspace(each.min(), each.max(), _NODES[len(x) - 1]) for each in x))
    values = dict(zip(variables, map(np.ravel, grid), strict=True))
    nodes = replace(rows, values=values, n=grid[0].size)
    heights, labels = fit.predictor.linear(nodes), [node.label for node in variables.values()]
    (axes,) = panels(ax, 1)
    if len(x) == 1:
        variances, df = fit.predictor.other_variance(nodes), fit.df_tests
        assert variances is not None
        assert isinstance(df, float)
        points(axes, x[0], rows.y)
        ends = Tests(heights, np.sqrt(variances), df).ends(level)
        axes.fill_between(grid[0], *ends, facecolor=ACCENT, alpha=0.25, zorder=2)
        axes.plot(grid[0], heights, color=ACCENT, linewidth=2)
        describe(axes, labels[0], response_name(fit))
        annotate(axes, [f"Local regression, with a pointwise {100 * level:g}% confidence band."])
        return axes
    filled = axes.contourf(*grid, heights.reshape(grid[0].shape), levels=12)
    axes.figure.colorbar(filled, ax=axes, label=literal(response_name(fit)))
    some = thinned(rows.n, MOST_POINTS)
    axes.scatter(x[0][some], x[1][some], s=6, color="white", edgecolors="black", linewidths=0.3)
    describe(axes, *labels)
    annotate(axes, ["Local regression. Far from the points, it is extrapolated."])
    return axes
