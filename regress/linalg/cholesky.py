"""Cholesky of the scaled cross-products: quick, and used only where it is accurate."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from regress.linalg.arrays import EPSILON, Floats, column_norms, solve_triangle
from regress.linalg.blocks import Source, weighted_length
from regress.linalg.crossproducts import CrossProducts, cross_products
from regress.linalg.solution import TOLERANCE, Solution, from_triangle

_LEAST_PIVOT = 1e-11  # below this, cross-products cannot tell "nearly" from "exactly" dependent
_PANEL = 64


def solve_by_cholesky(
    source: Source,
    noise: Callable[[Floats, Floats], Floats],
    intercept: bool,
    most_inflation: float,
) -> Solution | None:
    """Return the solution, or None if the design is too ill-conditioned to trust it."""
    gram, shift = source.reduce(cross_products, CrossProducts.merge)
    if (triangle := factor_of(gram)) is None:
        return None
    solution = from_triangle(triangle, shift, noise(triangle, shift), intercept)
    if solution.inflation.max(initial=1) > most_inflation:
        return None
    if solution.rank < solution.width and not _confirm_aliased(source, solution):
        return None
    if EPSILON * solution.magnitude**2 > 1e-11 * solution.rss:
        return replace(solution, rss=_length(source, solution, solution.residual_vector()) ** 2)
    return solution


def factor_of(gram: Floats) -> Floats | None:
    """Return a triangle with an empty row for each dependent column; None if out of range."""
    squares = gram.diagonal()
    if not ((squares == 0) | ((squares > 1e-280) & (squares < 1e300))).all():
        return None
    scale = np.sqrt(np.where(squares > 0, squares, 1))
    gram = gram / scale
    gram /= scale[:, None]
    triangle = _decompose(gram)
    triangle *= scale
    return triangle


def solve_positive(gram: Floats, right: Floats) -> Floats | None:
    """Solve well-conditioned cross-products with little overhead; None for any others."""
    if not len(gram):
        return right
    if len(gram) <= _PANEL:
        triangle, solved, failed = lapack.dposv(gram, right)
    else:
        try:
            triangle, failed = np.asarray(np.linalg.cholesky(gram).T, float), False
        except np.linalg.LinAlgError:
            return None
        solved = solve_triangle(triangle, solve_triangle(triangle, right, transposed=True))
    sound = not failed and (triangle.diagonal() ** 2 / gram.diagonal()).min() > 10 * _LEAST_PIVOT
    return solved if sound else None


def _decompose(gram: Floats) -> Floats:
    """Factor a matrix with a unit diagonal, leaving an empty row at each negligible pivot."""
    with suppress(np.linalg.LinAlgError):
        lower = np.linalg.cholesky(gram.T)
        if lower.diagonal().min() ** 2 > _LEAST_PIVOT:
            return np.asarray(lower.T, float)
    triangle = np.zeros_like(gram)
    for start in range(0, len(gram), _PANEL):
        above, panel = triangle[:start, start:], triangle[start : start + _PANEL, start:]
        remainder = gram[start : start + _PANEL, start:] - above[:, :_PANEL].T @ above
        for j in range(len(panel)):
            row = remainder[j, j:] - panel[:j, j] @ panel[:j, j:]
            if row[0] > _LEAST_PIVOT:
                panel[j, j:] = row / np.sqrt(row[0])
    return triangle


def _confirm_aliased(source: Source, solution: Solution) -> bool:
    """Check on the data, in one pass, that the skipped columns really depend on the others."""
    slack = solution.noise.copy()
    slack[:-1][solution.aliased] += TOLERANCE * column_norms(solution.triangle)[solution.aliased]
    with np.errstate(over="ignore", invalid="ignore"):
        return _length(source, solution, solution.null_probe(slack, 1e-300)) <= 2


def _length(source: Source, solution: Solution, vector: Floats) -> float:
    return source.reduce(partial(weighted_length, shift=solution.shift, vector=vector), np.hypot)
