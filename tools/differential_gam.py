"""Fit random additive models in both mgcv and regress, and compare them.

Run ``python -m tools.differential_gam COUNT [SEED]`` with R on PATH. It exits 1 if our criterion
is ever worse than mgcv's, if only mgcv gives a fit, or if the same optimum has other answers.
"""

import sys

import numpy as np
import pandas as pd

import regress as rg
from tools.harness import FAULT, answers_of, fitted, judge_criteria, judge_errors, tally

FAMILIES = [
    *[("gaussian", "identity", "y")] * 6,
    *[("binomial", link, "won") for link in ("logit", "logit", "logit", "probit", "cloglog")],
    ("binomial", "logit", "cbind(hits, misses)"), ("quasibinomial", "logit", "cbind(hits, misses)"),
    *[(family, "log", "count") for family in ("poisson", "quasipoisson", "negative.binomial")],
    ("Gamma", "log", "size"), ("Gamma", "inverse", "size"), ("gaussian", "log", "size"),
    ("inverse.gaussian", "log", "size"), ("poisson", "sqrt", "I(count + 3)"),
]  # fmt: skip
TERMS = [
    "s(x)", "s(x) + s(z)", "s(x) + s(z) + s(u) + g", "z + s(x, k = 20)",
    "s(x, bs = 'cr') + s(u, bs = 'ps')",
    "s(z, bs = 'cc') + s(u)", "g + s(x, by = g)", "s(x) + s(z, by = u)", "s(x, z)", "te(x, z) + u",
    "s(x) + s(z) + ti(x, z)", "s(x) + s(id, bs = 're')",
    "s(x, k = 5, fx = TRUE) + s(z) + offset(u / 10)",
    "s(x) + s(id, u, bs = 're')", "te(x, u, bs = c('tp', 'ps'), k = c(4, 5))",
]  # fmt: skip
ORACLE = """
suppressMessages(library(mgcv))
answer <- function(case, data) {
  family <- if (case$family == "negative.binomial") nb() else get(case$family)(case$link)
  fit <- gam(as.formula(case$formula), family, data, weights = w,
    method = case$method, select = case$select,
    control = gam.control(epsilon = 1e-11, newton = list(conv.tol = 1e-10)))
  at <- predict(fit, se.fit = TRUE); tests <- summary(fit)$s.table
  list(criterion = fit$gcv.ubre, edf = I(tests[, 1]), p = I(tests[, 4]),
       link = as.numeric(at$fit), se = as.numeric(at$se.fit), aic = AIC(fit))
}
"""


def random_frame(random):
    n = random.choice([80, 200, 500])
    x, z, u = random.exponential(size=n).round(2), random.random(n), random.normal(size=n)
    g, group = random.integers(3, size=n), random.integers(12, size=n)
    sizes = random.choice([0, 0.3, 1], 4)
    eta = sizes @ [np.sin(2 * x), np.cos(6.3 * z), u * z / 2, random.normal(size=12)[group] / 2]
    trials, chance = random.integers(1, 10, n), 1 / (1 + np.exp(-eta))
    hits = random.binomial(trials, chance)
    return pd.DataFrame({
        "x": x, "z": z, "u": u, "g": np.array(list("abc"))[g], "id": [f"i{i:02}" for i in group],
        "y": eta + g + random.normal(size=n), "won": (random.random(n) < chance) * 1, "hits": hits,
        "misses": trials - hits,
        "count": random.poisson(np.exp(1 + eta / 2) * random.gamma(6, 1 / 6, n)),
        "size": random.gamma(8, np.exp(eta / 4)), "w": random.integers(1, 4, n),
    })  # fmt: skip


def random_case(random):
    family, link, response = FAMILIES[random.integers(len(FAMILIES))]
    methods = ["REML", "REML", "ML", "GCV.Cp"][: 4 - (family == "negative.binomial")]
    return {
        "formula": f"{response} ~ {random.choice(TERMS)}", "family": family,
        "link": link, "method": str(random.choice(methods)), "select": bool(random.random() < 0.15),
        "weighted": bool(random.random() < 0.2 and response != "won"),
    }  # fmt: skip


def judge(case, fit, answer):
    """Return an outcome, and any detail."""
    fails = "error" in answer or (case["link"] != "identity" and np.abs(answer["link"]).max() > 25)
    if isinstance(fit, str):
        return ("both fail", "") if fails else (FAULT, fit)
    if fails:
        return "only mgcv fails, or runs off to chances of 0 and 1", ""
    theirs = {name: np.array(each, float) for name, each in answer.items()}
    gap = fit.criterion - theirs["criterion"]
    if case["method"] == "GCV.Cp":  # to the scale of a log-likelihood
        gap *= fit.nobs / 2 / (1 if fit.dispersion == 1 else fit.criterion)
    if abs(gap) > 2e-3 and "fx" not in case["formula"]:  # whose scale adds a constant to REML
        return judge_criteria(gap)
    ours, tests = fit.predict(type="link", se_fit=True), fit.summary().smooths
    logs = np.log10(np.maximum([tests["p-value"], theirs["p"]], 1e-3))
    return judge_errors({
        "edf": np.abs(tests["edf"] - theirs["edf"]).max() / 0.05,
        "fit": (np.abs(ours["fit"] - theirs["link"]) / theirs["se"]).max() / 0.03,
        "se": np.abs(ours["se.fit"] / theirs["se"] - 1).max() / 0.03,
        "aic": abs(fit.aic - theirs["aic"]) / 0.5,
        "p": np.ptp(logs, axis=0).max() / 0.1,
    })  # fmt: skip


def judged(count, seed):
    random = np.random.default_rng(seed)
    drawn = [(random_case(random), random_frame(random)) for _ in range(count)]
    cases, frames = zip(*drawn, strict=True)
    for i, answer in enumerate(answers_of(ORACLE, cases, frames)):
        yield f"[{i}] {cases[i]}", *judge(cases[i], fitted(rg.gam, cases[i], frames[i]), answer)


def main(count, seed=0):
    return tally("gam", judged(count, seed))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
