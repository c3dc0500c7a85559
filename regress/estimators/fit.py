"""A fitted model as a plain record, and the contract of the estimators that make one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from operator import add
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from regress.design.build import Data, Design, build
from regress.design.layout import Layout
from regress.design.predictors import TypicalValues, typical_values
from regress.design.request import read_request, revise_request
from regress.design.rows import Rows
from regress.design.sample import InMemorySample, Sample
from regress.design.spec import Request, Spec
from regress.errors import DataError, FormulaError, RegressError, warn
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimability import Estimability, estimability_of
from regress.estimators.identification import identification_note, unidentified_columns
from regress.estimators.links import IDENTITY, Link
from regress.estimators.measures import Measures
from regress.estimators.predictor import Basis, Predictor, RowResult
from regress.estimators.residuals import ResidualSummary, summarize_residuals
from regress.estimators.submodels import Submodels
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.blocks import column_sums
from regress.linalg.solution import Solution
from regress.linalg.sweep import Sweep
from regress.progress import progress
from regress.transforms.bindings import Scope

_MOST_LEFT_OUT_CELLS = 2e10  # some minutes

# What not every kind of fit has. `Fit.need` refuses, and says what to use instead.
Ability = Literal[
    "errors", "hat matrix", "leverage", "least squares", "mean", "noise", "resampling", "submodels"
]


_DUMMIES = "Write the factors before the bar, as in C(firm), if they have few enough levels."
_WITH_ABSORBED: Mapping[Ability, str] = {
    "hat matrix": f"leverages are not computed with absorbed effects. {_DUMMIES}",
    "leverage": f"leverages are not computed with absorbed effects. {_DUMMIES}",
    "mean": "it depends on the absorbed effects, which have no standard errors. Use differences, "
    f"such as pairwise() or estimate(). Or: {_DUMMIES}",
    "resampling": "rows drawn at random do not cover the absorbed levels. For standard errors, "
    f"use vcov=rg.cluster(...). Or: {_DUMMIES}",
}


class Meat(NamedTuple):
    """A covariance of the effects that is not the classical one."""

    matrix: Floats
    df: float  # for tests
    title: str
    short_title: str
    floor: float = 0.0  # a variance below this is rounding error
    choice: Any = None  # what a refit passes as vcov=; None if that cannot be repeated
    given: Floats | None = None  # the covariance of the coefficients, if the user supplied it


class Estimator(ABC):
    """A way to fit a design, with its options. Every refit goes through it."""

    name: ClassVar[str]  # in a file

    @property
    def function(self) -> str:
        """The name of the function that a user calls."""
        return self.name

    @property
    def shown_options(self) -> Mapping[str, str]:
        """The options to print in the call."""
        return {}

    def read(self, formula: str, columns: Sequence[str]) -> Request:
        """Return what a formula asks for, where "." stands for `columns`."""
        return self.adapted(read_request(formula, columns))

    def revise(self, request: Request, change: str) -> Request:
        """Apply a formula such as ``. ~ . - x``."""
        return revise_request(request, change)

    def adapted(self, request: Request) -> Request:
        """Return a request that another estimator read, as this one would have read it."""
        return request

    @abstractmethod
    def solve(self, design: Design) -> "Fit":
        """Fit a design."""

    def submodels(self, design: Design, layout: Layout, fit: "Fit | None" = None) -> Submodels:
        """Return the fits of some columns of a layout. `fit` is that of them all, if known."""
        raise NotImplementedError

    def resampled(self, fit: "Fit", counts: Ints) -> Floats:
        """Return the coefficients for each row of `counts`, which says how often a row is drawn.

        One that a resample cannot estimate is NaN.
        """
        replicates = []
        for count in counts:
            try:
                again = self._reweighted(fit, count)
            except DataError:
                replicates.append(np.full(len(fit.layout.names), np.nan))
                continue
            unknown = again.solution.tied_to(again.aliased & ~fit.aliased)
            replicates.append(np.where(unknown, np.nan, again.coefficients))
        return np.array(replicates)

    def left_out(self, fit: "Fit") -> Floats:
        """Return each row's prediction from the fit of all the others."""
        rows = fit.sample.rows("cross-validation")
        if rows.n**2 * (fit.rank + 10) > _MOST_LEFT_OUT_CELLS:
            raise RegressError(
                f"leaving out each of {rows.n:,} rows takes too long. Pass folds=10."
            )
        predictions = np.empty(rows.n)
        with progress("cross-validation", rows.n) as advance:
            for row in range(rows.n):
                again = self._reweighted(fit, np.arange(rows.n) != row)
                predictions[row] = again.predictor.fitted(rows.take(slice(row, row + 1)))[0]
                advance(1)
        return predictions

    def profile_intervals(self, fit: "Fit", at: Ints, level: float) -> Floats | None:
        """Return profile intervals for the coefficients `at`; None if they are Wald's."""
        return None

    def starting_from(self, fit: "Fit") -> "Estimator":
        """Return the same estimator, told of a fit to nearly the same rows, and quiet."""
        return self

    def _reweighted(self, fit: "Fit", counts: Any) -> "Fit":
        rows = fit.sample.rows("resampling")
        weights = counts * (1.0 if rows.weights is None else rows.weights)
        sample = InMemorySample(rows.regressing(rows.response, weights))
        return self.starting_from(fit).solve(Design(fit.spec, sample))

    def state(self, fit: Any) -> dict[str, Any]:
        """Return what `restore` needs: numbers, text, arrays and solutions, under a file's keys."""
        return {"solution": fit.solution}

    @classmethod
    @abstractmethod
    def restore(cls, design: Design, state: Mapping[str, Any], absorbed: Absorbed | None) -> "Fit":
        """Return a fit from its `state`."""

    def design(self, request: Request, data: Data, scope: Scope) -> Design:
        """Build the design of a request that has a response."""
        if request.terms.response is None:
            raise FormulaError(f"the formula needs a response, as in y {request.terms.typed[:60]}.")
        return build(request, data, scope)

    def fit(self, request: Request, data: Data, scope: Scope) -> "Fit":
        """Build the design of a request, and fit it."""
        with data.unchecked():  # it is read, or checked, as the design is built
            fit = self.solve(self.design(request, data, scope))
        for note in fit.identification_notes:
            warn(note)
        return fit


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(ABC):
    """A fitted model, which states all that inference needs to know of it."""

    spec: Spec
    sample: Sample
    estimator: Estimator
    solution: Solution  # of the last least-squares solve
    deviance: float
    df_residual: int
    dispersion: float
    df_tests: float  # infinite for z tests
    absorbed: Absorbed | None = None
    sweep: Sweep | None = None  # of the last solve; a file does not hold it
    meat: Meat | None = None  # the model's own covariance; None for the classical one
    recorded: Mapping[str, Any] = field(default_factory=FrozenDict)  # `facts`, if it has no rows

    figures: ClassVar[Sequence[str]]  # the statistics that describe such a fit, by broom's names
    usual_residuals: ClassVar[RowResult] = "residuals"  # those that R's residuals() gives

    _by_row: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    @property
    def design(self) -> Design:
        """The spec and the sample."""
        return Design(self.spec, self.sample)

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
    def family(self) -> str:
        """The distribution of the response."""
        return "gaussian"

    @property
    def link(self) -> Link:
        """The link between the mean and the linear predictor."""
        return IDENTITY

    @property
    def has_known_scale(self) -> bool:
        """Whether nothing about the variance is estimated, beyond the mean."""
        return False

    @property
    def is_discrete(self) -> bool:
        """Whether the likelihood is a probability, which cannot be compared with a density."""
        return False

    @property
    def has_constant(self) -> bool:
        """Whether the model can fit any constant, and so measures variation about the mean."""
        return self.layout.has_constant

    @property
    def scales_clusters(self) -> bool:
        """Whether a clustered covariance is multiplied by (n - 1) / (n - k), as HC1 is."""
        return True

    @property
    def absorbed_rank(self) -> int:
        """The degrees of freedom that absorbed effects take."""
        return self.absorbed.connections.rank if self.absorbed else 0

    @property
    def weighted(self) -> bool:
        """Whether the rows have weights."""
        return self.spec.request.weights is not None

    @property
    def nobs(self) -> int:
        """The number of rows with a positive weight."""
        return self.sample.tally.weighted_rows

    @property
    def aliased(self) -> Bools:
        """Which columns depend on earlier ones."""
        return self.solution.aliased

    @property
    def rank(self) -> int:
        """The number of columns that are not aliased."""
        return self.solution.rank

    @property
    def coefficients(self) -> Floats:
        """A coefficient for each column, with NaN for the aliased and the `unidentified`."""
        values = self.solution.padded(self.solution.coefficients, np.nan)
        return values if self.unidentified is None else np.where(self.unidentified, np.nan, values)

    @cached_property
    def unidentified(self) -> Bools | None:
        """The columns in a dependence with those of ``i()``; None if there are none."""
        if self.solution.rank == self.solution.width:
            return None
        marked = unidentified_columns(self.spec, self.solution, self.aliased)
        return marked if marked.any() else None

    @property
    def identification_notes(self) -> list[str]:
        """Why any coefficients are `unidentified`, with the cure."""
        marked = self.unidentified
        return [] if marked is None else [identification_note(self.spec, marked, self.aliased)]

    @property
    def direction(self) -> Floats | None:
        """The way in which infinite coefficients run off, if there are any."""
        return None

    @cached_property
    def estimability(self) -> Estimability | None:
        """What judges whether a combination of the coefficients is known; None if all are."""
        absorbed, solution = self.absorbed, self.solution
        if absorbed and (
            absorbed.probes or absorbed.connections.sets or absorbed.connections.hidden
        ):
            return absorbed.estimability(solution, self.sample.tally)
        if solution.rank == solution.width:
            return None
        return estimability_of(self.solution, self.sample.tally)

    def unit_deviances(self, observed: Floats, predicted: Floats) -> Floats:
        """Return each row's part of the deviance, for a weight of one."""
        return (observed - predicted) ** 2

    def losses(self, observed: Floats, predicted: Floats) -> dict[str, Floats]:
        """Return what cross-validation averages over the rows, by name; first, the deviance."""
        return {"MSE": self.unit_deviances(observed, predicted)}

    @property
    def is_perfect(self) -> bool:
        """Whether the dispersion is estimated, and from nothing but rounding error."""
        return 0 < self.df_tests < math.inf and self.solution.is_perfect

    @property
    @abstractmethod
    def measures(self) -> Measures:
        """The null deviance and the likelihood."""

    @property
    def lacks(self) -> Mapping[Ability, str]:
        """For each ability that the fit lacks, why, and what to use instead."""
        return _WITH_ABSORBED if self.absorbed else {}

    def need(self, ability: Ability, purpose: str) -> None:
        """Refuse a call that this kind of fit cannot answer."""
        if reason := self.lacks.get(ability):
            raise RegressError(f"{purpose} does not apply here: {reason}")

    @cached_property
    def predictor(self) -> Predictor:
        """What is needed to compute results for each row."""
        return Predictor(
            self.layout, self.solution, not self.df_residual, self.absorbed, self.sweep
        )

    @property
    def working(self) -> Sample:
        """The sample as the last least-squares solve saw it."""
        return self.sample

    @cached_property
    def scoring(self) -> Basis:
        """The map to each working row's coordinates followed by its residual, for sandwiches."""
        basis, residual = self.predictor.basis, self.solution.residual_vector()
        return basis._replace(matrix=np.concatenate([basis.matrix, residual[:, None]], axis=1))

    @property
    def inflation(self) -> float:
        """By how much, at most, `scoring` magnifies the rounding error of cross-products."""
        return float(self.solution.inflation.max(initial=1))

    @cached_property
    def submodels(self) -> Submodels:
        """The fits of some of the columns."""
        self.need("submodels", "comparing submodels")
        return self.estimator.submodels(self.design, self.layout, self)

    @cached_property
    def typical(self) -> TypicalValues | None:
        """The typical values of the data; None for a model whose file does not hold them."""
        return self.recorded["typical"] if self.recorded else typical_values(self.spec, self.sample)

    @cached_property
    def centres(self) -> Floats | None:
        """The unweighted column means, on which R centres terms; None if they were not saved."""
        solution = self.solution
        if not self.has_constant:
            return np.zeros(solution.width)
        if self.layout.intercept and not self.weighted and self.working is self.sample:
            return solution.shift[:-1] + solution.triangle[0] / solution.triangle[0, 0]
        if self.recorded:
            return self.recorded["centres"]
        totals: Floats = self.sample.reduce(partial(_column_sums, self.layout, solution.shift), add)
        return (solution.shift + totals / self.sample.tally.rows)[:-1]

    @cached_property
    def residual_summary(self) -> ResidualSummary | None:
        """The residuals as a summary shows them, if it does."""
        if self.recorded:
            return self.recorded["residuals"]
        own = self.by_row("pearson_residuals") if self.sample.in_memory else None
        return summarize_residuals(self.sample, self.predictor, self.df_residual, own)

    def facts(self) -> Mapping[str, Any]:
        """Return what a fit without its rows must have `recorded`."""
        with self.sample.checks_data_once():
            return FrozenDict(
                typical=self.typical, centres=self.centres, residuals=self.residual_summary
            )

    def by_row(self, result: RowResult, purpose: str = "this") -> Floats:
        """Return a result for rows in memory. It is cached: do not change it."""
        result = self.predictor.synonyms.get(result, result)
        if result not in self._by_row:
            self._by_row[result] = self.sample.rows(purpose).each(getattr(self.predictor, result))
        return self._by_row[result]

    def series(self, result: RowResult, name: str, weighted_only: bool = False) -> Any:
        """Return a result as a Series on the data's index. `weighted_only` drops zero weights."""
        if rows := self.sample.in_memory:
            return rows.labelled(self.by_row(result).copy(), name, weighted_only)
        return self.sample.labelled(getattr(self.predictor, result), name, weighted_only)

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        state["_by_row"] = {}
        return state if self.sample.in_memory else state | {"recorded": self.facts()}


def _column_sums(layout: Layout, shift: Floats, rows: Rows) -> Floats:
    return column_sums(rows.matrix(layout), shift, np.ones(rows.n))
