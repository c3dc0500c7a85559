"""Twins: columns that are the same in a set of rows, but for their origin, units and sign.

A lasso fits those rows equally well however it divides a coefficient between twins, and yet the
division changes what it predicts for other rows. So the first twin takes all, as in glmnet.
Twins have the same correlations with every column, and are found by sorting a mixture of those.
"""

import numpy as np

from regress.estimators.penalized.penalty import ScaledPenalty
from regress.estimators.penalized.sets import TrainingSets
from regress.linalg.arrays import Floats

_TIE = 1e-11


def without_twins(sets: TrainingSets, scaled: ScaledPenalty, intercept: bool) -> ScaledPenalty:
    """Return a lasso's penalty with no use of a column whose earlier twin costs the same."""
    units = scaled.scales.copy()
    if intercept:
        np.divide(1, np.sqrt(sets.moments.variances[:, 1:-1]), units[:, 1:], where=units[:, 1:] > 0)
    units[:, 0] = 0
    marks = np.abs(_marks(sets, units, intercept, 1))
    ordered = np.sort(np.where(units > 0, marks, np.nan), axis=1)
    tie = _TIE * np.sqrt(units.shape[1])
    if not (tied := (np.diff(ordered, axis=1) < tie).any(axis=1)).any():
        return scaled
    scales, checks = scaled.scales.copy(), np.abs(_marks(sets, units, intercept, 2))
    for k in np.flatnonzero(tied):
        used = np.flatnonzero(units[k])
        costs = scaled.lasso[k, used] * units[k, used] / scales[k, used]
        groups = np.zeros(len(used), np.intp)
        for values in marks[k, used], checks[k, used], np.log(costs + 1e-300) / 100:
            order = np.lexsort((values, groups))
            apart = (np.diff(groups[order]) > 0) | (np.diff(values[order]) >= tie)
            groups[order] = np.append(0, apart.cumsum())
        scales[k, np.delete(used, np.unique(groups, return_index=True)[1])] = 0
    return scaled._replace(scales=scales)


def _marks(sets: TrainingSets, units: Floats, centred: bool, which: int) -> Floats:
    """Return each column's correlations with the others, times some arbitrary numbers."""
    mixture = units * np.sin(which * np.arange(units.shape[1]) ** 1.5)
    if centred:
        mixture[:, 0] = -np.einsum("ij,ij->i", mixture, sets.moments.means[:, :-1])
    products = sets.mean_products(mixture)
    if centred:  # the mixture's mean is zero, but for rounding
        products -= products[:, :1] * sets.moments.means[:, :-1]
    return products * units
