"""Means and averages that include absorbed effects."""

import numpy as np

from regress.design.predictors import predictors_of
from regress.errors import RegressError
from regress.estimators.estimability import BEYOND_ROUNDING
from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates, combine, warn_of_unknown
from regress.inference.covariance import Covariance
from regress.inference.level_errors import carried, refuse_many
from regress.linalg.arrays import Floats


def need_mean_errors(fit: Fit, purpose: str) -> None:
    """Refuse a fit whose means have no errors, even once any absorbed effects are averaged."""
    fit.need("errors" if fit.absorbed else "mean errors", purpose)


def combine_levels(
    fit: Fit, weights: Floats, by_level: Floats, noun: str, scale: float = 1.0
) -> Estimates:
    """Like `combine` on the shifted columns, with weights for the effects too."""
    assert fit.absorbed is not None
    swept = weights.copy()
    swept[:, :-1] -= (moved := carried(fit, by_level))
    values, gradients = combine(fit, swept, noun, scale=scale)
    values += moved[:, fit.estimates.kept] @ fit.estimates.shifted_coefficients
    values += by_level @ np.concatenate(fit.absorbed.level_effects)
    return Estimates(values, np.vstack([gradients, by_level.T]))


def linear_over_levels(fit: Fit, weights: Floats) -> Estimates:
    """Return the linear predictors of some cells, with equal weights on each factor's levels."""
    assert fit.absorbed is not None
    held = [
        name
        for name in (*predictors_of(fit.spec), *fit.spec.terms.variables)
        if fit.confounds([name])
    ]
    if held or fit.spec.slopes or fit.direction is not None:
        cause = "the fit is separated" if fit.direction is not None else "the levels have slopes"
        cause = f"they hold part of the effect of {held[0]}" if held else cause
        raise RegressError(
            f"means() cannot average equally over the absorbed levels, since {cause}. Use "
            "average_predictions(), which leaves each row in its levels."
        )
    refuse_many(fit, len(weights))
    shift, shares = (
        fit.absorbed.shift,
        np.concatenate([np.full(m, 1 / m) for m in fit.layout.absorbs]),
    )
    shifted = weights - np.append(shift[:-1], -shift[-1])
    found = combine_levels(fit, shifted, np.tile(shares, (len(weights), 1)), "mean")
    probe = fit.absorbed.connections.probe()
    if probe and abs(shares @ np.concatenate(probe)) > BEYOND_ROUNDING:  # no rows connect them
        found = Estimates(*(each * np.nan for each in found))
        warn_of_unknown(found.values, "mean")
    return found


def level_notes(covariance: Covariance, equally: bool = False) -> list[str]:
    """Say how the absorbed effects enter a mean, and what clustered errors cannot see of them."""
    fit, sandwich = covariance.fit, covariance.sandwich
    if not fit.absorbed:
        return []
    labels = ", ".join(fit.spec.absorbed_labels)
    return [
        *[f"Averaged equally over the absorbed levels of {labels}."] * equally,
        *[
            "Caution: these errors leave out the noise in any effects that lie within a cluster."
        ] * bool(sandwich and sandwich.allows_correlation),
    ]  # fmt: skip
