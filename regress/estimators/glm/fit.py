"""A fitted generalized linear model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import add
from typing import Any, get_args

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.estimators.abilities import Ability
from regress.estimators.estimability import Estimability
from regress.estimators.glm.families import Family, ResponseSummary
from regress.estimators.glm.family_fit import FamilyFit
from regress.estimators.glm.iteration import Control, minimize
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.passes import Part
from regress.estimators.glm.predictor import GeneralizedPredictor
from regress.estimators.glm.separation import Separation
from regress.estimators.measures import Measures
from regress.linalg.arrays import Bools, Floats

NOT_LEAST_SQUARES = "a glm does not minimize squared residuals. Use check(), plot() or deviance."
_NOT_CLAIMED: tuple[Ability, ...] = "least squares", "variation"


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedFit(FamilyFit):
    """Its solution is that of the working response, on the rows that are not separated."""

    seen: ResponseSummary
    before: Floats  # the point of the last solve
    iterations: int
    separation: Separation | None = None
    separated_rows: int = 0
    theta_error: float = math.nan
    measured: Measures | None = None  # if the rows are not at hand

    reasons = dict.fromkeys(_NOT_CLAIMED, NOT_LEAST_SQUARES)
    claims = frozenset(get_args(Ability)).difference(reasons)

    @property
    def figures(self) -> Sequence[str]:
        null = "null_deviance", "df_null"
        return *null, "log_lik", "aic", "bic", "deviance", "df_residual", "nobs"

    def objective(self, layout: Layout, sample: Sample) -> Objective:
        """Return what the estimator minimizes for some columns and rows."""
        estimator: Any = self.estimator
        return estimator.objective(Design(self.spec, sample), layout, self.distribution)

    @property
    def has_known_scale(self) -> bool:
        return not self.distribution.has_dispersion and self.distribution.theta is None

    @property
    def variance_doubt(self) -> str | None:
        if self.seen.whole or self.distribution.is_quasi:
            return None
        if self.family == "binomial":
            cure = 'Pass the numbers of trials as weights=, or use family="quasibinomial"'
        else:
            cure = 'For a rate, add offset(log(exposure)); or use family="quasipoisson"'
        return (
            f"some counts are not whole numbers, so the {self.family} errors may not apply. "
            f"{cure}, or a robust vcov=."
        )

    @property
    def scales_clusters(self) -> bool:
        return self.absorbed is not None  # fixest does, and sandwich does not

    @property
    def aliased(self) -> Bools:
        return (self.separation or self.solution).aliased

    @property
    def rank(self) -> int:
        return int((~self.separation.aliased).sum()) if self.separation else self.solution.rank

    @property
    def direction(self) -> Floats | None:
        return None if self.separation is None else self.separation.direction

    @cached_property
    def estimability(self) -> Estimability | None:
        return self.separation.estimability if self.separation else super().estimability

    @cached_property
    def measures(self) -> Measures:
        if self.measured is not None:
            return self.measured
        family, offset = self.distribution, bool(self.spec.terms.offsets)
        mean = self.seen.mean if self.has_constant or self.centres_null else None
        scale = family.scale(self.deviance, self.seen.weight, self.nobs)
        measure = partial(_measure, self.predictor, mean, scale)
        null, loglik = self.sample.reduce(measure, add).tolist()
        if self.has_constant and offset:  # by the likelihood alone, as `mean` is
            alone = Objective(self.spec, Layout.of(intercept=True), self.sample, family)
            found = minimize(alone, self.seen.mean, Control())
            null = found.loss if found else math.nan
        extra = family.has_dispersion or family.theta is not None
        df, rows = self.nobs - self.has_constant, self.sample.tally.rows  # R's BIC counts all
        parameters = self.nobs - self.df_residual + extra
        return Measures(null, df, null - self.deviance, loglik, parameters, rows)

    def refusal(self, ability: Ability) -> str | None:
        if ability == "prediction intervals" and not self.distribution.is_least_squares:
            return 'a new response is not normal about a line. Use interval="confidence".'
        return super().refusal(ability)

    @cached_property
    def predictor(self) -> GeneralizedPredictor:
        return GeneralizedPredictor(
            self.parameters, self.solution, self.link, not self.df_residual, self.absorbed,
            self.sweep, family=self.distribution, before=self.before, separation=self.separation,
        )  # fmt: skip

    @cached_property
    def working(self) -> Sample:
        return self.sample.through(self.predictor.working)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | (
            {} if self.sample.in_memory else {"measured": self.measures}
        )


def log_likelihood(family: Family, rows: Rows, linear: Floats, scale: float) -> float:
    """Return the log-likelihood of some rows; NaN for a quasi family."""
    if family.is_quasi:
        return math.nan
    if rows.weights is not None and not rows.weights.all():
        counted = np.flatnonzero(rows.weights)
        rows, linear = rows.take(counted), linear[counted]
    with np.errstate(all="ignore"):
        return family.loglik(rows, np.clip(linear, -1e300, 1e300), scale)


def _measure(
    predictor: GeneralizedPredictor, mean: float | None, scale: float, rows: Rows
) -> Floats:
    """Return the deviance of a constant `mean`, or of the offset alone; and the log-likelihood."""
    family, part = predictor.family, Part(rows)
    offset = np.zeros(rows.n) if rows.offset is None else rows.offset
    means = family.link.mean(offset) if mean is None else np.full(rows.n, mean)
    with np.errstate(all="ignore"):
        null = part.total(np.where(rows.y == means, 0, family.deviance(rows.y, means)))
    return np.array([null, log_likelihood(family, rows, predictor.linear(rows), scale)])
