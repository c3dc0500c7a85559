"""The errors of estimates that depend on absorbed effects, as a model with dummies would give them.

Let an estimate have the gradient g in the coefficients b, and h in the effects a of the dummies D.
With G the effects on each column, and e the errors, the effects are off by inv(D'W D) D'W e - G db.
So the estimate is off by

    (g - G'h)'db + u'W e,    u = D inv(D'W D) h                                    (Frisch-Waugh).

The swept columns are orthogonal to u, which is therefore one more coordinate. It takes one solve
for the effects, and their covariance is never formed.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from regress.design.layout import Layout, TermColumns
from regress.design.rows import Rows
from regress.design.solving import products_by_group
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.estimators.predictor import Basis
from regress.inference.clusters import Cluster
from regress.inference.covariance import Covariance
from regress.inference.sandwich import Regression
from regress.linalg.arrays import Floats
from regress.linalg.groups import group_sums
from regress.linalg.sweep import GroupProducts, Sweep, effects_for

MOST_ESTIMATES = 1000
MOST_NUMBERS = 50_000_000  # the estimates times the effects


def refuse_many(fit: Fit, count: int) -> None:
    """Refuse more estimates than there is room for the gradients of."""
    effects = sum(fit.layout.absorbs)
    if count > (most := min(MOST_ESTIMATES, MOST_NUMBERS // effects)):
        raise RegressError(
            f"with {effects:,} absorbed effects, one call can take {most:,} means or averages, and "
            f"this needs {count:,}. Ask for fewer groups or levels at a time."
        )


def level_sums(layout: Layout, rows: Rows, factors: Floats) -> Floats:
    """Return h for a sum of the rows' linear predictors, each times its factor."""
    sums = []
    for f, size in enumerate(layout.absorbs):
        columns = np.vstack([factors, *(each * factors for each in rows.slopes.get(f, ()))])
        sums.append(group_sums(columns, rows.groups[f], size // len(columns)).ravel())
    return np.concatenate(sums)


def through_columns(fit: Fit, by_level: Floats) -> Floats:
    """Return G'h for each row h of `by_level`."""
    if fit.sweep is None:
        raise RegressError(
            "this needs the errors of the absorbed effects, which a saved model lacks. Refit it."
        )
    return by_level @ np.hstack(fit.sweep.level_effects)[:-1].T


def with_levels(covariance: Covariance, gradients: Floats) -> tuple[Covariance, Floats]:
    """Turn gradients that go on with h into those of more coordinates, with their covariance."""
    fit = covariance.fit
    assert fit.absorbed is not None
    own, by_level = np.split(gradients, [fit.estimates.rank])
    by_level = np.where(np.isnan(gradients).any(axis=0), 0, by_level)
    task = partial(products_by_group, fit.layout.emptied(intercept=False))
    products = fit.working.reduce(task, GroupProducts.merge)
    sums = [each.T for each in fit.layout.by_factor(by_level)]
    effects = effects_for(products, sums, fit.absorbed.connections)
    lengths = np.sqrt(np.abs(np.einsum("km,mk->k", np.hstack(effects), by_level)))
    gradients = np.vstack([own, np.diag(lengths)])
    if covariance.meat is None:
        return covariance, gradients
    sandwich = covariance.sandwich
    if sandwich is None or (
        isinstance(sandwich, Cluster) and (sandwich.type != "CR1" or sandwich.fix)
    ):
        raise RegressError(
            f"this depends on the absorbed effects, to which these errors ({covariance.title}) do "
            "not extend. Pass vcov=rg.cluster(...) with no options, or write C(firm) instead."
        )
    units = [each / np.where(lengths > 0, lengths, 1)[:, None] for each in effects]
    meat = sandwich.estimate(Regression(fit, fit.estimates, _extended(fit.scoring, units)))
    return Covariance(fit, meat), gradients


def _extended(scoring: Basis, effects: list[Floats]) -> Basis:
    """Add the coordinates D a, as columns of zeros from which -a is swept."""
    layout, count = scoring.layout, len(effects[0])
    sweep: Sweep | None = layout.sweep
    assert sweep is not None
    at, rank = [width := len(layout.names)] * count, scoring.matrix.shape[1] - 1
    pairs = zip(sweep.level_effects, effects, strict=True)
    sweep = sweep._replace(
        shift=np.insert(sweep.shift, at, 0),
        level_effects=[np.insert(own, at, -more, axis=0) for own, more in pairs],
    )
    terms = *layout.terms, TermColumns((), "", (), width, width + count)
    layout = replace(layout, terms=terms, names=layout.names + ("",) * count, sweep=sweep)
    matrix = np.insert(np.insert(scoring.matrix, at, 0, axis=0), [rank] * count, 0, axis=1)
    matrix[width:-1, rank:-1] = np.eye(count)
    return Basis(layout, np.insert(scoring.shift, at, 0), matrix)
