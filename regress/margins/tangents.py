"""How the columns of the model matrix move with one numeric predictor."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial

import numpy as np

from regress.data.column import Column
from regress.design.layout import Layout
from regress.design.spec import Spec
from regress.errors import RegressError, quietly
from regress.formula.syntax import Node
from regress.formula.terms import indicator_arguments
from regress.linalg.arrays import Floats, Ints
from regress.margins.derivatives import derivative
from regress.margins.evaluation import variable_on
from regress.transforms.bindings import columns_read


def readers_of(spec: Spec, name: str) -> list[Node]:
    """Return the variables and offsets that read a column."""
    nodes = [*spec.terms.variables.values(), *spec.terms.offsets]
    readers = [node for node in nodes if name in spec.reads.by_key[node.key]]
    spec.bindings.refuse_lags(readers, f"a change of {name}")
    return readers


def direct_readers(spec: Spec, name: str) -> list[Node]:
    """Return the same but for ``i(f, x)`` when the column is x, which is a variable of its own."""
    return [
        node
        for node in readers_of(spec, name)
        if node.function != "i"
        or name in columns_read(indicator_arguments(node)[:1], spec.bindings)
    ]


def is_plain(node: Node) -> bool:
    """Say whether a variable is a column as it stands, such as the x of ``i(f, x)``."""
    return (node.args[0] if node.kind == "prefix" and node.text == "+" else node).kind == "name"


def refuse_no_slope(spec: Spec, name: str) -> None:
    """Refuse a predictor that enters the model through any factor."""
    is_label = name in spec.reads.labels
    if is_label or any(node.key in spec.factors for node in direct_readers(spec, name)):
        raise RegressError(
            f"{name} enters the model as a factor, so it has no slope. Use pairwise()."
        )


def tangents(
    spec: Spec,
    name: str,
    columns: Mapping[str, Column],
    n: int,
    spread: float,
    among: Collection[Node] | None = None,
) -> Iterator[tuple[Node, Floats]]:
    """Yield each variable or offset that reads a predictor, with its derivative in n rows."""
    for node in direct_readers(spec, name):
        if among is not None and node not in among:
            continue
        if is_plain(node):
            yield node, np.ones(n)
            continue
        read = {each: columns[each] for each in spec.reads.by_key[node.key]}
        moved = partial(_moved, spec, node, name, read)
        slopes = derivative(moved, read[name].numbers(), spread, name)
        yield node, slopes if len(slopes) > 1 else slopes[0]


def terms_with(layout: Layout, key: str) -> tuple[Layout, Ints]:
    """Return the layout of the terms that hold a variable, and the places of their columns."""
    terms = [term for term in layout.terms if key in term.keys]
    return Layout.of(terms), np.concatenate([np.arange(0), *(term.columns for term in terms)])


def _moved(
    spec: Spec, node: Node, name: str, columns: Mapping[str, Column], x: Floats, rows: Ints
) -> Floats:
    """Evaluate a variable at other values of one column. Where it is undefined, it is NaN."""
    taken = {each: column.take(rows) for each, column in columns.items() if each != name}
    own = Column(columns[name].kind, x, zone=columns[name].zone)
    with quietly():  # a step may cross a boundary knot
        return np.atleast_2d(
            variable_on(node, spec.bindings, taken | {name: own}, len(x)).numbers()
        )
