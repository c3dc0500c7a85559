"""Tests of a model's terms without its rows: by sums of squares, or Wald's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.build import Design
from regress.design.layout import INTERCEPT, Layout
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.combinations import warn_if_perfect
from regress.inference.covariance import Covariance
from regress.inference.recoding import change_of_coding, sum_coded
from regress.labels import table_of
from regress.linalg.arrays import Floats, Ints, quotient, triangle_of
from regress.linalg.coefficients import Coefficients
from regress.linalg.solution import Solution
from regress.linalg.sums import as_columns, contribution, contributions, own_directions
from regress.tails import chi_squared_p_value, f_p_value, f_tests

_COLUMNS = ["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]
_CAR_COLUMNS = ["Sum Sq", "Df", "F value", "Pr(>F)"]


class Tested(NamedTuple):
    """A term's columns, and those of the terms that are left out while it is tested."""

    label: str
    columns: Ints
    absent: Ints


def tested_terms(layout: Layout, kind: int) -> list[Tested]:
    """Return what each test of type 1, 2 or 3 compares."""
    none = np.arange(0)
    if kind == 1:
        return [
            Tested(t.label, t.columns, np.arange(t.stop, len(layout.names))) for t in layout.terms
        ]
    if kind == 3:
        intercept = [Tested(INTERCEPT, np.arange(1), none)] * layout.intercept
        return [*intercept, *(Tested(term.label, term.columns, none) for term in layout.terms)]
    interactions = [(set(term.term), term.columns) for term in layout.terms if len(term.term) > 1]
    return [
        Tested(
            term.label,
            term.columns,
            np.concatenate([none, *(at for keys, at in interactions if keys > set(term.term))]),
        )
        for term in layout.terms
    ]


def sums_of_squares_table(fit: Fit, kind: int) -> pd.DataFrame:
    """Return R's sequential table, or car's of type 2 or 3."""
    fit.need("least squares", "a table of sums of squares")
    solution, terms = fit.solution, fit.layout.terms
    if kind == 1:
        owners = np.searchsorted([term.start for term in terms], solution.kept, side="right")
        df: Any = np.bincount(owners, minlength=len(terms) + 1)[1:]
        sums: Any = np.bincount(owners, solution.qty**2, len(terms) + 1)[1:]
        labels = [term.label for term, count in zip(terms, df.tolist(), strict=True) if count]
        return _table(fit, labels, df[df > 0], sums[df > 0], _COLUMNS)
    if kind == 2:
        tested = tested_terms(fit.layout, 2)
        df, sums = as_columns(
            [contribution(solution, each.columns, each.absent) for each in tested]
        )
        sums[df == 0] = np.nan
    else:
        layout, solution = _sum_coded_solution(fit)
        tested = tested_terms(layout, 3)
        df, sums = contributions(solution, [each.columns for each in tested])
    return _table(fit, [each.label for each in tested], df, sums, _CAR_COLUMNS)


def wald_table(covariance: Covariance, kind: int) -> pd.DataFrame:
    """Return Wald tests of the terms, as car's ``Anova`` makes them with a robust covariance."""
    fit = covariance.fit
    layout, estimates, to_fitted = fit.layout, fit.estimates, None
    if kind == 3:
        layout, estimates, to_fitted = _sum_coded_estimates(fit)
    rows, tested = [], tested_terms(layout, kind)
    for _, *groups in tested:
        columns, absent = map(fit.parameters.of_columns, groups)
        found = _wald(covariance, estimates, to_fitted, columns, absent)
        if kind == 2 and len(absent):  # what the term adds to the test of the terms that contain it
            both, before = (
                _wald(covariance, estimates, to_fitted, at)
                for at in (np.append(absent, columns), absent)
            )
            found = both[0] - before[0], both[1] - before[1], found[2]
        rows.append(found)
    counts, walds, df = np.array(rows, float).reshape(-1, 3).T
    if fit.direction is not None:  # an infinite coefficient leaves the others' columns aliased
        walds[:] = np.nan
    warn_if_perfect(fit)
    labels, tests = [each.label for each in tested], _wald_tests(covariance, walds, counts, df)
    values = np.array([counts, *tests.values()]).T
    if covariance.has_varying_df:
        return table_of(values, labels, ["NumDF", *tests])
    if covariance.is_normal:
        return table_of(values, labels, ["Df", *tests])
    values = np.vstack([values, [covariance.joint_df(values), np.nan, np.nan]])
    return table_of(values, [*labels, "Residuals"], ["Df", "F", "Pr(>F)"])


def wald_of_columns(covariance: Covariance, groups: Sequence[Ints]) -> dict[str, Floats]:
    """Return the columns of a table that tests dropping each group of columns, by heading."""
    fit = covariance.fit
    places = [fit.parameters.of_columns(columns) for columns in groups]
    rows = [_wald(covariance, fit.estimates, None, at) for at in places]
    counts, walds, df = np.array(rows, float).reshape(-1, 3).T
    walds[[np.isinf(fit.coefficients[at]).any() for at in places]] = np.nan
    return _wald_tests(covariance, walds, counts, df)


def _wald(
    covariance: Covariance,
    estimates: Coefficients,
    to_fitted: Floats | None,
    tested: Ints,
    absent: Ints | None = None,
) -> tuple[int, float, float]:
    """Return the rank, chi-squared and denominator df.

    If the `estimates` are recoded, `to_fitted` maps their coordinates to the fit's.
    """
    directions = own_directions(estimates, tested, absent)
    distances, written = estimates.coordinates(tested) @ directions, directions
    if covariance.has_varying_df:  # a joint df depends on the basis: take the tested coefficients
        own = estimates.root[np.isin(estimates.kept, tested)].T
        shares = directions.T @ own
        if 0 < len(shares) < len(shares.T):  # other terms alias a part: keep the principal axes
            shares = triangle_of(np.asfortranarray(shares.T)).T
        written = directions @ shares if len(shares) else directions
    if to_fitted is not None:
        directions, written = to_fitted @ directions, to_fitted @ written
        if covariance.has_varying_df:
            written = _as_fitted(covariance.fit.estimates, written, tested)
    return len(distances), covariance.wald(directions, distances), covariance.joint_df(written)


def _as_fitted(estimates: Coefficients, combinations: Floats, tested: Ints) -> Floats:
    """Restate a hypothesis so that each part has one of the fit's own tested coefficients.

    Under treatment contrasts, the parts are then differences from the first level, as lmerTest's.
    """
    weights = np.linalg.lstsq(estimates.root.T, combinations, rcond=None)[0]
    own = weights[np.isin(estimates.kept, tested)]
    if own.size and len(own) == len(own.T) == np.linalg.matrix_rank(own):
        return combinations @ np.linalg.inv(own)
    return combinations


def _wald_tests(
    covariance: Covariance, walds: Floats, counts: Floats, df: Floats
) -> dict[str, Floats]:
    walds = np.where(counts > 0, walds, np.nan)
    if covariance.is_normal:
        return {"Chisq": walds, "Pr(>Chisq)": chi_squared_p_value(walds, counts)}
    statistics, own = quotient(walds, counts), {"DenDF": df} if covariance.has_varying_df else {}
    return own | {"F value": statistics, "Pr(>F)": f_p_value(statistics, counts, df)}


def _table(fit: Fit, labels: list[str], df: Any, sums: Any, names: Sequence[str]) -> pd.DataFrame:
    df, sums = np.append(df, fit.df_residual), np.append(sums, fit.deviance)
    variance = np.nan if warn_if_perfect(fit) else fit.dispersion
    statistics, p_values = f_tests(sums, df, variance, fit.df_residual)
    statistics[-1] = p_values[-1] = np.nan
    columns = {
        "Df": df,
        "Sum Sq": sums,
        "Mean Sq": quotient(sums, df),
        "F value": statistics,
        "Pr(>F)": p_values,
    }
    values = np.array([columns[name] for name in names]).T
    return table_of(values, [*labels, "Residuals"], names)


def _sum_coded_solution(fit: Fit) -> tuple[Layout, Solution]:
    """Return the solution under sum-to-zero contrasts."""
    if (spec := sum_coded(fit)) is fit.spec:
        return fit.layout, fit.solution
    if (change := change_of_coding(fit.spec, spec)) is None:
        return spec.layout, fit.estimator.solve(Design(spec, fit.sample)).solution
    return spec.layout, fit.solution.regress(change)


def _sum_coded_estimates(fit: Fit) -> tuple[Layout, Coefficients, Floats | None]:
    """Return the estimates under sum-to-zero contrasts, and any map to the fit's coordinates."""
    spec, own = sum_coded(fit), fit.estimates
    if spec is fit.spec:
        return fit.layout, own, None
    if (change := change_of_coding(fit.spec, spec)) is None:
        raise RegressError("Wald tests of type 3 need the margins of every interaction.")
    if isinstance(own, Solution):  # which follows any dependences among the columns
        new = own.regress(change)
        return spec.layout, new, own.triangle @ change[:-1, new.kept] @ new.inverse
    both = own.padded(np.column_stack([own.coefficients, own.root]), extra=1)
    placed = fit.parameters.by_column(both)[:-1].reshape(len(change) - 1, -1)
    moved = np.vstack([np.linalg.solve(change[:-1], placed), placed[:1]])
    by_equation = moved.reshape(len(change), -1, both.shape[1]).T
    both = fit.parameters.weights(by_equation).T[:-1]
    values = np.where(own.aliased, np.nan, both[:, 0])
    return spec.layout, Coefficients.of(values, both[own.kept, 1:]), None
