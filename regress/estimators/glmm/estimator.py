"""Fit a generalized linear mixed model by maximum likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regress.design.build import Design
from regress.design.bulk import bulk_of
from regress.design.layout import Layout
from regress.design.spec import ResponseKind
from regress.errors import DataError, RegressError
from regress.estimators.absorbed import Absorbed
from regress.estimators.fit import Fit
from regress.estimators.glm.families import Family, ResponseSummary, family_named
from regress.estimators.glmm import doubts
from regress.estimators.glmm.columns import FixedColumns, RandomColumns
from regress.estimators.glmm.fit import GeneralizedMixedFit, WorkingShrinkage
from regress.estimators.glmm.maximum import Maximum, maximum
from regress.estimators.mixed.estimator import WithRandomTerms, with_layout
from regress.estimators.mixed.identification import refuse_unidentified
from regress.estimators.mixed.problem import MixedProblem, problem_of
from regress.estimators.mixed.submodels import MixedSubmodels
from regress.estimators.submodels import Submodel, Submodels
from regress.linalg.arrays import Floats, Ints
from regress.linalg.solution import Solution, from_triangle

_SUSPECT = 1e-2  # with a smaller curvature, the variances may not be identified


@dataclass(frozen=True, eq=False)
class GeneralizedMixed(WithRandomTerms):
    """The estimator of ``glmer``."""

    family: Family
    points: int = 1  # of quadrature

    name = "glmer"

    @property
    def shown_options(self) -> Mapping[str, str]:
        points = {"quadrature": str(self.points)} if self.points > 1 else {}
        return {**self.family.shown_options, **points}

    @property
    def response_kind(self) -> ResponseKind:
        return self.family.response_kind

    def solve(self, design: Design) -> GeneralizedMixedFit:
        refits = _GeneralizedSubmodels(self, design)
        bulk_of(design.spec.layout, design.sample)  # a row too far out would stall the search
        problem, spec = refits.problem, design.spec
        found = refits.maximum(np.arange(problem.ordinary.width), problem)
        if np.linalg.eigvalsh(found.hessian)[0] < _SUSPECT or not found.parameters.all():
            refits.refuse_unidentified()
        doubts.judge_variances(found, problem.labels, self.points)
        best, roots, solution = found.best, found.roots, _solution(found, problem.ordinary)
        coordinates = np.eye(solution.rank + 1)
        triangle = problem.ordinary.triangle[:, solution.kept]
        coordinates[:-1, :-1] = triangle @ solution.inverse / best.likelihood.fixed.scale
        working = replace(problem, equations=best.equations)
        return GeneralizedMixedFit(
            spec=spec,
            sample=design.sample,
            estimator=self,
            estimates=solution,
            deviance=best.here.deviance,
            df_residual=problem.tally.weighted_rows - solution.rank,
            shrinkage=WorkingShrinkage(
                working, False, spec.grouped_columns, roots, (), coordinates
            ),
            criterion=found.criterion,
            distribution=best.here.family,
            seen=refits.seen,
            points=self.points,
            spreads=_spreads(found),
        )

    def submodels(self, design: Design, layout: Layout, fit: Fit | None = None) -> Submodels:
        design.sample.need_passes("refitting a glmer without some terms")
        refits = _GeneralizedSubmodels(self, design if fit else with_layout(design, layout))
        if isinstance(fit, GeneralizedMixedFit):
            columns = np.arange(fit.solution.width)
            refits.whole = Submodel(columns, fit.solution, fit.criterion, fit.df_residual)
        return refits

    def state(self, fit: GeneralizedMixedFit) -> dict[str, Any]:
        shrinkage, seen = fit.shrinkage, fit.seen
        assert isinstance(shrinkage, WorkingShrinkage)
        return super().state(fit) | {
            "family": fit.family,
            "link": fit.link.name,
            "theta": fit.distribution.theta,
            "quadrature": self.points,
            "criterion": fit.criterion,
            "problem": shrinkage.problem.state(),
            "roots": shrinkage.roots,
            "coordinates": shrinkage.coordinates,
            "spreads": fit.spreads,
            "response": {
                "whole": seen.whole,
                "binary": seen.binary,
                "weight": seen.weight,
                "total": seen.total,
            },
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        family, points = family_named(state["family"], state["link"]), int(state["quadrature"])
        problem = MixedProblem.restore(design, state["problem"])
        columns, seen = design.spec.grouped_columns, ResponseSummary(**state["response"])
        return GeneralizedMixedFit(
            **cls(family, points).restored_fields(design, state),
            shrinkage=WorkingShrinkage(
                problem, False, columns, state["roots"], (), state["coordinates"]
            ),
            criterion=state["criterion"],
            distribution=replace(family.having(seen), theta=state["theta"]),
            seen=seen,
            points=points,
            spreads=state["spreads"],
        )


class _GeneralizedSubmodels(MixedSubmodels):
    """The rows of a design, ready for a fit of any of its fixed columns."""

    def __init__(self, estimator: GeneralizedMixed, design: Design) -> None:
        self.spec, self.points = design.spec, estimator.points
        self.seen = doubts.checked_response(design, estimator.family)
        self.family = estimator.family.having(self.seen)
        self.residual = doubts.has_own_variance(self.family, self.seen)
        self.problem = problem = problem_of(design, self.residual)
        super().__init__(problem)
        if self.points > 1 and problem.variance_count > 2:
            raise RegressError(
                "quadrature needs a single random term with a single column, such as (1 | g). "
                "For others, leave it at 1, which is Laplace's approximation."
            )
        self.other_parameters = problem.variance_count - (self.family.name != "negative.binomial")
        self.random = RandomColumns(design, problem)
        doubts.refuse_unanimous(self.spec, self.random, self.family, problem.labels)

    def maximum(self, columns: Ints, problem: MixedProblem) -> Maximum:
        """Fit some columns, given their problem."""
        fixed = FixedColumns(self.random, self.spec.layout, columns, problem)
        try:
            return maximum(fixed, self.random, problem.standardization, self.family, self.points)
        except DataError:
            self.refuse_unidentified()
            if not self.family.has_edge:
                raise
        raise DataError(
            f"the fit did not converge: with the {self.family.link.name} link, the groups' "
            f'effects carry some means out of range. Use link="{self.family.links[0]}".'
        )

    def refuse_unidentified(self) -> None:
        """Name any terms whose variances the rows cannot show."""
        refuse_unidentified(self.spec, self.problem, self.residual)

    def _fitted(self, columns: Ints, problem: MixedProblem) -> Submodel:
        found, ordinary = self.maximum(columns, problem), problem.ordinary
        df = problem.tally.weighted_rows - ordinary.rank
        return Submodel(columns, _solution(found, ordinary), found.criterion, df)


def _solution(found: Maximum, ordinary: Solution) -> Solution:
    """Return the fixed effects, with a triangle whose square is their information."""
    try:
        root = np.linalg.cholesky(found.information).T
    except np.linalg.LinAlgError:
        raise DataError(
            "the data cannot tell the fixed effects from the variances. Try a simpler model."
        ) from None
    factor, shift = ordinary.augmented(), np.append(ordinary.shift[:-1], 0)
    factor[:-1, :-1] = root @ ordinary.triangle / found.best.likelihood.fixed.scale
    factor[:-1, -1], factor[-1, -1] = root @ found.parameters[: ordinary.rank], 1
    solution = from_triangle(factor, shift, 0 * ordinary.noise, ordinary.intercept)
    if solution.rank != ordinary.rank:
        raise DataError("the fixed terms are too nearly dependent. Centre them, or drop one.")
    return replace(solution, noise=np.append(ordinary.noise[:-1], 0))


def _spreads(found: Maximum) -> Floats:
    """Return the mean of the fixed part, its variance without any offset, and the random part's."""
    random, fixed = found.best.random, found.best.likelihood.fixed
    linear, n = fixed.times(found.parameters[: fixed.count]), random.rows.n
    weights = random.rows.weights
    squares = (linear - np.average(linear, weights=weights)) ** 2
    mean = np.average(random.rows.plus_offset(linear), weights=weights)
    return np.array(
        [mean, np.average(squares, weights=weights) * n / (n - 1), random.variance(found.roots)]
    )
