"""The scale on which a model's differences lie, and when those are logarithms of ratios."""

import math
from typing import NamedTuple

import pandas as pd

from regress.data.dataset import Dataset
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.transforms.bindings import Bindings, columns_in
from regress.transforms.evaluate import Evaluator

_BASES = {"log": math.e, "log2": 2, "log10": 10}


class Ratios(NamedTuple):
    """A difference d is the ratio exp(unit * d)."""

    unit: float
    note: str


def is_binomial(fit: Fit) -> bool:
    """Say whether the response is the share of some trials that succeed, or that are in a class."""
    return fit.family in ("binomial", "quasibinomial", "multinomial")


def scale_notes(fit: Fit) -> list[str]:
    """Name the scale of a response that the formula transforms."""
    plain = fit.response.kind == "name" or is_binomial(fit)
    return [] if plain else [f"On the scale of {fit.response.label}."]


def ratios_of(fit: Fit) -> Ratios:
    """Return how differences become ratios, or refuse a scale on which they do not."""
    label = fit.response.label
    if fit.link.name == "logit":
        return Ratios(1.0, "Odds ratios.")
    if fit.link.name == "log":
        return Ratios(1.0, f"Ratios of the means of {label}." if scale_notes(fit) else "")
    unit = _log_unit(fit.response, fit.spec.bindings) if fit.link.is_identity else math.nan
    if math.isfinite(unit) and unit:
        return Ratios(unit, f"Ratios of geometric means, from the scale of {label}.")
    scale = f"the scale of {label}" if fit.link.is_identity else f"the {fit.link.name} scale"
    raise RegressError(
        f"differences on {scale} are not logarithms of ratios. exponentiate=True needs a log or "
        "logit link, or a response such as log(y) or log10(y), with nothing added to y."
    )


def _log_unit(node: Node, bindings: Bindings) -> float:
    """Return the natural logarithm of the ratio that a difference of one stands for, or NaN."""
    if (inner := _unwrapped(node)) is not node:
        return _log_unit(inner, bindings)
    if node.kind == "prefix" and node.text in "+-":
        return _log_unit(node.args[0], bindings) * (-1 if node.text == "-" else 1)
    if node.kind == "call":
        return math.nan if node.text in bindings.functions else _call_unit(node, bindings)
    varying = [arg for arg in node.args if columns_in(arg, bindings)]
    if node.is_chain("+", "-"):  # log(y) - log(n) is log(y / n)
        signs = [-1 if tag == "-" else 1 for tag in ("+", *node.tags)]
        pairs = zip(signs, node.args, strict=True)
        first, *others = (sign * _log_unit(arg, bindings) for sign, arg in pairs if arg in varying)
        return first if all(math.isclose(abs(first), abs(each)) for each in others) else math.nan
    if not (node.is_chain("*", "/") and len(varying) == 1):
        return math.nan
    unit = 1.0
    for operator, arg in zip(("*", *node.tags), node.args, strict=True):
        if arg in varying:
            unit *= _log_unit(arg, bindings) if operator == "*" else math.nan
        else:
            constant = _constant(arg, bindings) or math.nan
            unit *= 1 / constant if operator == "*" else constant
    return unit


def _call_unit(call: Node, bindings: Bindings) -> float:
    function = call.function.removeprefix("np.")
    if function == "qlogis" and len(call.args) == 1:
        return 1.0
    if function not in _BASES:
        return math.nan
    inner, *base = call.args[::-1] if "base".startswith(call.tags[0] or "x") else call.args
    inner = _unwrapped(inner)
    if inner.is_chain("+", "-") and not all(columns_in(arg, bindings) for arg in inner.args):
        return math.nan  # a ratio of y + 1 is none of y
    value = _constant(base[0], bindings) if base else _BASES[function]
    return math.log(value) if value > 0 else math.nan


def _unwrapped(node: Node) -> Node:
    return _unwrapped(node.args[0]) if node.kind == "group" or node.function == "I" else node


def _constant(node: Node, bindings: Bindings) -> float:
    if columns_in(node, bindings):
        return math.nan
    value = Evaluator(Dataset.of({}, pd.RangeIndex(1)), bindings, "new").value(node)
    return float(value) if isinstance(value, float | int) else math.nan
