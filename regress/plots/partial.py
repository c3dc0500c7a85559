"""What each term, or each column, does when the others are allowed for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.layout import Layout, TermColumns
from regress.design.request import find_variable
from regress.design.rows import Rows
from regress.diagnostics.influence import largest
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates, combine
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.inference.naming import positions_of
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import times
from regress.margins.scales import linear_name
from regress.options import flag, instance, probability
from regress.plots.canvas import (
    ACCENT,
    GUIDE,
    MOST_POINTS,
    Axes,
    Figure,
    Fitted,
    annotate_panel,
    describe,
    evenly,
    legend,
    line_style,
    mark_infinite,
    name_points,
    name_ticks,
    panels,
    points,
    record_of,
    refuse_classes,
    refuse_too_many,
    thinned,
)
from regress.plots.panels import cells_of_factors
from regress.report.describe import response_name
from regress.transforms.bindings import columns_read

_NODES = 200
_MOST_LINES = 40  # that differ in colour or dashes


def added_variable(
    fit: Fitted,
    name: str | Sequence[str] | None = None,
    *,
    ax: "Axes | Sequence[Axes] | None" = None,
) -> "Axes | Figure":
    """Draw the response against a column, with all others taken out. In R: ``car::avPlots``.

    The slope is the coefficient, so the plot shows which rows determine it. Both axes are weighted.

    Parameters
    ----------
    fit
        A model from `lm` or `glm`.
    name
        Names of coefficients or of terms. By default, all that are estimated but the intercept.
    ax
        Axes to draw on, one for each coefficient. By default, a new figure.

    Returns
    -------
    Axes or Figure
        The axes, if `name` is that of one coefficient; else the figure.

    See Also
    --------
    terms : Shows the shape of each term instead.
    """
    record = record_of(fit)
    record.need("submodels", "an added-variable plot")
    if not record.can("projection"):
        record.need("hat matrix", "an added-variable plot")
    rows, solution, basis = record.working.rows("a plot"), record.solution, record.predictor.basis
    finite = np.flatnonzero(np.isfinite(record.coefficients)).tolist()
    if name is None:
        at = [i for i in finite if i or not solution.intercept]
    else:
        at = positions_of(record.parameters, name)
    if not (kept := estimated(record, at)):
        raise RegressError("there is no coefficient to plot.")
    axes = panels(ax, len(at))
    residuals = record.by_row("pearson_residuals")
    for i, j, each in zip(at, kept, axes, strict=True):
        direction = solution.root[j] / solution.unscaled_errors[j] ** 2
        x = times(rows.matrix(basis.layout), basis.shift, basis.matrix @ direction, weighted=True)
        y = residuals + solution.coefficients[j] * x
        points(each, x, y)
        each.axline((0, 0), slope=solution.coefficients[j], color=ACCENT)
        named = np.union1d(largest(np.abs(residuals), 2), largest(np.abs(x), 2))
        name_points(each, x[named], y[named], rows.labels_at(named).tolist())
        describe(each, f"{record.layout.names[i]} | others", f"{response_name(record)} | others")
    return axes[0] if len(at) == 1 and not isinstance(name, list | tuple | None) else axes[0].figure


def terms(
    fit: Fitted,
    names: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    residuals: bool | None = None,
    vcov: CovarianceKind = None,
    ax: "Axes | Sequence[Axes] | None" = None,
) -> Figure:
    """Draw each term's centred share of the linear predictor, with its band. In R: ``termplot``.

    Parameters
    ----------
    fit
        The model.
    names
        The terms to draw. By default, all.
    level
        The coverage of the bands.
    residuals
        Whether to draw the partial residuals: each row's share plus its working residual. By
        default they are drawn, unless the response is only 0 and 1.
    vcov
        The covariance to use. By default, the model's own.
    ax
        Axes to draw on, one for each term. By default, a new figure.

    Returns
    -------
    Figure
        The matplotlib figure. A triangle at the edge stands for an infinite estimate.

    See Also
    --------
    fitted_line, added_variable

    Examples
    --------
    >>> fit = rg.lm("wage ~ ns(year, 4) + ns(age, 5) + education", rg.datasets.load("Wage"))
    >>> [panel.get_xlabel() for panel in rg.plots.terms(fit).axes]
    ['year', 'age', 'education']
    """
    record, level = record_of(fit), probability("level", level)
    refuse_classes(record)
    rows, layout = record.sample.rows("a plot"), record.layout
    chosen = list(layout.terms) if names is None else _terms_named(record, names)
    if not chosen:
        raise RegressError("there is no term to plot.")
    binary = record.spec.request.response_kind.name == "binomial" and np.isin(rows.y, (0, 1)).all()
    with_residuals = not binary if residuals is None else flag("residuals", residuals)
    covariance = covariance_of(record, vcov)
    axes = panels(ax, len(chosen))
    for term, each in zip(chosen, axes, strict=True):
        _TermPanel.of(record, rows, term).draw(each, covariance, level, with_residuals)
    return axes[0].figure


def estimated(fit: Fit, at: Sequence[int]) -> list[int]:
    """Return the places of some coefficients among those of the solution."""
    if not np.isfinite(fit.coefficients[list(at)]).all():
        raise RegressError("a coefficient that is aliased or infinite has no estimate to plot.")
    return np.searchsorted(fit.solution.kept, at).tolist()


def _terms_named(fit: Fit, names: Any) -> list[TermColumns]:
    """A column's name stands for the one variable that is made from it, as "age" for ns(age, 5)."""
    found, variables = [], fit.spec.terms.variables
    for name in names if pd.api.types.is_list_like(names) else [names]:
        if instance("each term", name, str, "a name") in fit.spec.bindings.columns:
            name = variables[find_variable(variables, name, "the term")].label
        at = positions_of(fit.parameters, name)[0]
        found += [term for term in fit.layout.terms if term.start <= at < term.stop]
    return found


class _TermPanel(NamedTuple):
    """One term, against the number that it reads, with a line for each cell of its factors."""

    fit: Fit
    rows: Rows
    term: TermColumns
    number: str | None  # the column that runs across; else the cells do, or the term's own value
    along: Floats
    cells: Ints
    cell_names: list[str]

    @classmethod
    def of(cls, fit: Fit, rows: Rows, term: TermColumns) -> "_TermPanel":
        spec, factors = fit.spec, [part for part in term.parts if part.coding]
        nodes = [spec.terms.variables[part.key] for part in term.parts if not part.coding]
        numbers = [
            name for name in columns_read(nodes, spec.bindings) if name not in spec.reads.labels
        ]
        shown = np.ones(rows.n)
        if term.smooth and not term.smooth.random:  # one level's smooth has only that level's rows
            for part in factors:
                assert part.coding is not None
                shown[part.coding.columns(rows.values[part.key])[0] == 0] = np.nan
            factors = []
        cells, names = cells_of_factors(fit, rows, [part.key for part in factors])
        if not nodes:
            refuse_too_many(len(names), f"Name other terms than {term.label}.")
            return cls(fit, rows, term, None, cells.astype(float), cells, names)
        if len(numbers) == 1 == len(columns_read(nodes, spec.bindings)):
            along = rows.column(numbers[0]).values.astype(float) * shown
            return cls(fit, rows, term, numbers[0], along, cells, names)
        values = [rows.values[node.key] for node in nodes]
        if any(each.ndim > 1 for each in values):
            raise RegressError(
                f"{term.label} is a surface, not a curve. Name the other terms, or use plane()."
            )
        label, along = ":".join(node.label for node in nodes), np.prod(values, axis=0, dtype=float)
        return cls(fit, rows, term, label, along, cells, names)

    def draw(self, ax: Axes, covariance: Covariance, level: float, with_residuals: bool) -> None:
        fit, centre, lines = self.fit, self._centre(), list[Any]()
        if with_residuals:
            self._draw_residuals(ax, centre)
        for cell, at in enumerate(self._nodes()):
            x, columns, color = self.along[at], self._columns(at) - centre, f"C{cell}"
            found = self._shares(columns)
            if self.number is None:
                ends = found.tested(covariance).ends(level)
                low, high = np.where(np.isfinite(ends), ends, np.nan)
                ax.bar(x, high - low, 0.7, low, color=color, alpha=0.3, zorder=3)
                ax.hlines(found.values, x - 0.35, x + 0.35, color=color, linewidth=2, zorder=3)
            else:
                lines += ax.plot(x, found.values, linewidth=2, **line_style(cell))
                # Between two rows the line is straight, but its band is not.
                fine = np.union1d(x, np.linspace(x[0], x[-1], _NODES))
                between = np.column_stack([np.interp(fine, x, each) for each in columns.T])
                ends = self._shares(between).tested(covariance).ends(level)
                ax.fill_between(fine, *ends, facecolor=color, alpha=0.3, zorder=3)
            mark_infinite(ax, x, found.values, color)
        ax.use_sticky_edges = False
        ax.axhline(0, **GUIDE)
        if self.number is None:
            name_ticks(ax, self.cell_names)
        elif 1 < len(lines) <= _MOST_LINES:
            legend(ax, lines, self.cell_names)
        if self.number is not None:
            self._space_ticks(ax, self.number)
        describe(ax, self.number or self.term.label, f"Effect on {linear_name(fit)}")
        annotate_panel(ax, f"{self.term.label}, centred, with {100 * level:g}% band")

    def _shares(self, columns: Floats) -> Estimates:
        weights = np.zeros((len(columns), len(self.fit.layout.names) + 1))
        weights[:, self.term.columns] = columns
        return combine(self.fit, weights, "share", conventional=True)

    def _space_ticks(self, ax: Axes, number: str) -> None:
        column_type = self.fit.spec.bindings.columns.get(number)
        if column_type and column_type.kind == "date":
            ax.xaxis_date()
        else:
            ax.locator_params("x", nbins=5, integer=bool((self.along == self.along.round()).all()))

    def _nodes(self) -> list[Ints]:
        """Return the rows through which each line passes, from left to right."""
        if self.number is None:
            return [np.unique(self.cells, return_index=True)[1]]
        order = np.lexsort((self.along, self.cells))
        order = order[np.isfinite(self.along[order])]
        lines = np.split(order, np.flatnonzero(np.diff(self.cells[order])) + 1)
        return [line[evenly(self.along[line], _NODES)] for line in lines]

    def _columns(self, at: Any) -> Floats:
        return self.rows.take(np.arange(self.rows.n)[at]).matrix(Layout.of([self.term])).whole()

    def _centre(self) -> Floats:
        """Rows with an infinite prediction would make the centre, and so every share, infinite."""
        fit = self.fit
        if self.term.smooth:  # its own constraint places it
            return np.zeros(len(self.term.columns))
        if fit.direction is None and fit.centres is not None:
            return fit.centres[self.term.columns]
        finite = np.flatnonzero(np.isfinite(fit.mean_function.linear(self.rows)))
        some = finite[thinned(len(finite), MOST_POINTS)]
        return self._columns(some).mean(axis=0) if len(some) else np.zeros(len(self.term.columns))

    def _draw_residuals(self, ax: Axes, centre: Floats) -> None:
        fit, shown = self.fit, np.flatnonzero(~np.isnan(self.along))
        some = shown[thinned(len(shown), MOST_POINTS)]
        coefficients = fit.estimates.padded(fit.estimates.coefficients)[self.term.columns]
        shares = (self._columns(some) - centre) @ coefficients
        shares[np.isinf(fit.by_row("linear")[some])] = np.nan
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(shares)) * (self.number is None)
        points(
            ax, self.along[some] + jitter, shares + fit.by_row("working_residuals")[some], "0.55"
        )
