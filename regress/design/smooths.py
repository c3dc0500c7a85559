"""Learn the smooths of a formula from the rows that the model uses, and say how to lay them out."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, cast

from regress.data.column import Column, LazyColumns
from regress.design.layout import Smooth, TermColumns, Variable
from regress.design.spec import Request, Spec
from regress.errors import FormulaError, listing, suggestion
from regress.formula.smooths import (
    by_of,
    covariates_of,
    is_random,
    is_smooth,
    smooth_label,
    smooth_multipliers,
)
from regress.formula.syntax import Node
from regress.frozen import FrozenDict
from regress.linalg.arrays import Floats
from regress.linalg.threads import over_columns
from regress.transforms.bindings import Bindings
from regress.transforms.evaluate import Evaluator
from regress.transforms.smooths.basis import Basis
from regress.transforms.smooths.construction import MARGINS, Plan, learn_smooth
from regress.transforms.smooths.recipe import SMOOTH, Recipe, smooth_column

if TYPE_CHECKING:
    from regress.design.rows import Rows


def with_smooths(
    request: Request, columns: dict[str, Column], weights: Floats | None, evaluator: Evaluator
) -> dict[str, Column]:
    """Give each smooth its basis. Rows of weight zero have no say in it."""
    nodes = [n for n in request.variables.values() if isinstance(columns[n.key].basis, Recipe)]
    counted = slice(None) if weights is None or weights.all() else weights > 0

    def learned(node: Node) -> Column:
        inputs = columns[node.key].values
        if evaluator.role == "whole" and not inputs[:, counted].size:
            return columns[node.key]  # the check of the rows says why there are none
        plan = _plan(request, node, columns)
        with node.blamed(f"in {node.label}, "):
            state = learn_smooth(partial(evaluator.learn, node), plan, inputs[:, counted])
        return smooth_column(inputs, state)

    keys = [node.key for node in nodes]
    if evaluator.role == "whole":
        done = over_columns(evaluator.data.n, learned, nodes)
    else:
        done = evaluator.each(learned, nodes)
    return columns | dict(zip(keys, done, strict=True))


def smooth_variables(
    request: Request, bindings: Bindings, variables: Mapping[str, Variable], ordered: set[str]
) -> tuple[Bindings, dict[str, Variable]]:
    """Mark the variables that are smooths, and forget what only their learning needed."""
    nodes = [node for node in request.variables.values() if _is_builtin(node, bindings)]
    _refuse_misplaced(request, nodes)
    plain = {smooth_label(node) for node in nodes if not by_of(node)}
    marked = dict(variables)
    for node in nodes:
        by = by_of(node)
        differences = by is not None and by.key in ordered and smooth_label(node) in plain
        marked[node.key] = variables[node.key]._replace(
            smooth=_smooth(node, bindings, variables)._replace(differences=differences)
        )
    state = FrozenDict({k: v for k, v in bindings.state.items() if k[0] != MARGINS})
    return bindings._replace(state=state), marked


def basis_of(spec: Spec, term: TermColumns) -> Basis:
    """Return the functions of a smooth that is no random effect, without what multiplies them."""
    return Basis.restore(spec.bindings.state[SMOOTH.name, term.term[0]])


def inputs_of(rows: "Rows", term: TermColumns) -> Floats:
    """Return the variables of such a smooth, with shape (variables, rows)."""
    return cast(LazyColumns, rows.values[term.term[0]]).column.values


def refuse_smooth(node: Node, bindings: Bindings) -> None:
    """Refuse a smooth in a model that has no way to choose its smoothness."""
    if _is_builtin(node, bindings):
        raise node.error(
            f"{node.label} is a smooth, whose wiggliness the data choose: fit it with rg.gam(). "
            "Here, write a spline of fixed size, such as ns(x, df = 4)."
        )


def _is_builtin(node: Node, bindings: Bindings) -> bool:
    return is_smooth(node) and node.text not in bindings.functions


def _plan(request: Request, node: Node, columns: Mapping[str, Column]) -> Plan:
    recipe, by = columns[node.key].basis, by_of(node)
    assert isinstance(recipe, Recipe)
    assert request.smoothing is not None
    knots = [request.smoothing.knots.get(name) for name in map(_knot_name, covariates_of(node))]
    centred = by is None or columns[by.key].kind not in ("number", "date")
    return Plan(recipe, knots, centred, request.smoothing.select)


def _knot_name(covariate: Node) -> str:
    return covariate.text if covariate.kind == "name" else covariate.label


def _smooth(node: Node, bindings: Bindings, variables: Mapping[str, Variable]) -> Smooth:
    for each in smooth_multipliers(node):
        if not variables[each.key].contrast and len(variables[each.key].names) > 1:
            raise each.error("one column is needed here, not several.")
    if (state := bindings.state.get((SMOOTH.name, node.key))) is not None:
        return Smooth(tuple(map(tuple, state["penalties"].tolist())), state["df"])
    if not is_random(node):
        raise node.error('a random effect is written out, as in s(g, bs = "re").')
    keys = [node.key, *(each.key for each in covariates_of(node)[1:])]
    if not any(variables[key].contrast for key in keys):
        name = covariates_of(node)[0].label
        raise node.error(
            f"a random effect needs a factor, and {name} is a number. If it labels groups, write "
            f's(factor({name}), bs = "re").'
        )
    return Smooth(random=True)


def _refuse_misplaced(request: Request, smooths: list[Node]) -> None:
    terms, keys = request.terms, {node.key for node in smooths}
    for term in terms.written:
        if len(term) > 1 and (inside := keys.intersection(term)):
            raise terms.variables[min(inside)].error(
                "a smooth cannot be part of an interaction. Write s(x, by = g), or te(x, z)."
            )


def refuse_idle_knots(request: Request) -> None:
    """Refuse knots for a variable that no smooth has, as its name is likely misspelt."""
    assert request.smoothing is not None
    smooths = filter(is_smooth, request.variables.values())
    names = [_knot_name(each) for node in smooths for each in covariates_of(node)]
    if unknown := [name for name in request.smoothing.knots if name not in names]:
        raise FormulaError(
            f"knots are given for {listing(unknown)}, which no smooth has."
            f"{suggestion(unknown[0], names)}"
        )
