"""What the names in a formula meant when it was fitted, and what its transforms learned."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from regress.design.column import Kind, Value
from regress.design.contrasts import NAMES
from regress.design.functions import CONSTANTS, FUNCTIONS
from regress.design.functions.custom import as_constant
from regress.design.table import no_such_column
from regress.errors import DataError, FormulaError, RegressError, suggestion
from regress.formula.syntax import Node

Scope = Mapping[str, Any]

_CONTRASTS = {*NAMES, *(name.removeprefix("contr.") for name in NAMES)}
_PATSY = {
    "Q": " Put the column's name in backticks instead.",
    "Treatment": ' Choose a baseline with relevel(g, ref = "a").',
    "center": " Write scale(x, scale = FALSE).",
    "standardize": " Write scale(x).",
    "cr": " For a natural spline, write ns(x, df = 4).",
    "cbind": " A model has one response: fit each by itself.",
}


@dataclass
class Memory:
    """Filled in during a fit, and only read afterwards."""

    columns: dict[str, Kind | None] = field(default_factory=dict)  # None until first read
    constants: dict[str, Value] = field(default_factory=dict)
    functions: dict[str, Callable[..., Any] | None] = field(default_factory=dict)  # the user's own
    state: dict[str, Any] = field(default_factory=dict)

    def scope(self) -> dict[str, Any]:
        """Return a scope in which a refit finds the same constants and functions."""
        return {**self.constants, **self.functions}


def layered(first: Scope, second: Scope) -> Scope:
    """Return a scope that looks in `first`, and then in `second`."""
    return ChainMap(first, second)  # type: ignore[arg-type]  # it is only read


def arguments(call: Node) -> Sequence[Node]:
    """Return a node's operands. In ``C(g, sum)``, the bare name is a contrast and not a column."""
    if call.kind != "call" or call.text != "C":
        return call.args
    return [
        Node("string", arg.text) if i and arg.kind == "name" and arg.text in _CONTRASTS else arg
        for i, arg in enumerate(call.args)
    ]


def columns_read(nodes: Iterable[Node | None], memory: Memory) -> list[str]:
    """Return the columns that any of some expressions read, each once, in order."""
    return list(dict.fromkeys(name for node in nodes if node for name in columns_in(node, memory)))


def capture(
    nodes: Iterable[Node], columns: Sequence[str], attached: Collection[str], scope: Scope
) -> Memory:
    """Decide what each name means: a column, else a constant; a function apart from both."""
    memory, known = Memory(), {*columns, *attached}
    for variable in nodes:
        stack, uses_column = [variable], False
        while stack:
            node = stack.pop()
            if node.kind == "name" and node.text in known:
                memory.columns[node.text], uses_column = None, True
            elif node.kind == "name":
                memory.constants[node.text] = _constant(node, columns, scope)
            elif node.kind == "call":
                _capture_function(node, memory, scope)
            elif node.kind == "dot":
                raise node.error("'.' stands for the other columns only as a term on the right.")
            stack.extend(reversed(arguments(node)))
        if not uses_column:
            name = next((node for node in variable.walk() if node.kind == "name"), None)
            if name is not None:
                raise name.error(no_such_column(name.text, columns))
            raise variable.error("this uses no column of the data.")
    return memory


def columns_in(node: Node, memory: Memory) -> list[str]:
    """Return the names of the columns that an expression reads."""
    if node.kind == "name":
        return [node.text] if node.text in memory.columns else []
    return columns_read(arguments(node), memory)


def _constant(node: Node, columns: Sequence[str], scope: Scope) -> Value:
    try:
        return as_constant(scope[node.text], node.text)
    except (KeyError, RegressError):
        if node.text in CONSTANTS:
            return CONSTANTS[node.text]
    if node.text.startswith("("):
        raise DataError(f"the {node.text[1:-1]} was a vector for the old data. Pass it again.")
    raise node.error(no_such_column(node.text, columns))


def _capture_function(node: Node, memory: Memory, scope: Scope) -> None:
    function = scope.get(node.text)
    # An imported `log` or `scale` is seldom R's, so only the user's own code hides a built-in.
    module = scope.get("__name__")
    own = module is None or getattr(function, "__module__", None) == module
    if callable(function) and (own or node.text not in FUNCTIONS):
        memory.functions[node.text] = function
    elif node.text not in FUNCTIONS:
        hint = _PATSY.get(node.text) or suggestion(node.text, FUNCTIONS)
        hint = hint or " Define it, or pass it with env=."
        raise node.error(f"no function named {node.text!r}.{hint}", FormulaError)
