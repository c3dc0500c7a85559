"""Split the text of a formula into tokens."""

import math
import re
from typing import NamedTuple

from regress.formula.syntax import Span

_TOKEN = re.compile(
    r"""
      (?P<space>\s+)
    | (?P<number>[0-9]+L|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<name>(?:[A-Za-z][A-Za-z0-9.]*:::?)?  # a package
      (?:[^\W\d]|\.)[\w.\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e]*)
    | (?P<quoted>`(?:[^`\\]|\\.)*`)
    | (?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<symbol>\*\*|//|%%|%/%|%in%|[<>=!]=|&&|\|\||[-+*/^:~<>=!&|%()\[\],])
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_ADVICE = {
    **dict.fromkeys("`\"'", "this quote is never closed."),
    "$": "'$' has no meaning here. Name the column alone, in backticks if '$' is in its name.",
    "{": "braces have no meaning here. Write arithmetic as I(...).",
}


class Token(NamedTuple):
    """A number, name, quoted name, string or symbol, or the end of the text."""

    kind: str
    text: str
    span: Span


def tokenize(source: str) -> list[Token]:
    """Return the tokens of `source`, followed by an "end" token."""
    tokens, position = [], 0
    while position < len(source):
        found = _TOKEN.match(source, position)
        if found is None:
            character = source[position]
            advice = f"unexpected {character!r}. Put backticks around a name that contains it."
            raise Span(source, position, position + 1).error(_ADVICE.get(character, advice))
        kind, text, span = str(found.lastgroup), found[0], Span(source, position, found.end())
        if kind in ("quoted", "string"):
            text = _ESCAPE.sub(_unescape, text[1:-1])
        if kind == "number" and math.isinf(float(text.rstrip("L"))):
            raise span.error("this number is too large.")
        if kind != "space":
            tokens.append(Token(kind, text, span))
        position = found.end()
    return [*tokens, Token("end", "", Span(source, position, position))]


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
