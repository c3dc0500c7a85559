"""A formula model as a scikit-learn estimator. Importing this module needs scikit-learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from regress.api.fitting import read_call
from regress.api.lm import LinearModel
from regress.data.dataset import Dataset
from regress.data.readers import read_frame
from regress.design.build import new_sample
from regress.design.request import Options
from regress.design.spec import Request
from regress.errors import DataError
from regress.estimators.least_squares import LeastSquares
from regress.formula.foreign import formula_text
from regress.formula.parser import parse
from regress.formula.syntax import Node
from regress.formula.terms import sides
from regress.linalg.arrays import Floats

__all__ = ["FormulaRegressor"]


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """Least squares on an R formula, for pipelines, cross-validation and grid searches.

    The response is `y`, with a one-sided formula, or else the formula's left side. The columns
    of an array are called ``x0``, ``x1`` and so on. Rows are matched by position.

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
        contrasts: Mapping[str, Any] | None = None,
        hierarchy: str = "error",
        method: str = "auto",
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.contrasts = contrasts
        self.hierarchy = hierarchy
        self.method = method
        self.env = env

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "FormulaRegressor":
        """Fit the formula. If it has a left side and `y` is given too, the two must agree."""
        table, (left, right) = _as_table(X, lasting=True), sides(parse(formula_text(self.formula)))
        self.n_features_in_ = len(table.names)
        if y is not None:
            y = np.ravel(y)
            left = _with_response(table, left, y)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        options = Options(weights, None, None, self.contrasts, self.hierarchy, self.method)
        formula = f"{left.source() if left else ''} ~ {right.source()}"
        fit = LeastSquares().fit(
            *read_call(LeastSquares(), formula, table, options), self.env or {}
        )
        rows = fit.sample.rows("scikit-learn")
        if y is not None and not np.allclose(
            rows.y, y[rows.positions].astype(float), rtol=1e-6, atol=0
        ):
            raise DataError(
                "the formula's left side differs from y, so predictions would be scored on another "
                "scale. Pass it as y, leave y out, or use TransformedTargetRegressor."
            )
        self.model_ = LinearModel(fit, self.env or {})
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the response. A row with a missing value gets NaN."""
        check_is_fitted(self, "model_")
        if isinstance(X, np.ndarray | list) and np.shape(X)[1:] != (self.n_features_in_,):
            raise DataError(
                f"X has shape {np.shape(X)}, but the fit had {self.n_features_in_} columns."
            )
        return self.model_.predict(_as_table(X)).to_numpy(copy=True)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return R squared on `y`, or else on the formula's left side."""
        check_is_fitted(self, "model_")
        if y is None:
            fit = self.model_._fit
            rows = new_sample(
                fit.spec, Request(fit.spec.terms, na_action="fail"), _as_table(X), {}
            ).rows("this")
            y = rows.y
        return super().score(X, y, sample_weight)


def _as_table(X: Any, lasting: bool = False) -> Dataset:
    return read_frame(
        pd.DataFrame(X).add_prefix("x") if isinstance(X, np.ndarray | list) else X, lasting
    )


def _with_response(table: Dataset, left: Node | None, y: Any) -> Node:
    """Attach `y` to the data unless they hold the left side already, and return the left side."""
    if left is None:
        left = Node("name", "(y)" if "y" in table.known else "y")
    if left.kind == "name" and left.text not in table.known:
        table.attach(left.text, y)
    return left
