"""Time a fit together with one call, which is what a user waits for, on a table of mixed types.

Run ``python benchmarks/analyses.py [CASE ...]`` with R on PATH. These are the calls of glm, of means
and effects, of absorbed effects and of penalties; calls.py has those of least squares.
"""

import warnings

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from timing import R, chosen, compared, record, timed

import regress as rg

SIZES = 400, 10_000, 1_000_000
RIGHT = "age + log(income) + score + region * plan"
SETUP = f"""
logistic <- function() glm(won ~ {RIGHT}, binomial, data)
linear <- function() lm(spend ~ {RIGHT}, data)
quick <- function(y, family) fastglm(model.matrix(~ {RIGHT}, data), y, family, method = 2)
x <- function() model.matrix(~ {RIGHT}, data)[, -1]
"""

# For each case: regress; its peers in R, by name; and its peers in Python.
CASES = {
    "logistic, summary": ("str(logistic().summary())", {"R": "print(summary(logistic()))", "fastglm": "print(summary(quick(data$won, binomial())))"}, {"statsmodels": "str(theirs().summary())"}),
    "probit": ("logistic(link='probit').p_values", {"fastglm": "summary(quick(data$won, binomial('probit')))"}, {}),
    "Gamma": ("glm('spend', family='Gamma', link='log').p_values", {"fastglm": "summary(quick(data$spend, Gamma('log')))"}, {}),
    "Poisson": ("glm('visits', family='poisson').p_values", {"fastglm": "summary(quick(data$visits, poisson()))"}, {}),
    "negative binomial": ("glm('visits', family='negative.binomial').p_values", {"R": f"summary(MASS::glm.nb(visits ~ {RIGHT}, data))", "fixest": f"summary(fenegbin(visits ~ {RIGHT}, data))"}, {}),
    "logistic, predict": ("logistic().predict(data, interval='confidence')", {"R": "predict(logistic(), data, se.fit = TRUE)"}, {"statsmodels": "theirs().get_prediction(data).conf_int()"}),
    "logistic, confint": ("logistic().confint('score')", {"R": "suppressMessages(confint(logistic(), 'score'))"}, {}),
    "logistic, anova": ("logistic().anova()", {"R": "anova(logistic())"}, {}),
    "logistic, anova 2": ("logistic().anova(type=2)", {"R": "Anova(logistic())"}, {}),
    "logistic, drop1": ("logistic().drop1()", {"R": "drop1(logistic(), test = 'LRT')"}, {}),
    "logistic, step": ("rg.step(logistic())", {"R": "step(logistic(), trace = 0)"}, {}),
    "logistic, cluster": ("logistic(vcov=rg.cluster('shop')).se", {"R": "vcovCL(logistic(), data$shop)", "fixest": f"se(feglm(won ~ {RIGHT}, data, binomial, cluster = ~shop))"}, {}),
    "logistic, cooks_distance": ("logistic().cooks_distance()", {"R": "cooks.distance(logistic())"}, {}),
    "logistic, 5 folds": ("logistic().cross_validate(folds=5)", {"fastglm": "X <- cbind(1, x()); f <- sample(nrow(X)) %% 5; for (k in 0:4) X[f == k, ] %*% coef(fastglm(X[f != k, ], data$won[f != k], binomial(), method = 2))"}, {}),
    "logistic, bootstrap": ("logistic().bootstrap(n=10)", {"fastglm": "X <- cbind(1, x()); for (k in 0:10) { j <- sample(nrow(X), replace = TRUE); fastglm(X[j, ], data$won[j], binomial(), method = 2) }"}, {}),
    "logistic, average_effects": ("logistic().average_effects()", {}, {"statsmodels": "theirs().get_margeff().margeff_se"}),
    "means": ("linear().means('region', by='plan')", {"emmeans": "summary(emmeans(linear(), ~ region | plan))"}, {}),
    "pairwise": ("linear().pairwise('region', by='plan')", {"emmeans": "summary(pairs(emmeans(linear(), ~ region | plan)), infer = TRUE)"}, {}),
    "estimate": ("linear().estimate('age / score')", {"R": "deltaMethod(linear(), 'age / score')"}, {}),
    "robust anova": ("linear().anova(type=2, vcov='HC3')", {"R": "suppressMessages(Anova(linear(), white.adjust = 'hc3'))"}, {}),
    "compare": ("str(rg.compare(linear(), logistic()))", {"fixest": f"print(etable(feols(spend ~ {RIGHT}, data), feglm(won ~ {RIGHT}, data, binomial)))"}, {}),
    "absorb one": ("rg.lm('spend ~ age + score | shop', data).p_values", {"fixest": "coeftable(feols(spend ~ age + score | shop, data))"}, {"pyfixest": "pyfixest.feols('spend ~ age + score | shop', data).tidy()"}),
    "absorb cells, weights": ("rg.lm('spend ~ age + score | shop + region:month', data, weights='income', vcov=rg.cluster('shop', 'month')).p_values", {"fixest": "coeftable(feols(spend ~ age + score | shop + region^month, data, weights = ~income, cluster = ~shop + month))"}, {}),
    "absorb, predict": ("rg.lm('spend ~ age + score | shop + month', data).predict(data)", {"fixest": "predict(feols(spend ~ age + score | shop + month, data), data)"}, {}),
    "absorb, event study": ("rg.lm('spend ~ i(month, score, ref = 6) | shop + month', data).p_values", {"fixest": "coeftable(feols(spend ~ i(month, score, ref = 6) | shop + month, data))"}, {}),
    "absorb, lag": ("rg.lm('spend ~ lag(score, by = shop, time = month) | shop', data).p_values", {"fixest": "coeftable(feols(spend ~ l(score) | shop, data, panel.id = ~shop + month))"}, {}),
    "absorb, ivreg": ("rg.ivreg('spend ~ score + age | income + age', data, absorb='shop + month').p_values", {"fixest": "coeftable(feols(spend ~ age | shop + month | score ~ income, data))"}, {}),
    "absorb, logistic": ("rg.glm('won ~ age + score | shop + month', data, family='binomial').p_values", {"fixest": "coeftable(feglm(won ~ age + score | shop + month, data, binomial))"}, {}),
    "lasso, best": (f"rg.lasso('spend ~ {RIGHT}', data).best().coef", {"glmnet": "coef(cv.glmnet(x(), data$spend))"}, {}),
    "ridge, best": (f"rg.ridge('spend ~ {RIGHT}', data).best().coef", {"glmnet": "coef(cv.glmnet(x(), data$spend, alpha = 0))"}, {}),
    "logistic lasso, path": (f"rg.lasso('won ~ {RIGHT}', data, family='binomial').coef", {"glmnet": "coef(glmnet(x(), data$won, 'binomial'))"}, {}),
}  # fmt: skip


def customers(rows):
    """Whole numbers, single precision, text and missing months, in no order."""
    random = np.random.default_rng(0)
    shop, month = np.divmod(random.permutation(rows * 5 // 4)[:rows], 12)
    data = pd.DataFrame(
        {
            "shop": 1000 + 7 * shop,
            "month": (month + 1).astype("int8"),
            "age": random.integers(18, 80, rows, "int16"),
            "income": random.lognormal(10, 0.5, rows),
            "region": random.choice(
                ["east", "north", "south", "west"], rows, p=[0.4, 0.3, 0.2, 0.1]
            ),
            "plan": random.choice(["basic", "plus"], rows),
        }
    )
    data["score"] = (np.log(data.income) + random.normal(size=rows)).astype("float32")
    linear = data.age / 50 + data.score / 2 - (data.region == "north") + np.sin(shop) / 2 - 6
    return data.assign(
        won=random.binomial(1, expit(linear)),
        visits=random.negative_binomial(3, expit(-linear)),
        spend=random.gamma(4, np.exp(linear / 2)),
    )


def names_for(data):
    def glm(response, **options):
        return rg.glm(f"{response} ~ {RIGHT}", data, **options)

    def theirs():
        return smf.glm(
            f"won ~ {RIGHT.replace('log', 'np.log')}", data, family=sm.families.Binomial()
        ).fit()

    return {
        "rg": rg,
        "pyfixest": pyfixest,
        "data": data,
        "glm": glm,
        "theirs": theirs,
        "linear": lambda: rg.lm(f"spend ~ {RIGHT}", data),
        "logistic": lambda **options: glm("won", family="binomial", **options),
    }


def run(r, rows):
    data = customers(rows)
    r.load(data)
    r.ask(setup=SETUP)
    names = names_for(data)
    for call, (ours, in_r, in_python) in CASES.items():
        if chosen(case := f"{call} @ {rows:,}"):
            peers = {name: r.timed(code) for name, code in in_r.items()}
            peers |= {
                name: timed(eval(f"lambda _: {code}", names)) for name, code in in_python.items()
            }
            yield compared(case, timed(eval(f"lambda _: {ours}", names)), peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        record("analyses", [row for rows in SIZES for row in run(r, rows)])
