"""Laplace's approximation to minus twice the log-likelihood, and its exact gradient.

In the letters of `modes`, and with the expected information W as in lme4, it is

    deviance + b'S^-1 b + log |I + S Z'W Z|    at the modes b.

The first two terms are stationary in b. The last moves with each linear predictor by c = W' h,
where h is the variance of the row's z'b. Allowing for the modes' response to a move, that becomes
d = c - O Z P Z'c. Then, with K as in `elimination`, the derivatives are

    by beta    X'(d - 2 s)
    by S       K + Z'(d - s) s'Z,    summed over the levels
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regress.estimators.glm.families import Family, NegativeBinomial
from regress.estimators.glm.fit import log_likelihood
from regress.estimators.glm.theta import theta_derivatives
from regress.estimators.glmm.columns import FixedColumns, RandomColumns
from regress.estimators.glmm.modes import Linearization, Step, modes
from regress.estimators.mixed.covariances import Covariances
from regress.linalg.arrays import Floats
from regress.linalg.elimination import Derivatives, Elimination, GroupEquations, bordered, flat


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A function of the fixed effects, the covariances' parameters, and the log of any theta."""

    fixed: FixedColumns
    random: RandomColumns
    covariances: Covariances
    family: Family  # a negative binomial without a theta is to have it estimated

    @property
    def has_theta(self) -> bool:
        """Whether the last parameter is the log of theta."""
        return isinstance(self.family, NegativeBinomial) and self.family.theta is None

    @property
    def of_roots(self) -> slice:
        """Where the covariances' parameters stand."""
        return slice(self.fixed.count, self.fixed.count + len(self.covariances.diagonal))

    def at(self, parameters: Floats, near: Linearization) -> "Laplace | None":
        """Evaluate it; None if the modes cannot be found."""
        family = self.family
        if self.has_theta:
            family = replace(family, theta=math.exp(parameters[-1]))
        roots = self.covariances.roots(parameters[self.of_roots])
        fixed = self.random.rows.plus_offset(self.fixed.times(parameters[: self.fixed.count]))
        found = modes(near, family, fixed, roots)
        return found and self.approximation(roots, *found)

    def approximation(self, roots: Sequence[Floats], step: Step, loss: float) -> "Laplace":
        """Return the approximation about some modes."""
        return Laplace(self, roots, step, loss)


class Laplace:
    """The approximation at some parameters."""

    def __init__(
        self, likelihood: Likelihood, roots: Sequence[Floats], step: Step, loss: float
    ) -> None:
        self.likelihood, self.roots, self.step, self.loss = likelihood, roots, step, loss
        self.here, self.random = step.start, likelihood.random

    @cached_property
    def saturated(self) -> float:
        """What the deviance lacks of minus twice the log-likelihood. Only theta changes it."""
        here = self.here
        return -2 * log_likelihood(here.family, self.random.rows, here.eta, 1) - here.deviance

    @cached_property
    def value(self) -> float:
        """The criterion, less `saturated`. The modes' last step is allowed for by its slope."""
        last = np.einsum("i,i,i->", self._variances, self.here.weight_slopes, self.step.move)
        return self.loss + self._elimination.log_determinant + float(last)

    @cached_property
    def gradient(self) -> Floats:
        """The first derivatives of the whole criterion."""
        covariances, (by_eta, responses) = self.likelihood.covariances, self._by_eta
        pairs = zip(covariances.directions(self.roots), self._slopes, strict=True)
        parts = [self.likelihood.fixed.sums(by_eta - 2 * self.step.scores)]
        parts += [flat(directions) @ slope.ravel() for directions, slope in pairs]
        if self.likelihood.has_theta:
            parts.append(self.by_theta(self.theta_score(self.here.eta), self._variances, responses))
        return np.concatenate(parts)

    def theta_score(self, eta: Floats, shares: Floats | None = None) -> float:
        """Return the derivative of the rows' log-likelihood, times any `shares`, by theta."""
        rows, family = self.random.rows, self.here.family
        weights = rows.weights if shares is None else self.random.weighted(shares)
        assert family.theta is not None
        return float(theta_derivatives(family.theta, rows.regressing(family.mean(eta), weights))[0])

    def by_theta(self, score: float, by_weights: Floats, by_scores: Floats) -> Floats:
        """Return the derivative by log theta. Weights and scores both grow by mu / (mu + theta)."""
        here, theta = self.here, self.here.family.theta or math.inf
        mu = here.family.mean(here.eta)
        moved = by_weights * here.weights + by_scores * here.scores
        return np.array([(moved * mu / (mu + theta)).sum() - 2 * theta * score])

    @cached_property
    def equations(self) -> GroupEquations:
        """Those of the working linear model, whose last column is its response less X beta."""
        here = self.here
        weighted = here.weights * self.step.effects + self.step.scores
        return self.random.widened(here.equations, self.likelihood.fixed, here.weights, weighted)

    def working_hessian(self) -> Floats:
        """Return the second derivatives, were the weights and theta to stay as they are."""
        covariances = self.likelihood.covariances
        elimination = self.random.system(self.equations).eliminate(self.roots)
        adjoint, directions = np.zeros_like(elimination.gram), covariances.directions(self.roots)
        adjoint[-1, -1] = 1
        found = elimination.derivatives(adjoint, directions, rough=True)
        exact = Derivatives(self._slopes, [0 * each for each in self._slopes], *found[2:])
        own = covariances.chained(exact, directions)[1]
        return bordered(2 * elimination.gram[:-1, :-1], -2 * found.tangents[:, :-1, -1].T, own)

    @cached_property
    def _elimination(self) -> Elimination:
        here = self.here
        return self.step.elimination if here.is_canonical else here.expected.eliminate(self.roots)

    @cached_property
    def _variances(self) -> Floats:
        """The variance h of each row's z'b."""
        return self._elimination.row_variances(self.random.columns, self.random.codes)

    @cached_property
    def _by_eta(self) -> tuple[Floats, Floats]:
        """The log-determinant's derivative d by each linear predictor, and Z P Z'c."""
        direct = self._variances * self.here.weight_slopes
        responses = self.random.smoothed(self.step.elimination, direct)
        return direct - self.here.information * responses, responses

    @cached_property
    def _slopes(self) -> list[Floats]:
        """The derivative by each factor's S."""
        expected = self._elimination.derivatives(np.empty((0, 0))).expected
        sums, scores = self.random.sums, self.step.scores
        pairs = zip(sums(self._by_eta[0] - scores), sums(scores), strict=True)
        halves = [left @ right.T for left, right in pairs]
        return [k + (half + half.T) / 2 for k, half in zip(expected, halves, strict=True)]
