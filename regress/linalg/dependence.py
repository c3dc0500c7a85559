"""Count the ways in which the effects of three or more factors can cancel in every row.

That is the nullity of S, the Schur complement that is left when the largest factor is eliminated.

1. Each connected set of two factors gives a null vector. Choose a basis V of such vectors, and as
   many *pinned* levels P, so that V[P] is invertible. Any null vector z is then V c + r, where
   c = inv(V[P]) z[P], and r is a null vector that is zero on P.
2. If r = 0 for a random z, then V spans the null space, with probability one (as in Freivalds'
   check of a product). That is usual, and takes no further solve.
3. Otherwise the rest of the null space lies on the levels T where a random r is not zero. S[T, T]
   falls into connected blocks. A small block's nullity is the number of its zero eigenvalues. A
   large one's is the rank of some random r, once they outnumber it (the randomized range finder
   of Halko, Martinsson and Tropp, 2011).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.errors import DataError
from regress.linalg.arrays import Floats, Ints
from regress.linalg.conjugate import MOST_DENSE
from regress.linalg.dummies import Dummies, largest_first

UNEQUAL = 1e-5  # more than the error of a probe

_ZERO_EIGENVALUE = 1e-10
_ZERO_SINGULAR_VALUE = 1e-3  # of probes, whose others are near one or above
_PROBES = 8, 64, 256
_SPARE_PROBES = 4
_MOST_PROBE_CELLS = 20_000_000
_FEW_LEVELS = 400  # up to here, eigenvalues are quicker than probes

Labels = Callable[[int, int], tuple[Ints, Ints]]  # the connected sets of two factors' levels


class _Known(NamedTuple):
    """The null vectors that pairs of factors show."""

    basis: Any  # sparse, with a vector in each column
    pins: Ints

    def remainder(self, vectors: Floats) -> Floats:
        """Return null vectors less the known ones that agree with them on the pinned levels."""
        from scipy.sparse.linalg import splu  # slow to import

        return vectors - self.basis @ splu(self.basis[self.pins].tocsc()).solve(vectors[self.pins])


def nullity(dummies: Dummies, labels: Labels, probe: Sequence[Floats]) -> int:
    """Return the nullity of the complement, given random effects that cancel in every row."""
    order = largest_first([len(each) for each in probe])
    known = _known(labels, order, dummies.weights)
    if np.abs(known.remainder(np.concatenate([probe[f] for f in order[1:]]))).max() < UNEQUAL:
        return len(known.pins)
    return len(known.pins) + _counted(
        lambda count: known.remainder(dummies.null_vectors(count)), dummies
    )


def whole_nullity(dummies: Dummies) -> int:
    """Return the same by the last step alone, as for slopes, of which no graph shows the ties."""
    return _counted(dummies.null_vectors, dummies) if dummies.size else 0


def _counted(null_vectors: Callable[[int], Floats], dummies: Dummies) -> int:
    for count in _PROBES:
        if (hidden := _hidden(dummies, probes := null_vectors(count))) is not None:
            return hidden
        if 8 * probes.size > _MOST_PROBE_CELLS:
            break
    raise DataError(
        "the degrees of freedom of the absorbed effects cannot be counted: too many combinations "
        f"of them cancel, among over {MOST_DENSE:,} connected levels. Absorb fewer factors, or "
        "coarser ones."
    )


def _known(labels: Labels, order: Sequence[int], weights: Floats) -> _Known:
    """Take all the sets of the three largest factors, and one partner's for each other factor.

    The heaviest levels are pinned, so that what else cancels among rare levels stays among them.
    """
    first, second, third = order[:3]
    sizes = [len(labels(first, f)[1]) for f in order[1:]]
    starts = dict(zip(order[1:], np.cumsum([0, *sizes]).tolist(), strict=False))

    def moves(f: int, g: int) -> Any:
        """Return, for each connected set, the effects that move a constant from f to g."""
        sets = labels(f, g)
        shape = len(weights), max(each.max() for each in sets) + 1
        return sum(
            sparse.csr_array(
                (np.full(len(own), sign), (starts[k] + np.arange(len(own)), own)), shape
            )
            for k, own, sign in zip((f, g), sets, (-1.0, 1.0), strict=True)
            if k != first
        )

    # Around this cycle each level gains from one set and loses to another: it is an edge.
    cycle = sparse.hstack([moves(first, second), moves(second, third), moves(third, first)], "csr")
    edges = sizes[0] + sizes[1]
    tree, nodes = _spanning_forest(cycle.indices.reshape(edges, 2), weights[:edges], cycle.shape[1])
    columns, pins = [cycle[:, nodes]], [tree]
    for i, g in enumerate(order[3:], 3):
        f = max(order[:i], key=lambda f: labels(f, g)[1].max())
        own = labels(f, g)[1]
        heaviest = np.argsort(-weights[starts[g] : starts[g] + len(own)])
        sets, at = np.unique(own[heaviest], return_index=True)
        columns.append(moves(f, g)[:, sets])
        pins.append(starts[g] + heaviest[at])
    return _Known(sparse.hstack(columns, "csr"), np.concatenate(pins))


def _spanning_forest(ends: Ints, weights: Floats, nodes: int) -> tuple[Ints, Ints]:
    """Return the edges of a heaviest spanning forest, and all the nodes but a root of each tree."""
    from scipy.sparse.csgraph import connected_components, minimum_spanning_tree  # slow to import

    heaviest = np.argsort(-weights)
    low, high = np.sort(ends[heaviest]).T
    places = np.unique(low.astype(np.int64) * nodes + high, return_index=True)[1]  # not parallel
    graph = sparse.csr_array((places + 1.0, (low[places], high[places])), (nodes, nodes))
    graph.indices, graph.indptr = sparse.safely_cast_index_arrays(graph)
    forest = minimum_spanning_tree(graph)
    roots = np.unique(connected_components(forest, directed=False)[1], return_index=True)[1]
    return heaviest[forest.data.astype(np.intp) - 1], np.delete(np.arange(nodes), roots)


def _hidden(dummies: Dummies, probes: Floats) -> int | None:
    """Return the dimension of the space that `probes` come from; None if they are too few."""
    from scipy.sparse.csgraph import connected_components  # slow to import

    levels = np.flatnonzero(np.abs(probes).max(axis=1) >= UNEQUAL)
    if dummies.full_rank > MOST_DENSE:  # the blocks are then dear to find
        whole = int(_ranks(probes[levels]))
        if whole <= probes.shape[1] - _SPARE_PROBES:
            return whole
    gram, near = dummies.ties(levels)
    graph = sparse.block_array([[gram, near.T], [near, None]], format="csr")
    blocks = connected_components(graph, directed=False)[1][: len(levels)]
    sizes = np.bincount(blocks)[blocks]
    order, total = np.lexsort([blocks, sizes]), 0
    for size in np.unique(sizes).tolist():
        members = order[sizes[order] == size].reshape(-1, size)
        if size > _FEW_LEVELS:
            ranks = _ranks(probes[levels[members]])
            counted = ranks <= probes.shape[1] - _SPARE_PROBES
            total, members = total + int(ranks[counted].sum()), members[~counted]
        if len(members) and size > MOST_DENSE:
            return None
        step = max(MOST_DENSE**2 // size**2, 1)
        for start in range(0, len(members), step):
            total += _zero_eigenvalues(gram, near, members[start : start + step])
    return total


def _ranks(probes: Floats) -> Any:
    return (np.linalg.svd(probes, compute_uv=False) > _ZERO_SINGULAR_VALUE).sum(axis=-1)


def _zero_eigenvalues(gram: Any, near: Any, members: Ints) -> int:
    """Count them in some blocks of one size, each of whose levels are a row of `members`."""
    at, size = members.ravel(), members.shape[1]
    own = sparse.csc_array(near)[:, at]
    entries = sparse.coo_array(sparse.csr_array(gram)[at][:, at] - own.T @ own)
    stack = np.zeros((len(members), size, size))
    stack[entries.row // size, entries.row % size, entries.col % size] = entries.data
    return int((np.linalg.eigvalsh(stack) < _ZERO_EIGENVALUE).sum())
