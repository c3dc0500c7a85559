"""Factors whose levels each have some slopes beside their intercept.

Such a factor's columns are its dummies, and those times each slope's values. Column a of level j
is at a * levels + j. With A_j their products in level j, Gram-Schmidt gives a unit triangle T_j for
which T_j A_j T_j' is diagonal. In those terms the columns are orthogonal, as plain dummies are, and
whatever solves for plain dummies serves.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.groups import group_sums
from regress.linalg.levels import block_diagonal, inner, product

_LEAST_PIVOT = 1e-11  # of a level's weight, for slopes whose values are about one
_ROUNDING = 1e-14  # of the values as they stand
_NEGLIGIBLE = 1e-7  # the size of rounding in a slope that a level cannot show
_MOST_CANCELLED = 1e4
_MOST_PASSES = 4  # for each slope


def level_products(slopes: Floats, codes: Ints, size: int, weights: Floats | None) -> Floats:
    """Return A: the products of the intercept and some slopes' values, within each level."""
    blocks = np.empty((len(slopes) + 1, len(slopes) + 1, size))
    blocks[0, 0] = np.bincount(codes, weights, size)
    weighted = slopes if weights is None else slopes * weights
    for a, scale in enumerate([None, *slopes]):
        start = max(a, 1)
        sums = group_sums(weighted[start - 1 :], codes, size, scale)
        blocks[a, start:] = blocks[start:, a] = sums
    return blocks


def slope_parts(effects: Floats, codes: Ints, slopes: Floats) -> Iterator[Floats]:
    """Yield what each slope adds to some rows. A factor's effects lie along the last axis."""
    for own, values in zip(np.split(effects, len(slopes) + 1, -1)[1:], slopes, strict=True):
        part = own.take(codes, axis=-1)
        yield np.multiply(part, values, out=part)


class Orthogonal(NamedTuple):
    """The combinations of each level's columns that are orthogonal."""

    triangles: Floats  # T
    squares: Floats  # the diagonal of T A T'; zero for a slope that the level cannot show

    @classmethod
    def of(cls, blocks: Floats) -> "Orthogonal":
        """Eliminate each column from the later ones."""
        left, triangles = blocks.copy(), _identities(*blocks.shape[1:])
        squares = np.empty(blocks.shape[1:])
        for k, pivot in enumerate(squares):
            least = _LEAST_PIVOT * np.maximum(blocks[k, k], blocks[0, 0])
            pivot[:] = np.where(left[k, k] > least, left[k, k], 0)
            shares = left[k + 1 :, k, None] / np.where(pivot > 0, pivot, np.inf)
            left[k + 1 :] -= shares * left[k]
            triangles[k + 1 :] -= shares * triangles[k]
        return cls(triangles, squares)

    def matrix(self) -> Any:
        """Return T as one sparse matrix, with rows of zeros for what cannot be shown."""
        whole = block_diagonal(self.triangles * (self.squares > 0)[:, None])
        whole.eliminate_zeros()
        return whole

    def effects(self, found: Floats) -> Floats:
        """Return the effects of the columns as they were, given those of the orthogonal ones."""
        own = found.reshape(len(found), *self.squares.shape)
        return product(own, self.triangles).reshape(found.shape)


class SlopeBasis(NamedTuple):
    """Maps the variables t of a factor's slopes to M_j (1, t - c_j), orthonormal in each level j.

    So no sum depends on their origin or units, and t, t^2 and t^3 are not nearly collinear.
    """

    centres: Floats  # c: slopes by levels
    maps: Floats  # M: a lower triangle for each level, whose first row keeps the intercept
    shown: Bools  # slopes by levels; where not, the values are negligible in the rows of the fit

    def values(self, variables: Floats, codes: Ints) -> Floats:
        """Return the slopes' values in some rows."""
        centred = variables - self.centres.take(codes, axis=1)
        values = self.maps[1:, 0].take(codes, axis=1)
        for k, column in enumerate(centred):
            values[k:] += self.maps[k + 1 :, k + 1].take(codes, axis=1) * column
        return values

    def plain(self, effects: Floats) -> Floats:
        """Return a factor's effects as intercepts where t = 0, and then slopes in t."""
        own = product(effects.reshape(1, *self.maps.shape[1:]), self.maps)[0]
        own[0] -= (own[1:] * self.centres).sum(axis=0)
        return own

    def take(self, levels: Ints) -> "SlopeBasis":
        """Return that of some levels."""
        return SlopeBasis(self.centres[:, levels], self.maps[..., levels], self.shown[:, levels])

    @classmethod
    def about(cls, centres: Floats) -> "SlopeBasis":
        """Return the map that only takes away some centres."""
        count, size = centres.shape
        return cls(centres, _identities(count + 1, size), np.ones(centres.shape, bool))


def learn_basis(count: int, size: int, measure: Callable[[SlopeBasis], Floats]) -> SlopeBasis:
    """Find a basis by Gram-Schmidt, where `measure` makes a pass for the `level_products` in one.

    A slope of which little is left is measured again, since that little is a difference.
    """
    raw = measure(SlopeBasis.about(np.zeros((count, size))))
    rows = np.maximum(raw[0, 0], 1)
    basis, sizes = SlopeBasis.about(raw[0, 1:] / rows), np.sqrt(np.einsum("iim->im", raw) / rows)
    maps, shown = basis.maps, basis.shown
    for k in range(1, count + 1):
        for _ in range(_MOST_PASSES):
            means = measure(basis)[k] / rows
            shares = means[:k]
            shares[1:] *= shown[: k - 1]
            maps[k] -= product(shares[None], maps[:k])[0]
            left = means[k] - inner(shares[None], shares[None])[0, 0]
            noise = _ROUNDING * (np.abs(maps[k]) * sizes).sum(axis=0)
            if ((left * _MOST_CANCELLED > means[k]) | (means[k] <= noise**2)).all():
                break
        shown[k - 1] = left > noise**2
        unshown = np.where(noise > 0, noise, _ROUNDING) / _NEGLIGIBLE
        maps[k] /= np.where(shown[k - 1], np.sqrt(np.abs(left)), unshown)
    return basis


def _identities(width: int, size: int) -> Floats:
    return np.repeat(np.eye(width)[..., None], size, axis=2)
