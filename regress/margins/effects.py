"""The effect of each predictor on the mean response, averaged over the rows of the fit.

These are average marginal effects (Wooldridge 2010, section 15.6), with errors by the delta method.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regress.data.column import Column
from regress.design.request import find_variable
from regress.errors import warn
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.formula.syntax import Node
from regress.inference.coefficients import RatioScale
from regress.inference.combinations import Estimates, combine
from regress.inference.covariance import Covariance
from regress.inference.outcomes import is_binomial
from regress.labels import index_of
from regress.linalg.arrays import Floats, quotient
from regress.margins.absorbed import need_mean_errors
from regress.margins.averages import (
    Groups,
    Settings,
    average_notes,
    from_sums,
    set_means,
    slope_means,
    stepped_means,
)
from regress.margins.axes import (
    Axis,
    bare_axis,
    baseline_of,
    columns_of,
    known_predictor,
    level_axis,
    listed,
    operand,
    spread_of,
    terms_reading,
    written,
)
from regress.margins.confounding import (
    confounded_axis,
    confounded_slope,
    unknown_effects,
    warn_of_confounded,
)
from regress.margins.grid import Grid
from regress.margins.hidden_noise import hides_noise
from regress.margins.row_groups import RowGroups
from regress.margins.slopes import grid_slopes, is_straight, slope_grid
from regress.margins.tables import Origin, by_class, with_tests
from regress.margins.tangents import direct_readers, readers_of, refuse_no_slope
from regress.progress import progress
from regress.transforms.bindings import columns_read

_RATIO_NOTE = "Ratios of the averages, with tests against 1 and intervals made on the log scale."


class _Effects(NamedTuple):
    """The effects of one predictor: for each group, each label, and each of any classes."""

    groups: Groups
    labels: list[str]
    estimates: Estimates  # of the logarithms, if they are ratios


def average_effects(
    covariance: Covariance, predictor: Any, rows: RowGroups, ratio: bool, level: float
) -> Findings:
    """Return each slope, or each level against the baseline, averaged over the rows."""
    fit, parts, notes = covariance.fit, list[_Effects](), list[str]()
    if ratio or not fit.link.is_identity:
        need_mean_errors(fit, "a ratio" if ratio else "an effect on the response's scale")
    if predictor is None:
        nodes, bindings = fit.spec.terms.variables.values(), fit.spec.bindings
        timing = columns_read([node for node in nodes if node.function == "sunab"], bindings)
        predictor = [name for name in columns_read(nodes, bindings) if name not in timing]
        notes += ["For the effects of sunab(), see treatment_effects()."] * bool(timing)
    names = listed(predictor)
    with fit.sample.checks_data_once(), progress("average effects", len(names)) as advance:
        for name in names:
            if (axis := _levels(fit, name)) is None:
                parts.append(_of_number(fit, name, rows, ratio))
                notes += _cautions(fit, name, [bare_axis(name)], rows)
            else:
                settings = Settings.of(fit, [axis], rows)
                parts.append(_of_levels(fit, name, settings, ratio))
                notes += settings.notes(1)
                if not settings.inner:
                    notes += _cautions(fit, name, settings.axes, settings.rows)
            if hides_noise(covariance, terms_reading(fit, [axis or bare_axis(name)])):
                parts[-1] = parts[-1]._replace(estimates=parts[-1].estimates.without_errors())
            advance(1)
    groups = [group for part in parts for group in part.groups for _ in part.labels]
    labels = [label for part in parts for _ in part.groups for label in part.labels]
    own = index_of(labels)
    own.name = "effect" if rows.by else None
    index = by_class(fit, rows.labelled(groups, own))
    found = Estimates.joined(fit, [part.estimates for part in parts])
    notes = [*average_notes(fit, rows), *[_RATIO_NOTE] * ratio, *notes]
    ratios = RatioScale(1.0, "risk ratio" if is_binomial(fit) else "ratio of averages")
    return with_tests(Origin(covariance, level, ratios if ratio else None), found, index, notes)


def _levels(fit: Fit, name: Any) -> Axis | None:
    """Return the levels between which a predictor moves; None if it has a slope instead."""
    spec = fit.spec
    is_column = not isinstance(name, str) or name in spec.bindings.columns
    if not is_column and find_variable(spec.terms.variables, name, "the predictor") in spec.factors:
        return level_axis(fit, name, "the predictor", {})
    readers = {node.key for node in direct_readers(spec, known_predictor(fit, name))}
    if name in spec.reads.labels or readers <= spec.reads.own_factors.keys():
        return level_axis(fit, name, "the predictor", {})
    is_number = spec.bindings.type_of(name).kind == "number"
    if is_number and fit.typical and fit.typical.numbers[name].binary:
        return Axis(name, [0, 1], Column("number", np.array([0.0, 1.0])))
    refuse_no_slope(spec, name)
    return None


def _interacting(fit: Fit, axes: Sequence[Axis]) -> list[Node]:
    """Return the variables of the terms that change along some axes."""
    variables = fit.spec.terms.variables
    return [variables[key] for term in terms_reading(fit, axes) for key in term.term]


def _offsets(fit: Fit, axes: Sequence[Axis]) -> list[Node]:
    readers = [node for axis in axes for node in readers_of(fit.spec, axis.name)]
    return [node for node in fit.spec.terms.offsets if node in readers]


def _needs_no_rows(fit: Fit, axes: Sequence[Axis], rows: RowGroups) -> bool:
    """Say whether a predictor's effect depends on nothing else, and so is the same in all rows."""
    keys, names = {axis.key for axis in axes}, {axis.name for axis in axes if axis.column}
    nodes = [node for node in _interacting(fit, axes) if node.key not in keys]
    read = columns_read([*nodes, *_offsets(fit, axes)], fit.spec.bindings)
    return fit.link.is_identity and rows.needs_no_data and names.issuperset(read)


def _of_number(fit: Fit, name: str, rows: RowGroups, ratio: bool) -> _Effects:
    labels = [f"{name}: +1" if ratio else name]
    if confounded_slope(fit, name):
        return _unknown(fit, rows, labels, partial(warn_of_confounded, fit, name))
    if ratio:
        groups, means = stepped_means(fit, name, rows)
        return _Effects(groups, labels, _against(fit, means, 0, ratio))
    if is_straight(fit, name) and _needs_no_rows(fit, [bare_axis(name)], rows):
        grid = slope_grid(fit, name, [], straight=True)
        return _Effects([()], [name], grid_slopes(grid, name, straight=True))
    groups, means = slope_means(fit, name, rows)
    return _Effects(groups, [name], from_sums(fit, means, spread_of(fit, name) or 1.0))


def _of_levels(fit: Fit, name: str, settings: Settings, ratio: bool) -> _Effects:
    axes, rows = settings.axes, settings.rows
    base, own = baseline_of(fit, axes[0]), [operand(written(each)) for each in axes[0].labels]
    sign = "/" if ratio else "-"
    labels = [f"{name}: {label}{sign}{own[base]}" for i, label in enumerate(own) if i != base]
    for axis in axes:
        if confounded_axis(fit, axis):
            return _unknown(fit, rows, labels, partial(warn_of_confounded, fit, axis.name))
    if settings.inner:
        return _unknown(fit, rows, labels, settings.warn_of_inner)
    if not ratio and _needs_no_rows(fit, axes, rows):
        terms, offsets = terms_reading(fit, axes), _offsets(fit, axes)
        weights = Grid(fit, axes, {}, terms, offsets, nested=len(axes) > 1).weights()
        found = combine(fit, np.delete(weights - weights[base], base, axis=0), "effect")
        return _Effects([()], labels, found)
    groups, means = set_means(fit, settings, differences=not ratio)
    return _Effects(groups, labels, _against(fit, means, base, ratio))


def _against(fit: Fit, means: Floats, base: int, ratio: bool) -> Estimates:
    """Return each setting less the `base`, in each group; or the same of their logarithms."""
    if ratio:
        values = means[:, :, -1:, :, :1]
        if (values <= 0).any():
            warn("some averages are not positive, so their ratios are given as NaN.")
        values = np.where(values > 0, values, np.nan)
        means = quotient(means, values)
        means[:, :, -1:, :, :1] = np.log(values)
    with np.errstate(invalid="ignore"):  # both may have overflowed
        return from_sums(fit, np.delete(means - means[:, base, None], base, axis=1))


def _unknown(fit: Fit, rows: RowGroups, labels: list[str], explain: Callable[[], None]) -> _Effects:
    explain()
    groups = rows.groups(fit)
    return _Effects(groups, labels, unknown_effects(fit, len(groups) * len(labels)))


def _cautions(fit: Fit, name: str, axes: Sequence[Axis], rows: RowGroups) -> list[str]:
    bindings = fit.spec.bindings
    own = {*columns_of(fit, axes), *rows.by, *columns_read(rows.switches, bindings)}
    others = [each for each in columns_read(_interacting(fit, axes), bindings) if each not in own]
    call = "pairwise(by=, at=)" if axes[0].size else "slopes(at=)"
    return [
        f"Caution: the effect of {name} depends on {', '.join(others)}, which its average hides. "
        f"See {call}."
    ] * bool(others)
