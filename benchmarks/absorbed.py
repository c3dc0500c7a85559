"""Time fits with absorbed effects and clustered errors beside fixest and pyfixest.

Run ``python benchmarks/absorbed.py [CASE ...]`` with R on PATH.
"""

import warnings

import pyfixest as pf
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import panel

import regress as rg

CASES = {
    "absorbed, small": ("worker + year", 2000, {}),
    "absorbed, two-way": ("worker + year", 10**6, {}),
    "absorbed, three-way": ("worker + year + firm", 10**6, {}),
    "absorbed, hard": ("worker + year + firm", 10**6, {"hard": True}),
    "absorbed, Poisson": ("worker + year", 10**6, {"counts": True}),
    "absorbed, slopes": ("worker[year]", 10**6, {}),
    "absorbed, slopes and two-way": ("worker[year] + year", 10**6, {}),
    "absorbed, slopes and three-way": ("worker[year] + year + firm", 10**6, {}),
}


def with_regress(formula, data, counts):
    options = {"vcov": rg.cluster("worker")} | ({"family": "poisson"} if counts else {})
    return (rg.glm if counts else rg.lm)(formula, data, **options).summary().coefficients


def with_pyfixest(formula, data, counts, **options):
    fit = (pf.fepois if counts else pf.feols)(formula, data, vcov={"CRV1": "worker"}, **options)
    return fit.tidy().iloc[:, :2]


def race(r, case, factors, rows, shape):
    data, counts = panel(rows, **shape), "counts" in shape
    formula = f"y ~ x0 + x1 + x2 | {factors}"
    r.load(data)
    ours = timed(lambda _: with_regress(formula, data, counts))
    function, lsmr = "fepois" if counts else "feols", pf.LsmrDemeaner()
    peers = {
        "fixest": r.timed(f"coeftable({function}({formula}, data, cluster = ~worker))[, 1:2]"),
    }
    if "[" not in factors:  # slopes are raced with fixest alone
        peers["pyfixest's LSMR"] = timed(
            lambda _: with_pyfixest(formula, data, counts, demeaner=lsmr)
        )
        if "hard" not in shape:  # there its default solver does not converge
            peers["pyfixest"] = timed(lambda _: with_pyfixest(formula, data, counts))
    for name, timing in peers.items():
        check_agreement(f"{case}: {name}", ours.value.iloc[:, :2], timing.value, 1e-4)
    return compared(case, ours, peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        record("absorbed", [race(r, case, *shape) for case, shape in CASES.items() if chosen(case)])
