"""Look for six common problems, and say what to do about each.

Each test is made at ALPHA, shared among its parts, so that clean data are seldom flagged.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.memory import columns_in
from regress.design.rows import Rows
from regress.diagnostics import auxiliary
from regress.diagnostics.collinearity import log_inflation
from regress.diagnostics.durbin_watson import durbin_watson
from regress.diagnostics.influence import Influence, largest
from regress.diagnostics.leverage import remote_rows
from regress.fit import Equation, Fit
from regress.formula.syntax import Node
from regress.formula.terms import Term
from regress.inference.tails import chi_squared_p_value, t_multiplier
from regress.linalg.arrays import Floats, Ints, column_norms
from regress.linalg.solution import Solution
from regress.numerals import format_p_values

ALPHA = 0.025
MOST_INFLATION = 5.0
_MOST_ROWS = 10
_MOST_CURVES = 200


class Finding(NamedTuple):
    """The verdict on one problem."""

    flagged: bool
    evidence: str
    where: Sequence[object] = ()  # the labels of the offending rows or terms
    cure: str = ""  # a call on a model named `fit`


def check(fit: Fit) -> dict[str, Finding]:
    """Return a finding for each problem."""
    rows, influence = auxiliary.testable_rows(fit, "check()"), Influence(fit)
    return {
        "Non-linearity": _curvature(fit, rows),
        "Correlated errors": _correlation(fit),
        "Non-constant variance": _variance(fit, rows),
        "Outliers": _outliers(influence),
        "High leverage": _leverage(influence),
        "Collinearity": _collinearity(fit),
    }


def _curvature(fit: Fit, rows: Rows) -> Finding:
    """Try the square of each numeric predictor, and RESET for what those miss."""
    variables = fit.spec.terms.variables
    keys = [
        key for key, *others in fit.spec.terms.terms if not others and key not in fit.spec.factors
    ]
    keys = [key for key in keys if rows.values[key].ndim == 1][:_MOST_CURVES]
    left = auxiliary.leftover(fit, rows, _curves(fit, rows, keys))
    tests = {}
    for key, at in (("", slice(0, 2)), *((key, slice(i, i + 1)) for i, key in enumerate(keys, 2))):
        df, explained = left.explained(at)
        if 0 < df < fit.df_residual:
            tests[key] = auxiliary.added_f_test(fit, df, explained)
    if not tests:
        return Finding(False, "the model already fits any curve")
    reset = tests.pop("", None)
    curved = sorted(
        (key for key in tests if tests[key].p_value < ALPHA / 2 / len(tests)),
        key=lambda key: -tests[key].statistic,
    )
    if curved:
        worst = variables[curved[0]]
        cure = _update(f". ~ . + {_square(worst).label}")
        return Finding(
            True,
            f"square of {worst.label}: {_p(tests[curved[0]].p_value)}",
            [variables[key].label for key in curved],
            cure,
        )
    if reset is None:
        return Finding(False, "no square of a predictor helps")
    cure = _update(". ~ .^2") if 1 < len(fit.layout.terms) <= 10 else "fit.plot(which=1)"
    flagged = reset.p_value < ALPHA / 2
    return Finding(flagged, f"RESET {_p(reset.p_value)}", cure=cure * flagged)


def _curves(fit: Fit, rows: Rows, keys: list[str]) -> Callable[[slice], Floats]:
    powers = auxiliary.fitted_powers(fit, rows)
    shifts = {term.term: fit.solution.shift[term.start] for term in fit.layout.terms}

    def columns(at: slice) -> Floats:
        block = np.empty((2 + len(keys), at.stop - at.start))
        block[:2] = powers(at)
        for row, key in zip(block[2:], keys, strict=True):
            np.subtract(rows.values[key][at], shifts[key,], out=row, dtype=float)
        block[2:] **= 2
        if rows.weights is not None:
            block[2:] *= np.sqrt(rows.weights[at])
        return block

    return columns


def _correlation(fit: Fit) -> Finding:
    test = durbin_watson(fit, "two.sided", exact=None)
    flagged = test.p_value < ALPHA
    evidence = f"Durbin-Watson {test.statistic:.2f} in row order, {_p(test.p_value)}"
    return Finding(flagged, evidence, cure="fit.summary(vcov=rg.newey_west())" * flagged)


def _variance(fit: Fit, rows: Rows) -> Finding:
    """Koenker's test on all the predictors, and on the fitted values alone."""
    layout, solution = auxiliary.variance_regression(fit)
    if solution.rank < 2:
        return Finding(False, "there are no predictors")
    overall = auxiliary.koenker_test(solution, fit.nobs)
    fitted = auxiliary.positive(fit, fit.by_row(Equation.fitted))
    squares = auxiliary.positive(fit, fit.by_row(Equation.weighted_residuals)) ** 2
    trend = (
        np.corrcoef(fitted, squares)[0, 1] if np.ptp(fitted) > 0 and np.ptp(squares) > 0 else 0.0
    )
    funnel = float(chi_squared_p_value(fit.nobs * trend**2, 1))
    evidence = f"Breusch-Pagan {_p(overall.p_value)}; against the fit, {_p(funnel)}"
    if not (overall.p_value < ALPHA / 2 or funnel < ALPHA / 2):
        return Finding(False, evidence)
    plain = fit.response.kind == "name" and rows.offset is None
    positive = auxiliary.positive(fit, fit.observed(fit.sample.rows("check()"))).min() > 0
    log_helps = plain and positive and funnel < ALPHA / 2 and trend > 0
    cure = _update("log(.) ~ .") if log_helps else 'fit.summary(vcov="HC1")'
    return Finding(True, evidence, [_most_correlated(layout, solution)], cure)


def _most_correlated(layout: Layout, solution: Solution) -> str:
    """Return the term with the column that, taken alone, says most about the response."""
    centred = solution.triangle[1:]
    lengths = np.maximum(column_norms(centred), solution.noise[:-1] + 1e-300)
    alone = np.abs(solution.effects[1:] @ centred) / lengths
    return max(layout.terms, key=lambda term: alone[term.start : term.stop].max()).label


def _outliers(influence: Influence) -> Finding:
    fit, sizes = influence.fit, np.abs(influence.studentized)
    bound = t_multiplier(1 - ALPHA / fit.nobs, fit.df_residual - 1)
    evidence = f"largest studentized residual {np.nanmax(sizes):.2f}, limit {bound:.2f}"
    return _row_finding(influence, evidence, np.flatnonzero(sizes > bound), sizes)


def _leverage(influence: Influence) -> Finding:
    fit, leverage = influence.fit, influence.leverage
    evidence = f"largest leverage {leverage.max():.3g}, mean {fit.solution.rank / fit.nobs:.3g}"
    return _row_finding(influence, evidence, remote_rows(fit, ALPHA), leverage)


def _row_finding(influence: Influence, evidence: str, at: Ints, sizes: Floats) -> Finding:
    if not len(at):
        return Finding(False, evidence)
    worst = at[largest(sizes[at], _MOST_ROWS)]
    if len(at) > len(worst):
        evidence += f"; the worst {len(worst)} of {len(at):,} rows"
    labels = influence.rows.labels_at(worst).tolist()
    if influence.rows.frame.table.index.is_unique and all(
        type(label) in (int, str) for label in labels
    ):
        return Finding(True, evidence, labels, f"fit.without({labels!r})")
    return Finding(
        True, evidence, labels, f"fit.without(positions={influence.rows.positions[worst].tolist()})"
    )


def _dependence(fit: Fit) -> Finding:
    aliased = fit.solution.aliased
    whole = [term.term for term in fit.layout.terms if aliased[term.start : term.stop].all()]
    cure = _dropping(fit, whole) if whole else "fit.vif()"
    return Finding(True, "exactly dependent columns", [*compress(fit.layout.names, aliased)], cure)


def _collinearity(fit: Fit) -> Finding:
    """Compare predictors, not terms: a square or a product is bound to resemble its parts."""
    solution, terms = fit.solution, fit.spec.terms
    if solution.rank < solution.width:
        return _dependence(fit)
    groups: dict[tuple[str, ...], list[Term]] = defaultdict(list)
    for term in terms.terms:
        if len(term) == 1:
            groups[tuple(columns_in(terms.variables[term[0]], fit.spec.memory))].append(term)
    if len(groups) < 2:
        return Finding(False, "fewer than two predictors")
    first = int(fit.layout.intercept)
    blocks = [fit.layout.columns_of(group)[first:] for group in groups.values()]
    main = solution.submodel(np.concatenate([np.arange(first), *blocks]))
    ends = np.cumsum([first, *map(len, blocks)])
    inflation = np.exp(
        log_inflation(main, [np.arange(*pair) for pair in pairwise(ends)]) / np.diff(ends)
    )
    high = [[*groups.values()][i] for i in np.argsort(-inflation) if inflation[i] > MOST_INFLATION]
    evidence = f"largest VIF {inflation.max():.3g}, limit {MOST_INFLATION:g}"
    if not high:
        return Finding(False, evidence)
    return Finding(
        True,
        evidence,
        [terms.label(term) for group in high for term in group],
        _dropping(fit, high[0]),
    )


def _dropping(fit: Fit, unwanted: list[Term]) -> str:
    terms = fit.spec.terms
    gone = [term for term in terms.terms if any(set(margin) <= set(term) for margin in unwanted)]
    return _update(f". ~ . - {' - '.join(terms.node(term).label for term in gone)}")


def _square(node: Node) -> Node:
    base = (
        replace(node, kind="group", text="", tags=())
        if node.kind == "call" and node.text == "I"
        else node
    )
    return Node("call", "I", (Node("chain", args=(base, Node("number", "2")), tags=("^",)),), ("",))


def _update(formula: str) -> str:
    return f"fit.update({json.dumps(formula, ensure_ascii=False)})"


def _p(value: float) -> str:
    text = format_p_values([value], 2)[0]
    return f"p < {text.lstrip('< ')}" if text.startswith("<") else f"p = {text}"
