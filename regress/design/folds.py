"""Divide rows into the folds of a cross-validation."""

import math
import zlib
from collections.abc import Callable, Hashable, Sequence, Sized
from functools import partial
from numbers import Number
from typing import NamedTuple, TypeVar

import numpy as np

from regress.data.dataset import Dataset
from regress.data.levels import refuse_blank
from regress.design.rows import Rows
from regress.design.sample import InMemorySample, Sample, View, ViewedSample
from regress.errors import DataError
from regress.linalg.arrays import Bools, Floats, Ints
from regress.options import generator, whole_number

T = TypeVar("T")

_MOST_RANDOM = 1000  # folds of a Dask frame


class Folds(NamedTuple):
    """Some rows, and the fold of each."""

    rows: Rows
    codes: Ints  # from 0
    labels: Sequence[Hashable]

    def take(self, at: Ints) -> "Folds":
        """Return some of the rows."""
        return self._replace(rows=self.rows.take(at), codes=self.codes[at])

    def mean(self, losses: Floats) -> Floats:
        """Return the mean of each row's loss, or losses, weighted if the rows are."""
        weights = self.rows.weights
        if weights is None:
            return losses.mean(axis=0)
        return np.average(losses[weights > 0], axis=0, weights=weights[weights > 0])

    def standard_error(self, losses: Floats) -> float:
        """Return the standard error of the `mean` of one loss, from its spread over the folds."""
        weights = np.ones(self.rows.n) if self.rows.weights is None else self.rows.weights
        if not math.isfinite(mean := float(self.mean(losses))):
            return math.nan
        if (count := np.count_nonzero(np.bincount(self.codes, weights))) < 2:
            return math.nan
        deviations = weights * np.where(weights > 0, losses - mean, 0)
        shares = np.bincount(self.codes, deviations) / weights.sum()
        return math.hypot(*shares.tolist()) * math.sqrt(count / (count - 1))


def assign_folds(rows: Rows, folds: object, seed: object) -> Folds:
    """Read a ``folds=`` option: a number of random folds, or a column's name, or a vector."""
    if isinstance(folds, Number):
        count = whole_number("folds", folds, 2, rows.n)
        return Folds(rows, generator(seed).permutation(rows.n) % count, range(count))
    if isinstance(folds, str):
        column = rows.column(folds)
    elif isinstance(folds, Sized) and len(folds) == rows.n != rows.data.n:  # for the rows used
        column = Dataset.of({}, rows.index).align(folds, "folds")[0]
    else:
        column = rows.data.align(folds, "folds")[0].take(rows.at)
    factor = column.as_factor()
    refuse_blank(folds if isinstance(folds, str) else "folds", factor)
    present, codes = np.unique(factor.values, return_inverse=True)
    if present[0] < 0 or len(present) < 2:
        raise DataError("folds must give each row a fold, and there must be at least two.")
    return Folds(rows, codes, [factor.levels[code] for code in present])


class Splitter(NamedTuple):
    """A rule that gives each row its fold, whether the rows are in memory or in partitions."""

    split: Callable[[Rows], tuple[Ints, Sequence[Hashable]]]  # each row's code, and their labels
    columns: Sequence[str] = ()  # that it reads

    def training(self, sample: Sample, label: Hashable) -> Sample:
        """Return a sample in which the rows of one fold have no weight."""
        return self._through(sample, partial(self._training, label))

    def testing(self, sample: Sample, label: Hashable) -> Sample:
        """Return the rows of one fold."""
        return self._through(sample, partial(self._testing, label))

    def _through(self, sample: Sample, view: View) -> Sample:
        if sample.in_memory is None:
            return _SplitSample(sample, view, self.columns)
        return InMemorySample(view(sample.rows("this")))

    def _training(self, label: Hashable, rows: Rows) -> Rows:
        weights = np.where(
            self._within(label, rows), 0.0, 1 if rows.weights is None else rows.weights
        )
        return rows.regressing(rows.response, weights)

    def _testing(self, label: Hashable, rows: Rows) -> Rows:
        return rows.take(np.flatnonzero(self._within(label, rows)))

    def _within(self, label: Hashable, rows: Rows) -> Bools:
        codes, labels = self.split(rows)
        return codes == (labels.index(label) if label in labels else -1)


class _SplitSample(ViewedSample):
    """A view that needs whole partitions, and the columns that tell their folds."""

    def __init__(self, base: Sample, view: View, columns: Sequence[str]) -> None:
        super().__init__(base, view)
        self._columns = columns

    def reduce(
        self,
        task: Callable[[Rows], T],
        merge: Callable[[T, T], T],
        also: Sequence[str] = (),
        threads: bool = True,
    ) -> T:
        return super().reduce(task, merge, [*also, *self._columns], threads=False)


def splitter_of(sample: Sample, folds: object, seed: object) -> Splitter:
    """Read a ``folds=`` option. For rows in memory, the splitter must be given them all at once."""
    if sample.in_memory is not None:
        return Splitter(partial(_as_assigned, assign_folds(sample.rows("this"), folds, seed)))
    sample.need_passes("cross-validation")
    if isinstance(folds, str):
        return Splitter(partial(_by_column, folds), [folds])
    if not isinstance(folds, Number):
        raise DataError("with Dask, folds must be a number, or the name of a column.")
    count = whole_number("folds", folds, 2, _MOST_RANDOM)
    return Splitter(partial(_at_random, count, int(generator(seed).integers(2**62))))


def _as_assigned(folds: Folds, rows: Rows) -> tuple[Ints, Sequence[Hashable]]:
    return folds.codes, folds.labels


def _by_column(name: str, rows: Rows) -> tuple[Ints, Sequence[Hashable]]:
    factor = rows.column(name).as_factor()
    refuse_blank(name, factor)
    if not factor.is_clean():
        raise DataError(f"folds must give each row a fold, but {name} has missing values.")
    return factor.values, list(factor.levels)


def _at_random(count: int, seed: int, rows: Rows) -> tuple[Ints, Sequence[Hashable]]:
    """A partition's folds depend on its own responses, so that they are the same in each pass."""
    random = np.random.default_rng([seed, zlib.crc32(rows.y.tobytes())])
    return (random.permutation(rows.n) + random.integers(count)) % count, range(count)
