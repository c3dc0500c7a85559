"""Several models side by side."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from regress.errors import RegressError
from regress.numerals import format_number
from regress.options import instance
from regress.report.latex import joined
from regress.report.sections import Sheet

STATISTICS = {
    "nobs": "Observations", "r_squared": "R-squared", "adj_r_squared": "Adj. R-squared",
    "within_r_squared": "Within R-squared", "sigma": "Residual std. error",
    "statistic": "F-statistic", "first_stage_f": "F of excluded instruments",
    "p_value": "p-value of F", "df": "Model DF", "df_residual": "Residual DF", "df_null": "Null DF",
    "deviance": "Deviance", "null_deviance": "Null deviance", "log_lik": "Log-likelihood",
    "aic": "AIC", "bic": "BIC", "n_clusters": "Clusters", "mean_y": "Mean of response",
    "pseudo_r_squared": "Pseudo R-squared", "hansen_j": "Hansen's J", "hansen_p": "p-value of J",
    "wu_hausman_p": "p-value of Wu-Hausman", "effective_f": "Effective F",
    "reml_criterion": "REML criterion", "icc": "ICC",
}  # fmt: skip
OF_LIKELIHOOD = ("log_lik", "aic", "bic", "reml_criterion")
_COUNTS = ("nobs", "df", "df_residual", "df_null", "edf")
_MOST_EXTRA = 6  # digits for a narrow interval: ends that are nearer differ only by rounding


class Estimate(NamedTuple):
    """What is shown of one coefficient of one model."""

    value: float
    spread: Sequence[float]  # its standard error, or the two ends of its interval
    p_value: float
    null: float = 0.0  # the value of no effect: one, for a ratio
    note: str = ""  # what sets it apart from the rest of its column


class Reference(NamedTuple):
    """The level from which a factor's others are measured."""

    null: float


class Style(NamedTuple):
    """How to write the numbers."""

    decimals: int | None  # None for four significant digits
    stars: Mapping[str, float]  # from the strictest

    def number(self, value: float) -> str:
        """Write any number."""
        if self.decimals is not None and math.isfinite(value):
            return f"{value:z.{self.decimals}f}"
        text, padded = format_number(value, 4), f"{value:#.4g}".rstrip(".")
        # R drops final zeros, so -1.200 would look less exact than the -1.224 beside it.
        return padded if padded.startswith(text) and value % 1 else text

    def finer(self, value: float, more: int) -> str:
        """Write a number with `more` digits than usual."""
        if not (more and math.isfinite(value)):
            return self.number(value)
        if self.decimals is None:
            return format_number(value, 4 + more)
        return f"{value:z.{self.decimals + more}f}"

    def apart_from(self, value: float, null: float, more: int) -> str:
        """Write a number, with any further digits that it takes to tell it from `null`."""
        text = self.finer(value, more)
        while math.isfinite(value) and value != null and float(text) == null and more < 17:
            text = self.finer(value, more := more + 1)
        return text

    def digits_between(self, ends: Sequence[float]) -> int:
        """Return how many more digits it takes for the ends of an interval to read differently."""
        tried = range(_MOST_EXTRA + 1)
        return next((n for n in tried if len({self.finer(x, n) for x in ends}) == len(ends)), 0)

    def estimate(self, estimate: Estimate | Reference | None) -> tuple[str, str]:
        """Write an estimate with its stars, and what goes below it."""
        if estimate is None:
            return "", ""
        if isinstance(estimate, Reference):
            return f"{estimate.null:g} (ref.)", ""
        value, spread, p_value, null, _ = estimate
        more = self.digits_between(spread) if len(spread) > 1 else 0
        mark = next((mark for mark, bound in self.stars.items() if p_value < bound), "")
        if math.isnan(value) or not spread:
            below = ""
        elif len(spread) == 1:
            below = f"({self.number(spread[0])})"
        else:
            below = f"[{', '.join(self.apart_from(end, null, more) for end in spread)}]"
        return self.finer(value, more) + mark, below

    def statistic(self, name: str, value: float | tuple[int, ...]) -> str:
        """Write a figure of a fit, or some counts."""
        if isinstance(value, tuple):
            return " / ".join(map(str, value))
        if math.isnan(value):
            return ""
        if (name in _COUNTS and value % 1 == 0) or (name in OF_LIKELIHOOD and math.isfinite(value)):
            return f"{value:.{int(name in OF_LIKELIHOOD)}f}"
        return self.number(value)

    def legend(self, brackets: str) -> str:
        """Say what the brackets and the stars mean."""
        marks = ", ".join(f"{mark} p < {bound:g}" for mark, bound in self.stars.items())
        return f"{brackets} in brackets. {marks}".strip()


class Labels:
    """The user's names for rows, found whatever their spacing or the order of an interaction."""

    def __init__(self, labels: object) -> None:
        described = 'a dict such as {"wt": "Weight"}'
        given = instance("labels", {} if labels is None else labels, dict, described)
        self._given = {
            self._key(str(name)): instance("a label", label, str, "text")
            for name, label in given.items()
        }
        self._of_columns = {str(name).strip("`"): label for name, label in given.items()}

    def of(self, name: str) -> str:
        """Return the label of any name. An effect such as "g: b-a" takes that of its predictor."""
        predictor, _, contrast = name.partition(": ")
        if (label := self._find(name)) is not None:
            return label
        if contrast and (label := self._find(predictor)) is not None:
            return joined(" ", [label, contrast])
        return name

    def of_coefficient(self, pieces: Sequence[tuple[str, str]]) -> str:
        """Return a coefficient's own label, or else one made from those of its variables."""
        names = [label + suffix for label, suffix in pieces]
        if self._key(name := ":".join(names)) in self._given:
            return self.of(name)
        if not pieces[0][0] and len(pieces) > 1:  # a class, and a coefficient of its equation
            parts = [self.of(names[0]), self.of_coefficient(pieces[1:])]
            return name if ":".join(parts) == name else joined(": ", parts)
        renamed = [
            joined(" ", [self.of(label), suffix])
            if suffix and self.of(label) != label and self._key(label + suffix) not in self._given
            else self.of(label + suffix)
            for label, suffix in pieces
        ]  # fmt: skip
        return name if renamed == names else joined(" × ", renamed)

    def _find(self, name: str) -> str | None:
        """A column is named with or without its backticks."""
        return self._given.get(self._key(name), self._of_columns.get(name.strip("`")))

    @staticmethod
    def _key(name: str) -> tuple[str, ...]:
        return tuple(sorted(name.replace(" ", "").replace("**", "^").split(":")))


def headed(models: Any, names: object) -> tuple[list[Any], list[str]]:
    """Read one model, a list of them or a dict by name. Return them, and a heading for each."""
    if isinstance(models, Mapping):
        keys = [key if isinstance(key, str) else str(key) for key in models]
        models, names = [*models.values()], keys if names is None else names
    each = list(models) if isinstance(models, list | tuple) else [models]
    if not each:
        raise RegressError("this needs at least one model.")
    if names is None:
        return each, [f"({i + 1})" for i in range(len(each))]
    if not (isinstance(names, list | tuple) and len(names) == len(each)):
        raise RegressError(f"names must be a list with a name for each of the {len(each)} models.")
    return each, [instance("each name", name, str, "text") for name in names]


def for_each(option: str, value: Any, count: int) -> Sequence[Any]:
    """Read one value for all models, or a list with one for each. A list of rows is a matrix."""
    if not isinstance(value, list | tuple) or (value and all(np.ndim(each) == 1 for each in value)):
        return [value] * count
    if len(value) != count:
        raise RegressError(
            f"{option} must be one value, or a list with one for each of the {count} models."
        )
    return value


def statistic_title(name: str) -> str:
    """Return the label of any figure's row."""
    words = name.replace("r_squared", "R-squared").replace("_", " ")
    return STATISTICS.get(name, words[0].upper() + words[1:])


def comparison_sheet(
    names: Sequence[str],
    above: Sequence[tuple[str, Sequence[str]]],
    estimates: Sequence[tuple[str, Sequence[Estimate | Reference | None]]],
    below: Sequence[tuple[str, Sequence[str]]],
    style: Style,
) -> Sheet:
    """Put each estimate over its spread, between some rows that are already written."""
    rows = list(above)
    for label, each in estimates:
        first, second = zip(*map(style.estimate, each), strict=True)
        bare = all(not isinstance(cell, Estimate) or not cell.spread for cell in each)
        rows += [(label, first)] if bare else [(label, first), ("", second)]
    if not (rows or below):
        raise RegressError("there is nothing to compare: the table would have no rows.")
    labels, cells = zip(*rows, *below, strict=True)
    columns = list(zip(*cells, strict=True))
    return Sheet(labels, names, columns, rules=[len(above), len(rows)], marks=list(style.stars))


def cell_notes(
    estimates: Sequence[tuple[object, Sequence[Estimate | Reference | None]]],
) -> list[str]:
    """Return each note that some estimate has, once."""
    notes = (cell.note for _, each in estimates for cell in each if isinstance(cell, Estimate))
    return [*filter(None, dict.fromkeys(notes))]


def by_model(names: Sequence[str], texts: Sequence[str]) -> str:
    """Say one thing of all the models, or else each thing with the models that it is true of."""
    if len(distinct := dict.fromkeys(texts)) == 1:
        return texts[0]
    owners = {
        text: [n for n, own in zip(names, texts, strict=True) if own == text] for text in distinct
    }
    return joined("; ", (joined(" in ", [text, joined(", ", own)]) for text, own in owners.items()))
