"""Take the effects of some factors out of the columns of [X, y], from sums over the rows."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations
from operator import add
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.errors import DataError
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import Matrix, blocks, central_shift
from regress.linalg.connections import Connections, connections_of
from regress.linalg.crossproducts import CrossProducts
from regress.linalg.dummies import Dummies, Tables, largest_first
from regress.linalg.groups import group_sums
from regress.linalg.levels import Cells

# A column is aliased when absorbing leaves less than this share of its spread.
TOLERANCE = 1e-8

_CELLS_PER_ROW = 3  # a table with more is sparse
_FEW_CELLS = 50_000


class GroupProducts(NamedTuple):
    """The weighted cross-products of [1, X, y] - shift, overall and within the levels of factors.

    Each factor has effects on some of those `columns`, of which the first is the intercept.
    """

    dense: CrossProducts
    columns: Sequence[Ints]
    sums: Sequence[Floats]  # for each factor: its columns by all the columns by levels
    tables: Mapping[tuple[int, int], Sequence[Sequence[Any]]]  # `Tables`, for each two columns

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
        return GroupProducts(dense, self.columns, sums, tables)

    def merge(self, other: "GroupProducts") -> "GroupProducts":
        """Return those of two sets of rows together."""
        dense = self.dense.merge(other.dense)
        first, second = self.about(dense.shift), other.about(dense.shift)
        tables = {
            pair: [list(map(add, *rows)) for rows in zip(grid, second.tables[pair], strict=True)]
            for pair, grid in first.tables.items()
        }
        return GroupProducts(dense, self.columns, list(map(add, first.sums, second.sums)), tables)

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
        return self._replace(
            shift=shift, level_effects=[first + (self.shift - shift)[:, None], *others]
        )

    def noise(self, rounding: Floats | float) -> Floats:
        """Return the length of each swept column's error, given the relative one of its values."""
        lengths = np.hypot(np.sqrt(self.before.diagonal()), np.sqrt(self.weight) * self.shift)
        explained = np.abs(self.before.diagonal() - self.within.diagonal())
        return rounding * lengths + TOLERANCE * np.sqrt(explained)

    def subtract(self, block: Floats, codes: Sequence[Ints]) -> None:
        """Take the effects of each row's levels from a block, which may lack the response."""
        taken = np.empty(block.shape[1])
        for effects, own in zip(self.level_effects, codes, strict=True):
            for column, effect in zip(block, effects, strict=False):
                column -= effect.take(own, out=taken, mode="wrap")  # which does not buffer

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
    matrix: Matrix, codes: Sequence[Ints], sizes: Sequence[int], columns: Sequence[Ints] = ()
) -> GroupProducts:
    """Return the products of one process's rows, whose matrix has an intercept.

    By default, that is each factor's only column.
    """
    shift, weights = central_shift(matrix), matrix.weights
    columns = columns or [np.zeros(1, np.intp)] * len(sizes)
    gram = np.zeros((matrix.width,) * 2)
    sums = [np.zeros((len(at), matrix.width, m)) for at, m in zip(columns, sizes, strict=True)]
    slopes = {j: np.empty(matrix.n) for at in columns for j in at[1:] if len(sizes) > 1}
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(matrix, shift, dense=True, fewest_rows=max(sizes)):
            weighted = block.dense if weights is None else block.dense * weights[block.rows]
            gram += np.dot(weighted, block.dense.T)
            for totals, at, own in zip(sums, columns, codes, strict=True):
                for total, j in zip(totals, at.tolist(), strict=True):
                    scale = block.dense[j] if j else None
                    total += group_sums(weighted, own[block.rows], total.shape[1], scale)
            for j, whole in slopes.items():
                whole[block.rows] = block.dense[j]

        def table(f: int, g: int, i: Any, j: Any) -> Any:
            parts = [each for each in (weights, slopes.get(i), slopes.get(j)) if each is not None]
            values = reduce(np.multiply, parts) if parts else None
            return _table(codes[f], codes[g], (sizes[f], sizes[g]), values)

        tables = {
            (f, g): [[table(f, g, i, j) for j in columns[g]] for i in columns[f]]
            for f, g in combinations(largest_first(sizes), 2)
        }
    return GroupProducts(CrossProducts(gram, shift), columns, sums, tables)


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
    dummies, width = Dummies([each[0] for each in sums], tables), len(lengths)
    found = dummies.solve([each[1:] / lengths for each in sums], probe=connections is None)
    effects = [np.multiply(each[:width], lengths, out=each[:width]) for each in found]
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
        connections or connections_of(dummies, tables, [each[-1] for each in found]),
    )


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
