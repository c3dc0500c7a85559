"""The smooths of an additive model: curves with bands and rugs, surfaces, and random effects."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from regress.design.layout import Layout, TermColumns
from regress.design.rows import Rows
from regress.design.smooths import basis_of, inputs_of
from regress.errors import RegressError, listing, suggestion
from regress.estimators.additive.fit import AdditiveFit
from regress.formula.smooths import covariates_of
from regress.formula.syntax import Node
from regress.inference.combinations import Tests, combine
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats, Ints
from regress.margins.scales import linear_name
from regress.plots.canvas import (
    GUIDE,
    MOST_POINTS,
    Axes,
    Figure,
    annotate_panel,
    describe,
    literal,
    panels,
    points,
    thinned,
)

_NODES, _SURFACE_NODES = 200, 60
_MOST_RUG = 1_000
_TOO_FAR = 0.12  # of the ranges: a surface is not drawn farther than this from the data


def smooth_panels(
    fit: AdditiveFit, which: Sequence[str] | str | None, level: float, with_residuals: bool, ax: Any
) -> Figure:
    """Draw some smooths. The curves share a vertical scale, so that their sizes can be compared."""
    chosen = _chosen(fit, which)
    rows = (
        fit.sample.rows("a plot of residuals") if with_residuals or fit.sample.in_memory else None
    )
    axes, curves = panels(ax, len(chosen)), []
    for term, each in zip(chosen, axes, strict=True):
        panel = _Panel(fit, term, rows, each)
        if term.smooth and term.smooth.random:
            panel.draw_effects()
        elif len(panel.covariates) > 1:
            panel.draw_surface()
        else:
            panel.draw_curve(level, with_residuals)
            curves += [each] * (not panel.is_slope)
    limits = np.array([each.get_ylim() for each in curves])
    for each in curves:
        each.set_ylim(limits.min(), limits.max())
    return axes[0].figure


def _chosen(fit: AdditiveFit, which: Sequence[str] | str | None) -> list[TermColumns]:
    """A label stands for its smooth, and a column for all the smooths of it."""
    if not fit.smooths:
        raise RegressError("the model has no smooth to plot. Use rg.plots.terms().")
    chosen, labels = [], [term.label for term in fit.smooths]
    for name in labels if which is None else which if isinstance(which, list | tuple) else [which]:
        found = [term for term in fit.smooths if term.label == str(name).replace(", ", ",")] or [
            term
            for term in fit.smooths
            if any(part.kind == "name" and part.text == name for part in _node(fit, term).walk())
        ]
        if not found:
            raise RegressError(
                f"{name!r} is no smooth of the model. Choose from {listing(labels)}."
                f"{suggestion(str(name), labels)}"
            )
        chosen += found
    return list({term.start: term for term in chosen}.values())


def _node(fit: AdditiveFit, term: TermColumns) -> Node:
    return fit.spec.terms.variables[term.term[0]]


class _Panel(NamedTuple):
    """One smooth on its axes. Without rows there is no rug, and the knots give its range."""

    fit: AdditiveFit
    term: TermColumns
    rows: Rows | None
    ax: Axes

    @property
    def covariates(self) -> list[Node]:
        return covariates_of(_node(self.fit, self.term))

    @property
    def name(self) -> str:
        return f"{self.term.label}, {self.fit.column_df[0, self.term.columns].sum():.1f} df"

    @property
    def is_slope(self) -> bool:
        """Whether it multiplies a numeric ``by``, and so is not in the linear predictor's units."""
        return not all(part.coding for part in self.term.parts[1:])

    @property
    def coefficients(self) -> Floats:
        solution = self.fit.solution
        return solution.padded(solution.coefficients)[self.term.columns]

    def draw_curve(self, level: float, with_residuals: bool) -> None:
        ax, ((low, high),) = self.ax, self._ranges()
        x = np.linspace(low, high, _NODES)
        found = self._estimates(x[None])
        if with_residuals and not self.is_slope:
            self._draw_residuals()
        ax.axhline(0, **GUIDE)
        ax.fill_between(x, *found.ends(level), facecolor="C0", alpha=0.25, zorder=3)
        ax.plot(x, found.values, color="C0", linewidth=2, zorder=4)
        if self.rows is not None:
            rug = np.unique(self._inputs(self.rows.n))
            rug = rug[np.linspace(0, len(rug) - 1, min(len(rug), _MOST_RUG)).round().astype(int)]
            style: Any = {"color": "0.2", "alpha": 0.6, "markersize": 7, "markeredgewidth": 0.6}
            ax.plot(rug, np.full(len(rug), 0.015), "|", transform=ax.get_xaxis_transform(), **style)
        ax.margins(y=0.1)
        ax.locator_params("x", nbins=6)
        self._label(self.name)
        annotate_panel(ax, f"Effect on {linear_name(self.fit)}, with {100 * level:g}% band")

    def draw_surface(self) -> None:
        """Any variables after the first two are held at the middle of their ranges."""
        ax, ranges = self.ax, self._ranges()
        x, y = np.meshgrid(*[np.linspace(a, b, _SURFACE_NODES) for a, b in ranges[:2]])
        held = ranges[2:].mean(axis=1)
        grid = np.vstack([x.ravel(), y.ravel(), np.outer(held, np.ones(x.size))])
        z = self.coefficients @ basis_of(self.fit.spec, self.term)(grid)
        if self.rows is not None:
            seen = self._inputs(_MOST_RUG)[:2]
            gaps = (grid[:2, :, None] - seen[:, None]) / np.ptp(ranges[:2], axis=1)[:, None, None]
            z[(gaps**2).sum(axis=0).min(axis=1) > _TOO_FAR**2] = np.nan
            ax.plot(*seen, "o", markersize=2, color="0.15", alpha=0.5, markeredgewidth=0, zorder=3)
        most, z = np.nanmax(np.abs(z)) or 1.0, z.reshape(x.shape)
        filled = ax.contourf(x, y, z, 10, cmap="RdBu_r", vmin=-1.3 * most, vmax=1.3 * most)
        lines = ax.contour(x, y, z, filled.levels, colors="0.25", linewidths=0.6)
        ax.clabel(lines, fontsize="small", fmt="%g")
        self._label(self.covariates[1].label)
        at = [f"{node.label} = {v:.4g}" for node, v in zip(self.covariates[2:], held, strict=True)]
        scale = [] if self.fit.link.is_identity else [f"{self.fit.link.name} scale"]
        title = ", ".join([self.name, *scale]) + f", at {', '.join(at)}" * bool(at)
        ax.set_title(literal(title), y=1, size="medium")

    def draw_effects(self) -> None:
        effects = np.sort(self.fit.coefficients[self.term.columns])
        normal = special.ndtri((np.arange(len(effects)) + 0.5) / len(effects))
        points(self.ax, normal, effects, "C0")
        self.ax.plot(normal, effects.mean() + effects.std() * normal, **GUIDE)
        describe(self.ax, "Normal quantiles", self.name)
        annotate_panel(self.ax, f"Effect on {linear_name(self.fit)}")

    def _estimates(self, x: Floats) -> Tests:
        """The errors include that of the overall mean (Marra and Wood 2012).

        Else the band of a smooth that is nearly a line would close where it crosses zero.
        """
        fit, at = self.fit, self.term.columns
        weights = np.zeros((x.shape[1], len(fit.names) + 1))
        weights[:, at] = basis_of(fit.spec, self.term)(x).T
        own = combine(fit, weights, "value", conventional=True)
        if fit.layout.intercept and not self.is_slope:
            assert fit.centres is not None
            others = np.delete(np.arange(len(fit.names)), at)
            weights[:, others] = fit.centres[others]
        errors = combine(fit, weights, "value", conventional=True).tested(Covariance(fit))
        return errors._replace(values=own.values)

    def _own_rows(self, most: int) -> Ints:
        """Return some of the rows that count, and that the smooth applies to."""
        assert self.rows is not None
        own = np.ones(self.rows.n, bool) if self.rows.counted is None else self.rows.counted
        for part in self.term.parts[1:]:
            if part.coding:
                own = own & part.coding.columns(self.rows.values[part.key])[0]
        at = np.flatnonzero(own)
        return at[thinned(len(at), most)]

    def _inputs(self, most: int) -> Floats:
        assert self.rows is not None
        return inputs_of(self.rows, self.term)[:, self._own_rows(most)]

    def _ranges(self) -> Floats:
        knots = basis_of(self.fit.spec, self.term).ranges
        if self.rows is None or not (seen := self._inputs(self.rows.n)).size:
            return knots
        ranges = np.array([seen.min(axis=1), seen.max(axis=1)]).T
        return np.where(np.ptp(ranges, axis=1, keepdims=True) > 0, ranges, knots)

    def _draw_residuals(self) -> None:
        assert self.rows is not None
        rows = self.rows.take(at := self._own_rows(MOST_POINTS))
        shares = rows.matrix(Layout.of([self.term])).whole() @ self.coefficients
        residuals = self.fit.by_row("working_residuals")[at]
        points(self.ax, inputs_of(rows, self.term)[0], shares + residuals, "0.55")

    def _label(self, upright: str) -> None:
        describe(self.ax, self.covariates[0].label, upright)
        for node, axis in zip(self.covariates, (self.ax.xaxis, self.ax.yaxis), strict=False):
            column = self.fit.spec.bindings.columns.get(node.text) if node.kind == "name" else None
            if column and column.kind == "date":
                axis.axis_date()
