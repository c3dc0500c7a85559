"""Householder QR, a block of rows at a time: accurate for any design."""

from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, triangle_of
from regress.linalg.blocks import Matrix, centred_blocks


class Factor(NamedTuple):
    """The triangular factor of some rows of [X, y] - shift."""

    triangle: Floats
    shift: Floats


def factorize(matrix: Matrix) -> Factor:
    """Return the factor of one process's rows."""
    shift, parts = centred_blocks(matrix)
    triangle = np.zeros((matrix.width, matrix.width), order="F")
    for _, block in parts:
        triangle = triangle_of(block.T, above=triangle)
    return Factor(triangle, shift)


def merge_factors(first: Factor, second: Factor) -> Factor:
    """Return the factor of two sets of rows together, about the shift of the heavier."""
    if abs(first.triangle[0, 0]) < abs(second.triangle[0, 0]):
        first, second = second, first
    moved = second.triangle.copy()
    moved[0] += moved[0, 0] * (second.shift - first.shift)
    return Factor(triangle_of(moved, above=first.triangle.copy()), first.shift)
