"""Time scores, folds and the bootstrap of a statistic, each with its fit, beside R.

Run ``python benchmarks/prediction.py [CASE ...]`` with R on PATH.
"""

import numpy as np
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import generalized

import regress as rg

ROWS = 10_000
RIGHT = "x0 + x1 + g0"
LM = f"lm(x2 ~ {RIGHT}, data)"
CHANCES = f"p <- predict(glm(y ~ {RIGHT}, binomial, data), data, type = 'response'); y <- data$y"
AUC = "pROC::auc(y, p, direction = '<', quiet = TRUE)"


def linear(data):
    return rg.lm(f"x2 ~ {RIGHT}", data)


def logistic(data):
    return rg.glm(f"y ~ {RIGHT}", data, family="binomial")


# Ours, the peer and its code, and how far the answers may differ.
CALLS = {
    "score, lm": (
        lambda data: linear(data).score(data).to_numpy()[0, :2],
        "stats",
        f"{{e <- data$x2 - predict({LM}, data); c(sqrt(mean(e^2)), mean(abs(e)))}}",
        1e-6,
    ),
    "score, glm": (
        lambda data: logistic(data).score(data).to_numpy()[0, :3],
        "pROC",
        f"{{{CHANCES}; c(-mean(dbinom(y, 1, p, log = TRUE)), mean((y - p)^2), {AUC})}}",
        1e-6,
    ),
    "confusion": (
        lambda data: logistic(data).confusion(data),
        "stats",
        f"{{{CHANCES}; c(t(table(p > 0.5, y)))}}",
        1e-6,
    ),
    "lump": (
        lambda data: rg.lm("x2 ~ x0 + lump(g1, min = 260)", data).rss,
        "stats",
        "{g <- data$g1; levels(g)[table(g) < 260] <- 'Other'; deviance(lm(x2 ~ x0 + g, data))}",
        1e-6,
    ),
    "bootstrap of R squared": (
        lambda data: linear(data).bootstrap(statistic=lambda m: m.r_squared, n=200, seed=0).se,
        "boot",
        f"sd(boot::boot(data, function(d, i) summary(lm(x2 ~ {RIGHT}, d[i, ]))$r.squared, 200)$t)",
        0.3,
    ),
}


def race(r):
    data = generalized("binomial", ROWS, 3, (4, 40))
    r.load(data)
    for name, (call, peer, code, tolerance) in CALLS.items():
        if chosen(case := f"{name} @ {ROWS:,}"):
            ours, theirs = timed(lambda _, call=call: call(data)), r.timed(code)
            check_agreement(case, np.ravel(ours.value), np.ravel(theirs.value), tolerance, 0)
            yield compared(case, ours, {peer: theirs})


if __name__ == "__main__":
    with R() as r:
        record("prediction", list(race(r)))
