"""Linear functions of a grid's cells, tested in families. Pairs and contrasts are views of these.

Cells are compared on the link's scale, where a function of them is one of the coefficients, and can
be estimable when the cells are not. A fit with classes has no one such scale, so each class's
chances are compared, by the delta method.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.design.layout import TermColumns
from regress.errors import RegressError, quietly
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.combinations import (
    Estimates,
    Tests,
    combine,
    warn_if_perfect,
    warn_of_unknown,
)
from regress.inference.covariance import Covariance
from regress.labels import index_of
from regress.linalg.arrays import Bools, Floats, Ints
from regress.margins.axes import Axis, cell_index, columns_of, spread_of, terms_reading, written
from regress.margins.cells import Nesting
from regress.margins.chances import chances_in_cells
from regress.margins.confounding import confounded_axis, confounded_slope, warn_of_confounded
from regress.margins.grid import Grid
from regress.margins.hidden_noise import hides_noise
from regress.margins.means import Question
from regress.margins.multiplicity import ADJUSTMENTS, JOINT, adjusted, jointly_adjusted
from regress.margins.ratios import difference_scale
from regress.margins.scales import scale_notes
from regress.margins.slopes import grid_slopes, is_straight, number_to_slope
from regress.margins.tables import Origin, by_class, noted

_MOST_WORK = 5e10  # multiplications, for functions that are computed one by one
_MOST_JOINT = 100_000  # the squares of the families' sizes, added up, for a joint adjustment
_MANY_CELLS = 30  # in a group, whose pairs then come from the covariance of the cells
_BATCH_NUMBERS = 2_000_000


class Comparison(NamedTuple):
    """The options that all comparisons share."""

    question: Question
    slope: str | None  # the number whose slopes are compared, in place of the means
    adjust: str
    level: float
    exponentiate: bool


class Functions(NamedTuple):
    """A sparse matrix: each function adds up some cells of one group, each times its weight."""

    cells: Ints  # functions by terms; the groups come in order
    weights: Floats
    labels: Sequence[str]
    label_codes: Ints
    noun: str = "contrasts"  # "pairs" are all those of each group, in the order of a triangle

    def of(self, values: Floats, at: Ints) -> Floats:
        """Apply some of the functions to a row of values for each cell."""
        total = np.zeros((len(at), values.shape[1]))
        for cells, weights in zip(self.cells[at].T, self.weights[at].T, strict=True):
            used = slice(None) if weights.all() else weights != 0  # an unused cell may be NaN
            total[used] += weights[used, None] * values[cells[used]]
        return total


class GroupedCells(NamedTuple):
    """The cells of a grid, which lie in groups: one for each combination of ``by``."""

    grid: Grid
    groups: Ints
    names: Sequence[str]  # of the combinations of the compared factors, such as "a:u"
    codes: Ints  # into those, for each cell
    is_whole: bool  # whether the grid has also the terms that cancel in a difference

    @classmethod
    def of(cls, fit: Fit, request: Comparison, whole: bool = False) -> "GroupedCells":
        """Lay out the cells for functions whose weights add up to zero, or if `whole`, for any."""
        question, count = request.question, len(request.question.by)
        grid = _grid(fit, request, whole)
        by = grid.places[:count]
        steps = np.any([np.diff(at, prepend=0) for at in by] or [np.zeros(grid.size)], axis=0)
        sizes = [axis.size for axis in question.factors[::-1]]
        numbers = np.ravel_multi_index(grid.places[count:], sizes)
        distinct, codes = np.unique(numbers, return_inverse=True)
        parts = zip(question.factors, np.unravel_index(distinct, sizes)[::-1], strict=True)
        labels = [np.array([*map(written, axis.labels)], object)[at] for axis, at in parts]
        names = [":".join(cell) for cell in zip(*labels, strict=True)]
        return cls(grid, np.cumsum(steps) - steps[0], names, codes, whole)


class _Quantity(NamedTuple):
    """What is compared. Each cell has weights for the coefficients, or a gradient and a value."""

    fit: Fit
    by_cell: Floats
    scale: float = 1.0  # turns the weights into the columns' units

    def estimates(self, rows: Floats) -> Estimates:
        """Return the estimates that some combinations of the cells' rows stand for."""
        if self.fit.link.classes:
            return Estimates(rows[:, -1], rows[:, :-1].T)
        with quietly():
            return combine(self.fit, rows, "difference", scale=self.scale)


def compared(
    covariance: Covariance,
    request: Comparison,
    cells: GroupedCells,
    functions: Functions,
    headings: Sequence[str],
    notes: Sequence[str] = (),
) -> Findings:
    """Return a table whose `headings` name the estimate, its error, its ends and its p-value."""
    fit, question, grid = covariance.fit, request.question, cells.grid
    ratios, on_scale = difference_scale(fit) if request.exponentiate else (None, _scale_notes(fit))
    if np.nanmax(covariance.coefficient_df, initial=0) <= 0:
        raise RegressError("a comparison needs residual degrees of freedom.")
    unknown, is_void = _confounded(request, cells, functions), warn_if_perfect(fit)
    parts, is_hidden = [], hides_noise(covariance, _compared_terms(request, cells))
    for quantity in _quantities(grid, request.slope):
        tests = _tests(covariance, quantity, cells, functions, unknown)._replace(is_void=is_void)
        tests = tests._replace(errors=tests.errors * np.nan) if is_hidden else tests
        if request.adjust in JOINT:
            adjustment = _jointly(covariance, quantity, cells, functions, tests, request)
        else:
            adjustment = _by_family_size(cells, functions, tests, request)
        multipliers, p_values = adjustment
        ends = tests.values - multipliers * tests.errors, tests.values + multipliers * tests.errors
        parts.append([tests.values, tests.errors, *ends, p_values, *tests.df_column.values()])
    values = np.stack(parts, axis=-1).reshape(len(parts[0]), -1)
    if ratios:
        values[0], values[2:4] = ratios.of(values[0]), ratios.of_ends(values[2:4].T).T
        values[1] = ratios.of_errors(values[0], values[1])
    own = dict(zip(("Estimate", "Std. Error", "lwr", "upr", "p adj", "df"), values, strict=False))
    sources = {"diff": "Estimate", "ratio": "Estimate", "se": "Std. Error"}
    columns = {h: own[sources.get(h, h)] for h in headings if sources.get(h, h) in own}
    family = _adjustment_notes(request, cells, functions)
    notes = [*_grid_notes(request, grid), *notes, *family, *on_scale]
    origin = Origin(covariance, request.level, ratios, not (ratios or fit.link.classes))
    return noted(origin, columns, by_class(fit, _index(question, cells, functions)), notes)


def _grid(fit: Fit, request: Comparison, whole: bool) -> Grid:
    """Return the grid of only those terms that the functions depend on."""
    question, spec, nesting = request.question, fit.spec, Nesting.of(fit)
    number = [] if request.slope is None else [number_to_slope(fit, request.slope)]
    if fit.link.classes or (whole and not number):
        fit.need("mean errors", "a function of the means themselves")
        return Grid(fit, question.shown, question.chosen)
    related = [nesting.axis(each, question.chosen) for each in nesting.relatives(question.factors)]
    terms, offsets = list(fit.layout.terms), list(spec.terms.offsets)
    for axes in filter(None, [number, [] if whole else [*question.factors, *related]]):
        reading, columns = {term.term for term in terms_reading(fit, axes)}, columns_of(fit, axes)
        terms = [term for term in terms if term.term in reading]
        offsets = [node for node in offsets if columns & {*spec.reads.by_key[node.key]}]
    if number and not (terms or offsets):
        name = question.factors[0].name
        raise RegressError(
            f"this model gives {request.slope} the same slope at each level of {name}. To let "
            f"them differ, fit {name} * {request.slope}."
        )
    return Grid(fit, question.shown, question.chosen, terms, offsets)


def _compared_terms(request: Comparison, cells: GroupedCells) -> list[TermColumns] | None:
    """Return the terms whose effects are compared; None if the functions are of whole means."""
    grid, question = cells.grid, request.question
    if cells.is_whole and request.slope is None:
        return None
    if not grid.fit.link.classes:
        return list(grid.terms)
    return terms_reading(grid.fit, question.factors)


def _quantities(grid: Grid, slope: str | None) -> Iterator[_Quantity]:
    """Yield the linear predictor or its slope; with classes, each one's chance or its slope."""
    fit = grid.fit
    if count := len(fit.link.classes):
        if slope is None:
            found = chances_in_cells(grid)
        else:
            found = grid_slopes(grid, slope, is_straight(fit, slope))
        rows = np.column_stack([found.gradients.T, found.values])
        yield from (_Quantity(fit, rows[k::count]) for k in range(count))
    elif slope is None:
        yield _Quantity(fit, grid.weights())
    else:
        spread = spread_of(fit, slope)
        yield _Quantity(fit, grid.slopes(slope, spread), spread or 1.0)


def _confounded(request: Comparison, cells: GroupedCells, functions: Functions) -> Bools:
    """Find the functions of which absorbed effects hold a part."""
    grid, found = cells.grid, np.zeros(len(functions.cells), bool)
    if request.slope is not None and not confounded_slope(grid.fit, request.slope):
        return found
    if request.slope is not None and cells.is_whole:
        warn_of_confounded(grid.fit, request.slope)
        return ~found
    for axis, at in list(zip(grid.shown, grid.places, strict=True))[len(request.question.by) :]:
        if axis.size > 1 and confounded_axis(grid.fit, axis):
            places, used = at[functions.cells], functions.weights != 0
            found |= np.where(used, places, -1).max(1) > np.where(used, places, axis.size).min(1)
            warn_of_confounded(grid.fit, axis.name)
    return found


def _tests(
    covariance: Covariance,
    quantity: _Quantity,
    cells: GroupedCells,
    functions: Functions,
    unknown: Bools,
) -> Tests:
    """Return the functions' values, with their errors and degrees of freedom."""
    found, width = np.full((3, len(unknown)), np.nan), quantity.by_cell.shape[1]
    if functions.noun == "pairs" and not covariance.has_varying_df:
        for group in np.flatnonzero(np.bincount(cells.groups) >= _MANY_CELLS):
            start, stop = np.searchsorted(cells.groups, [group, group + 1])
            own = slice(*np.searchsorted(functions.cells[:, 0], [start, stop]))
            found[:2, own] = _all_pairs(covariance, quantity, quantity.by_cell[start:stop])
    found[:, unknown] = np.nan
    left = np.flatnonzero(np.isnan(found[1]) & ~unknown)
    if len(left) * width * covariance.fit.rank > _MOST_WORK:
        raise RegressError(
            f"{len(left):,} {functions.noun} are too many for this model. Choose fewer levels "
            "with at=."
        )
    step = max(1, _BATCH_NUMBERS // width)
    for at in (left[start : start + step] for start in range(0, len(left), step)):
        estimates = quantity.estimates(functions.of(quantity.by_cell, at))
        found[:, at] = np.broadcast_arrays(*estimates.tested(covariance)[:3])
    warn_of_unknown(found[0, left], "difference")
    df = found[2] if covariance.has_varying_df else covariance.coefficient_df
    return Tests(found[0], found[1], df)


def _all_pairs(covariance: Covariance, quantity: _Quantity, rows: Floats) -> Floats:
    """Take all pairs from var(b - a) = var(a) + var(b) - 2 cov(a, b). NaN where that fails."""
    with quietly(), np.errstate(invalid="ignore"):
        cells = quantity.estimates(rows - rows[0])
        first, second = np.triu_indices(len(rows), 1)
        own = covariance.errors_of(cells.gradients) ** 2
        total = own[first] + own[second]
        variances = total - 2 * covariance.spread(cells.gradients)[first, second]
        variances[variances <= 1e-5 * total] = np.nan  # too few digits are left
        return np.array([cells.values[second] - cells.values[first], np.sqrt(variances)])


def _jointly(
    covariance: Covariance,
    quantity: _Quantity,
    cells: GroupedCells,
    functions: Functions,
    tests: Tests,
    request: Comparison,
) -> Floats:
    """Return the multipliers and p-values, from the correlations within each group."""
    known, statistics = np.flatnonzero(tests.errors > 0), tests.statistics
    counts = np.bincount(cells.groups[functions.cells[known, 0]])
    if counts @ counts > _MOST_JOINT:
        raise RegressError(
            f"{len(known):,} {functions.noun} are too many for adjust={request.adjust!r}. "
            'Use adjust="sidak", which is a little more cautious.'
        )
    found = np.full((2, len(statistics)), np.nan)
    for at in filter(len, np.split(known, np.cumsum(counts))):
        spread = covariance.spread(quantity.estimates(functions.of(quantity.by_cell, at)).gradients)
        found[0, at], found[1, at] = jointly_adjusted(
            statistics[at], spread, _df_at(tests, at), request.level
        )
    return found


def _by_family_size(
    cells: GroupedCells, functions: Functions, tests: Tests, request: Comparison
) -> Floats:
    """Return the same from each group's counts. Only what can be estimated is counted."""
    known, statistics = np.flatnonzero(~np.isnan(tests.values)), tests.statistics
    groups, used = cells.groups[functions.cells[known, 0]], np.zeros(len(cells.groups))
    used[functions.cells[known]] = 1
    base, found = len(statistics) + 1, np.full((2, len(statistics)), np.nan)
    sizes = np.bincount(cells.groups, used).astype(int)[groups] * base + np.bincount(groups)[groups]
    for size in set(sizes.tolist()):  # so many cells and functions, as one number
        at = known[alike := sizes == size]
        (width, count), df = divmod(size, base), _df_at(tests, at)
        found[0, at], found[1, at] = adjusted(
            request.adjust, statistics[at], groups[alike], width, count, df, request.level
        )
    return found


def _df_at(tests: Tests, at: Ints) -> Floats | float:
    return tests.df[at] if isinstance(tests.df, np.ndarray) else tests.df


def _grid_notes(request: Comparison, grid: Grid) -> list[str]:
    if (slope := request.slope) is None:
        return [*grid.notes(), *request.question.cautions(grid)]
    irrelevant = slope if is_straight(grid.fit, slope) and not grid.fit.link.classes else None
    return [
        f"Of the slopes of {slope}.",
        *grid.notes(irrelevant),
        *request.question.cautions(grid, irrelevant),
    ]


def _adjustment_notes(request: Comparison, cells: GroupedCells, functions: Functions) -> list[str]:
    counts = np.bincount(cells.groups[functions.cells[:, 0]], minlength=cells.groups[-1] + 1)
    if counts.max() <= 1 or (request.adjust == "none" and functions.noun == "pairs"):
        return []
    count = f"{counts[0]} " * bool(counts.min() == counts.max())
    within = ["group"] * bool(request.question.by) + ["class"] * bool(cells.grid.fit.link.classes)
    where = f" in each {' and '.join(within)}" * bool(within)
    return [f"{ADJUSTMENTS[request.adjust]} adjustment for the {count}{functions.noun}{where}."]


def _scale_notes(fit: Fit) -> list[str]:
    if fit.link.classes:
        return ["On the scale of each class's chance."]
    if fit.link.is_identity:
        return scale_notes(fit)
    return [f"On the {fit.link.name} scale{f' of {fit.response.label}' * bool(scale_notes(fit))}."]


def _index(question: Question, cells: GroupedCells, functions: Functions) -> pd.Index:
    if not question.by:
        return index_of(functions.labels[code] for code in functions.label_codes.tolist())
    places = [at[functions.cells[:, 0]] for at in cells.grid.places[: len(question.by)]]
    contrast = Axis("contrast", functions.labels)
    return cell_index([*question.by, contrast], [*places[::-1], functions.label_codes])
