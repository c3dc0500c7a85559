"""Test dropping, or adding, one term at a time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regress.errors import RegressError, listing
from regress.estimators.fit import Fit
from regress.estimators.submodels import Submodel, Submodels
from regress.inference.anova import wald_of_columns
from regress.inference.combinations import warn_if_perfect
from regress.inference.covariance import Covariance, covariance_of, repeated_choice
from regress.labels import table_of
from regress.linalg.arrays import Floats
from regress.selection.candidates import read_scope, widened
from regress.transforms.bindings import Scope


def deletion_table(covariance: Covariance, scope: object) -> pd.DataFrame:
    """Return R's ``drop1``. With a robust covariance, its tests are Wald's."""
    fit = covariance.fit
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
    model, groups = fit.submodels.whole, [term.columns for term in tested]
    df, sums = fit.submodels.drop_each(model, groups)
    wald = None if covariance.meat is None else wald_of_columns(covariance, groups)
    return _table(
        covariance, fit.submodels, model, [term.label for term in tested], -df, sums, wald
    )


def addition_table(covariance: Covariance, scope: object, names: Scope) -> pd.DataFrame:
    """Return R's ``add1``. With a robust covariance, its tests are Wald's in each larger model."""
    fit = covariance.fit
    candidates = widened(fit, [read_scope(fit, scope)], names)
    chosen = candidates.marked(fit.spec.terms.terms)
    if not len(terms := candidates.addable(chosen)):
        raise RegressError("the scope has no term that is not in the model already.")
    model, wald = candidates.solve(chosen), None
    df, sums = candidates.add_each(model, terms)
    if covariance.meat is not None:
        choice, own = repeated_choice(covariance.meat, same_data=True), np.flatnonzero(chosen)
        larger = [covariance_of(candidates.model([*own, term]), choice) for term in terms]
        found = [_wald_of_new_term(each, fit) for each in larger]
        wald = {heading: np.hstack([each[heading] for each in found]) for heading in found[0]}
    labels = [candidates.label(i) for i in terms]
    return _table(covariance, candidates.submodels, model, labels, df, -sums, wald)


def _wald_of_new_term(covariance: Covariance, old: Fit) -> dict[str, Floats]:
    known = set(map(frozenset, old.spec.terms.terms))
    added = [
        term.columns for term in covariance.fit.layout.terms if frozenset(term.term) not in known
    ]
    return wald_of_columns(covariance, added)


def _table(
    covariance: Covariance,
    submodels: Submodels,
    model: Submodel,
    labels: Sequence[str],
    df: Floats,
    rises: Floats,
    wald: dict[str, Floats] | None,
) -> pd.DataFrame:
    """Tabulate a model's neighbours, which have `df` more columns and `rises` more deviance."""
    deviances = model.deviance + np.append(0, rises)
    *headings, statistic, p_value = submodels.headings
    tests = wald or dict(
        zip((statistic, p_value), submodels.p_values(model, df, deviances[1:]), strict=True)
    )
    void = np.nan if warn_if_perfect(covariance.fit) else 1
    columns = {
        "Df": np.append(np.nan, np.abs(df)),
        "Sum of Sq": np.append(np.nan, np.abs(rises)),
        "RSS": deviances,
        "Deviance": deviances,
        "AIC": submodels.criteria(model, np.append(0, df), deviances, 2),
        **{heading: np.append(np.nan, each * void) for heading, each in tests.items()},
    }
    headings += tests
    return table_of(np.array([columns[name] for name in headings]).T, ["<none>", *labels], headings)
