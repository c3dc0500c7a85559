"""Which cluster each row is in, and which factors lie within clusters."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import EXACT, cells_of, distinct_of, label_of
from regress.data.levels import refuse_blank, refuse_lookalikes
from regress.design.build import Design
from regress.design.layout import Layout
from regress.design.rows import Rows
from regress.errors import DataError
from regress.linalg.arrays import Ints
from regress.linalg.connections import Connections
from regress.linalg.sweep import GroupProducts, group_products, sweep_of

_FIRST_ROWS = 5000  # often enough to show that a factor is not nested


@dataclass(frozen=True)
class Cells:
    """A grouping by each combination of some columns."""

    columns: tuple[str, ...]

    @property
    def name(self) -> str:
        """As it is written."""
        return ":".join(self.columns)


class _Homes(NamedTuple):
    """The cluster in which each level of a factor lies."""

    codes: Ints  # into the labels; -1 for a level that these rows do not have
    labels: Any


_Nesting = dict[tuple[int, int], _Homes]  # by grouping and factor


def columns_of(groups: Sequence[Any]) -> list[str]:
    """Return the columns of the data that some groupings read."""
    named = (group.columns if isinstance(group, Cells) else [group] for group in groups)
    return [*dict.fromkeys(name for each in named for name in each if isinstance(name, str))]


def refuse_lookalike_clusters(labels: Any, is_text: bool) -> None:
    """Refuse labels that may be two spellings of one cluster."""
    if is_text:
        otherwise = "make it a Categorical to take it as it stands."
        refuse_lookalikes("the column of clusters", labels.tolist(), otherwise)


def cluster_codes(group: Any, rows: Rows) -> tuple[Ints, Any, bool]:
    """Return each row's code, the label of each code, and whether the labels are plain text."""
    if isinstance(group, Cells):
        return *_cell_codes(group, rows), False
    named = isinstance(group, str)
    column = rows.column(group) if named else rows.data.align(group, "the cluster")[0].take(rows.at)
    if not column.is_clean() and (missing := column.missing()).any():
        raise DataError(
            f"the cluster is missing in {rows.named(missing)}. "
            "Fill it in, or leave those rows out of the fit."
        )
    refuse_blank(f"the cluster {group}" if named else "the cluster", column)
    return *column.distinct(), column.kind == "text"


def _cell_codes(cells: Cells, rows: Rows) -> tuple[Ints, Any]:
    parts = [cluster_codes(name, rows) for name in cells.columns]
    codes, count = cells_of([own for own, _, _ in parts])
    members, names = np.empty(count, np.intp), np.full(count, "", object)
    members[codes] = np.arange(rows.n)
    for own, labels, is_text in parts:
        own, used = distinct_of(own[members])
        refuse_lookalike_clusters(labels[used], is_text)
        names += np.array([repr(label_of(each)) for each in labels[used]], object)[own]
    return codes, names


def joined(first: Any, second: Any) -> Any:
    """Join the labels of two partitions, so that equal ones are equal whatever their types.

    A file's integers are read as doubles wherever it has a null, and doubles round large integers.
    """
    kinds = {each.dtype.kind for each in (first, second) if len(each)}
    if len(kinds) < 2:
        return np.concatenate([each for each in (first, second) if len(each)] or [first])
    if kinds <= {*"biuf"}:
        both = np.concatenate([first, second])
        if np.abs(both).max() < EXACT:
            return both
    if "M" in kinds:
        raise DataError("the partitions hold different types in the column of clusters.")
    return np.array([*map(label_of, first.tolist()), *map(label_of, second.tolist())], object)


def nested_rank(design: Design, connections: Connections, groups: Sequence[Any]) -> int:
    """Return the df, beyond a constant, of the absorbed factors that lie within some clusters.

    As in fixest, those of their slopes are not among them.
    """
    terms = design.spec.request.grouped
    assert terms is not None
    columns, whole = columns_of(groups), [group for group in groups if isinstance(group, str)]
    plain = {
        key for key, node in terms.variables.items() if node.kind == "name" and node.text in whole
    }
    nested = {f for f, term in enumerate(terms.factors) if plain.intersection(term)}
    if sizes := {f: size for f, size in enumerate(connections.sizes) if f not in nested}:
        nested |= {
            f for _, f in design.sample.reduce(partial(_nested, groups, sizes), _agreeing, columns)
        }
    rank = connections.rank_of(nested)
    return max((_rank_from_rows(design, sorted(nested)) if rank is None else rank) - 1, 0)


def terms_within(design: Design, groups: Sequence[Any]) -> tuple[str, ...]:
    """Name the absorbed factors and the terms each of whose cells lies within one cluster."""
    absorbed = design.spec.absorption.groupings
    coded = {
        term.label: factors
        for term in design.spec.layout.terms
        if not term.penalties
        and (factors := {part.key: part.coding.levels for part in term.parts if part.coding})
    }
    labels = [*(each.label for each in absorbed), *coded]
    sizes = [*(each.size for each in absorbed), *(math.prod(f.values()) for f in coded.values())]
    task = partial(_nested_with_cells, groups, dict(enumerate(sizes)), list(coded.values()))
    found = design.sample.reduce(task, _agreeing, columns_of(groups)) if sizes else {}
    return tuple(labels[f] for f in sorted({f for _, f in found}))


def _nested_with_cells(
    groups: Sequence[Any], sizes: Mapping[int, int], terms: Sequence[Mapping[str, int]], rows: Rows
) -> _Nesting:
    cells = (np.ravel_multi_index([rows.values[k] for k in f], [*f.values()]) for f in terms)
    return _nested(groups, sizes, replace(rows, groups=[*rows.groups, *cells]))


def _rank_from_rows(design: Design, factors: Sequence[int]) -> int:
    task = partial(_products, design.spec.absorption.sizes, factors)
    return sweep_of(design.sample.reduce(task, GroupProducts.merge)).connections.rank


def _products(levels: Sequence[int], factors: Sequence[int], rows: Rows) -> GroupProducts:
    codes, sizes = [rows.groups[f] for f in factors], [levels[f] for f in factors]
    return group_products(rows.matrix(Layout.of(intercept=True)), codes, sizes)


def _nested(groups: Sequence[Any], sizes: Mapping[int, int], rows: Rows) -> _Nesting:
    rows = rows.without_zero_weights()
    first = rows.take(slice(0, min(rows.n, _FIRST_ROWS)))
    found = _homes(groups, sizes, product(range(len(groups)), sizes), first)
    return found if first is rows else _homes(groups, sizes, found, rows)


def _homes(
    groups: Sequence[Any], sizes: Mapping[int, int], pairs: Iterable[tuple[int, int]], rows: Rows
) -> _Nesting:
    found = {}
    for g, f in pairs:
        (codes, labels, _), homes = cluster_codes(groups[g], rows), np.full(sizes[f], -1)
        homes[rows.groups[f]] = codes
        if (homes.take(rows.groups[f]) == codes).all():
            found[g, f] = _Homes(homes, labels)
    return found


def _agreeing(first: _Nesting, second: _Nesting) -> _Nesting:
    """Keep the factors whose levels lie in the same clusters in both sets of rows."""
    found = {}
    for key in first.keys() & second.keys():
        a, b = first[key], second[key]
        codes, labels = pd.factorize(joined(a.labels, b.labels))
        ours = np.append(codes[: len(a.labels)], -1).take(a.codes)
        theirs = np.append(codes[len(a.labels) :], -1).take(b.codes)
        if ((ours == theirs) | (ours < 0) | (theirs < 0)).all():
            found[key] = _Homes(np.maximum(ours, theirs), labels)
    return found
