"""All that a linear mixed model needs of its rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from regress.design.build import Design
from regress.design.frame import Tally
from regress.design.grouped_columns import GroupedColumns
from regress.design.rows import Rows
from regress.design.solving import least_squares
from regress.errors import DataError
from regress.estimators.mixed.standardization import (
    RandomTerm,
    Standardization,
    grouped_products,
    standardized,
    system_of,
)
from regress.linalg.arrays import EPSILON, Floats, Ints
from regress.linalg.blocks import Block, Matrix
from regress.linalg.cholesky import factor_of
from regress.linalg.crossproducts import CrossProducts
from regress.linalg.elimination import GroupEquations, System
from regress.linalg.levels import Cells
from regress.linalg.solution import Solution, from_triangle, rounding_noise
from regress.linalg.solve import MOST_INFLATION
from regress.linalg.sweep import GroupProducts, group_products


@dataclass(frozen=True, eq=False)
class MixedProblem:
    """The equations, with X and y replaced by an orthonormal basis from least squares.

    That is the coordinates of the `ordinary` solution, and then its residuals.
    """

    ordinary: Solution
    standardization: Standardization
    equations: GroupEquations
    constant: Floats  # the coordinates of a constant column of length one
    labels: tuple[str, ...]  # of the factors, as they are eliminated
    tally: Tally

    @cached_property
    def system(self) -> System:
        """The equations, ready for elimination."""
        return system_of(self.equations, self.labels)

    @property
    def variance_count(self) -> int:
        """The number of variances and covariances, with the residual variance."""
        return 1 + sum(math.comb(len(term.scales) + 1, 2) for term in self.standardization.terms)

    def restricted(self, columns: Ints) -> "MixedProblem":
        """Return the problem with only some columns of X."""
        ordinary = self.ordinary.regress(columns)
        factor = self.ordinary.augmented(shifted=ordinary.intercept)
        basis = factor[:, np.append(columns, -1)] @ _basis(ordinary)
        equations, constant = self.equations.recoded(basis), self.constant @ basis
        return replace(self, ordinary=ordinary, equations=equations, constant=constant)

    def turned(self, axes: Sequence[Floats]) -> "MixedProblem":
        """Return the same problem, with each factor's columns rotated to some axes."""
        own, (gram, blocks, sums, cells) = self.standardization, self.equations
        terms = [RandomTerm(f, at, scales @ axes[f][at, at]) for f, at, scales in own.terms]
        own = own._replace(terms=tuple(terms), columns=tuple(map(np.dot, own.columns, axes)))

        def rows(f: int, products: Floats) -> Floats:
            return np.tensordot(axes[f], products, (0, 0))

        blocks = [axes[f].T @ rows(f, each) for f, each in enumerate(blocks)]
        sums = [rows(f, each) for f, each in enumerate(sums)]
        cells = {
            (f, g): each._replace(products=axes[g].T @ rows(f, each.products))
            for (f, g), each in cells.items()
        }
        equations = GroupEquations(gram, blocks, sums, cells)
        return replace(self, standardization=own, equations=equations)

    def state(self) -> dict[str, Any]:
        """Return the same under a file's keys."""
        gram, blocks, sums, cells = self.equations
        return {
            "ordinary": self.ordinary,
            "standardization": self.standardization.state(),
            "constant": self.constant,
            "gram": gram,
            "blocks": blocks,
            "sums": sums,
            "cells": [
                {"factors": pair, "first": first, "second": second, "products": products}
                for pair, (first, second, products) in cells.items()
            ],
        }

    @classmethod
    def restore(cls, design: Design, state: Mapping[str, Any]) -> "MixedProblem":
        """Undo `state`."""
        cells = {
            each["factors"]: Cells(
                each["first"].astype(np.intp), each["second"].astype(np.intp), each["products"]
            )
            for each in state["cells"]
        }
        equations = GroupEquations(state["gram"], state["blocks"], state["sums"], cells)
        own = Standardization.restore(state["standardization"])
        labels, tally = _labels(design, own), design.sample.tally
        return cls(state["ordinary"], own, equations, state["constant"], labels, tally)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def problem_of(design: Design, residual: bool = True) -> MixedProblem:
    """Read the rows: once, unless their columns are too nearly dependent for cross-products.

    Without a `residual` variance, as for counts, a factor may have a level for each row.
    """
    spec, products = design.spec, grouped_products(design)
    standardization, columns = standardized(design, products, residual), spec.grouped_columns
    quick = _from_products(design, products.dense)
    ordinary = quick or least_squares(spec, spec.layout, design.sample)
    if ordinary.is_perfect or ordinary.rank >= design.sample.tally.weighted_rows:
        raise DataError(
            "the fixed terms fit the response exactly, which leaves no variance to share out. "
            "Use rg.lm(), or fewer terms."
        )
    basis = _own_columns(columns, products.dense.shift, ordinary.shift) @ _basis(ordinary)
    if quick is None:
        products, basis = _recoded_products(design, products.dense.shift, basis)
    gram, equations = products.dense.gram, standardization.equations(products, basis)
    constant, labels = gram[0] @ basis / math.sqrt(gram[0, 0]), _labels(design, standardization)
    return MixedProblem(ordinary, standardization, equations, constant, labels, design.sample.tally)


def _labels(design: Design, standardization: Standardization) -> tuple[str, ...]:
    return tuple([design.spec.random[f].label for f in standardization.order])


def _basis(solution: Solution) -> Floats:
    """Return the map from [X, y] - shift to the orthonormal columns."""
    residual = solution.residual_vector() / math.sqrt(solution.rss)
    return np.concatenate([solution.padded(solution.inverse, extra=1), residual[:, None]], axis=1)


def _own_columns(columns: GroupedColumns, shift: Floats, own_shift: Floats) -> Floats:
    """Return the map from the joint columns less `shift` to [X, y] less its own."""
    taken = np.zeros((len(shift), len(own_shift)))
    taken[columns.own, np.arange(len(own_shift))] = 1
    taken[0] += shift[columns.own] - own_shift
    return taken


def _from_products(design: Design, products: CrossProducts) -> Solution | None:
    """Solve by least squares, if that loses few digits."""
    spec, (gram, shift) = design.spec, products
    layout, columns = spec.layout, spec.grouped_columns
    own_shift = shift[columns.own] * layout.intercept
    taken = _own_columns(columns, shift, own_shift)
    if spec.request.method == "qr" or not np.isfinite(gram).all():
        return None
    if (triangle := factor_of(taken.T @ gram @ taken)) is None:
        return None
    noise = rounding_noise(triangle, own_shift, spec.rounding(layout))
    solution = from_triangle(triangle, own_shift, noise, layout.intercept)
    sound = solution.rank == solution.width and solution.inflation.max(initial=1) <= MOST_INFLATION
    return solution if sound and EPSILON * solution.magnitude**2 <= 1e-11 * solution.rss else None


def _recoded_products(design: Design, shift: Floats, basis: Floats) -> tuple[GroupProducts, Floats]:
    """Form the products again, of the random terms' columns and those of the `basis` itself."""
    columns, sizes = design.spec.grouped_columns, [each.size for each in design.spec.random]
    width = len(columns.slopes.names)
    recoding = np.hstack([np.eye(len(shift), width), basis])
    task = partial(_products_of_rows, columns, sizes, shift, recoding)
    products = design.sample.reduce(task, GroupProducts.merge).about(np.zeros(len(recoding.T)))
    dense = CrossProducts(products.dense.gram, np.append(shift[:width], 0 * basis[0]))
    return products._replace(dense=dense), np.eye(len(recoding.T))[:, width:]


def _products_of_rows(
    columns: GroupedColumns, sizes: Sequence[int], shift: Floats, recoding: Floats, rows: Rows
) -> GroupProducts:
    matrix: Any = _Recoded(rows.matrix(columns.joint), shift, recoding)
    return group_products(matrix, rows.groups, sizes, columns.by_factor)


class _Recoded:
    """Some combinations of the shifted columns of a matrix, of which the first is its intercept."""

    intercept, split = True, None

    def __init__(self, base: Matrix, shift: Floats, recoding: Floats) -> None:
        self._base, self._shift, self._recoding = base, shift, recoding
        self.n, self.weights, self.width = base.n, base.weights, recoding.shape[1]
        self.kept: dict[bytes, Block] = {}

    def fill(self, out: Floats, rows: slice, shift: Floats | None, dense_only: bool) -> None:
        block = np.empty((self._base.width, out.shape[1]))
        self._base.fill(block, rows, self._shift, dense_only=False)
        out[:] = self._recoding.T @ block - (0 if shift is None else shift[:, None])
