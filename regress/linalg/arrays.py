"""Array types, and the small dense operations that both solvers use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)


def column_norms(matrix: Floats) -> Floats:
    """Return the length of each column, even where its square would overflow or underflow."""
    if matrix.size <= 400:
        return np.hypot.reduce(matrix, axis=0, initial=0.0)
    norms = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    if not 1e-140 < norms.min(initial=1) <= norms.max(initial=1) < 1e140:
        risky = ~((norms > 1e-140) & (norms < 1e140))
        norms[risky] = np.hypot.reduce(matrix[:, risky], axis=0)
    return norms


def gram_of(block: Floats) -> Floats:
    """Return the cross-products of a block's rows. Unlike ``@``, ``dot`` always frees the GIL."""
    return np.dot(block, block.T)


def triangle_of(matrix: Floats, above: Floats | None = None) -> Floats:
    """Return the square R of the QR decomposition of `matrix`, stacked under a triangle `above`.

    Both arguments may be overwritten.
    """
    width = matrix.shape[1]
    above = np.zeros((width, width), order="F") if above is None else above
    if not matrix.size:
        return above
    panel = min(max(width // 6, 4), 32, width)  # narrow panels keep LAPACK off its slow threads
    return lapack.dtpqrt(0, panel, above, matrix, overwrite_a=True, overwrite_b=True)[0]


def invert_triangle(triangle: Floats) -> Floats:
    """Return the inverse of an upper triangular matrix.

    numpy and scipy each bring a BLAS, whose idle threads compete. So large products go to numpy,
    and scipy gets only pieces too small to wake its threads.
    """
    size, half = len(triangle), len(triangle) // 2
    if size <= 48:
        return lapack.dtrtri(triangle)[0] if size else np.zeros((0, 0))
    inverse = np.zeros((size, size))
    top = inverse[:half, :half] = invert_triangle(triangle[:half, :half])
    bottom = inverse[half:, half:] = invert_triangle(triangle[half:, half:])
    inverse[:half, half:] = -top @ (triangle[:half, half:] @ bottom)
    return inverse


def solve_triangle(triangle: Floats, right: Floats, transposed: bool = False) -> Floats:
    """Solve an upper triangular system, or its transpose."""
    return (
        lapack.dtrtrs(triangle.T, right, lower=1, trans=not transposed)[0]
        if len(triangle)
        else right
    )
