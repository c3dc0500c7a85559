"""Where most rows lie, and how far out the others are, such as a code for a missing value."""

from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.errors import DataError
from regress.linalg.arrays import Floats
from regress.linalg.blocks import products, times

FAR_OUT = 100  # from a column's median, in its typical distances from that

_FARTHEST = 3e9  # beyond this, one row's square leaves no digits for all the others'
_SAMPLE_ROWS = 1_000
_MOST = 0.6  # more than half, for half a spline's column may be zeros next to its median


class Bulk(NamedTuple):
    """Where most rows lie, in each column of [X, y]."""

    layout: Layout
    medians: Floats
    spreads: Floats  # a typical distance from those, among the rows that have any

    def distances(self, rows: Rows) -> Floats:
        """Return how many spreads each row is from the median, in its farthest column."""
        parts = products(rows.matrix(self.layout), self.medians, np.diag(1 / self.spreads)[:, :-1])
        return np.concatenate([[], *(np.abs(each).max(axis=0, initial=0) for _, each in parts)])

    def farthest(self, rows: Rows) -> float:
        """Return the greatest of the `distances` of the rows that have weight."""
        return float(self.distances(rows.without_zero_weights()).max(initial=0))

    def weighted(self, rows: Rows) -> Rows:
        """Weight the rows so that none counts as more than `FAR_OUT`."""
        return rows.regressing(None, np.maximum(self.distances(rows) / FAR_OUT, 1) ** -2)


def bulk_of(layout: Layout, sample: Sample, most: float = _FARTHEST) -> tuple[Bulk, float]:
    """Return the bulk and the distance of the farthest row, or refuse one that is past `most`."""
    bulk = sample.reduce(partial(_bulk, layout), partial(max, key=itemgetter(0)))[1]
    if (farthest := sample.reduce(bulk.farthest, max)) > most:
        raise DataError(
            f"a value of a predictor is {farthest:.0e} times as far from the median as most "
            "are, so rounding would hide the fit. Correct it, or transform that predictor."
        )
    return bulk, farthest


def _bulk(layout: Layout, rows: Rows) -> tuple[int, Bulk]:
    """Return the number of some rows, and the bulk of a sample of them."""
    few, width = rows.take(np.arange(0, rows.n, rows.n // _SAMPLE_ROWS + 1)), len(layout.names) + 1
    values = times(few.matrix(layout), np.zeros(width), np.eye(width))
    medians = np.median(values, axis=0) if few.n and layout.intercept else np.zeros(width)
    medians[0] = 0  # the intercept is never shifted
    # A spline's basis has rounding error where it should have zeros.
    gaps = [
        each[each > 1e-13 * each.max(initial=0).clip(max=1)] for each in abs(values - medians).T
    ]
    spreads = [np.quantile(each, _MOST, method="lower") if len(each) else np.inf for each in gaps]
    return rows.n, Bulk(layout, medians, np.array(spreads))
