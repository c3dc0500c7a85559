"""What the rows are sorted by, which decides what correlation between neighbours means."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from regress.data.column import Column
from regress.design.rows import Rows
from regress.errors import DataError
from regress.estimators.fit import Fit
from regress.formula.syntax import quote_name
from regress.formula.terms import enclosed
from regress.linalg.arrays import Floats
from regress.transforms.bindings import columns_read

_TIME = re.compile(
    r"(?:.*[\W_])?(?:t|time\w*|date|year|yr|quarter|month|week|day|hour|period|trend)", re.I
)
_MOST_COLUMNS = 200
_FEWEST_CLUSTERS = 20
_FEWEST_GROUPS = 5


def time_order(rows: Rows) -> str | None:
    """Name a date, or a number that is called a time, which moves one way from row to row."""
    index = rows.index
    timed = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) and index.is_unique
    if timed and (index.is_monotonic_increasing or index.is_monotonic_decreasing):
        return str(index.name or "the index")
    for name, column in _columns(rows):
        if column.kind == "date" or (column.kind == "number" and _TIME.fullmatch(name)):
            steps = np.diff(column.values.astype(float))
            if (steps > 0).all() or (steps < 0).all():
                return name
    return None


def grouping(rows: Rows, residuals: Floats) -> str | None:
    """Name the column whose equal values lie together and best gather like residuals."""
    best, most = None, float(residuals @ residuals)  # what independent residuals would give
    for name, column in _columns(rows):
        starts = np.flatnonzero(np.append(True, column.values[1:] != column.values[:-1]))
        if _FEWEST_GROUPS <= len(starts) <= rows.n / 2 and column.is_clean():
            sums = np.add.reduceat(residuals, starts)
            if sums @ sums > most and len(pd.unique(column.values[starts])) == len(starts):
                best, most = name, float(sums @ sums)
    return best


def absorbed_unit(fit: Fit, rows: Rows) -> str | None:
    """Name the columns of the coarsest absorbed factor whose levels each lie together."""
    if not fit.absorbed or (grouped := fit.spec.request.grouped) is None:
        return None
    sizes = fit.spec.absorption.sizes
    for f in sorted(range(len(sizes)), key=sizes.__getitem__):
        if _FEWEST_GROUPS <= 1 + np.count_nonzero(np.diff(rows.groups[f])) == sizes[f]:
            nodes = [grouped.variables[key] for key in grouped.factors[f]]
            return ":".join(columns_read(nodes, fit.spec.bindings))
    return None


def strata(fit: Fit, rows: Rows, group: str) -> str | None:
    """Return the random term for groups too few to cluster, with any whole plots within them."""
    codes = pd.factorize(rows.column(group).values)[0]
    if (count := codes.max() + 1) >= _FEWEST_CLUSTERS or fit.spec.request.grouped:
        return None
    for key, node in fit.spec.terms.variables.items():
        if key in fit.spec.factors:
            cells = codes * len(fit.spec.variables[key].levels) + rows.values[key]
            runs = 1 + np.count_nonzero(np.diff(cells))
            if count < runs == len(np.unique(cells)) <= rows.n / 2:
                return f"(1 | {quote_name(group)}/{enclosed(node).label})"
    return f"(1 | {quote_name(group)})"


def _columns(rows: Rows) -> Iterator[tuple[str, Column]]:
    for name in list(rows.data.known)[:_MOST_COLUMNS]:
        with suppress(DataError):  # a column that no model could use
            yield name, rows.column(name)
