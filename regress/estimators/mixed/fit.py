"""A fitted linear mixed model."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from regress.estimators.abilities import Ability
from regress.estimators.fit import Fit
from regress.estimators.mean import MeanFunction
from regress.estimators.measures import Measures
from regress.estimators.mixed.components import (
    Component,
    components_of,
    effect_tables,
    named_spreads,
)
from regress.estimators.mixed.predictor import MixedPredictor, Shrinkage
from regress.estimators.predictor import Predictor
from regress.estimators.residuals import ResidualSummary, summarize_residuals
from regress.frozen import FrozenDict

_GROUPS = "the rows of a mixed model are not independent"
_REASONS: Mapping[Ability, str] = {
    "scores": "the errors of a mixed model allow for its groups already. For robust errors "
    "instead, use rg.lm(..., vcov=rg.cluster(...)).",
    "resampling": f"{_GROUPS}, so they cannot be drawn at random. Use confint() and "
    "variance_intervals(), and compare models by rg.anova().",
    "hat matrix": f"{_GROUPS}. Use cooks_distance(), and without() to see what a row changes.",
    "least squares": f"{_GROUPS}. Use check().",
    "variation": "a mixed model has several variances. See variances, and glance() for R squared.",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedFit(Fit):
    """Its solution is that of generalized least squares, which its deviance sums."""

    shrinkage: Shrinkage
    criterion: float  # minus twice the log-likelihood, restricted or not
    population: bool = False  # whether predictions leave the groups out

    claims = frozenset[Ability](
        ["errors", "mean errors", "prediction intervals", "likelihood", "influence", "submodels"]
    )
    reasons = _REASONS
    has_random_effects = True

    @cached_property
    def components(self) -> list[Component]:
        """The covariance of each random term."""
        standardization, roots = self.shrinkage.problem.standardization, self.shrinkage.roots
        return components_of(self.spec, standardization, roots, self.dispersion)

    def random_effects(self, errors: bool = False) -> dict[str, pd.DataFrame]:
        dispersion = self.dispersion if errors else None
        return effect_tables(self.spec, self.components, self.shrinkage.random, dispersion)

    @property
    def residual_variance(self) -> float | None:
        """That of a row of weight one."""
        return self.dispersion

    @cached_property
    def predictor(self) -> Predictor:
        own = self.parameters, self.estimates
        return MixedPredictor(*own, shrinkage=self.shrinkage, population=self.population)

    @property
    def averaged_mean(self) -> MeanFunction:
        """The groups' effects average to zero."""
        return replace(self, population=True).mean_function

    def for_population(self, new_responses: bool) -> "MixedFit":
        """Return the fit whose new rows need no groups; for `new_responses`, their slopes."""
        request = self.spec.request
        variables = FrozenDict(request.variables) if new_responses else request.terms.variables
        terms = replace(request.terms, variables=variables)
        request = replace(request, terms=terms, mixed=False, extra_na_variables=request.framed)
        return replace(self, spec=replace(self.spec, request=request), population=True)

    @property
    def measures(self) -> Measures:
        count = self.rank + self.shrinkage.problem.variance_count
        return Measures(math.nan, self.nobs, math.nan, -self.criterion / 2, count, self.nobs)

    @property
    def likelihood_kind(self) -> Hashable:
        """A restricted likelihood is of the residuals from these very columns."""
        if not self.shrinkage.reml:
            return super().likelihood_kind
        contrasts = [self.spec.variables[key].contrast for key in self.spec.terms.variables]
        return frozenset(self.names), frozenset(contrasts)

    @property
    def figures(self) -> Sequence[str]:
        return "nobs", "sigma", "log_lik", "aic", "bic", *self.own_figures

    @property
    def figure_sets(self) -> Mapping[str, Mapping[str, float]]:
        counts = {f"Groups: {each.factor}": each.levels for each in self.components}
        return {"n_groups": counts, "variances": named_spreads(self.components)}

    @property
    def own_figures(self) -> Mapping[str, float]:
        """The shares of variance are those of Nakagawa, Johnson and Schielzeth (2017)."""
        problem, solution = self.shrinkage.problem, self.solution
        fitted = problem.ordinary.triangle[:, solution.kept] @ solution.shifted_coefficients
        squares = fitted @ fitted - (problem.constant[:-1] @ fitted) ** 2
        fixed = 0.0 if solution.rank == solution.intercept else float(squares) / (self.nobs - 1)
        random = float(sum(np.vdot(each.root, each.root) for each in self.components))
        total = fixed + random + self.dispersion
        return {
            "reml_criterion" if self.shrinkage.reml else "deviance": self.criterion,
            "df_residual": self.nobs - self.measures.parameters,
            "icc": random / (random + self.dispersion),
            "r_squared_marginal": fixed / total,
            "r_squared_conditional": (fixed + random) / total,
        }

    @cached_property
    def residual_summary(self) -> ResidualSummary | None:
        if self.recorded:
            return self.recorded["residuals"]
        own = self.by_row("pearson_residuals") if self.sample.in_memory else None
        return summarize_residuals(self.sample, self.predictor, math.inf, own)
