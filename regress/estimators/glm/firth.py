"""Firth's (1993) logistic regression, which minimizes  deviance - log |X'WX|.

Its equations are those of maximum likelihood, once each row has gained h / 2 successes and as many
failures, where h is its leverage. The steps, the covariance and the diagnostics are those of such
rows. Tests and intervals compare the penalized deviance (Heinze and Schemper 2002).
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from operator import add
from typing import Any

import numpy as np

from regress.design.build import Data, Design
from regress.design.bulk import FAR_OUT, bulk_of
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.solving import least_squares
from regress.design.spec import Request, Spec
from regress.errors import FormulaError, RegressError
from regress.estimators.absorbed import Absorbed
from regress.estimators.fit import Fit
from regress.estimators.glm.estimator import Generalized
from regress.estimators.glm.families import Family, ResponseSummary
from regress.estimators.glm.fit import GeneralizedFit
from regress.estimators.glm.iteration import Control, Optimum, descend, is_moving
from regress.estimators.glm.limit import Limit
from regress.estimators.glm.objective import Objective, Step, linear_at
from regress.estimators.glm.passes import Evaluation, Gather, Part, Pass
from regress.estimators.glm.predictor import GeneralizedPredictor
from regress.estimators.glm.profile import signed_roots
from regress.estimators.glm.submodels import RefittedSubmodels
from regress.estimators.predictor import Basis
from regress.estimators.submodels import Submodel, Submodels
from regress.linalg.arrays import Floats
from regress.linalg.blocks import times
from regress.linalg.cholesky import factor_of
from regress.linalg.crossproducts import CrossProducts
from regress.linalg.solution import Solution
from regress.linalg.sweep import Sweep
from regress.transforms.bindings import Scope

_MOST_FOR_NEWTON = 200  # columns: its sums number their cube
_MOST_PLAIN_STEPS = 50


@dataclass(frozen=True, eq=False)
class Halves:
    """What each row gains at a point of some columns, under the information of all of them."""

    family: Family
    columns: Layout
    shift: Floats
    point: Floats
    whole: Layout
    information: Solution | None = None

    def weighted(self, rows: Rows) -> Rows:
        """Return the rows with the weights W."""
        part, linear = Part(rows), linear_at(self.columns, self.shift, self.point, rows)
        with np.errstate(all="ignore"):
            return rows.regressing(None, part.weighted(part.working(self.family, linear).root ** 2))

    def added(self, rows: Rows) -> Rows:
        """Return the rows with what they gain."""
        leverage = np.empty(rows.n)
        for at, q in self._coordinates(rows):
            np.einsum("ij,ij->j", q, q, out=leverage[at])
        weights = leverage + (1 if rows.weights is None else rows.weights)
        gains = np.divide(leverage, weights, out=np.zeros(rows.n), where=weights > 0)
        return replace(rows, observed=rows.y + gains * (0.5 - rows.y), weights=weights)

    def moments(self, rows: Rows) -> Floats:
        """Return the sums of q q' a and, last, of |q|² a a', where a is (1 - 2 mean) x."""
        identity, total = np.eye(len(self.point)), np.zeros(1)
        for at, q in self._coordinates(rows):
            x = times((some := rows.take(at)).matrix(self.columns), self.shift, identity)
            a = x * np.tanh(some.plus_offset(x @ self.point) / -2)[:, None]
            sums = [*((row * q) @ a for row in q), (a.T * (q * q).sum(axis=0)) @ a]
            total = total + np.vstack(sums)
        return total

    def _coordinates(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        solution = self.information
        assert solution is not None
        inverse = solution.padded(solution.inverse, extra=1)
        return Basis(self.whole, solution.shift, inverse).blocks(self.weighted(rows))


class Jeffreys(Objective):
    """As in logistf, a submodel keeps the penalty of the `whole` model, so that the two compare."""

    has_minimum = True
    share_of_tol = 1e-5

    def __init__(
        self, spec: Spec, layout: Layout, sample: Sample, family: Family, whole: Layout
    ) -> None:
        super().__init__(spec, layout, sample, family)
        self.whole = whole
        self._rank = least_squares(spec, whole, self.sample, rough=True).rank
        self._last, self._aim = math.inf, np.empty(0)  # the last step's decrement, and its end

    def on(self, sample: Sample) -> Objective:
        return Jeffreys(self.spec, self.layout, sample, self.family, self.whole)

    def halves(self, point: Floats) -> Halves:
        """Make the pass that finds the information at a point."""
        assert self.shift is not None
        halves = Halves(self.family, self.layout, self.shift, point, self.whole)
        weighted = self.sample.through(halves.weighted)
        information = least_squares(self.spec, self.whole, weighted, rough=True)
        return replace(halves, information=information)

    def at(
        self, point: Floats | None, before: Floats | None = None, gather: Gather | None = None
    ) -> Evaluation:
        if point is None:
            return super().at(None, before, gather)
        found = super().at(point, before, "nothing")
        halves, gather = self.halves(point), gather or self._gather
        found = found._replace(loss=found.loss + self._penalty(halves))
        if gather == "nothing" or not math.isfinite(found.loss):
            return found
        task = Pass(self.layout, replace(self.family, binary=False), gather, self.shift, point)
        added = self.sample.through(halves.added).reduce(task.run, Evaluation.merge)
        if self.is_rugged and isinstance(added.equations, CrossProducts):
            return found._replace(equations=self._bent(added.equations, halves))
        return found._replace(equations=added.equations)

    def step(
        self, here: Evaluation, point: Floats | None, constraint: Floats | None = None
    ) -> Step | None:
        """Once steps gain slowly, as they do near separation, they become Newton's."""
        if found := super().step(here, point, constraint):
            slow = bool(found.decrement > self._last / 10 and np.all(point == self._aim))
            self.is_rugged |= slow and self._rank <= _MOST_FOR_NEWTON
            self._last = found.decrement if found.decrement < 1 else math.inf
            self._aim = found.change if point is None else point + found.change
        return found

    def better_start(self, loss: float) -> Floats | None:
        """A far row has much information where its slope is near zero, which makes a valley there.

        Maximum likelihood is blind to that, and so lies in any other.
        """
        plain = Objective(self.spec, self.layout, self.sample, self.family)
        plain.shift = self.shift
        found = descend(plain, None, plain.at(None), control := Control(_MOST_PLAIN_STEPS))
        may_creep = found and is_moving(plain, found.max_eta_change)  # behind such a row
        if found and may_creep and bulk_of(self.layout, self.sample)[1] > FAR_OUT:
            control = control._replace(until_still=True, cautious=True)
            found = descend(plain, found.point, plain.at(found.point), control) or found
        if found and self.at(found.point, gather="nothing").loss < loss - 1e-6:
            return found.point
        return None

    def solution(self, here: Evaluation, point: Floats | None) -> tuple[Solution, Sweep | None]:
        return super().solution(self.at(point, gather="factor"), point)

    def penalty_at(self, point: Floats | None) -> float:
        return 0.0 if point is None else self._penalty(self.halves(point))

    def _bent(self, equations: CrossProducts, halves: Halves) -> CrossProducts:
        """Return the Hessian, which is less by A'(diag H - H * H)A / 2; made positive."""
        sums, gram = self.sample.reduce(halves.moments, add), equations.gram.copy()
        cubic, square = np.split(sums, [-len(gram)])
        free = np.arange(len(gram) - 1) if self.free is None else self.free
        root = factor_of(gram[at := np.ix_(free, free)])
        if root is None or not (root.diagonal().all() and np.isfinite(sums).all()):
            return equations
        inverse = np.linalg.inv(root)
        sizes, ways = np.linalg.eigh(inverse.T @ (square - cubic.T @ cubic)[at] @ inverse / 2)
        half = np.sqrt(np.maximum(np.abs(1 - sizes), 0.01))[:, None] * (ways.T @ root)
        gram[at] = half.T @ half
        return equations._replace(gram=gram)

    def _penalty(self, halves: Halves) -> float:
        solution = halves.information
        assert solution is not None
        if solution.rank < self._rank:  # the weights have vanished
            return math.inf
        return float(2 * np.log(np.abs(solution.inverse.diagonal())).sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class FirthPredictor(GeneralizedPredictor):
    """Its working rows have gained their halves."""

    halves: Halves

    def working(self, rows: Rows) -> Rows:
        return super().working(self.halves.added(rows))


@dataclass(frozen=True, eq=False, kw_only=True)
class FirthFit(GeneralizedFit):
    """Its deviance and likelihood lack the penalty, and its tests have it."""

    information: Solution
    roots: Floats | None = None  # if the rows are not at hand

    tests_deviance = False

    @cached_property
    def predictor(self) -> FirthPredictor:
        layout, plain = self.layout, super().predictor
        shares = replace(self.distribution, binary=False)
        halves = Halves(shares, layout, plain.shift, self.before, layout, self.information)
        return FirthPredictor(**_fields_of(replace(plain, family=shares)), halves=halves)

    @cached_property
    def ratio_roots(self) -> Floats:
        estimator: Any = self.estimator
        return signed_roots(self, estimator.control) if self.roots is None else self.roots

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"roots": self.ratio_roots}


class FirthSubmodels(RefittedSubmodels):
    """Their deviances, and so their criteria, have the penalty."""

    def deviance_of(self, limit: Limit) -> float:
        return limit.optimum.loss if limit.optimum else math.nan

    def criteria(self, model: Submodel, df: Floats, deviances: Floats, penalty: float) -> Floats:
        return deviances + penalty * (model.rank + df)


@dataclass(frozen=True, eq=False)
class Firth(Generalized):
    """Its estimates are finite whatever the data, and lack the first order of their bias."""

    @property
    def shown_options(self) -> Mapping[str, str]:
        return {**super().shown_options, "firth": "True"}

    def adapted(self, request: Request) -> Request:
        if (self.family.name, self.family.link.name) != ("binomial", "logit"):
            raise RegressError('firth=True is for family="binomial", with the logit link.')
        return super().adapted(request)

    def design(self, request: Request, data: Data, scope: Scope) -> Design:
        if request.absorbed is not None:
            raise FormulaError("firth=True absorbs no effects. Write the factor as C(firm).")
        return super().design(request, data, scope)

    def objective(
        self, design: Design, layout: Layout, family: Family, whole: Layout | None = None
    ) -> Objective:
        design.sample.need_passes("firth=True")
        return Jeffreys(design.spec, layout, design.sample, family, whole or layout)

    def submodels(self, design: Design, layout: Layout, fit: Fit | None = None) -> Submodels:
        seen = design.sample.reduce(self.family.look, ResponseSummary.merge)
        objective, family = partial(self.objective, whole=layout), self.family.having(seen)
        return FirthSubmodels(objective, design, layout, family, seen, self.control, None)

    def _fitted(
        self, design: Design, objective: Objective, optimum: Optimum, *rest: Any
    ) -> FirthFit:
        assert isinstance(objective, Jeffreys)
        plain = super()._fitted(design, objective, optimum, *rest)
        information = objective.halves(plain.before).information
        assert information is not None
        return FirthFit(**_fields_of(plain), information=information)

    def state(self, fit: GeneralizedFit) -> dict[str, Any]:
        assert isinstance(fit, FirthFit)
        return super().state(fit) | {"information": fit.information, "roots": fit.ratio_roots}

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        """Return the fit of any glm's file: only Firth's have the information."""
        if "information" not in state:
            return Generalized.restore(design, state, absorbed)
        plain = _fields_of(super().restore(design, state, absorbed))
        return FirthFit(**plain, information=state["information"], roots=state["roots"])


def _fields_of(made: Any) -> dict[str, Any]:
    return {each.name: getattr(made, each.name) for each in fields(made) if each.init}
