"""The differences between adjusted means, as emmeans gives them, with the labels of TukeyHSD."""

import math

import numpy as np
import pandas as pd

from regress.errors import RegressError
from regress.findings import Findings
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Ints
from regress.margins.axes import operand
from regress.margins.cells import Nesting
from regress.margins.comparisons import Comparison, Functions, GroupedCells, compared
from regress.margins.multiplicity import ADJUSTMENTS
from regress.options import one_of

_MOST_LEVELS = 1000
_MOST_PAIRS = 1_000_000


def pairwise_differences(covariance: Covariance, request: Comparison) -> Findings:
    """Compare each pair of cells within each group."""
    fit, question = covariance.fit, request.question
    one_of("adjust", request.adjust, ADJUSTMENTS)
    if not Nesting.of(fit).relatives(question.shown):  # all combinations occur
        count = math.prod(axis.size for axis in question.factors)
        groups = math.prod(axis.size for axis in question.by)
        _refuse_count(count, groups * math.comb(count, 2))
    cells = GroupedCells.of(fit, request)
    sizes, places = np.bincount(cells.groups), np.arange(len(cells.groups))
    _refuse_count(int(sizes.max()), int(sizes @ (sizes - 1)) // 2)
    later = np.cumsum(sizes)[cells.groups] - places - 1
    first = places.repeat(later)
    second = first + 1 + np.arange(len(first)) - (np.cumsum(later) - later)[first]
    functions = differences(cells, first, second, request.exponentiate)._replace(noun="pairs")
    headings = "ratio" if request.exponentiate else "diff", "lwr", "upr", "p adj", "se", "df"
    return compared(covariance, request, cells, functions, headings)


def differences(cells: GroupedCells, first: Ints, second: Ints, as_ratios: bool) -> Functions:
    """Return each `second` cell less its `first`, named as in "b-a" or "b/a"."""
    names, sign = [*map(operand, cells.names)], "/" if as_ratios else "-"
    codes, distinct = pd.factorize(cells.codes[first] * len(names) + cells.codes[second])
    halves = zip(*(each.tolist() for each in np.divmod(distinct, len(names))), strict=True)
    labels = [f"{names[b]}{sign}{names[a]}" for a, b in halves]
    both = np.column_stack([first, second])
    return Functions(both, np.broadcast_to([-1.0, 1.0], both.shape), labels, codes)


def _refuse_count(cells: int, pairs: int) -> None:
    if not 2 <= cells <= _MOST_LEVELS:
        raise RegressError(f"pairwise() needs from 2 to {_MOST_LEVELS} levels, not {cells:,}.")
    if pairs > _MOST_PAIRS:
        raise RegressError(
            f"{pairs:,} pairs are too many: the limit is {_MOST_PAIRS:,}, in all groups together. "
            "Choose fewer levels or groups with at=."
        )
