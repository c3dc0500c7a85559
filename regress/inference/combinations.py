"""Functions of the coefficients, with their errors: the one delta method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regress.errors import counted, warn
from regress.estimators.fit import Fit
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats, quotient
from regress.tails import t_multiplier, t_p_value


class Estimates(NamedTuple):
    """Some values, and how each moves with the effects. One that is not finite has no gradient."""

    values: Floats
    gradients: Floats  # rank by values

    def errors(self, covariance: Covariance) -> Floats:
        """Return the standard errors."""
        return covariance.errors_of(self.gradients)


def combine(
    fit: Fit, weights: Floats, noun: str, *, conventional: bool = False, scale: float = 1.0
) -> Estimates:
    """Return combinations of the coefficients, each a row of `weights` followed by a constant.

    What the fit cannot estimate is NaN, with a warning that calls it a `noun`; but with
    `conventional`, aliased coefficients are zero, unless the fit leaves them `unidentified`.
    `scale` turns the weights into the columns' units.
    """
    solution = fit.solution
    shifted = weights[:, :-1]
    constants = weights[:, -1]
    if solution.intercept:
        shifted = shifted - np.outer(weights[:, 0], solution.shift[:-1])
        constants = constants + weights[:, 0] * solution.shift[-1]
    kept = shifted[:, solution.kept]
    values = kept @ solution.shifted_coefficients + constants
    gradients = solution.inverse.T @ kept.T
    if (estimability := fit.estimability) is not None:
        probed = shifted @ estimability.probes[:-1]
        if conventional:  # the weights are in any units, so bring them to those of a row
            sizes = np.abs(shifted) / np.where(estimability.sizes > 0, estimability.sizes, 1)
            probed /= np.maximum(sizes.max(axis=1, keepdims=True), 1e-300)
        codes = estimability.estimability_codes(scale * probed, conventional)
        if conventional and fit.unidentified is not None:
            tied = weights[:, :-1][:, fit.unidentified].any(axis=1)
            codes[tied] = estimability.estimability_codes(scale * probed[tied])
        warn_of_unknown(codes, noun)
        values += codes
        gradients[:, codes != 0] = np.nan
    return Estimates(values, gradients)


def warn_of_unknown(codes: Floats, noun: str) -> None:
    """Warn of the estimates that a fit cannot make."""
    if count := int(np.isnan(codes).sum()):
        warn(
            f"the fit has aliased coefficients or effects, and cannot estimate "
            f"{counted(count, noun)}, given as NaN."
        )


def test_headings(covariance: Covariance) -> Sequence[str]:
    """Return R's headings for the columns of `with_p_values`."""
    letter = "z" if covariance.df == np.inf else "t"
    return "Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"


def with_p_values(
    covariance: Covariance, values: Floats, errors: Floats, quiet: bool = False
) -> Floats:
    """Return a row of estimate, standard error, statistic and p-value for each value."""
    statistics = quotient(values, errors)
    if covariance.fit.is_perfect if quiet else warn_if_perfect(covariance.fit):
        statistics *= np.nan
    return np.array([values, errors, statistics, t_p_value(statistics, covariance.df)]).T


def interval_ends(covariance: Covariance, values: Floats, errors: Floats, level: float) -> Floats:
    """Return the lower and upper ends of Wald intervals, as two columns."""
    reach = t_multiplier(level, covariance.df) * errors
    return np.array([values - reach, values + reach]).T


def warn_if_perfect(fit: Fit) -> bool:
    """Warn when the residuals are no more than rounding error, as tests then mean nothing."""
    if perfect := fit.is_perfect:
        warn("the fit is essentially perfect: its errors are only rounding, and it has no tests.")
    return perfect
