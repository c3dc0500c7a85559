"""Whether the usual clustered errors rest on too few clusters, and what to use if so.

An estimate is a'y, and cluster g carries the share h_g = a_g'a_g / a'a of it. Its *effective*
number of clusters is 1 / sum of h_g² (Carter, Schnepel and Steigerwald 2017, for independent rows).
"""

from itertools import compress

import numpy as np

from regress.errors import RegressError, listing
from regress.estimators.fit import Fit, Meat
from regress.inference.clusters import Cluster, sound_calls
from regress.linalg.groups import group_sums

_FEW_CARRIERS = 10
_MOST_NUMBERS = 10_000_000  # clusters times coefficients


def caution_of(fit: Fit, meat: Meat) -> str:
    """Return what a reader of some errors must be told, or nothing."""
    cluster = meat.choice
    if meat.caution is not None or not isinstance(cluster, Cluster) or not fit.sample.in_memory:
        return meat.caution or ""
    try:
        names = _carried_by_few(fit, cluster)
    except RegressError:  # the data have been edited, and a summary still prints
        return ""
    if not names:
        return ""
    return (
        f"In effect, fewer than {_FEW_CARRIERS} clusters carry {listing(names, 3)}, so the errors "
        f"may be too small.\n{sound_calls(fit, cluster)}"
    )


def _carried_by_few(fit: Fit, cluster: Cluster) -> list[str]:
    rows, estimates = fit.working.rows("this").without_zero_weights(), fit.estimates
    directions = estimates.root.T / estimates.unscaled_errors
    parts = fit.scoring._replace(matrix=fit.scoring.matrix[:, :-1] @ directions)
    few = np.zeros(estimates.rank, bool)
    for group in cluster.groups:
        codes, count = Cluster((group,)).codes_in(rows)
        if 0 < count * estimates.rank <= _MOST_NUMBERS:
            shares = np.zeros((estimates.rank, count))
            for at, block in parts.blocks(rows):
                shares += group_sums(block**2, codes[at], count)
            few |= shares.sum(axis=1) ** 2 < _FEW_CARRIERS * (shares**2).sum(axis=1)
    few[: fit.layout.intercept] = False
    return [*compress((fit.names[i] for i in estimates.kept), few)]
