"""``s()``, ``te()`` and ``ti()``: what a formula asks of a smooth, before any rows are chosen.

Their `by` is accepted but not read: it is a variable of its own, by which the layout multiplies.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regress.data.column import Column, Value
from regress.errors import FormulaError, listing
from regress.limits import MAX_COLUMNS
from regress.linalg.arrays import Floats
from regress.transforms.functions.arguments import (
    column_of,
    constants,
    count,
    number,
    switch,
)
from regress.transforms.smooths.basis import Basis
from regress.transforms.smooths.thin_plate import null_size
from regress.transforms.statistics import Learn, Statistic

# A smooth is learned from the rows that the model uses, so evaluation only looks it up.
SMOOTH = Statistic("smooth", tuple, None, is_deferred=True)

LEAST_SIZES = {"tp": 3, "cr": 3, "ps": 4, "cc": 4}
MOST_SIZE = 1_000
_ROUGH_FUNCTIONS = 8, 27, 100  # mgcv's defaults, by the number of variables
_MARGIN_SIZE = 5
_SIZE_PER_DF = 4  # with so many functions, the fit is all but that of a knot at every value
_SHRINKING = "For smooths that can shrink to nothing, pass select=True."
_INSTEAD = {
    "ts": _SHRINKING,
    "cs": _SHRINKING,
    "fs": "For a curve in each group, write g + s(x, by = g).",
    "re": 'A random effect is written out, as in s(g, bs = "re").',
}


@dataclass(frozen=True)
class Recipe:
    """The options of a smooth, with an entry for each margin. It stands in for the basis."""

    function: str
    bases: tuple[str, ...]
    sizes: tuple[int, ...]
    is_sized: bool  # whether the formula gave k
    fixed: tuple[bool, ...]
    df: float | None = None

    def __call__(self, values: Floats) -> Floats:
        raise FormulaError("a smooth must be a term by itself, in the formula of rg.gam().")


def s(
    learn: Learn,
    *x: Value,
    k: Value = None,
    bs: Value = "tp",
    by: Value = None,
    fx: Value = False,
    df: Value = None,
) -> Column:
    """Return a smooth of one variable, or of several in the same units; or a random effect."""
    if len(x) == 2 and isinstance(x[1], float):
        raise FormulaError(
            f"a smooth of rg.gam() takes only variables by position. Write s(x, df = {x[1]:g}) to "
            "fix the degrees of freedom, or s(x) to let the data choose."
        )
    if bs == "re" and x:
        if k is not None or df is not None or switch(fx, "fx"):
            raise FormulaError("a random effect takes no k, fx or df.")
        return column_of(x[0])
    inputs, (basis,) = _inputs(x), _bases(bs, 1)
    if len(x) > 1 and (basis != "tp" or len(x) > len(_ROUGH_FUNCTIONS)):
        raise FormulaError("only a thin plate takes several variables, and at most 3. Use te().")
    size = null_size(len(x)) + _ROUGH_FUNCTIONS[len(x) - 1]
    wanted, fixed = None if df is None else number(df, "df"), switch(fx, "fx")
    if wanted is not None:
        if fixed:
            raise FormulaError("give df or fx, not both: with fx, k - 1 is the df.")
        size = max(size, math.ceil(min(_SIZE_PER_DF * wanted, MOST_SIZE)))
    least = max(LEAST_SIZES[basis], null_size(len(x)) + 1)
    size = size if _is_default(k) else count(k, "k", least, MOST_SIZE)
    recipe = Recipe("s", (basis,), (size,), not _is_default(k), (fixed,), wanted)
    return _column(learn, inputs, recipe)


def _tensor(
    function: str, learn: Learn, x: tuple[Value, ...], k: Value, bs: Value, fx: Value
) -> Column:
    """Return a tensor product, which has a smoothness for each variable."""
    inputs, bases = _inputs(x), _bases(bs, len(x))
    given = _each(float(_MARGIN_SIZE) if _is_default(k) else k, "k", len(x))
    sizes = [count(n, "k", LEAST_SIZES[b], MOST_SIZE) for n, b in zip(given, bases, strict=True)]
    if math.prod(sizes) > min(MAX_COLUMNS, 3 * MOST_SIZE):
        raise FormulaError(f"{math.prod(sizes):,} columns are too many. Give a smaller k.")
    fixed = tuple(switch(each, "fx") for each in _each(fx, "fx", len(x)))
    return _column(learn, inputs, Recipe(function, bases, tuple(sizes), not _is_default(k), fixed))


def te(
    learn: Learn, *x: Value, k: Value = None, bs: Value = "cr", by: Value = None, fx: Value = False
) -> Column:
    """Return a smooth of several variables in any units (Wood 2006)."""
    return _tensor("te", learn, x, k, bs, fx)


def ti(
    learn: Learn, *x: Value, k: Value = None, bs: Value = "cr", by: Value = None, fx: Value = False
) -> Column:
    """Return the same without the smooths of fewer variables: their interaction alone."""
    return _tensor("ti", learn, x, k, bs, fx)


def smooth_column(inputs: Floats, state: Mapping[str, Any]) -> Column:
    """Return the column of a smooth that has been learned."""
    suffixes = [f".{i + 1}" for i in range(state["penalties"].shape[1])]
    return Column("number", inputs, suffixes=suffixes, basis=Basis.restore(state), lazy=True)


def _column(learn: Learn, inputs: Floats, recipe: Recipe) -> Column:
    if (state := learn(SMOOTH)) is not None:
        return smooth_column(inputs, state)
    return Column("number", inputs, suffixes=("", ""), basis=recipe)


def _inputs(x: tuple[Value, ...]) -> Floats:
    if not x:
        raise FormulaError("a variable is needed, as in s(x).")
    columns = list(map(column_of, x))
    if any(column.is_coded for column in columns):
        raise FormulaError(
            "a smooth needs numbers, not labels. For a curve in each group, write "
            'g + s(x, by = g); for a random effect, s(g, bs = "re").'
        )
    numbers = [column.numbers() for column in columns]
    return numbers[0][None] if len(x) == 1 else np.array(numbers)


def _bases(bs: Value, margins: int) -> tuple[str, ...]:
    names = tuple(map(str, _each(bs, "bs", margins)))
    for name in names:
        if name not in LEAST_SIZES:
            known = listing([*LEAST_SIZES, "re"])
            raise FormulaError(f"bs must be one of {known}. {_INSTEAD.get(name, '')}".strip())
    return names


def _each(value: Value, name: str, margins: int) -> tuple[Any, ...]:
    items = constants(value, name)
    if len(items) not in (1, margins):
        raise FormulaError(
            f"{name} must have one value{', or one for each variable' * (margins > 1)}."
        )
    return items * (margins // len(items))


def _is_default(k: Value) -> bool:
    """mgcv spells its default as -1 or NA."""
    return k is None or (isinstance(k, float) and (k == -1 or math.isnan(k)))
