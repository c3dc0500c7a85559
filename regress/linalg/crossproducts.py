"""The cross-products of [X, y], summed over row blocks."""

from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, gram_of
from regress.linalg.blocks import Block, Matrix, Split, blocks, central_shift, root_weights


class CrossProducts(NamedTuple):
    """The weighted cross-products of some rows of [X, y] - shift."""

    gram: Floats
    shift: Floats

    def about(self, shift: Floats) -> Floats:
        """Return the cross-products about another shift. The first column is the intercept."""
        move = self.shift - shift
        half = np.outer(move, self.gram[0] + self.gram[0, 0] * move / 2)
        return self.gram + half + half.T

    def merge(self, other: "CrossProducts") -> "CrossProducts":
        """Return those of two sets of rows together, about the shift of the heavier."""
        first, second = (other, self) if self.gram[0, 0] < other.gram[0, 0] else (self, other)
        with np.errstate(over="ignore", invalid="ignore"):
            return CrossProducts(first.gram + second.about(first.shift), first.shift)


class GramSum:
    """Adds up the cross-products of blocks. Wide terms are summed by slot, and coded last."""

    def __init__(self, split: Split | None, shift: Floats) -> None:
        self._split, self._shift = split, shift
        width = len(shift) if split is None else len(split.dense_at)
        self._dense = np.zeros((width, width))
        if split is not None:
            slots = split.coding.shape[0]
            self._mixed = np.zeros((slots, width))
            self._pairs = np.zeros(slots * slots)  # one half; the transpose is the other

    def add(self, block: Block) -> None:
        """Add a block whose rows are already weighted."""
        self._dense += gram_of(block.dense)
        if block.slots is None or block.values is None:
            return
        slots, values, count = block.slots, block.values, len(self._mixed)
        self._mixed += block.indicator(count).T @ block.dense.T
        for i, (slot, value) in enumerate(zip(slots, values, strict=True)):
            self._pairs[:: count + 1] += np.bincount(slot, value * value, count) / 2
            for j in range(i):
                np.add.at(self._pairs, slots[j].astype(np.intp) * count + slot, value * values[j])

    def total(self) -> CrossProducts:
        """Return the sum."""
        if self._split is None:
            return CrossProducts(self._dense, self._shift)
        (at, coding), count = self._split, len(self._mixed)
        half = coding.T @ (coding.T @ self._pairs.reshape(count, count)).T
        half[:, at] += coding.T @ self._mixed
        half[np.ix_(at, at)] += self._dense / 2
        return CrossProducts(half + half.T, self._shift - self._split.wide_shift(self._shift))


def cross_products(matrix: Matrix) -> CrossProducts:
    """Return the cross-products of one process's rows, about a shift of their own."""
    shift = central_shift(matrix)
    total = GramSum(matrix.split, shift)
    with np.errstate(over="ignore", invalid="ignore"):  # the caller turns to QR on overflow
        for block in blocks(matrix, shift):
            total.add(block.scaled(root_weights(matrix, block.rows)))
        return total.total()
