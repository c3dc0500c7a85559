"""Least squares on a formula, as a regressor."""

from collections.abc import Mapping
from typing import Any, Self

from sklearn.base import RegressorMixin
from sklearn.utils.validation import (
    check_is_fitted,
    column_or_1d,
)

from regress.api.arguments import Contrasts, Hierarchy, Method
from regress.api.lm import LinearModel
from regress.estimators.least_squares import LeastSquares
from regress.linalg.arrays import Floats
from regress.sklearn.base import OnFormula, refuse_another_response


class FormulaRegressor(RegressorMixin, OnFormula):
    """Least squares on an R formula, for pipelines, cross-validation and grid searches.

    The response is `y`, with a one-sided formula, or else the formula's left side.

    Parameters
    ----------
    formula, contrasts, hierarchy, method
        As in `lm`.
    env
        The constants and functions that the formula may use. By default, none.

    Attributes
    ----------
    model_
        The fitted `LinearModel`.

    Examples
    --------
    >>> from regress.sklearn import FormulaRegressor
    >>> auto = rg.datasets.load("Auto")
    >>> regressor = FormulaRegressor("~ poly(horsepower, 2)").fit(auto, auto.mpg)
    >>> round(regressor.score(auto, auto.mpg), 3)
    0.688
    """

    def __init__(
        self,
        formula: Any = "~ .",
        *,
        contrasts: Contrasts | None = None,
        hierarchy: Hierarchy = "error",
        method: Method = "auto",
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.contrasts = contrasts
        self.hierarchy = hierarchy
        self.method = method
        self.env = env

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the formula. If it has a left side and `y` is given too, the two must agree."""
        table = self._table(X, fitting=True)
        y = None if y is None else column_or_1d(y, dtype=float, warn=True)
        estimator, left = LeastSquares(), self._left_side(table, y)
        fit = estimator.solve(self._design(estimator, table, left, sample_weight, self.method))
        refuse_another_response(fit, y)
        self.model_ = LinearModel(fit, self.env or {})
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the response. A row with a missing value gets NaN."""
        check_is_fitted(self, "model_")
        return self.model_.predict(self._table(X)).to_numpy(copy=True)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return R squared on `y`, or else on the formula's left side."""
        check_is_fitted(self, "model_")
        y = self._response(self.model_._fit, X) if y is None else y
        return super().score(X, y, sample_weight)
