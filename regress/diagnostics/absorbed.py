"""What absorbed effects take from the residuals, beside the model's own columns Q."""

from typing import Any

import numpy as np
from scipy import sparse

from regress.design.rows import Rows
from regress.estimators.fit import Fit
from regress.estimators.projection import projection_of
from regress.linalg.arrays import Floats
from regress.linalg.projection import Projection


def absorbed_projection(fit: Fit, rows: Rows, purpose: str) -> Projection | None:
    """Return the projection on any absorbed effects."""
    return projection_of(fit.layout, rows, None, purpose) if fit.absorbed else None


def absorbed_basis(fit: Fit, rows: Rows) -> Floats:
    """Return an orthonormal basis of the effects, with shape (rank, rows)."""
    if (absorbed := absorbed_projection(fit, rows, "check()")) is None:
        return np.empty((0, rows.n))
    first = absorbed.first.toarray().T
    return np.vstack([first[first.any(axis=1)], absorbed.coordinates(slice(None)).T])


def absorbed_traces(fit: Fit, rows: Rows) -> tuple[float, float]:
    """Return what the effects take from Durbin and Watson's tr A, and add to tr AA.

    With U = [E, C] their basis, these are tr U'AU, and |U'AU|^2 + 2 |Q'AU|^2 - 2 tr U'AAU.
    """
    if (absorbed := absorbed_projection(fit, rows, "check()")) is None:
        return 0.0, 0.0
    steps = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(rows.n - 1, rows.n))
    matrix = sparse.csr_array(steps.T @ steps)

    def form(middle: Any) -> tuple[Any, Floats, Floats]:
        """Return the blocks E'M E, E'M C and C'M C."""
        corner, side = absorbed.sums(absorbed.first.T @ middle)
        by_rest = absorbed.sums(absorbed.rest.T @ middle)[1]
        return corner, side, absorbed.dense_sums(side.T, by_rest.T)

    (corner, side, dense), twice = form(matrix), form(matrix @ matrix)
    moved = matrix @ absorbed.first, matrix @ absorbed.rest
    by_first = by_rest = np.zeros(())
    for at, block in fit.predictor.basis.blocks(rows):
        by_first, by_rest = by_first + block @ moved[0][at], by_rest + block @ moved[1][at]
    crossed = side, by_first, absorbed.dense_sums(by_first, by_rest)
    squares = (corner**2).sum() + (dense**2).sum() + 2 * sum((each**2).sum() for each in crossed)
    return corner.trace() + dense.trace(), squares - 2 * (twice[0].trace() + twice[2].trace())
