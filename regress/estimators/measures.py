"""How well a model fits: its null deviance, its likelihood, and the figures made of those."""

import math
from typing import NamedTuple

from regress.design.frame import Tally
from regress.estimators.absorbed import Absorbed
from regress.linalg.arrays import quotient
from regress.linalg.solution import Solution


class Measures(NamedTuple):
    """How well a model fits, beside its own deviance."""

    null_deviance: float  # of the intercept alone, or of nothing, with any offset
    df_null: int
    explained: float  # the null deviance less the fit's, without the cancellation
    loglik: float
    parameters: float  # those that AIC counts
    rows: float  # those that BIC counts
    within_r_squared: float = math.nan  # of what any absorbed effects leave

    @property
    def aic(self) -> float:
        """Akaike's criterion."""
        return -2 * self.loglik + 2 * self.parameters

    @property
    def bic(self) -> float:
        """Schwarz's criterion."""
        return -2 * self.loglik + math.log(self.rows) * self.parameters

    def r_squared(self, df_residual: float) -> float:
        """Return the share of the null deviance that the terms explain."""
        return quotient(self.explained, self.null_deviance) if self.df_null != df_residual else 0.0

    def adj_r_squared(self, df_residual: float) -> float:
        """Return that share, adjusted for the number of coefficients."""
        if self.df_null == df_residual:
            return 0.0
        return 1 - (1 - self.r_squared(df_residual)) * quotient(self.df_null, df_residual)


def gaussian_measures(
    solution: Solution,
    rss: float,
    tally: Tally,
    absorbed: Absorbed | None = None,
    explained: float | None = None,
) -> Measures:
    """Return the measures of a solution. Its terms have `explained` their effects, by default."""
    effects = solution.qty[solution.intercept :]
    explained = float(effects @ effects) if explained is None else explained
    if absorbed is None:
        return squares_measures(explained, rss, solution.rank, solution.intercept, tally)
    rank = solution.rank + absorbed.connections.rank
    measures = squares_measures(explained + absorbed.between, rss, rank, True, tally)
    return measures._replace(within_r_squared=quotient(explained, explained + rss))


def squares_measures(
    explained: float, rss: float, rank: int, has_constant: bool, tally: Tally
) -> Measures:
    """Return the measures of a least-squares fit. The variance counts as a parameter."""
    n = tally.weighted_rows
    spread = math.log(2 * math.pi / n) + math.log(rss) if rss else -math.inf
    loglik = (tally.log_weights - n * (spread + 1)) / 2
    return Measures(explained + rss, n - has_constant, explained, loglik, rank + 1, n)
