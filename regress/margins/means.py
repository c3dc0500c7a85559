"""Adjusted means, as emmeans gives them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.back_transform import BackTransform
from regress.inference.covariance import Covariance
from regress.margins.absorbed import level_notes, linear_means, need_mean_errors
from regress.margins.axes import Axis, cell_index, chosen_axes, level_axis, listed, terms_reading
from regress.margins.cell_means import link_notes, mean_columns
from regress.margins.cells import Nesting
from regress.margins.chances import chance_columns
from regress.margins.grid import Grid
from regress.margins.indicators import switched_on
from regress.margins.scales import scale_notes
from regress.margins.tables import Origin, by_class, noted


class Question(NamedTuple):
    """The factors whose cells are compared, those within which they are, and what ``at=`` chose."""

    factors: list[Axis]
    by: list[Axis]
    chosen: dict[str, Axis]

    @classmethod
    def of(cls, fit: Fit, factor: Any, by: Any, at: object) -> "Question":
        """Read the options of ``means`` or ``pairwise``."""
        chosen = chosen_axes(fit, at)
        factors = [level_axis(fit, name, "the factor", chosen) for name in listed(factor)]
        within = [level_axis(fit, name, "by", chosen) for name in listed(by)]
        distinct = {axis.key or axis.name for axis in (*factors, *within)}
        if not factors or len(distinct) < len(factors) + len(within):
            raise RegressError("name at least one factor, and none twice.")
        chosen |= switched_on(fit, factors + within, chosen)
        return cls(factors + _outer_axes(fit, factors + within, chosen), within, chosen)

    @property
    def shown(self) -> list[Axis]:
        """The axes in emmeans' order of rows, in which the first factor varies fastest."""
        return [*self.by[::-1], *self.factors[::-1]]

    def cautions(self, grid: Grid, irrelevant: str | None = None) -> list[str]:
        """Note each predictor on which the comparison depends, but which it does not show."""
        own = {term.term for term in terms_reading(grid.fit, self.factors)}
        own &= {term.term for term in grid.terms}
        nested = [irrelevant, *grid.nesting.relatives(self.factors)]
        hidden = [
            axis.name
            for axis in (*grid.averaged, *grid.fixed)
            if any(term.term in own for term in terms_reading(grid.fit, [axis]))
            and not (axis.size == 1 and axis.name in self.chosen)
            and grid.nesting.factor(axis) not in nested
        ]
        names = " and ".join(axis.name for axis in self.factors)
        return [
            f"Caution: {names} interacts with {', '.join(hidden)}, so one comparison may mislead. "
            "Separate them with by= and at=."
        ] * bool(hidden)


def adjusted_means(
    covariance: Covariance,
    question: Question,
    level: float,
    back: BackTransform | None,
    *,
    padded: bool = True,
) -> Findings:
    """Return the mean response in each cell, with an interval made on the link's scale.

    With `padded`, the combinations that nested factors do not have are there too, as NaN.
    """
    fit, link = covariance.fit, covariance.fit.link
    need_mean_errors(fit, "means()")
    grid = Grid(fit, question.shown, question.chosen)
    if link.classes:
        columns = chance_columns(covariance, grid, level)
    else:
        columns = mean_columns(covariance, linear_means(fit, grid.weights()), level)
    if back:
        columns = back.columns(columns, "Estimate", "Std. Error")
    places = grid.places
    if padded:
        columns = {
            name: grid.padded(each.reshape(grid.size, -1)).ravel() for name, each in columns.items()
        }
        shape = [axis.size for axis in grid.shown]
        places = np.unravel_index(np.arange(math.prod(shape)), shape)
    index = cell_index(grid.shown, places)
    if index.nlevels > 1:
        index = index.reorder_levels([axis.name for axis in (*question.by, *question.factors)])
    notes = [*grid.notes(), *question.cautions(grid), *scale_notes(fit, back)]
    notes += level_notes(covariance, equally=True)
    if not (link.is_identity or link.classes):
        made = f"averages and intervals are made on the {link.name} scale"
        notes += [f"On the response's scale; {made}.", *link_notes(grid)]
    return noted(Origin(covariance, level), columns, by_class(fit, index), notes)


def _outer_axes(fit: Fit, shown: Sequence[Axis], chosen: dict[str, Axis]) -> list[Axis]:
    """Return the outer factors of any shown one whose labels repeat, as doses do in each drug."""
    nesting = Nesting.of(fit)
    known, added = set(map(nesting.factor, shown)), []
    for (inner, *outer), cells in nesting.nests:
        if inner in known and len(np.unique(cells[0])) < cells.shape[1]:
            added += [nesting.axis(factor, chosen) for factor in outer if factor not in known]
            known.update(outer)
    return [axis for axis in added if axis.size > 1]
