"""The cross-products of [X, y], summed over row blocks."""

from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, gram_of
from regress.linalg.blocks import Blocks, Matrix, Split, centred_blocks, indicator


class CrossProducts(NamedTuple):
    """The weighted cross-products of some rows of [X, y] - shift."""

    gram: Floats
    shift: Floats

    def about(self, shift: Floats) -> Floats:
        """Return the cross-products about another shift. The first column is the intercept."""
        move = self.shift - shift
        half = np.outer(move, self.gram[0] + self.gram[0, 0] * move / 2)
        return self.gram + half + half.T


def cross_products(matrix: Matrix) -> CrossProducts:
    """Return the cross-products of one process's rows, about a shift of their own."""
    shift, parts = centred_blocks(matrix, dense_only=True)
    with np.errstate(over="ignore", invalid="ignore"):  # the caller turns to QR on overflow
        if matrix.split is not None:
            return CrossProducts(_by_slots(matrix, matrix.split, parts), shift)
        gram = np.zeros((matrix.width, matrix.width))
        for _, block in parts:
            gram += gram_of(block)
    return CrossProducts(gram, shift)


def merge_cross_products(first: CrossProducts, second: CrossProducts) -> CrossProducts:
    """Return the cross-products of two sets of rows together, about the shift of the heavier."""
    if first.gram[0, 0] < second.gram[0, 0]:
        first, second = second, first
    with np.errstate(over="ignore", invalid="ignore"):
        return CrossProducts(first.gram + second.about(first.shift), first.shift)


def _by_slots(matrix: Matrix, split: Split, parts: Blocks) -> Floats:
    """Sum within the slots of the wide terms, and apply their contrasts to the small result."""
    at, coding = split
    count = coding.shape[0]
    dense, mixed = np.zeros((len(at), len(at))), np.zeros((count, len(at)))
    pairs = np.zeros(count * count)  # one half; the transpose is the other
    for rows, block in parts:
        slots, values = matrix.slots(rows)
        if matrix.weights is not None:
            values *= np.sqrt(matrix.weights[rows])
        dense += gram_of(block)
        mixed += indicator(slots, values, count).T @ block.T
        for i, (slot, value) in enumerate(zip(slots, values, strict=True)):
            pairs[:: count + 1] += np.bincount(slot, value * value, count) / 2
            for j in range(i):
                np.add.at(pairs, slots[j].astype(np.intp) * count + slot, value * values[j])
    half = coding.T @ (coding.T @ pairs.reshape(count, count)).T
    half[:, at] += coding.T @ mixed
    half[np.ix_(at, at)] += dense / 2
    return half + half.T
