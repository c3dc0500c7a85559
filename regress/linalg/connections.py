"""What the rows can tell of the effects of several factors: their rank, and what cancels."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints
from regress.linalg.dummies import Dummies, Tables, largest_first

_UNEQUAL = 1e-5  # more than the error of a probe


class Connections(NamedTuple):
    """How the levels of some factors hang together."""

    sizes: tuple[int, ...]
    rank: int
    # For each two factors whose levels fall into several connected sets: the set of each level.
    sets: Mapping[tuple[int, int], tuple[Ints, Ints]] = FrozenDict()
    hidden: tuple[Floats, ...] = ()  # of three or more factors: effects that cancel in every row

    def rank_of(self, factors: Collection[int]) -> int:
        """Return the rank of some factors' dummies. For three or more it may be too high."""
        order = [f for f in largest_first(self.sizes) if f in factors]
        repeated = (
            max((self._count(f, g) for f in order[:i]), default=0) for i, g in enumerate(order)
        )
        return min(sum(self.sizes[f] for f in order) - sum(repeated), self.rank)

    def probe(self) -> list[Floats] | None:
        """Return effects that cancel for levels that rows connect, and else sum to far over one."""
        if not (self.sets or self.hidden):
            return None
        random = np.random.default_rng(0)
        probe = [each / _UNEQUAL for each in self.hidden] or [np.zeros(size) for size in self.sizes]
        for (f, g), (first, second) in self.sets.items():
            marks = random.uniform(0, 1e12, self._count(f, g))
            probe[f] += marks[first]
            probe[g] -= marks[second]
        return probe

    def anchored(self, effects: Sequence[Floats], orders: Sequence[Ints]) -> list[Floats]:
        """Move each later factor's first effect, in every connected set, to an earlier factor."""
        effects = [each.copy() for each in effects]
        for g in range(len(effects) - 1, 0, -1):
            f = max(range(g), key=lambda f: self._count(f, g))
            first, second = self.sets.get(
                (f, g), [np.zeros(self.sizes[k], np.intp) for k in (f, g)]
            )
            anchors = np.zeros(self._count(f, g))
            sets, at = np.unique(second[orders[g]], return_index=True)
            anchors[sets] = effects[g][orders[g][at]]
            effects[f] += anchors[first]
            effects[g] -= anchors[second]
        return effects

    def _count(self, f: int, g: int) -> int:
        sets = self.sets.get((min(f, g), max(f, g)))
        return int(max(each.max() for each in sets)) + 1 if sets else 1


def connections_of(dummies: Dummies, tables: Tables, probe: Sequence[Floats]) -> Connections:
    """Describe some factors, given random effects of theirs that cancel in every row."""
    sizes = tuple(map(len, probe))
    usual = Connections(sizes, sum(sizes) - len(sizes) + 1)
    if all(np.ptp(each) < _UNEQUAL for each in probe):  # only a constant can move between them
        return usual
    sets = {}
    for (f, g), table in tables.items():
        if labels := _connected_sets(table):
            sets[min(f, g), max(f, g)] = labels if f < g else (labels[1], labels[0])
    found = usual._replace(sets=FrozenDict(sets))
    rank = found.rank_of(range(len(sizes)))
    if len(sizes) < 3:
        return found._replace(rank=rank)
    return found._replace(rank=min(dummies.rank() or rank, rank), hidden=tuple(probe))


def _connected_sets(table: Any) -> tuple[Ints, Ints] | None:
    from scipy.sparse.csgraph import connected_components  # slow to import

    links, (rows, columns) = sparse.csr_array(table > 0), table.shape
    starts = np.append(links.indptr, np.full(columns, links.nnz, links.indptr.dtype))
    graph = sparse.csr_array((links.data, links.indices + rows, starts), (rows + columns,) * 2)
    count, labels = connected_components(graph, directed=False)
    return (labels[:rows], labels[rows:]) if count > 1 else None
