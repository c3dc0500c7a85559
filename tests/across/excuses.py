"""Differences that the data, and not the package, account for. Each is checked on dense matrices.

An excuse takes a `Difference`, and says whether its premise holds there.
"""

import math
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special

from tests.across import calls
from tests.across.awkward import COUNTS
from tests.across.descriptions import Pair


class Difference(NamedTuple):
    """One number on which two descriptions differ."""

    pair: Pair
    scope: dict  # in which the call was made of the first
    call: str
    label: str
    expected: float
    found: float


def open_sign(difference):
    """Neither estimate is finite, and the rows are as well separated with either sign."""
    pair, scope, call, label, *values = difference
    asked = re.fullmatch(r"(.*)\.coef(?:\['(.*)'\])?", call)
    if not asked or any(map(math.isfinite, values)) or pair.first.absorbs:
        return False
    matrix, shares, _ = _rows(pair.first, eval(asked[1], scope))
    if (name := asked[2] or label[1:-1]) not in matrix:
        return False
    x, sides = matrix.to_numpy(), (shares == 1) * 1.0 - (shares == 0)
    wrong_way, fixed = -x * sides[:, None], x[sides == 0]
    cone = wrong_way, np.zeros(len(x)), fixed, np.zeros(len(fixed))
    own = 1.0 * (matrix.columns == name)
    return all(optimize.linprog(way * own, *cone, bounds=(-1, 1)).fun < -1e-6 for way in (1, -1))


def several_peaks(difference):
    """The ends of a profile are finite, and the estimate is a peak, but not the highest."""
    pair, scope, call, _, *ends = difference
    if pair.first.estimator.calls is not calls.FIRTH or not call.startswith("fit.confint("):
        return False
    if "wald" in call or not all(map(math.isfinite, ends)):
        return False
    matrix, shares, weights = _rows(pair.first, scope["fit"])
    x, estimates = matrix.to_numpy(), scope["fit"].coef[matrix.columns].to_numpy()

    def loss(b):
        eta = x @ b
        roots = np.sqrt(weights * special.expit(eta) * special.expit(-eta))
        order = np.argsort(-roots)  # with pivoting, this keeps the digits of tiny weights
        q, r, _ = linalg.qr((x * roots[:, None])[order], mode="economic", pivoting=True)
        leverage = np.sum(q * q, axis=1)[order.argsort()]
        deviance = 2 * weights @ (np.logaddexp(0, eta) - shares * eta)
        scores = weights * (shares - special.expit(eta)) + leverage * (0.5 - special.expit(eta))
        return deviance - 2 * np.log(np.abs(r.diagonal()) + 1e-300).sum(), -2 * scores @ x

    here, slopes = loss(estimates)
    starts = estimates * np.random.default_rng(0).uniform(0, 3, (30, len(estimates)))
    return np.abs(slopes).max() < 1e-3 and any(
        optimize.minimize(loss, start, jac=True).fun < here - 1e-3 for start in starts
    )


def _rows(model, fit):
    """Return the columns that are not aliased, each row's share of successes, and its weight.

    A count is a share of zero or of a half, since only its zeros can be separated.
    """
    matrix = fit.model_matrix()
    matrix = matrix[model.weights[matrix.index] > 0]
    ranks = [np.linalg.matrix_rank(matrix.iloc[:, : j + 1]) for j in range(matrix.shape[1])]
    rows = model.data.loc[matrix.index]
    if model.response == COUNTS:
        shares = rows.hits / (rows.hits + rows.misses)
    elif model.response in ("count", "spread"):
        shares = (rows[model.response] > 0) / 2
    else:
        shares = rows.won if model.response == "won" else pd.Series(0.5, rows.index)
    kept = matrix.loc[:, np.diff(ranks, prepend=0) > 0]
    return kept, shares.to_numpy(float), model.weights[rows.index].to_numpy(float)


EXCUSES = {
    "the data leave the sign open": open_sign,
    "Firth's likelihood has a higher peak": several_peaks,
}


def excuse_for(difference):
    """Return the name of an excuse whose premise holds, or None."""
    return next((name for name, holds in EXCUSES.items() if holds(difference)), None)
