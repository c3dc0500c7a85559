"""Look for what goes wrong in an additive model, and say what to do about each."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from regress.design.layout import Layout, TermColumns
from regress.design.rows import Rows
from regress.design.smooths import inputs_of
from regress.diagnostics import auxiliary
from regress.diagnostics.diagnoses import ALPHA, Diagnosis, call, p_text
from regress.diagnostics.glm_check import dispersions, overdispersion
from regress.estimators.additive.fit import AdditiveFit
from regress.formula.smooths import covariates_of
from regress.formula.syntax import Node
from regress.labels import table_of
from regress.linalg.arrays import Floats, Ints, quotient
from regress.tails import chi_squared_p_value

_CELLS_PER_COLUMN, _ROWS_PER_CELL = 3, 5
_MOST_CONCURVITY = 0.8  # as a variance inflation of 5
_NEGLIGIBLE = 1e-7


def check(fit: AdditiveFit) -> dict[str, Diagnosis]:
    """Return a diagnosis of each problem."""
    rows = auxiliary.testable_rows(fit, "check()")
    pearson, scale = dispersions(fit)
    scores = auxiliary.tested_values(fit, "pearson_residuals") / math.sqrt(scale)
    return {
        "Basis too small": _bases(fit, rows, scores),
        "Concurvity": _concurvity(fit),
        "Overdispersion": overdispersion(fit, pearson),
    }


def concurvity_table(fit: AdditiveFit) -> pd.DataFrame:
    """Return the share of each curve that the other terms could fit: at worst, and as it is.

    Random effects are left out, since they can fit anything that is constant within their groups.
    """
    triangle, solution = fit.unshifted_triangle, fit.solution
    triangle = triangle / np.maximum(lengths := np.linalg.norm(triangle, axis=0), 1e-300)
    coefficients, curves = solution.padded(solution.coefficients) * lengths, _curves(fit)
    random = [term.columns for term in fit.smooths if term.smooth and term.smooth.random]
    shares = []
    for term in curves:
        others = _span(np.delete(triangle, np.concatenate([term.columns, *random]), axis=1))
        own = triangle[:, term.columns]
        fitted = own @ coefficients[term.columns]
        worst = np.linalg.svd(others.T @ _span(own), compute_uv=False).max(initial=0) ** 2
        shares.append((min(worst, 1), quotient(np.sum((fitted @ others) ** 2), fitted @ fitted)))
    labels = [term.label for term in curves]
    return table_of(np.array(shares).reshape(-1, 2), labels, ["worst", "observed"])


def _span(columns: Floats) -> Floats:
    axes, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return axes[:, sizes > _NEGLIGIBLE]


def _curves(fit: AdditiveFit) -> list[TermColumns]:
    return [term for term in fit.smooths if term.smooth and not term.smooth.random]


def _concurvity(fit: AdditiveFit) -> Diagnosis:
    shares = concurvity_table(fit)["observed"].dropna().sort_values(ascending=False)
    if not len(shares) or len(fit.layout.terms) < 2:
        return Diagnosis(False, "there is no other term to resemble a smooth")
    evidence = f"the other terms could fit {shares.iloc[0]:.0%} of {shares.index[0]}"
    high = shares.index[shares > _MOST_CONCURVITY].tolist()
    cure = "fit.concurvity()" * bool(high)
    return Diagnosis(bool(high), f"{evidence}, limit {_MOST_CONCURVITY:.0%}", high, cure)


def _bases(fit: AdditiveFit, rows: Rows, scores: Floats) -> Diagnosis:
    tried = [(_pattern(fit, term, rows, scores), term) for term in _curves(fit)]
    tests = sorted(((p, term) for p, term in tried if p is not None), key=lambda each: each[0])
    if not tests:
        return Diagnosis(False, "the data have too few distinct values for a larger basis")
    p_value, worst = tests[0]
    used = f"{fit.column_df[0, worst.columns].sum():.1f} of its {len(worst.columns)} df"
    evidence = f"{worst.label} uses {used}; residuals along it: {p_text(p_value)}"
    if not (small := [term.label for p, term in tests if p < ALPHA / len(tests)]):
        return Diagnosis(False, evidence)
    old = fit.spec.terms.variables[worst.term[0]]
    cure = call("fit.update", f". ~ . - {old.label} + {_larger(worst, old).label}")
    return Diagnosis(True, evidence, small, cure)


def _pattern(fit: AdditiveFit, term: TermColumns, rows: Rows, scores: Floats) -> float | None:
    """Test for steps in the residuals, over cells that are finer than the basis can follow.

    Each cell's score is about standard normal. The fit has used up the term's effective df.
    """
    roots = np.ones(rows.n) if rows.weights is None else np.sqrt(rows.weights)
    if len(term.parts) > 1:
        by = term._replace(parts=term.parts[1:], start=0, stop=1, smooth=None, penalties=())
        roots = roots * rows.matrix(Layout.of([by])).whole()[:, 0]
    at, width = np.flatnonzero(roots), len(term.columns)
    count = min(_CELLS_PER_COLUMN * width, len(at) // _ROWS_PER_CELL)
    cells = _cells(inputs_of(rows, term)[:, at], count)
    sums, squares = (np.bincount(cells, each[at]) for each in (roots * scores, roots**2))
    if len(sums) <= width + 1:
        return None
    df = len(sums) - fit.column_df[0, term.columns].sum()
    return float(chi_squared_p_value((sums**2 / squares).sum(), df))


def _cells(inputs: Floats, count: int) -> Ints:
    """Cut the variables at their quantiles into about `count` cells, and number those in use."""
    cuts = np.linspace(0, 1, max(round(count ** (1 / len(inputs))), 1) + 1)[1:-1]
    cells = np.zeros(inputs.shape[1], np.intp)
    for values in inputs if inputs.size else ():
        cells = cells * (len(cuts) + 1) + np.searchsorted(np.quantile(values, cuts), values)
    return np.unique(cells, return_inverse=True)[1]


def _larger(term: TermColumns, old: Node) -> Node:
    """Return the smooth with about twice the columns."""
    margins = 1 if old.function == "s" else len(covariates_of(old))
    size = math.ceil((2 * len(term.columns) + 2) ** (1 / margins)) + (old.function == "ti")
    kept = [pair for pair in zip(old.tags, old.args, strict=True) if pair[0] != "k"]
    tags, args = zip(*kept, ("k", Node("number", str(size))), strict=True)
    return replace(old, args=args, tags=tags)
