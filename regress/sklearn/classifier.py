"""Logistic regression on a formula, as a classifier."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_is_fitted,
    column_or_1d,
)

from regress.api.arguments import Contrasts, Hierarchy, LinkName, Method
from regress.api.glm import GeneralizedModel
from regress.api.multinom import MultinomialModel
from regress.data.column import labels_of
from regress.data.dataset import Dataset
from regress.data.levels import levels_of
from regress.errors import DataError, warn
from regress.estimators.categorical.multinomial import Multinomial
from regress.estimators.estimator import Estimator
from regress.estimators.glm.estimator import Generalized
from regress.estimators.glm.families import family_named
from regress.estimators.glm.iteration import Control
from regress.estimators.links import Link
from regress.formula.syntax import Node
from regress.inference.prediction import sample_for
from regress.linalg.arrays import Floats
from regress.options import one_of
from regress.sklearn.base import OnFormula, refuse_another_response
from regress.transforms.bindings import bind_names
from regress.transforms.evaluate import Evaluator

_CERTAIN = 40.0  # log odds whose chance rounds to one


class FormulaClassifier(ClassifierMixin, OnFormula):
    """Logistic regression on an R formula, for any number of classes, with no penalty.

    The response is `y`, with a one-sided formula, or else the formula's left side.

    Parameters
    ----------
    formula, link, contrasts, hierarchy, method
        As in `glm`.
    env
        The constants and functions that the formula may use. By default, none.

    Attributes
    ----------
    model_
        The fitted `GeneralizedModel`, of the chance of the second class; or for more than two, the
        `MultinomialModel`, whose link is the logit.
    classes_
        The classes, sorted, whatever the order of a factor's levels.

    Examples
    --------
    >>> from regress.sklearn import FormulaClassifier
    >>> default = rg.datasets.load("Default")
    >>> classifier = FormulaClassifier("~ balance + student").fit(default, default.default)
    >>> classifier.predict({"balance": [1000, 2200], "student": ["No", "No"]}).tolist()
    ['No', 'Yes']
    """

    def __init__(
        self,
        formula: Any = "~ .",
        *,
        link: LinkName = "logit",
        contrasts: Contrasts | None = None,
        hierarchy: Hierarchy = "error",
        method: Method = "auto",
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.link = link
        self.contrasts = contrasts
        self.hierarchy = hierarchy
        self.method = method
        self.env = env

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the formula. If it has a left side and `y` is given too, the two must agree."""
        table = self._table(X, fitting=True)
        classes, codes = (None, None) if y is None else _classes_and_codes(y)
        named = classes is not None and len(classes) > 2  # since labels name the coefficients
        response = pd.Categorical.from_codes(codes, labels_of(classes)) if named else codes
        left = self._left_side(table, response)
        classes = self._classes_of(table, left) if classes is None else classes
        estimator: Estimator = Generalized(family_named("binomial", self.link), Control())
        if len(classes) > 2:
            one_of("the link of more than two classes", self.link, ("logit",))
            estimator = Multinomial()
        design = self._design(estimator, table, left, sample_weight, self.method)
        outcomes, labels = list(design.spec.outcomes), labels_of(classes)
        if outcomes and len(outcomes) < len(classes):
            raise DataError("some class of y has no complete row. Leave its rows out.")
        if outcomes != labels and set(outcomes) == set(labels):  # scorers count on sorted classes
            levels = Node("list", args=tuple(Node("string", label) for label in labels))
            left = Node("call", "factor", (left, levels), ("", "levels"))
            design = self._design(estimator, table, left, sample_weight, self.method)
        fit = estimator.solve(design)
        refuse_another_response(fit, codes)
        model = MultinomialModel if len(classes) > 2 else GeneralizedModel
        self.classes_, self.model_ = classes, model(fit, self.env or {})
        return self

    def _classes_of(self, table: Dataset, left: Node) -> Any:
        """Return the sorted classes of a left side: 0 and 1, unless it has labels or is wider."""
        if left.function == "cbind":
            return np.arange(2)
        bindings = bind_names([left], table.known, table.attached, self.env or {})
        column = Evaluator(table, bindings, "whole").variable(left)
        if column.is_coded:
            labels = sorted(levels_of(column).used)
            return np.array(labels if len(labels) > 1 else sorted(column.levels))
        numbers = np.unique(column.values[~np.isnan(column.values)])
        return numbers.astype(int) if len(numbers) > 2 and not (numbers % 1).any() else np.arange(2)

    def decision_function(self, X: Any) -> Floats:
        """Return a score that is positive for the second class: with the logit link, its log odds.

        It is the linear predictor, less that of an even chance. Scorers refuse infinity, so a
        separated row has 40 or -40, which is as good as certain. With more classes, each has a
        column: its log odds against the first.
        """
        linear, link = self._linear(X), self.model_._fit.link
        if not isinstance(link, Link):
            return np.column_stack([0 * linear[:, 0], linear])
        scores = linear - link.of(np.array([0.5]))
        return np.nan_to_num(scores, nan=np.nan, posinf=_CERTAIN, neginf=-_CERTAIN)

    def _linear(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        fit = self.model_._fit
        rows = sample_for(fit, self._table(X)).rows("this")
        estimability = fit.mean_function.estimability
        if estimability and np.isnan(fit.predictor.estimability_codes(estimability, rows)).any():
            warn("some rows' classes depend on aliased coefficients, which are taken as zero.")
        names = fit.link.equations or "link"
        return rows.labelled(fit.predictor.linear(rows), names).to_numpy(copy=True)

    def predict_proba(self, X: Any) -> Floats:
        """Return the chance of each class. A row with a missing value gets NaN."""
        linear = self._linear(X)
        chances = self.model_._fit.link.mean(linear)
        return chances if chances.ndim > 1 else np.column_stack([1 - chances, chances])

    def predict(self, X: Any) -> Any:
        """Return the likeliest class."""
        scores = self.decision_function(X)
        scores = scores if scores.ndim > 1 else np.column_stack([0 * scores, scores])
        if (unknown := np.isnan(scores[:, 0])).any():
            raise DataError(
                f"the row at position {unknown.argmax()} has a missing value, so it has no class. "
                "predict_proba() gives it NaN."
            )
        return self.classes_[scores.argmax(axis=1)]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy on `y`, or else on the formula's left side."""
        check_is_fitted(self, "model_")
        y = self.classes_[self._response(self.model_._fit, X).astype(int)] if y is None else y
        return super().score(X, y, sample_weight)


def _classes_and_codes(y: Any) -> tuple[Any, Any]:
    y = y.to_numpy() if isinstance(y, pd.Series) else y  # or categories of True become 1.0
    assert_all_finite(y := column_or_1d(y, warn=True), input_name="y")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise DataError("a classifier needs two classes or more, and y has 1 class.")
    return classes, codes
