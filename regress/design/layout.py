"""Which columns each term has, and what R calls them."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from regress.design.contrasts import Coding, Contrast, all_dummies, contrast_coding
from regress.errors import DataError, FormulaError
from regress.formula.algebra import MAX_COLUMNS
from regress.formula.terms import Term, Terms
from regress.linalg.arrays import Ints

INTERCEPT = "(Intercept)"


class Variable(NamedTuple):
    """What the training rows showed a variable to be: numbers, or a factor."""

    names: tuple[str, ...]  # what each numeric column, or each level, adds to the label
    levels: tuple[str, ...] = ()  # the labels by which new rows are matched
    contrast: Contrast | None = None  # None for numbers
    single: bool = False  # computed from float32 data


class Part(NamedTuple):
    """One variable within a term."""

    key: str
    names: Sequence[str]
    coding: Coding | None  # None for numbers


class TermColumns(NamedTuple):
    """One term's columns: the products of its parts, the first part varying fastest."""

    term: Term
    label: str
    parts: tuple[Part, ...]
    start: int
    stop: int

    @property
    def columns(self) -> Ints:
        """The positions of the columns."""
        return np.arange(self.start, self.stop)


class Layout(NamedTuple):
    """The columns of a model matrix."""

    intercept: bool
    terms: tuple[TermColumns, ...]
    names: list[str]

    def columns_of(self, terms: Collection[Term]) -> Ints:
        """Return the positions of the intercept and of some terms' columns, in order."""
        chosen = [term.columns for term in self.terms if term.term in terms]
        return np.concatenate([np.arange(int(self.intercept)), *chosen])


def lay_out(terms: Terms, variables: Mapping[str, Variable]) -> Layout:
    """Give each term its columns, refusing too many before any is made."""
    return _lay_out(terms, tuple(variables.items()))


@lru_cache(maxsize=16)  # fitting one formula to many groups expands it once
def _lay_out(terms: Terms, described: tuple[tuple[str, Variable], ...]) -> Layout:
    variables = dict(described)
    placed, names = [], [INTERCEPT] * terms.intercept
    factors = {key for key in terms.variables if variables[key].contrast}
    for term, in_full in _dummy_codings(terms, factors):
        parts = tuple([_part(terms, key, variables[key], key in in_full) for key in term])
        start, width = len(names), math.prod([len(part.names) for part in parts])
        if start + width > MAX_COLUMNS:
            raise terms.variables[term[0]].error(
                f"the term {terms.label(term)} brings the model to {start + width:,} columns, "
                f"and the limit is {MAX_COLUMNS:,}.",
                FormulaError,
            )
        if len(parts) == 1:
            names += parts[0].names
        else:
            backwards = product(*[part.names for part in reversed(parts)])
            names += [":".join(reversed(pieces)) for pieces in backwards]
        placed.append(TermColumns(term, terms.label(term), parts, start, start + width))
    return Layout(terms.intercept, tuple(placed), names)


def _dummy_codings(terms: Terms, factors: set[str]) -> Iterator[tuple[Term, set[str]]]:
    """Yield each term with the factors that take all their dummies in it.

    A factor takes contrasts when the term without it is empty or lies within an earlier term.
    So in ``g + g:x``, g has contrasts alone, and all its dummies beside x.
    """
    holding: dict[str, set[int]] = {}  # the earlier terms that hold each variable
    constant_absent = not terms.intercept
    for position, term in enumerate(terms.terms):
        in_full = set()
        for key in term:
            if key in factors:
                rest = [holding.get(other, set()) for other in term if other != key]
                if constant_absent or (rest and not set.intersection(*rest)):
                    in_full.add(key)
                constant_absent = False
        for key in term:
            holding.setdefault(key, set()).add(position)
        yield term, in_full


def _part(terms: Terms, key: str, variable: Variable, in_full: bool) -> Part:
    node = terms.variables[key]
    if variable.contrast is None:
        return Part(key, [node.label + name for name in variable.names], None)
    try:
        coding = (
            all_dummies(variable.names)
            if in_full
            else contrast_coding(variable.contrast, variable.names)
        )
    except DataError as error:
        raise node.error(f"in {node.label}, {error}", DataError) from None
    return Part(key, [node.label + name for name in coding.names], coding)
