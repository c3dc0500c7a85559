"""A fitted model of classes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from regress.design.computed import computed_layout, computed_rows
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.estimators.abilities import Ability
from regress.estimators.categorical.likelihood import Likelihood
from regress.estimators.estimability import BEYOND_ROUNDING, Estimability
from regress.estimators.fit import Fit
from regress.estimators.mean import MeanFunction
from regress.estimators.measures import Measures
from regress.estimators.parameters import Parameters
from regress.estimators.predictor import Basis, Predictor
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.blocks import times

_AT_LIMIT = 1e-9
_NO_LEVERAGE = (
    "a row of several classes has no single leverage. Use HC1 for errors, folds=10 for "
    "cross-validation, and without() to see what depends on some rows."
)
_REASONS: Mapping[Ability, str] = {
    "prediction intervals": 'a new response is a class. Use its chances, or type="class".',
    "hat matrix": _NO_LEVERAGE,
    "influence": _NO_LEVERAGE,
}


@dataclass(frozen=True, eq=False)
class ClassPredictor(Predictor):
    """Its results have a column for each class."""

    null_move: Floats | None = None  # a move of separated estimates that changes no fitted chance

    def estimability_codes(self, estimability: Estimability, rows: Rows) -> Floats:
        codes = super().estimability_codes(estimability, rows)
        if self.null_move is None:
            return codes
        moves = times(
            rows.matrix(self.layout), self.shift, self.parameters.by_column(self.null_move)
        )
        return codes + self._cancelled(self.linear(rows), moves)

    def limit_codes(self, linear: Floats, columns: Floats) -> Floats | float:
        if self.null_move is None:
            return 0.0
        return self._cancelled(linear, columns @ self.parameters.by_column(self.null_move))

    def _cancelled(self, linear: Floats, moves: Floats) -> Floats:
        """Return NaN where infinite estimates cancel, so that `null_move` changes a chance."""
        changes = np.einsum("rce,re->rc", self.link.jacobian(linear), moves)
        return np.where((np.abs(changes) > BEYOND_ROUNDING).any(axis=1), np.nan, 0)

    def lacks_error(self, linear: Floats) -> Bools:
        unknown = ~np.isfinite(linear.sum(axis=1))
        if self.null_move is None:
            return unknown
        # The estimates stop short of infinity, so a chance may stop short of its limit.
        chances = self.link.mean(linear)
        return unknown[:, None] | (np.abs(chances - chances.round()) < _AT_LIMIT)

    def residuals(self, rows: Rows) -> Floats:
        return (rows.y[:, None] == np.arange(len(self.link.classes))) - self.fitted(rows)

    def working(self, rows: Rows) -> Rows:
        """Return rows whose columns are their scores in the coordinates, for a residual of one."""
        return computed_rows(rows, self.estimates.rank, partial(self._scores, rows))

    def _scores(self, rows: Rows, at: Ints) -> Floats:
        rows = rows.take(at)
        linear, scores = self.linear(rows), np.empty((self.estimates.rank, rows.n))
        for block, gradients in self.gradients(rows):
            own = np.arange(gradients.shape[2]), rows.y[block].astype(np.intp)
            chances = np.maximum(self.link.mean(linear[block])[own], 1e-300)  # if of no weight
            slopes = self.link.jacobian(linear[block])[own] / chances[:, None]
            scores[:, block] = np.einsum("re,ekr->kr", slopes, gradients)
        return scores


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoricalFit(Fit):
    """If the data are separated, its `estimates` are a point far on the way to the limit."""

    likelihood: Likelihood
    null_deviance: float
    weight: float  # of all the rows, which BIC counts as R does
    of_rows: Estimability | None = None  # of rows' means, if some columns are aliased or separate
    of_parameters: Estimability | None = None  # and of combinations of the coefficients
    signs: Floats | None = None  # of the infinite coefficients: zero if finite, NaN if open
    intervals: str  # the usual method

    claims = frozenset(
        ["errors", "mean errors", "likelihood", "scores", "row order", "submodels", "resampling"]
    )
    reasons = _REASONS

    @cached_property
    def parameters(self) -> Parameters:
        return self.likelihood.parameters(self.layout)

    @property
    def family(self) -> str:
        return "multinomial"

    @property
    def link(self) -> Likelihood:
        return self.likelihood

    @property
    def has_known_scale(self) -> bool:
        return True

    @property
    def is_discrete(self) -> bool:
        return True

    @property
    def likelihood_kind(self) -> Hashable:
        return len(self.likelihood.classes) == 2 or "classes"

    @property
    def usual_intervals(self) -> str:
        return self.intervals

    @property
    def scales_clusters(self) -> bool:
        return False

    @property
    def direction(self) -> Floats | None:
        return self.signs

    @cached_property
    def estimability(self) -> Estimability | None:
        return self.of_parameters

    @property
    def mean_function(self) -> MeanFunction:
        return MeanFunction(self.predictor, self.link, self.of_rows)

    @cached_property
    def predictor(self) -> ClassPredictor:
        estimability = None if self.signs is None else self.of_parameters
        null_move = estimability.probes[:, 1] if estimability else None
        return ClassPredictor(self.parameters, self.estimates, self.link, null_move=null_move)

    @cached_property
    def working(self) -> Sample:
        return self.sample.through(self.predictor.working)

    @cached_property
    def scoring(self) -> Basis:
        return Basis(computed_layout(self.rank), np.zeros(self.rank + 1), np.eye(self.rank + 1))

    @property
    def inflation(self) -> float:
        return 1.0

    @property
    def measures(self) -> Measures:
        null, deviance = self.null_deviance, self.deviance
        df_null = self.nobs - self.likelihood.count(int(self.layout.intercept))
        return Measures(null, df_null, null - deviance, -deviance / 2, self.rank, self.weight)

    @property
    def figures(self) -> Sequence[str]:
        return "edf", "null_deviance", "log_lik", "aic", "bic", "deviance", "df_residual", "nobs"

    @property
    def own_figures(self) -> Mapping[str, float]:
        return {"edf": self.rank}

    def unit_deviances(self, observed: Floats, predicted: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return -2 * np.log(predicted[np.arange(len(observed)), observed.astype(np.intp)])

    def losses(self, observed: Floats, predicted: Floats) -> dict[str, Floats]:
        gaps = predicted - (observed[:, None] == np.arange(predicted.shape[1]))
        return {
            "Deviance": self.unit_deviances(observed, predicted),
            "MSE": (gaps * gaps).sum(axis=1) / 2,
            "Error rate": (predicted.argmax(axis=1) != observed).astype(float),
        }
