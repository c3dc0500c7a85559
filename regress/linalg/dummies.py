"""The normal equations of the dummies of some factors.

The largest factor is eliminated by its levels' means. That leaves the Schur complement of
the others, which is singular and may be vast, so conjugate gradients solve it: plainly if the
levels are well connected, and with a factorization if they are not, when one is cheap.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from regress.errors import DataError
from regress.linalg.arrays import Floats, Ints
from regress.linalg.conjugate import MOST_DENSE, conjugate_gradients, factored

Tables = Mapping[tuple[int, int], Any]  # the weight in each pair of levels; the larger factor first

_FEW_LEVELS = 400  # up to here, a dense factor is quicker than iterating
_FEW_ENTRIES = 100_000
_FEW_STEPS = 25
_MOST_STEPS = 20_000


def largest_first(sizes: Sequence[int]) -> list[int]:
    """Return the positions of some factors, by their numbers of levels."""
    return sorted(range(len(sizes)), key=lambda f: -sizes[f])


class Dummies:
    """Solves for effects, given the total weight of each level and of each pair of levels."""

    def __init__(self, totals: Sequence[Floats], tables: Tables) -> None:
        self.first, *self._rest = largest_first([len(each) for each in totals])
        self._inverse = _reciprocal(totals[self.first])
        self._totals, self._tables = totals, tables
        ends = [*accumulate((len(totals[f]) for f in self._rest), initial=0)]
        self._places = dict(zip(self._rest, (slice(*pair) for pair in pairwise(ends)), strict=True))
        # The complement is scaled by these, so that its diagonal is at most one.
        self._scale = np.sqrt(_reciprocal(np.concatenate([[], *(totals[f] for f in self._rest)])))
        self.size = ends[-1]

    def solve(self, sums: Sequence[Floats], probe: bool) -> list[Floats]:
        """Return each factor's effects, with shape (columns, levels), from the sums by level.

        The columns are of length one. A `probe` adds a last: random effects that cancel in all
        the rows.
        """
        random, own = np.random.default_rng(0), sums[self.first]
        means = own * self._inverse
        rest = np.zeros((self.size, len(own) + probe))
        if self._rest:
            right = [sums[f].T - self._near(f).T @ means.T for f in self._rest]
            aimed = random.uniform(-1, 1, (self.size, int(probe)))
            rest = self._solve_rest(np.concatenate(right), aimed)
        effects = {f: np.ascontiguousarray(rest[at].T) for f, at in self._places.items()}
        first = np.concatenate([means, np.zeros_like(means[:1])]) if probe else means
        for f, at in self._places.items():
            first -= (self._near(f) @ rest[at]).T * self._inverse
        if probe:
            empty = self._inverse == 0
            first[-1, empty] = random.uniform(1, 2, np.count_nonzero(empty))
        return [effects.get(f, first) for f in range(len(sums))]

    @property
    def weights(self) -> Floats:
        """The weight of each level of the complement: those of all factors but the largest."""
        return np.concatenate([self._totals[f] for f in self._rest])

    @property
    def full_rank(self) -> int:
        """The rank of the dummies, if the complement had no null space."""
        return int(np.count_nonzero(self._inverse)) + self.size

    def without(self, factors: Collection[int]) -> "Dummies":
        """Return the equations of the other factors."""
        kept = [f for f in range(len(self._totals)) if f not in factors]
        tables = {
            (kept.index(f), kept.index(g)): table
            for (f, g), table in self._tables.items()
            if f in kept and g in kept
        }
        return Dummies([self._totals[f] for f in kept], tables)

    def null_vectors(self, count: int) -> Floats:
        """Return random vectors from the null space of the complement, one to a column."""
        aimed = np.random.default_rng(count).uniform(-1, 1, (self.size, count))
        return self._solve_rest(np.empty((self.size, 0)), aimed)

    def ties(self, levels: Ints) -> tuple[Any, Any]:
        """Return sparse G and N, for which G - N'N is the scaled complement among some levels."""
        grid = [[self._between(f, g) for g in self._rest] for f in self._rest]
        near = [sparse.coo_array(self._near(f)) for f in self._rest]
        pick = sparse.diags_array(self._scale, format="csc")[:, levels]
        roots = sparse.diags_array(np.sqrt(self._inverse))
        return pick.T @ sparse.block_array(grid) @ pick, roots @ sparse.hstack(near) @ pick

    def _between(self, f: int, g: int) -> Any:
        if f == g:
            return sparse.diags_array(self._totals[f])
        tables = self._tables
        return sparse.coo_array(tables[f, g] if (f, g) in tables else tables[g, f].T)

    def _solve_rest(self, right: Floats, aimed: Floats) -> Floats:
        """Solve for `right`, and return too what of the effects `aimed` the rows cannot show."""
        unformed, scale = self._too_full(8), self._scale[:, None]
        matrix = self._complement(unformed)

        def times(effects: Floats) -> Floats:
            product = matrix @ effects
            if unformed:
                plain = effects * scale
                means = sum(self._near(f) @ plain[self._places[f]] for f in unformed)
                means *= self._inverse[:, None]
                for f in unformed:
                    at = self._places[f]
                    product[at] -= self._near(f).T @ means * scale[at]
            return product

        target = aimed * _reciprocal(scale)
        length = np.linalg.norm(target) or 1.0
        right = np.hstack([right * scale, times(target / length)])
        diagonal = (np.abs(matrix.diagonal()) + 1e-6)[:, None]
        found = None
        if unformed or self.size > _FEW_LEVELS:
            found = conjugate_gradients(times, lambda r: r / diagonal, right, _FEW_STEPS)
        if found is None and unformed and (self.size <= MOST_DENSE or not self._too_full(100)):
            unformed, matrix = [], self._complement(())
            diagonal = (np.abs(matrix.diagonal()) + 1e-6)[:, None]
        if found is None:
            guess = None if unformed else factored(matrix)
            found = conjugate_gradients(
                times, guess or (lambda r: r / diagonal), right, _MOST_STEPS
            )
        if found is None:
            raise DataError(
                "the absorbed effects did not converge: few rows connect their levels, or the "
                "weights are too uneven. Absorb fewer factors, or coarser ones."
            )
        found *= scale
        found[:, right.shape[1] - aimed.shape[1] :] *= -length
        found[:, right.shape[1] - aimed.shape[1] :] += aimed
        return found

    def _too_full(self, times: int) -> list[int]:
        """Return the factors whose part of the complement has many `times` their own entries."""
        tables = {f: self._near(f) for f in self._rest if sparse.issparse(self._near(f))}
        counts = sum((np.diff(table.indptr) for table in tables.values()), np.zeros(1))
        return [*tables] if (counts**2).sum() > times * counts.sum() + _FEW_ENTRIES else []

    def _complement(self, unformed: Sequence[int]) -> Any:
        """Return the scaled complement, but for the eliminated part among the `unformed`."""
        form = _dense if self.size <= _FEW_LEVELS else sparse.coo_array
        blocks: dict[tuple[int, int], Any] = {}
        for j, g in enumerate(self._rest):
            shares = None
            for f in self._rest[: j + 1]:
                block = self._diagonal(f) if f == g else self._tables[f, g]
                if f not in unformed or g not in unformed:
                    shares = self._near(g) * self._inverse[:, None] if shares is None else shares
                    block = block - self._near(f).T @ shares
                scales = self._scale[self._places[f], None], self._scale[self._places[g]]
                blocks[f, g] = form(block * scales[0] * scales[1])
                blocks[g, f] = blocks[f, g].T
        grid = [[blocks[f, g] for g in self._rest] for f in self._rest]
        return np.block(grid) if form is _dense else sparse.block_array(grid, format="csr")

    def _diagonal(self, f: int) -> Any:
        totals = self._totals[f]
        return np.diag(totals) if len(totals) <= _FEW_LEVELS else sparse.diags_array(totals)

    def _near(self, f: int) -> Any:
        return self._tables[self.first, f]


def _dense(matrix: Any) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _reciprocal(values: Floats) -> Floats:
    """A level without weight has no effect."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 1e-300)
