"""Fit a linear mixed model by REML or ML, with Satterthwaite's degrees of freedom."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from regress.design.build import Data, Design
from regress.design.layout import Layout
from regress.design.request import read_request
from regress.design.rows import Rows
from regress.design.spec import Request
from regress.errors import DataError, FormulaError
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.freedom import Satterthwaite
from regress.estimators.mixed.criterion import Criterion, Point, minimum
from regress.estimators.mixed.fit import MixedFit
from regress.estimators.mixed.identification import refuse_unidentified
from regress.estimators.mixed.predictor import Shrinkage
from regress.estimators.mixed.problem import MixedProblem, problem_of
from regress.estimators.mixed.submodels import MixedSubmodels
from regress.estimators.submodels import Submodels
from regress.linalg.arrays import Floats
from regress.linalg.elimination import flat
from regress.transforms.bindings import Scope

_FLAT = 1e-8  # a smaller curvature is that of a boundary
_SUSPECT = 1e-4  # and with this, beside the greatest, the variances may not be identified
_UNEVEN = 1e5  # the largest weight over their geometric mean


class WithRandomTerms(Estimator):
    """An estimator whose formula has random terms."""

    def read(self, formula: str, columns: Sequence[str]) -> Request:
        return self.adapted(read_request(formula, columns, mixed=True))

    def design(self, request: Request, data: Data, scope: Scope) -> Design:
        if request.absorbed is not None:
            label = request.absorbed.right
            raise FormulaError(
                f"{self.function}() cannot absorb {label}. For random effects, write (1 | {label}) "
                "in brackets; for fixed ones, write it among the terms, in C() if it is numbers."
            )
        if not request.terms.bars:
            raise FormulaError(
                f"{self.function}() needs a random term, such as (1 | group). Without one, use "
                f"rg.{self.function.removesuffix('er')}()."
            )
        return super().design(request, data, scope)


@dataclass(frozen=True)
class Mixed(WithRandomTerms):
    """The estimator of ``lmer``."""

    reml: bool = True

    name = "lmer"

    @property
    def shown_options(self) -> Mapping[str, str]:
        return {} if self.reml else {"reml": "False"}

    def solve(self, design: Design) -> MixedFit:
        try:
            point, errors = self._minimum(design)
        except DataError:
            self._refuse_uneven_weights(design)
            raise
        best, covariances = point.evaluation, point.covariances
        problem = best.criterion.problem
        pairs = zip(covariances.bases, covariances.places, strict=True)
        moves = [np.dot(basis.T, errors[at]).T for basis, at in pairs]
        columns = design.spec.grouped_columns
        return MixedFit(
            spec=design.spec,
            sample=design.sample,
            estimator=self,
            estimates=best.solution,
            deviance=best.solution.rss,
            df_residual=problem.tally.weighted_rows - best.solution.rank,
            dispersion=best.dispersion,
            df_tests=_satterthwaite(point, errors),
            shrinkage=Shrinkage(problem, self.reml, columns, point.settled_roots, moves),
            criterion=best.value,
        )

    def _minimum(self, design: Design) -> tuple[Point, Floats]:
        """Return the best covariances, and a root of the inverse Hessian of their parameters."""
        problem = problem_of(design)
        try:
            point = minimum(Criterion(problem, self.reml))
        except DataError:
            refuse_unidentified(design.spec, problem)
            raise
        curvatures, axes, _ = lapack.dsyev(point.slopes.hessian)
        if point.is_singular or curvatures[0] < _SUSPECT * max(curvatures[-1], 1):
            refuse_unidentified(design.spec, point.evaluation.criterion.problem)
        return point, (axes / np.sqrt(np.maximum(curvatures, _FLAT)))[:, curvatures > _FLAT]

    def _refuse_uneven_weights(self, design: Design) -> None:
        """Blame a failure on very uneven weights, unless equal ones fail too."""
        spec, sample = design
        if spec.request.weights is None:
            return
        typical = math.exp(sample.tally.log_weights / sample.tally.weighted_rows)
        if (ratio := sample.reduce(_largest_weight, max) / typical) > _UNEVEN:
            self._minimum(Design(spec, sample.through(_equally_weighted)))
            raise DataError(
                f"the weights are too uneven: the largest is {ratio:.0e} times a typical one, so "
                "rounding would hide the variances. Cap them."
            ) from None

    def submodels(self, design: Design, layout: Layout, fit: Fit | None = None) -> Submodels:
        if isinstance(fit, MixedFit):
            return MixedSubmodels(fit.shrinkage.problem)
        return MixedSubmodels(problem_of(with_layout(design, layout)))

    def state(self, fit: MixedFit) -> dict[str, Any]:
        shrinkage = fit.shrinkage
        return super().state(fit) | {
            "reml": self.reml,
            "criterion": fit.criterion,
            "problem": shrinkage.problem.state(),
            "roots": shrinkage.roots,
            "errors": shrinkage.errors,
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        problem, reml = MixedProblem.restore(design, state["problem"]), bool(state["reml"])
        columns = design.spec.grouped_columns
        shrinkage = Shrinkage(problem, reml, columns, state["roots"], state["errors"])
        fields = cls(reml).restored_fields(design, state)
        return MixedFit(**fields, shrinkage=shrinkage, criterion=state["criterion"])


def with_layout(design: Design, layout: Layout) -> Design:
    """Return the design whose fixed terms are those of a layout."""
    spec, written = design.spec, tuple(term.term for term in layout.terms)
    terms = replace(spec.terms, written=written, intercept=layout.intercept)
    return Design(replace(spec, request=replace(spec.request, terms=terms)), design.sample)


def _satterthwaite(point: Point, errors: Floats) -> Satterthwaite:
    """Follow the covariance of the coordinates, s² I, along each of the parameters' `errors`.

    Their own covariance is twice the inverse Hessian (Kuznetsova, Brockhoff and Christensen 2017).
    With s following them, it changes by s² (D_yy I - D_xx), and what is left of s is independent.
    """
    best, tangents = point.evaluation, point.slopes.tangents
    changes = np.dot(errors.T, flat(tangents)).reshape(-1, *tangents.shape[1:])
    identity, signs = np.eye(best.solution.rank), best.signs
    forms = changes[:, -1:, -1:] * identity - changes[:, :-1, :-1] * (signs * signs[:, None])
    return Satterthwaite(identity, np.concatenate([forms, [identity / best.criterion.count**0.5]]))


def _largest_weight(rows: Rows) -> float:
    return 1.0 if rows.weights is None else float(rows.weights.max(initial=0))


def _equally_weighted(rows: Rows) -> Rows:
    return rows.regressing(
        rows.response, None if rows.counted is None else rows.counted.astype(float)
    )
