"""Householder QR, a block of rows at a time: accurate for any design."""

from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, triangle_of
from regress.linalg.blocks import Matrix, blocks, central_shift, root_weights


class Factor(NamedTuple):
    """The triangular factor of some rows of [X, y] - shift. It has no more rows than they do."""

    triangle: Floats
    shift: Floats

    def merge(self, other: "Factor") -> "Factor":
        """Return the factor of two sets of rows together, about the shift of the heavier."""
        first, second = sorted((self, other), key=lambda factor: -abs(factor.triangle[0, 0]))
        moved = second.triangle.copy()
        moved[0] += moved[0, 0] * (second.shift - first.shift)
        return Factor(triangle_of(moved, above=first.triangle.copy()), first.shift)


def factorize(matrix: Matrix) -> Factor:
    """Return the factor of one process's rows."""
    shift, triangle = central_shift(matrix), None
    for block in blocks(matrix, shift, dense=True):
        triangle = triangle_of(block.scaled(root_weights(matrix, block.rows)).dense.T, triangle)
    return Factor(np.zeros((1, matrix.width)) if triangle is None else triangle, shift)
