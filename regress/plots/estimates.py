"""Coefficients with their intervals: a forest plot, or an event study."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np

from regress.design.layout import TermColumns
from regress.errors import RegressError
from regress.estimators.fit import Fit
from regress.inference.coefficients import RatioScale, intervals
from regress.inference.covariance import CovarianceKind, covariance_of
from regress.inference.matching import Coefficient, match, with_baselines
from regress.inference.outcomes import outcome_suffix
from regress.inference.staggered import averages, reference_periods, staggered_terms
from regress.linalg.arrays import Floats
from regress.margins.ratios import ratio_scale
from regress.options import flag, probability
from regress.plots.canvas import (
    GUIDE,
    Axes,
    Fitted,
    annotate,
    describe,
    legend,
    log_axis,
    mark_infinite,
    name_rows,
    panels,
    record_of,
    refuse_too_many,
)
from regress.plots.events import event_term, name_periods, periods_of, places_of, within
from regress.report.comparison import Labels, by_model, for_each, headed
from regress.report.describe import response_name

_MOST_MODELS = 10  # colours
_MARKERS = "osD^vP<X>h"


class _Source(NamedTuple):
    """A model, and how its intervals are wanted."""

    fit: Fit
    vcov: CovarianceKind
    ratios: RatioScale | None
    level: float
    method: str | None

    def estimates(self, at: list[int]) -> tuple[Floats, Floats]:
        values, ends = self.fit.coefficients[at], np.full((len(at), 2), np.nan)
        if self.fit.can("errors"):
            ends = intervals(covariance_of(self.fit, self.vcov), at, self.level, self.method)
        unit = self.ratios.unit if self.ratios else 1
        return unit * values, unit * ends

    def series(self, at: list[int], places: Sequence[float], nulls: Sequence[float]) -> "_Series":
        return _Series(np.array(places, float), *self.estimates(at), np.array(nulls, float))


class _Timeline(NamedTuple):
    """One model's effects over time."""

    estimated: list[str]  # the periods
    values: Floats
    ends: Floats
    references: list[str]


class _Series(NamedTuple):
    """One model's marks. Ratios are held as their natural logarithms."""

    places: Floats
    values: Floats
    ends: Floats
    references: Floats  # their places


def coefficients(
    fit: Fitted | Sequence[Fitted] | Mapping[str, Fitted],
    parm: str | Sequence[str] | None = None,
    *,
    exponentiate: bool = False,
    labels: Mapping[str, str] | None = None,
    names: Sequence[str] | None = None,
    reference: bool | None = None,
    window: tuple[float, float] | None = None,
    level: float = 0.95,
    method: Literal["profile", "wald"] | None = None,
    vcov: CovarianceKind | Sequence[CovarianceKind] = None,
    ax: "Axes | None" = None,
) -> Axes:
    """Draw the coefficients with their confidence intervals. In R: ``fixest::coefplot``.

    Parameters
    ----------
    fit
        A model, a list of them, or a dict by name. Each has its own colour.
    parm
        Names of coefficients or of terms. By default, all but the intercept. A term such as
        ``"i(...)"`` is drawn as an event study, as by ``fixest::iplot``: its levels go across,
        with the reference at zero. For ``"sunab(...)"`` they are its effects by period.
    exponentiate
        Whether to draw ratios, on a log axis. Every model must be on a log scale.
    labels, names, vcov
        As in `regress.compare`.
    reference
        Whether to give each factor's reference level a row. By default, ratios have them.
    window
        The first and the last period of an event study. The reference is drawn in any case.
    level, method
        As in ``confint``.
    ax
        Axes to draw on. By default, a new figure.

    Returns
    -------
    Axes
        The matplotlib axes.

    See Also
    --------
    means, terms

    Examples
    --------
    >>> fit = rg.glm("default ~ student", rg.datasets.load("Default"), family="binomial")
    >>> rg.plots.coefficients(fit, exponentiate=True).get_xlabel()
    'Odds ratio and 95% interval (log scale)'
    """
    models, headings = headed(fit, names)
    if len(models) > _MOST_MODELS:
        raise RegressError(f"a figure can show {_MOST_MODELS} models, not {len(models):,}.")
    fits, rename = list(map(record_of, models)), Labels(labels)
    ratios, level = flag("exponentiate", exponentiate), probability("level", level)
    sources = [
        _Source(each, kind, ratio_scale(each) if ratios else None, level, method)
        for each, kind in zip(fits, for_each("vcov", vcov, len(fits)), strict=True)
    ]
    rows = match(fits, parm, None).coefficients
    if parm is None:
        slopes = [row for row in rows if not _is_intercept(fits, row)]
        if not slopes and any(term.smooth for each in fits for term in each.layout.terms):
            raise RegressError(
                "every term is a smooth, which has no one coefficient. Use fit.plot()."
            )
        rows = slopes or rows
    chosen = [[row.at[i] for row in rows if i in row.at] for i in range(len(fits))]
    for at, each in zip(chosen, fits, strict=True):  # "i(...)" will do for all the models
        at += [] if at else [i for term in staggered_terms(each) for i in term.columns.tolist()]
    terms = [event_term(each, at) for each, at in zip(fits, chosen, strict=True) if at]
    if parm is not None and len(terms) == len(fits) and all(terms):
        axes, marks = _event_study(ax, sources, [*filter(None, terms)], chosen, window, rename)
    elif window is not None:
        raise RegressError('window is for an event study. Name its term, as in parm="i(...)".')
    else:
        refuse_too_many(len(rows), "Choose some with parm=.")
        baselines = ratios if reference is None else flag("reference", reference)
        axes, marks = _forest(
            ax, sources, with_baselines(fits, rows) if baselines else rows, rename
        )
    if len(fits) > 1:
        legend(axes, marks, headings, outside=True)
    scales = [_response_scale(source, rename) for source in sources]
    kinds = [source.ratios.plural for source in sources if source.ratios]
    mixed = [f"Estimates are {by_model(headings, kinds)}."] if len(set(kinds)) > 1 else []
    annotate(axes, [f"Response: {by_model(headings, scales)}.", *mixed])
    return axes


def _is_intercept(fits: Sequence[Fit], row: Coefficient) -> bool:
    """A threshold is one, and so is each class's own."""
    model, at = next(iter(row.at.items()))
    columns = fits[model].parameters.columns
    return fits[model].layout.intercept and (at if columns is None else int(columns[at])) == 0


def _forest(
    ax: Any, sources: Sequence[_Source], rows: Sequence[Coefficient], rename: Labels
) -> tuple[Axes, list[Any]]:
    series = [
        source.series(
            [row.at[model] for row in rows if model in row.at],
            [place for place, row in enumerate(rows) if model in row.at],
            [place for place, row in enumerate(rows) if model in row.baseline_in],
        )
        for model, source in enumerate(sources)
    ]
    (axes,) = panels(ax, 1)
    marks = _draw(axes, series, bool(sources[0].ratios), 1, across=True)
    names = [rename.of_coefficient(row.pieces) + " (reference)" * (not row.at) for row in rows]
    name_rows(axes, names, lines=max(1, 0.8 * len(sources)))
    describe(axes, _heading(sources), "")
    return axes, marks


def _event_study(
    ax: Any,
    sources: Sequence[_Source],
    terms: Sequence[TermColumns],
    chosen: Sequence[list[int]],
    window: object,
    rename: Labels,
) -> tuple[Axes, list[Any]]:
    own = list(zip(sources, terms, chosen, strict=True))
    timelines = [_timeline(source, term, at, window) for source, term, at in own]
    shown = {level for each in timelines for level in (*each.estimated, *each.references)}
    refuse_too_many(len(shown), "Choose some with window=.")
    levels = [
        each for source, term, _ in own for each in source.fit.spec.variables[term.term[0]].levels
    ]
    places = places_of([each for each in dict.fromkeys([*levels, *sorted(shown)]) if each in shown])
    series = [
        _Series(
            np.array([places[each] for each in estimated]),
            values,
            ends,
            np.array([places[each] for each in omitted]),
        )
        for estimated, values, ends, omitted in timelines
    ]
    (axes,) = panels(ax, 1)
    step = min(np.diff(np.unique([*places.values()])), default=1)
    marks = _draw(axes, series, bool(sources[0].ratios), step, across=False)
    for place in np.unique(np.concatenate([each.references for each in series])):
        axes.axvline(place, **GUIDE)
    name_periods(axes, places)
    plain = [term for source, term, _ in own if not _is_staggered(source.fit, term)]
    label = plain[0].parts[0].label if plain else "Time since treatment"
    describe(axes, rename.of(label), _heading(sources))
    return axes, marks


def _is_staggered(fit: Fit, term: TermColumns) -> bool:
    return any(each.term == term.term for each in staggered_terms(fit))


def _timeline(source: _Source, term: TermColumns, at: list[int], window: object) -> _Timeline:
    fit = source.fit
    if not _is_staggered(fit, term):
        periods = periods_of(fit, term, at, window)
        return _Timeline(periods.estimated, *source.estimates(periods.at), periods.references)
    if source.method == "profile":
        raise RegressError("an average of cells has only Wald's interval.")
    found, unit = averages(fit, "period", at), source.ratios.unit if source.ratios else 1
    shown = within(window, term, found.levels)
    tests = found.estimates(fit).tested(covariance_of(fit, source.vcov))
    values, ends = unit * tests.values[shown], unit * tests.ends(source.level).T[shown]
    return _Timeline([*compress(found.levels, shown)], values, ends, reference_periods(fit, term))


def _draw(
    axes: Axes, series: Sequence[_Series], ratios: bool, step: float, across: bool
) -> list[Any]:
    """Draw each model a little apart from the others, and return a mark of each."""
    every = np.concatenate([[0], *(np.append(each.values, each.ends) for each in series)])
    finite = np.abs(every) < (300 if ratios else np.inf)
    low, high = every[finite].min(), every[finite].max()
    limits = low - (high - low) / 4, high + (high - low) / 4  # for an unbounded interval
    shown, order = (np.exp if ratios else np.asarray), -1 if across else 1
    marks, apart = [], step * min(0.2, 0.7 / len(series))
    for i, (places, values, ends, references) in enumerate(series):
        style: dict[str, Any] = {"color": f"C{i}", "marker": _MARKERS[i], "ms": 5, "ls": ""}
        shift = (i - (len(series) - 1) / 2) * apart
        beyond = (values < low) | (values > high)
        points = places + shift, shown(np.where(beyond, np.nan, values))
        marks += axes.plot(*points[::order], **style)
        lines = axes.hlines if across else axes.vlines
        lines(places + shift, *shown(np.clip(ends, *limits)).T, color=f"C{i}")
        if len(references):
            points = references + shift, shown(0 * references)
            axes.plot(*points[::order], markerfacecolor="white", **style)
        mark_infinite(axes, places[beyond] + shift, values[beyond] * np.inf, f"C{i}", across)
    (axes.axvline if across else axes.axhline)(int(ratios), **GUIDE)
    if ratios:
        log_axis(axes, "x" if across else "y")
    return marks


def _heading(sources: Sequence[_Source]) -> str:
    names = {source.ratios.name if source.ratios else "estimate" for source in sources}
    name = names.pop().capitalize() if len(names) == 1 else "Ratio"
    if any(source.fit.can("errors") for source in sources):
        name += f" and {100 * sources[0].level:g}% interval"
    return name + " (log scale)" * bool(sources[0].ratios)


def _response_scale(source: _Source, rename: Labels) -> str:
    """Name the response, any success, and the scale of coefficients that are not of its mean."""
    fit = source.fit
    name = rename.of(response_name(fit)) + outcome_suffix(fit)
    return (
        name if source.ratios or fit.link.is_identity else f"{name}, on the {fit.link.name} scale"
    )
