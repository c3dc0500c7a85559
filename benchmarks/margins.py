"""Time adjusted means and average effects, on a model just fitted, beside R's packages.

Run ``python benchmarks/margins.py [CASE ...]`` with R on PATH.
"""

import numpy as np
from timing import R, check_agreement, chosen, compared, record, timed
from workloads import generalized

import regress as rg

RIGHT = "g0 * x0 + g1 + x1 + I(x1^2)"
MODELS = {
    "lm": (f"x2 ~ {RIGHT}", {}, "lm({}, data)"),
    "glm": (f"y ~ {RIGHT}", {"family": "binomial"}, "glm({}, binomial, data)"),
}
CALLS = {
    "means": (
        lambda fit: fit.means("g0"),
        "emmeans",
        "as.matrix(suppressMessages(summary(emmeans(fit, 'g0', type = 'response')))[2:3])",
    ),
    "contrasts": (
        lambda fit: fit.contrasts("g0", "control"),
        "emmeans",
        "as.matrix(summary(contrast(suppressMessages(emmeans(fit, 'g0')), 'trt.vs.ctrl', "
        "adjust = 'mvt'), infer = TRUE)[2:3])",
    ),
    "differences of slopes": (
        lambda fit: fit.pairwise("g0", slope="x0")[["diff", "se"]] * [-1, 1],
        "emmeans",
        "as.matrix(summary(pairs(emtrends(fit, 'g0', 'x0')), infer = TRUE)[2:3])",
    ),
    "average_effects by group": (
        lambda fit: fit.average_effects("x0", by="g1"),
        "marginaleffects",
        "with(avg_slopes(fit, variables = 'x0', by = 'g1'), cbind(estimate, std.error))",
    ),
    "average_predictions": (
        lambda fit: fit.average_predictions("g0"),
        "marginaleffects",
        "with(avg_predictions(fit, variables = 'g0', type = 'response'), "
        "cbind(estimate, std.error))",
    ),
    "average_effects": (
        lambda fit: fit.average_effects(),
        "marginaleffects",
        "with(avg_slopes(fit), cbind(estimate, std.error))",
    ),
}


def race(r, rows):
    data = generalized("binomial", rows, 3, (4, 3))
    r.load(data)
    for model, (formula, options, in_r) in MODELS.items():
        r.ask(setup=f"fit <- {in_r.format(formula)}")
        function = getattr(rg, model)
        for name, (call, peer, code) in CALLS.items():
            if chosen(case := f"{name}, {model} @ {rows:,}"):
                ours = timed(call, lambda f=function, y=formula, o=options: f(y, data, **o))
                theirs = r.timed(code)
                check_agreement(case, np.asarray(ours.value)[:, :2], theirs.value, 1e-3, 1e-5)
                yield compared(case, ours, {peer: theirs})


if __name__ == "__main__":
    with R() as r:
        record("margins", [row for rows in (1000, 10_000, 1_000_000) for row in race(r, rows)])
