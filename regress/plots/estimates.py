"""Figures about the coefficients: their intervals, their spread, and what determines them."""

import math
from collections.abc import Sequence

import numpy as np

from regress.design.matrix import ModelMatrix
from regress.diagnostics.influence import largest
from regress.errors import RegressError
from regress.fit import Equation, Fit
from regress.inference.coefficients import coefficient_position, confidence_intervals
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.grid import training_column
from regress.instruments import InstrumentedFit
from regress.linalg.arrays import Floats, triangle_of
from regress.linalg.blocks import times
from regress.options import generator, whole_number
from regress.plots.canvas import (
    ACCENT,
    GUIDE,
    Axes,
    Fitted,
    describe,
    legend,
    literal,
    name_points,
    panels,
    points,
    record_of,
)
from regress.report.describe import response_name

_MOST_NAMES = 40


def coefficients(
    fit: Fitted,
    parm: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    vcov: CovarianceKind = None,
    ax: Axes = None,
) -> Axes:
    """Draw the coefficients with their confidence intervals: by default, all but the intercept."""
    record = record_of(fit)
    table = confidence_intervals(covariance_of(record, vcov), parm, level)
    table = table[int(parm is None and record.layout.intercept and len(table) > 1) :]
    (ax,) = panels(ax, 1)
    at, every = np.arange(len(table)), len(table) // _MOST_NAMES + 1
    ax.hlines(at, *table.to_numpy().T, color="C0")
    ax.plot(table.mean(axis=1).to_numpy(), at, "o", color="C0", markersize=5 if every == 1 else 1.5)
    ax.axvline(0, **GUIDE)
    ax.set_yticks(
        at[::every],
        [literal(name) for name in table.index[::every]],
        fontsize=10 if len(at) < 20 else 6,
    )
    ax.set_ylim(max(len(table), 1) - 0.5, -0.5)
    describe(ax, f"Estimate and {100 * level:g}% interval", "")
    return ax


def added_variable(fit: Fitted, name: str, *, ax: Axes = None) -> Axes:
    """Draw the response against one coefficient's column, after taking all others out of both.

    The slope is the coefficient, so the plot shows which rows determine it. Both axes are weighted.
    """
    record = _least_squares(fit)
    rows, solution, (j,) = record.sample.rows("a plot"), record.solution, _estimated(record, [name])
    direction = solution.root[j] / solution.unscaled_errors[j] ** 2
    basis = record.equation.basis
    x = times(
        ModelMatrix.of(record.layout, rows), basis.shift, basis.matrix @ direction, weighted=True
    )
    residuals = record.by_row(Equation.weighted_residuals)
    y = residuals + solution.coefficients[j] * x
    (ax,) = panels(ax, 1)
    points(ax, x, y)
    ax.axline((0, 0), slope=solution.coefficients[j], color=ACCENT)
    named = np.union1d(largest(np.abs(residuals), 2), largest(np.abs(x), 2))
    name_points(ax, x[named], y[named], rows.labels_at(named).tolist())
    describe(ax, f"{name} | others", f"{response_name(record)} | others")
    return ax


def rss_contours(
    fit: Fitted, x: str | None = None, y: str | None = None, *, ax: Axes = None
) -> Axes:
    """Draw contours of the RSS over two coefficients, by default the last two.

    The other coefficients are refitted at each point. Collinearity shows as a narrow valley.
    """
    record = _least_squares(fit)
    solution, last = record.solution, [record.layout.names[i] for i in record.solution.kept[-2:]]
    names = [x or "".join(last[:1]), y or "".join(last[1:])]
    at = _estimated(record, names)
    if at[0] == at[1] or not record.variance > 0:
        raise RegressError("RSS contours need two different coefficients, and residuals.")
    angles = np.linspace(0, 2 * np.pi, 361)
    circle = triangle_of(solution.root[at].T).T @ np.array([np.cos(angles), np.sin(angles)])
    center, (ax,) = solution.coefficients[at], panels(ax, 1)
    radii = [1, 2, 3, 4]  # in standard errors
    lines = [
        ax.plot(
            *(center[:, None] + radius * math.sqrt(record.variance) * circle),
            color="C0",
            alpha=1.15 - radius / 5,
        )[0]
        for radius in radii
    ]
    digits = 2 + math.ceil(math.log10(record.nobs))
    legend(
        ax,
        lines,
        [f"{record.rss + radius**2 * record.variance:.{digits}g}" for radius in radii],
        "RSS",
    )
    ax.plot(*center, "o", color=ACCENT)
    describe(ax, *names)
    return ax


def sampled_lines(fit: Fitted, *, n: int = 10, seed: int | None = None, ax: Axes = None) -> Axes:
    """Take a straight-line fit as the truth, and draw the lines fitted to `n` new samples from it.

    Each sample has the same predictor values and new normal errors of the estimated variance.
    """
    record = _least_squares(fit)
    solution, nodes = record.solution, list(record.spec.terms.variables.values())
    if (
        solution.rank != 2
        or [node.kind for node in nodes] != ["name"]
        or record.spec.factors
        or record.spec.terms.offsets
    ):
        raise RegressError('sampled_lines() needs a straight line, such as "y ~ x".')
    x = training_column(record, nodes[0].text, "a plot").numbers()
    ends: Floats = np.array([[1, x.min()], [1, x.max()]])
    noise = generator(seed).normal(size=(2, whole_number("n", n, 1, 1000)))
    truth = ends @ solution.coefficients
    (ax,) = panels(ax, 1)
    samples = truth[:, None] + math.sqrt(record.variance) * ends @ solution.root @ noise
    lines = ax.plot(ends[:, 1], samples, color="C0", alpha=0.5, linewidth=0.9)[:1]
    lines += ax.plot(ends[:, 1], truth, color=ACCENT, linewidth=2)
    legend(ax, lines, ["fitted to a new sample", "true line"])
    describe(ax, nodes[0].text, response_name(record))
    return ax


def _least_squares(fit: Fitted) -> Fit:
    if isinstance(record := record_of(fit), InstrumentedFit):
        raise RegressError("this plot applies to models from lm(), not ivreg().")
    return record


def _estimated(fit: Fit, names: list[str]) -> list[int]:
    """Return the positions of some coefficients among those that are not aliased."""
    at, kept = (
        [coefficient_position(fit.layout.names, name) for name in names],
        fit.solution.kept.tolist(),
    )
    if not set(at) <= set(kept):
        raise RegressError("an aliased coefficient has no estimate to plot.")
    return [kept.index(i) for i in at]
