"""Data with curved effects, and a response of each kind."""

import numpy as np
import pandas as pd


def curves(n=150, seed=0):
    random = np.random.default_rng(seed)
    x, z, u = random.exponential(size=n).round(2), random.random(n), random.normal(size=n)
    g, unit = random.integers(3, size=n), random.integers(8, size=n)
    eta = np.sin(2 * x) + np.cos(6 * z) / 2 + u * z / 2 + random.normal(size=8)[unit] / 3
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "u": u,
            "g": np.array(list("abc"))[g],
            "unit": [f"u{i}" for i in unit],
            "w": random.integers(1, 4, n),
            "y": eta + g + random.normal(0, 0.7, n),
            "won": (random.random(n) < 1 / (1 + np.exp(-2 * eta))) * 1,
            "count": random.poisson(np.exp(1 + eta / 2) * random.gamma(4, 1 / 4, n)),
            "size": random.gamma(8, np.exp(eta / 4)),
        }
    )
