"""A penalized path: its coefficients, and its cross-validated loss."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from regress.linalg.arrays import Floats, Ints
from regress.plots.canvas import ACCENT, GUIDE, Axes, describe, legend, panels

_NAMED = 6
_MOST_LINES = 500


def coefficient_paths(
    x: Floats, coefficients: Floats, names: Sequence[str], titles: tuple[str, str], ax: Any
) -> Axes:
    """Draw a line for each column of `coefficients`, and name the largest."""
    (axes,) = panels(ax, 1)
    sizes = np.abs(coefficients).max(axis=0)
    order = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_LINES)]
    axes.plot(x, coefficients[:, order[_NAMED:]], color="0.75", linewidth=0.8)
    lines = axes.plot(x, coefficients[:, order[:_NAMED]], linewidth=1.6)
    axes.axhline(0, **GUIDE)
    if lines:
        legend(axes, lines, [names[i] for i in order[:_NAMED]])
    describe(axes, *titles)
    if titles[0] == "λ":
        _logarithmic(axes, x)
    return axes


def loss_curve(
    table: pd.DataFrame, nonzero: Ints, marks: Sequence[float], loss: str, ax: Any
) -> Axes:
    """Draw the loss and its error against lambda, with the count of `nonzero` slopes above."""
    (axes,) = panels(ax, 1)
    lambdas, (losses, errors) = table.index.to_numpy(), table[["loss", "se"]].to_numpy().T
    axes.vlines(lambdas, losses - errors, losses + errors, color="0.7", linewidth=1)
    axes.plot(lambdas, losses, "o", color=ACCENT, markersize=3.5)
    for mark in marks:
        axes.axvline(mark, color="0.1", linewidth=1, linestyle="--")
    describe(
        axes,
        "λ (dashed: the least loss, and one standard error above it)",
        f"Cross-validated {loss}",
    )
    _logarithmic(axes, lambdas)
    every, top = len(lambdas) // 10 + 1, axes.secondary_xaxis("top")
    top.set_xticks(lambdas[::every], list(map(str, nonzero[::every])), fontsize="small")
    top.minorticks_off()
    top.set_xlabel("Nonzero coefficients", fontsize="small")
    return axes


def _logarithmic(axes: Axes, lambdas: Floats) -> None:
    if lambdas.min() > 0:
        axes.set_xscale("log")
    else:
        axes.set_xscale("symlog", linthresh=lambdas[lambdas > 0].min(initial=1))
