"""Penalized least squares at some smoothing parameters, without the rows.

The penalties are diagonal. With rho the logs of their weights, S_j = exp(rho_j) D_j, S their sum,
G = X'WX and H = G + S, the coefficients b move with rho_j by -H^-1 S_j b (Wood 2011).
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, invert_triangle, solve_triangle, triangle_of

_STIFF, _SLACK = 1e10, 1e-12  # the limits of a penalty, relative to the data's information


class Quadratic(NamedTuple):
    """The deviance near some coefficients: |R (b, -1)|² + rest. For least squares it is exact."""

    triangle: Floats  # R, with the expected information
    rest: float
    origin: Floats
    excess: Floats | None = None  # of the observed information over the expected
    tilt: Floats | None = None  # the gradient in b, through the weights, of a criterion's last term

    def deviance(self, coefficients: Floats) -> float:
        """Return the deviance of some coefficients."""
        residuals = self.triangle[:, :-1] @ coefficients - self.triangle[:, -1]
        change = coefficients - self.origin
        more = 0.0 if self.excess is None else change @ self.excess @ change
        return float(residuals @ residuals + self.rest + more)


class Ranges(NamedTuple):
    """Where each log smoothing parameter starts, where it matters, and where it ends."""

    start: Floats
    first: Floats  # here it begins to shrink the roughest function
    last: Floats  # and here the smoothest

    @classmethod
    def of(cls, diagonals: Floats, triangle: Floats) -> "Ranges":
        """Compare each penalty with the information on its columns, from the rows of a factor."""
        information = np.einsum("ij,ij->j", triangle, triangle)[:-1]
        found = np.zeros((3, len(diagonals)))
        for j, diagonal in enumerate(diagonals):
            if (seen := (diagonal > 0) & (information > 0)).any():
                logs = np.log(information[seen] / diagonal[seen])
                found[:, j] = logs.mean(), logs.min(), logs.max()
        return cls(*found)

    @property
    def bounds(self) -> Floats:
        """The values that stand for no penalty, and for an infinite one."""
        return np.array([self.first + np.log(_SLACK), self.last + np.log(_STIFF)])


def penalized_factor(triangle: Floats, total: Floats) -> Floats:
    """Return a triangle of [X, y] with the rows of a diagonal penalty added."""
    at = np.flatnonzero(total)
    rows = np.zeros((len(at), len(triangle)), order="F")
    rows[np.arange(len(at)), at] = np.sqrt(total[at])
    return triangle_of(rows, np.array(triangle, order="F"))


class Ridge:
    """The least penalized deviance. Its derivatives are found only if they are asked for."""

    def __init__(self, quadratic: Quadratic, diagonals: Floats, rho: Floats) -> None:
        self.quadratic = quadratic
        self.parts = np.exp(rho)[:, None] * diagonals  # the diagonal of each S_j
        self.total = self.parts.sum(axis=0)
        factor = penalized_factor(quadratic.triangle, self.total)
        self.expected = self.root = factor[:-1, :-1]  # of H, by either information
        self.coefficients = solve_triangle(self.root, factor[:-1, -1])
        self.loss = float(factor[-1, -1] ** 2 + quadratic.rest)
        if quadratic.excess is not None:
            self._observe(quadratic.excess)

    def _observe(self, excess: Floats) -> None:
        """Turn Fisher's step into Newton's. If H is not positive, there is no minimum here."""
        inverse, origin = self.expected_inverse, self.quadratic.origin
        try:
            upper: Any = np.linalg.cholesky(np.eye(len(origin)) + inverse.T @ excess @ inverse).T
        except np.linalg.LinAlgError:
            self.loss = np.nan
            return
        fisher = self.expected @ (self.coefficients - origin)
        newton = solve_triangle(upper, fisher, transposed=True)
        self.root = upper @ self.expected
        self.coefficients = origin + solve_triangle(self.root, newton)
        self.loss += float(fisher @ fisher - newton @ newton)

    @cached_property
    def expected_inverse(self) -> Floats:
        """The inverse of the root of the expected H."""
        return invert_triangle(self.expected)

    @cached_property
    def inverse(self) -> Floats:
        """The inverse of the root of H."""
        return self.expected_inverse if self.root is self.expected else invert_triangle(self.root)

    @cached_property
    def covariance(self) -> Floats:
        """The inverse of the expected H."""
        return self.expected_inverse @ self.expected_inverse.T

    @cached_property
    def pulls(self) -> Floats:
        """Each S_j b, as a row."""
        return self.parts * self.coefficients

    @cached_property
    def moves(self) -> Floats:
        """The derivative of the coefficients by each rho_j, as a row."""
        return -(self.pulls @ self.inverse) @ self.inverse.T

    def along(self, vector: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the Hessian of a fixed vector times the coefficients."""
        slopes = self.moves @ vector
        half = (self.parts * (self.inverse @ (vector @ self.inverse))) @ self.moves.T
        return slopes, np.diag(slopes) - half - half.T

    def shrinkage(self, covariance: Floats) -> tuple[Floats, Floats]:
        """Return each tr(V S_j), and each tr(V S_j V S_k), for an inverse V of H."""
        return self.parts @ covariance.diagonal(), self.parts @ covariance**2 @ self.parts.T
