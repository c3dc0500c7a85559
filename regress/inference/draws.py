"""How a bootstrap draws rows. A resample is a count for each row, so no row is copied."""

from typing import NamedTuple

import numpy as np

from regress.design.rows import Rows
from regress.linalg.arrays import Ints


class GroupDraws(NamedTuple):
    """Draws of whole groups, as many as there are: clusters, or single rows."""

    rows: Rows
    groups: int
    codes: Ints | None = None  # the group of each row that has weight; None if each is its own
    title: str = ""

    @classmethod
    def of_rows(cls, rows: Rows) -> "GroupDraws":
        """Return the draws of the case bootstrap."""
        return cls(rows, rows.tally.weighted_rows)

    def counts(self, resamples: int, random: "np.random.Generator") -> Ints:
        """Return how often each resample has each row. A row without weight is never drawn."""
        counts = _tallied(random.integers(self.groups, size=(resamples, self.groups)))
        if self.codes is not None:
            counts = counts.take(self.codes, axis=1)
        if self.rows.counted is None:
            return counts
        padded = np.zeros((resamples, self.rows.n), counts.dtype)
        padded[:, self.rows.counted] = counts
        return padded


class BlockDraws(NamedTuple):
    """The circular block bootstrap (Politis and Romano, 1992): runs of rows, from any start.

    Two rows that are k apart share a block with the chance 1 - k / length. That is Bartlett's
    triangle, so the variance is close to Newey and West's with length - 1 lags.
    """

    rows: Rows
    length: int

    @property
    def title(self) -> str:
        """What is drawn."""
        return f"blocks of {self.length:,} rows" if self.length > 1 else ""

    def counts(self, resamples: int, random: "np.random.Generator") -> Ints:
        """Return how often each resample has each row."""
        n = self.rows.n
        starts = random.integers(n, size=(resamples, -(-n // self.length), 1))
        return _tallied((starts + np.arange(self.length)).reshape(resamples, -1)[:, :n] % n)


Draws = GroupDraws | BlockDraws


def _tallied(drawn: Ints) -> Ints:
    """Count each of 0 to n - 1 in each row of n draws, which are overwritten."""
    drawn += drawn.shape[1] * np.arange(len(drawn))[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
