"""The differences between adjusted means, as emmeans gives them, with the labels of TukeyHSD."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.errors import RegressError, quietly
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.combinations import Tests, combine, warn_if_perfect, warn_of_unknown
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats, Ints
from regress.margins.axes import Axis, cell_index, columns_of, terms_reading, written
from regress.margins.cells import Nesting
from regress.margins.confounding import confounded_axis, warn_of_confounded
from regress.margins.grid import Grid
from regress.margins.means import Question
from regress.margins.multiplicity import ADJUSTMENTS, adjusted
from regress.margins.scales import ratios_of, scale_notes
from regress.margins.tables import noted
from regress.options import one_of
from regress.transforms.bindings import columns_in

_MOST_LEVELS = 1000
_MOST_PAIRS = 1_000_000
_MOST_WORK = 5e10  # multiplications, for pairs that are computed one by one
_MANY_CELLS = 30  # in a group, whose pairs then come from the covariance of the cells
_BATCH_NUMBERS = 2_000_000


class _Pairs(NamedTuple):
    """Pairs of a grid's cells, group by group."""

    first: Ints
    second: Ints
    groups: Ints  # of each cell

    @classmethod
    def of(cls, grid: Grid, question: Question) -> "_Pairs":
        by = grid.places[: len(question.by)]
        steps = np.any([np.diff(at, prepend=0) for at in by] or [np.zeros(grid.size)], axis=0)
        groups = np.cumsum(steps) - steps[0]
        sizes = np.bincount(groups)
        _refuse_count(int(sizes.max()), int(sizes @ (sizes - 1)) // 2)
        later = np.cumsum(sizes)[groups] - np.arange(grid.size) - 1
        first = np.arange(grid.size).repeat(later)
        second = first + 1 + np.arange(len(first)) - (np.cumsum(later) - later)[first]
        return cls(first, second, groups)


def pairwise_differences(
    covariance: Covariance, question: Question, adjust: str, level: float, exponentiate: bool
) -> Findings:
    """Compare each pair of cells within each group."""
    fit, adjust = covariance.fit, one_of("adjust", adjust, ADJUSTMENTS)
    ratios = ratios_of(fit) if exponentiate else None
    if fit.link.classes:
        raise RegressError("with several classes, compare levels by average_effects().")
    if np.nanmax(covariance.coefficient_df, initial=0) <= 0:
        raise RegressError("pairwise() needs residual degrees of freedom.")
    grid = _grid(fit, question)
    pairs = _Pairs.of(grid, question)
    differences, errors, _, _ = tests = _differences(covariance, grid, question, pairs)
    multipliers, p_values = _adjusted(pairs, tests, adjust, level)
    margins = multipliers * errors
    values = np.array(
        [differences, differences - margins, differences + margins, p_values, errors]
    ).T
    notes = [*grid.notes(), *question.cautions(grid), *_adjustment_notes(question, pairs, adjust)]
    if ratios:
        values[:, :3] = np.exp(ratios.unit * values[:, [0, 1, 2] if ratios.unit > 0 else [0, 2, 1]])
        values[:, 4] *= abs(ratios.unit) * values[:, 0]
        notes += [ratios.note] * bool(ratios.note)
    elif fit.link.is_identity:
        notes += scale_notes(fit)
    else:
        of = f" of {fit.response.label}" * bool(scale_notes(fit))
        notes.append(f"On the {fit.link.name} scale{of}.")
    headings = "ratio" if ratios else "diff", "lwr", "upr", "p adj", "se"
    index = _index(grid, question, pairs, "/" if ratios else "-")
    return noted(
        covariance, dict(zip(headings, values.T, strict=True)) | tests.df_column, index, notes
    )


def _refuse_count(cells: int, pairs: int) -> None:
    if not 2 <= cells <= _MOST_LEVELS:
        raise RegressError(f"pairwise() needs from 2 to {_MOST_LEVELS} levels, not {cells:,}.")
    if pairs > _MOST_PAIRS:
        raise RegressError(
            f"{pairs:,} pairs are too many: the limit is {_MOST_PAIRS:,}, in all groups together. "
            "Choose fewer levels or groups with at=."
        )


def _grid(fit: Fit, question: Question) -> Grid:
    """Return the grid of only the terms that differ within a pair."""
    nesting, spec = Nesting.of(fit), fit.spec
    if not nesting.relatives(question.shown):  # all combinations occur
        cells, groups = (math.prod(axis.size for axis in each) for each in question[:2])
        _refuse_count(cells, groups * math.comb(cells, 2))
    related = [nesting.axis(each, question.chosen) for each in nesting.relatives(question.factors)]
    moving = [*question.factors, *related]
    columns = columns_of(fit, moving)
    offsets = [node for node in spec.terms.offsets if columns & {*columns_in(node, spec.bindings)}]
    return Grid(fit, question.shown, question.chosen, terms_reading(fit, moving), offsets)


def _differences(covariance: Covariance, grid: Grid, question: Question, pairs: _Pairs) -> Tests:
    """Return the differences and their errors."""
    weights, (first, second, groups) = grid.weights(), pairs
    found, confounded = np.full((3, len(first)), np.nan), np.zeros(len(first), bool)
    for axis, at in list(zip(grid.shown, grid.places, strict=True))[len(question.by) :]:
        if axis.size > 1 and confounded_axis(grid.fit, axis):
            confounded |= at[first] != at[second]
            warn_of_confounded(axis.name)
    for group in np.flatnonzero(
        (np.bincount(groups) >= _MANY_CELLS) * (not covariance.has_varying_df)
    ):
        start, stop = np.searchsorted(groups, [group, group + 1])
        found[:2, slice(*np.searchsorted(first, [start, stop]))] = _all_at_once(
            covariance, weights[start:stop]
        )
    found[:, confounded] = np.nan
    left = np.flatnonzero(np.isnan(found[1]) & ~confounded)
    if len(left) * weights.shape[1] * grid.fit.rank > _MOST_WORK:
        raise RegressError(
            f"{len(left):,} pairs are too many for this model. Choose fewer levels with at=."
        )
    step = max(1, _BATCH_NUMBERS // weights.shape[1])
    for at in (left[start : start + step] for start in range(0, len(left), step)):
        with quietly():
            estimates = combine(grid.fit, weights[second[at]] - weights[first[at]], "difference")
        found[:, at] = np.broadcast_arrays(*estimates.tested(covariance)[:3])
    warn_of_unknown(found[0, left], "difference")
    df = found[2] if covariance.has_varying_df else covariance.coefficient_df
    return Tests(found[0], found[1], df, warn_if_perfect(grid.fit))


def _all_at_once(covariance: Covariance, weights: Floats) -> Floats:
    """Take all pairs from var(b - a) = var(a) + var(b) - 2 cov(a, b). NaN where that fails."""
    with quietly(), np.errstate(invalid="ignore"):
        cells = combine(covariance.fit, weights - weights[0], "difference")
        first, second = np.triu_indices(len(weights), 1)
        own = covariance.errors_of(cells.gradients) ** 2
        total = own[first] + own[second]
        variances = total - 2 * covariance.spread(cells.gradients)[first, second]
        variances[variances < 1e-5 * total] = np.nan  # too few digits are left
        return np.array([cells.values[second] - cells.values[first], np.sqrt(variances)])


def _adjusted(pairs: _Pairs, tests: Tests, method: str, level: float) -> Floats:
    """Return the multipliers and p-values. Only what can be estimated counts in a family."""
    known = np.flatnonzero(~np.isnan(tests.values))
    statistics = tests.statistics[known]
    compared = np.zeros(len(pairs.groups))
    compared[pairs.first[known]] = compared[pairs.second[known]] = 1
    groups = pairs.groups[pairs.first[known]]
    cells = np.bincount(pairs.groups, compared).astype(int)[groups]
    families = cells * _MOST_PAIRS + np.bincount(groups)[groups]
    found = np.full((2, len(tests.values)), np.nan)
    for family in np.unique(families).tolist():  # groups of one size are adjusted together
        at, (size, count) = families == family, divmod(family, _MOST_PAIRS)
        df = tests.df[known[at]] if isinstance(tests.df, np.ndarray) else tests.df
        found[0, known[at]], found[1, known[at]] = adjusted(
            method, statistics[at], groups[at], size, count, df, level
        )
    return found


def _adjustment_notes(question: Question, pairs: _Pairs, adjust: str) -> list[str]:
    sizes = np.bincount(pairs.groups)
    if sizes.max() <= 2 or adjust == "none":
        return []
    count = f"{math.comb(sizes[0], 2)} " * bool(sizes.min() == sizes.max())
    within = " in each group" * bool(question.by)
    return [f"{ADJUSTMENTS[adjust]} adjustment for the {count}pairs{within}."]


def _index(grid: Grid, question: Question, pairs: _Pairs, sign: str) -> pd.Index:
    by, places = question.by[::-1], grid.places
    sizes = [axis.size for axis in question.factors[::-1]]
    cells, codes = np.unique(np.ravel_multi_index(places[len(by) :], sizes), return_inverse=True)
    parts = zip(question.factors, np.unravel_index(cells, sizes)[::-1], strict=True)
    labels = [np.array([*map(written, axis.labels)], object)[at] for axis, at in parts]
    names = [":".join(cell) for cell in zip(*labels, strict=True)]
    at, distinct = pd.factorize(codes[pairs.first] * len(cells) + codes[pairs.second])
    halves = zip(*(each.tolist() for each in np.divmod(distinct, len(cells))), strict=True)
    contrast = Axis("contrast", [f"{names[b]}{sign}{names[a]}" for a, b in halves])
    if not by:
        return pd.Index(contrast.labels)[at]
    index = cell_index([*by, contrast], [*(each[pairs.first] for each in places[: len(by)]), at])
    return index.reorder_levels([*(axis.name for axis in question.by), "contrast"])
