"""The columns that a model's terms read: how each enters, and its typical values."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regress.data.column import Column
from regress.data.levels import Levels, levels_of
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import Spec
from regress.formula.syntax import Node
from regress.formula.terms import indicator_arguments
from regress.frozen import FrozenDict
from regress.limits import MAX_COLUMNS
from regress.transforms.bindings import columns_in, columns_read

# These make a level of each distinct value, so that a number inside them is really a label.
_LABELLERS = frozenset({
    "C", "as.character", "as.factor", "factor", "interaction", "ordered", "paste", "paste0",
    "relevel",
})  # fmt: skip
_SAMPLE = 1024


class Typical(NamedTuple):
    """What the rows of a fit show of a numeric column."""

    mean: float
    spread: float  # roughly its range
    binary: bool  # whether it holds only 0 and 1


class TypicalValues(NamedTuple):
    """What a reference grid needs of the data, and what tells one sample from another."""

    numbers: Mapping[str, Typical]
    levels: Mapping[str, tuple[str, ...]]  # of the labels that no one factor stands for
    response: tuple[float, float]  # the mean and the standard deviation, without weights


def predictors_of(spec: Spec) -> list[str]:
    """Return the columns of the data that the terms and offsets read."""
    return columns_read([*spec.terms.variables.values(), *spec.terms.offsets], spec.bindings)


def label_columns(spec: Spec) -> set[str]:
    """Return the predictors whose values are labels, or that the formula takes as such."""
    numeric = ("number", "date")
    labels = {
        name for name in predictors_of(spec) if spec.bindings.type_of(name).kind not in numeric
    }
    for key, node in spec.terms.variables.items():
        labels.update(_labelled(node, spec) if key in spec.factors else ())
    return labels


def own_factors(spec: Spec) -> dict[str, list[str]]:
    """Return the factors that alone read some columns, with those. Their levels stand for them."""
    nodes = [*spec.terms.variables.values(), *spec.terms.offsets]
    reads = {node.key: columns_in(node, spec.bindings) for node in nodes}
    readers = Counter(name for names in reads.values() for name in names)
    return {
        key: reads[key]
        for key, node in spec.terms.variables.items()
        if key in spec.factors
        and all(readers[name] == 1 for name in reads[key])
        and (len(reads[key]) == 1 or node.function not in _LABELLERS)
    }


def typical_values(spec: Spec, sample: Sample) -> TypicalValues:
    """Describe the rows of positive weight."""
    labels = label_columns(spec)
    numbers = [name for name in predictors_of(spec) if name not in labels]
    labels -= {name for names in own_factors(spec).values() for name in names}
    sums = sample.fold(partial(_sums, numbers, sorted(labels)), _merge)
    count, mean, squares = sums.response
    typical = {
        name: Typical(total / seen if seen else math.nan, high - low if seen else 0.0, binary)
        for name, (seen, total, low, high, binary) in sums.numbers.items()
    }
    levels = {
        name: tuple(each.in_order())
        for name, each in sums.levels.items()
        if len(each.used) <= MAX_COLUMNS
    }
    return TypicalValues(
        FrozenDict(typical), FrozenDict(levels), (mean, math.sqrt(squares / count))
    )


def _labelled(node: Node, spec: Spec) -> list[str]:
    if node.kind == "name":
        return columns_in(node, spec.bindings)
    if node.function == "i":
        return _labelled(indicator_arguments(node)[0] or node.args[0], spec)
    if node.function in _LABELLERS or node.function == "I" or node.kind == "group":
        return [name for arg in node.args for name in _labelled(arg, spec)]
    return []


class _Sums(NamedTuple):
    numbers: dict[str, tuple[int, float, float, float, bool]]
    levels: dict[str, Levels]
    response: tuple[int, float, float]  # the count, the mean, and the squares about it


def _sums(numbers: list[str], labels: list[str], rows: Rows) -> _Sums:
    rows = rows.without_zero_weights()
    mean = float(rows.y.sum()) / max(rows.n, 1)
    deviations = rows.y - mean
    return _Sums(
        {name: _number_sums(rows.column(name)) for name in numbers},
        {name: levels_of(rows.column(name).as_factor()) for name in labels},
        (rows.n, mean, float(np.einsum("i,i->", deviations, deviations))),
    )


def _number_sums(column: Column) -> tuple[int, float, float, float, bool]:
    values: Any = column.values
    with np.errstate(invalid="ignore"):
        total = float(values.sum(dtype=float))
    if not math.isfinite(total):  # the formula may handle these, as ifelse(is.na(x), 0, x) does
        values = values[np.isfinite(values)]
        total = float(values.sum(dtype=float))
    if not len(values):
        return 0, 0.0, math.inf, -math.inf, True
    some = values[:: len(values) // _SAMPLE + 1]
    low, high = float(some.min()), float(some.max())
    binary = False
    if low == high or (low, high) == (0, 1):  # only then is every value worth a look
        low, high = float(values.min()), float(values.max())
        binary = bool(((values == 0) | (values == 1)).all())
    return len(values), total, low, high, binary


def _merge(first: _Sums, second: _Sums) -> _Sums:
    numbers = {}
    for name, a in first.numbers.items():
        b = second.numbers[name]
        numbers[name] = a[0] + b[0], a[1] + b[1], min(a[2], b[2]), max(a[3], b[3]), a[4] and b[4]
    levels = {name: seen.merge(second.levels[name]) for name, seen in first.levels.items()}
    (m, x, xx), (n, y, yy) = first.response, second.response
    share = n / max(m + n, 1)
    return _Sums(numbers, levels, (m + n, x + (y - x) * share, xx + yy + (y - x) ** 2 * m * share))
