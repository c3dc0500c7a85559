"""The binomial family, with all the digits of chances near zero and near one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from regress.design.rows import Rows
from regress.estimators.glm.families.family import Family, ResponseSummary, Working
from regress.estimators.glm.families.numerics import (
    LOG_TINY,
    TINY,
    is_whole,
    log_factorials,
    log_ratio,
)
from regress.linalg.arrays import Floats


class Binomial(Family):
    """The share of some trials that succeed. The weights count the trials."""

    links = ("logit", "cloglog", "probit", "cauchit", "log", "identity")
    of_counts = True
    response = "binomial"
    rule = "from 0 to 1, two labels, or cbind(successes, failures)"
    other_models = " For several classes, use rg.multinom(), or rg.polr() if they have an order."

    def allows(self, low: Any, high: Any) -> Any:
        return (low >= 0) & (high <= 1)

    def start(self, y: Floats, weights: Floats | float) -> Floats:
        return (weights * y + 0.5) / (weights + 1)

    def variance(self, mu: Floats) -> Floats:
        return np.where((mu > 0) & (mu < 1), mu * (1 - mu), np.nan)

    def variance_slope(self, mu: Floats) -> Floats:
        return 1 - 2 * mu

    def score(self, y: Floats, eta: Floats) -> Floats:
        if self.link.name == "logit":  # mu = (1 + tanh(eta / 2)) / 2, in place
            score = eta * -0.5
            np.tanh(score, out=score)
            score *= 0.5
            score += y - 0.5
            return score
        mu, rest = self._chances(eta)
        slope = self.link.slope(eta, mu)
        score = y * (slope / mu) - (1 - y) * (slope / rest)
        for at, share, (_, own, _) in self._tails(y, eta, mu, rest):
            score[at] = share * own
        return score

    def information(self, y: Floats, eta: Floats) -> Floats:
        if self.link.name == "logit":
            odds = np.exp(-np.abs(eta))
            return odds / (1 + odds) ** 2
        mu, rest = self._chances(eta)  # 1 - mu would be zero long before the chance of failure is
        slope, bend = self.link.slope(eta, mu), self.link.curvature(eta, mu)
        found = y * ((slope / mu) ** 2 - bend / mu) + (1 - y) * ((slope / rest) ** 2 + bend / rest)
        for at, share, (_, _, own) in self._tails(y, eta, mu, rest):
            found[at] = -share * own
        return found

    def deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))

    def loglik(self, rows: Rows, eta: Floats, scale: float) -> float:
        if self.binary and rows.weights is None:
            return float(self.working(rows.y, eta).deviance.sum()) / -2
        weights = np.ones(rows.n) if rows.weights is None else rows.weights
        counts = weights if rows.trials is None else rows.trials
        trials, hits = np.round(counts), np.round(counts * rows.y)  # as R does with any fractions
        ways = log_factorials(trials) - log_factorials(hits) - log_factorials(trials - hits)
        shares = hits / np.maximum(trials, 1)
        best = special.xlogy(hits, shares) + special.xlogy(trials - hits, 1 - shares)
        lost = trials * self.working(shares, eta).deviance / 2
        return float((weights / counts) @ (ways + best - lost))

    def working(self, y: Floats, eta: Floats) -> Working:
        if self.binary and self.link.name == "logit":
            return _logistic_working(y, eta)
        mu, rest = self._chances(eta)
        spread, missed = np.sqrt(mu * rest), 1 - y
        deviance = 2 * (log_ratio(y, mu) + log_ratio(missed, rest))
        root, pearson = self.link.slope(eta, mu) / spread, (y * rest - missed * mu) / spread
        for at, share, (log, slope, _) in self._tails(y, eta, mu, rest):
            deviance[at] += 2 * share * (LOG_TINY - log)
            root[at], pearson[at] = TINY**0.5, share * slope / TINY**0.5
        return Working(root, pearson, deviance)

    def sides(self, y: Floats) -> Floats:
        return super().sides(y) * (self.link.limits[0] == 0)

    def look(self, rows: Rows) -> ResponseSummary:
        seen = super().look(rows)
        if rows.weights is None:
            return seen
        return seen._replace(whole=is_whole(rows.y * rows.weights, 1e-3))

    def _tails(self, y: Floats, eta: Floats, mu: Floats, rest: Floats) -> Iterator[tuple[Any, ...]]:
        """Yield the rows whose outcome had a chance below the floor, its share and its tail."""
        for failure, (chance, tail) in enumerate(zip((mu, rest), self.link.tails, strict=False)):
            if chance.min(initial=1) <= TINY:
                share = np.broadcast_to(1 - y if failure else y, eta.shape)
                at = (chance <= TINY) & (share > 0)
                yield at, share[at], tail(eta[at])

    def _chances(self, eta: Floats) -> tuple[Floats, Floats]:
        """Return the chances of success and of failure, each with all its digits."""
        mu, complement = self.mean(eta), self.link.complement
        return mu, 1 - mu if complement is None else np.maximum(complement(eta), TINY)


def _logistic_working(y: Floats, eta: Floats) -> Working:
    """With h² the odds against what happened, all three follow from one exponential."""
    against = 0.5 - y
    h = against * eta
    beyond = np.maximum(h - 230, 0) if h.max(initial=0) > 230 else None  # its square would overflow
    np.exp(h if beyond is None else np.minimum(h, 230), out=h)
    total = h * h
    total += 1
    root, deviance = h / total, np.log(total, out=total)
    deviance += deviance if beyond is None else deviance + 4 * beyond
    against *= -2
    return Working(root, np.multiply(h, against, out=h), deviance)
