"""Read R's expression syntax, with Python's spellings, by precedence climbing.

A formula is an expression whose outermost operator is ``~``, so one parser reads formulas,
the arithmetic inside them, ``weights`` and ``subset``.
"""

from functools import lru_cache

from regress.errors import RegressError
from regress.formula.syntax import KEYWORDS, Kind, Node, Span
from regress.formula.tokens import Token, tokenize

MAX_DEPTH = 100
_MAX_HEIGHT = 2 * MAX_DEPTH + 50  # operators between the brackets deepen the tree too

_LEVELS = (
    "~", "| ||", "& &&", "!", "< > <= >= == !=",
    "+ -", "* / // %", "%% %/% %in%", ":", "sign", "^ **",
)  # fmt: skip
_PRECEDENCE = {symbol: level for level, row in enumerate(_LEVELS) for symbol in row.split()}
_PREFIX = {"~": 0, "!": _PRECEDENCE.pop("!"), **dict.fromkeys("+-", _PRECEDENCE.pop("sign"))}
_WORDS = {"and": "&", "or": "|", "in": "%in%", "if": "ifelse(test, yes, no)"}


@lru_cache(maxsize=512)
def parse(source: str, equations: bool = False, absorbed: bool = False) -> Node:
    """Return the syntax tree of a formula or an expression, or of a chain of `equations`.

    Slopes such as ``firm[year]`` can follow a bar, or stand anywhere in a text of the `absorbed`.

    >>> parse("y~x+I( x**2 )+cut(z,c(.5,1e5))").label
    'y ~ x + I(x**2) + cut(z, c(0.5, 1e+05))'
    """
    parser = _Parser(tokenize(source), equations, absorbed)
    tree = parser.expression(0)
    if parser.next.kind != "end":
        raise parser.unexpected()
    return tree


class _Parser:
    def __init__(self, tokens: list[Token], equations: bool, absorbed: bool) -> None:
        self.tokens = tokens
        self.equations = equations
        self.absorbed = absorbed
        self.position = 0
        self.depth = 0
        self.height = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def sees(self, symbol: str, ahead: int = 0) -> bool:
        token = self.tokens[self.position + ahead]
        return token.text == symbol and token.kind == "symbol"

    def precedence(self) -> int:
        return _PRECEDENCE.get(self.next.text, -1) if self.next.kind == "symbol" else -1

    def since(self, first: Token) -> Span:
        return first.span._replace(end=self.tokens[self.position - 1].span.end)

    def expression(self, loosest: int, nested: bool = False) -> Node:
        """Read operands joined by operators that bind at least as tightly as `loosest`."""
        first = self.next
        self.depth, self.height = self.depth + nested, self.height + 1
        if self.depth > MAX_DEPTH or self.height > _MAX_HEIGHT:
            raise first.span.error(f"the formula is nested more than {MAX_DEPTH} deep.")
        tree = self.operand()
        if self.absorbed and self.sees("["):
            slopes = self.compound(self.take())
            tree = Node("index", args=(tree, *slopes.args), span=self.since(first))
        while (level := self.precedence()) >= loosest:
            operands, operators = [tree], []
            while self.precedence() == level:
                operators.append(self.take().text)
                self.absorbed |= operators[-1] == "|" and not self.depth
                from_right = level == _PRECEDENCE["^"]
                operands.append(self.expression(level + (not from_right), nested=from_right))
            tree = Node("chain", "", tuple(operands), tuple(operators), self.since(first))
            allowed = self.equations and set(operators) == {"=="}
            if level == _PRECEDENCE["<"] and len(operators) > 1 and not allowed:
                raise tree.error("comparisons cannot be chained. Write a < x & x < b.")
        self.depth, self.height = self.depth - nested, self.height - 1
        return tree

    def operand(self) -> Node:
        token = self.next
        if token.kind == "end" or (token.kind == "symbol" and token.text not in (*_PREFIX, *"([")):
            raise self.unexpected()
        self.take()
        if token.kind == "symbol":
            return self.compound(token)
        if token.kind in ("name", "quoted") and self.sees("("):
            self.take()
            args, keywords = self.arguments(token, ")")
            return Node("call", token.text, args, keywords, self.since(token))
        if token.kind == "name" and "::" in token.text:
            raise token.span.error("'::' can stand only before a function. An interaction is a:b.")
        return Node(_leaf_kind(token), token.text, span=token.span)

    def compound(self, token: Token) -> Node:
        if token.text in _PREFIX:
            operand = self.expression(_PREFIX[token.text] + 1, nested=True)
            return Node("prefix", token.text, (operand,), span=self.since(token))
        if token.text == "[":
            args, keywords = self.arguments(token, "]")
            if any(keywords):
                raise self.since(token).error("a list cannot have named items.")
            return Node("list", args=args, span=self.since(token))
        inner = self.expression(0, nested=True)
        self.close(token, ")")
        return Node("group", args=(inner,), span=self.since(token))

    def arguments(self, opening: Token, closing: str) -> tuple[tuple[Node, ...], tuple[str, ...]]:
        args, keywords = [], []
        while not self.sees(closing):
            keywords.append("")
            if self.next.kind in ("name", "quoted", "string") and self.sees("=", ahead=1):
                keywords[-1] = self.take().text
                self.take()
            args.append(self.expression(0, nested=True))
            if not self.sees(","):
                break
            self.take()
        self.close(opening, closing)
        return tuple(args), tuple(keywords)

    def close(self, opening: Token, closing: str) -> None:
        if self.next.kind == "end":
            raise self.since(opening).error(f"a closing {closing!r} is missing.")
        if not self.sees(closing):
            raise self.unexpected()
        self.take()

    def unexpected(self) -> RegressError:
        token = self.next
        if token.kind == "end":
            return token.span.error("the formula ends too soon: a name or a number must follow.")
        advice = ""
        if token.kind == "name" and token.text in _WORDS:
            advice = f" Write {_WORDS[token.text]} instead."
        elif token.kind != "symbol":
            advice = " Put an operator before it, or backticks around a name like `unit price`."
        elif token.text == "=":
            advice = " Write ~ between the response and the terms, and == to compare."
        elif token.text == "[":
            advice = " Indexing is not supported: name a column, and pick rows with subset=."
        return token.span.error(f"unexpected {token.text[:40]!r}.{advice}")


def _leaf_kind(token: Token) -> Kind:
    if token.kind == "name" and token.text in KEYWORDS:
        return "keyword"
    if token.kind == "name" and token.text == ".":
        return "dot"
    return "number" if token.kind == "number" else "string" if token.kind == "string" else "name"
