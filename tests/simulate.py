"""Seeded data with every kind of predictor, and a plain solver to check against."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose


def mixed(rows=300, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": random.normal(5, 2, rows),
            "z": random.uniform(1, 9, rows),
            "u": random.exponential(size=rows),
            "g": random.choice(list("abc"), rows),
            "h": pd.Categorical(random.choice(["lo", "hi"], rows), ["lo", "hi"]),
            "k": random.integers(12, size=rows),
            "w": random.integers(1, 4, rows),
        }
    )
    signal = data.x + 0.3 * data.z * (data.h == "hi") + (data.g == "b")
    return data.assign(y=signal + random.normal(size=rows))


def outcomes(rows=300, seed=0):
    """The same, with a yes-or-no response and a count."""
    data, random = mixed(rows, seed), np.random.default_rng(seed + 1)
    won = random.random(rows) < 1 / (1 + np.exp(3 - data.y / 2))
    return data.assign(won=won * 1, count=random.poisson(np.exp(data.y / 5)))


def assert_same_fit(first, second, rtol=1e-8):
    assert first.coef.index.tolist() == second.coef.index.tolist()
    assert (first.nobs, first.rank) == (second.nobs, second.rank)
    a, b = (fit.summary().coefficients for fit in (first, second))
    assert_allclose((a["Estimate"] - b["Estimate"]) / b["Std. Error"], 0, atol=100 * rtol)
    assert_allclose(a["Std. Error"], b["Std. Error"], rtol=rtol)
    assert_allclose(first.anova().table["Sum Sq"], second.anova().table["Sum Sq"], rtol=100 * rtol)


def panel(kind, units=40, seed=0):
    """Units seen in some of 8 years, at firms that are connected in the way named."""
    random = np.random.default_rng(seed)
    unit, year = np.divmod(np.arange(units * 8), 8)
    firms, n = units // 4, len(unit)
    firm = {
        "unbalanced": random.integers(firms, size=n),
        "nested": unit // 4,
        "disconnected": random.integers(2, size=n) + unit % (firms // 2) * 2,
        "chain": unit // 4 + (unit % 4 == 3) * (year > 3),
        "cohorts": year + unit % 5,  # age, period and cohort: no two are disconnected, yet all are
    }[kind]
    data = mixed(n, seed).assign(unit=unit, year=year + 2000, firm=firm, state=unit // 8)
    effects = random.normal(size=units)[unit] + random.normal(size=n)[firm] + year / 4
    data = data.assign(x=data.x + effects, y=data.y + 2 * effects)
    data["count"] = random.poisson(np.exp(data.y / 8))
    data["won"] = 1 * (random.logistic(size=n) < data.y / 3 - 2.5)
    return data[random.random(n) < (0.7 if kind == "unbalanced" else 2)]


RESPONSES = {"gaussian": "y", "binomial": "won", "poisson": "count"}


def noisy(seed, rows=70):
    data, random = mixed(rows, seed), np.random.default_rng(seed)
    return data.assign(v=data.x + random.normal(size=rows), y=data.y + random.normal(0, 3, rows))


def numeric(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    ).add_prefix("x")
    return data.assign(y=3 * data.x0 - 5 * data.x1 + random.normal(size=rows))


def staggered():
    random = np.random.default_rng(3)
    data = pd.DataFrame({"id": np.repeat(range(30), 8), "t": np.tile(range(1, 9), 30)})
    data["rel"] = data.t - np.repeat([4.0, 6.0, np.nan], 80)
    data["treated"] = data.rel.notna() * 1
    effect = (data.rel >= 0) * (1 + data.rel.fillna(0))
    data["y"] = data.id % 4 + 0.3 * data.t + effect + 0.3 * random.normal(size=240)
    return data.assign(x=random.normal(size=240), k=random.poisson(3 + data.y))


def held_as(where, data):
    if where == "memory":
        return data
    return pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=7)
