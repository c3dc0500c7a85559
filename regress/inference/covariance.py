"""The covariance of the coefficients: classical, sandwich, or supplied."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from regress.errors import RegressError
from regress.fit import Fit
from regress.inference.sandwich import HC_POWERS, Estimator, Heteroscedastic, Regression
from regress.linalg.arrays import Floats, solve_triangle, triangle_of
from regress.options import one_of

CovarianceKind: TypeAlias = str | Estimator | Floats | pd.DataFrame | None

_SINGULAR = 1e-11


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance, held as that of the effects (the *meat*), where it is well conditioned."""

    fit: Fit
    df: int  # for t and F tests
    meat: Floats | None = None  # None for the classical: the error variance times the identity
    title: str = "classical"
    given: Floats | None = None
    estimator: Estimator | None = None

    @cached_property
    def matrix(self) -> Floats:
        """The covariance of the coefficients that are not aliased."""
        if self.given is not None:
            return self.given
        matrix = self.spread(self.fit.solution.root)
        return (matrix + matrix.T) / 2

    @property
    def errors(self) -> Floats:
        """The standard errors of the coefficients that are not aliased."""
        if self.meat is None:
            return math.sqrt(self.fit.variance) * self.fit.solution.unscaled_errors
        variances = (
            self.variances(self.fit.solution.root.T)
            if self.given is None
            else self.given.diagonal()
        )
        return root_of(variances)

    def spread(self, combinations: Floats) -> Floats:
        """Return the covariance of some combinations of the effects, one to a row."""
        if self.meat is None:
            return self.fit.variance * (combinations @ combinations.T)
        return combinations @ self.meat @ combinations.T

    def variances(self, combinations: Floats) -> Floats:
        """Return the variances of some combinations of the effects, one to a column."""
        return variances_of(combinations, self.fit.variance if self.meat is None else self.meat)

    def wald(self, combinations: Floats, distances: Floats) -> float:
        """Return chi-squared for combinations of effects (rows) that are off by `distances`.

        It is NaN if their covariance is singular, as when they outnumber the clusters.
        """
        triangle = triangle_of(combinations.T.copy())
        orthonormal = solve_triangle(
            triangle, np.column_stack([distances, combinations]), transposed=True
        )
        return quadratic_form(orthonormal[:, 0], self.spread(orthonormal[:, 1:]))


def covariance_of(fit: Fit, kind: CovarianceKind) -> Covariance:
    """Return the covariance that a ``vcov=`` option asks for."""
    if kind is None or isinstance(kind, str):
        if kind is None or one_of("vcov", kind, ("classical", *HC_POWERS)) == "classical":
            return Covariance(fit, fit.df_residual)
        kind = Heteroscedastic(kind)
    if not isinstance(kind, Estimator):
        return _supplied(fit, kind)
    df, meat, title = kind.estimate(Regression(fit.sample, fit.scoring))
    return Covariance(fit, df, meat if fit.df_residual else meat * math.nan, title, estimator=kind)


def variances_of(combinations: Floats, meat: Floats | float) -> Floats:
    """Return c' meat c for each column c, where a number stands for that times the identity."""
    if isinstance(meat, float):
        return meat * np.einsum("ij,ij->j", combinations, combinations)
    return np.einsum("ij,ij->j", combinations, meat @ combinations)


def quadratic_form(vector: Floats, covariance: Floats) -> float:
    """Return v' inv(covariance) v, or NaN if the covariance is singular."""
    if not np.isfinite(covariance).all():
        return math.nan
    values, vectors = np.linalg.eigh(covariance)
    if not values[0] > _SINGULAR * values[-1]:
        return math.nan
    return float(((vector @ vectors) ** 2 / values).sum())


def root_of(variances: Floats) -> Floats:
    """Return standard errors. Two-way clustering can give a negative variance, which has none."""
    return np.sqrt(np.where(variances < 0, np.nan, variances))


def _supplied(fit: Fit, kind: object) -> Covariance:
    solution, names = fit.solution, fit.layout.names
    kept = [names[i] for i in solution.kept]
    try:
        if isinstance(kind, pd.DataFrame) and not isinstance(kind.index, pd.RangeIndex):
            kind = (
                kind
                if kind.index.tolist() == kind.columns.tolist() == names
                else kind.loc[kept, kept]
            )
        matrix = np.array(kind, dtype=float)
    except (KeyError, TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape == (solution.width,) * 2:
        matrix = matrix[np.ix_(solution.kept, solution.kept)]
    if matrix.shape != (solution.rank,) * 2 or not np.isfinite(matrix).all():
        raise RegressError(
            'vcov must be "classical", "HC0" to "HC3", cluster(...), newey_west(...), or a finite '
            f"{solution.rank} by {solution.rank} matrix for the model's coefficients."
        )
    scale = np.sqrt(np.abs(matrix.diagonal()))
    if (matrix.diagonal() < 0).any() or (
        np.abs(matrix - matrix.T) > 1e-6 * np.outer(scale, scale)
    ).any():
        raise RegressError("a vcov matrix must be symmetric, with no negative variance.")
    factor = solution.augmented(shifted=False)[:-1, solution.kept]
    return Covariance(
        fit, fit.df_residual, factor @ matrix @ factor.T, "from a supplied matrix", matrix
    )
