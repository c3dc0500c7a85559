"""The terms that a search may choose among, factored once on the rows that they all share."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regress.design.build import Design
from regress.design.hierarchy import spanning_terms
from regress.design.request import columns_for_dot
from regress.design.spec import Request
from regress.errors import FormulaError, RegressError, counted, warn
from regress.estimators.estimator import Estimator
from regress.estimators.fit import Fit
from regress.estimators.submodels import Submodel
from regress.formula.foreign import formula_text
from regress.formula.hierarchy import Coverage, missing_margins, subsets
from regress.formula.parser import parse
from regress.formula.terms import Term, Terms, expand, expand_over, sides, substitute_dot
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.solution import Solution
from regress.linalg.subsets import subset_squares
from regress.transforms.bindings import Scope, layered

_FEW_COLUMNS = 100


class Candidates:
    """Terms by number, and the fit of any set of them.

    R recodes a factor when its neighbours change: ``g:x`` has one more column without ``x``. Here
    each term brings the columns of every margin that it covers, which gives the same span.
    """

    def __init__(self, estimator: Estimator, design: Design, fitted: Fit | None = None) -> None:
        spec, self.sample = self.design = design
        self.estimator, self.spec, self.terms = estimator, spec, spec.terms.terms
        spans = [_covered(term, spec.full_factors) for term in self.terms]
        margins = dict.fromkeys(margin for span in spans for margin in span)
        intercept = spec.layout.emptied(spec.terms.intercept or () in margins).intercept
        margins.pop((), None)
        if intercept == spec.layout.intercept and len(margins) == len(self.terms):
            self.layout = spec.layout
        else:
            fitted = None
            self.layout = spec.layout_of(
                replace(spec.terms, written=tuple(margins), intercept=intercept)
            )
        self.submodels = fitted.submodels if fitted else estimator.submodels(design, self.layout)
        places = {(): slice(intercept)} | {
            term.term: slice(term.start, term.stop) for term in self.layout.terms
        }
        self.base = np.arange(len(self.layout.names)) < spec.layout.intercept
        self.spans = np.zeros((len(spans), len(self.base)), dtype=bool)
        for row, span in zip(self.spans, spans, strict=True):
            for margin in span:
                row[places[margin]] = True

    @property
    def nobs(self) -> int:
        """The number of rows with a positive weight."""
        return self.sample.tally.weighted_rows

    @cached_property
    def solution(self) -> Solution:
        """The fit of all the columns."""
        return self.submodels.whole.solution

    @cached_property
    def needs(self) -> Bools:
        """Entry (i, j) says that term i may be in a model only with term j."""
        sets, factors = [frozenset(term) for term in self.terms], self.spec.full_factors
        needs = np.zeros((len(sets),) * 2, dtype=bool)
        for i, term in enumerate(sets):
            if len(term) > 1:
                needs[i] = [other < term for other in sets]
                for margin in {term - {key} for key in term - factors}.difference(sets):
                    covering = (
                        j
                        for j, other in enumerate(sets)
                        if Coverage([tuple(other)], factors).covers(margin)
                    )
                    needs[i, list(covering)[:1]] = True
        if self.spec.request.hierarchy != "off" and (spanning := spanning_terms(*self.design)):
            for needy, margins in missing_margins(self.spec.terms, factors).items():
                others = {other for each in margins for other in spanning.get(each, ())}
                needs[self.terms.index(needy)] |= self.marked(others - {needy})
        return needs

    def marked(self, terms: Iterable[Term]) -> Bools:
        """Return which candidates are among `terms`."""
        wanted = set(map(frozenset, terms))
        return np.array([frozenset(term) in wanted for term in self.terms], dtype=bool)

    def label(self, term: int) -> str:
        """Return a candidate's label."""
        return self.spec.terms.label(self.terms[term])

    def columns(self, chosen: Bools) -> Ints:
        """Return the columns of a model."""
        return np.flatnonzero(self.base | self.spans[chosen].any(axis=0))

    def solve(self, chosen: Bools, near: Submodel | None = None) -> Submodel:
        """Return the fit of a model. One that is `near` may make that quicker."""
        return self.submodels.solve(self.columns(chosen), near)

    def fits(self, models: Bools) -> tuple[Ints, Floats]:
        """Return the rank and the deviance of each of some least-squares models."""
        solution = self.solution
        if solution.rank < solution.width or not 0 < solution.width <= _FEW_COLUMNS:
            found = [self.solve(chosen) for chosen in models]
            ranks, deviances = zip(*[(each.rank, each.deviance) for each in found], strict=True)
            return np.array(ranks), np.array(deviances)
        chosen = self.base | models @ self.spans
        return chosen.sum(axis=1), subset_squares(solution.augmented(bool(self.base.any())), chosen)

    def removable(self, chosen: Bools) -> Ints:
        """Return the terms of a model that none of its others needs."""
        return np.flatnonzero(chosen & ~self.needs[chosen].any(axis=0))

    def addable(self, chosen: Bools) -> Ints:
        """Return the terms outside a model that need nothing else from outside it."""
        return np.flatnonzero(~chosen & ~self.needs[:, ~chosen].any(axis=1))

    def drop_each(self, chosen: Bools, model: Submodel, terms: Ints) -> tuple[Floats, Floats]:
        """Return the rank lost and the deviance gained without each of `terms`."""
        sharers = self.spans[chosen].sum(axis=0) + self.base
        return self.submodels.drop_each(
            model, _groups((self.spans[terms] & (sharers == 1))[:, sharers > 0])
        )

    def add_each(self, model: Submodel, terms: Ints) -> tuple[Floats, Floats]:
        """Return the rank gained and the deviance lost with each of `terms`."""
        fresh = self.spans[terms]
        fresh[:, model.columns] = False
        return self.submodels.add_each(model, _groups(fresh))

    def model(self, terms: Sequence[int] | Ints) -> Fit:
        """Fit some terms, in the order given, as an ordinary model on the shared rows."""
        request = _on_same_rows(
            self.design, self.spec.terms.restricted([self.terms[i] for i in terms])
        )
        return self.estimator.fit(request, self.sample.data.copy(), self.spec.bindings.scope())


def widened(fit: Fit, extra: Sequence[Terms], scope: Scope) -> Candidates:
    """Return a fit's terms, and those of other formulas, as candidates."""
    fit.need("submodels", "comparing submodels")
    own = fit.spec.terms
    present = set(map(frozenset, own.terms))
    new = [
        terms.node(term)
        for terms in extra
        for term in terms.terms
        if frozenset(term) not in present
    ]
    if not new:
        return Candidates(fit.estimator, fit.design, fit)
    union = own.rewritten([*map(own.node, own.terms), *new])
    request, names = _on_same_rows(fit.design, union), layered(fit.spec.bindings.scope(), scope)
    candidates = Candidates(
        fit.estimator, fit.estimator.design(request, fit.sample.data.copy(), names)
    )
    if lost := fit.nobs - candidates.nobs:
        warn(
            f"the new terms are missing in {counted(lost, 'row')}, so all models are compared "
            f"on the other {candidates.nobs:,}."
        )
    return candidates


def read_scope(fit: Fit, scope: object) -> Terms:
    """Read a formula or a list. "." is the model's terms or, if it has none, the other columns."""
    if isinstance(scope, list | tuple) and all(isinstance(term, str) for term in scope):
        scope = " + ".join(scope) or "1"
    if (
        isinstance(scope, Collection)
        and not isinstance(scope, str)
        and not hasattr(scope, "get_model_matrix")
    ):
        raise RegressError('give terms as a formula such as "~ a + b", or as a list of strings.')
    own, (left, right) = fit.spec.terms, sides(parse(formula_text(scope)))
    if left is not None and left.kind != "dot" and own.response and left.key != own.response.key:
        raise left.error(f"the model's response is {own.response.label}.", FormulaError)
    if own.terms:
        asked = expand(own.response, substitute_dot(right, own.as_sum), bool(own.bars))
    else:
        others = columns_for_dot(fit.spec.request.grouped, fit.sample.data.names)
        asked = expand_over(own.response, right, others, bool(own.bars))
    if any(bar not in own.bars or not asked.terms for bar in asked.bars):
        raise RegressError("only fixed terms are tested here. For random ones, use rg.anova().")
    return asked


def _on_same_rows(design: Design, terms: Terms) -> Request:
    request = design.request_again()
    return replace(
        request,
        terms=terms,
        extra_na_variables=request.framed if design.sample.tally.dropped else (),
    )


def _covered(term: Term, factors: Collection[str]) -> list[Term]:
    """Return a term with each choice of its factors left out; the empty term is the intercept."""
    own = [key for key in term if key in factors]
    return [tuple(key for key in term if key not in left_out) for left_out in subsets(own)]


def _groups(flags: Bools) -> list[Ints]:
    """Return the positions of the true entries in each row."""
    columns, ends = flags.nonzero()[1], flags.sum(axis=1).cumsum().tolist()
    return [columns[start:end] for start, end in zip([0, *ends], ends, strict=False)]
