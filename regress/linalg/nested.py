"""Eliminate one factor, or nested ones, in time and memory that are linear in their levels.

A level meets one level of each coarser factor, its *ancestors*. So its rows of the equations are a
small *strip* [A, C], where C covers those and X, and eliminating it changes only its ancestors'
strips and the gram of X (Pinheiro and Bates 2000, section 2.2.3). The letters are `elimination`'s.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from regress.linalg.arrays import Floats, Ints
from regress.linalg.elimination import (
    Derivatives,
    Elimination,
    GroupEquations,
    System,
    bordered,
    flat,
    traces,
)
from regress.linalg.groups import group_sums
from regress.linalg.levels import LevelBlocks, as_sparse, block_diagonal, inner, pooled, product


class _Ancestor(NamedTuple):
    """A coarser factor, as the levels of a finer one see it."""

    codes: Ints
    size: int
    start: int  # of its columns in C
    stop: int

    def summed(self, values: Floats) -> Floats:
        sums = group_sums(values.reshape(-1, len(self.codes)), self.codes, self.size)
        return sums.reshape(*values.shape[:-1], self.size)


class Nested(System):
    """Equations in which each factor lies within all the later ones."""

    def __init__(self, equations: GroupEquations) -> None:
        self.gram, blocks, sums, cells = equations
        self.strips, self.ancestors = [], []
        for f, own in enumerate(blocks):
            later, size = blocks[f + 1 :], own.shape[2]
            ends = list(accumulate(map(len, later), initial=0))
            parts, ancestors = [own], []
            for k, other in enumerate(later):
                first, second, products = cells[f, f + 1 + k]
                parts.append(np.zeros((len(own), len(other), size)))
                codes = np.zeros(size, np.intp)  # any will do for a level without weight
                parts[-1][..., first], codes[first] = products, second
                ancestors.append(_Ancestor(codes, other.shape[2], ends[k], ends[k + 1]))
            self.strips.append(np.concatenate([*parts, sums[f]], axis=1))
            self.ancestors.append(ancestors)

    def eliminate(self, roots: Sequence[Floats]) -> Elimination:
        return _Elimination(self, roots)


class _Stage:
    """One factor's part. What is `later` is a list of its ancestors' strips, and then X's gram."""

    def __init__(
        self, strip: Floats, root: Floats, ancestors: Sequence[_Ancestor], width: int
    ) -> None:
        self.size = size = len(strip)
        self.ancestors, self.x = ancestors, slice(strip.shape[1] - size - width, None)
        self.blocks = LevelBlocks.of(strip[:, :size], root)
        solved = self.blocks.solve(strip)
        self._strip, self._solved = strip, solved
        self.shares, self.effects = solved[:, :size], solved[:, size:]  # W A and F

    @cached_property
    def _left(self) -> Floats:
        left = product(self._strip[:, : self.size], self._solved)
        return np.subtract(self._strip, left, out=left)

    @property
    def information(self) -> Floats:
        """K."""
        return self._left[:, : self.size]

    @property
    def scores(self) -> Floats:
        """B."""
        return self._left[:, self.size :]

    def pooled(self, left: Floats, right: Floats) -> list[Floats]:
        """Return what the sum of L'R adds to all that is later."""
        strips = [
            each.summed(
                np.einsum("ram,rbm->abm", left[:, each.start : each.stop], right[:, each.start :])
            )
            for each in self.ancestors
        ]
        return [*strips, pooled(left[:, self.x], right[:, self.x])]

    def tangents(self, directions: Floats) -> list[Floats]:
        """Return -B'E B for each direction E, along a first axis."""
        scores, size, changes = self.scores, self.size, -flat(directions)
        parts = [
            each.summed(
                np.einsum(
                    "ram,sbm->rsabm", scores[:, each.start : each.stop], scores[:, each.start :]
                )
            )
            for each in self.ancestors
        ]
        own = scores[:, self.x]
        parts.append(own[:, None] @ own.transpose(0, 2, 1))
        return [
            np.dot(changes, each.reshape(size * size, -1)).reshape(len(changes), *each.shape[2:])
            for each in parts
        ]

    def times(self, rows: Floats, adjoint: Sequence[Floats]) -> Floats:
        """Multiply each level's rows by the part of a later adjoint that they meet."""
        if not self.ancestors:
            return adjoint[-1] @ rows
        out = np.zeros_like(rows)
        out[:, self.x] = adjoint[-1] @ rows[:, self.x]
        for (codes, _, start, stop), strips in zip(self.ancestors, adjoint, strict=False):
            strip = strips.take(codes, axis=2)
            out[:, start:stop] += inner(rows[:, start:], strip)
            out[:, stop:] += product(rows[:, start:stop], strip[:, stop - start :])
        return out

    def net(self, rows: Floats, effects: Sequence[Floats]) -> Floats:
        """Return the part of each level's rows that is X's, less the ancestors' effects on it."""
        left = rows[:, self.x].copy()
        for (codes, _, start, stop), theirs in zip(self.ancestors, effects, strict=True):
            left -= product(rows[:, start:stop], theirs.take(codes, axis=2))
        return left

    def adjoint(self, later: Sequence[Floats]) -> Floats:
        moved = self.times(self.effects, later)
        return np.concatenate([self.blocks.inverse + inner(moved, self.effects), -moved], axis=1)

    def passed_on(
        self, changes: Floats, adjoint: Sequence[Floats], directions: Floats
    ) -> tuple[list[Floats], Floats, Floats]:
        """Follow earlier directions through this factor, given the `changes` of its strips.

        Return what they take from the later tangents, their second derivatives with each other,
        and those with the factor's own directions.
        """
        size, inverse = self.size, self.blocks.inverse
        kept = np.eye(size)[..., None] - self.shares.transpose(1, 0, 2)  # J
        weighted = self.times(self.scores, adjoint)
        taken, turned, moved, plain, mixed = [], [], [], [], []
        for change in changes:
            own, coupling = change[:, :size], change[:, size:]
            plain.append(left := coupling - product(own, self.effects))  # Y
            pairs = np.concatenate([coupling, self.effects]), np.concatenate([self.effects, left])
            taken.append(self.pooled(*pairs))
            turned.append(product(inverse, own))
            moved.append(self.times(product(inverse, left), adjoint))
            mixed.append(product(kept, inner(own, kept) - 2 * inner(left, weighted)).sum(axis=2))
        among = np.einsum("aijm,bjim->ab", turned, turned)
        among += 2 * flat(np.array(moved)) @ flat(np.array(plain)).T
        beside = flat(np.array(mixed)) @ flat(directions).T
        return [np.array(each) for each in zip(*taken, strict=True)], -among, beside


class _Elimination(Elimination):
    def __init__(self, system: Nested, roots: Sequence[Floats]) -> None:
        later = [*system.strips, system.gram]
        self.stages, self.log_determinant = [], 0.0
        for root, ancestors in zip(roots, system.ancestors, strict=True):
            strip = later[0]
            stage = _Stage(strip, root, ancestors, len(system.gram))
            later = later[1:]
            if stage.effects.size:
                lost = stage.pooled(strip[:, stage.size :], stage.effects)
                later = [a - b for a, b in zip(later, lost, strict=True)]
            self.stages.append(stage)
            self.log_determinant += float(np.log(stage.blocks.pivots).sum())
        self.gram = later[0]

    def derivatives(
        self, adjoint: Floats, directions: Sequence[Floats] = (), rough: bool = False
    ) -> Derivatives:
        stages, adjoints = self.stages, [adjoint]
        for stage in stages[:0:-1]:
            adjoints.insert(0, stage.adjoint(adjoints))
        expected, observed, effects = [], [], _effects(stages[1:])
        tangents, hessian = [np.empty(0)], np.empty((0, 0))
        for f, stage in enumerate(stages):
            squares = inner(stage.times(stage.scores, adjoints[f:]), stage.scores)  # N
            expected.append(stage.information.sum(axis=2))
            observed.append(squares.sum(axis=2))
            if stage.ancestors:  # the part of N that is their variance belongs with K
                net = stage.net(stage.scores, effects[f:])
                whole, observed[f] = observed[f], flat(adjoint @ net) @ flat(net).T
                expected[f] += observed[f] - whole
            if not directions:
                continue
            own, new = directions[f], stage.tangents(directions[f])
            second = traces(stage.information, 2 * squares - stage.information, own, own)
            if len(hessian):
                taken, among, beside = stage.passed_on(tangents[0], adjoints[f:], own)
                parts = zip(tangents[1:], taken, new, strict=True)
                new = [np.concatenate([old - less, more]) for old, less, more in parts]
                second = bordered(hessian + among, beside, second)
            tangents, hessian = new, second
        return Derivatives(expected, observed, tangents[0], hessian)

    def effects(self) -> list[Floats]:
        return _effects(self.stages)

    def solve(self, sums: Sequence[Floats]) -> list[Floats]:
        later, found = list(sums), []
        for stage in self.stages:
            found.append(stage.blocks.solve(own := later.pop(0)))
            for k, each in enumerate(stage.ancestors):
                moves = stage.effects[:, each.start : each.stop].transpose(1, 0, 2)
                later[k] = later[k] - each.summed(product(moves, own))
        for f, stage in reversed(list(enumerate(self.stages))):
            for (codes, _, start, stop), theirs in zip(
                stage.ancestors, found[f + 1 :], strict=True
            ):
                found[f] -= product(stage.effects[:, start:stop], theirs.take(codes, axis=2))
        return found

    def row_variances(self, columns: Sequence[Floats], codes: Sequence[Ints]) -> Floats:
        """The adjoints of log |V| alone are the strips of the effects' covariance."""
        total, adjoints = np.zeros(len(codes[0])), [np.zeros_like(self.gram)]
        for f, stage in reversed(list(enumerate(self.stages))):
            adjoints.insert(0, stage.adjoint(adjoints))
            others = np.concatenate([columns[f], *(2 * each for each in columns[f + 1 :])])
            for column, strip in zip(columns[f], adjoints[0][:, : len(others)], strict=True):
                total += column * np.einsum("br,br->r", strip.take(codes[f], axis=1), others)
        return total

    def variances(self, functions: Sequence[Any]) -> Floats:
        total, later = np.zeros(functions[0].shape[0]), list(functions)
        for stage in self.stages:
            own, levels = later.pop(0), np.arange(stage.effects.shape[2])
            total += (own @ block_diagonal(stage.blocks.inverse) * own).sum(axis=1)
            for k, (codes, size, start, stop) in enumerate(stage.ancestors):
                moves = as_sparse(stage.effects[:, start:stop], levels, codes, (len(levels), size))
                later[k] = later[k] - own @ moves
        return total


def _effects(stages: Sequence[_Stage]) -> list[Floats]:
    found: list[Floats] = []
    for stage in reversed(stages):
        found.insert(0, stage.net(stage.effects, found))
    return found
