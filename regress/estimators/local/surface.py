"""The surface of a local regression: from the rows themselves, or interpolated from a grid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import Floats, Ints
from regress.linalg.cells import cells_of
from regress.linalg.local import Neighbourhoods

MOST_POINTS = 5000  # distinct ones; each is fitted from all the others
MOST_GRIDDED = 2  # predictors
_EXACT_POINTS = 2000, MOST_POINTS  # beyond which one predictor, or two, are binned
_CELLS = (450,), (3000, 500)  # for the surface; and fewer, for its radii and traces
_NODES = 500, 30  # half of those on each axis of a grid
_REFINEMENTS, _NEW_NODES, _PROBES, _TOLERANCE = 4, 8, 1000, 0.05  # the last, in standard errors
_SAME = 1e-13  # a relative gap that is only rounding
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
        from scipy.interpolate import CubicSpline, NdBSpline, make_interp_spline  # slow to import

        knots, degrees, coefficients = [], [], self.heights.copy()
        coefficients[..., 1] = np.log(coefficients[..., 1])
        if len(x) == 1:  # the same spline, whose pieces are then found by bisection
            found = CubicSpline(self.axes[0], coefficients, extrapolate=False)(x[0])
            return Heights(found[:, 0], np.exp(found[:, 1]))
        for i, nodes in enumerate(self.axes):
            spline = make_interp_spline(nodes, coefficients, min(3, len(nodes) - 1), axis=i)
            knots.append(spline.t)
            degrees.append(spline.k)
            coefficients = np.moveaxis(spline.c, 0, i)
        found = NdBSpline(tuple(knots), coefficients, tuple(degrees), extrapolate=False)(x.T)
        return Heights(found[:, 0], np.exp(found[:, 1]))


@dataclass(frozen=True, eq=False)
class Surface:
    """Rows at the same point are fitted as one, and those in a narrow bin as its corners."""

    points: Floats  # predictors by points
    counts: Floats
    weights: Floats  # the total at each point
    totals: Floats  # of the weighted responses
    variances: Floats  # of those totals
    span: float
    degree: int
    ranges: Floats  # the least and the greatest of each predictor
    is_binned: bool
    reach: Callable[[Floats], Floats] | None = None  # the radii, which bins would blur

    def operators(self, nodes: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield what multiplies the `totals`, for a batch of nodes at a time."""
        step = max(1, _BATCH_CELLS // len(self.counts))
        for at in (slice(start, start + step) for start in range(0, nodes.shape[1], step)):
            radii = self.reach(nodes[:, at]) if self.reach else None
            near = Neighbourhoods(
                self.points, nodes[:, at], self.span, self.degree, self.counts, radii
            )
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
        grid = self._on(axes, np.full([*map(len, axes), 2], np.nan))
        return self._refined(grid) if len(axes) > 1 else grid

    def _on(self, axes: Sequence[Floats], heights: Floats) -> Grid:
        """Fill in the heights that are missing."""
        nodes, missing = np.array(np.meshgrid(*axes, indexing="ij")), np.isnan(heights[..., 0])
        heights[missing] = self._exactly(nodes[:, missing]).T
        return Grid(axes, heights)

    def _refined(self, grid: Grid) -> Grid:
        """Halve the intervals in which it is worst: at the points, or at the emptiest bins."""
        at = np.arange(len(self.counts))
        if self.is_binned:
            at = 4 * self.counts[::4].argsort(kind="stable")[:_PROBES]
        probes = self.points[:, at].clip(*self.ranges.T[:, :, None])
        fitted, variances = self._exactly(probes)
        squares = (self.totals[at] - self.weights[at] * fitted) ** 2 / self.variances[at]
        noise = np.median(squares) / 0.455  # the median of chi-squared
        for _ in range(_REFINEMENTS):
            found, axes, heights = grid.at(probes), [], grid.heights
            errors = np.abs(found.fitted - fitted) / np.sqrt(variances * noise + 1e-300)
            errors = np.maximum(errors, np.abs(np.log(found.variances / variances)) / 2)
            for i, (nodes, own) in enumerate(zip(grid.axes, probes, strict=True)):
                worst = np.zeros(len(nodes))
                np.maximum.at(worst, nodes.searchsorted(own).clip(1), errors)
                at = np.argsort(-worst)[: min(_NEW_NODES, np.sum(worst > _TOLERANCE))]
                axes.append(np.insert(nodes, at, (nodes[at - 1] + nodes[at]) / 2))
                heights = np.insert(heights, at, np.nan, axis=i)
            grid = self._on(axes, heights)
        return grid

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


def points_of(x: Floats) -> tuple[Ints, Ints | None]:
    """Return the point with which each row is fitted; and if those are bins, some wider ones."""
    values, places = distinct(x)
    if values.shape[1] <= _EXACT_POINTS[min(len(x), MOST_GRIDDED) - 1]:
        return places, None
    if len(x) > MOST_GRIDDED:
        raise DataError(
            f"loess() of {len(x)} predictors takes {MOST_POINTS:,} distinct rows, and these data "
            f"have {values.shape[1]:,}. Use gam(), or fewer predictors."
        )
    most = values.shape[1] // 2 ** len(x)  # no more corners than points
    bins = [cells_of(values, min(count, most))[places] for count in _CELLS[len(x) - 1]]
    return bins[0], bins[-1]


def _nodes(values: Floats, ends: Floats, count: int) -> Floats:
    """Space nodes evenly in the sum of two shares, of the range and of the points' ranks.

    The ranks are a hundred quantiles joined by lines, so that no node is a row's own value. Long
    tails are drawn in by arcsinh, as the surface bends less the farther it is from most rows.
    """
    ranks = np.linspace(0, 1, 101)
    values = np.unique(np.append(values.clip(*ends), ends))
    is_apart = np.diff(values) > _SAME * np.abs(values[1:])  # as the corners of tied rows are not
    quantiles = np.quantile(np.append(values[np.append(True, is_apart)], ends), ranks)
    middle, width = quantiles[50], quantiles[90] - quantiles[10]
    drawn = np.arcsinh((quantiles - middle) / width)
    shares = (ranks + (drawn - drawn[0]) / np.ptp(drawn)) / 2
    even = np.interp(np.linspace(0, 1, 2 * count), shares, drawn)
    inner = even[(even > drawn[0] + 1e-9) & (even < drawn[-1] - 1e-9)]  # the ends are to be exact
    return np.union1d(middle + width * np.sinh(inner), ends)
