"""The mean function on the cells of a grid, whose rows are weights for the columns."""

import numpy as np

from regress.errors import quietly
from regress.estimators.fit import Fit
from regress.inference.combinations import Estimates, Tests, combine
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats
from regress.margins.axes import terms_reading
from regress.margins.grid import Grid
from regress.margins.hidden_noise import hides_noise


def slopes_in_cells(fit: Fit, linear: Estimates, slopes: Estimates) -> Estimates:
    """Return the slopes J d of the means, given the slopes d of the linear predictors."""
    jacobian = fit.link.jacobian(linear.values).ravel()
    bends = fit.link.jacobian_slope(linear.values, slopes.values).ravel()
    values = jacobian * np.where(np.isinf(linear.values), 0, slopes.values)
    return Estimates(values + 0.0, jacobian * slopes.gradients + bends * linear.gradients)


def mean_columns(
    covariance: Covariance, linear: Estimates, level: float, noise: float = 0.0
) -> dict[str, Floats]:
    """Return the means with their errors and intervals, which allow for any variance `noise`.

    The interval is made on the link's scale, which keeps it in range.
    """
    link, tests = covariance.fit.link, mean_tests(covariance, linear)
    low, high = link.interval(
        *tests._replace(errors=np.hypot(tests.errors, noise**0.5)).ends(level)
    )
    return {
        "Estimate": link.mean(linear.values),
        "Std. Error": tests.errors * np.abs(link.jacobian(linear.values).ravel()),
        **tests.df_column,
        "lwr": low,
        "upr": high,
    }


def mean_tests(covariance: Covariance, means: Estimates) -> Tests:
    """Return some means with their errors, which are NaN if clusters hide the noise in them."""
    if hides_noise(covariance):
        return Tests(means.values, means.values * np.nan, np.nan)
    return means.tested(covariance)


def link_notes(grid: Grid, instead: str = "average_predictions") -> list[str]:
    """Say when a link makes the cells of a grid unlike averages over the rows."""
    fit = grid.fit
    if fit.has_random_effects and not fit.link.is_identity:
        return [
            f"For a group whose effects are zero; {instead}() averages over the groups instead."
        ]
    if fit.direction is None or fit.link.classes:
        return []
    infinite = set(fit.infinite_terms)
    names = [a.name for a in grid.averaged if infinite & {t.label for t in terms_reading(fit, [a])}]
    with quietly():
        at_limit = np.isinf(combine(fit, grid.weights(), "mean").values).any()
    return [
        f"Caution: a level of {' or '.join(names)} is separated, and averaging over it puts a "
        f"mean at its limit, with no slope or error. Use {instead}()."
    ] * bool(names and at_limit)
