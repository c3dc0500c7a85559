"""The meat of sandwich estimators, as R's sandwich package defines them.

A row's *score* is its weighted residual times its orthonormal coordinates. In those coordinates
the bread is the identity, and the meat is a sum of products of scores.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from regress.data.dataset import row_listing
from regress.design.rows import Rows
from regress.errors import warn
from regress.estimators.fit import Fit, Meat
from regress.estimators.predictor import Basis, capped
from regress.inference.draws import BlockDraws, Draws, GroupDraws
from regress.linalg.arrays import Floats, gram_of
from regress.linalg.blocks import Matrix, Multiplier, blocks
from regress.linalg.coefficients import Coefficients
from regress.linalg.crossproducts import GramSum
from regress.linalg.solution import Solution
from regress.linalg.solve import MOST_INFLATION, MOST_INFLATION_WIDE
from regress.options import whole_number
from regress.tails import is_infinite

# The power of 1 - leverage that divides each squared residual.
HC_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}

_FEW_ROWS = 2000


class Regression(NamedTuple):
    """A least-squares solve on the working rows of a fit: its own, or an auxiliary one."""

    fit: Fit
    estimates: Coefficients
    scoring: Basis  # gives each row's coordinates, and then its residual
    corrected: bool = True  # whether a sandwich takes its factors for small samples

    @classmethod
    def of(cls, fit: Fit) -> "Regression":
        """Return a fit's own solve."""
        return cls(fit, fit.estimates, fit.scoring)

    @property
    def df_residual(self) -> float:
        """The residual degrees of freedom."""
        return self.fit.df_residual + self.fit.estimates.rank - self.estimates.rank

    @property
    def df_tests(self) -> float:
        """The degrees of freedom for tests, if the errors are independent."""
        return math.inf if is_infinite(self.fit.df_tests) else self.df_residual

    @property
    def variance(self) -> float:
        """The mean squared residual."""
        own, fit = self.estimates, self.fit
        if own is not fit.estimates and isinstance(own, Solution):
            return own.rss / fit.nobs
        return fit.deviance / fit.nobs


class Sandwich(ABC):
    """A way to estimate the covariance of the coordinates. Every ``vcov=`` takes one."""

    allows_correlation: ClassVar[bool] = True  # between the errors of different rows
    names_units: ClassVar[bool] = True  # those that were sampled; else it takes each row for one

    @property
    def columns(self) -> Sequence[str]:
        """The columns of the data that it reads."""
        return ()

    @property
    def clusters(self) -> Sequence[Any]:
        """The groupings within which it adds up the scores, before it multiplies any."""
        return ()

    @property
    def is_repeatable(self) -> bool:
        """Whether it means the same on other data."""
        return True

    @abstractmethod
    def options(self) -> Mapping[str, Any]:
        """Return its kind and its options, as a file holds them."""

    @abstractmethod
    def estimate(self, regression: Regression) -> Meat:
        """Return the meat."""

    @abstractmethod
    def draws(self, rows: Rows) -> Draws:
        """Return the resampling that allows for the same correlation."""


def dense_coordinates(scoring: Basis, rows: Rows) -> Floats:
    """Return the weighted coordinates of a few rows, and then their residuals, all at once."""
    whole = np.empty((scoring.matrix.shape[1], rows.n))
    for at, block in scoring.blocks(rows):
        whole[:, at] = block
    return whole


def may_square(matrix: Matrix, inflation: float) -> bool:
    """Say whether to sum products of the columns themselves, and turn to coordinates last.

    That is far quicker on many rows, but squares the condition number, as Cholesky does.
    """
    most = MOST_INFLATION if matrix.split is None else MOST_INFLATION_WIDE
    return inflation <= most and matrix.n > _FEW_ROWS


@dataclass(frozen=True)
class Heteroscedastic(Sandwich):
    """Errors that are independent, each with its own variance."""

    kind: str
    allows_correlation = False
    names_units = False

    def options(self) -> Mapping[str, Any]:
        return {"kind": self.kind}

    def estimate(self, regression: Regression) -> Meat:
        """Sum the squared scores, inflated for leverage as `kind` says."""
        fit, power = regression.fit, HC_POWERS[self.kind] * regression.corrected
        if power and not fit.can("projection"):
            fit.need("hat matrix", self.kind)
        task = partial(squared_scores, regression.scoring, fit.inflation, power)
        if power and fit.absorbed:
            meat, exact = task(
                fit.working.rows(f"{self.kind} with absorbed effects"),
                fit.absorbed_leverage,
                regression.estimates.rank,
            )
        else:
            meat, exact = fit.working.reduce(task, lambda a, b: (a[0] + b[0], a[1] + b[1]))
        if exact:
            rows = row_listing(exact, len(exact))
            warn(f"the leverage is one in {rows}, so HC2 and HC3 are undefined. Use HC1.")
            meat *= math.nan
        if self.kind == "HC1" and regression.corrected:
            meat *= fit.nobs / (regression.df_residual or math.nan)
        title = f"heteroscedasticity-consistent ({self.kind})"
        return Meat(meat, regression.df_tests, title, self.kind, 1e-24 * regression.variance, self)

    def draws(self, rows: Rows) -> Draws:
        return GroupDraws.of_rows(rows)


def squared_scores(
    scoring: Basis,
    inflation: float,
    power: int,
    rows: Rows,
    absorbed: Floats | None = None,
    own: int | None = None,
) -> tuple[Floats, list[object]]:
    """Return the sum of the squared scores, and the labels of any rows of leverage one.

    Each row's leverage includes what it has from any `absorbed` effects, and so leaves out
    the coordinates after the `own` ones, which lie among those.
    """
    matrix, shift, rank = rows.matrix(scoring.layout), scoring.shift, scoring.matrix.shape[1] - 1
    squares = GramSum(matrix.split, shift) if may_square(matrix, inflation) else None
    right = scoring.matrix[:, -1:] if squares and not power else scoring.matrix
    multiplier, meat = Multiplier.of(matrix.split, shift, right), np.zeros((rank, rank))
    exact: list[object] = []
    for block in blocks(matrix, shift, product=right.shape[1]):
        product = block.times(multiplier)
        coordinates, scale = product[:-1], product[-1]
        weights = None if rows.weights is None else rows.weights[block.rows]
        if power:
            leverage = np.einsum("ij,ij->j", coordinates[:own], coordinates[:own])
            leverage = leverage if weights is None else leverage * weights
            slack = 1 - capped(leverage if absorbed is None else leverage + absorbed[block.rows])
            if not slack.all():
                exact += rows.labels_at(block.rows.start + np.flatnonzero(slack == 0)).tolist()
                continue
            scale /= slack if power == 2 else np.sqrt(slack)
        if weights is not None:
            scale *= weights
        if squares:
            squares.add(block.scaled(scale))
        else:
            coordinates *= scale
            meat += gram_of(coordinates)
    if squares:
        to_coordinates = scoring.matrix[:, :-1]
        meat = to_coordinates.T @ squares.total().about(shift) @ to_coordinates
    return meat, exact


@dataclass(frozen=True)
class NeweyWest(Sandwich):
    """Errors that may be correlated with those of nearby rows. Made by `newey_west`."""

    lags: int | None
    names_units = False

    def options(self) -> Mapping[str, Any]:
        return {"kind": "Newey-West", "lags": self.lags}

    def estimate(self, regression: Regression) -> Meat:
        """Weigh the autocovariances of the scores by Bartlett's triangle.

        That triangle is a box convolved with itself, so the meat is the cross-product of the
        moving sums of lags + 1 scores, at a cost that does not grow with the lags.
        """
        fit, rank = regression.fit, regression.estimates.rank
        fit.need("row order", "a Newey-West covariance")
        rows = fit.working.rows("a Newey-West covariance")
        window = self._window(rows)
        meat, history = np.zeros((rank, rank)), np.zeros((rank, window))
        for _, product in regression.scoring.blocks(rows):
            scores = product[:-1]
            scores *= product[-1]
            running = np.empty((rank, window + scores.shape[1]))
            running[:, :window] = history - history[:, -1:]
            np.cumsum(scores, axis=1, out=running[:, window:])
            history = running[:, -window:]
            meat += gram_of(np.subtract(running[:, window:], running[:, :-window], out=scores))
        meat += gram_of(history[:, -1:] - history)  # the windows that run off the end
        title, floor = f"Newey-West, {window - 1} lags", 1e-24 * regression.variance
        return Meat(meat / window, regression.df_tests, title, "Newey-West", floor, self)

    def draws(self, rows: Rows) -> Draws:
        return BlockDraws(rows, self._window(rows))

    def _window(self, rows: Rows) -> int:
        usual = int(4 * (rows.tally.weighted_rows / 100) ** (2 / 9))
        lags = usual if self.lags is None else self.lags
        return whole_number("lags", lags, most=max(rows.n - 1, 1)) + 1
