"""How well a model fits, from its sums of squares and its counts."""

import math
from typing import NamedTuple

from regress.design.frame import Tally
from regress.linalg.solution import Solution


class Goodness(NamedTuple):
    """The few numbers from which every fit statistic follows."""

    nobs: int  # the rows with a positive weight
    rank: int
    df_model: int  # the rank, apart from the intercept
    rss: float
    total: float  # the sum of squares about the mean, or about zero; any offset is taken out first
    explained: float
    log_weights: float

    @classmethod
    def of(cls, solution: Solution, tally: Tally) -> "Goodness":
        """Return the figures of a least-squares solution."""
        effects = solution.effects[solution.intercept :]
        explained, nobs = float(effects @ effects), tally.weighted_rows
        rss = solution.rss if solution.rank < nobs else 0.0
        total = explained + rss
        return cls(nobs, solution.rank, len(effects), rss, total, explained, tally.log_weights)

    @property
    def variance(self) -> float:
        """The estimate of the error variance."""
        return self.rss / (self.nobs - self.rank) if self.nobs > self.rank else math.nan

    @property
    def r_squared(self) -> float:
        """The share of the variation that the terms explain."""
        return ratio(self.explained, self.total) if self.df_model else 0.0

    @property
    def adj_r_squared(self) -> float:
        """R squared, adjusted for the number of coefficients."""
        df = self.nobs - self.rank
        return 1 - (1 - self.r_squared) * ratio(df + self.df_model, df) if self.df_model else 0.0

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood at its maximum."""
        spread = math.log(2 * math.pi / self.nobs) + math.log(self.rss) if self.rss else -math.inf
        return (self.log_weights - self.nobs * (spread + 1)) / 2

    def information(self, penalty: float) -> float:
        """Return AIC for a penalty of 2, or BIC for log(n). The variance counts as a parameter."""
        return -2 * self.loglik + penalty * (self.rank + 1)


def ratio(top: float, bottom: float) -> float:
    """Divide as R does: by zero gives infinity, or NaN."""
    return top / bottom if bottom else float(top) * math.inf
