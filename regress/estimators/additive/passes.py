"""What the choice of smoothness needs from the rows, beyond the GLM's own pass."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.estimators.additive.dispersion import constant_of
from regress.estimators.glm.families import Family
from regress.estimators.glm.objective import linear_at
from regress.estimators.glm.passes import Part
from regress.estimators.glm.theta import theta_derivatives
from regress.linalg.arrays import Floats
from regress.linalg.blocks import blocks

_STEP = 1e-5  # of a central difference, whose error is then about 1e-10


class Around(NamedTuple):
    """A model at a point. Each method is the task of a pass, and its results add up."""

    layout: Layout
    family: Family
    shift: Floats
    point: Floats

    def excess(self, rows: Rows) -> Floats:
        """Return the observed information less the expected."""
        total = np.zeros((len(self.point),) * 2)
        for columns, part, eta in self._blocks(rows):
            gaps = self.family.information(part.y, eta) - self.family.working(part.y, eta).root ** 2
            total += (columns * part.weighted(_finite(gaps))) @ columns.T
        return total

    def tilt(self, root: Floats, observed: bool, rows: Rows) -> Floats:
        """Return the gradient of tr(Q'X'WX Q) in the coefficients, for a `root` Q."""
        total = np.zeros(len(self.point))
        for columns, part, eta in self._blocks(rows):
            slopes = self._weight_slopes(part.y, eta, observed)
            total += np.dot(columns, part.weighted(slopes) * _lengths(root, columns))
        return total

    def by_theta(self, root: Floats, rows: Rows) -> Floats:
        """Return, for a negative binomial, what changes with log theta.

        That is the derivative of each column's score; that of tr(Q'X'WX Q); the first two of minus
        twice the log-likelihood; and last, by how much that exceeds the deviance.
        """
        family, scores, trace = self.family, np.zeros(len(self.point)), 0.0
        assert family.theta is not None
        up, down = (replace(family, theta=family.theta * math.exp(h)) for h in (_STEP, -_STEP))
        for columns, part, eta in self._blocks(rows):
            scores += columns @ part.weighted(up.score(part.y, eta) - down.score(part.y, eta))
            change = up.information(part.y, eta) - down.information(part.y, eta)
            trace += part.total(change * _lengths(root, columns))
        linear, theta = self._linear(rows), family.theta
        means = rows.regressing(family.mean(linear), rows.weights)
        score, information = theta_derivatives(theta, means)
        own = -2 * theta * score, 2 * theta * (theta * information - score)
        return np.r_[np.append(scores, trace) / (2 * _STEP), own, constant_of(family, rows, linear)]

    def pearson(self, rows: Rows) -> Floats:
        """Return Pearson's statistic, and the sum of V'(mu) (y - mu) / V(mu)."""
        family, part, eta = self.family, Part(rows), self._linear(rows)
        with np.errstate(all="ignore"):
            mu = family.mean(eta)
            skews = _finite(family.variance_slope(mu) * (part.y - mu) / family.variance(mu))
            squares = part.total(family.working(part.y, eta).pearson ** 2)
        return np.array(
            [squares, skews.sum() if part.weights is None else skews @ (part.weights > 0)]
        )

    def misclassifies(self, rows: Rows) -> bool:
        """Say whether a binary response is given at most an even chance. Most often one soon is."""
        for _, part, eta in self._blocks(rows):
            if part.total((np.abs(part.y - self.family.link.mean(eta)) >= 0.5).astype(float)):
                return True
        return False

    def _linear(self, rows: Rows) -> Floats:
        return rows.plus_offset(linear_at(self.layout, self.shift, self.point, rows))

    def _blocks(self, rows: Rows) -> Iterator[tuple[Floats, Part, Floats]]:
        with np.errstate(all="ignore"):
            for block in blocks(rows.matrix(self.layout), self.shift, dense=True):
                part, eta = Part(rows, block.rows), np.dot(self.point, block.dense)
                yield block.dense, part, eta if part.offset is None else eta + part.offset

    def _weight_slopes(self, y: Floats, eta: Floats, observed: bool) -> Floats:
        """The expected weight mu'² / V has the slope (2 mu'' - mu'² V' / V) mu' / V.

        The observed one needs third derivatives, which come from a difference of the second.
        """
        family, link = self.family, self.family.link
        if observed and not family.is_canonical:
            step = _STEP * (1 if link.limits[0] == 0 else np.abs(eta))  # a power has no units
            change = family.information(y, eta + step) - family.information(y, eta - step)
            return _finite(change / (2 * step))
        mu = family.mean(eta)
        slope = link.slope(eta, mu)
        ratio = slope / family.variance(mu)
        bend = 2 * link.curvature(eta, mu) - slope * ratio * family.variance_slope(mu)
        return _finite(ratio * bend)


def _lengths(root: Floats, columns: Floats) -> Floats:
    product = np.dot(root.T, columns)
    return np.einsum("ij,ij->j", product, product)


def _finite(values: Floats) -> Floats:
    """A row whose mean has rounded to its limit has no weight."""
    return values if math.isfinite(values.sum()) else np.where(np.isfinite(values), values, 0)
