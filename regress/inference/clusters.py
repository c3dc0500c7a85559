"""Cluster-robust covariance, by one grouping or several."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.levels import lookalikes
from regress.design.matrix import ModelMatrix
from regress.design.rows import Rows
from regress.errors import DataError, RegressError, listing
from regress.fit import Basis
from regress.inference.sandwich import Meat, Regression
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import group_sums, indicator, times

_MOST_GROUPINGS = 4


@dataclass(frozen=True, eq=False)
class Cluster:
    """Errors that may be correlated within groups. Made by `cluster`."""

    groups: tuple[Any, ...]

    def estimate(self, regression: Regression) -> Meat:
        """Sum over each grouping, and subtract their intersections, which were counted twice."""
        names = [group for group in self.groups if isinstance(group, str)]
        if len(names) < len(self.groups):
            regression.sample.rows("clustering by a vector, rather than by a column's name,")
        task = partial(_cluster_sums, regression.scoring, self.groups)
        meat, counts = np.zeros((regression.rank,) * 2), []
        for sums in regression.sample.fold(task, _merge_sums, also=names):
            if (count := len(sums.totals)) < 2:
                raise DataError("all rows are in one cluster. Clustered errors need at least two.")
            meat -= (-1) ** len(sums.labels) * count / (count - 1) * (sums.totals.T @ sums.totals)
            counts.append(count)
        meat *= (regression.nobs - 1) / (regression.df_residual or math.nan)
        shown = [f"{_name(g)} ({n:,} clusters)" for g, n in zip(self.groups, counts, strict=False)]
        return Meat(min(counts) - 1, meat, f"clustered by {' and '.join(shown)}")


def cluster(*groups: Any) -> Cluster:
    """Ask for errors clustered by one or more groupings.

    The estimate is that of sandwich's ``vcovCL(type = "HC1")``. Tests have G - 1 degrees of
    freedom, where G is the number of clusters in the coarsest grouping.

    Parameters
    ----------
    *groups
        Names of columns, or Series (aligned by index), or arrays (by position in the data).

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> fit.confint("weight", vcov=rg.cluster("year")).round(4)
             2.5 %  97.5 %
    weight -0.0091 -0.0062
    """
    if not 1 <= len(groups) <= _MOST_GROUPINGS:
        raise RegressError(f'cluster() takes 1 to {_MOST_GROUPINGS} groupings: cluster("a", "b").')
    return Cluster(groups)


class _Sums(NamedTuple):
    labels: list[Any]  # for each grouping, the label of each cluster
    totals: Floats  # clusters by rank


def _name(group: Any) -> str:
    return group if isinstance(group, str) else str(getattr(group, "name", None) or "a vector")


def _cluster_sums(scoring: Basis, groups: tuple[Any, ...], rows: Rows) -> list[_Sums]:
    """Sum the scores within the clusters of each grouping, and of each intersection of them."""
    matrix = ModelMatrix.of(scoring.layout, rows)
    groupings = [_group_codes(group, rows) for group in groups]
    scale = times(matrix, scoring.shift, scoring.matrix[:, -1])
    if rows.weights is not None:
        scale *= rows.weights
    counted = np.arange(rows.n) if rows.counted is None else np.flatnonzero(rows.counted)
    sums = []
    for size in range(len(groupings)):
        for chosen in combinations(groupings, size + 1):
            codes, count = _intersect([codes for codes, _ in chosen])
            members = np.full(count, -1)  # a row of each cluster that has one of positive weight
            members[codes[counted]] = counted
            real = slice(None) if members.min(initial=0) >= 0 else members >= 0
            totals = group_sums(matrix, scoring.shift, scale, codes, count)[:, real]
            labels = [labels[own[members[real]]] for own, labels in chosen]
            sums.append(_Sums(labels, totals.T @ scoring.matrix[:, :-1]))
    return sums


def _group_codes(group: Any, rows: Rows) -> tuple[Ints, Any]:
    table = rows.frame.table
    whole = table.column(group) if isinstance(group, str) else table.align(group, "the cluster")[0]
    column = whole.take(rows.frame.kept)
    if not column.is_clean() and (missing := column.missing()).any():
        raise DataError(
            f"the cluster is missing in {table.row_labels(rows.positions[missing])}. "
            "Fill it in, or leave those rows out of the fit."
        )
    if column.kind == "text" and (twins := lookalikes(column.levels)):
        raise DataError(
            f"the clusters {listing(twins)} differ only by spaces or case. Clean them with "
            ".str.strip().str.lower(), or make the column a Categorical to take it as it stands."
        )
    if column.is_coded:
        return column.values, np.array(column.levels, dtype=object)
    return column.distinct()


def _intersect(groupings: list[Ints]) -> tuple[Ints, int]:
    """Number the distinct combinations of codes; return each row's number, and their bound."""
    codes = groupings[0].astype(np.int64, copy=False)
    for grouping in groupings[1:]:
        codes = pd.factorize(codes * (int(grouping.max(initial=0)) + 1) + grouping)[0]
    return codes, int(codes.max(initial=-1)) + 1


def _merge_sums(first: list[_Sums], second: list[_Sums]) -> list[_Sums]:
    merged = []
    for a, b in zip(first, second, strict=True):
        labels = [np.concatenate(pair) for pair in zip(a.labels, b.labels, strict=True)]
        codes, count = _intersect([pd.factorize(label)[0] for label in labels])
        members = np.empty(count, dtype=np.intp)
        members[codes] = np.arange(len(codes))
        totals = indicator(codes[None], np.ones((1, len(codes))), count).T @ np.vstack(
            [a.totals, b.totals]
        )
        merged.append(_Sums([label[members] for label in labels], totals))
    return merged
