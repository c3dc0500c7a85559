"""The model matrix of some rows, made a block at a time."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from regress.design.layout import Layout, Part, TermColumns
from regress.design.rows import Rows
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import Split

# A term is held as slots when it has this many dummies, and the data repay the setting up.
WIDE_COLUMNS = 6
WIDE_CELLS = 150_000


class ModelMatrix:
    """The matrix [X, y] of a layout on some values. Absent a response, y is zero."""

    def __init__(
        self,
        layout: Layout,
        values: Mapping[str, NDArray[Any]],
        n: int,
        response: Floats | None = None,
        weights: Floats | None = None,
    ) -> None:
        self.layout, self.values, self.n = layout, values, n
        self.response, self.weights = response, weights
        self.width, self.intercept = len(layout.names) + 1, layout.intercept
        self._wide = wide_terms(layout, n)
        starts = {term.start for term in self._wide}
        self._dense = (
            [term for term in layout.terms if term.start not in starts] if starts else layout.terms
        )
        self.split = self._split() if starts else None

    @classmethod
    def of(cls, layout: Layout, rows: Rows) -> "ModelMatrix":
        """Return the matrix of a layout on some rows."""
        return cls(layout, rows.values, rows.n, rows.response, rows.weights)

    def whole(self) -> Floats:
        """Return X itself, with shape (rows, columns)."""
        out = np.empty((self.width, self.n))
        self.fill(out, slice(None), None, dense_only=False)
        return out[:-1].T

    def fill(self, out: Floats, rows: slice, shift: Floats | None, dense_only: bool) -> None:
        """Write some rows less `shift` into `out`: all columns, or the dense ones of `split`."""
        at = int(self.intercept)
        out[:at] = 1
        for term in self._dense if dense_only else self.layout.terms:
            columns = self._part(term.parts[0], rows)
            for part in term.parts[1:]:
                columns = _cross(columns, self._part(part, rows))
            end = at + term.stop - term.start
            _write(out, slice(at, end), columns, shift)
            at = end
        if self.response is None:
            out[at] = 0
        else:
            _write(out, slice(at, None), self.response[rows], shift)

    def slots(self, rows: slice) -> tuple[Ints, Floats]:
        """Return the slot and the value of each wide term, both of shape (terms, rows)."""
        slots, values, first = [], [], 0
        for term in self._wide:
            cell, cells, numbers = np.int32(0), 1, np.ones((1, rows.stop - rows.start))
            for part in term.parts:
                if part.coding is None:
                    numbers = _cross(numbers, self._part(part, rows))
                else:
                    cell = cell + np.multiply(self.values[part.key][rows], cells, dtype=np.int32)
                    cells *= part.coding.levels
            for number in numbers:
                slots.append(cell + np.int32(first))
                values.append(number)
                first += cells
        return np.array(slots), np.array(values)

    def _part(self, part: Part, rows: slice) -> NDArray[Any]:
        values = self.values[part.key][..., rows]
        return values if part.coding is None else part.coding.columns(values)

    def _split(self) -> Split:
        dense_at = self.layout.columns_of({term.term for term in self._dense})
        entries, columns, starts = [], [], [np.zeros(1, dtype=np.intp)]
        for term in self._wide:
            codings = [part.coding.by_level() for part in term.parts if part.coding]
            coding = reduce(lambda fast, slow: sparse.kron(slow, fast, "csr"), codings)
            for positions in _positions_by_number(term):
                entries.append(coding.data)
                columns.append(positions[coding.indices])
                starts.append(starts[-1][-1] + coding.indptr[1:])
        arrays = tuple(map(np.concatenate, (entries, columns, starts)))
        by_slot = sparse.csr_array(arrays, shape=(len(arrays[2]) - 1, self.width))
        return Split(np.append(dense_at, self.width - 1), by_slot)


def wide_terms(layout: Layout, n: float) -> list[TermColumns]:
    """Return the terms whose cross-products are quicker from integer codes than from dummies."""
    if n * len(layout.names) < WIDE_CELLS:
        return []
    wide = []
    for term in layout.terms:
        codings = [part.coding for part in term.parts if part.coding]
        dummies = math.prod(len(coding.names) for coding in codings)
        slots = math.prod(coding.levels for coding in codings)
        if dummies >= WIDE_COLUMNS and slots <= 5 * dummies:
            wide.append(term)
    return wide


def _write(out: Floats, at: slice, columns: NDArray[Any], shift: Floats | None) -> None:
    if shift is None:
        out[at] = columns
    elif columns.ndim == 1:
        np.subtract(columns, shift[at.start], out=out[at.start], dtype=float)
    else:
        np.subtract(columns, shift[at, None], out=out[at], dtype=float)


def _cross(fast: NDArray[Any], slow: NDArray[Any]) -> Floats:
    """Multiply every column of one part by every column of the next."""
    if slow.ndim == 1:
        return np.multiply(fast, slow, dtype=float)
    crossed = np.multiply(slow[:, None], fast, dtype=float)
    return crossed.reshape(crossed.shape[0] * crossed.shape[1], slow.shape[1])


def _positions_by_number(term: TermColumns) -> list[Ints]:
    """For each product of a term's numeric columns, list the columns of its dummies."""
    grid = term.columns.reshape([len(part.names) for part in reversed(term.parts)])
    choices: list[Sequence[Any]] = [
        [slice(None)] if part.coding else range(len(part.names)) for part in reversed(term.parts)
    ]
    return [grid[choice].ravel() for choice in product(*choices)]
