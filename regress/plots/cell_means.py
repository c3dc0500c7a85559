"""Adjusted means with their intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regress.errors import RegressError
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.margins.grid import cell_names
from regress.margins.means import Question, adjusted_means
from regress.plots.canvas import (
    Axes,
    Fitted,
    annotate,
    describe,
    legend,
    line_style,
    name_ticks,
    panels,
    record_of,
    refuse_too_many,
)
from regress.report.describe import response_name

_MOST_LINES = 20


def means(
    fit: Fitted,
    factor: str | Sequence[str],
    *,
    by: str | Sequence[str] | None = None,
    at: Mapping[str, ArrayLike] | None = None,
    level: float = 0.95,
    vcov: CovarianceKind = None,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw adjusted means with their intervals. In R: ``emmeans::emmip(fit, by ~ factor)``.

    Parameters
    ----------
    fit
        The model.
    factor, by, at, level, vcov
        As in the model's ``means``. `factor` runs across, and each level of `by` gets a line.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    fitted_line : The same along a number, with the data.

    Examples
    --------
    >>> fit = rg.lm("Sales ~ ShelveLoc * US + Price", rg.datasets.load("Carseats"))
    >>> rg.plots.means(fit, "ShelveLoc", by="US").get_xlabel()
    'ShelveLoc'
    """
    record = record_of(fit)
    question = Question.of(record, factor, by, at)
    if (count := math.prod(axis.size for axis in question.by)) > _MOST_LINES:
        raise RegressError(f"by gives {count:,} lines, and a figure can show {_MOST_LINES}.")
    refuse_too_many(math.prod(axis.size for axis in question.factors), "Choose some with at=.")
    table = adjusted_means(covariance_of(record, vcov), question, level)
    (axes,) = panels(ax, 1)
    lines = list[Any]()
    for i, (values, _, lower, upper) in enumerate(
        table.drop(columns="df", errors="ignore").to_numpy().reshape(count, -1, 4).swapaxes(1, 2)
    ):
        places = np.arange(len(values)) + (i - (count - 1) / 2) * min(0.06, 0.5 / count)
        style = line_style(i) if question.by else {"color": "C0", "linestyle": ""}
        lines += axes.plot(places, values, marker="o", linewidth=1.2, **style)
        axes.vlines(places, lower, upper, color=f"C{i}")
    name_ticks(axes, cell_names(question.factors))
    if question.by:
        legend(axes, lines, cell_names(question.by), ":".join(axis.name for axis in question.by))
    across = ":".join(axis.name for axis in question.factors)
    describe(axes, across, f"Mean {response_name(record)}, with {100 * level:g}% interval")
    annotate(axes, table.notes)
    return axes
