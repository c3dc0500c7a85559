"""The effect of each predictor on the mean response, averaged over the rows of the fit.

These are average marginal effects (Wooldridge 2010, section 15.6), with errors by the delta method.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column
from regress.data.contrasts import OMITTING
from regress.data.dataset import Dataset
from regress.design.predictors import label_columns, labelled_columns, own_factors
from regress.design.request import find_variable
from regress.design.rows import Rows
from regress.design.sample import replay
from regress.design.spec import Request, Spec
from regress.errors import DataError, listing
from regress.estimators.estimability import Estimability
from regress.estimators.fit import Fit
from regress.estimators.links import IDENTITY, Link
from regress.estimators.predictor import Predictor
from regress.findings import Findings
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.inference.combinations import Estimates, combine
from regress.inference.covariance import Covariance
from regress.inference.prediction import limiting_linear
from regress.linalg.arrays import Floats
from regress.linalg.blocks import column_sums, times
from regress.margins.absorption import absorbed_axis, absorbed_slope, unknown_effects
from regress.margins.axes import (
    Axis,
    known_predictor,
    level_axis,
    spread_of,
    terms_reading,
    written,
)
from regress.margins.grid import Grid
from regress.margins.scales import is_binomial, scale_notes
from regress.margins.slopes import grid_slopes, is_straight, slope_grid
from regress.margins.tables import with_tests
from regress.margins.tangents import (
    direct_readers,
    readers_of,
    refuse_no_slope,
    tangents,
    terms_with,
)
from regress.progress import progress
from regress.transforms.bindings import columns_read
from regress.transforms.evaluate import Evaluator


class _MeanFunction(NamedTuple):
    """What a worker needs to evaluate the mean response anywhere."""

    spec: Spec
    predictor: Predictor
    link: Link
    estimability: Estimability | None
    by_trials: bool  # whether a row counts once for each of its binomial trials

    def counts(self, rows: Rows) -> Floats:
        """Return how often each row counts in an average."""
        return rows.weights if self.by_trials and rows.weights is not None else np.ones(rows.n)

    def linear(self, rows: Rows) -> Floats:
        """Return the linear predictor: infinite in the limit, and NaN if it is not known."""
        return limiting_linear(self.predictor, self.estimability, rows)


def average_effects(covariance: Covariance, predictor: Any, level: float) -> Findings:
    """Return each slope, or each level against the baseline, averaged over the rows."""
    fit, labels, parts, notes = covariance.fit, [], [], []
    if fit.link is not IDENTITY:
        fit.need("mean", "an effect on the response's scale")
    if predictor is None:
        predictor = columns_read(fit.spec.terms.variables.values(), fit.spec.bindings)
    names = list(predictor) if isinstance(predictor, list | tuple) else [predictor]
    with fit.sample.checks_data_once(), progress("average effects", len(names)) as advance:
        for name in names:
            if (axis := _levels(fit, name)) is None:
                parts.append(_average_slope(fit, name))
                labels.append(name)
            else:
                base = _baseline(fit, axis)
                parts.append(_average_differences(fit, axis, base))
                own = [written(label) for label in axis.labels]
                labels += [
                    f"{name}: {label}-{own[base]}" for i, label in enumerate(own) if i != base
                ]
            notes += _cautions(fit, name, axis)
            advance(1)
    values = np.concatenate([np.empty(0), *(part.values for part in parts)])
    gradients = np.hstack([np.empty((fit.solution.rank, 0)), *(part.gradients for part in parts)])
    notes = [_averaged_over(fit), *scale_notes(fit), *notes]
    return with_tests(covariance, Estimates(values, gradients), pd.Index(labels), level, notes)


def _averaged_over(fit: Fit) -> str:
    rows = f"the {fit.nobs:,} rows"
    if is_binomial(fit) and (fit.weighted or len(fit.spec.request.responses) > 1):
        rows = f"the trials in {rows}"
    elif fit.weighted:
        rows += ", without their weights"
    scale = ", on the response's scale" * (fit.link is not IDENTITY)
    return f"Averaged over {rows}{scale}."


def _levels(fit: Fit, name: Any) -> Axis | None:
    """Return the levels between which a predictor moves; None if it has a slope instead."""
    spec = fit.spec
    is_column = not isinstance(name, str) or name in spec.bindings.columns
    if not is_column and find_variable(spec.terms.variables, name, "the predictor") in spec.factors:
        return level_axis(fit, name, "the predictor", {})
    readers = {node.key for node in direct_readers(spec, known_predictor(fit, name))}
    if name in label_columns(spec) or readers <= own_factors(spec).keys():
        return level_axis(fit, name, "the predictor", {})
    if (
        fit.typical
        and fit.typical.numbers[name].binary
        and spec.bindings.type_of(name).kind == "number"
    ):
        return Axis(name, [0, 1], Column("number", np.array([0.0, 1.0])))
    refuse_no_slope(spec, name)
    return None


def _baseline(fit: Fit, axis: Axis) -> int:
    """Return the place on an axis of the level from which its (first) factor is measured."""
    spec = fit.spec
    keys = [
        key
        for key, node in spec.terms.variables.items()
        if key in spec.factors and (key == axis.key or labelled_columns(node, spec) == [axis.name])
    ]
    if not keys:
        return 0
    _, levels, contrast, *_ = spec.variables[axis.key or keys[0]]
    assert contrast is not None
    label = levels[-1 if contrast.name == "contr.SAS" else contrast.base]
    if contrast.name == OMITTING and contrast.row_names:
        label = contrast.row_names[0]
    labels = list(levels if axis.key else axis.labels)
    return labels.index(label) if label in labels else 0


def _interacting(fit: Fit, axis: Axis) -> list[Node]:
    """Return the variables of the terms that change along an axis."""
    variables = fit.spec.terms.variables
    return [variables[key] for term in terms_reading(fit, [axis]) for key in term.term]


def _bare_axis(name: str) -> Axis:
    """Return an axis that only names a number, by which to find its terms."""
    return Axis(name, [], Column("number", np.empty(0)))


def _is_same_in_all_rows(fit: Fit, axis: Axis) -> bool:
    """Say whether a predictor's effect depends on nothing else, and so needs no rows."""
    nodes = _interacting(fit, axis)
    if axis.key:
        return fit.link is IDENTITY and {node.key for node in nodes} == {axis.key}
    read = columns_read([*nodes, *readers_of(fit.spec, axis.name)], fit.spec.bindings)
    return fit.link is IDENTITY and read == [axis.name]


def _average_slope(fit: Fit, name: str) -> Estimates:
    if absorbed_slope(fit, name):
        return unknown_effects(fit, name, 1)
    if is_straight(fit, name) and _is_same_in_all_rows(fit, _bare_axis(name)):
        return grid_slopes(slope_grid(fit, name, [], straight=True), name, straight=True)
    spread = spread_of(fit, name)
    sums = fit.sample.reduce(partial(_slope_sums, _mean_function(fit), name, spread), add)
    return _from_sums(fit, sums[None, :-1] / sums[-1], spread or 1.0)


def _average_differences(fit: Fit, axis: Axis, base: int) -> Estimates:
    if absorbed_axis(fit, axis):
        return unknown_effects(fit, axis.name, axis.size - 1)
    if _is_same_in_all_rows(fit, axis):
        offsets = [
            node for node in fit.spec.terms.offsets if node in readers_of(fit.spec, axis.name)
        ]
        weights = Grid(fit, [axis], {}, terms_reading(fit, [axis]), offsets, nested=False).weights()
        return combine(fit, np.delete(weights - weights[base], base, axis=0), "effect")
    sums = fit.sample.reduce(partial(_level_sums, _mean_function(fit), axis), add)
    means = sums[:, :-1] / sums[:, -1:]
    return _from_sums(fit, np.delete(means - means[base], base, axis=0), 1.0)


def _mean_function(fit: Fit) -> _MeanFunction:
    """A linear fit's averages are judged at the end; only a curved one needs each row's limit."""
    estimability = None if fit.link is IDENTITY else fit.estimability
    return _MeanFunction(fit.spec, fit.predictor, fit.link, estimability, is_binomial(fit))


def _from_sums(fit: Fit, means: Floats, scale: float) -> Estimates:
    """A row of `means` has the gradient in the shifted columns' coefficients, then the value."""
    solution, weights = fit.solution, means.copy()
    weights[:, -1] = 0
    weights[:, :-1] += np.outer(means[:, 0], solution.shift[:-1]) * solution.intercept
    found = combine(fit, np.nan_to_num(weights), "effect", scale=scale)
    unknown = np.isnan(found.values) | np.isnan(means[:, -1])
    return Estimates(
        np.where(unknown, np.nan, means[:, -1]), np.where(unknown, np.nan, found.gradients)
    )


def _slope_sums(mean: _MeanFunction, name: str, spread: float, rows: Rows) -> Floats:
    """Sum the gradient m' dX + m'' d X, the slope m'(eta) d, and the counts. d is eta's slope."""
    spec, link, solution = mean.spec, mean.link, mean.predictor.solution
    rows, sums = rows.without_zero_weights(), np.zeros(solution.width + 1)
    linear = np.zeros(rows.n) if link is IDENTITY else mean.linear(rows)
    counts = mean.counts(rows)
    steepness, slopes = counts * link.slopes(linear), np.zeros(rows.n)
    coefficients = solution.padded(solution.coefficients)
    columns = {
        each: rows.column(each) for each in columns_read(readers_of(spec, name), spec.bindings)
    }
    for node, tangent in tangents(spec, name, columns, rows.n, spread):
        if node in spec.terms.offsets:
            slopes += tangent
            continue
        layout, at = terms_with(spec.layout, node.key)
        matrix, zero = _changed(rows, {node.key: tangent}).matrix(layout), np.zeros(len(at) + 1)
        slopes += times(matrix, zero, np.append(coefficients[at], 0))
        sums[at] += column_sums(matrix, zero, steepness)[:-1]
    if link is not IDENTITY:
        with np.errstate(all="ignore"):
            bends = counts * link.curvature(linear, link.mean(linear)) * slopes
        bends[np.isinf(linear)] = 0
        sums += column_sums(rows.matrix(spec.layout), solution.shift, bends)
    sums[-1] = np.einsum("i,i->", steepness, slopes)
    return np.append(sums, counts.sum())


def _level_sums(mean: _MeanFunction, axis: Axis, rows: Rows) -> Floats:
    """Sum the gradient m' X, the mean m(eta), and the counts, with all rows at each level."""
    rows, solution, link = rows.without_zero_weights(), mean.predictor.solution, mean.link
    sums, counts = np.empty((axis.size, solution.width + 2)), mean.counts(rows)
    for level, own in enumerate(sums):
        moved = _at_level(mean.spec, rows, axis, level)
        linear = mean.linear(moved)
        matrix = moved.matrix(mean.spec.layout)
        own[:-1] = column_sums(matrix, solution.shift, counts * link.slopes(linear))
        own[-2:] = np.einsum("i,i->", counts, link.mean(linear)), counts.sum()
    return sums


def _at_level(spec: Spec, rows: Rows, axis: Axis, level: int) -> Rows:
    if axis.column is None:
        return _changed(rows, {axis.key: np.full(rows.n, level)})
    readers = [*readers_of(spec, axis.name), *spec.terms.offsets]
    columns = {name: rows.column(name) for name in columns_read(readers, spec.bindings)}
    columns[axis.name] = axis.column.take(np.full(rows.n, level))
    variables = FrozenDict({node.key: node for node in readers if node not in spec.terms.offsets})
    request = Request(replace(spec.terms, response=None, unused=(), variables=variables))
    data = Dataset.of(columns, pd.RangeIndex(rows.n))
    moved = replay(spec, request, Evaluator(data, spec.bindings, "new"), quiet=True)
    if moved.n < rows.n:
        level_name = f"{axis.name} = {written(axis.labels[level])}"
        raise DataError(f"{listing(list(moved.tally.missing))} is undefined at {level_name}.")
    return replace(_changed(rows, moved.values), offset=moved.offset)


def _changed(rows: Rows, values: Mapping[str, Any]) -> Rows:
    return replace(rows, values={**rows.values, **values})


def _cautions(fit: Fit, name: str, axis: Axis | None) -> list[str]:
    axis = axis or _bare_axis(name)
    nodes = _interacting(fit, axis)
    if axis.key:
        own = columns_read([fit.spec.terms.variables[axis.key]], fit.spec.bindings)
    else:
        own = [name]
    others = [other for other in columns_read(nodes, fit.spec.bindings) if other not in own]
    call = "pairwise(by=, at=)" if axis.size else "slopes(at=)"
    return [
        f"Caution: the effect of {name} depends on {', '.join(others)}, which its average hides. "
        f"See {call}."
    ] * bool(others)
