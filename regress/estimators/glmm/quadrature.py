"""Adaptive Gauss-Hermite quadrature for one scalar term (Liu and Pierce 1994), and its gradient.

Write a level's effect as t u, where u is standard normal, and f(u) for its deviance plus u². With
the mode m, the level's information A, and the spread v = (1 + t² A)^-1/2, its likelihood is

    v sum_k w_k exp((x_k² - f(m + v x_k)) / 2),

for the nodes x and the weights w of a normal density. One node gives Laplace's approximation. The
gradient follows the nodes as m and v move, so it is exact however few they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from regress.estimators.glmm.laplace import Laplace, Likelihood
from regress.estimators.glmm.modes import Linearization, Step
from regress.linalg.arrays import Floats
from regress.linalg.groups import group_sums


@dataclass(frozen=True, eq=False)
class QuadratureLikelihood(Likelihood):
    """The same function, with more nodes than one."""

    points: int

    @cached_property
    def rule(self) -> tuple[Floats, Floats]:
        """The nodes x as a column, and log w + x² / 2."""
        nodes, weights = special.roots_hermitenorm(self.points)
        return nodes[:, None], (np.log(weights / weights.sum()) + nodes**2 / 2)[:, None]

    def approximation(self, roots: Sequence[Floats], step: Step, loss: float) -> Laplace:
        return _Quadrature(self, roots, step, loss)


class _Quadrature(Laplace):
    """Arrays are by levels, or nodes by levels."""

    def __init__(
        self, likelihood: QuadratureLikelihood, roots: Sequence[Floats], step: Step, loss: float
    ) -> None:
        super().__init__(likelihood, roots, step, loss)
        here, (self.nodes, logs) = self.here, likelihood.rule
        self.z, self.codes = self.random.columns[0][0], self.random.codes[0]
        self.t = roots[0].item()
        self.information = here.equations.blocks[0][0, 0]
        self.spread = (1 + self.t**2 * self.information) ** -0.5
        self.mode = self.t * self._sums(self.z * step.scores)
        self.places = self.mode + self.spread * self.nodes
        self.least = self._sums(here.deviances) + self.mode**2
        self.shares, self.scores = np.empty((2, *self.places.shape))
        self.mean_scores = np.zeros(len(self.z))  # of each row, over the nodes
        for k, place in enumerate(self.places):
            there = Linearization(self.random, here.family, self._eta(k))
            rise = self._sums(there.deviances) + place**2 - self.least
            self.shares[k] = np.nan_to_num(np.exp(logs[k] - rise / 2))  # none, out of range
            share = self.shares[k].take(self.codes)
            scores = np.where(share > 0, there.scores, 0)
            self.scores[k] = self._sums(self.z * scores)
            self.mean_scores += share * scores
        self.totals = self.shares.sum(axis=0)
        self.shares /= self.totals
        self.mean_scores /= self.totals.take(self.codes)

    @cached_property
    def value(self) -> float:
        return float((self.least - 2 * np.log(self.spread * self.totals)).sum())

    @cached_property
    def gradient(self) -> Floats:
        here, t, z, spread = self.here, self.t, self.z, self.spread
        rates = 2 * self.shares * (self.places - t * self.scores)  # of f, by u
        by_precision = spread**2 - spread**3 / 2 * (rates * self.nodes).sum(axis=0)
        by_weights = t**2 * by_precision.take(self.codes) * z**2
        direct = by_weights * here.weight_slopes
        by_mode = rates.sum(axis=0) + t * self._sums(z * direct)
        by_mode /= 1 + t**2 * self._sums(z**2 * here.information)
        by_scores = t * by_mode.take(self.codes) * z
        by_eta = direct - here.information * by_scores
        by_t = 2 * t * by_precision * self.information + self.mode * self._sums(z * by_eta)
        by_t += by_mode * self._sums(z * self.step.scores)
        by_t -= 2 * (self.shares * self.scores * self.places).sum(axis=0)
        parts = [self.likelihood.fixed.sums(by_eta - 2 * self.mean_scores)]
        parts.append(by_t.sum() * self.likelihood.covariances.bases[0].ravel())
        if self.likelihood.has_theta:
            shares = (each.take(self.codes) for each in self.shares)
            score = sum(
                self.theta_score(np.where(share > 0, self._eta(k), here.eta), share)
                for k, share in enumerate(shares)
            )
            parts.append(self.by_theta(score, by_weights, by_scores))
        return np.concatenate(parts)

    def _eta(self, node: int) -> Floats:
        moves = self.t * self.spread * self.nodes[node]
        return self.here.eta + self.step.move + self.z * moves.take(self.codes)

    def _sums(self, values: Floats) -> Floats:
        return group_sums(values[None], self.codes, self.random.sizes[0])[0]
