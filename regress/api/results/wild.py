"""The result of ``wild_test``."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from regress.api.results.result import Result
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.clusters import Cluster
from regress.inference.coefficients import interval_labels
from regress.inference.combinations import combine
from regress.inference.covariance import covariance_of
from regress.inference.hypothesis import linear_test
from regress.inference.wild import wild_draws
from regress.labels import table_of
from regress.options import generator
from regress.report.hypotheses import equation_line
from regress.report.sections import Section, Sheet
from regress.report.sheets import plain_sheet


class WildTest(Result):
    """The restricted wild cluster bootstrap of one equation.

    Attributes
    ----------
    estimate : float
        Of the equation's terms in the coefficients, as it is printed.
    statistic : float
        Its t, with the default clustered errors.
    p_value : float
        The share of the draws whose t is at least as far from zero.
    n : int
        The number of draws.
    """

    def __init__(
        self, fit: Fit, cluster: Cluster, hypothesis: object, n: int, seed: object, level: float
    ) -> None:
        super().__init__(fit.design)
        covariance = covariance_of(fit, Cluster(cluster.groups))
        weights, targets, test, *_ = found = linear_test(covariance, [hypothesis])
        if len(targets) > 1:
            raise RegressError(
                f"wild_test() takes one equation, and this is {len(targets)}. For a joint test, "
                'use test(..., vcov=rg.cluster("column", type="CR2")).'
            )
        if math.isnan(test.statistic):
            raise RegressError("the model fits exactly, so there are no residuals to draw from.")
        values, gradients = combine(
            fit, np.append(weights, [[0]], 1), "equation", conventional=True
        )
        self._draws = wild_draws(fit, cluster, gradients[:, 0], n, generator(seed))
        self.estimate, self.n = float(values[0]), self._draws.terms.shape[1]
        distance = self.estimate - float(targets[0])
        self.statistic = math.copysign(math.sqrt(test.statistic), distance)
        self.p_value = self._draws.p_value(distance)
        self._equation = equation_line(*found.as_asked(fit.names)[0]).strip()
        self._level, self._errors = level, covariance.title

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The null values that the same draws do not reject. Very few clusters leave no ends."""
        below, above = (self._draws.extent(side, round(1 - self._level, 12)) for side in (1, -1))
        return self.estimate - below, self.estimate + above

    @property
    def table(self) -> pd.DataFrame:
        """The estimate, t, the p-value and the interval, in one row."""
        values = np.array([[self.estimate, self.statistic, self.p_value, *self.interval]])
        columns = ["Estimate", "t value", "p-value", *interval_labels(self._level)]
        return table_of(values, [self._equation], columns)

    def _sheet(self) -> Sheet:
        return plain_sheet(self.table, 4)

    def _body(self) -> Sequence[Section]:
        draws = f"All {self.n:,} signs" if self._draws.is_complete else f"{self.n:,} draws of signs"
        return [
            "Restricted wild cluster bootstrap",
            "",
            self._sheet(),
            "",
            f"{draws}, {self._errors}",
        ]
