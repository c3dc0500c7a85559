"""Terms that give each level of a factor its own coefficients: absorbed, or random."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from regress.formula.syntax import Node, chain
from regress.formula.terms import Term, Terms, expand
from regress.frozen import FrozenDict

_ONE = Node("number", "1")
_INTERCEPT = expand(None, _ONE)


class GroupingTerm(NamedTuple):
    """Some columns, with coefficients for each level of a factor. Random ones are correlated."""

    factor: int  # its position among the factors
    columns: Terms
    random: bool


class GroupingTerms(NamedTuple):
    """All those of a formula."""

    variables: Mapping[str, Node]  # of which the factors are made
    factors: tuple[Term, ...]  # each is one variable, or the cells of several
    terms: tuple[GroupingTerm, ...]

    @property
    def labels(self) -> list[str]:
        """The label of each factor, such as ``school:class``."""
        return [":".join([self.variables[key].label for key in each]) for each in self.factors]

    @property
    def column_variables(self) -> dict[str, Node]:
        """The variables of which the columns are made."""
        return {key: node for term in self.terms for key, node in term.columns.variables.items()}


@lru_cache(maxsize=128)
def grouping_terms(terms: Terms, absorbed: Terms | None) -> GroupingTerms:
    """Return the absorbed factors, and then the random terms, as lme4 writes them out.

    >>> from regress.formula.parser import parse
    >>> found = grouping_terms(expand(None, parse("(1 | a/b) + (x || g)"), mixed=True), None)
    >>> [f"{term.columns.right} | {found.labels[term.factor]}" for term in found.terms]
    ['1 | b:a', '1 | a', '1 | g', '0 + x | g']
    """
    variables, written = _absorbed(absorbed) if absorbed else ({}, [])
    for bar in terms.bars:
        groups = _groups(bar)
        variables |= groups.variables
        nests = any(node.is_chain("/") for node in bar.args[1].walk())
        factors = [each[::-1] for each in groups.terms[::-1]] if nests else groups.terms
        written += [(factor, columns, True) for factor in factors for columns in _columns(bar)]
    distinct: dict[frozenset[str], Term] = {}
    for factor, _, _ in written:
        distinct.setdefault(frozenset(factor), factor)
    position = {keys: f for f, keys in enumerate(distinct)}
    found = [
        GroupingTerm(position[frozenset(keys)], columns, random)
        for keys, columns, random in written
    ]
    return GroupingTerms(FrozenDict(variables), tuple(distinct.values()), tuple(found))


def _absorbed(absorbed: Terms) -> tuple[dict[str, Node], list[tuple[Term, Terms, bool]]]:
    """Give each factor one term, with all its slopes. Those of ``a:b[t]`` are the cells'."""
    variables, slopes = dict[str, Node](), dict[frozenset[str], tuple[Term, list[Node]]]()
    for term in absorbed.written:
        nodes = [absorbed.variables[key] for key in term]
        parts = [_factor_of(node) for node in nodes]
        keys = {part.key: part for each in parts for part in each}
        variables |= keys
        own = slopes.setdefault(frozenset(keys), (tuple(keys), []))[1]
        own += [slope for node in nodes if node.kind == "index" for slope in _slopes_of(node)]
    return variables, [
        (factor, expand(None, chain("+", [_ONE, *own])), False) for factor, own in slopes.values()
    ]


def _factor_of(node: Node) -> list[Node]:
    if node.kind != "index":
        return [node]
    factor = expand(None, node.args[0])
    if len(factor.written) != 1 or _has_dot(node):
        raise node.error("slopes belong to one named factor, as in firm[year] or a:b[year].")
    return list(factor.variables.values())


def _slopes_of(node: Node) -> list[Node]:
    factor, *slopes = node.args
    if len(slopes) == 1 and slopes[0].kind == "list":
        cure = f"{factor.label}{slopes[0].label}"
        raise node.error(f"absorbed slopes always have their intercepts. Write {cure}.")
    for slope in slopes or [_ONE]:
        if not (own := expand(None, slope)).written or own.offsets:
            raise node.error("name the numbers that have slopes, as in firm[year] or firm[t, u].")
    return slopes


def _groups(bar: Node) -> Terms:
    if len(bar.args) > 2:
        raise bar.error("a random term has one bar. For nested groups, write (1 | school/class).")
    groups = expand(None, bar.args[1])
    if groups.offsets or not groups.written or _has_dot(bar):
        raise bar.error("a random term names its columns, a bar, and its groups, as in (x | g).")
    return groups


def _columns(bar: Node) -> Iterator[Terms]:
    """Yield the columns before a bar: together, or before a double bar term by term."""
    columns = expand(None, bar.args[0])
    if columns.offsets:
        raise columns.offsets[0].error("an offset goes among the fixed terms.")
    if not (columns.intercept or columns.written):
        raise bar.error("this random term has no columns. For intercepts, write (1 | g).")
    if bar.is_chain("|"):
        yield columns
        return
    if columns.intercept:
        yield _INTERCEPT
    for term in columns.terms:
        yield expand(None, chain("+", [Node("number", "0"), columns.node(term)]))


def _has_dot(bar: Node) -> bool:
    return any(node.kind == "dot" for node in bar.walk())
