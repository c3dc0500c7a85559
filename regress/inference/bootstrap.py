"""The bootstrap, which draws together the rows that the covariance allows to be correlated."""

import numpy as np
import pandas as pd

from regress.errors import RegressError, counted, warn
from regress.estimators.fit import Fit
from regress.inference.covariance import CovarianceKind, sandwich_of
from regress.inference.draws import Draws, GroupDraws
from regress.labels import index_of
from regress.linalg.resampling import BATCH_CELLS
from regress.options import generator, whole_number
from regress.progress import progress

_MOST_RESAMPLES = 1_000_000
_LEAST_BATCH = 8  # resamples that share one pass over the rows


def draws_for(fit: Fit, vcov: CovarianceKind) -> Draws:
    """Return the draws that go with a ``vcov=`` option; None is the model's own."""
    fit.need("resampling", "the bootstrap")
    rows = fit.sample.rows("the bootstrap")
    if vcov is None:
        vcov = "classical" if fit.meat is None else fit.meat.choice
    if sandwich := sandwich_of(vcov):
        return sandwich.draws(rows)
    if isinstance(vcov, str):
        return GroupDraws.of_rows(rows)
    raise RegressError(
        "a supplied covariance matrix does not say which rows the bootstrap must draw together. "
        'Pass vcov="classical" to draw single rows, or vcov=rg.cluster("column").'
    )


def bootstrap(fit: Fit, draws: Draws, resamples: int, seed: object) -> pd.DataFrame:
    """Return the coefficients of each resample: NaN where it cannot estimate one."""
    resamples, random = whole_number("n", resamples, 2, _MOST_RESAMPLES), generator(seed)
    batch, parts = max(_LEAST_BATCH, BATCH_CELLS // (draws.rows.n * (fit.rank + 1))), []
    with progress("bootstrap", resamples) as advance, fit.sample.checks_data_once():
        for start in range(0, resamples, batch):
            counts = draws.counts(min(batch, resamples - start), random)
            parts.append(fit.estimator.resampled(fit, counts))
            advance(len(counts))
    replicates = np.vstack(parts)
    if lacking := int((~np.isfinite(replicates[:, ~np.isnan(fit.coefficients)])).any(axis=1).sum()):
        warn(
            f"{counted(lacking, 'resample')} could not estimate every coefficient, as when a rare "
            "level is absent. Each coefficient is summarized over the resamples that estimate it."
        )
    return pd.DataFrame(replicates, columns=index_of(fit.names))
