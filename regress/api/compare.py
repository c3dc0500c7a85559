"""``compare`` and the table that it returns."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from regress.api.arguments import Names
from regress.api.compare_columns import Column, ModelColumn, columns_of, estimate_rows
from regress.api.model import Model
from regress.estimators.comparable import same_likelihood, same_responses
from regress.inference.covariance import CovarianceKind
from regress.options import flag, instance, one_of, probability, whole_number
from regress.report.comparison import (
    OF_LIKELIHOOD,
    STATISTICS,
    Labels,
    Style,
    by_model,
    cell_notes,
    comparison_sheet,
    for_each,
    headed,
    statistic_title,
)
from regress.report.exports import Exhibit, added_notes
from regress.report.latex import joined
from regress.report.printout import Tabular
from regress.report.sections import Section, Sheet

Compared: TypeAlias = Model | pd.DataFrame
Row = tuple[str, Sequence[str]]

_STARS = {"***": 0.001, "**": 0.01, "*": 0.05}
_USUAL = (
    "nobs",
    "n_groups",
    "variances",
    "r_squared",
    "adj_r_squared",
    "within_r_squared",
    "sigma",
    "statistic",
    "first_stage_f",
    "aic",
    "bic",
    "icc",
)
_LONG = 50  # coefficients


class Comparison(Tabular):
    """Estimates over their errors, and fit statistics, with a column for each model."""

    def __init__(self, sheet: Sheet, notes: Sequence[str], caption: str) -> None:
        self._cells, self._notes, self._caption = sheet, notes, caption

    @property
    def table(self) -> pd.DataFrame:
        """The cells, as text. For the numbers, use each model's `tidy` and `glance`."""
        return pd.DataFrame(
            list(zip(*self._cells.columns, strict=True)), self._cells.rows, self._cells.headings
        )

    def _sheet(self) -> Sheet:
        return self._cells

    def _exhibit(self) -> Exhibit:
        return Exhibit(self._cells, self._notes, self._caption)

    def _sections(self) -> Sequence[Section]:
        long = len(self._cells.rows) > 2 * _LONG
        hint = ["To show a factor as one row, pass its name in drop=."] if long else []
        notes = "\n".join(["---", *self._notes, *hint])
        return [*filter(None, [self._caption]), self._cells, notes]


def compare(
    *fits: Compared | Sequence[Compared] | Mapping[str, Compared],
    names: Sequence[str] | None = None,
    keep: Names | None = None,
    drop: Names | None = None,
    labels: Mapping[str, str] | None = None,
    vcov: CovarianceKind | Sequence[CovarianceKind] = None,
    stars: Mapping[str, float] | bool = True,
    digits: int | None = None,
    statistics: Names | None = None,
    conf_int: bool = False,
    level: float = 0.95,
    exponentiate: bool | Sequence[bool] = False,
    reference: bool = False,
    rows: Mapping[str, object] | None = None,
    notes: str | Sequence[str] = (),
    caption: str = "",
) -> Comparison:
    """Put models side by side, in a table to hand over. In R: ``modelsummary::modelsummary``.

    Parameters
    ----------
    *fits
        Models, or tables such as that of `average_effects`; or one list of them, or a dict by
        name. A penalized model has only its estimates, and a `multinom` a column for each class.
    names
        A heading for each model. By default, their numbers.
    keep, drop
        The terms or coefficients to show, in that order, or to leave out. A factor that is left
        out becomes one row of Yes and No.
    labels
        New names for coefficients, variables, responses or any other rows. A label, a name or
        the caption may be `latex`.
    vcov
        The covariance for every model, or a list with one for each. By default, each model's own.
    stars
        The bound on the p-value for each mark, such as ``{"*": 0.1, "**": 0.05}``; or False.
    digits
        A fixed number of decimals. By default, four significant digits.
    statistics
        Which columns of `glance` to show. AIC, BIC and the likelihood are left out unless all
        the models explain the same values of the same rows. ``"first_stage_f"`` is the strength
        of the instruments, for a model from `ivreg` or its `first_stage`. There are also
        ``"n_clusters"``, ``"mean_y"``, McFadden's ``"pseudo_r_squared"``, and for `ivreg`
        ``"effective_f"``, ``"hansen_j"``, ``"hansen_p"`` and ``"wu_hausman_p"``. Mixed models have
        ``"n_groups"``, and ``"variances"`` for their standard deviations and correlations.
    conf_int
        Whether to show intervals in place of standard errors.
    level
        Their coverage.
    exponentiate
        Whether to show ratios, with errors by the delta method, for the models that are on a log
        scale; or that for each model.
    reference
        Whether to give each factor's reference level a row.
    rows
        Rows of your own, by label: a value for each model, or one for all.
    notes
        Paragraphs to put after the table's own notes.
    caption
        A title for the display and for each export.

    Returns
    -------
    Comparison
        It prints, shows as HTML, and exports with its legend.

    See Also
    --------
    anova : Tests nested models.

    Examples
    --------
    >>> line = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> rg.compare(line, line.update(". ~ . + year")).table.loc[["year", "R-squared"]]
                  (1)        (2)
    year               0.7573***
    R-squared  0.6926     0.8082
    """
    models, headings = headed(fits[0] if len(fits) == 1 else fits, names)
    columns, rename = columns_of(models, vcov, exponentiate), Labels(labels)
    coverage = probability("level", level) if flag("conf_int", conf_int) else None
    style = Style(
        None if digits is None else whole_number("digits", digits, most=17), _stars(stars)
    )
    parts = [column.parts() for column in columns]
    shown = [part for own in parts for part in own]
    estimates, present = estimate_rows(shown, keep, drop, flag("reference", reference), coverage)
    kinds, shared = _kinds(columns)
    figures, cautions = _figures(columns, statistics, style)
    of_models = [*_own_rows(rows, len(columns), style), *figures, *kinds]
    below = [*present, *((name, _in_first(parts, cells)) for name, cells in of_models)]
    responses = [part.response(rename) for part in shown]
    sheet = comparison_sheet(
        _headings(parts, headings, rename),
        [(rename.of("Response"), responses)] * any(responses),
        [(rename.of_coefficient(pieces), cells) for pieces, cells in estimates],
        [(rename.of(name), cells) for name, cells in below],
        style,
    )
    said = [
        *_legend(columns, headings, style, coverage),
        *cell_notes(estimates),
        *shared,
        *cautions,
    ]
    said += [*_column_notes(columns, headings), *added_notes(notes)]
    return Comparison(sheet, said, instance("caption", caption, str, "text"))


def _headings(parts: Sequence[Sequence[Column]], names: Sequence[str], labels: Labels) -> list[str]:
    """A model of several columns adds each one's class to its name."""
    return [
        joined(" ", [name, labels.of(str(part.equation))]) if len(own) > 1 else name
        for name, own in zip(names, parts, strict=True)
        for part in own
    ]


def _in_first(parts: Sequence[Sequence[Column]], cells: Sequence[str]) -> list[str]:
    """Put what is said of each model in the first of its columns."""
    pairs = zip(cells, parts, strict=True)
    return [each for cell, own in pairs for each in (cell, *[""] * (len(own) - 1))]


def _stars(stars: object) -> Mapping[str, float]:
    if isinstance(stars, bool | None):
        return _STARS if stars else {}
    marks = instance("stars", stars, dict, 'False, or a dict such as {"*": 0.1, "**": 0.05}')
    bounds = {
        instance("a mark", m, str, "text"): probability("a star's bound", b)
        for m, b in marks.items()
    }
    return dict(sorted(bounds.items(), key=lambda item: item[1]))


def _own_rows(rows: object, count: int, style: Style) -> list[Row]:
    described = 'a dict such as {"Controls": ["No", "Yes"]}'
    written: list[Row] = []
    for name, given in instance("rows", {} if rows is None else rows, dict, described).items():
        label = instance("a row's label", name, str, "text")
        values = list(given) if pd.api.types.is_list_like(given) else given
        each = for_each(f"the row {label!r}", values, count)
        written.append((label, [_cell(value, style) for value in each]))
    return written


def _cell(value: object, style: Style) -> str:
    if isinstance(value, bool | np.bool_):
        return "Yes" if value else "No"
    if isinstance(value, Real):
        return str(value) if isinstance(value, Integral) else style.statistic("", float(value))
    return "" if value is None else instance("a row's cell", value, str, "text or a number")


def _kinds(columns: Sequence[Column]) -> tuple[list[Row], list[str]]:
    """Say how the columns were made: in a row where they differ, and else once, in a note."""
    rows: list[Row] = []
    shared = []
    for name in dict.fromkeys(name for column in columns for name in column.kinds):
        cells = [column.kinds.get(name, "") for column in columns]
        if len(set(cells)) > 1:
            rows.append((name, cells))
        elif cells[0]:
            shared.append(f"{name}: {cells[0]}.")
    return rows, [" ".join(shared)] * bool(shared)


def _figures(
    columns: Sequence[Column], statistics: Names | None, style: Style
) -> tuple[list[Row], list[str]]:
    """Return the rows of statistics, and what a reader must know of them."""
    models = [column.model for column in columns if column.model]
    had = dict.fromkeys(name for model in models for name in model.figures)
    special = [name for name in had if name not in STATISTICS]
    sets = dict.fromkeys(name for model in models for name in model.fit.figure_sets)
    if statistics is None:
        known = [name for name in had if not np.isnan([m.figure(name) for m in models]).all()]
        if all(m.figures.get("edf", m.fit.rank) == m.fit.rank for m in models):
            known = [name for name in known if name != "edf"]  # it only counts the coefficients
        wanted = [name for name in (*_USUAL, *special) if name in known or name in sets]
    else:
        given: Any = statistics if isinstance(statistics, list | tuple) else [statistics]
        wanted = [one_of("a statistic", name, [*STATISTICS, *special, *sets]) for name in given]
    notes = []
    if set(wanted) & set(OF_LIKELIHOOD) and not _share_a_likelihood(models):
        wanted = [name for name in wanted if name not in OF_LIKELIHOOD]
        notes.append(f"No likelihoods are compared: {_why_incomparable(models)}.")
    if {"hansen_j", "hansen_p"} & set(wanted) and any(model.has_sargan for model in models):
        notes.append("With classical errors, J is Sargan's statistic.")
    rows: list[Row] = []
    for name in wanted:
        if name in sets:
            rows += _set_rows(columns, name, style)
        else:
            cells = [style.statistic(name, each.figure(name)) for each in columns]
            rows.append((statistic_title(name), cells))
    if any(model.covariance.meat for model in models):
        rows.append(("Std. errors", [column.errors.in_row for column in columns]))
    return rows, notes


def _set_rows(columns: Sequence[Column], name: str, style: Style) -> list[Row]:
    sets = [each.model.fit.figure_sets.get(name, {}) if each.model else {} for each in columns]
    titles = dict.fromkeys(title for own in sets for title in own)
    return [(title, [_cell(own.get(title), style) for own in sets]) for title in titles]


def _why_incomparable(models: Sequence[ModelColumn]) -> str:
    restricted = any("reml_criterion" in model.figures for model in models)
    if restricted and all(same_responses(models[0].fit, model.fit) for model in models[1:]):
        return "with REML, all the models must use it and have the same fixed terms"
    return "the models differ in their rows, or in their response or its kind"


def _share_a_likelihood(models: Sequence[ModelColumn]) -> bool:
    fits = [model.fit for model in models]
    likely = [fit for fit in fits if fit.can("likelihood") and not np.isnan(fit.measures.loglik)]
    return all(same_likelihood(likely[0], other) for other in likely[1:])


def _legend(
    columns: Sequence[Column], names: Sequence[str], style: Style, level: float | None
) -> list[str]:
    """Say what the numbers are, and what is below them."""
    notes, scales = [], [column.scale for column in columns]
    titled = [(name, each.errors.in_note) for name, each in zip(names, columns, strict=True)]
    if titled := [pair for pair in titled if pair[1]]:
        owners, titles = zip(*titled, strict=True)
        notes.append(joined("", ["Errors: ", by_model(owners, titles), "."]))
    if set(scales) not in ({"coefficients"}, {"effects"}):
        notes.append(joined("", ["Estimates are ", by_model(names, scales), "."]))
    brackets = "Standard errors"
    if level:
        levels = [level if isinstance(each, ModelColumn) else each.level for each in columns]
        each = [f"{100 * own:g}%" if own else "that of the table given" for own in levels]
        if all(levels) and len(set(levels)) == 1:
            brackets = f"{each[0]} confidence intervals"
        else:
            brackets = "Confidence intervals"
            notes.append(joined("", ["Coverage: ", by_model(names, each), "."]))
    return [style.legend(brackets)] * any(column.has_errors for column in columns) + notes


def _column_notes(columns: Sequence[Column], names: Sequence[str]) -> list[str]:
    """Give each note once, with the columns that it is true of, unless that is all of them."""
    notes = []
    for note in dict.fromkeys(note for column in columns for note in column.notes):
        owners = [name for name, own in zip(names, columns, strict=True) if note in own.notes]
        notes.append(note if owners == names else joined(": ", [joined(", ", owners), note]))
    return notes
