"""What any fit has whose response is of a family: its link, its deviances and its residuals."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from regress.design.rows import Rows
from regress.estimators.fit import Fit
from regress.estimators.glm.families import Binomial, Family, Working
from regress.estimators.glm.passes import Part
from regress.estimators.links import Link
from regress.estimators.predictor import Predictor, RowResult
from regress.linalg.arrays import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class FamilyPredictor(Predictor):
    """The residuals of a family. A row at its limit has none."""

    family: Family

    synonyms: ClassVar[Mapping[RowResult, RowResult]] = {}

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

    def _linearized(self, rows: Rows, linear: Floats) -> Working:
        with np.errstate(all="ignore"):
            working = self.family.working(rows.y, linear)
        if not (at_limit := np.isinf(linear)).any():
            return working
        return Working(*(np.where(at_limit, 0, each) for each in working))


@dataclass(frozen=True, eq=False, kw_only=True)
class FamilyFit(Fit):
    """A fit of a family's deviance, with or without a penalty."""

    distribution: Family

    @property
    def theta(self) -> float | None:
        return self.distribution.theta

    @property
    def family(self) -> str:
        return self.distribution.name

    @property
    def link(self) -> Link:
        return self.distribution.link

    @property
    def is_discrete(self) -> bool:
        return self.distribution.of_counts

    @property
    def usual_residuals(self) -> RowResult:
        return "deviance_residuals"

    @cached_property
    def predictor(self) -> FamilyPredictor:
        return FamilyPredictor(self.parameters, self.estimates, self.link, family=self.distribution)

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
