"""Fit random generalized linear models in both R and regress, and compare them.

Run ``python -m tools.differential_glm COUNT [SEED]`` with R on PATH. It exits 1 on any
disagreement.

Every fit must first pass a check that needs no fit from R: a linear program says which rows are
separated, and on the others the estimates must give the deviance and a score of zero. Only then may
a difference from R be excused.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

import regress as rg
from tests.reference.oracle import Case, difference, numbers
from tools import differential
from tools.harness import FAULT
from tools.likelihood import CHANCES, Likelihood, flaw, independent_columns

FAMILIES = [
    *[("binomial", link, response) for link in ("logit", "logit", "probit", "cloglog", "cauchit") for response in ("won", "said", "cbind(hits, misses)")],
    *[("poisson", link, "count") for link in ("log", "log", "log", "log", "sqrt", "identity")],
    *[("quasipoisson", "log", "count"), ("quasibinomial", "logit", "cbind(hits, misses)")] * 2,
    *[(family, link, "size") for family in ("Gamma", "gaussian") for link in ("log", "inverse", "identity")],
    *[("inverse.gaussian", link, "size") for link in ("1/mu^2", "log")],
]  # fmt: skip
RESPONSES = {
    "said": ("won", "1"),
    "cbind(hits, misses)": ("hits / (hits + misses)", "hits + misses"),
}
SHAPES = [shape for shape in differential.SHAPES if "." not in shape and "^3" not in shape]
STATE, TIGHT, TIGHT_STATE = "how R ended", "the estimates, fully converged", "how that ended"
MATRIX = "np.cos(fit.model_matrix().index.to_numpy() + 1) @ fit.model_matrix()"
QUESTIONS = {
    MATRIX: "{ x <- model.matrix(terms(frame), frame); colSums(cos(as.integer(rownames(x))) * x) }",
    STATE: "state(fit)",
    TIGHT_STATE: "state(tight)",
    TIGHT: "coef(tight)",
    "fit.coef": "coef(fit)",
    "fit": "shown(fit)",
    "fit.summary()": "shown(summary(fit))",
    "fit.summary().coefficients.iloc[:, :2]": "coef(summary(fit))[, 1:2, drop = FALSE]",
    "fit.anova().table['Resid. Dev']": "converged(anova(tight)[['Resid. Dev']])",
    "fit.drop1().table['Deviance']": "converged(drop1(tight)$Deviance)",
    "[fit.null_deviance, fit.dispersion, fit.nobs]": "c(fit$null.deviance, summary(fit)$dispersion, nobs(fit))",
    "fit.pearson_residuals": "ordered_rows(residuals(fit, 'pearson'))",
    "fit.hatvalues()": "ordered_rows(hatvalues(fit))",
    "fit.predict(se_fit=True)['se.fit'][fit.hatvalues().index]": "ordered_rows(setNames(predict(fit, type = 'response', se.fit = TRUE)$se.fit, names(fitted(fit)))[weights(fit) > 0])",
}  # fmt: skip
PRELUDE = f"{differential.PRELUDE}state <- function(m) c(deviance(m), m$converged && !m$boundary, m$rank, m$iter); converged <- function(x) withCallingHandlers({{ stopifnot(deviance(tight) < deviance(fit) + 1e-6); unname(x) }}, warning = function(w) if (grepl('converge|diverge', w$message)) stop(w$message)); "
CAPPED = "departure: R keeps chances off 0 and 1"
SHAKE = "data$z <- data$z * (1 + 1e-11 * sin(seq_along(data$z)^2)); data <- data[nrow(data):1, ]; "


class Ending(NamedTuple):
    """How one of R's fits ended."""

    deviance: float = np.inf
    converged: float = False
    rank: float = 0
    iterations: float = 0
    error: str = ""


def random_frame(random):
    data = differential.random_frame(random, sizes=[30, 80, 250, 250, 600])
    n, signal = len(data), 0.3 * (data.x.fillna(5) - 5) + 0.01 * data.z * (data.b == "hi")
    eta = random.choice([0.5, 1, 3]) * signal + random.choice([-2, 0, 0])
    trials, chance = random.integers(1, 20, n), 1 / (1 + np.exp(-eta))
    won, hits = random.random(n) < chance, random.binomial(trials, chance)
    return data.assign(
        won=won * 1, said=pd.Categorical.from_codes(won * 1, ["no", "yes"]), hits=hits, misses=trials - hits,
        count=random.poisson(np.exp(signal / 2 + random.choice([-1, 1, 4]))),
        size=random.gamma(8, np.exp(signal / 3)), times=random.integers(0, 4, n),
    )  # fmt: skip


def random_case(random, name):
    family, link, response = FAMILIES[random.integers(len(FAMILIES))]
    parts = differential.random_variables(random)
    ending = random.choice(["", "", "", "", " - 1", " + offset(w/50)"])
    formula = f"{response} ~ {random.choice(SHAPES).format(*parts)}{ending}"
    # A listed departure: with a weight of zero, R's Gaussian AIC is infinite.
    weights = random.choice([None, None, None, "k", "k" if family == "gaussian" else "times"])
    return case_of(name, formula, family, link, weights)


def case_of(name, formula, family, link, weights=None):
    """Return the code for a model in both languages. R's fits fail, if at all, when first used."""
    model = f"glm({formula}, {family}('{link}'), data, weights = {weights or 'NULL'}"
    response = formula.partition(" ~")[0]
    y, trials = RESPONSES.get(response, (response, "1"))
    columns = f"y = {y}; weights = ({trials}) * {weights or 1}; offset = {'w / 50' if 'offset' in formula else 0}"
    setup = (
        f"fit = rg.glm({formula!r}, data, family={family!r}, link={link!r}, weights={weights!r}, "
        f"hierarchy='off', contrasts={differential.PAIR})\n"
        f"rows = data.eval({columns.replace('; ', chr(10))!r})",
        f"{PRELUDE}frame <- {model}, method = 'model.frame'); delayedAssign('fit', {model})); "
        f"delayedAssign('tight', {model}, epsilon = 1e-12, maxit = 100))",
    )
    return Case(name, setup, QUESTIONS)


def judge(case, data, answers, shaken):
    """Yield an outcome, and any detail, for each question."""
    scope = {"rg": rg, "np": np, "data": data}
    state, tight = (_ending(answers[key]) for key in (STATE, TIGHT_STATE))
    if unknown := [each.error for each in (state, tight) if each.error and not differential.FAILURES.search(each.error)]:  # fmt: skip
        yield FAULT, f"R cannot be asked: {unknown[0]}"
        return
    try:
        exec(case.setup[0], scope)
    except rg.RegressError as error:
        fits = state.converged or tight.converged
        yield (FAULT, f"only regress refuses: {error}") if fits else ("both fail", "")
        return
    fit = scope["fit"]
    likelihood, eta = _likelihood(fit, scope["rows"])
    # At a tight epsilon R can miss an aliased column, and fit its rounding errors.
    tight = tight if tight.rank <= fit.rank else Ending()
    if wrong := _other_matrix(scope, answers[MATRIX]) or flaw(fit, likelihood, eta):
        yield FAULT, wrong
    elif fit.deviance > (least := min(state.deviance, tight.deviance)) * (1 + 1e-5) + 1e-5:
        if _is_capped(fit, likelihood, [answers["fit.coef"], answers[TIGHT]]):
            yield CAPPED, ""
        else:
            yield FAULT, f"R reaches a lower deviance: {least}, not {fit.deviance}"
    elif np.isinf(eta).any():
        yield _separated(fit, tight, answers[TIGHT])
    elif excuse := _excuse(fit, likelihood, eta, state, answers):
        yield excuse, ""
    else:
        asked = {key: answers[key] for key in answers.keys() - {MATRIX, STATE, TIGHT, TIGHT_STATE}}
        yield from differential.compared(scope, asked, shaken, 1e-5)


def _ending(answer):
    return Ending(error=answer["error"]) if "error" in answer else Ending(*numbers(answer))


def _likelihood(fit, rows):
    matrix = fit.model_matrix()
    rows = rows.loc[matrix.index].query("weights > 0")
    columns = (rows[name].to_numpy(float) for name in ("y", "weights", "offset"))
    family, matrix = fit.family.removeprefix("quasi"), matrix.loc[rows.index].to_numpy()
    eta = fit.predict(type="link")[rows.index].to_numpy()
    return Likelihood(family, fit.link, matrix, *columns), eta


def _other_matrix(scope, answer):
    if "error" in answer:
        return f"only R refuses: {answer['error']}"
    return difference(eval(MATRIX, scope), answer, 1e-6)


def _is_capped(fit, likelihood, answers):
    """Say whether R's estimates are the worse, if no row's deviance is capped."""
    estimates = [np.nan_to_num(numbers(each)) for each in answers if "values" in each]
    deviances = [likelihood.at(likelihood.matrix @ b + likelihood.offset)[0].sum() for b in estimates]  # fmt: skip
    return likelihood.family == "binomial" and min(deviances, default=0) > fit.deviance


def _separated(fit, tight, answer):
    """As R's iteration nears the limit of the deviance, its finite estimates near theirs."""
    gap = tight.deviance - fit.deviance
    if not gap < 1e-6:
        return "separated, and R stops short of the limit", ""
    # An estimate that is d standard errors off adds d^2 dispersions to the deviance.
    bound = fit.se * (1e-3 + 3 * np.sqrt(abs(gap) / fit.dispersion))
    if (far := np.isfinite(fit.coef) & (np.abs(fit.coef - numbers(answer)) > bound)).any():
        return FAULT, f"separated, with other finite estimates: {fit.coef[far].to_dict()}"
    return "separated, with R's finite estimates", ""


def _excuse(fit, likelihood, eta, state, answers):
    """Say why a sound fit need not print what R prints, if there is a reason."""
    if likelihood.on_edge(eta).any():
        return "on the edge of the range"
    if not state.converged or fit.deviance < state.deviance * (1 - 1e-7):
        return "R fails or stops short, and regress converges"
    weighted = likelihood.matrix * np.sqrt(likelihood.at(eta)[2])[:, None]
    if independent_columns(weighted, 3e-7).sum() <= state.rank < fit.rank:
        return "departure: ill-conditioned column kept"
    if likelihood.family == "binomial":
        chance = CHANCES[likelihood.link]
        if np.minimum(chance.cdf(eta), chance.sf(eta)).min() < 3e-16:
            return CAPPED
    r_is_sooner = fit._fit.iterations > state.iterations and "values" in answers[TIGHT]
    if (
        r_is_sooner
        and difference(fit.coef, answers["fit.coef"], 1e-5)
        and not difference(fit.coef, answers[TIGHT], 1e-5)
    ):
        return "R stops sooner, and agrees if made to go on"
    return ""


if __name__ == "__main__":
    sys.exit(differential.run(random_frame, random_case, judge, SHAKE, *map(int, sys.argv[1:])))
