"""Analysis of variance of one model, from its triangular factor alone."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from regress.design.contrasts import SUM
from regress.design.layout import INTERCEPT, Layout, Variable, lay_out
from regress.design.matrix import ModelMatrix
from regress.fit import Fit, solve_layout
from regress.inference.tails import f_p_value, quotient
from regress.labels import table_of
from regress.linalg.arrays import Floats, Ints
from regress.linalg.solution import Solution
from regress.linalg.sums import as_columns, contribution, contributions

_COLUMNS = ["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]
_CAR_COLUMNS = ["Sum Sq", "Df", "F value", "Pr(>F)"]


def sequential_table(fit: Fit) -> pd.DataFrame:
    """Return Type I sums of squares: what each term adds to those before it."""
    solution, terms = fit.solution, fit.layout.terms
    owners = np.searchsorted([term.start for term in terms], solution.kept, side="right")
    df = np.bincount(owners, minlength=len(terms) + 1)[1:]
    sums = np.bincount(owners, solution.effects**2, len(terms) + 1)[1:]
    labels = [term.label for term, count in zip(terms, df.tolist(), strict=True) if count]
    return _table(fit, labels, df[df > 0], sums[df > 0], _COLUMNS)


def type_2_table(fit: Fit) -> pd.DataFrame:
    """Return Type II sums of squares: what each term adds to all that do not contain it."""
    terms, added = fit.layout.terms, []
    interactions = [(set(term.term), term.columns) for term in terms if len(term.term) > 1]
    for term in terms:
        relatives = [columns for keys, columns in interactions if keys > set(term.term)]
        added.append(
            contribution(fit.solution, term.columns, np.concatenate([term.columns[:0], *relatives]))
        )
    df, sums = as_columns(added)
    return _table(
        fit, [term.label for term in terms], df, np.where(df > 0, sums, np.nan), _CAR_COLUMNS
    )


def type_3_table(fit: Fit) -> pd.DataFrame:
    """Return Type III sums of squares: what each term adds to all others, coded sum-to-zero."""
    layout, solution = _sum_coded(fit)
    blocks: dict[str, Ints] = {INTERCEPT: np.arange(1)} if layout.intercept else {}
    blocks |= {term.label: term.columns for term in layout.terms}
    df, sums = contributions(solution, list(blocks.values()))
    return _table(fit, list(blocks), df, sums, _CAR_COLUMNS)


def f_tests(sums: Any, df: Any, variance: Any, df_residual: Any) -> tuple[Floats, Floats]:
    """Return F statistics and p-values, which are NaN where `df` is zero."""
    statistics = np.where(df != 0, quotient(quotient(sums, df), variance), np.nan)
    return statistics, f_p_value(statistics, np.abs(df), df_residual)


def _table(fit: Fit, labels: list[str], df: Any, sums: Any, names: Sequence[str]) -> pd.DataFrame:
    df, sums = np.append(df, fit.df_residual), np.append(sums, fit.rss)
    statistics, p_values = f_tests(sums, df, fit.variance, fit.df_residual)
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


def _sum_coded(fit: Fit) -> tuple[Layout, Solution]:
    """Return the same fit as it would be with sum-to-zero contrasts."""
    variables = {
        key: variable._replace(contrast=SUM) if _has_all_contrasts(variable) else variable
        for key, variable in fit.spec.variables.items()
    }
    if variables == fit.spec.variables:
        return fit.layout, fit.solution
    layout = lay_out(fit.spec.terms, variables)
    values, n = _spanning_rows(fit.layout, variables)
    old, new = (ModelMatrix(each, values, n).whole() for each in (fit.layout, layout))
    change = linalg.lstsq(old, new, cond=1e-11, lapack_driver="gelsy")[0]
    if np.abs(old @ change - new).max() > 1e-8:  # without its margins, a recoded model is another
        return layout, solve_layout(fit.spec, layout, fit.sample)
    change[np.abs(change) < 1e-13 * np.abs(change).max(axis=0)] = 0
    return layout, fit.solution.recoded(change)


def _has_all_contrasts(variable: Variable) -> bool:
    """A factor with fewer contrasts than levels less one is really some numeric scores."""
    contrast = variable.contrast
    if contrast is None:
        return False
    count = contrast.count or (len(contrast.matrix[0]) if contrast.matrix else len(variable.levels))
    return count >= len(variable.levels) - 1


def _spanning_rows(layout: Layout, variables: dict[str, Variable]) -> tuple[dict[str, Any], int]:
    """Make up rows on which no two different sums of the terms' columns agree.

    For each term there is a row for each choice of a level of its factors and a unit vector of
    its numbers. All other factors are at their first level, and all other numbers are zero.
    """
    choices: list[dict[str, int]] = [{}]
    for term in layout.terms:
        ranges = [range(len(variables[key].names)) for key in term.term]
        choices += [dict(zip(term.term, choice, strict=True)) for choice in product(*ranges)]
    values = {}
    for key, variable in variables.items():
        chosen = np.array([choice.get(key, -1) for choice in choices])
        units = np.arange(len(variable.names))[:, None]
        values[key] = (
            np.maximum(chosen, 0) if variable.contrast else (chosen == units).astype(float)
        )
    return values, len(choices)
