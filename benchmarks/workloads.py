"""Simulated data for the benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd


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
