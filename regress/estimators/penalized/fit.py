"""A penalized model at one lambda, and its estimator."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regress.design.build import Design
from regress.design.spec import Request, ResponseKind
from regress.errors import FormulaError, RegressError
from regress.estimators.abilities import DESCRIBED
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.glm.families import Family, family_named
from regress.estimators.glm.family_fit import FamilyFit
from regress.estimators.penalized.path import Path
from regress.estimators.penalized.penalty import Penalty
from regress.estimators.predictor import RowResult
from regress.linalg.arrays import Floats
from regress.linalg.coefficients import Coefficients

NO_ERRORS = (
    "a penalty biases the estimates, by an amount that the data do not show, so they have no "
    "valid standard errors or tests. Judge the model by path.cross_validate()."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class PenalizedFit(FamilyFit):
    """It has coefficients and predictions, and claims no inference."""

    estimator: "Penalized"
    null_deviance: float

    reasons = dict.fromkeys(DESCRIBED, NO_ERRORS)

    @property
    def figures(self) -> Sequence[str]:
        return "null_deviance", "deviance", "nobs"

    @property
    def own_figures(self) -> Mapping[str, float]:
        return {"null_deviance": self.null_deviance, "lambda": self.estimator.lam}

    @property
    def usual_residuals(self) -> RowResult:
        return "residuals" if self.distribution.is_least_squares else "deviance_residuals"

    def facts(self) -> Mapping[str, Any]:
        return dict.fromkeys(("unidentified", "typical", "centres", "residuals"))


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

    @property
    def response_kind(self) -> ResponseKind:
        return self.family.response_kind

    def adapted(self, request: Request) -> Request:
        if request.absorbed is not None:
            raise FormulaError(
                "a penalized model absorbs no effects. Write the factor as a term, and name it in "
                "unpenalized=."
            )
        return super().adapted(request)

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
        (point, deviance), intercept = path.at(self.lam), path.penalty.intercept
        estimates = Coefficients.of(point[not intercept :], shift=path.shift if intercept else None)
        return self._fitted(path.design, estimates, deviance, float(path.solved.null_deviance))

    def state(self, fit: PenalizedFit) -> dict[str, Any]:
        return {
            "family": fit.family,
            "alpha": self.alpha,
            "standardize": self.standardize,
            "unpenalized": self.unpenalized,
            "lambda": self.lam,
            "coefficients": fit.estimates,
            "deviance": fit.deviance,
            "null_deviance": fit.null_deviance,
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> Fit:
        options = (state[name] for name in ("alpha", "standardize", "unpenalized", "lambda"))
        found = (state[name] for name in ("coefficients", "deviance", "null_deviance"))
        return cls(family_named(state["family"], None), *options)._fitted(design, *found)

    def _fitted(self, design: Design, estimates: Coefficients, deviance: float, null: float) -> Fit:
        return PenalizedFit(
            spec=design.spec,
            sample=design.sample,
            estimator=self,
            estimates=estimates,
            deviance=deviance,
            distribution=self.family,
            null_deviance=null,
        )
