"""The predicted effects of the groups, and what they add to a row's mean and to its error.

With F the effects on each column of X and y, those of a fit are b = F_y - F_x beta. So a row's mean
x'beta + z'b has the gradient x - F_x'z in beta, and beside that the variance z'W z that b would
have if beta were known (Henderson 1975).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.estimators.mixed.standardization import Standardization
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import times
from regress.linalg.elimination import Elimination
from regress.linalg.levels import as_sparse


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """Factors are in the order of elimination, and variances in units of the dispersion."""

    layout: Layout  # of the random terms' columns
    standardization: Standardization
    columns: Sequence[Ints]  # those of each of the spec's factors
    roots: Sequence[Floats]
    elimination: Elimination
    coordinates: Floats  # from the columns of the equations to the fit's coordinates, and then b

    @cached_property
    def effects(self) -> list[Floats]:
        """F_x and b, shaped like a factor's sums. A last level of zeros is the population."""
        padding = (0, 0), (0, 0), (0, 1)
        return [np.pad(self.coordinates.T @ each, padding) for each in self.elimination.effects()]

    @property
    def fixed_information(self) -> Floats:
        """X'V^-1 X, in the fit's coordinates."""
        return (self.coordinates.T @ self.elimination.gram @ self.coordinates)[:-1, :-1]

    def linear(self, rows: Rows) -> Floats:
        """Return z'b."""
        total = np.zeros(rows.n)
        for (z, codes), effects in zip(self._rows(rows), self.effects, strict=True):
            total += np.einsum("ar,ar->r", z, effects[:, -1].take(codes, axis=1))
        return total

    def gradients(self, rows: Rows) -> Floats:
        """Return F_x'z, as coordinates by rows."""
        total = np.zeros((self.coordinates.shape[1] - 1, rows.n))
        for (z, codes), effects in zip(self._rows(rows), self.effects, strict=True):
            for column, effect in zip(z, effects, strict=True):
                total += column * effect[:-1].take(codes, axis=1)
        return total

    def variances(self, rows: Rows) -> Floats:
        """Return z'W z, for the groups that the fit has seen."""
        functions = []
        for (z, codes), effects in zip(self._rows(rows), self.effects, strict=True):
            at = np.flatnonzero(codes < (size := effects.shape[2] - 1))
            functions.append(as_sparse(z[None, :, at], at, codes[at], (rows.n, size)))
        return self.elimination.variances(functions)

    def unknown_variances(self, rows: Rows, all_new: bool) -> Floats:
        """Return the variance of the effects of the groups that the fit has not seen."""
        total = np.zeros(rows.n)
        for f, (z, root) in enumerate(zip(self._columns(rows), self.roots, strict=True)):
            size = self.effects[f].shape[2] - 1
            is_new = all_new or rows.groups[self.standardization.order[f]] == size
            total += ((root.T @ z) ** 2).sum(axis=0) * is_new
        return total

    def of_term(self, term: int) -> Floats:
        """Return the effects of a term's columns as they are written, by levels."""
        f, at, scales = self.standardization.terms[term]
        return scales @ self.effects[f][at, -1, :-1]

    def variances_of_term(self, term: int) -> Floats:
        """Return the variances of those, were beta known: lme4's conditional variances."""
        f, at, scales = self.standardization.terms[term]
        shapes = [(len(each), each.shape[2] - 1) for each in self.effects]
        levels, found = np.arange(count := shapes[f][1]), []
        for weights in scales:
            values = [np.zeros((1, width, count * (g == f))) for g, (width, _) in enumerate(shapes)]
            values[f][0, at] = weights[:, None]
            functions = [
                as_sparse(each, own, own, (count, size))
                for each, (_, size) in zip(values, shapes, strict=True)
                for own in [levels[: each.shape[2]]]
            ]
            found.append(self.elimination.variances(functions))
        return np.array(found)

    def _columns(self, rows: Rows) -> Iterator[Floats]:
        return standardized_columns(rows, self.layout, self.standardization, self.columns)

    def _rows(self, rows: Rows) -> Iterator[tuple[Floats, Ints]]:
        codes = [rows.groups[f] for f in self.standardization.order]
        return zip(self._columns(rows), codes, strict=True)


def standardized_columns(
    rows: Rows, layout: Layout, standardization: Standardization, columns: Sequence[Ints]
) -> Iterator[Floats]:
    """Yield each factor's standardized columns z, by rows."""
    matrix, shift = rows.matrix(layout), np.append(standardization.shift, 0)
    for f, own in zip(standardization.order, standardization.columns, strict=True):
        right = np.zeros((len(shift), own.shape[1]))
        right[columns[f]] = own
        yield times(matrix, shift, right).T
