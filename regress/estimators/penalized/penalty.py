"""glmnet's penalty (Friedman, Hastie and Tibshirani 2010), on columns scaled for the solvers.

    deviance / 2n + lambda sum of share (alpha |b| + (1 - alpha) b² / 2)

Here b is the coefficient of a standardized column. For least squares, b² is divided by sd(y).
The columns are always [1, X] less a shift. Without an intercept, the first has a scale of zero.
"""

from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.linalg.active_set import Problems, minimize, ridge_path
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.homotopy import lasso_path
from regress.linalg.quadratics import Grams, Quadratics, Weighted
from regress.linalg.solution import DOUBLE_ROUNDING

_CELLS = 200_000
_FINEST_SINGLE = 1e-3  # a bound, for the largest gradient, that single precision still tells apart


class Moments(NamedTuple):
    """The weighted means of [1, X, y] - shift, and of its squares: a row for each set of rows."""

    means: Floats
    squares: Floats
    shift: Floats
    peaks: Floats  # the most that `squares` has been about any shift, which bounds its rounding

    @classmethod
    def of(cls, columns: Floats, weights: Floats, shift: Floats) -> "Moments":
        """Return those of some shifted columns, transposed, for each row of `weights`."""
        shares = weights / weights.sum(axis=1, keepdims=True)
        with np.errstate(over="ignore", invalid="ignore"):
            squares = shares @ (columns**2).T
            return cls(shares @ columns.T, squares, shift, squares)

    @property
    def variances(self) -> Floats:
        """The variances, over the total weight; zero for a column that is constant."""
        if not (self.peaks < 1e280).all() or ((self.peaks < 1e-280) & (self.means != 0)).any():
            raise DataError("a column is too large or too small to be squared. Rescale it.")
        variances = self.squares - self.means**2
        noise = 1e-12 * self.peaks + (DOUBLE_ROUNDING * (self.means + self.shift)) ** 2
        return np.where(variances > noise, variances, 0)


class ScaledPenalty(NamedTuple):
    """The penalty for a lambda of one, on columns times their `scales`: a row for each problem."""

    scales: Floats  # zero for a column that cannot be used
    lasso: Floats
    ridge: Floats

    def take(self, at: int) -> "ScaledPenalty":
        """Return the penalty of one problem."""
        return ScaledPenalty(*(each[at : at + 1] for each in self))

    def of(self, points: Floats) -> Floats:
        """Return the coefficients of the scaled columns."""
        return points / np.where(self.scales > 0, self.scales, np.inf)

    def problems(self, which: Ints, right: Floats, lambdas: Floats) -> Problems:
        """Return some problems, each at its own lambda."""
        each = lambdas[:, None]
        return Problems(which, right, each * self.lasso[which], each * self.ridge[which])

    def only(self, columns: Bools) -> "ScaledPenalty":
        """Return no penalty on some columns, and no use of the others."""
        return ScaledPenalty(self.scales * columns, 0 * self.lasso + ~columns, 0 * self.ridge)


class Penalty(NamedTuple):
    """The options of a penalized fit."""

    alpha: float
    standardize: bool
    intercept: bool
    free: Bools  # the columns without a penalty

    def shift(self, moments: Moments) -> Floats:
        """Return what is taken from the columns that are fitted."""
        return moments.shift * self.intercept

    def scaled(self, moments: Moments, is_least_squares: bool) -> ScaledPenalty:
        """Return the penalty of each set of rows, which is standardized by its own moments."""
        variances = moments.variances
        sizes = np.sqrt(variances + (moments.means + moments.shift - self.shift(moments)) ** 2)
        usable = variances[:, :-1] > 0
        usable[:, 0] = self.intercept
        scales = np.divide(1, sizes[:, :-1], out=np.zeros(usable.shape), where=usable)
        weights = np.where(
            usable, scales * (np.sqrt(variances[:, :-1]) if self.standardize else 1), 1
        )
        # glmnet makes the columns' shares of the penalty add up to their number.
        shares = ~self.free * ((len(self.free) - 1) / np.count_nonzero(~self.free))
        ridge = (1 - self.alpha) * shares * weights**2
        if is_least_squares:
            spread = np.sqrt(variances[:, -1:]) if self.intercept else sizes[:, -1:]
            ridge /= np.where(spread > 0, spread, 1)
        return ScaledPenalty(scales, self.alpha * shares * weights, ridge)


def first_guesses(
    matrices: Quadratics, right: Floats, scaled: ScaledPenalty, lambdas: Floats
) -> Floats:
    """Return solutions with shape (problems, lambdas, columns); for an elastic net, the lasso's."""
    if scaled.lasso.any():
        finest = lambdas[-1] * scaled.lasso[scaled.lasso > 0].min()
        if isinstance(matrices, Weighted) and finest > _FINEST_SINGLE * np.abs(right).max():
            matrices = matrices._replace(single=np.asfortranarray(matrices.columns, np.float32))
        return lasso_path(matrices, right, scaled.lasso, lambdas)
    assert isinstance(matrices, Grams)
    each = zip(matrices.stack, right, scaled.ridge, strict=True)
    return np.array([ridge_path(*own, lambdas) for own in each])


def solve_path(
    matrices: Quadratics, right: Floats, scaled: ScaledPenalty, lambdas: Floats
) -> Floats:
    """Return the exact coefficients of the unscaled columns, for each problem and each lambda."""
    solutions = first_guesses(matrices, right, scaled, lambdas)
    flat, step = solutions.reshape(-1, right.shape[1]), _CELLS // right.shape[1]
    for first in range(0, len(flat), step):
        own = slice(first, min(first + step, len(flat)))
        which, at = np.divmod(np.r_[own], len(lambdas))
        flat[own] = minimize(matrices, scaled.problems(which, right[which], lambdas[at]), flat[own])
    solutions = flat.reshape(solutions.shape)
    solutions *= scaled.scales[:, None]
    return solutions
