"""A small unbalanced panel, and dense algebra to check it with."""

import numpy as np
import pandas as pd


def panel():
    r = np.random.default_rng(5)
    d = pd.DataFrame([(g, t) for g in range(9) for t in range(2001, 2013)], columns=["g", "t"])
    d = d[r.random(len(d)) < 0.8].reset_index(drop=True)
    n = len(d)
    d = d.assign(
        z=r.normal(size=n), z2=r.normal(size=n), v=r.normal(size=n), w=r.uniform(0.5, 3, n)
    )
    d["x"] = d.z + 0.5 * d.z2 + r.normal(size=n) + d.g / 4
    d["y"] = d.x + d.v + r.normal(size=9)[d.g] + r.normal(size=n)
    d["k"] = r.poisson(np.exp(0.3 * d.x))
    return d


def columns(d, numbers, factors=()):
    dummies = [pd.get_dummies(d[each]).to_numpy(float) for each in factors]
    return np.column_stack([d[list(numbers)], np.ones(len(d)), *dummies])


def two_treated(random, clusters=8, periods=6):
    """No effect, but shocks that last."""
    g, t = np.divmod(np.arange(clusters * periods), periods)
    y = random.normal(size=(clusters, periods)).cumsum(axis=1).ravel()
    return pd.DataFrame({"g": g, "t": t, "D": 1 * (g < 2) * (t >= periods // 2), "y": y})
