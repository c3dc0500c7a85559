"""Eliminate crossed factors: the largest by its blocks, and the rest from their dense complement.

The rest are turned to make their covariance diagonal, with precisions p. With G their complement,
W = (G + p)^-1, and in the letters of `elimination` J = p W, B = p F, and K = p - p W p. Only the
diagonal of K would cancel, so it is taken from p G W instead. A variance of zero is then merely a
vast precision, to which Cholesky's method is indifferent.
"""

from collections.abc import Sequence
from itertools import accumulate, combinations_with_replacement, pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from regress.linalg.arrays import Floats, Ints
from regress.linalg.coupling import Coupling
from regress.linalg.elimination import (
    Derivatives,
    Elimination,
    GroupEquations,
    System,
    bordered,
    flat,
    traces,
)
from regress.linalg.levels import LevelBlocks, as_sparse, block_diagonal, inner, pooled, product

_LEAST_DEVIATION = 1e-20
_FEW_EFFECTS = 300
_BLOCK_CELLS = 2_000_000


class Crossed(System):
    """The equations of two or more factors that lie in any way."""

    def __init__(self, equations: GroupEquations) -> None:
        self.equations, (_, blocks, sums, cells) = equations, equations
        self.shapes = [each.shape[1:] for each in blocks[1:]]
        ends = list(accumulate((q * m for q, m in self.shapes), initial=0))
        self.places = [slice(*pair) for pair in pairwise(ends)]
        self.is_costly = ends[-1] > _FEW_EFFECTS
        self.sums = np.concatenate([_stacked(each) for each in sums[1:]])
        grid = [[None] * len(self.shapes) for _ in self.shapes]
        for f, g in combinations_with_replacement(range(len(self.shapes)), 2):
            if f == g:
                grid[f][f] = block_diagonal(blocks[f + 1])
            else:
                first, second, products = cells[f + 1, g + 1]
                table = as_sparse(products, first, second, (self.shapes[f][1], self.shapes[g][1]))
                grid[f][g], grid[g][f] = table, table.T
        self.among = sparse.block_array(grid, format="coo")
        parts = [
            (own.first, own.second + (at.start + column * size), own.products[:, column])
            for g, (at, (width, size)) in enumerate(zip(self.places, self.shapes, strict=True))
            for own in [cells[0, g + 1]]
            for column in range(width)
        ]
        levels, columns, values = (np.hstack(each) for each in zip(*parts, strict=True))
        order = np.argsort(levels, kind="stable")
        shape = blocks[0].shape[2], ends[-1]
        self.coupling = Coupling.of(levels[order], columns[order], values[:, order], shape)

    def eliminate(self, roots: Sequence[Floats]) -> Elimination:
        return _Elimination(self, roots)


class _Elimination(Elimination):
    def __init__(self, system: Crossed, roots: Sequence[Floats]) -> None:
        self.system, coupling = system, system.coupling
        gram, (self.own, *_), (self.own_sums, *_), _ = system.equations
        self.first = LevelBlocks.of(self.own, roots[0])
        self.axes, deviations, _ = zip(*map(np.linalg.svd, roots[1:]), strict=True)
        self.precisions = [np.maximum(each, _LEAST_DEVIATION) ** -2.0 for each in deviations]
        pairs = zip(self.precisions, system.shapes, strict=True)
        self.precision = np.concatenate([np.repeat(each, size) for each, (_, size) in pairs])

        complement = coupling.gram(-self.first.inverse)
        complement[system.among.row, system.among.col] += system.among.data
        complement = self._both_sides(complement)
        means = self.first.solve(self.own_sums)
        sums = self._turned(system.sums - coupling.pooled(means))
        self.rest, self.inverse, pivots = _solved(complement, self.precision, sums)  # F and W
        self.diagonal = self.precision * np.einsum("ij,ij->i", complement, self.inverse)  # of K
        self.gram = gram - pooled(self.own_sums, means) - sums.T @ self.rest
        logs = np.log(self.first.pivots).sum() + np.log(pivots / self.precision).sum()
        self.log_determinant = float(logs)

    def _turned(self, rows: Floats, back: bool = False) -> Floats:
        """Turn rows for the rest's effects to the axes of their covariances, or back."""
        if all(len(each) == 1 for each in self.axes):
            return rows
        parts = [
            np.dot(axes if back else axes.T, rows[at].reshape(len(axes), -1)).reshape(
                rows[at].shape
            )
            for axes, at in zip(self.axes, self.system.places, strict=True)
        ]
        return np.concatenate(parts)

    def _both_sides(self, symmetric: Floats, back: bool = False) -> Floats:
        once = self._turned(symmetric, back)
        return once if once is symmetric else self._turned(once.T, back)

    def _by_factor(self, rows: Floats) -> list[Floats]:
        """Cut rows for the rest's effects into a matrix for each of each factor's columns."""
        places = zip(self.system.places, self.system.shapes, strict=True)
        return [rows[at].reshape(*shape, rows.shape[1]) for at, shape in places]

    def _left(self) -> Floats:
        """Return the largest factor's sums, less the part of the others' effects."""
        rest = self._turned(self.rest, back=True)
        return self.own_sums - self.system.coupling.times(rest, len(self.own))

    def derivatives(
        self, adjoint: Floats, directions: Sequence[Floats] = (), rough: bool = False
    ) -> Derivatives:
        kept = np.eye(len(self.own))[..., None] - product(self.own, self.first.inverse)  # J
        information, scores = product(kept, self.own), product(kept, self._left())
        shared = self.system.coupling.diagonal(self._both_sides(self.inverse, back=True))
        shared = inner(product(kept, shared), kept)
        squares = inner(adjoint @ scores, scores)
        expected, observed = [(information - shared).sum(axis=2)], [squares.sum(axis=2)]
        others = self.precision[:, None] * self.rest  # B
        for f, own in enumerate(self._by_factor(others)):
            axes, at, precisions = self.axes[f], self.system.places[f], self.precisions[f]
            whole = np.einsum("ajbj->ab", self.inverse[at, at].reshape(own.shape[:2] * 2))
            whole *= -precisions * precisions[:, None]
            np.fill_diagonal(whole, self.diagonal[at].reshape(len(axes), -1).sum(axis=1))
            expected.append(axes @ whole @ axes.T)
            observed.append(axes @ flat(own @ adjoint) @ flat(own).T @ axes.T)
        if not directions:
            return Derivatives(expected, observed, np.empty(0), np.empty((0, 0)))

        own = directions[0]
        turned = [
            axes.T @ each @ axes for axes, each in zip(self.axes, directions[1:], strict=True)
        ]
        changed = np.einsum("aij,jkm->aikm", own, scores)
        tangents = -np.array([pooled(scores, each) for each in changed]).reshape(-1, *adjoint.shape)
        corner = traces(information, 2 * (squares + shared) - information, own, own)
        among, beside = self._passed_on(kept, changed, own, turned, others, adjoint, rough)
        more, second = self._among_rest(turned, others, adjoint)
        hessian = bordered(corner + among, beside, second)
        return Derivatives(expected, observed, np.concatenate([tangents, more]), hessian)

    def _passed_on(
        self, kept: Floats, changed: Floats, own: Floats, turned: Sequence[Floats],
        others: Floats, adjoint: Floats, rough: bool,
    ) -> tuple[Floats, Floats]:  # fmt: skip
        """Return the rest's part in the second derivatives of the largest factor's directions."""
        coupling, count = self.system.coupling, len(own)
        back, weighted = kept.transpose(1, 0, 2), self._by_factor(others @ adjoint)
        among, beside = np.empty((count, count)), np.empty((count, sum(map(len, turned))))
        products, lefts = [], []
        for a, direction in enumerate(own):
            middle = -product(back, np.einsum("ij,jkm->ikm", direction, kept))
            change = self._both_sides(coupling.gram(middle))  # dA, which W multiplies
            products.append(
                self.inverse.diagonal()[:, None] * change if rough else self.inverse @ change
            )
            lefts.append(self._turned(-coupling.pooled(product(back, changed[a]))))  # Y
            solved = self.inverse @ lefts[a]
            for b in range(a + 1):
                trace = np.einsum("ij,ji->", products[a], products[b])
                among[a, b] = among[b, a] = -trace - 2 * np.vdot(solved @ adjoint, lefts[b])
            parts = zip(
                *map(self._by_factor, (products[a], self.inverse, solved)), weighted,
                self.precisions, turned, strict=True,
            )  # fmt: skip
            beside[a] = np.concatenate(
                [
                    flat(each) @ ((flat(x) @ flat(w).T * p - 2 * flat(y) @ flat(b).T).T * p).ravel()
                    for x, w, y, b, p, each in parts
                ]
            )
        return among, beside

    def _among_rest(
        self, turned: Sequence[Floats], others: Floats, adjoint: Floats
    ) -> tuple[Floats, Floats]:
        """Return the tangents and the second derivatives of the rest's own directions."""
        places, shapes = self.system.places, self.system.shapes
        information = self.inverse * -self.precision
        information *= self.precision[:, None]
        np.fill_diagonal(information, self.diagonal)
        ends = list(accumulate(map(len, turned), initial=0))
        changed, second = np.zeros((ends[-1], *others.shape)), np.empty((ends[-1], ends[-1]))
        for f, own in enumerate(self._by_factor(others)):
            moved = turned[f] @ flat(own)
            changed[ends[f] : ends[f + 1], places[f]] = moved.reshape(-1, *others[places[f]].shape)
        for f, g in combinations_with_replacement(range(len(places)), 2):
            part = information[places[f], places[g]].reshape(*shapes[f], *shapes[g])
            part = part.transpose(0, 2, 1, 3).reshape(shapes[f][0], shapes[g][0], -1)
            rows, columns = slice(*ends[f : f + 2]), slice(*ends[g : g + 2])
            second[rows, columns] = -traces(part, part, turned[f], turned[g])
            second[columns, rows] = second[rows, columns].T
        second += 2 * flat(information @ changed) @ flat(changed @ adjoint).T
        return -others.T @ changed, second

    def effects(self) -> list[Floats]:
        rest = self._by_factor(self._turned(self.rest, back=True))
        return [self.first.solve(self._left()), *(each.transpose(0, 2, 1).copy() for each in rest)]

    def solve(self, sums: Sequence[Floats]) -> list[Floats]:
        coupling, stacked = self.system.coupling, np.concatenate(list(map(_stacked, sums[1:])))
        left = self._turned(stacked - coupling.pooled(self.first.solve(sums[0])))
        rest = self._turned(self.inverse @ left, back=True)
        own = self.first.solve(sums[0] - coupling.times(rest, len(self.own)))
        return [own, *(each.transpose(0, 2, 1) for each in self._by_factor(rest))]

    def row_variances(self, columns: Sequence[Floats], codes: Sequence[Ints]) -> Floats:
        """With y = W z in the largest factor, it is z'y and the variance of the rest's z - U'y."""
        system, inverse = self.system, self._both_sides(self.inverse, back=True)
        z, own, size = columns[0], codes[0], self.own.shape[2]
        solved = np.einsum("abr,br->ar", self.first.inverse.take(own, axis=2), z)
        shared = system.coupling.diagonal(inverse).take(own, axis=2)
        total = np.einsum("ar,ar->r", solved, z + np.einsum("abr,br->ar", shared, solved))
        rest = [
            (column, theirs + (at.start + k * levels))
            for at, (_, levels), each, theirs in zip(
                system.places, system.shapes, columns[1:], codes[1:], strict=True
            )
            for k, column in enumerate(each)
        ]
        for column, at in rest:
            total += column * sum(
                other * inverse.take(at * len(inverse) + to) for other, to in rest
            )
        width = max(_BLOCK_CELLS // (len(z) * size), 1)
        for start in range(0, len(inverse), width):
            part = (system.coupling.matrix @ inverse[:, start : start + width]).reshape(len(z), -1)
            for column, at in rest:
                rows = np.flatnonzero((start <= at) & (at < start + width))
                cells = part.take(own[rows] * (part.shape[1] // size) + (at[rows] - start), axis=1)
                total[rows] -= 2 * column[rows] * np.einsum("ar,ar->r", solved[:, rows], cells)
        return total

    def variances(self, functions: Sequence[Any]) -> Floats:
        own, rest = functions[0], sparse.hstack(functions[1:], format="csr")
        solved, inverse = own @ block_diagonal(self.first.inverse), self.inverse
        total, inverse = (solved * own).sum(axis=1), self._both_sides(inverse, back=True)
        height = max(_BLOCK_CELLS // len(inverse), 1)
        for start in range(0, len(total), height):
            at = slice(start, start + height)
            left = rest[at] - solved[at] @ self.system.coupling.matrix
            total[at] += (left * (left @ inverse)).sum(axis=1)
        return total


def _stacked(sums: Floats) -> Floats:
    return sums.transpose(0, 2, 1).reshape(len(sums) * sums.shape[2], sums.shape[1])


def _solved(complement: Floats, precision: Floats, sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Return W times the sums, W itself, and pivots that are NaN if rounding has spoiled it.

    A large variance leaves G + p nearly singular, and a product with W would lose twice the digits.
    """
    matrix = complement.copy()
    matrix.flat[:: len(matrix) + 1] += precision
    triangle, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    pivots = triangle.diagonal() ** 2 + (np.nan if failed else 0)
    solved = lapack.dpotrs(triangle, sums, lower=True)[0]
    half = lapack.dpotri(triangle, lower=True, overwrite_c=True)[0].T
    inverse = half + half.T
    np.fill_diagonal(inverse, half.diagonal())
    return solved, inverse, pivots
