"""Fit random additive models in both mgcv and regress, and compare them.

Run ``python -m tools.differential_gam COUNT [SEED]`` with R on PATH. It exits 1 if our criterion
is ever worse than mgcv's, if only mgcv gives a fit, or if the same optimum has other answers.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import regress as rg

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
suppressMessages(library(mgcv)); folder <- commandArgs(TRUE)[1]
answers <- lapply(jsonlite::read_json(file.path(folder, "cases.json")), function(case) tryCatch({
  data <- read.csv(file.path(folder, case$file), stringsAsFactors = TRUE)
  if (!case$weighted) data$w <- 1
  family <- if (case$family == "negative.binomial") nb() else get(case$family)(case$link)
  fit <- suppressWarnings(gam(as.formula(case$formula), family, data, weights = w,
    method = case$method, select = case$select,
    control = gam.control(epsilon = 1e-11, newton = list(conv.tol = 1e-10))))
  at <- predict(fit, se.fit = TRUE); tests <- summary(fit)$s.table
  list(criterion = I(unname(fit$gcv.ubre)), edf = I(unname(tests[, 1])),
       p = I(unname(tests[, 4])), link = as.numeric(at$fit), se = as.numeric(at$se.fit),
       aic = I(AIC(fit)))
}, error = function(e) list(error = conditionMessage(e))))
jsonlite::write_json(answers, file.path(folder, "answers.json"),
                     digits = NA, auto_unbox = TRUE, na = "null")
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


def random_case(random, name):
    family, link, response = FAMILIES[random.integers(len(FAMILIES))]
    methods = ["REML", "REML", "ML", "GCV.Cp"][: 4 - (family == "negative.binomial")]
    return {
        "file": f"{name}.csv", "formula": f"{response} ~ {random.choice(TERMS)}", "family": family,
        "link": link, "method": str(random.choice(methods)), "select": bool(random.random() < 0.15),
        "weighted": bool(random.random() < 0.2 and response != "won"),
    }  # fmt: skip


def judge(case, data, answer):
    """Return an outcome, and any detail."""
    options = {name: case[name] for name in ("family", "link", "method", "select")}
    fails = "error" in answer or (case["link"] != "identity" and np.abs(answer["link"]).max() > 25)
    try:
        fit = rg.gam(case["formula"], data, weights="w" if case["weighted"] else None, **options)
    except rg.RegressError as error:
        return ("both fail", "") if fails else ("DISAGREE", str(error))
    if fails:
        return "only mgcv fails, or runs off to chances of 0 and 1", ""
    theirs = {name: np.array(each, float) for name, each in answer.items()}
    gap = fit.criterion - theirs["criterion"][0]
    if case["method"] == "GCV.Cp":  # to the scale of a log-likelihood
        gap *= fit.nobs / 2 / (1 if fit.dispersion == 1 else fit.criterion)
    if abs(gap) > 2e-3 and "fx" not in case["formula"]:  # whose scale adds a constant to REML
        return ("DISAGREE", f"ours is worse by {gap:.3g}") if gap > 0 else ("ours is better", "")
    ours, tests = fit.predict(type="link", se_fit=True), fit.summary().smooths
    logs = np.log10(np.maximum([tests["p-value"], theirs["p"]], 1e-3))
    errors = {  # each over what is allowed
        "edf": np.abs(tests["edf"] - theirs["edf"]).max() / 0.05,
        "fit": (np.abs(ours["fit"] - theirs["link"]) / theirs["se"]).max() / 0.03,
        "se": np.abs(ours["se.fit"] / theirs["se"] - 1).max() / 0.03,
        "aic": abs(fit.aic - theirs["aic"][0]) / 0.5,
        "p": np.ptp(logs, axis=0).max() / 0.1,
    }  # fmt: skip
    wrong = {name: round(float(error), 1) for name, error in errors.items() if error > 1}
    return ("DISAGREE", str(wrong)) if wrong else ("the same", "")


def main(count, seed=0):
    random, outcomes = np.random.default_rng(seed), Counter()
    cases = [(random_case(random, i), random_frame(random)) for i in range(count)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case, data in cases:
            data.to_csv(folder / case["file"], index=False)
        (folder / "cases.json").write_text(json.dumps([case for case, _ in cases]))
        (folder / "oracle.R").write_text(ORACLE)
        subprocess.run(["Rscript", folder / "oracle.R", folder], check=True)
        answers = json.loads((folder / "answers.json").read_text())
    warnings.simplefilter("ignore", rg.RegressWarning)
    for (case, data), answer in zip(cases, answers, strict=True):
        outcome, detail = judge(case, data, answer)
        outcomes[outcome] += 1
        if detail:
            print(*case.values(), len(data), detail)
    print(dict(outcomes))
    return int("DISAGREE" in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
