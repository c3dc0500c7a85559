"""Take the effects of some factors out of the columns of [X, y], from sums over the rows."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations
from operator import add
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.errors import DataError
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import Matrix, blocks, central_shift
from regress.linalg.connections import Connections, connections_of
from regress.linalg.crossproducts import CrossProducts
from regress.linalg.dummies import Dummies, Tables, largest_first
from regress.linalg.groups import group_sums
from regress.linalg.levels import Cells
from regress.linalg.slopes import Orthogonal, level_products, slope_parts

# A column is aliased when absorbing leaves less than this share of its spread.
TOLERANCE = 1e-8

_CELLS_PER_ROW = 3  # a table with more is sparse
_FEW_CELLS = 50_000


class GroupProducts(NamedTuple):
    """The weighted cross-products of [1, X, y] - shift, overall and within the levels of factors.

    Each factor has effects on some of those `columns`, of which the first is the intercept.
    Absorbed slopes are not among them: they count as further levels, as in `slopes`.
    """

    dense: CrossProducts
    columns: Sequence[Ints]
    sums: Sequence[Floats]  # for each factor: its columns by all the columns by levels
    tables: Mapping[tuple[int, int], Sequence[Sequence[Any]]]  # `Tables`, for each two columns
    blocks: Mapping[int, Floats]  # the `level_products` of each factor with absorbed slopes

    def about(self, shift: Floats) -> "GroupProducts":
        """Return the products about another shift."""
        if shift is self.dense.shift:
            return self
        move = self.dense.shift - shift
        sums = [each + move[:, None] * each[:, :1] for each in self.sums]
        for each, at in zip(sums, self.columns, strict=True):
            each[1:] += move[at[1:], None, None] * each[0]
        tables = {}
        for (f, g), grid in self.tables.items():
            turned = zip(*[_moved(row, move[self.columns[g]]) for row in grid], strict=True)
            moved = [_moved(column, move[self.columns[f]]) for column in turned]
            tables[f, g] = list(zip(*moved, strict=True))
        dense = CrossProducts(self.dense.about(shift), shift)
        return GroupProducts(dense, self.columns, sums, tables, self.blocks)

    def merge(self, other: "GroupProducts") -> "GroupProducts":
        """Return those of two sets of rows together."""
        dense = self.dense.merge(other.dense)
        first, second = self.about(dense.shift), other.about(dense.shift)
        tables = {
            pair: [list(map(add, *rows)) for rows in zip(grid, second.tables[pair], strict=True)]
            for pair, grid in first.tables.items()
        }
        sums = list(map(add, first.sums, second.sums))
        own = {f: each + other.blocks[f] for f, each in self.blocks.items()}
        return GroupProducts(dense, self.columns, sums, tables, own)

    def cells(self, f: int, g: int) -> Cells:
        """Return the products of two factors' columns, in the pairs of levels that have weight."""
        if (f, g) in self.tables:
            grid = self.tables[f, g]
        else:
            grid = [[each.T for each in row] for row in zip(*self.tables[g, f], strict=True)]
        tables = [sparse.csr_array(each, copy=True) for row in grid for each in row]
        for table in tables:
            table.sum_duplicates()
            table.eliminate_zeros()
        weights = tables[0].tocoo()
        values = [weights.data, *(each[weights.row, weights.col] for each in tables[1:])]
        return Cells(weights.row, weights.col, np.reshape(values, (len(grid), len(grid[0]), -1)))


class Sweep(NamedTuple):
    """What the factors explain of each column of [X, y]: a shift, and an effect of each level."""

    shift: Floats
    level_effects: Sequence[Floats]  # for each factor, columns by levels
    before: Floats  # the cross-products of the columns less the shift
    within: Floats  # of what is left, as far as a difference can show
    weight: float  # of all the rows
    mean: float  # of the response
    between: float  # its squares, about that, which the factors explain
    connections: Connections

    def about(self, shift: Floats) -> "Sweep":
        """Return the same with another shift, for which the first factor makes up."""
        first, *others = self.level_effects
        first = first.copy()
        first[:, : self.connections.sizes[0]] += (self.shift - shift)[:, None]
        return self._replace(shift=shift, level_effects=[first, *others])

    def noise(self, rounding: Floats | float) -> Floats:
        """Return the length of each swept column's error, given the relative one of its values."""
        lengths = np.hypot(np.sqrt(self.before.diagonal()), np.sqrt(self.weight) * self.shift)
        explained = np.abs(self.before.diagonal() - self.within.diagonal())
        return rounding * lengths + TOLERANCE * np.sqrt(explained)

    def subtract(self, block: Floats, codes: Sequence[Ints], slopes: Mapping[int, Floats]) -> None:
        """Take the effects of each row's levels from a block, which may lack the response."""
        taken = np.empty(block.shape[1])
        for effects, own in zip(self.level_effects, codes, strict=True):
            for column, effect in zip(block, effects, strict=False):
                column -= effect.take(own, out=taken, mode="wrap")  # which does not buffer
        for f, values in slopes.items():
            for part in slope_parts(self.level_effects[f][: len(block)], codes[f], values):
                block -= part

    def take(self, at: Ints) -> "Sweep":
        """Return the sweep of some columns, the response last."""
        grid = np.ix_(at, at)
        return self._replace(
            shift=self.shift[at],
            level_effects=[each[at] for each in self.level_effects],
            before=self.before[grid],
            within=self.within[grid],
        )


def group_products(
    matrix: Matrix, codes: Sequence[Ints], sizes: Sequence[int], columns: Sequence[Ints] = (),
    slopes: Mapping[int, Floats] = FrozenDict(),
) -> GroupProducts:  # fmt: skip
    """Return the products of one process's rows, whose matrix has an intercept.

    By default, that is each factor's only column. The `sizes` count the effects of any `slopes`.
    """
    shift, weights = central_shift(matrix), matrix.weights
    columns = columns or [np.zeros(1, np.intp)] * len(sizes)
    gram = np.zeros((matrix.width,) * 2)
    sums = [np.zeros((len(at), matrix.width, m)) for at, m in zip(columns, sizes, strict=True)]
    scales: list[list[Any]] = [[None, *slopes.get(f, ())] for f in range(len(sizes))]
    levels = [size // len(own) for size, own in zip(sizes, scales, strict=True)]
    kept = {j: np.empty(matrix.n) for at in columns for j in at[1:] if len(sizes) > 1}
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(matrix, shift, dense=True, fewest_rows=max(sizes)):
            weighted = block.dense if weights is None else block.dense * weights[block.rows]
            gram += np.dot(weighted, block.dense.T)
            for f, (totals, m) in enumerate(zip(sums, levels, strict=True)):
                own = codes[f][block.rows]
                for total, j in zip(totals, columns[f].tolist(), strict=True):
                    total[:, :m] += group_sums(weighted, own, m, block.dense[j] if j else None)
                for a, values in enumerate(scales[f][1:], 1):
                    part = group_sums(weighted, own, m, values[block.rows])
                    totals[0, :, a * m : (a + 1) * m] += part
            for j, whole in kept.items():
                whole[block.rows] = block.dense[j]

        def table(f: int, g: int, i: Any, j: Any) -> Any:
            pair, common = (codes[f], codes[g], (levels[f], levels[g])), (kept.get(i), kept.get(j))
            return _joined(
                [
                    [_table(*pair, _times(weights, a, b, *common)) for b in scales[g]]
                    for a in scales[f]
                ]
            )

        tables = {
            (f, g): [[table(f, g, i, j) for j in columns[g]] for i in columns[f]]
            for f, g in combinations(largest_first(sizes), 2)
        }
        within = {
            f: level_products(each, codes[f], levels[f], weights) for f, each in slopes.items()
        }
    return GroupProducts(CrossProducts(gram, shift), columns, sums, tables, within)


def sweep_of(products: GroupProducts, connections: Connections | None = None) -> Sweep:
    """Solve for the effects on every column. Any `connections` of the same levels are kept."""
    gram, shift = products.dense
    sums = [each[0] for each in products.sums]
    tables: Tables = {pair: grid[0][0] for pair, grid in products.tables.items()}
    before = (gram[1:, 1:] + gram[1:, 1:].T) / 2
    lengths = np.sqrt(before.diagonal())[:, None]
    if not (lengths < 1e150).all() or sums[0][1:][lengths[:, 0] < 1e-140].any():
        raise DataError("a column is too large or too small to absorb effects from. Rescale it.")
    lengths[lengths == 0] = 1
    found, connections = _solved(sums, lengths, tables, products.blocks, connections)
    effects = [
        np.multiply(each[: len(lengths)], lengths, out=each[: len(lengths)]) for each in found
    ]
    explained: Any = sum(np.dot(a, b[1:].T) for a, b in zip(effects, sums, strict=True))
    mean = float(gram[0, -1] / (gram[0, 0] or 1))
    return Sweep(
        shift[1:],
        effects,
        before,
        before - (explained + explained.T) / 2,
        float(gram[0, 0]),
        mean + float(shift[-1]),
        max(float(explained[-1, -1] - mean * gram[0, -1]), 0.0),
        connections,
    )


def effects_for(
    products: GroupProducts, sums: Sequence[Floats], connections: Connections
) -> list[Floats]:
    """Return the effects on any other columns of the same rows, given their sums by level."""
    totals, squares = [each[0, 0] for each in products.sums], np.zeros(len(sums[0]))
    for own, total, size in zip(sums, totals, connections.sizes, strict=True):
        weights = np.resize(total[:size], len(total))
        squares += own**2 @ (1 / np.where(weights > 0, weights, np.inf))
    lengths = np.sqrt(np.where(squares > 0, squares, 1))[:, None]
    tables = {pair: grid[0][0] for pair, grid in products.tables.items()}
    both = [np.vstack(pair) for pair in zip(totals, sums, strict=True)]
    found, _ = _solved(both, lengths, tables, products.blocks, connections)
    return [each * lengths for each in found]


def _solved(
    sums: Sequence[Floats], lengths: Floats, tables: Tables, blocks: Mapping[int, Floats],
    connections: Connections | None,
) -> tuple[list[Floats], Connections]:  # fmt: skip
    """Return the effects on columns of length one. Slopes are made orthogonal meanwhile."""
    totals, right = [each[0] for each in sums], [each[1:] / lengths for each in sums]
    bases, turned = {f: Orthogonal.of(each) for f, each in blocks.items()}, dict(tables)
    for f, basis in bases.items():
        turn = basis.matrix()
        totals[f], right[f] = basis.squares.ravel(), (turn @ right[f].T).T
        for pair in (pair for pair in turned if f in pair):
            turned[pair] = turn @ turned[pair] if f == pair[0] else (turn @ turned[pair].T).T
    dummies = Dummies(totals, turned)
    found = dummies.solve(right, probe=connections is None)
    for f, basis in bases.items():
        found[f] = basis.effects(found[f])
    if connections is None:
        levels = [blocks[f].shape[2] if f in blocks else len(own) for f, own in enumerate(totals)]
        connections = connections_of(dummies, tables, [each[-1] for each in found], tuple(levels))
    return found, connections


def _times(*factors: Floats | None) -> Floats | None:
    given = [each for each in factors if each is not None]
    return reduce(np.multiply, given) if given else None


def _joined(grid: list[list[Any]]) -> Any:
    if len(grid) == len(grid[0]) == 1:
        return grid[0][0]
    return sparse.block_array(grid, format="csr") if sparse.issparse(grid[0][0]) else np.block(grid)


def _moved(tables: Sequence[Any], moves: Floats) -> list[Any]:
    """Add a constant to each column but the intercept, in its table."""
    return [tables[0], *(a + b * tables[0] for a, b in zip(tables[1:], moves[1:], strict=True))]


def _table(rows: Ints, columns: Ints, shape: tuple[int, int], weights: Floats | None) -> Any:
    weights, cells = np.ones(len(rows)) if weights is None else weights, shape[0] * shape[1]
    if cells > max(_CELLS_PER_ROW * len(rows), _FEW_CELLS):
        entries = sparse.coo_array(
            (weights, (rows.astype(np.int32), columns.astype(np.int32))), shape
        )
        entries.has_canonical_format = True  # adding up repeats takes a sort, so see if it pays
        table = entries.tocsr()
        if np.count_nonzero(table.indices[1:] == table.indices[:-1]) > table.nnz / 20:
            table.sum_duplicates()
        return table
    cell = np.multiply(rows, shape[1], dtype=np.int32)
    cell += columns
    return group_sums(weights[None], cell, cells).reshape(shape)
