"""The covariance of the coefficients: classical, sandwich, or supplied."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from regress.errors import RegressError, warn
from regress.estimators.fit import Fit, Meat
from regress.estimators.freedom import Freedom, Satterthwaite, df_of, joint_df, joint_scale
from regress.estimators.membership import Cells, terms_within
from regress.inference.clusters import Cluster
from regress.inference.frequencies import refuse_counts
from regress.inference.panels import OverTime
from regress.inference.sandwich import HC_POWERS, Heteroscedastic, NeweyWest, Regression, Sandwich
from regress.linalg.arrays import Floats, solve_triangle, triangle_of
from regress.options import one_of
from regress.tails import Significance, is_infinite

CovarianceName: TypeAlias = Literal["classical", "HC0", "HC1", "HC2", "HC3"]
CovarianceKind: TypeAlias = CovarianceName | Sandwich | Floats | pd.DataFrame | None

_SINGULAR = 1e-11
_ELSEWHERE = {
    "hac": "rg.newey_west(lags=...)", "neweywest": "rg.newey_west(lags=...)",
    "nw": 'rg.newey_west(lags=...), with by="unit" and time="column" in a panel',
    "arellano": 'rg.cluster("unit")', "scc": 'rg.driscoll_kraay(time="column")',
    "dk": 'rg.driscoll_kraay(time="column")', "driscollkraay": 'rg.driscoll_kraay(time="column")',
    "twoway": 'rg.cluster("one", "other")', "cr2": 'rg.cluster("column", type="CR2")',
    "cr3": 'rg.cluster("column", type="CR3")', "crv3": 'rg.cluster("column", type="CR3")',
    "cluster": 'rg.cluster("column")', "crv1": 'rg.cluster("column")',
    "robust": '"HC1" or "HC3"', "hetero": '"HC1"', "white": '"HC0"', "iid": '"classical"',
    "nonrobust": '"classical"',
}  # fmt: skip
_OVER_TIME = {
    "nw": "newey_west", "neweywest": "newey_west",
    "dk": "driscoll_kraay", "driscollkraay": "driscoll_kraay",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance, held as that of the coordinates (the *meat*), where it is well conditioned."""

    fit: Fit
    meat: Meat | None = None  # None for the classical: the dispersion times the identity

    @property
    def freedom(self) -> Freedom:
        """The degrees of freedom for tests."""
        return self.fit.df_tests if self.meat is None else self.meat.df

    @property
    def is_normal(self) -> bool:
        """Whether tests are z and chi-squared."""
        return is_infinite(self.freedom)

    @property
    def has_varying_df(self) -> bool:
        """Whether the degrees of freedom depend on what is tested."""
        return isinstance(self.freedom, Satterthwaite)

    def df_of(self, combinations: Floats) -> Floats | float:
        """Return the df of some combinations of the coordinates, one to a column."""
        return df_of(self.freedom, combinations)

    def joint_df(self, combinations: Floats) -> float:
        """Return the denominator df of a test of them all."""
        return joint_df(self.freedom, combinations)

    @property
    def coefficient_df(self) -> Floats | float:
        """The df of each coefficient."""
        estimates = self.fit.estimates
        if not isinstance(freedom := self.freedom, Satterthwaite):
            return freedom
        return estimates.padded(freedom.of(estimates.root.T / estimates.unscaled_errors), np.nan)

    @property
    def title(self) -> str:
        """What kind of errors these are."""
        return "classical" if self.meat is None else self.meat.title

    @property
    def short_title(self) -> str:
        """The same in a word or two, for a cell of a table."""
        return "classical" if self.meat is None else self.meat.short_title

    @property
    def sandwich(self) -> Sandwich | None:
        """The way in which it was estimated, to apply to other regressions on the same rows."""
        return self.meat and self.meat.choice

    @cached_property
    def terms_within(self) -> Sequence[str]:
        """The terms each of whose cells lies within one cluster. A file records the answer."""
        if self.meat and self.meat.terms_within is not None:
            return self.meat.terms_within
        clusters = self.sandwich.clusters if self.sandwich else ()
        return terms_within(self.fit.design, clusters) if clusters else ()

    @property
    def of_coordinates(self) -> Meat | float:
        """What `errors_of` needs: the meat, or the dispersion."""
        return self.meat or float(self.fit.dispersion)

    @property
    def matrix(self) -> Floats:
        """The covariance of the coefficients, with NaN for those that have none."""
        estimates = self.fit.estimates
        if self.meat is None or (matrix := self.meat.given) is None:
            matrix = self.spread(estimates.root.T)
            matrix = (matrix + matrix.T) / 2
        if self.meat is not None and self.meat.floor:
            self.errors_of(estimates.root.T)  # for its warnings
        if estimates.rank == estimates.width and self.fit.direction is None:
            return matrix.copy()
        known = np.where(np.isfinite(self.fit.coefficients), 1, np.nan)
        return estimates.padded(estimates.padded(matrix).T) * known * known[:, None]

    @property
    def errors(self) -> Floats:
        """The standard error of each coefficient, or NaN."""
        estimates = self.fit.estimates
        if self.meat is None:
            errors = math.sqrt(self.fit.dispersion) * estimates.unscaled_errors
        elif self.meat.given is None:
            scales = estimates.unscaled_errors
            errors = self.errors_of(estimates.root.T / scales) * scales
        else:
            errors = np.sqrt(self.meat.given.diagonal())
        if estimates.rank == estimates.width and self.fit.direction is None:
            return errors
        return np.where(np.isfinite(self.fit.coefficients), estimates.padded(errors), np.nan)

    def errors_of(self, combinations: Floats) -> Floats:
        """Return the standard errors of some combinations of the coordinates, one to a column."""
        return errors_of(combinations, self.of_coordinates)

    def spread(self, combinations: Floats) -> Floats:
        """Return the covariance of some combinations of the coordinates, one to a column."""
        if self.meat is None:
            return self.fit.dispersion * (combinations.T @ combinations)
        return combinations.T @ self.meat.matrix @ combinations

    def wald(self, directions: Floats, distances: Floats) -> float:
        """Return chi-squared for orthonormal combinations, at `distances` from their null values.

        It is NaN if their covariance is singular, as when they outnumber the clusters.
        """
        if self.fit.is_perfect:
            return math.nan
        if self.meat is None:
            return float(distances @ distances) / (self.fit.dispersion or math.nan)
        wald = quadratic_form(distances, self.spread(directions), self.meat.floor)
        return wald * joint_scale(self.freedom, directions)

    def test(self, combinations: Floats, distances: Floats) -> Significance:
        """Make Wald's test of independent combinations, at `distances` from their null values."""
        triangle = triangle_of(combinations.copy())
        both = solve_triangle(
            triangle, np.column_stack([distances, combinations.T]), transposed=True
        )
        wald = self.wald(both[:, 1:].T, both[:, 0])
        return Significance.of_wald(wald, len(distances), self.joint_df(combinations))


def covariance_of(fit: Fit, kind: CovarianceKind = None) -> Covariance:
    """Return the covariance that a ``vcov=`` option asks for; None is the model's own."""
    fit.need("errors", "a standard error")
    if kind is None:
        return Covariance(fit, fit.meat)
    sandwich = sandwich_of(kind)
    if sandwich is None:
        return Covariance(fit, None if isinstance(kind, str) else _supplied(fit, kind))
    fit.need("scores", "a robust covariance")
    own = fit.meat and fit.meat.choice
    if own and sandwich.is_repeatable and own.is_repeatable and own.options() == sandwich.options():
        return Covariance(fit, fit.meat)
    if not sandwich.names_units:
        refuse_counts(fit, "a robust covariance", 'vcov=rg.cluster("id")')
    meat = sandwich.estimate(Regression.of(fit))
    if not fit.df_residual:  # the residuals are zero, and say nothing of the variance
        meat = meat._replace(matrix=meat.matrix * math.nan)
    return Covariance(fit, meat)


def with_covariance(fit: Fit, kind: CovarianceKind) -> Fit:
    """Return a fit with a covariance of its own."""
    meat = covariance_of(fit, kind).meat
    return fit if meat is fit.meat else replace(fit, meat=meat)


def repeated_choice(meat: Meat | None, same_data: bool) -> Sandwich | None:
    """Return the ``vcov=`` that gives a refit the same kind of covariance."""
    if meat is None or (meat.choice and (same_data or meat.choice.is_repeatable)):
        return meat and meat.choice
    raise RegressError(
        f"the model's errors ({meat.title}) cannot be carried over to another fit. Pass vcov= "
        'again, or go on from fit.update(vcov="classical").'
    )


def sandwich_of(kind: object) -> Sandwich | None:
    """Return the sandwich that an option names; None for "classical", a matrix or nothing."""
    if not isinstance(kind, str):
        return kind if isinstance(kind, Sandwich) else None
    if instead := _our_spelling(kind):
        raise RegressError(f"there is no vcov={kind!r}. Write vcov={instead}.")
    is_misspelt = kind.lower().startswith(("hc", "class"))
    cures = {} if is_misspelt else {"": 'To cluster, write rg.cluster("column").'}
    named = one_of("vcov", kind, ("classical", *HC_POWERS), cures)
    return None if named == "classical" else Heteroscedastic(named)


def _our_spelling(kind: str) -> str | None:
    """Translate another tool's name, or a formula of fixest's such as ``NW(2) ~ firm + year``."""
    left, tilde, right = kind.partition("~")
    name, _, lags = re.sub(r"[-_\s)]", "", left.lower()).partition("(")
    columns = [f'"{each.strip()}"'.replace("^", ":") for each in right.split("+")]
    if tilde and name in ("", "cluster", "twoway"):
        return f"rg.cluster({', '.join(columns)})"
    if tilde and (function := _OVER_TIME.get(name)):
        unit = [f"by={each}" for each in columns[:-1] if function == "newey_west"]
        return f"rg.{function}({', '.join(filter(None, [lags, *unit, f'time={columns[-1]}']))})"
    return _ELSEWHERE.get(name)


def sandwich_from(options: Mapping[str, Any]) -> Sandwich:
    """Undo `Sandwich.options`."""
    if options["kind"] == "cluster":
        groups = (each if isinstance(each, str) else Cells(each) for each in options["groups"])
        return Cluster(tuple(groups), options["fix"], options["type"])
    if "time" in options:
        return OverTime(**options)
    return NeweyWest(options["lags"]) if "lags" in options else Heteroscedastic(options["kind"])


def errors_of(combinations: Floats, meat: Meat | float) -> Floats:
    """Return the root of c' meat c for each column c. A number stands for that times the identity.

    A variance that is negative, or zero but for rounding, has no root, and no test rests on it.
    """
    lengths = np.einsum("ij,ij->j", combinations, combinations)
    if isinstance(meat, float):
        return np.sqrt(meat * lengths)
    variances = np.einsum("ij,ij->j", combinations, meat.matrix @ combinations)
    sizes = np.sqrt(np.abs(meat.matrix.diagonal())) @ np.abs(combinations)
    rounding = meat.floor * lengths + 1e-14 * sizes**2 * bool(meat.floor)
    if (void := variances < rounding).any():
        _warn_of_void(meat, negative=bool((variances < -rounding).any()))
    return np.sqrt(np.where(void, np.nan, variances))


def quadratic_form(vector: Floats, covariance: Floats, floor: float) -> float:
    """Return v' inv(covariance) v, or NaN if the covariance is singular."""
    if not (len(vector) and np.isfinite(covariance).all()):
        return math.nan if len(vector) else 0.0
    values, vectors = np.linalg.eigh(covariance)
    if not values[0] > max(_SINGULAR * values[-1], floor):
        return math.nan
    return float(((vector @ vectors) ** 2 / values).sum())


def _warn_of_void(meat: Meat, negative: bool) -> None:
    if negative:
        cause = "negative. With clusters, cluster(..., fix=True) sets negative eigenvalues to zero"
    else:
        cause = "zero, as when a term is constant within too few clusters, or fits its rows exactly"
    warn(f"some standard errors ({meat.title}) are NaN, because their variance is {cause}.")


def _supplied(fit: Fit, kind: object) -> Meat:
    estimates, names = fit.estimates, list(fit.names)
    kept = [names[i] for i in estimates.kept]
    try:
        if isinstance(kind, pd.DataFrame) and not isinstance(kind.index, pd.RangeIndex):
            in_order = kind.index.tolist() == kind.columns.tolist() == names
            kind = kind if in_order else kind.loc[kept, kept]
        matrix = np.array(kind, dtype=float)
    except (KeyError, TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape == (estimates.width,) * 2:
        matrix = matrix[np.ix_(estimates.kept, estimates.kept)]
    if matrix.shape != (estimates.rank,) * 2 or not np.isfinite(matrix).all():
        raise RegressError(
            'vcov must be "classical", "HC0" to "HC3", cluster(...), newey_west(...), or a finite '
            f"{estimates.rank} by {estimates.rank} matrix for the model's coefficients."
        )
    scale = np.sqrt(np.abs(matrix.diagonal()))
    lopsided = np.abs(matrix - matrix.T) > 1e-6 * np.outer(scale, scale)
    if (matrix.diagonal() < 0).any() or lopsided.any():
        raise RegressError("a vcov matrix must be symmetric, with no negative variance.")
    factor = estimates.to_coordinates()
    return Meat(
        factor @ matrix @ factor.T, fit.df_tests, "from a supplied matrix", "supplied", given=matrix
    )
