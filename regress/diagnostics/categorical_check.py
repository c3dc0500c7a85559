"""Look for what goes wrong in a model of classes."""

from functools import partial
from operator import add

import numpy as np
from scipy.linalg import orth

from regress.design.rows import Rows
from regress.diagnostics.diagnoses import ALPHA, Diagnosis, p_text
from regress.estimators.categorical.fit import CategoricalFit
from regress.estimators.categorical.likelihood import Whitening
from regress.estimators.categorical.ordinal import Cumulative
from regress.estimators.categorical.separation import fit_columns
from regress.linalg.arrays import Floats, column_norms
from regress.tails import chi_squared_p_value

_MOST_PARAMETERS = 1_000


def separation(fit: CategoricalFit) -> Diagnosis:
    """Say whether any estimate is infinite."""
    if fit.signs is None:
        return Diagnosis(False, "every estimate is finite")
    evidence = "some rows have no chance of some classes; Wald tests do not apply"
    return Diagnosis(True, evidence, fit.infinite_terms, "fit.drop1()")


def proportional_odds(fit: CategoricalFit) -> Diagnosis:
    """Rao's score test of slopes that differ by threshold (Peterson and Harrell 1990).

    It is made of all the terms together, and then of each, to say where the fault lies.
    """
    likelihood, count = fit.likelihood, len(fit.likelihood.classes) - 1
    assert isinstance(likelihood, Cumulative)
    if count == 1 or fit.rank == count:
        return Diagnosis(False, "no slope could differ by threshold")
    if count * len(fit.layout.names) > _MOST_PARAMETERS:
        return Diagnosis(False, "not tested: there are too many thresholds and columns")
    fit.sample.need_passes("check()")
    objective, optimum, _ = fit_columns(fit.design, fit.layout, likelihood)
    task = partial(_score_sums, likelihood, objective.whitening, optimum.point)
    sums: Floats = objective.sample.reduce(task, add)
    triangle = objective.columns.triangle
    statistic, df = _score_test(sums, count, triangle)
    if df < 1:
        return Diagnosis(False, "no slope could differ by threshold")
    p_value = float(chi_squared_p_value(statistic, df))
    evidence = f"slopes by threshold: chi-squared {statistic:.4g} on {df} DF, {p_text(p_value)}"
    if not p_value < ALPHA:
        return Diagnosis(False, evidence)
    tests = {t.label: _score_test(sums, count, triangle[:, t.columns]) for t in fit.layout.terms}
    where = [label for label, test in tests.items() if chi_squared_p_value(*test) < ALPHA]
    return Diagnosis(True, evidence, where, "rg.compare(fit, rg.multinom(fit.formula, data))")


def _score_test(sums: Floats, count: int, columns: Floats) -> tuple[float, int]:
    """Test the parameters at each threshold of some columns, given as combinations of q."""
    same = np.eye(len(columns))
    null = np.hstack([np.kron(np.ones((count, 1)), same), np.kron(np.eye(count), same[:, :1])])
    columns = columns / np.maximum(column_norms(columns), 1e-300)
    ranks, statistic = list[int](), 0.0
    for directions in (null, np.hstack([null, np.kron(np.eye(count), columns)])):
        basis = orth(directions, 1e-12)
        gradient = sums[-1] @ basis
        step, _, rank, _ = np.linalg.lstsq(basis.T @ sums[:-1] @ basis, gradient, rcond=1e-10)
        ranks, statistic = [*ranks, int(rank)], float(step @ gradient)
    return statistic, ranks[1] - ranks[0]


def _score_sums(likelihood: Cumulative, whitening: Whitening, point: Floats, rows: Rows) -> Floats:
    """Return the expected information of the wider model, and below it the gradient."""
    count, width = len(likelihood.classes) - 1, whitening.matrix.shape[1]
    sums = np.zeros((count * width + 1, count * width))
    for q, classes, weights, offset in whitening.batches(rows, count * width):
        eta = np.empty((len(classes), count + 1))
        eta[:, 0] = point[: width - 1] @ q[1:] + (0 if offset is None else offset)
        eta[:, 1:] = point[width - 1 :]
        chances, slopes = likelihood.mean(eta), likelihood.jacobian(eta)[:, :, 1:]
        weights = np.ones(len(classes)) if weights is None else weights
        for c in range(count + 1):  # which depends on the thresholds on each side of it
            low, high, own = max(c - 1, 0), min(c + 1, count), np.maximum(chances[:, c], 1e-300)
            scores = ((slopes[:, c, low:high].T / own)[:, None] * q).reshape(-1, len(classes))
            at = slice(low * width, high * width)
            sums[at, at] += scores * (weights * chances[:, c]) @ scores.T
            sums[-1, at] += scores @ (weights * (classes == c))
    return sums
