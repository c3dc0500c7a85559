"""When a model's coefficients are the logarithms of ratios, and what those are called."""

from collections.abc import Sequence
from contextlib import suppress

from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.back_transform import is_binomial
from regress.inference.coefficients import RatioScale
from regress.margins.scales import ratios_of, unlogged_name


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
    unit = ratios_of(fit).unit
    if fit.link.is_identity:
        of_odds = fit.response.function == "qlogis"
        return RatioScale(unit, "odds ratio" if of_odds else f"ratio of {unlogged_name(fit)}")
    if fit.link.name != "log":
        return RatioScale(unit, "odds ratio")
    if is_binomial(fit):
        return RatioScale(unit, "risk ratio")
    of_counts = fit.is_discrete or fit.family == "quasipoisson"
    return RatioScale(unit, "rate ratio" if of_counts else "ratio of means")


def ratio_scales(fits: Sequence[Fit]) -> list[RatioScale | None]:
    """Return the scale of each fit that has one, and refuse if none has."""
    scales: list[RatioScale | None] = [None] * len(fits)
    for i, fit in enumerate(fits):
        with suppress(RegressError):
            scales[i] = ratio_scale(fit)
    return scales if any(scales) else list(map(ratio_scale, fits))
