"""Sets of training rows, each with the rows that judge it: all the rows, or the folds' others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np

from regress.estimators.penalized.newton import Passes, Piece
from regress.estimators.penalized.penalty import Moments, Scaled
from regress.estimators.penalized.rows import Products, Streamed
from regress.linalg.arrays import Floats, gram_of
from regress.linalg.quadratics import Grams, Quadratics, Weighted


class Sets(ABC):
    """A point is the coefficients of [1, X] less a shift. A Gaussian response is shifted too."""

    labels: Sequence[Hashable]
    moments: Moments
    weights: Floats  # the total of each set
    judged: Floats  # and of the rows that judge it
    rows: float

    @abstractmethod
    def quadratics(self, scales: Floats) -> tuple[Quadratics, Floats]:
        """Return the scaled columns' mean products with each other, and with the response."""

    @abstractmethod
    def passes(self, at: int, judging: bool = False) -> Passes:
        """Return what makes a pass over one set, or over the rows that judge it."""

    @abstractmethod
    def squares(self, points: Floats) -> Floats:
        """Return the squared residuals of the judging rows, at each of each set's points."""

    @property
    def wide(self) -> Piece | None:
        """The rows with their shares of each set, if there are far more columns than rows."""
        return None


class Narrow(Sets):
    """Rows that are known by their cross-products, and are read again only for a likelihood."""

    def __init__(
        self, training: Products, judging: Products, labels: Sequence[Hashable], streamed: Streamed
    ) -> None:
        self._training, self._judging, self._streamed = training, judging, streamed
        self.labels, self.moments, self.rows = labels, training.moments, streamed.sample.tally.rows
        self.weights, self.judged = training.weights, judging.weights

    def quadratics(self, scales: Floats) -> tuple[Quadratics, Floats]:
        grams, shares = self._training.about(self._streamed.shift), scales / self.weights[:, None]
        stack = grams[:, :-1, :-1] * shares[:, None]
        stack *= scales[:, :, None]
        return Grams(stack), grams[:, -1, :-1] * shares

    def passes(self, at: int, judging: bool = False) -> Passes:
        return self._streamed._replace(label=self.labels[at], inside=judging)

    def squares(self, points: Floats) -> Floats:
        vectors = np.concatenate([-points, np.ones((*points.shape[:2], 1))], axis=2)
        products = vectors @ self._judging.about(self._streamed.shift)
        return np.maximum(np.einsum("ijk,ijk->ij", products, vectors), 0)


class Wide(Sets):
    """Rows that are fewer than their columns, and are all held."""

    def __init__(
        self, piece: Piece, judging: Floats, moments: Moments, labels: Sequence[Hashable]
    ) -> None:
        """The piece has a row of weights for each set, and so has `judging`."""
        self._piece, self._judging, self.moments, self.labels = piece, judging, moments, labels
        self.weights, self.judged = piece.weights.sum(axis=1), judging.sum(axis=1)
        self.rows = len(piece.y)

    def quadratics(self, scales: Floats) -> tuple[Quadratics, Floats]:
        columns, shares = self._piece.columns, self._piece.weights / self.weights[:, None]
        response = self._piece.y - (0 if self._piece.offset is None else self._piece.offset)
        right = shares * response @ columns.T * scales
        if self.wide:
            return Weighted(columns, shares, scales), right
        roots = zip(scales[:, :, None], np.sqrt(shares), strict=True)
        return Grams(np.array([gram_of(columns * scale * root) for scale, root in roots])), right

    def passes(self, at: int, judging: bool = False) -> Passes:
        weights = (self._judging if judging else self._piece.weights)[at]
        piece = self._piece._replace(weights=weights)
        return partial(_once, piece.take(weights > 0) if judging and not weights.all() else piece)

    def squares(self, points: Floats) -> Floats:
        return np.array(
            [self.passes(at, True)(partial(_squares, own)) for at, own in enumerate(points)]
        )

    @property
    def wide(self) -> Piece | None:
        if len(self._piece.columns) <= 1.2 * self.rows + 50:
            return None
        return self._piece._replace(weights=self._piece.weights / self.weights[:, None])

    def rotated(self, at: int, scaled: Scaled) -> tuple["Wide", Scaled, Floats]:
        """Return a ridge problem with no more penalized columns than rows, and the map back.

        Ridge treats all directions alike, so that its solution lies in the span of the rows.
        """
        piece = self._piece._replace(weights=self._piece.weights[at])
        piece, (scales, _, ridge) = piece.take(piece.weights > 0), (each[at] for each in scaled)
        free, units = ridge == 0, scales / np.sqrt(np.where(ridge == 0, 1, ridge))
        basis, turned = np.linalg.qr(piece.columns[~free] * units[~free, None])
        back = np.zeros((free.sum() + len(turned), len(free)))
        back[np.arange(free.sum()), free] = scales[free]
        back[free.sum() :, ~free] = basis.T * units[~free]
        columns = np.vstack([piece.columns[free] * scales[free, None], turned])
        penalized = np.arange(len(columns))[None] >= free.sum()
        scales = np.where(penalized, 1 / (np.abs(turned).max() or 1), 1)
        piece = piece._replace(columns=columns, weights=piece.weights[None])
        moments = self.moments._replace(means=self.moments.means[at : at + 1])
        own = Wide(piece, piece.weights, moments, self.labels[at : at + 1])
        return own, Scaled(scales, 0 * scales, scales**2 * penalized), back


def _once(piece: Piece, task: Callable[[Piece], Floats]) -> Floats:
    return task(piece)


def _squares(points: Floats, piece: Piece) -> Floats:
    return (piece.y - piece.linear(points)) ** 2 @ piece.weights
