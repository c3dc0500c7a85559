"""``compare`` and the table that it returns."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from regress.api.arguments import Names
from regress.api.mixins.inference import Inference, records_of
from regress.errors import RegressError
from regress.estimators.comparable import same_likelihood
from regress.estimators.two_stages import TwoStageFit
from regress.inference.coefficients import coefficient_tests, intervals
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.inference.endogeneity import strength
from regress.inference.matching import match
from regress.inference.tidy import fit_statistics
from regress.options import flag, instance, one_of, probability, whole_number
from regress.report.comparison import (
    OF_LIKELIHOOD,
    STATISTICS,
    Estimate,
    Labels,
    Style,
    by_model,
    comparison_sheet,
)
from regress.report.describe import response_name
from regress.report.exports import Exhibit
from regress.report.latex import joined
from regress.report.printout import Tabular
from regress.report.sections import Section, Sheet

_STARS = {"***": 0.001, "**": 0.01, "*": 0.05}
_USUAL = (
    "nobs",
    "r_squared",
    "adj_r_squared",
    "within_r_squared",
    "sigma",
    "statistic",
    "first_stage_f",
    "aic",
    "bic",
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
    *fits: Inference,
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
    caption: str = "",
) -> Comparison:
    """Put models side by side, in a table to hand over. In R: ``modelsummary::modelsummary``.

    Parameters
    ----------
    *fits
        Models from `lm`, `glm` or `ivreg`.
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
        of the instruments, for a model from `ivreg` or its `first_stage`.
    conf_int
        Whether to show intervals in place of standard errors.
    level
        Their coverage.
    exponentiate
        Whether to show odds or rate ratios, with errors by the delta method; or that for each
        model.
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
    records = records_of(fits, "compare")
    covariances = list(map(covariance_of, records, _for_each("vcov", vcov, len(fits))))
    ratios = [
        flag("exponentiate", each) for each in _for_each("exponentiate", exponentiate, len(fits))
    ]
    coverage = probability("level", level) if flag("conf_int", conf_int) else None
    style = Style(
        None if digits is None else whole_number("digits", digits, most=17), _stars(stars)
    )
    headings, rename = _headings(names, len(fits)), Labels(_labels(labels))
    rows, factors = match(records, keep, drop)
    columns = [
        _estimates(covariance, [row.at.get(i) for row in rows], coverage, ratios[i])
        for i, covariance in enumerate(covariances)
    ]
    figures, caution = _figures(covariances, statistics, style)
    present = {
        name: ["Yes" if i in have else "No" for i in range(len(fits))]
        for name, have in factors.items()
    }
    sheet = comparison_sheet(
        headings,
        [(rename.of("Response"), [rename.of(response_name(fit)) for fit in records])],
        [
            (rename.of_coefficient(row.pieces), cells)
            for row, *cells in zip(rows, *columns, strict=True)
        ],
        [(rename.of(name), cells) for name, cells in (*present.items(), *figures.items())],
        style,
    )
    notes = [style.legend(coverage), *_kinds(covariances, headings, ratios), *caution]
    notes += _dropped(covariances, headings)
    return Comparison(sheet, notes, instance("caption", caption, str, "text"))


def _for_each(option: str, value: Any, count: int) -> Sequence[Any]:
    """Read one value for all models, or a list with one for each. A list of rows is a matrix."""
    if not isinstance(value, list | tuple) or (value and all(np.ndim(each) == 1 for each in value)):
        return [value] * count
    if len(value) != count:
        raise RegressError(
            f"{option} must be one value, or a list with one for each of the {count} models."
        )
    return value


def _headings(names: object, count: int) -> list[str]:
    if names is None:
        return [f"({i + 1})" for i in range(count)]
    if not (isinstance(names, list | tuple) and len(names) == count):
        raise RegressError(f"names must be a list with a name for each of the {count} models.")
    return [instance("each name", name, str, "text") for name in names]


def _stars(stars: object) -> Mapping[str, float]:
    if isinstance(stars, bool | None):
        return _STARS if stars else {}
    marks = instance("stars", stars, dict, 'False, or a dict such as {"*": 0.1, "**": 0.05}')
    bounds = {
        instance("a mark", m, str, "text"): probability("a star's bound", b)
        for m, b in marks.items()
    }
    return dict(sorted(bounds.items(), key=lambda item: item[1]))


def _labels(labels: object) -> Mapping[str, str]:
    given = instance(
        "labels", {} if labels is None else labels, dict, 'a dict such as {"wt": "Weight"}'
    )
    return {str(name): instance("a label", label, str, "text") for name, label in given.items()}


def _estimates(
    covariance: Covariance, positions: Sequence[int | None], level: float | None, ratios: bool
) -> list[Estimate | None]:
    at = [position for position in positions if position is not None]
    tests = coefficient_tests(covariance)
    values, errors, p_values = tests.values[at], tests.errors[at], tests.p_values[at]
    spreads = errors[:, None] if level is None else intervals(covariance, at, level)
    if ratios:
        with np.errstate(over="ignore"):
            values = np.exp(values)
            spreads = spreads * values[:, None] if level is None else np.exp(spreads)
    found = dict(
        zip(at, map(Estimate, values.tolist(), spreads.tolist(), p_values.tolist()), strict=True)
    )
    return [None if position is None else found[position] for position in positions]


def _figures(
    covariances: Sequence[Covariance], statistics: Names | None, style: Style
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the rows of statistics, and a note if some had to be left out."""
    found = list(map(_statistics, covariances))
    if statistics is None:
        wanted = [name for name in _USUAL if any(name in each for each in found)]
    else:
        given: Any = statistics if isinstance(statistics, list | tuple) else [statistics]
        wanted = [one_of("a statistic", name, STATISTICS) for name in given]
    likely = [
        each.fit
        for each in covariances
        if each.fit.can("likelihood") and not np.isnan(each.fit.measures.loglik)
    ]
    void = [name for name in wanted if name in OF_LIKELIHOOD]
    if void and all(same_likelihood(likely[0], other) for other in likely[1:]):
        void = []
    rows = {
        STATISTICS[name]: [style.statistic(name, each.get(name, np.nan)) for each in found]
        for name in wanted
        if name not in void
    }
    if any(each.meat is not None for each in covariances):
        rows["Std. errors"] = [each.short_title for each in covariances]
    note = (
        "No likelihoods are compared: the models differ in their rows, or in their response or "
        "its kind."
    )
    return rows, [note] * bool(void)


def _statistics(covariance: Covariance) -> dict[str, float]:
    """The test of the instruments has a row of its own, apart from any overall F."""
    found = fit_statistics(covariance)
    if "first_stage_f" in found:
        return {name: x for name, x in found.items() if name not in ("statistic", "p_value", "df")}
    if isinstance(covariance.fit, TwoStageFit):
        found["first_stage_f"] = strength(covariance)
    return found


def _dropped(covariances: Sequence[Covariance], names: Sequence[str]) -> list[str]:
    """Count the rows that the models dropped: once, if they all dropped the same."""
    notes = [each.fit.design.dropped_notes for each in covariances]
    if all(own == notes[0] for own in notes):
        return notes[0]
    return [
        joined(": ", [name, note]) for name, own in zip(names, notes, strict=True) for note in own
    ]


def _kinds(
    covariances: Sequence[Covariance], names: Sequence[str], ratios: Sequence[bool]
) -> list[str]:
    which = [] if all(ratios) else [" in ", joined(", ", compress(names, ratios))]
    errors = joined("", ["Errors: ", by_model(names, [each.title for each in covariances]), "."])
    return [errors, *[joined("", ["Estimates are exponentiated", *which, "."])] * any(ratios)]
