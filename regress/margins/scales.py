"""The scale on which a model's differences lie, and when those are logarithms of ratios."""

import math
from typing import NamedTuple

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.inference.back_transform import (
    BackTransform,
    constant_of,
    is_binomial,
    logarithm_in,
    unwrapped,
)
from regress.inference.outcomes import outcome_notes
from regress.transforms.bindings import Bindings, columns_in


class Ratios(NamedTuple):
    """A difference d is the ratio exp(unit * d)."""

    unit: float
    note: str


def scale_notes(fit: Fit, back: BackTransform | None = None) -> list[str]:
    """Name the scale of a response that the formula transforms."""
    if back and fit.quantile:
        return [
            f"Back-transformed from {fit.response.label}: these are quantiles of "
            f"{back.original.label}."
        ]
    if back:
        return [
            f"Back-transformed from {fit.response.label}: where that is symmetric, these are "
            f"medians of {back.original.label}."
        ]
    plain = fit.response.kind == "name" or is_binomial(fit) or fit.link.classes
    return [] if plain else [f"On the scale of {fit.response.label}."]


def success_notes(fit: Fit) -> list[str]:
    """Say which of a response's two labels is the success."""
    return [] if fit.link.classes else outcome_notes(fit)


def chance_name(fit: Fit) -> str | None:
    """Name the mean of a binomial response or of classes, which is a chance."""
    if fit.link.classes:
        return "Chance"
    if fit.spec.outcomes:
        return f"Chance that {fit.response.label} is {fit.spec.outcomes[1]}"
    responses = fit.spec.request.responses
    if len(responses) > 1:
        return f"Proportion of {responses[0].label}"
    return f"Chance of {fit.response.label}" if is_binomial(fit) else None


def linear_name(fit: Fit) -> str:
    """Name what the linear predictor stands for, such as "log odds of y"."""
    name = " = ".join([fit.spec.request.responses[0].label, *fit.spec.outcomes[1:2]])
    if fit.link.is_identity:
        return name
    scale = {"logit": "log odds", "log": "log mean"}.get(fit.link.name, fit.link.name)
    return f"{scale} of {name}"


def unlogged_name(fit: Fit) -> str:
    """Name what the predictions of a logarithm are the logarithms of."""
    return "quantiles" if fit.quantile else "geometric means"


def ratios_of(fit: Fit) -> Ratios:
    """Return how differences become ratios, or refuse a scale on which they do not."""
    label = fit.response.label
    if fit.link.classes:
        raise RegressError(
            "with several classes, levels are compared by their chances. For ratios of those, use "
            "average_effects(ratio=True); for odds ratios, tidy(exponentiate=True)."
        )
    if fit.link.name == "logit":
        return Ratios(1.0, "Odds ratios.")
    if fit.link.name == "log":
        return Ratios(1.0, f"Ratios of the means of {label}." if scale_notes(fit) else "")
    unit = _log_unit(fit.response, fit.spec.bindings) if fit.link.is_identity else math.nan
    if math.isfinite(unit) and unit:
        return Ratios(unit, f"Ratios of {unlogged_name(fit)}, from the scale of {label}.")
    scale = f"the scale of {label}" if fit.link.is_identity else f"the {fit.link.name} scale"
    raise RegressError(
        f"differences on {scale} are not logarithms of ratios. exponentiate=True needs a log or "
        "logit link, or a response such as log(y) or log10(y), with nothing added to y."
    )


def _log_unit(node: Node, bindings: Bindings) -> float:
    """Return the natural logarithm of the ratio that a difference of one stands for, or NaN."""
    if (inner := unwrapped(node)) is not node:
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
            constant = constant_of(arg, bindings) or math.nan
            unit *= 1 / constant if operator == "*" else constant
    return unit


def _call_unit(call: Node, bindings: Bindings) -> float:
    function = call.function.removeprefix("np.")
    if function == "qlogis" and len(call.args) == 1:
        return 1.0
    inner, unit = logarithm_in(call, bindings)
    inner = unwrapped(inner)
    if inner.is_chain("+", "-") and not all(columns_in(arg, bindings) for arg in inner.args):
        return math.nan  # a ratio of y + 1 is none of y
    return unit
