"""The rows of a penalized fit, whole or in folds: as cross-products, or in pieces for a pass."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from regress.design.folds import Splitter
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import MatrixSource, Sample
from regress.errors import DataError
from regress.estimators.penalized.newton import Piece
from regress.estimators.penalized.penalty import Moments
from regress.linalg.arrays import Floats
from regress.linalg.blocks import blocks, central_shift, root_weights
from regress.linalg.crossproducts import CrossProducts, GramSum, cross_products

MOST_CELLS = 300_000_000  # in the cross-products of all the folds


class Products(NamedTuple):
    """The cross-products of [1, X, y] - shift for some sets of rows."""

    grams: Floats
    shift: Floats

    @property
    def weights(self) -> Floats:
        """The total weight of each set."""
        return self.grams[:, 0, 0]

    @property
    def moments(self) -> Moments:
        """The means of the columns, and of their squares."""
        weights = np.maximum(self.weights, 1e-300)[:, None]
        return Moments(
            self.grams[:, 0] / weights, self.grams.diagonal(0, 1, 2) / weights, self.shift
        )

    def about(self, shift: Floats) -> Floats:
        """Return the cross-products about another shift."""
        if (shift == self.shift).all():
            return self.grams
        return np.array([CrossProducts(gram, self.shift).about(shift) for gram in self.grams])

    def others(self) -> "Products":
        """Return for each set those of all the others, by sums: a difference would lose digits."""
        others = np.zeros_like(self.grams)
        np.cumsum(self.grams[:-1], axis=0, out=others[1:])
        others[-2::-1] += np.cumsum(self.grams[:0:-1], axis=0)
        return Products(others, self.shift)


def whole_products(layout: Layout, sample: Sample) -> Products:
    """Return the cross-products of all the rows, as one set."""
    gram, shift = MatrixSource(layout, sample).fold(cross_products, CrossProducts.merge)
    return Products(gram[None], shift)


def fold_products(
    layout: Layout, sample: Sample, splitter: Splitter
) -> tuple[Sequence[Hashable], Products]:
    """Return the folds that have any weight, and the cross-products of each, from one pass."""
    found = sample.fold(
        partial(_by_fold, layout, splitter), _merge, splitter.columns, threads=False
    )
    found = {label: each for label, each in found.items() if each.gram[0, 0] > 0}
    shift = max(found.values(), key=lambda each: each.gram[0, 0]).shift
    grams = [each.gram if each.shift is shift else each.about(shift) for each in found.values()]
    return list(found), Products(np.array(grams), shift)


def held_piece(layout: Layout, rows: Rows) -> tuple[Piece, Floats]:
    """Return all the rows in one piece, and its shift."""
    matrix = rows.matrix(layout)
    columns = np.empty((matrix.width, rows.n))
    matrix.fill(columns, slice(None), None, dense_only=False)
    weights = np.ones(rows.n) if rows.weights is None else rows.weights
    shift = columns @ (weights / weights.sum())
    shift[0] = 0
    columns -= shift[:, None]
    return Piece(columns, rows.y, rows.offset, weights), shift


class Streamed(NamedTuple):
    """Passes over a sample: over all its rows, or those in or out of one fold."""

    layout: Layout
    sample: Sample
    shift: Floats
    splitter: Splitter | None = None
    label: Hashable = None
    inside: bool = False

    def __call__(self, task: Callable[[Piece], Floats]) -> Floats:
        own = partial(
            _over_pieces, self.layout, self.shift, self.splitter, self.label, self.inside, task
        )
        if self.splitter is None:
            return self.sample.fold(own, add)
        return self.sample.fold(own, add, self.splitter.columns, threads=False)


def _over_pieces(
    layout: Layout,
    shift: Floats,
    splitter: Splitter | None,
    label: Hashable,
    inside: bool,
    task: Callable[[Piece], Floats],
    rows: Rows,
) -> Floats:
    weights = np.ones(rows.n) if rows.weights is None else rows.weights
    if splitter is not None:
        codes, labels = splitter.split(rows)
        within = codes == (labels.index(label) if label in labels else -1)
        if inside:
            rows, weights = rows.take(np.flatnonzero(within)), weights[within]
        else:
            weights = weights * ~within
    whole = Piece(np.empty((0, rows.n)), rows.y, rows.offset, weights)
    total = None
    for block in blocks(rows.matrix(layout), shift, dense=True):
        found = task(whole.take(block.rows)._replace(columns=block.dense[:-1]))
        total = found if total is None else total + found
    return task(whole._replace(columns=np.empty((len(shift) - 1, 0)))) if total is None else total


def _by_fold(layout: Layout, splitter: Splitter, rows: Rows) -> dict[Hashable, CrossProducts]:
    matrix, (codes, labels) = rows.matrix(layout), splitter.split(rows)
    _refuse_too_many(len(labels), matrix.width)
    shift = central_shift(matrix)
    sums = [GramSum(matrix.split, shift) for _ in labels]
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(matrix, shift):
            own = codes[block.rows].astype(np.min_scalar_type(len(labels)))  # for a radix sort
            order = np.argsort(own, kind="stable")
            scaled = block.scaled(root_weights(matrix, block.rows))
            ends = np.bincount(own, minlength=len(labels)).cumsum().tolist()
            for total, start, stop in zip(sums, [0, *ends], ends, strict=False):
                if stop > start:
                    total.add(scaled.take(order[start:stop]))
        return {label: total.total() for label, total in zip(labels, sums, strict=True)}


def _merge(
    first: dict[Hashable, CrossProducts], second: dict[Hashable, CrossProducts]
) -> dict[Hashable, CrossProducts]:
    merged = first | second | {key: first[key].merge(second[key]) for key in first if key in second}
    _refuse_too_many(len(merged), max((len(each.shift) for each in merged.values()), default=0))
    return merged


def _refuse_too_many(folds: int, width: int) -> None:
    if folds * width**2 > MOST_CELLS:
        raise DataError(
            f"{folds:,} folds of {width - 1:,} columns are too many: their cross-products can "
            f"have at most {MOST_CELLS:,} entries. Use fewer folds."
        )
