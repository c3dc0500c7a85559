"""The classes of a response that has several."""

from regress.data.column import Column
from regress.data.levels import Levels, levels_of, refuse_lookalikes
from regress.design.spec import Request
from regress.errors import DataError, listing, warn

MOST_CLASSES = 100


def class_levels(request: Request, column: Column) -> Levels:
    """Return the labels that some rows show of such a response."""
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


def classes_of(request: Request, levels: Levels) -> tuple[str, ...]:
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
    try:
        refuse_lookalikes(node.label, labels)
    except DataError as error:
        raise node.error(str(error), DataError) from None
    if empty := [each for each in levels.in_order(only_used=False) if each not in levels.used]:
        warn(f"no row of {node.label} is in the class {listing(empty)}, which is left out.")
    return tuple(labels)
