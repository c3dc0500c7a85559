"""Time Sun and Abraham's effects by period, with clustered errors, beside fixest.

Run ``python benchmarks/events.py [CASE ...]`` with R on PATH.
"""

import numpy as np
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import panel

import regress as rg

CASES = {"sunab, small": 5000, "sunab": 10**6}
FORMULA = "y ~ x0 + sunab(cohort, year) | worker + year"


def staggered(rows):
    """Ten years, eight cohorts whose effects grow, and a fifth of the workers never treated."""
    data = panel(rows)
    cohort = np.array([*range(2, 10), 10_000, 10_000])[data.worker % 10]
    return data.assign(cohort=cohort, y=data.y + np.maximum(data.year - cohort + 1, 0) / 4)


def with_regress(data):
    return rg.lm(FORMULA, data, vcov=rg.cluster("worker")).treatment_effects(by="period")


def race(r, case, rows):
    data = staggered(rows)
    r.load(data)
    ours = timed(lambda _: with_regress(data))
    fixest = r.timed(f"coeftable(feols({FORMULA}, data, cluster = ~worker))[-1, 1:2]")
    check_agreement(f"{case}: fixest", ours.value.iloc[:, :2], fixest.value, 1e-4)
    return compared(case, ours, {"fixest": fixest})


if __name__ == "__main__":
    with R() as r:
        record("events", [race(r, case, rows) for case, rows in CASES.items() if chosen(case)])
