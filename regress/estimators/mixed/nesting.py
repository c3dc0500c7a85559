"""Whether one model's random terms are a special case of another's."""

from regress.design.spec import Spec
from regress.formula.grouping import GroupingTerm, GroupingTerms
from regress.formula.hierarchy import Coverage


def has_random_terms(small: Spec, large: Spec) -> bool:
    """Say whether some covariances of the larger model's terms give any of the smaller's."""
    ours, theirs = small.request.grouped, large.request.grouped
    if ours is None or theirs is None:
        return ours is None
    return all(
        any(_is_within(ours, term, theirs, other, large.full_factors) for other in theirs.terms)
        for term in ours.terms
    )


def _is_within(
    ours: GroupingTerms, term: GroupingTerm, theirs: GroupingTerms, other: GroupingTerm,
    factors: frozenset[str],
) -> bool:  # fmt: skip
    """Independent effects of the cells g:f are a case of correlated effects of f within g."""
    own, outer = set(ours.factors[term.factor]), set(theirs.factors[other.factor])
    if not (outer <= own and own - outer <= factors) or term.random != other.random:
        return False
    coverage = Coverage(other.columns.written, factors)
    has_constant = other.columns.intercept or any(factors >= {*t} for t in other.columns.written)
    needed = [
        (*each, *own - outer) for each in (*term.columns.written, *[()] * term.columns.intercept)
    ]
    return all(coverage.covers(each) if each else has_constant for each in needed)
