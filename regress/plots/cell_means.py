"""Adjusted means with their intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regress.errors import RegressError
from regress.inference.back_transform import back_transform_of
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.margins.axes import Axis, cell_names, fit_for
from regress.margins.means import Question, adjusted_means
from regress.margins.scales import chance_name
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
    back_transform: bool = False,
    level: float = 0.95,
    vcov: CovarianceKind = None,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw adjusted means with their intervals. In R: ``emmeans::emmip(fit, by ~ factor)``.

    Parameters
    ----------
    fit
        The model.
    factor, by, at, back_transform, level, vcov
        As in the model's ``means``. `factor` runs across, and each level of `by` gets a line,
        as does each class of a response that has several.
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
    record = fit_for(record_of(fit), factor, by, at)
    question = Question.of(record, factor, by, at)
    classes = [Axis(response_name(record), record.link.classes)] * bool(record.link.classes)
    groups, back = [*classes, *question.by], back_transform_of(record, back_transform)
    if (count := math.prod(axis.size for axis in groups)) > _MOST_LINES:
        raise RegressError(f"by gives {count:,} lines, and a figure can show {_MOST_LINES}.")
    refuse_too_many(size := math.prod(a.size for a in question.factors), "Choose some with at=.")
    table = adjusted_means(covariance_of(record, vcov), question, level, back)
    numbers = table[["Estimate", "lwr", "upr"]].to_numpy()
    by_line = numbers.reshape(-1, size, len(record.link.classes) or 1, 3).transpose(0, 2, 3, 1)
    (axes,) = panels(ax, 1)
    lines = list[Any]()
    for i, (values, lower, upper) in enumerate(by_line.reshape(count, 3, size)):
        places = np.arange(size) + (i - (count - 1) / 2) * min(0.06, 0.5 / count)
        style = line_style(i) if groups else {"color": "C0", "linestyle": ""}
        lines += axes.plot(places, values, marker="o", linewidth=1.2, **style)
        axes.vlines(places, lower, upper, color=f"C{i}")
    name_ticks(axes, cell_names(question.factors))
    if groups:
        legend(axes, lines, cell_names(groups), ":".join(axis.name for axis in groups))
        if ax is None:  # beside the axes, since the search for a free corner misses the intervals
            axes.get_legend().set(loc="upper left", bbox_to_anchor=(1, 1))
    name = back.original.label if back else f"Mean {response_name(record)}"
    across = ":".join(axis.name for axis in question.factors)
    describe(axes, across, f"{chance_name(record) or name}, with {100 * level:g}% interval")
    annotate(axes, table.notes)
    return axes
