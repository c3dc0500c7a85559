"""Evaluate a smooth's basis: piecewise cubics, radial functions, and their tensor products."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, Ints

_CHUNK_ROWS = 8_192  # what is made for so many rows stays in the processor's cache
_CHUNK_CELLS = 100_000
_CELLS_PER_KNOT = 64
_FEW_ROWS = 2_000  # up to here, a grid or a sparse matrix costs more than it saves


@dataclass(frozen=True, eq=False)
class Spline:
    """Cubic splines, given by their values and slopes at the knots (Hermite's form).

    Beyond the ends they are straight, or else repeat. A slope is the rise over the whole range.
    """

    knots: Floats
    values: Floats  # knots by columns
    slopes: Floats
    cyclic: bool = False

    inputs = 1

    def times(self, matrix: Floats) -> Self:
        """Return some linear combinations of the functions."""
        return replace(self, values=self.values @ matrix, slopes=self.slopes @ matrix)

    def __call__(self, x: Floats) -> Floats:
        """Return the functions at the points of shape (1, rows), with shape (columns, rows)."""
        piece, t = self._places(x[0])
        powers = np.ones((len(t), 4))
        powers[:, 1] = t
        powers[:, 2] = square = t * t
        powers[:, 3] = square * t
        if len(t) <= _FEW_ROWS:
            return np.einsum("ip,ipk->ki", powers, self._pieces.take(piece, axis=0))
        table = self._pieces.reshape(-1, self.values.shape[1])
        columns = np.arange(len(table), dtype=np.int32).reshape(-1, 4).take(piece, axis=0)
        entries = powers.ravel(), columns.ravel(), np.arange(0, powers.size + 1, 4, dtype=np.int32)
        return (sparse.csr_array(entries, shape=(len(t), len(table))) @ table).T

    def sums(self, x: Floats) -> Floats:
        """Return the sum of each function over some points."""
        totals = np.zeros((4, len(self._pieces)))
        for at in chunks(x.shape[1], 4 * _CHUNK_ROWS):
            piece, t = self._places(x[0, at])
            for total, powers in zip(totals, (None, t, square := t * t, square * t), strict=True):
                total += np.bincount(piece, powers, len(total))
        return np.einsum("pi,ipk->k", totals, self._pieces)

    def _places(self, x: Floats) -> tuple[Ints, Floats]:
        """Return each point's piece, and its place t there."""
        low, high = self.knots[0], self.knots[-1]
        x = low + (x - low) % (high - low) if self.cyclic else x
        (starts, scales), piece = self._intervals, self._piece_of(x)
        t = x - starts.take(piece)
        t *= scales.take(piece)
        return piece, t

    def _piece_of(self, x: Floats) -> Ints:
        """Most points fall in a cell of a fine grid that holds no knot, and need no search."""
        if len(x) <= _FEW_ROWS:
            return self.knots.searchsorted(x, "right")
        pieces = self._grid.take(self._cells(x), mode="clip")
        unsure = np.flatnonzero(pieces < 0)
        pieces[unsure] = self.knots.searchsorted(x[unsure], "right")
        return pieces

    def _cells(self, x: Floats) -> Ints:
        scale = _CELLS_PER_KNOT * len(self.knots) / (self.knots[-1] - self.knots[0])
        with np.errstate(invalid="ignore"):  # NaN lands in an end cell, which holds a knot
            return ((x - self.knots[0]) * scale).astype(np.intp)

    @cached_property
    def _grid(self) -> Ints:
        """The piece of each cell; -1 for one that holds a knot."""
        counts = np.bincount(self._cells(self.knots))
        return np.where(counts, -1, counts.cumsum())

    @cached_property
    def _intervals(self) -> tuple[Floats, Floats]:
        """Where each piece starts, and one over its length."""
        knots, span = self.knots, [self.knots[-1] - self.knots[0]]
        lengths = np.concatenate([span, knots[1:] - knots[:-1], span])
        return np.concatenate([knots[:1], knots]), 1 / lengths

    @cached_property
    def _pieces(self) -> Floats:
        """The coefficients of 1, t, t² and t³ in each piece, where t runs from 0 to 1."""
        values, slopes, knots = self.values, self.slopes, self.knots
        lengths = ((knots[1:] - knots[:-1]) / (knots[-1] - knots[0]))[:, None]
        rise, first, last = values[1:] - values[:-1], lengths * slopes[:-1], lengths * slopes[1:]
        pieces = np.zeros((len(knots) + 1, 4, values.shape[1]))
        pieces[0, 0], pieces[1:, 0] = values[0], values
        pieces[0, 1], pieces[1:-1, 1], pieces[-1, 1] = slopes[0], first, slopes[-1]
        pieces[1:-1, 3] = cubic = first + last - 2 * rise
        pieces[1:-1, 2] = rise - first - cubic
        return pieces

    def state(self) -> dict[str, Any]:
        """Return it as plain data."""
        names = "knots", "values", "slopes", "cyclic"
        return dict(zip(names, (self.knots, self.values, self.slopes, self.cyclic), strict=True))


@dataclass(frozen=True, eq=False)
class Radial:
    """Thin-plate splines of several variables: sums of radial functions, and polynomials."""

    knots: Floats  # variables by knots
    weights: Floats  # a row for each knot, and then one for each polynomial

    @property
    def inputs(self) -> int:
        """The number of variables."""
        return len(self.knots)

    def times(self, matrix: Floats) -> Self:
        """Return some linear combinations of the functions."""
        return replace(self, weights=self.weights @ matrix)

    def __call__(self, x: Floats) -> Floats:
        """Return the functions at some points, with shape (columns, rows)."""
        count = self.knots.shape[1]
        out = self.weights[count:].T @ polynomials(x, self.knots)
        for at in chunks(x.shape[1], _CHUNK_CELLS // count):
            out[:, at] += self.weights[:count].T @ radial(self.knots, x[:, at])
        return out

    def sums(self, x: Floats) -> Floats:
        """Return the sum of each function over some points."""
        parts = (self(x[:, at]).sum(axis=1) for at in chunks(x.shape[1]))
        return sum(parts, np.zeros(self.weights.shape[1]))

    def state(self) -> dict[str, Any]:
        """Return it as plain data."""
        return {"knots": self.knots, "weights": self.weights}


Margin = Spline | Radial


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns of a smooth: all products of its margins' functions, then maybe combined."""

    margins: Sequence[Margin]
    combinations: Floats | None = None  # products by columns

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> "Basis":
        """Undo `state`."""
        margins = [
            Radial(each["knots"], each["weights"])
            if "weights" in each
            else Spline(each["knots"], each["values"], each["slopes"], each["cyclic"])
            for each in state["margins"]
        ]
        return cls(margins, state["combinations"])

    def state(self) -> dict[str, Any]:
        """Return it as plain data."""
        margins = [margin.state() for margin in self.margins]
        return {"margins": margins, "combinations": self.combinations}

    @property
    def ranges(self) -> Floats:
        """The least and the greatest knot of each variable."""
        knots = [row for margin in self.margins for row in np.atleast_2d(margin.knots)]
        return np.array([(each.min(), each.max()) for each in knots])

    def inputs_of(self, x: Floats) -> list[Floats]:
        """Cut points of shape (variables, rows) into those of each margin."""
        return [x] if len(self.margins) == 1 else list(x[:, None])

    def __call__(self, x: Floats) -> Floats:
        """Return the columns at some points, with shape (columns, rows)."""
        each = [margin(own) for margin, own in zip(self.margins, self.inputs_of(x), strict=True)]
        products = reduce(_crossed, each)
        return products if self.combinations is None else self.combinations.T @ products

    def sums(self, x: Floats) -> Floats:
        """Return the sum of each column over some points."""
        if len(self.margins) == 1 and self.combinations is None:
            return self.margins[0].sums(x)
        parts = (self(x[:, at]).sum(axis=1) for at in chunks(x.shape[1]))
        return sum(parts, self(x[:, :0]).sum(axis=1))


def chunks(n: int, size: int = _CHUNK_ROWS) -> Iterator[slice]:
    """Cut n rows into ranges."""
    return (slice(start, min(start + size, n)) for start in range(0, n, size))


def penalty_order(variables: int) -> int:
    """Return the order of a thin plate's penalty: the least m with 2m > d + 1."""
    return (variables + 3) // 2


def radial(knots: Floats, x: Floats) -> Floats:
    """Return r³ or r² log r, of the distance r from each knot to each point."""
    squares = sum((own[:, None] - each) ** 2 for own, each in zip(knots, x, strict=True))
    if len(knots) % 2:
        return squares * np.sqrt(squares)
    return squares * np.log(np.maximum(squares, 1e-300))


def polynomials(x: Floats, knots: Floats) -> Floats:
    """Return those that a thin plate does not penalize, standardized as the knots are."""
    standard = (x - knots.mean(axis=1)[:, None]) / knots.std(axis=1)[:, None]
    return np.array(
        [
            standard[list(which)].prod(axis=0)
            for degree in range(penalty_order(len(x)))
            for which in combinations_with_replacement(range(len(x)), degree)
        ]
    )


def _crossed(slow: Floats, fast: Floats) -> Floats:
    return (slow[:, None] * fast).reshape(len(slow) * len(fast), -1)
