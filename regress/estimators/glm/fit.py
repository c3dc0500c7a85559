"""A fitted generalized linear model, and its results for each row."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from operator import add
from typing import Any, ClassVar

import numpy as np

from regress.design.layout import INTERCEPT, Layout
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.estimators.estimability import Estimability
from regress.estimators.fit import Ability, Fit
from regress.estimators.glm.families import Binomial, Family, ResponseSummary, Working
from regress.estimators.glm.iteration import Control, minimize
from regress.estimators.glm.objective import Objective, linear_at
from regress.estimators.glm.passes import Part
from regress.estimators.glm.separation import Separation
from regress.estimators.links import Link
from regress.estimators.measures import Measures
from regress.estimators.predictor import Predictor, RowResult
from regress.linalg.arrays import Bools, Floats

NOT_LEAST_SQUARES = "a glm does not minimize squared residuals. Use check(), plot() or deviance."


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedPredictor(Predictor):
    """As in R, the working weights are those of the last solve, and the residuals are final."""

    family: Family
    before: Floats  # the point of the last solve
    separation: Separation | None

    synonyms: ClassVar[Mapping[RowResult, RowResult]] = {}

    def linear(self, rows: Rows) -> Floats:
        linear = super().linear(rows)
        if self.separation is None:
            return linear
        estimability = self.separation.estimability
        return linear + estimability.of_rows(self.layout, self.shift, rows, conventional=True)

    def fitted(self, rows: Rows) -> Floats:
        return self.family.link.mean(self.linear(rows))

    def residuals(self, rows: Rows) -> Floats:
        return rows.y - self.fitted(rows)

    def working_residuals(self, rows: Rows) -> Floats:
        return self._linearized(rows, self.linear(rows)).residuals

    def pearson_residuals(self, rows: Rows) -> Floats:
        pearson = self._linearized(rows, self.linear(rows)).pearson
        return pearson if rows.weights is None else pearson * np.sqrt(rows.weights)

    def deviance_residuals(self, rows: Rows) -> Floats:
        _, pearson, deviance = self._linearized(rows, self.linear(rows))
        sizes = np.sqrt(np.maximum(Part(rows).weighted(deviance), 0))
        return np.copysign(sizes * (not self.saturated), pearson)

    def working(self, rows: Rows) -> Rows:
        part, linear = Part(rows), self.linear(rows)
        before = linear_at(self.layout, self.shift, self.before, rows)
        response = linear + self._linearized(rows, linear).residuals
        response -= 0 if rows.offset is None else rows.offset
        with np.errstate(all="ignore"):
            weights = part.weighted(part.working(self.family, before).root ** 2)
        if self.separation is not None:
            response[np.isinf(linear)] = weights[np.isinf(linear)] = 0
        return rows.regressing(response, weights)

    def _linearized(self, rows: Rows, linear: Floats) -> Working:
        with np.errstate(all="ignore"):
            working = self.family.working(rows.y, linear)
        if self.separation is None:
            return working
        return Working(*(np.where(np.isinf(linear), 0, each) for each in working))


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedFit(Fit):
    """Its solution is that of the working response, on the rows that are not separated."""

    distribution: Family
    seen: ResponseSummary
    before: Floats
    iterations: int
    separation: Separation | None = None
    separated_rows: int = 0
    theta_error: float = math.nan
    measured: Measures | None = None  # if the rows are not at hand

    figures = "null_deviance", "df_null", "log_lik", "aic", "bic", "deviance", "df_residual", "nobs"
    usual_residuals = "deviance_residuals"

    @property
    def family(self) -> str:
        return self.distribution.name

    @property
    def link(self) -> Link:
        return self.distribution.link

    @property
    def has_known_scale(self) -> bool:
        return not self.distribution.has_dispersion and self.distribution.theta is None

    @property
    def scales_clusters(self) -> bool:
        return self.absorbed is not None  # fixest does, and sandwich does not

    @property
    def is_discrete(self) -> bool:
        return self.distribution.of_counts

    @property
    def aliased(self) -> Bools:
        return (self.separation or self.solution).aliased

    @property
    def rank(self) -> int:
        return int((~self.separation.aliased).sum()) if self.separation else self.solution.rank

    @property
    def coefficients(self) -> Floats:
        finite, direction = super().coefficients, self.direction
        if direction is None:
            return finite
        limits = np.where(direction, np.where(direction, direction, 1) * np.inf, finite)
        return limits if self.unidentified is None else np.where(self.unidentified, np.nan, limits)

    @property
    def direction(self) -> Floats | None:
        return None if self.separation is None else self.separation.direction

    @property
    def infinite_terms(self) -> list[str]:
        """The labels of the terms that have an infinite coefficient."""
        infinite = np.isinf(self.coefficients)
        labels = [term.label for term in self.layout.terms if infinite[term.columns].any()]
        return labels or [each.label for each in self.spec.absorption.groupings] or [INTERCEPT]

    @cached_property
    def estimability(self) -> Estimability | None:
        return self.separation.estimability if self.separation else super().estimability

    def unit_deviances(self, observed: Floats, predicted: Floats) -> Floats:
        with np.errstate(all="ignore"):
            deviances = np.maximum(self.distribution.deviance(observed, predicted), 0)
        return np.where(observed == predicted, 0, deviances)

    def losses(self, observed: Floats, predicted: Floats) -> dict[str, Floats]:
        losses = {
            "Deviance": self.unit_deviances(observed, predicted),
            "MSE": (observed - predicted) ** 2,
        }
        if isinstance(self.distribution, Binomial):
            losses["Error rate"] = np.where(predicted > 0.5, 1 - observed, observed)
        return losses

    @cached_property
    def measures(self) -> Measures:
        if self.measured is not None:
            return self.measured
        family, offset = self.distribution, bool(self.spec.terms.offsets)
        mean = self.seen.mean if self.has_constant else None
        scale = family.scale(self.deviance, self.seen.weight, self.nobs)
        measure = partial(_measure, self.predictor, mean, scale)
        null, loglik = self.sample.reduce(measure, add).tolist()
        if mean is not None and offset:
            alone = Objective(self.spec, Layout.of(intercept=True), self.sample, family)
            found = minimize(alone, mean, Control())
            null = found.deviance if found else math.nan
        extra = family.has_dispersion or family.theta is not None
        df, rows = self.nobs - self.has_constant, self.sample.tally.rows  # R's BIC counts all
        parameters = self.rank + self.absorbed_rank + extra
        return Measures(null, df, null - self.deviance, loglik, parameters, rows)

    @property
    def lacks(self) -> Mapping[Ability, str]:
        lacks: dict[Ability, str] = {**super().lacks, "least squares": NOT_LEAST_SQUARES}
        if (self.family, self.link.name) != ("gaussian", "identity"):
            lacks["noise"] = 'a new response is not normal about a line. Use interval="confidence".'
        return lacks

    @cached_property
    def predictor(self) -> GeneralizedPredictor:
        return GeneralizedPredictor(
            self.layout, self.solution, not self.df_residual, self.absorbed, self.sweep,
            family=self.distribution, before=self.before, separation=self.separation,
        )  # fmt: skip

    @cached_property
    def working(self) -> Sample:
        return self.sample.through(self.predictor.working)

    @property
    def residual_summary(self) -> None:
        return None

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
