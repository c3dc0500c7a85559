"""Estimates of some coefficients with a root of their covariance, however they were found.

With b the estimates and L the root, b = L z. Inference is done on the *coordinates* z, whose
covariance is a multiple of the identity, and so is well conditioned even where that of b is not.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regress.linalg.arrays import Bools, Floats, Ints, column_norms


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The coefficients of the columns of X, and those of Z = X - shift, which lose fewer digits.

    The shift is zero without an intercept. With one, it changes the intercept and no more.
    """

    kept: Ints  # the columns that are not aliased
    shift: Floats  # of the p columns and the response
    intercept: bool
    shifted_coefficients: Floats  # of the kept columns of Z
    shifted_root: Floats  # a row for each of those, and a column for each coordinate
    coefficients: Floats  # of the kept columns of X

    @staticmethod
    def of(
        values: Floats, root: Floats | None = None, shift: Floats | None = None
    ) -> "Coefficients":
        """Return a value for each column, NaN if it is aliased, with any root for the others.

        With a `shift`, both are those of the shifted columns, of which the first is an intercept.
        """
        kept = np.flatnonzero(~np.isnan(values))
        shifted, root = values[kept], np.empty((len(kept), 0)) if root is None else root
        plain, intercept = shifted.copy(), shift is not None
        shift = np.zeros(len(values) + 1) if shift is None else shift
        plain[:intercept] += shift[-1] - shift[kept] @ shifted
        return Coefficients(kept, shift, intercept, shifted, root, plain)

    @property
    def rank(self) -> int:
        """The number of columns that are not aliased."""
        return len(self.kept)

    @property
    def width(self) -> int:
        """The number of columns, p."""
        return len(self.shift) - 1

    @cached_property
    def aliased(self) -> Bools:
        """Which columns depend on earlier ones."""
        return np.isnan(self.padded(self.kept, np.nan))

    @cached_property
    def root(self) -> Floats:
        """The square root L of the unscaled covariance; by least squares, ``L L' = inv(X'WX)``."""
        return self.unshift(self.shifted_root)

    @cached_property
    def unscaled_errors(self) -> Floats:
        """The standard errors of the kept coefficients, for a dispersion of one."""
        return column_norms(self.root.T)

    def to_coordinates(self) -> Floats:
        """Return the inverse of the root."""
        scales = self.unscaled_errors
        return np.linalg.inv(self.root / scales[:, None]) / scales

    def coordinates(self, tested: Ints) -> Floats:
        """Return the coordinates, at least as far as a test of some columns can see them."""
        return self.to_coordinates() @ self.coefficients

    def hypotheses(self, columns: Ints) -> Floats:
        """Return independent combinations of the coordinates that vanish without some columns."""
        return self.root[np.searchsorted(self.kept, columns[~self.aliased[columns]])]

    def tied_to(self, lost: Bools) -> Bools:
        """Mark some aliased columns, and any others that may depend on them."""
        return lost | lost.any()

    def unshift(self, shifted: Floats) -> Floats:
        """Turn coefficients of the kept columns of Z into those of X."""
        if not self.intercept:
            return shifted
        plain = shifted.copy()
        plain[0] -= self.shift[self.kept] @ shifted
        return plain

    def padded(self, values: Any, fill: float = 0.0, extra: int = 0) -> Floats:
        """Spread rows for the kept columns over all p columns and `extra` more."""
        full = np.full((self.width + extra, *values.shape[1:]), fill)
        full[self.kept] = values
        return full

    def residual_vector(self) -> Floats:
        """Return v such that ``([X, y] - shift) v`` is the residuals."""
        vector = self.padded(-self.shifted_coefficients, extra=1)
        vector[-1] = 1
        return vector
