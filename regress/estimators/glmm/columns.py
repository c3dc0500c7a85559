"""The standardized columns X and Z of some rows, and their products under any weights."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout
from regress.estimators.mixed.problem import MixedProblem
from regress.estimators.mixed.random_effects import standardized_columns
from regress.estimators.mixed.standardization import system_of
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import column_sums, products, times
from regress.linalg.elimination import Elimination, GroupEquations, System
from regress.linalg.groups import group_sums


class FixedColumns:
    """Some columns of a layout, made orthogonal with a mean square of one. They are never held."""

    def __init__(self, random: "RandomColumns", layout: Layout, at: Ints, problem: MixedProblem):
        """The `problem` is that of the columns `at`."""
        rows, ordinary, width = random.rows, problem.ordinary, len(layout.names) + 1
        self.matrix, self.scale = rows.regressing(None, None).matrix(layout), random.weight**0.5
        self.shift, self.basis = np.zeros(width), np.zeros((width, ordinary.rank))
        self.shift[at] = ordinary.shift[:-1]
        self.basis[at[ordinary.kept]] = ordinary.inverse * self.scale
        self.count = ordinary.rank

    def times(self, coefficients: Floats) -> Floats:
        """Return X beta."""
        return times(self.matrix, self.shift, self.basis @ coefficients)

    def sums(self, values: Floats) -> Floats:
        """Return X'v."""
        return column_sums(self.matrix, self.shift, values) @ self.basis


class RandomColumns:
    """Z, on the rows that have weight. Factors are in the order of elimination."""

    def __init__(self, design: Design, problem: MixedProblem) -> None:
        self.rows = rows = design.sample.rows("glmer()").without_zero_weights()
        grouped, standardization = design.spec.grouped_columns, problem.standardization
        own = standardized_columns(rows, grouped.slopes, standardization, grouped.by_factor)
        self.columns = [np.ascontiguousarray(each) for each in own]
        self.codes = [rows.groups[f].astype(np.intp, copy=False) for f in standardization.order]
        self.weight = rows.n if rows.weights is None else float(rows.weights.sum())
        self.sizes = [each.shape[2] for each in problem.equations.blocks]
        self._labels, self._cells = problem.labels, problem.equations.cells
        self._cell_codes = {
            (f, g): np.searchsorted(
                cells.first.astype(np.int64) * self.sizes[g] + cells.second,
                self.codes[f] * self.sizes[g] + self.codes[g],
            )
            for (f, g), cells in self._cells.items()
        }

    def weighted(self, values: Floats) -> Floats:
        """Multiply by the rows' own weights."""
        return values if self.rows.weights is None else values * self.rows.weights

    def sums(self, values: Floats) -> list[Floats]:
        """Return Z'v: for each factor, its columns by levels."""
        parts = zip(self.columns, self.codes, self.sizes, strict=True)
        return [group_sums(z, codes, size, values) for z, codes, size in parts]

    def smoothed(self, elimination: Elimination, values: Floats) -> Floats:
        """Return Z P Z'v, where P is the conditional covariance of the effects."""
        effects = elimination.solve([each[:, None] for each in self.sums(values)])
        parts = zip(self.columns, self.codes, effects, strict=True)
        return reduce(
            add, [np.einsum("ar,ar->r", z, b[:, 0].take(at, axis=1)) for z, at, b in parts]
        )

    def equations(self, weights: Floats) -> GroupEquations:
        """Return Z'W Z, with no columns of X."""
        blocks, scaled = [], [z * weights for z in self.columns]
        for z, own, codes, size in zip(self.columns, scaled, self.codes, self.sizes, strict=True):
            blocks.append(block := np.empty((len(z), len(z), size)))
            for a, column in enumerate(own):
                block[a, a:] = block[a:, a] = group_sums(z[a:], codes, size, column)
        cells = {}
        for (f, g), known in self._cells.items():
            where = self._cell_codes[f, g], len(known.first)
            values = [group_sums(self.columns[g], *where, column) for column in scaled[f]]
            cells[f, g] = known._replace(products=np.array(values))
        sums = [np.empty((len(each), 0, each.shape[2])) for each in blocks]
        return GroupEquations(np.empty((0, 0)), blocks, sums, cells)

    def widened(
        self, equations: GroupEquations, fixed: FixedColumns, weights: Floats, weighted: Floats
    ) -> GroupEquations:
        """Add X and a last column e, given W e. Its own square is not needed, and is left zero."""
        gram = np.zeros((fixed.count + 1,) * 2)
        sums = [
            np.zeros((len(z), len(gram), m)) for z, m in zip(self.columns, self.sizes, strict=True)
        ]
        for at, block in products(fixed.matrix, fixed.shift, fixed.basis):
            both = np.concatenate([block * weights[at], weighted[None, at]])
            gram[:-1] += block @ both.T
            for totals, z, codes in zip(sums, self.columns, self.codes, strict=True):
                for total, column in zip(totals, z, strict=True):
                    total += group_sums(both, codes[at], total.shape[1], column[at])
        gram[-1, :-1] = gram[:-1, -1]
        return equations._replace(gram=gram, sums=sums)

    def system(self, equations: GroupEquations) -> System:
        """Prepare some equations for elimination."""
        return system_of(equations, self._labels)

    def variance(self, roots: Sequence[Floats]) -> float:
        """Return the variance that the effects give a row's linear predictor, on average."""
        return float(sum(np.vdot(root, root) for root in roots)) * self.rows.n / self.weight
