"""An event study: the coefficients of an ``i()`` term, with time across."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.layout import TermColumns
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.linalg.arrays import Bools, Floats
from regress.options import finite_numbers
from regress.plots.canvas import Axes, name_ticks

_MOST_PERIODS = 24  # with more, time is an ordinary axis


class Periods(NamedTuple):
    """The levels of one model's term that are drawn."""

    at: list[int]  # the positions of their coefficients
    estimated: list[str]
    references: list[str]


def event_term(fit: Fit, at: Sequence[int]) -> TermColumns | None:
    """Return the ``i()`` term that has all these coefficients, if there is one."""
    for term in fit.layout.terms:
        variable = fit.spec.variables[term.term[0]]
        is_event = len(term.term) == 1 and variable.contrast and not variable.spans_constant
        own = fit.parameters.of_columns(term.columns)
        if (
            is_event
            and not term.smooth
            and len(own) == len(term.columns)
            and np.isin(at, own).all()
        ):
            return term
    return None


def periods_of(fit: Fit, term: TermColumns, at: Sequence[int], window: object) -> Periods:
    """Return the periods of some coefficients within a window. The reference always stays."""
    variable, coding = fit.spec.variables[term.term[0]], term.parts[0].coding
    assert coding is not None
    assert variable.contrast is not None
    levels = np.array(variable.levels)
    times, picked = _times(levels.tolist()), np.arange(len(levels))[coding.picked]
    omitted = np.delete(np.arange(len(levels)), picked)
    own = fit.parameters.of_columns(term.columns)
    if variable.contrast.column_names:  # a level that is not kept is no reference
        omitted = omitted[np.isin(levels[omitted], variable.contrast.row_names)]
    if times is not None and len(picked) > 1:
        # A code far outside the periods, such as -1000, stands for units that are never treated.
        gaps = np.abs(times[omitted, None] - times[picked]).min(axis=1)
        omitted = omitted[gaps <= max(np.ptp(times[picked]), 1)]
    shown = np.isin(own, at) & within(window, term, levels[picked].tolist())
    return Periods(own[shown].tolist(), levels[picked[shown]].tolist(), levels[omitted].tolist())


def within(window: object, term: TermColumns, periods: Sequence[str]) -> Bools:
    """Mark the periods that lie in a window, if there is one."""
    if window is None:
        return np.ones(len(periods), bool)
    ends, times = finite_numbers("window", window), _times(periods)
    if times is None or len(ends) != 2:
        raise RegressError("window is the first and the last of periods that are numbers.")
    if not (shown := (ends[0] <= times) & (times <= ends[1])).any():
        raise RegressError(f"{term.label} has no period from {ends[0]:g} to {ends[1]:g}.")
    return shown


def places_of(levels: Sequence[str]) -> dict[str, float]:
    """Return where each level goes: at its time, or else in turn."""
    times = _times(levels)
    return dict(
        zip(levels, map(float, range(len(levels)) if times is None else times), strict=True)
    )


def name_periods(axes: Axes, places: dict[str, float]) -> None:
    """Put the periods on the horizontal axis."""
    names = sorted(places, key=places.__getitem__)
    if (times := _times(names)) is None:
        name_ticks(axes, names)
    elif np.ptp(times) <= _MOST_PERIODS * (step := np.diff(times).min(initial=np.inf)):
        crowded = (np.ptp(times) / step + 1) * (max(map(len, names)) + 0.5) > 60
        axes.set_xticks(times, names, rotation=90 * crowded)
    else:
        axes.locator_params("x", integer=True, nbins=10)
        axes.ticklabel_format(axis="x", useOffset=False)


def _times(levels: Sequence[Any]) -> Floats | None:
    times = np.asarray(pd.to_numeric(list(levels), errors="coerce"), float)
    return times if np.isfinite(times).all() else None
