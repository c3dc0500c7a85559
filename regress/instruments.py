"""Two-stage least squares, from one factor of the instruments, the regressors and the response."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regress.design.build import Data, build
from regress.design.layout import INTERCEPT, Layout, TermColumns, lay_out
from regress.design.memory import Scope
from regress.design.sample import Sample
from regress.design.spec import Request, Spec
from regress.errors import DataError, FormulaError, counted, listing
from regress.fit import Basis, Fit, solve_layout
from regress.formula.parser import parse
from regress.formula.syntax import chain
from regress.formula.terms import expand, expand_over, sides, substitute_dot
from regress.goodness import Goodness
from regress.linalg.arrays import Floats, Ints, column_norms, triangle_of
from regress.linalg.solution import Solution, from_triangle


@dataclass(frozen=True, eq=False)
class Stages:
    """The joint factor, and the combinations of its columns that the stages regress on."""

    layout: Layout  # a constant, the instruments, then the regressors that are not among them
    joint: Solution  # of the response on all those
    instrument_at: Ints
    regressor_at: Ints

    @cached_property
    def centred(self) -> bool:
        """Whether both stages have the intercept, and so can work with shifted columns."""
        return 0 in self.instrument_at and 0 in self.regressor_at

    @cached_property
    def factor(self) -> Floats:
        """A few rows that stand in for all the data."""
        return self.joint.augmented(shifted=self.centred)

    def pick(self, positions: Ints) -> Floats:
        """Return the combinations that select some columns."""
        combinations = np.zeros((self.joint.width + 1, len(positions)))
        combinations[positions, np.arange(len(positions))] = 1
        return combinations

    def regress(self, columns: Floats, response: int = -1, like: Ints | None = None) -> Solution:
        """Regress a joint column on combinations of them, which stand in for the columns `like`."""
        both = np.column_stack([columns, self.pick(np.array([response]))])
        shift = (
            np.zeros(both.shape[1])
            if like is None
            else self.joint.shift[np.append(like, response)] * self.centred
        )
        noise = self.joint.noise @ np.abs(both)
        return from_triangle(triangle_of(self.factor @ both), shift, noise, self.centred)

    def scoring(self, columns: Floats, solution: Solution, residual: Floats) -> Basis:
        """Return the map to a regression's coordinates, and to the combination `residual`."""
        matrix = np.column_stack([columns[:, solution.kept] @ solution.inverse, residual])
        return Basis(self.layout, self.joint.shift * self.centred, matrix)

    @cached_property
    def projected(self) -> Floats:
        """The first stage: each regressor's fit on the instruments, as a combination of them."""
        instruments = self.pick(self.instrument_at)
        first = self.regress(instruments)
        orthonormal = instruments[:, first.kept] @ first.inverse
        basis = np.linalg.qr(self.factor @ orthonormal)
        coordinates = np.linalg.solve(basis.R, basis.Q.T @ self.factor[:, self.regressor_at])
        return np.where(
            np.isin(self.regressor_at, self.instrument_at),
            self.pick(self.regressor_at),
            orthonormal @ coordinates,
        )

    @cached_property
    def endogenous(self) -> Ints:
        """Which regressors the instruments do not reproduce."""
        regressors = self.factor[:, self.regressor_at]
        left = column_norms(regressors - self.factor @ self.projected)
        return np.flatnonzero(
            left > 1e-8 * column_norms(regressors) + self.joint.noise[self.regressor_at]
        )

    def residual(self, solution: Solution) -> Floats:
        """Return the combination that is the response less the regressors times the estimates."""
        return self.pick(np.append(self.regressor_at, -1)) @ solution.residual_vector()


@dataclass(frozen=True, eq=False)
class InstrumentedFit(Fit):
    """A two-stage fit. Its triangle is that of the projected regressors; its residuals are not."""

    stages: Stages

    @cached_property
    def scoring(self) -> Basis:
        stages = self.stages
        return stages.scoring(stages.projected, self.solution, stages.residual(self.solution))

    @cached_property
    def goodness(self) -> Goodness:
        first, plain = int(self.layout.intercept), Goodness.of(self.solution, self.sample.tally)
        response = self.stages.joint.augmented(shifted=bool(first))[first:, -1]
        total = float(response @ response)
        return plain._replace(df_model=plain.rank - first, total=total, explained=total - plain.rss)


def instrumented_request(formula: str, columns: Sequence[str]) -> Request:
    """Read ``y ~ regressors | instruments`` or ``y ~ exogenous | endogenous | instruments``."""
    tree = parse(formula)
    response, right = sides(tree)
    if response is None or not right.is_chain("|") or len(right.args) > 3:
        raise tree.error(
            "ivreg needs y ~ regressors | instruments, with the exogenous regressors on both "
            'sides, as in "y ~ x + w | z + w".',
            FormulaError,
        )
    *common, regressors, instruments = right.args
    terms = expand_over(response, chain("+", [regressors, *common]), columns)
    return Request(
        terms, expand(response, substitute_dot(chain("+", [*common, instruments]), terms.right))
    )


def fit_instrumented(request: Request, data: Data, scope: Scope) -> InstrumentedFit:
    """Build the design of both stages and solve it."""
    spec, sample = build(request, data, scope)
    return two_stages(spec, sample, solve_layout(spec, joint_layout(spec)[0], sample))


def two_stages(spec: Spec, sample: Sample, joint: Solution) -> InstrumentedFit:
    """Regress on the projected regressors, but take the residuals from the real ones."""
    layout, instrument_at, regressor_at = joint_layout(spec)
    stages = Stages(layout, joint, instrument_at, regressor_at)
    solution = stages.regress(stages.projected, like=regressor_at)
    if lacking := stages.regress(stages.pick(regressor_at)).rank - solution.rank:
        names = [spec.layout.names[i] for i in stages.endogenous]
        raise DataError(
            f"too few instruments: {listing(names)} need {counted(lacking, 'more instrument')}, "
            "related to them and independent of the others. List the exogenous regressors after "
            "'|' too."
        )
    residuals = stages.factor @ stages.residual(solution)
    return InstrumentedFit(
        spec, sample, replace(solution, rss=float(residuals @ residuals)), stages
    )


def joint_layout(spec: Spec) -> tuple[Layout, Ints, Ints]:
    """Return the columns of both stages, and where the instruments and the regressors stand."""
    assert spec.request.instruments is not None
    stages = lay_out(spec.request.instruments, spec.variables), spec.layout
    names, placed = [INTERCEPT], dict[object, TermColumns]()
    positions = [[0] * stage.intercept for stage in stages]
    for stage, at in zip(stages, positions, strict=True):
        for term in stage.terms:
            identity = tuple((part.key, len(part.names)) for part in term.parts)
            if identity not in placed:
                placed[identity] = term._replace(
                    start=len(names), stop=len(names) + term.stop - term.start
                )
                names += stage.names[term.start : term.stop]
            at += placed[identity].columns.tolist()
    instrument_at, regressor_at = (np.array(at, dtype=np.intp) for at in positions)
    return Layout(True, tuple(placed.values()), names), instrument_at, regressor_at
