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
    norms = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    if not 1e-140 < norms.min(initial=1) <= norms.max(initial=1) < 1e140:
        risky = ~((norms > 1e-140) & (norms < 1e140))
        norms[risky] = np.hypot.reduce(matrix[:, risky], axis=0)
    return norms


def triangle_of(matrix: Floats, overwrite: bool = False) -> Floats:
    """Return the square R of a matrix's QR decomposition."""
    rows, width = matrix.shape
    triangle = np.zeros((width, width))
    if rows and width:
        panel = min(rows, width, 32)
        packed = lapack.dgeqrt(panel, matrix, overwrite_a=overwrite)[0][:width]
        order = np.arange(width)
        np.copyto(triangle[:rows], packed, where=order[:rows, None] <= order)
    return triangle


def invert_triangle(triangle: Floats) -> Floats:
    """Return the inverse of an upper triangular matrix."""
    return lapack.dtrtri(triangle.T, lower=1)[0].T if len(triangle) else np.zeros((0, 0))


def solve_triangle(triangle: Floats, right: Floats, transposed: bool = False) -> Floats:
    """Solve an upper triangular system, or its transpose."""
    return lapack.dtrtrs(triangle.T, right, lower=1, trans=not transposed)[0] if len(triangle) else right
