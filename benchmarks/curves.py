"""Time gam and loess, from a frame to their tests, beside every peer.

Run ``python benchmarks/curves.py [CASE ...]`` with R on PATH. A discrete bam rounds its
predictors, and R's loess interpolates, so their answers are only near the exact ones.
"""

import warnings

import hea
from peers import for_hea
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import curved

import regress as rg

CASES = {
    "gam, small": ("gaussian", 400, 2),
    "gam, mid": ("gaussian", 10_000, 4),
    "gam, tall": ("gaussian", 1_000_000, 4),
    "gam, logistic": ("binomial", 10_000, 4),
    "gam, tall logistic": ("binomial", 1_000_000, 4),
    "loess, small": ("gaussian", 400, 1),
    "loess, mid": ("gaussian", 10_000, 1),
}
FEW_ROWS = 10_000  # beyond them, mgcv's gam takes minutes


def with_regress(formula, family, data):
    fit = rg.gam(formula, data, family=family)
    return (fit.deviance, fit.summary().smooths)[0]


def race_gam(r, case, family, data):
    formula = "y ~ " + " + ".join(f"s({name})" for name in data.columns.drop("y"))
    own, kind = for_hea(data), getattr(hea.family, family.title())()
    ours = timed(lambda _: with_regress(formula, family, data))
    calls = {"discrete bam": f"bam({formula}, {family}, data, discrete = TRUE, nthreads = 2)"}
    if len(data) <= FEW_ROWS:
        calls["bam"] = f"bam({formula}, {family}, data)"
        calls["mgcv"] = f"gam({formula}, {family}, data, method = 'REML')"
    peers = {
        name: r.timed(f"{{fit <- mgcv::{call}; summary(fit); deviance(fit)}}")
        for name, call in calls.items()
    }
    peers["hea"] = timed(
        lambda _: hea.models.bam(formula, own, family=kind, discrete=True).deviance
    )
    for name, timing in peers.items():
        check_agreement(f"{case}: {name}", ours.value, timing.value, 5e-3)
    return compared(case, ours, peers)


def race_loess(r, case, family, data):
    ours = timed(lambda _: rg.loess("y ~ x0", data).sigma)
    theirs = r.timed("loess(y ~ x0, data)$s")
    check_agreement(case, ours.value, theirs.value, 5e-3)
    return compared(case, ours, {"R": theirs})


def race(r, case, family, *shape):
    r.load(data := curved(family, *shape))
    return (race_gam if case.startswith("gam") else race_loess)(r, case, family, data)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        record("curves", [race(r, case, *shape) for case, shape in CASES.items() if chosen(case)])
