"""Two-stage least squares, from one factor of the instruments, the regressors and the response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from regress.design.build import Data, Design
from regress.design.layout import INTERCEPT, Layout
from regress.design.request import columns_for_dot, read_absorbed, row_option
from regress.design.solving import swept_least_squares
from regress.design.spec import Request, Spec
from regress.errors import DataError, FormulaError, counted, listing
from regress.estimators.abilities import Ability
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.least_squares import (
    LeastSquares,
    LeastSquaresFit,
    gaussian_inference,
    squares_figures,
)
from regress.estimators.measures import Measures, gaussian_measures
from regress.estimators.predictor import Basis
from regress.formula.parser import parse
from regress.formula.syntax import Node, chain
from regress.formula.terms import (
    Terms,
    expand,
    expand_over,
    sides,
    substitute_dot,
    update_terms,
    without_dot,
)
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints, column_norms
from regress.linalg.blocks import times
from regress.linalg.solution import Solution
from regress.linalg.sweep import Sweep

NOT_LEAST_SQUARES = (
    "two stages do not minimize the residuals. Use test(), or the models of first_stage()."
)
_NOT_CLAIMED: tuple[Ability, ...] = "influence", "least squares", "likelihood", "submodels"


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
        return self.layout.intercept and 0 in self.instrument_at and 0 in self.regressor_at

    @cached_property
    def factor(self) -> Floats:
        """A few rows that stand in for all the data."""
        return self.joint.augmented(shifted=self.centred)

    def pick(self, positions: Ints) -> Floats:
        """Return the combinations that select some columns."""
        combinations = np.zeros((self.joint.width + 1, len(positions)))
        combinations[positions, np.arange(len(positions))] = 1
        return combinations

    def regress(
        self, columns: Floats, response: int | Floats = -1, like: Ints | None = None
    ) -> Solution:
        """Regress a joint column on combinations of them, which stand in for the columns `like`."""
        shift = None if like is None else self.joint.shift[np.append(like, -1)]
        return self.joint.regress(columns, response, self.centred, shift)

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
        swept_away = column_norms(self.factor) <= self.joint.noise
        return np.where(
            swept_away[self.regressor_at] | np.isin(self.regressor_at, self.instrument_at),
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


@dataclass(frozen=True, eq=False, kw_only=True)
class TwoStageFit(Fit):
    """A two-stage fit. Its triangle is that of the projected regressors; its residuals are not."""

    stages: Stages
    # The tests of the instruments under `meat`, by name, for a fit that may have no rows.
    recorded_tests: Mapping[str, Floats] = field(default_factory=FrozenDict)

    reasons = dict.fromkeys(_NOT_CLAIMED, NOT_LEAST_SQUARES)
    claims = LeastSquaresFit.claims.difference(reasons)

    @property
    def figures(self) -> Sequence[str]:
        return squares_figures(self)

    @cached_property
    def measures(self) -> Measures:
        first = int(self.layout.intercept)
        response = self.stages.joint.augmented(shifted=bool(first))[first:, -1]
        explained = float(response @ response) - self.deviance
        given = self.solution, self.deviance, self.sample.tally, self.absorbed, explained
        return gaussian_measures(*given)._replace(loglik=np.nan)

    @property
    def excluded(self) -> tuple[str, ...]:
        """The terms that are instruments and not regressors.

        There are none to name if an exogenous regressor is only a combination of the instruments.
        """
        stages = self.stages
        exogenous = set(np.delete(stages.regressor_at, stages.endogenous).tolist())
        if not exogenous <= (own := set(stages.instrument_at.tolist())):
            return ()
        starts = [(0, INTERCEPT), *((term.start, term.label) for term in stages.layout.terms)]
        return tuple(label for start, label in starts if start in own - exogenous)

    def first_stage(self, column: int) -> tuple[Request, Data]:
        """Return the request that regresses one column on the instruments, and its data."""
        request, data, layout = self.design.request_again(), self.sample.data.copy(), self.layout
        assert request.instruments is not None
        name = layout.names[column]
        response = next(
            (node for node in request.terms.variables.values() if node.label == name), None
        )
        if response is None:  # a dummy or a product, which no expression of the formula gives
            rows, values = self.sample.rows(f"the first stage of {name}"), np.full(data.n, np.nan)
            picked = np.eye(1, len(layout.names) + 1, column)[0]
            values[rows.at] = times(rows.matrix(layout), 0 * picked, picked)
            response = row_option(values, data, f"({name})").relabelled(name)
        terms = replace(
            request.instruments,
            response=response,
            typed=f"{name} ~ {request.instruments.right}",
            offsets=(),
        )
        extra_na_variables = request.framed if self.sample.tally.dropped else ()
        request = replace(
            request, terms=terms, instruments=None, extra_na_variables=extra_na_variables
        )
        return replace(request, hierarchy="off"), data

    @cached_property
    def scoring(self) -> Basis:
        stages = self.stages
        return stages.scoring(stages.projected, self.solution, stages.residual(self.solution))

    @property
    def inflation(self) -> float:
        joint = self.stages.joint
        return float(max(super().inflation, joint.inflation.max(initial=1)))


class TwoStages(Estimator):
    """The estimator of ``ivreg``."""

    name = "ivreg"
    absorbs = True

    def read(self, formula: str, columns: Sequence[str]) -> Request:
        """Read ``y ~ regressors | instruments`` or ``y ~ exogenous | endogenous | instruments``.

        fixest's ``y ~ exogenous | absorbed | endogenous ~ instruments`` is the second.
        """
        tree, absorbed = _without_second_tilde(parse(formula))
        columns = columns_for_dot(absorbed, columns)
        response, right = sides(tree)
        if response is None or not right.is_chain("|") or len(right.args) > 3:
            raise tree.error(
                "ivreg needs y ~ regressors | instruments, with the exogenous regressors on both "
                'sides, as in "y ~ x + w | z + w". For fixed effects, pass absorb="firm + year".',
                FormulaError,
            )
        regressors, instruments = _two_parts(right)
        instruments = substitute_dot(instruments, without_dot(response, regressors, columns))
        return Request(
            expand_over(response, regressors, columns), expand(response, instruments), absorbed
        )

    def revise(self, request: Request, change: str) -> Request:
        """Apply ``. ~ . + w | . + w``, in which each "." is that part of the old formula."""
        left, right = sides(tree := parse(change))
        assert request.instruments is not None
        if right.is_chain("|") and len(right.args) == 2:
            regressors, instruments = right.args
            terms = update_terms(request.terms, left, regressors)
            own_terms = update_terms(request.instruments, left, instruments)
            return replace(request, terms=terms, instruments=own_terms)
        if right.is_chain("|"):
            raise tree.error('write the change in two parts, as in ". ~ . + w | . + w".')
        terms = update_terms(request.terms, left, right)
        old, own = ({*map(frozenset, each.terms)} for each in (request.terms, request.instruments))
        if {*map(frozenset, terms.terms)} - old - own:
            raise tree.error(
                "say whether the new term is exogenous. If so, add it after the bar too, as in "
                '". ~ . + w | . + w"; if not, write ". ~ . + w | .".'
            )
        return replace(request, terms=terms)

    def solve(self, design: Design) -> Fit:
        spec, sample = design
        return self._fitted(design, *swept_least_squares(spec, _joint_layout(spec)[0], sample))

    def state(self, fit: TwoStageFit) -> dict[str, Any]:
        return {"solution": fit.stages.joint, "robust_tests": fit.recorded_tests}

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        fit = cls()._fitted(design, state["solution"], None, absorbed)
        return replace(fit, recorded_tests=state["robust_tests"])

    def _fitted(
        self, design: Design, joint: Solution, sweep: Sweep | None, absorbed: Absorbed | None = None
    ) -> TwoStageFit:
        """Regress on the projected regressors, but take the residuals from the real ones."""
        layout, instrument_at, regressor_at = _joint_layout(design.spec)
        stages = Stages(layout.swept(sweep), joint, instrument_at, regressor_at)
        solution = stages.regress(stages.projected, like=regressor_at)
        if lacking := stages.regress(stages.pick(regressor_at)).rank - solution.rank:
            names = [design.spec.layout.names[i] for i in stages.endogenous]
            raise DataError(
                f"too few instruments: {listing(names)} need "
                f"{counted(lacking, 'more instrument')}, related to them and independent of the "
                "others. List the exogenous regressors after '|' too."
            )
        residuals = stages.factor @ stages.residual(solution)
        solution = replace(solution, rss=float(residuals @ residuals))
        if sweep is not None:
            sweep = sweep.take(np.append(regressor_at, -1))
            absorbed = Absorbed.of(sweep, solution, design.sample.tally)
        inference = gaussian_inference(design, solution, absorbed)
        return TwoStageFit(estimator=self, stages=stages, sweep=sweep, **inference)


def excluded_instruments(fit: Fit) -> tuple[str, ...] | None:
    """Return the terms of a first stage that are only instruments; None for any other fit."""
    return fit.estimator.excluded if isinstance(fit.estimator, LeastSquares) else None


def _without_second_tilde(tree: Node) -> tuple[Node, Terms | None]:
    """Turn fixest's formula into one of three parts, and any absorbed factors."""
    if not (tree.is_chain("~") and len(tree.args) == 3 and tree.args[1].is_chain("|")):
        return tree, None
    response, middle, instruments = tree.args
    exogenous, *factors, endogenous = middle.args
    if len(factors) > 1 or instruments.is_chain("|"):
        raise tree.error("write y ~ exogenous | absorbed | endogenous ~ instruments.")
    three_parts = chain("~", [response, chain("|", [exogenous, endogenous, instruments])])
    return three_parts, read_absorbed([each.source() for each in factors]) if factors else None


def _two_parts(right: Node) -> tuple[Node, Node]:
    *common, regressors, instruments = right.args
    return chain("+", [regressors, *common]), chain("+", [*common, instruments])


def _joint_layout(spec: Spec) -> tuple[Layout, Ints, Ints]:
    """Return the columns of both stages, and where the instruments and the regressors stand."""
    assert spec.request.instruments is not None
    stages = spec.layout_of(spec.request.instruments), spec.layout
    identities = [
        [tuple((part.key, len(part.names)) for part in term.parts) for term in stage.terms]
        for stage in stages
    ]
    terms: dict[object, Any] = {}
    for stage, own in zip(stages, identities, strict=True):
        terms |= {key: term for key, term in zip(own, stage.terms, strict=True) if key not in terms}
    layout = spec.layout.emptied(intercept=True).followed_by(terms.values())
    places = {key: term.columns for key, term in zip(terms, layout.terms, strict=True)}
    instrument_at, regressor_at = (
        np.concatenate([np.arange(int(stage.intercept)), *map(places.__getitem__, own)])
        for stage, own in zip(stages, identities, strict=True)
    )
    return layout, instrument_at, regressor_at
