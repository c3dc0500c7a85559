"""Time rlm, rq and Firth's regression, from a frame to their p-values, beside R's packages.

Run ``python benchmarks/losses.py [CASE ...]`` with R on PATH.
"""

from functools import partial

from timing import R, check_agreement, chosen, compared, record, timed
from workloads import sparse_signal

import regress as rg

FORMULA = "y ~ " + " + ".join(f"x{j}" for j in range(10))
QUANTILE = "coef(summary(quantreg::rq({}, 0.5, data, method = '{}'), se = 'nid'))[, 1]"
MODELS = {
    "rlm": (rg.rlm, "gaussian", {"MASS": f"coef(summary(MASS::rlm({FORMULA}, data)))[, 1]"}),
    "rq": (
        rg.rq,
        "gaussian",
        {f"quantreg's {method}": QUANTILE.format(FORMULA, method) for method in ("fn", "pfn")},
    ),
    "Firth": (
        partial(rg.glm, family="binomial", firth=True),
        "binomial",
        {"logistf": f"coef(logistf::logistf({FORMULA}, data))"},
    ),
}
SIZES = {"rlm": (400, 10_000, 200_000), "rq": (400, 10_000, 200_000), "Firth": (400, 10_000)}


def answer(function, data):
    """Its tidy table has the intervals, which logistf finds unasked."""
    return function(FORMULA, data).tidy(conf_int=True)["estimate"]


def race(r, name, rows):
    function, family, calls = MODELS[name]
    r.load(data := sparse_signal(family, rows, 10))
    ours = timed(lambda _: answer(function, data))
    peers = {peer: r.timed(code) for peer, code in calls.items()}
    for peer, timing in peers.items():
        check_agreement(f"{name}: {peer}", ours.value, timing.value, 1e-3, 1e-3)
    return compared(f"{name} @ {rows:,}", ours, peers)


if __name__ == "__main__":
    with R() as r:
        cases = [(name, rows) for name, sizes in SIZES.items() for rows in sizes if chosen(name)]
        record("losses", [race(r, *case) for case in cases])
