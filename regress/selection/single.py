"""Test dropping, or adding, one term at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from regress.design.memory import Scope
from regress.errors import RegressError, listing
from regress.fit import Fit
from regress.inference.anova import f_tests
from regress.inference.tails import quotient
from regress.labels import table_of
from regress.linalg.arrays import Floats
from regress.linalg.sums import contributions
from regress.selection.candidates import read_scope, widened

_COLUMNS = ("Df", "Sum of Sq", "RSS", "AIC", "F value", "Pr(>F)")


def step_criterion(rss: Any, rank: Any, n: int, penalty: float) -> Any:
    """Return AIC as R's ``extractAIC`` has it, without the constants of the likelihood.

    R's n here counts the rows of weight zero too.
    """
    with np.errstate(divide="ignore"):
        return n * np.log(np.maximum(rss, 0) / n) + penalty * rank


def deletion_table(fit: Fit, scope: str | Sequence[str] | None) -> pd.DataFrame:
    """Return R's ``drop1(test = "F")``."""
    terms = {frozenset(term.term): term for term in fit.layout.terms}
    if scope is None:
        interactions = [keys for keys in terms if len(keys) > 1]
        tested = [
            term for keys, term in terms.items() if not any(keys < other for other in interactions)
        ]
    else:
        asked = read_scope(fit, scope)
        if absent := [asked.label(term) for term in asked.terms if frozenset(term) not in terms]:
            raise RegressError(f"{listing(absent)} is not a term of the model.")
        tested = [terms[frozenset(term)] for term in asked.terms]
    df, sums = contributions(fit.solution, [term.columns for term in tested])
    tests = f_tests(sums, df, fit.variance, fit.df_residual)
    return _table(
        [term.label for term in tested],
        fit.sample.tally.rows,
        fit.solution.rank,
        fit.rss,
        -1,
        df,
        sums,
        tests,
    )


def addition_table(fit: Fit, scope: str | Sequence[str], names: Scope) -> pd.DataFrame:
    """Return R's ``add1(test = "F")``."""
    candidates = widened(fit, [read_scope(fit, scope)], names)
    chosen = candidates.marked(fit.spec.terms.terms)
    if not len(terms := candidates.addable(chosen)):
        raise RegressError("the scope has no term that is not in the model already.")
    now = candidates.solve(chosen)
    df, sums = candidates.gains(chosen, now, terms)
    left = candidates.nobs - now.rank - df
    tests = f_tests(sums, df, quotient(now.rss - sums, left), left)
    return _table(
        [candidates.label(i) for i in terms],
        candidates.sample.tally.rows,
        now.rank,
        now.rss,
        1,
        df,
        sums,
        tests,
    )


def _table(
    labels: list[str],
    n: int,
    rank: int,
    rss: float,
    sign: int,
    df: Floats,
    sums: Floats,
    tests: tuple[Floats, Floats],
) -> pd.DataFrame:
    values = np.full((len(labels) + 1, len(_COLUMNS)), np.nan)
    values[1:, [0, 1, 4, 5]] = np.transpose([df, sums, *tests])
    values[:, 2] = rss - sign * np.append(0, sums)
    values[:, 3] = step_criterion(values[:, 2], rank + sign * np.append(0, df), n, 2)
    return table_of(values, ["<none>", *labels], _COLUMNS)
