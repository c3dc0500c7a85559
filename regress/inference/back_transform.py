"""Undo what a formula does to its response, such as a logarithm, a root or a power.

The response is read as steps from the outside in, and each is inverted in turn. The ends of an
interval go through the same steps, and an error is multiplied by their slope (the delta method).
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from regress.data.dataset import Dataset
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.inference.outcomes import is_binomial
from regress.linalg.arrays import Floats
from regress.options import flag
from regress.transforms.bindings import Bindings, columns_in
from regress.transforms.evaluate import Evaluator

# Given estimates in the first row and any ends below, it returns them inverted, and the slopes.
_Step = Callable[[Floats], tuple[Floats, Floats]]
_BASES = {"log": math.e, "log2": 2, "log10": 10}


class BackTransform(NamedTuple):
    """The steps from the scale of a response back to that of the `original` expression."""

    steps: Sequence[_Step]
    original: Node

    def __call__(self, values: Floats) -> Floats:
        """Return some values in the original units."""
        return self._inverted(values[None])[0][0]

    def columns(
        self, columns: Mapping[str, Floats], estimate: str, error: str
    ) -> dict[str, Floats]:
        """Convert a table's estimates, and any errors and ends (``lwr``, ``upr``) that it has."""
        ends = [columns[name] for name in ("lwr", "upr") if name in columns]
        values, slopes = self._inverted(np.array([columns[estimate], *ends]))
        found = {**columns, estimate: values[0]}
        if ends:
            found["lwr"], found["upr"] = np.minimum(*values[1:]), np.maximum(*values[1:])
        if error in columns:
            found[error] = columns[error] * np.abs(slopes)
        return found

    def _inverted(self, values: Floats) -> tuple[Floats, Floats]:
        slopes = np.ones(values.shape[1])
        with np.errstate(all="ignore"):
            for step in self.steps:
                values, own = step(values)
                slopes = slopes * own
        return values, slopes


def back_transform_of(fit: Fit, wanted: object) -> BackTransform | None:
    """Read a ``back_transform=`` option. None means that there is nothing to undo."""
    if not flag("back_transform", wanted) or fit.link.classes or is_binomial(fit):
        return None
    steps, bindings, node = list[_Step](), fit.spec.bindings, unwrapped(fit.response)
    while outermost := _outermost(node, bindings):
        steps += outermost[0]
        node = unwrapped(outermost[1])
    # Plain arithmetic of several columns, as in log(cases / people), is a quantity of its own.
    if any(
        columns_in(part, bindings) and (part.kind == "call" or part.is_chain("^", "**"))
        for part in node.walk()
    ):
        raise RegressError(
            f"back_transform=True cannot undo {node.label}. It undoes logarithms, roots, powers "
            "and arithmetic with constants, as in log(y + 1) or I(y^0.25)."
        )
    return BackTransform(steps, node) if steps else None


def unwrapped(node: Node) -> Node:
    """Return an expression without the parentheses or ``I()`` around it."""
    return unwrapped(node.args[0]) if node.kind == "group" or node.function == "I" else node


def constant_of(node: Node, bindings: Bindings) -> float:
    """Return the number that an expression stands for, or NaN if it reads the data."""
    if columns_in(node, bindings):
        return math.nan
    value = Evaluator(Dataset.of({}, pd.RangeIndex(1)), bindings, "new").value(node)
    return float(value) if isinstance(value, float | int) else math.nan


def logarithm_in(call: Node, bindings: Bindings) -> tuple[Node, float]:
    """Return the argument of a call, and the log of its base: NaN if it is no logarithm."""
    if (function := call.function.removeprefix("np.")) not in _BASES:
        return call, math.nan
    inner, *base = call.args[::-1] if "base".startswith(call.tags[0] or "x") else call.args
    value = constant_of(base[0], bindings) if base else _BASES[function]
    return inner, math.log(value) if value > 0 else math.nan


def _outermost(node: Node, bindings: Bindings) -> tuple[list[_Step], Node] | None:
    """Return the steps that undo the last operation of an expression, and its operand."""
    varying = [arg for arg in node.args if columns_in(arg, bindings)]
    if len(varying) != 1 or (node.kind == "call" and node.text in bindings.functions):
        return None
    (inner,) = varying
    if node.kind == "call":
        argument, unit = logarithm_in(node, bindings)
        if argument is inner and math.isfinite(unit):
            return [partial(_affine, unit, 0.0), _exp], inner
        step = _INVERSES.get(node.function.removeprefix("np."))
        return ([step], inner) if step and len(node.args) == 1 else None
    if node.kind == "prefix" and node.text in "+-":
        return [partial(_affine, -1.0 if node.text == "-" else 1.0, 0.0)], inner
    steps = _undone_chain(node, inner, bindings) if node.kind == "chain" else []
    return (steps, inner) if steps else None


def _undone_chain(node: Node, inner: Node, bindings: Bindings) -> list[_Step]:
    signs = [1, *(-1 if tag in ("-", "/") else 1 for tag in node.tags)]
    own, *_ = (sign for sign, arg in zip(signs, node.args, strict=True) if arg is inner)
    others = [
        (sign, constant_of(arg, bindings))
        for sign, arg in zip(signs, node.args, strict=True)
        if arg is not inner
    ]
    if not all(math.isfinite(value) for _, value in others):
        return []
    if node.is_chain("+", "-"):
        return [partial(_affine, own, -own * sum(sign * value for sign, value in others))]
    if not all(value for _, value in others):
        return []
    if node.is_chain("*", "/"):
        scale = math.prod(value**-sign for sign, value in others)
        return [partial(_affine, scale, 0.0), partial(_root, own)]
    is_power = node.is_chain("^", "**") and len(others) == 1 and node.args[0] is inner
    return [partial(_root, others[0][1])] * is_power


def _affine(scale: float, shift: float, values: Floats) -> tuple[Floats, Floats]:
    return scale * values + shift, np.full(values.shape[1], scale)


def _root(power: float, values: Floats) -> tuple[Floats, Floats]:
    """Undo a power. What lies past the end of its range goes to that end: zero, or infinity."""
    if power % 2 != 1:
        signs = np.ones(1)
    else:  # an odd power keeps the sign, but a negative one cannot pass through zero
        signs = np.where((values if power > 0 else values[0]) < 0, -1.0, 1.0)
    sizes = np.abs(np.maximum(signs * values, 0))
    return signs * sizes ** (1 / power), sizes[0] ** (1 / power - 1) / power


def _exp(values: Floats) -> tuple[Floats, Floats]:
    return (found := np.exp(values)), found[0]


def _expm1(values: Floats) -> tuple[Floats, Floats]:
    return np.expm1(values), np.exp(values[0])


def _sinh(values: Floats) -> tuple[Floats, Floats]:
    return np.sinh(values), np.cosh(values[0])


def _sin(values: Floats) -> tuple[Floats, Floats]:
    angles = np.clip(values, -math.pi / 2, math.pi / 2)
    return np.sin(angles), np.cos(angles[0])


def _logistic(values: Floats) -> tuple[Floats, Floats]:
    return (found := special.expit(values)), found[0] * special.expit(-values[0])


_INVERSES: Mapping[str, _Step] = {
    "log1p": _expm1, "sqrt": partial(_root, 0.5), "asinh": _sinh, "arcsinh": _sinh, "asin": _sin,
    "arcsin": _sin, "qlogis": _logistic,
}  # fmt: skip
