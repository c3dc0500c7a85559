"""A factor that acts only where an indicator is on, as event time does in ``i(rel, treated)``.

Units that are never treated have no event time, so its levels are compared among the others alone.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from regress.data.column import Column
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.formula.terms import indicator_arguments, multiplier_of
from regress.linalg.arrays import Ints
from regress.margins.axes import Axis, default_axis
from regress.margins.cells import Nesting
from regress.margins.evaluation import variable_on
from regress.transforms.bindings import columns_in, columns_read


def switches_of(fit: Fit, axis: Axis) -> list[Node]:
    """Return any indicators of which one must be on for an axis to matter."""
    switches = _multipliers(fit, axis)
    for switch in switches:
        axes = [default_axis(fit, name) for name in columns_in(switch, fit.spec.bindings)]
        column = _evaluated(fit, switch.args[0], axes)[1]
        is_dummy = all(each.size > 1 for each in axes) and np.isin(column.values, (0, 1)).all()
        if not (column.kind == "logical" or is_dummy):
            return []
    return switches


def switched_on(fit: Fit, shown: Sequence[Axis], chosen: Mapping[str, Axis]) -> dict[str, Axis]:
    """Return the values of other predictors at which the `shown` axes matter, as ``at=`` would."""
    settled, found = {*chosen, *(axis.name for axis in shown)}, dict[str, Axis]()
    for axis in shown:
        names = columns_read(_multipliers(fit, axis), fit.spec.bindings)
        if not settled.issuperset(names) and (switches := switches_of(fit, axis)):
            found |= _where_on(fit, axis, switches, chosen, settled)
    return found


def _multipliers(fit: Fit, axis: Axis) -> list[Node]:
    """Return each x of ``i(f, x)``, if the axis is f and enters the model in no other way."""
    spec = fit.spec
    own = [axis.name]
    if axis.key:
        if multiplier_of(node := spec.terms.variables[axis.key]) is None:
            return []
        own = columns_read(indicator_arguments(node)[:1], spec.bindings)
    nodes = [*spec.terms.variables.values(), *spec.terms.offsets]
    found = [multiplier_of(n) for n in nodes if {*own} & {*columns_in(n, spec.bindings)}]
    numbers = [each for each in found if each and each.key not in spec.factors]
    return list(dict.fromkeys(numbers)) if len(numbers) == len(found) else []


def _where_on(
    fit: Fit,
    axis: Axis,
    switches: Sequence[Node],
    chosen: Mapping[str, Axis],
    settled: Collection[str],
) -> dict[str, Axis]:
    names = columns_read(switches, fit.spec.bindings)
    axes = [chosen.get(name) or default_axis(fit, name) for name in names]
    places, column = _evaluated(fit, switches[0].args[0], axes)
    on = column.values == 1
    kept = [np.unique(at[on]) for at in places]
    if len(switches) > 1 or not on.any() or np.prod([*map(len, kept)]) > on.sum():
        raise RegressError(
            f"{axis.name} matters only where {' or '.join(each.label for each in switches)} holds. "
            f"Give values of {', '.join(names)} at which it does, with at=."
        )
    return {
        each.name: Axis(each.name, [each.labels[i] for i in at], each.column.take(at))
        for each, at in zip(axes, kept, strict=True)
        if each.column and each.name not in settled
    }


def _evaluated(fit: Fit, node: Node, axes: Sequence[Axis]) -> tuple[list[Ints], Column]:
    """Return all the combinations of some columns' axes, and an expression's value in each."""
    places = Nesting.of(fit, nested=False).crossed(axes)
    columns = {a.name: a.column.take(at) for a, at in zip(axes, places, strict=True) if a.column}
    return places, variable_on(node, fit.spec.bindings, columns, len(places[0]))
