"""The figures that a paper's table gives of a model, beyond those of ``glance``."""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from operator import add

import numpy as np

from regress.design.rows import Rows
from regress.inference.covariance import Covariance
from regress.inference.outcomes import is_binomial
from regress.linalg.arrays import Floats, quotient


def mean_response(covariance: Covariance) -> float:
    """Return the mean of the rows used, unweighted as in fixest; but a share is of all trials."""
    fit = covariance.fit
    if fit.link.classes:
        return math.nan
    total, count = fit.sample.reduce(partial(_response_sums, is_binomial(fit)), add)
    return float(total / count)


def pseudo_r_squared(covariance: Covariance) -> float:
    """Return McFadden's (1974) 1 - l / l0, where l0 is the log-likelihood of the intercept alone.

    A density's logarithm depends on its units, so it is only for a discrete response.
    """
    fit = covariance.fit
    if not (fit.can("likelihood") and fit.is_discrete):
        return math.nan
    loglik = fit.measures.loglik
    return 1 - quotient(loglik, loglik - fit.measures.explained / 2)


def cluster_counts(covariance: Covariance) -> tuple[int, ...]:
    """Return the number of clusters in each grouping. A saved model has them only in the title."""
    counts = re.findall(r"\(([\d,]+) clusters", covariance.title)
    return tuple(int(count.replace(",", "")) for count in counts)


ON_REQUEST: Mapping[str, Callable[[Covariance], float | tuple[int, ...]]] = {
    "mean_y": mean_response,
    "pseudo_r_squared": pseudo_r_squared,
    "n_clusters": cluster_counts,
}


def _response_sums(by_trials: bool, rows: Rows) -> Floats:
    rows = rows.without_zero_weights()
    counts = rows.weights if by_trials and rows.weights is not None else np.ones(rows.n)
    assert rows.response is not None
    return np.array([counts @ rows.response, counts.sum()])
