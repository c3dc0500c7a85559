"""The mean response averaged over the rows of a fit, with some predictors set or moved in all.

This is standardization, or the g-formula (Robins 1986), with errors by the delta method.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regress.data.column import Column
from regress.design.rows import Rows
from regress.design.spec import Spec
from regress.errors import DataError, listing, warn
from regress.estimators.fit import Fit
from regress.estimators.mean import MeanFunction
from regress.findings import Findings
from regress.inference.combinations import Estimates, combine
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import times
from regress.margins.absorbed import (
    after_levels,
    combine_levels,
    level_notes,
    need_mean_errors,
    needs_levels,
)
from regress.margins.axes import Axis, cell_index, spread_of, written
from regress.margins.cell_means import mean_tests
from regress.margins.cells import Nesting, refuse_too_many
from regress.margins.confounding import confounded_axis, warn_of_confounded
from regress.margins.evaluation import rows_on
from regress.margins.indicators import switches_of
from regress.margins.means import Question
from regress.margins.row_groups import RowGroups
from regress.margins.scales import scale_notes
from regress.margins.tables import Origin, by_class, noted
from regress.margins.tangents import readers_of, tangents, terms_with
from regress.transforms.bindings import columns_read

Groups = list[tuple[str, ...]]


class Settings(NamedTuple):
    """Some combinations of predictors, each of which is given in turn to all the rows."""

    axes: Sequence[Axis]  # those asked for, and then any in which they are nested
    places: Sequence[Ints]
    rows: RowGroups
    inner: Sequence[str]  # factors that are nested in the axes, and have no level to go to

    @classmethod
    def of(cls, fit: Fit, axes: Sequence[Axis], rows: RowGroups) -> "Settings":
        """Add the factors in which the axes are nested, and find those nested in the axes.

        With drugs nested in routes, setting the drug sets its route; setting a route sets no drug.
        """
        switches = [node for axis in axes for node in switches_of(fit, axis)]
        nesting = Nesting.of(fit, nested=not switches).strict()
        axes = [*axes, *(nesting.axis(factor, {}) for factor in nesting.outer(axes))]
        known = set(map(nesting.factor, axes))
        inner = [
            nesting.axis(factor, {}).name
            for factor, *outer in (nest.factors for nest in nesting.nests)
            if factor not in known and known.intersection(outer)
        ]
        return cls(axes, nesting.crossed(axes), rows._replace(switches=switches), inner)

    def notes(self, asked: int) -> list[str]:
        """Say which rows count, and what moves along with the first `asked` axes."""
        own, outer = (", ".join(a.name for a in x) for x in (self.axes[:asked], self.axes[asked:]))
        where = " or ".join(node.label for node in self.rows.switches)
        return [
            *[f"For {own}, only the rows where {where} holds count."] * bool(where),
            *[f"Nested: {own} in {outer}, which changes with it."] * bool(outer),
        ]

    def warn_of_inner(self) -> None:
        """Say why the answers are NaN."""
        name = self.axes[0].name
        warn(
            f"{', '.join(self.inner)} is nested in {name}, so no row can change {name} alone, and "
            f"its averages are given as NaN. Use pairwise() or means(), which average within it."
        )


def average_predictions(
    covariance: Covariance, question: Question, rows: RowGroups, level: float
) -> Findings:
    """Return the average response if all rows had each level of some factors."""
    fit = covariance.fit
    need_mean_errors(fit, "average_predictions()")
    named = {axis.name for axis in question.factors}
    axes = [*question.factors, *(a for name, a in question.chosen.items() if name not in named)]
    settings = Settings.of(fit, axes, rows)
    groups, means = set_means(fit, settings)
    if settings.inner:
        settings.warn_of_inner()
        means = means * np.nan
    elif confounded := [axis.name for axis in settings.axes if confounded_axis(fit, axis)]:
        warn_of_confounded(fit, confounded[0])
        means = means * np.nan
    tests = mean_tests(covariance, from_sums(fit, means, noun="average"))
    ends = dict(zip(("lwr", "upr"), tests.ends(level), strict=True))
    columns = {"Estimate": tests.values, "Std. Error": tests.errors, **tests.df_column, **ends}
    own = cell_index(axes, [np.tile(at, len(groups)) for at in settings.places[: len(axes)]])
    index = rows.labelled([group for group in groups for _ in settings.places[0]], own)
    notes = [*average_notes(fit, rows), *settings.notes(len(axes)), *level_notes(covariance)]
    return noted(Origin(covariance, level), columns, by_class(fit, index), notes)


def average_notes(fit: Fit, rows: RowGroups) -> list[str]:
    """Say what was averaged over, and on which scale."""
    within = f", within each level of {' and '.join(rows.by)}" * bool(rows.by)
    scale = ", on the response's scale" * (not fit.link.is_identity)
    return [f"Averaged over {rows.described}{within}{scale}.", *scale_notes(fit)]


def set_means(fit: Fit, settings: Settings, differences: bool = False) -> tuple[Groups, Floats]:
    """Return the groups, and for each the mean response and its gradient under each setting."""
    refuse_too_many(len(settings.places[0]), len(fit.layout.names) + 1)
    changes = [
        partial(_set, fit.spec, [*zip(settings.axes, cell, strict=True)])
        for cell in zip(*settings.places, strict=True)
    ]
    levels = needs_levels(fit, settings.rows, len(changes), differences)
    return settings.rows.means(fit, partial(_mean_sums, _mean_of(fit), changes, levels))


def stepped_means(fit: Fit, name: str, rows: RowGroups) -> tuple[Groups, Floats]:
    """Return the same with a number as it is, and with it greater by one."""
    changes = [partial(_stepped, fit.spec, name, step) for step in (0, 1)]
    levels = needs_levels(fit, rows, len(changes), differences=False)
    return rows.means(fit, partial(_mean_sums, _mean_of(fit), changes, levels))


def slope_means(fit: Fit, name: str, rows: RowGroups) -> tuple[Groups, Floats]:
    """Return the same for the slope of the mean response in a number."""
    levels = needs_levels(fit, rows, 1, differences=True)
    task = partial(_slope_sums, fit.spec, _mean_of(fit), name, spread_of(fit, name), levels)
    return rows.means(fit, task)


def from_sums(fit: Fit, means: Floats, scale: float = 1.0, noun: str = "effect") -> Estimates:
    """Turn averages into estimates. The last axes of `means` are entries, classes and equations.

    The entries are the gradient in any absorbed effects, then that in the shifted columns'
    coefficients, and last the value.
    """
    means = means.reshape(-1, *means.shape[-3:])
    by_level, means = np.split(means, [means.shape[1] - len(fit.layout.names) - 1], axis=1)
    values, estimates = means[:, -1, :, 0].ravel(), fit.estimates
    weights = fit.parameters.weights(np.moveaxis(means, 1, -1)).reshape(len(values), -1).copy()
    weights[unbounded := ~np.isfinite(weights[:, :-1]).all(axis=1) | np.isinf(values)] = 0
    weights[:, :-1] += np.outer(weights[:, 0], estimates.shift[:-1]) * estimates.intercept
    weights[:, -1] = 0
    if by_level.size:
        by_level = np.where(unbounded[:, None], 0, np.nan_to_num(by_level[..., 0, 0]))
        found = combine_levels(fit, weights, by_level, noun, scale)
    else:
        found = combine(fit, weights, noun, scale=scale)
    values = np.where(np.isnan(found.values), np.nan, values)
    return Estimates(values, np.where(unbounded | np.isnan(values), np.nan, found.gradients))


def _mean_of(fit: Fit) -> MeanFunction:
    """Under the identity link, estimability is judged of the average, and not of each row."""
    mean = fit.averaged_mean
    return mean._replace(estimability=None) if fit.link.is_identity else mean


def _slope_sums(
    spec: Spec,
    mean: MeanFunction,
    name: str,
    spread: float,
    levels: bool,
    rows: Rows,
    counts: Floats,
) -> Floats:
    """Sum the gradient J dX + dJ X, and the slope J d, where d is the slope of eta."""
    link, coefficients = mean.link, mean.predictor.coefficients
    linear = np.zeros(rows.n) if link.is_identity else mean.linear(rows)
    jacobian, moves = link.jacobian(linear) * counts[:, None, None], np.zeros_like(linear)
    sums = np.zeros((len(coefficients), *jacobian.shape[1:]))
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
        bends = link.jacobian_slope(linear, moves) * counts[:, None, None]
        sums += mean.summed(rows, bends)
        sums = after_levels(mean, rows, bends, sums) if levels else sums
    sums[-1, :, 0] = np.einsum("rce,re->c", jacobian, moves.reshape(rows.n, jacobian.shape[2]))
    return sums[None]


def _mean_sums(
    mean: MeanFunction,
    changes: Sequence[Callable[[Rows], Rows]],
    levels: bool,
    rows: Rows,
    counts: Floats,
) -> Floats:
    """Sum the gradient J X, and the mean, after each change to the rows."""
    sums = []
    for change in changes:
        linear = mean.linear(moved := change(rows))
        own = mean.summed(moved, factors := mean.link.jacobian(linear) * counts[:, None, None])
        own[-1, :, 0] = np.einsum("r,r...->...", counts, mean.link.mean(linear))
        sums.append(after_levels(mean, moved, factors, own) if levels else own)
    return np.array(sums)


def _set(spec: Spec, cell: Sequence[tuple[Axis, int]], rows: Rows) -> Rows:
    if columns := {a.name: a.column.take(np.full(rows.n, at)) for a, at in cell if a.column}:
        where = ", ".join(f"{axis.name} = {written(axis.labels[at])}" for axis, at in cell)
        rows = _replayed(spec, rows, columns, where)
    return _changed(rows, {axis.key: np.full(rows.n, at) for axis, at in cell if axis.key})


def _stepped(spec: Spec, name: str, step: int, rows: Rows) -> Rows:
    column = rows.column(name)
    moved = Column(column.kind, column.numbers() + step, zone=column.zone)
    return _replayed(spec, rows, {name: moved}, f"{name} + {step}") if step else rows


def _replayed(spec: Spec, rows: Rows, changed: Mapping[str, Column], where: str) -> Rows:
    """Evaluate again whatever reads some columns that have changed."""
    readers = [*(node for name in changed for node in readers_of(spec, name)), *spec.terms.offsets]
    columns = {name: rows.column(name) for name in columns_read(readers, spec.bindings)}
    moved = rows_on(spec, readers, {**columns, **changed}, rows.n)
    if moved.n < rows.n:
        raise DataError(f"{listing(list(moved.tally.missing))} is undefined at {where}.")
    return replace(_changed(rows, moved.values), offset=moved.offset)


def _changed(rows: Rows, values: Mapping[str, Any]) -> Rows:
    return replace(rows, values={**rows.values, **values})
