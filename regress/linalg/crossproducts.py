"""The cross-products of [X, y], summed over row blocks."""

from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import Floats
from regress.linalg.blocks import Matrix, Split, blocks, indicator, typical_row


class CrossProducts(NamedTuple):
    """The weighted cross-products of some rows of [X, y] - shift."""

    gram: Floats
    shift: Floats


def cross_products(matrix: Matrix, shift: Floats | None = None) -> CrossProducts:
    """Return the cross-products of one process's rows, by default about a shift of their own."""
    shift = typical_row(matrix) if shift is None else shift
    with np.errstate(over="ignore", invalid="ignore"):  # the caller turns to QR on overflow
        if matrix.split is not None:
            return CrossProducts(_by_slots(matrix, matrix.split, shift), shift)
        gram = np.zeros((matrix.width, matrix.width))
        for _, block in blocks(matrix, shift, weighted=True):
            gram += block @ block.T
    return CrossProducts(gram, shift)


def merge_cross_products(first: CrossProducts, second: CrossProducts) -> CrossProducts:
    """Return the cross-products of two sets of rows together, about the shift of the heavier."""
    if first.gram[0, 0] < second.gram[0, 0]:
        first, second = second, first
    move = second.shift - first.shift
    with np.errstate(over="ignore", invalid="ignore"):
        half = np.outer(move, second.gram[0] + second.gram[0, 0] * move / 2)
        return CrossProducts(first.gram + second.gram + half + half.T, first.shift)


def _by_slots(matrix: Matrix, split: Split, shift: Floats) -> Floats:
    """Sum within the slots of the wide terms, and apply their contrasts to the small result."""
    at, coding = split
    count = coding.shape[0]
    dense, mixed = np.zeros((len(at), len(at))), np.zeros((count, len(at)))
    pairs = np.zeros(count * count)  # one half; the transpose is the other
    for rows, block in blocks(matrix, shift, weighted=True, dense_only=True):
        slots, values = matrix.slots(rows)
        if matrix.weights is not None:
            values *= np.sqrt(matrix.weights[rows])
        dense += block @ block.T
        mixed += indicator(slots, values, count).T @ block.T
        for i, (slot, value) in enumerate(zip(slots, values, strict=True)):
            pairs[:: count + 1] += np.bincount(slot, value * value, count) / 2
            for j in range(i):
                np.add.at(pairs, slots[j].astype(np.intp) * count + slot, value * values[j])
    half = coding.T @ (coding.T @ pairs.reshape(count, count)).T
    half[:, at] += coding.T @ mixed
    half[np.ix_(at, at)] += dense / 2
    return half + half.T
