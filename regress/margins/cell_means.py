"""The mean function on the cells of a grid, whose rows are weights for the columns."""

import numpy as np

from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates, combine, warn_of_unknown
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats


def linear_in_cells(fit: Fit, weights: Floats, noun: str, scale: float | None = None) -> Estimates:
    """Return each cell's linear predictors, in turn, from its weights and its offset.

    The weights of slopes come with the `scale` of their variable.
    """
    if not fit.link.classes:
        return combine(fit, weights, noun, scale=scale or 1.0)
    # A cell's chances may be known where no single equation is, so it is judged as a row is.
    count, judge = fit.parameters.count_of_equations, fit.mean_function.estimability
    by_equation = fit.parameters.weights(weights[:, None, None] * np.eye(count)[:, :, None])
    by_equation = by_equation.reshape(len(weights) * count, -1)
    found = combine(fit, by_equation, noun, check=False)
    if judge is None:
        return found
    codes = judge.estimability_codes((scale or 1.0) * weights[:, :-1] @ judge.probes[:-1])
    if scale is None:
        codes += fit.predictor.limit_codes(_by_cell(fit, found.values), by_equation)
    warn_of_unknown(codes, noun)
    return Estimates(*(each + codes.repeat(count) for each in found))


def means_in_cells(fit: Fit, linear: Estimates) -> Estimates:
    """Return each cell's means, in turn: one for each class."""
    eta = _by_cell(fit, linear.values)
    means, jacobian = fit.link.mean(eta), fit.link.jacobian(eta)
    if fit.link.classes and fit.direction is not None:  # a distant point stands for the limit
        means, jacobian = (np.where(np.abs(each) < 1e-20, 0, each) for each in (means, jacobian))
    return Estimates(means.ravel(), _chained(jacobian, linear.gradients))


def slopes_in_cells(fit: Fit, linear: Estimates, slopes: Estimates) -> Estimates:
    """Return the slopes J d of the means, given the slopes d of the linear predictors."""
    eta, moves = _by_cell(fit, linear.values), _by_cell(fit, slopes.values)
    jacobian, bends = fit.link.jacobian(eta), fit.link.jacobian_slope(eta, moves)
    values = _chained(jacobian, np.where(np.isinf(linear.values), 0, slopes.values)[None])[0]
    return Estimates(
        values, _chained(jacobian, slopes.gradients) + _chained(bends, linear.gradients)
    )


def mean_columns(
    covariance: Covariance, linear: Estimates, level: float, noise: float = 0.0
) -> dict[str, Floats]:
    """Return the means with their errors and intervals, which allow for any variance `noise`.

    The interval of a single mean is made on the link's scale, which keeps it in range.
    """
    link, means = covariance.fit.link, means_in_cells(covariance.fit, linear)
    tests = (means if link.classes else linear).tested(covariance)
    ends = tests._replace(errors=np.hypot(tests.errors, noise**0.5)).ends(level)
    low, high = ends.clip(0, 1) if link.classes else link.interval(*ends)
    errors = tests.errors * (1 if link.classes else np.abs(link.jacobian(linear.values).ravel()))
    return {
        "Estimate": means.values,
        "Std. Error": errors,
        **tests.df_column,
        "lwr": low,
        "upr": high,
    }


def _by_cell(fit: Fit, values: Floats) -> Floats:
    return values.reshape(-1, fit.parameters.count_of_equations) if fit.link.classes else values


def _chained(jacobian: Floats, gradients: Floats) -> Floats:
    cells, classes, equations = jacobian.shape
    by_equation = gradients.reshape(len(gradients), cells, equations)
    return np.einsum("rce,kre->krc", jacobian, by_equation).reshape(len(gradients), cells * classes)
