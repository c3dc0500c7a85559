"""Find coefficients and terms by the names that users type."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import permutations, product
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from regress.design.layout import INTERCEPT, Layout
from regress.errors import FormulaError, RegressError, listing, suggestion
from regress.estimators.parameters import Parameters
from regress.formula.parser import parse
from regress.formula.syntax import Node, backticked
from regress.options import whole_number

Found = TypeVar("Found")
_MOST_PERMUTED = 5  # the parts of an interaction that may be typed in any order


def positions_of(parameters: Parameters, chosen: Any) -> list[int]:
    """Find coefficients by name or by position from 0. A term or a pattern stands for several."""
    wanted = chosen if pd.api.types.is_list_like(chosen) else [chosen]
    return [position for name in wanted for position in _positions(parameters, name)]


def position_of(parameters: Parameters, name: object) -> int:
    """Find one coefficient."""
    first, *others = _positions(parameters, name)
    if others:
        names = [parameters.names[i] for i in (first, *others)]
        raise RegressError(f"{name} has several coefficients, {listing(names)}. Name one of them.")
    return first


def named_by(find: Callable[[Parameters, str], Found], parameters: Parameters, node: Node) -> Found:
    """Apply either of those to a part of an expression, at which any error then points."""
    try:
        return find(parameters, node.text if node.kind == "name" else node.label)
    except RegressError as error:
        raise node.error(str(error), FormulaError) from None


def is_abbreviation(text: str) -> bool:
    """Say whether text is such as ``i(...)`` or ``rel::-*``. A star between operands multiplies."""
    return bool(re.search(r"\.\.\.\)$|(?:^|:)\*|\*(?::|$)", _squeeze(text)))


def matches(pattern: str, name: str) -> bool:
    """Say whether a name fits a pattern, in which a star stands for any text."""
    return fnmatchcase(_squeeze(name), re.sub(r"[?[]", r"[\g<0>]", _squeeze(pattern)))


def read_expression(parameters: Parameters, text: str) -> Node:
    """Parse text in which the names of coefficients and terms, which hold anything, stand bare."""
    if dummy := re.search(r"(\w+\)?)\[T\.([^\]]*)\]", text):
        raise RegressError(f"R's name for {dummy[0]} has no brackets: {dummy[1]}{dummy[2]}.")
    found = sorted({name for name, _, _ in _spellings(parameters, text)}, key=len, reverse=True)
    spelled = "|".join(f"({_pattern(name)})" for name in found) or "(?!)"
    # A name before a bracket is a function's; and "<=" is not an equation's sign.
    pattern = rf"(?<![\w.])(?:{spelled})(?![\w.(])|`[^`]*`|(?<![<>!])==?"

    def quoted(match: re.Match[str]) -> str:
        if match.lastindex is None:
            return match[0] if match[0].startswith("`") else "=="
        after_number = re.search(r"[\d.]\s+$", text[: match.start()])  # car allows "2 x"
        return "* " * bool(after_number) + backticked(found[match.lastindex - 1])

    return parse(re.sub(pattern, quoted, text), equations=True)


def _positions(parameters: Parameters, name: object) -> list[int]:
    if isinstance(name, Integral):
        return [whole_number("a coefficient's position", name, most=len(parameters.names) - 1)]
    if isinstance(name, float):
        raise RegressError(f"{name} names no coefficient. For a coverage, write level={name}.")
    if isinstance(name, str) and parameters.names.count(name) == 1:
        return [parameters.names.index(name)]
    squeezed = _squeeze(name) if isinstance(name, str) else ""
    found = [each for each in _spellings(parameters, squeezed) if _squeeze(each[0]) == squeezed]
    # A coefficient goes before a term of the same name, and the exact spelling before any other.
    best = min(((is_term, spelled != name) for spelled, _, is_term in found), default=None)
    places = {at for spelled, at, is_term in found if (is_term, spelled != name) == best}
    if len(places) > 1:
        raise RegressError(f"several coefficients are named {name!r}. Rename a column or a level.")
    if not places:
        if abbreviated := _abbreviated_by(parameters, squeezed):
            return abbreviated
        labels = [term.label for term in parameters.layout.terms]
        hint = suggestion(str(name), [*labels, *parameters.names])
        hint = hint or f" The model has {listing(parameters.names)}."
        raise RegressError(f"no coefficient named {name!r}.{hint}")
    return list(places.pop())


def _abbreviated_by(parameters: Parameters, text: str) -> list[int]:
    """Find the coefficients that fit a pattern, or those of the one term that starts so."""
    if not is_abbreviation(text):
        return []
    if not text.endswith("...)"):
        return [at for at, name in enumerate(parameters.names) if matches(text, name)]
    terms = [term.label for term in parameters.layout.terms if matches(f"{text[:-4]}*", term.label)]
    if len(terms) > 1:
        raise RegressError(f"{text} could be any of {listing(terms)}. Write more of it.")
    return positions_of(parameters, terms)


def _spellings(parameters: Parameters, text: str) -> Iterator[tuple[str, Sequence[int], bool]]:
    """Yield each name that `text` may hold, with its positions, and whether it is a term's."""
    text = _squeeze(text)
    if parameters.columns is None:
        yield from _column_spellings(parameters.layout, text)
        return
    for at, name in enumerate(parameters.names):
        if _squeeze(name) in text:
            yield name, (at,), False
    for name, columns, _ in _column_spellings(parameters.layout, text):  # in all the equations
        yield name, tuple(parameters.of_columns(np.array(columns)).tolist()), True


def _column_spellings(layout: Layout, text: str) -> Iterator[tuple[str, range, bool]]:
    if layout.intercept and INTERCEPT in text:
        yield INTERCEPT, range(1), False
    for term in layout.terms:
        mentioned = [
            [(i, name) for i, name in enumerate(part.names) if _squeeze(name) in text]
            for part in term.parts
        ]
        for choice in product(*mentioned):
            at = 0
            for (i, _), part in zip(reversed(choice), reversed(term.parts), strict=True):
                at = at * len(part.names) + i
            for name in _orders([name for _, name in choice], text):
                yield name, range(term.start + at, term.start + at + 1), False
        labels = [part.label for part in term.parts]
        for name in _orders(labels if ":".join(labels) == term.label else [term.label], text):
            yield name, range(term.start, term.stop), True


def _orders(pieces: list[str], text: str) -> Iterator[str]:
    orders = permutations(pieces) if len(pieces) <= _MOST_PERMUTED else [tuple(pieces)]
    return (name for name in map(":".join, orders) if _squeeze(name) in text)


def _pattern(name: str) -> str:
    return re.escape(name.replace("**", "^")).replace(r"\ ", r"\s*").replace(r"\^", r"(?:\^|\*\*)")


def _squeeze(text: str) -> str:
    return text.replace(" ", "").replace("**", "^")
