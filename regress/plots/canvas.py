"""Axes, points and labels, as every figure draws them."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, cast

import numpy as np

from regress.errors import RegressError, shorten
from regress.estimators.fit import Fit
from regress.linalg.arrays import Floats

if TYPE_CHECKING:  # matplotlib is imported only when a figure is drawn
    import matplotlib.axes
    import matplotlib.figure

Axes: TypeAlias = "matplotlib.axes.Axes"
Figure: TypeAlias = "matplotlib.figure.Figure"

MOST_POINTS = 5000
ACCENT = "C3"
GUIDE: dict[str, Any] = {"color": "0.5", "linewidth": 0.8, "linestyle": ":"}

_OURS = "regress"  # marks a figure whose layout is not the user's
_BINS = 160
_MOST_TICKS = 24
_MOST_PANELS = 36


class Fitted(Protocol):
    """A result of any fitting function."""

    _fit: Fit


def record_of(model: Fitted) -> Fit:
    """Return the record behind a model."""
    if not isinstance(getattr(model, "_fit", None), Fit):
        raise RegressError(f"a plot needs a fitted model, not a {type(model).__name__}.")
    return model._fit


def panels(ax: Any, count: int, across: int = 2, **kind: Any) -> list[Any]:
    """Return the axes given, or `count` new ones in one figure."""
    if count > _MOST_PANELS:
        raise RegressError(
            f"{count:,} panels are too many for one figure. Name up to {_MOST_PANELS}."
        )
    try:
        from matplotlib import axes, pyplot
    except ModuleNotFoundError as error:
        advice = 'plots need matplotlib. Install the extra: pip install "regress-stats[plot]".'
        raise ModuleNotFoundError(advice, name=error.name) from error

    if ax is not None:
        given = list(np.ravel(ax))
        if len(given) != count or not all(isinstance(each, axes.Axes) for each in given):
            raise RegressError(f"ax must be matplotlib axes, one for each panel: {count} here.")
        return given
    across = min(across, count)
    down = -(-count // across)
    if count == 1:
        return [pyplot.figure(figsize=(6.0, 4.2), layout="constrained").add_subplot(**kind)]
    # Fixed margins, in inches: measuring the text of several panels doubles the time to draw.
    width, height = 4.4 * across, 3.5 * down
    margins = {
        "left": 0.85 / width,
        "right": 1 - 0.15 / width,
        "bottom": 0.55 / height,
        "top": 1 - 0.35 / height,
    }
    figure = pyplot.figure(figsize=(width, height), gid=_OURS)
    cells = figure.add_gridspec(down, across, wspace=0.28, hspace=0.36, **margins)
    return [figure.add_subplot(cells[i], **kind) for i in range(count)]


def literal(text: object, most: int = 60) -> str:
    """Keep matplotlib from reading a name as mathematics."""
    return shorten(str(text), most).replace("$", r"\$")


def describe(ax: Axes, x: str, y: str, title: str = "") -> None:
    """Label the axes."""
    ax.set(xlabel=literal(x), ylabel=literal(y))
    formatter: Any = ax.xaxis.get_major_formatter()
    if hasattr(formatter, "set_powerlimits"):
        formatter.set_powerlimits((-4, 6))  # leverages of a large fit would overlap
    if title:
        ax.set_title(title, y=1)  # a fixed place saves measuring the axes


def annotate(ax: Axes, notes: Sequence[str]) -> None:
    """Say, above the axes, what a figure averages over or holds fixed."""
    lines = textwrap.wrap(" ".join(notes), 95, max_lines=4)
    ax.set_title("\n".join(lines).replace("$", r"\$"), loc="left", fontsize="x-small", color="0.3")


def name_ticks(ax: Axes, labels: Sequence[object]) -> None:
    """Name the positions from 0 along the horizontal axis, or as many of them as fit."""
    every = (len(labels) - 1) // _MOST_TICKS + 1
    shown = [literal(label, 24) for label in labels[::every]]
    slanted = len(shown) * max(map(len, shown)) > 9 * ax.bbox.width / ax.figure.dpi
    style: Any = {"rotation": 30, "ha": "right", "rotation_mode": "anchor", "fontsize": "x-small"}
    ax.set_xticks(range(0, len(labels), every), shown, **(style if slanted else {}))
    if slanted and (figure := cast(Figure, ax.figure)).get_gid() == _OURS:
        figure.axes[0].get_gridspec().update(wspace=None, hspace=None)  # type: ignore[union-attr]
        figure.set_layout_engine("constrained")  # the fixed margins would cut the labels off
    ax.set_xlim(-0.5, len(labels) - 0.5)


def mark_infinite(ax: Axes, at: Floats, values: Floats, color: Any, across: bool = False) -> None:
    """Point off the edge for each infinite estimate. They lie along y, unless they run `across`."""
    for sign, markers in ((-1, "v<"), (1, "^>")):
        if len(own := at[values == sign * np.inf]):
            place = [own, np.full(len(own), 0.5 + 0.48 * sign)][:: -1 if across else 1]
            edge = ax.get_yaxis_transform() if across else ax.get_xaxis_transform()
            ax.plot(
                *place, markers[across], color=color, transform=edge, scalex=False, scaley=False
            )


def legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[object], title: str | None = None
) -> None:
    """Add a legend. A leading underscore would hide an entry, so the labels are set last."""
    made = ax.legend(
        handles, ["-"] * len(handles), title=title and literal(title), fontsize="small"
    )
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(literal(label))


def points(ax: Axes, x: Floats, y: Floats, color: Any = "0.25", among: int = 0) -> None:
    """Draw a scatter; or, for many rows, a density in which a lone row still shows.

    `among` counts the points of all groups, which are drawn alike.
    """
    if not (shown := np.isfinite(x) & np.isfinite(y)).all():
        x, y = x[shown], y[shown]
    if len(x) <= MOST_POINTS:
        size, alpha = (4.5, 0.7) if (among or len(x)) < 600 else (2.5, 0.4)
        ax.plot(x, y, "o", markersize=size, alpha=alpha, color=color, markeredgewidth=0)
        return
    from matplotlib import colors

    (left, across), (bottom, up) = ((v.min(), np.ptp(v) or 1) for v in (x, y))
    cells = ((y - bottom) * ((_BINS - 1e-6) / up)).astype(np.intp) * _BINS
    cells += ((x - left) * ((_BINS - 1e-6) / across)).astype(np.intp)
    depth = np.log1p(np.bincount(cells, minlength=_BINS**2).reshape(_BINS, _BINS))
    image = np.empty((_BINS, _BINS, 4))
    image[:] = colors.to_rgba(color)
    image[..., 3] = np.where(depth > 0, 0.25 + 0.7 * depth / depth.max(), 0)
    extent = (left, left + across, bottom, bottom + up)
    drawn = ax.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="nearest")
    drawn.sticky_edges.x.clear()
    drawn.sticky_edges.y.clear()
    ax.autoscale()


def name_points(ax: Axes, x: Floats, y: Floats, labels: Sequence[object]) -> None:
    """Mark a few points and label them, on the side towards the middle, clear of each other."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    ax.plot(x, y, "o", markersize=3, color="0.1")
    placed: list[tuple[float, float]] = []
    for i in finite[np.argsort(-y[finite])]:
        across, up = (x[i] - left) / (right - left), (y[i] - bottom) / (top - bottom)
        for other_across, other_up in placed:
            if abs(across - other_across) < 0.25:
                up = min(up, other_up - 0.05)
        placed.append((across, up))
        ax.annotate(
            literal(labels[i]),
            (x[i], bottom + up * (top - bottom)),  # the limits may yet change
            xytext=(-4 if across > 0.5 else 4, 0),
            textcoords="offset points",
            ha="right" if across > 0.5 else "left",
            va="center",
            fontsize="small",
        )


def thinned(count: int, most: int) -> Any:
    """Return the positions of at most `most` rows, chosen at random but repeatably."""
    return slice(None) if count <= most else np.random.default_rng(0).integers(count, size=most)
