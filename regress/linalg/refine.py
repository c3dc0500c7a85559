"""One step of iterative refinement, with the residuals and X'r in extended precision.

BLAS does the extended arithmetic. Numbers are cut into slices of about 20 bits on a common grid,
so that the products of slices, and their sums, have no rounding error at all.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import EPSILON, Floats
from regress.linalg.blocks import Matrix, Source, blocks
from regress.linalg.solution import Solution

_Slices = tuple[Floats, Floats, Floats]


class _Gradient(NamedTuple):
    high: Floats  # X'Wr, as the sum of two doubles
    low: Floats
    rss: float


def needs_refinement(solution: Solution, squared: bool, thorough: bool, n: float) -> bool:
    """Say whether the estimated rounding error of a coefficient is worth another pass.

    `squared` says that the factor came from cross-products. A small problem is refined
    `thorough`ly. In a large one, chance alone puts some coefficient near zero, where its relative
    error means nothing, so the error must also come from collinearity or rival the standard error.
    """
    spread = np.sqrt(solution.inflation.max(initial=1))
    residual = np.sqrt(solution.rss)
    magnified = spread * solution.magnitude if squared else solution.magnitude + spread * residual
    error = EPSILON * magnified * solution.unscaled_errors
    if solution.intercept:
        error[0] += EPSILON * abs(solution.shift[-1])
    if not (error > (1e-12 / spread if thorough else 1e-10) * np.abs(solution.coefficients)).any():
        return False
    collinear = spread > 100 and (squared or (error > 1e-7 * np.abs(solution.coefficients)).any())
    return bool(thorough or collinear or EPSILON * magnified > 1e-7 * residual / np.sqrt(n))


def refine(source: Source, solution: Solution) -> Solution:
    """Correct the coefficients, and take the residual sum of squares from the residuals."""
    vector = solution.padded(-solution.coefficients, extra=1)
    vector[-1] = 1
    high, low, rss = source.reduce(partial(_gradient, vector=vector), _merge)
    step = solution.root.T @ (high + low)[solution.kept]
    change = solution.root @ step
    shifted = solution.shifted_coefficients + change
    if solution.intercept:  # the shifted intercept never suffered from cancellation
        shifted[0] = solution.shifted_coefficients[0]
    return replace(
        solution,
        coefficients=solution.coefficients + change,
        shifted_coefficients=shifted,
        rss=max(rss - float(step @ step), 0.0),
    )


def _gradient(matrix: Matrix, vector: Floats) -> _Gradient:
    zeros = np.zeros(matrix.width)
    total = _Gradient(zeros, zeros, 0.0)
    for rows, unscaled, *_ in blocks(matrix, zeros, dense=True):
        block = unscaled if unscaled.flags.writeable else unscaled.copy()
        bits = (51 - max(block.shape).bit_length()) // 2
        scale = _power_of_two(np.maximum(block.max(axis=1), -block.min(axis=1)))
        block /= scale[:, None]
        first, second, rest = _slice(block, bits)
        high, low = _product((first.T, second.T, rest.T), vector * scale, 0.0, bits)
        weights = 1.0 if matrix.weights is None else matrix.weights[rows]
        weighted = high * weights
        sums = _product((first, second, rest), weighted, low * weights, bits)
        total = _merge(total, _Gradient(sums[0] * scale, sums[1] * scale, float(weighted @ high)))
    return total


def _merge(first: _Gradient, second: _Gradient) -> _Gradient:
    high, error = _two_sum(first.high, second.high)
    return _Gradient(high, first.low + second.low + error, first.rss + second.rss)


def _product(
    matrix: _Slices, high: Floats, low: Floats | float, bits: int
) -> tuple[Floats, Floats]:
    """Multiply a sliced matrix by the vector high + low, giving the sum of two doubles."""
    scale = _power_of_two(np.abs(high).max())
    whole = high / scale
    first, second, rest = _slice(whole.copy(), bits)
    rest += low / scale
    leading = np.dot([first, second, rest], matrix[0].T)
    middle = np.dot([first, second + rest], matrix[1].T)
    total, error = _two_sum(leading[0], leading[1] + middle[0])
    total, error = _two_sum(total, error + (leading[2] + middle[1] + matrix[2].dot(whole)))
    return total * scale, error * scale


def _slice(values: Floats, bits: int) -> _Slices:
    """Cut numbers below one into two slices of `bits` bits; `values` becomes the remainder."""
    pieces = []
    for place in (bits, 2 * bits):
        grid = 1.5 * 2.0 ** (52 - place)  # adding this rounds to a multiple of 2**-place
        piece = values + grid
        piece -= grid
        values -= piece
        pieces.append(piece)
    return pieces[0], pieces[1], values


def _power_of_two(size: Floats) -> Floats:
    return np.ldexp(1.0, np.frexp(size)[1])


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return a + b rounded, and its exact rounding error (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)
