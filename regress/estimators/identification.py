"""The coefficients of ``i()`` that the data cannot identify.

Dropping the last of some dependent columns sets its coefficient to zero, and so measures the rest
from it. That is R's convention for other terms. But ``i()`` names its own reference, and its
coefficients are read as effects against that, so here each one in a dependence is unknown.
"""

import numpy as np

from regress.design.layout import TermColumns
from regress.design.spec import Spec
from regress.errors import counted
from regress.linalg.arrays import Bools
from regress.linalg.solution import Solution


def unidentified_columns(spec: Spec, solution: Solution, aliased: Bools) -> Bools:
    """Mark the columns of each dependence that ties a column of ``i()`` to any other."""
    own = np.zeros(solution.width, bool)
    for term in _indicator_terms(spec):
        own[term.start : term.stop] = True
    if not own.any():
        return own
    ties = solution.unshifted_shares != 0  # kept by aliased
    lost = np.zeros_like(own)
    lost[solution.aliased] = (own[solution.aliased] & ties.any(axis=0)) | (
        own[solution.kept] @ ties
    )
    # Without its separated rows a solution has more dependences, which mix with those of the data.
    return solution.tied_to(lost & (lost & aliased).any())


def identification_note(spec: Spec, unidentified: Bools, aliased: Bools) -> str:
    """Say which terms have coefficients that cannot be known, and what would settle them."""
    labels = [term.label for term in _indicator_terms(spec) if unidentified[term.columns].any()]
    more = counted(int((unidentified & aliased).sum()), "more level")  # one for each dependence
    cure = f"Name {more} in ref = c(...), or in an event study add units that are never treated."
    if any(label.startswith("sunab(") for label in labels):
        cure = (
            "Each cohort needs rows in the reference period, and each time needs untreated rows: "
            "if all units are treated in the end, keep the times before the last cohort is. "
            "The time is the calendar's, not that since treatment. With unit trends, name two "
            "periods, as in ref.p = c(-1, -2)."
        )
    return (
        f"the data cannot identify {counted(int(unidentified.sum()), 'coefficient')}, given as "
        f"NaN: the columns of {' and '.join(labels)} are collinear with other terms or absorbed "
        f"effects. {cure}"
    )


def _indicator_terms(spec: Spec) -> list[TermColumns]:
    indicators = spec.factors - spec.full_factors
    return [term for term in spec.layout.terms if not indicators.isdisjoint(term.term)]
