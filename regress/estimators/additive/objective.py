"""The GLM's objective, for a penalty that changes between passes."""

import math
from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.estimators.additive.passes import Around
from regress.estimators.additive.ridge import Quadratic, penalized_factor
from regress.estimators.glm.families import Family
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.passes import Evaluation, Gather
from regress.linalg.arrays import Floats, Ints, triangle_of
from regress.linalg.crossproducts import CrossProducts
from regress.linalg.qr import Factor
from regress.linalg.solution import Solution, from_triangle, rounding_noise
from regress.linalg.solve import MOST_INFLATION

_LEAST_PIVOT = 1e-9  # below this, Cholesky's factor of a singular matrix is not to be trusted


class _Kept(NamedTuple):
    """A pass, without its penalty."""

    point: Floats | None
    family: Family
    found: Evaluation


class SmoothObjective(Objective):
    """It keeps its last pass, which then serves any smoothing parameters."""

    _kept: _Kept | None = None

    def at(
        self, point: Floats | None, before: Floats | None = None, gather: Gather | None = None
    ) -> Evaluation:
        found = self._unpenalized(point, before, gather)
        if self.penalty is None:
            return found
        if isinstance(equations := found.equations, Factor):  # adding rows overwrites a triangle
            found = found._replace(equations=Factor(equations.triangle.copy("F"), equations.shift))
        return self._with_penalty(found, point)

    @property
    def columns(self) -> Ints:
        """The columns that are not aliased."""
        return np.arange(len(self.layout.names)) if self.free is None else self.free

    def around(self, point: Floats) -> Around:
        """Return the tasks of other passes at a point."""
        assert self.shift is not None
        return Around(self.layout, self.family, self.shift, point)

    def quadratic(self, point: Floats | None) -> Quadratic:
        """Return the deviance near a point, in all the columns."""
        found, size = self._unpenalized(point), len(self.layout.names) + 1
        equations, triangle = found.equations, np.zeros((size, size), order="F")
        factor = _factor(equations.gram) if isinstance(equations, CrossProducts) else equations[0]
        triangle[: len(factor)] = factor
        if not (exact := self.family.is_least_squares):
            # Pearson's residuals can be so vast as to leave the deviance no digits.
            triangle[-1, -1] = min(abs(triangle[-1, -1]), math.sqrt(abs(found.loss)))
        rest = 0.0 if exact else found.loss - float(triangle[:, -1] @ triangle[:, -1])
        if point is None:
            return Quadratic(triangle, rest, np.zeros(size - 1))
        triangle[:, -1] += triangle @ point
        return Quadratic(triangle, rest, point[:-1])

    def on_free_columns(self, quadratic: Quadratic) -> Quadratic:
        """Leave out the aliased columns."""
        if self.free is None:
            return quadratic
        triangle = triangle_of(np.asfortranarray(quadratic.triangle[:, np.append(self.free, -1)]))
        return Quadratic(triangle, quadratic.rest, quadratic.origin[self.free])

    def point_with(self, coefficients: Floats) -> Floats:
        """Return the point of the free columns' coefficients; or of each column of a matrix."""
        point = np.zeros((len(self.layout.names) + 1, *coefficients.shape[1:]))
        point[self.columns] = coefficients
        return point

    def solved(self, quadratic: Quadratic, total: Floats) -> Solution:
        """Return the least squares of all the columns, with a diagonal penalty."""
        assert self.shift is not None
        factor = penalized_factor(quadratic.triangle, total)
        noise = rounding_noise(quadratic.triangle, self.shift, self.spec.rounding(self.layout))
        return from_triangle(factor, self.shift, noise, self.layout.intercept)

    def find_aliased(self, point: Floats | None, quadratic: Quadratic, total: Floats) -> Quadratic:
        """Judge the rank under a penalty; from here on by QR, if squares would lose digits."""
        solution = self.solved(quadratic, total)
        sound = (
            solution.rank == solution.width and solution.inflation.max(initial=1) <= MOST_INFLATION
        )
        if not sound and self._gather != "factor":
            self._gather, self._kept = "factor", None
            solution = self.solved(quadratic := self.quadratic(point), total)
        self.resume(solution, None)
        return quadratic

    def _unpenalized(
        self, point: Floats | None, before: Floats | None = None, gather: Gather | None = None
    ) -> Evaluation:
        kept, usual = self._kept, gather in (None, self._gather)
        same = kept and kept.point is point and kept.family is self.family
        if kept and same and usual and before is None and self._is_gathered(kept.found):
            return kept.found
        penalty, self.penalty = self.penalty, None
        try:
            found = super().at(point, before, gather)
        finally:
            self.penalty = penalty
        if usual:
            self._kept = _Kept(point, self.family, found)
        return found

    def _is_gathered(self, found: Evaluation) -> bool:
        return isinstance(found.equations, Factor) == (self._gather == "factor")


def _factor(gram: Floats) -> Floats:
    """Return a triangle of cross-products that may be singular, as only a penalty need not be."""
    if not math.isfinite(gram.sum()):
        raise DataError("a column of the model is too large for its squares. Rescale the data.")
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    scaled = gram / scale / scale[:, None]
    try:
        lower = np.linalg.cholesky(scaled)
        if lower.diagonal().min() ** 2 > _LEAST_PIVOT:
            return np.asarray(lower.T * scale, float)
    except np.linalg.LinAlgError:
        pass
    values, axes = np.linalg.eigh(scaled)
    root = (axes * np.sqrt(np.maximum(values, 0))).T * np.sqrt(np.maximum(gram.diagonal(), 0))
    return triangle_of(np.asfortranarray(root))
