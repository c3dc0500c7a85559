"""The chances of some classes, and their slopes, averaged over a grid as emmeans does.

With p the chances in a row x of the grid, J their Jacobian, and d the slope of x in a predictor,

    p has the gradient J x,    and its slope J B'd has the gradient J d + J' x,

where J' is the slope of J.
"""

import numpy as np

from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates, combine, warn_of_unknown
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats
from regress.margins.cell_means import mean_tests
from regress.margins.grid import Grid


def chances_in_cells(grid: Grid) -> Estimates:
    """Return each cell's chances, in turn."""
    link, rows = grid.fit.link, grid.weights()
    eta, codes = _linear(grid.fit, rows)
    chances, jacobian = link.mean(eta), link.jacobian(eta)
    if grid.fit.direction is not None:  # a distant point stands for the limit
        chances, jacobian = (np.where(np.abs(x) < 1e-20, 0, x) for x in (chances, jacobian))
    return _averaged(grid, chances + codes[:, None], [(jacobian, rows)], "mean")


def chance_slopes(grid: Grid, name: str, spread: float) -> Estimates:
    """Return the slopes of the same in a number."""
    fit, rows, tangents = grid.fit, grid.weights(), grid.slopes(name, spread)
    eta, codes = _linear(fit, rows)
    moves, more = _linear(fit, tangents, spread or 1.0)
    jacobian, bends = fit.link.jacobian(eta), fit.link.jacobian_slope(eta, moves)
    slopes = np.einsum("rce,re->rc", jacobian, moves) + (codes + more)[:, None]
    return _averaged(grid, slopes, [(jacobian, tangents), (bends, rows)], "slope")


def chance_columns(covariance: Covariance, grid: Grid, level: float) -> dict[str, Floats]:
    """Return the chances with their errors, and Wald's intervals cut off at 0 and 1."""
    tests = mean_tests(covariance, chances_in_cells(grid))
    ends = dict(zip(("lwr", "upr"), tests.ends(level).clip(0, 1), strict=True))
    return {"Estimate": tests.values, "Std. Error": tests.errors, **tests.df_column, **ends}


def _linear(fit: Fit, rows: Floats, scale: float | None = None) -> tuple[Floats, Floats]:
    """Return the linear predictors, and NaN for each row whose chances are not known.

    They may be known where no single equation is. Tangents come with the `scale` of their variable.
    """
    eta, judge = rows @ fit.predictor.coefficients, fit.mean_function.estimability
    eta[:, 0] += rows[:, -1]
    if judge is None:
        return eta, np.zeros(len(rows))
    codes = judge.estimability_codes((scale or 1.0) * rows[:, :-1] @ judge.probes[:-1])
    return eta, codes if scale else codes + fit.predictor.limit_codes(eta, rows)


def _averaged(
    grid: Grid, values: Floats, products: list[tuple[Floats, Floats]], noun: str
) -> Estimates:
    """Average some values in each cell, and their gradients, each a sum of factors times rows."""
    fit, shares = grid.fit, grid.shares[:, None]
    means = np.add.reduceat(values * shares, grid.starts)
    warn_of_unknown(means[:, 0], noun)
    sums = np.zeros((grid.size, *products[0][0].shape[1:], len(fit.layout.names) + 1))
    for own, at in zip(sums, map(slice, grid.starts, [*grid.starts[1:], None]), strict=True):
        for factors, rows in products:
            own += factors[at].transpose(1, 2, 0) @ (rows[at] * shares[at])
    weights = fit.parameters.weights(sums).reshape(means.size, -1)
    gradients = combine(fit, weights, noun, check=False).gradients
    return Estimates(means.ravel(), np.where(np.isnan(means.ravel()), np.nan, gradients))
