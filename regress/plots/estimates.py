"""Coefficients with their intervals."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from regress.design.layout import TermColumns
from regress.estimators.fit import Fit
from regress.inference.coefficients import chosen_coefficients, intervals
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.plots.canvas import (
    GUIDE,
    Axes,
    Fitted,
    describe,
    mark_infinite,
    name_rows,
    name_ticks,
    panels,
    record_of,
    refuse_too_many,
)

_MOST_PERIODS = 24  # with more, time is an ordinary axis


def coefficients(
    fit: Fitted,
    parm: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    method: Literal["profile", "wald"] | None = None,
    vcov: CovarianceKind = None,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw the coefficients with their confidence intervals. In R: ``fixest::coefplot``.

    Parameters
    ----------
    fit
        The model.
    parm
        Names of coefficients or of terms. By default, all but the intercept. A term such as
        ``"i(...)"`` is drawn as an event study, as by ``fixest::iplot``: its levels go across,
        with the reference at zero.
    level, method
        As in ``confint``.
    vcov
        The covariance to use. By default, the model's own.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    means, terms
    """
    record = record_of(fit)
    names = record.names
    skipped = int(record.layout.intercept and len(names) > 1)
    at, chosen = chosen_coefficients(record, range(skipped, len(names)) if parm is None else parm)
    refuse_too_many(len(chosen), "Choose some with parm=.")
    ends = intervals(covariance_of(record, vcov), at, level, method)
    values = record.coefficients[at]
    (axes,) = panels(ax, 1)
    heading = f"Estimate and {100 * level:g}% interval"
    if parm is not None and (term := _event_term(record, at)):
        _event_study(axes, record, term, values, _within_reach(ends, values))
        describe(axes, term.parts[0].label, heading)
        return axes
    places = np.arange(len(values), dtype=float)
    axes.plot(values, places, "o", color="C0", markersize=5)
    axes.axvline(0, **GUIDE)
    axes.hlines(places, *_within_reach(ends, values).T, color="C0")
    mark_infinite(axes, places, values, "C0", across=True)
    name_rows(axes, chosen)
    describe(axes, heading, "")
    return axes


def _event_term(fit: Fit, at: object) -> TermColumns | None:
    """Return the ``i()`` term whose coefficients are these, if there is one."""
    for term in fit.layout.terms:
        variable = fit.spec.variables[term.term[0]]
        is_event = len(term.term) == 1 and variable.contrast and not variable.spans_constant
        if is_event and term.columns.tolist() == at:
            return term
    return None


def _event_study(axes: Axes, fit: Fit, term: TermColumns, values: Any, ends: Any) -> None:
    variable, coding = fit.spec.variables[term.term[0]], term.parts[0].coding
    assert coding is not None
    times = np.asarray(pd.to_numeric(list(variable.levels), errors="coerce"), float)
    is_time = np.isfinite(times).all()
    places = times if is_time else np.arange(len(times), dtype=float)
    shown, omitted = places[coding.picked], np.delete(places, np.asarray(coding.picked))
    # A code far outside the periods, such as -1000, stands for units that are never treated.
    reach = max(np.ptp(shown), 1) if len(shown) > 1 else np.inf
    omitted = omitted[np.abs(omitted[:, None] - shown).min(axis=1, initial=np.inf) <= reach]
    axes.axhline(0, **GUIDE)
    axes.vlines(shown, *ends.T, color="C0")
    axes.plot(shown, values, "o", color="C0", markersize=5)
    axes.plot(omitted, 0 * omitted, "o", color="C0", markerfacecolor="white", markersize=5)
    for place in omitted:
        axes.axvline(place, **GUIDE)
    mark_infinite(axes, shown, values, "C0")
    periods = np.union1d(shown, omitted)
    if not is_time:
        name_ticks(axes, variable.names)
    elif np.ptp(periods) <= _MOST_PERIODS * np.diff(periods).min(initial=np.inf):
        names = [variable.names[i] for i in np.flatnonzero(np.isin(places, periods))]
        crowded = len(names) * max(map(len, names)) > 50
        axes.set_xticks(places[np.isin(places, periods)], names, rotation=90 * crowded)
    else:
        axes.locator_params("x", integer=True, nbins=12)
        axes.ticklabel_format(axis="x", useOffset=False)


def _within_reach(ends: Any, values: Any) -> Any:
    """End an unbounded interval a little beyond everything else."""
    finite = np.concatenate([[0], ends[np.isfinite(ends)], values[np.isfinite(values)]])
    return np.clip(ends, finite.min() - np.ptp(finite) / 4, finite.max() + np.ptp(finite) / 4)
