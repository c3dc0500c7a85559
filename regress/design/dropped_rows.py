"""The rows that a fit loses: the words that count them, and the warnings when they matter."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from regress.data.dataset import Dataset
from regress.data.partitioned_dataset import PartitionedDataset
from regress.design.frame import SUBTRACTED, Tally, is_expected_gap, missing_in, model_frame
from regress.design.groups import groups_in
from regress.design.spec import Request, Spec
from regress.errors import DataError, counted, listing, warn
from regress.formula.syntax import Node
from regress.formula.terms import indicator_arguments, multiplier_of
from regress.transforms.bindings import Bindings, columns_in, columns_read
from regress.transforms.evaluate import Evaluator, Role

_MOST_NAMED = 5
_ROWS = ""  # the key of the count of a level's rows, which no variable has


def missing_notes(tally: Tally) -> list[str]:
    """Count any rows that were dropped for missing values, and name the columns."""
    if not tally.dropped:
        return []
    return [f"{counted(tally.dropped, 'row')} dropped for missing values in {_causes(tally)}."]


def dropped_notes(spec: Spec, tally: Tally) -> list[str]:
    """Count the rows that were dropped for any reason."""
    _, singletons, perfect = spec.absorption
    causes = {"alone in an absorbed level": singletons, "in levels fitted perfectly": perfect}
    others = [f"{counted(n, 'row')} dropped: {why}." for why, n in causes.items() if n]
    return [*missing_notes(tally), *others]


def check_rows(tally: Tally, request: Request) -> None:
    """Explain why there is nothing to fit, or warn if most rows were lost."""
    if tally.rows and not tally.weighted_rows:
        raise DataError("every weight is zero, so there are no rows to fit.")
    if not tally.rows and not tally.dropped:
        raise DataError("there are no rows to fit: the data, or their subset, are empty.")
    if not tally.rows:
        worst = ", ".join(f"{name!r} in {tally.missing[name]:,}" for name in _worst(tally))
        raise DataError(
            f"no complete rows: each of the {counted(tally.dropped, 'row')} has a missing value. "
            f"Missing most are {worst}. {_cure(tally, request)}"
        )
    if tally.dropped > tally.rows and _chooses_rows(request):
        warn(
            f"{tally.dropped:,} of the {tally.dropped + tally.rows:,} rows were dropped for "
            f"missing values in {_causes(tally)}. {_cure(tally, request)}"
        )


def warn_of_lost_units(spec: Spec, tally: Tally, data: Dataset | PartitionedDataset) -> None:
    """Warn of absorbed levels in all of whose rows a factor is missing, as an event time is."""
    request, bindings = spec.request, spec.bindings
    assert request.absorbed is not None
    suspects = [
        node
        for key, node in request.variables.items()
        if key in spec.factors
        and not is_expected_gap(node)
        and not tally.missing.keys().isdisjoint([node.label, *columns_in(node, bindings)])
    ]
    if not suspects or not _chooses_rows(request):
        return
    task = partial(_gaps_by_level, request, bindings, suspects)
    if isinstance(data, Dataset):
        tables = task("whole", data)
    else:
        names = columns_read(request.expressions, bindings)
        tables = data.reduce(names, partial(task, "partition"), _merge_tables)
    for node in suspects:
        for grouping, table in zip(spec.absorption.groupings, tables, strict=True):
            gaps, rows = table[node.key], table[_ROWS]
            lost = rows[(gaps == rows) & (rows > 1)]  # a level of one row is dropped anyway
            # Scattered gaps in an ordinary factor can empty a small level by chance.
            if lost.sum() > (0 if node.function == "i" else gaps.sum() / 2):
                units = f"{counted(len(lost), 'level')} of {grouping.label}"
                warn(_lost_units(node, bindings, units))
                break


def _chooses_rows(request: Request) -> bool:
    """A refit with extra_na_variables repeats the rows of a fit that has already warned."""
    return request.terms.response is not None and not request.extra_na_variables


def _worst(tally: Tally) -> list[str]:
    return sorted(tally.missing, key=lambda name: -tally.missing[name])[:_MOST_NAMED]


def _causes(tally: Tally) -> str:
    named = ", ".join(f"{name} ({tally.missing[name]:,})" for name in _worst(tally))
    more = len(tally.missing) - _MOST_NAMED
    return named + f" and {more:,} more" * (more > 0)


def _cure(tally: Tally, request: Request) -> str:
    terms = request.terms
    only_subtracted = _names(terms.unused) - _names(request.needed)
    if subtracted := [name for name in _worst(tally) if name in only_subtracted]:
        return SUBTRACTED.format(listing(subtracted))
    has_dot = terms.typed != terms.text  # subtracting a column from "." would not help
    return f"Fill them in, or leave them out of the {'data' if has_dot else 'formula'}."


def _names(nodes: Iterable[Node]) -> set[str]:
    return {part.text for node in nodes for part in node.walk() if part.kind == "name"}


def _gaps_by_level(
    request: Request, bindings: Bindings, suspects: Sequence[Node], role: Role, data: Dataset
) -> list[pd.DataFrame]:
    """For each absorbed factor, count its levels' rows, and those that lack each suspect."""
    evaluator = Evaluator(data, bindings, role)
    no_terms = replace(request.terms, response=None, variables={}, offsets=(), unused=())
    units = Request(no_terms, None, request.absorbed, None, request.subset, request.positions)
    frame = model_frame(units, evaluator, quiet=True)
    nodes = [*suspects, *filter(None, map(multiplier_of, suspects))]
    columns = {node.key: evaluator.variable(node) for node in nodes}
    kept = slice(None) if frame.kept is None else frame.kept
    gaps = {_ROWS: None, **{node.key: missing_in(node, columns)[kept] for node in suspects}}
    return [
        pd.DataFrame(
            {key: np.bincount(codes, each, len(levels)) for key, each in gaps.items()}, levels
        )
        for codes, levels in groups_in(units, frame)
    ]


def _merge_tables(first: list[pd.DataFrame], second: list[pd.DataFrame]) -> list[pd.DataFrame]:
    return [a.add(b, fill_value=0) for a, b in zip(first, second, strict=True)]


def _lost_units(node: Node, bindings: Bindings, units: str) -> str:
    name = node.label if node.function != "i" else (indicator_arguments(node)[0] or node).label
    lost = f"{name} is missing in every row of {units}, which the fit therefore leaves out."
    if node.function == "i":
        return (
            f"{lost} If they are never treated, write i({name}, treated, ref = -1), where treated "
            "is 0 for them."
        )
    columns = listing(columns_in(node, bindings))
    return f"{lost} If they are never treated, give them a value in {columns}."
