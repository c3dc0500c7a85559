"""What every fitting function does first: read the formula, the data and the options."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from regress.design.build import Data, as_data
from regress.design.memory import Scope, layered
from regress.design.request import with_options
from regress.design.spec import Request
from regress.errors import RegressError
from regress.formula.foreign import formula_text
from regress.formula.terms import read_terms


def scope_of(env: Scope | None) -> Scope:
    """Return `env`, or else the names visible to whoever called the public function."""
    if env is None:
        caller = sys._getframe(2)
        return layered(caller.f_locals, caller.f_globals)
    if not isinstance(env, Mapping):
        raise RegressError(
            f"env must be a dict of constants and functions, not a {type(env).__name__}."
        )
    return env


def _plain_request(formula: str, columns: Sequence[str]) -> Request:
    return Request(read_terms(formula, columns))


def read_request(
    formula: object,
    data: object,
    options: Mapping[str, Any],
    read: Callable[[str, Sequence[str]], Request] = _plain_request,
) -> tuple[Request, Data]:
    """Return the request that a call makes, and a snapshot of its data."""
    text, snapshot = formula_text(formula), as_data(data)
    return with_options(read(text, snapshot.names), snapshot, options), snapshot
