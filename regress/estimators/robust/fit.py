"""What M-estimators share. Each solves  sum of w psi(r) x = 0,  starting from least squares."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from regress.design.build import Design
from regress.design.rows import Rows
from regress.design.sample import InMemorySample, Sample
from regress.design.solving import least_squares
from regress.design.spec import Spec
from regress.errors import DataError
from regress.estimators.abilities import Ability
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.predictor import Basis, Predictor
from regress.linalg.arrays import Floats, Ints, triangle_of
from regress.linalg.blocks import column_sums, products, times
from regress.linalg.solution import Solution, from_triangle

HOW_TO_COMPARE = "Use anova() to test terms, and cross_validate(folds=10) to compare models."
_INSTEAD = {
    "prediction intervals": 'Use interval="confidence", or rq() at a low and a high tau.',
    "hat matrix": "Use lm() of the same formula for leverages, and folds=10 to cross-validate.",
}

# Of the residuals and the weights, in the response's units.
Psi = Callable[[Floats, Floats], Floats]


class Coordinates:
    """The columns of some rows, made orthonormal under some weights, and a current fit."""

    def __init__(self, spec: Spec, rows: Rows, weights: Floats | None) -> None:
        self.rows, self.layout = rows.regressing(rows.response, weights), spec.layout
        self.plain = plain = least_squares(spec, spec.layout, InMemorySample(self.rows), rough=True)
        if rows.n <= plain.rank or not plain.rank:
            raise DataError("this needs at least one coefficient, and more rows than coefficients.")
        # An outlier may have thrown the response's shift far off.
        self.shift, self.start = np.append(plain.shift[:-1], 0), -plain.residual_vector()
        self.start[: plain.intercept] += plain.shift[-1]
        self.matrix = plain.padded(plain.inverse, extra=1)

    def residuals(self, point: Floats) -> Floats:
        """Return the residuals at a point: the shifted columns' coefficients, and then -1."""
        return times(self.rows.matrix(self.layout), self.shift, -point)

    def dense(self, at: Ints) -> Floats:
        """Return the coordinates of some rows, one to a column."""
        return times(self.rows.take(at).matrix(self.layout), self.shift, self.matrix).T

    def sums(self, factors: Floats) -> Floats:
        """Return the sum of the rows' coordinates, each times a factor, or several."""
        return self.matrix.T @ column_sums(self.rows.matrix(self.layout), self.shift, factors)

    def lengths(self) -> Floats:
        """Return the length of each row's coordinates."""
        blocks = products(self.rows.matrix(self.layout), self.shift, self.matrix)
        return np.sqrt(np.concatenate([np.einsum("ij,ij->j", q, q) for _, q in blocks]))

    def gram(self, factors: Floats) -> Floats:
        """Return the sum of the squares of the rows' coordinates, each times a factor."""
        blocks = products(self.rows.matrix(self.layout), self.shift, self.matrix)
        return np.sum([(q * factors[at]) @ q.T for at, q in blocks], axis=0)

    def estimates(self, point: Floats, turn: Floats | None = None) -> Solution:
        """Return a point's estimates, in these coordinates or in a triangle `turn` times them."""
        plain, factor = self.plain, self.plain.augmented()
        if turn is not None:
            factor[:-1] = turn @ factor[:-1]
        factor[:-1, -1] = factor[:-1, :-1] @ point[:-1]
        signs = np.sign(factor[:-1, plain.kept].diagonal())
        found = from_triangle(triangle_of(factor), self.shift, plain.noise, plain.intercept)
        # Past an aliased column that may reflect some coordinates, in which a bread is written.
        signs *= np.sign(found.inverse.diagonal())
        return replace(
            found,
            triangle=found.triangle * signs[:, None],
            qty=found.qty * signs,
            shifted_root=found.inverse * signs,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LossFit(Fit):
    """A fit whose sandwich has a bread of its own."""

    bread: Floats | None = None  # the inverse slope of the equations; a file does not hold it

    claims = frozenset(["errors", "mean errors", "scores", "row order", "resampling"])

    def _lacking(self, ability: Ability) -> str:
        return f"{super()._lacking(ability)} {_INSTEAD.get(ability, HOW_TO_COMPARE)}"

    @property
    def scales_clusters(self) -> bool:
        return False

    @property
    @abstractmethod
    def psi(self) -> Psi:
        """What each row's residual becomes in the equations."""

    @cached_property
    def working(self) -> Sample:
        return self.sample.through(partial(_with_psi, self.predictor, self.psi))

    @cached_property
    def scoring(self) -> Basis:
        self.sample.rows("another covariance")
        assert self.bread is not None
        plain = super().scoring
        turned = plain.matrix[:, :-1] @ self.bread
        return plain._replace(matrix=np.column_stack([turned, plain.matrix[:, -1]]))


class LossEstimator(Estimator):
    """It needs a median or a quantile of all the rows, and so needs them in memory."""

    def rows(self, design: Design) -> Rows:
        """Return the rows that have weight."""
        return design.sample.rows(f"{self.name}()").without_zero_weights()

    def _reweighted(self, fit: Fit, counts: Any) -> Fit:
        """A weight does not count copies of a row here, so they are made."""
        rows = fit.sample.rows("resampling")
        drawn = rows.take(np.arange(rows.n).repeat(counts))
        tally = rows.tally._replace(rows=drawn.n, weighted_rows=drawn.without_zero_weights().n)
        return self.starting_from(fit).solve(
            Design(fit.spec, InMemorySample(replace(drawn, tally=tally)))
        )


def _with_psi(predictor: Predictor, psi: Psi, rows: Rows) -> Rows:
    residuals = predictor.residuals(rows)
    weights = np.ones(rows.n) if rows.weights is None else rows.weights
    assert rows.response is not None
    return rows.regressing(rows.response - residuals + psi(residuals, weights), rows.weights)
