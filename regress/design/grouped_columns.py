"""Where the columns of the grouping terms stand, beside those of the model matrix."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from regress.design.layout import Layout
from regress.linalg.arrays import Ints


class GroupedColumns(NamedTuple):
    """Both layouts begin with an intercept, and then the other columns of the grouping terms."""

    slopes: Layout  # only those
    joint: Layout  # and then any others of the model matrix
    own: Ints  # where the model matrix and the response stand in the joint matrix
    by_term: tuple[Ints, ...]  # the columns of each grouping term
    by_factor: tuple[Ints, ...]  # the intercept, and the other columns of each factor's terms


@lru_cache(maxsize=16)
def grouped_columns(model: Layout, terms: tuple[tuple[int, Layout], ...]) -> GroupedColumns:
    """Lay out a model beside some grouping terms, each given as its factor and its columns."""
    slopes, by_term = Layout.of(intercept=True), []
    for _, layout in terms:
        slopes, at = _including(slopes, layout)
        by_term.append(at)
    joint, own = _including(slopes, model)
    by_factor = [np.zeros(1, np.intp)] * (1 + max(factor for factor, _ in terms))
    for (factor, _), at in zip(terms, by_term, strict=True):
        by_factor[factor] = np.union1d(by_factor[factor], at)
    own = np.append(own, len(joint.names))
    return GroupedColumns(slopes, joint, own, tuple(by_term), tuple(by_factor))


def _including(whole: Layout, part: Layout) -> tuple[Layout, Ints]:
    """Add the terms of a `part` that a layout lacks, and say where all its columns then are."""
    known = {(term.term, tuple(term.names)) for term in whole.terms}
    whole = whole.followed_by([t for t in part.terms if (t.term, tuple(t.names)) not in known])
    places = {(term.term, tuple(term.names)): term.columns for term in whole.terms}
    own = [places[term.term, tuple(term.names)] for term in part.terms]
    return whole, np.concatenate([np.arange(int(part.intercept)), *own])
