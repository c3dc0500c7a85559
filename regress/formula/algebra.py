"""Expand R's formula operators into a list of terms.

A term is a set of variables, held as the bits of an integer. With a = 1, b = 2 and c = 4,
``(a + b) * c`` expands to [1, 2, 4, 5, 6]: a, b, c, a:c, b:c.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

from regress.formula.syntax import Node
from regress.limits import MAX_COLUMNS

_MAX_PRODUCTS = 100 * MAX_COLUMNS

OPERATORS = frozenset({"+", "-", "*", "/", ":", "%in%", "^", "**"})

_Terms = dict[int, None]  # an ordered set


def is_operation(node: Node) -> bool:
    """Say whether a node combines terms, and so is not itself a variable."""
    if node.kind == "chain":
        return OPERATORS.issuperset(node.tags)
    return node.kind == "group" or (node.kind == "prefix" and node.text in "+-")


def bits(term: int) -> Iterator[int]:
    """Yield the positions of a term's variables, lowest first."""
    while term:
        lowest = term & -term
        yield lowest.bit_length() - 1
        term ^= lowest


class Expansion:
    """The terms of a right-hand side, with the variables and the intercept met on the way."""

    def __init__(self, tree: Node) -> None:
        self.variables: list[Node] = []
        self.intercept = True
        self.subtracted: _Terms = {}
        self._positions: dict[str, int] = {}
        self.terms = self._expand(tree, adding=True)

    def _expand(self, node: Node, adding: bool) -> _Terms:
        if not is_operation(node):
            return self._leaf(node, adding)
        if node.kind != "chain":
            negated = node.text == "-"
            inner = self._expand(node.args[0], adding != negated)
            return {} if negated else inner
        if node.is_chain("^", "**"):
            return _power(node, self._expand(node.args[0], adding))
        terms = self._expand(node.args[0], adding)
        for operator, operand in zip(node.tags, node.args[1:], strict=True):
            others = self._expand(operand, adding != (operator == "-"))
            if operator == "+":
                terms.update(others)
            elif operator == "-":
                self.subtracted.update(others)
                for term in others:
                    terms.pop(term, None)
            else:
                terms = _combine(node, operator, terms, others)
            _check_size(node, len(terms), MAX_COLUMNS)
        return terms

    def _leaf(self, node: Node, adding: bool) -> _Terms:
        if node.kind == "number" and node.key in ("0", "1"):
            self.intercept = (node.key == "1") == adding
            return {}
        if node.kind in ("number", "keyword", "list"):
            raise node.error(
                "a constant is not a term. Arithmetic goes inside I(), as in I(2 * x)."
            )
        if node.kind == "string":
            raise node.error("a string is not a term. Put a column's name in backticks.")
        if node.is_chain("~") or (node.kind == "prefix" and node.text == "~"):
            raise node.error("a formula can have only one '~'.")
        if node.is_chain("*", "/", "//", "%"):
            raise node.error(f"arithmetic goes inside I(): write I({node.label}).")
        position = self._positions.setdefault(node.key, len(self.variables))
        if position == len(self.variables):
            self.variables.append(node)
        return {1 << position: None}


def _combine(node: Node, operator: str, left: _Terms, right: _Terms) -> _Terms:
    if not (left and right):
        raise node.error(f"'{operator}' needs terms on both sides. Arithmetic goes inside I().")
    if operator in ":*" and len(left) == 1 and left == right:
        raise node.error(f"a term times itself is only that term. Write I({node.label}).")
    if operator == ":":
        return _products(node, left, right)
    if operator == "*":
        return left | right | _products(node, left, right)
    if operator == "/":
        return left | _products(node, [reduce(or_, left)], right)
    return _products(node, left, [reduce(or_, right)])


def _power(node: Node, base: _Terms) -> _Terms:
    exponent = node.args[1]
    degree = float(exponent.key.rstrip("L")) if exponent.kind == "number" else 0.0
    whole = degree >= 1 and degree.is_integer()
    if not whole or (len(base) < 2 and degree > 1):
        raise node.error(
            f"in a formula, '{node.tags[0]}' crosses several terms up to a whole degree, as in "
            f"(a + b)^2. For a power, write I({node.label})."
        )
    terms = base
    for _ in range(int(degree) - 1):
        known, terms = len(terms), _products(node, base, terms)
        if len(terms) == known:
            break
    return terms


def _products(node: Node, left: Iterable[int], right: Iterable[int]) -> _Terms:
    terms: _Terms = {}
    others = list(right)
    for done, term in enumerate(left, 1):
        terms.update(dict.fromkeys([term | other for other in others]))
        _check_size(node, len(terms), MAX_COLUMNS)
        _check_size(node, done * len(others), _MAX_PRODUCTS)
    return terms


def _check_size(node: Node, size: int, most: int) -> None:
    if size > most:
        raise node.error(
            f"this expands to too many terms: a model can have at most {MAX_COLUMNS:,} columns."
        )
