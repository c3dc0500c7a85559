"""Cluster-robust covariance, by one grouping or several."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from regress.data.column import cells_of, distinct_of
from regress.design.rows import Rows
from regress.errors import DataError, RegressError
from regress.estimators.fit import Fit, Meat
from regress.estimators.membership import (
    Cells,
    cluster_codes,
    columns_of,
    joined,
    refuse_lookalike_clusters,
)
from regress.estimators.predictor import Basis
from regress.inference.bias_reduction import reduced_meat
from regress.inference.draws import Draws, GroupDraws
from regress.inference.sandwich import Regression, Sandwich, squared_scores
from regress.linalg.arrays import Floats, Ints, gram_of
from regress.linalg.blocks import BLOCK_CELLS, Multiplier, blocks
from regress.linalg.groups import group_sums
from regress.linalg.solve import MOST_INFLATION_WIDE

FEW_CLUSTERS = 30


@dataclass(frozen=True, eq=False)
class Cluster(Sandwich):
    """Errors that may be correlated within groups. Made by `cluster`."""

    groups: tuple[Any, ...]  # names of columns, `Cells`, or vectors
    fix: bool = False
    type: str = "CR1"

    @property
    def columns(self) -> Sequence[str]:
        return columns_of(self.groups)

    @property
    def clusters(self) -> Sequence[Any]:
        return self.groups

    @property
    def is_repeatable(self) -> bool:
        return all(isinstance(group, str | Cells) for group in self.groups)

    def options(self) -> Mapping[str, Any]:
        groups = [list(each.columns) if isinstance(each, Cells) else each for each in self.groups]
        return {"kind": "cluster", "groups": groups, "fix": self.fix, "type": self.type}

    def codes_in(self, rows: Rows) -> tuple[Ints, int]:
        """Number the clusters of the first grouping from 0; return each row's, and their count."""
        codes, labels, is_text = cluster_codes(self.groups[0], rows)
        codes, used = distinct_of(codes)
        refuse_lookalike_clusters(labels[used], is_text)
        _refuse_one_cluster(len(used))
        return codes, len(used)

    def estimate(self, regression: Regression) -> Meat:
        if self.type == "CR1" or not regression.corrected:
            return self._plain(regression)
        fit, name = regression.fit, _name(self.groups[0])
        fit.need("projection", self.type)
        rows = fit.working.rows(self.type).without_zero_weights()
        codes, count = self.codes_in(rows)
        meat, df = reduced_meat(regression, rows, codes, self.type)
        title = f"{self.type}, clustered by {name} ({count:,} clusters)"
        floor = 1e-13 * regression.variance
        return Meat(meat, df, title, f"{self.type} by {name}", floor, self, caution="")

    def _plain(self, regression: Regression) -> Meat:
        """Sum over each grouping, and subtract their intersections, which were counted twice."""
        fit, scoring = regression.fit, regression.scoring
        if not self.is_repeatable:
            fit.sample.rows("clustering by a vector, rather than by a column's name,")
        task = partial(_cluster_sums, scoring, fit.inflation, fit.sample.tally.rows, self.groups)
        # Threads gain nothing here, and only all the rows can tell that a cell has but one.
        found = fit.working.reduce(task, _merge_sums, self.columns, threads=False)
        counts = [sums.clusters for sums in found]
        _refuse_one_cluster(min(counts))
        for sums in found[: len(self.groups)]:
            refuse_lookalike_clusters(sums.labels[0], sums.is_text)
        sizes = [min(counts)] * len(counts) if fit.counts_fewest_clusters else counts
        scales = [size / (size - 1) if regression.corrected else 1 for size in sizes]
        meat: Any = sum(
            -((-1) ** len(sums.labels)) * scale * sums.squares(scoring, fit.inflation)
            for sums, scale in zip(found, scales, strict=True)
        )
        if fit.scales_clusters and regression.corrected:
            left = regression.df_residual + fit.df_within(self.groups)  # as fixest counts
            meat *= (fit.nobs - 1) / (left or math.nan)
        shown = [f"{_name(g)} ({n:,} clusters)" for g, n in zip(self.groups, counts, strict=False)]
        few = f"With only {min(counts)} clusters, these errors may be too small."
        return Meat(
            _without_negative_part(meat, regression) if self.fix else meat,
            math.inf if regression.df_tests == math.inf else min(counts) - 1,
            f"clustered by {' and '.join(shown)}",
            f"by {', '.join(map(_name, self.groups))}",
            1e-13 * regression.variance,
            self,
            caution=f"{few}\n{advice_for_few(fit, self)}" if min(counts) < FEW_CLUSTERS else None,
        )

    def draws(self, rows: Rows) -> Draws:
        """Draw the clusters of the coarsest grouping, which must hold those of any others."""
        weighted, groupings = rows.without_zero_weights(), []
        for group in self.groups:
            codes, count = Cluster((group,)).codes_in(weighted)
            groupings.append((count, _name(group), codes))
        count, name, coarsest = min(groupings, key=lambda each: each[0])
        for size, other, codes in groupings:
            if cells_of([coarsest, codes])[1] > size:
                raise RegressError(
                    f"the bootstrap cannot draw the clusters of both {name} and {other}, which "
                    'cross. Use the model\'s own errors, or draw one: vcov=rg.cluster("column").'
                )
        return GroupDraws(rows, count, coarsest, f"{count:,} clusters of {name}")


def advice_for_few(fit: Fit, cluster: Cluster) -> str:
    """Say what to use when a fit's clusters are few."""
    if not fit.can("projection"):
        return "Take its p-values as a lower bound."
    named = cluster.is_repeatable and len(cluster.groups) == 1
    group = f'"{_name(cluster.groups[0])}"' if named else "..."
    wild = ", or wild_test()" * fit.can("least squares")
    return f'Use vcov=rg.cluster({group}, type="CR2"){wild}.'


class _Sums(NamedTuple):
    """The sums, within each cluster, of the columns times the weighted residuals."""

    labels: list[Any]  # for each grouping, the label of each cluster
    dense: Floats  # columns by clusters
    by_slot: Any  # clusters by slots, and sparse; None without wide terms
    is_text: bool
    singles: int = 0  # clusters of one row that are left out of these ...
    single_squares: Floats | float = 0.0  # ... and what they add to the meat

    @property
    def clusters(self) -> int:
        return self.dense.shape[1] + self.singles

    def squares(self, scoring: Basis, inflation: float) -> Floats:
        """Return the sum of the squares of the clusters' scores."""
        split = None if self.by_slot is None else scoring.layout.split
        dense, by_slot = Multiplier.of(split, scoring.shift, scoring.matrix[:, :-1])
        meat = np.zeros((len(dense),) * 2) + self.single_squares
        if by_slot is not None and inflation <= MOST_INFLATION_WIDE:
            mixed = dense @ (self.dense @ self.by_slot) @ by_slot
            meat += dense @ gram_of(self.dense) @ dense.T + mixed + mixed.T
            return meat + by_slot.T @ (self.by_slot.T @ self.by_slot @ by_slot)
        step = max(256, BLOCK_CELLS // max(len(dense), 1))
        for start in range(0, self.dense.shape[1], step):
            scores = dense @ self.dense[:, start : start + step]
            if by_slot is not None:
                scores += (self.by_slot[start : start + step] @ by_slot).T
            meat += gram_of(scores)
        return meat


def _name(group: Any) -> str:
    return group if isinstance(group, str) else str(getattr(group, "name", None) or "a vector")


def _cluster_sums(
    scoring: Basis, inflation: float, total_rows: int, groups: tuple[Any, ...], rows: Rows
) -> list[_Sums]:
    """Sum within the clusters of each grouping, and of each intersection of them."""
    whole, rows = rows.n == total_rows, rows.without_zero_weights()
    groupings, found = [cluster_codes(group, rows) for group in groups], []
    for chosen in (each for k in range(len(groups)) for each in combinations(groupings, k + 1)):
        codes, count = cells_of([codes for codes, _, _ in chosen])
        own, singles = rows, tuple[Any, ...]()
        if whole and len(chosen) > 1 and (alone := np.bincount(codes)[codes] == 1).any():
            weights = alone if rows.weights is None else alone * rows.weights
            squares = squared_scores(scoring, inflation, 0, rows.regressing(rows.response, weights))
            singles, others = (int(alone.sum()), squares[0]), np.flatnonzero(~alone)
            own, (codes, cells) = rows.take(others), pd.factorize(codes[others])
            chosen, count = tuple((each[0][others], *each[1:]) for each in chosen), len(cells)
        members = np.full(count, -1)  # a row of each cluster that has one
        members[codes] = np.arange(own.n)
        dense, by_slot = _sums_within(scoring, own, codes, count, total_rows)
        if members.min(initial=0) < 0:
            real = np.flatnonzero(members >= 0)
            members, dense = members[real], dense[:, real]
            by_slot = None if by_slot is None else by_slot[real]
        labels = [labels[each[members]] for each, labels, _ in chosen]
        found.append(_Sums(labels, dense, by_slot, chosen[0][2], *singles))
    return found


def _sums_within(
    scoring: Basis, rows: Rows, codes: Ints, count: int, total_rows: int
) -> tuple[Floats, Any]:
    matrix, shift = rows.matrix(scoring.layout), scoring.shift
    matrix = matrix.as_part_of(total_rows)
    split, residual = matrix.split, Multiplier.of(matrix.split, shift, scoring.matrix[:, -1].copy())
    dense = np.zeros((matrix.width if split is None else len(split.dense_at), count))
    by_slot = None if split is None else sparse.csr_array((count, split.coding.shape[0]))
    for block in blocks(matrix, shift, fewest_rows=2 * count):
        scale, own = block.times(residual), codes[block.rows]
        if rows.weights is not None:
            scale *= rows.weights[block.rows]
        dense += group_sums(block.dense, own, count, scale)
        if by_slot is not None:
            members = sparse.csc_array((scale, own, np.arange(len(own) + 1)), (count, len(own)))
            by_slot += members.tocsr() @ block.indicator(by_slot.shape[1])
    return dense, by_slot


def _refuse_one_cluster(count: int) -> None:
    if count < 2:
        raise DataError("all rows are in one cluster. Clustered errors need at least two.")


def _merge_sums(first: list[_Sums], second: list[_Sums]) -> list[_Sums]:
    merged = []
    for a, b in zip(first, second, strict=True):
        if not (a.clusters and b.clusters):
            merged.append(a if a.clusters else b)
            continue
        labels = [joined(*pair) for pair in zip(a.labels, b.labels, strict=True)]
        codes, count = cells_of([pd.factorize(label)[0] for label in labels])
        members = np.empty(count, dtype=np.intp)
        members[codes] = np.arange(len(codes))
        dense, by_slot = group_sums(np.hstack([a.dense, b.dense]), codes, count), None
        if a.by_slot is not None:
            adder = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
            by_slot = adder @ sparse.vstack([a.by_slot, b.by_slot], format="csr")
        is_text = a.is_text or b.is_text
        merged.append(_Sums([label[members] for label in labels], dense, by_slot, is_text))
    return merged


def _without_negative_part(meat: Floats, regression: Regression) -> Floats:
    """Set the negative eigenvalues of the coefficients' covariance to zero, as sandwich does."""
    if not np.isfinite(meat).all() or np.linalg.eigvalsh(meat).min(initial=0) >= 0:
        return meat
    estimates = regression.estimates
    values, vectors = np.linalg.eigh(estimates.root @ meat @ estimates.root.T)
    negative = estimates.to_coordinates() @ vectors[:, values < 0]
    return meat - negative * values[values < 0] @ negative.T
