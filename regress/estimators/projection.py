"""The absorbed effects' part of a fit's hat matrix, for leverages and for few clusters."""

from collections.abc import Sequence

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.errors import RegressError
from regress.linalg.arrays import Ints
from regress.linalg.projection import Projection, level_basis

MOST_LEVELS = 2000  # of all the factors but the first
MOST_PAIRS = 50_000_000  # of one of those levels with one of the first's


def projection_of(
    layout: Layout, rows: Rows, firsts: Sequence[int] | None, purpose: str
) -> Projection:
    """Return the projection on a layout's absorbed factors, over all the working rows.

    The largest of the factors `firsts`, or of all, is kept sparse. The others must be small.
    """
    sizes = layout.absorbs
    first = max(
        range(len(sizes)) if firsts is None else firsts, key=sizes.__getitem__, default=None
    )
    own = 0 if first is None else sizes[first]
    if (others := sum(sizes) - own) > (most := min(MOST_LEVELS, MOST_PAIRS // max(own, 1))):
        beside = f" beside a factor of {own:,}" * bool(own)
        raise RegressError(
            f"{purpose} can take {most:,} absorbed levels{beside}, and there are {others:,}. "
            'Absorb fewer or coarser factors, or use "HC1" or the default rg.cluster(...).'
        )
    bases = [
        level_basis(rows.groups[f], size, rows.weights, rows.slopes.get(f))
        for f, size in enumerate(sizes)
    ]
    return Projection.of(rows.n, None if first is None else bases.pop(first), bases)


def nested_factors(layout: Layout, rows: Rows, clusters: Ints) -> list[int]:
    """Return the absorbed factors of which each level lies within one cluster."""
    nested = []
    for f, size in enumerate(layout.absorbs):
        homes = np.empty(size, clusters.dtype)
        homes[rows.groups[f]] = clusters
        if (homes.take(rows.groups[f]) == clusters).all():
            nested.append(f)
    return nested


def across_clusters(
    layout: Layout, rows: Rows, clusters: Ints, purpose: str, *, dense: bool
) -> Projection:
    """Return the part of the projection that ties one cluster's residuals to another's.

    Effects within clusters tie none. With `dense`, the sparse factor is one of those.
    """
    nested = nested_factors(layout, rows, clusters)
    if len(nested) == len(layout.absorbs):
        return Projection.of(rows.n, None, ())
    return projection_of(layout, rows, nested if dense else None, purpose)
