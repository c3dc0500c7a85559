"""Which factors are nested in which, by the rules of emmeans (Lenth, ``ref_grid``).

One factor is nested in others if each of its levels occurs with only one of theirs, or if the
formula never has it without them, as in ``route / drug``.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.data.column import cells_of
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.linalg.arrays import Bools, Ints

Coder = Callable[[Rows], Ints]  # gives the level of a factor in each row
_Cells = dict[tuple[str, ...], Ints]

_SCREENS = 256, 16_384  # a few rows rule out most pairs


class Nest(NamedTuple):
    """A factor, those in which it is nested, and the combinations of their levels that occur."""

    factors: tuple[str, ...]  # the nested one first
    cells: Ints  # factors by combinations


def find_nests(
    coders: Mapping[str, Coder], terms: Sequence[Sequence[str]], sample: Sample
) -> tuple[Nest, ...]:
    """Return the nests among some factors. `terms` holds the names that each term multiplies."""
    written = _in_formula(list(coders), terms)
    found = sample.reduce(partial(_cells, coders, written), partial(_merge, written))
    return tuple(Nest(factors, cells) for factors, cells in found.items())


def _in_formula(factors: Sequence[str], terms: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Return each factor that is never without some others, followed by those."""
    known, partners = set(factors), {}
    for factor in factors:
        holding = [set(term) for term in terms if factor in term]
        holding = [term for term in holding if term <= known] or holding
        partners[factor] = known.intersection(*holding) if holding else set()
    nests = [
        (factor, *sorted(other for other in others if factor not in partners[other]))
        for factor, others in partners.items()
    ]
    return [nest for nest in nests if len(nest) > 1]


def _cells(coders: Mapping[str, Coder], written: Sequence[tuple[str, ...]], rows: Rows) -> _Cells:
    rows, names = rows.without_zero_weights(), list(coders)
    possible = ~np.eye(len(names), dtype=bool)
    for size in _SCREENS:
        at = np.flatnonzero(possible.any(axis=0) | possible.any(axis=1))
        if len(at) and rows.n:
            some = rows.take(np.arange(0, rows.n, rows.n // size + 1))
            codes = np.array([coders[names[i]](some) for i in at])
            possible[np.ix_(at, at)] = _determined(codes, possible[np.ix_(at, at)])
    pairs = [(names[i], names[j]) for i, j in np.argwhere(possible).tolist()]
    return _nested(
        written,
        {
            factors: _distinct(np.array([coders[name](rows) for name in factors], np.intp))
            for factors in dict.fromkeys([*written, *pairs])
        },
    )


def _determined(codes: Ints, asked: Bools) -> Bools:
    """Say, of the pairs `asked`, whether the level of the first factor fixes that of the second."""
    answers = asked.copy()
    for own, others in zip(codes, answers, strict=True):
        example = np.zeros(int(own.max()) + 1, np.intp)
        example[own] = np.arange(len(own))
        others[others] = (codes[others][:, example[own]] == codes[others]).all(axis=1)
    return answers


def _distinct(codes: Ints) -> Ints:
    cells, count = cells_of(list(codes))
    example = np.zeros(count, np.intp)
    example[cells] = np.arange(len(cells))
    return np.unique(codes[:, example], axis=1)


def _merge(written: Sequence[tuple[str, ...]], first: _Cells, second: _Cells) -> _Cells:
    shared = [factors for factors in first if factors in second]
    return _nested(written, {f: _distinct(np.hstack([first[f], second[f]])) for f in shared})


def _nested(written: Sequence[tuple[str, ...]], found: _Cells) -> _Cells:
    return {
        factors: cells
        for factors, cells in found.items()
        if factors in written or len(np.unique(cells[0])) == cells.shape[1]
    }


def relatives(nests: Sequence[Nest], factors: set[str]) -> set[str]:
    """Return some factors, and all that a chain of nests joins to them."""
    grown = factors.union(*[nest.factors for nest in nests if not factors.isdisjoint(nest.factors)])
    return factors if grown == factors else relatives(nests, grown)


def ancestors(nests: Sequence[Nest], factors: set[str]) -> set[str]:
    """Return some factors, and all in which they are nested, directly or not."""
    grown = factors.union(*[nest.factors for nest in nests if nest.factors[0] in factors])
    return factors if grown == factors else ancestors(nests, grown)
