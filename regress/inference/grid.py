"""Made-up rows at which to look at a model: some values chosen, the others typical."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regress.design.column import Column, to_datetimes
from regress.design.dtypes import from_series
from regress.design.evaluate import Evaluator
from regress.design.memory import columns_in, columns_read
from regress.design.rows import Rows
from regress.design.sample import replay
from regress.design.spec import Request
from regress.design.table import Table, no_such_column
from regress.errors import DataError, RegressError, listing
from regress.fit import Fit
from regress.linalg.arrays import Ints

_MOST_ROWS = 1_000_000


def predictors_of(fit: Fit) -> list[str]:
    """Return the columns of the data that the right-hand side reads."""
    nodes = [*fit.spec.terms.variables.values(), *fit.spec.terms.offsets]
    return columns_read(nodes, fit.spec.memory)


def training_column(fit: Fit, name: str, purpose: str) -> Column:
    """Return a column of the data on the rows that the fit used."""
    frame = fit.sample.rows(purpose).frame
    return frame.table.column(name).take(frame.kept)


def chosen_values(fit: Fit, at: object) -> dict[str, pd.Series]:
    """Read an ``at=`` option: a value, or a list of values, for some predictors."""
    if not isinstance(at, Mapping | None):
        raise RegressError('at must be a dict, such as {"radio": [10, 20]}.')
    chosen, predictors = {}, predictors_of(fit)
    for name, values in (at or {}).items():
        if name not in predictors:
            raise RegressError(
                f"at: among the model's predictors there is {no_such_column(str(name), predictors)}"
            )
        chosen[name] = pd.Series(list(values) if pd.api.types.is_list_like(values) else [values])
        if chosen[name].empty or chosen[name].hasnans:
            raise DataError(f"at: {name!r} needs at least one value, and none missing.")
    return chosen


class Grid:
    """Every combination of some columns' values and some factors' levels."""

    def __init__(
        self, fit: Fit, values: Mapping[str, pd.Series], factors: Sequence[str] = ()
    ) -> None:
        self.fit = fit
        variables = fit.spec.terms.variables
        self.axes = {
            **values,
            **{variables[key].label: fit.spec.variables[key].names for key in factors},
        }
        shape = [len(axis) for axis in self.axes.values()]
        self.n = math.prod(shape)
        if self.n * fit.solution.width > 20 * _MOST_ROWS:
            raise RegressError(f"{self.n:,} combinations are too many. Choose fewer with at=.")
        places = np.indices(shape).reshape(len(shape), self.n)
        self.columns = {
            name: from_series(series).take(at)
            for (name, series), at in zip(values.items(), places, strict=False)
        }
        self.codes: dict[str, Ints] = dict(zip(factors, places[len(values) :], strict=True))

    @property
    def index(self) -> pd.Index:
        """The combinations, as labels."""
        if len(self.axes) == 1:
            return next(pd.Index(axis, name=name) for name, axis in self.axes.items())
        return pd.MultiIndex.from_product([*self.axes.values()], names=[*self.axes])

    def rows(self, keys: Collection[str], changed: Mapping[str, Column] | None = None) -> Rows:
        """Evaluate the variables `keys`. Any other not in the grid is zero, or its first level."""
        spec = self.fit.spec
        columns = {**self.columns, **(changed or {})}
        table = Table(list(columns), pd.RangeIndex(self.n), None)
        table.columns = columns
        known = [
            node
            for node in spec.terms.offsets
            if set(columns_in(node, spec.memory)) <= set(columns)
        ]
        variables = {key: spec.terms.variables[key] for key in keys if key not in self.codes}
        terms = replace(
            spec.terms, response=None, unused=(), variables=variables, offsets=tuple(known)
        )
        rows = replay(spec, Request(terms), Evaluator(table, spec.memory, "new"), quiet=True)
        if rows.n < self.n:
            raise DataError(
                f"{listing(list(rows.frame.tally.missing))} is undefined at some of these values."
            )
        blank: dict[str, Any] = {
            key: np.zeros(self.n, np.intp)
            if variable.contrast
            else np.zeros((len(variable.names), self.n))
            for key, variable in spec.variables.items()
        }
        return replace(rows, values=blank | self.codes | rows.values)


def typical_value(fit: Fit, name: str) -> pd.Series:
    """Return the mean of a numeric column, or the commonest value of any other."""
    column = training_column(fit, name, f"a typical {name!r}, which at= could give instead,")
    if column.kind in ("text", "factor", "logical"):
        factor = column.as_factor()
        commonest = np.bincount(factor.values[factor.values >= 0]).argmax()
        return pd.Series(
            [bool(commonest) if column.kind == "logical" else factor.levels[int(commonest)]]
        )
    mean = np.nanmean(column.numbers(), keepdims=True)
    return pd.Series(to_datetimes(mean) if column.kind == "date" else mean)
