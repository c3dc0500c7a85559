"""The meat of sandwich estimators, as R's sandwich package defines them.

A row's *score* is its weighted residual times its orthonormal coordinates. In those coordinates
the bread is the identity, and the meat is a sum of products of scores.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from regress.design.matrix import ModelMatrix
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.errors import warn
from regress.fit import Basis, leverage_of
from regress.linalg.arrays import Floats, gram_of
from regress.linalg.crossproducts import cross_products
from regress.options import whole_number

# The power of 1 - leverage that divides each squared residual.
HC_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


class Regression(NamedTuple):
    """All that an estimator needs to know of a fit."""

    sample: Sample
    scoring: Basis  # gives each row's coordinates, and then its residual

    @property
    def rank(self) -> int:
        """The number of coefficients."""
        return self.scoring.matrix.shape[1] - 1

    @property
    def nobs(self) -> int:
        """The number of rows with a positive weight."""
        return self.sample.tally.weighted_rows

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.nobs - self.rank


class Meat(NamedTuple):
    """What an estimator finds."""

    df: int
    matrix: Floats
    title: str


@runtime_checkable
class Estimator(Protocol):
    """A way to estimate the covariance of the effects."""

    def estimate(self, regression: Regression) -> Meat:
        """Return the meat, with the degrees of freedom for tests."""


def score_blocks(scoring: Basis, rows: Rows) -> Iterator[tuple[slice, Floats, Floats]]:
    """Yield the weighted coordinates and residuals of each block of rows."""
    for at, block in scoring.blocks(rows):
        yield at, block[:-1], block[-1]


class Heteroscedastic(NamedTuple):
    """Errors that are independent, each with its own variance."""

    kind: str

    def estimate(self, regression: Regression) -> Meat:
        """Sum the squared scores, inflated for leverage as `kind` says."""
        task = partial(_squared_scores, regression.scoring, HC_POWERS[self.kind])
        meat: Floats = regression.sample.fold(task, add)
        if self.kind == "HC1":
            meat *= regression.nobs / (regression.df_residual or math.nan)
        return Meat(regression.df_residual, meat, f"heteroscedasticity-consistent ({self.kind})")


def _squared_scores(scoring: Basis, power: int, rows: Rows) -> Floats:
    matrix, to_coordinates = ModelMatrix.of(scoring.layout, rows), scoring.matrix[:, :-1]
    meat, inflated = np.zeros((to_coordinates.shape[1],) * 2), np.empty(rows.n)
    wide = matrix.split is not None  # then the coordinates are too many to multiply row by row
    needed = scoring._replace(matrix=scoring.matrix[:, -1:]) if wide and not power else scoring
    for at, coordinates, residuals in score_blocks(needed, rows):
        if power:
            slack = 1 - leverage_of(coordinates)
            if not slack.all():
                exact = rows.frame.table.row_labels(rows.positions[at][slack == 0])
                warn(f"the leverage is one in {exact}, so HC2 and HC3 are undefined. Use HC1.")
                return meat * math.nan
            residuals /= slack if power == 2 else np.sqrt(slack)
        if wide:
            inflated[at] = residuals**2
        else:
            coordinates *= residuals
            meat += gram_of(coordinates)
    if not wide:
        return meat
    matrix.weights = inflated if rows.weights is None else inflated * rows.weights
    return to_coordinates.T @ cross_products(matrix).about(scoring.shift) @ to_coordinates


@dataclass(frozen=True)
class NeweyWest:
    """Errors that may be correlated with those of nearby rows. Made by `newey_west`."""

    lags: int | None

    def estimate(self, regression: Regression) -> Meat:
        """Weigh the autocovariances of the scores by Bartlett's triangle.

        That triangle is a box convolved with itself, so the meat is the cross-product of the
        moving sums of lags + 1 scores, at a cost that does not grow with the lags.
        """
        rows, rank = regression.sample.rows("a Newey-West covariance"), regression.rank
        lags = int(4 * (regression.nobs / 100) ** (2 / 9)) if self.lags is None else self.lags
        window = whole_number("lags", lags, most=max(rows.n - 1, 1)) + 1
        meat, history = np.zeros((rank, rank)), np.zeros((rank, window))
        for _, coordinates, residuals in score_blocks(regression.scoring, rows):
            coordinates *= residuals
            running = np.empty((rank, window + len(residuals)))
            running[:, :window] = history - history[:, -1:]
            np.cumsum(coordinates, axis=1, out=running[:, window:])
            moving, history = running[:, window:] - running[:, :-window], running[:, -window:]
            meat += moving @ moving.T
        tail = history[:, -1:] - history  # the windows that run off the end
        meat += tail @ tail.T
        return Meat(regression.df_residual, meat / window, f"Newey-West, {lags} lags")


def newey_west(*, lags: int | None = None) -> NeweyWest:
    """Ask for Newey-West errors, with the rows taken to be in time order.

    The estimate is that of sandwich's ``NeweyWest(lag = lags, prewhite = FALSE)``.

    Parameters
    ----------
    lags
        How many rows apart errors may be correlated. By default, the whole part of
        ``4 (n / 100)^(2/9)``.

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> fit.confint("weight", vcov=rg.newey_west(lags=4)).round(4)
             2.5 %  97.5 %
    weight -0.0084 -0.0069
    """
    return NeweyWest(None if lags is None else whole_number("lags", lags))
