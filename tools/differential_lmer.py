"""Fit random mixed models in both lmerTest and regress, and compare them.

Run ``python -m tools.differential_lmer COUNT [SEED]`` with R on PATH. It exits 1 if our criterion
is ever worse than lme4's, if only lme4 gives a fit, or if the same optimum has other answers.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import regress as rg

FIXED = ["1", "x", "x + f", "x * f + between", "0 + f + z", "x + z + between + offset(z / 3)"]
RANDOM = [
    "(1 | a)", "(x | a)", "(x | a)", "(x || a)", "(0 + x | a)", "(x + z | a)", "(f | a)",
    "(0 + f | a)", "(1 | a/b)", "(1 | a/b/c)", "(x | a) + (1 | a:b)", "(1 | a) + (x | a:b)",
    "(1 | a) + (1 | item)", "(x | a) + (z | item)", "(1 | a/b) + (1 | item)",
    "(1 | a) + (1 | a:f) + (1 | a:b)", "(x + z || a) + (1 | item)",
]  # fmt: skip
ORACLE = """
suppressMessages(library(lmerTest)); folder <- commandArgs(TRUE)[1]
tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-9, maxfun = 1e5))
answers <- lapply(jsonlite::read_json(file.path(folder, "cases.json")), function(case) tryCatch({
  data <- read.csv(file.path(folder, case$file), stringsAsFactors = TRUE)
  if (!case$weighted) data$w <- 1
  fit <- suppressMessages(suppressWarnings(
    lmer(as.formula(case$formula), data, REML = case$reml, weights = w, control = tight)))
  table <- coef(summary(fit))
  list(criterion = I(-2 * as.numeric(logLik(fit))), singular = I(isSingular(fit)),
       coef = I(unname(table[, 1])), se = I(unname(table[, 2])), df = I(unname(table[, 3])),
       fitted = unname(fitted(fit)), sigma = I(sigma(fit)))
}, error = function(e) list(error = conditionMessage(e))))
jsonlite::write_json(answers, file.path(folder, "answers.json"),
                     digits = NA, auto_unbox = TRUE, na = "null")
"""


def random_frame(random):
    """Draw few groups of uneven sizes, whose variances are often zero or large."""
    n, count = random.choice([30, 60, 150, 400]), random.choice([3, 5, 8, 20])
    a = random.choice(count, n, p=random.dirichlet(np.full(count, 2)))
    b, c, f = random.integers([[3], [2], [3]], size=(3, n))
    item, (x, z) = random.integers(random.choice([4, 12]), size=n), random.normal(size=(2, n))
    x += random.choice([0, 3])
    w, sizes = random.uniform(0.3, 3, n), random.choice([0, 0.3, 1, 10], 7, p=[0.3, 0.3, 0.3, 0.1])
    effects = random.normal(size=(7, 120))
    parts = [
        effects[0, a], effects[1, a] * x, effects[2, a * 3 + b], effects[3, a * 6 + b * 2 + c],
        effects[4, item], effects[5, a * 3 + f], effects[6, item] * z,
    ]  # fmt: skip
    return pd.DataFrame({
        "y": x + sizes @ parts + random.normal(size=n), "x": x, "z": z, "a": a, "b": b, "c": c,
        "item": item, "f": np.array(list("uvw"))[f], "w": w,
        "between": random.normal(size=count)[a],
    })  # fmt: skip


def random_case(random, name):
    return {
        "file": f"{name}.csv", "formula": f"y ~ {random.choice(FIXED)} + {random.choice(RANDOM)}",
        "reml": bool(random.random() < 0.7), "weighted": bool(random.random() < 0.25),
    }  # fmt: skip


def judge(case, data, answer):
    """Return an outcome, and any detail."""
    try:
        fit = rg.lmer(
            case["formula"], data, reml=case["reml"], weights="w" if case["weighted"] else None
        )
    except rg.RegressError as error:
        if "error" in answer or answer["sigma"][0] < 0.01:
            return "both fail, or find no residual variance", ""
        unknown = any(
            words in str(error) for words in ("cannot be told", "identify", "already fit")
        )
        return "only lme4 fits what is not identified" if unknown else "DISAGREE", str(error)[:90]
    if "error" in answer:
        return "only lme4 fails", ""
    theirs = {name: np.array(each, float) for name, each in answer.items()}
    gap = -2 * fit.loglik - theirs["criterion"][0]
    if abs(gap) > 1e-6:
        return ("DISAGREE", f"ours is worse by {gap:.3g}") if gap > 0 else ("ours is better", "")
    ours = fit.summary().coefficients
    errors = {  # each over what is allowed
        "coef": (np.abs(ours["Estimate"] - theirs["coef"]) / theirs["se"]).max() / 1e-3,
        "se": np.abs(ours["Std. Error"] / theirs["se"] - 1).max() / 1e-3,
        "df": np.abs(ours["df"] / theirs["df"] - 1).max() / 2e-2,
        "fitted": np.abs(fit.fitted - theirs["fitted"]).max() / theirs["sigma"][0] / 3e-3,
        "singular": 2 * (theirs["singular"][0] > fit.is_singular),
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
    for (case, data), answer in zip(cases, answers, strict=True):
        outcome, detail = judge(case, data, answer)
        outcomes[outcome] += 1
        if detail:
            print(*case.values(), len(data), detail)
    print(dict(outcomes))
    return int("DISAGREE" in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
