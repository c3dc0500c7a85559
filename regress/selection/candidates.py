"""The terms that a search may choose among, factored once on the rows that they all share."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regress.design.build import Data, build
from regress.design.layout import lay_out
from regress.design.memory import Scope, layered
from regress.design.sample import Sample
from regress.design.spec import Request, Spec
from regress.errors import FormulaError, RegressError, counted, warn
from regress.fit import Fit, fit_model, refuse_no_response, solve_layout
from regress.formula.foreign import formula_text
from regress.formula.hierarchy import Coverage, subsets
from regress.formula.parser import parse
from regress.formula.terms import Term, Terms, expand, expand_over, sides, substitute_dot
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.solution import Solution
from regress.linalg.sums import additions, contributions


class Candidates:
    """Terms by number, and the fit of any set of them.

    R recodes a factor when its neighbours change: ``g:x`` has one more column without ``x``. Here
    each term brings the columns of every margin that it covers, which gives the same span.
    """

    def __init__(self, spec: Spec, sample: Sample, fitted: Solution | None = None) -> None:
        self.spec, self.sample, self.terms = spec, sample, spec.terms.terms
        spans = [_covered(term, spec.factors) for term in self.terms]
        margins = dict.fromkeys(margin for span in spans for margin in span)
        intercept = spec.terms.intercept or () in margins
        margins.pop((), None)
        if intercept == spec.terms.intercept and len(margins) == len(self.terms):
            self.layout = spec.layout
        else:
            fitted = None
            self.layout = lay_out(
                replace(spec.terms, written=tuple(margins), intercept=intercept), spec.variables
            )
        self.solution = fitted or solve_layout(spec, self.layout, sample)
        if intercept and not spec.terms.intercept:  # the constant comes and goes with the factors
            self.solution = self.solution.unshifted()
        places = {(): np.arange(int(intercept))} | {
            term.term: term.columns for term in self.layout.terms
        }
        self.base = np.arange(self.solution.width) < spec.terms.intercept
        self.spans = np.zeros((len(spans), self.solution.width), dtype=bool)
        for row, span in zip(self.spans, spans, strict=True):
            row[np.concatenate([places[margin] for margin in span])] = True

    @property
    def nobs(self) -> int:
        """The number of rows with a positive weight."""
        return self.sample.tally.weighted_rows

    @cached_property
    def needs(self) -> Bools:
        """Entry (i, j) says that term i may be in a model only with term j."""
        sets, factors = [frozenset(term) for term in self.terms], self.spec.factors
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

    def solve(self, chosen: Bools) -> Solution:
        """Return the fit of a model, on its own `columns`."""
        return self.solution.submodel(self.columns(chosen))

    def removable(self, chosen: Bools) -> Ints:
        """Return the terms of a model that none of its others needs."""
        return np.flatnonzero(chosen & ~self.needs[chosen].any(axis=0))

    def addable(self, chosen: Bools) -> Ints:
        """Return the terms outside a model that need nothing else from outside it."""
        return np.flatnonzero(~chosen & ~self.needs[:, ~chosen].any(axis=1))

    def losses(self, chosen: Bools, solution: Solution, terms: Ints) -> tuple[Floats, Floats]:
        """Return the rank and the sum of squares that a model loses with each of `terms`."""
        sharers = self.spans[chosen].sum(axis=0) + self.base
        return contributions(
            solution, _groups((self.spans[terms] & (sharers == 1))[:, sharers > 0])
        )

    def gains(self, chosen: Bools, solution: Solution, terms: Ints) -> tuple[Floats, Floats]:
        """Return the rank and the sum of squares that a model gains from each of `terms`."""
        columns, fresh = self.columns(chosen), self.spans[terms]
        fresh[:, columns] = False
        return additions(self.solution, columns[solution.kept], _groups(fresh))

    def model(self, terms: Sequence[int] | Ints) -> Fit:
        """Fit some terms, in the order given, as an ordinary model on the shared rows."""
        request = self.spec.request
        chosen = request.terms.restricted([self.terms[i] for i in terms])
        return fit_model(
            _on_same_rows(request, chosen, self.sample), self.sample.data, self.spec.memory.scope()
        )


def candidates_of(request: Request, data: Data, scope: Scope) -> Candidates:
    """Return the terms of a request as candidates."""
    refuse_no_response(request)
    return Candidates(*build(request, data, scope))


def widened(fit: Fit, extra: Sequence[Terms], scope: Scope) -> Candidates:
    """Return a fit's terms, and those of other formulas, as candidates."""
    own = fit.spec.terms
    present = set(map(frozenset, own.terms))
    new = [
        terms.node(term)
        for terms in extra
        for term in terms.terms
        if frozenset(term) not in present
    ]
    if not new:
        return Candidates(fit.spec, fit.sample, fit.solution)
    union = own.rewritten([*map(own.node, own.terms), *new])
    names = layered(fit.spec.memory.scope(), scope)
    candidates = candidates_of(
        _on_same_rows(fit.spec.request, union, fit.sample), fit.sample.data, names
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
        return expand(own.response, substitute_dot(right, own.restricted(own.terms).right))
    return expand_over(own.response, right, fit.sample.data.names)


def _on_same_rows(request: Request, terms: Terms, sample: Sample) -> Request:
    return replace(
        request, terms=terms, companions=tuple(request.framed()) if sample.tally.dropped else ()
    )


def _covered(term: Term, factors: Collection[str]) -> list[Term]:
    """Return a term with each choice of its factors left out; the empty term is the intercept."""
    own = [key for key in term if key in factors]
    return [tuple(key for key in term if key not in left_out) for left_out in subsets(own)]


def _groups(flags: Bools) -> list[Ints]:
    """Return the positions of the true entries in each row."""
    columns, ends = flags.nonzero()[1], flags.sum(axis=1).cumsum().tolist()
    return [columns[start:end] for start, end in zip([0, *ends], ends, strict=False)]
