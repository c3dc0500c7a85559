"""When coefficients and differences are the logarithms of ratios, and what those are called."""

import math
from collections.abc import Sequence
from contextlib import suppress

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.formula.syntax import Node
from regress.inference.back_transform import constant_of, logarithm_in, unwrapped
from regress.inference.coefficients import RatioScale
from regress.inference.outcomes import is_binomial
from regress.margins.scales import scale_notes
from regress.transforms.bindings import Bindings, columns_in


def ratio_scale(fit: Fit) -> RatioScale:
    """Return how coefficients become ratios, or refuse a scale on which they do not."""
    if fit.link.name == "cloglog":  # the logarithm of a cumulative hazard
        # A slope is taken from each threshold, so a positive one lowers the hazard of stopping.
        return RatioScale(1.0, "inverse hazard ratio" if fit.link.is_ordered else "hazard ratio")
    if fit.link.classes:
        if fit.link.name != "logit":
            raise RegressError(
                f"coefficients on the {fit.link.name} scale are not logarithms of ratios. Use "
                'link="logit" for odds ratios, or average_effects(ratio=True).'
            )
        return RatioScale(1.0, "cumulative odds ratio" if fit.link.is_ordered else "odds ratio")
    if fit.link.name == "logit":
        return RatioScale(1.0, "odds ratio")
    if fit.link.name == "log":
        of_counts = fit.is_discrete or fit.family == "quasipoisson"
        name = "risk ratio" if is_binomial(fit) else "rate ratio" if of_counts else "ratio of means"
        return RatioScale(1.0, name)
    of_odds = fit.response.function == "qlogis"
    return RatioScale(
        _response_unit(fit), "odds ratio" if of_odds else f"ratio of {_unlogged(fit)}"
    )


def any_ratio_scale(fit: Fit) -> RatioScale | None:
    """Return the same, or None where it would refuse."""
    with suppress(RegressError):
        return ratio_scale(fit)
    return None


def ratio_scales(fits: Sequence[Fit]) -> list[RatioScale | None]:
    """Return the scale of each fit that has one, and refuse if none has."""
    scales = list(map(any_ratio_scale, fits))
    return scales if any(scales) else list(map(ratio_scale, fits))


def difference_scale(fit: Fit) -> tuple[RatioScale, list[str]]:
    """Return how differences of cells become ratios, with the notes of their table, or refuse."""
    label = fit.response.label
    if fit.link.classes:
        raise RegressError(
            "with several classes, levels are compared by their chances. For ratios of those, use "
            "average_effects(ratio=True); for odds ratios, tidy(exponentiate=True)."
        )
    if fit.link.name == "logit":
        return ratio_scale(fit), ["Odds ratios."]
    if fit.link.name == "log":
        scale = ratio_scale(fit)
        named = f"Ratios of the means of {label}" if scale_notes(fit) else scale.plural.capitalize()
        return scale, [f"{named}."]
    scale = RatioScale(_response_unit(fit), f"ratio of {_unlogged(fit)}")
    return scale, [f"Ratios of {_unlogged(fit)}, from the scale of {label}."]


def _unlogged(fit: Fit) -> str:
    """Name what the predictions of a logarithm are the logarithms of."""
    return "quantiles" if fit.quantile else "geometric means"


def _response_unit(fit: Fit) -> float:
    """Return the `_log_unit` of a response that the formula logs, and refuse any other."""
    link = fit.link
    unit = _log_unit(fit.response, fit.spec.bindings) if link.is_identity else math.nan
    if math.isfinite(unit) and unit:
        return unit
    scale = f"the scale of {fit.response.label}" if link.is_identity else f"the {link.name} scale"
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
