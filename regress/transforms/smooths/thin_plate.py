"""Thin-plate regression splines (Wood 2003).

A thin-plate spline is E d + T a, where E holds the radial functions of the knots, T the
polynomials, T'd = 0, and the roughness is d'E d. Of E = U D U', only the k largest eigenvalues
are kept. With Q spanning the complement of D^-1 U'T, the functions d = U D^-1 Q have the values
U Q at the knots, and the penalty Q'D^-1 Q.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import Floats
from regress.linalg.cells import cells_of, sums_in
from regress.transforms.smooths.basis import Radial, Spline, penalty_order, polynomials, radial
from regress.transforms.smooths.penalties import Penalized, complement
from regress.transforms.smooths.splines import cubic, spread_through

MOST_KNOTS = 2_000  # up to here, every distinct point is one
_KNOTS_IN_LINE, _KNOTS_IN_SPACE, _KNOTS_PER_COLUMN = 64, 300, 5  # and beyond, these will do
_RESOLVED = 1e-11  # the least eigenvalue, relative to the greatest, that has digits enough

_Product = Callable[[Floats], Floats]


def null_size(variables: int) -> int:
    """Return the number of polynomials that are not penalized."""
    return math.comb(penalty_order(variables) + variables - 1, variables)


def thin_line(distinct: Floats, size: int) -> Penalized:
    """Return `size` functions of one variable, given its distinct values in order."""
    knots, shares = _knots_in_line(distinct, size)
    t = (knots - knots[0]) / (knots[-1] - knots[0]) - 0.5
    roots, powers = np.sqrt(shares), np.vander(t, 4, increasing=True).T * np.sqrt(shares)
    factors = np.array([[1], [-3], [3], [-1]]) * powers[::-1]
    values, vectors = _leading(partial(_signed_sums, powers, factors), len(t), size)
    lines = polynomials(t[None], t[None]).T
    if np.abs(values).min() < _RESOLVED * np.abs(values).max():  # a far outlier hides the others
        natural = cubic(spread_through(distinct, size))
        change = np.hstack([natural.null, complement(natural.null)])
        return natural.on(change, np.linalg.inv(change))
    at_knots, weights, root = _truncated(values, vectors, lines * roots[:, None])
    squares = np.array([[3], [-6], [3]]) * np.array([t * t, t, np.ones(len(t))])
    slopes = _signed_sums(powers[:3], squares, weights.T).T
    slopes = np.hstack([np.broadcast_to([0, 1 / t.std()], lines.shape), slopes])
    functions = Spline(knots, np.hstack([lines, at_knots / roots[:, None]]), slopes)
    return Penalized(functions, root, np.eye(size, 2))


def thin_plate(distinct: Floats, size: int) -> Penalized:
    """Return `size` functions of several variables, given their distinct points in order."""
    knots, shares = _knots_in_space(distinct, size)
    flat = polynomials(knots, knots).T
    if not np.isfinite(flat).all() or np.linalg.matrix_rank(flat, 1e-7) < flat.shape[1]:
        raise DataError("one variable is constant, or follows from the others. Leave it out.")
    kernel, roots = radial(knots, knots), np.sqrt(shares)
    values, vectors = _leading(lambda v: (v * roots) @ kernel * roots, len(kernel), size)
    if np.abs(values).min() < _RESOLVED * np.abs(values).max():
        raise DataError("the variables differ too much in scale for one smoothness. Use te().")
    _, weights, root = _truncated(values, vectors, flat * roots[:, None])
    padded = np.zeros((len(kernel) + flat.shape[1], size))
    padded[: len(kernel), flat.shape[1] :] = weights * roots[:, None]
    padded[len(kernel) :, : flat.shape[1]] = np.eye(flat.shape[1])
    return Penalized(Radial(knots, padded), root, np.eye(size, flat.shape[1]))


def standardized(plate: Penalized, moments: Sequence[Mapping[str, float]]) -> Penalized:
    """Give the linear functions a mean of zero and a variance of one over the rows, as in mgcv.

    That sets the scale of a penalty on them, and the constant of REML.
    """
    means = np.array([each["mean"] for each in moments])
    spreads = np.sqrt([each["squares"] / each["count"] for each in moments])
    if not (spreads.min() > 1e-150 and spreads.max() < 1e150):  # their squares were out of range
        return plate
    values, linear = plate.functions(np.array([means, means + spreads]).T), slice(1, len(means) + 1)
    scales, change = 1 / (values[linear, 1] - values[linear, 0]), np.eye(len(values))
    change[linear, linear], change[0, linear] = np.diag(scales), -values[linear, 0] * scales
    return plate._replace(functions=plate.functions.times(change))


def _knots_in_line(distinct: Floats, size: int) -> tuple[Floats, Floats]:
    """Return knots, and the share of the distinct values that each stands for, on a mean of one.

    Of very many values, some are chosen by rank, more densely in the tails. With those shares as
    weights, their eigenvectors are a quadrature of all the values' (Nyström's method).
    """
    count = max(_KNOTS_IN_LINE, _KNOTS_PER_COLUMN * size)
    if len(distinct) <= max(MOST_KNOTS, count):
        return distinct, np.ones(len(distinct))
    shares = np.sin(np.linspace(0, np.pi / 2, count)) ** 2
    ranks = np.unique(np.rint(shares * (len(distinct) - 1)).astype(np.intp))
    cuts = np.concatenate([[-0.5], (ranks[1:] + ranks[:-1]) / 2, [len(distinct) - 0.5]])
    return distinct[ranks], np.diff(cuts) * (len(ranks) / len(distinct))


def _knots_in_space(distinct: Floats, size: int) -> tuple[Floats, Floats]:
    """Return the same for several variables, where the knots are the centres of cells."""
    count = max(_KNOTS_IN_SPACE, _KNOTS_PER_COLUMN * size)
    if distinct.shape[1] <= max(MOST_KNOTS, count):
        return distinct, np.ones(distinct.shape[1])
    sizes = np.bincount(cells := cells_of(distinct, count))
    return sums_in(cells, distinct) / sizes, sizes / sizes.mean()


def _signed_sums(powers: Floats, factors: Floats, vectors: Floats) -> Floats:
    """Return the sums over j of sign(t_i - t_j) p(t_i, t_j) v_j, for ordered t and a polynomial p.

    As p is the sum of factors[r, i] powers[r, j], running totals give them in linear time.
    """
    below = np.add.accumulate(powers * vectors[..., None, :], axis=-1)
    below -= below[..., -1:] / 2  # p is zero for j = i, so it does not matter how that counts
    below *= factors
    return 2 * np.add.reduce(below, axis=-2)


def _leading(product: _Product, size: int, count: int) -> tuple[Floats, Floats]:
    """Return the eigenvalues of greatest magnitude of a symmetric matrix, and their vectors."""
    if size <= max(_KNOTS_PER_COLUMN * count, _KNOTS_IN_LINE):
        values, vectors = np.linalg.eigh(product(np.eye(size)))
        kept = np.argsort(-np.abs(values))[:count]
        return values[kept], vectors[:, kept]
    from scipy.sparse.linalg import LinearOperator, eigsh  # slow to import

    start = np.sin(np.arange(size) ** 2 + 1.0)  # fixed, and with a part in every direction
    operator = LinearOperator((size, size), product, dtype=float)
    return eigsh(operator, count, v0=start, ncv=2 * count + 4, tol=1e-11)


def _truncated(values: Floats, vectors: Floats, flat: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the rough functions at the knots, their weights d, and the root of their penalty."""
    free = complement(vectors.T @ flat / values[:, None]) * math.sqrt(len(vectors))
    scaled = free / values[:, None]
    roughness, axes = np.linalg.eigh(free.T @ scaled)
    root = np.zeros((len(axes), len(values)))
    root[:, flat.shape[1] :] = (axes * np.sqrt(np.abs(roughness))).T
    return vectors @ free, vectors @ scaled, root
