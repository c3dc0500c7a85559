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
from regress.estimators.fit import Fit
from regress.estimators.mean import MeanFunction
from regress.findings import Findings
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.inference.combinations import Estimates, combine
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats
from regress.linalg.blocks import times
from regress.margins.axes import (
    Axis,
    known_predictor,
    level_axis,
    spread_of,
    terms_reading,
    written,
)
from regress.margins.confounding import confounded_axis, confounded_slope, unknown_effects
from regress.margins.grid import Grid
from regress.margins.scales import is_binomial, scale_notes
from regress.margins.slopes import grid_slopes, is_straight, slope_grid
from regress.margins.tables import by_class, with_tests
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


class _Averager(NamedTuple):
    """What a worker needs to average the mean response over its rows."""

    spec: Spec
    mean: MeanFunction
    by_trials: bool  # whether a row counts once for each of its binomial trials

    @classmethod
    def of(cls, fit: Fit) -> "_Averager":
        """A linear fit's averages are judged at the end; a curved one needs each row's limit."""
        mean = fit.averaged_mean
        mean = mean._replace(estimability=None) if fit.link.is_identity else mean
        return cls(fit.spec, mean, is_binomial(fit))

    def counts(self, rows: Rows) -> Floats:
        """Return how often each row counts in an average."""
        return rows.weights if self.by_trials and rows.weights is not None else np.ones(rows.n)


def average_effects(covariance: Covariance, predictor: Any, level: float) -> Findings:
    """Return each slope, or each level against the baseline, averaged over the rows."""
    fit, labels, parts, notes = covariance.fit, [], [], []
    if not fit.link.is_identity:
        fit.need("mean errors", "an effect on the response's scale")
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
    notes = [_averaged_over(fit), *scale_notes(fit), *notes]
    return with_tests(
        covariance, Estimates.joined(fit, parts), by_class(fit, pd.Index(labels)), level, notes
    )


def _averaged_over(fit: Fit) -> str:
    rows = f"the {fit.nobs:,} rows"
    if is_binomial(fit) and (fit.weighted or len(fit.spec.request.responses) > 1):
        rows = f"the trials in {rows}"
    elif fit.weighted:
        rows += ", without their weights"
    scale = ", on the response's scale" * (not fit.link.is_identity)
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
        return fit.link.is_identity and {node.key for node in nodes} == {axis.key}
    read = columns_read([*nodes, *readers_of(fit.spec, axis.name)], fit.spec.bindings)
    return fit.link.is_identity and read == [axis.name]


def _average_slope(fit: Fit, name: str) -> Estimates:
    if confounded_slope(fit, name):
        return unknown_effects(fit, name, 1)
    if is_straight(fit, name) and _is_same_in_all_rows(fit, _bare_axis(name)):
        return grid_slopes(slope_grid(fit, name, [], straight=True), name, straight=True)
    spread = spread_of(fit, name)
    sums = fit.sample.reduce(partial(_slope_sums, _Averager.of(fit), name, spread), add)
    return _from_sums(fit, sums[:, :-1] / sums[:, -1:], spread or 1.0)


def _average_differences(fit: Fit, axis: Axis, base: int) -> Estimates:
    if confounded_axis(fit, axis):
        return unknown_effects(fit, axis.name, axis.size - 1)
    if _is_same_in_all_rows(fit, axis):
        offsets = [
            node for node in fit.spec.terms.offsets if node in readers_of(fit.spec, axis.name)
        ]
        weights = Grid(fit, [axis], {}, terms_reading(fit, [axis]), offsets, nested=False).weights()
        return combine(fit, np.delete(weights - weights[base], base, axis=0), "effect")
    sums = fit.sample.reduce(partial(_level_sums, _Averager.of(fit), axis), add)
    means = sums[:, :-1] / sums[:, -1:]
    return _from_sums(fit, np.delete(means - means[base], base, axis=0), 1.0)


def _from_sums(fit: Fit, means: Floats, scale: float) -> Estimates:
    """`means` are effects by columns by classes by equations: gradients, and last the values.

    The gradients are in the shifted columns' coefficients.
    """
    values, estimates = means[:, -1, :, 0].ravel(), fit.estimates
    weights = fit.parameters.weights(np.moveaxis(means, 1, -1)).reshape(len(values), -1).copy()
    weights[:, :-1] += np.outer(weights[:, 0], estimates.shift[:-1]) * estimates.intercept
    weights[:, -1] = 0
    found = combine(fit, np.nan_to_num(weights), "effect", scale=scale)
    unknown = np.isnan(found.values) | np.isnan(values)
    return Estimates(np.where(unknown, np.nan, values), np.where(unknown, np.nan, found.gradients))


def _slope_sums(averager: _Averager, name: str, spread: float, rows: Rows) -> Floats:
    """Sum the gradient J dX + dJ X, the slope J d, and the counts. d is the slope of eta."""
    (spec, mean, _), rows = averager, rows.without_zero_weights()
    link, counts, coefficients = mean.link, averager.counts(rows), mean.predictor.coefficients
    linear = np.zeros(rows.n) if link.is_identity else mean.linear(rows)
    jacobian, moves = link.jacobian(linear) * counts[:, None, None], np.zeros_like(linear)
    sums = np.zeros((len(coefficients) + 1, *jacobian.shape[1:]))
    columns = {
        each: rows.column(each) for each in columns_read(readers_of(spec, name), spec.bindings)
    }
    for node, tangent in tangents(spec, name, columns, rows.n, spread):
        if node in spec.terms.offsets:
            moves.reshape(rows.n, jacobian.shape[2])[:, 0] += tangent
            continue
        layout, at = terms_with(spec.layout, node.key)
        moved = _changed(rows, {node.key: tangent})
        moves += times(moved.matrix(layout), np.zeros(len(at) + 1), coefficients[np.append(at, -1)])
        moves += mean.predictor.other_slope(moved, node.key)
        sums[at] += mean.summed(moved, jacobian, layout)[:-1]
    if not link.is_identity:
        sums[:-1] += mean.summed(rows, link.jacobian_slope(linear, moves) * counts[:, None, None])
    sums[-2, :, 0] = np.einsum("rce,re->c", jacobian, moves.reshape(rows.n, jacobian.shape[2]))
    sums[-1] = counts.sum()
    return sums[None]


def _level_sums(averager: _Averager, axis: Axis, rows: Rows) -> Floats:
    """Sum the gradient J X, the mean, and the counts, with all rows at each level."""
    (spec, mean, _), rows, sums = averager, rows.without_zero_weights(), []
    counts = averager.counts(rows)
    for level in range(axis.size):
        linear = mean.linear(moved := _at_level(spec, rows, axis, level))
        own = mean.summed(moved, mean.link.jacobian(linear) * counts[:, None, None])
        own[-1, :, 0] = np.einsum("r,r...->...", counts, mean.link.mean(linear))
        sums.append([*own, np.full_like(own[0], counts.sum())])
    return np.array(sums)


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
