"""Refuse an interaction whose margin is neither written nor spanned by the other terms."""

from dataclasses import replace

import numpy as np

from regress.design.layout import with_terms
from regress.design.sample import Sample
from regress.design.solving import least_squares
from regress.design.spec import Spec
from regress.errors import HierarchyError, HierarchyWarning, shorten, warn
from regress.formula.hierarchy import missing_margins, with_margins
from regress.formula.terms import Term
from regress.limits import MAX_COLUMNS


def enforce_hierarchy(spec: Spec, sample: Sample) -> Spec:
    """Return a spec as it is, or with margins added, or refuse it, as its request says."""
    terms, mode = spec.terms, spec.request.hierarchy
    if mode == "off" or not (missing := missing_margins(terms, spec.full_factors)):
        return spec
    spanned = spanning_terms(spec, sample)
    lacking = [(term, m) for term, margins in missing.items() for m in margins if m not in spanned]
    if not lacking:
        return spec
    gone = set(map(frozenset, terms.subtracted))
    subtracted = [pair for pair in lacking if frozenset(pair[1]) in gone]
    term, margin = (subtracted or lacking)[0]
    repaired = replace(spec.request, terms=with_margins(terms, lacking))
    fault = f"the interaction {terms.label(term)} lacks its margin {terms.label(margin)}"
    if subtracted or mode == "error":
        raise terms.variables[margin[0]].error(
            f"{fault}{', which the formula subtracts' * bool(subtracted)}. For the usual model, "
            f'write "{repaired.formula}". To fit it as written, as R does, pass hierarchy="off".',
            HierarchyError,
        )
    warn(
        f"{fault}, so the model fitted is {shorten(repaired.formula, 300)}. "
        'Pass hierarchy="off" to fit the formula as written.',
        HierarchyWarning,
    )
    return replace(spec, request=repaired)


def spanning_terms(spec: Spec, sample: Sample) -> dict[Term, list[Term]]:
    """Return each margin that is not written but that the model spans, with the terms that do.

    In ``treat:post + C(unit)``, the dummies of the units add up to ``treat``.
    """
    missing = missing_margins(spec.terms, spec.full_factors).values()
    margins, own = dict.fromkeys(margin for each in missing for margin in each), spec.layout
    if not 0 < len(margins) <= MAX_COLUMNS - len(own.names):
        return {}
    layout = with_terms(own, spec.terms, spec.variables, ((m, spec.full_factors) for m in margins))
    solution = least_squares(spec, layout, sample, rough=True)
    shares, aliased = solution.padded(solution.shares), np.flatnonzero(solution.aliased)
    spanning = {}
    for margin in layout.terms[len(own.terms) :]:
        used = np.count_nonzero(
            shares[:, (margin.start <= aliased) & (aliased < margin.stop)], axis=1
        )
        if solution.aliased[margin.start : margin.stop].all() and not used[len(own.names) :].any():
            spanning[margin.term] = [each.term for each in own.terms if used[each.columns].any()]
    return spanning
