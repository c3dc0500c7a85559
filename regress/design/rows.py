"""A model frame bound to a spec: numbers and integer codes, ready to become columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regress.data.column import Column
from regress.data.dataset import Dataset
from regress.data.levels import levels_of
from regress.design.frame import Frame, Tally, one_numeric, zeroed_rows
from regress.design.layout import Layout, Variable
from regress.design.matrix import ModelMatrix
from regress.design.spec import Request, Spec
from regress.errors import DataError, listing, suggestion
from regress.formula.syntax import Node
from regress.labels import index_of
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.slopes import slope_parts
from regress.linalg.threads import over_rows

_LEVELS_PER_COLUMN = 50  # each thread keeps sums for all the absorbed levels


@dataclass(slots=True)
class Rows:
    """The rows that one process holds. Never changed once made."""

    data: Dataset
    at: Ints | slice  # where the rows stand in the data
    n: int
    width: int  # of the model matrix, by which work is shared among threads
    tally: Tally  # of the frame that the rows come from
    values: Mapping[str, NDArray[Any]]  # numbers, or codes into the spec's levels
    observed: Floats | None = None  # the response as written
    response: Floats | None = None  # what is regressed on the columns: at first, less the offset
    offset: Floats | None = None
    weights: Floats | None = None
    counted: Bools | None = None  # the rows whose own weight is positive; None if all
    trials: Floats | None = None  # of which `observed` is the share that succeeded
    groups: Sequence[Ints] = ()  # codes into the levels of each grouping factor
    slopes: Mapping[int, Floats] = field(default_factory=dict)  # their values, by absorbed factor
    selected: Ints | None = None  # the subset, with its incomplete rows
    places: Ints | None = None  # where the rows stand in it, if results are padded with NaN
    _matrices: dict[Layout, ModelMatrix] = field(default_factory=dict, init=False)

    @property
    def y(self) -> Floats:
        """The `observed` response, of rows that have one."""
        assert self.observed is not None
        return self.observed

    @property
    def positions(self) -> Ints:
        """Where the rows stand in the data."""
        return np.r_[self.at] if isinstance(self.at, slice) else self.at

    @property
    def index(self) -> pd.Index:
        """The data's labels for the rows."""
        index, whole = self.data.index, isinstance(self.at, slice) and self.n == self.data.n
        return index.view() if whole else index[self.at]

    def matrix(self, layout: Layout) -> ModelMatrix:
        """Return the weighted matrix [X, y]. Every block of a model matrix is made by this."""
        if (matrix := self._matrices.get(layout)) is None:
            self._matrices.clear()
            matrix = ModelMatrix(
                layout, self.values, self.n, self.response, self.weights, self.groups, self.slopes
            )
            self._matrices[layout] = matrix
        return matrix

    def add_effects(self, values: Floats, effects: Sequence[Floats]) -> Floats:
        """Add to each row's values, in place, any effects of its absorbed levels."""
        for effect, codes in zip(effects, self.groups, strict=False):
            values += effect.take(codes, axis=-1).T
        for f, slopes in self.slopes.items() if effects else ():
            for part in slope_parts(effects[f], self.groups[f], slopes):
                values += part.T
        return values

    def plus_offset(self, linear: Floats) -> Floats:
        """Return a linear predictor with any offset added."""
        return linear if self.offset is None else linear + self.offset

    def column(self, name: str) -> Column:
        """Return any column of the data on these rows."""
        return self.data.column(name).take(self.at)

    def labels_at(self, at: Ints) -> pd.Index:
        """Return the data's labels for some of the rows."""
        return self.data.index[self._places(at)]

    def _places(self, at: Ints) -> Ints:
        return self.at.start + at if isinstance(self.at, slice) else self.at[at]

    def named(self, which: Ints | Bools) -> str:
        """Name some of the rows for a message."""
        return self.data.row_labels(self.positions[which])

    def take(self, at: slice | Ints) -> "Rows":
        """Return some of the rows."""
        if isinstance(at, slice) and at == slice(0, self.n):
            return self
        if isinstance(at, slice) and isinstance(self.at, slice) and at.step is None:
            within: Ints | slice = slice(self.at.start + at.start, self.at.start + at.stop)
            n = at.stop - at.start
        else:
            n = len(within := self.positions[at] if isinstance(at, slice) else self._places(at))
        values = {key: each[..., at] for key, each in self.values.items()}
        vectors = self.observed, self.response, self.offset, self.weights, self.counted, self.trials
        taken: list[Any] = [None if each is None else each[at] for each in vectors]
        taken.append([codes[at] for codes in self.groups])
        taken.append(self.slopes and {f: each[:, at] for f, each in self.slopes.items()})
        return Rows(self.data, within, n, self.width, self.tally, values, *taken)

    def regressing(self, response: Floats | None, weights: Floats | None) -> "Rows":
        """Return the same rows with something else to regress."""
        return replace(self, response=response, weights=weights)

    def without_zero_weights(self) -> "Rows":
        """Return the rows that count."""
        if self.counted is None:
            return self
        return replace(self.take(np.flatnonzero(self.counted)), counted=None)

    def each(self, task: Callable[["Rows"], Floats]) -> Floats:
        """Return a result for each row, computed by several threads if the rows are many."""
        parts = over_rows(self.n, self.width, lambda at: task(self.take(at)))
        if len(parts) == 1:
            return parts[0]
        return np.concatenate([part.T for part in parts], axis=-1).T

    def labelled(
        self, values: Floats, names: str | Sequence[str], weighted_only: bool = False
    ) -> pd.Series | pd.DataFrame:
        """Put a per-row result on the data's index. `weighted_only` drops zero weights."""
        only = self.counted if weighted_only else None
        if only is not None:
            values = values[only]
        if self.places is None:
            index = self.index if only is None else self.index[only]
        else:
            index = (
                self.data.index.view() if self.selected is None else self.data.index[self.selected]
            )
            full = np.full((len(index), *values.shape[1:]), np.nan)
            full[self.places if only is None else self.places[only]] = values
            values = full
        if isinstance(names, str):
            return pd.Series(values, index, name=names, copy=False)
        columns = names if isinstance(names, pd.Index) else index_of(names)
        return pd.DataFrame(values, index, columns, copy=False)

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        return None, {name: getattr(self, name) for name in self.__slots__} | {"_matrices": {}}


def bind(spec: Spec, request: Request, frame: Frame, training: bool) -> Rows:
    """Match a frame's factors to the spec's levels, and gather the response and the weights."""
    width = len(spec.layout.names)  # too many are refused here, before any is made
    width += sum(spec.layout.absorbs) // _LEVELS_PER_COLUMN
    values = {
        key: _values(node, frame, spec.variables[key], training)
        for key, node in request.variables.items()
    }
    n, at = frame.tally.rows, frame.kept
    rows = Rows(frame.data, slice(0, n) if at is None else at, n, width, frame.tally, values)
    if request.terms.offsets:
        offsets = [one_numeric(node, frame.columns, "the offset") for node in request.terms.offsets]
        rows.offset = np.sum(offsets, axis=0)
    if request.terms.response is not None:
        rows.observed, rows.trials = _response(spec, request.responses[0], frame), frame.trials
        rows.response = rows.observed if rows.offset is None else rows.observed - rows.offset
    if frame.weights is not None:
        rows.weights = frame.weights
        rows.counted = None if frame.tally.weighted_rows == n else rows.weights > 0
    rows.selected, rows.groups = frame.selected, frame.groups
    if spec.slopes and request.absorbed:
        rows.slopes = {
            f: basis.values(slope_variables(spec, f, rows), rows.groups[f])
            for f, basis in spec.slopes.items()
        }
    if request.na_action == "exclude" and frame.complete is not None:
        rows.places = np.flatnonzero(frame.complete)
    elif request.na_action == "exclude" and rows.counted is not None:
        rows.places = np.arange(n)
    return rows


def slope_variables(spec: Spec, f: int, rows: Rows) -> Floats:
    """Return the columns in which an absorbed factor has slopes, with shape (slopes, rows)."""
    return ModelMatrix(spec.slope_columns[f], rows.values, rows.n).whole().T


def _response(spec: Spec, node: Node, frame: Frame) -> Floats:
    column = frame.columns[node.key]
    if spec.outcomes:
        return _codes(node, column, Variable(spec.outcomes, spec.outcomes)).astype(float)
    if column.is_coded and len(labels := levels_of(column).in_order()) == 2:
        raise node.error(
            f"the response {node.label} has the labels {listing(labels)}. For the chance of one "
            'of two outcomes, use rg.glm(..., family="binomial").',
            DataError,
        )
    numbers = one_numeric(node, frame.columns, "the response")
    if frame.trials is None:
        return numbers
    return numbers / np.where(frame.trials > 0, frame.trials, 1)


def _values(node: Node, frame: Frame, variable: Variable, training: bool) -> NDArray[Any]:
    column = frame.columns[node.key]
    if variable.contrast:
        return _codes(node, column, variable, zeroed_rows(node, frame.columns))
    if column.is_coded or len(column.suffixes) != len(variable.names):
        raise node.error(f"{node.label} gives other columns than it did in the fit.", DataError)
    if training and column.integers is not None:
        try:
            column.refuse_rounding()
        except DataError as error:
            raise node.error(f"in {node.label}, {error}", DataError) from None
    return column.for_matrix()


def _codes(node: Node, column: Column, variable: Variable, zeroed: Bools | None = None) -> Ints:
    """Any level will do for the `zeroed` rows, whose columns are zero."""
    factor = column if column.is_coded else column.as_factor()
    codes = factor.recoded(variable.levels)
    if zeroed is not None:
        codes = np.where(zeroed & (codes < 0), 0, codes)
    if codes is not factor.values and codes.min(initial=0) < 0:
        new = [factor.levels[code] for code in np.unique(factor.values[codes < 0]).tolist()]
        cure = 'Refit with those rows, or pass unseen="nan" to predict them as NaN.'
        raise node.error(
            f"{node.label} has the new level {listing(new)}; the model knows only "
            f"{listing(variable.levels, 12)}.{suggestion(new[0], variable.levels)} "
            + (cure if variable.contrast else "Label the classes alike, or merge rare ones."),
            DataError,
        )
    return codes
