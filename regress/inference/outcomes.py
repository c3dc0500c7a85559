"""Responses that are outcomes, and which of their labels a positive coefficient favours."""

from regress.estimators.fit import Fit


def is_binomial(fit: Fit) -> bool:
    """Say whether the response is the share of some trials that succeed, or that are in a class."""
    return fit.family in ("binomial", "quasibinomial", "multinomial")


def thresholds_of(fit: Fit) -> range:
    """Return the positions of any thresholds between ordered classes, which follow the slopes."""
    return range(len(fit.layout.names) - 1, len(fit.names)) if fit.link.is_ordered else range(0)


def outcome_notes(fit: Fit) -> list[str]:
    """Say which labels the coefficients compare, if the response has any."""
    if not (outcomes := fit.spec.outcomes):
        return []
    if len(outcomes) == 2:
        compared = f"{outcomes[1]}, against {outcomes[0]}"
    elif fit.link.is_ordered:
        compared = f"a higher class, against a lower, from {outcomes[0]} up to {outcomes[-1]}"
    else:
        compared = f"each class, against {outcomes[0]}"
    return [f"The model is of the chance of {compared}."]


def outcome_suffix(fit: Fit) -> str:
    """Say the same in a word or two, to follow the name of the response."""
    outcomes = fit.spec.outcomes
    if len(outcomes) <= 2:
        return f" = {outcomes[1]}" if outcomes else ""
    return f", towards {outcomes[-1]}" if fit.link.is_ordered else f", against {outcomes[0]}"
