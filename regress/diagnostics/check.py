"""Look for six common problems of a least-squares fit, and say what to do about each."""

import json
from functools import partial

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.diagnostics import auxiliary
from regress.diagnostics.curvature import Curvature
from regress.diagnostics.diagnoses import (
    ALLOWED,
    ALPHA,
    Diagnosis,
    call,
    collinearity,
    on_rows,
    outliers,
    p_text,
)
from regress.diagnostics.durbin_watson import serial_test
from regress.diagnostics.influence import Influence
from regress.diagnostics.leverage import remote_rows
from regress.diagnostics.row_order import absorbed_unit, grouping, strata, time_order
from regress.estimators.fit import Fit
from regress.linalg.arrays import column_norms
from regress.linalg.solution import Solution
from regress.tails import chi_squared_p_value


def check(fit: Fit) -> dict[str, Diagnosis]:
    """Return a diagnosis of each problem."""
    rows, influence = auxiliary.residual_rows(fit, "check()"), Influence(fit)
    return {
        "Non-linearity": _curvature(fit, rows),
        "Correlated errors": _correlation(fit, rows),
        "Non-constant variance": _variance(fit, rows),
        "Outliers": outliers(influence),
        "High leverage": _leverage(influence),
        "Collinearity": collinearity(fit),
    }


def _curvature(fit: Fit, rows: Rows) -> Diagnosis:
    """Try the square of each numeric predictor, and RESET for what those miss."""
    curvature = Curvature.of(fit, rows, 2, partial(auxiliary.added_f_test, fit))
    squares, reset = curvature.of_squares(ALPHA / 2), curvature.powers
    if squares.flagged or reset is None:
        return squares
    cure = call("fit.update", ". ~ .^2") if 1 < len(fit.layout.terms) <= 10 else "fit.plot(which=1)"
    flagged = reset.p_value < ALPHA / 2
    hint = curvature.gam_hint(fit.spec.terms.variables.values()) if flagged else ""
    return Diagnosis(flagged, f"RESET {p_text(reset.p_value)}{hint}", cure=cure * flagged)


def _correlation(fit: Fit, rows: Rows) -> Diagnosis:
    """Which errors would be right depends on what makes two rows neighbours."""
    test = serial_test(fit, rows, "two.sided", exact=None)
    evidence = f"Durbin-Watson {test.statistic:.2f} in row order, {p_text(test.p_value)}"
    if not test.p_value < ALPHA:
        return Diagnosis(False, evidence)
    if fit.meat and fit.meat.choice and fit.meat.choice.allows_correlation:
        return Diagnosis(False, evidence + ALLOWED)
    if unit := absorbed_unit(fit, rows):
        cure = f"fit.summary(vcov={call('rg.cluster', unit)})"
        return Diagnosis(True, f"{evidence}; the rows are in groups", [unit], cure)
    one_series = fit.can("row order")
    if (time := time_order(rows)) and (one_series or time in rows.data.known):
        option = "" if one_series else f"time={json.dumps(time, ensure_ascii=False)}"
        cure = f"fit.summary(vcov=rg.newey_west({option}))"
        return Diagnosis(True, f"{evidence}; the rows are in time order", [time], cure)
    if group := grouping(rows, auxiliary.tested_values(fit, "pearson_residuals")):
        cure = f"fit.summary(vcov={call('rg.cluster', group)})"
        if term := strata(fit, rows, group):
            cure = f"{call('rg.lmer', f'{fit.spec.terms.text} + {term}')[:-1]}, data)"
        return Diagnosis(True, f"{evidence}; the rows are in groups", [group], cure)
    unknown = (
        "no column shows the rows to be in time order or in groups: find what they are sorted by"
    )
    return Diagnosis(True, f"{evidence}; {unknown}", cure='fit.plot(which="order")')


def _variance(fit: Fit, rows: Rows) -> Diagnosis:
    """Koenker's test on all the predictors, and on the fitted values alone."""
    layout, solution = auxiliary.variance_regression(fit, rows)
    if solution.rank < 2:
        return Diagnosis(False, "there are no predictors")
    overall = auxiliary.koenker_test(solution, fit.nobs)
    fitted = auxiliary.tested_values(fit, "fitted")
    squares = auxiliary.tested_values(fit, "pearson_residuals") ** 2
    both_vary = np.ptp(fitted) > 0 and np.ptp(squares) > 0
    trend = np.corrcoef(fitted, squares)[0, 1] if both_vary else 0.0
    funnel = float(chi_squared_p_value(fit.nobs * trend**2, 1))
    evidence = f"Breusch-Pagan {p_text(overall.p_value)}; against the fit, {p_text(funnel)}"
    if not (overall.p_value < ALPHA / 2 or funnel < ALPHA / 2):
        return Diagnosis(False, evidence)
    if fit.meat is not None:
        return Diagnosis(False, evidence + ALLOWED)
    kind = "HC3" if fit.by_row("leverage").max() < 1 else "HC1"
    return Diagnosis(
        True, evidence, [_most_correlated(layout, solution)], f'fit.summary(vcov="{kind}")'
    )


def _most_correlated(layout: Layout, solution: Solution) -> str:
    """Return the term with the column that, taken alone, says most about the response."""
    centred = solution.triangle[1:]
    lengths = np.maximum(column_norms(centred), solution.noise[:-1] + 1e-300)
    alone = np.abs(solution.qty[1:] @ centred) / lengths
    return max(layout.terms, key=lambda term: alone[term.start : term.stop].max()).label


def _leverage(influence: Influence) -> Diagnosis:
    fit, leverage = influence.fit, influence.leverage
    evidence = f"largest leverage {leverage.max():.3g}, mean {fit.total_rank / fit.nobs:.3g}"
    return on_rows(influence, evidence, remote_rows(fit, ALPHA), leverage)
