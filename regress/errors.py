"""The errors and warnings that regress raises, and the phrases that their messages share."""

import difflib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_quiet = ContextVar("quiet", default=False)


class RegressError(ValueError):
    """Base of every error that regress raises for bad input."""


class FormulaError(RegressError):
    """A formula cannot be read, or names something that does not exist."""


class HierarchyError(FormulaError):
    """An interaction lacks one of its margins."""


class DataError(RegressError):
    """The data cannot be used as they stand."""


class RegressWarning(UserWarning):
    """Base of every warning that regress gives."""


class HierarchyWarning(RegressWarning):
    """The missing margins of an interaction were added to the model."""


def warn(message: str, category: type[RegressWarning] = RegressWarning) -> None:
    """Warn at the user's line, however deep in the package the cause was found."""
    if _quiet.get():
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("regress.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def quietly() -> Iterator[None]:
    """Give no warnings in this thread. Python's own filters are shared by all threads."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def listing(items: Sequence[object], most: int = 8) -> str:
    """Quote the first few items: ``'a', 'b' and 3 more``."""
    shown = ", ".join(shorten(repr(item)) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def shorten(text: str, most: int = 80) -> str:
    """Cut a user's text to a length that suits a message."""
    return text if len(text) <= most else f"{text[: most - 3]}..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return `` Did you mean 'x'?`` for the known name nearest to `name`, or nothing."""
    folded = {other.strip("\ufeff").strip().casefold(): other for other in known}
    near = difflib.get_close_matches(name[:200].strip().casefold(), folded, n=1, cutoff=0.7)
    near = near or [other for other in folded if len(name) > 2 and other.startswith(name)]
    return f" Did you mean {folded[near[0]]!r}?" if near else ""


def counted(number: int, noun: str) -> str:
    """Return ``1 row`` or ``2 rows``."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
