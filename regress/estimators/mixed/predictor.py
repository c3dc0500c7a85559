"""The results for each row of a linear mixed model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from regress.design.grouped_columns import GroupedColumns
from regress.design.rows import Rows
from regress.estimators.mixed.criterion import Criterion, Evaluation
from regress.estimators.mixed.problem import MixedProblem
from regress.estimators.mixed.random_effects import RandomEffects
from regress.estimators.predictor import Predictor, capped
from regress.linalg.arrays import Floats, quotient

_STEP = 1e-4  # in standard errors of the variances


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """A problem with its covariances, from which the groups' effects follow on first use."""

    problem: MixedProblem
    reml: bool
    columns: GroupedColumns
    roots: Sequence[Floats]
    errors: Sequence[Floats]  # of each root: independent changes, each worth H^-1/2

    @cached_property
    def evaluation(self) -> Evaluation:
        """The criterion there."""
        return Criterion(self.problem, self.reml).at(self.roots)

    @cached_property
    def random(self) -> RandomEffects:
        """The predicted effects of the groups."""
        evaluation, columns = self.evaluation, self.columns
        return RandomEffects(
            columns.slopes, self.problem.standardization, columns.by_factor, self.roots,
            evaluation.elimination, evaluation.coordinates,
        )  # fmt: skip

    def moved(self, direction: int, distance: float) -> "Shrinkage":
        """Return the same with other covariances."""
        pairs = zip(self.roots, self.errors, strict=True)
        return replace(self, roots=[root + distance * each[direction] for root, each in pairs])

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedPredictor(Predictor):
    """Adds the effects of each row's groups, unless it is for the `population`."""

    shrinkage: Shrinkage
    population: bool = False

    def linear(self, rows: Rows) -> Floats:
        fixed = super().linear(rows)
        return fixed if self.population else fixed + self.shrinkage.random.linear(rows)

    def working_residuals(self, rows: Rows) -> Floats:
        fixed = super().working_residuals(rows)
        return fixed if self.population else fixed - self.shrinkage.random.linear(rows)

    def gradients(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        for at, block in super().gradients(rows):
            own = 0 if self.population else self.shrinkage.random.gradients(rows.take(at))
            yield at, block - own

    def other_variance(self, rows: Rows) -> Floats | None:
        if self.population:
            return None
        return self.shrinkage.evaluation.dispersion * self.shrinkage.random.variances(rows)

    def unknown_variance(self, rows: Rows) -> Floats | float:
        own = self.shrinkage.random.unknown_variances(rows, self.population)
        return self.shrinkage.evaluation.dispersion * own

    def leverage(self, rows: Rows) -> Floats:
        own = self._variance(rows, None) / self.shrinkage.evaluation.dispersion
        return capped(own if rows.weights is None else own * rows.weights)

    def interval_df(self, rows: Rows, weights: Floats | float | None) -> Floats | None:
        """Satterthwaite's, from central differences of the whole variance."""
        if self.population and weights is None:
            return None
        variance, shrinkage = self._variance(rows, weights), self.shrinkage
        spread = np.full(rows.n, 1 / shrinkage.evaluation.criterion.count)
        with np.errstate(invalid="ignore"):  # a weight of zero has an infinite variance
            for direction in range(len(shrinkage.errors[0])):
                above, below = (
                    replace(self, shrinkage=each, estimates=each.evaluation.solution)._variance(
                        rows, weights
                    )
                    for each in (shrinkage.moved(direction, h) for h in (_STEP, -_STEP))
                )
                spread += np.nan_to_num((above - below) / (2 * _STEP * variance)) ** 2
        return 1 / spread

    def _variance(self, rows: Rows, weights: Floats | float | None) -> Floats:
        """Return that of the error of each mean; with `weights`, of each new response."""
        total, dispersion = np.empty(rows.n), self.shrinkage.evaluation.dispersion
        for at, (block,) in self.gradients(rows):
            total[at] = dispersion * np.einsum("kr,kr->r", block, block)
        if (other := self.other_variance(rows)) is not None:
            total += other
        if weights is not None:
            total += quotient(dispersion, weights) + self.unknown_variance(rows)
        return total
