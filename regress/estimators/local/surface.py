"""The surface of a local regression: from the rows themselves, or interpolated from a grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import Floats, Ints
from regress.linalg.local import Neighbourhoods

MOST_POINTS = 5000  # distinct ones; each is fitted from all the others
MOST_GRIDDED = 2  # predictors
_EXACT_POINTS = 2000, MOST_POINTS  # beyond which one predictor, or two, are binned
_BINS = 500, 25  # of equal width, and as many again of equal counts
_NODES = 500, 30  # the same, for interpolation
_BATCH_CELLS = 25_000  # a batch stays in the cache


class Heights(NamedTuple):
    """The surface at some places."""

    fitted: Floats
    variances: Floats  # for a dispersion of one


class Grid(NamedTuple):
    """The surface at all the combinations of some nodes. It holds no rows."""

    axes: Sequence[Floats]
    heights: Floats  # a last axis has the two of `Heights`

    def at(self, x: Floats) -> Heights:
        """Interpolate by cubic splines. Beyond the nodes the surface is unknown.

        Variances grow by many powers of ten across a gap in the data, so their logs are used.
        """
        from scipy.interpolate import NdBSpline, make_interp_spline  # slow to import

        knots, degrees, coefficients = [], [], self.heights.copy()
        coefficients[..., 1] = np.log(coefficients[..., 1])
        for i, nodes in enumerate(self.axes):
            spline = make_interp_spline(nodes, coefficients, min(3, len(nodes) - 1), axis=i)
            knots.append(spline.t)
            degrees.append(spline.k)
            coefficients = np.moveaxis(spline.c, 0, i)
        found = NdBSpline(tuple(knots), coefficients, tuple(degrees), extrapolate=False)(x.T)
        return Heights(found[:, 0], np.exp(found[:, 1]))


@dataclass(frozen=True, eq=False)
class Surface:
    """Rows at the same point, or in the same narrow bin, are fitted as one."""

    points: Floats  # predictors by points
    counts: Floats
    weights: Floats  # the total at each point
    totals: Floats  # of the weighted responses
    variances: Floats  # of those totals
    span: float
    degree: int
    ranges: Floats  # the least and the greatest of each predictor
    is_binned: bool

    def operators(self, nodes: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield what multiplies the `totals`, for a batch of nodes at a time."""
        step = max(1, _BATCH_CELLS // len(self.counts))
        for at in (slice(start, start + step) for start in range(0, nodes.shape[1], step)):
            near = Neighbourhoods(self.points, nodes[:, at], self.span, self.degree, self.counts)
            yield at, near.operator(self.weights)

    def at(self, x: Floats) -> Heights:
        """Return the surface at some places, each distinct one computed once."""
        if not self.is_binned:
            nodes, places = distinct(x)
            return Heights(*self._exactly(nodes)[:, places])
        found = np.array(self.grid.at(x))
        if (beyond := np.isnan(found[0])).any():
            found[:, beyond] = self._exactly(x[:, beyond])
        return Heights(*found)

    @cached_property
    def grid(self) -> Grid:
        """The surface on nodes that are even in the range, and in the ranks of the bins."""
        count = _NODES[len(self.points) - 1]
        axes = [_nodes(*each, count) for each in zip(self.points, self.ranges, strict=True)]
        nodes = np.array(np.meshgrid(*axes, indexing="ij"))
        heights = self._exactly(nodes.reshape(len(axes), -1))
        return Grid(axes, heights.T.reshape(*nodes.shape[1:], 2))

    def _exactly(self, nodes: Floats) -> Floats:
        found = np.empty((2, nodes.shape[1]))
        for at, operator in self.operators(nodes):
            found[:, at] = operator @ self.totals, operator**2 @ self.variances
        return found


def distinct(x: Floats) -> tuple[Floats, Ints]:
    """Return the distinct columns of x, and the place of each of its own among them."""
    if len(x) == 1:
        values, places = np.unique(x[0], return_inverse=True)
        return values[None], places
    values, places = np.unique(x, axis=1, return_inverse=True)
    return values, places.ravel()


def points_of(x: Floats) -> tuple[Ints, bool]:
    """Return the point with which each row is fitted, and whether those are bins."""
    values, places = distinct(x)
    if values.shape[1] <= _EXACT_POINTS[min(len(x), MOST_GRIDDED) - 1]:
        return places, False
    if len(x) > MOST_GRIDDED:
        raise DataError(
            f"loess() of {len(x)} predictors takes {MOST_POINTS:,} distinct rows, and these data "
            f"have {values.shape[1]:,}. Use gam(), or fewer predictors."
        )
    cells = np.zeros(x.shape[1], np.intp)
    for own in x:
        shares = np.linspace(0, 1, _BINS[len(x) - 1] + 1)[1:-1]
        edges = np.union1d(np.quantile(own, shares), own.min() + shares * np.ptp(own))
        cells = cells * (len(edges) + 1) + np.searchsorted(edges, own)
    return np.unique(cells, return_inverse=True)[1], True


def _nodes(values: Floats, ends: Floats, count: int) -> Floats:
    """Space nodes evenly in the sum of two shares, of the range and of the points' ranks.

    The ranks are a hundred quantiles joined by lines, so that no node is a row's own value. Long
    tails are drawn in by arcsinh, as the surface bends less the farther it is from most rows.
    """
    ranks = np.linspace(0, 1, 101)
    quantiles = np.quantile(np.append(np.unique(values), ends), ranks)
    middle, width = quantiles[50], quantiles[90] - quantiles[10]
    drawn = np.arcsinh((quantiles - middle) / width)
    shares = (ranks + (drawn - drawn[0]) / np.ptp(drawn)) / 2
    even = np.interp(np.linspace(0, 1, 2 * count), shares, drawn)
    inner = even[(even > drawn[0] + 1e-9) & (even < drawn[-1] - 1e-9)]  # the ends are to be exact
    return np.union1d(middle + width * np.sinh(inner), ends)
