"""Measure each estimator's time and memory at its usual size, and at ten times the rows.

Run ``python benchmarks/growth.py [CASE ...]``. It needs 8 GB of memory, and no peers.
"""

from functools import partial

from timing import chosen, peak_megabytes, record, timed
from workloads import WORKLOADS, classes, curved, generalized, panel, repeated, sparse_signal

import regress as rg


def least_squares(name, rows):
    return WORKLOADS[name]._replace(rows=rows).data()


def absorbing(factors, function=rg.lm, **options):
    return partial(function, f"y ~ x0 + x1 + x2 | {factors}", vcov=rg.cluster("worker"), **options)


def lasso(data, family="gaussian"):
    return rg.lasso("y ~ .", data, family=family).best(seed=0)


# For each case: its usual rows, the data for a number of rows, and the fit.
CASES = {
    "tall": (10**6, partial(least_squares, "tall"), partial(rg.lm, "y ~ .")),
    "levels": (200_000, partial(least_squares, "levels"), partial(rg.lm, "y ~ .")),
    "ivreg": (10**6, partial(least_squares, "tall"), partial(rg.ivreg, "y ~ x0 + x1 | x1 + I(x0 + x2)")),
    "glm, tall": (10**6, partial(generalized, "binomial", numeric=20), partial(rg.glm, "y ~ .", family="binomial")),
    "glm, levels": (200_000, partial(generalized, "poisson", numeric=5, levels=(100, 20)), partial(rg.glm, "y ~ .", family="poisson")),
    "absorbed, two-way": (10**6, panel, absorbing("worker + year")),
    "absorbed, three-way": (10**6, panel, absorbing("worker + year + firm")),
    "absorbed, hard": (10**6, partial(panel, hard=True), absorbing("worker + year + firm")),
    "absorbed, Poisson": (10**6, partial(panel, counts=True), absorbing("worker + year", rg.glm, family="poisson")),
    "lasso, tall": (100_000, partial(sparse_signal, "gaussian", numeric=200), lasso),
    "lasso, logistic": (20_000, partial(sparse_signal, "binomial", numeric=50), partial(lasso, family="binomial")),
    "lmer": (10**6, lambda rows: repeated("gaussian", rows, rows // 20), partial(rg.lmer, "y ~ x0 + x1 + x2 + (x0 | subject)")),
    "glmer": (20_000, lambda rows: repeated("binomial", rows, rows // 20), partial(rg.glmer, "y ~ x0 + x1 + x2 + (x0 | subject)", family="binomial")),
    "gam": (10**6, partial(curved, "gaussian", count=4), partial(rg.gam, "y ~ s(x0) + s(x1) + s(x2) + s(x3)")),
    "loess": (100_000, partial(curved, "gaussian", count=1), partial(rg.loess, "y ~ x0")),
    "multinom": (200_000, partial(classes, numeric=10, levels=5), partial(rg.multinom, "y ~ .")),
    "polr": (200_000, partial(classes, numeric=10, levels=5), partial(rg.polr, "y ~ .")),
    "rlm": (200_000, partial(sparse_signal, "gaussian", numeric=10), partial(rg.rlm, "y ~ .")),
    "rq": (200_000, partial(sparse_signal, "gaussian", numeric=10), partial(rg.rq, "y ~ .")),
    "absorbed, slopes": (10**6, panel, absorbing("worker[year] + year")),
}  # fmt: skip


def measured(data, fit):
    return 1000 * timed(lambda _: fit(data)).seconds, peak_megabytes(lambda: fit(data))


def growth(case, rows, make, fit):
    data = make(rows)
    (ms, peak), (more_ms, more_peak) = measured(data, fit), measured(make(10 * rows), fit)
    return {
        "case": case,
        "data MB": data.memory_usage().sum() / 1e6,
        "ms": ms,
        "peak MB": peak,
        "ms at 10×": more_ms,
        "peak MB at 10×": more_peak,
    }


if __name__ == "__main__":
    record("growth", [growth(case, *own) for case, own in CASES.items() if chosen(case)], show=True)
