"""Array types, and the small dense operations that both solvers use."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)

_SQUARE = 32  # how many rows of zeros are worth keeping a triangle square


def column_norms(matrix: Floats) -> Floats:
    """Return the length of each column, even where its square would overflow or underflow."""
    if matrix.size <= 400:
        return np.hypot.reduce(matrix, axis=0, initial=0.0)
    norms = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    if not 1e-140 < norms.min(initial=1) <= norms.max(initial=1) < 1e140:
        risky = ~((norms > 1e-140) & (norms < 1e140))
        norms[risky] = np.hypot.reduce(matrix[:, risky], axis=0)
    return norms


def quotient(top: Any, bottom: Any) -> Any:
    """Divide as R does: by zero gives infinity or NaN, without a warning."""
    if isinstance(top, float | int) and isinstance(bottom, float | int):
        return float(top) / float(bottom) if bottom else float(top) * math.inf
    with np.errstate(all="ignore"):
        return np.divide(top, bottom)


def quantiles_of(values: Floats, probabilities: Floats) -> Floats:
    """Return quantiles by R's default rule. Sorting is quicker than ``np.quantile``."""
    ordered, at = np.sort(values), probabilities * (len(values) - 1)
    low, high = ordered[np.floor(at).astype(np.intp)], ordered[np.ceil(at).astype(np.intp)]
    return np.where(low == high, low, (1 - at % 1) * low + at % 1 * high)


def median_of(values: Floats) -> float:
    """Return the median of finite values, in a third of the time of ``np.median``."""
    half = len(values) // 2
    parted = np.partition(values, half)
    return float(parted[half] if len(values) % 2 else (parted[:half].max() + parted[half]) / 2)


def gram_of(block: Floats) -> Floats:
    """Return the cross-products of a block's rows. Unlike ``@``, ``dot`` always frees the GIL."""
    return np.dot(block, block.T)


def triangle_of(matrix: Floats, above: Floats | None = None) -> Floats:
    """Return the R of the QR decomposition of `matrix`, stacked under a triangle `above`.

    It is square, unless there are many columns and fewer rows. Both arguments may be overwritten,
    if they can be.
    """
    rows, width = matrix.shape
    if above is not None and len(above) < width:
        return triangle_of(np.vstack([above, matrix]))
    if above is None and 0 < rows < width - _SQUARE:
        return np.asarray(np.linalg.qr(matrix, mode="r"))
    above = np.zeros((width, width), order="F") if above is None else above
    if not matrix.size:
        return above
    # Even 18 columns in one panel wake scipy's threads, which then wait for numpy's to rest.
    panel = min(max(width // 6, 4), 32, width)
    writable = matrix.flags.writeable
    return lapack.dtpqrt(0, panel, above, matrix, overwrite_a=True, overwrite_b=writable)[0]


def orthonormal(columns: Floats) -> Floats:
    """Return the Q of the QR decomposition of independent columns."""
    if not 0 < columns.size <= 10_000:  # numpy's own BLAS, at the price of its overhead
        return np.linalg.qr(columns).Q if columns.size else columns
    reflectors, scales, *_ = lapack.dgeqrf(columns)
    return lapack.dorgqr(reflectors, scales, overwrite_a=True)[0]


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
    if len(triangle):
        return lapack.dtrtrs(triangle.T, right, lower=1, trans=not transposed)[0]
    return right
