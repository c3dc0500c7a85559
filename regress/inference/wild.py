"""The restricted wild cluster bootstrap, on sums within clusters.

The method is that of Roodman, MacKinnon, Nielsen and Webb (2019). Let the estimate be a'y, with a
of length one, and d above its null value. The restricted residuals are u = e + d a. A draw gives
each cluster's u a sign v_g, and then its estimate and its clusters' scores are

    sum of v_g a_g'u_g,    v_g a_g'u_g - sum over h of v_h a_g'H_gh u_h,

where H is the hat matrix. Both are linear in v and in d. So five numbers for each draw give its t
statistic at every null value, and inverting the test takes no more draws.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.design.rows import Rows
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.estimators.projection import across_clusters
from regress.inference.clusters import Cluster
from regress.inference.sandwich import Sandwich
from regress.linalg.arrays import Floats, Ints
from regress.linalg.groups import group_sums

MOST_DRAWS = 10_000_000
MOST_SIGNS = 2_000_000_000  # draws times clusters

_BATCH_CELLS = 250_000
_TIE = 1e-9
_FARTHEST = 2.0**20  # standard errors; an interval that reaches so far has no end


class WildDraws(NamedTuple):
    """Each draw's t² as (n0 + n1 t)² / (s0 + s1 t + s2 t²), where t is that of the data.

    Neither has the factor for small samples, which would cancel.
    """

    terms: Floats  # n0, n1, s0, s1, s2, by draws
    error: float  # the estimate's standard error, without that factor
    clusters: int

    @property
    def is_complete(self) -> bool:
        """Whether the draws are all the signs that there are."""
        return bool(self.terms.shape[1] == 2**self.clusters)

    def p_value(self, distance: float) -> float:
        """Test a null value at a `distance` below the estimate. The data count as a draw."""
        (n0, n1, s0, s1, s2), t = self.terms, distance / self.error
        extreme = (n0 + n1 * t) ** 2 >= (1 - _TIE) * t**2 * (s0 + t * (s1 + t * s2))
        own = int(not self.is_complete)
        return (int(np.count_nonzero(extreme)) + own) / (len(extreme) + own)

    def extent(self, side: int, alpha: float) -> float:
        """Return how far the interval goes on one side: -1 is above the estimate, and 1 below."""
        inner, outer = 0.0, self.error
        while self.p_value(side * outer) > alpha:
            if outer > _FARTHEST * self.error:
                return math.inf
            inner, outer = outer, 2 * outer
        while outer - inner > 1e-9 * self.error:
            middle = (inner + outer) / 2
            inner, outer = (
                (middle, outer) if self.p_value(side * middle) > alpha else (inner, middle)
            )
        return inner


class _Scores(NamedTuple):
    """The map from signs to the clusters' scores, for one vector u."""

    own: Floats  # a_g'u_g
    factors: list[tuple[Any, Any]]  # a_g'H_gh u_h is the sum of left @ right.T

    def of(self, signs: Floats) -> Floats:
        """Return the scores for each column of signs."""
        scores = self.own[:, None] * signs
        for left, right in self.factors:
            scores -= left @ (right.T @ signs)
        return scores

    def compacted(self) -> "_Scores":
        """Return the same by one square matrix, if the clusters are few enough for that to pay."""
        count = len(self.own)
        if count**2 > sum(left.size + right.size for left, right in self.factors):
            return self
        ties = np.zeros((count, count))
        for left, right in self.factors:
            ties = ties + left @ right.T
        return self._replace(factors=[(ties, sparse.eye_array(count))])


def one_grouping(sandwich: Sandwich | None) -> Cluster:
    """Return the clusters whose signs are to be drawn."""
    if not isinstance(sandwich, Cluster) or len(sandwich.groups) > 1:
        raise RegressError(
            "wild_test() draws a sign for each cluster of one grouping. Fit with "
            'vcov=rg.cluster("column"), or pass that here.'
        )
    return sandwich


def wild_draws(
    fit: Fit, cluster: Cluster, combination: Floats, n: int, random: "np.random.Generator"
) -> WildDraws:
    """Draw for one combination of the coordinates: n times, or every sign if they are no more."""
    rows = fit.sample.rows("wild_test()").without_zero_weights()
    codes, count = cluster.codes_in(rows)
    if n * count > MOST_SIGNS:
        raise RegressError(
            f"{n:,} draws of {count:,} clusters are more than {MOST_SIGNS:,} signs. Lower n; with "
            "so many clusters, test() serves as well."
        )
    length = float(np.linalg.norm(combination))
    by_residuals, by_null = _cluster_scores(fit, rows, codes, count, combination / length)
    error, terms = float(np.linalg.norm(by_residuals.own)), []
    for signs in _signs(count, n, random):
        fixed, moving = by_residuals.of(signs) / error, by_null.of(signs)
        pairs = (fixed, fixed), (2 * fixed, moving), (moving, moving)
        estimates = by_residuals.own @ signs / error, by_null.own @ signs
        terms.append(np.array([*estimates, *(np.einsum("ij,ij->j", *pair) for pair in pairs)]))
        # Signs that are all alike give the data again: a tie, which rounding must not break.
        terms[-1][:, np.abs(signs.sum(axis=0)) == count] = [[0], [1], [1], [0], [0]]
    return WildDraws(np.concatenate(terms, axis=1), error * length, count)


def _cluster_scores(
    fit: Fit, rows: Rows, codes: Ints, count: int, direction: Floats
) -> tuple[_Scores, _Scores]:
    """Return the maps for the residuals e, and for a, from one pass over the rows."""
    projection = across_clusters(fit.layout, rows, codes, "wild_test()", dense=False)
    vectors, sums = np.empty((2, rows.n)), np.zeros((2, len(direction), count))
    for at, block in fit.scoring.blocks(rows):
        vectors[:, at] = block[-1], direction @ block[:-1]
        for total, vector in zip(sums, vectors, strict=True):
            total += group_sums(block[:-1], codes[at], count, vector[at])
    sides = []
    for total, vector in zip(sums, vectors, strict=True):
        adder = sparse.csc_array((vector, codes, np.arange(rows.n + 1)), (count, rows.n))
        by_level, absorbed = projection.sums(adder.tocsr())
        sides.append([np.hstack([total.T, absorbed]), *[by_level] * bool(by_level.nnz)])
    first, second = (
        _Scores(
            group_sums(vectors[1:], codes, count, vector)[0], [*zip(sides[1], side, strict=False)]
        )
        for vector, side in zip(vectors, sides, strict=True)
    )
    return first.compacted(), second.compacted()


def _signs(count: int, n: int, random: "np.random.Generator") -> Iterator[Floats]:
    """Yield Rademacher's signs in batches, a column for each draw."""
    complete = count < n.bit_length()
    total, step = 2**count if complete else n, max(1, _BATCH_CELLS // count)
    for start in range(0, total, step):
        numbers = np.arange(start, min(start + step, total))
        if complete:
            yield 1.0 - 2 * (numbers >> np.arange(count)[:, None] & 1)
        else:
            yield 1.0 - 2.0 * random.integers(2, size=(count, len(numbers)), dtype=bool)
