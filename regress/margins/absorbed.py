"""Means and averages that include absorbed effects."""

from itertools import combinations

import numpy as np

from regress.design.rows import Rows
from regress.errors import RegressError
from regress.estimators.estimability import BEYOND_ROUNDING
from regress.estimators.fit import Fit
from regress.estimators.mean import MeanFunction
from regress.inference.combinations import Estimates, combine, warn_of_unknown
from regress.inference.covariance import Covariance
from regress.inference.level_errors import level_sums, refuse_many, through_columns
from regress.linalg.arrays import Floats
from regress.linalg.connections import Connections
from regress.margins.row_groups import RowGroups


def need_mean_errors(fit: Fit, purpose: str) -> None:
    """Refuse a fit whose means have no errors, even once any absorbed effects are averaged."""
    fit.need("errors" if fit.absorbed else "mean errors", purpose)


def needs_levels(fit: Fit, rows: RowGroups, count: int, differences: bool) -> bool:
    """Say whether some averages depend on absorbed effects, which cancel in linear differences."""
    if not fit.absorbed or (differences and fit.link.is_identity):
        return False
    refuse_many(fit, count * len(rows.groups(fit)))
    return True


def after_levels(mean: MeanFunction, rows: Rows, factors: Floats, sums: Floats) -> Floats:
    """Put the gradient in the effects before the `sums` that are the gradient in the columns."""
    by_level = level_sums(mean.predictor.layout, rows, factors[:, 0, 0])
    return np.concatenate([by_level[:, None, None], sums])


def combine_levels(
    fit: Fit, weights: Floats, by_level: Floats, noun: str, scale: float = 1.0
) -> Estimates:
    """Like `combine` on the shifted columns, with weights for the effects too."""
    assert fit.absorbed is not None
    swept = weights.copy()
    swept[:, :-1] -= (moved := through_columns(fit, by_level))
    values, gradients = combine(fit, swept, noun, scale=scale)
    values += moved[:, fit.estimates.kept] @ fit.estimates.shifted_coefficients
    values += by_level @ np.concatenate(fit.absorbed.level_effects)
    return Estimates(values, np.vstack([gradients, by_level.T]))


def linear_means(fit: Fit, weights: Floats) -> Estimates:
    """Return the linear predictors of some cells, averaged equally over any absorbed levels."""
    if fit.absorbed is None:
        return combine(fit, weights, "mean")
    if cause := _against_equal_weights(fit):
        raise RegressError(
            f"means() cannot average equally over the absorbed levels, since {cause}. Use "
            "average_predictions(), which leaves each row in its levels."
        )
    refuse_many(fit, len(weights))
    shift = fit.absorbed.shift
    shares = _equal_shares(fit.absorbed.connections)
    shifted = weights - np.append(shift[:-1], -shift[-1])
    found = combine_levels(fit, shifted, np.tile(shares, (len(weights), 1)), "mean")
    probe = fit.absorbed.connections.probe()
    if probe and abs(shares @ np.concatenate(probe)) > BEYOND_ROUNDING:  # no rows connect them
        found = Estimates(*(each * np.nan for each in found))
        warn_of_unknown(found.values, "mean")
    return found


def _equal_shares(connections: Connections) -> Floats:
    """Weigh each factor's levels equally, within those of any in which it is nested."""
    sizes = connections.sizes
    order, shares = np.argsort(sizes).tolist(), [np.full(size, 1 / size) for size in sizes]
    for f, g in combinations(order, 2):  # the finest of the outer factors comes last
        outer, inner = connections.labels(f, g)
        if outer.max() + 1 == sizes[f]:  # each connected set has one level of f
            shares[g] = (np.bincount(outer, shares[f]) / np.bincount(inner))[inner]
    return np.concatenate(shares)


def level_notes(covariance: Covariance, equally: bool = False) -> list[str]:
    """Say how the absorbed effects enter a mean, and what errors over time cannot see of them."""
    fit, sandwich = covariance.fit, covariance.sandwich
    if not fit.absorbed:
        return []
    labels = ", ".join(fit.spec.absorbed_labels)
    return [
        *[f"Averaged equally over the absorbed levels of {labels}."] * equally,
        *[
            "Caution: these errors leave out the noise in any effects that lie within a cluster."
        ] * bool(sandwich and sandwich.allows_correlation and not sandwich.clusters),
    ]  # fmt: skip


def _against_equal_weights(fit: Fit) -> str | None:
    for name in (*fit.spec.reads.predictors, *fit.spec.terms.variables):
        if fit.confounds([name]):
            return f"they hold part of the effect of {name}"
    if fit.direction is not None:
        return "the fit is separated"
    return "the levels have slopes" if fit.spec.slopes else None
