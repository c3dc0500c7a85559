"""Time glm, from a frame to its p-values, beside every peer.

Run ``python benchmarks/generalized.py [CASE ...]`` with R on PATH.
"""

import warnings

import glum
import statsmodels.api as sm
import statsmodels.formula.api as smf
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import generalized

import regress as rg

CASES = {
    "glm, small": ("binomial", 400, 4, (3,)),
    "glm, mid": ("binomial", 10_000, 10, (5,)),
    "glm, tall": ("binomial", 1_000_000, 20),
    "glm, levels": ("poisson", 200_000, 5, (100, 20)),
}


def with_glum(formula, family, data):
    model = glum.GeneralizedLinearRegressor(family=family, formula=formula, drop_first=True).fit(
        data
    )
    table = model.coef_table(data, data.y, robust=False, dispersion=1.0).iloc[:, :2]
    correction = (1 - len(table) / len(data)) ** 0.5  # glum's, for the degrees of freedom
    return table * [1, correction]


def with_statsmodels(formula, family, data):
    fit = smf.glm(formula, data, family=getattr(sm.families, family.title())()).fit()
    return (fit.params, fit.bse, fit.pvalues)[:2]


def race(r, case, family, *shape):
    data = generalized(family, *shape)
    formula = f"y ~ {' + '.join(data.columns.drop('y'))}"
    r.load(data)
    ours = timed(lambda _: rg.glm(formula, data, family=family).summary().coefficients)
    peers = {
        "R": r.timed(f"coef(summary(glm({formula}, {family}, data)))[, 1:2]"),
        "fastglm": r.timed(
            f"coef(summary(fastglm(model.matrix({formula}, data), data$y, {family}(), method = 2)))[, 1:2]"
        ),
        "glum": timed(lambda _: with_glum(formula, family, data)),
        "statsmodels": timed(lambda _: with_statsmodels(formula, family, data)),
    }
    for name, timing in peers.items():
        check_agreement(f"{case}: {name}", ours.value.iloc[:, :2], timing.value, 1e-3, 1e-4)
    return compared(case, ours, peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        record(
            "generalized", [race(r, case, *shape) for case, shape in CASES.items() if chosen(case)]
        )
