"""How well a model's chances rank the outcomes, and how near they are to the frequencies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from regress.errors import DataError, RegressError, counted
from regress.inference.accuracy import area_under, classes_of, forecasts, roc_curve
from regress.linalg.arrays import Floats
from regress.options import probability, whole_number
from regress.plots.canvas import (
    GUIDE,
    Axes,
    Fitted,
    annotate,
    describe,
    legend,
    line_style,
    panels,
    record_of,
)

Models: TypeAlias = Fitted | Sequence[Fitted] | Mapping[str, Fitted]

_MOST_CURVES = 40
_MOST_BINS = 100
_STEPS = 2000  # along a curve, more than which no screen shows


class _Event(NamedTuple):
    """One class against the others, by one model."""

    label: str
    name: str
    chances: Floats
    negatives: Floats
    positives: Floats


def roc(
    models: Models, data: object = None, *, weights: object = None, ax: "Axes | None" = None
) -> Axes:
    """Draw the ROC curve, with the area under it. In R: ``yardstick::roc_curve``.

    Parameters
    ----------
    models
        A model of classes, a list of them, or a dict by name. With more than two classes, each is
        drawn against the others.
    data, weights
        Held-out rows and their weights, as in ``score``. By default, the rows of each fit.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    calibration
    """
    events, notes = _events(models, data, weights, "an ROC curve")
    if lacking := [e for e in events if not (e.negatives.any() and e.positives.any())]:
        raise DataError(f"an ROC curve needs rows with {lacking[0].name}, and rows without.")
    (axes,) = panels(ax, 1)
    lines, labels = [], []
    for position, event in enumerate(events):
        curve = roc_curve(event.chances, event.negatives, event.positives)
        moves = np.diff(np.floor(curve.sum(axis=0) * _STEPS)) > 0
        shown = np.append(True, moves) | np.append(moves, True)
        lines += axes.plot(*curve[:, shown], **line_style(position))
        labels.append(": ".join(filter(None, [event.label, f"AUC {area_under(curve):.3f}"])))
    axes.plot([0, 1], [0, 1], **GUIDE)
    describe(axes, "False positive rate (1 - specificity)", "True positive rate (sensitivity)")
    legend(axes, lines, labels)
    annotate(axes, notes)
    return axes


def calibration(
    models: Models,
    data: object = None,
    *,
    bins: int = 10,
    level: float = 0.95,
    weights: object = None,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw the observed share against the predicted chance. In R: ``probably::cal_plot_breaks``.

    Parameters
    ----------
    models, data, weights
        As in `roc`.
    bins
        The number of groups of about equal weight. Rows with the same chance stay together.
    level
        The coverage of each group's Wilson interval, for which weights count as trials.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    roc
    """
    bins, level = whole_number("bins", bins, 1, _MOST_BINS), probability("level", level)
    events, notes = _events(models, data, weights, "a calibration plot")
    (axes,) = panels(ax, 1)
    lines = []
    for position, event in enumerate(events):
        chances, shares, trials = _binned(event, bins)
        style = line_style(position)
        lines += axes.plot(chances, shares, marker="o", markersize=4, **style)
        axes.vlines(chances, *_wilson(shares, trials, level), color=style["color"], alpha=0.5)
    axes.axline((0, 0), slope=1, **GUIDE)
    top = min(1.0, max(axes.dataLim.x1, axes.dataLim.y1))
    axes.set(xlim=(-0.03 * top, 1.03 * top), ylim=(-0.03 * top, 1.03 * top))
    describe(axes, "Predicted probability", f"Observed share and {100 * level:g}% interval")
    if any(labels := [event.label for event in events]):
        legend(axes, lines, labels)
    annotate(axes, [*notes, f"Up to {counted(bins, 'group')} of about equal size."])
    return axes


def _events(
    models: Models, data: object, weights: object, purpose: str
) -> tuple[list[_Event], list[str]]:
    events, labels, scored, notes = [], [], [], list[str]()
    for label, model in _named(models):
        fit = record_of(model)
        classes = classes_of(fit, purpose)
        found = forecasts(fit, data, weights, "nan", fit.spec.bindings.scope())
        is_binary, counts = len(classes) == 2, found.counts
        for k in range(is_binary, len(classes)):
            own = ", ".join(filter(None, [label, None if is_binary else classes[k]]))
            name = f"{fit.response.label} = {classes[k]}"
            others = np.delete(counts, k, axis=1).sum(axis=1)
            events.append(_Event(own, name, found.predicted[:, k], others, counts[:, k]))
        subject = events[-1].name if is_binary else f"each class of {fit.response.label}"
        labels.append(label)
        scored.append(f"{subject}, in {counted(len(counts), 'row')}")
        notes += found.notes
    if not 0 < len(events) <= _MOST_CURVES:
        raise RegressError(f"{purpose} takes from 1 to {_MOST_CURVES} models or classes.")
    if len(set(scored)) > 1:
        said = [f"{label}: chances of {own}." for label, own in zip(labels, scored, strict=True)]
    else:
        said = [f"Chances of {scored[0]}."]
    return events, [*said, *dict.fromkeys(notes)]


def _named(models: Models) -> Iterator[tuple[str, Fitted]]:
    if isinstance(models, Mapping):
        yield from ((str(name), model) for name, model in models.items())
    elif isinstance(models, Sequence):
        yield from ((f"Model {i}", model) for i, model in enumerate(models, 1))
    else:
        yield "", models


def _binned(event: _Event, bins: int) -> tuple[Floats, Floats, Floats]:
    """Return each group's mean chance, its share of positives, and its weight."""
    weights = event.negatives + event.positives
    ties = np.unique(event.chances, return_inverse=True)[1]
    sizes = np.bincount(ties, weights)
    middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
    groups = np.unique((middles * bins).astype(np.intp), return_inverse=True)[1][ties]
    trials, chances, hits = (
        np.bincount(groups, each) for each in (weights, weights * event.chances, event.positives)
    )
    return chances / trials, hits / trials, trials.astype(float)


def _wilson(shares: Floats, trials: Floats, level: float) -> tuple[Floats, Floats]:
    """Return the roots p of (share - p)² = z² p (1 - p) / n (Wilson, 1927)."""
    k = special.ndtri((1 + level) / 2) ** 2 / trials
    half = np.sqrt(k * shares * (1 - shares) + k * k / 4)
    return (shares + k / 2 - half) / (1 + k), (shares + k / 2 + half) / (1 + k)
