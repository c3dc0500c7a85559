"""Hand the matrix of a sample to the solver."""

import math

import numpy as np

from regress.design.layout import Layout
from regress.design.matrix import has_slots
from regress.design.sample import MatrixSource, Sample
from regress.design.spec import Spec
from regress.errors import DataError
from regress.linalg.solution import Solution
from regress.linalg.solve import Problem, solve


def least_squares(spec: Spec, layout: Layout, sample: Sample, rough: bool = False) -> Solution:
    """Regress the response of a sample on the columns of a layout. `rough` skips refinement."""
    n, width = sample.size, len(layout.names) + 1
    problem = Problem(n, width, layout.intercept, has_slots(layout, n), spec.rounding(layout))
    with np.errstate(all="ignore"):
        solution = solve(MatrixSource(layout, sample), problem, spec.request.method, rough)
        if not math.isfinite(solution.rss + solution.effects @ solution.effects):
            raise DataError(
                "the response is too large for its squares to fit a double. Rescale it."
            )
    return solution
