"""LARS for the lasso (Efron, Hastie, Johnstone and Tibshirani 2004), for several problems in step.

While the same columns A are active, with the same signs, the solution is linear in the penalty t,
and so is the gradient of every column:

    b = fit - t slope,   where H_AA fit = right_A and H_AA slope = signs bounds_A
    right - Hb = base + t rate,   where rate = H slope

The next knot is the largest t at which a gradient reaches t bounds, or a coefficient reaches zero.
A column that enters or leaves changes the inverse of H_AA by a matrix of rank one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.quadratics import Quadratics

_LEAST_PIVOT = 1e-10  # a column with less that is its own depends on the active ones
_STEPS_PER_COLUMN = 10
_DELAYED = 16  # changes of rank one cost little more together than one does alone


class _Active:
    """The active columns of each problem, in slots, and the inverse of their products."""

    def __init__(self, matrices: Quadratics, count: int, width: int) -> None:
        size = matrices.most_rank + 1
        self._matrices, self.all, self.top = matrices, np.arange(count), 1
        self._inverse = np.zeros((count, size, size))
        self._updates, self._shared = np.zeros((2, count, _DELAYED, size))
        self._delayed = 0
        self._starts, self._shape = self.all[:, None] * width, (count, width)
        self.slots, self._empty = np.zeros((count, size), np.intp), np.ones((count, size), bool)

    def change(
        self, column: Ints, adding: Bools, slot: Ints, dropping: Bools
    ) -> tuple[Ints, Bools]:
        """Add a `column` or drop a `slot`. Return the slots changed, and who could add."""
        every, slot = self.all, np.where(dropping, slot, self._empty.argmax(axis=1))
        self.top = top = max(self.top, int(slot.max()) + 1)
        self.slots[every, slot] = column
        products = self._matrices.entries(every, self.slots[:, :top], column[:, None])
        if len(at := np.flatnonzero(dropping)):
            products[at] = np.arange(top)[:, None] == slot[at, None, None]
        update = self.solve(products)[..., 0]
        inner = np.einsum("ij,ij->i", update, products[..., 0])
        pivot = products[every, slot, 0] - inner
        adding = adding & (pivot > _LEAST_PIVOT)
        share = adding / np.maximum(pivot, _LEAST_PIVOT)
        update[every, slot] = -1
        if len(at):
            share[at] = -1 / inner[at]
        self._update(update, share)
        if len(at):
            self._inverse[at, slot[at]] = self._inverse[at, :, slot[at]] = 0
            self._updates[at, :, slot[at]] = self._shared[at, :, slot[at]] = 0
        self._empty[every, slot] = ~adding
        return slot, adding

    def solve(self, right: Floats) -> Floats:
        """Return the solutions for some right sides, all with shape (problems, slots, sides)."""
        (inverse, left, later), right = self._parts(), right[:, : self.top]
        return inverse @ right + left @ (later @ right)

    def _parts(self) -> tuple[Floats, Floats, Floats]:
        """Return the inverse as the first of three, plus the product of the others."""
        top, own = self.top, np.s_[:, : self._delayed, : self.top]
        return self._inverse[:, :top, :top], self._updates[own].swapaxes(1, 2), self._shared[own]

    def _update(self, vector: Floats, share: Floats) -> None:
        if self._delayed == _DELAYED:
            inverse, left, right = self._parts()
            inverse += left @ right
            self._delayed = 0
        place = np.s_[:, self._delayed, : self.top]
        self._updates[place], self._shared[place] = vector, vector * share[:, None]
        self._delayed += 1

    def times(self, solution: Floats) -> Floats:
        """Return the whole matrix times a vector in the slots."""
        places = (self._starts + self.slots[:, : self.top]).ravel()
        spread: Any = np.bincount(places, solution.ravel(), self._shape[0] * self._shape[1])
        return self._matrices.times(self.all, spread.reshape(self._shape))


def lasso_path(matrices: Quadratics, right: Floats, bounds: Floats, penalties: Floats) -> Floats:
    """Minimize b'Hb / 2 - right'b + t bounds'|b| for each t of some falling `penalties`.

    The result has shape (problems, penalties, columns). Ties and rounding can lead the path astray,
    so it is only a start for `minimize`, which checks it.
    """
    (count, width), active = right.shape, _Active(matrices, *right.shape)
    every, none = active.all, np.zeros(count, bool)
    for column in np.flatnonzero((bounds == 0).all(axis=0)):
        active.change(np.full(count, column), ~none, every, none)
    sides = np.zeros((*active.slots.shape, 2))  # of the fit, and of its slope
    sides[..., 0] = np.take_along_axis(right, active.slots, 1)
    solved = active.solve(sides)
    base, rate = right - active.times(solved[..., 0]), np.zeros_like(right)
    outside, level, least = bounds > 0, np.full(count, np.inf), np.maximum(1e-9 * bounds, 1e-300)
    waiting, knots = outside.copy(), []  # those that depend on others do not wait
    for _ in range(_STEPS_PER_COLUMN * active.slots.shape[1]):
        fit, slope, signed = solved[..., 0], solved[..., 1], sides[:, : active.top, 1]
        knots.append((level, active.slots[:, : active.top].copy(), fit, slope))
        room = bounds - np.sign(base) * rate
        enters = np.abs(base) * waiting / np.maximum(room, least, out=room)
        leaves = np.divide(fit, slope, out=np.zeros_like(fit), where=signed * slope < 0)
        column, slot = enters.argmax(axis=1), leaves.argmax(axis=1)
        entering, leaving = enters[every, column], leaves[every, slot]
        level = np.minimum(level, np.maximum(entering, leaving))
        if not (going := level > penalties[-1]).any():
            break
        dropping = going & (leaving > entering)
        column = np.where(dropping, active.slots[every, slot], column)
        slot, adding = active.change(column, going & ~dropping, slot, dropping)
        sides[every, slot, 0] = right[every, column]
        sides[every, slot, 1] = np.copysign(bounds[every, column], base[every, column])
        outside[every, column] ^= adding | dropping
        waiting[every, column] = False
        if dropping.any():
            waiting[dropping] = outside[dropping]
        solved = active.solve(sides)
        before, rate = rate, active.times(solved[..., 1])
        before -= rate  # at the knot, the gradients do not jump
        before *= level[:, None]
        base += before
    return _between_knots(knots, penalties, width)


def _between_knots(knots: Sequence[tuple[Any, ...]], penalties: Floats, width: int) -> Floats:
    count, top = knots[-1][1].shape
    levels, table = np.array([knot[0] for knot in knots]), np.zeros((3, len(knots), count, top))
    for step, (_, *own) in enumerate(knots):
        table[:, step, :, : own[0].shape[1]] = own
    steps = (levels[1:, :, None] > penalties).sum(axis=0)
    slots, fits, slopes = table[:, steps, np.arange(count)[:, None]]
    starts = np.arange(steps.size).reshape(*steps.shape, 1) * width
    values = (fits - penalties[:, None] * slopes).ravel()
    solutions: Any = np.bincount(
        (starts + slots.astype(np.intp)).ravel(), values, steps.size * width
    )
    return solutions.reshape(*steps.shape, width)
