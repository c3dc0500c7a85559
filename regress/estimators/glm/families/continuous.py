"""The families of measurements, whose dispersion is estimated."""

import math
from typing import Any

import numpy as np

from regress.design.rows import Rows
from regress.estimators.glm.families.family import Family
from regress.estimators.glm.families.numerics import (
    accurate_log,
    gamma_terms,
    weighted_sum,
)
from regress.linalg.arrays import Floats


class Gaussian(Family):
    """A constant variance."""

    links = ("identity", "log", "inverse", "sqrt", "1/mu^2")

    @property
    def is_least_squares(self) -> bool:
        return self.link.name == "identity"

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def variance_slope(self, mu: Floats) -> Floats:
        return np.zeros_like(mu)

    def score(self, y: Floats, eta: Floats) -> Floats:
        return y - eta if self.is_least_squares else super().score(y, eta)

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        logs = 0.0 if rows.weights is None else np.log(rows.weights).sum()
        return float(logs - rows.n * (np.log(2 * math.pi * scale) + 1)) / 2

    def scale(self, deviance: float, weight: float, n: int) -> float:
        return deviance / n

    def scaled_deviances(self, deviances: Floats, dispersion: float, n: int) -> Floats:
        return n * np.log(deviances / n)


class Gamma(Family):
    """A constant coefficient of variation."""

    links = ("inverse", "log", "identity", "sqrt", "1/mu^2")
    rule = "positive"

    def allows(self, low: Any, high: Any) -> Any:
        return low > 0

    def variance(self, mu: Floats) -> Floats:
        return np.where(mu > 0, mu * mu, np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 2 * mu

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        excess = (y - mu) / mu
        return 2 * (excess - accurate_log(y / mu, excess))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        shape, deviances = np.divide(1, scale), self.deviance(rows.y, self.mean(eta))
        return weighted_sum(gamma_terms(shape)[0] - shape * deviances / 2 - np.log(rows.y), rows)


class InverseGaussian(Gamma):
    """A variance that grows as the cube of the mean."""

    links = ("1/mu^2", "log", "inverse", "identity", "sqrt")

    def variance(self, mu: Floats) -> Floats:
        return np.where(mu > 0, mu * mu * mu, np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 3 * mu * mu

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return ((y - mu) / mu) ** 2 / y

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        return weighted_sum(1 + np.log(2 * math.pi * scale) + 3 * np.log(rows.y), rows) / -2
