"""The fitted line, curve or plane among the data."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal

import numpy as np

from regress.data.column import label_of
from regress.design.rows import Rows
from regress.errors import RegressError, listing
from regress.estimators.fit import Fit
from regress.inference.back_transform import BackTransform, back_transform_of
from regress.inference.combinations import combine
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.inference.prediction import Wanted, predict
from regress.linalg.arrays import Floats, Ints
from regress.margins.axes import Axis, fit_for, level_axis, mean_axis, number_axis
from regress.margins.cell_means import link_notes, mean_columns
from regress.margins.grid import Grid
from regress.margins.scales import chance_name, scale_notes
from regress.options import flag, one_of, probability
from regress.plots.canvas import (
    MOST_POINTS,
    Axes,
    Fitted,
    annotate,
    describe,
    legend,
    literal,
    panels,
    points,
    record_of,
    refuse_classes,
    thinned,
)
from regress.report.describe import response_name
from regress.transforms.bindings import columns_in, columns_read

_NODES = 200
_SHADES = {"prediction": 0.13, "confidence": 0.3}
_BANDS = {None: [], "confidence": ["confidence"], "prediction": ["prediction"], "both": [*_SHADES]}
_MOST_GROUPS = 10
_MOST_SEGMENTS = 500


def fitted_line(
    *fits: Fitted,
    x: str | None = None,
    by: str | None = None,
    interval: Literal["confidence", "prediction", "both"] | None = None,
    level: float = 0.95,
    residuals: bool = False,
    back_transform: bool = False,
    vcov: CovarianceKind = None,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw the data against one predictor, with each model's curve. In R: ``visreg::visreg``.

    The curves are on the response's scale, and each stays within the range of its group. Other
    numbers are at their means and other factors are averaged over, as the figure says.

    Parameters
    ----------
    *fits
        One model, or several with the same response, such as a line, a `gam` and a `loess`.
    x
        The column on the horizontal axis. By default, the first numeric predictor.
    by
        A factor, each of whose levels gets a line. By default, a single model's first factor.
    interval
        Which bands to draw. That for ``"prediction"`` is of a row of weight one.
    level
        The coverage of the bands.
    residuals
        Whether to join each point to its fitted value, for up to 500 rows.
    back_transform
        Whether to undo a logarithm, root or power of the response. Models of ``y`` and of
        ``log(y)`` can then share a figure.
    vcov
        The covariance for the bands. By default, each model's own.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    terms, means, plane

    Examples
    --------
    >>> fit = rg.lm("balance ~ income * student", rg.datasets.load("Credit"))
    >>> rg.plots.fitted_line(fit, interval="confidence").get_legend().get_title().get_text()
    'student'
    """
    records = [fit_for(record_of(model), by) for model in fits]
    backs = [back_transform_of(fit, back_transform) for fit in records]
    scales = {*map(_height_name, records, backs)}
    if len(scales) != 1 and len({(response_name(fit), *fit.spec.outcomes) for fit in records}) != 1:
        raise RegressError("fitted_line() needs one or more models with the same response.")
    first, rows = records[0], records[0].sample.rows("a plot")
    group = _grouping(first, by, len(records) == 1)
    (x,) = _numeric_predictors(first, [x], by)
    bands, level = _BANDS[one_of("interval", interval, _BANDS)], probability("level", level)
    along, codes = rows.column(x).values.astype(float), _codes(rows, group)
    ranges = np.array([_range(along[codes == i]) for i in range(group.size if group else 1)])
    nodes = np.union1d(np.linspace(*_range(along), _NODES), ranges[np.isfinite(ranges)])
    grids = [
        _grid(fit, [*_same_grouping(fit, first, group), number_axis(first, x, nodes)])
        for fit in records
    ]
    curves = [
        _curves(grid, bands, level, vcov, back).reshape(1 + 2 * len(bands), -1, len(nodes))
        for grid, back in zip(grids, backs, strict=True)
    ]
    (axes,) = panels(ax, 1)
    residuals = flag("residuals", residuals)
    _draw_data(axes, record_of(fits[0]), backs[0], along, codes if group else None, residuals)
    lines, labels = list[Any](), list[str]()
    for fit, heights in zip(records, curves, strict=True):
        names = [_model_name(fit, records)] * (len(records) > 1)
        grouped = heights.shape[1] > 1
        for i, (low, high) in enumerate(ranges if grouped else [_range(along)]):
            at = (low <= nodes) & (nodes <= high)
            lines.append(_draw_curve(axes, nodes[at], heights[:, i, at], bands, f"C{len(lines)}"))
            labels.append(", ".join([*names, str(group.labels[i])] if group and grouped else names))
    if len(lines) > 1:
        legend(axes, lines, labels, group and group.name)
    if first.spec.bindings.type_of(x).kind == "date":
        axes.xaxis_date()
    describe(axes, x, scales.pop() if len(scales) == 1 else response_name(first))
    shaded = [f"Shaded: {100 * level:g}% {' and '.join(bands)} intervals."] * bool(bands)
    annotate(axes, list(dict.fromkeys(chain(shaded, *map(_notes, grids, backs)))))
    return axes


def plane(
    fit: Fitted,
    x: str | None = None,
    y: str | None = None,
    *,
    back_transform: bool = False,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw the fitted surface, with up to 500 rows and their residuals. In R: ``car::scatter3d``.

    Parameters
    ----------
    fit
        The model.
    x, y
        Two numeric predictors. By default, the first two.
    back_transform
        Whether to undo a logarithm, root or power of the response.
    ax
        Axes with ``projection="3d"``. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    fitted_line
    """
    record = record_of(fit)
    rows, names = record.sample.rows("a plot"), _numeric_predictors(record, [x, y])
    columns = [rows.column(name).values.astype(float) for name in names]
    nodes = [np.linspace(*_range(column), 20) for column in columns]
    shown = [number_axis(record, *pair) for pair in zip(names, nodes, strict=True)]
    grid = _grid(fit_for(record), shown)
    back = back_transform_of(record, back_transform)
    heights = _curves(grid, [], 0.95, None, back).reshape(20, 20)
    (axes,) = panels(ax, 1, projection="3d")
    if axes.name != "3d":
        raise RegressError('plane() needs axes with projection="3d".')
    style = {"color": "C0", "alpha": 0.25, "edgecolor": "C0", "linewidth": 0.3}
    axes.plot_surface(*np.meshgrid(*nodes, indexing="ij"), heights, **style)
    some = thinned(rows.n, _MOST_SEGMENTS)
    a, b = (each[some] for each in columns)
    observed, fitted = (_undone(back, each[some]) for each in (rows.y, record.by_row("fitted")))
    axes.plot(
        _segments(a, a), _segments(b, b), _segments(observed, fitted), color="0.4", linewidth=0.5
    )
    axes.plot(a, b, observed, "o", color="C3", markersize=2.5)
    describe(axes, *names)
    annotate(axes, _notes(grid, back))
    digits = max(len(f"{tick:g}") for tick in axes.get_zticks())
    axes.tick_params("z", pad=1.5 * digits)  # 3-D axes centre their numbers, whatever the width
    axes.set_zlabel(literal(_height_name(record, back)), labelpad=3.5 * digits)
    axes.set_box_aspect(None, zoom=0.92)
    return axes


def _numeric_predictors(fit: Fit, asked: list[str | None], by: str | None = None) -> list[str]:
    labels = fit.spec.reads.labels
    factors = [node for key, node in fit.spec.terms.variables.items() if key in fit.spec.factors]
    factored = columns_read(factors, fit.spec.bindings)
    numeric = [
        name
        for name in fit.spec.reads.predictors
        if name not in labels and (name != by or by in factored)
    ]
    spare = iter(sorted((name for name in numeric if name not in asked), key=factored.__contains__))
    names = [next(spare, None) if name is None else name for name in asked]
    if len({name for name in numeric if name in names}) < len(asked):
        raise RegressError(
            f"this plot needs {len(asked)} of the model's numeric predictors, which are "
            f"{listing(numeric) or 'none'}. For factors, use rg.plots.means()."
        )
    return list(map(str, names))


def _grouping(fit: Fit, by: str | None, by_default: bool) -> Axis | None:
    """Return the levels that each get a line."""
    if by is not None:
        if (axis := level_axis(fit, by, "by", {})).size > _MOST_GROUPS:
            raise RegressError(f"by must be a factor of at most {_MOST_GROUPS} levels.")
        return axis
    labels = fit.spec.reads.labels
    for key, node in fit.spec.terms.variables.items() if by_default else ():
        small = 0 < len(fit.spec.variables[key].levels) <= _MOST_GROUPS
        if small and labels.issuperset(columns_in(node, fit.spec.bindings)):
            return level_axis(fit, node.label, "by", {})
    return None


def _same_grouping(fit: Fit, first: Fit, group: Axis | None) -> list[Axis]:
    """Another model gets a line for each group only if it has the same factor."""
    if group is None or group.column:
        return [group] if group and group.name in fit.spec.reads.predictors else []
    own = fit.spec.variables.get(group.key)
    return [group] if own and own.levels == first.spec.variables[group.key].levels else []


def _codes(rows: Rows, group: Axis | None) -> Ints:
    if group is None:
        return np.zeros(rows.n, np.int8)
    if group.key:
        return rows.values[group.key]
    return rows.column(group.name).as_factor().recoded([*map(label_of, group.labels)])


def _range(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return finite.min(initial=np.inf), finite.max(initial=-np.inf)


def _model_name(fit: Fit, fits: Sequence[Fit]) -> str:
    """Return the formula, with whatever else tells a model from the others."""
    own = fit.estimator
    kin = [each.estimator for each in fits if each.estimator.function == own.function]
    details = [own.function] * (len(kin) < len(fits)) + [
        f"{name} = {value}"
        for name, value in own.shown_options.items()
        if any(each.shown_options.get(name) != value for each in kin)
    ]
    return fit.spec.terms.typed + f" ({', '.join(details)})" * bool(details)


def _height_name(fit: Fit, back: BackTransform | None) -> str:
    if back:
        return back.original.text if back.original.kind == "name" else back.original.label
    return chance_name(fit) or response_name(fit)


def _notes(grid: Grid, back: BackTransform | None) -> list[str]:
    return [*grid.notes(), *link_notes(grid), *(scale_notes(grid.fit, back) if back else ())]


def _undone(back: BackTransform | None, values: Floats) -> Floats:
    return back(values) if back else values


def _is_local(fit: Fit) -> bool:
    """A local regression has no coefficients, so it is predicted cell by cell, not averaged."""
    return bool(fit.layout.terms) and not len(fit.coefficients)


def _grid(fit: Fit, shown: Sequence[Axis]) -> Grid:
    if not _is_local(fit):
        return Grid(fit, shown, {})
    others = {*fit.spec.reads.predictors} - {axis.name for axis in shown}
    if labels := sorted(others & fit.spec.reads.labels):
        raise RegressError(f"this model cannot be averaged over {listing(labels)}. Pass by=.")
    return Grid(fit, shown, {name: mean_axis(fit, name) for name in others})


def _predicted(grid: Grid, bands: Sequence[str], level: float, back: bool) -> Floats:
    """Return what `_curves` does, by predicting each cell as a new row of weight one."""
    cells = grid.index.to_frame(index=False)
    for axis in grid.fixed:
        cells[axis.name] = axis.labels[0]

    def predicted(band: str | None) -> Any:
        wanted = Wanted(band, level, back_transform=back)
        return predict(Covariance(grid.fit), cells, wanted, 1.0, {})

    ends = [predicted(band)[["lwr", "upr"]] for band in bands]
    return grid.padded(np.column_stack([predicted(None), *ends])).T


def _curves(
    grid: Grid, bands: Sequence[str], level: float, vcov: CovarianceKind, back: BackTransform | None
) -> Floats:
    """Return the mean response along a grid, and then the two ends of each band."""
    fit = grid.fit
    refuse_classes(fit)
    fit.need("mean errors", "a fitted curve")
    if _is_local(fit) and vcov is None:
        return _predicted(grid, bands, level, back is not None)
    covariance = covariance_of(fit, vcov)
    linear = combine(fit, grid.weights(), "fitted value")
    curves = [_undone(back, fit.link.mean(linear.values))]
    for band in bands:
        if band == "prediction":
            fit.need("prediction intervals", "a prediction interval")
            if fit.has_random_effects:
                raise RegressError("a new response depends on its groups too. Use fit.predict().")
        found = mean_columns(covariance, linear, level, fit.dispersion * (band == "prediction"))
        found = back.columns(found, "Estimate", "Std. Error") if back else found
        curves += [found["lwr"], found["upr"]]
    return grid.padded(np.array(curves).T).T


def _draw_curve(ax: Axes, x: Floats, heights: Floats, bands: Sequence[str], color: str) -> Any:
    """Draw one curve of `_curves` with its bands, and return its line."""
    (line,) = ax.plot(x, heights[0], color=color, linewidth=2)
    for band, low, high in zip(bands, heights[1::2], heights[2::2], strict=True):
        ax.fill_between(x, low, high, facecolor=color, alpha=_SHADES[band])
    return line


def _draw_data(
    ax: Axes,
    fit: Fit,
    back: BackTransform | None,
    along: Floats,
    codes: Ints | None,
    residuals: bool,
) -> None:
    observed = _undone(back, fit.sample.rows("a plot").y)
    if residuals:
        some = thinned(len(along), _MOST_SEGMENTS)
        ends = observed[some], _undone(back, fit.by_row("fitted")[some])
        ax.plot(_segments(along[some], along[some]), _segments(*ends), color="0.6", linewidth=0.6)
    if codes is None:
        points(ax, along, observed)
        return
    some = thinned(len(along), MOST_POINTS)  # one group's density would hide another's
    for group in range(int(codes.max()) + 1):
        own = codes[some] == group
        points(ax, along[some][own], observed[some][own], f"C{group}", among=len(along))


def _segments(starts: Floats, ends: Floats) -> Floats:
    """Interleave the ends of segments with NaN, so that one line draws them all."""
    return np.column_stack([starts, ends, np.full(len(starts), np.nan)]).ravel()
