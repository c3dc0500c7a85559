"""Differences that the data, and not the package, account for.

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
from tests.across.descriptions import Pair, used_rows

_MEANS = "fit.predict(new)", "fit.augment(new)[['fitted']]"


class Difference(NamedTuple):
    """One number on which two descriptions differ."""

    pair: Pair
    scope: dict  # in which the call was made of the first
    call: str
    label: str
    expected: float
    found: float


def open_sign(difference):
    """Neither number is finite on the link's scale, and the rows are separated with either sign."""
    pair, _, call, _, *values = difference
    limits = (0, 1) if pair.first.response in ("won", COUNTS) else (0,)
    is_mean = call in _MEANS
    if pair.first.absorbs or any(math.isfinite(v) and v not in limits * is_mean for v in values):
        return False
    if (asked := _combination(difference)) is None:
        return False
    matrix, shares, _ = _rows(pair.first, asked[0])
    x, sides = matrix.to_numpy(), (shares == 1) * 1.0 - (shares == 0)
    wrong_way, fixed = -x * sides[:, None], x[sides == 0]
    cone = wrong_way, np.zeros(len(x)), fixed, np.zeros(len(fixed))
    own = asked[1].reindex(matrix.columns, fill_value=0).to_numpy()
    return all(optimize.linprog(way * own, *cone, bounds=(-1, 1)).fun < -1e-6 for way in (1, -1))


def open_odds(difference):
    """A multinom's number is at a limit, and its classes are separated with either sign of it."""
    pair, scope, call, label, *values = difference
    if pair.first.estimator.calls is not calls.MULTINOM or pair.first.absorbs:
        return False
    fit, keys = scope["fit"], re.findall(r"\[(.*?)]", label)
    matrix, classes = _rows(pair.first, fit)[0], np.eye(3)[:, 1:]
    if call == "fit.coef" and not any(map(math.isfinite, values)):
        own, _, name = keys[0].partition(":")
        row, rivals = matrix.columns == name, [0]
    elif call == "fit.predict(new)" and not any(1e-9 < v < 1 - 1e-9 for v in values):
        own, columns = keys[0], matrix.columns.to_series()
        row, rivals = _columns_at(columns, scope["new"].loc[int(keys[1])]), range(3)
    else:
        return False
    observed = pair.first.data.grade[matrix.index]
    wrong_way = [
        np.kron(rival - classes[y], x)
        for y, x in zip(observed, matrix.to_numpy(), strict=True)
        for rival in classes
    ]

    def can_lead(way, among):
        """Say whether the odds against these rivals can all run off in this way."""
        odds = [way * np.kron(classes[int(own)] - classes[k], row) for k in among]
        bounds = np.r_[np.zeros(len(wrong_way)), -np.ones(len(odds))]
        stacked = np.vstack([wrong_way, -np.array(odds)])
        return optimize.linprog(0 * odds[0], stacked, bounds, bounds=(None, None)).success

    rivals = [k for k in rivals if k != int(own)]
    return can_lead(1, rivals) and any(can_lead(-1, [k]) for k in rivals)


def _combination(difference):
    """Return the fit and the weights of its coefficients that give a number, if they are known."""
    _, scope, call, label, *_ = difference
    fit, new, key = scope["fit"], scope["new"], label.rpartition("[")[2][:-1]
    if asked := re.fullmatch(r"(.*)\.coef(?:\['(.*)'\])?", call):
        return eval(asked[1], scope), pd.Series({asked[2] or key: 1.0})
    if call in (*_MEANS, "fit.predict(new, type='link')"):
        return fit, _columns_at(fit.coef, new.loc[int(key)])
    if call == "fit.pairwise('g', at=at)['diff']":
        first, second = ({**new.iloc[0], **scope["at"], "g": g} for g in key.split("-"))
        return fit, _columns_at(fit.coef, first) - _columns_at(fit.coef, second)
    return None


def _columns_at(named, row):
    """Return a row of the model matrix, as the names of its columns describe it."""
    parts = {**row, "(Intercept)": 1, "I(2 * x - z)": 2 * row["x"] - row["z"], f"g{row['g']}": 1}
    parts |= {f"C({name}){row[name]}": 1 for name in "ftc"}
    return pd.Series(
        {name: math.prod(parts.get(each, 0) for each in name.split(":")) for name in named.index}
    )


def lone_rows(difference):
    """A subset leaves a level one row, which informs theta only as a dummy, or if repeated."""
    pair, _, call, _, expected, found = difference
    asked = re.fullmatch(r"fit\.update\(subset='(.*)'\)\.coef\['(.*)'\]", call)
    if not (asked and pair.first.estimator.calls is calls.THETA and pair.second.absorbs):
        return False

    def by_dummies(model):
        kept = used_rows(model.on(model.data.query(asked[1])))
        return model.on(kept, absorbs=False).fit().coef[asked[2]]

    sides = (pair.first, expected), (pair.second, found)
    return all(math.isclose(by_dummies(model), value, rel_tol=1e-5) for model, value in sides)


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
    "the data leave the odds of two classes open": open_odds,
    "a lone row informs theta": lone_rows,
    "Firth's likelihood has a higher peak": several_peaks,
}


def excuse_for(difference):
    """Return the name of an excuse whose premise holds, or None."""
    return next((name for name, holds in EXCUSES.items() if holds(difference)), None)
