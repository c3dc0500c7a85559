"""The typical values of the columns that a model's terms read."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regress.data.column import Column, label_of
from regress.data.levels import Levels, levels_of
from regress.design.nesting import Coder, Nest, find_nests
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spanned import spanned_predictors
from regress.design.spec import Spec
from regress.frozen import FrozenDict
from regress.limits import MAX_COLUMNS
from regress.linalg.arrays import Ints

_SAMPLE, _FIRST_ROWS = 1024, 32


class Typical(NamedTuple):
    """What the rows of a fit show of a numeric column."""

    mean: float
    spread: float  # roughly its range
    binary: bool  # whether it holds only 0 and 1
    pair: tuple[float, ...]  # its values, if it has exactly two; it then counts as a factor


class TypicalValues(NamedTuple):
    """What a reference grid needs of the data. `response` shows if two fits had the same rows."""

    numbers: Mapping[str, Typical]
    levels: Mapping[str, tuple[str, ...]]  # of the labels that no one factor stands for
    response: tuple[float, float]  # the mean and the standard deviation, without weights
    nests: Sequence[Nest]  # among the `factor_levels`
    binned: frozenset[str]  # the factors that cut numbers, and so follow those numbers' means
    absorbed: frozenset[str]  # the columns and variables whose effects are partly absorbed


def typical_values(spec: Spec, sample: Sample) -> TypicalValues:
    """Describe the rows of positive weight."""
    predictors, labels = spec.reads.predictors, spec.reads.labels
    numbers = [name for name in predictors if name not in labels]
    sums = sample.reduce(partial(_sums, numbers, sorted(spec.reads.shared_labels)), _merge)
    count, mean, squares = sums.response
    typical = {name: each.typical() for name, each in sums.numbers.items()}
    levels = {
        name: tuple(each.in_order())
        for name, each in sums.levels.items()
        if len(each.used) <= MAX_COLUMNS
    }
    response = mean, math.sqrt(squares / count)
    found = TypicalValues(
        FrozenDict(typical), FrozenDict(levels), response, (), binned_factors(spec),
        spanned_predictors(spec, sample, predictors, labels),
    )  # fmt: skip
    return found._replace(nests=_nests(spec, sample, found))


def factor_levels(spec: Spec, typical: TypicalValues) -> dict[str, Sequence[str]]:
    """Return the levels of all that a grid takes for a factor.

    A factor that alone reads a column of labels is under its key. Other columns of labels, and
    numbers with two values, are under their names.
    """
    labels = spec.reads.labels
    own = {
        key: spec.variables[key].levels
        for key, names in spec.reads.own_factors.items()
        if len(names) == 1 and names[0] in labels
    }
    pairs = {
        name: [*map(label_of, each.pair)] for name, each in typical.numbers.items() if each.pair
    }
    return {**own, **typical.levels, **pairs}


def may_nest(spec: Spec, sample: Sample) -> bool:
    """Say, from the first rows alone, whether two predictors could be factors."""
    rows, labels = sample.in_memory, spec.reads.labels
    if rows is None or len(labels) > 1:
        return True
    first = rows.take(slice(0, min(rows.n, _FIRST_ROWS))).without_zero_weights()
    numbers = (first.column(name).values for name in spec.reads.predictors if name not in labels)
    return len(labels) + sum(len({*x[np.isfinite(x)].tolist()}) < 3 for x in numbers) > 1


def binned_factors(spec: Spec) -> frozenset[str]:
    """Return the factors that cut numbers, and so follow those numbers' means."""
    return frozenset(
        key
        for key, node in spec.terms.variables.items()
        if any(part.function == "cut" for part in node.walk())
        and spec.reads.labels.isdisjoint(spec.reads.by_key[key])
    )


def _nests(spec: Spec, sample: Sample, typical: TypicalValues) -> tuple[Nest, ...]:
    if len(factors := factor_levels(spec, typical)) < 2:
        return ()
    coders: dict[str, Coder] = {}
    for name, levels in factors.items():
        if name in typical.numbers:
            coders[name] = partial(_pair_codes, name, typical.numbers[name].pair[1])
        elif name in typical.levels:
            coders[name] = partial(_column_codes, name, levels)
        else:
            coders[name] = partial(_own_codes, name)
    reads = {key: spec.reads.by_key[key] for key in spec.terms.variables}
    names = {key: key if key in coders or len(read) > 1 else read[0] for key, read in reads.items()}
    terms = [[names[key] for key in term] for term in spec.terms.terms]
    return tuple(
        nest
        for nest in find_nests(coders, terms, sample)
        # A missing label tells nothing of which combinations occur.
        if all(codes.max() < len(factors[name]) for name, codes in zip(*nest, strict=True))
    )


def _own_codes(key: str, rows: Rows) -> Ints:
    return rows.values[key]


def _pair_codes(name: str, high: float, rows: Rows) -> Ints:
    return (rows.column(name).values == high).astype(np.int8)


def _column_codes(name: str, levels: Sequence[str], rows: Rows) -> Ints:
    """A missing label, which only the formula can have filled, takes a code of its own."""
    return rows.column(name).as_factor().recoded(levels).astype(np.intp) % (len(levels) + 1)


class _NumberSums(NamedTuple):
    seen: int
    total: float
    low: float
    high: float
    few: frozenset[float] | None  # the values; None if there are more than two

    def merge(self, other: "_NumberSums") -> "_NumberSums":
        few = None if self.few is None or other.few is None else self.few | other.few
        return _NumberSums(
            self.seen + other.seen, self.total + other.total, min(self.low, other.low),
            max(self.high, other.high), few if few is not None and len(few) <= 2 else None,
        )  # fmt: skip

    def typical(self) -> Typical:
        if not self.seen:
            return Typical(math.nan, 0.0, True, ())
        binary = self.few is not None and self.few <= {0, 1}
        pair = tuple(sorted(self.few)) if self.few and len(self.few) == 2 else ()
        return Typical(self.total / self.seen, self.high - self.low, binary, pair)


class _Sums(NamedTuple):
    numbers: dict[str, _NumberSums]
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


def _number_sums(column: Column) -> _NumberSums:
    values: Any = column.values
    with np.errstate(invalid="ignore"):
        total = float(values.sum(dtype=float))
    if not math.isfinite(total):  # the formula may handle these, as ifelse(is.na(x), 0, x) does
        values = values[np.isfinite(values)]
        total = float(values.sum(dtype=float))
    if not len(values):
        return _NumberSums(0, 0.0, math.inf, -math.inf, frozenset())
    some = values[:: len(values) // _SAMPLE + 1]
    low, high = float(some.min()), float(some.max())
    few = None
    if ((some == low) | (some == high)).all():  # only then is every value worth a look
        low, high = float(values.min()), float(values.max())
        few = frozenset({low, high}) if ((values == low) | (values == high)).all() else None
    return _NumberSums(len(values), total, low, high, few)


def _merge(first: _Sums, second: _Sums) -> _Sums:
    numbers = {name: each.merge(second.numbers[name]) for name, each in first.numbers.items()}
    levels = {name: seen.merge(second.levels[name]) for name, seen in first.levels.items()}
    (m, x, xx), (n, y, yy) = first.response, second.response
    share = n / max(m + n, 1)
    return _Sums(numbers, levels, (m + n, x + (y - x) * share, xx + yy + (y - x) ** 2 * m * share))
