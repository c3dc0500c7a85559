"""Match and check the arguments of built-in functions."""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from regress.data.column import Column, Scalar, Value
from regress.errors import DataError, FormulaError, listing
from regress.limits import MAX_COLUMNS
from regress.linalg.arrays import Floats
from regress.transforms.statistics import Learn

_signature = cache(inspect.signature)


def invoke(
    function: Callable[..., Value], learn: Learn, values: Sequence[Value], keywords: Sequence[str]
) -> Value:
    """Call a built-in as R would: named arguments first, then the others in the places left.

    A name may be a unique prefix, and R's ``na.rm`` is Python's ``na_rm``.
    """
    parameters = _signature(function).parameters
    if "tags" in parameters:  # its keywords are labels of the user's choice
        return function(*values, tags=keywords)
    names = [
        name for name, p in parameters.items() if p.kind != p.VAR_POSITIONAL and name != "learn"
    ]
    bound: dict[str, Any] = {"learn": learn} if "learn" in parameters else {}
    for keyword, value in zip(keywords, values, strict=True):
        if keyword:
            bound[_parameter(keyword, [name for name in names if name not in bound])] = value
    unnamed = [value for keyword, value in zip(keywords, values, strict=True) if not keyword]
    leading: list[Any] = []
    for name, parameter in parameters.items():
        if parameter.kind == parameter.VAR_POSITIONAL:
            leading, unnamed = leading + unnamed, []
        elif parameter.kind == parameter.KEYWORD_ONLY:
            break
        elif name in bound or unnamed:
            leading.append(bound.pop(name) if name in bound else unnamed.pop(0))
        elif parameter.default is parameter.empty:
            raise FormulaError(f"the argument {name!r} is missing.")
        else:
            leading.append(parameter.default)
    if unnamed:
        raise FormulaError("there are too many arguments.")
    return function(*leading, **bound)


def _parameter(keyword: str, free: list[str]) -> str:
    spelled = keyword.replace(".", "_").lower()
    matches = [spelled] if spelled in free else [name for name in free if name.startswith(spelled)]
    if len(matches) != 1:
        offered = listing([name.replace("_", ".") for name in free]) or "no more"
        raise FormulaError(f"{keyword!r} is not an argument here. The function takes {offered}.")
    return matches[0]


def column_of(value: Value) -> Column:
    """Return an argument that must be a column."""
    if not isinstance(value, Column):
        raise FormulaError("a column of the data is needed here, not a constant.")
    if len(value.suffixes) > 1:
        raise FormulaError("one column is needed here, not several.")
    return value


def column_numbers(value: Value) -> Floats:
    """Return the numbers of a column, which may be missing but not infinite."""
    numbers = column_of(value).numbers()
    if np.isinf(numbers).any():
        raise DataError(f"the value at position {np.isinf(numbers).argmax()} is infinite.")
    return numbers


def constants(value: Value, name: str) -> tuple[Scalar, ...]:
    """Return an argument that must be one or more constants."""
    if isinstance(value, float | int | str):
        return (value,)
    if not isinstance(value, tuple):
        raise FormulaError(f"{name} must be a constant or a list such as c(1, 2).")
    return value


def numbers(value: Value, name: str, infinite: bool = False) -> Floats:
    """Return an argument that must be one or more constant numbers."""
    items = constants(value, name)
    if any(isinstance(x, str) or math.isnan(x) or math.isinf(x) > infinite for x in items):
        raise FormulaError(f"{name} must be {'' if infinite else 'finite '}numbers.")
    return np.array(items, dtype=float)


def number(value: Value, name: str) -> float:
    """Return an argument that must be one finite number."""
    if len(items := numbers(value, name)) != 1:
        raise FormulaError(f"{name} must be one number.")
    return float(items[0])


def count(value: Value, name: str, least: int = 1, most: int = MAX_COLUMNS) -> int:
    """Return an argument that must be a whole number within bounds."""
    size = number(value, name)
    if not (size.is_integer() and least <= size <= most):
        raise FormulaError(f"{name} must be a whole number from {least} to {most:,}.")
    return int(size)


def text(value: Value, name: str) -> str:
    """Return an argument that must be one string."""
    if not isinstance(value, str):
        raise FormulaError(f"{name} must be text in quotes.")
    return value


def switch(value: Value, name: str) -> bool:
    """Return an argument that must be TRUE or FALSE."""
    if not isinstance(value, bool | float) or value not in (0, 1):
        raise FormulaError(f"{name} must be TRUE or FALSE.")
    return bool(value)
