"""Simulate how often a smooth's test rejects a true null, and how much of a curve its band covers.

Run ``python -m tools.gam_rates COUNT [SEED]``. Each model has a wave, a bend, a line and a
variable with no effect.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib import pyplot

import regress as rg

SHAPES = {"a": lambda v: np.sin(6 * v), "b": lambda v: np.exp(2 * v) / 3, "c": lambda v: v}
ROWS = {"gaussian": 200, "binomial": 400}


def trial(random, family, axes):
    n = ROWS[family]
    data = pd.DataFrame(random.random((n, 4)), columns=[*SHAPES, "idle"])
    eta = sum(shape(data[name]) for name, shape in SHAPES.items()) - 1.5
    noisy = eta + (random.normal(size=n) if family == "gaussian" else random.logistic(size=n))
    data = data.assign(y=noisy if family == "gaussian" else noisy > 0)
    fit = rg.gam("y ~ s(a) + s(b) + s(c) + s(idle)", data, family=family)
    p_value = fit.summary().smooths["p-value"].iloc[-1]
    ends = fit.predict(type="link", interval="confidence")
    found = {f"rejects at {level}": p_value < level for level in (0.05, 0.01)}
    found["covers the mean"] = eta.between(ends["lwr"], ends["upr"]).mean()
    found["check() flags the basis"] = "Basis too small" in fit.check().flagged
    fit.plot(list(SHAPES), ax=axes)
    for (name, shape), panel in zip(SHAPES.items(), axes, strict=True):
        x, band = panel.lines[1].get_xdata()[1:-1], panel.collections[0].get_paths()[0]
        truth = np.column_stack([x, shape(x) - shape(data[name]).mean()])
        found[f"band covers s({name})"] = band.contains_points(truth).mean()
        for artist in (*panel.lines, *panel.collections):
            artist.remove()
    return found


def main(count, seed=0):
    random, axes = np.random.default_rng(seed), pyplot.subplots(1, len(SHAPES))[1]
    rates = {
        family: pd.DataFrame([trial(random, family, axes) for _ in range(count)]).mean()
        for family in ROWS
    }
    print(pd.DataFrame(rates).round(3))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
