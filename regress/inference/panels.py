"""Errors that are correlated over time in a panel, with fixest's factors for small samples."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from regress.design.rows import Rows
from regress.errors import DataError, RegressError
from regress.estimators.fit import Meat
from regress.estimators.membership import cluster_codes
from regress.estimators.predictor import Basis
from regress.inference.draws import Draws
from regress.inference.sandwich import Regression, Sandwich, dense_coordinates
from regress.linalg.arrays import Floats, Ints, gram_of
from regress.linalg.blocks import BLOCK_CELLS
from regress.linalg.groups import group_sums
from regress.transforms.calendars import Times, calendar_of


@dataclass(frozen=True)
class OverTime(Sandwich):
    """Newey and West's errors within each unit, or Driscoll and Kraay's across all the units."""

    kind: str  # "panel Newey-West" or "Driscoll-Kraay"
    lags: int | None
    time: str
    by: str | None
    step: str | float | None

    @property
    def columns(self) -> Sequence[str]:
        return [self.time] if self.by is None else [self.by, self.time]

    @property
    def clusters(self) -> Sequence[Any]:
        return [self.time] * (self.kind == "Driscoll-Kraay")

    def options(self) -> Mapping[str, Any]:
        return dict(vars(self))

    def estimate(self, regression: Regression) -> Meat:
        """Weigh the products of scores that are k steps of time apart by 1 - k / (lags + 1)."""
        fit, name = regression.fit, self.kind.removeprefix("panel ")
        rows = fit.working.rows(f"a {name} covariance").without_zero_weights()
        units = np.zeros(rows.n, np.intp) if self.by is None else cluster_codes(self.by, rows)[0]
        ticks, periods = self._clock(rows, units)
        lags = int(len(ticks) ** 0.25) if self.lags is None else self.lags
        if lags > ticks[-1]:
            raise RegressError(
                f"lags must be at most {ticks[-1]:,}, the steps that {self.time} spans."
            )
        if self.kind == "Driscoll-Kraay":
            meat = _bartlett(_by_period(regression.scoring, rows, periods, len(ticks)), ticks, lags)
        else:  # lay the units end to end, out of one another's reach
            places = units.astype(np.int64) * (ticks[-1] + lags + 1) + ticks[periods]
            meat = np.zeros((regression.scoring.matrix.shape[1] - 1,) * 2)
            for at in _whole_units(rows, units, places):
                block = dense_coordinates(regression.scoring, rows.take(at))
                meat += _bartlett(block[:-1] * block[-1], places[at], lags)
        if regression.corrected:
            meat *= len(ticks) / (len(ticks) - 1)
            meat *= (fit.nobs - 1) / (regression.df_residual or math.nan)
        title = f"{name}, {lags} lags of {self.time}" + f" within {self.by}" * (self.by is not None)
        df = math.inf if regression.df_tests == math.inf else len(ticks) - 1
        return Meat(meat, df, title, name, 1e-13 * regression.variance, self)

    def draws(self, rows: Rows) -> Draws:
        raise RegressError(
            "the bootstrap does not draw runs of time in a panel. Use the model's own errors, or "
            'draw whole units: vcov=rg.cluster("column").'
        )

    def _clock(self, rows: Rows, units: Ints) -> tuple[Ints, Ints]:
        """Return the distinct times in steps, as ``lag`` counts them, and which each row has."""
        clock = rows.column(self.time)
        times = Times.of(clock)
        if (missing := times.ranks < 0).any():
            raise DataError(
                f"{self.time} is missing in {rows.named(missing)}. Fill it in, or leave those "
                "rows out of the fit."
            )
        step = 1.0 if clock.is_coded and self.step in (None, "unitary") else self.step
        ticks, periods = np.unique(
            times.ticks(calendar_of(times, units, step)), return_inverse=True
        )
        if len(ticks) < 2:
            raise DataError(f"all rows have one {self.time}. These errors need at least two times.")
        return ticks, periods.take(times.ranks)


def _by_period(scoring: Basis, rows: Rows, periods: Ints, count: int) -> Floats:
    sums = np.zeros((scoring.matrix.shape[1] - 1, count))
    for at, block in scoring.blocks(rows):
        sums += group_sums(block[:-1], periods[at], count, block[-1])
    return sums


def _whole_units(rows: Rows, units: Ints, places: Ints) -> Iterator[Ints]:
    """Yield blocks of rows, by unit and time, that cut no unit in two."""
    order = np.argsort(places, kind="stable")
    if (repeated := np.diff(places[order]) == 0).any():
        raise DataError(
            f"a unit has two rows at one time, in {rows.named(order[1:][repeated])}. Name the unit "
            "with by=, keep one row for each, or use rg.driscoll_kraay()."
        )
    units = units[order]
    starts = np.unique(units.searchsorted(units[:: max(256, BLOCK_CELLS // max(rows.width, 1))]))
    for start, stop in pairwise([*starts.tolist(), rows.n]):
        yield order[start:stop]


def _bartlett(scores: Floats, places: Ints, lags: int) -> Floats:
    """Sum the squared sums of the scores in each window of lags + 1 steps, over that length.

    Two scores k apart share lags + 1 - k windows. A sum changes only as a score enters or leaves.
    """
    changes = np.concatenate([places, places + lags + 1])
    order = np.argsort(changes, kind="stable")
    sums = np.cumsum(np.hstack([scores, -scores])[:, order[:-1]], axis=1)
    return gram_of(sums * np.sqrt(np.diff(changes[order]) / (lags + 1)))
