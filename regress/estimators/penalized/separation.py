"""Refuse unpenalized columns that separate the data: only a penalty would keep them finite."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from regress.design.build import Design
from regress.design.layout import Layout, Part, TermColumns
from regress.design.rows import Rows
from regress.errors import DataError, listing
from regress.estimators.glm.families import Family
from regress.estimators.glm.objective import Objective
from regress.estimators.glm.separation import find_separation
from regress.linalg.arrays import Bools
from regress.linalg.blocks import times


def refuse_separation(design: Design, family: Family, free: Bools, where: str = "the data") -> None:
    """Raise if the `free` columns of [1, X] separate a design's rows, which a message calls so."""
    spec, sample = design
    terms, picked = [], []
    for term in spec.layout.with_intercept.terms:
        if (own := free[term.columns]).all():
            terms.append(term)
        elif own.any():
            terms.append(_as_numbers(term, own))
            picked.append((terms[-1].label, Layout.of([term]), own))
    layout = Layout.of(terms, spec.layout.intercept)
    if not layout.names:
        return
    rows = sample.through(partial(_with_columns, picked)) if picked else sample
    objective = Objective(spec, layout, rows, family)
    if len(layout.names) < sample.tally.rows and not find_separation(objective):
        return
    if not terms:
        raise DataError(f"the response has one value in all of {where}. Use other folds.")
    raise DataError(
        f"without a penalty, {listing([term.label for term in terms])} can separate {where}, and "
        "no estimates exist. Penalize them, with a positive lambda, or merge any rare levels."
    )


def _as_numbers(term: TermColumns, chosen: Bools) -> TermColumns:
    """Return a term of some of another's columns, whose values are kept under its label."""
    names = [name for name, keep in zip(term.names, chosen, strict=True) if keep]
    label = f"{', '.join(names)} (of {term.label})"
    return TermColumns(term.term, label, (Part(label, label, names, None),), 0, len(names))


def _with_columns(picked: Sequence[tuple[str, Layout, Bools]], rows: Rows) -> Rows:
    values = dict(rows.values)
    for key, layout, chosen in picked:
        selector = np.eye(len(chosen) + 1)[:, np.flatnonzero(chosen)]
        values[key] = times(rows.matrix(layout), np.zeros(len(selector)), selector).T
    return replace(rows, values=values)
