"""The axes of a reference grid: the values that each predictor takes on it."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column, label_of
from regress.data.contrasts import OMITTING
from regress.data.dataset import no_such_column
from regress.data.dtypes import from_series, read_times, to_array
from regress.design.layout import TermColumns
from regress.design.predictors import TypicalValues
from regress.design.request import find_variable
from regress.errors import DataError, RegressError
from regress.estimators.fit import Fit
from regress.labels import index_of
from regress.linalg.arrays import Floats, Ints
from regress.numerals import format_number
from regress.options import instance
from regress.transforms.bindings import columns_read

_SIGNS = frozenset("-+/−–—")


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
        column_type = fit.spec.bindings.type_of(known_predictor(fit, name))
        if values.empty or values.hasnans:
            raise DataError(f"at: {name!r} needs at least one value, and none missing.")
        column = from_series(values)
        if column_type.kind == "date" and column.kind == "text":
            column = read_times(values.tolist(), column_type.zone)
        axes[name] = Axis(name, values, column)
    return axes


def known_predictor(fit: Fit, name: object) -> str:
    """Return the name of a column that the model's terms read."""
    name, predictors = instance("a predictor", name, str, "a name"), fit.spec.reads.predictors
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
    labels, shared = spec.reads.labels, spec.reads.shared_labels
    if name in shared:
        return _label_axis(fit, name)
    if name in spec.bindings.columns and name not in labels and (pair := _pair_axis(fit, name)):
        return pair
    key = find_variable(spec.terms.variables, name, role)
    if key not in spec.factors:
        raise RegressError(
            f"{name} is numeric in this model. Give its values with at=, use slopes(), or fit "
            f"C({name})."
        )
    node = spec.terms.variables[key]
    if node.function == "sunab":
        raise RegressError(f"the cells of {node.label} are compared by treatment_effects().")
    if (
        node.function in ("C", "factor", "as.factor")
        and len(node.args) == 1
        and node.args[0].text in shared
    ):
        return level_axis(fit, node.args[0].text, role, chosen)
    if (column := factor_name(fit, key)) in chosen:
        return chosen[column]
    return Axis(name, spec.variables[key].names, key=key)


def number_axis(fit: Fit, name: str, values: Floats) -> Axis:
    """Return some values of a number, or of a date as days."""
    column_type = fit.spec.bindings.type_of(name)
    column = Column(column_type.kind, values, zone=column_type.zone)
    return Axis(name, pd.Index(to_array(column)), column)


def bare_axis(name: str) -> Axis:
    """Return an axis that only names a number, by which to find its terms."""
    return Axis(name, [], Column("number", np.empty(0)))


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
    names = fit.spec.reads.own_factors.get(key, ())
    plain = len(names) == 1 and names[0] in fit.spec.reads.labels
    return names[0] if plain else fit.spec.terms.variables[key].label


def default_axis(fit: Fit, name: str) -> Axis:
    """Return all the labels of a column, both values of a number that has two, or else its mean."""
    if name in fit.spec.reads.labels:
        return _label_axis(fit, name)
    return _pair_axis(fit, name) or mean_axis(fit, name)


def cell_index(axes: Sequence[Axis], places: Sequence[Ints]) -> pd.Index:
    """Label some cells, given the place of each on every axis."""
    if len(axes) == 1:
        index = _index(axes[0].labels)
        is_whole = np.array_equal(places[0], np.arange(len(index)))  # and taking text is slow
        return (index if is_whole else index[places[0]]).rename(axes[0].name)
    # MultiIndex.from_arrays finds the same, in several times as long.
    levels, codes = [sorted({*axis.labels}) for axis in axes], []
    for axis, own, at in zip(axes, levels, places, strict=True):
        code_of = {label: code for code, label in enumerate(own)}
        codes.append(np.array([code_of[label] for label in axis.labels], np.intp)[at])
    names = [axis.name for axis in axes]
    return pd.MultiIndex([*map(_index, levels)], codes, names=names, verify_integrity=False)


def _index(labels: Sequence[Any]) -> pd.Index:
    is_text = all(isinstance(label, str) for label in labels)
    return index_of(labels) if is_text else pd.Index(labels)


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
    keys = {axis.key for axis in axes}
    keys.update(key for key, read in spec.reads.by_key.items() if not names.isdisjoint(read))
    return [term for term in fit.layout.terms if not keys.isdisjoint(term.term)]


def written(value: object) -> str:
    """Write a value of a predictor for a note or a label."""
    return format_number(float(value), 7) if isinstance(value, float) else label_of(value)


def operand(label: str) -> str:
    """Enclose a level that could be misread beside the sign of a difference or a ratio."""
    return label if _SIGNS.isdisjoint(label) else f"({label})"


def listed(given: Any) -> Sequence[Any]:
    """Read an option that is a name, a list of names, or None."""
    return given if isinstance(given, list | tuple) else [given] * (given is not None)


def fit_for(fit: Fit, *options: Any) -> Fit:
    """Return the fit that answers for the predictors that some options name."""
    named = (each if isinstance(each, Mapping) else listed(each) for each in options)
    return fit.for_margins([name for names in named for name in names if isinstance(name, str)])


def baseline_of(fit: Fit, axis: Axis) -> int:
    """Return the place on an axis of the level from which its (first) factor is measured."""
    spec = fit.spec
    keys = [
        key
        for key, node in spec.terms.variables.items()
        if key in spec.factors and (key == axis.key or spec.reads.labelled(node) == [axis.name])
    ]
    if not keys:
        return 0
    _, levels, contrast, *_ = spec.variables[axis.key or keys[0]]
    assert contrast is not None
    label = levels[-1 if contrast.name == "contr.SAS" else contrast.base]
    if contrast.name == OMITTING and contrast.row_names:
        label = contrast.row_names[0]
    labels = list(levels if axis.key else map(label_of, axis.labels))
    return labels.index(label) if label in labels else 0


def _label_axis(fit: Fit, name: str) -> Axis:
    levels, column_type = typical_for(fit, name).levels.get(name), fit.spec.bindings.type_of(name)
    if levels is None:
        raise RegressError(f"{name} has too many values to go through. Choose some with at=.")
    if column_type.kind in ("text", "factor"):
        return Axis(
            name, levels, Column(column_type.kind, np.arange(len(levels)), levels, declared=False)
        )
    if column_type.kind == "date":
        return Axis(name, levels, read_times(levels, column_type.zone))
    if column_type.kind == "logical":
        return Axis(name, levels, Column("logical", np.array(levels) == "TRUE"))
    return Axis(name, levels, from_series(pd.to_numeric(pd.Series(levels, dtype=object))))


def _pair_axis(fit: Fit, name: str) -> Axis | None:
    """A number with two values counts as a factor, as under emmeans' ``cov.keep = "2"``."""
    number = fit.typical.numbers.get(name) if fit.typical else None
    if number is None or not number.pair:
        return None
    axis = number_axis(fit, name, np.array(number.pair))
    whole = all(isinstance(each, float) and each.is_integer() for each in axis.labels)
    return axis._replace(labels=list(map(int, number.pair))) if whole else axis
