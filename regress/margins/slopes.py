"""The slope of the fitted surface in one predictor, at chosen values of the predictors."""

import numpy as np
import pandas as pd

from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference.combinations import Estimates, combine
from regress.inference.covariance import Covariance
from regress.margins.axes import (
    Axis,
    bare_axis,
    chosen_axes,
    default_axis,
    known_predictor,
    listed,
    mean_axis,
    number_axis,
    spread_of,
    terms_reading,
)
from regress.margins.cell_means import link_notes, slopes_in_cells
from regress.margins.chances import chance_slopes
from regress.margins.confounding import confounded_slope, unknown_effects, warn_of_confounded
from regress.margins.grid import Grid
from regress.margins.hidden_noise import hides_noise
from regress.margins.means import Question
from regress.margins.scales import scale_notes
from regress.margins.tables import Origin, by_class, with_tests
from regress.margins.tangents import direct_readers, is_plain, readers_of, refuse_no_slope
from regress.transforms.bindings import columns_read


def slopes_at(covariance: Covariance, name: str, by: object, at: object, level: float) -> Findings:
    """Return the slope of the mean response in the column `name`, with its test and interval."""
    fit, chosen = covariance.fit, chosen_axes(covariance.fit, at)
    straight = is_straight(fit, number_to_slope(fit, name).name)
    if listed(by):
        shown, _, chosen = Question.of(fit, by, None, at)
        named = {axis.name for axis in shown}
        shown += [axis for key, axis in chosen.items() if key not in named]
    else:
        shown = _shown(fit, name, chosen, straight)
    if fit.link.is_identity:
        grid = slope_grid(fit, name, shown, straight)
    else:
        fit.need("mean errors", "a slope on the response's scale")
        grid = Grid(fit, shown, chosen)
    if confounded_slope(fit, name):
        warn_of_confounded(fit, name)
        slopes = unknown_effects(fit, grid.size)
    else:
        slopes = grid_slopes(grid, name, straight)
    if hides_noise(covariance, terms_reading(fit, [bare_axis(name)])):
        slopes = slopes.without_errors()
    index = grid.index if shown else pd.Index([name])
    irrelevant = name if straight and fit.link.is_identity else None
    notes = grid.notes(irrelevant) if listed(by) or not fit.link.is_identity else []
    notes += scale_notes(fit) or ["On the response's scale."] * (not fit.link.is_identity)
    notes += link_notes(grid, "average_effects")
    if at_means := [axis.name for axis in shown if axis.size == 1 and axis.name not in chosen]:
        notes.insert(0, f"At the mean of {', '.join(at_means)}; at= chooses other values.")
    return with_tests(Origin(covariance, level), slopes, by_class(fit, index), notes)


def number_to_slope(fit: Fit, name: object) -> Axis:
    """Return the bare axis of a predictor, or refuse one that has no slope."""
    refuse_no_slope(fit.spec, name := known_predictor(fit, name))
    return bare_axis(name)


def slope_grid(fit: Fit, name: str, shown: list[Axis], straight: bool) -> Grid:
    """Return the grid of only those terms that a predictor is in."""
    anywhere = number_axis(fit, name, np.ones(1))
    offsets = [node for node in readers_of(fit.spec, name) if node in fit.spec.terms.offsets]
    return Grid(
        fit, shown, {name: anywhere} if straight else {}, terms_reading(fit, [anywhere]), offsets
    )


def grid_slopes(grid: Grid, name: str, straight: bool) -> Estimates:
    """Return the slope of the mean response in each row of a grid."""
    fit = grid.fit
    spread = 0.0 if straight and fit.estimability is None else spread_of(fit, name)
    if fit.link.classes:
        return chance_slopes(grid, name, spread)
    slopes = combine(fit, grid.slopes(name, spread), "slope", scale=spread or 1.0)
    if fit.link.is_identity:
        return slopes
    return slopes_in_cells(fit, combine(fit, grid.weights(), "mean"), slopes)


def is_straight(fit: Fit, name: str) -> bool:
    """Say whether a predictor enters only as itself, so that its slope is the same all along it."""
    return all(map(is_plain, direct_readers(fit.spec, name)))


def _shown(fit: Fit, name: str, chosen: dict[str, Axis], straight: bool) -> list[Axis]:
    """Cross `at` with the levels of the factors that matter; other numbers are at their means."""
    spec, own = fit.spec, fit.spec.reads.own_factors
    readers = readers_of(spec, name)
    terms = [term for term in spec.terms.terms if {node.key for node in readers} & set(term)]
    nodes = [*(spec.terms.variables[key] for term in terms for key in term), *readers]
    factors = [
        node for node in dict.fromkeys(nodes)
        if node.key in own and chosen.keys().isdisjoint(own[node.key])
    ]  # fmt: skip
    axes = dict(chosen)
    for other in columns_read([node for node in nodes if node not in factors], spec.bindings):
        if other not in axes and not (straight and other == name and fit.link.is_identity):
            axes[other] = (mean_axis if other == name else default_axis)(fit, other)
    levels = [Axis(node.label, spec.variables[node.key].names, key=node.key) for node in factors]
    return [*axes.values(), *levels]
