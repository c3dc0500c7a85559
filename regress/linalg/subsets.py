"""The residual sums of squares of many subsets of the columns of one factor, all at once."""

from functools import lru_cache

import numpy as np

from regress.linalg.arrays import Bools, Floats, Ints


def subset_squares(factor: Floats, chosen: Bools) -> Floats:
    """Return the RSS of a factor's last column on each choice of the others, if independent."""
    places = np.column_stack([2 * ~chosen, np.ones(len(chosen), int)])  # the response comes next
    stacked = factor.T[np.argsort(places, axis=1, kind="stable")].swapaxes(1, 2)
    sizes, every = chosen.sum(axis=1), np.arange(len(chosen))
    return np.asarray(np.linalg.qr(stacked, "raw")[0][every, sizes, sizes] ** 2)


def best_of_every_subset(gram: Floats) -> Bools:
    """Return the best columns of each number, by trying all. The response is the last of `gram`.

    Each step doubles the subsets: those without the next column, and those with it eliminated.
    """
    count, left = len(gram) - 1, gram[..., None]
    while len(left) > 1:
        rest, edge, half = left[1:, 1:], left[0, 1:], left.shape[2]
        both = np.empty((*rest.shape[:2], 2 * half))
        both[..., :half] = rest
        np.multiply(edge[:, None], edge / left[0, 0], out=both[..., half:])
        np.subtract(rest, both[..., half:], out=both[..., half:])
        left = both
    best = np.array([each[left[0, 0].take(each).argmin()] for each in _by_size(count)])
    return best[:, None] >> np.arange(count) & 1 > 0


@lru_cache(maxsize=4)
def _by_size(count: int) -> list[Ints]:
    """Return the numbers below 2 ** count, by how many of their bits are set."""
    sizes = (np.arange(2**count)[:, None] >> np.arange(count) & 1).sum(axis=1)
    return [np.flatnonzero(sizes == size) for size in range(count + 1)]
