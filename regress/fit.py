"""A design and its solution: the plain record that all inference works from."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.build import Data, build
from regress.design.layout import Layout
from regress.design.matrix import ModelMatrix, wide_terms
from regress.design.memory import Scope
from regress.design.rows import Rows
from regress.design.sample import InMemory, MatrixSource, Sample
from regress.design.spec import Request, Spec
from regress.errors import DataError, FormulaError
from regress.formula.syntax import Node
from regress.goodness import Goodness
from regress.labels import index_of
from regress.linalg.arrays import Floats
from regress.linalg.blocks import products, times
from regress.linalg.solution import Solution
from regress.linalg.solve import Problem, solve

RowTask = Callable[["Equation", Rows], Floats]


class Basis(NamedTuple):
    """The map from a row's columns to its coordinates q, which are orthonormal over the fit."""

    layout: Layout
    shift: Floats
    matrix: Floats  # q is ([X, y] - shift) times this

    def blocks(self, rows: Rows) -> Iterator[tuple[slice, Floats]]:
        """Yield the weighted coordinates of some rows, with shape (rank, rows)."""
        return products(ModelMatrix.of(self.layout, rows), self.shift, self.matrix, weighted=True)


@dataclass(frozen=True, eq=False)
class Equation:
    """The part of a fit that travels to the rows."""

    layout: Layout
    solution: Solution
    saturated: bool = False  # with no residual degrees of freedom, the residuals are exactly zero

    @cached_property
    def basis(self) -> Basis:
        """The coordinates in which leverages and sandwiches are computed."""
        solution = self.solution
        return Basis(self.layout, solution.shift, solution.padded(solution.inverse, extra=1))

    def residuals(self, rows: Rows) -> Floats:
        """Return the response less the fit."""
        matrix = ModelMatrix.of(self.layout, rows)
        residuals = times(matrix, self.solution.shift, self.solution.residual_vector())
        if self.saturated:
            residuals[slice(None) if rows.counted is None else rows.counted] = 0
        return residuals

    def weighted_residuals(self, rows: Rows) -> Floats:
        """Return the residuals on the scale on which their variance is constant."""
        residuals = self.residuals(rows)
        return residuals if rows.weights is None else residuals * np.sqrt(rows.weights)

    def fitted(self, rows: Rows) -> Floats:
        """Return the fit, offset included."""
        matrix, shift = ModelMatrix(self.layout, rows.values, rows.n), self.solution.shift
        fitted = times(matrix, shift, -self.solution.residual_vector())
        fitted += shift[-1]
        return fitted if rows.offset is None else fitted + rows.offset

    def leverage(self, rows: Rows) -> Floats:
        """Return the diagonal of the hat matrix."""
        leverage = np.empty(rows.n)
        for at, coordinates in self.basis.blocks(rows):
            leverage[at] = leverage_of(coordinates)
        return leverage


def leverage_of(coordinates: Floats) -> Floats:
    """Return the squared length of each row's coordinates; within rounding of one is one."""
    leverage = np.einsum("ij,ij->j", coordinates, coordinates)
    leverage[leverage > 1 - 1e-10] = 1
    return leverage


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model."""

    spec: Spec
    sample: Sample
    solution: Solution
    _results: dict[RowTask, Floats] = field(default_factory=dict, init=False, repr=False)

    @property
    def layout(self) -> Layout:
        """The columns of the model matrix."""
        return self.spec.layout

    @property
    def response(self) -> Node:
        """The left side of the formula."""
        assert self.spec.terms.response is not None
        return self.spec.terms.response

    @property
    def weighted(self) -> bool:
        """Whether the rows have weights."""
        return self.spec.request.weights is not None

    @cached_property
    def goodness(self) -> Goodness:
        """The fit statistics."""
        return Goodness.of(self.solution, self.sample.tally)

    @property
    def nobs(self) -> int:
        """The number of rows with a positive weight."""
        return self.sample.tally.weighted_rows

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.nobs - self.solution.rank

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return self.goodness.rss

    @property
    def variance(self) -> float:
        """The estimate of the error variance."""
        return self.goodness.variance

    @cached_property
    def equation(self) -> Equation:
        """What is needed to compute results for each row."""
        return Equation(self.layout, self.solution, not self.df_residual)

    @cached_property
    def scoring(self) -> Basis:
        """The map to each row's coordinates followed by its residual, for sandwiches."""
        basis = self.equation.basis
        return basis._replace(
            matrix=np.column_stack([basis.matrix, self.solution.residual_vector()])
        )

    def by_row(self, task: RowTask, purpose: str = "this") -> Floats:
        """Return the result of `task` on rows in memory. It is cached: do not change it."""
        if task not in self._results:
            self._results[task] = self.sample.rows(purpose).each(partial(task, self.equation))
        return self._results[task]

    def per_row(self, task: RowTask, name: str, weighted_only: bool = False) -> Any:
        """Return the result of `task` as a Series on the data's index."""
        if isinstance(self.sample, InMemory):
            return self.sample.held.labelled(self.by_row(task).copy(), name, weighted_only)
        return per_row(self.sample, partial(task, self.equation), name, weighted_only)

    def observed(self, rows: Rows) -> Floats:
        """Return the response itself, before any offset is taken from it."""
        return rows.frame.columns[self.response.key].numbers()


def fit_model(request: Request, data: Data, scope: Scope) -> Fit:
    """Build the design of a request and solve it."""
    refuse_no_response(request)
    spec, sample = build(request, data, scope)
    return Fit(spec, sample, solve_layout(spec, spec.layout, sample))


def refuse_no_response(request: Request) -> None:
    """Refuse a one-sided formula."""
    if request.terms.response is None:
        raise FormulaError(f"the formula needs a response, as in y {request.terms.typed[:60]}.")


def solve_layout(spec: Spec, layout: Layout, sample: Sample, rough: bool = False) -> Solution:
    """Regress the response of a sample on the columns of a layout. `rough` skips refinement."""
    wide = bool(wide_terms(layout, sample.size))
    problem = Problem(
        sample.size, len(layout.names) + 1, layout.intercept, wide, spec.rounding(layout)
    )
    with np.errstate(all="ignore"):
        solution = solve(MatrixSource(layout, sample), problem, spec.request.method, rough)
    if not math.isfinite(solution.rss + solution.effects @ solution.effects):
        raise DataError("the response is too large for its squares to fit a double. Rescale it.")
    return solution


def per_row(
    sample: Sample,
    task: Callable[[Rows], Floats],
    names: str | Sequence[str],
    weighted_only: bool = False,
) -> Any:
    """Return a result for each row of a sample, on its data's index."""
    return sample.map(partial(_labelled, task, names, weighted_only), names)


def matrix_frame(layout: Layout, sample: Sample) -> pd.DataFrame:
    """Return a model matrix with its labels."""
    rows = sample.rows("the model matrix")
    return pd.DataFrame(
        ModelMatrix.of(layout, rows).whole(), rows.index, index_of(layout.names), copy=False
    )


def _labelled(
    task: Callable[[Rows], Floats], names: str | Sequence[str], weighted_only: bool, rows: Rows
) -> Any:
    return rows.labelled(rows.each(task), names, weighted_only)
