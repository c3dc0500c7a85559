"""Turn a formula and the options of a call into a request, attaching any vectors to the data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.data.contrasts import Contrast, as_contrast
from regress.data.dataset import Dataset
from regress.design.build import Data
from regress.design.spec import NA_ACTIONS, SUBSET, WEIGHTS, Request
from regress.errors import DataError, FormulaError, RegressError, listing, suggestion
from regress.formula.algebra import is_operation
from regress.formula.grouping import GroupingTerms
from regress.formula.hierarchy import MODES
from regress.formula.parser import parse
from regress.formula.smooths import smooth_multipliers
from regress.formula.syntax import Node
from regress.formula.terms import Terms, expand, expand_over, sides, substitute_dot, update_terms
from regress.frozen import FrozenDict
from regress.linalg.arrays import Ints
from regress.linalg.solve import METHODS
from regress.options import instance, one_of

_CHOICES = {"na_action": NA_ACTIONS, "hierarchy": MODES, "method": METHODS}


class Options(NamedTuple):
    """The options that every fitting function has. None leaves one as it is."""

    weights: Any = None
    subset: Any = None
    na_action: str | None = None
    contrasts: Mapping[str, Any] | Sequence[str] | None = None
    hierarchy: str | None = None
    method: str | None = None
    absorb: str | Sequence[str] | None = None


def read_request(formula: str, columns: Sequence[str], mixed: bool = False) -> Request:
    """Return what a formula asks for, where "." stands for `columns`. It may be `mixed`."""
    return _read_request(formula, tuple(columns) if "." in formula else (), mixed)


@lru_cache(maxsize=128)  # fitting one formula to many groups reads it once
def _read_request(formula: str, columns: tuple[str, ...], mixed: bool) -> Request:
    response, right = sides(parse(formula))
    right, absorbed = _around_bar(right, None)
    terms = expand_over(response, right, columns_for_dot(absorbed, columns), mixed)
    return Request(terms, absorbed=absorbed, mixed=mixed)


def revise_request(request: Request, change: str) -> Request:
    """Apply a formula such as ``. ~ . - x``, or ``. ~ . | . + year``."""
    left, right = sides(parse(change))
    right, absorbed = _around_bar(right, request.absorbed)
    return replace(request, terms=update_terms(request.terms, left, right), absorbed=absorbed)


def read_absorbed(absorb: object, old: Terms | None = None) -> Terms | None:
    """Read an ``absorb=`` option, in which "." stands for the `old` factors."""
    if isinstance(absorb, list | tuple) and all(isinstance(each, str) for each in absorb):
        absorb = " + ".join(absorb)
    text = instance("absorb", absorb, str, 'factors such as "firm + year"')
    return _absorbed(sides(parse(text or "0", absorbed=True))[1], old)


def columns_for_dot(
    absorbed: Terms | GroupingTerms | None, columns: Sequence[str]
) -> Sequence[str]:
    """Return the columns that "." stands for, which are not those of the groups."""
    if absorbed is None:
        return columns
    taken = {part.text for node in absorbed.variables.values() for part in node.walk()}
    return [name for name in columns if name not in taken]


def _around_bar(right: Node, old: Terms | None) -> tuple[Node, Terms | None]:
    if not right.is_chain("|"):
        return right, old
    if len(right.args) > 2:
        raise right.error(
            "there can be one bar, before the absorbed factors. For instruments, use "
            'rg.ivreg("y ~ x + w | z + w", data, absorb="firm").'
        )
    return right.args[0], _absorbed(right.args[1], old)


def _absorbed(part: Node, old: Terms | None) -> Terms | None:
    tree = substitute_dot(_with_cells(part), old.as_sum if old else Node("number", "1"))
    terms = expand(None, tree)
    if terms.offsets:
        raise terms.offsets[0].error("an offset goes before the bar.")
    return terms.in_typed_order(tree) if terms.written else None


def _with_cells(node: Node) -> Node:
    """Write fixest's ``a^b`` as ``a:b``. With a number, it still crosses terms."""
    if node.kind == "index":
        return replace(node, args=(_with_cells(node.args[0]), *node.args[1:]))
    if not is_operation(node):
        return node
    cells = node.is_chain("^") and node.args[1].kind != "number"
    return replace(
        node, args=tuple(map(_with_cells, node.args)), tags=(":",) if cells else node.tags
    )


def with_options(request: Request, data: Data, options: Options) -> Request:
    """Return `request` with the options that are not None. Vectors are attached to `data`."""
    changes: dict[str, Any] = {}
    for name, choices in _CHOICES.items():
        value = getattr(options, name)
        if value is not None and not (isinstance(value, str) and value == getattr(request, name)):
            changes[name] = one_of(name, value, choices)
    if options.absorb is not None:
        changes["absorbed"] = read_absorbed(options.absorb, request.absorbed)
    if isinstance(options.contrasts, Mapping):
        changes.update(contrasts=_contrasts(request, options.contrasts), default_contrasts=())
    elif options.contrasts is not None:
        changes.update(contrasts=FrozenDict(), default_contrasts=_pair(options.contrasts))
    if options.weights is not None:
        changes["weights"] = row_option(options.weights, data, WEIGHTS)
    if options.subset is not None:
        positions = _positions(options.subset, data)
        subset = row_option(options.subset, data, SUBSET) if positions is None else None
        changes.update(subset=subset, positions=positions)
    return replace(request, **changes) if changes else request


def row_option(value: object, data: Data, name: str) -> Node:
    """Read an expression, or attach a vector to the data as the column `name`."""
    if isinstance(value, str):
        return Node("name", value) if value in data.known else parse(value)
    data.attach(name, value)
    return Node("name", name)


def find_variable(variables: Mapping[str, Node], name: object, role: str) -> str:
    """Return the key of the variable that `name` spells, or of the only one made from it."""
    name = instance(role, name, str, "a name")
    try:
        key = parse(name).key
    except FormulaError:
        key = name
    if key in variables:
        return key
    users = [
        key
        for key, node in variables.items()
        if _mentions(node, name) and not any(_mentions(by, name) for by in smooth_multipliers(node))
    ]
    if len(users) == 1:
        return users[0]
    labels = [variables[key].label for key in users or variables]
    raise FormulaError(
        f"{role} {name!r} is not one variable of the model. Choose from "
        f"{listing(labels) or 'none'}.{suggestion(name, labels)}"
    )


def _mentions(node: Node, name: str) -> bool:
    return any(part.kind == "name" and part.text == name for part in node.walk())


def _pair(given: object) -> tuple[str, ...]:
    match given:
        case [str(unordered), str(ordered)]:
            return as_contrast(unordered).name, as_contrast(ordered).name
    raise RegressError(
        'contrasts must be a dict, such as {"g": "contr.sum"}, or a pair of names for unordered '
        'and for ordered factors, such as ("contr.sum", "contr.poly").'
    )


def _contrasts(request: Request, given: Mapping[str, Any]) -> Mapping[str, Contrast]:
    named = {**request.variables, **{node.key: node for node in request.terms.unused}}
    return FrozenDict(
        {
            find_variable(named, name, "the contrasts key"): as_contrast(choice)
            for name, choice in given.items()
        }
    )


def _positions(subset: object, data: Data) -> Ints | None:
    """Read a subset given as index labels or as row numbers; None for any other kind."""
    if not isinstance(data, Dataset) or not isinstance(
        subset, pd.Index | np.ndarray | list | range
    ):
        return None
    if isinstance(subset, pd.Index) and subset.dtype != bool:
        return np.flatnonzero(data.has_label(subset))
    positions = np.array(subset if isinstance(subset, np.ndarray) else pd.Series(subset))
    if positions.dtype.kind not in "iu" or positions.ndim != 1:
        return None
    if len(positions) == data.n > 2 and np.isin(positions, (0, 1)).all():
        raise DataError("subset holds only 0 and 1: row numbers, or a mask? Use .astype(bool).")
    if not 0 <= positions.min(initial=0) <= positions.max(initial=0) < data.n:
        raise DataError(f"the row numbers in subset must be from 0 to {data.n - 1:,}.")
    positions = positions.astype(np.intp)
    positions.flags.writeable = False
    return positions
