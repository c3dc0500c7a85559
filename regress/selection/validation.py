"""Cross-validation: how well a model predicts rows that it has not seen."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regress.data.dataset import Dataset
from regress.design.build import Design
from regress.design.folds import Folds, assign_folds
from regress.design.rows import Rows
from regress.design.sample import replay
from regress.design.spec import Request, Spec
from regress.errors import DataError, listing
from regress.estimators.fit import Fit
from regress.linalg.arrays import Bools, Floats
from regress.progress import progress
from regress.transforms.evaluate import Evaluator

# Given a request, its training rows and the held-out ones, return some results for each of those.
Trial = Callable[[Request, Dataset, Dataset], Floats]


class HeldOut(NamedTuple):
    """Each row's response, and its prediction from a model fitted without the row's fold."""

    folds: Folds
    observed: Floats
    predicted: Floats


def cross_validate(fit: Fit, folds: object, seed: object) -> HeldOut:
    """Leave out each row in turn, or each of `folds`."""
    fit.need("resampling", "cross-validation")
    if folds is None:
        return _leave_one_out(fit)
    estimator, scope = fit.estimator.starting_from(fit), fit.spec.bindings.scope()

    def trial(request: Request, training: Dataset, held_out: Dataset) -> Floats:
        trained = estimator.fit(request, training, scope)
        rows = unseen_rows(trained.spec, held_out)
        if np.isnan(means := trained.mean_function(rows)).any():
            raise DataError(
                "the other folds cannot estimate its predictions: they lack a level or a cell."
            )
        return np.column_stack([rows.y, means])

    assigned, results = in_folds(fit.design, folds, seed, trial)
    return HeldOut(assigned, *results.T)


def in_folds(design: Design, folds: object, seed: object, trial: Trial) -> tuple[Folds, Floats]:
    """Run `trial` on each fold. Transforms are learned afresh from each training set."""
    rows = design.sample.rows("cross-validation")
    design.spec.bindings.refuse_lags(design.spec.request.framed, "cross-validation in folds")
    assigned, names = assign_folds(rows, folds, seed), list(rows.data.used)
    request = _for_complete_rows(design.spec.request)
    parts, places = [], []
    with progress("cross-validation", len(assigned.labels)) as advance:
        for fold, label in enumerate(assigned.labels):
            out = assigned.codes == fold
            places.append(np.flatnonzero(out))
            datasets = (rows.data.take(rows.positions[at], names) for at in (~out, out))
            try:
                parts.append(trial(request, *datasets))
            except DataError as error:
                cause = _lone_levels(design.spec, rows, out) or f" {error}"
                raise DataError(f"fold {label} cannot be held out:{cause}") from None
            advance(1)
    results = np.empty((rows.n, min(part.shape[1] for part in parts)))  # those that all folds have
    results[np.concatenate(places)] = np.concatenate(
        [part[:, : results.shape[1]] for part in parts]
    )
    return assigned, results


def _for_complete_rows(request: Request) -> Request:
    """Drop all that only chose the rows, such as the c of ". - c", which a fit may not keep."""
    terms = replace(request.terms, unused=())
    instruments = request.instruments and replace(request.instruments, unused=())
    return replace(
        request,
        terms=terms,
        instruments=instruments,
        subset=None,
        positions=None,
        extra_na_variables=(),
    )


def unseen_rows(spec: Spec, data: Dataset) -> Rows:
    """Evaluate held-out rows, response included, with a spec learned from the others."""
    rows = replay(
        spec, spec.request.for_scoring(), Evaluator(data, spec.bindings, "new"), quiet=True
    )
    if rows.n < data.n:
        raise DataError(
            f"{listing(list(rows.tally.missing))} is undefined in some of its rows. Give breaks or "
            "levels that cover all the data."
        )
    return rows


def _leave_one_out(fit: Fit) -> HeldOut:
    fit.need("hat matrix", "leaving out each row, rather than folds=10,")
    rows = fit.sample.rows("cross-validation")
    if (alone := fit.by_row("leverage") == 1).any():
        raise DataError(
            f"the leverage is one in {rows.named(alone)}, which the other rows therefore cannot "
            f"predict.{_lone_levels(fit.spec, rows)} Merge rare levels, or leave such rows out."
        )
    return HeldOut(
        Folds(rows, np.arange(rows.n), range(rows.n)), rows.y, fit.estimator.left_out(fit)
    )


def _lone_levels(spec: Spec, rows: Rows, fold: Bools | None = None) -> str:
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
