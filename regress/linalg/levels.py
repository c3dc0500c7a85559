"""Eliminate the random effects of one factor, whose levels each have a small block of equations.

With A_j the cross-products of the factor's q columns in level j, and C_j their products with some
other columns, the effects on those are W_j C_j, and their cross-products lose sum_j C_j' W_j C_j:
that leaves the Schur complement. For effects with covariance T T',

    W_j = T (I + T'A_j T)^-1 T'

The level is the last axis of every array, so that each step is one operation on long vectors.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, Ints


class LevelBlocks(NamedTuple):
    """The inverse W of each level's block."""

    inverse: Floats  # q by q by levels
    pivots: Floats  # q by levels

    @classmethod
    def of(cls, blocks: Floats, root: Floats) -> "LevelBlocks":
        """Invert the blocks A, given the root T. The product of the pivots is |I + T'A T|."""
        size = len(root)
        both_sides = (root[:, None, :, None] * root[:, None]).reshape(size * size, -1)
        inner = np.dot(both_sides.T, blocks.reshape(size * size, -1))
        inner[:: size + 1] += 1
        inverse, pivots = _inverted(inner.reshape(blocks.shape))
        return cls(np.dot(both_sides, inverse.reshape(inner.shape)).reshape(blocks.shape), pivots)

    def solve(self, sums: Floats) -> Floats:
        """Return the effects on some columns, from their sums: both are q by columns by levels."""
        return product(self.inverse, sums)


class Cells(NamedTuple):
    """The pairs of levels of two factors that have any weight, in the order of the first's."""

    first: Ints
    second: Ints
    products: Floats  # the first factor's columns by the second's by cells

    @property
    def is_nested(self) -> bool:
        """Whether each level of the first factor lies within one of the second."""
        return bool((self.first[1:] != self.first[:-1]).all())


def product(left: Floats, right: Floats) -> Floats:
    """Return L_j R_j for each level j."""
    return left * right if len(left) == len(right) == 1 else np.einsum("ikm,kjm->ijm", left, right)


def inner(left: Floats, right: Floats) -> Floats:
    """Return L_j R_j' for each level j."""
    return np.einsum("ikm,jkm->ijm", left, right)


def pooled(left: Floats, right: Floats) -> Floats:
    """Return the sum of L_j'R_j over the levels."""
    return sum(map(np.dot, left, right.transpose(0, 2, 1)), np.zeros(()))


def as_sparse(values: Floats, first: Ints, second: Ints, sizes: tuple[int, int]) -> Any:
    """Place a small matrix at each pair of levels. Column a of level j is at a * size + j."""
    height, width, _ = values.shape
    rows = np.arange(height)[:, None, None] * sizes[0] + first
    columns = np.arange(width)[:, None] * sizes[1] + second
    at = tuple(np.broadcast_to(each, values.shape).ravel() for each in (rows, columns))
    return sparse.csr_array((values.ravel(), at), (height * sizes[0], width * sizes[1]))


def block_diagonal(blocks: Floats) -> Any:
    """Return each level's block as a part of one sparse matrix."""
    levels = np.arange(size := blocks.shape[2])
    return as_sparse(blocks, levels, levels, (size, size))


def _inverted(blocks: Floats) -> tuple[Floats, Floats]:
    """Invert symmetric blocks in place by the sweep operator, and return their pivots too."""
    pivots = np.empty(blocks.shape[1:])
    for k, pivot in enumerate(pivots):
        pivot[:] = blocks[k, k]
        reciprocal = 1 / pivot
        if len(blocks) == 1:
            return reciprocal[None, None], pivots
        row = blocks[k] * reciprocal
        blocks -= blocks[k, :, None] * row
        blocks[k] = blocks[:, k] = row
        blocks[k, k] = -reciprocal
    return np.negative(blocks, out=blocks), pivots
