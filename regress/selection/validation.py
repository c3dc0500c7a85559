"""Cross-validation: how well a model predicts rows that it has not seen."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Number
from typing import NamedTuple

import numpy as np

from regress.data.dataset import Dataset
from regress.design.build import Design
from regress.design.folds import Folds, assign_folds
from regress.design.resamples import for_complete_rows, resample
from regress.design.rows import Rows
from regress.design.sample import replay
from regress.design.spec import Request, Spec
from regress.errors import DataError, counted, listing, warn
from regress.estimators.fit import Fit
from regress.inference.frequencies import refuse_counts
from regress.linalg.arrays import Bools, Floats, Ints
from regress.progress import progress
from regress.transforms.evaluate import Evaluator

# Given a request, its training rows and the held-out ones, return the positions of those that can
# be predicted, and some results for each.
Trial = Callable[[Request, Dataset, Dataset], tuple[Ints, Floats]]


class HeldOut(NamedTuple):
    """Each row's response, and its prediction from a model fitted without the row's fold."""

    folds: Folds
    observed: Floats
    predicted: Floats  # NaN where the other folds cannot make one


def cross_validate(fit: Fit, folds: object, seed: object) -> HeldOut:
    """Leave out each row in turn, or each of `folds`."""
    fit.need("resampling", "cross-validation")
    if folds is None:
        return _leave_one_out(fit)
    if isinstance(folds, Number) and fit.meat is None:
        refuse_counts(fit, "cross-validation", 'vcov=rg.cluster("id") to the model')
    estimator, scope = fit.estimator.starting_from(fit), fit.spec.bindings.scope()

    def trial(request: Request, training: Dataset, held_out: Dataset) -> tuple[Ints, Floats]:
        trained = estimator.fit(request, training, scope)
        rows = unseen_rows(trained.spec, held_out)
        return rows.positions, np.column_stack([rows.y, trained.mean_function(rows)])

    def in_own_columns(out: Bools) -> Floats:
        rows = fit.sample.rows("cross-validation").take(np.flatnonzero(out))
        trained = estimator.solve(resample(fit.design, (~out).astype(np.intp)))
        return np.column_stack([rows.y, trained.mean_function(rows)])

    assigned, results = in_folds(fit.design, folds, seed, trial, in_own_columns)
    return HeldOut(assigned, results[:, 0], results[:, 1:] if fit.link.classes else results[:, 1])


def in_folds(
    design: Design,
    folds: object,
    seed: object,
    trial: Trial,
    in_own_columns: Callable[[Bools], Floats],
) -> tuple[Folds, Floats]:
    """Run `trial` on each fold. Transforms are learned afresh from each training set.

    A formula may make no sense without a level, such as one of only two. The fold that has all of
    such a level is tried `in_own_columns`, those of the whole design.
    """
    rows = design.sample.rows("cross-validation")
    design.spec.bindings.refuse_lags(design.spec.request.framed, "cross-validation in folds")
    assigned, names = assign_folds(rows, folds, seed), list(rows.data.used)
    request, parts = for_complete_rows(design.spec.request), []
    with progress("cross-validation", len(assigned.labels)) as advance:
        for fold, label in enumerate(assigned.labels):
            places = np.flatnonzero(out := assigned.codes == fold)
            datasets = (rows.data.take(rows.positions[at], names) for at in (~out, out))
            try:
                at, part = trial(request, *datasets)
                parts.append((places[at], part))
            except DataError as error:
                if not in_lone_levels(design.spec, rows, out).any():
                    raise DataError(f"fold {label} cannot be held out: {error}") from None
                parts.append((places, in_own_columns(out)))
            advance(1)
    width = min(part.shape[1] for _, part in parts)  # the results that all folds have
    results = np.full((rows.n, width), np.nan)
    for places, part in parts:
        results[places] = part[:, :width]
    return assigned, results


def unseen_rows(spec: Spec, data: Dataset) -> Rows:
    """Evaluate held-out rows, response included, less those for which a spec has no columns."""
    request = replace(spec.request.for_scoring(), unseen="nan")
    return replay(spec, request, Evaluator(data, spec.bindings, "new"), quiet=True)


def predictable(spec: Spec, rows: Rows, results: Floats) -> tuple[Ints, int]:
    """Return the rows that have held-out `results`. Count the others with weight, and warn."""
    missing = np.isnan(results.reshape(rows.n, -1))
    known = ~(missing[:, 0] if missing.shape[1] == 1 else np.asarray(missing.any(axis=1)))
    lost = ~known if rows.counted is None else ~known & rows.counted
    if count := int(np.count_nonzero(lost)):
        cause = _lone_levels(spec, rows, lost) or "The other folds lack a level, a cell or a range."
        if count == rows.tally.weighted_rows:
            raise DataError(f"no row can be predicted from the other folds. {cause}")
        warn(
            f"cross-validation leaves out {counted(count, 'row')} that the other folds cannot "
            f"predict: {rows.named(lost)}. {cause}"
        )
    return np.flatnonzero(known), count


def _leave_one_out(fit: Fit) -> HeldOut:
    fit.need("hat matrix", "leaving out each row, rather than folds=10,")
    rows = fit.sample.rows("cross-validation")
    with np.errstate(divide="ignore", invalid="ignore"):
        predicted = np.where(fit.by_row("leverage") == 1, np.nan, fit.estimator.left_out(fit))
    return HeldOut(Folds(rows, np.arange(rows.n), range(rows.n)), rows.y, predicted)


def in_lone_levels(spec: Spec, rows: Rows, among: Bools) -> Bools:
    """Mark the rows that have a level which lies only `among` some rows."""
    marked = np.zeros(rows.n, dtype=bool)
    for key, lone in _lone_codes(spec, rows, among):
        marked |= np.isin(rows.values[key], lone)
    return marked


def _lone_levels(spec: Spec, rows: Rows, among: Bools) -> str:
    """Name a factor's levels that lie only `among` some rows."""
    for key, codes in _lone_codes(spec, rows, among):
        lone = [spec.variables[key].levels[code] for code in codes]
        return (
            f"No other row has the level {listing(lone)} of {spec.terms.variables[key].label}. "
            "Merge rare levels with lump(), or choose folds that each have them."
        )
    return ""


def _lone_codes(spec: Spec, rows: Rows, among: Bools) -> Iterator[tuple[str, Ints]]:
    for key in filter(spec.factors.__contains__, spec.terms.variables):
        codes = rows.values[key]
        if len(lone := np.setdiff1d(codes[among], codes[~among])):
            yield key, lone
