"""Time CR2 beside estimatr, and the wild cluster bootstrap beside pyfixest with wildboottest.

Run ``python benchmarks/clusters.py [CASE ...]`` with R on PATH.
"""

import warnings

import numpy as np
import pandas as pd
import pyfixest as pf
from timing import R, check_agreement, chosen, compared, record, timed

import regress as rg

ROWS, DRAWS, FORMULA = 100_000, 9999, "y ~ x0 + x1 + x2 + x3"


def clustered(clusters):
    random = np.random.default_rng(0)
    g = random.integers(clusters, size=ROWS)
    values = random.normal(size=(ROWS, 5)) + random.normal(size=(clusters, 5))[g]
    return pd.DataFrame(values, columns=["y", "x0", "x1", "x2", "x3"]).assign(g=g)


def race_cr2(r, case, data):
    r.load(data)
    vcov = rg.cluster("g", type="CR2")
    ours = timed(lambda _: rg.lm(FORMULA, data, vcov=vcov).summary().coefficients)
    theirs = r.timed(
        f"with(estimatr::lm_robust({FORMULA}, data, clusters = g), cbind(std.error, df))"
    )
    check_agreement(case, ours.value[["Std. Error", "df"]], theirs.value, 1e-5)
    return compared(case, ours, {"estimatr": theirs})


def race_wild(r, case, data):
    fit, peer = rg.lm(FORMULA, data, vcov=rg.cluster("g")), pf.feols(FORMULA, data, {"CRV1": "g"})
    ours = timed(lambda _: fit.wild_test("x0", n=DRAWS, seed=1))
    theirs = timed(lambda _: peer.wildboottest(param="x0", reps=DRAWS, seed=1))
    if abs(ours.value.p_value - float(theirs.value["Pr(>|t|)"])) > 0.03:  # the draws differ
        raise AssertionError(f"{case}: the p-values disagree")
    return compared(case, ours, {"pyfixest": theirs})


CASES = {
    "CR2, 200 clusters": (race_cr2, 200),
    "CR2, 1,000 clusters": (race_cr2, 1000),
    "wild bootstrap, 50 clusters": (race_wild, 50),
    "wild bootstrap, 500 clusters": (race_wild, 500),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        races = [race(r, case, clustered(g)) for case, (race, g) in CASES.items() if chosen(case)]
        record("clusters", races)
