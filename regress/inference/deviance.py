"""The analysis of deviance: likelihood-ratio tests, or F tests if the dispersion is estimated."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regress.design.build import Design
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.anova import tested_terms
from regress.inference.combinations import warn_if_perfect
from regress.inference.nested import numbered, refuse_own_penalties, refuse_unlike
from regress.inference.recoding import sum_coded
from regress.labels import table_of
from regress.linalg.arrays import Floats, quotient
from regress.tails import chi_squared_p_value, f_tests, is_infinite


def sequential_deviances(fit: Fit) -> pd.DataFrame:
    """Return R's table, in which each term is added to those before it."""
    terms, width = fit.layout.terms, len(fit.layout.names)
    is_first = fit.tests_deviance and fit.has_constant == fit.layout.intercept
    null = [fit.measures] * is_first
    later = [np.arange(term.start, width) for term in terms[len(null) :]]
    lost, rises = fit.submodels.drop_each(fit.submodels.whole, later)
    df = [*(each.df_null for each in null), *fit.df_residual + lost, fit.df_residual]
    last = fit.deviance if fit.tests_deviance else fit.submodels.whole.deviance
    deviances = [*(each.null_deviance for each in null), *last + rises, last]
    columns = deviance_columns(fit, *np.array([df, deviances])[:, : len(terms) + 1])
    order = ["Df", "Deviance", "Resid. Df", "Resid. Dev", *list(columns)[4:]]
    values = np.array([columns[name] for name in order]).T
    return table_of(values, ["NULL", *(term.label for term in terms)], order)


def marginal_deviances(fit: Fit, kind: int) -> pd.DataFrame:
    """Return car's table of type 2 or 3."""
    spec, submodels = sum_coded(fit) if kind == 3 else fit.spec, fit.submodels
    if spec is not fit.spec:
        if submodels.depends_on_coding:
            raise RegressError(
                "type III tests recode the factors, which would change the penalty. Use type=2, "
                'or fit with "contr.sum" as their contrasts.'
            )
        submodels = fit.estimator.submodels(Design(spec, fit.sample), spec.layout)
    tested = tested_terms(spec.layout, kind)[spec.layout.intercept and kind == 3 :]
    groups = [at for each in tested for at in (each.absent, np.append(each.absent, each.columns))]
    df, rises = (each[1::2] - each[::2] for each in submodels.drop_each(submodels.whole, groups))
    scale = np.nan if warn_if_perfect(fit) else fit.dispersion
    statistics = np.where(df > 0, np.maximum(rises, 0) / scale, np.nan)
    values = np.array([statistics, df, chi_squared_p_value(statistics, df)]).T
    return table_of(values, [each.label for each in tested], ["LR Chisq", "Df", "Pr(>Chisq)"])


def nested_deviances(fits: Sequence[Fit]) -> pd.DataFrame:
    """Test each fit against the one before it, with the dispersion of the largest."""
    refuse_unlike(fits)
    refuse_own_penalties(fits)
    largest = min(fits, key=lambda fit: fit.df_residual)
    columns = deviance_columns(
        largest, *np.array([[fit.df_residual, fit.deviance] for fit in fits]).T
    )
    return table_of(np.array([*columns.values()]).T, numbered(len(fits)), columns)


def nested_likelihoods(fits: Sequence[Fit], thetas: Sequence[float]) -> pd.DataFrame:
    """Do the same for negative binomials, whose deviances differ in theta, by likelihoods."""
    refuse_unlike(fits)
    residual_df, twice = np.array([[fit.df_residual, 2 * fit.measures.loglik] for fit in fits]).T
    df, statistics = -np.diff(residual_df, prepend=np.nan), np.diff(twice, prepend=np.nan)
    values = [thetas, residual_df, twice, df, statistics, _p_values(statistics, df)]
    headings = ["theta", "Resid. df", "2 x log-lik.", "df", "LR stat.", "Pr(>Chi)"]
    return table_of(np.array(values).T, numbered(len(fits)), headings)


def deviance_columns(largest: Fit, residual_df: Floats, deviances: Floats) -> dict[str, Floats]:
    """Return the columns of a table that tests each of some models against the one before."""
    df, gains = (np.append(np.nan, each[:-1] - each[1:]) for each in (residual_df, deviances))
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviances, "Df": df, "Deviance": gains}
    if is_infinite(largest.df_tests):
        return columns | {"Pr(>Chi)": _p_values(gains, df)}
    scale = np.nan if warn_if_perfect(largest) else largest.dispersion
    statistics, p_values = f_tests(np.abs(gains), np.abs(df), scale, largest.df_residual)
    return columns | {"F": statistics, "Pr(>F)": p_values}


def _p_values(statistics: Floats, df: Floats) -> Floats:
    """The larger model may come first, and then both are negative."""
    signed = np.maximum(statistics * quotient(df, np.abs(df)), 0)
    return chi_squared_p_value(signed, np.abs(df))
