"""What the names in a formula meant when it was fitted, and what its transforms learned."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import tzinfo
from typing import Any, NamedTuple

from regress.data.column import Kind, Value
from regress.data.contrasts import NAMES
from regress.errors import DataError, RegressError
from regress.formula.smooths import SMOOTHS, smooth_multipliers
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.transforms.calendars import TIME_STEP
from regress.transforms.functions import CONSTANTS, FUNCTIONS
from regress.transforms.functions.custom import Witness, as_constant
from regress.transforms.hints import unknown_column, unknown_function

Scope = Mapping[str, Any]

_NULL = Node("keyword", "NULL")
_CONTRASTS = {*NAMES, *(name.removeprefix("contr.") for name in NAMES)}


class ColumnType(NamedTuple):
    """What a column held in the training data, and so how it is read in new data."""

    kind: Kind
    zone: tzinfo | None = None
    ordered: bool = False


class Bindings(NamedTuple):
    """The meaning of each name, and each transform's state."""

    columns: Mapping[str, ColumnType | None] = FrozenDict()  # None until the data are read
    constants: Mapping[str, Value] = FrozenDict()
    functions: Mapping[str, Callable[..., Any] | None] = FrozenDict()  # the user's own
    state: Mapping[tuple[str, str], Any] = FrozenDict()  # by statistic, and key of the expression
    witnesses: Mapping[str, Witness] = FrozenDict()  # by key of the call of a user's function

    def type_of(self, column: str) -> ColumnType:
        """Return what a column held in the training data."""
        column_type = self.columns[column]
        assert column_type is not None
        return column_type

    def scope(self) -> dict[str, Any]:
        """Return a scope in which a refit finds the same constants and functions."""
        return {**self.constants, **self.functions}

    def adding(self, **items: Mapping[Any, Any]) -> "Bindings":
        """Return bindings with more items in some fields."""
        grown: dict[str, Any] = {
            name: FrozenDict({**getattr(self, name), **more})
            for name, more in items.items()
            if more
        }
        return self._replace(**grown) if grown else self

    def refuse_lags(self, expressions: Iterable[Node], purpose: str) -> None:
        """Refuse a `purpose` that takes rows out of their panel, if some expressions need it."""
        for node in (node for each in expressions if each.kind != "name" for node in each.walk()):
            if (TIME_STEP.name, node.key) in self.state:
                raise RegressError(
                    f"{purpose} cannot follow {node.label}, which depends on other rows. Add it "
                    "to the data as a column."
                )

    def only(self, expressions: Iterable[Node]) -> "Bindings":
        """Return what some expressions need, and nothing else."""
        nodes = [node for expression in expressions for node in expression.walk()]
        names, keys = {node.text for node in nodes}, {node.key for node in nodes}

        def kept(items: Mapping[Any, Any], wanted: Callable[[Any], bool]) -> Any:
            return FrozenDict({key: item for key, item in items.items() if wanted(key)})

        return self._replace(
            constants=kept(self.constants, names.__contains__),
            state=kept(self.state, lambda key: key[1] in keys),
            witnesses=kept(self.witnesses, keys.__contains__),
        )


def layered(first: Scope, second: Scope) -> Scope:
    """Return a scope that looks in `first`, and then in `second`."""
    return ChainMap(first, second)  # type: ignore[arg-type]  # it is only read


def arguments(call: Node) -> Sequence[Node]:
    """Return a node's operands. In ``C(g, sum)``, the bare name is a contrast and not a column.

    What multiplies a smooth is a variable of its own, and no operand.
    """
    if call.text in SMOOTHS and (own := smooth_multipliers(call)):
        return [_NULL if any(arg is each for each in own) else arg for arg in call.args]
    if call.function != "C":
        return call.args
    return [
        Node("string", arg.text) if i and arg.kind == "name" and arg.text in _CONTRASTS else arg
        for i, arg in enumerate(call.args)
    ]


def columns_in(node: Node, bindings: Bindings) -> list[str]:
    """Return the names of the columns that an expression reads."""
    if node.kind == "name":
        return [node.text] if node.text in bindings.columns else []
    return columns_read(arguments(node), bindings)


def columns_read(nodes: Iterable[Node | None], bindings: Bindings) -> list[str]:
    """Return the columns that any of some expressions read, each once, in order."""
    names = (name for node in nodes if node for name in columns_in(node, bindings))
    return list(dict.fromkeys(names))


def bind_names(
    nodes: Iterable[Node], columns: Collection[str], attached: Collection[str], scope: Scope
) -> Bindings:
    """Decide what each name means: a column, else a constant; a function apart from both."""
    read: dict[str, ColumnType | None] = {}
    constants, functions = {}, {}
    for variable in nodes:
        stack, uses_column = [variable], False
        while stack:
            node = stack.pop()
            if node.kind == "name":
                if node.text in columns or node.text in attached:
                    read[node.text], uses_column = None, True
                else:
                    constants[node.text] = _constant(node, columns, scope)
                continue
            if node.kind == "call" and (own := _own_function(node, scope)):
                functions[node.text] = own
            elif node.kind == "dot":
                raise node.error("'.' stands for the other columns only as a term on the right.")
            stack.extend(reversed(arguments(node)))
        if not uses_column:
            for name in variable.walk():
                if name.kind == "name" and name.text not in columns:
                    raise name.error(unknown_column(name.text, columns))
            raise variable.error("this uses no column of the data.")
    return Bindings(FrozenDict(read), FrozenDict(constants), FrozenDict(functions))


def _constant(node: Node, columns: Collection[str], scope: Scope) -> Value:
    try:
        return as_constant(scope[node.text], node.text)
    except (KeyError, RegressError):
        if node.text in CONSTANTS:
            return CONSTANTS[node.text]
    if node.text.startswith("("):
        raise DataError(f"the {node.text[1:-1]} was a vector for the old data. Pass it again.")
    raise node.error(unknown_column(node.text, columns))


def _own_function(node: Node, scope: Scope) -> Callable[..., Any] | None:
    function = scope.get(node.text)
    # An imported `log` or `scale` is seldom R's, so only the user's own code hides a built-in.
    module = scope.get("__name__")
    own = module is None or getattr(function, "__module__", None) == module
    if callable(function) and (own or node.text not in FUNCTIONS):
        return function
    if node.text not in FUNCTIONS:
        raise node.error(unknown_function(node.text))
    return None
