"""The choice of contrasts that a factor carries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regress.errors import DataError, RegressError, listing
from regress.options import one_of

NAMES = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")
OMITTING = "omitting"  # dummies for the `picked` levels, whatever the other terms
DEFAULT = "default"  # whichever contrast the factor would take if none were chosen


@dataclass(frozen=True)
class Contrast:
    """A choice of coding, as plain data."""

    name: str  # one of NAMES, OMITTING, DEFAULT, or "matrix"
    base: int = 0  # the baseline of treatment contrasts
    numbered: bool = False  # R names treatment columns by number when given only a count
    size: int | None = None  # the number of levels that it was written for
    count: int | None = None  # keep only this many columns
    matrix: tuple[tuple[float, ...], ...] = ()
    row_names: tuple[str, ...] = ()  # of the matrix; for OMITTING, the references
    column_names: tuple[str, ...] = ()  # for OMITTING, the levels to keep, or none for all

    def picked(self, levels: Sequence[str]) -> list[int]:
        """Return the levels with OMITTING dummies: any `column_names`, less the `row_names`."""
        if absent := [level for level in self.row_names if level not in levels]:
            raise DataError(
                f"no row has the reference {listing(absent)}, only {listing(levels, 12)}."
            )
        kept = {*(self.column_names or levels)} - {*self.row_names}
        picked = [i for i, level in enumerate(levels) if level in kept]
        if self.column_names and not picked:
            raise DataError(f"none of the levels {listing(levels, 12)} is kept.")
        return picked


TREATMENT, SUM, POLY = Contrast("contr.treatment"), Contrast("contr.sum"), Contrast("contr.poly")


def as_contrast(choice: object) -> Contrast:
    """Read a contrast given by name, or as a matrix with a row for each level."""
    if isinstance(choice, Contrast):
        return choice
    if isinstance(choice, str):
        return Contrast(one_of("a contrast", f"contr.{choice.removeprefix('contr.')}", NAMES))
    try:
        frame = pd.DataFrame(choice).astype(float)
    except (TypeError, ValueError):
        frame = pd.DataFrame()
    if frame.empty or not np.isfinite(frame.to_numpy()).all():
        raise RegressError(f"a contrast must be one of {listing(NAMES)}, or a matrix of numbers.")
    rows, columns = (
        () if isinstance(axis, pd.RangeIndex) else tuple(map(str, axis)) for axis in frame.axes
    )
    return Contrast(
        "matrix",
        matrix=tuple(map(tuple, frame.to_numpy().tolist())),
        row_names=rows,
        column_names=columns,
    )
