"""The model frame: a request's variables, evaluated on the rows that can be used.

As in R, variables are evaluated on all rows; then the subset is taken; then incomplete rows go.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from regress.design.column import Column
from regress.design.evaluate import Evaluator
from regress.design.memory import columns_in
from regress.design.spec import Request
from regress.design.table import Table
from regress.errors import DataError, counted, warn
from regress.formula.syntax import Node
from regress.linalg.arrays import Bools, Floats, Ints


class Tally(NamedTuple):
    """Counts of the rows in a frame."""

    rows: int
    weighted_rows: int  # those with a positive weight
    log_weights: float  # the sum of their logarithms
    dropped: int
    missing: dict[str, int]  # how many rows each column, or expression, was missing in

    def merge(self, other: "Tally") -> "Tally":
        """Return the counts of two frames together."""
        return Tally(
            self.rows + other.rows,
            self.weighted_rows + other.weighted_rows,
            self.log_weights + other.log_weights,
            self.dropped + other.dropped,
            dict(Counter(self.missing) + Counter(other.missing)),
        )


class Frame(NamedTuple):
    """Complete rows of evaluated variables. Positions are in `table`, and None means all."""

    table: Table
    columns: dict[str, Column]
    selected: Ints | None  # the subset
    complete: Bools | None  # which rows of the subset have no missing value
    kept: Ints | None  # the positions of those
    tally: Tally


def model_frame(request: Request, evaluator: Evaluator, quiet: bool = False) -> Frame:
    """Evaluate a request. `quiet` is for rows that were evaluated, and warned of, before."""
    table, nodes = evaluator.table, request.framed()
    evaluated = evaluator.each(
        evaluator.variable, [*nodes, request.subset] if request.subset else nodes
    )
    selected = request.positions
    if request.subset is not None:
        selected = _chosen(request.subset, evaluated.pop(), selected)
    columns = {node.key: column for node, column in zip(nodes, evaluated, strict=True)}
    suspects = [node for node in nodes if not columns[node.key].is_clean()]
    gaps = {node.key: _within(columns[node.key].missing(), selected) for node in suspects}
    incomplete = [node for node in suspects if gaps[node.key].any()]
    if table.unmatched:
        _refuse_unmatched(request, table, columns, selected)
    kept, complete, missing = selected, None, dict[str, int]()
    if incomplete:
        complete = ~np.logical_or.reduce([gaps[node.key] for node in incomplete])
        kept = np.flatnonzero(complete) if selected is None else selected[complete]
        for node in incomplete:
            missing |= _blame(node, gaps[node.key], selected, evaluator, quiet)
        if request.na_action == "fail":
            _refuse_missing(incomplete[0], table, _at(gaps[incomplete[0].key], selected))
    columns = {key: column.take(kept) for key, column in columns.items()}
    for node in suspects:
        if node not in request.terms.unused:
            _refuse_infinite(node, columns[node.key], table, kept)
    rows = table.n if kept is None else len(kept)
    weighted = (
        _count_weights(request.weights, columns, table, kept) if request.weights else (rows, 0.0)
    )
    dropped = 0 if complete is None else len(complete) - rows
    return Frame(table, columns, selected, complete, kept, Tally(rows, *weighted, dropped, missing))


def one_numeric(node: Node, columns: dict[str, Column], role: str) -> Floats:
    """Return a variable that must be one column of numbers, such as the response."""
    try:
        numbers = columns[node.key].numbers()
    except DataError as error:
        raise node.error(f"for {role} {node.label}, {error}", DataError) from None
    if numbers.ndim > 1:
        raise node.error(f"{role} must be one column, not several.", DataError)
    return numbers


def _within(flags: Bools, positions: Ints | None) -> Bools:
    return flags if positions is None else flags[positions]


def _at(flags: Bools, positions: Ints | None) -> Ints:
    return np.flatnonzero(flags) if positions is None else positions[flags]


def _chosen(node: Node, column: Column, positions: Ints | None) -> Ints:
    if column.kind != "logical" or column.values.ndim > 1:
        raise node.error('subset must be true or false for each row, as in "year > 75".', DataError)
    return _at(_within(column.values == 1, positions), positions)


def _blame(
    node: Node, gaps: Bools, selected: Ints | None, evaluator: Evaluator, quiet: bool
) -> dict[str, int]:
    """Count the missing values by the column they come from, and warn of those made here."""
    counts, made = {}, gaps
    for name in columns_in(node, evaluator.memory):
        absent = (
            gaps
            if node.kind == "name"
            else _within(evaluator.table.column(name).missing(), selected)
        )
        if count := int(np.count_nonzero(absent & gaps)):
            counts[name], made = count, made & ~absent
    if count := int(np.count_nonzero(made)):
        counts[node.label] = count
        if not quiet and not any(part.key == "NA" for part in node.walk()):
            fate = "predicted as NaN" if evaluator.role == "new" else "dropped"
            rows = evaluator.table.row_labels(_at(made, selected))
            warn(f"{node.label} is undefined in {counted(count, 'row')}, {fate}: {rows}.")
    return counts


def _refuse_missing(node: Node, table: Table, positions: Ints) -> None:
    message = f'{node.label} is missing in {table.row_labels(positions)}, and na_action is "fail".'
    raise node.error(message, DataError)


def _refuse_infinite(node: Node, column: Column, table: Table, kept: Ints | None) -> None:
    if column.values.dtype.kind == "f" and not column.is_clean():
        infinite = np.isinf(np.atleast_2d(column.values)).any(axis=0)
        if infinite.any():
            raise node.error(
                f"{node.label} is infinite in {table.row_labels(_at(infinite, kept))}. "
                "Leave such rows out, or use a transform that is finite there.",
                DataError,
            )


def _refuse_unmatched(
    request: Request, table: Table, columns: dict[str, Column], selected: Ints | None
) -> None:
    """A Series may lack the labels of rows that are dropped anyway, and no others."""
    for node, among in ((request.weights, selected), (request.subset, request.positions)):
        if node is None or (unmatched := table.unmatched.get(node.text)) is None:
            continue
        gaps = [column.missing() for key, column in columns.items() if key != node.key]
        if (lost := _within(unmatched & ~np.logical_or.reduce(gaps), among)).any():
            raise DataError(
                f"the {node.text[1:-1]} Series has no label for "
                f"{table.row_labels(_at(lost, among))} of the data. Give it the data's index, or "
                "pass an array to match by position."
            )


def _count_weights(
    node: Node, columns: dict[str, Column], table: Table, kept: Ints | None
) -> tuple[int, float]:
    weights = one_numeric(node, columns, "the weights")
    if (least := weights.min(initial=1)) < 0:
        rows = table.row_labels(_at(weights < 0, kept))
        raise DataError(f"the weight is negative in {rows}. Weights must be zero or more.")
    positive = weights if least > 0 else weights[weights > 0]
    return len(positive), float(np.log(positive).sum())
