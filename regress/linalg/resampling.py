"""Many reweighted least-squares fits at once, each as a change from the fit of all the rows."""

from collections.abc import Iterable

import numpy as np

from regress.linalg.arrays import Floats, Ints, column_norms

BATCH_CELLS = 250_000
_SINGULAR = 1e-9


def resampled_changes(blocks: Iterable[tuple[slice, Floats]], counts: Ints, root: Floats) -> Floats:
    """Return how the coefficients move when each row counts as often as a row of `counts` says.

    A block has the orthonormal coordinates of some rows, and then their residuals. A coefficient
    that a resample cannot estimate is NaN.
    """
    width = len(root) + 1
    sums = np.zeros((len(counts), width, width))
    for at, block in blocks:
        step = max(1, BATCH_CELLS // block.size)
        for first in range(0, len(counts), step):
            some = slice(first, first + step)
            repeated = block * counts[some, None, at].astype(float)
            sums[some] += (repeated.reshape(-1, block.shape[1]) @ block.T).reshape(-1, width, width)
    return _changes(sums, root)


def _changes(sums: Floats, root: Floats) -> Floats:
    """Regress the residuals on the coordinates, whose cross-products are near the identity."""
    gram, right = sums[:, :-1, :-1], sums[:, :-1, -1:]
    probe = np.broadcast_to(np.random.default_rng(0).normal(size=right.shape[1:]), right.shape)
    solved = np.linalg.solve(
        gram + 1e-14 * np.eye(len(root)), np.concatenate([right, probe], axis=2)
    )
    changes = solved[..., 0] @ root.T
    for i in np.flatnonzero(np.abs(solved[..., 1]).max(axis=1, initial=0) > 1e5):
        values, vectors = np.linalg.eigh(gram[i])
        seen, directions = values > _SINGULAR, root @ vectors
        changes[i] = directions[:, seen] @ (right[i, :, 0] @ vectors[:, seen] / values[seen])
        changes[i, column_norms(directions[:, ~seen].T) > 1e-6 * column_norms(root.T)] = np.nan
    return changes
