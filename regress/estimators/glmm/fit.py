"""A fitted generalized linear mixed model, and its results for each row."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regress.design.rows import Rows
from regress.errors import RegressError
from regress.estimators.glm.families import NegativeBinomial, ResponseSummary
from regress.estimators.glm.family_fit import FamilyFit, FamilyPredictor
from regress.estimators.mean import MeanFunction
from regress.estimators.measures import Measures
from regress.estimators.mixed.fit import MixedFit
from regress.estimators.mixed.predictor import MixedPredictor, Shrinkage
from regress.estimators.mixed.random_effects import RandomEffects
from regress.estimators.predictor import capped
from regress.linalg.arrays import Floats
from regress.transforms.bindings import columns_read

_LATENT_VARIANCES = {"logit": math.pi**2 / 3, "probit": 1.0, "cloglog": math.pi**2 / 6}


@dataclass(frozen=True, eq=False)
class WorkingShrinkage(Shrinkage):
    """Its problem is the working linear model at the estimates, whose dispersion is one."""

    coordinates: Floats  # from the problem's columns to the fit's coordinates, and then the modes

    @cached_property
    def random(self) -> RandomEffects:
        problem, columns = self.problem, self.columns
        return RandomEffects(
            columns.slopes, problem.standardization, columns.by_factor, self.roots,
            problem.system.eliminate(self.roots), self.coordinates,
        )  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedMixedPredictor(FamilyPredictor, MixedPredictor):
    """Errors and leverages are those of the working linear model."""

    def other_variance(self, rows: Rows) -> Floats | None:
        return None if self.population else self.shrinkage.random.variances(rows)

    def other_slope(self, rows: Rows, key: str) -> Floats | float:
        """Z is linear in each variable."""
        random = self.shrinkage.random
        without = replace(rows, values={**rows.values, key: 0 * rows.values[key]})
        return random.linear(rows) - random.linear(without)

    def interval_df(self, rows: Rows, weights: Floats | float | None) -> None:
        return None

    def working(self, rows: Rows) -> Rows:
        linear = self.linear(rows)
        found, offset = self._linearized(rows, linear), 0 if rows.offset is None else rows.offset
        weights = found.root**2 * (1 if rows.weights is None else rows.weights)
        return rows.regressing(linear - offset + found.residuals, weights)

    def leverage(self, rows: Rows) -> Floats:
        random, weights = self.shrinkage.random, self.working(rows).weights
        assert weights is not None
        total = random.variances(rows)
        root = np.linalg.inv(np.linalg.cholesky(random.fixed_information))
        for at, (block,) in self.gradients(rows):
            total[at] += ((root @ block) ** 2).sum(axis=0)
        return capped(total * weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedMixedFit(FamilyFit, MixedFit):
    """Its solution has the errors that allow for the variances. Its deviance is at the modes."""

    seen: ResponseSummary
    points: int  # of quadrature
    spreads: Floats  # the mean and the variance of X beta with any offset, and that of Z b

    claims = MixedFit.claims - {"prediction intervals"}
    reasons = {  # noqa: RUF012
        **MixedFit.reasons,
        "prediction intervals": "a new response is not normal about a line. Use "
        'interval="confidence".',
        "scores": "the errors of a mixed model allow for its groups already. For robust errors "
        "instead, use rg.glm(..., vcov=rg.cluster(...)).",
        "resampling": "the rows of a mixed model are not independent, so they cannot be drawn at "
        "random. Use confint(), and compare models by rg.anova().",
    }

    @property
    def residual_variance(self) -> None:
        return None

    @property
    def has_known_scale(self) -> bool:
        return self.distribution.theta is None

    @cached_property
    def predictor(self) -> GeneralizedMixedPredictor:
        return GeneralizedMixedPredictor(
            self.parameters, self.estimates, self.link, family=self.distribution,
            shrinkage=self.shrinkage, population=self.population,
        )  # fmt: skip

    @property
    def averaged_mean(self) -> MeanFunction:
        """Through a link, the groups' effects do not average out, so each row keeps its own."""
        spec, fixed = self.spec, self.spec.terms.variables
        read = set(columns_read(fixed.values(), spec.bindings))
        for key, node in spec.request.variables.items():
            if key not in fixed and not read.isdisjoint(columns_read([node], spec.bindings)):
                raise RegressError(
                    f"average_effects() needs the random slope {node.label} among the fixed terms "
                    "too. Add it, or use slopes() and pairwise()."
                )
        return self.mean_function

    def by_quadrature(self, points: int) -> "GeneralizedMixedFit":
        """Fit the same rows again, with so many points."""
        estimator: Any = self.estimator
        return replace(estimator, points=points).solve(self.design)

    @property
    def measures(self) -> Measures:
        measures, has_theta = super().measures, isinstance(self.distribution, NegativeBinomial)
        return measures._replace(parameters=measures.parameters - 1 + has_theta)

    @property
    def likelihood_kind(self) -> Hashable:
        return self.is_discrete

    @property
    def figures(self) -> tuple[str, ...]:
        return "nobs", "log_lik", "aic", "bic", *self.own_figures

    @property
    def figure_sets(self) -> Mapping[str, Mapping[str, float]]:
        sets, theta = super().figure_sets, self.distribution.theta
        return {**sets, "variances": {**sets["variances"], "Theta": theta}} if theta else sets

    @property
    def own_figures(self) -> Mapping[str, float]:
        """The shares are on the link's scale (Nakagawa, Johnson and Schielzeth 2017)."""
        mean, fixed, random = self.spreads.tolist()
        own = _LATENT_VARIANCES.get(self.link.name, math.nan)
        if self.link.name == "log" and self.family != "binomial":
            own = math.log1p(
                math.exp(-mean - random / 2) + 1 / (self.distribution.theta or math.inf)
            )
        total = fixed + random + own
        return {
            "deviance": self.deviance,
            "df_residual": self.nobs - self.measures.parameters,
            "icc": random / (random + own),
            "r_squared_marginal": fixed / total,
            "r_squared_conditional": (fixed + random) / total,
        }
