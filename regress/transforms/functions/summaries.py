"""Functions of a whole column. Each keeps its training value for prediction."""

import math
from collections.abc import Mapping

from regress.data.column import Column, Value
from regress.errors import DataError, FormulaError, counted
from regress.transforms.functions.arguments import (
    column_numbers,
    column_of,
    number,
    numbers,
    switch,
)
from regress.transforms.statistics import MOMENTS, QUANTILES, Learn


def learned_moments(learn: Learn, x: Value, na_rm: Value) -> Mapping[str, float]:
    """Return the count, sum, mean, squares and extremes of a column or of some constants."""
    if isinstance(x, Column):
        moments = learn(MOMENTS, column_numbers(x))
    else:
        moments = MOMENTS.of(numbers(x, "x"))
    if not switch(na_rm, "na.rm") and moments["missing"]:
        raise DataError(
            f"the column has {counted(moments['missing'], 'missing value')}, so this would be "
            "missing in every row. Use R's function, with na.rm = TRUE."
        )
    return moments


def mean(learn: Learn, x: Value, *, na_rm: Value = False) -> Value:
    """Return the mean."""
    return learned_moments(learn, x, na_rm)["mean"]


def total(learn: Learn, x: Value, *, na_rm: Value = False) -> Value:
    """Return the sum."""
    return learned_moments(learn, x, na_rm)["sum"]


def var(learn: Learn, x: Value, *, na_rm: Value = False) -> float:
    """Return the sample variance."""
    moments = learned_moments(learn, x, na_rm)
    return moments["squares"] / (moments["count"] - 1) if moments["count"] > 1 else math.nan


def sd(learn: Learn, x: Value, na_rm: Value = False) -> Value:
    """Return the sample standard deviation."""
    return math.sqrt(var(learn, x, na_rm=na_rm))


def _extremes(learn: Learn, values: tuple[Value, ...], na_rm: Value, end: str) -> list[float]:
    if sum(isinstance(value, Column) for value in values) > 1:
        raise FormulaError(f"{end}() takes one column. For the {end} in each row, use p{end}().")
    return [learned_moments(learn, value, na_rm)[end] for value in values]


def minimum(learn: Learn, x: Value, *others: Value, na_rm: Value = False) -> Value:
    """Return the least value."""
    return min(_extremes(learn, (x, *others), na_rm, "min"))


def maximum(learn: Learn, x: Value, *others: Value, na_rm: Value = False) -> Value:
    """Return the greatest value."""
    return max(_extremes(learn, (x, *others), na_rm, "max"))


def quantile(
    learn: Learn,
    x: Value,
    probs: Value = (0.0, 0.25, 0.5, 0.75, 1.0),
    na_rm: Value = False,
    names: Value = True,
) -> Value:
    """Return quantiles by R's default rule. `names` has no effect on a model."""
    switch(names, "names")
    probabilities = numbers(probs, "probs")
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise FormulaError("probs must lie from 0 to 1.")
    values = learn(QUANTILES, column_of(x).numbers(), probabilities)
    learned_moments(learn, x, na_rm)
    return values[0] if len(values) == 1 else tuple(values)


def median(learn: Learn, x: Value, na_rm: Value = False) -> Value:
    """Return the median."""
    return quantile(learn, x, 0.5, na_rm)


def scale(learn: Learn, x: Value, center: Value = True, scale: Value = True) -> Value:
    """Subtract the mean and divide by the standard deviation, or by the numbers given."""
    values = column_of(x).numbers()
    if center is True:
        center = mean(learn, x, na_rm=True)
    origin = number(center, "center")
    if scale is True:
        moments = learned_moments(learn, x, True)
        squares = moments["squares"] + moments["count"] * (moments["mean"] - origin) ** 2
        scale = math.sqrt(squares / max(moments["count"] - 1, 1))
    unit = 1.0 if scale is False else number(scale, "scale")
    if unit == 0:
        raise DataError("the column is constant, so it cannot be scaled.")
    return Column("number", (values - origin) / unit)
