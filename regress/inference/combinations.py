"""Functions of the coefficients, with their errors: the one delta method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regress.errors import counted, warn
from regress.estimators.fit import Fit
from regress.inference.covariance import Covariance
from regress.inference.level_errors import with_levels
from regress.linalg.arrays import Floats, quotient
from regress.tails import is_infinite, t_multiplier, t_p_value


class Tests(NamedTuple):
    """Some values with their errors, from which come Wald's tests against zero, and intervals."""

    values: Floats
    errors: Floats
    df: Floats | float
    is_void: bool = False  # the errors are only rounding
    roots: Floats | None = None  # of likelihood ratios, in place of Wald's statistics

    @property
    def statistics(self) -> Floats:
        """t, or z."""
        if self.roots is not None:
            return self.roots
        return quotient(self.values, np.nan if self.is_void else self.errors)

    @property
    def p_values(self) -> Floats:
        """The two-sided p-values."""
        return t_p_value(self.statistics, self.df)

    @property
    def df_column(self) -> dict[str, Floats]:
        """The column that a table gains if the df vary by row."""
        return {"df": self.df} if isinstance(self.df, np.ndarray) else {}

    @property
    def columns(self) -> dict[str, Floats]:
        """R's table of coefficients, by its headings."""
        letter, statistics = "z" if is_infinite(self.df) else "t", self.statistics
        return {
            "Estimate": self.values,
            "Std. Error": self.errors,
            **self.df_column,
            f"{letter} value": statistics,
            f"Pr(>|{letter}|)": t_p_value(statistics, self.df),
        }

    def ends(self, level: float) -> Floats:
        """Return the lower ends of the intervals, and the upper."""
        margins = t_multiplier(level, self.df) * self.errors
        return np.array([self.values - margins, self.values + margins])


class Estimates(NamedTuple):
    """Some values, and their gradients in the coordinates: NaN, where a value is not finite."""

    values: Floats
    gradients: Floats  # coordinates by values; and then any absorbed effects that they depend on

    @classmethod
    def joined(cls, fit: Fit, parts: Sequence["Estimates"]) -> "Estimates":
        """Return some estimates, one after another."""
        none = cls(np.empty(0), np.empty((fit.estimates.rank, 0)))
        values, gradients = zip(none, *parts, strict=True)
        height = max(map(len, gradients))
        padded = [np.vstack([g, np.zeros((height - len(g), g.shape[1]))]) for g in gradients]
        return cls(np.concatenate(values), np.hstack(padded))

    def without_errors(self) -> "Estimates":
        """Return the values alone."""
        return self._replace(gradients=self.gradients * np.nan)

    def tested(self, covariance: Covariance) -> Tests:
        """Return the values with their standard errors and degrees of freedom."""
        gradients = self.gradients
        if len(gradients) > covariance.fit.estimates.rank:
            covariance, gradients = with_levels(covariance, gradients)
        errors, df = covariance.errors_of(gradients), covariance.df_of(gradients)
        if covariance.fit.direction is not None:  # what only separated rows inform has no error
            errors = np.where(errors > 0, errors, np.nan)
        return Tests(self.values, errors, df, covariance.fit.is_perfect)


def combine(
    fit: Fit,
    weights: Floats,
    noun: str,
    *,
    conventional: bool = False,
    scale: float = 1.0,
    check: bool = True,
) -> Estimates:
    """Return combinations of the coefficients, each a row of `weights` followed by a constant.

    What the fit cannot estimate is NaN, with a warning that calls it a `noun`; but with
    `conventional`, aliased coefficients are zero, unless the fit leaves them `unidentified`.
    `scale` turns the weights into the columns' units. With `check` off, the caller judges
    estimability.
    """
    estimates = fit.estimates
    shifted = weights[:, :-1]
    constants = weights[:, -1]
    if estimates.intercept:
        shifted = shifted - np.outer(weights[:, 0], estimates.shift[:-1])
        constants = constants + weights[:, 0] * estimates.shift[-1]
    kept = shifted[:, estimates.kept]
    values = kept @ estimates.shifted_coefficients + constants
    gradients = estimates.shifted_root.T @ kept.T
    if check and (estimability := fit.estimability) is not None:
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


def warn_if_perfect(fit: Fit) -> bool:
    """Warn when the residuals are no more than rounding error, as tests then mean nothing."""
    if perfect := fit.is_perfect:
        warn("the fit is essentially perfect: its errors are only rounding, and it has no tests.")
    return perfect
