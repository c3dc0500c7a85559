"""Time a fit together with one call, which is what a user waits for, on a table of mixed types.

Run ``python benchmarks/analyses.py [CASE ...]`` with R on PATH. The calls of least squares are in
calls.py.
"""

import warnings

import mixedlm
import mixedlm_rs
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

MIXED = "age + score + plan + (1 | shop)"
CURVES = "s(age) + s(score) + region"
PLAIN = "age + score + region + plan"
MODELS = {
    "lmer": (f"rg.lmer('spend ~ {MIXED}', data).p_values", {"lme4": f"coef(summary(lme4::lmer(spend ~ {MIXED}, data)))"}, {"mixedlm": f"mixedlm.lmer('spend ~ {MIXED}', data).vcov()", "mixedlm-rs": "mixedlm_rs.mixedlm('spend ~ age + score + plan', data, groups=data.shop).fit().bse_fe"}),
    "lmer, anova": (f"rg.lmer('spend ~ {MIXED}', data).anova()", {"lmerTest": f"anova(lmerTest::lmer(spend ~ {MIXED}, data))"}, {}),
    "glmer": (f"rg.glmer('won ~ {MIXED}', data, family='binomial').p_values", {"lme4's glmer": f"coef(summary(lme4::glmer(won ~ {MIXED}, data, binomial)))"}, {"mixedlm's glmer": f"mixedlm.glmer('won ~ {MIXED}', data, family=mixedlm.families.Binomial()).vcov()"}),
    "gam": (f"rg.gam('spend ~ {CURVES}', data).summary().smooths", {"discrete bam": f"summary(mgcv::bam(spend ~ {CURVES}, data = data, discrete = TRUE, nthreads = 2))"}, {}),
    "gam, Poisson": (f"rg.gam('visits ~ {CURVES}', data, family='poisson').summary().smooths", {"discrete bam": f"summary(mgcv::bam(visits ~ {CURVES}, poisson, data, discrete = TRUE, nthreads = 2))"}, {}),
    "loess": ("rg.loess('spend ~ score', data).fitted", {"R": "fitted(loess(spend ~ score, data, trace.hat = 'approximate'))"}, {}),
    "multinom": (f"rg.multinom('grade ~ {PLAIN}', data).p_values", {"nnet": f"summary(nnet::multinom(grade ~ {PLAIN}, data, trace = FALSE))"}, {"statsmodels": f"smf.mnlogit('grade ~ {PLAIN}', data).fit(disp=False).pvalues"}),
    "polr": (f"rg.polr('grade ~ {PLAIN}', data).p_values", {"ordinal": f"summary(ordinal::clm(factor(grade) ~ {PLAIN}, data = data))"}, {}),
    "rlm": (f"rg.rlm('spend ~ {PLAIN}', data).se", {"MASS": f"summary(MASS::rlm(spend ~ {PLAIN}, data))"}, {}),
    "rq": (f"rg.rq('spend ~ {PLAIN}', data).se", {"quantreg": f"summary(quantreg::rq(spend ~ {PLAIN}, 0.5, data, method = if (nrow(data) > 1000) 'pfn' else 'br'), se = 'nid')"}, {}),
    "Firth": (f"rg.glm('won ~ {PLAIN}', data, family='binomial', firth=True).p_values", {"logistf": f"logistf::logistf(won ~ {PLAIN}, data)"}, {}),
    "CR2": (f"rg.lm('spend ~ {PLAIN}', data, vcov=rg.cluster('shop', type='CR2')).p_values", {"estimatr": f"estimatr::lm_robust(spend ~ {PLAIN}, data, clusters = shop)"}, {}),
    "wild_test": ("rg.lm('spend ~ age + score', data, vcov=rg.cluster('month')).wild_test('age', n=999)", {}, {"pyfixest": "pyfixest.feols('spend ~ age + score', data, {'CRV1': 'month'}).wildboottest(param='age', reps=999)"}),
    "absorb slopes": ("rg.lm('spend ~ age + score | shop[month]', data).p_values", {"fixest": "coeftable(feols(spend ~ age + score | shop[month], data))"}, {}),
    "sunab": ("rg.lm('spend ~ sunab(start, month) | shop + month', data).treatment_effects(by='period')", {"fixest": "coeftable(feols(spend ~ sunab(start, month) | shop + month, data))"}, {}),
    "contrasts": ("linear().contrasts('region', 'control', by='plan')", {"emmeans": "summary(contrast(emmeans(linear(), ~ region | plan), 'trt.vs.ctrl'), infer = TRUE)"}, {}),
    "effects by group": ("logistic().average_effects('score', by='plan')", {"marginaleffects": "avg_slopes(logistic(), variables = 'score', by = 'plan')"}, {}),
    "score": ("logistic().score(data)", {"pROC": "pROC::auc(data$won, predict(logistic(), data), quiet = TRUE)"}, {}),
}  # fmt: skip
# At a million rows these take minutes, or run out of memory. A row with no other peer is left out.
SLOW = {"lme4's glmer", "nnet", "logistf", "estimatr"}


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
    data = data.assign(
        won=random.binomial(1, expit(linear)),
        visits=random.negative_binomial(3, expit(-linear)),
        spend=random.gamma(4, np.exp(linear / 2)),
    )
    grade = np.digitize(linear + random.logistic(size=rows), [-1, 0.5, 2]).astype("int8")
    return data.assign(grade=grade, start=np.array([4, 6, 9, 99])[shop % 4])


def names_for(data):
    def glm(response, **options):
        return rg.glm(f"{response} ~ {RIGHT}", data, **options)

    def theirs():
        return smf.glm(
            f"won ~ {RIGHT.replace('log', 'np.log')}", data, family=sm.families.Binomial()
        ).fit()

    return {
        "rg": rg,
        "mixedlm": mixedlm,
        "mixedlm_rs": mixedlm_rs,
        "pyfixest": pyfixest,
        "smf": smf,
        "data": data,
        "glm": glm,
        "theirs": theirs,
        "linear": lambda: rg.lm(f"spend ~ {RIGHT}", data),
        "logistic": lambda **options: glm("won", family="binomial", **options),
    }


def run(r, rows, cases):
    data = customers(rows)
    r.load(data)
    r.ask(setup=SETUP)
    names = names_for(data)
    for call, (ours, in_r, in_python) in cases.items():
        in_r = {name: code for name, code in in_r.items() if rows < SIZES[-1] or name not in SLOW}
        if chosen(case := f"{call} @ {rows:,}") and (in_r or in_python):
            peers = {name: r.timed(code) for name, code in in_r.items()}
            peers |= {
                name: timed(eval(f"lambda _: {code}", names)) for name, code in in_python.items()
            }
            yield compared(case, timed(eval(f"lambda _: {ours}", names)), peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        for table, cases in (("models", MODELS), ("analyses", CASES)):
            record(table, [row for rows in SIZES for row in run(r, rows, cases)])
