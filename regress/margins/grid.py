"""The reference grid: made-up rows at which to look at a model.

Each predictor that matters is shown, averaged over, or held fixed. A number is held at its own
mean, before any transform. The levels of a factor count equally.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column, label_of
from regress.data.dataset import Dataset, no_such_column
from regress.data.dtypes import from_series, read_times, to_array
from regress.design.coding import Coding
from regress.design.layout import Layout, Part, TermColumns
from regress.design.learning import LOGICAL_LEVELS
from regress.design.matrix import ModelMatrix
from regress.design.predictors import TypicalValues, label_columns, own_factors, predictors_of
from regress.design.request import find_variable
from regress.design.sample import replay
from regress.design.spec import Request
from regress.errors import DataError, RegressError, listing
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints
from regress.margins.tangents import tangents, terms_with
from regress.numerals import format_number
from regress.options import instance
from regress.transforms.bindings import columns_in, columns_read
from regress.transforms.evaluate import Evaluator

_MOST_CELLS = 20_000_000


class Axis(NamedTuple):
    """The values that a predictor takes: those of a column, or the levels of a factor."""

    name: str
    labels: Sequence[Any]
    column: Column | None = None
    key: str = ""  # of the factor, if there is no column

    @property
    def size(self) -> int:
        """The number of values."""
        return len(self.labels)


def chosen_axes(fit: Fit, at: object) -> dict[str, Axis]:
    """Read an ``at=`` option: a value, or a list of values, for some predictors."""
    if not isinstance(at, Mapping | None):
        raise RegressError('at must be a dict, such as {"radio": [10, 20]}.')
    axes = {}
    for name, given in (at or {}).items():
        values = pd.Series(list(given) if pd.api.types.is_list_like(given) else [given])
        held = fit.spec.bindings.type_of(known_predictor(fit, name))
        if values.empty or values.hasnans:
            raise DataError(f"at: {name!r} needs at least one value, and none missing.")
        column = from_series(values)
        if held.kind == "date" and column.kind == "text":
            column = read_times(values.tolist(), held.zone)
        axes[name] = Axis(name, values, column)
    return axes


def known_predictor(fit: Fit, name: object) -> str:
    """Return the name of a column that the model's terms read."""
    name, predictors = instance("a predictor", name, str, "a name"), predictors_of(fit.spec)
    if name not in predictors:
        raise RegressError(
            f"among the model's predictors there is {no_such_column(name, predictors)}"
        )
    return name


def level_axis(fit: Fit, name: object, role: str, chosen: Mapping[str, Axis]) -> Axis:
    """Return the levels of a predictor or of a factor, unless ``at=`` has `chosen` some."""
    spec, name = fit.spec, instance(role, name, str, "a name")
    if name in chosen:
        return chosen[name]
    own = own_factors(spec)
    shared = label_columns(spec).difference(*own.values())  # several variables read these
    if name in shared:
        return _label_axis(fit, name)
    key = find_variable(spec.terms.variables, name, role)
    if key not in spec.factors:
        raise RegressError(
            f"{name} is numeric in this model. Give its values with at=, use slopes(), or fit "
            f"C({name})."
        )
    node = spec.terms.variables[key]
    if (
        node.function in ("C", "factor", "as.factor")
        and len(node.args) == 1
        and node.args[0].text in shared
    ):
        return level_axis(fit, node.args[0].text, role, chosen)
    return Axis(name, spec.variables[key].names, key=key)


def number_axis(fit: Fit, name: str, values: Floats) -> Axis:
    """Return some values of a number, or of a date as days."""
    held = fit.spec.bindings.type_of(name)
    column = Column(held.kind, values, zone=held.zone)
    return Axis(name, pd.Index(to_array(column)), column)


class Grid:
    """The rows of some `terms` at every combination of the `shown` axes, the last fastest."""

    def __init__(
        self,
        fit: Fit,
        shown: Sequence[Axis],
        chosen: Mapping[str, Axis],
        terms: Iterable[TermColumns] | None = None,
        offsets: Sequence[Node] | None = None,
    ) -> None:
        self.fit, self.shown, spec = fit, shown, fit.spec
        self.terms = fit.layout.terms if terms is None else tuple(terms)
        self._intercept = terms is None and fit.layout.intercept
        self._offsets = spec.terms.offsets if offsets is None else offsets
        self.averaged: list[Axis] = []
        self.fixed: list[Axis] = []
        self._evaluated = self._sort_predictors(chosen)
        self._crossed = [*shown, *self.fixed, *(axis for axis in self.averaged if axis.column)]
        self.size = math.prod(axis.size for axis in shown)
        self._n = math.prod(axis.size for axis in self._crossed)
        if self._n * (1 + sum(len(term.columns) for term in self.terms)) > _MOST_CELLS:
            raise RegressError(f"{self._n:,} combinations are too many. Choose fewer with at=.")
        places = np.indices([axis.size for axis in self._crossed]).reshape(-1, self._n)
        pairs = list(zip(self._crossed, places, strict=True))
        self._columns = {axis.name: axis.column.take(at) for axis, at in pairs if axis.column}
        self._evaluate({axis.key: at for axis, at in pairs if axis.key})

    @property
    def index(self) -> pd.Index:
        """The combinations that are shown, as labels."""
        return product_index(self.shown)

    def weights(self) -> Floats:
        """Return a weight for each coefficient, and then the offset, for each combination."""
        weights = np.zeros((self._n, len(self.fit.layout.names) + 1))
        weights[:, 0], weights[:, -1] = self._intercept, self._offset
        layout = Layout.of(map(self._averaging, self.terms))
        at = np.concatenate([np.arange(0), *(term.columns for term in self.terms)])
        weights[:, at] = ModelMatrix(layout, self._values, self._n).whole()
        return self._means(weights)

    def slopes(self, name: str, spread: float) -> Floats:
        """Return the derivative of `weights` in a numeric predictor."""
        slopes, spec = np.zeros((self._n, len(self.fit.layout.names) + 1)), self.fit.spec
        for node, tangent in tangents(spec, name, self._columns, self._n, spread):
            if node in spec.terms.offsets:
                slopes[:, -1] += tangent
                continue
            part, at = terms_with(self.fit.layout, node.key)
            layout = Layout.of(map(self._averaging, part.terms))
            values = self._values | {node.key: tangent}
            slopes[:, at] += ModelMatrix(layout, values, self._n).whole()
        return self._means(slopes)

    def notes(self) -> list[str]:
        """Say what was averaged over, and what was held fixed."""
        averaged = [axis.name for axis in self.averaged]
        fixed = [f"{axis.name} = {written(axis.labels[0])}" for axis in self.fixed]
        return [
            *[f"Averaged over the levels of {', '.join(averaged)}."] * bool(averaged),
            *[f"At {', '.join(fixed)}."] * bool(fixed),
        ]

    def _sort_predictors(self, chosen: Mapping[str, Axis]) -> list[Node]:
        """Average over each factor, or fix each number; return the variables to evaluate."""
        spec, own = self.fit.spec, own_factors(self.fit.spec)
        set_columns = {axis.name for axis in self.shown if axis.column} | chosen.keys()
        evaluated, labels = [], label_columns(spec)
        for key in dict.fromkeys(key for term in self.terms for key in term.keys):
            node, variable = spec.terms.variables[key], spec.variables[key]
            if any(axis.key == key for axis in self.shown):
                continue
            # A comparison of numbers, such as I(x > 5), is one more transform of their means.
            compares = variable.levels == LOGICAL_LEVELS and labels.isdisjoint(own.get(key, ()))
            if key in own and set_columns.isdisjoint(own[key]) and not compares:
                self.averaged.append(Axis(factor_name(self.fit, key), variable.names, key=key))
            else:
                evaluated.append(node)
        spec.bindings.refuse_lags([*evaluated, *self._offsets], "a grid of typical values")
        for name in columns_read([*evaluated, *self._offsets], spec.bindings):
            if all(axis.name != name or not axis.column for axis in self.shown):
                default = _label_axis if name in labels else mean_axis
                axis = chosen[name] if name in chosen else default(self.fit, name)
                (self.averaged if axis.size > 1 else self.fixed).append(axis)
        return evaluated

    def _evaluate(self, codes: dict[str, Ints]) -> None:
        spec = self.fit.spec
        variables = FrozenDict({node.key: node for node in self._evaluated})
        terms = replace(
            spec.terms, response=None, unused=(), variables=variables, offsets=tuple(self._offsets)
        )
        data = Dataset.of(self._columns, pd.RangeIndex(self._n))
        rows = replay(spec, Request(terms), Evaluator(data, spec.bindings, "new"), quiet=True)
        if rows.n < self._n:
            raise DataError(
                f"{listing(list(rows.tally.missing))} is undefined at some of these values."
            )
        means = {axis.key: np.zeros(self._n, np.intp) for axis in self.averaged if axis.key}
        self._values: dict[str, Any] = {**rows.values, **codes, **means}
        self._offset = 0.0 if rows.offset is None else rows.offset

    def _averaging(self, term: TermColumns) -> TermColumns:
        """Give each factor that is averaged over a single level: the mean of its own."""
        keys = {axis.key for axis in self.averaged}
        return term._replace(parts=tuple(_mean_part(p) if p.key in keys else p for p in term.parts))

    def _means(self, weights: Floats) -> Floats:
        return weights.reshape(self.size, -1, weights.shape[1]).mean(axis=1)


def mean_axis(fit: Fit, name: str) -> Axis:
    """Return the mean of a numeric predictor."""
    return number_axis(fit, name, np.array([typical_for(fit, name).numbers[name].mean]))


def spread_of(fit: Fit, name: str) -> float:
    """Return roughly the range of a numeric predictor, or zero if that is not known."""
    return fit.typical.numbers[name].spread if fit.typical else 0.0


def typical_for(fit: Fit, name: str) -> TypicalValues:
    """Return the typical values of the data, or say how to do without those of a predictor."""
    if fit.typical is None:
        fit.sample.rows(f"a typical {name!r}, which at= could give instead,")
    assert fit.typical is not None
    return fit.typical


def factor_name(fit: Fit, key: str) -> str:
    """Return the column that a factor only labels, as ``C(origin)`` does, or else its own label."""
    node = fit.spec.terms.variables[key]
    names = columns_in(node, fit.spec.bindings)
    plain = len(names) == 1 and names[0] in label_columns(fit.spec) and key in own_factors(fit.spec)
    return names[0] if plain else node.label


def product_index(axes: Sequence[Axis]) -> pd.Index:
    """Return every combination of the labels of some axes, the last varying fastest."""
    if len(axes) == 1:
        return pd.Index(axes[0].labels, name=axes[0].name)
    places = np.indices([axis.size for axis in axes]).reshape(len(axes), -1)
    arrays = [pd.Index(axis.labels)[at] for axis, at in zip(axes, places, strict=True)]
    return pd.MultiIndex.from_arrays(arrays, names=[axis.name for axis in axes])


def cell_names(axes: Sequence[Axis]) -> list[str]:
    """Name every combination of some axes, such as "a:u", with the first varying fastest."""
    return [
        ":".join(map(written, cell[::-1]))
        for cell in product(*[axis.labels for axis in axes[::-1]])
    ]


def columns_of(fit: Fit, axes: Collection[Axis]) -> set[str]:
    """Return the columns of the data that some axes stand for."""
    nodes = [fit.spec.terms.variables[axis.key] for axis in axes if axis.key]
    return {*columns_read(nodes, fit.spec.bindings), *(axis.name for axis in axes if axis.column)}


def terms_reading(fit: Fit, axes: Collection[Axis]) -> list[TermColumns]:
    """Return the terms that change along some axes."""
    spec, names = fit.spec, {axis.name for axis in axes if axis.column}
    keys = {axis.key for axis in axes} | {
        key
        for key, node in spec.terms.variables.items()
        if names & {*columns_in(node, spec.bindings)}
    }
    return [term for term in fit.layout.terms if not keys.isdisjoint(term.term)]


def written(value: object) -> str:
    """Write a value of a predictor for a note or a label."""
    return format_number(float(value), 7) if isinstance(value, float) else label_of(value)


def _label_axis(fit: Fit, name: str) -> Axis:
    levels, held = typical_for(fit, name).levels.get(name), fit.spec.bindings.type_of(name)
    if levels is None:
        raise RegressError(f"{name} has too many values to go through. Choose some with at=.")
    if held.kind in ("text", "factor"):
        return Axis(name, levels, Column(held.kind, np.arange(len(levels)), levels, declared=False))
    if held.kind == "date":
        return Axis(name, levels, read_times(levels, held.zone))
    if held.kind == "logical":
        return Axis(name, levels, Column("logical", np.array(levels) == "TRUE"))
    return Axis(name, levels, from_series(pd.to_numeric(pd.Series(levels, dtype=object))))


def _mean_part(part: Part) -> Part:
    assert part.coding is not None
    means = np.asarray(part.coding.by_level().mean(axis=0)).reshape(-1, 1)
    return part._replace(coding=Coding(part.coding.names, 1, matrix=means))
