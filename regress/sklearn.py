"""Formulas for scikit-learn. Importing this module needs scikit-learn.

A frame's columns are found by name, and may be of any type. The columns of an array, or of a
frame without names, are called ``x0``, ``x1`` and so on. Rows are matched by position.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from regress.api.arguments import Contrasts, Hierarchy, LinkName, Method, Unseen
from regress.api.fitting import read_call
from regress.api.glm import GeneralizedModel
from regress.api.lm import LinearModel
from regress.api.multinom import MultinomialModel
from regress.data.column import labels_of
from regress.data.dataset import Dataset
from regress.data.levels import levels_of
from regress.data.readers import read_frame
from regress.design.build import Design, build, new_sample
from regress.design.layout import Layout, Part, TermColumns
from regress.design.request import Options
from regress.design.rows import Rows
from regress.design.spec import Request
from regress.errors import DataError, FormulaError, warn
from regress.estimators.categorical.multinomial import Multinomial
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.glm.estimator import Generalized
from regress.estimators.glm.families import family_named
from regress.estimators.glm.iteration import Control
from regress.estimators.least_squares import LeastSquares
from regress.estimators.links import Link
from regress.formula.foreign import formula_text
from regress.formula.parser import parse
from regress.formula.syntax import Node
from regress.formula.terms import sides
from regress.frozen import FrozenDict
from regress.inference.prediction import sample_for
from regress.linalg.arrays import Floats
from regress.options import one_of
from regress.transforms.bindings import bind_names
from regress.transforms.evaluate import Evaluator

__all__ = ["FormulaClassifier", "FormulaRegressor", "FormulaTransformer"]

_POSITIONAL = re.compile(r'"(?:\\.|[^"])*"|(?<![\w.])x\d+(?![\w.])')  # quoted text is passed over

_CERTAIN = 40.0  # log odds whose chance rounds to one


class _OnFormula(BaseEstimator):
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


class FormulaTransformer(TransformerMixin, _OnFormula):
    """The columns of an R formula, for any scikit-learn model. In R: ``model.matrix``.

    What the formula learns in `fit`, such as levels, knots and centres, is kept for `transform`.
    The intercept is left out, though factors are coded as if it were there; ``~ 0 + g`` gives a
    dummy for every level. A missing value makes NaN of the terms that use it.

    Parameters
    ----------
    formula, contrasts, hierarchy
        As in `lm`. A left side only keeps its columns out of ``.``.
    unseen
        What a level that `fit` never saw gives: an ``"error"``, or ``"nan"``.
    env
        The constants and functions that the formula may use. By default, none.

    Examples
    --------
    >>> from regress.sklearn import FormulaTransformer
    >>> columns = FormulaTransformer("~ ns(weight, 2) + C(origin)").fit(rg.datasets.load("Auto"))
    >>> columns.get_feature_names_out().tolist()
    ['ns(weight, 2)1', 'ns(weight, 2)2', 'C(origin)2', 'C(origin)3']
    """

    def __init__(
        self,
        formula: Any = "~ .",
        *,
        contrasts: Contrasts | None = None,
        hierarchy: Hierarchy = "error",
        unseen: Unseen = "error",
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.contrasts = contrasts
        self.hierarchy = hierarchy
        self.unseen = unseen
        self.env = env

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns from the complete rows. No row is kept."""
        options = Options(contrasts=self.contrasts, hierarchy=self.hierarchy)
        request, table = read_call(LeastSquares(), self.formula, self._table(X, True), options)
        if request.absorbed or request.terms.offsets:
            raise FormulaError("offsets and absorbed effects have no columns. Write them as terms.")
        request = replace(request, terms=replace(request.terms, response=None, unused=()))
        self._spec = build(request, table, self.env or {}).spec
        return self

    def transform(self, X: Any) -> Floats:
        """Return a row of columns for each row."""
        check_is_fitted(self, "_spec")
        table, terms = self._table(X), self._spec.layout.terms
        out = np.full((table.n, len(self.get_feature_names_out())), np.nan)
        if (rows := self._rows(table, terms)).n == table.n:
            return np.ascontiguousarray(self._columns(rows, terms))
        for term in terms:
            rows = self._rows(table, [term])
            at = np.ix_(rows.positions, term.columns - self._spec.layout.intercept)
            out[at] = self._columns(rows, [term])
        return out

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return R's names of the columns, with `input_features` for ``x0``, ``x1`` and so on."""
        check_is_fitted(self, "_spec")
        terms, own = self._spec.layout.terms, list(self._names_in())
        given = own if input_features is None else list(input_features)
        if given != own and hasattr(self, "feature_names_in_"):
            raise DataError("input_features is not equal to feature_names_in_.")
        if len(given) != len(own):
            raise DataError(f"input_features should have length equal to {len(own)}.")
        if given != own:
            labels = {
                old: Node("name", str(new)).label for old, new in zip(own, given, strict=True)
            }
            terms = tuple(
                term._replace(parts=tuple(_renamed(part, labels) for part in term.parts))
                for term in terms
            )
        return np.array([name for term in terms for name in term.names], dtype=object)

    def _rows(self, table: Dataset, terms: Sequence[TermColumns]) -> Rows:
        own = self._spec.terms
        variables = FrozenDict({key: own.variables[key] for term in terms for key in term.keys})
        unseen = one_of("unseen", self.unseen, ("error", "nan"))
        request = Request(replace(own, variables=variables), unseen=unseen)
        return new_sample(self._spec, request, table, {}).rows("this")

    def _columns(self, rows: Rows, terms: Sequence[TermColumns]) -> Floats:
        return rows.matrix(Layout.of(terms)).whole()


class FormulaRegressor(RegressorMixin, _OnFormula):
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
        _refuse_another_response(fit, y)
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


class FormulaClassifier(ClassifierMixin, _OnFormula):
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
        classes: Any = None
        codes: Any = None
        if y is not None:
            y = y.to_numpy() if isinstance(y, pd.Series) else y  # or categories of True become 1.0
            assert_all_finite(y := column_or_1d(y, warn=True), input_name="y")
            check_classification_targets(y)
            classes, codes = np.unique(y, return_inverse=True)
            if len(classes) < 2:
                raise DataError("a classifier needs two classes or more, and y has 1 class.")
        named = codes is not None and len(classes) > 2  # since labels name the coefficients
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
        _refuse_another_response(fit, codes)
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
        judge = fit.mean_function.estimability
        if judge and np.isnan(fit.predictor.estimability_codes(judge, rows)).any():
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


def _renamed(part: Part, labels: Mapping[str, str]) -> Part:
    """Rename the columns that a variable reads, but not its levels."""

    def rename(text: str) -> str:
        return _POSITIONAL.sub(lambda found: labels.get(found[0], found[0]), text)

    def of(name: str) -> str:
        stem = part.label if name.startswith(part.label) else name.partition("::")[0]
        level, _, multiplier = name.removeprefix(stem).rpartition(":")
        if stem == part.label or level == ":":
            return rename(stem) + name.removeprefix(stem)
        return f"{rename(stem)}{level}:{rename(multiplier)}"  # as i() writes them

    return part._replace(names=list(map(of, part.names)))


def _refuse_another_response(fit: Fit, y: Any) -> None:
    rows = fit.sample.rows("scikit-learn")
    check_consistent_length(y, range(rows.data.n))
    if y is not None and not np.allclose(rows.y, y[rows.positions], rtol=1e-6, atol=0):
        raise DataError(
            "the formula's left side differs from y, so predictions would be scored on another "
            "scale. Pass it as y, leave y out, or use TransformedTargetRegressor."
        )
