"""The scale on which a model's differences lie, in the words of notes and axes."""

from regress.estimators.fit import Fit
from regress.inference.back_transform import (
    BackTransform,
)
from regress.inference.outcomes import is_binomial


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
