"""Fit random mixed models in both lme4 and regress, and compare them.

Run ``python -m tools.differential_mixed COUNT [SEED [lmer|glmer]]`` with R on PATH. It exits 1 if
our criterion is ever worse than lme4's, if the same optimum has other answers, or if a refusal is
unfounded. R checks each excuse: it evaluates its own criterion at our estimates, and looks for the
dependence among the variances, or the separation, that we name.
"""

import sys

import numpy as np
import pandas as pd

import regress as rg
from tools.harness import FAULT, answers_of, fitted, judge_criteria, judge_errors, tally

FIXED = ["1", "x", "x + f", "x * f + between", "0 + f + z", "x + z + between + offset(z / 3)"]
RANDOM = [
    "(1 | a)", "(x | a)", "(x | a)", "(x || a)", "(0 + x | a)", "(x + z | a)", "(f | a)",
    "(0 + f | a)", "(1 | a/b)", "(1 | a/b/c)", "(x | a) + (1 | a:b)", "(1 | a) + (x | a:b)",
    "(1 | a) + (1 | item)", "(x | a) + (z | item)", "(1 | a/b) + (1 | item)",
    "(1 | a) + (1 | a:f) + (1 | a:b)", "(x + z || a) + (1 | item)",
]  # fmt: skip
SMALLER = [each for each in RANDOM if "f |" not in each and "x + z" not in each]  # lme4 is slow
FAMILIES = [
    *[("binomial", link, "won") for link in ("logit", "logit", "logit", "probit", "cloglog")],
    *[("binomial", link, "cbind(hits, misses)") for link in ("logit", "logit", "probit")],
    *[("poisson", "log", "count")] * 3, ("negative.binomial", "log", "spread"),
]  # fmt: skip
ORACLE = """
suppressMessages(library(lmerTest))
search <- list(rhoend = 1e-8, maxfun = 1e5)
fitted_by <- function(case, data, theta = NULL, ...) {
  formula <- as.formula(case$formula)
  if (is.null(case$family)) return(lmer(formula, data, REML = case$reml, weights = w, ...,
    control = lmerControl("bobyqa", optCtrl = search)))
  control <- glmerControl("bobyqa", tolPwrss = 1e-13, optCtrl = search)
  family <- if (is.null(theta)) get(case$family)(case$link) else MASS::negative.binomial(theta)
  glmer(formula, data, family, control, weights = w, nAGQ = case$quadrature, ...)
}
roots <- function(fit, variances, scale) unlist(Map(function(own, group) {
  factor_of <- function(name) sub("[.][0-9]+$", "", name)
  for (row in variances) if (factor_of(row$grp) == factor_of(group) && row$var1 %in% rownames(own)) {
    other <- if (row$var2 == "") row$var1 else row$var2
    own[row$var1, other] <- own[other, row$var1] <- row$vcov / scale
  }
  root <- t(chol(own + diag(1e-12 * diag(own) + 1e-30, nrow(own))))
  root[lower.tri(root, TRUE)]
}, VarCorr(fit), names(VarCorr(fit))), use.names = FALSE)
dependent <- function(fit, residual) {  # are the covariances' matrices so, once X is taken out?
  z <- qr.resid(qr(getME(fit, "X")), as.matrix(getME(fit, "Z"))); ends <- getME(fit, "Gp")
  parts <- if (residual) list(c(qr.resid(qr(getME(fit, "X")), diag(1 / weights(fit)))))
  for (t in seq_along(width <- lengths(getME(fit, "cnms")))) {
    column <- function(i) z[, seq(ends[t] + i, ends[t + 1], width[t])]
    for (i in 1:width[t]) for (j in 1:i)
      parts <- c(parts, list(c(tcrossprod(column(i), column(j)) + tcrossprod(column(j), column(i)))))
  }
  sizes <- svd(do.call(cbind, parts), 0, 0)$d
  min(sizes) < 1e-6 * max(sizes, 1)
}
answer <- function(case, data) {
  ours <- case$ours
  theta <- if (identical(case$family, "negative.binomial")) min(ours$theta, 1e7)
  table <- try({fit <- fitted_by(case, data, theta); coef(summary(fit))}, silent = TRUE)
  if (inherits(table, "try-error")) return(list(error = conditionMessage(attr(table, "condition"))))
  found <- list(criterion = -2 * c(logLik(fit)), coef = table[, 1], se = table[, 2], sigma = sigma(fit),
                df = table[, 3], linear = predict(fit), singular = isSingular(fit))
  if (is.null(ours)) return(c(found, separated = max(abs(found$linear)) > 12,
    exact = qr(cbind(getME(fit, "X"), as.matrix(getME(fit, "Z"))))$rank == nobs(fit),
    dependent = dependent(fit, !identical(case$family, "poisson") && !grepl("cbind", case$formula))))
  criterion <- fitted_by(case, data, theta, devFunOnly = TRUE)
  at <- c(roots(fit, ours$variances, ours$scale), if (isGLMM(fit)) unlist(ours$coef))
  steps <- replace(0 * at + 5e-3, seq_along(at) <= length(getME(fit, "theta")) & abs(at) < 0.1, 1e-3)
  if (isGLMM(fit) && !ours$singular)  # lme4's own differences of its criterion can be far out
    found$se <- tail(sqrt(diag(2 * solve(optimHess(at, criterion, control = list(ndeps = steps))))), nrow(table))
  c(found, at_ours = criterion(at), at_theirs = criterion(c(getME(fit, "theta"), if (isGLMM(fit)) fixef(fit))))
}
"""  # noqa: E501


def random_frame(random, largest=10):
    """Draw few groups of uneven sizes, whose variances are often zero or large."""
    n, count = random.choice([30, 60, 150, 400]), random.choice([3, 5, 8, 20])
    a = random.choice(count, n, p=random.dirichlet(np.full(count, 2)))
    b, c, f = random.integers([[3], [2], [3]], size=(3, n))
    item, (x, z) = random.integers(random.choice([4, 12]), size=n), random.normal(size=(2, n))
    x += random.choice([0, 3])
    w, sizes = (
        random.uniform(0.3, 3, n),
        random.choice([0, 0.3, 1, largest], 7, p=[0.3, 0.3, 0.3, 0.1]),
    )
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


def random_counts(random):
    """Draw the same, with counts whose linear predictor is half its response."""
    data = random_frame(random, largest=3)
    eta, n = (data.y - data.y.mean()) / 2, len(data)
    trials, rate = random.integers(1, 10, n), np.exp(1 + eta / 2)
    hits = random.binomial(trials, 1 / (1 + np.exp(-eta)))
    return data.assign(
        won=(random.logistic(size=n) < eta) * 1, hits=hits, misses=trials - hits,
        count=random.poisson(rate), spread=random.poisson(rate * random.gamma(4, 1 / 4, n)),
        w=np.ceil(data.w),
    )  # fmt: skip


def random_lmer(random):
    formula = f"y ~ {random.choice(FIXED)} + {random.choice(RANDOM)}"
    reml, weighted = bool(random.random() < 0.7), bool(random.random() < 0.25)
    return {"formula": formula, "reml": reml, "weighted": weighted}, random_frame(random)


def random_glmer(random):
    family, link, response = FAMILIES[random.integers(len(FAMILIES))]
    points = int(random.choice([1] * 5 + [3, 11]))
    terms = random.choice(SMALLER if points == 1 else ["(1 | a)", "(0 + x | a)"])
    # With weights, lme4's negative binomial is not its own fit to repeated rows. Ours is.
    return {
        "formula": f"{response} ~ {random.choice(FIXED)} + {terms}", "family": family, "link": link,
        "quadrature": points, "weighted": bool(random.random() < 0.25) and response != "spread",
    }, random_counts(random)  # fmt: skip


def estimates(fit):
    """Return what R needs to evaluate its criterion where we ended. It holds any theta there."""
    if isinstance(fit, str):
        return None
    variances = fit.variances.drop(columns="sdcor").astype(object).fillna("").to_dict("records")
    found = {"coef": fit.coef.dropna().tolist(), "variances": variances}
    if isinstance(fit, rg.MixedModel):
        return found | {"scale": fit.sigma**2}
    return found | {"scale": 1, "singular": fit.is_singular, "theta": min(fit.theta or 0, 1e300)}


def judge(case, fit, answer):
    """Return an outcome, and any detail."""
    if "uncaught" in answer:
        return FAULT, f"R could not check ours: {answer['error'][:100]}"
    if "error" in answer:
        return "both fail" if isinstance(fit, str) else "only lme4 fails", answer["error"][:70]
    if isinstance(fit, str):
        if "separated" in fit and answer["separated"]:
            return "lme4 runs off where the data are separated", ""
        if "rows exactly" in fit and answer["exact"] and answer["sigma"] < 0.05:
            return "lme4 runs off where the effects fit every row", ""
        if (
            any(words in fit for words in ("be told", "identify", "already"))
            and answer["dependent"]
        ):
            return "lme4 fits what is not identified", ""
        return FAULT, fit[:120]
    theirs = {name: np.array(each, float) for name, each in answer.items()}
    linear, gap = "family" not in case, theirs["at_ours"] - theirs["at_theirs"]
    slack = 1e-6 if linear else 1e-3  # lme4 takes its determinant one step before the modes
    apart = -2 * fit.loglik - theirs["at_ours"]
    if case.get("quadrature", 1) == 1 and abs(apart) > 10 * slack:  # else it drops a constant
        return FAULT, f"at our estimates, the criteria differ by {apart:.3g}"
    if abs(gap) > slack:
        return judge_criteria(gap)
    ours, allowed = fit.summary().coefficients, 1e-3 if linear else 2e-2
    # lme4's errors hold theta fixed, and on a boundary they hold the variances fixed too.
    alike = linear or not (fit.is_singular or fit.theta)
    moved = np.abs(fit.predict(type="link") - theirs["linear"]).max() / theirs["sigma"]
    return judge_errors({
        "coef": (np.abs(ours["Estimate"] - theirs["coef"]) / theirs["se"]).max() / allowed,
        "se": np.abs(ours["Std. Error"] / theirs["se"] - 1).max() / allowed * alike,
        "df": np.abs(ours["df"] / theirs["df"] - 1).max() / 2e-2 if linear else 0,
        "fit": moved / 3 / allowed,
        "singular": 2 * (theirs["singular"] > fit.is_singular),
    })  # fmt: skip


def judged(name, count, seed):
    random, draw = np.random.default_rng(seed), {"lmer": random_lmer, "glmer": random_glmer}[name]
    cases, frames = zip(*(draw(random) for _ in range(count)), strict=True)
    fits = [fitted(getattr(rg, name), *pair) for pair in zip(cases, frames, strict=True)]
    asked = [case | {"ours": estimates(fit)} for case, fit in zip(cases, fits, strict=True)]
    for i, answer in enumerate(answers_of(ORACLE, asked, frames)):
        yield f"[{i}] {cases[i]}", *judge(cases[i], fits[i], answer)


def main(count, seed=0, *names):
    names = names or ("lmer", "glmer")
    return max(tally(name, judged(name, int(count), int(seed))) for name in names)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
