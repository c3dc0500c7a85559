"""How often each test rejects a true null at 5%: the table of docs/clusters.md.

Run ``python tools/cluster_rates.py [SAMPLES]``.
"""

import sys

import numpy as np
import pandas as pd

import regress as rg


def uneven(random):
    g = np.repeat(np.arange(8), [3, 3, 4, 5, 6, 9, 15, 30])
    x, y = random.normal(size=(2, 8))[:, g] + random.normal(size=(2, len(g)))
    return clustered("y ~ x", {"x": x, "y": y, "g": g})


def two_treated(random):
    g, t = np.divmod(np.arange(120), 6)
    y = random.normal(size=(20, 6)).cumsum(axis=1).ravel()
    return clustered("y ~ x | g + t", {"x": 1 * (g < 2) * (t > 2), "y": y, "g": g, "t": t})


def clustered(formula, data):
    fit = rg.lm(formula, data, vcov=rg.cluster("g"))
    p_values = {
        "usual": fit.p_values["x"],
        **{k: fit.test("x", vcov=rg.cluster("g", type=k)).p_value for k in ("CR2", "CR3")},
        "wild": fit.wild_test("x", n=999, seed=1).p_value,
    }
    return {name: p <= 0.05 for name, p in p_values.items()}


def weak_instrument(random):
    z, u, e = random.normal(size=(3, 100))
    iv = rg.ivreg("y ~ x | z", {"z": z, "x": 0.05 * z + u, "y": 0.95 * u + 0.3 * e})
    covered = (iv.confint(method="anderson-rubin").prod(axis=1) < 0).any()
    return {"usual": iv.p_values["x"] <= 0.05, "Anderson-Rubin": not covered}


if __name__ == "__main__":
    samples, random = int(sys.argv[1]) if sys.argv[1:] else 1000, np.random.default_rng(0)
    for design in uneven, two_treated, weak_instrument:
        rates = pd.DataFrame([design(random) for _ in range(samples)]).mean()
        print(design.__name__, rates.round(3).to_dict())
