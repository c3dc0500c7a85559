"""The model frame: a request's variables, evaluated on the rows that can be used.

As in R, variables are evaluated on all rows; then the subset is taken; then incomplete rows go.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from regress.data.column import Column
from regress.data.dataset import Dataset
from regress.design.smooths import with_smooths
from regress.design.spec import Request
from regress.errors import DataError, counted, warn
from regress.formula.syntax import Node
from regress.formula.terms import multiplier_of
from regress.linalg.arrays import Bools, Floats, Ints
from regress.transforms.bindings import columns_in
from regress.transforms.evaluate import Evaluator

SUBTRACTED = (
    "As in R, gaps in {} count although the formula subtracts it. Drop it from the data, or name "
    "the terms that you want."
)


class Tally(NamedTuple):
    """Counts of the rows in a frame."""

    rows: int
    weighted_rows: int  # those with a positive weight
    log_weights: float  # the sum of their logarithms
    dropped: int
    missing: Mapping[str, int]  # how many rows each column, or expression, was missing in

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
    """Complete rows of evaluated variables. Positions are in `data`, and None means all."""

    data: Dataset
    columns: dict[str, Column]
    selected: Ints | None  # the subset
    complete: Bools | None  # which rows of the subset have no missing value
    kept: Ints | None  # the positions of those
    tally: Tally
    weights: Floats | None  # the user's, times any trials
    trials: Floats | None  # successes plus failures
    groups: Sequence[Ints] = ()  # codes into the levels of each grouping factor

    def take(self, at: Ints) -> "Frame":
        """Return some of the rows, as if the others had been incomplete."""
        complete = np.zeros(self.tally.rows if self.complete is None else len(self.complete), bool)
        complete[at if self.complete is None else np.flatnonzero(self.complete)[at]] = True
        weights, trials = (
            None if each is None else each[at] for each in (self.weights, self.trials)
        )
        tally = Tally(len(at), *count_weights(weights, len(at)), *self.tally[3:])
        columns = {key: column.take(at) for key, column in self.columns.items()}
        kept = at if self.kept is None else self.kept[at]
        return Frame(self.data, columns, self.selected, complete, kept, tally, weights, trials)


def model_frame(
    request: Request,
    evaluator: Evaluator,
    quiet: bool = False,
    known: Mapping[str, Sequence[str]] | None = None,
) -> Frame:
    """Evaluate a request. `quiet` is for rows that were evaluated, and warned of, before.

    A level that is not among those `known` for its variable counts as missing.
    """
    data, nodes = evaluator.data, request.expressions
    evaluated = evaluator.each(evaluator.variable, nodes)
    columns = {node.key: column for node, column in zip(nodes, evaluated, strict=True)}
    for key, levels in (known or {}).items():
        columns[key] = Column("factor", columns[key].as_factor().recoded(levels), levels)
    selected = request.positions
    if request.subset is not None:
        selected = _chosen(request.subset, evaluated[-1], selected)
    if data.unmatched:
        _refuse_unmatched(request, data, columns, selected)
    suspects = {node.key: node for node in nodes if not columns[node.key].is_clean()}
    complete, missing = None, dict[str, int]()
    for node in suspects.values():
        if (gaps := _within(missing_in(node, columns), selected)).any():
            if request.na_action == "fail":
                _refuse_missing(node, request, data, _at(gaps, selected))
            complete = ~gaps if complete is None else complete & ~gaps
            missing |= _count_missing(node, gaps, selected, evaluator, quiet)
    kept = selected if complete is None else _at(complete, selected)
    columns = {node.key: columns[node.key].take(kept) for node in request.needed}
    for key in suspects.keys() & columns.keys():
        _refuse_infinite(suspects[key], columns[key], data, kept)
    rows = data.n if kept is None else len(kept)
    weights, trials = _weights_and_trials(request, columns, data, kept)
    if request.smoothing is not None:
        columns = with_smooths(request, columns, weights, evaluator)
    dropped = 0 if complete is None else len(complete) - rows
    tally = Tally(rows, *count_weights(weights, rows), dropped, missing)
    return Frame(data, columns, selected, complete, kept, tally, weights, trials)


def missing_in(node: Node, columns: Mapping[str, Column]) -> Bools:
    """Return the rows that need a variable, and lack it."""
    gaps, zeroed = columns[node.key].missing(), zeroed_rows(node, columns)
    return gaps if zeroed is None else gaps & ~zeroed


def zeroed_rows(node: Node, columns: Mapping[str, Column]) -> Bools | None:
    """Return the rows in which ``i(f, x)`` is zero whatever f is; None for any other variable."""
    number = multiplier_of(node)
    column = columns.get(number.key) if number else None
    return None if column is None or column.is_coded else column.values == 0


def count_weights(weights: Floats | None, rows: int) -> tuple[int, float]:
    """Return how many weights are positive, and the sum of their logarithms."""
    if weights is None:
        return rows, 0.0
    positive = weights if weights.min(initial=1) > 0 else weights[weights > 0]
    return len(positive), float(np.log(positive).sum())


def is_expected_gap(node: Node) -> bool:
    """Say whether an expression is written to be missing in some rows."""
    return any(part.key == "NA" or {"exclude", "time"} & {*part.tags} for part in node.walk())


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
    """As in R, a row that the subset cannot judge stays for now, and is dropped as incomplete."""
    if column.kind != "logical" or column.values.ndim > 1:
        raise node.error('subset must be true or false for each row, as in "year > 75".', DataError)
    return _at(_within(column.values != 0, positions), positions)


def _count_missing(
    node: Node, gaps: Bools, selected: Ints | None, evaluator: Evaluator, quiet: bool
) -> dict[str, int]:
    """Count the missing values by the column they come from, and warn of those made here."""
    counts, made = {}, gaps
    for name in columns_in(node, evaluator.bindings):
        if node.kind == "name":
            absent = gaps
        else:
            absent = _within(evaluator.data.column(name).missing(), selected)
        if count := int(np.count_nonzero(absent & gaps)):
            counts[name], made = count, made & ~absent
    if count := int(np.count_nonzero(made)):
        counts[node.label] = count
        if not quiet and not is_expected_gap(node):
            fate = "predicted as NaN" if evaluator.role == "new" else "dropped"
            rows = evaluator.data.row_labels(_at(made, selected))
            warn(f"{node.label} is undefined in {counted(count, 'row')}, {fate}: {rows}.")
    return counts


def _refuse_missing(node: Node, request: Request, data: Dataset, positions: Ints) -> None:
    message = f'{node.label} is missing in {data.row_labels(positions)}, and na_action is "fail".'
    if node.key not in {each.key for each in (*request.needed, *request.extra_na_variables)}:
        message += f" {SUBTRACTED.format(node.label)}" * (node is not request.subset)
    raise node.error(message, DataError)


def _refuse_infinite(node: Node, column: Column, data: Dataset, kept: Ints | None) -> None:
    if column.values.dtype.kind == "f" and not column.is_clean():
        infinite = np.isinf(np.atleast_2d(column.values)).any(axis=0)
        if infinite.any():
            raise node.error(
                f"{node.label} is infinite in {data.row_labels(_at(infinite, kept))}. "
                "Leave such rows out, or use a transform that is finite there.",
                DataError,
            )


def _refuse_unmatched(
    request: Request, data: Dataset, columns: dict[str, Column], selected: Ints | None
) -> None:
    """A Series may lack the labels of rows that are dropped anyway, and no others."""
    for node, among in ((request.weights, selected), (request.subset, request.positions)):
        if node is None or (unmatched := data.unmatched.get(node.text)) is None:
            continue
        gaps = [column.missing() for key, column in columns.items() if key != node.key]
        if (lost := _within(unmatched & ~np.logical_or.reduce(gaps), among)).any():
            raise DataError(
                f"the {node.text[1:-1]} Series has no label for "
                f"{data.row_labels(_at(lost, among))} of the data. Give it the data's index, or "
                "pass an array to match by position."
            )


def _weights_and_trials(
    request: Request, columns: dict[str, Column], data: Dataset, kept: Ints | None
) -> tuple[Floats | None, Floats | None]:
    weights = None
    if request.weights is not None:
        weights = _nonnegative(request.weights, columns, data, kept, "the weight")
    if len(request.responses) < 2:
        return weights, None
    trials = np.add(
        *[_nonnegative(node, columns, data, kept, "the count") for node in request.responses]
    )
    return trials if weights is None else weights * trials, trials


def _nonnegative(
    node: Node, columns: dict[str, Column], data: Dataset, kept: Ints | None, role: str
) -> Floats:
    sizes = one_numeric(node, columns, role + "s")
    if sizes.min(initial=0) < 0:
        rows = data.row_labels(_at(sizes < 0, kept))
        raise DataError(
            f"{role} is negative in {rows}. Each value of {node.label} must be zero or more."
        )
    return sizes
