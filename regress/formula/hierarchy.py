"""The hierarchy principle: an interaction needs its margins.

A term *covers* a margin when it holds the margin's variables and otherwise only factors, for
its dummies then add up to the margin. So ``x:g`` covers ``x`` but not ``g``.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import combinations, islice

from regress.formula.smooths import by_of, is_random, is_smooth
from regress.formula.terms import Term, Terms, enclosed
from regress.limits import MAX_COLUMNS

MODES = ("error", "add", "off")


class Coverage:
    """The margins that a set of terms covers."""

    def __init__(self, terms: Iterable[Term], factors: Collection[str]) -> None:
        self._factors = frozenset(factors)
        self._by_numbers: dict[frozenset[str], list[frozenset[str]]] = defaultdict(list)
        for term in map(frozenset, terms):
            self._by_numbers[term - self._factors].append(term)

    def covers(self, margin: Iterable[str]) -> bool:
        """Say whether some term covers `margin`."""
        wanted = frozenset(margin)
        return any(wanted <= term for term in self._by_numbers.get(wanted - self._factors, ()))

    def missing(self, term: Term) -> Iterator[Term]:
        """Yield the margins of `term` that nothing covers."""
        # A term covers what is left when it loses a factor, so only its numbers need dropping.
        numbers = [key for key in term if key not in self._factors]
        for kept in subsets(numbers):
            margin = tuple(key for key in term if key in kept or key in self._factors)
            if 0 < len(margin) < len(term) and not self.covers(margin):
                yield margin


def subsets(keys: Collection[str]) -> Iterator[Term]:
    """Yield every subset of `keys`, from the empty one up."""
    for size in range(len(keys) + 1):
        yield from combinations(keys, size)


@lru_cache(maxsize=32)
def missing_margins(terms: Terms, factors: frozenset[str]) -> dict[Term, list[Term]]:
    """Return each interaction that lacks some margins, with those; past the limit, only some."""
    coverage = Coverage(terms.written, factors)
    missing = {term: list(islice(coverage.missing(term), MAX_COLUMNS)) for term in terms.written}
    for term in terms.written:  # a smooth by a factor is centred, and so leaves out its levels
        by = is_smooth(node := terms.variables[term[0]]) and not is_random(node) and by_of(node)
        if by and by.key in factors and not coverage.covers((by.key,)):
            missing[term].append((by.key,))
    return {term: margins for term, margins in missing.items() if margins}


def with_margins(terms: Terms, lacking: Collection[tuple[Term, Term]]) -> Terms:
    """Write ``*`` for ``:`` in some interactions, each given with a margin that it lacks."""
    unsound, needed = {term for term, _ in lacking}, {frozenset(margin) for _, margin in lacking}
    still_subtracted = [
        terms.node(margin)
        for margin in terms.subtracted
        if frozenset(margin) not in needed and any(set(margin) < set(term) for term in unsound)
    ]
    outside = dict.fromkeys(margin for term, margin in lacking if len(term) == 1)  # of smooths
    return terms.rewritten(
        [terms.node(term, "*" if term in unsound else ":") for term in (*outside, *terms.written)],
        [*still_subtracted, *map(enclosed, terms.unused)],
    )
