"""Local regression (Cleveland 1979; Cleveland and Devlin 1988).

At a node x0, let a share `span` of the rows lie within the distance r. With u = (x - x0) / r, a
polynomial B(u) is fitted with the weights w K, where K = (1 - |u|³)³ inside r. Its constant is

    fit(x0) = sum over rows of h w y,        h = K B inv(B' diag(w K) B) e1.

Where the weight lies in a sliver of r, as beside a far outlier or far beyond the data, the powers
of u are too small or too alike. There u is standardized, and e1 becomes B at the node.
"""

import math
from itertools import combinations_with_replacement

import numpy as np

from regress.linalg.arrays import Bools, Floats

_RIDGE = 1e-14  # where too few distinct points are near, the polynomial's degree falls
_SLIVER = 1e-7, 0.03  # spreads of u: below the first, it has one value but for rounding
_REJECTED = 1e-100  # a weight that counts only where no row near has more
ROBUST_FITS = 4  # the first, and three with weights from the residuals


class Neighbourhoods:
    """The points near each of some nodes. Both have a row for each predictor."""

    def __init__(
        self,
        points: Floats,
        nodes: Floats,
        span: float,
        degree: int,
        counts: Floats | None = None,
        radii: Floats | None = None,
    ) -> None:
        """`counts` say for how many rows each point stands. They give the `radii` by default."""
        gaps = points[:, None] - nodes[:, :, None]
        distances = (
            np.abs(gaps[0]) if len(gaps) == 1 else np.sqrt(np.einsum("dij,dij->ij", gaps, gaps))
        )
        if radii is None:
            radii = _radii(distances, span, counts)
        else:  # among many tied rows, the corner that stands for them may lie outside their radius
            radii = np.maximum(
                radii, np.where((least := distances.min(axis=1)) < radii, 0, 2 * least)
            )
        radii = radii[:, None] * (1 + 1e-12) + 1e-100
        np.minimum(np.divide(distances, radii, out=distances), 1, out=distances)
        kernel = 1 - distances * distances * distances
        kernel *= kernel * kernel
        np.clip(np.divide(gaps, radii, out=gaps), -1, 1, out=gaps)
        self._gaps, self._kernel, self._degree = gaps, kernel, degree
        self._basis = _powers(self._gaps, degree)
        self._weighted = self._basis * kernel[:, None]

    def operator(self, weights: Floats) -> Floats:
        """Return h, with a row for each node and a column for each point."""
        gram = _gram(self._weighted, self._basis, weights)
        ridge = np.diag(np.arange(gram.shape[1]) > 0) * _RIDGE
        found = (np.linalg.inv(gram + ridge * gram[:, :1, :1])[:, :1] @ self._weighted)[:, 0]
        if not self._degree:
            return found
        linear = np.arange(1, len(self._gaps) + 1)
        means = gram[:, 0, linear].T / gram[:, 0, 0]
        spreads = np.sqrt(np.abs(gram[:, linear, linear].T / gram[:, 0, 0] - means**2))
        narrow = (spreads > _SLIVER[0]) & (spreads < _SLIVER[1])
        if (at := narrow.any(axis=0)).any():
            means, spreads = np.where(narrow, means, 0), np.where(narrow, spreads, 1)
            means, spreads = means[:, at, None], spreads[:, at, None]
            basis = _powers((self._gaps[:, at] - means) / spreads, self._degree)
            weighted = basis * self._kernel[at, None]
            gram, node = _gram(weighted, basis, weights), _powers(-means / spreads, self._degree)
            full = _has_full_rank(gram)  # the others have too few points, and keep the ridge
            first = np.linalg.solve(gram[full], node[full]).transpose(0, 2, 1)
            found[np.flatnonzero(at)[full]] = (first @ weighted[full])[:, 0]
        return found


def _powers(gaps: Floats, degree: int) -> Floats:
    """Return B, with shape (nodes, powers, points)."""
    squares = combinations_with_replacement(gaps, 2) if degree > 1 else ()
    columns = [np.ones_like(gaps[0]), *gaps[: len(gaps) * degree], *(a * b for a, b in squares)]
    return np.stack(columns, axis=1)


def _gram(weighted: Floats, basis: Floats, weights: Floats) -> Floats:
    return (weighted * weights) @ basis.transpose(0, 2, 1)


def _has_full_rank(gram: Floats) -> Bools:
    scales = np.sqrt(gram.diagonal(axis1=1, axis2=2)) + 1e-150
    return np.linalg.eigvalsh(gram / scales[:, None] / scales[:, :, None])[:, 0] > 1e-12


def bisquare_weights(residuals: Floats) -> Floats:
    """Return Cleveland's weights, which fall to nearly zero at six times the median residual."""
    sizes = np.abs(residuals)
    median, high = np.quantile(sizes, [0.5, 0.9])
    limit = max(6 * median, 1e-10 * (high or sizes.max())) or 1.0  # most may be fitted exactly
    return (1 - (np.minimum(sizes, limit) / limit) ** 2) ** 2 + _REJECTED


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
