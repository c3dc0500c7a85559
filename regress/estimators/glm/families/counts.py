"""The families of counts that have no upper limit."""

import math
from typing import Any

import numpy as np
from scipy import special

from regress.design.rows import Rows
from regress.estimators.glm.families.family import Family, Working
from regress.estimators.glm.families.numerics import (
    LOG_TINY,
    accurate_log,
    is_whole,
    log_factorials,
    log_ratio,
    weighted_sum,
)
from regress.linalg.arrays import Floats
from regress.numerals import format_number


class Poisson(Family):
    """Counts whose variance is their mean."""

    links = ("log", "sqrt", "identity", "inverse")
    of_counts = True
    rule = "zero or more"

    def allows(self, low: Any, high: Any) -> Any:
        return low >= 0

    def start(self, y: Floats, weights: Floats | float) -> Floats:
        return y + 0.1

    def variance(self, mu: Floats) -> Floats:
        return mu if self.link.name == "log" else np.where(mu > 0, mu, np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 1 + 2 * mu / (self.theta or math.inf)

    def score(self, y: Floats, eta: Floats) -> Floats:
        if not self.is_canonical:
            return super().score(y, eta)
        mu = np.exp(eta)
        return np.subtract(y, mu, out=mu)

    def information(self, y: Floats, eta: Floats) -> Floats:
        return np.exp(eta) if self.is_canonical else super().information(y, eta)

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (log_ratio(y, mu) - (y - mu))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        return self._loglik(rows, eta) if is_whole(rows.y) else -math.inf

    def _loglik(self, rows: Rows, eta: Floats) -> float:
        y, mu = rows.y, self.mean(eta)
        return weighted_sum(
            y * (np.log(mu) - self._below_floor(y, eta)) - mu - log_factorials(y), rows
        )

    def _below_floor(self, y: Floats, eta: Floats) -> Floats:
        """Return by how much the log of each count's mean is less than `mean` says."""
        return np.where((y > 0) & (eta < LOG_TINY) & (self.link.name == "log"), LOG_TINY - eta, 0)

    def working(self, y: Floats, eta: Floats) -> Working:
        if self.link.name != "log":
            return super().working(y, eta)
        if eta.min(initial=0) < LOG_TINY:  # the mean has a floor, but the deviance has no ceiling
            found = self.working(y, np.maximum(eta, LOG_TINY))
            return found._replace(deviance=found.deviance + 2 * y * self._below_floor(y, eta))
        if self.theta is not None:
            return super().working(y, eta)
        mu = np.exp(eta)  # the usual case, in few passes over the rows
        root, pearson, deviance = np.sqrt(mu), y - mu, log_ratio(y, mu)
        deviance -= pearson
        deviance += deviance
        pearson /= root
        return Working(root, pearson, deviance)


class NegativeBinomial(Poisson):
    """Counts with the variance mu + mu² / theta. An infinite theta is the Poisson."""

    @property
    def title(self) -> str:
        return f"Negative Binomial({format_number(round(self.theta or math.inf, 4))})"

    def variance(self, mu: Floats) -> Floats:
        return super().variance(mu) * (1 + mu / (self.theta or math.inf))

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        if (theta := self.theta) is None or theta == math.inf:
            return super().deviance(y, mu)
        # y log(y / mu) - (y + theta) log((y + theta) / (mu + theta)), with no cancelling of the two
        excess, total = y - mu, y + theta
        first = accurate_log(
            np.maximum(y, 1e-100) / mu * ((mu + theta) / total), excess / mu * theta / total
        )
        return 2 * (y * first - theta * accurate_log(total / (mu + theta), excess / (mu + theta)))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        y, mu, theta = rows.y, self.mean(eta), self.theta or math.inf
        if theta == math.inf:
            return self._loglik(rows, eta)
        ways = -special.betaln(theta, y + 1) - np.log(theta + y)
        lost = y * (np.log1p(theta / mu) + self._below_floor(y, eta))
        return weighted_sum(ways - lost - theta * np.log1p(mu / theta), rows)
