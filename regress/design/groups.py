"""The levels of grouping factors. There may be millions, so they stay arrays, never labels."""

from collections.abc import Collection, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column, distinct_of, in_zone, label_of
from regress.data.levels import refuse_lookalikes
from regress.design.frame import Frame
from regress.design.spec import Absorption, Grouping, Request, Spec
from regress.errors import DataError, counted, listing, warn
from regress.formula.syntax import Node
from regress.linalg.arrays import Ints
from regress.transforms.bindings import columns_read
from regress.transforms.evaluate import Role

# An Index fills its hash table on first use, and shows it half filled to any other thread.
_lookup = Lock()


class Groups(NamedTuple):
    """The levels that a factor has in some rows, and each row's."""

    codes: Ints
    levels: pd.Index


def groups_in(request: Request, frame: Frame) -> list[Groups]:
    """Return the levels of each grouping factor, in no particular order."""
    if (grouped := request.grouped) is None:
        return []
    own = {key: _groups(node, frame.columns[key]) for key, node in grouped.variables.items()}
    return [_cells([own[key] for key in factor]) for factor in grouped.factors]


def groupings_of(
    request: Request, levels: Sequence[pd.Index], texts: Collection[str]
) -> tuple[Absorption, tuple[Grouping, ...]]:
    """Return the absorbed and the random factors, unless two labels of some `texts` may be one."""
    if (grouped := request.grouped) is None:
        return Absorption(), ()
    for factor, index in zip(grouped.factors, levels, strict=True):
        for key, own in zip(factor, getattr(index, "levels", [index]), strict=True):
            if key in texts:
                node, verb = grouped.variables[key], "absorb" if request.absorbed else "group by"
                otherwise = f"{verb} C({node.label}) to make each distinct value a level."
                with node.blamed():
                    refuse_lookalikes(node.label, own.tolist(), otherwise)
    groupings = tuple(map(Grouping, grouped.labels, levels, map(len, levels)))
    return (Absorption(groupings), ()) if request.absorbed else (Absorption(), groupings)


def with_known_groups(
    request: Request, groupings: Sequence[Grouping], frame: Frame, role: Role, quiet: bool
) -> Frame:
    """Return a frame with codes into a spec's levels, and without the rows that have none.

    A new group that stands for the population has the code after the last level's.
    """
    codes, population = [], request.unseen == "population"
    for grouping, (own, levels) in zip(groupings, groups_in(request, frame), strict=True):
        places = _places(grouping.levels, levels)
        if role == "new" and request.unseen == "error" and places.min(initial=0) < 0:
            raise _new_level(request, grouping.label, levels[places < 0])
        places[places >= grouping.size] = -1
        codes.append((np.where(places < 0, grouping.size, places) if population else places)[own])
    kept = with_codes(frame, codes)
    if role == "new" and not quiet and (lost := frame.tally.rows - kept.tally.rows):
        warn(f"the fit dropped the levels of {counted(lost, 'row')}, predicted as NaN.")
    return kept


def _places(known: pd.Index, levels: pd.Index) -> Ints:
    """Find some levels, or give -1. In a resample, the first copy of a level stands for it."""
    with _lookup:
        if known.is_unique:
            return known.get_indexer(levels)
        firsts = np.flatnonzero(~known.duplicated())
        return np.append(firsts, -1)[known[firsts].get_indexer(levels)]


def _new_level(request: Request, label: str, levels: pd.Index) -> DataError:
    new = listing([":".join(map(label_of, np.ravel(each))) for each in levels[:9]])
    if request.absorbed:
        return DataError(
            f"the absorbed {label} has the new level {new}. Refit with those rows, or pass "
            'unseen="nan" to predict them as NaN.'
        )
    return DataError(
        f'{label} has the new level {new}. Pass unseen="population" to predict a new group as an '
        'average one, or unseen="nan".'
    )


def shown_levels(spec: Spec, factor: int) -> pd.Index:
    """Return the levels that have an effect. Times are kept in UTC, and shown in their zone."""
    grouped, (_, levels, size) = spec.request.grouped, spec.groupings[factor]
    assert grouped is not None

    def shown(key: str, own: pd.Index) -> pd.Index:
        if own.dtype.kind != "M":
            return own
        read = columns_read([grouped.variables[key]], spec.bindings)
        zones = (spec.bindings.type_of(name).zone for name in read)
        return in_zone(own, next(filter(None, zones), None))

    keys, levels = grouped.factors[factor], levels[:size]
    if isinstance(levels, pd.MultiIndex):
        return levels.set_levels(list(map(shown, keys, levels.levels)))
    return shown(keys[0], levels)


def in_order(levels: pd.Index) -> Ints:
    """Return the order of some levels. Labels that are all numbers are sorted as numbers."""
    keys = []
    for own in map(levels.get_level_values, range(levels.nlevels)):
        numbers = pd.to_numeric(own, errors="coerce") if own.dtype == object else own
        keys.append(pd.factorize(own if numbers.hasnans else numbers, sort=True)[0])
    return np.lexsort(keys[::-1])


def with_codes(frame: Frame, codes: Sequence[Ints]) -> Frame:
    """Give a frame its codes, and drop the rows in which any is negative."""
    if any(each.min(initial=0) < 0 for each in codes):
        at = np.flatnonzero(np.logical_and.reduce([each >= 0 for each in codes]))
        frame, codes = frame.take(at), [each.take(at) for each in codes]
    return frame._replace(groups=tuple(codes))


def _groups(node: Node, column: Column) -> Groups:
    with node.blamed(f"in {node.label}, "):
        if column.kind == "logical" or len(column.suffixes) > 1:
            column = column.as_factor()
        if not column.is_coded:
            codes, distinct = column.distinct()
            return Groups(codes.astype(np.intp, copy=False), pd.Index(distinct, copy=False))
    codes, used = distinct_of(column.values)
    return Groups(codes, pd.Index(np.array(column.levels, dtype=object)[used], dtype=object))


def _cells(factors: Sequence[Groups]) -> Groups:
    if len(factors) == 1:
        return factors[0]
    codes, places = factors[0].codes, [np.arange(len(factors[0].levels))]
    for factor in factors[1:]:
        codes, cells = distinct_of(codes * len(factor.levels) + factor.codes)
        earlier, own = np.divmod(cells, max(len(factor.levels), 1))
        places = [*(each[earlier] for each in places), own]
    return Groups(codes, pd.MultiIndex([each.levels for each in factors], places))
