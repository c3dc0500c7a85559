"""Whether the usual clustered errors rest on too few clusters, and what to use if so.

An estimate is a'y, and cluster g carries the share h_g = a_g'a_g / a'a of it. Its *effective*
number of clusters is 1 / sum of h_g² (Carter, Schnepel and Steigerwald 2017, for independent rows).
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from regress.errors import RegressError, listing
from regress.estimators.fit import Fit, Meat
from regress.inference.clusters import Cluster, advice_for_few
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Bools, Floats
from regress.linalg.groups import group_sums

_FEW_CARRIERS = 10
_MOST_NUMBERS = 10_000_000  # clusters times coefficients


def caution_of(fit: Fit, meat: Meat) -> str:
    """Return what a reader of the coefficients' errors must be told, or nothing."""
    cluster = meat.choice
    if meat.caution is not None or not isinstance(cluster, Cluster) or not fit.sample.in_memory:
        return meat.caution or ""
    slopes = slice(fit.layout.intercept, None)
    names = [fit.names[i] for i in fit.estimates.kept]
    return _caution(fit, cluster, fit.estimates.root.T[:, slopes], names[slopes])


def few_carriers(covariance: Covariance, gradients: Floats, names: Sequence[str]) -> list[str]:
    """Return the lines that name those of some combinations that few clusters carry."""
    fit, cluster = covariance.fit, covariance.sandwich
    if not isinstance(cluster, Cluster) or covariance.has_varying_df or not fit.sample.in_memory:
        return []
    return _caution(fit, cluster, gradients, names).splitlines()


def _caution(fit: Fit, cluster: Cluster, gradients: Floats, names: Sequence[str]) -> str:
    try:
        few = [*compress(names, _carried_by_few(fit, cluster, gradients))]
    except RegressError:  # the data have been edited, and a summary still prints
        return ""
    if not few:
        return ""
    return (
        f"In effect, fewer than {_FEW_CARRIERS} clusters carry {listing(few, 3)}, so the errors "
        f"may be too small.\n{advice_for_few(fit, cluster)}"
    )


def _carried_by_few(fit: Fit, cluster: Cluster, gradients: Floats) -> Bools:
    rows, width = (
        fit.working.rows("counting effective clusters").without_zero_weights(),
        gradients.shape[1],
    )
    with np.errstate(invalid="ignore"):  # what is unknown is NaN, and is never named
        directions = gradients / np.abs(gradients).max(axis=0, initial=0)
    parts = fit.scoring._replace(matrix=fit.scoring.matrix[:, :-1] @ directions)
    few, variances = np.zeros(width, bool), [np.ones(rows.n)]  # of the weighted rows
    if rows.weights is not None and fit.can("least squares"):  # they may be sizes, not precisions
        variances.append(rows.weights / rows.weights.max())
    for group in cluster.groups:
        codes, count = Cluster((group,)).codes_in(rows)
        if 0 < count * width <= _MOST_NUMBERS:
            shares = np.zeros((len(variances), width, count))
            for at, block in parts.blocks(rows):
                for own, variance in zip(shares, variances, strict=True):
                    own += group_sums(block**2 * variance[at], codes[at], count)
            few |= (shares.sum(axis=2) ** 2 < _FEW_CARRIERS * (shares**2).sum(axis=2)).any(axis=0)
    return few
