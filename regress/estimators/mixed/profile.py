"""Profile-likelihood intervals for the standard deviations and correlations, by ML as in lme4.

An end is where the least deviance with that value held exceeds the least of all by a quantile of
chi-squared. To hold one, the term is turned so that the effects in question are its first.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import special

from regress.estimators.mixed.components import Component
from regress.estimators.mixed.covariances import Covariances, scales_of, triangle_basis
from regress.estimators.mixed.criterion import Criterion, Point, minimum
from regress.estimators.mixed.problem import MixedProblem
from regress.estimators.search import minimize
from regress.linalg.arrays import Floats, triangle_of
from regress.linalg.elimination import bordered

_MOST_DOUBLINGS = 40


def variance_intervals(
    problem: MixedProblem, components: Sequence[Component], level: float
) -> tuple[list[str], Floats]:
    """Return lme4's name for each parameter, and its two ends."""
    profile, names, ends = _Profile(problem, level), [], []
    for each in components:
        for i, j in each.entries:
            own = f"sd_{each.names[i]}" if i == j else f"cor_{each.names[j]}.{each.names[i]}"
            names.append(f"{own}|{each.factor}")
            ends.append(
                profile.deviation(each.term, i) if i == j else profile.correlation(each.term, i, j)
            )
    return [*names, "sigma"], np.array([*ends, profile.sigma()])


class _Profile:
    """The best fit by ML, from which each search starts."""

    def __init__(self, problem: MixedProblem, level: float) -> None:
        self.best = minimum(Criterion(problem, False)).evaluation
        self.criterion, self.cutoff = self.best.criterion, special.ndtri((1 + level) / 2)
        self.standardization = self.criterion.problem.standardization
        self.starts = scales_of(self.standardization, self.best.roots)
        self.roots = [  # each as a multiple of its start
            np.linalg.solve(start, self.best.roots[f][at, at])
            for start, (f, at, _) in zip(self.starts, self.standardization.terms, strict=True)
        ]

    def sigma(self) -> list[float]:
        covariances, start, _ = self._parameters(0, *self._turned(0, [0])[::2])

        def deviance(change: float) -> float:
            variance = self.best.variance * math.exp(2 * change)
            held = partial(Point, self.criterion, covariances, variance=variance)
            return minimize(held, start).point.value

        ends = self._ends(deviance, 0, self.criterion.count**-0.5, -math.inf, math.inf)
        return [math.sqrt(self.best.dispersion) * math.exp(end) for end in ends]

    def deviation(self, term: int, column: int) -> list[float]:
        basis, lengths, own = self._turned(term, [column])
        covariances, start, at = self._parameters(term, basis, own)
        others = np.append(np.delete(start, at), 0)

        def deviance(size: float) -> float:
            held = partial(_Held, self.criterion, covariances, at, size, self.best.variance)
            return minimize(held, others).point.value

        unit = math.sqrt(self.best.dispersion) * lengths[0, 0]
        step = self.standardization.levels[self.standardization.terms[term].factor] ** -0.5
        return [unit * end for end in self._ends(deviance, start[at], step, 0, math.inf)]

    def correlation(self, term: int, first: int, second: int) -> list[float]:
        basis, lengths, own = self._turned(term, [first, second])
        lengths = lengths / np.linalg.norm(lengths, axis=0)
        pair = lengths.T @ [[own[0], 0], [own[1], own[2]]]
        sizes, back = np.linalg.norm(pair, axis=1), np.linalg.inv(lengths.T)

        def deviance(value: float) -> float:
            rows = np.array([[1, 0], [value, math.sqrt(1 - value**2)]])
            corners = [np.outer(back[:, k], rows[k])[[0, 1, 1], [0, 0, 1]] for k in (0, 1)]
            held = np.concatenate([np.tensordot(corners, basis[:3], 1), basis[3:]])
            covariances, start, at = self._parameters(term, held, np.append(sizes + 0.01, own[3:]))
            lower = np.full(len(start), -np.inf)
            lower[at : at + 2] = 0
            return minimize(
                partial(Point, self.criterion, covariances), start, lower=lower
            ).point.value

        if not sizes.all():
            return [-1, 1]
        estimate = np.clip(pair[0] @ pair[1] / sizes.prod(), -1, 1)
        return self._ends(deviance, float(estimate), 0.2, -1, 1)

    def _turned(self, term: int, columns: list[int]) -> tuple[Floats, Floats, Floats]:
        """Return a basis whose first rows span some effects, their triangle, and the best fit."""
        root, start = self.roots[term], self.starts[term]
        effects = self.standardization.terms[term].scales[columns] @ start
        axes, lengths = np.linalg.qr(effects.T, "complete")
        signs = np.sign(lengths.diagonal())
        axes[:, : len(columns)] *= signs
        lower = triangle_of(root.T @ axes).T
        lower *= np.where(lower.diagonal() < 0, -1, 1)
        basis = start @ axes @ triangle_basis(len(root))
        return basis, lengths[: len(columns)] * signs[:, None], lower[np.tril_indices(len(root))]

    def _parameters(self, term: int, basis: Floats, own: Floats) -> tuple[Covariances, Floats, int]:
        """Return all the parameters with their start, and where those of one term begin."""
        parts = [self._turned(t, [0])[::2] for t in range(len(self.roots))]
        parts[term] = basis, own
        bases, starts = zip(*parts, strict=True)
        covariances = Covariances.from_bases(
            self.standardization, bases, [0 * s > 0 for s in starts]
        )
        start = np.concatenate([starts[t] for t in dict.fromkeys(covariances.terms)])
        return covariances, start, covariances.terms.index(term)

    def _ends(
        self, deviance: Callable[[float], float], estimate: float, step: float, *limits: float
    ) -> list[float]:
        from scipy.optimize import brentq  # slow to import

        known = {estimate: -self.cutoff}

        def excess(value: float) -> float:
            if value not in known:
                known[value] = math.sqrt(max(deviance(value) - self.best.value, 0)) - self.cutoff
            return float(known[value])

        ends = []
        for limit, sign in zip(limits, (-1, 1), strict=True):
            inner = outer = estimate
            for doubling in range(_MOST_DOUBLINGS):
                inner, outer = outer, sorted([estimate + sign * step * 2**doubling, *limits])[1]
                if outer == limit or excess(outer) > 0:
                    break
            ends.append(brentq(excess, inner, outer, xtol=1e-8) if excess(outer) > 0 else limit)
        return ends


class _Held:
    """The deviance with one standard deviation held. The last parameter is s, the log of the
    residual variance over its best, so the entry of the root is its `size` times exp(-s / 2).
    """

    def __init__(
        self, criterion: Criterion, covariances: Covariances, at: int, size: float, best: float,
        parameters: Floats,
    ) -> None:  # fmt: skip
        entry = size * math.exp(-parameters[-1] / 2)
        whole = np.insert(parameters[:-1], at, entry)
        point = Point(criterion, covariances, whole, best * math.exp(parameters[-1]))
        self.value, ratio = point.value, point.evaluation.ratio
        gradient = np.append(point.gradient, criterion.count - ratio)
        side = -ratio * point.slopes.tangents[:, -1, -1:]
        hessian = bordered(point.hessian, side, np.array([[ratio]]))
        jacobian = np.insert(np.eye(len(parameters)), at, 0, axis=0)
        jacobian[at, -1] = -entry / 2
        self.gradient, self.hessian = gradient @ jacobian, jacobian.T @ hessian @ jacobian
        self.hessian[-1, -1] += gradient[at] * entry / 4
