"""The deviance of a model matrix as a function of its coefficients, and Fisher's step down it."""

from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.design.matrix import has_slots
from regress.design.rows import Rows
from regress.design.sample import InMemorySample, Sample, View
from regress.design.solving import least_squares
from regress.design.spec import Spec
from regress.errors import DataError
from regress.estimators.glm.families import Family
from regress.estimators.glm.passes import Evaluation, Gather, Part, Pass
from regress.linalg.arrays import Floats, Ints, triangle_of
from regress.linalg.blocks import central_shift, times
from regress.linalg.cholesky import factor_of, solve_positive
from regress.linalg.crossproducts import CrossProducts
from regress.linalg.qr import Factor
from regress.linalg.solution import Solution, from_triangle, rounding_noise
from regress.linalg.solve import MOST_INFLATION, MOST_INFLATION_WIDE
from regress.linalg.sweep import Sweep


class Step(NamedTuple):
    """Fisher's scoring step, which solves the weighted least squares of the working residuals."""

    change: Floats
    decrement: float  # by how much it should lower the deviance
    along: Floats | None = None  # the least costly way to raise a held combination by one
    pull: float = 0.0  # half the slope of the deviance along that


class Objective:
    """What a fit minimizes, and the solver of its steps: deviance(X b) + |E b|², by least squares.

    A point is the shifted columns' coefficients, then zero. The rows E of the penalty join those of
    each solve, so that the test of rank sees them too.
    """

    has_minimum = False  # even for separated data
    is_rugged = False  # it has been seen to bend enough to have several minima
    share_of_tol = 1.0  # less where a step's gain says little of what remains

    def __init__(
        self,
        spec: Spec,
        layout: Layout,
        sample: Sample,
        family: Family,
        penalty: Floats | None = None,
    ) -> None:
        self.spec, self.layout, self.family = spec, layout, family
        self.penalty = penalty  # its last column is zero, as is that of any intercept
        # In memory, a pass costs only its arithmetic; elsewhere, reading the rows costs more.
        self.is_in_memory = (rows := sample.in_memory) is not None
        self.sample = InMemorySample(_no_response(rows)) if rows else sample.through(_no_response)
        self.shift = None if layout.intercept else np.zeros(len(layout.names) + 1)
        self.free: Ints | None = None  # the columns that are not aliased; None for all
        self.lost_rank = False  # whether the last solve's weights had all but vanished somewhere
        self._judged = False  # whether that is known yet
        self._gather: Gather = "factor" if spec.request.method == "qr" else "products"

    def on(self, sample: Sample) -> "Objective":
        """Return the same model of other rows."""
        return Objective(self.spec, self.layout, sample, self.family, self.penalty)

    def resume(self, solution: Solution, sweep: Sweep | None) -> None:
        """Take the shift and the aliased columns from an earlier solution."""
        self.shift, self._judged = solution.shift, True
        self.free = solution.kept if solution.rank < solution.width else None

    def at(
        self, point: Floats | None, before: Floats | None = None, gather: Gather | None = None
    ) -> Evaluation:
        """Make a pass. By default it gathers what `step` needs."""
        task = Pass(self.layout, self.family, gather or self._gather, self.shift, point, before)
        found = self.sample.reduce(task.run, Evaluation.merge)
        if self.shift is None:
            self.shift = found.equations.shift
        equations = found.equations
        if isinstance(equations, CrossProducts) and equations.shift is not self.shift:
            found = found._replace(equations=CrossProducts(equations.about(self.shift), self.shift))
        return found if self.penalty is None else self._with_penalty(found, point)

    def origin(self, mean: float) -> Floats:
        """Return the point whose predictor is nearest to a constant that gives a `mean`."""
        point = np.zeros(len(self.layout.names) + 1)
        target = self.family.link.of(np.array([mean]))[0]
        if self.layout.intercept or not (len(point) > 1 and np.isfinite(target)):
            point[: self.layout.intercept] = target
            return point
        level = self.sample.through(partial(_constant_response, target))
        solution = least_squares(self.spec, self.layout, level, rough=True)
        return solution.padded(solution.coefficients, extra=1)

    def better_start(self, loss: float) -> Floats | None:
        """Return any point that is known to have less than the `loss` of some minimum."""
        return None

    def shifted(self, coefficients: Floats) -> Floats:
        """Return the point of some coefficients of the columns as they stand."""
        if self.shift is None:
            heaviest = partial(max, key=itemgetter(0))
            self.shift = self.sample.reduce(partial(_own_shift, self.layout), heaviest)[1]
        point = np.append(coefficients, 0.0)
        point[: self.layout.intercept] += self.shift @ point
        return point

    def lifted(self, vector: Floats, whole: bool = False) -> Floats:
        """Return the move that goes with a change of the resumed solution's coefficients.

        With `whole`, they are the coefficients themselves, and it is their point.
        """
        return vector

    def regression(self, view: View, point: Floats | None = None) -> tuple[Solution, Sweep | None]:
        """Return the least squares of some view of the rows, for a change to a point."""
        solution = least_squares(self.spec, self.layout, self.sample.through(view), rough=True)
        return self._penalized(solution, point), None

    def point_of(self, solution: Solution, sweep: Sweep | None) -> Floats:
        """Return the point whose linear predictor is the fit of a `regression`."""
        assert self.shift is not None
        point = solution.padded(solution.shifted_coefficients, extra=1)
        point[: solution.intercept] += (self.shift - solution.shift) @ point + solution.shift[-1]
        return point

    def penalty_at(self, point: Floats | None) -> float:
        """Return what the penalty adds to the deviance."""
        return 0.0 if self.penalty is None else float((self._penalty_rows(point)[:, -1] ** 2).sum())

    def effective_df(self, solution: Solution) -> float:
        """Return the trace of a solution's hat matrix: its rank, less what the penalty fixes."""
        if self.penalty is None:
            return solution.rank
        return solution.rank - float(
            ((self.penalty[:, solution.kept] @ solution.inverse) ** 2).sum()
        )

    def step(
        self, here: Evaluation, point: Floats | None, constraint: Floats | None = None
    ) -> Step | None:
        """Return the step from a point, with `constraint` @ point fixed; None on overflow."""
        found = self._solve(here, point, constraint)
        if found is None and not self._judged:
            self._find_aliased()
            found = self._solve(here, point, constraint)
        self._judged = True
        if found is None and isinstance(here.equations, CrossProducts):
            self._gather = "factor"  # the columns are too nearly dependent for their squares
            found = self._solve(self.at(point), point, constraint)
        if found is None or constraint is None:
            return found and Step(*found[:2])
        change, decrement, reply = found
        variance, moved = float(constraint @ reply), float(constraint @ change)
        if not variance > 0:
            return None
        return Step(
            change - reply * (moved / variance),
            decrement - moved * moved / variance,
            reply / variance,
            -moved / variance,
        )

    def solution(self, here: Evaluation, point: Floats | None) -> tuple[Solution, Sweep | None]:
        """Return the least-squares solution for the working response at a point."""
        assert self.shift is not None
        squared = isinstance(here.equations, CrossProducts)
        triangle = factor_of(here.equations.gram) if squared else here.equations.triangle.copy()
        if triangle is not None:
            if point is not None:
                triangle[:, -1] += triangle @ point
            noise = rounding_noise(triangle, self.shift, self.spec.rounding(self.layout))
            solution = from_triangle(triangle, self.shift, noise, self.layout.intercept)
            wide = has_slots(self.layout, self.sample.size)
            most = MOST_INFLATION_WIDE if wide else MOST_INFLATION
            sound = solution.inflation.max(initial=1) <= most and solution.rank == self.rank
            if sound or not squared:
                return solution, None
        if self.spec.request.method == "cholesky":
            raise DataError(
                'the columns are too nearly dependent for method="cholesky". Use "auto".'
            )
        return self.solution(self.at(point, gather="factor"), point)

    @property
    def rank(self) -> int:
        """The number of columns that are not aliased."""
        return len(self.layout.names if self.free is None else self.free)

    @property
    def absorbed_rank(self) -> int:
        """The degrees of freedom that absorbed effects take."""
        return 0

    def linear(self, point: Floats, rows: Rows) -> Floats:
        """Return the linear predictor of some rows, without their offset."""
        assert self.shift is not None
        return linear_at(self.layout, self.shift, point, rows)

    def _penalty_rows(self, point: Floats | None) -> Floats:
        """Return the penalty as more rows of a least-squares step: [E, -E b]."""
        assert self.penalty is not None
        rows = self.penalty.copy()
        rows[:, -1] = 0 if point is None else -self.penalty @ point[: rows.shape[1]]
        return rows

    def _with_penalty(self, found: Evaluation, point: Floats | None) -> Evaluation:
        rows, equations = self._penalty_rows(point), found.equations
        if isinstance(equations, CrossProducts):
            equations = equations._replace(gram=equations.gram + rows.T @ rows)
        elif isinstance(equations, Factor):
            equations = equations._replace(triangle=triangle_of(rows, equations.triangle))
        elif isinstance(equations, np.ndarray):
            equations = equations + rows[:, -1] @ rows
        return found._replace(loss=found.loss + self.penalty_at(point), equations=equations)

    def _penalized(self, solution: Solution, point: Floats | None) -> Solution:
        return solution if self.penalty is None else solution.with_rows(self._penalty_rows(point))

    def _solve(
        self, here: Evaluation, point: Floats | None, constraint: Floats | None
    ) -> tuple[Floats, float, Floats] | None:
        """Return the step, its decrement, and the unscaled covariance times `constraint`."""
        width = len(self.layout.names)
        free = slice(width) if self.free is None else self.free
        (change, reply), self.lost_rank = np.zeros((2, width + 1)), False
        if isinstance(here.equations, CrossProducts):
            gram = here.equations.gram[free]
            right = (
                gram[:, -1] if constraint is None else np.array([gram[:, -1], constraint[free]]).T
            )
            if (solved := solve_positive(gram[:, free], right)) is None:
                return None
            change[free], reply[free] = (solved, 0) if constraint is None else solved.T
            decrement = float(change[free] @ gram[:, -1])
        elif not self._judged:
            return None
        else:
            at, rows = np.append(np.arange(width)[free], width), here.equations.triangle
            if constraint is not None:  # a penalty on what is fixed changes no step, but lends rank
                size = np.linalg.norm(rows[:, constraint.argmax()]) / constraint.max()
                rows = np.vstack([rows, constraint * size])
            if not np.isfinite(triangle := triangle_of(rows[:, at])).all():
                return None
            solution = from_triangle(triangle, np.zeros(len(at)), np.zeros(len(at)), False)
            kept = at[solution.kept]
            inverse = solution.inverse
            self.lost_rank = solution.rank < self.rank
            change[kept] = solution.coefficients
            decrement = float(solution.qty @ solution.qty)
            reply[kept] = 0 if constraint is None else inverse @ (constraint[kept] @ inverse)
        return (change, decrement, reply) if np.isfinite(decrement) else None

    def _find_aliased(self) -> None:
        """Leave that to least squares, which checks on the rows what squares cannot show."""
        kept = self.regression(partial(_first_weights, self.family))[0].kept
        self.free, self._judged = kept if len(kept) < len(self.layout.names) else None, True

    def __getstate__(self) -> dict[str, object]:
        """A worker needs only `linear`."""
        return {"layout": self.layout, "shift": self.shift, "family": self.family}


def linear_at(layout: Layout, shift: Floats, point: Floats, rows: Rows) -> Floats:
    """Return the linear predictor of some rows at a point, without their offset."""
    linear = times(rows.matrix(layout), shift, point[: len(shift)])
    return rows.add_effects(linear, layout.by_factor(point[len(shift) :]))


def _own_shift(layout: Layout, rows: Rows) -> tuple[int, Floats]:
    return rows.n, central_shift(rows.matrix(layout))


def _no_response(rows: Rows) -> Rows:
    return rows if rows.response is None else rows.regressing(None, rows.weights)


def _constant_response(value: float, rows: Rows) -> Rows:
    return rows.regressing(
        np.full(rows.n, value) - (0 if rows.offset is None else rows.offset), rows.weights
    )


def _first_weights(family: Family, rows: Rows) -> Rows:
    part = Part(rows)
    with np.errstate(all="ignore"):
        weights = part.weighted(part.working(family, None).root ** 2)
    return rows.regressing(None, weights if np.isfinite(weights).all() else rows.weights)
