"""The hierarchy principle: an interaction needs its margins.

A term *covers* a margin when it holds the margin's variables and otherwise only factors, for
its dummies then add up to the margin. So ``x:g`` covers ``x`` but not ``g``.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import combinations

from regress.errors import HierarchyError, HierarchyWarning, shorten, warn
from regress.formula.terms import Term, Terms, enclosed

MODES = ("add", "error", "off")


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

    def missing_margin(self, term: Term) -> Term | None:
        """Return a margin of `term` that nothing covers, if there is one."""
        # A term covers what is left when it loses a factor, so only its numbers need dropping.
        numbers = [key for key in term if key not in self._factors]
        for kept in subsets(numbers):
            margin = tuple(key for key in term if key in kept or key in self._factors)
            if 0 < len(margin) < len(term) and not self.covers(margin):
                return margin
        return None


def subsets(keys: Collection[str]) -> Iterator[Term]:
    """Yield every subset of `keys`, from the empty one up."""
    for size in range(len(keys) + 1):
        yield from combinations(keys, size)


@lru_cache(maxsize=32)
def unsound_terms(terms: Terms, factors: frozenset[str]) -> dict[Term, Term]:
    """Return each interaction that lacks a margin, with one that it lacks."""
    coverage = Coverage(terms.written, factors)
    return {term: margin for term in terms.written if (margin := coverage.missing_margin(term))}


def enforce_hierarchy(terms: Terms, factors: Collection[str], mode: str) -> Terms:
    """Return `terms` with the missing margins added, or refuse, as `mode` says."""
    if mode == "off" or not (unsound := unsound_terms(terms, frozenset(factors))):
        return terms
    coverage = Coverage(terms.written, factors)
    subtracted = [
        (term, margin) for term in unsound for margin in terms.subtracted if set(margin) < set(term)
    ]
    lacking = [pair for pair in subtracted if not coverage.covers(pair[1])]
    if lacking or mode == "error":
        term, margin = lacking[0] if lacking else next(iter(unsound.items()))
        raise terms.variables[margin[0]].error(
            f"the interaction {terms.label(term)} needs its margin {terms.label(margin)}"
            f"{', which the formula subtracts' * bool(lacking)}. "
            f'Write {terms.node(term, "*").label}, drop the interaction, or pass hierarchy="off".',
            HierarchyError,
        )
    repaired = terms.rewritten(
        [terms.node(term, "*" if term in unsound else ":") for term in terms.written],
        [
            *map(terms.node, dict.fromkeys(margin for _, margin in subtracted)),
            *map(enclosed, terms.unused),
        ],
    )
    term, margin = next(iter(unsound.items()))
    warn(
        f"the interaction {terms.label(term)} lacks its margin {terms.label(margin)}, so the "
        f"model fitted is {shorten(repaired.text, 300)}. "
        'Pass hierarchy="off" to fit the formula as written.',
        HierarchyWarning,
    )
    return repaired
