"""A penalized model at one lambda, and its estimator."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, get_args

import numpy as np

from regress.design.build import Design
from regress.design.rows import Rows
from regress.design.spec import Request
from regress.errors import FormulaError, RegressError
from regress.estimators.absorbed import Absorbed
from regress.estimators.fit import Ability, Estimator, Fit
from regress.estimators.glm.families import Binomial, Family, family_named
from regress.estimators.glm.fit import GeneralizedPredictor
from regress.estimators.links import Link
from regress.estimators.measures import Measures
from regress.estimators.penalized.path import Path
from regress.estimators.penalized.penalty import Penalty
from regress.estimators.predictor import Predictor, RowResult
from regress.linalg.arrays import Floats
from regress.linalg.solution import Solution

NO_ERRORS = (
    "a penalty biases the estimates, by an amount that the data do not show, so they have no "
    "valid standard errors or tests. Judge the model by path.cross_validate()."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class PenalizedFit(Fit):
    """It has coefficients and predictions, and no inference."""

    distribution: Family
    null_deviance: float

    figures = "null_deviance", "deviance", "nobs"
    usual_residuals = "deviance_residuals"

    @property
    def family(self) -> str:
        return self.distribution.name

    @property
    def link(self) -> Link:
        return self.distribution.link

    @property
    def lacks(self) -> Mapping[Ability, str]:
        return dict.fromkeys(get_args(Ability), NO_ERRORS)

    @property
    def measures(self) -> Measures:
        null, n = self.null_deviance, self.nobs
        return Measures(null, n - self.has_constant, null - self.deviance, math.nan, 0, n)

    @cached_property
    def predictor(self) -> Predictor:
        if not self.distribution.of_counts:
            return _Unweighted(self.layout, self.solution)
        return GeneralizedPredictor(
            self.layout,
            self.solution,
            family=self.distribution,
            before=np.empty(0),
            separation=None,
        )

    def facts(self) -> Mapping[str, Any]:
        return dict.fromkeys(("typical", "centres", "residuals"))


class _Unweighted(Predictor):
    """Its residuals are those of ``lm``."""

    synonyms: ClassVar[Mapping[RowResult, RowResult]] = {"deviance_residuals": "residuals"}

    def deviance_residuals(self, rows: Rows) -> Floats:
        return self.residuals(rows)


@dataclass(frozen=True, eq=False)
class Penalized(Estimator):
    """glmnet's objective for a family. A path has every lambda, and a fit has one."""

    family: Family
    alpha: float
    standardize: bool
    unpenalized: tuple[int, ...] = ()  # columns
    lam: float = math.nan

    name = "elastic_net"

    @property
    def function(self) -> str:
        return {0.0: "ridge", 1.0: "lasso"}.get(self.alpha, self.name)

    @property
    def shown_options(self) -> Mapping[str, str]:
        options = {
            "alpha": 0 < self.alpha < 1 and f"{self.alpha:g}",
            "family": self.family.of_counts and json.dumps(self.family.name),
            "standardize": not self.standardize and "FALSE",
        }
        return {name: text for name, text in options.items() if text}

    def adapted(self, request: Request) -> Request:
        if request.absorbed is not None:
            raise FormulaError(
                "a penalized model absorbs no effects. Write the factor as a term, and name it in "
                "unpenalized=."
            )
        return replace(request, binomial=True) if isinstance(self.family, Binomial) else request

    def path(self, design: Design, lambdas: Floats | None) -> Path:
        """Return the path of a design, through some falling `lambdas` or else the default ones."""
        layout = design.spec.layout
        free = np.zeros(len(layout.with_intercept.names), dtype=bool)
        free[[0, *(column + (not layout.intercept) for column in self.unpenalized)]] = True
        if free.all():
            raise RegressError("there is no term to penalize. Use lm() or glm().")
        penalty = Penalty(self.alpha, self.standardize, layout.intercept, free)
        return Path(design, self.family, penalty, lambdas)

    def solve(self, design: Design) -> Fit:
        return self.on_path(self.path(design, np.array([self.lam])))

    def on_path(self, path: Path) -> Fit:
        """Return the fit at this lambda."""
        (point, deviance), first = path.at(self.lam), int(not path.penalty.intercept)
        state = point[first:].copy(), path.shift[first:], deviance, float(path.solved.null_deviance)
        return self._fitted(path.design, *state)

    def state(self, fit: PenalizedFit) -> dict[str, Any]:
        return {
            "family": fit.family,
            "alpha": self.alpha,
            "standardize": self.standardize,
            "unpenalized": self.unpenalized,
            "lambda": self.lam,
            "shifted_coefficients": fit.solution.shifted_coefficients,
            "shift": fit.solution.shift,
            "deviance": fit.deviance,
            "null_deviance": fit.null_deviance,
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        options = (state[name] for name in ("alpha", "standardize", "unpenalized", "lambda"))
        found = (
            state[name] for name in ("shifted_coefficients", "shift", "deviance", "null_deviance")
        )
        return cls(family_named(state["family"], None), *options)._fitted(design, *found)

    def _fitted(
        self, design: Design, point: Floats, shift: Floats, deviance: float, null: float
    ) -> Fit:
        return PenalizedFit(
            spec=design.spec,
            sample=design.sample,
            estimator=self,
            solution=Solution.without_factor(point, shift, design.spec.layout.intercept),
            deviance=deviance,
            df_residual=0,
            dispersion=math.nan,
            df_tests=math.nan,
            distribution=self.family,
            null_deviance=null,
        )
