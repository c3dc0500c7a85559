"""The outcomes of a response of labels: its classes, or its failure and its success."""

from typing import Any

import numpy as np

from regress.data.column import Column
from regress.data.levels import Levels, levels_of, refuse_lookalikes
from regress.design.frame import Frame
from regress.design.spec import Request
from regress.errors import DataError, listing, shorten, warn
from regress.transforms.bindings import Bindings, columns_in
from regress.transforms.statistics import numeric_categories

MOST_CLASSES = 100
CLASS_VALUES = "class values"  # the state of a response: the categories that its classes label


def response_levels(request: Request, frame: Frame) -> Levels | None:
    """Return the labels that some rows show of the response; None if it is read as numbers."""
    if request.response_kind.name == "number":
        return None
    column = frame.columns[request.responses[0].key]
    if request.response_kind.name == "binomial":
        return levels_of(column) if column.is_coded else None
    return _class_levels(request, column)


def class_values(request: Request, frame: Frame, bindings: Bindings) -> dict[str, Any]:
    """Return, by label, the numbers in any Categorical from which the classes are made."""
    values: dict[str, Any] = {}
    if request.response_kind.name in ("classes", "ordered"):
        for name in columns_in(request.responses[0], bindings):
            if frame.data.column(name).kind == "factor":
                values |= numeric_categories(frame.data.array(name, np.arange(0)))
    return values


def outcomes_of(request: Request, levels: Levels) -> tuple[str, ...]:
    """Return the classes; or the failure and the success, of which one may have no row."""
    if request.response_kind.name == "binomial":
        return _failure_and_success(request, levels)
    return _classes(request, levels)


def _failure_and_success(request: Request, levels: Levels) -> tuple[str, ...]:
    node, labels = request.responses[0], levels.in_order()
    if len(request.responses) > 1:
        return ()
    if len(labels) == 1 and levels.order.endswith("given"):
        labels = levels.in_order(only_used=False)
    with node.blamed():
        refuse_lookalikes(node.label, labels)
    if len(labels) != 2:
        raise node.error(
            f"a binomial response needs two levels, and {node.label} has {listing(labels)}. Say "
            f'which is the success, as in I({node.label} == "{shorten(labels[-1], 30)}").'
            + " For all the classes, use rg.multinom(), or rg.polr() if they have an order."
            * (len(labels) > 2),
            DataError,
        )
    return tuple(labels)


def _class_levels(request: Request, column: Column) -> Levels:
    node = request.responses[0]
    if len(column.suffixes) > 1:
        raise node.error(
            f"the response {node.label} has several columns. For a table of counts, make a row "
            "for each class with pd.melt(), and pass the counts as weights=.",
            DataError,
        )
    # A Categorical of polars is a factor, but nobody chose its order.
    is_text = column.kind == "text" or (node.kind == "name" and column.order == "text")
    if request.response_kind.name == "ordered" and is_text:
        raise node.error(
            f"the response {node.label} is text, which has no order. List its classes from the "
            "lowest, with pd.Categorical(..., categories=[...]) or pl.Enum, or use rg.multinom().",
            DataError,
        )
    return levels_of(column if column.is_coded else column.as_factor())


def _classes(request: Request, levels: Levels) -> tuple[str, ...]:
    """Return the classes that have rows, in order."""
    node, count = request.responses[0], len(levels.used)
    if count > MOST_CLASSES:
        raise node.error(
            f"the response {node.label} has {count:,} classes, and the limit is {MOST_CLASSES}. "
            "Merge rare ones; or if it is a measurement, use rg.lm(), or cut() it.",
            DataError,
        )
    labels = levels.in_order()
    if count < 2:
        raise node.error(
            f"the response {node.label} has only one class, {listing(labels)}, in the rows used.",
            DataError,
        )
    with node.blamed():
        refuse_lookalikes(node.label, labels)
    if empty := [each for each in levels.in_order(only_used=False) if each not in levels.used]:
        warn(f"no row of {node.label} is in the class {listing(empty)}, which is left out.")
    return tuple(labels)
