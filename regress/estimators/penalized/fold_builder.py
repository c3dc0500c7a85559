"""Make the sets of training rows of a design: all its rows, or all but each fold's."""

from collections.abc import Hashable, Sequence
from functools import cached_property, partial

import numpy as np

from regress.design.build import Design
from regress.design.folds import Splitter
from regress.errors import DataError
from regress.estimators.penalized.blocks import DenseBlock, whole_block
from regress.estimators.penalized.penalty import Moments, Penalty
from regress.estimators.penalized.products import Products, fold_products, whole_products
from regress.estimators.penalized.sets import Source, TallSets, TrainingSets, WideSets
from regress.linalg.arrays import Floats


class FoldBuilder:
    """Makes training sets. The label of the set of all the rows is None."""

    def __init__(self, design: Design, penalty: Penalty, is_least_squares: bool) -> None:
        self._sample, self._layout = design.sample, design.spec.layout.with_intercept
        self._penalty, self._is_least_squares = penalty, is_least_squares
        rows = design.sample.in_memory
        self.is_wide = rows is not None and rows.n < len(self._layout.names) - 1

    @cached_property
    def whole(self) -> TrainingSets:
        """All the rows, which are their own test rows."""
        if self.is_wide:
            weights = self._block[0].weights[None]
            return self._wide(weights, weights, [None])
        products = whole_products(self._layout, self._sample)
        return self._tall(products, products, [None], None)

    def folds(self, splitter: Splitter, and_whole: bool) -> TrainingSets:
        """Return the rows without each fold, and last, if wanted, without an empty one."""
        if self.is_wide:
            codes, every = splitter.split(self._sample.rows("this"))
            weights = self._block[0].weights
            present = np.unique(codes[weights > 0])
            labels = _several([every[code] for code in present]) + [None] * and_whole
            testing = weights * (codes == np.append(present, -1)[: len(labels), None])
            return self._wide(weights - testing, testing, labels)
        found, own = fold_products(self._layout, self._sample, splitter)
        if "whole" not in vars(self):  # then this pass serves for both
            products = own.combined(partial(np.sum, axis=0, keepdims=True))
            self.whole = self._tall(products, products, [None], None)
        own = own.about(self.whole.moments.shift)
        if and_whole:
            own = own.combined(lambda each: np.concatenate([each, 0 * each[:1]]))
        labels = _several(found) + [None] * and_whole
        return self._tall(own.combined(_others), own, labels, splitter)

    def _tall(
        self,
        training: Products,
        testing: Products,
        labels: list[Hashable],
        splitter: Splitter | None,
    ) -> TrainingSets:
        source = Source(self._layout, self._sample, self._penalty.shift(training.moments), splitter)
        return TallSets(training, testing, labels, source)

    @cached_property
    def _block(self) -> tuple[DenseBlock, Floats]:
        return whole_block(self._layout, self._sample.rows("this"))

    def _wide(self, weights: Floats, testing: Floats, labels: list[Hashable]) -> TrainingSets:
        block, shift = self._block
        moments = Moments.of(block.columns, weights, shift)
        columns = block.columns if self._penalty.intercept else block.columns + shift[:, None]
        y = block.y - self._penalty.shift(moments)[-1] * self._is_least_squares
        return WideSets(
            DenseBlock(columns[:-1], y, block.offset, weights), testing, moments, labels
        )


def _others(parts: Floats) -> Floats:
    """Return for each part the sum of all the others. A difference would lose digits."""
    others = np.zeros_like(parts)
    np.cumsum(parts[:-1], axis=0, out=others[1:])
    others[-2::-1] += np.cumsum(parts[:0:-1], axis=0)
    return others


def _several(labels: Sequence[Hashable]) -> list[Hashable]:
    if len(labels) < 2:
        raise DataError("at least two folds must have rows of positive weight.")
    return list(labels)
