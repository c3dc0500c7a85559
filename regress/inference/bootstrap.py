"""The case bootstrap. A resample is a count for each row, so no row is copied or re-evaluated."""

import numpy as np

from regress.design.rows import Rows
from regress.errors import counted, warn
from regress.fit import Fit
from regress.linalg.arrays import Floats, Ints, column_norms
from regress.options import generator, whole_number
from regress.progress import progress

_MOST_RESAMPLES = 1_000_000
_BATCH_CELLS = 250_000
_LEAST_BATCH = 8  # resamples that share one pass over the rows
_SINGULAR = 1e-9


def resampled_coefficients(fit: Fit, resamples: int, seed: object) -> Floats:
    """Return the coefficients of each resample: NaN where it cannot estimate one."""
    rows, solution = fit.sample.rows("the bootstrap"), fit.solution
    resamples, random = whole_number("n", resamples, 2, _MOST_RESAMPLES), generator(seed)
    batch = max(_LEAST_BATCH, _BATCH_CELLS // (rows.n * (solution.rank + 1)))
    changes = []
    with progress("bootstrap", resamples) as advance:
        for start in range(0, resamples, batch):
            counts = _draw(rows, min(batch, resamples - start), random)
            changes.append(_changes(_cross_products(fit, rows, counts), solution.root))
            advance(len(counts))
    coefficients = solution.coefficients + np.vstack(changes)
    if lacking := int(np.isnan(coefficients).any(axis=1).sum()):
        warn(
            f"{counted(lacking, 'resample')} could not estimate every coefficient, as when a rare "
            "level is absent. Each coefficient is summarized over the resamples that estimate it."
        )
    return solution.padded(coefficients.T, np.nan).T


def _draw(rows: Rows, resamples: int, random: np.random.Generator) -> Ints:
    size = rows.frame.tally.weighted_rows
    drawn = random.integers(size, size=(resamples, size))
    if rows.counted is not None:
        drawn = np.flatnonzero(rows.counted)[drawn]
    drawn += rows.n * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=resamples * rows.n).reshape(resamples, rows.n)


def _cross_products(fit: Fit, rows: Rows, counts: Ints) -> Floats:
    """Return each resample's cross-products of the coordinates and the residuals."""
    width = fit.solution.rank + 1
    sums = np.zeros((len(counts), width, width))
    for at, block in fit.scoring.blocks(rows):
        step = max(1, _BATCH_CELLS // block.size)
        for first in range(0, len(counts), step):
            some = slice(first, first + step)
            repeated = block * counts[some, None, at].astype(float)
            sums[some] += (repeated.reshape(-1, block.shape[1]) @ block.T).reshape(-1, width, width)
    return sums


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
