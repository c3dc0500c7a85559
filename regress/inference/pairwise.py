"""All differences between the levels of a factor, with Tukey's adjustment."""

import math
from functools import partial

import numpy as np
import pandas as pd

from regress.design.layout import Part
from regress.design.request import find_variable
from regress.design.rows import Rows
from regress.errors import RegressError
from regress.fit import Fit
from regress.inference.covariance import Covariance, root_of
from regress.inference.prediction import estimability_probe, warn_not_estimable
from regress.inference.tails import quotient
from regress.inference.tukey import range_p_value, range_quantile
from regress.labels import table_of
from regress.linalg.arrays import Floats
from regress.options import probability

_MOST_LEVELS = 1000


def pairwise_table(covariance: Covariance, factor: str, level: float) -> pd.DataFrame:
    """Compare the levels' adjusted means, with the labels of R's ``TukeyHSD``."""
    fit, solution, level = covariance.fit, covariance.fit.solution, probability("level", level)
    key = find_variable(fit.spec.terms.variables, factor, "the factor")
    names = fit.spec.variables[key].names
    if key not in fit.spec.factors:
        raise RegressError(f"{factor} is numeric in this model. Use slopes(), or fit C({factor}).")
    if len(names) > _MOST_LEVELS or covariance.df < 1:
        raise RegressError(
            f"pairwise() needs residual degrees of freedom and at most {_MOST_LEVELS} levels."
        )
    rows = _level_rows(fit, key)
    rows -= rows[0].copy()
    first, second = np.triu_indices(len(names), 1)
    means = rows[:, solution.kept] @ solution.coefficients
    spread = covariance.spread(rows[:, solution.kept] @ solution.root)
    differences = means[second] - means[first]
    unit = root_of((spread[first, first] + spread[second, second]) / 2 - spread[first, second])
    if (probe := estimability_probe(fit)) is not None:
        strays = rows @ probe[:-1]
        differences[warn_not_estimable(strays[second] - strays[first], "difference")] = math.nan
    reach = range_quantile(level, len(names), covariance.df) * unit
    p_values = range_p_value(np.abs(quotient(differences, unit)), len(names), covariance.df)
    values = np.array([differences, differences - reach, differences + reach, p_values]).T
    labels = [
        f"{names[j]}-{names[i]}" for i, j in zip(first.tolist(), second.tolist(), strict=True)
    ]
    return table_of(values, labels, ("diff", "lwr", "upr", "p adj"))


def _level_rows(fit: Fit, key: str) -> Floats:
    """Return the columns that vary with the level, with the other variables averaged."""
    count = len(fit.spec.variables[key].levels)
    terms = [term for term in fit.layout.terms if key in term.term]
    numeric = sorted({part.key for term in terms for part in term.parts if part.coding is None})
    totals = fit.sample.fold(partial(_totals, numeric), _add) if numeric else {}

    def columns(part: Part) -> Floats:
        if part.coding is None:
            return np.atleast_2d(totals[part.key] / fit.sample.tally.weighted_rows)
        by_level = part.coding.columns(np.arange(part.coding.levels)).T.astype(float)
        return by_level if part.key == key else by_level.mean(axis=0, keepdims=True)

    rows = np.zeros((count, fit.solution.width))
    for term in terms:
        product = columns(term.parts[0])
        for part in term.parts[1:]:
            product = np.kron(columns(part), product).astype(float)
        rows[:, term.start : term.stop] = product
    return rows


def _totals(keys: list[str], rows: Rows) -> dict[str, Floats]:
    counted = True if rows.counted is None else rows.counted
    return {key: rows.values[key].sum(axis=-1, dtype=float, where=counted) for key in keys}


def _add(first: dict[str, Floats], second: dict[str, Floats]) -> dict[str, Floats]:
    return {key: total + second[key] for key, total in first.items()}
