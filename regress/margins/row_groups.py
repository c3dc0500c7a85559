"""The rows over which an average is taken: their groups, and how much each row counts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column, cells_of, names_of
from regress.data.dataset import no_such_column
from regress.data.levels import Levels, levels_of
from regress.design.rows import Rows
from regress.errors import DataError, RegressError
from regress.estimators.fit import Fit
from regress.formula.parser import parse
from regress.formula.syntax import Node
from regress.inference.outcomes import is_binomial
from regress.linalg.arrays import Floats
from regress.margins.axes import factor_name, listed
from regress.options import instance
from regress.transforms.bindings import bind_names
from regress.transforms.evaluate import Evaluator

Task = Callable[[Rows, Floats], Floats]  # sums over some rows, each of which counts so many times

_MOST_GROUPS = 1000


class _Sums(NamedTuple):
    levels: list[Levels]
    by_group: dict[tuple[str, ...], tuple[float, Any]]  # the total count, and the task's sums


class RowGroups(NamedTuple):
    """The options ``by=`` and ``weights=``, which are sent to each partition of the rows."""

    by: Sequence[str]
    weights: str | Column | bool  # a column's name, values for all the data, or the fit's own
    described: str
    switches: Sequence[Node] = ()  # a row counts only if one of these is on

    @classmethod
    def of(cls, fit: Fit, by: object, weights: object) -> "RowGroups":
        """Read the options."""
        names = [_column_named(fit, name) for name in listed(by)]
        if len(set(names)) < len(names):
            raise RegressError("by names a column twice.")
        rows = f"the {fit.nobs:,} rows"
        if weights is None:
            if is_binomial(fit) and (fit.weighted or len(fit.spec.request.responses) > 1):
                rows = f"the trials in {rows}"
            elif fit.weighted:
                rows += ", without their weights"
            return cls(names, is_binomial(fit), rows)
        if isinstance(weights, bool):
            return cls(names, weights, f"{rows}, {'with' if weights else 'without'} their weights")
        rows += f", weighted by {weights}" if isinstance(weights, str) else ", with given weights"
        return cls(names, _weights(fit, weights), rows)

    @property
    def needs_no_data(self) -> bool:
        """Whether neither option needs anything of the data."""
        return not self.by and isinstance(self.weights, bool)

    def means(self, fit: Fit, task: Task) -> tuple[list[tuple[str, ...]], Floats]:
        """Return the groups in order, and the mean of a task's sums in each."""
        also = [*self.by, *([self.weights] if isinstance(self.weights, str) else [])]
        also = [name for name in dict.fromkeys(also) if name not in fit.spec.bindings.columns]
        levels, found = fit.sample.reduce(
            partial(_sums, self, partial(_unbounded, task)), _merge, also
        )
        if not found:
            raise DataError("no row has a positive weight, so there is no average.")
        places = [{label: i for i, label in enumerate(each.in_order())} for each in levels]
        groups = sorted(found, key=lambda key: [*map(dict.get, places, key)])
        names = [
            tuple(names_of([label], each.order)[0] for label, each in zip(key, levels, strict=True))
            for key in groups
        ]
        return names, np.array([found[key][1] / found[key][0] for key in groups])

    def groups(self, fit: Fit) -> list[tuple[str, ...]]:
        """Return the groups alone."""
        return self.means(fit, _nothing)[0] if self.by else [()]

    def labelled(self, groups: Sequence[tuple[str, ...]], own: pd.Index) -> pd.Index:
        """Put each row's group before its `own` labels."""
        if not self.by:
            return own
        outer = [[group[i] for group in groups] for i in range(len(self.by))]
        levels = [*outer, *map(own.get_level_values, range(own.nlevels))]
        return pd.MultiIndex.from_arrays(levels, names=[*self.by, *own.names])

    def counts(self, rows: Rows) -> Floats:
        """Return how much each row counts."""
        if isinstance(own := self.weights, bool):
            counts = rows.weights if own and rows.weights is not None else np.ones(rows.n)
        else:
            column = rows.column(own) if isinstance(own, str) else own.take(rows.at)
            counts = np.full(rows.n, np.nan) if column.is_coded else column.numbers()
            if counts.ndim > 1 or not (np.isfinite(counts) & (counts >= 0)).all():
                raise DataError("weights needs a number, zero or more, for each row of the fit.")
        if self.switches:
            return counts * np.any([rows.values[node.key] for node in self.switches], axis=0)
        return counts


def _unbounded(task: Task, rows: Rows, counts: Floats) -> Floats:
    """Far from the data a mean can overflow. Its average is then infinite, and has no error."""
    with np.errstate(over="ignore", invalid="ignore"):
        return task(rows, counts)


def _nothing(*_: object) -> Floats:
    return np.empty(0)


def _column_named(fit: Fit, name: object) -> str:
    name, known = instance("by", name, str, "a column's name"), fit.sample.data.known
    if name not in known and name in fit.spec.factors:
        name = factor_name(fit, name)
    if name not in known:
        raise RegressError(f"by: in the data there is {no_such_column(name, list(known))}")
    return name


def _weights(fit: Fit, given: object) -> str | Column:
    if isinstance(given, str) and given in fit.sample.data.known:
        return given
    data = fit.sample.rows("weights= that names no column").data
    if not isinstance(given, str):
        return data.align(given, "weights")[0]
    bindings = bind_names([node := parse(given)], data.known, (), {})
    return Evaluator(data, bindings, "new").variable(node)


def _sums(groups: RowGroups, task: Task, rows: Rows) -> _Sums:
    rows = rows.without_zero_weights()
    counts = groups.counts(rows)
    if not counts.all():
        rows, counts = rows.take(np.flatnonzero(counts)), counts[counts > 0]
    columns = [rows.column(name).as_factor() for name in groups.by]
    levels = [*map(levels_of, columns)]
    if not (rows.n and columns):
        return _Sums(levels, {(): (counts.sum(), task(rows, counts))} if rows.n else {})
    for name, column in zip(groups.by, columns, strict=True):
        if column.values.min() < 0:
            raise DataError(f"by: {name} is missing in some rows of the fit. Give them a label.")
    codes = cells_of([column.values for column in columns])[0]
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order])) + 1
    _refuse_many(len(starts) + 1)
    found = {}
    for at in np.split(order, starts):
        key = tuple(column.levels[column.values[at[0]]] for column in columns)
        found[key] = counts[at].sum(), task(rows.take(at), counts[at])
    return _Sums(levels, found)


def _merge(first: _Sums, second: _Sums) -> _Sums:
    found = dict(first.by_group)
    for key, (count, sums) in second.by_group.items():
        before = found.get(key, (0.0, 0.0))
        found[key] = before[0] + count, before[1] + sums
    _refuse_many(len(found))
    return _Sums([*map(Levels.merge, first.levels, second.levels)], found)


def _refuse_many(count: int) -> None:
    if count > _MOST_GROUPS:
        raise RegressError(f"by gives more than {_MOST_GROUPS:,} groups. Cut a number into bins.")
