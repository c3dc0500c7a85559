"""A tall matrix that exists one block of rows at a time, and its products.

A block is stored transposed, one variable to a row, so that each column of the data is copied
with one contiguous write. The response is the last column.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, Ints

BLOCK_CELLS = 600_000  # a block stays in the processor's cache
FEWEST_BLOCK_ROWS = 6_000  # and each column's copy is long enough to repay its call
KEPT_CELLS = 250_000  # a matrix up to this size is made once, and kept
_SAMPLE_ROWS = 1024

T = TypeVar("T")


class Split(NamedTuple):
    """How a matrix divides into dense columns and wide terms.

    In each row a wide term is nonzero in one *slot* only: that of the row's factor levels.
    """

    dense_at: Ints  # the positions of the dense columns
    coding: sparse.csr_array  # slots by columns: the contrasts

    def wide_shift(self, shift: Floats) -> Floats:
        """Slots are never shifted, but a shift learned on fewer rows may cover their columns."""
        wide = shift.copy()
        wide[self.dense_at] = 0
        return wide


class Block(NamedTuple):
    """Some rows of [X, y] - shift. A block that is kept is read-only."""

    rows: slice
    dense: Floats  # columns by rows
    slots: Ints | None = None  # wide terms by rows
    values: Floats | None = None  # of each wide term, in its slot

    def scaled(self, scale: Floats | None) -> "Block":
        """Multiply each row by a number, in place unless the block is kept."""
        if scale is None:
            return self
        dense = np.multiply(
            self.dense, scale, out=self.dense if self.dense.flags.writeable else None
        )
        return Block(
            self.rows, dense, self.slots, None if self.values is None else self.values * scale
        )

    def take(self, at: Ints) -> "Block":
        """Return a copy of some of the rows, which no longer knows where they are."""
        parts: list[Any] = [None if each is None else each.take(at, axis=1) for each in self[1:]]
        return Block(slice(0), *parts)

    def indicator(self, width: int) -> sparse.csr_array:
        """Return the wide terms as a sparse matrix of rows by slots."""
        assert self.slots is not None
        assert self.values is not None
        terms, rows = self.slots.shape
        starts = np.arange(0, terms * rows + 1, terms, dtype=self.slots.dtype)
        entries = self.values.T.ravel(), self.slots.T.ravel(), starts
        return sparse.csr_array(entries, shape=(rows, width))

    def times(self, right: "Multiplier") -> Floats:
        """Return the block times a vector, or times a matrix and transposed."""
        product = np.dot(right.dense, self.dense)
        if right.by_slot is None or self.slots is None or self.values is None:
            return product
        if product.ndim > 1:
            product += (self.indicator(len(right.by_slot)) @ right.by_slot).T
        else:
            for slot, value in zip(self.slots, self.values, strict=True):
                product += right.by_slot.take(slot) * value
        return product


class Matrix(Protocol):
    """The rows of [X, y] that one process holds."""

    n: int
    width: int
    intercept: bool
    weights: Floats | None
    split: Split | None
    kept: dict[bytes, Block]  # a small matrix as one block, by its shift

    def fill(self, out: Floats, rows: slice, shift: Floats | None, dense_only: bool) -> None:
        """Write some rows less `shift` into `out`: all columns, or the dense ones of `split`."""

    def slots(self, rows: slice) -> tuple[Ints, Floats]:
        """Return the slot and the value of each wide term, both of shape (terms, rows)."""


class Source(Protocol):
    """All the rows of a problem, wherever they are held."""

    def reduce(self, task: Callable[[Matrix], T], merge: Callable[[T, T], T]) -> T:
        """Run `task` on each part of the rows, and merge the results."""


class Multiplier(NamedTuple):
    """A vector or a matrix with a row for each column of [X, y], ready to multiply blocks."""

    dense: Floats  # transposed
    by_slot: Floats | None = None

    @classmethod
    def of(cls, split: Split | None, shift: Floats, right: Floats) -> "Multiplier":
        """Prepare `right` for the blocks of a matrix."""
        if split is None:
            return cls(right.T)
        dense = right[split.dense_at].T
        dense[..., 0] -= split.wide_shift(shift) @ right  # only with an intercept is there a shift
        return cls(dense, split.coding @ right)


def central_shift(matrix: Matrix) -> Floats:
    """Return a shift near the column means, or zero without an intercept.

    An intercept absorbs the shift exactly. It keeps a large origin (a year, a timestamp) from
    swamping the digits that vary.
    """
    shift = np.zeros(matrix.width)
    if matrix.intercept and matrix.n:
        rows = slice(0, matrix.n, matrix.n // _SAMPLE_ROWS + 1)
        at = slice(None) if matrix.split is None else matrix.split.dense_at
        sample = np.empty((len(shift[at]), len(range(matrix.n)[rows])))
        matrix.fill(sample, rows, None, dense_only=True)
        sums = np.dot(sample, sample[0] if matrix.weights is None else matrix.weights[rows])
        shift[at] = sums / (sums[0] or 1)
        shift[0] = 0
        if rows.step == 1 and matrix.split is None and sample.size <= KEPT_CELLS:
            sample -= shift[:, None]  # the sample is all there is
            _keep(matrix, shift, Block(slice(0, matrix.n), sample))
    return shift


def blocks(
    matrix: Matrix, shift: Floats, *, dense: bool = False, fewest_rows: int = 0, product: int = 1
) -> Iterable[Block]:
    """Return the unweighted blocks, each of which overwrites the one before.

    `dense` spells the wide terms out as columns. `product` is the number of columns that a block
    will be multiplied into, which with wide terms can be far more than it holds.
    """
    split = None if dense else matrix.split
    if split is matrix.split and matrix.n * matrix.width <= KEPT_CELLS:
        if (block := matrix.kept.get(shift.tobytes())) is not None:
            return (block,)
        return [_keep(matrix, shift, each) for each in _filled(matrix, shift, split, matrix.n)]
    width = matrix.width if split is None else len(split.dense_at)
    height = max(FEWEST_BLOCK_ROWS, fewest_rows, BLOCK_CELLS // width)
    if product > width:
        height = min(height, max(256, BLOCK_CELLS // product))
    return _filled(matrix, shift, split, height)


def root_weights(matrix: Matrix, rows: slice) -> Floats | None:
    """Return what the rows of a block are multiplied by in a weighted fit."""
    return None if matrix.weights is None else np.sqrt(matrix.weights[rows])


def products(
    matrix: Matrix, shift: Floats, right: Floats, *, weighted: bool = False
) -> Iterator[tuple[slice, Floats]]:
    """Yield the shifted matrix times `right`, transposed, a block of rows at a time."""
    multiplier = Multiplier.of(matrix.split, shift, right)
    for block in blocks(matrix, shift, product=right[0].size):
        product = block.times(multiplier)
        if weighted and matrix.weights is not None:
            product *= np.sqrt(matrix.weights[block.rows])
        yield block.rows, product


def times(matrix: Matrix, shift: Floats, right: Floats, *, weighted: bool = False) -> Floats:
    """Return the shifted matrix times a vector, or times the columns of `right`."""
    out = np.empty((*right.shape[1:], matrix.n))
    for rows, product in products(matrix, shift, right, weighted=weighted):
        out[..., rows] = product
    return out.T


def weighted_length(matrix: Matrix, shift: Floats, vector: Floats) -> float:
    """Return the weighted length of the shifted matrix times a vector."""
    parts = products(matrix, shift, vector, weighted=True)
    return float(np.sqrt(sum(product @ product for _, product in parts)))


def transposed_product(split: Split | None, shift: Floats, block: Block, right: Floats) -> Floats:
    """Return the sums of a block's rows, weighted by a vector or by each column of `right`."""
    product = np.dot(block.dense, right)
    if split is None:
        return product
    whole = split.coding.T @ (block.indicator(split.coding.shape[0]).T @ right)
    whole[split.dense_at] = product
    return whole - np.multiply.outer(split.wide_shift(shift), whole[0])


def column_sums(matrix: Matrix, shift: Floats, weights: Floats) -> Floats:
    """Return the sums of the shifted columns, with a weight, or several, for each row."""
    sums = np.zeros((matrix.width, *weights.shape[1:]))
    for block in blocks(matrix, shift):
        sums += transposed_product(matrix.split, shift, block, weights[block.rows])
    return sums


def _filled(matrix: Matrix, shift: Floats, split: Split | None, height: int) -> Iterator[Block]:
    shift = shift if split is None else shift[split.dense_at]
    buffer = np.empty(len(shift) * min(height, matrix.n))
    for start in range(0, matrix.n, max(height, 1)):
        rows = slice(start, min(start + height, matrix.n))
        dense = buffer[: len(shift) * (rows.stop - start)].reshape(len(shift), -1)
        matrix.fill(dense, rows, shift, dense_only=split is not None)
        yield Block(rows, dense) if split is None else Block(rows, dense, *matrix.slots(rows))


def _keep(matrix: Matrix, shift: Floats, block: Block) -> Block:
    block.dense.flags.writeable = False
    matrix.kept.clear()
    matrix.kept[shift.tobytes()] = block
    return block
