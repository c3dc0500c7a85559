"""Derivatives of any row-wise function, with a step that each row finds for itself."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from regress.errors import DataError
from regress.linalg.arrays import EPSILON, Floats, Ints

# Given values for some rows, and which rows they are, return shape (columns, rows).
RowFunction = Callable[[Floats, Ints], Floats]

_FIRST_STEP = 0.0713  # of the spread; no round share, which could be a whole number of periods
_SHRINK = 15.7
_ROUNDS = 14
_CONVERGED = 1e-7  # two extrapolations that agree so far leave an error of about 1e-10
_MOST_ERROR = 1e-4


def derivative(function: RowFunction, x: Floats, spread: float, name: str) -> Floats:
    """Differentiate by Richardson's extrapolation of central differences.

    The first step is a share of the `spread`, where the rounding of a far origin matters least, and
    which is exact up to quartics. It shrinks in those rows where the function bends within it, as
    a log does near zero, or a daily cycle in a year's data.
    """
    todo = np.arange(len(x))
    middle = function(x, todo)
    slopes, least_errors = np.full(middle.shape, np.nan), np.full(len(x), np.inf)
    step = _FIRST_STEP * (spread or float(np.abs(x).max(initial=0)) or 1.0)
    with np.errstate(all="ignore"):
        for _ in range(_ROUNDS):
            found, error = _extrapolated(function, x[todo], todo, middle[:, todo], step)
            better = error < least_errors[todo]
            slopes[:, todo[better]], least_errors[todo[better]] = found[:, better], error[better]
            step /= _SHRINK
            todo = todo[(least_errors[todo] > _CONVERGED) & (step > 64 * EPSILON * np.abs(x[todo]))]
            if not len(todo):
                break
    if (failed := least_errors > _MOST_ERROR).any():
        raise DataError(
            f"the fit jumps or ends at {name} = {x[failed][0]:g}, so it has no slope there."
        )
    return slopes


def _extrapolated(
    function: RowFunction, x: Floats, rows: Ints, middle: Floats, step: float
) -> tuple[Floats, Floats]:
    """Return the slopes from three steps, each half the last, and each row's relative error."""
    quotients, bends = [], []
    for share in (1, 1 / 2, 1 / 4):
        size = (np.abs(x) + share * step) - np.abs(x)  # so that x plus and minus it are exact
        up, down = function(x + size, rows) - middle, middle - function(x - size, rows)
        quotients.append((up + down) / (2 * size))
        bends.append(np.abs(up - down) / size)
    coarse, fine = (b + (b - a) / 3 for a, b in pairwise(quotients))
    rounding = 64 * EPSILON * np.abs(middle) / step
    # A bend shrinks with the step, and a kink stays. One that grows is a spike between the steps.
    spike = np.maximum(bends[2] - 1.01 * bends[0], 0)
    errors = np.maximum(np.abs(fine - coarse) + spike - rounding, 0).max(axis=0)
    scale = (np.abs(fine) + bends[2]).max(axis=0)
    error = np.where(errors == 0, 0, errors / scale)
    return fine + (fine - coarse) / 15, np.where(np.isnan(error), np.inf, error)
