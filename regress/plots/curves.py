"""The fitted line, curve or plane among the data."""

from typing import Any

import numpy as np
import pandas as pd

from regress.design.column import to_datetimes
from regress.design.memory import columns_in, columns_read
from regress.design.request import find_variable
from regress.errors import RegressError, listing
from regress.fit import Equation, Fit
from regress.inference.covariance import covariance_of
from regress.inference.grid import Grid, predictors_of, training_column, typical_value
from regress.inference.prediction import predict_rows
from regress.linalg.arrays import Floats
from regress.options import flag, one_of, probability
from regress.plots.canvas import (
    MOST_POINTS,
    Axes,
    Fitted,
    describe,
    legend,
    literal,
    panels,
    points,
    record_of,
    thinned,
)
from regress.report.describe import response_name

_NODES = 200
_SHADES = {"prediction": 0.13, "confidence": 0.3}
_BANDS = {None: [], "confidence": ["confidence"], "prediction": ["prediction"], "both": [*_SHADES]}
_MOST_GROUPS = 10
_MOST_SEGMENTS = 500


def fitted_line(
    *fits: Fitted,
    x: str | None = None,
    by: str | None = None,
    interval: str | None = None,
    level: float = 0.95,
    residuals: bool = False,
    ax: Axes = None,
) -> Axes:
    """Draw the data against one predictor, with the curve of each model.

    Other numeric predictors are at their means, and other factors at their commonest level.

    Parameters
    ----------
    *fits
        One model, or several with the same response, such as polynomials of several degrees.
    x
        The column on the horizontal axis. By default, the first numeric predictor.
    by
        A factor, each of whose levels gets a line. By default, a single model's first factor.
    interval
        ``"confidence"``, ``"prediction"`` (for a row of weight one) or ``"both"`` draws bands.
    level
        The coverage of the bands.
    residuals
        Whether to join each point to its fitted value, for up to 500 rows.

    Examples
    --------
    >>> fit = rg.lm("balance ~ income * student", rg.datasets.load("Credit"))
    >>> rg.plots.fitted_line(fit, interval="confidence").get_legend().get_title().get_text()
    'student'
    """
    records = [record_of(model) for model in fits]
    if len({response_name(fit) for fit in records}) != 1:
        raise RegressError("fitted_line() needs one or more models with the same response.")
    first = records[0]
    (x,), key = _numeric_predictors(first, [x]), _grouping(first, by, len(records) == 1)
    bands, level = _BANDS[one_of("interval", interval, _BANDS)], probability("level", level)
    (ax,) = panels(ax, 1)
    _draw_data(ax, first, x, key, flag("residuals", residuals))
    lines, labels = list[Any](), list[str]()
    for fit in records:
        grid, rows = _grid(fit, {x: _along(first, x, _NODES)}, key)
        covariance, groups = covariance_of(fit, None), grid.n // _NODES
        along, heights = grid.columns[x].numbers(), predict_rows(covariance, rows)
        ends = {band: predict_rows(covariance, rows, band, level)[:, 1:] for band in bands}
        for group in range(groups):
            color, at = f"C{len(lines)}", slice(group, None, groups)
            lines += ax.plot(along[at], heights[at], color=color, linewidth=2)
            for band in bands:
                ax.fill_between(along[at], *ends[band][at].T, facecolor=color, alpha=_SHADES[band])
            names = [fit.spec.terms.typed] if len(records) > 1 else []
            if key and groups > 1:
                names.append(fit.spec.variables[key].names[group])
            labels.append(", ".join(names))
    if len(lines) > 1:
        legend(ax, lines, labels, key and first.spec.terms.variables[key].label)
    if first.spec.memory.columns[x] == "date":
        ax.xaxis_date()
    describe(ax, x, response_name(first))
    return ax


def plane(fit: Fitted, x: str | None = None, y: str | None = None, *, ax: Axes = None) -> Axes:
    """Draw the fitted surface over two numeric predictors, with up to 500 rows and their residuals.

    By default `x` and `y` are the first two. `ax` must have ``projection="3d"``.
    """
    record = record_of(fit)
    names = _numeric_predictors(record, [x, y])
    grid, rows = _grid(record, {name: _along(record, name, 20) for name in names}, None)
    (ax,) = panels(ax, 1, projection="3d")
    if ax.name != "3d":
        raise RegressError('plane() needs axes with projection="3d".')
    surface = [
        *(grid.columns[name].numbers() for name in names),
        predict_rows(covariance_of(record, None), rows),
    ]
    ax.plot_surface(
        *np.reshape(surface, (3, 20, 20)), color="C0", alpha=0.25, edgecolor="C0", linewidth=0.3
    )
    own = record.sample.rows("a plot")
    some = thinned(own.n, _MOST_SEGMENTS)
    a, b = (training_column(record, name, "a plot").numbers()[some] for name in names)
    observed = record.observed(own)[some]
    ax.plot(
        _segments(a, a),
        _segments(b, b),
        _segments(observed, record.by_row(Equation.fitted)[some]),
        color="0.4",
        linewidth=0.5,
    )
    ax.plot(a, b, observed, "o", color="C3", markersize=2.5)
    describe(ax, *names)
    ax.set_zlabel(literal(response_name(record)))
    ax.set_box_aspect(None, zoom=0.92)
    return ax


def _numeric_predictors(fit: Fit, asked: list[str | None]) -> list[str]:
    kinds = fit.spec.memory.columns
    numeric = [name for name in predictors_of(fit) if kinds[name] in ("number", "date")]
    factored = {
        name
        for key in fit.spec.factors
        for name in columns_in(fit.spec.request.variables[key], fit.spec.memory)
    }
    spare = iter(sorted((name for name in numeric if name not in asked), key=factored.__contains__))
    names = [next(spare, None) if name is None else name for name in asked]
    if len({name for name in names if name in numeric}) < len(asked):
        raise RegressError(
            f"this plot needs {len(asked)} of the model's numeric predictors, which are "
            f"{listing(numeric) or 'none'}."
        )
    return list(map(str, names))


def _grouping(fit: Fit, by: str | None, by_default: bool) -> str | None:
    """Return the key of the factor whose levels each get a line."""
    variables = fit.spec.terms.variables
    small = {
        key: node for key, node in variables.items()
        if 0 < len(fit.spec.variables[key].levels) <= _MOST_GROUPS
    }  # fmt: skip
    if by is not None:
        return find_variable(small, by, f"by (a factor of at most {_MOST_GROUPS} levels)")
    plain = (
        key
        for key, node in small.items()
        if node.kind == "name" or node.text in ("C", "factor", "as.factor", "ordered", "relevel")
    )
    return next(plain, None) if by_default else None


def _along(fit: Fit, name: str, count: int) -> pd.Series:
    column = training_column(fit, name, "a plot")
    values = np.linspace(np.nanmin(column.numbers()), np.nanmax(column.numbers()), count)
    return pd.Series(to_datetimes(values) if column.kind == "date" else values)


def _grid(fit: Fit, values: dict[str, pd.Series], key: str | None) -> tuple[Grid, Any]:
    """Return the grid of `values` and a factor's levels, with all else typical, and its rows."""
    keys = [other for other in fit.spec.terms.variables if other != key]
    nodes = [*(fit.spec.terms.variables[other] for other in keys), *fit.spec.terms.offsets]
    others = set(columns_read(nodes, fit.spec.memory)) - set(values)
    grid = Grid(
        fit,
        values | {name: typical_value(fit, name) for name in others},
        [key] if key in fit.spec.factors else [],
    )
    return grid, grid.rows(keys)


def _draw_data(ax: Axes, fit: Fit, x: str, key: str | None, residuals: bool) -> None:
    rows = fit.sample.rows("a plot")
    along, observed = training_column(fit, x, "a plot").numbers(), fit.observed(rows)
    if residuals:
        some = thinned(rows.n, _MOST_SEGMENTS)
        ends = observed[some], fit.by_row(Equation.fitted)[some]
        ax.plot(_segments(along[some], along[some]), _segments(*ends), color="0.6", linewidth=0.6)
    if key is None:
        points(ax, along, observed)
        return
    some = thinned(rows.n, MOST_POINTS)  # one group's density would hide another's
    for group in range(len(fit.spec.variables[key].levels)):
        own = rows.values[key][some] == group
        points(ax, along[some][own], observed[some][own], f"C{group}")


def _segments(starts: Floats, ends: Floats) -> Floats:
    """Interleave the ends of segments with NaN, so that one line draws them all."""
    return np.column_stack([starts, ends, np.full(len(starts), np.nan)]).ravel()
