"""Which columns each term has, and what R calls them."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, pairwise, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regress.data.contrasts import OMITTING, Contrast
from regress.design.coding import Coding, all_dummies, contrast_coding, one_dummy, picked_dummies
from regress.errors import FormulaError
from regress.formula.smooths import by_of, smooth_label, smooth_multipliers
from regress.formula.terms import Term, Terms, indicator_label, multiplier_of
from regress.limits import MAX_COLUMNS
from regress.linalg.arrays import Floats, Ints
from regress.linalg.blocks import Split
from regress.linalg.sweep import Sweep
from regress.transforms.functions.indicators import CROSS

INTERCEPT = "(Intercept)"
TO_ABSORB = 'To adjust for a factor of any size, absorb it after a bar, as in "y ~ x | firm".'
MOST_RANDOM_EFFECTS = 2_000  # in a smooth, whose columns are dense
WIDE_COLUMNS = 6  # the fewest dummies of a wide term


class Smooth(NamedTuple):
    """What makes a variable's columns those of a smooth."""

    penalties: tuple[tuple[float, ...], ...] = ()  # the diagonal of each
    df: float | None = None  # the effective degrees of freedom, if the formula fixes them
    random: bool = False  # a random effect, whose penalty is the sum of its squares
    differences: bool = False  # by an ordered factor, whose first level has no smooth of its own


class Variable(NamedTuple):
    """What the training rows showed a variable to be: numbers, or a factor."""

    names: tuple[str, ...]  # what each numeric column, or each level, adds to the label
    levels: tuple[str, ...] = ()  # the labels by which new rows are matched
    contrast: Contrast | None = None  # None for numbers
    smooth: Smooth | None = None

    @property
    def spans_constant(self) -> bool:
        """Whether it is a factor that takes all its dummies wherever a margin is absent."""
        return self.contrast is not None and self.contrast.name != OMITTING and not self.smooth


class Part(NamedTuple):
    """One variable within a term."""

    key: str
    label: str
    names: Sequence[str]
    coding: Coding | None  # None for numbers


class TermColumns(NamedTuple):
    """One term's columns: the products of its parts, the first part varying fastest."""

    term: Term
    label: str
    parts: tuple[Part, ...]
    start: int
    stop: int
    penalties: tuple[Floats, ...] = ()  # each a root E, on its own columns, of a penalty |E b|^2
    smooth: Smooth | None = None  # a smooth by a factor has one such term for each level

    @classmethod
    def of_numbers(cls, key: str, names: Sequence[str]) -> "TermColumns":
        """Return a term of no formula, whose columns are the rows' values under `key`."""
        return cls((key,), key, (Part(key, key, names, None),), 0, len(names))

    @property
    def columns(self) -> Ints:
        """The positions of the columns."""
        return np.arange(self.start, self.stop)

    @property
    def keys(self) -> list[str]:
        """The variables that are multiplied."""
        return [part.key for part in self.parts]

    @property
    def names(self) -> Sequence[str]:
        """The names of the columns."""
        if self.smooth:
            return [f"{self.label}.{i + 1}" for i in range(self.stop - self.start)]
        if len(self.parts) == 1:
            return self.parts[0].names
        backwards = product(*[part.names for part in reversed(self.parts)])
        return [":".join(reversed(pieces)) for pieces in backwards]


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns of a model matrix."""

    intercept: bool
    terms: tuple[TermColumns, ...]
    names: tuple[str, ...]
    absorbs: tuple[int, ...] = ()  # the numbers of effects of any absorbed factors
    sweep: Sweep | None = None  # their effects on each column, if its matrix is to be without them

    @classmethod
    def of(cls, terms: Iterable[TermColumns] = (), intercept: bool = False) -> "Layout":
        """Return some terms of other layouts by themselves, with nothing absorbed."""
        return cls(intercept, (), (INTERCEPT,) * intercept).followed_by(terms)

    @property
    def has_constant(self) -> bool:
        """Whether an intercept, or else absorbed effects, can fit any constant."""
        return self.intercept or bool(self.absorbs)

    @cached_property
    def with_intercept(self) -> "Layout":
        """The same terms after an intercept, and nothing absorbed."""
        return Layout.of(self.terms, intercept=True)

    def emptied(self, intercept: bool) -> "Layout":
        """Return a layout without terms. If it absorbs any effects, it needs no `intercept`."""
        intercept = intercept and not self.absorbs
        return Layout(intercept, (), (INTERCEPT,) * intercept, self.absorbs)

    def swept(self, sweep: Sweep | None) -> "Layout":
        """Return the layout of the same columns, less what absorbed factors explain."""
        return self if sweep is None else replace(self, sweep=sweep)

    def by_factor(self, effects: Floats) -> list[Floats]:
        """Cut the effects of all the absorbed levels into those of each factor."""
        ends = list(accumulate(self.absorbs, initial=0))
        return [effects[start:stop] for start, stop in pairwise(ends)]

    def columns_of(self, terms: Collection[Term]) -> Ints:
        """Return the positions of the intercept and of some terms' columns, in order."""
        chosen = [term.columns for term in self.terms if term.term in terms]
        return np.concatenate([np.arange(int(self.intercept)), *chosen])

    def followed_by(self, terms: Iterable[TermColumns]) -> "Layout":
        """Return a layout with more terms, which may come from other layouts."""
        placed, names = list(self.terms), list(self.names)
        for term in terms:
            placed.append(term._replace(start=len(names), stop=len(names) + term.stop - term.start))
            names += term.names
        return Layout(self.intercept, tuple(placed), tuple(names), self.absorbs)

    def penalty(self, weights: Iterable[float] | None = None) -> Floats | None:
        """Return the rows E over [X, y] of all the penalties, or None if no term has one.

        With a weight for each penalty in order, |E b|^2 is their weighted sum.
        """
        placed = [(term, root) for term in self.terms for root in term.penalties]
        if not placed:
            return None
        rows, at = np.zeros((sum(len(root) for _, root in placed), len(self.names) + 1)), 0
        weights = [1.0] * len(placed) if weights is None else weights
        for (term, root), weight in zip(placed, weights, strict=True):
            rows[at : at + len(root), term.start : term.stop] = math.sqrt(weight) * root
            at += len(root)
        return rows

    @cached_property
    def wide(self) -> tuple[TermColumns, ...]:
        """The terms whose products, on many rows, are quicker from codes than from dummies."""
        wide = []
        for term in self.terms:
            codings = [part.coding for part in term.parts if part.coding]
            dummies = math.prod(len(coding.names) for coding in codings)
            if WIDE_COLUMNS <= dummies >= math.prod(coding.levels for coding in codings) / 5:
                wide.append(term)
        return tuple(wide)

    @cached_property
    def wide_columns(self) -> int:
        """The number of the wide terms' columns."""
        return sum(term.stop - term.start for term in self.wide)

    @cached_property
    def narrow(self) -> tuple[TermColumns, ...]:
        """The other terms."""
        starts = {term.start for term in self.wide}
        return tuple(term for term in self.terms if term.start not in starts)

    @cached_property
    def split(self) -> Split:
        """The places of the narrow terms' columns, and the contrasts of the wide terms' slots."""
        entries, columns, starts = [], [], [np.zeros(1, dtype=np.intp)]
        for term in self.wide:
            codings = [part.coding.by_level() for part in term.parts if part.coding]
            coding = reduce(lambda fast, slow: sparse.kron(slow, fast, "csr"), codings)
            for positions in _positions_by_number(term):
                entries.append(coding.data)
                columns.append(positions[coding.indices])
                starts.append(starts[-1][-1] + coding.indptr[1:])
        arrays = tuple(map(np.concatenate, (entries, columns, starts)))
        by_slot = sparse.csr_array(arrays, shape=(len(arrays[2]) - 1, len(self.names) + 1))
        dense = [np.arange(int(self.intercept)), *(term.columns for term in self.narrow)]
        return Split(np.concatenate([*dense, [len(self.names)]]), by_slot)


def lay_out(
    terms: Terms, variables: Mapping[str, Variable], absorbs: tuple[int, ...] = ()
) -> Layout:
    """Give each term its columns, refusing too many before any is made."""
    return _lay_out(terms, tuple(variables.items()), absorbs)


@lru_cache(maxsize=16)  # fitting one formula to many groups expands it once
def _lay_out(
    terms: Terms, described: tuple[tuple[str, Variable], ...], absorbs: tuple[int, ...]
) -> Layout:
    variables = dict(described)
    factors = {key for key in terms.variables if variables[key].spans_constant}
    start = Layout(False, (), (), absorbs).emptied(terms.intercept)
    return with_terms(start, terms, variables, _dummy_codings(terms, factors, start.has_constant))


def with_terms(
    layout: Layout,
    terms: Terms,
    variables: Mapping[str, Variable],
    more: Iterable[tuple[Term, Collection[str]]],
) -> Layout:
    """Add terms to a layout, each given with the factors that take all their dummies in it."""
    placed, smooths, total = [], [], len(layout.names)
    for term, in_full in more:
        if variables[term[0]].smooth:
            smooths.append(term)
            continue
        parts = tuple(
            [part for key in term for part in _parts(terms, key, variables, key in in_full, layout)]
        )
        width = math.prod([len(part.names) for part in parts])
        placed.append(TermColumns(term, terms.label(term), parts, 0, width))
        _refuse_too_many(terms, placed[-1], total := total + width)
    for term in smooths:  # they come last, as in mgcv, so that it is theirs that are aliased
        for each in _smooth_terms(terms, term, variables):
            _refuse_too_many(terms, each, total := total + each.stop)
            placed.append(_with_penalties(each))
    return layout.followed_by(placed)


def _refuse_too_many(terms: Terms, last: TermColumns, total: int) -> None:
    if total > MAX_COLUMNS:
        hint = f" {TO_ABSORB}" * any(part.coding for part in last.parts)
        raise terms.variables[last.term[0]].error(
            f"the term {terms.label(last.term)} brings the model to {total:,} columns, "
            f"and the limit is {MAX_COLUMNS:,}.{hint}",
            FormulaError,
        )


def _smooth_terms(
    terms: Terms, term: Term, variables: Mapping[str, Variable]
) -> Iterator[TermColumns]:
    """Yield a smooth under mgcv's label; or, by a factor, one for each level."""
    node, smooth = terms.variables[term[0]], variables[term[0]].smooth
    assert smooth is not None
    parts = []
    for each in (node, *smooth_multipliers(node)):
        names, _, contrast, _ = variables[each.key]
        parts.append(Part(each.key, each.label, names, all_dummies(names) if contrast else None))
    label, by = smooth_label(node), by_of(node)
    copies = [(f"{label}:{by.label}" if by else label, parts)]
    if by and parts[-1].coding:
        *own, factor = parts
        copies = [
            (f"{label}:{by.label}{name}", [*own, factor._replace(names=[name], coding=coding)])
            for i, name in enumerate(factor.names)
            if i >= smooth.differences and (coding := one_dummy(factor.names, i))
        ]
    for label, own in copies:
        width = math.prod([len(part.names) for part in own])
        yield TermColumns(term, label, tuple(own), 0, width, (), smooth)


def _with_penalties(term: TermColumns) -> TermColumns:
    assert term.smooth is not None
    if term.smooth.random and term.stop > MOST_RANDOM_EFFECTS:
        raise FormulaError(
            f"{term.label} has {term.stop:,} random effects, and a smooth can have "
            f"{MOST_RANDOM_EFFECTS:,}. For more, use rg.lmer() or rg.glmer()."
        )
    diagonals = np.ones((1, term.stop)) if term.smooth.random else np.array(term.smooth.penalties)
    return term._replace(penalties=tuple(np.diag(np.sqrt(d))[d > 0] for d in diagonals))


def _positions_by_number(term: TermColumns) -> list[Ints]:
    """For each product of a term's numeric columns, list the columns of its dummies."""
    places = term.columns.reshape([len(part.names) for part in reversed(term.parts)])
    choices: list[Sequence[Any]] = [
        [slice(None)] if part.coding else range(len(part.names)) for part in reversed(term.parts)
    ]
    return [places[choice].ravel() for choice in product(*choices)]


def _dummy_codings(
    terms: Terms, factors: set[str], has_constant: bool
) -> Iterator[tuple[Term, set[str]]]:
    """Yield each term with the factors that take all their dummies in it.

    A factor takes contrasts when the term without it is empty or lies within an earlier term.
    So in ``g + g:x``, g has contrasts alone, and all its dummies beside x.
    """
    holding: dict[str, set[int]] = {}  # the earlier terms that hold each variable
    constant_absent = not has_constant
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


def _parts(
    terms: Terms, key: str, variables: Mapping[str, Variable], in_full: bool, layout: Layout
) -> list[Part]:
    node, (names, levels, contrast, _) = terms.variables[key], variables[key]
    if contrast is None:
        return [Part(key, node.label, tuple([node.label + name for name in names]), None)]
    label, more = node.label, []
    with node.blamed(f"in {node.label}, "):
        if variables[key].spans_constant:
            coding = all_dummies(names) if in_full else contrast_coding(contrast, names)
        else:
            label, second = indicator_label(node), multiplier_of(node)
            if second and variables[second.key].contrast:
                names = tuple([name.replace(CROSS, f":{second.label}::", 1) for name in names])
            elif second:
                more = [Part(second.key, second.label, (second.label,), None)]
            if layout.has_constant and not (more or contrast.row_names or contrast.column_names):
                contrast = replace(contrast, row_names=levels[:1])
            coding = picked_dummies(contrast, levels, [f"::{name}" for name in names])
    return [Part(key, label, tuple([label + name for name in coding.names]), coding), *more]
