"""The most likely effects b of the groups, by penalized iteratively reweighted least squares.

They minimize the deviance plus b'S^-1 b. With scores s and information O, Newton's step is

    b <- P Z'(s + O Z b),    where P = (Z'O Z + S^-1)^-1.

It leaves b = S Z'r, where r is s less O times the change in the linear predictor. So the penalty
is r'Z b, and S is never inverted: it may be singular.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.estimators.glm.families import Family
from regress.estimators.glmm.columns import RandomColumns
from regress.linalg.arrays import Floats
from regress.linalg.elimination import Elimination, GroupEquations, System

_MOST_STEPS = 100
_MOST_HALVINGS = 40
_STILL = 1e-9  # the longest step of a linear predictor that is not worth taking
_SHORT = 1e-5  # a step that needs no check, and that only rounding can keep from shrinking


class Linearization:
    """The rows' weighted deviance, scores and information at a linear predictor."""

    def __init__(self, random: RandomColumns, family: Family, eta: Floats) -> None:
        self.random, self.family, self.eta = random, family, eta
        root, pearson, deviances = family.working(random.rows.y, eta)
        self.deviances, scaled = random.weighted(deviances), random.weighted(root)
        self.deviance = float(self.deviances.sum())
        self.scores, self.weights = scaled * pearson, scaled * root
        self.is_canonical = family.is_canonical

    @cached_property
    def information(self) -> Floats:
        """The observed information, of which the `weights` are the expectation."""
        if self.is_canonical:
            return self.weights
        return self.random.weighted(self.family.information(self.random.rows.y, self.eta))

    @cached_property
    def weight_slopes(self) -> Floats:
        """The derivative of each weight mu'² / V by its predictor."""
        family, eta = self.family, self.eta
        mu = family.mean(eta)
        if self.is_canonical:
            return self.weights * family.variance_slope(mu)
        slope = family.link.slope(eta, mu)
        rate = 2 * family.link.curvature(eta, mu) / slope
        rate -= slope * family.variance_slope(mu) / family.variance(mu)
        return np.where(np.isfinite(rate), rate, 0) * self.weights  # where a weight underflows

    @cached_property
    def equations(self) -> GroupEquations:
        """Those of the `weights`."""
        return self.random.equations(self.weights)

    @cached_property
    def expected(self) -> System:
        """The same, ready for elimination."""
        return self.random.system(self.equations)

    @cached_property
    def observed(self) -> System:
        """Those of the `information`."""
        if self.is_canonical:
            return self.expected
        return self.random.system(self.random.equations(self.information))

    def step(self, fixed: Floats, roots: Sequence[Floats]) -> "Step":
        """Take Newton's step from here, or Fisher's if the deviance curves down too much."""
        elimination, weights = self.observed.eliminate(roots), self.information
        if not math.isfinite(elimination.log_determinant):
            elimination, weights = self.expected.eliminate(roots), self.weights
        own = self.eta - fixed
        effects = self.random.smoothed(elimination, self.scores + weights * own)
        move = effects - own
        return Step(self, elimination, effects, move, self.scores - weights * move)


class Step(NamedTuple):
    """One step towards the modes."""

    start: Linearization
    elimination: Elimination
    effects: Floats  # Z b
    move: Floats  # of the linear predictor
    scores: Floats  # r


def modes(
    near: Linearization, family: Family, fixed: Floats, roots: Sequence[Floats]
) -> tuple[Step, float] | None:
    """Return a last, negligible step and the penalized deviance; None if they were not found.

    `fixed` is X beta with any offset. The first step is from the modes of some `near` parameters.
    """
    random, step = near.random, near.step(fixed, roots)
    effects, scores = step.effects, step.scores
    here = Linearization(random, family, fixed + effects)
    loss, before = here.deviance + _dot(scores, effects), math.inf
    if not (np.abs(step.move).max() < 1 and math.isfinite(loss)):
        plain = Linearization(random, family, fixed)
        if not loss < plain.deviance and math.isfinite(plain.deviance):
            here, loss, effects, scores = plain, plain.deviance, 0 * fixed, 0 * fixed
    for _ in range(_MOST_STEPS * math.isfinite(loss)):
        step = here.step(fixed, roots)
        length = float(np.abs(step.move).max())
        if length < _STILL or before / 2 < length < _SHORT:
            return step, loss
        ahead, before = (step.effects, step.scores), length
        for _ in range(_MOST_HALVINGS * math.isfinite(length)):
            here = Linearization(random, family, fixed + ahead[0])
            new = here.deviance + _dot(*ahead)
            if new <= loss + 1e-12 * abs(loss) or (length < _SHORT and math.isfinite(new)):
                break
            ahead = (ahead[0] + effects) / 2, (ahead[1] + scores) / 2
        else:
            return None
        (effects, scores), loss = ahead, new
    return None


def _dot(left: Floats, right: Floats) -> float:
    return float(np.einsum("i,i->", left, right))  # BLAS would wake its threads
