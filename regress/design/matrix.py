"""The model matrix of some rows, made a block at a time."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regress.design.layout import Layout, Part
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import Block

WIDE_CELLS = 75_000  # wide terms are held as slots when their columns are enough to repay it

_ZEROS = np.zeros((1, 1))  # a term without parts holds only what a sweep puts there


class ModelMatrix:
    """The matrix [X, y] of a layout on some values. Absent a response, y is zero."""

    def __init__(
        self,
        layout: Layout,
        values: Mapping[str, NDArray[Any]],
        n: int,
        response: Floats | None = None,
        weights: Floats | None = None,
        groups: Sequence[Ints] = (),
        slopes: Mapping[int, Floats] = FrozenDict(),
    ) -> None:
        self.layout, self.values, self.n = layout, values, n
        self.response, self.weights, self.groups, self.slopes = response, weights, groups, slopes
        self.width, self.intercept = len(layout.names) + 1, layout.intercept
        self.split = layout.split if has_slots(layout, n) else None
        self.kept: dict[bytes, Block] = {}

    def as_part_of(self, n: int) -> "ModelMatrix":
        """Return the matrix with slots or without, as one of n rows has them."""
        if has_slots(self.layout, n) == (self.split is not None):
            return self
        part = copy(self)
        part.split, part.kept = self.layout.split if self.split is None else None, {}
        return part

    def whole(self) -> Floats:
        """Return X itself, with shape (rows, columns)."""
        out = np.empty((self.width, self.n))
        self.fill(out, slice(None), None, dense_only=False)
        return out[:-1].T

    def fill(self, out: Floats, rows: slice, shift: Floats | None, dense_only: bool) -> None:
        """Write some rows less `shift` into `out`: all columns, or the dense ones of `split`."""
        at, sweep = int(self.intercept), self.layout.sweep
        shift = shift if sweep is None else sweep.shift  # without an intercept there is no other
        out[:at] = 1
        for term in self.layout.narrow if dense_only and self.split else self.layout.terms:
            columns = self._part(term.parts[0], rows) if term.parts else _ZEROS
            for part in term.parts[1:]:
                columns = _cross(columns, self._part(part, rows))
            end = at + term.stop - term.start
            _write(out, slice(at, end), columns, shift)
            at = end
        if self.response is None:
            out[at] = 0
        else:
            _write(out, slice(at, None), self.response[rows], shift)
        if sweep is not None:
            swept = out[:-1] if self.response is None else out
            slopes = {f: each[:, rows] for f, each in self.slopes.items()}
            sweep.subtract(swept, [codes[rows] for codes in self.groups], slopes)

    def slots(self, rows: slice) -> tuple[Ints, Floats]:
        """Return the slot and the value of each wide term, both of shape (terms, rows)."""
        slots, values, first = [], [], 0
        for term in self.layout.wide:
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
        return np.asarray(values) if part.coding is None else part.coding.columns(values)


def has_slots(layout: Layout, n: float) -> bool:
    """Say whether a matrix of n rows holds its wide terms as slots."""
    return n * layout.wide_columns > WIDE_CELLS and not layout.absorbs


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
