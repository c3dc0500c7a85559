"""The one result of both solvers: a triangular factor in formula order."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regress.linalg.arrays import (
    Bools,
    Floats,
    Ints,
    column_norms,
    invert_triangle,
    solve_triangle,
    triangle_of,
)
from regress.linalg.coefficients import Coefficients

# A column is aliased when the earlier ones leave less than this share of its spread ...
TOLERANCE = 1e-10
# ... or no more than rounding could leave, relative to the size of the numbers involved.
DOUBLE_ROUNDING = 4e-15
SINGLE_ROUNDING = 3e-7
_SHARE = 1e-7  # a smaller part in a dependence is rounding error


@dataclass(frozen=True, eq=False)
class Solution(Coefficients):
    """A least-squares fit of the last column of [X, y] on the others.

    With Z = X - shift and weights W, ``triangle' triangle = Z'WZ``. The shift changes only the
    first row of the factor. The coordinates are Q'y.
    """

    triangle: Floats  # rank by p: a row for each column that is kept
    qty: Floats  # the response's coordinate along each of those rows
    rss: float
    noise: Floats  # the length of the rounding error in each column, and in the response

    @property
    def inverse(self) -> Floats:
        """The inverse of the kept columns of the triangle."""
        return self.shifted_root

    @cached_property
    def dependence(self) -> Floats:
        """Each aliased column of Z as a combination of the kept ones: rank by aliased."""
        return self.inverse @ self.triangle[:, self.aliased]

    @cached_property
    def shares(self) -> Floats:
        """`dependence` for columns of unit length, with its rounding error taken as zero."""
        lengths = column_norms(self.triangle)[self.aliased] + self.noise[:-1][self.aliased] / _SHARE
        shares = self.dependence * self.norms[:, None] / np.maximum(lengths, 1e-300)
        return np.where(np.abs(shares) > _SHARE, shares, 0)

    @cached_property
    def unshifted_shares(self) -> Floats:
        """`shares` for the columns of X, which differ only in the intercept's row."""
        if not self.intercept:
            return self.shares
        shift, kept = self.shift[:-1][self.aliased], self.shift[self.kept]
        own = self.dependence[0] + shift - kept @ self.dependence
        lengths = np.maximum(column_norms(self.triangle)[self.aliased], 1e-300) / self.norms[0]
        least = 1e-7 * (lengths + np.abs(shift) + np.abs(kept) @ np.abs(self.dependence))
        first = np.where(np.abs(own) > least, own / np.maximum(lengths, least), 0)
        return np.vstack([first, self.shares[1:]])

    @cached_property
    def norms(self) -> Floats:
        """The weighted length of each kept column of Z."""
        return column_norms(self.triangle)[self.kept]

    @cached_property
    def inflation(self) -> Floats:
        """By how much the other columns inflate the variance of each kept coefficient."""
        return (column_norms(self.inverse.T) * self.norms) ** 2

    @property
    def magnitude(self) -> float:
        """The size of the terms that cancel in the residuals, which sets their rounding error."""
        terms = self.shifted_coefficients * self.norms
        return math.sqrt(terms @ terms + self.qty @ self.qty + self.rss)

    @property
    def is_perfect(self) -> bool:
        """Whether the residuals are no more than rounding error."""
        return bool(math.sqrt(self.rss) <= self.noise[-1])

    def tied_to(self, lost: Bools) -> Bools:
        """Mark some aliased columns, and the others on which they depend."""
        return lost | (self.padded(self.unshifted_shares[:, lost[self.aliased]].any(axis=1)) > 0)

    def to_coordinates(self) -> Floats:
        return self.augmented(shifted=False)[:-1, self.kept]

    def coordinates(self, tested: Ints) -> Floats:
        """Return Q'y; of the unshifted response, to test the intercept."""
        if not (self.intercept and 0 in tested):
            return self.qty
        return self.augmented(shifted=False)[:-1, -1]

    def hypotheses(self, columns: Ints) -> Floats:
        """Each row of the root gives one coefficient.

        But an aliased column that stays can stand in for those on which it depends, so only the
        combinations that it cannot reach are lost.
        """
        if self.rank == self.width:
            return self.root[columns]
        own = np.searchsorted(self.kept, columns[~self.aliased[columns]])
        staying = ~np.isin(np.flatnonzero(self.aliased), columns)
        shares = self.unshifted_shares[own][:, staying]
        rows = self.root[own] * self.norms[own, None]
        if not shares.any():
            return rows
        reached, sizes, _ = np.linalg.svd(shares, full_matrices=len(shares) > shares.shape[1])
        return reached[:, np.count_nonzero(sizes > 1e-7 * sizes[0]) :].T @ rows

    def null_probe(self, slack: Floats, least: float = 1e-150) -> Floats:
        """Return a mixture v of the dependences, so that ``([X, y] - shift) v`` is zero.

        An error of `slack` in each column moves it by less than two. Random weights keep two
        departures from cancelling; a column of zeros must stay below `least`.
        """
        allowed = slack[:-1][self.aliased] + slack[self.kept] @ np.abs(self.dependence)
        mixture = np.random.default_rng(0).uniform(1, 2, len(allowed)) / np.maximum(allowed, least)
        probe = self.padded(-self.dependence @ mixture, extra=1)
        probe[:-1][self.aliased] = mixture
        return probe

    def augmented(self, shifted: bool = True) -> Floats:
        """Return the factor of [X, y]: rank + 1 rows that stand in for all the data."""
        factor = np.zeros((self.rank + 1, self.width + 1))
        factor[:-1, :-1], factor[:-1, -1] = self.triangle, self.qty
        factor[-1, -1] = np.sqrt(self.rss)
        if not shifted:
            factor[0] += factor[0, 0] * self.shift
        return factor

    def with_coefficients(self, shifted: Floats) -> "Solution":
        """Return the solution for the response whose fit has some other coefficients of Z."""
        factor = self.augmented()
        factor[:-1, -1] = self.triangle @ shifted
        return from_triangle(factor, self.shift, self.noise, self.intercept)

    def with_rows(self, rows: Floats) -> "Solution":
        """Return the solution with some more rows of [X, y] - shift, such as a penalty's."""
        factor = triangle_of(np.vstack([self.augmented(), rows]))
        return from_triangle(factor, self.shift, self.noise, self.intercept)

    def regress(
        self,
        on: NDArray[Any],
        response: int | Floats = -1,
        intercept: bool | None = None,
        shift: Floats | None = None,
    ) -> "Solution":
        """Fit one column of [X, y] on others, without the data.

        Both are positions, or else combinations of the columns of [X, y]. By default the
        fit has an `intercept` if the first of them is ours, and its `shift` follows from ours.
        """
        if on.ndim == 1:
            on = np.append(on, response)
            first = bool(on[0] == 0)
        else:
            picked = (
                np.arange(len(on)) == response % len(on) if isinstance(response, int) else response
            )
            on = np.column_stack([on, picked])
            first = bool(on[0, 0] == 1 and not on[1:, 0].any())
        intercept = self.intercept and first if intercept is None else intercept
        factor = self.augmented(shifted=intercept)
        if on.ndim == 1:
            factor, own, noise = factor[:, on], self.shift[on], self.noise[on]
        else:
            factor, own, noise = factor @ on, self.shift @ on, self.noise @ np.abs(on)
        shift = (own if shift is None else shift) * intercept
        return from_triangle(triangle_of(factor), shift, noise, intercept)


def rounding_noise(triangle: Floats, shift: Floats, rounding: Floats | float) -> Floats:
    """Return the length of each column's rounding error, given its relative size."""
    return rounding * np.hypot(column_norms(triangle), triangle[0, 0] * shift)


def from_triangle(triangle: Floats, shift: Floats, noise: Floats, intercept: bool) -> Solution:
    """Find the aliased columns of a factor of [X, y] - shift, and solve for the rest."""
    width = triangle.shape[1] - 1
    least = np.maximum(TOLERANCE * column_norms(triangle), noise)[:width]
    while True:
        reduced, kept = _without_aliased(triangle, least)
        rank = len(kept)
        square = reduced[:rank, :rank] if rank == width else reduced[:rank, kept]
        inverse = invert_triangle(square)
        # Column j of the inverse weighs the columns whose difference is what j adds.
        within_noise = ~(noise[kept] @ np.abs(inverse) < 1)
        if not within_noise.any():
            break
        least[kept[within_noise.argmax()]] = np.inf
    qty, rest = reduced[:rank, width].copy(), reduced[rank:, width]
    shifted = solve_triangle(square, qty)
    coefficients, intercept = shifted.copy(), intercept and rank > 0  # no row may have any weight
    if intercept:
        coefficients[0] += shift[-1] - shift[kept] @ shifted
    return Solution(
        triangle=reduced[:rank, :width].copy(),  # in C order, so that sums repeat after loading
        qty=qty,
        rss=float(rest @ rest),
        kept=kept,
        shift=shift,
        noise=noise,
        intercept=intercept,
        shifted_root=np.ascontiguousarray(inverse),
        shifted_coefficients=shifted,
        coefficients=coefficients,
    )


def _without_aliased(triangle: Floats, least: Floats) -> tuple[Floats, Ints]:
    """Rotate the factor so that only columns longer than `least` take a row, earliest first."""
    diagonal = triangle.diagonal()[: len(least)]
    small = ~(np.abs(diagonal) > least[: len(diagonal)])  # NaN too, or the caller would not stop
    if not small.any():  # any columns beyond the last row are aliased
        return triangle, np.arange(len(diagonal))
    if len(triangle) > len(least) and not triangle[:-1][small].any():
        return triangle[np.append(~small, True)], np.flatnonzero(~small)  # as Cholesky leaves it
    work, kept = triangle.copy(), list(range(small.argmax()))
    for j in range(len(kept), len(least)):
        if len(kept) == len(work):
            break
        band = work[len(kept) : j + 1, j:]
        length = np.hypot.reduce(band[:, 0], initial=0.0)
        if length > least[j]:
            mirror = band[:, 0] / length
            mirror[0] += np.copysign(1, mirror[0])
            band -= np.outer(mirror / abs(mirror[0]), mirror @ band)
            kept.append(j)
        band[int(length > least[j]) :, 0] = 0
    return work, np.array(kept, dtype=np.intp)
