"""The case bootstrap. A resample is a count for each row, so no row is copied or re-evaluated."""

import numpy as np
import pandas as pd

from regress.design.rows import Rows
from regress.errors import counted, warn
from regress.estimators.fit import Fit
from regress.labels import index_of
from regress.linalg.arrays import Ints
from regress.linalg.resampling import BATCH_CELLS
from regress.options import generator, whole_number
from regress.progress import progress

_MOST_RESAMPLES = 1_000_000
_LEAST_BATCH = 8  # resamples that share one pass over the rows


def bootstrap(fit: Fit, resamples: int, seed: object) -> pd.DataFrame:
    """Return the coefficients of each resample: NaN where it cannot estimate one."""
    fit.need("resampling", "the bootstrap")
    rows = fit.sample.rows("the bootstrap")
    resamples, random = whole_number("n", resamples, 2, _MOST_RESAMPLES), generator(seed)
    batch, parts = max(_LEAST_BATCH, BATCH_CELLS // (rows.n * (fit.rank + 1))), []
    with progress("bootstrap", resamples) as advance, fit.sample.steady():
        for start in range(0, resamples, batch):
            counts = _draw(rows, min(batch, resamples - start), random)
            parts.append(fit.estimator.resampled(fit, counts))
            advance(len(counts))
    replicates = np.vstack(parts)
    if lacking := int((~np.isfinite(replicates[:, ~fit.aliased])).any(axis=1).sum()):
        warn(
            f"{counted(lacking, 'resample')} could not estimate every coefficient, as when a rare "
            "level is absent. Each coefficient is summarized over the resamples that estimate it."
        )
    return pd.DataFrame(replicates, columns=index_of(fit.layout.names))


def _draw(rows: Rows, resamples: int, random: np.random.Generator) -> Ints:
    size = rows.tally.weighted_rows
    drawn = random.integers(size, size=(resamples, size))
    if rows.counted is not None:
        drawn = np.flatnonzero(rows.counted)[drawn]
    drawn += rows.n * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=resamples * rows.n).reshape(resamples, rows.n)
