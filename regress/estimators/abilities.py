"""What a kind of fit may claim that it can answer. It refuses all else."""

from collections.abc import Mapping
from typing import Literal

Ability = Literal[
    "errors", "mean errors", "prediction intervals", "likelihood", "variation", "least squares",
    "scores", "row order", "hat matrix", "influence", "submodels", "resampling", "projection",
]  # fmt: skip

# Each ability, as a refusal names it.
DESCRIBED: Mapping[Ability, str] = {
    "errors": "standard errors",
    "mean errors": "standard errors of a mean response",
    "prediction intervals": "normal errors of one variance",
    "likelihood": "likelihood",
    "variation": "sums of squares",
    "least squares": "least-squares residuals",
    "scores": "scores from which to make robust errors",
    "row order": "one series of rows",
    "hat matrix": "hat matrix",
    "projection": "least-squares projection by which to adjust its residuals",
    "influence": "measures of influence",
    "submodels": "fits of its submodels",
    "resampling": "refits to resampled rows",
}

_DUMMIES = "Write the factors before the bar, as in C(firm), if they have few enough levels."
LOST_BY_ABSORBING: Mapping[Ability, str] = {
    "hat matrix": f"it is not computed with absorbed effects. {_DUMMIES}",
    "mean errors": "it depends on the absorbed effects, which have errors only on average. Use "
    f"means(), average_predictions() or average_effects(), or differences. Or: {_DUMMIES}",
    "resampling": "rows drawn at random do not cover the absorbed levels. For standard errors, "
    f"use vcov=rg.cluster(...). Or: {_DUMMIES}",
    "row order": "it takes the rows as one series in time order, which a panel with absorbed "
    "effects is not. To allow for correlation over time within each unit, use "
    'vcov=rg.cluster("unit"), or pass by= and time=. For one series, write the factors as '
    "C(month).",
}
