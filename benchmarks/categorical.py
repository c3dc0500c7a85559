"""Time polr and multinom, from a frame to their errors, beside every peer.

Run ``python benchmarks/categorical.py [CASE ...]`` with R on PATH.
"""

import warnings

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import classes

import regress as rg

CASES = {
    "polr, small": (400, 4, 4),
    "polr, tall": (200_000, 10, 5),
    "multinom, tall": (200_000, 10, 5),
}


def with_scikit_learn(data):
    """It gives no errors."""
    fit = LogisticRegression(C=np.inf, tol=1e-6).fit(data.drop(columns="y"), data.y)
    table = np.column_stack([fit.intercept_, fit.coef_])
    return (table[1:] - table[0]).ravel()


def with_statsmodels(data):
    fit = sm.MNLogit(data.y.cat.codes, sm.add_constant(data.drop(columns="y"))).fit(disp=False)
    return (fit.params.to_numpy().T.ravel(), fit.pvalues)[0]


def race(r, case, *shape):
    data = classes(*shape)
    formula = f"y ~ {' + '.join(data.columns.drop('y'))}"
    function = rg.polr if case.startswith("polr") else rg.multinom
    ours = timed(lambda _: function(formula, data).summary().coefficients)
    if function is rg.polr:
        r.load(data)
        formula = formula.replace("y ~", "factor(y) ~")
        peers = {
            "MASS": r.timed(f"coef(summary(MASS::polr({formula}, data, Hess = TRUE)))[, 1]"),
            "ordinal": r.timed(
                f"with(summary(ordinal::clm({formula}, data = data)), c(beta, alpha))"
            ),
        }
    else:
        peers = {
            "scikit-learn": timed(lambda _: with_scikit_learn(data)),
            "statsmodels": timed(lambda _: with_statsmodels(data)),
        }
    for name, timing in peers.items():
        check_agreement(f"{case}: {name}", ours.value["Estimate"], timing.value, 1e-3, 1e-3)
    return compared(case, ours, peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        record(
            "categorical", [race(r, case, *size) for case, size in CASES.items() if chosen(case)]
        )
