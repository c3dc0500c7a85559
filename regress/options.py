"""Checks of option values, made once, by the public call."""

from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from regress.errors import RegressError, listing, shorten, suggestion

T = TypeVar("T")


def one_of(
    name: str, value: T, choices: Collection[object], cures: Mapping[str, str] | None = None
) -> T:
    """Return `value` if it is among `choices`. `cures` are for words that other tools use."""
    if (value is None or isinstance(value, str | Integral)) and value in choices:
        return value
    hint = suggestion(value, map(str, choices)) if isinstance(value, str) else ""
    if cure := next((c for word, c in (cures or {}).items() if word in str(value).lower()), ""):
        hint = f" {cure}"
    raise RegressError(f"{_must(name, f'one of {listing(list(choices), 20)}', value)}{hint}")


def probability(name: str, value: object) -> float:
    """Return `value` if it lies strictly between 0 and 1."""
    if isinstance(value, Real) and 0 < float(value) < 1:
        return float(value)
    raise RegressError(_must(name, "a number between 0 and 1", value))


def whole_number(name: str, value: object, least: int = 0, most: int | None = None) -> int:
    """Return `value` if it is an integer from `least` to `most`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise RegressError(_must(name, f"a whole number {bounds}", value))


def finite_numbers(name: str, value: Any) -> NDArray[np.float64]:
    """Return a copy of `value` if it is one finite number, or a flat list of them."""
    try:
        numbers = np.array(value, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if numbers.ndim == 1 and np.isfinite(numbers).all():
        return numbers
    raise RegressError(_must(name, "a list of finite numbers", value))


def flag(name: str, value: object) -> bool:
    """Return `value` if it is True or False."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise RegressError(_must(name, "True or False", value))


def instance(name: str, value: object, kind: type[T], described: str) -> T:
    """Return `value` if it is a `kind`, which the message calls `described`."""
    if isinstance(value, kind):
        return value
    raise RegressError(f"{name} must be {described}, not a value of type {type(value).__name__}.")


def generator(seed: object) -> "np.random.Generator":
    """Return the random generator that a ``seed=`` option stands for."""
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole_number("seed", seed))


def _must(name: str, rule: str, value: object) -> str:
    return f"{name} must be {rule}, not {shorten(repr(value))}."
