"""Fit random additive models in both mgcv and regress, and compare them.

Run ``python -m tools.differential_gam COUNT [SEED]`` with R on PATH. It exits 1 if our criterion
is ever worse than mgcv's, if only mgcv gives a fit, or if the same optimum has other answers.
mgcv checks each excuse: it fits again with our smoothing parameters, and must then agree.
"""

import sys

import numpy as np
import pandas as pd

import regress as rg
from tools.harness import FAULT, answers_of, fitted, judge_criteria, judge_errors, tally

SLACK = 2e-3  # of a log-likelihood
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
refit <- function(case, data, sp = NULL) {
  family <- if (case$family == "negative.binomial") nb() else get(case$family)(case$link)
  gam(as.formula(case$formula), family, data, weights = w,
    method = case$method, select = case$select, sp = sp,
    control = gam.control(epsilon = 1e-11, newton = list(conv.tol = 1e-10)))
}
described <- function(fit) {
  at <- predict(fit, se.fit = TRUE); tests <- summary(fit)$s.table
  list(criterion = fit$gcv.ubre, edf = I(tests[, 1]), p = I(tests[, 4]),
       link = as.numeric(at$fit), se = as.numeric(at$se.fit), aic = AIC(fit))
}
answer <- function(case, data) {
  fit <- refit(case, data)
  if (is.null(case$sizes)) return(described(fit))
  units <- unlist(lapply(fit$smooth, function(term) {
    gram <- crossprod(model.matrix(fit)[, term$first.para:term$last.para])
    lapply(term$S, function(penalty) sum(diag(solve(gram, penalty, tol = 0))))
  }))
  most <- if (case$method == "GCV.Cp") 1e11 else Inf  # beyond it, that solver drops columns
  sp <- pmin(unlist(case$sizes), most) / units
  c(described(fit), at_ours = described(refit(case, data, sp)))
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


def penalty_sizes(fit):
    """Return tr((X'X)^-1 sp S) for each penalty: unlike sp, it is the same in every basis."""
    matrix = fit.model_matrix().to_numpy()
    units = [
        np.sum((root @ np.linalg.pinv(matrix[:, term.columns])) ** 2)
        for term in fit._fit.layout.terms
        for root in term.penalties
    ]
    return (fit.smoothing_parameters * units).tolist()


def judge(case, fit, answer):
    """Return an outcome, and any detail."""
    fails = "error" in answer or (case["link"] != "identity" and np.abs(answer["link"]).max() > 25)
    if isinstance(fit, str):
        return ("both fail", "") if fails else (FAULT, fit)
    if fails:
        return "only mgcv fails, or runs off to chances of 0 and 1", ""
    theirs = {name: np.array(each, float) for name, each in answer.items()}
    at_ours = {name: theirs[f"at_ours.{name}"] for name in theirs if "." not in name}
    gap, errors = _gap(case, fit, at_ours["criterion"], theirs["criterion"]), _errors(fit, theirs)
    # The scale of a smooth with no penalty adds a constant to REML.
    apart = 0 if "fx" in case["formula"] else _gap(case, fit, fit.criterion, at_ours["criterion"])
    if abs(apart) > SLACK:
        return FAULT, f"at our smoothing parameters, the criteria differ by {apart:.3g}"
    # Given its smoothing parameters, mgcv leaves their uncertainty out of the AIC.
    if (verdict := judge_errors(_errors(fit, at_ours) | {"aic": 0}))[0] == FAULT:
        return FAULT, f"at our smoothing parameters: {verdict[1]}"
    if abs(gap) > SLACK:
        return judge_criteria(gap)
    # The test of a smooth that has shrunk away is 0 / 0: it rests on the ratios of its penalties.
    gone = np.maximum(theirs["edf"], at_ours["edf"]) < 1e-3
    if errors["p"] > 1:
        theirs["p"] = np.where(gone, at_ours["p"], theirs["p"])
        if judge_errors(_errors(fit, theirs))[0] != FAULT:
            return "the same, but for the test of a smooth that has shrunk away", ""
    # Where the criterion is flat, a slightly lower one can lie at visibly other curves.
    is_lower = gap < -SLACK / 10 and judge_errors(errors)[0] == FAULT
    return judge_criteria(gap) if is_lower else judge_errors(errors)


def _gap(case, fit, first, second):
    """Return the difference of two criteria, on the scale of a log-likelihood."""
    if case["method"] != "GCV.Cp":
        return first - second
    return (first - second) * fit.nobs / 2 / (1 if fit.dispersion == 1 else fit.criterion)


def _errors(fit, theirs):
    """Return each difference from mgcv, over what is allowed."""
    ours, tests = fit.predict(type="link", se_fit=True), fit.summary().smooths
    logs = np.log10(np.maximum([tests["p-value"], theirs["p"]], 1e-3))
    return {
        "edf": np.abs(tests["edf"] - theirs["edf"]).max() / 0.05,
        "fit": (np.abs(ours["fit"] - theirs["link"]) / theirs["se"]).max() / 0.03,
        "se": np.abs(ours["se.fit"] / theirs["se"] - 1).max() / 0.03,
        "aic": abs(fit.aic - theirs["aic"]) / 0.5,
        "p": np.ptp(logs, axis=0).max() / 0.1,
    }


def judged(count, seed):
    random = np.random.default_rng(seed)
    drawn = [(random_case(random), random_frame(random)) for _ in range(count)]
    cases, frames = zip(*drawn, strict=True)
    fits = [fitted(rg.gam, case, frame) for case, frame in drawn]
    asked = [
        case if isinstance(fit, str) else case | {"sizes": penalty_sizes(fit)}
        for case, fit in zip(cases, fits, strict=True)
    ]
    for i, answer in enumerate(answers_of(ORACLE, asked, frames)):
        yield f"[{i}] {cases[i]}", *judge(cases[i], fits[i], answer)


def main(count, seed=0):
    return tally("gam", judged(count, seed))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
