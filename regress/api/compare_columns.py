"""What one column of a comparison holds: a model, or a table of effects."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.api.model import Model
from regress.errors import RegressError, listing
from regress.estimators.fit import Fit
from regress.estimators.two_stages import TwoStageFit
from regress.findings import Findings
from regress.inference.coefficients import RatioScale, coefficient_tests, errors_notes, intervals
from regress.inference.covariance import Covariance, CovarianceKind, covariance_of
from regress.inference.endogeneity import effective_f, instrument_tests, strength
from regress.inference.frequencies import counted_cases
from regress.inference.matching import Coefficient, match, with_baselines
from regress.inference.naming import matches, positions_of
from regress.inference.outcomes import outcome_suffix, thresholds_of
from regress.inference.statistics import ON_REQUEST
from regress.inference.tidy import fit_statistics
from regress.margins.ratios import any_ratio_scale, ratio_scale, ratio_scales
from regress.margins.tables import Origin
from regress.options import flag, instance
from regress.report.comparison import Estimate, Labels, Reference, for_each
from regress.report.describe import call_options, response_name
from regress.report.latex import joined
from regress.report.sheets import plain_sheet

Cell = Estimate | Reference | None
Pieces = Sequence[tuple[str, str]]

_ESTIMATORS = {"lm": "OLS", "glm": "GLM", "ivreg": "2SLS", "gam": "GAM"}
# The row, from the end, and the column of each among the tests of instruments.
_DIAGNOSTICS = {"hansen_j": (-1, 2), "hansen_p": (-1, 3), "wu_hausman_p": (-2, 3)}


class ErrorTitles(NamedTuple):
    """What a column's standard errors are called."""

    in_row: str
    in_note: str


_NO_ERRORS = ErrorTitles("", "none")


class ModelColumn:
    """A model's coefficients, with its errors if it has any."""

    equation: str | None = None  # the class, if each has a column

    def __init__(self, own: Covariance, ratios: RatioScale | None = None) -> None:
        fit, self.covariance = own.fit, own
        self.fit, self.ratios, self.has_errors = fit, ratios, fit.can("errors")
        self.errors = ErrorTitles(own.short_title, own.title) if self.has_errors else _NO_ERRORS
        self.scale = ratios.plural if ratios else "coefficients"
        self.notes = fit.design.dropped_notes
        self.has_sargan = isinstance(fit, TwoStageFit) and own.meat is None

    @property
    def model(self) -> "ModelColumn":
        """What the rows below the estimates describe."""
        return self

    def parts(self) -> Sequence["ModelColumn"]:
        """Return a column for each class that has coefficients of its own, or else this one."""
        link = self.fit.link
        if not link.classes or link.is_ordered:
            return [self]
        parts = [copy(self) for _ in link.equations]
        for part, equation in zip(parts, link.equations, strict=True):
            part.equation = equation
        return parts

    @cached_property
    def kinds(self) -> dict[str, str]:
        """How the model was fitted."""
        fit, function = self.fit, self.fit.estimator.function
        options = call_options(fit.spec, fit.estimator.shown_options)
        weights = options.get("weights", "").strip("<>")
        own = [
            f"{name} = {value}".replace('"', "")
            for name, value in fit.estimator.shown_options.items()
            if name not in ("family", "link")
        ]
        plain = fit.family == "gaussian" and fit.link.is_identity
        estimator = "WLS" if weights and function == "lm" else _ESTIMATORS.get(function, function)
        return {
            "Estimator": ", ".join([estimator, *own]),
            "Family": "" if plain or fit.link.classes else fit.family,
            "Link": "" if plain else fit.link.name,
            "Weights": weights,
        }

    @cached_property
    def figures(self) -> dict[str, float]:
        """Those of `glance`. The test of the instruments has a row apart from any overall F."""
        found = {**self.fit.own_figures, **fit_statistics(self.covariance)}
        if self.covariance.meat is None and (cases := counted_cases(self.fit)):
            found["nobs"] = cases
        if "first_stage_f" in found:
            return {
                name: found[name] for name in found if name not in ("statistic", "p_value", "df")
            }
        if isinstance(self.fit, TwoStageFit):
            found["first_stage_f"] = strength(self.covariance)
        return found

    def figure(self, name: str) -> float | tuple[int, ...]:
        """Return any statistic; NaN if the model has none such."""
        if name in self.figures:
            return self.figures[name]
        if name in ON_REQUEST:
            return ON_REQUEST[name](self.covariance)
        if name == "effective_f" and isinstance(self.fit, TwoStageFit):
            with suppress(RegressError):  # it is for one endogenous regressor
                return effective_f(self.covariance)
        supplied = self.covariance.meat and self.covariance.meat.given is not None
        if name in _DIAGNOSTICS and isinstance(self.fit, TwoStageFit) and not supplied:
            return float(self._diagnostics[_DIAGNOSTICS[name]])
        return math.nan

    @cached_property
    def _diagnostics(self) -> Any:
        return instrument_tests(self.covariance).to_numpy()

    def response(self, labels: Labels) -> str:
        """Name the response, and which of two labels is the success."""
        return joined("", [labels.of(response_name(self.fit)), outcome_suffix(self.fit)])

    def cells(self, rows: Sequence[Coefficient], model: int, level: float | None) -> list[Cell]:
        """Return the cell in each row, for the model with that number."""
        at = [row.at[model] for row in rows if model in row.at]
        found = dict(zip(at, self._estimates(at, level, self.ratios), strict=True))
        if thresholds := [each for each in thresholds_of(self.fit) if each in found]:
            # A threshold is no ratio, and nothing follows from its being zero.
            note = f"Thresholds are on the {self.fit.link.name} scale." * bool(self.ratios)
            for i, own in zip(thresholds, self._estimates(thresholds, level, None), strict=True):
                found[i] = own._replace(p_value=math.nan, note=note)
        null = 1.0 if self.ratios else 0.0
        return [
            Reference(null) if model in row.baseline_in else found.get(row.at.get(model, -1))
            for row in rows
        ]

    def _estimates(
        self, at: list[int], level: float | None, ratios: RatioScale | None
    ) -> list[Estimate]:
        values = self.fit.coefficients[at]
        spreads, p_values = np.empty((len(at), 0)), np.full(len(at), np.nan)
        if self.has_errors:
            tests = coefficient_tests(self.covariance)
            spreads = intervals(self.covariance, at, level) if level else tests.errors[at, None]
            p_values = tests.p_values[at]
        if ratios:
            values = ratios.of(values)
            spreads = (
                ratios.of_ends(spreads) if level else ratios.of_errors(values[:, None], spreads)
            )
        each = zip(values.tolist(), spreads.tolist(), p_values.tolist(), strict=True)
        return [Estimate(*own, float(bool(ratios))) for own in each]


class TableColumn:
    """Estimates that are already in a table, such as that of `average_effects` or `pairwise`."""

    model: ModelColumn | None = None  # that which made the table, if it is known
    errors = ErrorTitles("", "")
    kinds: Mapping[str, str] = {}
    has_errors = True
    equation = None
    level: float | None = None  # of its intervals

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table.set_index("term") if "term" in table else table
        self.rows = plain_sheet(self._table).rows
        if len(set(self.rows)) < len(self.rows):
            raise RegressError("the rows of a table to compare must have distinct labels.")
        self._values = self._column("Estimate", "estimate", "diff", "ratio", "Ratio")
        self.scale = "ratios" if str(self._values.name).lower() == "ratio" else "effects"
        self.notes = list(table.notes) if isinstance(table, Findings) else []
        if origin := _origin(table):
            self.model = model = ModelColumn(origin.covariance)
            self.errors, self.kinds, self.level = model.errors, model.kinds, origin.level
            self.scale = origin.ratios.plural if origin.ratios else self.scale
            in_legend = [*errors_notes(model.covariance), f"{self.scale.capitalize()}."]
            self.notes = [note for note in self.notes if note not in in_legend]

    def parts(self) -> Sequence["TableColumn"]:
        """Return itself, for a table is shown as it is."""
        return [self]

    def figure(self, name: str) -> float | tuple[int, ...]:
        """Return a statistic of its model, or NaN."""
        return self.model.figure(name) if self.model else math.nan

    def response(self, labels: Labels) -> str:
        """Name its model's response, or nothing."""
        return self.model.response(labels) if self.model else ""

    def cells(self, rows: Sequence[str], level: float | None) -> list[Cell]:
        """Return the cell for each label."""
        if level:
            spreads = [self._column("lwr", "conf_low"), self._column("upr", "conf_high")]
        else:
            spreads = [self._column("Std. Error", "std_error", "se")]
        p_values = np.full(len(self.rows), np.nan)
        with suppress(RegressError):
            p_values = self._column("p adj", "Pr(>|t|)", "Pr(>|z|)", "p_value").to_numpy()
        found = {
            row: Estimate(value, spread, p_value, float(self.scale != "effects"))
            for row, value, p_value, *spread in zip(
                self.rows, self._values, p_values, *spreads, strict=True
            )
        }
        return list(map(found.get, rows))

    def _column(self, *names: str) -> pd.Series:
        for name in names:
            if name in self._table and self._table[name].dtype.kind in "fiu":
                return self._table[name]
        raise RegressError(f"a table to compare needs numbers under one of {listing(names)}.")


Column = ModelColumn | TableColumn


def columns_of(given: Sequence[object], vcov: Any, exponentiate: Any) -> list[Column]:
    """Read the models and tables, and the options that can differ among them."""
    described = "a fitted model, such as a result of lm() or of a path's best(), or a table"
    fits = {
        i: instance("each model", each, Model, described)._fit
        for i, each in enumerate(given)
        if not isinstance(each, pd.DataFrame)
    }
    asked = [
        flag("exponentiate", each) for each in for_each("exponentiate", exponentiate, len(given))
    ]
    if not isinstance(exponentiate, list | tuple) and fits:
        found = ratio_scales([*fits.values()]) if asked[0] else [None] * len(fits)
    elif any(own and i not in fits for i, own in enumerate(asked)):
        raise RegressError("a table is shown as it is. Ask the call that makes it for ratios.")
    else:
        found = [ratio_scale(fit) if asked[i] else None for i, fit in fits.items()]
    for table in (each for own, each in zip(asked, given, strict=True) if own):
        _refuse_logarithms(table)
    scales, kinds = dict(zip(fits, found, strict=True)), for_each("vcov", vcov, len(given))
    if vcov is not None and not fits:
        raise RegressError("a table is shown as it is. Pass vcov= to the call that makes it.")
    return [
        TableColumn(each)
        if isinstance(each, pd.DataFrame)
        else ModelColumn(_covariance(fits[i], kinds[i]), scales[i])
        for i, each in enumerate(given)
    ]


def _origin(table: object) -> Origin | None:
    return table._origin if isinstance(table, Findings) else None


def _refuse_logarithms(table: object) -> None:
    """Beside ratios, a table of their logarithms would be read as more of them."""
    if (origin := _origin(table)) and origin.is_linear and any_ratio_scale(origin.covariance.fit):
        raise RegressError(
            "a table is shown as it is, and this one has the logarithms of ratios. Pass "
            "exponentiate=True to the call that makes it too."
        )


def _covariance(fit: Fit, vcov: CovarianceKind) -> Covariance:
    return covariance_of(fit, vcov) if fit.can("errors") else Covariance(fit)


def estimate_rows(
    columns: Sequence[Column], keep: Any, drop: Any, reference: bool, level: float | None
) -> tuple[list[tuple[Pieces, Sequence[Cell]]], list[tuple[str, list[str]]]]:
    """Return the rows of estimates, and those that only say which models have a factor."""
    models = [column for column in columns if isinstance(column, ModelColumn)]
    tables = [column for column in columns if isinstance(column, TableColumn)]
    fits, labels = [model.fit for model in models], [row for own in tables for row in own.rows]
    kept, keep = (labels, None) if keep is None else _among(labels, keep, fits)
    dropped, drop = _among(labels, [] if drop is None else drop, fits)
    sources = [table.model for table in tables if table.model]
    equations = [model.equation for model in models]
    rows, factors = match(fits, keep, drop, [source.fit for source in sources], equations)
    rows = with_baselines(fits, rows) if reference else rows
    names = [":".join(map("".join, row.pieces)) for row in rows]
    effects = [name for name in dict.fromkeys(kept) if name not in dropped and name not in names]
    rows += [Coefficient([(name, "")], {}) for name in effects]
    cells = [
        column.cells(rows, models.index(column), level)
        if isinstance(column, ModelColumn)
        else column.cells([*names, *effects], level)
        for column in columns
    ]
    present = []
    for name, have in factors.items():
        said = {id(model): "Yes" if i in have else "No" for i, model in enumerate(models + sources)}
        present.append((name, [said.get(id(column.model), "") for column in columns]))
    return [(row.pieces, own) for row, *own in zip(rows, *cells, strict=True)], present


def _among(labels: Sequence[str], chosen: Any, fits: Sequence[Fit]) -> tuple[list[str], list[Any]]:
    """Return the labels that some names stand for, and the names to look for in the models."""
    found, others = [], []
    for name in chosen if pd.api.types.is_list_like(chosen) else [chosen]:
        own = [row for row in labels if matches(str(name), row) or row.startswith(f"{name}: ")]
        if not (own or fits):
            raise RegressError(f"no row named {name!r}. The tables have {listing(labels)}.")
        found += own
        others += [name] * (not own or any(_has(fit, name) for fit in fits))
    return found, others


def _has(fit: Fit, name: object) -> bool:
    with suppress(RegressError):
        return bool(positions_of(fit.parameters, name))
    return False
