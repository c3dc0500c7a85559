"""Drop the levels of absorbed factors whose rows can tell nothing about the coefficients.

One effect fits exactly a level with one row, or one whose responses are all at the same limit.
Dropping those rows can leave other levels so, and it goes on until none is.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from regress.data.column import cells_of
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import Absorption, Grouping, Spec
from regress.errors import DataError, listing
from regress.linalg.arrays import Bools, Floats, Ints
from regress.linalg.groups import group_sums

_SCANS = 30  # after so many rounds, it is worth listing the rows of each level


class _Cells(NamedTuple):
    """Rows, or the combinations of levels that they have, with each one's code in each factor."""

    codes: Sequence[Ints]
    counts: Floats  # the rows that have weight; then those of them that are off each limit

    def by_level(self, sizes: Sequence[int]) -> list[Floats]:
        return [group_sums(self.counts, *each) for each in zip(self.codes, sizes, strict=True)]

    def combined(self) -> "_Cells":
        cells, count = cells_of(self.codes)
        members = np.full(count, -1)
        members[cells] = np.arange(len(cells))
        real = members >= 0
        counts = group_sums(self.counts, cells, count)[:, real]
        return _Cells([each[members[real]] for each in self.codes], counts)

    def merge(self, other: "_Cells") -> "_Cells":
        codes = [np.concatenate(pair) for pair in zip(self.codes, other.codes, strict=True)]
        return _Cells(codes, np.hstack([self.counts, other.counts])).combined()


def pruned(spec: Spec, sample: Sample) -> tuple[Absorption, list[Ints]] | None:
    """Return the levels that are left, and each level's new code or -1; None if all are left."""
    sizes, limits = spec.absorption.sizes, spec.request.response_kind.limits
    tallies = sample.reduce(partial(_tallies, sizes, limits), _add)
    if not any(_is_uninformative(each).any() for each in tallies):
        return None
    if rows := sample.in_memory:
        cells = _cells(limits, rows)
    else:
        cells = sample.reduce(partial(_combined, limits), _Cells.merge)
    singletons, perfect = _peel(cells, tallies)
    groupings, codes = [], []
    for (label, levels, _), kept in zip(
        spec.absorption.groupings, (each[0] > 0 for each in tallies), strict=True
    ):
        if not kept.any():
            _refuse_all(spec.absorption, singletons, perfect)
        groupings.append(Grouping(label, levels[np.argsort(~kept, kind="stable")], int(kept.sum())))
        codes.append(np.where(kept, kept.cumsum() - 1, -1))
    return Absorption(tuple(groupings), singletons, perfect), codes


def _peel(cells: _Cells, tallies: list[Floats]) -> tuple[int, int]:
    """Take uninformative levels off the `tallies`. Count the singletons, and the other rows."""
    left, dropped = np.ones(cells.counts.shape[1], dtype=bool), [0, 0]
    suspects = [[np.arange(each.shape[1])] for each in tallies]
    listed: Callable[[int], sparse.csr_array] = cache(partial(_rows_by_level, cells, tallies))
    rounds = 0
    while any(suspects):
        for f, tally in enumerate(tallies):
            levels, suspects[f] = np.concatenate([np.arange(0), *suspects[f]]), []
            lost = np.unique(levels[_is_uninformative(tally[:, levels])])
            if not len(lost):
                continue
            counts = tally[0, lost]
            dropped[0] += int((counts == 1).sum())
            dropped[1] += int(counts[counts > 1].sum())
            if (rounds := rounds + 1) > _SCANS:
                at = listed(f)[lost].indices
            else:
                marked = np.zeros(tally.shape[1], dtype=bool)
                marked[lost] = True
                at = np.flatnonzero(marked.take(cells.codes[f]))
            at = at[left[at]]
            left[at] = False
            for g, codes in enumerate(cells.codes):
                for row, own in zip(tallies[g], cells.counts, strict=True):
                    np.subtract.at(row, codes[at], own[at])
                suspects[g] += [codes[at]] * (g != f and len(at) > 0)
    return dropped[0], dropped[1]


def _rows_by_level(cells: _Cells, tallies: list[Floats], f: int) -> sparse.csr_array:
    codes = cells.codes[f]
    entries = np.ones(len(codes), dtype=bool), (codes, np.arange(len(codes)))
    return sparse.csr_array(entries, (tallies[f].shape[1], len(codes)))


def _is_uninformative(tally: Floats) -> Bools:
    """Say which levels have under two rows, or all their responses at one limit."""
    return (tally[0] < 2) | (tally == 0).any(axis=0)


def _cells(limits: tuple[float, ...], rows: Rows) -> _Cells:
    counts = np.ones((1 + len(limits), rows.n))
    for row, limit in zip(counts[1:], limits, strict=True):
        row[:] = rows.y != limit
    if rows.counted is not None:
        counts *= rows.counted
    return _Cells(rows.groups, counts)


def _combined(limits: tuple[float, ...], rows: Rows) -> _Cells:
    return _cells(limits, rows).combined()


def _tallies(sizes: Sequence[int], limits: tuple[float, ...], rows: Rows) -> list[Floats]:
    return _cells(limits, rows).by_level(sizes)


def _add(first: list[Floats], second: list[Floats]) -> list[Floats]:
    return [a + b for a, b in zip(first, second, strict=True)]


def _refuse_all(absorption: Absorption, singletons: int, perfect: int) -> None:
    labels = listing([each.label for each in absorption.groupings])
    others = f", and {perfect:,} are in levels whose response never varies" * bool(perfect)
    raise DataError(
        f"absorbing {labels} leaves no rows: {singletons:,} are alone in their level{others}. "
        "Each distinct value is a level here; a number with a slope goes before the bar."
    )
