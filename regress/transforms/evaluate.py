"""Interpret an expression on a dataset, from its syntax tree."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from regress.data.column import Column, Value, label_of
from regress.data.dataset import Dataset
from regress.data.dtypes import on_clock_of, to_array
from regress.data.levels import blank_as_missing
from regress.errors import DataError, FormulaError, RegressError, listing
from regress.formula.syntax import Node
from regress.transforms.bindings import Bindings, arguments
from regress.transforms.functions import FUNCTIONS, KEYWORDS
from regress.transforms.functions.arguments import invoke
from regress.transforms.functions.arithmetic import combine
from regress.transforms.functions.custom import Call, Witness, as_argument
from regress.transforms.functions.factors import as_factor
from regress.transforms.functions.operators import apply_infix, apply_prefix
from regress.transforms.statistics import CATEGORIES, Statistic

# The dataset is all the training data, one partition of it, or new data.
Role = Literal["whole", "partition", "new"]

OTHER_ROWS = "other rows"  # the state of a call whose result for a row depends on others
BLANK_IS_MISSING = "blank is missing"  # the state of a column whose empty text is no label

_HELD = {"number": "numbers", "logical": "logicals", "date": "dates"}


class Unlearned(Exception):
    """A transform needs a statistic of all partitions, which the next pass will know."""


class Evaluator:
    """Evaluates expressions on one dataset, and notes what the bindings did not yet know."""

    def __init__(self, data: Dataset, bindings: Bindings, role: Role) -> None:
        self.data = data
        self.bindings = bindings
        self.role = role
        self.learned: dict[tuple[str, str], Any] = {}
        self.pending: dict[tuple[str, str], tuple[Statistic, Any]] = {}  # a partition's summaries
        self.witnesses: dict[str, Witness] = {}

    def variable(self, node: Node) -> Column:
        """Evaluate an expression that must give a value for each row."""
        if node.kind == "name":
            return self._column(node)
        with np.errstate(all="ignore"):  # NaN and infinity are reported by row, later
            value = (
                self._multiplier(node)
                if node.kind == "prefix" and node.text == "+"
                else self.value(node)
            )
        if not isinstance(value, Column):
            raise node.error("this is a constant, but a value for each row is needed.")
        return value

    def _multiplier(self, node: Node) -> Value:
        """The ``+g`` that stands for the second argument of ``i()`` leaves a factor as it is."""
        value = self.value(node.args[0])
        is_factor = isinstance(value, Column) and value.is_coded
        return as_factor(value) if is_factor else self.value(node)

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

    def value(self, node: Node) -> Value:
        """Evaluate any expression."""
        match node.kind:
            case "name" if node.text in self.bindings.columns:
                return self._column(node)
            case "name":
                return self.bindings.constants[node.text]
            case "number":
                return node.number
            case "string":
                return node.text
            case "keyword":
                return KEYWORDS[node.key]
            case "index":
                raise node.error('only an absorbed factor takes slopes, as in absorb="firm[year]".')
        operands = self.each(self.value, arguments(node))
        try:
            return self._apply(node, operands)
        except RegressError as error:
            kind = DataError if isinstance(error, DataError) else FormulaError
            raise node.error(f"in {node.label[:60]}, {error}", kind) from error.__cause__

    def _apply(self, node: Node, operands: list[Value]) -> Value:
        learn = partial(self.learn, node)
        match node.kind:
            case "group":
                return operands[0]
            case "list":
                return combine(*operands)
            case "prefix":
                return apply_prefix(node.text, operands[0])
            case "call" if node.text in self.bindings.functions:
                return self._call_own(node, operands)
            case "call":
                return invoke(FUNCTIONS[node.text], learn, operands, node.tags)
        value = operands[0]
        for symbol, operand in zip(node.tags, operands[1:], strict=True):
            value = apply_infix(symbol, value, operand, learn)
        return value

    def learn(self, node: Node, statistic: Statistic, /, *args: Any) -> Any:
        """Return a statistic of the training rows, on behalf of an expression."""
        key = statistic.name, node.key
        if key in self.bindings.state:
            return self.bindings.state[key]
        if statistic.is_deferred:
            return None
        if self.role == "partition":
            if statistic.merge is None:
                raise DataError(statistic.refusal)
            self.pending[key] = statistic, statistic.of(*args)
            raise Unlearned
        if key not in self.learned:
            self.learned[key] = statistic.finish(statistic.of(*args))
        return self.learned[key]

    def _call_own(self, node: Node, operands: list[Value]) -> Value:
        function, key = self.bindings.functions[node.text], (OTHER_ROWS, node.key)
        if function is None:
            raise FormulaError(
                f"the function is your own: load the model with env={{{node.text!r}: ...}}."
            )
        if key not in self.bindings.state or self.role == "whole":
            if witness := self.bindings.witnesses.get(node.key):
                witness.check(function)
            given = [self._argument(*pair) for pair in zip(node.args, operands, strict=True)]
            call = Call(given, node.tags)
            value = call.run(function)
            if not call.depends_on_other_rows(function, value):
                if self.role != "new" and isinstance(value, Column) and self.data.n:
                    self.witnesses[node.key] = call.witness(value)
                return value
            if self.role == "whole":  # sound for the fit, but not for predictions
                self.learned[key] = True
                return value
        raise DataError(
            "the function's result for a row depends on the other rows, so it would mean something "
            "else on these. Use scale(), mean() or sd(), which remember their training values, or "
            "compute the column beforehand."
        )

    def _argument(self, node: Node, value: Value) -> object:
        """Give a column as the frame holds it, unless it had to be made like that of the fit."""
        if not isinstance(value, Column):
            return as_argument(value)
        if node.kind != "name":
            array = to_array(value)
            array = array.astype(float) if value.kind == "number" else array
            holder = pd.Series if array.ndim == 1 else pd.DataFrame
            return holder(array, self.data.index, copy=True)
        own = self.data.column(node.text)
        alike = (own.kind, own.zone, own.ordered) == (value.kind, value.zone, value.ordered)
        array = self.data.array(node.text) if alike else to_array(value)
        if value.kind == "factor":
            array = _with_categories(array, value, self.learn(node, CATEGORIES, value, array))
        return pd.Series(array, self.data.index, array.dtype, node.text, copy=False)

    def _column(self, node: Node) -> Column:
        column_type = self.bindings.columns[node.text]
        try:
            column = self.data.column(node.text)
            if column_type and column_type.kind == column.kind == "date":
                return on_clock_of(column, column_type.zone)
        except DataError as error:
            where = "in the new data, " if self.role == "new" else ""
            raise node.error(f"{where}{error}", DataError) from None
        if (
            self.role == "new"
            and column.is_coded
            and (BLANK_IS_MISSING, node.key) in self.bindings.state
        ):
            column = blank_as_missing(column)
        if column_type is None or (
            column_type.kind == column.kind and column_type.ordered <= column.ordered
        ):
            return column
        expected = column_type.kind
        if expected in ("text", "factor"):
            return replace(
                column.as_factor(), kind=expected, ordered=column_type.ordered or column.ordered
            )
        if column.missing().all():
            return Column(expected, np.full(self.data.n, np.nan), zone=column_type.zone)
        if {expected, column.kind} == {"number", "logical"} and _is_binary(column):
            return replace(column, kind=expected)
        labels = "categories" if column.kind == "factor" else "text"
        found = (
            f"{labels} such as {listing(column.levels, 3)}"
            if column.is_coded
            else _HELD[column.kind]
        )
        raise node.error(
            f"column {node.text!r} holds {found} here, but {_HELD[expected]} in the fit. "
            f"Convert it with pd.to_{'datetime' if expected == 'date' else 'numeric'}().",
            DataError,
        )


def _with_categories(array: Any, column: Column, categories: Sequence[Any]) -> Any:
    """Put the fit's categories first, so that a code or a comparison means what it did there."""
    labels = list(map(label_of, categories))
    if list(column.levels) == labels and column.declared:  # a made-up column has only labels
        return array
    known = dict(zip(labels, categories, strict=True))
    known |= {label: label for label in column.levels if label not in known}
    return pd.Categorical.from_codes(column.recoded(list(known)), [*known.values()], column.ordered)


def _is_binary(column: Column) -> bool:
    return bool((np.isin(column.values, (0, 1)) | column.missing()).all())
