"""A tall matrix that exists one block of rows at a time, and its products.

A block is stored transposed, one variable to a row, so that each column of the data is copied
with one contiguous write. The response is the last column.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from scipy import sparse

from regress.linalg.arrays import Floats, Ints

BLOCK_CELLS = 600_000  # a block stays in the processor's cache
FEWEST_BLOCK_ROWS = 6_000  # and each column's copy is long enough to repay its call
_SAMPLE_ROWS = 1024

T = TypeVar("T")
Blocks = Iterable[tuple[slice, Floats]]


class Split(NamedTuple):
    """How a matrix divides into dense columns and wide terms.

    In each row a wide term is nonzero in one *slot* only: that of the row's factor levels.
    """

    dense_at: Ints  # the positions of the dense columns
    coding: sparse.csr_array  # slots by columns: the contrasts


class Matrix(Protocol):
    """The rows of [X, y] that one process holds."""

    n: int
    width: int
    intercept: bool
    weights: Floats | None
    split: Split | None

    def fill(self, out: Floats, rows: slice, shift: Floats | None, dense_only: bool) -> None:
        """Write some rows less `shift` into `out`: all columns, or the dense ones of `split`."""

    def slots(self, rows: slice) -> tuple[Ints, Floats]:
        """Return the slot and the value of each wide term, both of shape (terms, rows)."""


class Source(Protocol):
    """All the rows of a problem, wherever they are held."""

    def fold(self, task: Callable[[Matrix], T], merge: Callable[[T, T], T]) -> T:
        """Run `task` on each part of the rows, and merge the results."""


def centred_blocks(matrix: Matrix, dense_only: bool = False) -> tuple[Floats, Blocks]:
    """Return a shift near the column means, and the weighted blocks less that shift.

    An intercept absorbs the shift exactly. It keeps a large origin (a year, a timestamp) from
    swamping the digits that vary.
    """
    shift = np.zeros(matrix.width)
    if matrix.intercept and matrix.n:
        rows = slice(0, matrix.n, matrix.n // _SAMPLE_ROWS + 1)
        at = slice(None) if matrix.split is None else matrix.split.dense_at
        sample = np.empty((len(shift[at]), len(range(matrix.n)[rows])))
        matrix.fill(sample, rows, None, dense_only=True)
        weights = sample[0] if matrix.weights is None else matrix.weights[rows]
        sums = sample @ weights
        shift[at] = sums / (sums[0] or 1)
        shift[0] = 0
        if rows.step == 1 and matrix.split is None and matrix.weights is None:
            sample -= shift[:, None]  # the sample is all there is
            return shift, [(rows, sample)]
    return shift, blocks(matrix, shift, weighted=True, dense_only=dense_only)


def blocks(
    matrix: Matrix,
    shift: Floats,
    *,
    weighted: bool = False,
    dense_only: bool = False,
    fewest_rows: int = 0,
) -> Iterator[tuple[slice, Floats]]:
    """Yield shifted blocks of shape (columns, rows). Each overwrites the one before."""
    if dense_only and matrix.split is not None:
        shift = shift[matrix.split.dense_at]
    height = max(FEWEST_BLOCK_ROWS, fewest_rows, BLOCK_CELLS // len(shift))
    buffer = np.empty(len(shift) * min(height, matrix.n))
    for start in range(0, matrix.n, height):
        rows = slice(start, min(start + height, matrix.n))
        block = buffer[: len(shift) * (rows.stop - start)].reshape(len(shift), -1)
        matrix.fill(block, rows, shift, dense_only)
        if weighted and matrix.weights is not None:
            block *= np.sqrt(matrix.weights[rows])
        yield rows, block


def indicator(slots: Ints, values: Floats, width: int) -> sparse.csr_array:
    """Return the wide terms of a block as a sparse matrix of rows by slots."""
    terms, rows = slots.shape
    starts = np.arange(0, terms * rows + 1, terms, dtype=slots.dtype)
    return sparse.csr_array((values.T.ravel(), slots.T.ravel(), starts), shape=(rows, width))


def products(
    matrix: Matrix, shift: Floats, right: Floats, *, weighted: bool = False
) -> Iterator[tuple[slice, Floats]]:
    """Yield the shifted matrix times `right`, transposed, a block of rows at a time."""
    if matrix.split is None:
        for rows, block in blocks(matrix, shift, weighted=weighted):
            yield rows, right.T @ block
        return
    dense_part, by_slot = right[matrix.split.dense_at].T, matrix.split.coding @ right
    if matrix.intercept:
        dense_part[..., 0] -= _wide_shift(matrix.split, shift) @ right
    step = max(256, BLOCK_CELLS // right[0].size)  # the product can be far wider than a block
    for rows, block in blocks(matrix, shift, dense_only=True):
        for start in range(0, block.shape[1], step):
            part = slice(rows.start + start, min(rows.start + start + step, rows.stop))
            product = (indicator(*matrix.slots(part), len(by_slot)) @ by_slot).T
            product += dense_part @ block[:, start : start + step]
            if weighted and matrix.weights is not None:
                product *= np.sqrt(matrix.weights[part])
            yield part, product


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


def transposed_products(
    matrix: Matrix, shift: Floats, extra: Callable[[slice], Floats]
) -> Iterator[tuple[slice, Floats, Floats]]:
    """For each block, yield `extra`'s columns and the weighted matrix's products with them."""
    for rows, block in blocks(matrix, shift, dense_only=True):
        columns = extra(rows)
        right = (columns if matrix.weights is None else columns * np.sqrt(matrix.weights[rows])).T
        product = block @ right
        if matrix.split is not None:
            at, coding = matrix.split
            whole = coding.T @ (indicator(*matrix.slots(rows), coding.shape[0]).T @ right)
            whole[at] = product
            product = whole - np.outer(_wide_shift(matrix.split, shift), whole[0])
        yield rows, columns, product


def group_sums(matrix: Matrix, shift: Floats, scale: Floats, codes: Ints, count: int) -> Floats:
    """Return the sums of the shifted rows times `scale` within groups, as columns by groups."""
    split = matrix.split
    dense = np.zeros((matrix.width if split is None else len(split.dense_at), count))
    by_slot = np.zeros(0 if split is None else split.coding.shape[0] * count)
    for rows, block in blocks(matrix, shift, dense_only=True, fewest_rows=count):
        block *= scale[rows]
        for total, column in zip(dense, block, strict=True):
            total += np.bincount(codes[rows], column, count)
        for slot, value in zip(*matrix.slots(rows), strict=True) if split else ():
            np.add.at(by_slot, slot.astype(np.intp) * count + codes[rows], value * scale[rows])
    if split is None:
        return dense
    sums = split.coding.T @ by_slot.reshape(split.coding.shape[0], count)
    sums[split.dense_at] = dense
    return sums - np.outer(_wide_shift(split, shift), sums[0])


def _wide_shift(split: Split, shift: Floats) -> Floats:
    """Slots are never shifted, but a shift learned on fewer rows may cover their columns too."""
    wide = shift.copy()
    wide[split.dense_at] = 0
    return wide
