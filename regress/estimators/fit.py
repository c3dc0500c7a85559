"""A fitted model as a plain record."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from operator import add
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from regress.design.build import Design
from regress.design.layout import INTERCEPT, Layout
from regress.design.nesting import Nest
from regress.design.predictors import TypicalValues, binned_factors, may_nest, typical_values
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import Spec
from regress.errors import RegressError
from regress.estimators.abilities import DESCRIBED, LOST_BY_ABSORBING, Ability
from regress.estimators.absorbed import Absorbed
from regress.estimators.estimability import Estimability, estimability_of
from regress.estimators.freedom import Freedom, Satterthwaite
from regress.estimators.identification import identification_note, unidentified_columns
from regress.estimators.mean import MeanFunction
from regress.estimators.measures import Measures
from regress.estimators.membership import nested_rank
from regress.estimators.parameters import Parameters
from regress.estimators.predictor import Basis, Predictor, RowResult, capped
from regress.estimators.projection import projection_of
from regress.estimators.residuals import ResidualSummary, summarize_residuals
from regress.estimators.submodels import Submodels
from regress.estimators.traits import Traits
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.linalg.arrays import Bools, Floats
from regress.linalg.blocks import column_sums
from regress.linalg.coefficients import Coefficients
from regress.linalg.solution import Solution
from regress.linalg.sweep import Sweep
from regress.transforms.bindings import columns_read

if TYPE_CHECKING:
    from regress.estimators.estimator import Estimator


class Meat(NamedTuple):
    """A covariance of the coordinates that is not the classical one."""

    matrix: Floats
    df: Freedom  # for tests
    title: str
    short_title: str
    floor: float = 0.0  # a variance below this is rounding error
    choice: Any = None  # what a refit passes as vcov=; None if that cannot be repeated
    given: Floats | None = None  # the covariance of the coefficients, if the user supplied it
    caution: str | None = None  # for a summary; None if the rows are still to be asked
    terms_within: Sequence[str] | None = None  # those that lie within clusters; None likewise


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Traits):
    """A fitted model, which states all that inference needs to know of it.

    By itself it has coefficients and predictions. A subclass `claims` whatever else it can answer.
    """

    spec: Spec
    sample: Sample
    estimator: "Estimator"
    estimates: Coefficients  # whose covariance is the dispersion times the square of their root
    deviance: float = math.nan
    df_residual: float = math.nan
    dispersion: float = 1.0
    df_tests: Freedom = math.inf
    absorbed: Absorbed | None = None
    sweep: Sweep | None = None  # of the last solve; a file does not hold it
    meat: Meat | None = None  # the model's own covariance; None for the classical one
    undrawn: Bools | None = None  # of a resample: coefficients whose meaning went with a column
    recorded: Mapping[str, Any] = field(default_factory=FrozenDict)  # `facts`, if it has no rows

    claims: ClassVar[frozenset[Ability]] = frozenset()
    reasons: ClassVar[Mapping[Ability, str]] = {}  # why it claims no more, and what to use instead

    _by_row: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    def __init_subclass__(cls) -> None:
        inherits = cls.working is Fit.working and cls.scoring is Fit.scoring
        if inherits and "scores" in cls.claims and "least squares" not in cls.claims:
            raise TypeError(
                f'{cls.__name__} claims "scores" but not "least squares", whose scores are the '
                "default. Override `working` or `scoring`."
            )

    @property
    def design(self) -> Design:
        """The spec and the sample."""
        return Design(self.spec, self.sample)

    @property
    def layout(self) -> Layout:
        """The columns of the model matrix."""
        return self.spec.layout

    @property
    def parameters(self) -> Parameters:
        """What each coefficient is."""
        return Parameters.of(self.spec.layout)

    @property
    def names(self) -> Sequence[str]:
        """The names of the coefficients."""
        return self.parameters.names

    @property
    def response(self) -> Node:
        """The left side of the formula."""
        assert self.spec.terms.response is not None
        return self.spec.terms.response

    @property
    def has_constant(self) -> bool:
        """Whether the model can fit any constant, and so measures variation about the mean."""
        return self.layout.has_constant

    @property
    def counts_fewest_clusters(self) -> bool:
        """Whether G / (G - 1) is that of the coarsest grouping, as in fixest but not sandwich."""
        return self.absorbed is not None

    def df_within(self, clusters: Sequence[Any]) -> int:
        """Return the df of any effects that lie within some clusters, which have paid for them."""
        return nested_rank(self.design, self.absorbed.connections, clusters) if self.absorbed else 0

    def confounds(self, names: Sequence[str]) -> bool:
        """Say whether a change in any of some columns or variables would change a fixed effect."""
        if self.spec.request.absorbed is None or (terms := self.spec.request.grouped) is None:
            return False
        variables = {**terms.variables, **terms.column_variables}
        defining = {*columns_read(variables.values(), self.spec.bindings), *variables}
        return not defining.union(self.typical.absorbed if self.typical else ()).isdisjoint(names)

    def level_effects(self) -> dict[str, Any]:
        """Return the effects of each absorbed factor, as a Series on its levels."""
        if self.absorbed is None:
            return {}
        return self.absorbed.by_label(self.spec, self.solution, self.estimability)

    def random_effects(self, errors: bool = False) -> dict[str, Any]:
        """Return a DataFrame of each random factor's effects, or of their conditional `errors`."""
        return {}

    @property
    def absorbed_rank(self) -> int:
        """The degrees of freedom that absorbed effects take."""
        return self.absorbed.connections.rank if self.absorbed else 0

    @property
    def total_rank(self) -> int:
        """The rank of the columns and any absorbed effects, which is the sum of the leverages."""
        return self.rank + self.absorbed_rank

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
        return self.estimates.aliased

    @property
    def rank(self) -> int:
        """The number of columns that are not aliased."""
        return self.estimates.rank

    @property
    def coefficients(self) -> Floats:
        """One for each parameter: NaN if aliased or `unidentified`, and infinite if it runs off."""
        values = self.estimates.padded(self.estimates.coefficients, np.nan)
        if (direction := self.direction) is not None:
            values = np.where(direction, np.where(direction, direction, 1) * np.inf, values)
        return values if self.unidentified is None else np.where(self.unidentified, np.nan, values)

    @cached_property
    def unidentified(self) -> Bools | None:
        """The columns in a dependence with those of ``i()``, or `undrawn`; None if none are."""
        if self.recorded:
            return self.recorded["unidentified"]
        solution = self.estimates
        if solution.rank == solution.width or not isinstance(solution, Solution):
            return self.undrawn
        marked = unidentified_columns(self.spec, solution, self.aliased)
        if self.undrawn is not None:
            marked = marked | self.undrawn
        return marked if marked.any() else None

    @property
    def identification_notes(self) -> list[str]:
        """Why any coefficients are `unidentified`, with the cure."""
        if self.undrawn is not None:
            return ["the coefficients that this resample cannot estimate are given as NaN."]
        marked = self.unidentified
        return [] if marked is None else [identification_note(self.spec, marked, self.aliased)]

    @property
    def direction(self) -> Floats | None:
        """The way in which infinite coefficients run off, if there are any."""
        return None

    @property
    def infinite_terms(self) -> list[str]:
        """The labels of the terms that have an infinite coefficient."""
        infinite, of_columns = np.isinf(self.coefficients), self.parameters.of_columns
        terms = [term for term in self.layout.terms if infinite[of_columns(term.columns)].any()]
        labels = [term.label for term in terms]
        return labels or [each.label for each in self.spec.absorption.groupings] or [INTERCEPT]

    @cached_property
    def estimability(self) -> Estimability | None:
        """The test of whether a combination of the coefficients is known; None if all are."""
        absorbed, estimates, tally = self.absorbed, self.estimates, self.sample.tally
        if absorbed and (
            absorbed.probes or absorbed.connections.sets or absorbed.connections.hidden
        ):
            return absorbed.estimability(self.solution, tally)
        return None if estimates.rank == estimates.width else estimability_of(self.solution, tally)

    @property
    def is_perfect(self) -> bool:
        """Whether the dispersion is estimated, and from nothing but rounding error."""
        estimated = isinstance(self.df_tests, Satterthwaite) or 0 < self.df_tests < math.inf
        return estimated and isinstance(self.estimates, Solution) and self.estimates.is_perfect

    @property
    def measures(self) -> Measures:
        """The null deviance and the likelihood, for a fit that claims either."""
        raise RegressError(self._lacking("likelihood"))

    def refusal(self, ability: Ability) -> str | None:
        """Say why the fit lacks an ability, and what to use instead; None if it has it."""
        if ability not in self.claims:
            return self._lacking(ability)
        return LOST_BY_ABSORBING.get(ability) if self.absorbed else None

    def can(self, ability: Ability) -> bool:
        """Say whether the fit has an ability."""
        return self.refusal(ability) is None

    def need(self, ability: Ability, purpose: str) -> None:
        """Refuse a call that this kind of fit cannot answer."""
        if reason := self.refusal(ability):
            raise RegressError(f"{purpose} does not apply here: {reason}")

    def _lacking(self, ability: Ability) -> str:
        plain = f"a model from {self.estimator.function}() has no {DESCRIBED[ability]}."
        return self.reasons.get(ability, plain)

    @property
    def solution(self) -> Solution:
        """The estimates, for a call that needs the triangular factor of a least-squares solve."""
        if not isinstance(self.estimates, Solution):
            raise RegressError(f"this does not apply here: {self._lacking('hat matrix')}")
        return self.estimates

    @cached_property
    def predictor(self) -> Predictor:
        """What is needed to compute results for each row."""
        return Predictor(
            self.parameters, self.estimates, self.link, not self.df_residual, self.absorbed,
            self.sweep,
        )  # fmt: skip

    @property
    def mean_function(self) -> MeanFunction:
        """The mean response of any rows, with its gradient."""
        return MeanFunction(self.predictor, self.link, self.estimability)

    @property
    def averaged_mean(self) -> MeanFunction:
        """The same, for averaging over the rows."""
        return self.mean_function

    def for_margins(self, asked: Collection[str]) -> "Fit":
        """Return the fit whose terms answer for the means and effects of some predictors."""
        return self

    @property
    def working(self) -> Sample:
        """The sample as the last least-squares solve saw it."""
        return self.sample

    @cached_property
    def scoring(self) -> Basis:
        """The map to each working row's coordinates followed by its residual, for sandwiches."""
        basis, residual = self.predictor.basis, self.estimates.residual_vector()
        return basis._replace(matrix=np.concatenate([basis.matrix, residual[:, None]], axis=1))

    @cached_property
    def absorbed_leverage(self) -> Floats:
        """The part of each row's leverage that it has from the absorbed effects."""
        purpose = "computing leverages"
        rows = self.working.rows(f"{purpose} with absorbed effects")
        return projection_of(self.layout, rows, None, purpose).leverage()

    @property
    def inflation(self) -> float:
        """By how much, at most, `scoring` magnifies the rounding error of cross-products."""
        known = self.estimates.inflation if isinstance(self.estimates, Solution) else [math.inf]
        return float(np.max(known, initial=1))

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
    def nests(self) -> Sequence[Nest]:
        """The nests among the factors. A model with one factor has none, and needs no pass."""
        return self.typical.nests if may_nest(self.spec, self.sample) and self.typical else ()

    @cached_property
    def binned(self) -> frozenset[str]:
        """The factors that cut numbers. Unlike the other typical values, they need no pass."""
        if not self.recorded:
            return binned_factors(self.spec)
        return self.typical.binned if self.typical else frozenset()

    @cached_property
    def centres(self) -> Floats | None:
        """The unweighted column means, on which R centres terms; None if they were not saved."""
        if not self.has_constant:
            return np.zeros(len(self.layout.names))
        if self.can("variation") and self.layout.intercept and not self.weighted:
            solution = self.solution
            return solution.shift[:-1] + solution.triangle[0] / solution.triangle[0, 0]
        if self.recorded:
            return self.recorded["centres"]
        shift = self.predictor.shift
        totals: Floats = self.sample.reduce(partial(_column_sums, self.layout, shift), add)
        return (shift + totals / self.sample.tally.rows)[:-1]

    @cached_property
    def residual_summary(self) -> ResidualSummary | None:
        """The residuals as a summary shows them, if it does."""
        if not (self.shows_residuals or self.can("variation")):
            return None
        if self.recorded:
            return self.recorded["residuals"]
        own = self.by_row("pearson_residuals") if self.sample.in_memory else None
        return summarize_residuals(self.sample, self.predictor, self.df_residual, own)

    def facts(self) -> Mapping[str, Any]:
        """Return what a fit without its rows must have `recorded`."""
        with self.sample.checks_data_once():
            return FrozenDict(
                unidentified=self.unidentified,
                typical=self.typical,
                centres=self.centres,
                residuals=self.residual_summary,
            )

    def by_row(self, result: RowResult, purpose: str = "this") -> Floats:
        """Return a result for rows in memory. It is cached: do not change it."""
        result = self.predictor.synonyms.get(result, result)
        if result not in self._by_row:
            values = self.sample.rows(purpose).each(getattr(self.predictor, result))
            if result == "leverage" and self.absorbed:
                values = capped(values + self.absorbed_leverage)
            self._by_row[result] = values
        return self._by_row[result]

    def series(self, result: RowResult, name: str, weighted_only: bool = False) -> Any:
        """Return a result as a Series on the data's index. `weighted_only` drops zero weights."""
        names = self.link.classes or name  # with classes it is a DataFrame
        if rows := self.sample.in_memory:
            return rows.labelled(self.by_row(result).copy(), names, weighted_only)
        return self.sample.labelled(getattr(self.predictor, result), names, weighted_only)

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        state["_by_row"] = {}
        return state if self.sample.in_memory else state | {"recorded": self.facts()}


def _column_sums(layout: Layout, shift: Floats, rows: Rows) -> Floats:
    return column_sums(rows.matrix(layout), shift, np.ones(rows.n))
