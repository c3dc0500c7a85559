"""The meat of sandwich estimators, as R's sandwich package defines them.

A row's *score* is its weighted residual times its orthonormal coordinates. In those coordinates
the bread is the identity, and the meat is a sum of products of scores.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.column import Column
from regress.design.levels import lookalikes
from regress.design.rows import Rows
from regress.errors import DataError, RegressError, listing, warn
from regress.fit import Equation, Fit, leverage_of, ratio
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import indicator
from regress.options import whole_number

# The power of 1 - leverage that divides each squared residual.
HC_WEIGHTS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}

_MOST_CLUSTERINGS = 4


class Meat(NamedTuple):
    """What an estimator finds."""

    df: int
    matrix: Floats
    title: str


def heteroscedastic_meat(fit: Fit, kind: str) -> Floats:
    """Return the meat of HC0 to HC3."""
    task = partial(_squared_scores, _scorer(fit), HC_WEIGHTS[kind])
    meat = fit.sample.fold(task, np.add) + np.zeros((fit.solution.rank,) * 2)
    return meat * ratio(fit.nobs, fit.df_residual) if kind == "HC1" else meat


@dataclass(frozen=True, eq=False)
class Cluster:
    """Errors that may be correlated within groups. Made by `cluster`."""

    groups: tuple[Any, ...]

    def estimate(self, fit: Fit) -> Meat:
        """Sum over each grouping; subtract their intersections, which were counted twice."""
        names = [group for group in self.groups if isinstance(group, str)]
        if len(names) < len(self.groups):
            fit.sample.rows("clustering by a vector, rather than by a column's name,")
        task = partial(_cluster_sums, _scorer(fit), self.groups)
        meat, counts = np.zeros((fit.solution.rank,) * 2), []
        for sums in fit.sample.fold(task, _merge_sums, also=names):
            if (count := len(sums.totals)) < 2:
                raise DataError("all rows are in one cluster. Clustered errors need at least two.")
            meat -= (-1) ** len(sums.labels) * count / (count - 1) * (sums.totals.T @ sums.totals)
            counts.append(count)
        shown = [
            f"{group if isinstance(group, str) else getattr(group, 'name', None) or 'group'} ({count:,} clusters)"
            for group, count in zip(self.groups, counts, strict=False)
        ]
        meat *= ratio(fit.nobs - 1, fit.df_residual)
        return Meat(min(counts) - 1, meat, f"clustered by {' and '.join(shown)}")


@dataclass(frozen=True)
class NeweyWest:
    """Errors that may be correlated with those of nearby rows. Made by `newey_west`."""

    lags: int | None

    def estimate(self, fit: Fit) -> Meat:
        """Weigh the autocovariances of the scores by Bartlett's triangle.

        That triangle is a box convolved with itself, so the meat is the cross-product of the
        moving sums of lags + 1 scores, whatever the number of lags.
        """
        rows, rank = fit.sample.rows("a Newey-West covariance"), fit.solution.rank
        lags = int(4 * (fit.nobs / 100) ** (2 / 9)) if self.lags is None else self.lags
        window = whole_number("lags", lags, most=max(rows.n - 1, 1)) + 1
        meat, history = np.zeros((rank, rank)), np.zeros((rank, window))
        for _, coordinates, residuals in _scorer(fit)(rows):
            coordinates *= residuals
            running = np.empty((rank, window + len(residuals)))
            running[:, :window] = history - history[:, -1:]
            np.cumsum(coordinates, axis=1, out=running[:, window:])
            moving, history = running[:, window:] - running[:, :-window], running[:, -window:]
            meat += moving @ moving.T
        tail = history[:, -1:] - history  # the windows that run off the end
        return Meat(fit.df_residual, (meat + tail @ tail.T) / window, f"Newey-West, {lags} lags")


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
    >>> fit.summary(vcov=rg.cluster("year")).coefficients["Std. Error"].round(5)
    (Intercept)    2.47358
    weight         0.00062
    Name: Std. Error, dtype: float64
    """
    if not 1 <= len(groups) <= _MOST_CLUSTERINGS:
        raise RegressError(
            f'cluster() takes 1 to {_MOST_CLUSTERINGS} groupings: cluster("firm", "year").'
        )
    return Cluster(groups)


def newey_west(*, lags: int | None = None) -> NeweyWest:
    """Ask for Newey-West errors, with the rows taken to be in time order.

    The estimate is that of sandwich's ``NeweyWest(lag = lags, prewhite = FALSE)``.

    Parameters
    ----------
    lags
        How many rows apart errors may be correlated. By default ``4 (n / 100)^(2/9)``, rounded down.

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> fit.confint("weight", vcov=rg.newey_west(lags=4)).round(4)
             2.5 %  97.5 %
    weight -0.0085 -0.0068
    """
    return NeweyWest(None if lags is None else whole_number("lags", lags))


_Scorer = Callable[[Rows], Iterator[tuple[slice, Floats, Floats]]]


def _scorer(fit: Fit) -> _Scorer:
    return partial(_score_blocks, fit.equation)


def _score_blocks(equation: Equation, rows: Rows) -> Iterator[tuple[slice, Floats, Floats]]:
    residuals = equation.weighted_residuals(rows)
    for at, coordinates in equation.basis.blocks(rows):
        yield at, coordinates, residuals[at]


def _squared_scores(scorer: _Scorer, power: int, rows: Rows) -> Any:
    meat: Any = 0.0
    for at, coordinates, residuals in scorer(rows):
        if power:
            slack = 1 - leverage_of(coordinates)
            if not slack.all():
                exact = rows.frame.table.row_labels(rows.positions[at][slack == 0])
                warn(f"the leverage is one in {exact}, so HC2 and HC3 are undefined. Use HC1.")
                return math.nan
            residuals = residuals / (slack if power == 2 else np.sqrt(slack))
        coordinates *= residuals
        meat = meat + coordinates @ coordinates.T
    return meat


class _Sums(NamedTuple):
    labels: list[Any]  # for each grouping, the label of each cluster
    totals: Floats  # clusters by rank


def _cluster_sums(scorer: _Scorer, groups: tuple[Any, ...], rows: Rows) -> list[_Sums]:
    """Sum the scores within the clusters of each grouping, and of each intersection of them."""
    coded = [_group_codes(group, rows) for group in groups]
    keys = [chosen for size in range(len(coded)) for chosen in combinations(coded, size + 1)]
    clusterings = [_intersect([codes for codes, _ in chosen], rows) for chosen in keys]
    totals: list[Any] = [np.zeros((len(members), 1)) for _, members in clusterings]
    for at, coordinates, residuals in scorer(rows):
        by_row = np.ascontiguousarray(coordinates.T)
        for i, (codes, members) in enumerate(clusterings):
            if at.start == 0:
                totals[i] = np.zeros((len(members), len(coordinates)))
            local, present = pd.factorize(codes[at])
            totals[i][present] += indicator(local[None], residuals[None], len(present)).T @ by_row
    return [
        _Sums([labels[codes[members]] for codes, labels in chosen], total)
        for chosen, (_, members), total in zip(keys, clusterings, totals, strict=True)
    ]


def _group_codes(group: Any, rows: Rows) -> tuple[Ints, Any]:
    table = rows.frame.table
    whole: Column = (
        table.column(group) if isinstance(group, str) else table.align(group, "the cluster")[0]
    )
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


def _intersect(groupings: list[Ints], rows: Rows) -> tuple[Ints, Ints]:
    """Number the distinct combinations of codes; return each row's number, and a row of each."""
    codes = np.zeros(rows.n, dtype=np.int64)
    for grouping in groupings:
        codes, distinct = pd.factorize(codes * (int(grouping.max(initial=0)) + 1) + grouping)
    members = np.full(len(distinct), -1)
    counted = slice(None) if rows.counted is None else rows.counted
    members[codes[counted]] = np.arange(rows.n)[counted]
    # A cluster of zero weights is no cluster; its scores are zero, so any other can take them.
    renumbered = np.maximum(np.cumsum(members >= 0) - 1, 0)
    return codes if rows.counted is None else renumbered[codes], members[members >= 0]


def _merge_sums(first: list[_Sums], second: list[_Sums]) -> list[_Sums]:
    merged = []
    for a, b in zip(first, second, strict=True):
        if not (len(a.totals) and len(b.totals)):
            merged.append(a if len(a.totals) else b)
            continue
        labels = [np.concatenate(pair) for pair in zip(a.labels, b.labels, strict=True)]
        sums = pd.DataFrame(np.vstack([a.totals, b.totals])).groupby(labels, sort=False).sum()
        by_grouping = [sums.index.get_level_values(i).to_numpy() for i in range(len(labels))]
        merged.append(_Sums(by_grouping, sums.to_numpy()))
    return merged
