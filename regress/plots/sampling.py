"""Figures that teach how least-squares estimates vary from sample to sample."""

import math

import numpy as np

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.naming import position_of
from regress.linalg.arrays import Floats, triangle_of
from regress.options import generator, whole_number
from regress.plots.canvas import ACCENT, Axes, Fitted, annotate, describe, legend, panels, record_of
from regress.plots.partial import estimated
from regress.report.describe import response_name


def rss_contours(
    fit: Fitted, x: str | None = None, y: str | None = None, *, ax: "Axes | None" = None
) -> Axes:
    """Draw contours of the RSS over two coefficients. In R: ``car::confidenceEllipse``.

    The other coefficients are refitted at each point. Collinearity shows as a narrow valley.

    Parameters
    ----------
    fit
        A model from `lm`.
    x, y
        The coefficients' names. By default, the last two.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    sampled_lines, coefficients
    """
    record = _least_squares(fit)
    solution, last = record.solution, [record.layout.names[i] for i in record.solution.kept[-2:]]
    names = ["".join(last[:1]) if x is None else x, "".join(last[1:]) if y is None else y]
    positions = [position_of(record.parameters, name) for name in names]
    at = estimated(record, positions)
    if at[0] == at[1] or not record.dispersion > 0:
        raise RegressError("RSS contours need two different coefficients, and residuals.")
    angles = np.linspace(0, 2 * np.pi, 361)
    circle = triangle_of(solution.root[at].T).T @ np.array([np.cos(angles), np.sin(angles)])
    centre, (axes,) = solution.coefficients[at], panels(ax, 1)
    radii = [1, 2, 3, 4]  # in standard errors
    lines = [
        axes.plot(
            *(centre[:, None] + radius * math.sqrt(record.dispersion) * circle),
            color="C0",
            alpha=1.15 - radius / 5,
        )[0]
        for radius in radii
    ]
    digits = 2 + math.ceil(math.log10(record.nobs))
    legend(
        axes,
        lines,
        [f"{record.deviance + radius**2 * record.dispersion:.{digits}g}" for radius in radii],
        "RSS",
    )
    axes.plot(*centre, "o", color=ACCENT)
    describe(axes, *(f"Coefficient of {record.names[i]}" for i in positions))
    return axes


def sampled_lines(
    fit: Fitted, *, n: int = 10, seed: int | None = None, ax: "Axes | None" = None
) -> Axes:
    """Draw the lines fitted to new samples from a straight line. In R: ``simulate(fit)``.

    Each sample has the same predictor values and new normal errors of the estimated variance.

    Parameters
    ----------
    fit
        A model such as ``y ~ x``, which is taken as the truth.
    n
        The number of samples.
    seed
        Makes them repeatable.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    fitted_line, rss_contours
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
    x = record.sample.rows("a plot").column(nodes[0].text).numbers()
    ends: Floats = np.array([[1, x.min()], [1, x.max()]])
    noise = generator(seed).normal(size=(2, whole_number("n", n, 1, 1000)))
    truth = ends @ solution.coefficients
    (axes,) = panels(ax, 1)
    samples = truth[:, None] + math.sqrt(record.dispersion) * ends @ solution.root @ noise
    lines = axes.plot(ends[:, 1], samples, color="C0", alpha=0.5, linewidth=0.9)[:1]
    lines += axes.plot(ends[:, 1], truth, color=ACCENT, linewidth=2)
    legend(axes, lines, ["fitted to a new sample", "true line"])
    describe(axes, nodes[0].text, response_name(record))
    spread = math.sqrt(record.dispersion)
    annotate(axes, [f"Each sample is the fitted line plus normal errors, with SD = {spread:.4g}."])
    return axes


def _least_squares(fit: Fitted) -> Fit:
    record = record_of(fit)
    record.need("least squares", "this plot")
    return record
