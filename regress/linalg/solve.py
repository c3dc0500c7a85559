"""Choose a solver, and refine its answer where that is called for."""

from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import Floats
from regress.linalg.blocks import Source
from regress.linalg.cholesky import solve_by_cholesky
from regress.linalg.qr import Factor, factorize
from regress.linalg.refine import needs_refinement, refine
from regress.linalg.solution import Solution, from_triangle, rounding_noise

METHODS = ("auto", "cholesky", "qr")

_SMALL_CELLS = 8_000  # up to here QR is as quick as cross-products

# Cholesky loses about log10(variance inflation) of its 16 digits.
MOST_INFLATION = 1e5
MOST_INFLATION_WIDE = 1e8  # counts are exact, and a rare baseline level alone inflates this much
_MOST_INFLATION_FORCED = 1e9


class Problem(NamedTuple):
    """What the solver must know of a matrix before it reads any rows."""

    n: float  # may be a rough figure
    width: int
    intercept: bool
    wide: bool  # whether some terms are held as slots
    rounding: Floats | float  # the relative rounding error of each column of [X, y]
    error: Floats | float = 0.0  # the length of any other error in each

    def noise(self, triangle: Floats, shift: Floats) -> Floats:
        """Return the length of each column's error."""
        return rounding_noise(triangle, shift, self.rounding) + self.error


def solve(source: Source, problem: Problem, method: str, rough: bool = False) -> Solution:
    """Solve a least-squares problem by "cholesky", by "qr", or by whichever suits it."""
    small = problem.n * problem.width <= _SMALL_CELLS
    solution = None
    if method == "cholesky" or (method == "auto" and not small and problem.n >= problem.width):
        most = MOST_INFLATION_WIDE if problem.wide else MOST_INFLATION
        most = _MOST_INFLATION_FORCED if method == "cholesky" else most
        solution = solve_by_cholesky(source, problem.noise, problem.intercept, most)
    squared = solution is not None
    if solution is None:
        if method == "cholesky":
            raise DataError(
                "the columns are too nearly dependent, or too extreme in size, for "
                'method="cholesky" to be accurate. Use method="auto" or "qr".'
            )
        triangle, shift = source.reduce(factorize, Factor.merge)
        if not np.isfinite(triangle).all():
            raise DataError("a column of the model is too large for a double. Rescale the data.")
        solution = from_triangle(triangle, shift, problem.noise(triangle, shift), problem.intercept)
    if (
        rough
        or (squared and problem.wide)
        or not needs_refinement(solution, squared, small, problem.n)
    ):
        return solution
    return refine(source, solution)
