"""The bootstrap, which draws together the rows that the covariance allows to be correlated."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from regress.data.column import cells_of
from regress.design.resamples import resample
from regress.errors import DataError, RegressError, counted, warn
from regress.estimators.fit import Fit
from regress.inference.coefficients import by_coefficient
from regress.inference.covariance import (
    CovarianceKind,
    repeated_choice,
    sandwich_of,
    with_covariance,
)
from regress.inference.draws import Draws, GroupDraws
from regress.inference.frequencies import refuse_counts
from regress.labels import index_of
from regress.linalg.arrays import Floats, Ints
from regress.linalg.resampling import BATCH_CELLS
from regress.options import generator, whole_number
from regress.progress import progress

_MOST_RESAMPLES = 1_000_000
_LEAST_BATCH = 8  # resamples that share one pass over the rows
_COVERING = 5  # a level in so many clusters is in over 99% of the resamples
_MOST_UNCOVERED = 0.1  # of the rows


def draws_for(fit: Fit, vcov: CovarianceKind) -> Draws:
    """Return the draws that go with a ``vcov=`` option; None is the model's own."""
    if "resampling" not in fit.claims:  # absorbed effects are judged by what is drawn
        fit.need("resampling", "the bootstrap")
    rows = fit.sample.rows("the bootstrap")
    if vcov is None:
        vcov = "classical" if fit.meat is None else fit.meat.choice
    if not ((sandwich := sandwich_of(vcov)) or isinstance(vcov, str)):
        raise RegressError(
            "a supplied covariance matrix does not say which rows the bootstrap must draw "
            'together. Pass vcov="classical" to draw single rows, or vcov=rg.cluster("column").'
        )
    if not (sandwich and sandwich.names_units):
        refuse_counts(fit, "the bootstrap", 'vcov=rg.cluster("id")')
    draws = sandwich.draws(rows) if sandwich else GroupDraws.of_rows(rows)
    if fit.absorbed:
        _refuse_split_levels(fit, draws)
    return draws


def bootstrap(
    fit: Fit, draws: Draws, resamples: int, seed: object, statistic: Callable[[Fit], object] | None
) -> tuple[pd.Series, pd.DataFrame]:
    """Return the coefficients or a statistic, and its values in each resample."""
    resamples, random = whole_number("n", resamples, 2, _MOST_RESAMPLES), generator(seed)
    with progress("bootstrap", resamples) as advance, fit.sample.checks_data_once():
        batches = _batches(fit, draws, resamples, random, advance)
        if statistic is None:
            estimates = by_coefficient(fit, fit.coefficients)
            replicates = np.vstack([_coefficients(fit, counts) for counts in batches])
        else:
            estimates = _as_numbers(statistic(fit))
            replicates = _statistics(fit, draws, batches, statistic, estimates.index)
    known = ~np.isnan(estimates.to_numpy())
    replicates[:, ~known] = np.nan
    _warn_of_gaps(replicates[:, known], "value" if statistic else "coefficient")
    return estimates, pd.DataFrame(replicates, columns=estimates.index.copy())


def _batches(
    fit: Fit,
    draws: Draws,
    resamples: int,
    random: "np.random.Generator",
    advance: Callable[[int], object],
) -> Iterator[Ints]:
    size = max(_LEAST_BATCH, BATCH_CELLS // (draws.rows.n * (fit.rank + 1)))
    for start in range(0, resamples, size):
        yield (counts := draws.counts(min(size, resamples - start), random))
        advance(len(counts))


def _coefficients(fit: Fit, counts: Ints) -> Floats:
    if not fit.absorbed:
        return fit.estimator.resampled(fit, counts)
    replicates = np.full((len(counts), len(fit.names)), np.nan)
    for values, count in zip(replicates, counts, strict=True):
        if again := _refit(fit, count):
            values[:] = again.coefficients
    return replicates


def _statistics(
    fit: Fit,
    draws: Draws,
    batches: Iterator[Ints],
    statistic: Callable[[Fit], object],
    labels: pd.Index,
) -> Floats:
    replicates, reduced, vcov = [], 0, repeated_choice(fit.meat, same_data=False)
    units = [f for f, spans in enumerate(_spans(fit, draws)) if spans.max() == 1]
    for count in (count for counts in batches for count in counts):
        if (again := _refit(fit, count, units)) is None:
            replicates.append(np.full(len(labels), np.nan))
            continue
        reduced += again.undrawn is not None
        values = _as_numbers(statistic(with_covariance(again, vcov) if vcov else again))
        replicates.append(
            (values if values.index.equals(labels) else values.reindex(labels)).to_numpy()
        )
    if reduced:
        warn(
            f"in {counted(reduced, 'resample')} the model lost a column, as when a rare level is "
            "absent. The coefficients that need it are NaN, and update() may take another "
            "baseline. Merge rare levels with lump()."
        )
    return np.array(replicates)


def _refit(fit: Fit, counts: Ints, units: Collection[int] = ()) -> Fit | None:
    """Fit a resample. If a factor loses its baseline, its coefficients are marked `undrawn`."""
    try:
        again = fit.estimator.starting_from(fit).solve(resample(fit.design, counts, units))
    except DataError:
        return None
    lost = again.aliased & ~fit.aliased
    return replace(again, undrawn=again.estimates.tied_to(lost)) if lost.any() else again


def _as_numbers(result: object) -> pd.Series:
    """Read what a statistic returned."""
    try:
        if isinstance(result, pd.Series | Mapping):
            values = pd.Series(result, dtype=float)
        elif result is None or isinstance(result, str):
            values = pd.Series()
        elif (numbers := np.asarray(result, dtype=float)).ndim:
            values = pd.Series(numbers)
        else:
            values = pd.Series(numbers[None], index_of(["statistic"]))
    except (TypeError, ValueError):
        values = pd.Series()
    if not values.index.is_unique:
        raise RegressError("statistic returned a label twice. Add .to_numpy() to number them.")
    if values.empty:
        raise RegressError(
            "statistic must return a number, a list of numbers, or a dict or Series with distinct "
            f'labels, not this {type(result).__name__}. Of a table, take a column: ["Estimate"].'
        )
    return values


def _warn_of_gaps(replicates: Floats, noun: str) -> None:
    infinite = np.isinf(replicates).any(axis=1)
    if separated := int(infinite.sum()):
        warn(
            f"some {noun} is infinite in {counted(separated, 'resample')}, as when the rows drawn "
            "are separated. Its standard error is then infinite: use the percentile intervals."
        )
    if lacking := int((np.isnan(replicates).any(axis=1) & ~infinite).sum()):
        warn(
            f"{counted(lacking, 'resample')} could not estimate every {noun}, as when a rare "
            f"level is absent. Each {noun} is summarized over the resamples that estimate it."
        )


def _spans(fit: Fit, draws: Draws) -> Iterator[Ints]:
    """Yield, for each absorbed factor, in how many clusters each row's level lies."""
    if fit.absorbed and isinstance(draws, GroupDraws) and draws.codes is not None:
        for levels in draws.rows.without_zero_weights().groups:
            firsts = np.unique(cells_of([levels, draws.codes])[0], return_index=True)[1]
            yield np.bincount(levels[firsts])[levels]


def _refuse_split_levels(fit: Fit, draws: Draws) -> None:
    """A level must be drawn whole, or in so many parts that resamples can estimate its effect."""
    groupings = fit.spec.absorption.groupings
    if not isinstance(draws, GroupDraws) or draws.codes is None:
        raise RegressError(
            "rows drawn at random do not cover the absorbed levels, so the bootstrap must draw "
            f'whole clusters. Pass vcov=rg.cluster("{groupings[0].label}").'
        )
    for grouping, spans in zip(groupings, _spans(fit, draws), strict=True):
        share = np.mean((spans > 1) & (spans < min(_COVERING, draws.groups)))
        if share > _MOST_UNCOVERED:
            raise RegressError(
                f"the bootstrap cannot draw {draws.title}: {share:.0%} of the rows have a level of "
                f"{grouping.label} that is split among fewer than {_COVERING} of them, which "
                "resamples would break up. Draw clusters that hold whole levels, or use the "
                "model's own errors."
            )
