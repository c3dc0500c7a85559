"""The chance of each class against a predictor."""

from typing import Any

import numpy as np

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats
from regress.margins.axes import known_predictor, level_axis, number_axis
from regress.margins.chances import chance_columns
from regress.margins.grid import Grid
from regress.options import instance
from regress.plots.canvas import (
    Axes,
    annotate,
    describe,
    legend,
    line_style,
    name_ticks,
    panels,
    refuse_too_many,
)
from regress.report.describe import response_name
from regress.transforms.bindings import columns_read

_NODES, _FEWEST_NODES = 200, 15
_MOST_ROWS = 100_000  # in which each node has one for every combination of the other factors


def class_chances(covariance: Covariance, x: str | None, level: float, ax: Any) -> Axes:
    """Draw a curve with its band for each class; or along a factor, points with their bars."""
    fit, classes = covariance.fit, covariance.fit.link.classes
    x, is_factor = _predictor(fit, x)
    if is_factor:
        axis = level_axis(fit, x, "x", {})
        refuse_too_many(axis.size, "Choose another x.")
        along = np.arange(axis.size, dtype=float)
    else:
        values = fit.sample.rows("a plot").column(known_predictor(fit, x)).values.astype(float)
        low, high = np.nanmin(values), np.nanmax(values)
        each = len(Grid(fit, [number_axis(fit, x, np.array([low]))], {}).shares)
        along = np.linspace(low, high, np.clip(_MOST_ROWS // each, _FEWEST_NODES, _NODES))
        axis = number_axis(fit, x, along)
    grid = Grid(fit, [axis], {})
    found = chance_columns(covariance, grid, level)
    curves = [grid.padded(found[n].reshape(-1, len(classes))).T for n in ("Estimate", "lwr", "upr")]
    (axes,) = panels(ax, 1)
    draw = _draw_points if is_factor else _draw_curve
    lines = [
        draw(axes, along + is_factor * 0.3 * ((i + 0.5) / len(classes) - 0.5), np.array(each), i)
        for i, each in enumerate(zip(*curves, strict=True))
    ]
    if is_factor:
        name_ticks(axes, axis.labels)
    elif fit.spec.bindings.type_of(x).kind == "date":
        axes.xaxis_date()
    axes.set_ylim(0, min(axes.get_ylim()[1], 1.02))
    legend(axes, lines, classes, response_name(fit))
    describe(axes, x, "Chance")
    marks = "Bars" if is_factor else "Shaded"
    annotate(axes, [f"{marks}: {100 * level:g}% confidence intervals.", *grid.notes()])
    return axes


def _predictor(fit: Fit, x: str | None) -> tuple[str, bool]:
    """Return the predictor, by default the first number, and whether it is a factor."""
    spec = fit.spec
    nodes = [node for key, node in spec.terms.variables.items() if key in spec.factors]
    factors = {*(node.label for node in nodes), *columns_read(nodes, spec.bindings)}
    factors |= spec.reads.labels
    if (
        x is None
        and (x := min(spec.reads.predictors, key=factors.__contains__, default=None)) is None
    ):
        raise RegressError("the model has no predictor against which to plot the chances.")
    return x, instance("x", x, str, "a name") in factors


def _draw_curve(axes: Axes, along: Floats, heights: Floats, place: int) -> Any:
    axes.fill_between(along, heights[1], heights[2], facecolor=f"C{place}", alpha=0.2)
    return axes.plot(along, heights[0], linewidth=2, **line_style(place))[0]


def _draw_points(axes: Axes, along: Floats, heights: Floats, place: int) -> Any:
    axes.vlines(along, heights[1], heights[2], color=f"C{place}")
    return axes.plot(along, heights[0], marker="o", linewidth=1, **line_style(place))[0]
