"""The diagnoses of ``check`` that any kind of model can have, and their wording.

A cure never changes the question that the model asks: it drops no rows and no predictors.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from regress.diagnostics.collinearity import log_inflation
from regress.diagnostics.influence import Influence, largest
from regress.estimators.fit import Fit
from regress.formula.terms import Term
from regress.linalg.arrays import Floats, Ints
from regress.numerals import format_p_values
from regress.tails import t_multiplier
from regress.transforms.bindings import columns_in

ALPHA = 0.025  # of each test, shared among its parts, so that clean data are seldom flagged
MOST_INFLATION = 5.0
ALLOWED = "; the model's standard errors allow for it"
_MOST_ROWS = 10
_MOST_NAMED = 4


class Diagnosis(NamedTuple):
    """What was found of one problem."""

    flagged: bool
    evidence: str
    where: Sequence[object] = ()  # the labels of the offending rows or terms
    cure: str = ""  # a call on a model named `fit`


def on_rows(influence: Influence, evidence: str, at: Ints, sizes: Floats) -> Diagnosis:
    """Flag the rows `at`, if there are any, and offer to show what depends on them."""
    if not len(at):
        return Diagnosis(False, evidence)
    rows, worst = influence.rows, at[largest(sizes[at], _MOST_ROWS)]
    if len(at) > len(worst):
        evidence += f"; the worst {len(worst)} of {len(at):,} rows"
    labels = rows.labels_at(worst).tolist()
    plain = rows.data.index.is_unique and all(type(label) in (int, str) for label in labels)
    which = repr(labels) if plain else f"positions={rows.positions[worst].tolist()}"
    return Diagnosis(True, evidence, labels, f"rg.compare(fit, fit.without({which}))")


def outliers(influence: Influence) -> Diagnosis:
    """Flag the studentized residuals that are beyond Bonferroni's bound."""
    fit, sizes = influence.fit, np.abs(influence.studentized)
    bound = t_multiplier(1 - ALPHA / fit.nobs, fit.df_residual - 1)
    evidence = f"largest studentized residual {np.nanmax(sizes):.2f}, limit {bound:.2f}"
    found = on_rows(influence, evidence, np.flatnonzero(sizes > bound), sizes)
    if found.flagged and fit.estimator.name == "lm" and fit.can("hat matrix"):
        return found._replace(evidence=f"{found.evidence}; rg.rlm() gives them less weight")
    return found


def collinearity(fit: Fit) -> Diagnosis:
    """Compare predictors, not terms: a square or a product is bound to resemble its parts."""
    terms, first = fit.spec.terms, int(fit.layout.intercept)
    if fit.aliased.any():
        return _dependence(fit)
    predictors: dict[tuple[str, ...], list[Term]] = defaultdict(list)
    for term in terms.terms:
        if len(term) > 1:
            continue
        if np.isfinite(fit.coefficients[fit.layout.columns_of([term])[first:]]).all():
            predictors[tuple(columns_in(terms.variables[term[0]], fit.spec.bindings))].append(term)
    if len(groups := list(predictors.values())) < 2:
        return Diagnosis(False, "fewer than two predictors")
    blocks = [fit.layout.columns_of(group)[first:] for group in groups]
    main = fit.solution.regress(np.concatenate([np.arange(first), *blocks]))
    ends = np.cumsum([first, *map(len, blocks)])
    inflation = np.exp(
        log_inflation(main, [np.arange(*pair) for pair in pairwise(ends)]) / np.diff(ends)
    )
    high = [i for i in np.argsort(-inflation).tolist() if inflation[i] > MOST_INFLATION]
    evidence = f"largest VIF {inflation.max():.3g}, limit {MOST_INFLATION:g}"
    if not high:
        return Diagnosis(False, evidence)
    worst = [
        f"{terms.label(groups[i][0])} {inflation[i] ** 0.5:.2g} times" for i in high[:_MOST_NAMED]
    ]
    labels = [terms.label(term) for i in high for term in groups[i]]
    cure = call("fit.test", *labels) if len(high) > 1 else "fit.vif()"
    return Diagnosis(True, f"{evidence}; it inflates the error of {', '.join(worst)}", labels, cure)


def call(function: str, *texts: str) -> str:
    """Write a call whose arguments are strings."""
    return f"{function}({', '.join(json.dumps(text, ensure_ascii=False) for text in texts)})"


def p_text(value: float) -> str:
    """Write ``p = 0.03`` or ``p < 2e-16``."""
    text = format_p_values([value], 2)[0]
    return f"p < {text.lstrip('< ')}" if text.startswith("<") else f"p = {text}"


def _dependence(fit: Fit) -> Diagnosis:
    """Only a term that is wholly aliased, and no margin, can go and leave the fit as it is."""
    terms = fit.spec.terms
    idle = [
        terms.node(each.term).label
        for each in fit.layout.terms
        if fit.aliased[each.columns].all() and not any(set(each.term) < set(t) for t in terms.terms)
    ]
    cure = call("fit.update", f". ~ . - {' - '.join(idle)}") if idle else "fit.vif()"
    return Diagnosis(
        True, "exactly dependent columns", [*compress(fit.layout.names, fit.aliased)], cure
    )
