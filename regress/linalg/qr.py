"""Householder QR, a block of rows at a time: accurate for any design."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from regress.linalg.arrays import Floats, triangle_of
from regress.linalg.blocks import Matrix, blocks, typical_row


class Factor(NamedTuple):
    """The triangular factor of some rows of [X, y] - shift."""

    triangle: Floats
    shift: Floats


def factorize(matrix: Matrix) -> Factor:
    """Return the factor of one process's rows."""
    shift = typical_row(matrix)
    parts = (triangle_of(block.T, overwrite=True) for _, block in blocks(matrix, shift, weighted=True))
    return Factor(reduce(_stack, parts) if matrix.n else np.zeros((matrix.width,) * 2), shift)


def merge_factors(first: Factor, second: Factor) -> Factor:
    """Return the factor of two sets of rows together, about the shift of the heavier."""
    if abs(first.triangle[0, 0]) < abs(second.triangle[0, 0]):
        first, second = second, first
    moved = second.triangle.copy()
    moved[0] += moved[0, 0] * (second.shift - first.shift)
    return Factor(_stack(first.triangle, moved), first.shift)


def _stack(top: Floats, bottom: Floats) -> Floats:
    return lapack.dtpqrt(len(top), min(len(top), 32), top, bottom)[0]
