"""Fisher scoring with absorbed effects: each step sweeps them out of its least squares."""

import math
from functools import cached_property, partial

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import Sample, View
from regress.design.solving import products_by_group, solution_within
from regress.design.spec import Spec
from regress.errors import DataError
from regress.estimators.glm.families import Family, Working
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.passes import Evaluation, Gather, Part
from regress.linalg.arrays import Floats
from regress.linalg.connections import Connections
from regress.linalg.solution import Solution, from_triangle
from regress.linalg.sweep import GroupProducts, Sweep, sweep_of

_MOST_LOSS = 1e7  # a step need not be exact, since the next one mends it


class _Equations:
    """The sums of one pass, and the view of the rows that gave them."""

    def __init__(
        self, objective: "AbsorbingObjective", products: GroupProducts, view: View
    ) -> None:
        self._objective, self._products, self._view = objective, products, view

    @cached_property
    def _sweep(self) -> Sweep:
        objective = self._objective
        sweep = sweep_of(self._products, objective.connections)
        objective.connections = sweep.connections
        if objective.shift is None:
            objective.shift = np.append(sweep.shift[:-1], 0)
        return sweep

    def solved(self, point: Floats | None, rough: bool) -> tuple[Solution, Sweep]:
        """Return the regression, and the effects on each column about the objective's shift."""
        objective, sweep = self._objective, self._sweep
        sample, options = objective.sample.through(self._view), (_MOST_LOSS,) * rough
        solution = solution_within(objective.spec, objective.layout, sample, sweep, *options)
        assert objective.shift is not None
        return objective._penalized(solution, point), sweep.about(objective.shift)


class AbsorbingObjective(Objective):
    """A point goes on, after its zero, with the effects of each factor's levels."""

    def __init__(
        self, spec: Spec, layout: Layout, sample: Sample, family: Family, penalty: Floats | None
    ) -> None:
        super().__init__(spec, layout, sample, family, penalty)
        self.shift, self._judged = None, True
        self._sweep: Sweep | None = None
        self.connections: Connections | None = None  # as the first weights show them
        self._rank: int | None = None

    def on(self, sample: Sample) -> Objective:
        other = AbsorbingObjective(self.spec, self.layout, sample, self.family, self.penalty)
        other.shift, other.connections = self.shift, self.connections
        return other

    def resume(self, solution: Solution, sweep: Sweep | None) -> None:
        assert sweep is not None
        self.shift, self.connections = sweep.shift, sweep.connections
        self._sweep, self._rank = sweep, solution.rank

    @property
    def rank(self) -> int:
        return len(self.layout.names) if self._rank is None else self._rank

    @property
    def absorbed_rank(self) -> int:
        return self.connections.rank if self.connections else 0

    def at(
        self, point: Floats | None, before: Floats | None = None, gather: Gather | None = None
    ) -> Evaluation:
        task = partial(_evaluate, self, point, before, gather != "nothing")
        found = self.sample.reduce(task, Evaluation.merge)
        found = found._replace(loss=found.loss + self.penalty_at(point))
        if found.equations is None or not math.isfinite(found.loss):
            return found
        view = partial(_working_rows, self, self.family, point)
        return found._replace(equations=_Equations(self, found.equations, view))

    def origin(self, mean: float) -> Floats:
        point = self.shifted(np.zeros(len(self.layout.names)))
        width, levels = len(self.layout.names) + 1, self.spec.absorption.sizes[0]
        point[width : width + levels] = self.family.link.of(np.array([mean]))[0]
        return point

    def shifted(self, coefficients: Floats) -> Floats:
        if self.shift is None:
            plain = self.sample.reduce(partial(products_by_group, self.layout), GroupProducts.merge)
            self.shift = plain.dense.shift[1:]
        return np.concatenate([coefficients, np.zeros(1 + sum(self.layout.absorbs))])

    def lifted(self, vector: Floats, whole: bool = False) -> Floats:
        assert self._sweep is not None
        return _lifted(self._sweep, vector, whole)

    def regression(self, view: View, point: Floats | None = None) -> tuple[Solution, Sweep | None]:
        task = partial(products_by_group, self.layout)
        products = self.sample.through(view).reduce(task, GroupProducts.merge)
        return _Equations(self, products, view).solved(point, rough=False)

    def point_of(self, solution: Solution, sweep: Sweep | None) -> Floats:
        assert sweep is not None
        return _lifted(sweep, solution.padded(solution.coefficients, extra=1), True)

    def solution(self, here: Evaluation, point: Floats | None) -> tuple[Solution, Sweep | None]:
        equations: _Equations = here.equations
        solution, sweep = equations.solved(point, rough=False)
        if point is None:
            return solution, sweep
        # The working response is the residuals plus the point's predictor.
        coefficients, triangle = point[: solution.width], solution.augmented()
        triangle[:, -1] += triangle[:, :-1] @ coefficients
        own = self.layout.by_factor(point[solution.width + 1 :])
        effects = [
            np.vstack([each[:-1], each[-1] + coefficients @ each[:-1] + more])
            for each, more in zip(sweep.level_effects, own, strict=True)
        ]
        solved = from_triangle(triangle, solution.shift, solution.noise, False)
        return solved, sweep._replace(level_effects=effects)

    def _solve(
        self, here: Evaluation, point: Floats | None, constraint: Floats | None
    ) -> tuple[Floats, float, Floats] | None:
        equations: _Equations = here.equations
        try:
            solution, sweep = equations.solved(point, rough=True)
        except DataError:
            if self._rank is None:
                raise
            return None  # earlier weights were solved for, so these have all but vanished somewhere
        self._rank = solution.rank if self._rank is None else self._rank
        self.lost_rank = solution.rank < self._rank
        change = self.point_of(solution, sweep)
        decrement = solution.qty @ solution.qty + sweep.between
        decrement += sweep.weight * np.square(sweep.mean)  # a float's power raises on overflow
        reply = change
        if constraint is not None:
            along = solution.inverse @ (constraint[solution.kept] @ solution.inverse)
            reply = _lifted(sweep, solution.padded(along, extra=1), False)
        return (change, float(decrement), reply) if np.isfinite(decrement) else None


def _lifted(sweep: Sweep, vector: Floats, whole: bool) -> Floats:
    weights = np.append(-vector[:-1], whole)
    return np.concatenate([vector, *(np.dot(weights, each) for each in sweep.level_effects)])


def _evaluate(
    objective: Objective, point: Floats | None, before: Floats | None, gathers: bool, rows: Rows
) -> Evaluation:
    part, family = Part(rows), objective.family
    with np.errstate(all="ignore"):
        eta = None if point is None else objective.linear(point, rows)
        working = part.working(family, eta)
        deviance, moved = part.total(working.deviance), tuple[float, ...]()
        if before is not None and eta is not None:
            moved = part.since(family, eta, objective.linear(before, rows), working)
        products = (
            products_by_group(objective.layout, _regressing(rows, working)) if gathers else None
        )
    return Evaluation(deviance, products, *moved)


def _working_rows(objective: Objective, family: Family, point: Floats | None, rows: Rows) -> Rows:
    with np.errstate(all="ignore"):
        eta = None if point is None else objective.linear(point, rows)
        return _regressing(rows, Part(rows).working(family, eta))


def _regressing(rows: Rows, working: Working) -> Rows:
    return rows.regressing(working.residuals, Part(rows).weighted(working.root**2))
