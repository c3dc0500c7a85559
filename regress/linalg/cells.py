"""Cells that stand in for many points: a k-d tree, for vector quantization."""

import numpy as np

from regress.linalg.arrays import Floats, Ints


def cells_of(x: Floats, count: int) -> Ints:
    """Return the cell of each column of x, of which more than `count` must be distinct.

    By turns, the fullest cells are split, and those with the greatest sums of squares. So cells are
    small where the points are dense, and a far point has one to itself.
    """
    cells, each = np.zeros(x.shape[1], np.intp), np.arange(x.shape[1])
    x = x / np.abs(x).max()  # squares stay in range
    for turn in range(count):
        if len(sizes := np.bincount(cells)) >= count:
            break
        gaps = x - (sums_in(cells, x) / sizes).take(cells, axis=1)
        squares = sums_in(cells, gaps * gaps)
        along = gaps[squares.argmax(axis=0)[cells], each]
        if not turn % 2:  # midway between the two points that have the same three moments
            cubes = np.bincount(cells, along * along * along)
            along -= (cubes / (2 * squares.max(axis=0) + 1e-300))[cells]
        above = along > 0
        upper = np.bincount(cells, above)
        scores = (sizes if turn % 2 else squares.sum(axis=0)) * ((upper > 0) & (upper < sizes))
        chosen = np.argsort(-scores, kind="stable")[: min(len(sizes) // 3 + 1, count - len(sizes))]
        chosen, moved = chosen[scores[chosen] > 0], np.arange(len(sizes))
        moved[chosen] = len(sizes) + np.arange(len(chosen))
        cells = np.where(above, moved[cells], cells)
    return cells


def sums_in(cells: Ints, values: Floats) -> Floats:
    """Return the sum of each row of `values` in each cell."""
    return np.array([np.bincount(cells, each) for each in values])
