"""The reference grid (Searle, Speed and Milliken 1980): made-up rows at which to look at a model.

Each predictor that matters is shown, averaged over, or held fixed. A number is held at its own
mean, before any transform. The levels of a factor count equally, within any in which it is nested.
The mean is a sum over terms, so each term is averaged over only the axes that it depends on.
Chances of classes are no such sum, and need every combination of the axes.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column
from regress.design.layout import Layout, Part, TermColumns
from regress.design.learning import LOGICAL_LEVELS
from regress.design.matrix import ModelMatrix
from regress.design.rows import Rows
from regress.errors import DataError, listing
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.linalg.arrays import Floats, Ints
from regress.margins.axes import Axis, cell_index, default_axis, factor_name, written
from regress.margins.cells import Nesting, equal_shares, refuse_too_many
from regress.margins.evaluation import rows_on
from regress.margins.tangents import tangents
from regress.transforms.bindings import columns_read


class _Block(NamedTuple):
    """Some terms and offsets, on the shown cells crossed with the axes that they depend on."""

    terms: Sequence[TermColumns]  # in which other factors are at the mean of their columns
    offsets: Sequence[Node]
    columns: Mapping[str, Column]
    values: Mapping[str, Any]
    offset: Floats | None
    starts: Ints  # the first row of each shown cell
    shares: Floats  # of each row in its cell

    def averaged(self, values: Floats) -> Floats:
        """Return the mean of each shown cell's rows."""
        if len(self.starts) == len(self.shares):
            return values
        return np.add.reduceat((values.T * self.shares).T, self.starts)

    def add(self, out: Floats, terms: Sequence[TermColumns], changes: Mapping[str, Any]) -> None:
        """Add to `out` the mean columns of some terms, with other values for some variables."""
        at = np.concatenate([np.arange(0), *(term.columns for term in terms)])
        matrix = ModelMatrix(Layout.of(terms), {**self.values, **changes}, len(self.shares))
        out[:, at] += self.averaged(matrix.whole())


class Grid:
    """The rows of some `terms` at the combinations of the `shown` axes, the last fastest.

    Combinations that nested factors do not have are left out, unless `nested` is false.
    """

    def __init__(
        self,
        fit: Fit,
        shown: Sequence[Axis],
        chosen: Mapping[str, Axis],
        terms: Iterable[TermColumns] | None = None,
        offsets: Sequence[Node] | None = None,
        *,
        nested: bool = True,
    ) -> None:
        self.fit, self.shown, self.nesting = fit, shown, Nesting.of(fit, nested)
        self.terms = fit.layout.terms if terms is None else tuple(terms)
        self._intercept = terms is None and fit.layout.intercept
        self._offsets = fit.spec.terms.offsets if offsets is None else offsets
        self.averaged: list[Axis] = []
        self.fixed: list[Axis] = []
        self._evaluated = self._sort_predictors(chosen)
        self._add_relatives(dict(chosen))
        self._shape = [axis.size for axis in shown] or [1]
        self._always = self._with_relatives(shown)  # these decide which shown cells occur
        places = self.nesting.crossed([*shown, *self._always])
        self._cells = np.unique(self._cell_numbers(places))
        self.size = len(self._cells)
        refuse_too_many(self.size, len(fit.layout.names) + 1)
        self._blocks = list(self._make_blocks()) if not fit.link.classes else [self._crossed()]

    @property
    def places(self) -> Sequence[Ints]:
        """The place of each cell on every shown axis."""
        return np.unravel_index(self._cells, self._shape)

    @property
    def index(self) -> pd.Index:
        """The combinations that are shown, as labels."""
        return cell_index(self.shown, self.places)

    def padded(self, values: Floats) -> Floats:
        """Return a row for each cell, with rows of NaN for the combinations that do not occur."""
        refuse_too_many(size := math.prod(self._shape), values.shape[1])
        full = np.full((size, values.shape[1]), np.nan)
        full[self._cells] = values
        return full

    def weights(self) -> Floats:
        """Return a weight for each coefficient, and then the offset, for each combination.

        With classes, each has several rows, to be averaged by their `shares`.
        """
        weights = self._zeros()
        weights[:, 0] = self._intercept
        for block in self._blocks:
            block.add(weights, block.terms, {})
            if block.offset is not None:
                weights[:, -1] += block.averaged(block.offset)
        return weights

    def slopes(self, name: str, spread: float) -> Floats:
        """Return the derivative of `weights` in a numeric predictor."""
        slopes = self._zeros()
        for block in self._blocks:
            nodes, n = self._nodes(block.terms, block.offsets), len(block.shares)
            for node, tangent in tangents(self.fit.spec, name, block.columns, n, spread, nodes):
                if node in block.offsets:
                    slopes[:, -1] += block.averaged(tangent)
                else:
                    terms = [term for term in block.terms if node.key in term.keys]
                    block.add(slopes, terms, {node.key: tangent})
        return slopes

    def notes(self, irrelevant: str | None = None) -> list[str]:
        """Name the predictors that were averaged over, fixed or nested, but an `irrelevant` one."""
        told = {irrelevant, *self.nesting.strict().outer(self.shown)}  # a drug has but one route
        averaged = [axis.name for axis in self.averaged if self.nesting.factor(axis) not in told]
        fixed = [f"{a.name} = {written(a.labels[0])}" for a in self.fixed if a.name != irrelevant]
        names = {self.nesting.factor(a): a.name for a in (*self.shown, *self.averaged, *self.fixed)}
        nests = [
            f"{names[inner]} in {' and '.join(names[each] for each in outer)}"
            for inner, *outer in (nest.factors for nest in self.nesting.nests)
            if names.keys() >= {inner, *outer}
        ]
        return [
            *[f"Averaged over the levels of {', '.join(averaged)}."] * bool(averaged),
            *[f"At {', '.join(fixed)}."] * bool(fixed),
            *[f"Nested: {'; '.join(nests)}."] * bool(nests),
        ]

    def _zeros(self) -> Floats:
        height = len(self.shares) if self.fit.link.classes else self.size
        return np.zeros((height, len(self.fit.layout.names) + 1))

    def _crossed(self) -> _Block:
        """Return all the terms on all the axes, and keep how their rows are to be averaged."""
        free = [a for a in self.averaged if self.nesting.factor(a) not in self.nesting.levels]
        hidden = [*self._with_relatives([*self.shown, *self.averaged]), *free]
        count = self.size * math.prod(axis.size for axis in free)
        width = len(self.fit.layout.names) + len(hidden) + len(self.fit.link.classes) ** 2
        cure = "Fix some factors with at=, or use average_predictions() or average_effects()."
        refuse_too_many(count, width, cure)
        block = self._block(hidden, list(self.terms), list(self._offsets))
        refuse_too_many(len(block.shares), width, cure)
        self.starts, self.shares = block.starts, block.shares
        return block._replace(starts=np.arange(len(block.shares)))

    def _sort_predictors(self, chosen: Mapping[str, Axis]) -> dict[str, Node]:
        """Average over each factor, or fix each number; return the variables to evaluate."""
        spec, own = self.fit.spec, self.fit.spec.reads.own_factors
        set_columns = {axis.name for axis in self.shown if axis.column} | chosen.keys()
        evaluated = {}
        for key in dict.fromkeys(key for term in self.terms for key in term.keys):
            if any(axis.key == key for axis in self.shown):
                continue
            if key in own and set_columns.isdisjoint(own[key]) and not self._bins(key, own[key]):
                names = spec.variables[key].names
                self.averaged.append(Axis(factor_name(self.fit, key), names, key=key))
            else:
                evaluated[key] = spec.terms.variables[key]
        nodes = [*evaluated.values(), *self._offsets]
        spec.bindings.refuse_lags(nodes, "a grid of typical values")
        for name in columns_read(nodes, spec.bindings):
            if all(axis.name != name or not axis.column for axis in self.shown):
                self._hide(chosen[name] if name in chosen else default_axis(self.fit, name))
        return evaluated

    def _bins(self, key: str, columns: Sequence[str]) -> bool:
        """Say whether a factor, such as I(x > 5) or cut(x, 3), is a transform of numbers."""
        spec = self.fit.spec
        compares = spec.variables[key].levels == LOGICAL_LEVELS
        if compares and spec.reads.labels.isdisjoint(columns):
            return True
        return key in self.fit.binned

    def _hide(self, axis: Axis) -> None:
        (self.averaged if axis.size > 1 else self.fixed).append(axis)

    def _add_relatives(self, chosen: dict[str, Axis]) -> None:
        """A factor that is in none of the terms still sets the shares of those nested in it."""
        axes = [*self.shown, *self.averaged, *self.fixed]
        known = set(map(self.nesting.factor, axes))
        for factor in self.nesting.relatives(axes):
            if factor not in known:
                self._hide(self.nesting.axis(factor, chosen))

    def _with_relatives(self, axes: Sequence[Axis]) -> list[Axis]:
        """Return the hidden axes that nests join to some axes, the outermost first."""
        hidden = {self.nesting.factor(axis): axis for axis in (*self.averaged, *self.fixed)}
        return [hidden[factor] for factor in self.nesting.relatives(axes) if factor in hidden]

    def _nodes(self, terms: Sequence[TermColumns], offsets: Sequence[Node]) -> list[Node]:
        keys = dict.fromkeys(key for term in terms for key in term.keys)
        return [*(self._evaluated[key] for key in keys if key in self._evaluated), *offsets]

    def _make_blocks(self) -> Iterator[_Block]:
        """Gather the terms that depend on the same hidden axes."""
        groups: dict[tuple[str, ...], tuple[list[Axis], list[TermColumns], list[Node]]] = {}
        by_column = {axis.name: axis for axis in self.averaged if axis.column}
        by_key = {axis.key: axis for axis in self.averaged if axis.key in self.nesting.levels}
        parts: list[tuple[list[TermColumns], list[Node]]] = [([term], []) for term in self.terms]
        for terms, offsets in (*parts, *(([], [node]) for node in self._offsets)):
            names = columns_read(self._nodes(terms, offsets), self.fit.spec.bindings)
            own = [by_column[name] for name in names if name in by_column]
            own += [by_key[key] for term in terms for key in term.keys if key in by_key]
            axes = self._with_relatives([*self.shown, *own])
            axes += [axis for axis in own if self.nesting.factor(axis) not in self.nesting.levels]
            group = groups.setdefault(tuple(axis.name for axis in axes), (axes, [], []))
            group[1].extend(terms)
            group[2].extend(offsets)
        return (self._block(*group) for group in groups.values())

    def _block(self, hidden: list[Axis], terms: list[TermColumns], offsets: list[Node]) -> _Block:
        spec, nodes, axes = self.fit.spec, self._nodes(terms, offsets), [*self.shown, *hidden]
        places = self.nesting.crossed(axes)
        cells = np.searchsorted(self._cells, self._cell_numbers(places))
        refuse_too_many(n := len(cells), 1 + sum(term.stop - term.start for term in terms))
        first = np.zeros(n, np.intp)
        pairs = [*((axis, first) for axis in self.fixed), *zip(axes, places, strict=True)]
        read = columns_read(nodes, spec.bindings)
        columns = {a.name: a.column.take(at) for a, at in pairs if a.column and a.name in read}
        rows = self._evaluate(nodes, columns, n)
        codes = {axis.key: at for axis, at in pairs if axis.key}
        means = {axis.key: first for axis in self.averaged if axis.key and axis.key not in codes}
        terms = [
            term._replace(parts=tuple(_mean_part(p) if p.key in means else p for p in term.parts))
            for term in terms
        ]
        starts = np.searchsorted(cells, np.arange(self.size))
        shares = equal_shares(cells, places[len(self.shown) :])
        values = {**rows.values, **codes, **means}
        return _Block(terms, offsets, columns, values, rows.offset, starts, shares)

    def _evaluate(self, nodes: Sequence[Node], columns: Mapping[str, Column], n: int) -> Rows:
        binned = any(node.key in self.fit.binned for node in nodes)
        unseen = "nan" if binned else "error"  # a mean's bin may be empty
        if (rows := rows_on(self.fit.spec, nodes, columns, n, unseen)).n < n:
            raise DataError(
                f"{listing(list(rows.tally.missing))} is undefined at some of these values, or "
                "has a level there that no row has. Choose others with at=."
            )
        return rows

    def _cell_numbers(self, places: Sequence[Ints]) -> Ints:
        if not self.shown:
            return np.zeros(len(places[0]) if places else 1, np.intp)
        return np.ravel_multi_index(places[: len(self.shown)], self._shape)


def _mean_part(part: Part) -> Part:
    """Give a factor that is averaged over a single level: the mean of its own."""
    assert part.coding is not None
    return part._replace(coding=part.coding.averaged())
