"""How near a model's predictions come to some responses. Only its mean function is needed.

A response of classes is a weight in each class for each row, so that labels, counts of trials and
shares are all scored alike: as if each trial were a row.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from numbers import Real
from operator import add
from typing import NamedTuple

import numpy as np
from scipy import special

from regress.design.build import as_data, new_sample
from regress.design.request import row_option
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import WEIGHTS
from regress.errors import DataError, RegressError, counted, listing
from regress.estimators.fit import Fit
from regress.estimators.links import Link
from regress.estimators.mean import MeanFunction
from regress.linalg.arrays import Floats, quotient
from regress.linalg.interior import quantile_loss
from regress.options import one_of
from regress.transforms.bindings import Scope, columns_read


class Forecasts(NamedTuple):
    """The rows that can be scored. With classes, `predicted` has a column of chances for each."""

    observed: Floats
    predicted: Floats
    weights: Floats
    classes: Sequence[str]
    left_out: int
    notes: Sequence[str]

    @property
    def counts(self) -> Floats:
        """The weight that each row has in each class."""
        if len(self.classes) == 2:
            return np.column_stack([1 - self.observed, self.observed]) * self.weights[:, None]
        return (self.observed[:, None] == np.arange(len(self.classes))) * self.weights[:, None]


def classes_of(fit: Fit, purpose: str | None = None) -> Sequence[str]:
    """Return the names of the outcomes that a fit gives chances of, which a `purpose` needs."""
    request = fit.spec.request
    if fit.link.classes:
        return fit.link.classes
    if request.response_kind.name == "binomial":
        unnamed = ("failure", "success") if len(request.responses) > 1 else ("0", "1")
        return fit.spec.outcomes or unnamed
    if purpose:
        raise RegressError(
            f'{purpose} needs the chances of classes, as from family="binomial". This model '
            "predicts a number: use score()."
        )
    return ()


def unseen_option(fit: Fit, unseen: str) -> str:
    """Check an ``unseen=`` option. Only random effects have a population."""
    return one_of("unseen", unseen, ("error", "nan", *["population"] * bool(fit.spec.random)))


def forecasts(fit: Fit, data: object, weights: object, unseen: str, scope: Scope) -> Forecasts:
    """Predict some rows that have a response, or the fit's own, and count those that cannot be."""
    sample = _sample(fit, data, weights, unseen_option(fit, unseen), scope)
    classes = classes_of(fit)
    task = partial(_forecast, fit.mean_function, len(classes) == 2)
    *columns, absent = zip(*sample.reduce(task, add, threads=False), strict=True)
    observed, predicted, sizes = map(np.concatenate, columns)
    known = ~np.isnan(predicted if predicted.ndim == 1 else predicted[:, 0])
    left_out = int(np.count_nonzero(sizes[~known])) + (0 if data is None else sum(absent))
    if not (kept := known & (sizes > 0)).any():
        raise DataError("no row can be scored: each lacks a value or weight, or has a new level.")
    if not kept.all():
        observed, predicted, sizes = observed[kept], predicted[kept], sizes[kept]
    if len(classes) == 2 and not 0 <= observed.min() <= observed.max() <= 1:
        raise DataError(f"the response {fit.response.label} must be from 0 to 1, as in the fit.")
    notes = _notes(fit, sample, data is None, left_out)
    return Forecasts(observed, predicted, sizes, classes, left_out, notes)


def errors_of_numbers(observed: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
    """Return the RMSE, the MAE, and R² about these rows' own mean, which can be negative."""
    shares = weights / weights.sum()
    width = float(np.ptp(observed))
    unit = width or abs(float(observed[0])) or 1.0  # in which squares neither vanish nor overflow
    with np.errstate(over="ignore"):
        errors = np.abs(observed - predicted)
        mse = float((shares * (errors / unit) ** 2).sum())
    spread = float((shares * ((observed - (shares * observed).sum()) / unit) ** 2).sum())
    return {
        "rmse": unit * math.sqrt(mse),
        "mae": float((shares * errors).sum()),
        "r_squared": 1 - mse / spread if width else math.nan,
    }


def errors_of_quantile(
    tau: float | None, observed: Floats, predicted: Floats, weights: Floats
) -> dict[str, float]:
    """Return the mean of the check function, if the predictions are of a quantile."""
    if tau is None:
        return {}
    return {"quantile_loss": quantile_loss((observed - predicted) * (weights / weights.sum()), tau)}


def errors_of_chances(found: Forecasts) -> dict[str, float]:
    """Return the log loss, Brier score, AUC and error rate, for each trial.

    A trial of class c has the Brier score |p - e_c|² / 2 = (|p|² + 1) / 2 - p_c, which for two
    classes is the usual (y - p)².
    """
    shares, chances = found.counts / found.weights.sum(), found.predicted
    squares = (np.einsum("rc,rc->r", chances, chances) + 1) / 2
    table = confusion_counts(found, None)
    return {
        "log_loss": float(0 - special.xlogy(shares, chances).sum()),
        "brier": float((shares * (squares[:, None] - chances)).sum()),
        "auc": _mean_area(shares, chances),
        "error_rate": float(1 - table.trace() / table.sum()),
    }


def confusion_counts(found: Forecasts, threshold: float | None) -> Floats:
    """Count predicted by observed classes. Without a `threshold`, the likeliest is predicted."""
    chances, size = found.predicted, len(found.classes)
    if size == 2:
        chosen = (chances[:, 1] > (0.5 if threshold is None else threshold)).astype(np.intp)
    elif threshold is None:
        chosen = chances.argmax(axis=1)
    else:
        raise RegressError(f"a threshold needs two classes, not {size}: the likeliest is chosen.")
    return np.column_stack([np.bincount(chosen, each, size) for each in found.counts.T])


def roc_curve(chances: Floats, negatives: Floats, positives: Floats) -> Floats:
    """Return the false and the true positive rate, as a threshold falls past each chance."""
    order = np.argsort(-chances)
    last = np.append(np.flatnonzero(np.diff(chances[order])), len(order) - 1)  # of each tie
    sums = np.array([np.append(0, each[order].cumsum()[last]) for each in (negatives, positives)])
    return quotient(sums, sums[:, -1:])


def area_under(curve: Floats) -> float:
    """Return the chance that a positive outranks a negative, with half for a tie."""
    across, up = curve
    return float((np.diff(across) * (up[1:] + up[:-1])).sum() / 2)


def _mean_area(counts: Floats, chances: Floats) -> float:
    """Average the AUC over the pairs of classes that occur (Hand and Till, 2001)."""
    pairs = list(permutations(np.flatnonzero(counts.any(axis=0)), 2))
    areas = []
    for negative, positive in pairs[: 1 if counts.shape[1] == 2 else None]:
        at = np.flatnonzero(counts[:, negative] + counts[:, positive])
        curve = roc_curve(chances[at, positive], counts[at, negative], counts[at, positive])
        areas.append(area_under(curve))
    return float(np.mean(areas)) if areas else math.nan


def _sample(fit: Fit, data: object, weights: object, unseen: str, scope: Scope) -> Sample:
    spec = fit.spec
    if data is None:
        if weights is not None:
            raise RegressError("weights= is for new rows. Pass the data too.")
        fit.sample.need_passes("scoring without data")
        return fit.sample
    new, node = as_data(data), spec.request.weights

    def lacking(names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in new.known]

    if absent := lacking(columns_read(spec.request.responses, spec.bindings)):
        raise DataError(f"scoring needs the response, and the data lack {listing(absent)}.")
    if isinstance(weights, Real) and weights == 1:
        node = None
    elif weights is not None:
        node = row_option(weights, new, WEIGHTS)
    elif lacking(columns_read([node], spec.bindings)):
        raise DataError(
            "the fit is weighted, and these rows lack its weights. Pass weights=: an expression, "
            "a vector, or 1 to weigh them alike."
        )
    request = replace(spec.request.for_scoring(), weights=node, unseen=unseen)
    return new_sample(spec, request, new, scope)


def _forecast(
    mean: MeanFunction, is_binary: bool, rows: Rows
) -> list[tuple[Floats, Floats, Floats, int]]:
    linear, link = rows.each(mean.linear), mean.link
    predicted = link.mean(linear)
    if is_binary and isinstance(link, Link):
        with np.errstate(over="ignore"):  # one less a chance near one would round to nothing
            failure = link.complement(linear) if link.complement else 1 - predicted
        predicted = np.column_stack([failure, predicted]).clip(0, 1)
    weights = np.ones(rows.n) if rows.weights is None else rows.weights
    return [(rows.y, predicted, weights, rows.data.n - rows.n)]


def _notes(fit: Fit, sample: Sample, is_own: bool, left_out: int) -> list[str]:
    notes = ["These are the rows of the fit, which flatter it."] * is_own
    if left_out:
        where = listing(list(sample.tally.missing)) if not is_own else ""
        cause = f"a missing value or a new level in {where}" if where else "no prediction"
        notes.append(f"Left out: {counted(left_out, 'row')}, for {cause}.")
    return notes + (fit.design.dropped_notes if is_own else [])
