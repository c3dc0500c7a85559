"""Axes, points and labels, as every figure draws them."""

import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, cast

import numpy as np

from regress.errors import RegressError, shorten
from regress.estimators.fit import Fit
from regress.linalg.arrays import Floats, Ints
from regress.numerals import format_number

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
_MOST_NAMES = 1000
_LONGEST_NAME = 120
_LINE, _LETTER = 1.25 / 72, 0.6 / 72  # the inches that they take, for each point of a font's size
_MOST_PANELS = 36


class Fitted(Protocol):
    """A result of any fitting function."""

    _fit: Fit


def record_of(model: Fitted) -> Fit:
    """Return the record behind a model."""
    if not isinstance(getattr(model, "_fit", None), Fit):
        raise RegressError(f"a plot needs a fitted model, not a {type(model).__name__}.")
    return model._fit


def refuse_classes(fit: Fit) -> None:
    """Refuse to draw one curve for a model that has one for each class."""
    if fit.link.classes:
        raise RegressError(
            "this plot is of one mean. For the chance of each class, use fit.plot()."
        )


def panels(ax: Any, count: int, **kind: Any) -> list[Any]:
    """Return the axes given, or `count` new ones in one figure."""
    if not count:
        raise RegressError("there is nothing to plot: no panel was chosen.")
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
    if count == 1:
        figure = pyplot.figure(figsize=(6.0, 4.2), layout="constrained", gid=_OURS)
        return [figure.add_subplot(**kind)]
    across = 2 if count == 4 else min(count, 3)
    down = -(-count // across)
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
    if ax.name == "3d":
        ax.locator_params(nbins=4)  # slanted axes have less room for their numbers
    if title:
        ax.set_title(title, y=1)  # a fixed place saves measuring the axes


def annotate(ax: Axes, notes: Sequence[str]) -> None:
    """Say, above the axes, what a figure averages over or holds fixed."""
    text = re.sub(r"(?<== )-?\d+\.\d+(?![\de])", _rounded, " ".join(notes))
    lines = textwrap.wrap(text, 95, max_lines=4)
    ax.set_title("\n".join(lines).replace("$", r"\$"), loc="left", fontsize="x-small", color="0.3")


def annotate_panel(ax: Axes, note: str) -> None:
    """Put one line above a panel, at a fixed place that is clear of the axis' power of ten."""
    ax.set_title(literal(note, 70), loc="right", y=1, fontsize="x-small", color="0.3")


def _rounded(number: re.Match[str]) -> str:
    return format_number(float(number[0]), 4)


def log_axis(ax: Axes, name: Literal["x", "y"]) -> None:
    """Make an axis of ratios logarithmic, with a few round ticks that are written plainly."""
    from matplotlib import ticker

    ax.set(**{f"{name}scale": "log"})
    axis = ax.xaxis if name == "x" else ax.yaxis
    low, high = axis.get_view_interval()
    if (decades := np.log10(high / low)) < 0.8:
        most = 7 if decades > 0.3 else 5  # a narrow range has longer numbers
        axis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10]))
    else:
        steps = (1, 2, 5) if decades < 2.5 else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=7))
    axis.set_major_formatter("{x:.10g}" if decades < 0.8 else "{x:g}")
    axis.set_minor_locator(ticker.NullLocator())


def refuse_too_many(count: int, cure: str) -> None:
    """Refuse more estimates than a figure can name."""
    if count > _MOST_NAMES:
        raise RegressError(f"a figure can name {_MOST_NAMES:,} estimates, not {count:,}. {cure}")


def name_ticks(ax: Axes, labels: Sequence[object]) -> None:
    """Name every position from 0 along the horizontal axis, level if the names fit so."""
    names, width = _distinct(labels), ax.bbox.width / ax.figure.dpi
    count, longest = len(names), max(map(len, names))
    style: dict[str, Any] = {}
    if count * longest > 9 * width:
        slanted = count <= 3 * width and longest <= 24
        more = max(0, count * 8 * _LINE - width), longest * 8 * _LETTER * (0.5 if slanted else 1)
        size = 8 if _enlarge(ax, *more) else min(8, width / count / _LINE)
        style = {"rotation": 30 if slanted else 90, "rotation_mode": "anchor", "fontsize": size}
        style |= {"ha": "right", "va": "top" if slanted else "center"}
    ax.set_xticks(range(count), names, **style)
    ax.set_xlim(-0.5, count - 0.5)


def name_rows(ax: Axes, labels: Sequence[object], lines: float = 1) -> None:
    """Name every position from 0 down the vertical axis, with room for some `lines` in each."""
    names, height = _distinct(labels), ax.bbox.height / ax.figure.dpi
    count, longest = max(len(names), 1), max(map(len, names), default=0)
    size = 10.0 if count < 20 else 8.0
    if not _enlarge(
        ax, max(0, longest * size * _LETTER - 2), max(0, count * lines * size * _LINE - height)
    ):
        size = min(size, height / count / _LINE)
    ax.set_yticks(range(len(names)), names, fontsize=size)
    ax.set_ylim(count - 0.5, -0.5)


def _distinct(labels: Sequence[object]) -> list[str]:
    """Return labels as literal text, cut short only if that leaves them different."""
    names = [literal(label, _LONGEST_NAME) for label in labels]
    if len(set(names)) == len(names):
        return names
    return [literal(label, len(str(label))) for label in labels]


def _enlarge(ax: Axes, across: float, up: float) -> bool:
    """Give the axes so many more inches, and say so; but leave a user's own figure as it is."""
    figure = cast(Figure, ax.figure)
    if figure.get_gid() != _OURS:
        return False
    grid: Any = ax.get_gridspec()
    grid.update(wspace=None, hspace=None)
    figure.set_layout_engine("constrained")  # fixed margins would cut the labels off
    width, height = figure.get_size_inches()
    figure.set_size_inches(width + across * grid.ncols, height + up)
    return True


def line_style(position: int) -> dict[str, Any]:
    """Return the look of one of several lines. There are ten colours, so dashes vary too."""
    return {"color": f"C{position}", "linestyle": ("-", "--", ":", "-.")[position // 10 % 4]}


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
    ax: Axes,
    handles: Sequence[Any],
    labels: Sequence[object],
    title: str | None = None,
    outside: bool = False,
) -> None:
    """Add a legend. A leading underscore would hide an entry, so the labels are set last."""
    place: dict[str, Any] = {}
    names = _distinct(labels)
    columns, longest = -(-len(names) // 14), max(map(len, names), default=0)
    if (outside or len(names) > 10) and _enlarge(ax, columns * (0.6 + longest * 8 * _LETTER), 0):
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": columns}
    made = ax.legend(
        handles, ["-"] * len(handles), title=title and literal(title), fontsize="small", **place
    )
    for text, name in zip(made.get_texts(), names, strict=True):
        text.set_text(name)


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


def evenly(ordered: Floats, most: int) -> Ints:
    """Return the positions of at most `most` sorted values, spread evenly over their range."""
    return np.unique(np.searchsorted(ordered, np.linspace(ordered[0], ordered[-1], most)))
