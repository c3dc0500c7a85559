"""Interpret an expression on a table, from its syntax tree."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from regress.design.column import Column, Value
from regress.design.functions import FUNCTIONS, KEYWORDS
from regress.design.functions.arguments import invoke
from regress.design.functions.arithmetic import combine
from regress.design.functions.custom import call_custom, depends_on_other_rows
from regress.design.functions.operators import apply_infix, apply_prefix
from regress.design.memory import Memory, arguments
from regress.design.statistics import Statistic
from regress.design.table import Table
from regress.errors import DataError, FormulaError, RegressError, listing
from regress.formula.syntax import Node

# The table is all the training data, one partition of it, or new data.
Role = Literal["whole", "partition", "new"]

_HELD = {"number": "numbers", "logical": "logicals", "date": "dates"}


class Unlearned(Exception):
    """A transform needs a statistic of all partitions, which the next pass will know."""


class Evaluator:
    """Evaluates expressions on one table, teaching `memory` or obeying it."""

    def __init__(self, table: Table, memory: Memory, role: Role) -> None:
        self.table = table
        self.memory = memory
        self.role = role
        self.pending: dict[str, tuple[Statistic, Any]] = {}  # this partition's summaries

    def variable(self, node: Node) -> Column:
        """Evaluate an expression that must give a value for each row."""
        if node.kind == "name":
            return self._column(node)
        with np.errstate(all="ignore"):  # NaN and infinity are reported by row, later
            value = self._value(node)
        if not isinstance(value, Column):
            raise node.error("this is a constant, but a value for each row is needed.")
        return value

    def each(self, evaluate: Callable[[Node], Any], nodes: Sequence[Node]) -> list[Any]:
        """Evaluate all of `nodes` before giving up, so that one pass learns all that it can."""
        values = []
        for node in nodes:
            try:
                values.append(evaluate(node))
            except Unlearned:
                continue
        if len(values) < len(nodes):
            raise Unlearned
        return values

    def _value(self, node: Node) -> Value:
        match node.kind:
            case "name" if node.text in self.memory.columns:
                return self._column(node)
            case "name":
                return self.memory.constants[node.text]
            case "number":
                return float(node.text.rstrip("L"))
            case "string":
                return node.text
            case "keyword":
                return KEYWORDS[node.key]
        operands = self.each(self._value, arguments(node))
        try:
            return self._apply(node, operands)
        except RegressError as error:
            kind = DataError if isinstance(error, DataError) else FormulaError
            raise node.error(f"in {node.label[:60]}, {error}", kind) from error.__cause__

    def _apply(self, node: Node, operands: list[Value]) -> Value:
        learn = partial(self._learn, node)
        match node.kind:
            case "group":
                return operands[0]
            case "list":
                return combine(*operands)
            case "prefix":
                return apply_prefix(node.text, operands[0])
            case "call" if node.text in self.memory.functions:
                return self._call_custom(node, operands)
            case "call":
                return invoke(FUNCTIONS[node.text], learn, operands, node.tags)
        value = operands[0]
        for symbol, operand in zip(node.tags, operands[1:], strict=True):
            value = apply_infix(symbol, value, operand, learn)
        return value

    def _learn(self, node: Node, statistic: Statistic, /, *args: Any) -> Any:
        key = f"{statistic.name} of {node.key}"
        if key not in self.memory.state:
            if self.role == "partition":
                if statistic.merge is None:
                    raise DataError(
                        "exact quantiles cannot be found in a pass over partitions. Write the "
                        "numbers instead, as in knots = c(25, 40) or breaks = c(0, 10, 50)."
                    )
                self.pending[key] = statistic, statistic.of(*args)
                raise Unlearned
            self.memory.state[key] = statistic.finish(statistic.of(*args))
        return self.memory.state[key]

    def _call_custom(self, node: Node, operands: list[Value]) -> Value:
        function, key = self.memory.functions[node.text], f"other rows in {node.key}"
        if function is None:
            raise FormulaError(
                f"the function is your own: load the model with env={{{node.text!r}: ...}}."
            )
        if self.role != "new":
            value = call_custom(function, operands, node.tags)
            if not depends_on_other_rows(function, operands, node.tags, value):
                return value
            if self.role == "whole":  # sound for the fit, but not for predictions
                self.memory.state[key] = True
                return value
        elif key not in self.memory.state:
            return call_custom(function, operands, node.tags)
        raise DataError(
            "the function's result for a row depends on the other rows, so it would mean something "
            "else on these. Use scale(), mean() or sd(), which remember their training values, or "
            "compute the column beforehand."
        )

    def _column(self, node: Node) -> Column:
        try:
            column = self.table.column(node.text)
        except DataError as error:
            where = "in the new data, " if self.role == "new" else ""
            raise node.error(f"{where}{error}", DataError) from None
        expected = self.memory.columns[node.text]
        if expected is None or expected == column.kind:
            return column
        if expected in ("text", "factor"):
            return replace(column.as_factor(), kind=expected)
        if column.missing().all():
            return Column(expected, np.full(self.table.n, np.nan))
        if {expected, column.kind} == {"number", "logical"} and _is_binary(column):
            return replace(column, kind=expected)
        held = (
            f"text such as {listing(column.levels, 3)}" if column.is_coded else _HELD[column.kind]
        )
        raise node.error(
            f"column {node.text!r} holds {held} here, but {_HELD[expected]} in the fit. "
            f"Convert it with pd.to_{'datetime' if expected == 'date' else 'numeric'}().",
            DataError,
        )


def _is_binary(column: Column) -> bool:
    return bool((np.isin(column.values, (0, 1)) | column.missing()).all())
