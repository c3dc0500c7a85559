"""Cross-validation: how well a model predicts rows that it has not seen."""

import math
from collections.abc import Callable, Sized
from dataclasses import replace
from numbers import Number
from typing import NamedTuple

import numpy as np

from regress.design.build import new_sample
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import Request, Spec
from regress.design.table import Table
from regress.errors import DataError, listing
from regress.fit import Equation, Fit, fit_model
from regress.inference.prediction import estimable
from regress.linalg.arrays import Floats, Ints
from regress.options import generator, whole_number
from regress.progress import progress

# Given a request, its training rows and the held-out ones, return the held-out residuals.
Trial = Callable[[Request, Table, Table], Floats]


class HeldOut(NamedTuple):
    """Each row's residual from a model fitted without the row's fold."""

    rows: Rows
    folds: Ints  # numbered from 0
    residuals: Floats  # rows, or rows by models

    @property
    def mse(self) -> Floats:
        """The mean squared error, weighted if the fit is."""
        return np.average(self.residuals**2, axis=0, weights=self.rows.weights)

    @property
    def standard_error(self) -> float:
        """The standard error of one model's `mse`, from its spread over the folds."""
        weights = np.ones(self.rows.n) if self.rows.weights is None else self.rows.weights
        shares = np.bincount(self.folds, weights * (self.residuals**2 - self.mse)) / weights.sum()
        count = np.count_nonzero(np.bincount(self.folds, weights))
        return math.sqrt(shares @ shares * count / (count - 1)) if count > 1 else math.nan


def cross_validate(fit: Fit, folds: object, seed: object) -> HeldOut:
    """Leave out each row, which the leverages allow without refitting, or each of `folds`."""
    if folds is not None:
        scope = fit.spec.memory.scope()

        def trial(request: Request, training: Table, held_out: Table) -> Floats:
            trained = fit_model(request, training, scope)
            rows = unseen_rows(trained.spec, held_out)
            if not estimable(trained, rows):
                raise DataError(
                    "the other folds cannot estimate its predictions: they lack a level or a cell."
                )
            return trained.observed(rows) - trained.equation.fitted(rows)

        return in_folds(fit.spec, fit.sample, folds, seed, trial)
    rows = fit.sample.rows("cross-validation")
    slack = 1 - fit.by_row(Equation.leverage)
    if not slack.all():
        alone = np.flatnonzero(slack == 0)
        raise DataError(
            f"the leverage is one in {rows.frame.table.row_labels(rows.positions[alone])}, which "
            f"the other rows therefore cannot predict.{_lone_levels(fit.spec, rows)} Merge rare "
            "levels, or leave such rows out."
        )
    return HeldOut(rows, np.arange(rows.n), fit.by_row(Equation.residuals) / slack)


def in_folds(spec: Spec, sample: Sample, folds: object, seed: object, trial: Trial) -> HeldOut:
    """Run `trial` on each fold. Transforms are learned afresh from each training set."""
    rows, names = sample.rows("cross-validation"), list(spec.memory.columns)
    codes, labels = _assign(rows, folds, seed)
    request = replace(spec.request, subset=None, positions=None)
    parts, places = [], []
    with progress("cross-validation", len(labels)) as advance:
        for fold, label in enumerate(labels):
            places.append(np.flatnonzero(codes == fold))
            tables = (
                rows.frame.table.take(at, names)
                for at in (rows.positions[codes != fold], rows.positions[places[-1]])
            )
            try:
                parts.append(trial(request, *tables))
            except DataError as error:
                cause = _lone_levels(spec, rows, codes == fold) or f" {error}"
                raise DataError(f"fold {label} cannot be held out:{cause}") from None
            advance(1)
    if parts[0].ndim > 1:  # only the models that every fold reached
        parts = [part[:, : min(other.shape[1] for other in parts)] for part in parts]
    residuals = np.empty((rows.n, *parts[0].shape[1:]))
    residuals[np.concatenate(places)] = np.concatenate(parts)
    return HeldOut(rows, codes, residuals)


def unseen_rows(spec: Spec, table: Table) -> Rows:
    """Evaluate held-out rows, response included, with a spec learned from the others."""
    request = Request(replace(spec.terms, unused=()), na_action="fail")
    try:
        return new_sample(spec, request, table, {}).rows("this")
    except DataError as error:
        cure = "undefined there. Give breaks or levels that cover all the data."
        raise DataError(str(error).replace('and na_action is "fail".', f"being {cure}")) from None


def _assign(rows: Rows, folds: object, seed: object) -> tuple[Ints, list[str]]:
    """Return each row's fold, and the folds' names."""
    if isinstance(folds, Number):
        count = whole_number("folds", folds, 2, rows.n)
        return generator(seed).permutation(rows.n) % count, list(map(str, range(count)))
    table = rows.frame.table
    if isinstance(folds, str):
        column = table.column(folds).take(rows.frame.kept)
    else:  # a vector for the rows used, or for all the rows of the data
        used = Table([], rows.index, None)
        own = isinstance(folds, Sized) and len(folds) == rows.n != table.n
        column = (
            used.align(folds, "folds")[0]
            if own
            else table.align(folds, "folds")[0].take(rows.frame.kept)
        )
    factor = column.as_factor()
    present, codes = np.unique(factor.values, return_inverse=True)
    if present[0] < 0 or len(present) < 2:
        raise DataError("folds must give each row a fold, and there must be at least two.")
    return codes, [factor.levels[code] for code in present]


def _lone_levels(spec: Spec, rows: Rows, fold: np.typing.NDArray[np.bool_] | None = None) -> str:
    """Name a factor's levels that lie only in `fold`, or by default only in one row."""
    for key in spec.terms.variables.keys() & spec.factors:
        levels = spec.variables[key].levels
        counts = np.bincount(rows.values[key], minlength=len(levels))
        within = 1 if fold is None else np.bincount(rows.values[key][fold], minlength=len(levels))
        if lone := [levels[i] for i in np.flatnonzero((counts == within) & (counts > 0))]:
            cure = (
                "" if fold is None else " Merge rare levels, or choose folds that each have them."
            )
            where = "one row" if fold is None else "this fold"
            label = spec.terms.variables[key].label
            return f" The level {listing(lone)} of {label} lies only in {where}.{cure}"
    return ""
