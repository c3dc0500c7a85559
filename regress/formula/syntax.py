"""The syntax tree of a formula, and the labels that R gives to its parts."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from regress.errors import DataError, FormulaError, RegressError
from regress.numerals import format_number

Kind = Literal[
    "name", "dot", "number", "string", "keyword", "call", "list", "group", "prefix", "chain",
    "index",
]  # fmt: skip

# Python's spellings that mean exactly what R's do, and so make the same term.
SYNONYMS = {"**": "^", "True": "TRUE", "False": "FALSE", "None": "NULL"}

_TIGHT = frozenset({"^", "**", ":", "/", "%%", "%/%"})
_SYNTACTIC = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_QUALIFIED = re.compile(r"[A-Za-z][A-Za-z0-9.]*:::?[A-Za-z][\w.]*")
KEYWORDS = frozenset({"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA", "True", "False", "None"})
_RESERVED = KEYWORDS | {
    ".", "if", "else", "repeat", "while", "function", "for", "in", "next", "break",
}  # fmt: skip


class Span(NamedTuple):
    """A stretch of the text that the user typed."""

    source: str
    start: int
    end: int

    def error(self, message: str, kind: type[RegressError] = FormulaError) -> RegressError:
        """Return an error whose message has carets under this stretch."""
        first, last = max(0, self.start - 60), min(self.end, self.start + 80)
        before = "..." * (first > 0) + self.source[first : self.start]
        after = self.source[self.start : last + 40] + "..." * (last + 40 < len(self.source))
        line = re.sub(r"\s", " ", before + after)
        return kind(f"{message}\n  {line}\n  {' ' * len(before)}{'^' * max(1, last - self.start)}")


@dataclass(frozen=True, slots=True)
class Node:
    """One part of a formula.

    A run of operators of one precedence, such as ``a + b - c``, is a single "chain" node, so
    that the depth of a tree does not grow with the number of terms.
    """

    kind: Kind
    text: str = ""  # the name, literal, function or prefix operator
    args: tuple["Node", ...] = ()
    tags: tuple[str, ...] = ()  # a call's keywords ("" for none), or a chain's operators
    span: Span | None = field(default=None, compare=False)
    label: str = field(init=False)  # as R prints it, in the spelling typed
    key: str = field(init=False)  # equal for equal variables, and valid source for them

    def __post_init__(self) -> None:
        label = _write(self, self.tags, [arg.label for arg in self.args])
        tags = [SYNONYMS.get(tag, tag) for tag in self.tags] if self.kind == "chain" else self.tags
        key = _write(self, tags, [arg.key for arg in self.args])
        if self.kind == "keyword":
            key = SYNONYMS.get(key, key)
        elif self.kind == "number" and not self.text.endswith("L"):
            number = self.number
            label = str(number) if isinstance(number, int) else format_number(number)
            key = label if float(label) == float(number) else repr(number)
        elif self.kind == "list":
            key = f"c({key[1:-1]})"
        object.__setattr__(self, "label", label)
        object.__setattr__(self, "key", key)

    @property
    def number(self) -> float | int:
        """A number's value: an int only if it is written in full and a double would round it."""
        digits = self.text.rstrip("L")
        whole = digits.isdigit() and int(digits.lstrip("0") or 0) != float(digits)
        return int(digits.lstrip("0")) if whole else float(digits)

    @property
    def function(self) -> str:
        """The function that a call names, without any package; empty for other nodes."""
        return self.text.rpartition("::")[2] if self.kind == "call" else ""

    def error(self, message: str, kind: type[RegressError] = FormulaError) -> RegressError:
        """Return an error that points at this part of the formula."""
        return (self.span or Span(self.label, 0, len(self.label))).error(message, kind)

    @contextmanager
    def blamed(self, lead: str = "") -> Iterator[None]:
        """Make any DataError meanwhile point at this part, with `lead` before its message."""
        try:
            yield
        except DataError as error:
            raise self.error(f"{lead}{error}", DataError) from None

    def relabelled(self, label: str) -> "Node":
        """Return the same expression under another label."""
        node = replace(self)
        object.__setattr__(node, "label", label)
        return node

    def source(self) -> str:
        """Return text that parses to this tree: the label, but with every digit of its numbers."""
        if self.kind == "number":
            return self.key
        return _write(self, self.tags, [arg.source() for arg in self.args])

    def walk(self) -> Iterator["Node"]:
        """Yield this node and everything under it, from left to right."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.args))

    def is_chain(self, *operators: str) -> bool:
        """Say whether this is a chain that starts with one of `operators`."""
        return self.kind == "chain" and self.tags[0] in operators


def chain(operator: str, operands: Sequence[Node]) -> Node:
    """Join nodes with one operator."""
    if len(operands) == 1:
        return operands[0]
    return Node("chain", args=tuple(operands), tags=(operator,) * (len(operands) - 1))


def quote_name(name: str) -> str:
    """Put backticks around a name that R could not read bare."""
    if _SYNTACTIC.fullmatch(name) and name not in _RESERVED:
        return name
    return backticked(name)


def backticked(name: str) -> str:
    """Return any text as a quoted name."""
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def _write(node: Node, tags: Sequence[str], parts: list[str]) -> str:
    text = node.text
    match node.kind:
        case "name":
            return quote_name(text)
        case "string":
            return json.dumps(text, ensure_ascii=False)
        case "call":
            named = (
                f"{tag if tag.isidentifier() else quote_name(tag)} = {part}" if tag else part
                for tag, part in zip(tags, parts, strict=True)
            )
            name = text if _QUALIFIED.fullmatch(text) else quote_name(text)
            return f"{name}({', '.join(named)})"
        case "list":
            return f"[{', '.join(parts)}]"
        case "index":
            return f"{parts[0]}[{', '.join(parts[1:])}]"
        case "group":
            return f"({parts[0]})"
        case "prefix":
            return text + parts[0]
        case "chain":
            joints = (tag if tag in _TIGHT else f" {tag} " for tag in tags)
            return parts[0] + "".join(map(str.__add__, joints, parts[1:]))
    return text
