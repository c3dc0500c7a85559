"""What the rows can tell of the effects of several factors: their rank, and what cancels.

The levels of two factors are the nodes of a graph whose edges are the rows. In each connected set
a constant can move from one factor to the other, and nothing else cancels (Abowd, Creecy and
Kramarz, 2002). For three or more factors, or slopes, see `dependence`.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints
from regress.linalg.dependence import UNEQUAL, nullity, whole_nullity
from regress.linalg.dummies import Dummies, Tables


class Connections(NamedTuple):
    """How the levels of some factors hang together."""

    sizes: tuple[int, ...]  # the numbers of levels
    rank: int
    # For each two factors whose levels fall into several connected sets: the set of each level.
    sets: Mapping[tuple[int, int], tuple[Ints, Ints]] = FrozenDict()
    hidden: tuple[Floats, ...] = ()  # effects that cancel in every row, if sets may not show all
    sloped: bool = False  # whether the rank counts slopes too

    def rank_of(self, factors: Collection[int]) -> int | None:
        """Return the rank of some factors' dummies; None if only the rows can tell."""
        if len(factors) == len(self.sizes) and not self.sloped:
            return self.rank
        if len(factors) > 2 and (self.sets or self.hidden):
            return None
        repeated = sum(self._count(f, g) for f, g in pairwise(factors))
        return sum(self.sizes[f] for f in factors) - repeated

    def labels(self, f: int, g: int) -> tuple[Ints, Ints]:
        """Return the connected set of each level, for each of two factors."""
        if f > g:
            return self.labels(g, f)[::-1]
        return self.sets.get((f, g)) or (
            np.zeros(self.sizes[f], np.intp),
            np.zeros(self.sizes[g], np.intp),
        )

    def probe(self) -> list[Floats] | None:
        """Return effects that cancel for levels that rows connect, and else sum to far over one."""
        if not (self.sets or self.hidden):
            return None
        random = np.random.default_rng(0)
        probe = [each / UNEQUAL for each in self.hidden] or [np.zeros(size) for size in self.sizes]
        for (f, g), (first, second) in self.sets.items():
            marks = random.uniform(0, 1e12, self._count(f, g))
            probe[f][: len(first)] += marks[first]
            probe[g][: len(second)] -= marks[second]
        return probe

    def anchored(self, effects: Sequence[Floats], orders: Sequence[Ints]) -> list[Floats]:
        """Move each later factor's first effect, in every connected set, to an earlier factor."""
        effects = [each.copy() for each in effects]
        for g in range(len(effects) - 1, 0, -1):
            f = max(range(g), key=lambda f: self._count(f, g))
            first, second = self.labels(f, g)
            anchors = np.zeros(self._count(f, g))
            sets, at = np.unique(second[orders[g]], return_index=True)
            anchors[sets] = effects[g][orders[g][at]]
            effects[f] += anchors[first]
            effects[g] -= anchors[second]
        return effects

    def _count(self, f: int, g: int) -> int:
        sets = self.sets.get((min(f, g), max(f, g)))
        return int(max(each.max() for each in sets)) + 1 if sets else 1


def connections_of(
    dummies: Dummies, tables: Tables, probe: Sequence[Floats], sizes: tuple[int, ...]
) -> Connections:
    """Describe some factors, given random effects of theirs that cancel in every row."""
    effects = sum(map(len, probe))
    usual = Connections(sizes, effects - len(sizes) + 1, sloped=effects > sum(sizes))
    if all(map(_is_constant, probe, sizes)):  # nothing else can move between them
        return usual
    sets = {}
    for (f, g), table in tables.items():
        if labels := _connected_sets(table[: sizes[f], : sizes[g]] if usual.sloped else table):
            sets[min(f, g), max(f, g)] = labels if f < g else (labels[1], labels[0])
    found = usual._replace(sets=FrozenDict(sets))
    if usual.sloped or len(sizes) == 1:
        # A factor that can only move a constant adds one to the nullity of the others.
        rigid = [
            f for f, own in enumerate(probe) if f != dummies.first and _is_constant(own, sizes[f])
        ]
        lost = len(rigid) + whole_nullity(dummies.without(rigid))
        return found._replace(rank=dummies.full_rank - lost, hidden=tuple(probe))
    if len(sizes) == 2:
        return found._replace(rank=sum(sizes) - found._count(0, 1))
    rank = dummies.full_rank - nullity(dummies, found.labels, probe)
    return found._replace(rank=rank, hidden=tuple(probe))


def _is_constant(effects: Floats, levels: int) -> bool:
    return bool(max(np.ptp(effects[:levels]), np.abs(effects[levels:]).max(initial=0)) < UNEQUAL)


def _connected_sets(table: Any) -> tuple[Ints, Ints] | None:
    from scipy.sparse.csgraph import connected_components  # slow to import

    rows, columns = table.shape
    if not sparse.issparse(table):
        counts = np.count_nonzero(table, axis=1)
        if counts.min() and counts.max() == columns:  # as when one unit is seen in every period
            return None
    links = sparse.csr_array(table > 0)
    none = [sparse.csr_array((n, rows), dtype=bool) for n in (rows, columns)]
    # Joining blocks that are all CSR needs no sort.
    grid = [[none[0], links], [none[1], sparse.csr_array((columns, columns), dtype=bool)]]
    graph = sparse.block_array(grid, format="csr")
    count, labels = connected_components(graph, directed=False)
    return (labels[:rows], labels[rows:]) if count > 1 else None
