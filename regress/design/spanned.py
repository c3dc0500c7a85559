"""The predictors whose own effects are among the absorbed ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from zlib import crc32

import numpy as np

from regress.design.hierarchy import spanning_terms
from regress.design.layout import Layout, TermColumns
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.solving import products_by_group
from regress.design.spec import Absorption, Spec
from regress.formula.hierarchy import missing_margins
from regress.linalg.arrays import Floats
from regress.linalg.sweep import GroupProducts, sweep_of

_NOTHING_LEFT = 1e-11  # of a column's squares, after the absorbed effects


def spanned_predictors(
    spec: Spec, sample: Sample, predictors: Sequence[str], labels: Collection[str]
) -> frozenset[str]:
    """Return the columns, and the keys of the variables, whose effects are partly absorbed."""
    if not spec.layout.absorbs:
        return frozenset()
    found = _wholly_explained(spec, sample, predictors, labels)
    return found | _in_absorbed_margins(spec, sample, found)


def _in_absorbed_margins(spec: Spec, sample: Sample, known: frozenset[str]) -> set[str]:
    """Return the variables of each unwritten margin that the model spans only by absorbing.

    In ``x * a * b - a:b | g``, the levels of g may stand in for a:b, but for neither a nor b.
    """
    missing = missing_margins(spec.terms, spec.full_factors).values()
    if all(known.issuperset(margin) for margins in missing for margin in margins):
        return set()
    request = replace(spec.request, terms=replace(spec.terms, intercept=True), absorbed=None)
    plain = replace(spec, request=request, absorption=Absorption())
    absorbed = spanning_terms(spec, sample).keys() - spanning_terms(plain, sample).keys()
    return {key for margin in absorbed for key in margin}


def _wholly_explained(
    spec: Spec, sample: Sample, predictors: Sequence[str], labels: Collection[str]
) -> frozenset[str]:
    """Return the columns and the variables of which absorbed effects leave nothing.

    In ``treat:post | firm + year`` these are both; in ``I(age^2) | person + year`` it is age. One
    that is a term by itself needs no look, since its coefficient is then aliased.
    """
    variables = spec.terms.variables
    alone = [variables[term[0]] for term in spec.terms.terms if len(term) == 1]
    plain = {node.text for node in alone if node.kind == "name"}
    names = [name for name in predictors if name not in plain]
    keys = [key for key, node in variables.items() if node.kind != "name" and node not in alone]
    if not names + keys:
        return frozenset()
    terms = [TermColumns.of_numbers(at, (at,)) for at in map(str, range(len(names + keys)))]
    layout = spec.layout.emptied(False).followed_by(terms)
    task = partial(_products, spec, layout, names, labels, keys)
    sweep = sweep_of(sample.reduce(task, GroupProducts.merge))
    spanned = sweep.within.diagonal() <= _NOTHING_LEFT * sweep.before.diagonal()
    return frozenset(name for i, name in enumerate(names + keys) if spanned[i])


def _products(
    spec: Spec, layout: Layout, names: Sequence[str], labels: Collection[str], keys: Sequence[str],
    rows: Rows,
) -> GroupProducts:  # fmt: skip
    """Each factor stands as one column, with an arbitrary score for each level."""
    parts = [
        rows.column(name).as_factor() if name in labels else rows.column(name) for name in names
    ]
    pairs = [(column.levels, column.values) for column in parts]
    pairs += [(spec.variables[key].levels, rows.values[key]) for key in keys]
    columns = {
        str(i): _scores(levels)[values] if len(levels) else _finite(np.atleast_2d(values)[0])
        for i, (levels, values) in enumerate(pairs)
    }
    return products_by_group(layout, replace(rows, values=columns))


def _scores(levels: Sequence[str]) -> Floats:
    """A label has the same score in every partition. The last is that of a missing one."""
    return np.array([*(crc32(label.encode(errors="replace")) / 2**32 for label in levels), -1])


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, -1.0).astype(float)
