"""Hand the matrix of a sample to the solver, with any absorbed effects swept out of it."""

import math
from functools import partial

import numpy as np

from regress.design.layout import Layout
from regress.design.matrix import has_slots
from regress.design.rows import Rows
from regress.design.sample import MatrixSource, Sample
from regress.design.spec import Spec
from regress.errors import DataError
from regress.linalg.cholesky import factor_of
from regress.linalg.qr import factorize
from regress.linalg.solution import Solution, from_triangle, rounding_noise
from regress.linalg.solve import MOST_INFLATION, Problem, solve
from regress.linalg.sweep import GroupProducts, Sweep, group_products, sweep_of

_MANY_ROWS, _FEW_ROWS = 200_000, 600
_MOST_LOSS = 1e3  # by which absorbing, and collinearity, may magnify the error of a sum


def least_squares(spec: Spec, layout: Layout, sample: Sample, rough: bool = False) -> Solution:
    """Regress the response of a sample on the columns of a layout. `rough` skips refinement."""
    return swept_least_squares(spec, layout, sample, rough)[0]


def swept_least_squares(
    spec: Spec, layout: Layout, sample: Sample, rough: bool = False
) -> tuple[Solution, Sweep | None]:
    """Return the same, with what any absorbed factors explain of each column."""
    if not layout.absorbs:
        return _solved(spec, layout, sample, rough), None
    sweep = sweep_of(sample.reduce(partial(products_by_group, layout), GroupProducts.merge))
    return solution_within(spec, layout, sample, sweep), sweep


def products_by_group(layout: Layout, rows: Rows) -> GroupProducts:
    """Return the sums from which to sweep a layout's columns."""
    matrix = rows.matrix(layout.with_intercept)
    return group_products(matrix, rows.groups, layout.absorbs, slopes=rows.slopes)


def solution_within(
    spec: Spec, layout: Layout, sample: Sample, sweep: Sweep, most_loss: float = _MOST_LOSS
) -> Solution:
    """Solve for the swept columns: from the sums if enough is left of each, else from the rows."""
    squares, noise = sweep.before.diagonal(), sweep.noise(spec.rounding(layout))
    if spec.request.method != "qr" and (triangle := factor_of(sweep.within)) is not None:
        solution = from_triangle(triangle, np.zeros(len(noise)), noise, False)
        if solution.rank == solution.width:
            losses = (solution.inverse**2).sum(axis=1) * squares[:-1]
            cancelled = squares[-1] + solution.coefficients**2 @ squares[:-1]
            if losses.max(initial=0) <= most_loss and cancelled <= 10 * most_loss * solution.rss:
                return solution
    return _solved(spec, layout.swept(sweep), sample, rough=True)


def _solved(spec: Spec, layout: Layout, sample: Sample, rough: bool) -> Solution:
    n, rounding = sample.size, spec.rounding(layout)
    noise = 0.0 if layout.sweep is None else layout.sweep.noise(rounding)
    wide = has_slots(layout, n)
    problem = Problem(n, len(layout.names) + 1, layout.intercept, wide, rounding, noise)
    with np.errstate(all="ignore"):
        method = spec.request.method
        if method == "auto" and not wide and _looks_collinear(layout, sample.in_memory):
            method = "qr"
        solution = solve(MatrixSource(layout, sample), problem, method, rough)
        if not math.isfinite(solution.rss + solution.qty @ solution.qty):
            raise DataError(
                "the response is too large for its squares to fit a double. Rescale it."
            )
    return solution


def _looks_collinear(layout: Layout, rows: Rows | None) -> bool:
    """Say from a few of very many rows that a pass for their cross-products would be wasted."""
    if rows is None or rows.n < _MANY_ROWS or len(layout.names) > _FEW_ROWS / 20:
        return False
    triangle, shift = factorize(
        rows.take(np.arange(_FEW_ROWS) * (rows.n // _FEW_ROWS)).matrix(layout)
    )
    solution = from_triangle(
        triangle, shift, rounding_noise(triangle, shift, 1e-12), layout.intercept
    )
    return bool(solution.inflation.max(initial=1) > 10 * MOST_INFLATION)
