"""What one step of time is, for a lag: learned from the times, or named by ``step =``."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regress.data.column import Column, Value, in_zone, label_of
from regress.errors import DataError, FormulaError, listing
from regress.linalg.arrays import Ints
from regress.transforms.statistics import Statistic

_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_OF_DATES = ("day", "weekday", "week", "month", "quarter", "year")
_WITH_DAYS_OFF = ("second", "clock second", "day", "weekday")
_DATE_CODES = {10: 4, 100: 53, 10_000: 1231}  # a year times the key, plus at most the value
_CHOICES = (
    'Pass step = "consecutive" if each time follows the one before it, or step = "unitary" to '
    "leave the lag missing after a gap."
)


class Calendar(NamedTuple):
    """A step of time: so many of a unit. Its "own" unit is that of a column of numbers."""

    unit: str
    size: Any  # for the unit "consecutive", the times of the fit


class Times(NamedTuple):
    """The distinct times of a column, in order."""

    values: NDArray[Any]  # numbers, or UTC times
    zone: tzinfo | None
    ranks: Ints  # each row's place among them, or -1
    rounding: float  # how far the column's own precision may have moved a number

    @classmethod
    def of(cls, clock: Column) -> "Times":
        """Read numbers, dates or an ordered factor."""
        if clock.is_coded:
            if not clock.ordered:
                raise DataError(
                    "time must be numbers, dates or an ordered factor, and these are labels."
                )
            clock = Column("number", np.where(clock.values < 0, np.nan, clock.values))
        codes, values = clock.distinct()
        order = np.argsort(values)
        order = order[np.isfinite(values[order])] if values.dtype.kind == "f" else order
        ranks = np.full(len(values) + 1, -1)
        ranks[order] = np.arange(len(order))
        values, rounding = values[order], 0.0
        if values.dtype.kind == "f":
            rounding = float(np.spacing(np.abs(values).max(initial=0).astype(clock.values.dtype)))
        return cls(values, clock.zone, ranks.take(codes), rounding)

    @property
    def are_dates(self) -> bool:
        """Whether they are dates, and not numbers."""
        return self.values.dtype.kind == "M"

    @property
    def local(self) -> pd.DatetimeIndex:
        """The dates as the clocks of their zone show them."""
        return in_zone(self.values, self.zone).tz_localize(None)

    @property
    def numbers(self) -> NDArray[Any]:
        """The times as doubles: dates in seconds since 1970."""
        if self.are_dates:
            return (self.values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return self.values.astype(float)

    def label(self, rank: int) -> str:
        """Write one time for a message."""
        return label_of((self.local if self.are_dates else self.values)[rank])

    def counts(self, unit: str) -> tuple[NDArray[Any], float]:
        """Return each time as a count, and how many counts make one `unit`."""
        if unit == "own":
            are_whole = self.values.dtype.kind == "i"
            return self.values.astype(np.int64) if are_whole else self.numbers, 1
        if unit in _PERIODS:
            return self.local.to_period(_PERIODS[unit]).asi8, 1
        if unit == "weekday":
            days = self.local.to_numpy().astype("datetime64[D]")
            if not (working := np.is_busday(days)).all():
                raise DataError(
                    f"the step is a weekday, and {self.label(int(working.argmin()))} is not one. "
                    'Fit with step = "day".'
                )
            return np.busday_count(days[0], days), 1
        index = pd.DatetimeIndex(self.values) if unit == "second" else self.local
        return index.asi8, float(np.timedelta64(1, "s") / np.timedelta64(1, index.unit))

    def ticks(self, calendar: Calendar) -> Ints:
        """Return the number of steps from the first time to each."""
        unit, size = calendar
        if unit == "consecutive":  # new rows must not close the gaps that they leave in the fit's
            return np.union1d(size, self.numbers).searchsorted(self.numbers)
        counts, per_unit = self.counts(unit)
        ticks = (counts - counts[0]) / (per_unit * size)
        slack = min(1e-6 + 4 * (self.rounding / size + np.spacing(ticks.max())), 0.05)
        if np.abs(ticks - ticks.round()).max() > slack:
            name = f"{size:g}" if unit == "own" else f"{size:g} {unit}{'s' * (size != 1)}"
            raise DataError(
                f"the times are not a whole number of steps of {name} apart. Fit with another "
                'step =, such as "consecutive" if each time follows the one before it.'
            )
        return ticks.round().astype(np.int64)


def calendar_of(times: Times, units: Ints, step: Value) -> Calendar:
    """Return the calendar that `step` names, or else the one that the times follow."""
    if step == "consecutive":
        return Calendar("consecutive", tuple(times.numbers.tolist()))
    if step not in (None, "unitary"):
        return _named(step, times.are_dates)
    if len(times.values) < 2:
        return Calendar("day" if times.are_dates else "own", 1.0)
    calendar = _of_dates(times, units) if times.are_dates else _longest_step(times, "own")
    if step is None:
        _refuse_shared_gaps(times, units, calendar)
    return calendar


def _named(step: Value, of_dates: bool) -> Calendar:
    if isinstance(step, float | int) and not isinstance(step, bool) and 0 < step < np.inf:
        if not of_dates:
            return Calendar("own", float(step))
        return Calendar("day", step) if step % 1 == 0 else Calendar("second", step * 86_400)
    if of_dates and isinstance(step, str) and step in _OF_DATES:
        return Calendar(step, 1.0)
    names = listing(["unitary", "consecutive", *_OF_DATES * of_dates])
    raise FormulaError(f"step must be a positive number{' of days' * of_dates}, or one of {names}.")


def _longest_step(times: Times, unit: str) -> Calendar:
    """Return the longest step of which all the gaps between the times are multiples."""
    counts, per_unit = times.counts(unit)
    gaps = np.diff(np.unique(counts))
    if (gaps == gaps.round()).all():
        return Calendar(unit, float(np.gcd.reduce(gaps.astype(np.int64)) or 1) / per_unit)
    return Calendar(unit, float(gaps.sum() / (gaps / gaps.min()).round().sum()))


def _of_dates(times: Times, units: Ints) -> Calendar:
    """Return the finest calendar in which a unit's next row is usually one step on."""
    earlier, later = _successions(times, units)
    usable: list[tuple[bool, Calendar]] = []  # those in which no lag is found go last
    for unit in _candidates(times.local):
        calendar = _longest_step(times, unit)
        ticks = times.ticks(calendar)
        moves = ticks[later] - ticks[earlier]
        if (moves > 0).all():  # no unit has two rows in one period
            share = np.count_nonzero(moves == 1) / max(len(moves), 1)
            if share >= 0.5 or (share and unit == "month" and not usable):
                return calendar
            usable.append((share == 0, calendar))
    return min(usable, key=lambda each: each[0])[1] if usable else _longest_step(times, "second")


def _candidates(local: pd.DatetimeIndex) -> Sequence[str]:
    """List the units from the finest, except that months on one day are not taken for days."""
    monthly = local.is_month_end.all() or local.day.nunique() == 1
    within_days = (local - local.normalize()).nunique() > 1
    working = (local.day_of_week < 5).all() and local.day_of_week.nunique() > 1
    return [
        *["month"] * bool(monthly),
        *["second", "clock second"] * within_days,
        "weekday" if working and _has_daily_rhythm(local) else "day",
        *["week", "month", "quarter", "year"],
    ]


def _has_daily_rhythm(local: pd.DatetimeIndex) -> bool:
    """Dates that are always some number of days apart, such as 30, miss weekends by chance."""
    gaps = np.diff(local.to_period("D").asi8)
    return bool(np.gcd.reduce(gaps) == 1)


def _successions(times: Times, units: Ints) -> tuple[Ints, Ints]:
    """Return the ranks of each pair of times that follow one another in some unit."""
    known, count = (times.ranks >= 0) & (units >= 0), len(times.values)
    cells = np.sort(units[known].astype(np.int64) * count + times.ranks[known])
    owners, ranks = np.divmod(cells, count)
    follows = (owners[1:] == owners[:-1]) & (ranks[1:] > ranks[:-1])
    return ranks[:-1][follows], ranks[1:][follows]


def _refuse_shared_gaps(times: Times, units: Ints, calendar: Calendar) -> None:
    """Gaps that no unit fills may be missing rows, or times that do not exist, such as holidays.

    One such gap is taken for missing rows. So are a few that only one series shows, at no fixed
    interval, unless it counts days or shorter steps.
    """
    ticks = times.ticks(calendar)
    if not len(gaps := np.flatnonzero(np.diff(ticks) > 1)):
        return
    earlier, later = _successions(times, units)
    starts, ends = (np.bincount(each, minlength=len(ticks)) for each in (earlier, later))
    crossing = np.cumsum(starts - ends)[gaps]  # how many units are seen on both sides of each
    gaps, shared = gaps[crossing > 0], np.count_nonzero(crossing > 1)
    periodic = len(gaps) > 2 and np.ptp(np.diff(gaps)) == 0
    recur = shared > 1 or periodic or (len(gaps) > 1 and calendar.unit in _WITH_DAYS_OFF)
    if len(gaps) and (
        recur or are_date_codes(times) or not (ticks[later] - ticks[earlier] == 1).any()
    ):
        first = int(gaps[0])
        others = f", nor in {len(gaps) - 1:,} more such gaps" * (len(gaps) > 1)
        raise DataError(
            f"no row has a time between {times.label(first)} and {times.label(first + 1)}{others}, "
            f"so the step of time is not clear. {_CHOICES}"
        )


def are_date_codes(times: Times) -> bool:
    """Say whether the times look like 20194, 1912, 201912 or 20191231."""
    if times.are_dates:
        return False
    for base, most in _DATE_CODES.items():
        years, parts = np.divmod(times.numbers, base)
        if ((years >= 1000) & (years < 3000) & (parts >= 1) & (parts <= most)).all():
            return True
    years, months = np.divmod(times.numbers, 100)  # 1912 and then 2001, but not the years 2001 on
    return bool(
        ((years < 100) & (months >= 1) & (months <= 12)).all() and 12 in months and np.ptp(years)
    )


TIME_STEP = Statistic(
    "time step",
    lambda *arguments: tuple(calendar_of(*arguments)),
    None,
    refusal="a unit's rows may lie in different partitions. Add the lagged column to the data.",
)
