"""Simulated data for the benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit


class Workload(NamedTuple):
    """The shape of a data set, and the terms to fit on it."""

    rows: int
    numeric: int
    levels: tuple[int, ...] = ()
    right: str = ""  # by default, every column

    @property
    def formula(self) -> str:
        columns = [f"x{i}" for i in range(self.numeric)] + [
            f"g{i}" for i in range(len(self.levels))
        ]
        return f"y ~ {self.right or ' + '.join(columns)}"

    def data(self, seed: int = 0) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        columns = {f"x{i}": random.normal(size=self.rows) for i in range(self.numeric)}
        y = sum(random.normal() * x for x in columns.values()) + random.normal(size=self.rows)
        for i, count in enumerate(self.levels):
            codes = random.integers(count, size=self.rows)
            y += random.normal(size=count)[codes]
            labels = [f"l{level:04}" for level in range(count)]
            columns[f"g{i}"] = pd.Categorical.from_codes(codes, labels)
        return pd.DataFrame({"y": y, **columns})


WORKLOADS = {
    "small": Workload(400, 4, (3,), "x0*x1 + x2 + x3 + g0"),
    "mid": Workload(10_000, 10, (5,)),
    "tall": Workload(1_000_000, 20),
    "wide": Workload(100_000, 200),
    "interactions": Workload(1_000_000, 3, (10, 8), "x0*g0 + x1*x2 + g1"),
    "levels": Workload(200_000, 5, (500, 20)),
}


def correlated(rows: int, predictors: int, seed: int) -> pd.DataFrame:
    """Predictors with correlation 0.5^|i-j|, a third of which have N(0, 0.25) coefficients."""
    random = np.random.default_rng(seed)
    order = np.arange(predictors)
    x = (
        random.normal(size=(rows, predictors))
        @ np.linalg.cholesky(0.5 ** abs(order - order[:, None])).T
    )
    coefficients = np.zeros(predictors)
    active = random.choice(predictors, predictors // 3, replace=False)
    coefficients[active] = random.normal(0, 0.5, len(active))
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ coefficients + random.normal(size=rows))


def chained(random: np.random.Generator, rows: int, count: int, correlation: float) -> pd.DataFrame:
    """Normal columns x0, x1, ... with the correlation `correlation`^|i-j|."""
    noise = random.normal(size=(count, rows))
    noise[1:] *= np.sqrt(1 - correlation**2)
    return pd.DataFrame(dict(enumerate(lfilter([1], [1, -correlation], noise, axis=0)))).add_prefix(
        "x"
    )


def generalized(family: str, rows: int, numeric: int, levels: tuple[int, ...] = ()) -> pd.DataFrame:
    """A binomial or Poisson response to some numbers, and to factors g0, g1, ..."""
    random = np.random.default_rng(0)
    data = chained(random, rows, numeric, 0.3)
    linear = data.to_numpy() @ random.normal(0, numeric**-0.5, numeric)
    for i, count in enumerate(levels):
        data[f"g{i}"] = pd.Categorical(random.integers(count, size=rows))
        linear += random.normal(0, 0.4, count)[data[f"g{i}"].cat.codes]
    if family == "binomial":
        y = random.binomial(1, expit(linear - 1))
    else:
        y = random.poisson(np.exp(linear / 2))
    return data.assign(y=y.astype(float))


def classes(rows: int, numeric: int, levels: int) -> pd.DataFrame:
    """An ordered response: a noisy sum of the predictors, cut into equal shares."""
    random = np.random.default_rng(0)
    data = chained(random, rows, numeric, 0.3)
    latent = data @ random.normal(size=numeric) / numeric**0.5 + random.logistic(size=rows)
    return data.assign(y=pd.qcut(latent, levels, labels=list("abcdefghij"[:levels])))


def panel(rows: int, hard: bool = False, counts: bool = False) -> pd.DataFrame:
    """Ten years of workers, some 23 to a firm. If `hard`, a tenth move each year, not far."""
    random = np.random.default_rng(0)
    worker, year = np.divmod(np.arange(rows), 10)
    firms = rows // 230
    firm = random.integers(firms, size=rows)
    if hard:
        steps = np.where(random.random(rows) < 0.1, random.integers(-3, 4, rows), 0)
        firm = (firm[::10, None] + steps.reshape(-1, 10).cumsum(axis=1)).ravel() % firms
    effects = sum(random.normal(size=codes.max() + 1)[codes] for codes in (worker, year, firm))
    data = chained(random, rows, 3, 0).add(effects / 2, axis=0)
    linear = data.x0 + data.x1 / 2 - data.x2 / 5 + effects
    if counts:
        y = random.poisson(np.exp(1 + linear / 5)) * 1.0
    else:
        y = linear + random.normal(size=rows)
    return data.assign(y=y, worker=worker, year=year, firm=firm)


def sparse_signal(family: str, rows: int, numeric: int) -> pd.DataFrame:
    """A response, in the last column, to a fifth of some correlated numbers, and at most to 20."""
    random = np.random.default_rng(0)
    data, count = chained(random, rows, numeric, 0.5), min(numeric // 5, 20)
    linear = data.sample(count, axis=1, random_state=0).to_numpy() @ random.normal(
        0, count**-0.5, count
    )
    if family == "binomial":
        y = random.binomial(1, expit(2 * linear))
    else:
        y = random.normal(linear) if family == "gaussian" else random.poisson(np.exp(linear / 2))
    return data.assign(y=y.astype(float))


def repeated(family: str, rows: int, subjects: int, items: int = 0) -> pd.DataFrame:
    """Subjects differ in level, and in their slope on x0 unless they are crossed with items."""
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(3, rows)).T).add_prefix("x")
    linear, subject = data.to_numpy() @ [0.5, 0.3, -0.2], random.integers(subjects, size=rows)
    linear += random.normal(size=subjects)[subject]
    if items:
        data["item"] = random.integers(items, size=rows)
        linear += random.normal(0, 0.6, items)[data["item"]]
    else:
        linear += random.normal(0, 0.5, subjects)[subject] * data.x0.to_numpy()
    y = random.normal(linear) if family == "gaussian" else random.binomial(1, expit(linear)) * 1.0
    return data.assign(y=y, subject=subject)


def curved(family: str, rows: int, count: int) -> pd.DataFrame:
    """The effects are a wave, a bend, a bump and a line."""
    random = np.random.default_rng(0)
    x = random.random((4, rows))
    effects = (
        np.sin(6 * x[0]),
        np.exp(2 * x[1]) / 3 - 1,
        np.exp(-40 * (x[2] - 0.6) ** 2),
        x[3] - 0.5,
    )
    linear = sum(effects[:count])
    y = random.normal(linear) if family == "gaussian" else random.binomial(1, expit(linear)) * 1.0
    return pd.DataFrame(x[:count].T).add_prefix("x").assign(y=y)
