"""Adjusted means, and the differences between them, as emmeans gives them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.estimators.links import IDENTITY
from regress.findings import Findings
from regress.inference.combinations import combine, interval_ends, with_p_values
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats
from regress.margins.grid import (
    Axis,
    Grid,
    cell_names,
    chosen_axes,
    columns_of,
    level_axis,
    product_index,
    terms_reading,
)
from regress.margins.multiplicity import ADJUSTMENTS, adjusted
from regress.margins.tables import noted
from regress.margins.tangents import readers_of
from regress.options import one_of

_MOST_LEVELS = 1000
_BATCH_CELLS = 2_000_000


class Question(NamedTuple):
    """The factors whose cells are compared, those within which they are, and what ``at=`` chose."""

    factors: list[Axis]
    by: list[Axis]
    chosen: dict[str, Axis]

    @classmethod
    def of(cls, fit: Fit, factor: Any, by: Any, at: object) -> "Question":
        """Read the options of ``means`` or ``pairwise``."""
        chosen = chosen_axes(fit, at)
        factors = [level_axis(fit, name, "the factor", chosen) for name in _names(factor)]
        within = [
            level_axis(fit, name, "by", chosen) for name in ([] if by is None else _names(by))
        ]
        distinct = {axis.key or axis.name for axis in (*factors, *within)}
        if not factors or len(distinct) < len(factors) + len(within):
            raise RegressError("name at least one factor, and none twice.")
        return cls(factors, within, chosen)

    @property
    def shown(self) -> list[Axis]:
        """The axes in emmeans' order of rows, in which the first factor varies fastest."""
        return [*self.by[::-1], *self.factors[::-1]]


def adjusted_means(covariance: Covariance, question: Question, level: float) -> Findings:
    """Return the mean response in each cell, with an interval made on the link's scale."""
    fit, link = covariance.fit, covariance.fit.link
    fit.need("mean", "means()")
    grid = Grid(fit, question.shown, question.chosen)
    linear = combine(fit, grid.weights(), "mean")
    errors = linear.errors(covariance)
    ends = link.interval(*interval_ends(covariance, linear.values, errors, level).T)
    values = [link.mean(linear.values), errors * np.abs(link.slopes(linear.values)), *ends]
    index = grid.index
    if index.nlevels > 1:
        index = index.reorder_levels([axis.name for axis in (*question.by, *question.factors)])
    notes = [*grid.notes(), *_interactions(grid, question)]
    if link is not IDENTITY:
        notes.append(
            f"On the response's scale; averages and intervals are made on the {link.name} scale."
        )
    columns = ("Estimate", "Std. Error", "lwr", "upr")
    return noted(covariance, np.array(values).T, index, columns, notes)


def pairwise_differences(
    covariance: Covariance, question: Question, adjust: str, level: float, exponentiate: bool
) -> Findings:
    """Compare each pair of cells within each group, with the labels of R's ``TukeyHSD``."""
    fit, cells = covariance.fit, math.prod(axis.size for axis in question.factors)
    adjust = one_of("adjust", adjust, ADJUSTMENTS)
    if not 2 <= cells <= _MOST_LEVELS or covariance.df < 1:
        raise RegressError(
            f"pairwise() needs residual degrees of freedom, and from 2 to {_MOST_LEVELS} levels."
        )
    columns = columns_of(fit, question.factors)
    offsets = [
        n for n in fit.spec.terms.offsets if any(n in readers_of(fit.spec, c) for c in columns)
    ]
    grid = Grid(fit, question.shown, question.chosen, terms_reading(fit, question.factors), offsets)
    groups = grid.weights().reshape(-1, cells, len(fit.layout.names) + 1)
    values = np.vstack([_compared(covariance, group, adjust, level) for group in groups])
    if exponentiate:
        values[:, :3] = np.exp(values[:, :3])
        values[:, 4] *= values[:, 0]
    notes = [*grid.notes(), *_interactions(grid, question)]
    if cells > 2 and adjust != "none":
        within = " in each group" * bool(question.by)
        notes.append(
            f"{ADJUSTMENTS[adjust]} adjustment for the {math.comb(cells, 2)} pairs{within}."
        )
    if fit.link is not IDENTITY and not exponentiate:
        notes.append(f"On the {fit.link.name} scale.")
    headings = "ratio" if exponentiate else "diff", "lwr", "upr", "p adj", "se"
    return noted(covariance, values, _pair_index(question, exponentiate), headings, notes)


def _names(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def _compared(covariance: Covariance, weights: Floats, adjust: str, level: float) -> Floats:
    """Return the difference, interval, p-value and error of each pair of some rows of weights."""
    first, second = np.triu_indices(len(weights), 1)
    step, parts = max(1, _BATCH_CELLS // weights.shape[1]), []
    for at in (slice(start, start + step) for start in range(0, len(first), step)):
        found = combine(covariance.fit, weights[second[at]] - weights[first[at]], "difference")
        parts.append((found.values, found.errors(covariance)))
    differences, errors = map(np.concatenate, zip(*parts, strict=True))
    statistics = with_p_values(covariance, differences, errors)[:, 2]
    known = ~np.isnan(differences)
    cells = len(np.union1d(first[known], second[known]))
    multiplier, p_values = adjusted(
        adjust, statistics, cells, int(known.sum()), covariance.df, level
    )
    reach = multiplier * errors
    return np.array([differences, differences - reach, differences + reach, p_values, errors]).T


def _pair_index(question: Question, ratios: bool) -> pd.Index:
    names, sign = cell_names(question.factors), "/" if ratios else "-"
    pairs = [f"{b}{sign}{a}" for i, a in enumerate(names) for b in names[i + 1 :]]
    if not question.by:
        return pd.Index(pairs)
    index = product_index([*question.by[::-1], Axis("contrast", pairs)])
    return index.reorder_levels([*(axis.name for axis in question.by), "contrast"])


def _interactions(grid: Grid, question: Question) -> list[str]:
    """Note each predictor on which the comparison depends, but which it does not show."""
    own = {term.term for term in terms_reading(grid.fit, question.factors)}
    hidden = [
        axis.name
        for axis in (*grid.averaged, *grid.fixed)
        if any(term.term in own for term in terms_reading(grid.fit, [axis]))
        and not (axis.size == 1 and axis.name in question.chosen)
    ]
    names = " and ".join(axis.name for axis in question.factors)
    return [
        f"Caution: {names} interacts with {', '.join(hidden)}, so one comparison may mislead. "
        "Separate them with by= and at=."
    ] * bool(hidden)
