"""Learn a spec from the description of a model frame, or from those of several, merged."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.column import Column, names_of
from regress.data.contrasts import DEFAULT, OMITTING, POLY, TREATMENT, Contrast
from regress.data.levels import (
    Levels,
    levels_of,
    refuse_ambiguous_text,
    refuse_partly_labelled,
)
from regress.design.blanks import blank_state, refuse_blanks
from regress.design.cohorts import CELL_SIZES, cell_sizes, cohort_variable
from regress.design.frame import Frame, Tally
from regress.design.groups import Groups, groupings_of
from regress.design.layout import TO_ABSORB, Variable
from regress.design.outcomes import CLASS_VALUES, class_values, outcomes_of, response_levels
from regress.design.smooths import refuse_smooth, smooth_variables
from regress.design.spec import Absorption, Request, Spec
from regress.errors import DataError, listing, warn
from regress.formula.smooths import covariates_of, is_random, is_smooth
from regress.formula.syntax import Node
from regress.formula.terms import multiplier_of
from regress.frozen import FrozenDict
from regress.limits import MAX_COLUMNS
from regress.transforms.bindings import Bindings, ColumnType, columns_in
from regress.transforms.evaluate import Evaluator
from regress.transforms.functions.custom import Witness
from regress.transforms.functions.factors import FITTED_LEVELS

LOGICAL_LEVELS = ("FALSE", "TRUE")

_NUMBER = Variable(("",))
_NO_ROWS = np.empty(0)
_RESPONSE = ""  # the key of its levels, which no variable has


class Description(NamedTuple):
    """What some rows show of the variables, without the rows."""

    types: Mapping[str, ColumnType]
    rounded: frozenset[str]  # the float32 columns that use their last digit
    variables: Mapping[str, Column]  # emptied of their values; not those that are plain numbers
    levels: Mapping[str, Levels]
    witnesses: Mapping[str, Witness]
    tally: Tally
    groups: Sequence[pd.Index]  # the levels of each grouping factor
    texts: frozenset[str]  # the grouping variables that are plain text
    sizes: Mapping[str, Counter[str]]  # of the cells of each sunab()
    classes: Mapping[str, Any]  # the numbers that the labels of the response stand for

    def merge(self, other: "Description") -> "Description":
        """Return the description of two sets of rows together."""
        tally = self.tally.merge(other.tally)
        if not (self.tally.rows and other.tally.rows):
            return (self if self.tally.rows else other)._replace(tally=tally)
        if differing := [name for name, own in self.types.items() if other.types[name] != own]:
            raise DataError(f"the partitions hold different types in {listing(differing)}.")
        levels = {key: seen.merge(other.levels[key]) for key, seen in self.levels.items()}
        groups = [a.append(b).unique() for a, b in zip(self.groups, other.groups, strict=True)]
        rounded, classes = self.rounded | other.rounded, {**self.classes, **other.classes}
        sizes = {key: own + other.sizes[key] for key, own in self.sizes.items()}
        return self._replace(
            rounded=rounded, levels=levels, tally=tally, groups=groups, sizes=sizes, classes=classes
        )


def describe(
    request: Request, frame: Frame, evaluator: Evaluator, groups: Sequence[Groups] = ()
) -> Description:
    """Describe the variables of a frame."""
    types, rounded, variables, levels, sizes = {}, [], {}, {}, {}
    has_labels = bool(evaluator.bindings.functions)
    for name in evaluator.bindings.columns:
        column = frame.data.column(name)
        types[name] = ColumnType(column.kind, column.zone, column.ordered)
        has_labels = has_labels or column.is_coded
        if column.values.dtype.char in "ef" and _uses_last_digit(column):
            rounded.append(name)
    if has_labels:
        refuse_blanks(request, frame, evaluator.bindings)
    _refuse_lost_multipliers(request, evaluator)
    for key, node in request.variables.items():
        column = frame.columns[key]
        if column.kind != "number" or len(column.suffixes) > 1:
            variables[key] = column.holding(_NO_ROWS)
            if column.is_coded:
                levels[key] = levels_of(column)
                if node.function == "sunab" and "sunab" not in evaluator.bindings.functions:
                    sizes[key] = cell_sizes(column, frame.weights)
    if response := response_levels(request, frame):
        levels[_RESPONSE] = response
    grouping = grouped.variables if (grouped := request.grouped) else ()
    return Description(
        types, frozenset(rounded), variables, levels, evaluator.witnesses, frame.tally,
        [each.levels for each in groups],
        frozenset([key for key in grouping if frame.columns[key].kind == "text"]), sizes,
        class_values(request, frame, evaluator.bindings),
    )  # fmt: skip


def learn_spec(
    request: Request, bindings: Bindings, seen: Description, absorption: Absorption | None = None
) -> Spec:
    """Fix the kinds of the columns, and the levels and contrasts of the factors."""
    texts = [name for name, held in seen.types.items() if held.kind in ("text", "factor")]
    state = blank_state(request, bindings, texts) if texts else {}
    variables = {}
    for key, node in request.variables.items():
        if key in seen.variables and request.smoothing is None:
            refuse_smooth(node, bindings)
        variable = variables[key] = _variable(request, node, seen)
        if key in seen.sizes:
            state[CELL_SIZES, key] = tuple([float(seen.sizes[key][at]) for at in variable.levels])
        if variable.contrast and (key in seen.sizes or node.function in ("addNA", "lump")):
            state[FITTED_LEVELS.name, key] = variable.levels
    bindings = bindings.adding(columns=seen.types, witnesses=seen.witnesses, state=state)
    if request.smoothing is not None:
        ordered = {key for key, column in seen.variables.items() if column.ordered}
        bindings, variables = smooth_variables(request, bindings, variables, ordered)
    if request.terms.repeats_response:
        warn("the response was on the right-hand side too, and was dropped there.")
    rounded = _rounded(request, bindings, variables, seen.rounded) if seen.rounded else frozenset()
    outcomes = outcomes_of(request, seen.levels[_RESPONSE]) if _RESPONSE in seen.levels else ()
    if seen.classes and seen.classes.keys() >= {*outcomes}:
        values = tuple([seen.classes[label] for label in outcomes])
        bindings = bindings.adding(state={(CLASS_VALUES, request.responses[0].key): values})
    groupings = (absorption, ()) if absorption else groupings_of(request, seen.groups, seen.texts)
    return Spec(request, bindings, FrozenDict(variables), rounded, outcomes, *groupings)


def _variable(request: Request, node: Node, seen: Description) -> Variable:
    """Return a variable as numbers, or as a factor with its levels and its contrast."""
    column, chosen = seen.variables.get(node.key), request.contrasts.get(node.key)
    if column is None or column.kind in ("number", "date"):
        if chosen:
            raise node.error(f"{node.label} is not a factor, so it has no contrasts. Use C().")
        return _NUMBER if column is None else Variable(tuple(column.suffixes))
    if len(column.suffixes) > 1:
        raise node.error("several logical columns cannot be one factor.")
    if chosen and column.contrast and column.contrast.name == OMITTING:
        raise node.error(f"{node.label} chooses its own dummies, and takes no contrasts=.")
    if node.key in seen.sizes and column.contrast:
        return cohort_variable(node, column.contrast, seen.levels[node.key].used)
    if chosen or (column.ordered and request.default_contrasts):
        column = replace(column, partly_labelled=False)  # it is meant as a factor
    levels = LOGICAL_LEVELS if column.kind == "logical" else _used_levels(node, column, seen)
    contrast = chosen or _contrast(column, request.default_contrasts)
    return Variable(names_of(levels, column.order), levels, contrast)


def _refuse_lost_multipliers(request: Request, evaluator: Evaluator) -> None:
    """It is the layout that multiplies ``i(f, x)`` by x, and it sees only terms."""
    calls = [node for node in request.needed if "i(" in node.key]
    if not calls or "i" in evaluator.bindings.functions:
        return
    nested = [part for node in calls for arg in node.args for part in arg.walk()]
    for node in (*nested, *(request.grouped.variables.values() if request.grouped else ())):
        if (by := multiplier_of(node)) and not evaluator.variable(by).is_coded:
            raise node.error(
                f"{node.label} multiplies by {by.label} only as a term. For a slope in each "
                f"level, absorb g[{by.label}], or write ({by.label} | g) in a mixed model."
            )


def _contrast(column: Column, pair: Sequence[str]) -> Contrast:
    """Only R's pair heeds a frame's ordered flag, which ``read_stata`` sets on any labels."""
    usual = POLY if column.polynomial else TREATMENT
    default = Contrast(pair[column.ordered]) if pair else usual
    own = column.contrast or default
    return replace(own, name=default.name) if own.name == DEFAULT else own


def _uses_last_digit(column: Column) -> bool:
    """A float32 column whose last bit is never set, such as one of years, was never rounded."""
    return bool(np.bitwise_or.reduce(column.values.view(f"u{column.values.itemsize}")) & 1)


def _rounded(
    request: Request, bindings: Bindings, variables: Mapping[str, Variable], columns: frozenset[str]
) -> frozenset[str]:
    """Return the variables that may be a rounded copy of some others, such as their sum.

    Powers and products are computed in doubles from the values stored, so that the rounding of
    those values, being the same in each, cannot make them dependent.
    """
    numeric = {
        key: columns_in(node, bindings)
        for key, node in request.variables.items()
        if not variables[key].contrast
    }
    uses = Counter(
        name for key, names in numeric.items() for name in names * len(variables[key].names)
    )
    for term in request.terms.terms:
        if len(crossed := [key for key in term if key in numeric]) > 1:
            uses.update(name for key in crossed for name in numeric[key])
    alone = {name for name in columns if uses[name] == 1}
    return frozenset(key for key, names in numeric.items() if not alone.isdisjoint(names))


def _used_levels(node: Node, column: Column, seen: Description) -> tuple[str, ...]:
    levels = seen.levels[node.key]
    if is_smooth(node) and is_random(node):  # the levels, and any cure, are its variable's
        node = covariates_of(node)[0]
    if len(levels.used) < 2:
        raise node.error(
            f"the factor {node.label} has only the level {listing(list(levels.used))} in the rows "
            "used, and needs two. Drop it from the formula.",
            DataError,
        )
    with node.blamed():
        if column.kind == "text" and not _makes_labels(node):
            refuse_ambiguous_text(node.label, levels, seen.tally.rows)
        elif column.partly_labelled:
            refuse_partly_labelled(node.label, levels, seen.tally.rows)
    if len(levels.used) > MAX_COLUMNS:
        raise node.error(
            f"the factor {node.label} has {len(levels.used):,} levels, and a model can have at "
            f"most {MAX_COLUMNS:,} columns. If it identifies rows, leave it out. {TO_ABSORB}"
        )
    return tuple(levels.in_order())


def _makes_labels(node: Node) -> bool:
    """Text that the formula itself spells out is meant as labels, whatever it looks like."""
    spelled = all(arg.kind in ("string", "keyword") or _makes_labels(arg) for arg in node.args[1:])
    return node.function in ("paste", "paste0") or (node.function == "ifelse" and spelled)
