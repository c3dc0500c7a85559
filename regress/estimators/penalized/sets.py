"""Training sets, each with its test rows: all the rows, or those outside each fold."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.design.folds import Splitter
from regress.design.layout import Layout
from regress.design.sample import Sample
from regress.estimators.penalized.blocks import DenseBlock, Passes, Task, passes_over
from regress.estimators.penalized.penalty import Moments, ScaledPenalty
from regress.estimators.penalized.products import Products
from regress.linalg.arrays import Floats, gram_of
from regress.linalg.quadratics import Grams, Quadratics, Weighted

_LEAST_EIGENVALUE = 1e-5  # for the largest


class TrainingSets(ABC):
    """A point is the coefficients of [1, X] less a shift. A Gaussian response is shifted too."""

    labels: Sequence[Hashable]
    moments: Moments
    weights: Floats  # the total of each set
    test_weights: Floats  # and of its test rows
    rows: float

    @abstractmethod
    def quadratics(self, scales: Floats) -> tuple[Quadratics, Floats]:
        """Return the scaled columns' mean products with each other, and with the response."""

    @abstractmethod
    def mean_products(self, points: Floats) -> Floats:
        """Return the mean product of each column with the linear predictor of each set's point."""

    @abstractmethod
    def passes(self, at: int, testing: bool = False) -> Passes:
        """Return what makes a pass over one set, or over its test rows."""

    @abstractmethod
    def squares(self, points: Floats) -> Floats:
        """Return the squared residuals of the test rows, at each of each set's points."""

    @property
    def very_wide(self) -> DenseBlock | None:
        """The rows with their shares of each set, if there are far more columns than rows."""
        return None


class Source(NamedTuple):
    """Where tall sets read their rows again."""

    layout: Layout
    sample: Sample
    shift: Floats  # of the columns that are fitted
    splitter: Splitter | None  # None for the one set of all the rows


class TallSets(TrainingSets):
    """Rows that are known by their cross-products, and are read again only for a likelihood."""

    def __init__(
        self, training: Products, testing: Products, labels: Sequence[Hashable], source: Source
    ) -> None:
        self._training, self._testing, self._source = training, testing, source
        self.labels, self.moments, self.rows = labels, training.moments, source.sample.tally.rows
        self.weights, self.test_weights = training.weights, testing.weights

    def quadratics(self, scales: Floats) -> tuple[Quadratics, Floats]:
        grams = self._training.about(self._source.shift).grams
        shares = scales / self.weights[:, None]
        stack = grams[:, :-1, :-1] * shares[:, None]
        stack *= scales[:, :, None]
        return Grams(stack), grams[:, -1, :-1] * shares

    def mean_products(self, points: Floats) -> Floats:
        grams = self._training.about(self._source.shift).grams
        return np.matmul(points[:, None], grams[:, :-1, :-1])[:, 0] / self.weights[:, None]

    def passes(self, at: int, testing: bool = False) -> Passes:
        layout, sample, shift, splitter = self._source
        if splitter is not None:
            sample = (splitter.testing if testing else splitter.training)(sample, self.labels[at])
        return passes_over(layout, shift, sample)

    def squares(self, points: Floats) -> Floats:
        vectors = np.concatenate([-points, np.ones((*points.shape[:2], 1))], axis=2)
        products = vectors @ self._testing.about(self._source.shift).grams
        return np.maximum(np.einsum("ijk,ijk->ij", products, vectors), 0)


class WideSets(TrainingSets):
    """Rows that are fewer than their columns, and are all in memory."""

    def __init__(
        self, block: DenseBlock, testing: Floats, moments: Moments, labels: Sequence[Hashable]
    ) -> None:
        """The block has a row of weights for each set, and so has `testing`."""
        self._block, self._testing, self.moments, self.labels = block, testing, moments, labels
        self.weights, self.test_weights = block.weights.sum(axis=1), testing.sum(axis=1)
        self.rows = len(block.y)

    def quadratics(self, scales: Floats) -> tuple[Quadratics, Floats]:
        columns, shares = self._block.columns, self._block.weights / self.weights[:, None]
        response = self._block.y - (0 if self._block.offset is None else self._block.offset)
        right = shares * response @ columns.T * scales
        if self.very_wide:
            return Weighted(columns, shares, scales), right
        roots = zip(scales[:, :, None], np.sqrt(shares), strict=True)
        return Grams(np.array([gram_of(columns * scale * root) for scale, root in roots])), right

    def mean_products(self, points: Floats) -> Floats:
        columns, shares = self._block.columns, self._block.weights / self.weights[:, None]
        return (points @ columns * shares) @ columns.T

    def passes(self, at: int, testing: bool = False) -> Passes:
        weights = (self._testing if testing else self._block.weights)[at]
        block = self._block._replace(weights=weights)
        return partial(_once, block.take(weights > 0) if testing and not weights.all() else block)

    def squares(self, points: Floats) -> Floats:
        return np.array(
            [self.passes(at, True)(partial(_squares, own)) for at, own in enumerate(points)]
        )

    @property
    def very_wide(self) -> DenseBlock | None:
        if len(self._block.columns) <= 1.2 * self.rows + 50:
            return None
        return self._block._replace(weights=self._block.weights / self.weights[:, None])

    def rotated(
        self, at: int, scaled: ScaledPenalty
    ) -> tuple["WideSets", ScaledPenalty, Callable[[Floats], Floats]]:
        """Return a ridge problem with no more penalized columns than rows, and the map back.

        Ridge treats all directions alike, so that its solution lies in the span of the rows: with
        X' = QR, solve for R' and multiply by Q (Hastie and Tibshirani 2004).
        """
        block = self._block._replace(weights=self._block.weights[at])
        block, (scales, _, ridge) = block.take(block.weights > 0), (each[at] for each in scaled)
        free, units = ridge == 0, scales / np.sqrt(np.where(ridge == 0, np.inf, ridge))
        own_columns = block.columns[free] * scales[free, None]
        *basis, turned = _factors(np.multiply(block.columns, units[:, None], out=block.columns))

        def back(points: Floats) -> Floats:
            found = points[:, free.sum() :] @ basis[1].T @ basis[0].T
            found *= units
            found[:, free] = points[:, : free.sum()] * scales[free]
            return found

        columns = np.vstack([own_columns, turned])
        penalized = np.arange(len(columns))[None] >= free.sum()
        sizes = np.where(penalized, 1 / (np.abs(turned).max(initial=0) or 1), 1)
        block = block._replace(columns=columns, weights=block.weights[None])
        moments = self.moments._replace(means=self.moments.means[at : at + 1])
        own = WideSets(block, block.weights, moments, self.labels[at : at + 1])
        return own, ScaledPenalty(sizes, 0 * sizes, sizes**2 * penalized), back


def _factors(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Return A, B and R whose product is a tall matrix, with AB orthonormal.

    Its square gives them far sooner than a QR does, unless that blurs a direction in which
    it is small but not zero.
    """
    values, vectors = np.linalg.eigh(gram_of(matrix.T))
    kept = values > _LEAST_EIGENVALUE * values[-1]
    if np.linalg.norm(matrix @ vectors[:, ~kept]) < 1e-11 * np.sqrt(values[-1]):
        roots = np.sqrt(values[kept])
        return matrix, vectors[:, kept] / roots, (vectors[:, kept] * roots).T
    basis, triangle = np.linalg.qr(matrix)
    return basis, np.eye(len(triangle)), triangle


def _once(block: DenseBlock, task: Task) -> Floats:
    return task(block)


def _squares(points: Floats, block: DenseBlock) -> Floats:
    return (block.y - block.linear(points)) ** 2 @ block.weights
