"""Time every other public call beside R and the Python peers, at three sizes.

Run ``python benchmarks/calls.py [CASE ...]`` with R on PATH. Each call gets a model that was just
fitted, so it pays for any residuals or leverages that it needs. A second ratio adds each library's
fit to its call, which is what a user waits for.
"""

import io
import re
import tempfile
from functools import partial
from pathlib import Path

import hea
import matplotlib.pyplot as plt
import numpy as np
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from peers import for_hea
from statsmodels.stats import diagnostic
from timing import R, Timing, chosen, compared, record, timed
from workloads import WORKLOADS, Workload

import regress as rg

SIZES = {
    "400": WORKLOADS["small"],
    "10,000": WORKLOADS["mid"],
    "1,000,000": Workload(1_000_000, 15, (5,)),
}

# For each case: regress, R, and any Python peers that have the call.
CALLS = {
    "print summary": ("str(fit.summary())", "print(summary(fit))", {"statsmodels": "str(fit.summary())", "hea": "str(fit.summary())"}),
    "confint": ("fit.confint()", "confint(fit)", {"statsmodels": "fit.conf_int()"}),
    "vcov": ("fit.vcov()", "vcov(fit)", {"statsmodels": "fit.cov_params()"}),
    "predict one row": ("fit.predict(one)", "predict(fit, one)", {"statsmodels": "fit.predict(one)", "hea": "fit.predict(own[:1])"}),
    "predict one, interval": ("fit.predict(one, interval='prediction')", "predict(fit, one, interval = 'prediction')", {}),
    "predict all": ("fit.predict(data)", "predict(fit, data)", {"statsmodels": "fit.predict(data)", "hea": "fit.predict(own)"}),
    "predict all, interval": ("fit.predict(data, interval='prediction')", "predict(fit, data, interval = 'prediction')", {"statsmodels": "fit.get_prediction(data).conf_int(obs=True)"}),
    "predict terms": ("fit.predict(type='terms')", "predict(fit, type = 'terms')", {}),
    "model_matrix": ("rg.model_matrix(formula, data)", "model.matrix(formula, data)", {}),
    "update": ("fit.update('. ~ . - x2')", "update(fit, . ~ . - x2)", {}),
    "anova 1": ("fit.anova()", "anova(fit)", {"statsmodels": "sm.stats.anova_lm(fit)"}),
    "anova 2": ("fit.anova(type=2)", "Anova(fit)", {"statsmodels": "sm.stats.anova_lm(fit, typ=2)"}),
    "anova 3": ("fit.anova(type=3)", "Anova(fit, type = 3)", {"statsmodels": "sm.stats.anova_lm(fit, typ=3)"}),
    "anova of two": ("rg.anova(smaller, fit)", "anova(smaller, fit)", {}),
    "drop1": ("fit.drop1()", "drop1(fit, test = 'F')", {}),
    "add1": ("fit.add1('z')", "add1(fit, ~ . + z, test = 'F')", {}),
    "test": ("fit.test('x0 = x1')", "linearHypothesis(fit, 'x0 = x1')", {"statsmodels": "fit.f_test('x0 = x1')"}),
    "pairwise": ("fit.pairwise('g0')", "TukeyHSD(aov(y ~ g0, data))", {}),
    "HC3": ("fit.vcov('HC3')", "vcovHC(fit, 'HC3')", {"statsmodels": "fit.cov_HC3", "pyfixest": "fit.vcov('HC3')"}),
    "HC1": ("fit.vcov('HC1')", "vcovHC(fit, 'HC1')", {"statsmodels": "fit.cov_HC1", "pyfixest": "fit.vcov('HC1')", "fixest": "vcov(quick, 'hetero')"}),
    "cluster": ("fit.vcov(rg.cluster('firm'))", "vcovCL(fit, data$firm)", {"statsmodels": "sm.stats.sandwich_covariance.cov_cluster(fit, data.firm.to_numpy())", "pyfixest": "fit.vcov({'CRV1': 'firm'})", "fixest": "vcov(quick, ~firm)"}),
    "Newey-West": ("fit.vcov(rg.newey_west(lags=4))", "NeweyWest(fit, 4, prewhite = FALSE)", {"statsmodels": "sm.stats.sandwich_covariance.cov_hac(fit, 4)"}),
    "hatvalues": ("fit.hatvalues()", "hatvalues(fit)", {"statsmodels": "fit.get_influence().hat_matrix_diag", "hea": "hea.R.hatvalues(fit)"}),
    "rstudent": ("fit.rstudent()", "rstudent(fit)", {}),
    "cooks_distance": ("fit.cooks_distance()", "cooks.distance(fit)", {"statsmodels": "fit.get_influence().cooks_distance"}),
    "dffits": ("fit.dffits()", "dffits(fit)", {}),
    "dfbetas": ("fit.dfbetas()", "dfbetas(fit)", {}),
    "covratio": ("fit.covratio()", "covratio(fit)", {}),
    "vif": ("fit.vif()", "suppressMessages(vif(fit))", {}),
    "durbin_watson": ("fit.durbin_watson()", "dwtest(fit)", {}),
    "breusch_pagan": ("fit.breusch_pagan()", "bptest(fit)", {"statsmodels": "diagnostic.het_breuschpagan(fit.resid, fit.model.exog)"}),
    "breusch_godfrey": ("fit.breusch_godfrey(order=2)", "bgtest(fit, 2)", {"statsmodels": "diagnostic.acorr_breusch_godfrey(fit, 2)"}),
    "reset_test": ("fit.reset_test()", "resettest(fit)", {"statsmodels": "diagnostic.linear_reset(fit)"}),
    "outlier_test": ("fit.outlier_test()", "outlierTest(fit)", {}),
    "boxcox": ("fit.boxcox()", "powerTransform(fit)", {}),
    "bootstrap": ("fit.bootstrap(n=draws, seed=0)", "for (i in 1:draws) { j <- sample.int(nrow(X), replace = TRUE); .lm.fit(X[j, ], data$y[j]) }", {}),
    "cross_validate": ("fit.cross_validate()", "mean(rstandard(fit, type = 'predictive')^2)", {}),
    "cross_validate, 5 folds": ("fit.cross_validate(folds=5)", "f <- sample(nrow(data)) %% 5; for (k in 0:4) predict(lm(formula, data[f != k, ]), data[f == k, ])", {}),
    "ivreg": ("rg.ivreg(instrumented, data).summary().diagnostics", "summary(ivreg(instrumented, data = data))", {"fixest": "summary(feols(absorbing, data))"}),
    "tidy": ("fit.tidy()", "tidy(fit)", {"pyfixest": "fit.tidy()"}),
    "glance": ("fit.glance()", "glance(fit)", {}),
    "augment": ("fit.augment()", "augment(fit)", {}),
    "plot": ("draw(fit.plot())", "png(path, 860, 680); par(mfrow = c(2, 2)); plot(fit); dev.off()", {}),
    "save": ("fit.save(path)", "saveRDS(fit, path, compress = FALSE)", {"statsmodels": "fit.save(f'{path}.pickle', remove_data=True)"}),
    "load": ("rg.load(path)", "readRDS(path)", {"statsmodels": "sm.load(f'{path}.pickle')"}),
}  # fmt: skip
PARTS_OF_CHECK = (
    "reset_test",
    "durbin_watson",
    "breusch_pagan",
    "outlier_test",
    "hatvalues",
    "vif",
)


def draw(figure):
    figure.savefig(io.BytesIO(), dpi=100)
    plt.close(figure)


def prepare(r, workload, folder):
    """Load the data everywhere, and return the names that the Python calls use."""
    data, random, formula = workload.data(), np.random.default_rng(1), workload.formula
    firms = random.integers(len(data) // 20, size=len(data))
    data = data.assign(y=data.y + 40, z=data.x2 + random.normal(size=len(data)), firm=firms)
    names = {
        "formula": formula,
        "instrumented": f"{formula} | . - x2 + z",
        "draws": 200 if len(data) < 100_000 else 8,
    }
    r.load(data)
    absorbing = f"{formula.replace(' + x2', '')} | x2 ~ z"
    r.ask(
        setup="; ".join(f"{name} <- {value}" for name, value in names.items())
        + f"; absorbing <- {absorbing}; fit <- lm({formula}, data); smaller <- lm(y ~ x0, data)"
        + f"; quick <- feols({formula}, data); X <- model.matrix(fit); one <- data[1, ]"
        + f"; path <- '{folder}/r'"
    )
    own = {"data": data, "one": data[:1], "own": for_hea(data), "smaller": rg.lm("y ~ x0", data)}
    modules = {"rg": rg, "sm": sm, "hea": hea, "diagnostic": diagnostic, "draw": draw}
    return names | own | modules | {"path": Path(folder, "python")}


def fitter(library, names):
    formula, data = names["formula"], names["data"]
    return {
        "regress": lambda: rg.lm(formula, data),
        "statsmodels": lambda: smf.ols(formula, data).fit(),
        "pyfixest": lambda: pyfixest.feols(formula, data, vcov="iid"),
        "hea": lambda: hea.models.lm(formula, names["own"]),
    }[library]


def time_python(library, code, names):
    return timed(eval(f"lambda fit: {code}", names), fitter(library, names))


def run(r, size, names):
    fits = {"R": r.timed("lm(formula, data)"), "fixest": r.timed("feols(formula, data)")}
    for library in ("regress", "statsmodels", "pyfixest", "hea"):
        fits[library] = timed(lambda fit: fit(), partial(fitter, library, names))
    fastest = {}
    for call, (code, in_r, others) in CALLS.items():
        if chosen(case := f"{call} @ {size}"):
            peers = {"R": r.timed(in_r)}
            peers |= {
                name: r.timed(theirs) if name == "fixest" else time_python(name, theirs, names)
                for name, theirs in others.items()
            }
            fastest[call] = min(timing.seconds for timing in peers.values())
            row = compared(case, ours := time_python("regress", code, names), peers)
            if re.search(r"\bfit\b", code):
                together = min(fits[name].seconds + peers[name].seconds for name in peers)
                row["with the fit"] = together / (fits["regress"].seconds + ours.seconds)
            yield row
    if fastest.keys() >= set(PARTS_OF_CHECK):
        parts = Timing(sum(fastest[part] for part in PARTS_OF_CHECK), None)
        yield compared(
            f"check @ {size}", time_python("regress", "fit.check()", names), {"its parts": parts}
        )


if __name__ == "__main__":
    plt.switch_backend("agg")
    with R() as r, tempfile.TemporaryDirectory() as folder:
        sizes = {
            size: w
            for size, w in SIZES.items()
            if any(chosen(f"{call} @ {size}") for call in CALLS)
        }
        record(
            "calls",
            [row for size, w in sizes.items() for row in run(r, size, prepare(r, w, folder))],
        )
