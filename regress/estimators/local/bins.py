"""Bins, in which a few points stand for very many rows."""

from itertools import product

import numpy as np

from regress.linalg.arrays import Floats, Ints
from regress.linalg.cells import sums_in


def corners(x: Floats, cells: Ints, weights: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return points that stand for equal parts of each cell, and the responses there.

    They lie a standard deviation either way along its principal axes, on its least-squares plane.
    So they have the rows' means and covariances, and the error is of third order in its width.
    """
    shares, both = weights / np.bincount(cells, weights)[cells], np.vstack([x, y])
    means = sums_in(cells, both * shares)
    gaps = both - means.take(cells, axis=1)
    moments = np.array([sums_in(cells, gaps * (each * shares)) for each in gaps[:-1]]).T
    squares, axes = np.linalg.eigh(moments[:, :-1])
    spreads = np.sqrt(np.where(squares > 1e-12 * squares[:, -1:], squares, np.inf))
    signs = np.array(list(product((-1, 1), repeat=len(x)))).T
    found = means.T[..., None] + moments @ (axes / spreads[:, None]) @ signs
    found = found.transpose(1, 0, 2).reshape(len(both), -1)
    return found[:-1], found[-1]


class Reach:
    """The distance from any node to the farthest of the rows in its span.

    It comes from the rows and not from bins, as the bias of smoothing grows with its fourth power.
    """

    def __init__(self, x: Floats, cells: Ints, span: float) -> None:
        self.nearest = nearest = int(len(cells) * min(span, 1) + 1e-5)
        self.sizes, self.growth = np.bincount(cells), max(span, 1) ** 0.5
        if len(x) == 1:
            self.line = np.sort(x[0])
            self.middles = (self.line[: len(cells) - nearest + 1] + self.line[nearest - 1 :]) / 2
            return
        self.centres, self.widths = sums_in(cells, x) / self.sizes, np.zeros(len(self.sizes))
        np.maximum.at(self.widths, cells, np.hypot(*(x - self.centres.take(cells, axis=1))))
        self.rows = np.split(x.take(cells.argsort(), axis=1), self.sizes.cumsum()[:-1], axis=1)

    def __call__(self, nodes: Floats) -> Floats:
        """On a line the rows are consecutive, with their middle just below the node or above it."""
        if len(nodes) > 1:
            return self.growth * np.array([self._in_plane(node) for node in nodes.T[:, :, None]])
        first = (self.middles.searchsorted(nodes) - [[1], [0]]).clip(0, len(self.middles) - 1)
        ends = self.line[first], self.line[first + self.nearest - 1]
        return self.growth * np.maximum(nodes - ends[0], ends[1] - nodes).min(axis=0)

    def _in_plane(self, node: Floats) -> float:
        """Look only at the rows of the cells that the circle might cross."""
        distances = np.hypot(*(self.centres - node))
        near, far = distances * (1 - 1e-12) - self.widths, distances * (1 + 1e-12) + self.widths
        inside = far < self._ranked(near)
        crossed = np.flatnonzero(~inside & (near <= self._ranked(far)))
        gaps = np.concatenate([self.rows[i] for i in crossed], axis=1) - node
        squares, rank = np.einsum("ij,ij->j", gaps, gaps), self.nearest - self.sizes @ inside - 1
        return float(np.partition(squares, rank)[rank] ** 0.5)

    def _ranked(self, distances: Floats) -> float:
        order = distances.argsort()
        return float(distances[order[self.sizes[order].cumsum().searchsorted(self.nearest)]])
