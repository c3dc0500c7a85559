"""Tests that regress the residuals on something more: RESET, Breusch-Godfrey, Breusch-Pagan."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout, lay_out
from regress.design.rows import Rows
from regress.design.sample import InMemorySample
from regress.design.solving import least_squares
from regress.diagnostics.absorbed import absorbed_projection
from regress.errors import DataError
from regress.estimators.fit import Fit
from regress.estimators.predictor import RowResult
from regress.linalg.arrays import Floats, gram_of, quotient
from regress.linalg.blocks import blocks, root_weights, transposed_product
from regress.linalg.solution import Solution
from regress.options import whole_number
from regress.tails import Significance, f_p_value

NEGLIGIBLE = 1e-9  # a column is in the model's span when no more of its sum of squares is left
_MOST_LAGS = 1000


class Leftover(NamedTuple):
    """What extra columns hold that the model's own columns do not."""

    gram: Floats  # their cross-products after the model is taken out
    squares: Floats  # their sums of squares before
    with_residuals: Floats

    def explained(self, at: slice = slice(None)) -> tuple[int, float]:
        """Return the rank and the sum of squares that some of the columns would add."""
        scale = np.sqrt(np.where(self.squares[at] > 0, self.squares[at], 1))
        values, vectors = np.linalg.eigh(self.gram[at, at] / scale / scale[:, None])
        new = values > NEGLIGIBLE
        along = self.with_residuals[at] / scale @ vectors[:, new]
        return len(along), float((along**2 / values[new]).sum())


def need_projection(fit: Fit, purpose: str) -> None:
    """Refuse a fit that has no hat matrix, even as the sum of its columns' and its effects'."""
    if not (fit.can("projection") and fit.can("influence")):
        fit.need("hat matrix", purpose)


def testable_rows(fit: Fit, test: str) -> Rows:
    """Return the `residual_rows`, for a test that needs the whole of the hat matrix."""
    fit.need("hat matrix", test)
    return residual_rows(fit, test)


def residual_rows(fit: Fit, test: str) -> Rows:
    """Return the working rows of positive weight, if there are residuals to test."""
    need_projection(fit, test)
    rows = fit.working.rows(test)
    if fit.df_residual < 2 or fit.is_perfect:
        raise DataError(f"{test} needs residuals, but the fit is perfect or has too few rows.")
    return rows.without_zero_weights()


def tested_values(fit: Fit, result: RowResult) -> Floats:
    """Return a result for each of the `residual_rows`."""
    counted, values = fit.sample.rows("a test of the residuals").counted, fit.by_row(result)
    return values if counted is None else values[counted]


def leftover(fit: Fit, rows: Rows, extra: Callable[[slice], Floats]) -> Leftover:
    """Take the model out of weighted extra columns, which come in blocks of (columns, rows)."""
    basis, residuals = fit.predictor.basis, tested_values(fit, "pearson_residuals")
    matrix = rows.matrix(basis.layout)
    absorbed = absorbed_projection(fit, rows, "this test")
    mixed = gram = with_residuals = by_first = by_rest = np.zeros(())
    for block in blocks(matrix, basis.shift):
        columns, root = extra(block.rows), root_weights(matrix, block.rows)
        weighted = columns if root is None else columns * root
        mixed = mixed + transposed_product(matrix.split, basis.shift, block, weighted.T)
        gram = gram + gram_of(columns)
        with_residuals = with_residuals + columns @ residuals[block.rows]
        if absorbed:
            by_first = by_first + columns @ absorbed.first[block.rows]
            by_rest = by_rest + columns @ absorbed.rest[block.rows]
    inside = basis.matrix.T @ mixed
    if absorbed:
        inside = np.vstack([inside, by_first.T, absorbed.dense_sums(by_first, by_rest).T])
    return Leftover(gram - inside.T @ inside, gram.diagonal(), with_residuals)


def added_f_test(fit: Fit, df: int, explained: float) -> Significance:
    """Test columns that would explain a sum of squares on `df` degrees of freedom."""
    left = fit.df_residual - df
    statistic = quotient(explained * left, max(fit.solution.rss - explained, 0) * df)
    return Significance(statistic, (df, left), float(f_p_value(statistic, df, left)))


def fitted_powers(fit: Fit, rows: Rows) -> Callable[[slice], Floats]:
    """Return the weighted squares and cubes of the fitted values, as extra columns."""
    fitted = tested_values(fit, "linear")
    if fit.direction is not None:
        fitted = np.where(np.isinf(fitted), 0, fitted)  # those rows have no weight
    if fit.layout.has_constant and rows.offset is None:
        fitted = fitted - fitted.mean()  # the same span, without cancellation
    fitted = fitted / (np.abs(fitted).max() or 1)

    def powers(at: slice) -> Floats:
        squares = fitted[at] ** 2 * (1 if rows.weights is None else np.sqrt(rows.weights[at]))
        return np.array([squares, squares * fitted[at]])

    return powers


def reset_test(fit: Fit) -> Significance:
    """Ramsey's test that squares and cubes of the fitted values add nothing."""
    rows = residual_rows(fit, "the RESET test")
    df, explained = leftover(fit, rows, fitted_powers(fit, rows)).explained()
    if not 0 < df < fit.df_residual:
        raise DataError(
            "the RESET test does not apply: the model already fits any curve in its fitted values."
        )
    return added_f_test(fit, df, explained)


def breusch_godfrey(fit: Fit, order: int) -> Significance:
    """Test that `order` residuals do not predict the next. Those before the first are zero."""
    rows = testable_rows(fit, "the Breusch-Godfrey test")
    order = whole_number("order", order, 1, min(int(fit.df_residual) - 1, _MOST_LAGS))
    padded = np.append(np.zeros(order), tested_values(fit, "pearson_residuals"))

    def lagged(at: slice) -> Floats:
        return np.array([padded[at.start + i : at.stop + i] for i in range(order)])

    statistic = fit.nobs * leftover(fit, rows, lagged).explained()[1] / fit.deviance
    return Significance.of_chi_squared(statistic, order)


def variance_regression(fit: Fit, rows: Rows) -> tuple[Layout, Solution]:
    """Regress the squared weighted residuals on the predictors and a constant, without weights."""
    squares = tested_values(fit, "pearson_residuals") ** 2 / fit.dispersion
    if fit.layout.intercept:
        layout = fit.layout
    else:
        layout = lay_out(replace(fit.spec.terms, intercept=True), fit.spec.variables)
    sample = InMemorySample(rows.regressing(squares, None))
    return layout, least_squares(fit.spec, layout, sample, rough=True)


def koenker_test(solution: Solution, n: int) -> Significance:
    """Return n times the R squared of a variance regression: the studentized Breusch-Pagan test."""
    explained, df = float(solution.qty[1:] @ solution.qty[1:]), solution.rank - 1
    return Significance.of_chi_squared(n * quotient(explained, explained + solution.rss), df)


def breusch_pagan(fit: Fit) -> Significance:
    """Test that the variance does not change with the predictors."""
    rows = testable_rows(fit, "the Breusch-Pagan test")
    test = koenker_test(variance_regression(fit, rows)[1], fit.nobs)
    if not test.df:
        raise DataError("the Breusch-Pagan test needs at least one predictor.")
    return test
