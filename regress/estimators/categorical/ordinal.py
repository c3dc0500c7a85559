"""The cumulative link model: P(y <= k) = F(zeta_k - x'b), with MASS's signs (McCullagh 1980).

The first equation is x'b. Each threshold zeta is the intercept's parameter in an equation of its
own. A row's chance is F(u) - F(v), where u and v are the thresholds above and below it, less x'b.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from regress.design.layout import Layout
from regress.design.spec import ResponseKind, Spec
from regress.errors import FormulaError
from regress.estimators.categorical.estimator import Categorical
from regress.estimators.categorical.likelihood import Batch, Evaluation, Likelihood
from regress.estimators.links import LINKS, Link
from regress.estimators.parameters import Parameters
from regress.linalg.arrays import Floats, Ints
from regress.options import one_of

_BEYOND = 1e100  # the outer thresholds; infinity would make NaN of the derivatives


@dataclass(frozen=True)
class Cumulative(Likelihood):
    """Chances that are the differences of a distribution function."""

    name: str
    classes: Sequence[str]
    is_ordered = True

    @property
    def link(self) -> Link:
        """The link of each cumulative chance."""
        return LINKS[self.name]

    @property
    def equations(self) -> Sequence[str]:
        return ["link", *map("|".join, pairwise(self.classes))]

    def between(self, ends: Floats, below: Floats) -> Floats:
        """Return the chances between some rising `ends`, from whichever tail keeps their digits."""
        assert self.link.complement is not None
        above = self.link.complement(ends)
        return np.where(ends[:-1] > 0, above[:-1] - above[1:], below[1:] - below[:-1])

    def mean(self, eta: Floats) -> Floats:
        outer = np.full(len(eta), _BEYOND)
        ends = np.vstack([-outer, eta.T[1:] - eta.T[0], outer])
        with np.errstate(all="ignore"):  # a limit may leave thresholds crossed by rounding
            return np.maximum(self.between(ends, self.link.inverse(ends)).T, 0)

    def jacobian(self, eta: Floats) -> Floats:
        return self._by_class(self.link.slopes(eta[:, 1:] - eta[:, :1]))

    def jacobian_slope(self, eta: Floats, move: Floats) -> Floats:
        ends = eta[:, 1:] - eta[:, :1]
        with np.errstate(all="ignore"):
            bends = self.link.curvature(ends, self.link.inverse(ends))
        return self._by_class(bends * (move[:, 1:] - move[:, :1]))

    def _by_class(self, slopes: Floats) -> Floats:
        """Turn the slopes of the cumulative chances into a Jacobian."""
        count = len(self.classes)
        own = (np.eye(count, count - 1) - np.eye(count, count - 1, -1)) * slopes[:, None]
        return np.concatenate([-own.sum(axis=2, keepdims=True), own], axis=2)

    def parameters(self, layout: Layout) -> Parameters:
        width, count = len(layout.names), len(self.classes)
        places = np.arange(1, width + count - 1)
        names = (*layout.names[1:], *self.equations[1:])
        return Parameters(
            layout, names, places * (places < width), np.maximum(places - width + 1, 0)
        )

    def count(self, width: int) -> int:
        return width + len(self.classes) - 2

    def of_combinations(self, combinations: Floats) -> Floats:
        slopes, placed = len(combinations) - 1, np.eye(self.count(len(combinations)))
        placed[:slopes, :slopes] = combinations[1:, 1:]
        placed[slopes:, :slopes] = -combinations[0, 1:]
        return placed

    def of_dependence(self, dependence: Floats) -> Floats:
        return np.append(dependence[1:], np.full(len(self.classes) - 1, -dependence[0]))

    def start(self, width: int, shares: Floats, offset: float) -> Floats:
        return np.append(np.zeros(width - 1), self.link.of(shares.cumsum()[:-1]) + offset)

    def evaluate(self, point: Floats, batch: Batch) -> Evaluation:
        """With g = F'/p and h = F''/p, both negated at v, the information is g g' - diag h."""
        q, classes, weights, offset = batch
        q, link, count, slopes = q[1:], self.link, len(self.classes), len(q) - 1
        cuts = np.concatenate([[-_BEYOND], point[slopes:], [_BEYOND]])
        ends = np.array([cuts.take(classes), cuts[1:].take(classes)])
        ends -= point[:slopes] @ q if offset is None else point[:slopes] @ q + offset
        below = link.inverse(ends)
        chances = self.between(ends, below)[0]
        signed = np.array([[-1.0], [1.0]]) / chances
        g = link.slope(ends, below) * signed
        weighted = g if weights is None else g * weights
        h = link.curvature(ends, below) * (signed if weights is None else signed * weights)
        own, crossed = weighted * g - h, weighted[0] * g[1]
        curvatures = own + crossed
        members = (classes == np.arange(count)[:, None]) * 1.0
        sums = np.concatenate([weighted, own, crossed[None]]) @ members.T
        information = np.zeros((len(point), len(point)))
        information[:slopes, :slopes] = np.dot(q * (curvatures[0] + curvatures[1]), q.T)
        mixed = -np.dot(members[1:] * curvatures[0] + members[:-1] * curvatures[1], q.T)
        information[slopes:, :slopes], information[:slopes, slopes:] = mixed, mixed.T
        at = np.arange(slopes, len(point))
        information[at, at] = sums[2, 1:] + sums[3, :-1]
        information[at[1:], at[:-1]] = information[at[:-1], at[1:]] = sums[4, 1:-1]
        gradient = np.concatenate([q @ -(weighted[0] + weighted[1]), sums[0, 1:] + sums[1, :-1]])
        loglik = np.log(chances).sum() if weights is None else np.log(chances) @ weights
        return Evaluation(-2 * float(loglik), gradient, information)

    def rivals(self, classes: Ints) -> tuple[Ints, Ints]:
        rows, rivals = np.nonzero(np.abs(classes[:, None] - np.arange(len(self.classes))) == 1)
        return rows, rivals

    def margins(self, q: Floats, classes: Ints, rivals: Ints) -> Floats:
        crossed = np.minimum(classes, rivals) == np.arange(len(self.classes) - 1)[:, None]
        return np.vstack([-q[1:], crossed]) * (rivals - classes)


@dataclass(frozen=True)
class Ordinal(Categorical):
    """The estimator of ``polr``."""

    link: str = "logit"
    name = "polr"
    usual_intervals = "profile"

    def __post_init__(self) -> None:
        one_of("link", self.link, ("logit", "probit", "cloglog"))

    @property
    def options(self) -> Mapping[str, Any]:
        return {"link": self.link}

    @property
    def shown_options(self) -> Mapping[str, str]:
        return {} if self.link == "logit" else {"link": json.dumps(self.link)}

    @property
    def response_kind(self) -> ResponseKind:
        return ResponseKind("ordered")

    def likelihood(self, spec: Spec) -> Likelihood:
        if not spec.layout.intercept:
            raise FormulaError(
                "the thresholds of polr() are its intercepts. Leave out the 0 or -1."
            )
        return Cumulative(self.link, spec.outcomes)
