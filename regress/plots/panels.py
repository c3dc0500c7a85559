"""R's diagnostic panels, and three more from *An Introduction to Statistical Learning*."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from regress.design.rows import Rows
from regress.diagnostics.influence import Influence, largest
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.linalg.arrays import Floats, Ints
from regress.options import one_of
from regress.plots.canvas import (
    ACCENT,
    GUIDE,
    MOST_POINTS,
    Axes,
    describe,
    name_points,
    name_ticks,
    panels,
    points,
)
from regress.plots.lowess import draw_smooth

_NAMED = 3
_MOST_CELLS = 40  # more are only numbered
_CONTOURS = (0.5, 1.0)
_BOUND: dict[str, Any] = GUIDE | {"color": ACCENT}


def diagnostic_panels(influence: Influence, which: Any, ax: Any) -> Any:
    """Draw the panels that `which` names or numbers, and return their figure."""
    draw: dict[str, Callable[[_Panels, Axes], None]] = {
        "residuals": _Panels.residuals,
        "qq": _Panels.qq,
        "scale": _Panels.scale,
        "cooks": _Panels.cooks,
        "leverage": _Panels.leverage,
        "cooks-leverage": _Panels.cooks_leverage,
        "order": _Panels.order,
        "studentized": _Panels.studentized,
        "studentized-leverage": _Panels.studentized_leverage,
    }
    by_choice: dict[Any, Any] = {**dict(enumerate(draw.values(), 1)), **draw}
    wanted = which if isinstance(which, list | tuple | range | np.ndarray) else [which]
    chosen = [by_choice[one_of("which", choice, by_choice)] for choice in wanted]
    if influence.fit.df_residual < 1:
        raise RegressError("there is nothing to plot: the fit has no residuals.")
    source, axes = _Panels(influence), panels(ax, len(chosen))
    for panel, each in zip(chosen, axes, strict=True):
        panel(source, each)
    return axes[0].figure


def cells_of_factors(fit: Fit, rows: Rows, keys: Sequence[str]) -> tuple[Ints, list[str]]:
    """Return each row's place among the cells of some factors that have rows, and their names."""
    levels = [fit.spec.variables[key].names for key in keys]
    cells = np.zeros(rows.n, np.intp)
    for key, own in zip(keys, levels, strict=True):
        cells = np.unique(cells * len(own) + rows.values[key], return_inverse=True)[1]
    return cells, [
        ":".join(own[rows.values[key][row]] for key, own in zip(keys, levels, strict=True))
        for row in np.unique(cells, return_index=True)[1]
    ]


class _Panels:
    """A method for each panel, and the values that several of them draw."""

    def __init__(self, influence: Influence) -> None:
        self.influence, self.fit = influence, influence.fit
        self.is_plain = influence.pearson is influence.residuals  # there is one kind of residual
        self.along = "Fitted values" if self.is_plain else "Linear predictor"
        self.standardized = "Standardized residuals" if self.is_plain else "Std. Pearson residuals"

    def counted(self, values: Floats) -> Floats:
        """Hide the rows of weight zero."""
        counted = self.influence.rows.counted
        return values if counted is None else np.where(counted, values, np.nan)

    @cached_property
    def fitted(self) -> Floats:
        return self.counted(self.fit.by_row("linear"))

    @cached_property
    def hat(self) -> Floats:
        return self.counted(self.influence.leverage)

    @cached_property
    def outlying(self) -> Ints:
        return largest(np.abs(self.influence.standardized), _NAMED)

    @cached_property
    def influential(self) -> Ints:
        return largest(self.influence.cooks_distance, _NAMED)

    def scatter(self, ax: Axes, x: Floats, y: Floats, named: Ints, smooth: bool = True) -> None:
        points(ax, x, y)
        if smooth:
            draw_smooth(ax, x, y)
        self.name(ax, x[named], y[named], named)

    def name(self, ax: Axes, x: Floats, y: Floats, rows: Ints) -> None:
        name_points(ax, x, y, self.influence.rows.labels_at(rows).tolist())

    @property
    def residual_label(self) -> str:
        if not self.is_plain:
            return "Pearson residuals"
        return "Weighted residuals" if self.fit.weighted else "Residuals"

    def residuals(self, ax: Axes) -> None:
        residuals = self.influence.pearson
        self.scatter(ax, self.fitted, residuals, largest(np.abs(residuals), _NAMED))
        ax.axhline(0, **GUIDE)
        describe(ax, self.along, self.residual_label, "Residuals vs Fitted")

    def qq(self, ax: Axes) -> None:
        """As in R, deviance residuals are folded, since only their sizes are near normal."""
        values = self.counted(self.influence.standardized)
        values = values if self.is_plain else np.abs(values)
        ordered = np.sort(values[np.isfinite(values)])
        n = len(ordered)
        tail = np.geomspace(1, max(n // 2, 1), MOST_POINTS // 8).astype(np.intp) - 1
        ranks = np.arange(n) if n <= MOST_POINTS else np.unique([tail, n - 1 - tail])
        a = 3 / 8 if n <= 10 else 1 / 2

        def expected(at: Any) -> Floats:
            return normal((at + 1 - a) / (n + 1 - 2 * a))

        def normal(chances: Floats) -> Floats:
            return special.ndtri(chances if self.is_plain else (1 + chances) / 2)

        points(ax, expected(ranks), ordered[ranks])
        if n > 1:
            quartiles = np.array([0.25, 0.75])
            ends = np.transpose(
                [normal(quartiles), np.interp((n - 1) * quartiles, ranks, ordered[ranks])]
            )
            ax.axline(*ends, **GUIDE)
        named = values[self.outlying]
        self.name(ax, expected(np.searchsorted(ordered, named)), named, self.outlying)
        label = self.standardized if self.is_plain else "|Std. deviance residuals|"
        describe(ax, "Theoretical quantiles", label, "Q-Q Residuals")

    def scale(self, ax: Axes) -> None:
        self.scatter(
            ax, self.fitted, np.sqrt(np.abs(self.influence.standardized_pearson)), self.outlying
        )
        ax.set_ylim(bottom=0)
        describe(ax, self.along, f"√|{self.standardized}|", "Scale-Location")

    def cooks(self, ax: Axes) -> None:
        distances, at = self.influence.cooks_distance, self.influence.rows.positions
        tallest = largest(distances, MOST_POINTS // 2)  # the rest would be hidden behind these
        ax.vlines(at[tallest], 0, distances[tallest], color="0.25", linewidth=0.8)
        self.name(
            ax, at[self.influential].astype(float), distances[self.influential], self.influential
        )
        describe(ax, "Row position", "Cook's distance", "Cook's distance")

    def leverage(self, ax: Axes) -> None:
        ax.axhline(0, **GUIDE)
        if np.nanmax(self.hat) - np.nanmin(self.hat) < 1e-8 * np.nanmax(self.hat):
            self.cells(ax)
            return
        self.scatter(ax, self.hat, self.influence.standardized_pearson, self.influential)
        right, limits = min(ax.get_xlim()[1], 1.02), ax.get_ylim()
        hats = np.linspace(right / 200, min(right, 1), 100)
        style: dict[str, Any] = {
            "color": "0.4",
            "fontsize": "x-small",
            "ha": "right",
            "va": "bottom",
        }
        for level in _CONTOURS:
            curve = np.sqrt(level * self.fit.total_rank * (1 - hats) / hats)
            for side in (curve, -curve):
                ax.plot(hats, side, color="0.45", linewidth=0.9, linestyle="--", label="_cook")
                if limits[0] < side[-1] < limits[1] and side[-1]:
                    ax.text(hats[-1], side[-1], f"{level:g} ", **style)
        ax.set(xlim=(0, right), ylim=limits)
        describe(
            ax,
            "Leverage (dashed: Cook's distance 0.5, 1)",
            self.standardized,
            "Residuals vs Leverage",
        )

    def cells(self, ax: Axes) -> None:
        """With constant leverage, as in a balanced design, show the factors' cells instead."""
        spec, rows = self.fit.spec, self.influence.rows
        keys = [key for key in spec.terms.variables if key in spec.factors]
        cells, names = cells_of_factors(self.fit, rows, keys)
        if len(names) <= _MOST_CELLS:
            name_ticks(ax, names)
        x, y = self.counted(cells.astype(float)), self.influence.standardized_pearson
        self.scatter(ax, x, y, self.influential, smooth=False)
        factors = ":".join(spec.terms.variables[key].label for key in keys)
        describe(ax, factors, self.standardized, "Constant Leverage: Residuals vs Cells")

    def cooks_leverage(self, ax: Axes) -> None:
        self.scatter(
            ax, self.hat / self.influence.slack, self.influence.cooks_distance, self.influential
        )
        for size in (1, 2, 3):  # lines of equal standardized residual
            ax.axline((0, 0), slope=size**2 / max(self.fit.total_rank, 1), **GUIDE)
        describe(ax, "Leverage / (1 - leverage)", "Cook's distance", "Cook's distance vs Leverage")

    def order(self, ax: Axes) -> None:
        at = self.influence.rows.positions.astype(float)
        residuals = self.counted(self.influence.pearson)
        if len(at) <= MOST_POINTS // 5:
            ax.plot(at, residuals, color="0.6", linewidth=0.6)
        self.scatter(ax, at, residuals, self.outlying, smooth=False)
        ax.axhline(0, **GUIDE)
        describe(ax, "Row position", self.residual_label, "Residuals in Row Order")

    def studentized(self, ax: Axes) -> None:
        self.scatter(ax, self.fitted, self.influence.studentized, self.outlying, smooth=False)
        for bound in (-3, 3):
            ax.axhline(bound, **_BOUND)
        describe(ax, self.along, "Studentized residuals", "Studentized Residuals")

    def studentized_leverage(self, ax: Axes) -> None:
        self.scatter(
            ax, self.hat, self.influence.studentized, largest(self.hat, _NAMED), smooth=False
        )
        ax.axvline(self.fit.total_rank / self.fit.nobs, **_BOUND)
        ax.axhline(0, **GUIDE)
        describe(ax, "Leverage (dotted: its mean)", "Studentized residuals", "Leverage")
