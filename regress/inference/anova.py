"""Tests of a model's terms from its triangular factor alone: by sums of squares, or Wald's."""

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
from regress.linalg.arrays import Floats, Ints, quotient
from regress.linalg.solution import Solution
from regress.linalg.sums import as_columns, contribution, contributions, own_directions, qty_for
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
        layout, solution, _ = _sum_coded_solution(fit)
        tested = tested_terms(layout, 3)
        df, sums = contributions(solution, [each.columns for each in tested])
    return _table(fit, [each.label for each in tested], df, sums, _CAR_COLUMNS)


def wald_table(covariance: Covariance, kind: int) -> pd.DataFrame:
    """Return Wald tests of the terms, as car's ``Anova`` makes them with a robust covariance."""
    fit = covariance.fit
    layout, solution, to_effects = fit.layout, fit.solution, None
    if kind == 3:
        layout, solution, to_effects = _sum_coded_solution(fit)
        if to_effects is None and solution is not fit.solution:
            raise RegressError("Wald tests of type 3 need the margins of every interaction.")

    def wald(columns: Ints, absent: Ints | None = None) -> tuple[int, float]:
        directions = own_directions(solution, columns, absent)
        distances = qty_for(solution, columns) @ directions
        turned = directions if to_effects is None else to_effects @ directions
        return len(distances), covariance.wald(turned, distances)

    rows, tested = [], tested_terms(layout, kind)
    for _, columns, absent in tested:
        if kind == 1 or not len(absent):
            rows.append(wald(columns, absent))
        else:  # what the term adds to the test of the terms that contain it
            both, before = wald(np.concatenate([absent, columns])), wald(absent)
            rows.append((both[0] - before[0], both[1] - before[1]))
    df, statistics = as_columns(rows)
    if fit.direction is not None:  # an infinite coefficient leaves the others' columns aliased
        statistics[:] = np.nan
    warn_if_perfect(fit)
    labels = [each.label for each in tested]
    values = np.array([df, *wald_tests(statistics, df, covariance.df)]).T
    if covariance.df == np.inf:
        return table_of(values, labels, ["Df", "Chisq", "Pr(>Chisq)"])
    values = np.vstack([values, [covariance.df, np.nan, np.nan]])
    return table_of(values, [*labels, "Residuals"], ["Df", "F", "Pr(>F)"])


def wald_tests(walds: Floats, counts: Floats, df: float) -> tuple[Floats, Floats]:
    """Return F statistics with their p-values; chi-squared, if `df` is infinite."""
    walds = np.where(counts > 0, walds, np.nan)
    if df == np.inf:
        return walds, chi_squared_p_value(walds, counts)
    statistics = quotient(walds, counts)
    return statistics, f_p_value(statistics, counts, df)


def wald_of_columns(covariance: Covariance, groups: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Return the statistic and the p-value of dropping each group of columns."""
    solution, rows = covariance.fit.solution, []
    for columns in groups:
        directions = own_directions(solution, columns)
        distances = qty_for(solution, columns) @ directions
        finite = not np.isinf(covariance.fit.coefficients[columns]).any()
        rows.append((len(distances), covariance.wald(directions, distances) if finite else np.nan))
    counts, walds = as_columns(rows)
    return wald_tests(walds, counts, covariance.df)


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


def _sum_coded_solution(fit: Fit) -> tuple[Layout, Solution, Floats | None]:
    """Return the solution under sum-to-zero contrasts, and the map to the fit's effects."""
    spec, own = sum_coded(fit), fit.solution
    if spec is fit.spec:
        return fit.layout, own, None
    if (change := change_of_coding(fit.spec, spec)) is None:
        return spec.layout, fit.estimator.solve(Design(spec, fit.sample)).solution, None
    solution = own.regress(change)
    return spec.layout, solution, own.triangle @ change[:-1, solution.kept] @ solution.inverse
