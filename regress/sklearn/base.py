"""What the three estimators share: reading scikit-learn's X and y."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    validate_data,
)

from regress.api.arguments import Contrasts, Hierarchy, Method
from regress.api.fitting import read_call
from regress.data.dataset import Dataset
from regress.data.readers import read_frame
from regress.design.build import Design, new_sample
from regress.design.request import Options
from regress.errors import DataError
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.formula.foreign import formula_text
from regress.formula.parser import parse
from regress.formula.syntax import Node
from regress.formula.terms import sides
from regress.linalg.arrays import Floats


class OnFormula(BaseEstimator):
    """An estimator that reads X as a dataset, and its formula as a design."""

    formula: Any
    contrasts: Contrasts | None
    hierarchy: Hierarchy
    env: Mapping[str, Any] | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = not isinstance(self, ClassifierMixin)  # NaN is not a class
        return tags

    def _table(self, X: Any, fitting: bool = False) -> Dataset:
        """Leave an array to scikit-learn's checks. A later frame needs only the columns used."""
        if hasattr(X, "columns") or type(X) is dict:
            table = read_frame(X, fitting)
            if self._goes_by_name(X, table.names, fitting):
                if fitting:
                    validate_data(self, pd.DataFrame(columns=table.names), skip_check_array=True)
                    self.n_features_in_ = len(table.names)
                return table
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=fitting, skip_check_array=True)
            return read_frame(X.set_axis(self._names_in(), axis=1), fitting)
        has_text = (
            isinstance(X, np.ndarray)
            and X.dtype.kind in "OU"
            and any(isinstance(x, str) for x in X.flat)
        )
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        array = validate_data(
            self, X, reset=fitting, dtype=None if has_text else "numeric", ensure_all_finite=finite
        )
        return read_frame(pd.DataFrame(array, columns=self._names_in()).infer_objects(), fitting)

    def _goes_by_name(self, X: Any, names: Sequence[str], fitting: bool) -> bool:
        """As in scikit-learn, only text is a name, and a fit without names goes by position."""
        if isinstance(X, pd.DataFrame) and not any(isinstance(name, str) for name in X.columns):
            return False
        if fitting or type(X) is dict or hasattr(self, "feature_names_in_"):
            return True
        return set(names) <= set(self._names_in())

    def _names_in(self) -> Any:
        return getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])

    def _design(
        self, estimator: Estimator, table: Dataset, left: Node, sample_weight: Any, method: Method
    ) -> Design:
        """Build the design of the formula, with another left side."""
        weights = None if sample_weight is None else np.asarray(sample_weight)
        options = Options(weights, None, None, self.contrasts, self.hierarchy, method)
        formula = f"{left.source()} ~ {sides(parse(formula_text(self.formula)))[1].source()}"
        return estimator.design(*read_call(estimator, formula, table, options), self.env or {})

    def _left_side(self, table: Dataset, y: Any) -> Node:
        """Return the response: the formula's own if the data hold that, or else `y`, attached."""
        left = sides(parse(formula_text(self.formula)))[0]
        if y is None and left is None:
            raise DataError(
                "a formula with no left side requires y to be passed, but the target y is None."
            )
        left = left or Node("name", "(y)" if "y" in table.known else "y")
        if y is not None and left.kind == "name" and left.text not in table.known:
            table.attach(left.text, y)
        return left

    def _response(self, fit: Fit, X: Any) -> Floats:
        request = replace(fit.spec.request.for_scoring(), na_action="fail")
        return new_sample(fit.spec, request, self._table(X), {}).rows("this").y


def refuse_another_response(fit: Fit, y: Any) -> None:
    """Refuse a `y` that is not the response that was fitted."""
    rows = fit.sample.rows("scikit-learn")
    check_consistent_length(y, range(rows.data.n))
    if y is not None and not np.allclose(rows.y, y[rows.positions], rtol=1e-6, atol=0):
        raise DataError(
            "the formula's left side differs from y, so predictions would be scored on another "
            "scale. Pass it as y, leave y out, or use TransformedTargetRegressor."
        )
