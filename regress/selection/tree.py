"""A tree that holds every subset of some terms once, walked a whole batch of nodes at a time.

A node is a model with some terms still *free* to be switched. Its i-th child switches the i-th free
term and freezes those before it. Dropping terms from abc, with frozen terms left of the bar:

    |abc  ->  |bc  a|c  ab|        |bc  ->  |c  b|        a|c  ->  a|        |c  ->  |

Dropping only raises the RSS, so a child is skipped when its RSS is no better than the best known
at every size below it. Free terms are sorted by how much they matter, which gives the largest
branches the worst RSS. The same tree can add terms instead; it then has no bound but its depth.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regress.linalg.arrays import Bools, Floats, Ints

_BATCH_CELLS = 400_000
_MOST_WAITING_CELLS = 10_000_000  # past this, take the deepest well-filled width, to save memory
_LEAST_BATCH_FOR_SUMS = 100  # children
NODE_COST = 150  # the work of a node beside its matrix, in cells
_RIDGE = 1e-11  # makes a dependent column add nothing; columns have unit length


class Nodes(NamedTuple):
    """Nodes with the same number of free columns, m.

    Switching a term eliminates its columns from `matrix`, of size m + 1, whose corner is then the
    new RSS. For dropping it is [[V, b], [b', -RSS]], with the unscaled covariance and the
    coefficients; for adding, it is the cross-products of the residuals of the columns and of y.
    """

    matrix: Floats
    owner: Ints  # the term of each free column
    inside: Bools  # the terms in the model
    copies: Floats  # how many nodes each stands for, when the tree is only sampled

    @property
    def width(self) -> int:
        """The number of free columns."""
        return self.owner.shape[1]

    @property
    def work(self) -> float:
        """The work of visiting these nodes, and those that they stand for, in cells."""
        return float(self.copies.sum()) * ((self.width + 1) ** 2 + NODE_COST)

    def pick(self, at: slice | Ints) -> "Nodes":
        """Return some of the nodes."""
        return Nodes(self.matrix[at], self.owner[at], self.inside[at], self.copies[at])


class Best:
    """The least RSS found at each size, with its model."""

    def __init__(self, needs: Bools, max_size: int) -> None:
        self.needs = needs.astype(np.float32) if needs.any() else None
        self.rss = np.where(np.arange(len(needs) + 2) <= max_size, np.inf, -np.inf)
        self.models: dict[int, Bools] = {}

    def needed(self, models: Bools) -> Bools:
        """Return the terms that those of each model need."""
        return np.zeros_like(models) if self.needs is None else models @ self.needs > 0

    def offer(self, models: Bools, rss: Floats) -> None:
        """Keep those of `models` that respect the hierarchy and beat the best of their size."""
        sound = np.flatnonzero(~(self.needed(models) & ~models).any(axis=1))
        sound = sound[np.argsort(rss[sound], kind="stable")]
        sizes, first = np.unique(models[sound].sum(axis=1), return_index=True)
        for size, i in zip(sizes.tolist(), sound[first].tolist(), strict=True):
            if rss[i] < self.rss[size] * (1 - 1e-10):
                self.rss[size], self.models[size] = rss[i], models[i]

    def ceilings(self) -> Floats:
        """Return a table of the worst of the best RSS, from one size to another."""
        sizes = np.arange(len(self.rss))
        return np.maximum.accumulate(np.where(sizes[:, None] <= sizes, self.rss, -np.inf), axis=1)


class Walk:
    """One walk of the tree, which offers each model that it visits to `best`."""

    def __init__(self, best: Best, widths: Ints, dropping: bool) -> None:
        self.best, self.widths, self.dropping = best, widths, dropping
        self.ridge = 0.0 if dropping else _RIDGE
        self.random = np.random.default_rng(0)

    def run(self, roots: list[Nodes]) -> Iterator[float]:
        """Visit every node that could matter, yielding the work of each batch."""
        waiting: dict[int, list[Nodes]] = defaultdict(list)
        cells, arrivals = Counter[int](), roots
        while True:
            for nodes in arrivals:
                waiting[nodes.width].append(nodes)
                cells[nodes.width] += nodes.matrix.size
            if not waiting:
                return
            width = max(waiting)
            if cells.total() > _MOST_WAITING_CELLS:
                width = min(w for w in waiting if cells[w] >= cells.total() // len(waiting))
            nodes = _take(waiting[width])
            if not waiting[width]:
                del waiting[width]
            cells[width] -= nodes.matrix.size
            yield nodes.work
            arrivals = self._children(nodes)

    def estimate(self, roots: list[Nodes], sample: int) -> float:
        """Estimate the work of `run` by following only `sample` nodes of each width (Knuth)."""
        waiting: dict[int, Nodes] = {}
        work, arrivals = 0.0, roots
        while True:
            for nodes in arrivals:
                pool = _joined([waiting[nodes.width], nodes]) if nodes.width in waiting else nodes
                waiting[nodes.width] = _sampled(pool, sample, self.random)
            if not waiting:
                return work
            nodes = waiting.pop(max(waiting))
            work += nodes.work
            arrivals = self._children(nodes)

    def _children(self, nodes: Nodes) -> list[Nodes]:
        """Offer every child to `best`, and return those whose descendants could still win."""
        changes = self._changes(nodes)
        order = np.argsort(-changes, axis=1, kind="stable")
        every = np.arange(len(order))[:, None]
        terms = nodes.owner[every, order]
        rss = np.abs(nodes.matrix[:, -1, -1:] - changes[every, order])
        first = np.ones(terms.shape, dtype=bool)  # whether a column is the first of its term
        first[:, 1:] = terms[:, 1:] != terms[:, :-1]
        size = nodes.inside.sum(axis=1, keepdims=True) + (-1 if self.dropping else 1)
        node, place = np.nonzero(first & (rss < self.best.rss[size]))
        if len(node):
            self.best.offer(_switched(nodes.inside[node], terms[node, place]), rss[node, place])
        free = first.sum(axis=1, keepdims=True) - first.cumsum(axis=1)  # in each child
        if self.dropping:
            promising = rss < self.best.ceilings()[size - free, np.maximum(size - 1, 0)]
            if self.widths.max() == 1 and promising.size > _LEAST_BATCH_FOR_SUMS:
                promising &= self._sums_could_win(nodes, changes[every, order], size)
        else:
            promising = self.best.rss[size + 1] > -np.inf
        place, node = np.nonzero((first & promising & (free > 0)).T)
        inside = _switched(nodes.inside[node], terms[node, place])
        if self.best.needs is not None:
            viable = self._viable(inside, terms[node], place, rss[node, place])
            node, place, inside = node[viable], place[viable], inside[viable]
        with_response = np.column_stack([order, np.full(len(order), order.shape[1])])
        return self._eliminated(nodes, with_response, terms, node, place, inside)

    def _changes(self, nodes: Nodes) -> Floats:
        """Return, at each free column, by how much switching its whole term changes the RSS."""
        matrix = nodes.matrix
        changes = matrix[:, -1, :-1] ** 2 / np.abs(matrix.diagonal(0, 1, 2)[:, :-1] + self.ridge)
        for term in np.flatnonzero(self.widths > 1).tolist():
            node, at = (
                found.reshape(-1, self.widths[term]) for found in np.nonzero(nodes.owner == term)
            )
            if len(node):
                edge = matrix[node, -1, at][..., None]
                solved = self._solved(matrix[node[..., None], at[..., None], at[:, None]], edge)
                changes[node, at] = (edge * solved).sum(axis=1)
        return changes

    def _sums_could_win(self, nodes: Nodes, changes: Floats, size: Ints) -> Bools:
        """Bound each child by the least that dropping further terms could cost.

        Dropping several costs at least the sum of their single changes, over the largest eigenvalue
        of the coefficients' correlations. This is what prunes when all terms matter about equally.
        """
        count, covariance = changes.shape[1], nodes.matrix[:, :-1, :-1]
        scales = covariance.diagonal(0, 1, 2) ** -0.5
        apart = covariance * scales[:, None] * scales[..., None] - np.eye(count)
        power = np.linalg.matrix_power(apart, 4)  # its norm bounds the largest eigenvalue
        costs = changes / (1 + np.einsum("nij,nij->n", power, power)[:, None] ** (1 / 8))
        cheapest = costs[:, :0:-1].cumsum(axis=1)
        room = self.best.rss[size - np.arange(1, count)] - cheapest + nodes.matrix[:, -1, -1:]
        room = np.maximum.accumulate(room, axis=1)[:, ::-1]
        return np.column_stack([costs[:, :-1] < room, np.zeros(len(costs), dtype=bool)])

    def _viable(self, inside: Bools, terms: Ints, place: Ints, rss: Floats) -> Bools:
        """Say which children lead to a model that respects the hierarchy and could win."""
        free = np.zeros_like(inside)
        node, at = np.nonzero(
            (np.arange(terms.shape[1]) > place[:, None])
            & (terms != terms[np.arange(len(place)), place][:, None])
        )
        free[node, terms[node, at]] = True
        least, most = inside & ~free, inside | free
        least |= self.best.needed(least)
        assert self.best.needs is not None
        most &= ~most @ self.best.needs.T == 0
        ceilings = self.best.ceilings()[least.sum(axis=1), most.sum(axis=1)]
        return ~(least & ~most).any(axis=1) & (rss * self.dropping < ceilings)

    def _eliminated(
        self, nodes: Nodes, order: Ints, terms: Ints, node: Ints, place: Ints, inside: Bools
    ) -> list[Nodes]:
        """Make the children, in groups that switch a term of one width at one place."""
        widths = self.widths[terms[node, place]]
        keys = place * (self.widths.max() + 1) + widths
        ranked = np.argsort(keys, kind="stable")
        children, side, flat = [], order.shape[1], nodes.matrix.reshape(-1)
        groups = np.split(ranked, np.flatnonzero(np.diff(keys[ranked])) + 1) if len(node) else ()
        for group in groups:
            parents, start, width = node[group], place[group[0]], widths[group[0]]
            columns = order[parents, start:]
            matrix = flat.take(
                ((parents[:, None] * side + columns) * side)[..., None] + columns[:, None]
            )
            edge = matrix[:, :width, width:]
            solved = self._solved(matrix[:, :width, :width], edge)
            update = edge.swapaxes(1, 2) * solved if width == 1 else edge.swapaxes(1, 2) @ solved
            np.subtract(matrix[:, width:, width:], update, out=update)
            children.append(
                Nodes(update, terms[parents, start + width :], inside[group], nodes.copies[parents])
            )
        return children

    def _solved(self, pivots: Floats, right: Floats) -> Floats:
        if pivots.shape[1] == 1:
            return right / (pivots + self.ridge)
        return np.asarray(
            np.linalg.solve(pivots + self.ridge * np.eye(pivots.shape[1]), right), float
        )


def _switched(models: Bools, terms: Ints) -> Bools:
    models[np.arange(len(terms)), terms] ^= True
    return models


def _take(batches: list[Nodes]) -> Nodes:
    """Remove about one batch of nodes from the end of a list."""
    taken, cells = [], 0
    while batches and cells < _BATCH_CELLS:
        taken.append(batches.pop())
        cells += taken[-1].matrix.size
    return _joined(taken)


def _joined(parts: list[Nodes]) -> Nodes:
    return parts[0] if len(parts) == 1 else Nodes(*map(np.concatenate, zip(*parts, strict=True)))


def _sampled(nodes: Nodes, size: int, random: np.random.Generator) -> Nodes:
    """Keep about `size` nodes, by systematic sampling, which never picks one twice."""
    if len(nodes.copies) <= size:
        return nodes
    share = nodes.copies.sum() / size
    hits = np.diff(np.floor(nodes.copies.cumsum() / share + random.random()), prepend=0)
    return nodes.pick(np.flatnonzero(hits))._replace(copies=hits[hits > 0] * share)
