"""Learn a spec from a model frame, or from the merged surveys of several."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regress.design.column import Column, Kind
from regress.design.contrasts import POLY, TREATMENT
from regress.design.frame import Frame, Tally
from regress.design.layout import Variable
from regress.design.levels import Levels, levels_of, refuse_ambiguous_text
from regress.design.memory import Memory, columns_in
from regress.design.spec import Request, Spec
from regress.errors import DataError, counted, listing, warn
from regress.formula.algebra import MAX_COLUMNS
from regress.formula.hierarchy import enforce_hierarchy
from regress.formula.syntax import Node
from regress.numerals import format_number

_NO_ROWS = np.empty(0)
_LOGICAL: tuple[str, ...] = ("FALSE", "TRUE")


class Survey(NamedTuple):
    """What some rows show of the variables, without the rows."""

    kinds: dict[str, Kind]  # of the data's columns
    single: set[str]  # the columns held as float32
    variables: dict[str, Column]  # emptied of their values
    levels: dict[str, Levels]
    tally: Tally

    def merge(self, other: "Survey") -> "Survey":
        """Return the survey of two sets of rows together."""
        tally = self.tally.merge(other.tally)
        if not (self.tally.rows and other.tally.rows):
            return (self if self.tally.rows else other)._replace(tally=tally)
        if differing := [name for name, kind in self.kinds.items() if other.kinds[name] != kind]:
            raise DataError(f"the partitions hold different types in {listing(differing)}.")
        levels = {key: seen.merge(other.levels[key]) for key, seen in self.levels.items()}
        return self._replace(levels=levels, tally=tally)


def survey(request: Request, frame: Frame, memory: Memory) -> Survey:
    """Describe the variables of a frame."""
    read = {name: frame.table.column(name) for name in memory.columns}
    columns = {key: frame.columns[key] for key in request.variables}
    return Survey(
        kinds={name: column.kind for name, column in read.items()},
        single={name for name, column in read.items() if column.values.dtype.char in "ef"},
        variables={key: column.holding(_NO_ROWS) for key, column in columns.items()},
        levels={key: levels_of(column) for key, column in columns.items() if column.is_coded},
        tally=frame.tally,
    )


def learn_spec(request: Request, memory: Memory, seen: Survey) -> Spec:
    """Fix the levels and contrasts, and enforce the hierarchy."""
    memory.columns.update(seen.kinds)
    variables = {}
    for key, node in request.variables.items():
        column = seen.variables[key]
        if column.kind in ("number", "date"):
            if key in request.contrasts:
                raise node.error(f"{node.label} is not a factor, so it has no contrasts. Use C().")
            single = bool(seen.single) and not seen.single.isdisjoint(columns_in(node, memory))
            variables[key] = Variable(tuple(column.suffixes), single=single)
            continue
        if len(column.suffixes) > 1:
            raise node.error("several logical columns cannot be one factor.")
        levels = _LOGICAL if column.kind == "logical" else _used_levels(node, column, seen)
        contrast = (
            request.contrasts.get(key) or column.contrast or (POLY if column.ordered else TREATMENT)
        )
        variables[key] = Variable(_level_names(levels, column), levels, contrast)
    if request.terms.repeats_response:
        warn("the response was on the right-hand side too, and was dropped there.")
    factors = {key for key, variable in variables.items() if variable.contrast}
    terms = enforce_hierarchy(request.terms, factors, request.hierarchy)
    instruments = request.instruments and enforce_hierarchy(
        request.instruments, factors, request.hierarchy
    )
    if terms is not request.terms or instruments is not request.instruments:
        request = replace(request, terms=terms, instruments=instruments)
    return Spec(request, memory, variables)


def refuse_no_rows(tally: Tally) -> None:
    """Explain why there is nothing to fit."""
    if tally.weighted_rows:
        return
    if tally.rows:
        raise DataError("every weight is zero, so there are no rows to fit.")
    if not tally.dropped:
        raise DataError("there are no rows to fit: the data, or their subset, are empty.")
    worst = sorted(tally.missing.items(), key=lambda item: -item[1])[:5]
    causes = ", ".join(f"{name!r} in {count:,}" for name, count in worst)
    raise DataError(
        f"no complete rows: each of the {counted(tally.dropped, 'row')} has a missing value. "
        f"Missing most are {causes}. Fill them in, or leave them out of the formula."
    )


def _used_levels(node: Node, column: Column, seen: Survey) -> tuple[str, ...]:
    levels = seen.levels[node.key]
    if len(levels.used) < 2:
        raise node.error(
            f"the factor {node.label} has only the level {listing(list(levels.used))} in the rows "
            "used, and needs two. Drop it from the formula.",
            DataError,
        )
    if column.kind == "text":
        refuse_ambiguous_text(node, levels, seen.tally.rows)
    if len(levels.used) > MAX_COLUMNS:
        raise node.error(
            f"the factor {node.label} has {len(levels.used):,} levels, and a model can have at "
            f"most {MAX_COLUMNS:,} columns. If it identifies rows, leave it out."
        )
    return tuple(levels.in_order())


def _level_names(levels: tuple[str, ...], column: Column) -> tuple[str, ...]:
    """R writes the double 100000 as 1e+05, and the integer in full."""
    if column.order != "double":
        return levels
    return tuple(
        format_number(float(level)) if level.endswith("000") else level for level in levels
    )
