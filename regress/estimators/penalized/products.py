"""The cross-products of a penalized fit, whole or by fold, from one pass over the rows."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.design.folds import Splitter
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.errors import DataError
from regress.estimators.penalized.penalty import Moments
from regress.linalg.arrays import Floats
from regress.linalg.blocks import blocks, central_shift, root_weights
from regress.linalg.crossproducts import CrossProducts, GramSum, cross_products

MOST_CELLS = 300_000_000  # in the cross-products of all the folds


class Products(NamedTuple):
    """The cross-products of [1, X, y] - shift for some sets of rows."""

    grams: Floats
    shift: Floats
    # The largest diagonals about any shift so far. A move to another shift leaves their rounding
    # behind, even in a column that is zero in all of a set's rows.
    peaks: Floats

    @classmethod
    def of(cls, products: CrossProducts) -> "Products":
        """Return those of one set."""
        return cls(products.gram[None], products.shift, products.gram.diagonal()[None])

    @property
    def weights(self) -> Floats:
        """The total weight of each set."""
        return self.grams[:, 0, 0]

    @property
    def moments(self) -> Moments:
        """The means of the columns, and of their squares."""
        weights = np.maximum(self.weights, 1e-300)[:, None]
        means, squares = self.grams[:, 0] / weights, self.grams.diagonal(0, 1, 2) / weights
        return Moments(means, squares, self.shift, np.maximum(self.peaks / weights, squares))

    def about(self, shift: Floats) -> "Products":
        """Return the cross-products about another shift."""
        if (shift == self.shift).all():
            return self
        with np.errstate(over="ignore", invalid="ignore"):
            grams = np.array([CrossProducts(gram, self.shift).about(shift) for gram in self.grams])
        return Products(grams, shift, np.maximum(self.peaks, grams.diagonal(0, 1, 2)))

    def merge(self, other: "Products") -> "Products":
        """Add those of more rows of the same sets, about the shift of the heavier."""
        first, second = (other, self) if self.weights.sum() < other.weights.sum() else (self, other)
        second = second.about(first.shift)
        with np.errstate(over="ignore", invalid="ignore"):
            return Products(first.grams + second.grams, first.shift, first.peaks + second.peaks)

    def combined(self, sums: Callable[[Floats], Floats]) -> "Products":
        """Return those of other sets, which a function adds up from these along the first axis."""
        return Products(sums(self.grams), self.shift, sums(self.peaks))


def whole_products(layout: Layout, sample: Sample) -> Products:
    """Return the cross-products of all the rows, as one set."""
    return sample.reduce(partial(_of_rows, layout), Products.merge)


def fold_products(
    layout: Layout, sample: Sample, splitter: Splitter
) -> tuple[Sequence[Hashable], Products]:
    """Return the folds that have any weight, and the cross-products of each, from one pass."""
    found = sample.reduce(
        partial(_by_fold, layout, splitter), _merge, splitter.columns, threads=False
    )
    found = {label: each for label, each in found.items() if each.weights[0] > 0}
    shift = max(found.values(), key=lambda each: each.weights[0]).shift
    grams, _, peaks = zip(*(each.about(shift) for each in found.values()), strict=True)
    return list(found), Products(np.concatenate(grams), shift, np.concatenate(peaks))


def _of_rows(layout: Layout, rows: Rows) -> Products:
    return Products.of(cross_products(rows.matrix(layout)))


def _by_fold(layout: Layout, splitter: Splitter, rows: Rows) -> dict[Hashable, Products]:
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
        return {
            label: Products.of(total.total()) for label, total in zip(labels, sums, strict=True)
        }


def _merge(
    first: dict[Hashable, Products], second: dict[Hashable, Products]
) -> dict[Hashable, Products]:
    merged = first | second | {key: first[key].merge(second[key]) for key in first if key in second}
    _refuse_too_many(len(merged), max((len(each.shift) for each in merged.values()), default=0))
    return merged


def _refuse_too_many(folds: int, width: int) -> None:
    if folds * width**2 > MOST_CELLS:
        raise DataError(
            f"{folds:,} folds of {width - 1:,} columns are too many: their cross-products can "
            f"have at most {MOST_CELLS:,} entries. Use fewer folds."
        )
