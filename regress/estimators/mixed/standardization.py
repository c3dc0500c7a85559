"""The random terms in coordinates that are free of units and origin, and their equations.

Each term's columns are made orthogonal, with a mean square of one. A covariance near the identity
then means that the groups differ about as much as the rows do.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from regress.design.build import Design
from regress.design.grouped_columns import GroupedColumns
from regress.design.rows import Rows
from regress.design.spec import Spec
from regress.errors import DataError, counted, listing
from regress.linalg.arrays import Floats, Ints, column_norms, invert_triangle
from regress.linalg.cholesky import factor_of
from regress.linalg.crossed import Crossed
from regress.linalg.dummies import largest_first
from regress.linalg.elimination import GroupEquations, System
from regress.linalg.nested import Nested
from regress.linalg.sweep import GroupProducts, group_products

MOST_CROSSED = 12_000  # effects besides the largest factor's: each dense matrix takes 1.2 GB
MOST_COLUMNS = 30  # of one factor, whose covariance then has 465 parameters


class RandomTerm(NamedTuple):
    """A random term among the standardized columns of its factor."""

    factor: int  # in the order of elimination
    at: slice
    scales: Floats  # times its standardized effects, gives those of the columns as written


class Standardization(NamedTuple):
    """The map from the rows' columns to the standardized ones."""

    order: tuple[int, ...]  # the spec's factors, as they are eliminated
    terms: tuple[RandomTerm, ...]  # as they are written
    shift: Floats  # of the columns of all the terms
    columns: tuple[Floats, ...]  # for each factor: its shifted columns by its standardized ones
    levels: tuple[int, ...]  # how many of its levels have weight
    rows: int

    def equations(self, products: GroupProducts, basis: Floats) -> GroupEquations:
        """Return the equations in which X is a `basis` times the shifted columns of `products`."""
        maps, blocks, sums = [], [], []
        for f, columns in zip(self.order, self.columns, strict=True):
            at, own = products.columns[f], products.sums[f]
            maps.append(moved := columns.copy())
            moved[0] += (products.dense.shift[at] - self.shift[at]) @ columns
            own = np.dot(moved.T, own.reshape(len(own), -1)).reshape(-1, *own.shape[1:])
            blocks.append(moved.T @ own[:, at])
            sums.append(basis.T @ own)
        cells = {}
        for f, g in combinations(range(len(maps)), 2):
            found = products.cells(self.order[f], self.order[g])
            turned = maps[g].T @ np.tensordot(maps[f], found.products, (0, 0))
            cells[f, g] = found._replace(products=turned)
        return GroupEquations(basis.T @ products.dense.gram @ basis, blocks, sums, cells)

    def state(self) -> dict[str, Any]:
        """Return the same under a file's keys."""
        terms = [{"factor": f, "start": at.start, "scales": scales} for f, at, scales in self.terms]
        own = {"order": self.order, "shift": self.shift, "columns": self.columns}
        return {**own, "terms": terms, "levels": self.levels, "rows": self.rows}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> "Standardization":
        """Undo `state`."""
        terms = [_term(each["factor"], each["start"], each["scales"]) for each in state["terms"]]
        own = state["shift"], state["columns"], state["levels"], state["rows"]
        return cls(state["order"], tuple(terms), *own)


def grouped_products(design: Design) -> GroupProducts:
    """Make the one pass over the rows."""
    spec = design.spec
    for term, at in enumerate(spec.grouped_columns.by_term):
        factor = spec.grouped_columns.by_factor[_factor_of(spec, term)]
        if (width := max(len(at), len(factor) - 1)) > MOST_COLUMNS:
            raise DataError(
                f"{term_label(spec, term)} gives each level {width:,} random effects, and the "
                f"limit is {MOST_COLUMNS}. For a factor f, write (1 | g) + (1 | g:f)."
            )
    task = partial(products_of_rows, spec.grouped_columns, [each.size for each in spec.random])
    return design.sample.reduce(task, GroupProducts.merge)


def products_of_rows(columns: GroupedColumns, sizes: Sequence[int], rows: Rows) -> GroupProducts:
    """Return the products of some rows, with their response and weights."""
    return group_products(rows.matrix(columns.joint), rows.groups, sizes, columns.by_factor)


def standardized(design: Design, products: GroupProducts, residual: bool) -> Standardization:
    """Standardize the terms, unless the rows are plainly too few for one and a `residual`."""
    spec, n = design.spec, design.sample.tally.weighted_rows
    columns, width = spec.grouped_columns, len(spec.grouped_columns.slopes.names)
    shift = products.dense.shift[:width]
    triangle = factor_of(products.dense.gram[:width, :width] / n)
    if triangle is None:
        raise DataError("a column of a random term is too large or too small. Rescale it.")
    levels = [int(np.count_nonzero(each[0, 0])) for each in products.sums]
    maps: list[list[Floats]] = [[] for _ in levels]
    found = []
    for term, at in enumerate(columns.by_term):
        f = _factor_of(spec, term)
        _refuse_few_rows(spec, term, levels[f], n if residual else math.inf)
        plain = np.eye(width)[:, at]
        plain[0] += shift[at]
        scales = _scales(spec, term, triangle @ plain)
        found.append((f, sum(each.shape[1] for each in maps[f]), scales))
        maps[f].append(plain[columns.by_factor[f]] @ scales)
    joined = [np.concatenate(each, axis=1) for each in maps]
    order = _order(products, levels, [each.shape[1] for each in joined])
    terms = tuple([_term(order.index(f), start, scales) for f, start, scales in found])
    own = tuple([joined[f] for f in order]), tuple([levels[f] for f in order])
    return Standardization(tuple(order), terms, shift, *own, n)


def system_of(equations: GroupEquations, labels: Sequence[str]) -> System:
    """Prepare some equations for elimination, unless their factors are too large to cross."""
    if all(equations.cells[pair].is_nested for pair in pairwise(range(len(labels)))):
        return Nested(equations)
    if (size := sum(each[0].size for each in equations.blocks[1:])) > MOST_CROSSED:
        raise DataError(
            f"the random factors are crossed, and {listing(labels[1:])} would have {size:,} "
            f"effects, where all but the largest factor may have {MOST_CROSSED:,} together. "
            "Drop some slopes, or use coarser groups. If the factors are nested, say so, as in "
            "(1 | school/class): nested factors may be of any size."
        )
    return Crossed(equations)


def term_label(spec: Spec, term: int) -> str:
    """Write out a random term, such as ``(0 + x | g)``."""
    assert spec.request.grouped is not None
    factor, columns, _ = spec.request.grouped.terms[term]
    return f"({columns.right} | {spec.random[factor].label})"


def term_names(spec: Spec, term: int) -> list[str]:
    """Return the names of a random term's columns."""
    columns = spec.grouped_columns
    return [columns.slopes.names[j] for j in columns.by_term[term]]


def _factor_of(spec: Spec, term: int) -> int:
    assert spec.request.grouped is not None
    return spec.request.grouped.terms[term].factor


def _term(factor: int, start: int, scales: Floats) -> RandomTerm:
    return RandomTerm(factor, slice(start, start + len(scales)), scales)


def _order(products: GroupProducts, levels: Sequence[int], widths: Sequence[int]) -> list[int]:
    """Put nested factors from the finest up, and crossed ones by their numbers of effects."""
    order, by_effects = largest_first(levels), largest_first(np.multiply(levels, widths).tolist())
    if order == by_effects or all(products.cells(*pair).is_nested for pair in pairwise(order)):
        return order
    return by_effects


def _scales(spec: Spec, term: int, columns: Floats) -> Floats:
    """Return what makes a term's columns orthonormal, given in orthonormal coordinates."""
    size = columns.shape[1]
    triangle = np.triu(lapack.dgeqrf(columns)[0][:size])
    dependent: Ints = np.flatnonzero(np.abs(triangle.diagonal()) <= 1e-12 * column_norms(columns))
    if len(dependent):
        raise DataError(
            f"in {term_label(spec, term)}, the column {term_names(spec, term)[dependent[0]]} is "
            "constant, or depends on the others, so it has no variance of its own. Leave it out."
        )
    return invert_triangle(triangle * np.sign(triangle.diagonal())[:, None])


def _refuse_few_rows(spec: Spec, term: int, levels: int, n: float) -> None:
    label, factor = term_label(spec, term), spec.random[_factor_of(spec, term)].label
    if levels < 2:
        raise DataError(
            f"{factor} has one level in the rows used, and so no variance. Drop {label}."
        )
    if levels >= n:
        raise DataError(
            f"{factor} has a group for each row, so the variance of {label} cannot be told from "
            "the residual variance, which already stands for it. Drop that term."
        )
    if (effects := levels * len(spec.grouped_columns.by_term[term])) >= n:
        raise DataError(
            f"{label} has {effects:,} random effects for {counted(int(n), 'row')}, which leaves "
            f"none to show the residual variance. Give it fewer columns, as in (1 | {factor})."
        )
