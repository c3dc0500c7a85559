"""The covariances of the random effects as functions of some parameters, and a start for those.

Each factor's covariance is T T', where the root T is linear in the parameters: term by term, it is
a start times a lower triangle of them. So no parameter needs a bound, and a zero on a diagonal is
a variance of exactly zero, or a singular correlation.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from regress.estimators.mixed.standardization import Standardization
from regress.linalg.arrays import Bools, Floats, triangle_of
from regress.linalg.elimination import Derivatives, flat

_LEAST_SHARE = 0.01  # of the variance of a level's mean, below which no search starts
_NEAR_BOUNDARY = 5.0  # twice the square of a root over its standard error
_ZERO = 1e-7  # of a parameter beside a boundary, in units of its start
_WAYS = (1, 0), (0.7, 0.7), (0, 1), (0.7, -0.7)
_MOST_SCORINGS = 10
_LEAST_RATIO, _MOST_RATIO = 0.03, 100.0  # by which one scoring step may change a variance


class Covariances(NamedTuple):
    """The parameters of all the factors, in the order of elimination."""

    bases: Sequence[Floats]  # for each factor, the derivative of its root by each parameter
    places: Sequence[slice]  # where those parameters stand among all
    diagonal: Bools  # which are on a diagonal. With these one and the others zero, T is the start.
    terms: Sequence[int]  # the term of each

    @classmethod
    def of(cls, standardization: Standardization, starts: Sequence[Floats]) -> "Covariances":
        """Return the parameters of the terms, given each one's start."""
        return cls.from_bases(
            standardization,
            [start @ triangle_basis(len(start)) for start in starts],
            [triangle_basis(len(start)).trace(axis1=1, axis2=2) > 0 for start in starts],
        )

    @classmethod
    def from_bases(
        cls, standardization: Standardization, bases: Sequence[Floats], diagonals: Sequence[Bools]
    ) -> "Covariances":
        """Return parameters in which each term's root is any combination of some matrices."""
        terms, placed = standardization.terms, [[] for _ in standardization.order]  # type: ignore[var-annotated]
        order = sorted(range(len(terms)), key=lambda t: terms[t].factor)
        for t in order:
            f, at, _ = terms[t]
            size = standardization.columns[f].shape[1]
            placed[f].append(np.zeros((len(bases[t]), size, size)))
            placed[f][-1][:, at, at] = bases[t]
        joined = list(map(np.concatenate, placed))
        places = [slice(*pair) for pair in pairwise(accumulate(map(len, joined), initial=0))]
        owners = [t for t in order for _ in range(len(bases[t]))]
        return cls(joined, places, np.concatenate([diagonals[t] for t in order]), owners)

    def roots(self, parameters: Floats) -> list[Floats]:
        """Return each factor's T."""
        pairs = zip(self.bases, self.places, strict=True)
        return [np.dot(basis.transpose(1, 2, 0), parameters[at]) for basis, at in pairs]

    def settled_roots(self, parameters: Floats) -> list[Floats]:
        """Return the roots, in which an entry that follows a zero on the diagonal is zero too."""
        return self.roots(parameters * (np.abs(parameters) > _ZERO))

    def is_near_boundary(self, parameters: Floats, curvatures: Floats) -> bool:
        """Say whether one of several roots may be zero, given the Hessian's diagonal."""
        distances = (parameters**2 * curvatures)[self.diagonal]
        return len(distances) > 1 and bool(distances.min() < _NEAR_BOUNDARY)

    def directions(self, roots: Sequence[Floats]) -> list[Floats]:
        """Return the derivatives of each factor's covariance by its parameters."""
        halves = [basis @ root.T for basis, root in zip(self.bases, roots, strict=True)]
        return [half + half.transpose(0, 2, 1) for half in halves]

    def chained(self, found: Derivatives, directions: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Return the gradient and the Hessian, from derivatives along the `directions`."""
        gradient, hessian = np.empty(len(self.diagonal)), found.hessian.copy()
        for f, (basis, at) in enumerate(zip(self.bases, self.places, strict=True)):
            slope = found.expected[f] - found.observed[f]
            gradient[at] = np.dot(flat(directions[f]), slope.ravel())
            hessian[at, at] += 2 * np.dot(flat(slope @ basis), flat(basis).T)
        return gradient, hessian


@cache
def triangle_basis(size: int) -> Floats:
    """Return a matrix for each entry of a lower triangle, row by row."""
    rows, columns = np.tril_indices(size)
    basis = np.eye(size * size)[rows * size + columns].reshape(-1, size, size)
    basis.flags.writeable = False
    return basis


def factor_roots(standardization: Standardization, roots: Sequence[Floats]) -> list[Floats]:
    """Join the roots of the terms into those of the factors."""
    joined = [np.zeros((each.shape[1],) * 2) for each in standardization.columns]
    for (f, at, _), root in zip(standardization.terms, roots, strict=True):
        joined[f][at, at] = root
    return joined


def starting_roots(
    standardization: Standardization, slopes: Callable[[Sequence[Floats]], Derivatives]
) -> list[Floats]:
    """Return a root for each term that is of the right size, by Fisher scoring from the identity.

    Were its m levels alike, with K and N as in `elimination`, one step would add
    m K^-1 (N - K) K^-1 to its covariance.
    """
    roots = [np.eye(len(term.scales)) for term in standardization.terms]
    least = _least_variances(standardization)
    for _ in range(_MOST_SCORINGS):
        found, far = slopes(factor_roots(standardization, roots)), False
        for t, (f, at, _) in enumerate(standardization.terms):
            root, levels = roots[t], standardization.levels[f]
            known, axes, _ = lapack.dsyev(root.T @ found.expected[f][at, at] @ root / levels)
            turned = root @ axes / np.maximum(known, 1e-3)
            change = turned.T @ (found.observed[f] - found.expected[f])[at, at] @ turned
            ratios, more, _ = lapack.dsyev(change / levels)
            ratios = np.minimum(np.maximum(ratios + 1, _LEAST_RATIO), _MOST_RATIO)
            half = root @ axes @ more * np.sqrt(ratios)
            roots[t] = _root(half @ half.T, least[f])
            far = far or ratios[-1] > 3 or (ratios[0] < 0.2 and known[0] > 0.7)
        if not far:
            break
    return roots


def scales_of(standardization: Standardization, roots: Sequence[Floats]) -> list[Floats]:
    """Return a start for each term, from which the factors' `roots` have parameters of order one.

    It is a root of the term's covariance plus that of the error of a level's mean.
    """
    errors = np.sqrt(np.divide(standardization.levels, standardization.rows))
    return [
        triangle_of(np.vstack([roots[f][at, at].T, errors[f] * np.eye(len(own))])).T
        for f, at, own in standardization.terms
    ]


def other_starts(
    standardization: Standardization, roots: Sequence[Floats]
) -> Iterator[list[Floats]]:
    """Yield more starts, given the factors' best `roots`, for a criterion with several minima.

    With few groups, each way in which a term's effects can be perfectly correlated may be one,
    and so may each term that takes the place of the others.
    """
    terms, least = standardization.terms, _least_variances(standardization)
    best = [roots[f][at, at] @ roots[f][at, at].T for f, at, _ in terms]
    yield [np.eye(len(each)) for each in best]
    floors = [
        least[term.factor] * 10 + own.trace() / 100 for term, own in zip(terms, best, strict=True)
    ]
    near = list(map(_root, best, floors))
    for t, own in enumerate(best):
        size = max(own.trace(), 100 * least[terms[t].factor])
        for i, j in combinations(range(len(own)), 2):
            for first, second in _WAYS:
                way = np.zeros(len(own))
                way[[i, j]] = first, second
                yield [*near[:t], _root(size * np.outer(way, way), size / 30), *near[t + 1 :]]
    total = max(sum(own.trace() for own in best), 100 * max(least))
    for t, own in enumerate(best):
        if len(best) > 1 and not own.any():
            yield [
                _root(0 * each, total if u == t else least[term.factor])
                for u, (term, each) in enumerate(zip(terms, best, strict=True))
            ]


def _least_variances(standardization: Standardization) -> list[float]:
    return [_LEAST_SHARE * levels / standardization.rows for levels in standardization.levels]


def _root(covariance: Floats, added: float) -> Floats:
    return lapack.dpotrf(covariance + added * np.eye(len(covariance)), lower=True)[0]
