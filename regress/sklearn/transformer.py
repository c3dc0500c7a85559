"""The columns of a formula, as a transformer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import (
    check_is_fitted,
)

from regress.api.arguments import Contrasts, Hierarchy, Unseen
from regress.api.fitting import read_call
from regress.data.dataset import Dataset
from regress.design.build import build, new_sample
from regress.design.layout import Layout, Part, TermColumns
from regress.design.request import Options
from regress.design.rows import Rows
from regress.design.spec import Request
from regress.errors import DataError, FormulaError
from regress.estimators.least_squares import LeastSquares
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats
from regress.options import one_of
from regress.sklearn.base import OnFormula

_POSITIONAL = re.compile(r'"(?:\\.|[^"])*"|(?<![\w.])x\d+(?![\w.])')  # quoted text is passed over


class FormulaTransformer(TransformerMixin, OnFormula):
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
        if (rows := self._rows(table, terms)).n == table.n:
            return np.ascontiguousarray(rows.matrix(Layout.of(terms)).whole())
        out = np.full((table.n, len(self.get_feature_names_out())), np.nan)
        for term in terms:  # a missing value spoils only the terms that use it
            rows = self._rows(table, [term])
            at = np.ix_(rows.positions, term.columns - self._spec.layout.intercept)
            out[at] = rows.matrix(Layout.of([term])).whole()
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
