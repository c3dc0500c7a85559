"""A model frame bound to a spec: numbers and integer codes, ready to become columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regress.design.column import Column
from regress.design.frame import Frame, Tally, one_numeric
from regress.design.layout import Variable
from regress.design.spec import Request, Spec
from regress.errors import DataError, listing, suggestion
from regress.formula.syntax import Node
from regress.labels import index_of
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.threads import over_rows


@dataclass(frozen=True)
class Rows:
    """The rows that one process holds."""

    frame: Frame
    values: dict[str, NDArray[Any]]  # numbers, or codes into the spec's levels
    response: Floats | None  # less the offset
    offset: Floats | None
    weights: Floats | None
    padded: bool  # whether per-row results have NaN for the rows that were dropped
    width: int  # of the model matrix, by which work is shared among threads

    @property
    def n(self) -> int:
        """The number of rows."""
        return self.frame.tally.rows

    @property
    def positions(self) -> Ints:
        """Where the rows stand in the data."""
        return np.arange(self.n) if self.frame.kept is None else self.frame.kept

    @property
    def index(self) -> pd.Index:
        """The data's labels for the rows."""
        index = self.frame.table.index
        return index.view() if self.frame.kept is None else index.take(self.frame.kept)

    @property
    def counted(self) -> Bools | None:
        """Which rows have a positive weight; None if all do."""
        if self.weights is None or self.frame.tally.weighted_rows == self.n:
            return None
        return self.weights > 0

    def labels_at(self, at: Ints) -> pd.Index:
        """Return the data's labels for some of the rows."""
        return self.frame.table.index[at if self.frame.kept is None else self.frame.kept[at]]

    def take(self, at: slice | Ints) -> "Rows":
        """Return some of the rows."""
        if isinstance(at, slice) and at == slice(0, self.n):
            return self
        response, offset, weights = (
            None if v is None else v[at] for v in (self.response, self.offset, self.weights)
        )
        values = {key: v[..., at] for key, v in self.values.items()}
        whole = isinstance(at, slice) and self.frame.kept is None
        kept = np.r_[at] if whole else self.positions[at]
        counted = len(kept) if weights is None else np.count_nonzero(weights)
        tally = Tally(len(kept), int(counted), 0.0, 0, {})
        frame = Frame(self.frame.table, {}, kept, None, kept, tally)
        return Rows(frame, values, response, offset, weights, False, self.width)

    def without_zero_weights(self) -> "Rows":
        """Return the rows that count."""
        return self if self.counted is None else self.take(np.flatnonzero(self.counted))

    def each(self, task: Callable[["Rows"], Floats]) -> Floats:
        """Return a result for each row, computed by several threads if the rows are many."""
        parts = over_rows(self.n, self.width, lambda at: task(self.take(at)))
        return (
            parts[0] if len(parts) == 1 else np.concatenate([part.T for part in parts], axis=-1).T
        )

    def labelled(
        self, values: Floats, names: str | Sequence[str], weighted_only: bool = False
    ) -> pd.Series | pd.DataFrame:
        """Put a per-row result on the data's index. `weighted_only` drops zero weights."""
        frame, only = self.frame, self.counted if weighted_only else None
        if only is not None:
            values = values[only]
        if self.padded and (frame.complete is not None or only is not None):
            at = np.arange(self.n) if frame.complete is None else np.flatnonzero(frame.complete)
            index = (
                frame.table.index.view()
                if frame.selected is None
                else frame.table.index.take(frame.selected)
            )
            full = np.full((len(index), *values.shape[1:]), np.nan)
            full[at if only is None else at[only]] = values
            values = full
        else:
            index = self.index if only is None else self.index[only]
        if isinstance(names, str):
            return pd.Series(values, index, name=names, copy=False)
        return pd.DataFrame(values, index, index_of(names), copy=False)


def bind(spec: Spec, request: Request, frame: Frame) -> Rows:
    """Match a frame's factors to the spec's levels, and gather the response and the weights."""
    values = {}
    for key, node in request.variables.items():
        column, variable = frame.columns[key], spec.variables[key]
        if variable.contrast:
            values[key] = _codes(node, column, variable)
        elif column.is_coded or len(column.suffixes) != len(variable.names):
            raise node.error(f"{node.label} gives other columns than it did in the fit.", DataError)
        else:
            values[key] = column.values
    offsets = [one_numeric(node, frame.columns, "the offset") for node in request.terms.offsets]
    offset = np.sum(offsets, axis=0) if offsets else None
    response = None
    if request.terms.response is not None:
        response = one_numeric(request.terms.response, frame.columns, "the response")
        response = response if offset is None else response - offset
    weights = None if request.weights is None else frame.columns[request.weights.key].numbers()
    return Rows(
        frame,
        values,
        response,
        offset,
        weights,
        request.na_action == "exclude",
        len(spec.layout.names),
    )


def _codes(node: Node, column: Column, variable: Variable) -> Ints:
    factor = column if column.is_coded else column.as_factor()
    codes = factor.recoded(variable.levels)
    if codes is not factor.values and codes.min(initial=0) < 0:
        new = [factor.levels[code] for code in np.unique(factor.values[codes < 0]).tolist()]
        raise node.error(
            f"{node.label} has the new level {listing(new)}; the model knows only "
            f"{listing(variable.levels, 12)}.{suggestion(new[0], variable.levels)} "
            "Leave those rows out, or refit with them.",
            DataError,
        )
    return codes
