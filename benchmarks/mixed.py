"""Time lmer and glmer, from a frame to their p-values, beside every peer.

Run ``python benchmarks/mixed.py [CASE ...]`` with R on PATH. Only regress is asked for
Satterthwaite's degrees of freedom.
"""

import io
import subprocess
import warnings

import mixedlm
import mixedlm_rs
import numpy as np
import pandas as pd
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import repeated

import regress as rg

CASES = {
    "lmer, small": ("gaussian", 200, 20),
    "lmer, mid": ("gaussian", 10_000, 500),
    "lmer, tall": ("gaussian", 1_000_000, 50_000),
    "lmer, crossed": ("gaussian", 75_000, 3000, 1000),
    "glmer, small": ("binomial", 400, 20),
    "glmer, mid": ("binomial", 20_000, 1000),
    "glmer, crossed": ("binomial", 10_000, 300, 30),
}
FIXED = "y ~ x0 + x1 + x2"
SLOPES = f"{FIXED} + (x0 | subject)"


def simulated(family, rows, subjects, items=0):
    formula = f"{FIXED} + (1 | subject) + (1 | item)" if items else SLOPES
    return formula, family, repeated(family, rows, subjects, items)


def evaluations():
    """Return lme4's InstEval: 73,421 ratings of lecturers by students."""
    command = ["Rscript", "-e", "write.csv(lme4::InstEval, row.names = FALSE)"]
    data = pd.read_csv(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    return "y ~ service + (1 | s) + (1 | d) + (1 | dept)", "gaussian", data.astype({"y": float})


def with_regress(formula, family, data):
    fit = rg.lmer(formula, data) if family == "gaussian" else rg.glmer(formula, data, family=family)
    return fit.summary().coefficients


def with_mixedlm(formula, family, data):
    if family == "gaussian":
        fit = mixedlm.lmer(formula, data)
    else:
        fit = mixedlm.glmer(formula, data, family=mixedlm.families.Binomial())
    return fit.beta, np.sqrt(np.diag(fit.vcov()))


def with_mixedlm_rs(data):
    fit = mixedlm_rs.mixedlm(FIXED, data, groups=data["subject"], re_formula="~x0").fit()
    return fit.fe_params, fit.bse_fe


def race(r, case, formula, family, data):
    r.load(data)
    call = f"lmer({formula}, data)" if family == "gaussian" else f"glmer({formula}, data, {family})"
    ours = timed(lambda _: with_regress(formula, family, data))
    peers = {
        "lme4": r.timed(f"coef(summary(lme4::{call}))[, 1:2]"),
        "mixedlm": timed(lambda _: with_mixedlm(formula, family, data)),
    }
    if family == "gaussian" and formula == SLOPES:  # it fits one factor, and no other family
        peers["mixedlm-rs"] = timed(lambda _: with_mixedlm_rs(data))
    estimates, errors = ours.value.iloc[:, :2].to_numpy().T
    rough = 1e-2 if family == "gaussian" else 5e-2  # glmer's inner tolerance blurs its Hessian
    check_agreement(f"{case}: lme4", [estimates, errors], peers["lme4"].value, rough, 1e-4)
    for name in peers.keys() - {"lme4"}:  # their errors may not allow for the variances
        check_agreement(f"{case}: {name}", estimates, peers[name].value[0], 0, errors.max() / 2)
    return compared(case, ours, peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        rows = [race(r, case, *simulated(*shape)) for case, shape in CASES.items() if chosen(case)]
        if chosen("lmer, InstEval"):
            rows.append(race(r, "lmer, InstEval", *evaluations()))
        record("mixed", rows)
