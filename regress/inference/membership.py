"""Which cluster each row is in, and which absorbed factors lie within clusters."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from regress.design.rows import Rows
from regress.errors import DataError
from regress.estimators.fit import Fit
from regress.linalg.arrays import Ints

_FIRST_ROWS = 5000  # often enough to show that a factor is not nested

_Marks = dict[tuple[int, int], Any]  # by grouping and factor: a hash of each level's cluster


def cluster_codes(group: Any, rows: Rows) -> tuple[Ints, Any, bool]:
    """Return each row's code, the label of each code, and whether the labels are plain text."""
    named = isinstance(group, str)
    column = rows.column(group) if named else rows.data.align(group, "the cluster")[0].take(rows.at)
    if not column.is_clean() and (missing := column.missing()).any():
        raise DataError(
            f"the cluster is missing in {rows.named(missing)}. "
            "Fill it in, or leave those rows out of the fit."
        )
    return *column.distinct(), column.kind == "text"


def nested_rank(fit: Fit, groups: Sequence[Any]) -> int:
    """Return the df, beyond a constant, of the absorbed factors that lie within some clusters."""
    if (terms := fit.spec.request.absorbed) is None or fit.absorbed is None:
        return 0
    columns = [group for group in groups if isinstance(group, str)]
    plain = {
        key for key, node in terms.variables.items() if node.kind == "name" and node.text in columns
    }
    nested = {f for f, term in enumerate(terms.written) if plain.intersection(term)}
    if sizes := {f: size for f, size in enumerate(fit.layout.absorbs) if f not in nested}:
        nested |= {
            f for _, f in fit.sample.fold(partial(_nested, groups, sizes), _agreeing, columns)
        }
    return max(fit.absorbed.connections.rank_of(nested) - 1, 0)


def _nested(groups: Sequence[Any], sizes: Mapping[int, int], rows: Rows) -> _Marks:
    rows = rows.without_zero_weights()
    first = rows.take(slice(0, min(rows.n, _FIRST_ROWS)))
    found = _marks(groups, sizes, product(range(len(groups)), sizes), first)
    return found if first is rows else _marks(groups, sizes, found, rows)


def _marks(
    groups: Sequence[Any], sizes: Mapping[int, int], pairs: Iterable[tuple[int, int]], rows: Rows
) -> _Marks:
    found = {}
    for g, f in pairs:
        codes, labels, _ = cluster_codes(groups[g], rows)
        own, marks = (pd.util.hash_array(labels) | 1).take(codes), np.zeros(sizes[f], np.uint64)
        marks[rows.groups[f]] = own
        if (marks.take(rows.groups[f]) == own).all():
            found[g, f] = marks
    return found


def _agreeing(first: _Marks, second: _Marks) -> _Marks:
    """Zero marks a level that some rows do not have."""
    pairs = {key: (first[key], second[key]) for key in first.keys() & second.keys()}
    return {key: a | b for key, (a, b) in pairs.items() if ((a == b) | (a == 0) | (b == 0)).all()}
