"""Local regression (Cleveland 1979; Cleveland and Devlin 1988).

At a node x0, let a share `span` of the rows lie within the distance r. With u = (x - x0) / r, a
polynomial B(u) is fitted with the weights w K, where K = (1 - |u|³)³ inside r. Its constant is

    fit(x0) = sum over rows of h w y,        h = K B inv(B' diag(w K) B) e1.
"""

import math
from itertools import combinations_with_replacement

import numpy as np

from regress.linalg.arrays import Floats

_RIDGE = 1e-14  # where too few distinct points are near, the polynomial's degree falls
ROBUST_FITS = 4  # the first, and three with weights from the residuals


class Neighbourhoods:
    """The points near each of some nodes. Both have a row for each predictor."""

    def __init__(
        self, points: Floats, nodes: Floats, span: float, degree: int, counts: Floats | None = None
    ) -> None:
        """`counts` say for how many rows each point stands; by default, one."""
        gaps = points[:, None] - nodes[:, :, None]
        distances = (
            np.abs(gaps[0]) if len(gaps) == 1 else np.sqrt(np.einsum("dij,dij->ij", gaps, gaps))
        )
        radii = _radii(distances, span, counts)[:, None] * (1 + 1e-12) + 1e-100
        np.minimum(np.divide(distances, radii, out=distances), 1, out=distances)
        kernel = 1 - distances * distances * distances
        kernel *= kernel * kernel
        gaps = np.clip(gaps / radii, -1, 1)
        squares = combinations_with_replacement(gaps, 2) if degree > 1 else ()
        columns = [np.ones_like(kernel), *gaps[: len(gaps) * degree], *(a * b for a, b in squares)]
        self._basis = np.stack(columns, axis=1)
        self._weighted = self._basis * kernel[:, None]

    def operator(self, weights: Floats) -> Floats:
        """Return h, with a row for each node and a column for each point."""
        gram = (self._weighted * weights) @ self._basis.transpose(0, 2, 1)
        ridge = np.diag(np.arange(gram.shape[1]) > 0) * _RIDGE
        first = np.linalg.inv(gram + ridge * gram[:, :1, :1])[:, :1]
        return (first @ self._weighted)[:, 0]


def bisquare_weights(residuals: Floats) -> Floats:
    """Return Cleveland's weights, which fall to nearly zero at six times the median residual."""
    sizes = np.abs(residuals)
    if not (limit := 6 * np.median(sizes)) > 1e-10 * sizes.max():  # most rows are fitted exactly
        limit = 1e-10 * sizes.max() or 1.0
    return (1 - np.minimum(sizes / limit, 1) ** 2) ** 2 + 1e-12


def _radii(distances: Floats, span: float, counts: Floats | None) -> Floats:
    n = distances.shape[1] if counts is None else counts.sum()
    nearest = max(math.floor(n * span + 1e-5), 1)
    if nearest >= n:  # R's radius grows with the root of a span above one
        return distances.max(axis=1) * math.sqrt(max(span, 1))
    if counts is None or n == len(counts):
        return np.partition(distances, nearest - 1, axis=1)[:, nearest - 1]
    order = distances.argsort(axis=1, kind="stable")
    last = (counts[order].cumsum(axis=1) < nearest).sum(axis=1)
    each = np.arange(len(order))
    return distances[each, order[each, last]]
