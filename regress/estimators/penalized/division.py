"""Make the sets of training rows of a design: all its rows, or all but each fold's."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from regress.design.build import Design
from regress.design.folds import Splitter
from regress.errors import DataError
from regress.estimators.penalized.newton import Piece
from regress.estimators.penalized.penalty import Moments, Penalty
from regress.estimators.penalized.rows import (
    Products,
    Streamed,
    fold_products,
    held_piece,
    whole_products,
)
from regress.estimators.penalized.sets import Narrow, Sets, Wide
from regress.linalg.arrays import Floats


class Division:
    """The label of the set of all the rows is None."""

    def __init__(self, design: Design, penalty: Penalty, is_gaussian: bool) -> None:
        self._sample, self._layout = design.sample, design.spec.layout.with_intercept
        self._penalty, self._is_gaussian, held = penalty, is_gaussian, design.sample.held
        self.is_wide = held is not None and held.n < len(self._layout.names) - 1

    @cached_property
    def whole(self) -> Sets:
        """All the rows, which judge themselves."""
        if self.is_wide:
            weights = self._held[0].weights[None]
            return self._wide(weights, weights, [None])
        products = whole_products(self._layout, self._sample)
        return self._narrow(products, products, [None], None)

    def folds(self, splitter: Splitter, and_whole: bool) -> Sets:
        """Return the rows without each fold, and last, if wanted, without an empty one."""
        if self.is_wide:
            codes, every = splitter.split(self._sample.rows("this"))
            weights = self._held[0].weights
            present = np.unique(codes[weights > 0])
            labels = _several([every[code] for code in present]) + [None] * and_whole
            judging = weights * (codes == np.append(present, -1)[: len(labels), None])
            return self._wide(weights - judging, judging, labels)
        found, own = fold_products(self._layout, self._sample, splitter)
        if "whole" not in vars(self):  # then this pass serves for both
            products = Products(own.grams.sum(axis=0, keepdims=True), own.shift)
            self.whole = self._narrow(products, products, [None], None)
        grams = own.about(shift := self.whole.moments.shift)
        own = Products(np.concatenate([grams, 0 * grams[: int(and_whole)]]), shift)
        return self._narrow(own.others(), own, _several(found) + [None] * and_whole, splitter)

    def _narrow(
        self,
        training: Products,
        judging: Products,
        labels: list[Hashable],
        splitter: Splitter | None,
    ) -> Sets:
        streamed = Streamed(
            self._layout, self._sample, self._penalty.shift(training.moments), splitter
        )
        return Narrow(training, judging, labels, streamed)

    @cached_property
    def _held(self) -> tuple[Piece, Floats]:
        return held_piece(self._layout, self._sample.rows("this"))

    def _wide(self, weights: Floats, judging: Floats, labels: list[Hashable]) -> Sets:
        piece, shift = self._held
        moments = Moments.of(piece.columns, weights, shift)
        columns = piece.columns if self._penalty.intercept else piece.columns + shift[:, None]
        y = piece.y - self._penalty.shift(moments)[-1] * self._is_gaussian
        return Wide(Piece(columns[:-1], y, piece.offset, weights), judging, moments, labels)


def _several(labels: Sequence[Hashable]) -> list[Hashable]:
    if len(labels) < 2:
        raise DataError("at least two folds must have rows of positive weight.")
    return list(labels)
