"""Several models side by side."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from regress.numerals import format_number
from regress.report.latex import joined
from regress.report.sections import Sheet

STATISTICS = {
    "nobs": "Observations", "r_squared": "R-squared", "adj_r_squared": "Adj. R-squared",
    "within_r_squared": "Within R-squared", "sigma": "Residual std. error",
    "statistic": "F-statistic", "first_stage_f": "F of excluded instruments",
    "p_value": "p-value of F", "df": "Model DF", "df_residual": "Residual DF", "df_null": "Null DF",
    "deviance": "Deviance", "null_deviance": "Null deviance", "log_lik": "Log-likelihood",
    "aic": "AIC", "bic": "BIC",
}  # fmt: skip
OF_LIKELIHOOD = ("log_lik", "aic", "bic")
_COUNTS = ("nobs", "df", "df_residual", "df_null")


class Estimate(NamedTuple):
    """What is shown of one coefficient of one model."""

    value: float
    spread: Sequence[float]  # its standard error, or the two ends of its interval
    p_value: float


class Style(NamedTuple):
    """How to write the numbers."""

    decimals: int | None  # None for four significant digits
    stars: Mapping[str, float]  # from the strictest

    def number(self, value: float) -> str:
        """Write any number."""
        if self.decimals is None or not math.isfinite(value):
            return format_number(value, 4)
        return f"{value:z.{self.decimals}f}"

    def estimate(self, estimate: Estimate | None) -> tuple[str, str]:
        """Write an estimate with its stars, and what goes below it."""
        if estimate is None:
            return "", ""
        mark = next((mark for mark, bound in self.stars.items() if estimate.p_value < bound), "")
        spread = ", ".join(map(self.number, estimate.spread))
        below = f"[{spread}]" if len(estimate.spread) > 1 else f"({spread})"
        return self.number(estimate.value) + mark, "" if math.isnan(estimate.value) else below

    def statistic(self, name: str, value: float) -> str:
        """Write one of `STATISTICS`."""
        if math.isnan(value):
            return ""
        if name in _COUNTS or (name in OF_LIKELIHOOD and math.isfinite(value)):
            return f"{value:.{int(name in OF_LIKELIHOOD)}f}"
        return self.number(value)

    def legend(self, level: float | None) -> str:
        """Say what the brackets and the stars mean."""
        brackets = "Standard errors" if level is None else f"{100 * level:g}% confidence intervals"
        marks = ", ".join(f"{mark} p < {bound:g}" for mark, bound in self.stars.items())
        return f"{brackets} in brackets. {marks}".strip()


class Labels:
    """The user's names for rows, found whatever their spacing or the order of an interaction."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = {self._key(name): label for name, label in given.items()}

    def of(self, name: str) -> str:
        """Return the label of any name."""
        return self._given.get(self._key(name), name)

    def of_coefficient(self, pieces: Sequence[tuple[str, str]]) -> str:
        """Return a coefficient's own label, or else one made from those of its variables."""
        names = [label + suffix for label, suffix in pieces]
        if self._key(name := ":".join(names)) in self._given:
            return self.of(name)
        renamed = [
            joined(" ", [self.of(label), suffix])
            if self.of(label) != label and self._key(label + suffix) not in self._given
            else self.of(label + suffix)
            for label, suffix in pieces
        ]  # fmt: skip
        return name if renamed == names else joined(" × ", renamed)

    @staticmethod
    def _key(name: str) -> tuple[str, ...]:
        return tuple(sorted(name.replace(" ", "").replace("**", "^").split(":")))


def comparison_sheet(
    names: Sequence[str],
    above: Sequence[tuple[str, Sequence[str]]],
    estimates: Sequence[tuple[str, Sequence[Estimate | None]]],
    below: Sequence[tuple[str, Sequence[str]]],
    style: Style,
) -> Sheet:
    """Put each estimate over its spread, between some rows that are already written."""
    rows = list(above)
    for label, each in estimates:
        first, second = zip(*map(style.estimate, each), strict=True)
        rows += [(label, first), ("", second)]
    labels, cells = zip(*rows, *below, strict=True)
    columns = list(zip(*cells, strict=True))
    return Sheet(labels, names, columns, rules=[len(above), len(rows)], marks=list(style.stars))


def by_model(names: Sequence[str], texts: Sequence[str]) -> str:
    """Say one thing of all the models, or else each thing with the models that it is true of."""
    if len(distinct := dict.fromkeys(texts)) == 1:
        return texts[0]
    owners = {
        text: [n for n, own in zip(names, texts, strict=True) if own == text] for text in distinct
    }
    return joined("; ", (joined(" in ", [text, joined(", ", own)]) for text, own in owners.items()))
