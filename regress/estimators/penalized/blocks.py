"""Passes over the design's blocks of rows, at many coefficients at once."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.estimators.glm.families import Family
from regress.linalg.arrays import Floats
from regress.linalg.blocks import blocks

LARGEST_ETA = 300  # at which a mean, and its square, are still finite

_CELLS = 120_000


class DenseBlock(NamedTuple):
    """Some rows, with their columns [1, X] - shift transposed, and every dummy spelled out."""

    columns: Floats
    y: Floats
    offset: Floats | None
    weights: Floats  # one vector, or a row for each training set

    @classmethod
    def of(cls, rows: Rows, columns: Floats) -> "DenseBlock":
        """Return some rows with their columns."""
        weights = np.ones(rows.n) if rows.weights is None else rows.weights
        return cls(columns, rows.y, rows.offset, weights)

    def take(self, at: Any) -> "DenseBlock":
        """Return some of the rows."""
        offset = None if self.offset is None else self.offset[at]
        return DenseBlock(self.columns[:, at], self.y[at], offset, self.weights[..., at])

    def parts(self, points: int) -> Iterator[tuple[slice, "DenseBlock"]]:
        """Yield the rows in parts whose predictors, at so many points, stay in the cache."""
        step = max(_CELLS // points, 256)
        for start in range(0, len(self.y), step):
            yield slice(start, start + step), self.take(slice(start, start + step))

    def linear(self, points: Floats) -> Floats:
        """Return the linear predictor at each point, with shape (points, rows)."""
        used = points.any(axis=0)
        linear = (
            points @ self.columns if used.mean() > 0.5 else points[:, used] @ self.columns[used]
        )
        if self.offset is not None:
            linear += self.offset
        return linear

    def gradients(self, family: Family, eta: Floats) -> Floats:
        """Return the gradient of the log-likelihood, X'W score, for each linear predictor."""
        scores = family.score(self.y, eta)
        scores *= self.weights
        return scores @ self.columns.T


Task: TypeAlias = Callable[[DenseBlock], Floats]
Passes: TypeAlias = Callable[[Task], Floats]  # adds up a task's results over some rows' blocks


def passes_over(layout: Layout, shift: Floats, sample: Sample) -> Passes:
    """Return what makes a pass over a sample."""
    return lambda task: sample.reduce(partial(_over_blocks, layout, shift, task), add)


def whole_block(layout: Layout, rows: Rows) -> tuple[DenseBlock, Floats]:
    """Return all the rows in one block, whose last column is the response, and its shift."""
    matrix = rows.matrix(layout)
    columns = np.empty((matrix.width, rows.n))
    matrix.fill(columns, slice(None), None, dense_only=False)
    block = DenseBlock.of(rows, columns)
    shift = columns @ (block.weights / block.weights.sum())
    shift[0] = 0
    columns -= shift[:, None]
    return block, shift


def _over_blocks(layout: Layout, shift: Floats, task: Task, rows: Rows) -> Floats:
    if not rows.n:
        return task(DenseBlock.of(rows, np.empty((len(shift) - 1, 0))))
    whole = DenseBlock.of(rows, np.empty((0, rows.n)))
    return reduce(
        add,
        (
            task(whole.take(block.rows)._replace(columns=block.dense[:-1]))
            for block in blocks(rows.matrix(layout), shift, dense=True)
        ),
    )
