"""Fit random generalized linear models in both R and regress, and compare them.

Run ``python -m tools.differential_glm COUNT [SEED]`` with R on PATH. It exits 1 on any
disagreement.

Separation is judged by a linear program, not by R. Where R fails or stops short, regress must
refuse too, or reach a deviance as low as R's at which the score is zero.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import regress as rg
from tests.dense import separated_rows
from tests.reference.oracle import Case, difference
from tools import differential

FAMILIES = [
    *[("binomial", link, response) for link in ("logit", "logit", "probit", "cloglog", "cauchit") for response in ("won", "said", "cbind(hits, misses)")],
    *[("poisson", link, "count") for link in ("log", "log", "log", "log", "sqrt", "identity")],
    *[("quasipoisson", "log", "count"), ("quasibinomial", "logit", "cbind(hits, misses)")] * 2,
    *[(family, link, "size") for family in ("Gamma", "gaussian") for link in ("log", "inverse", "identity")],
    *[("inverse.gaussian", link, "size") for link in ("1/mu^2", "log")],
]  # fmt: skip
SHAPES = [shape for shape in differential.SHAPES if "." not in shape and "^3" not in shape]
STATE, TIGHT = "[fit.deviance]", "the estimates, fully converged"
QUESTIONS = {
    STATE: "c(deviance(fit), fit$converged && !fit$boundary, fit$rank, fit$iter)",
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
PRELUDE = f"{differential.PRELUDE}converged <- function(x) withCallingHandlers({{ stopifnot(deviance(tight) < deviance(fit) + 1e-6); unname(x) }}, warning = function(w) if (grepl('converge|diverge', w$message)) stop(w$message)); "
SHAKE = "data$z <- data$z * (1 + 1e-11 * sin(seq_along(data$z)^2)); data <- data[nrow(data):1, ]; "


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
    parts = [
        random.choice(differential.SPELLINGS[i])
        for i in random.permutation(len(differential.SPELLINGS))
    ]
    ending = random.choice(["", "", "", "", " - 1", " + offset(w/50)"])
    formula = f"{response} ~ {random.choice(SHAPES).format(*parts)}{ending}"
    # A listed departure: with a weight of zero, R's Gaussian AIC is infinite.
    weights = random.choice([None, None, None, "k", "k" if family == "gaussian" else "times"])
    model = f"glm({formula}, {family}('{link}'), data, weights = {weights or 'NULL'}"
    setup = (
        f"fit = rg.glm({formula!r}, data, family={family!r}, link={link!r}, weights={weights!r}, "
        "hierarchy='off')",
        f"{PRELUDE}fit <- {model}); tight <- {model}, epsilon = 1e-12, maxit = 100)",
    )
    return Case(name, setup, QUESTIONS)


def judge(case, data, answers, shaken):
    """Yield an outcome, and any detail, for each question."""
    scope, state = {"rg": rg, "data": data}, answers.pop(STATE).get("values")
    tight = answers.pop(TIGHT)
    try:
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always", rg.RegressWarning)
            exec(case.setup[0], scope)
    except rg.RegressError as error:
        yield (
            ("DISAGREE", f"only regress refuses: {error}")
            if state and state[1]
            else ("both fail", "")
        )
        return
    fit = scope["fit"]
    rows = fit._fit.sample.held.without_zero_weights()
    matrix = fit.model_matrix().loc[rows.index].to_numpy()
    ours = np.isinf(fit.predict(type="link")[rows.index]).to_numpy()
    if (ours != separated_rows(matrix, fit._fit.distribution.sides(rows.y))).any():
        yield "DISAGREE", "the linear program separates other rows"
    elif state and fit.deviance > state[0] * (1 + 1e-5) + 1e-5:
        yield "DISAGREE", f"R reaches a lower deviance: {state}, not {fit.deviance}"
    elif ours.any():
        yield "separated, as the linear program says", ""
    elif "edge" in str([each.message for each in said]):
        yield "on the edge of the range, with a warning", ""
    elif not (state and state[1]) or fit.deviance < state[0] * (1 - 1e-7):
        step = rg.lm(
            "r ~ 0 + .",
            _working(fit, matrix, rows),
            weights=fit._fit.working.held.without_zero_weights().weights,
        )
        stationary = not step.rss or step.rss * step.r_squared < 1e-5 * (fit.deviance + 0.1) * (
            1 - step.r_squared
        )
        yield (
            ("R fails or stops short, and regress converges", "")
            if stationary
            else ("DISAGREE", "the score is not zero")
        )
    elif fit.rank > state[2]:
        yield "departure: ill-conditioned column kept", ""
    elif fit.family.endswith("binomial") and not fit.fitted.between(3e-16, 1 - 3e-16).all():
        yield "departure: R keeps chances off 0 and 1", ""
    elif (
        fit._fit.iterations > state[3]
        and "values" in tight
        and difference(fit.coef, answers["fit.coef"], 1e-5)
        and not difference(fit.coef, tight, 1e-5)
    ):
        yield "R stops sooner, and agrees if made to go on", ""
    else:
        yield from differential.compared(scope, answers, shaken, 1e-5)


def _working(fit, matrix, rows):
    return {
        "r": fit.working_residuals[rows.index].to_numpy(),
        **{f"x{j}": x for j, x in enumerate(matrix.T)},
    }


if __name__ == "__main__":
    sys.exit(differential.run(random_frame, random_case, judge, SHAKE, *map(int, sys.argv[1:])))
