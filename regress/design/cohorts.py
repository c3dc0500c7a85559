"""Settle, from the rows of a fit, which cells of ``sunab()`` have a dummy, and their sizes."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from regress.data.column import Column, label_of
from regress.data.contrasts import OMITTING, Contrast
from regress.design.layout import Variable
from regress.errors import DataError, listing
from regress.formula.syntax import Node
from regress.formula.terms import cohort_arguments
from regress.linalg.arrays import Floats
from regress.transforms.calendars import Times, are_date_codes
from regress.transforms.functions.indicators import Cell

CELL_SIZES = "cell sizes"  # the state of a call: the total weight of each level's rows
_LEAST_LEAP = 7  # from the quarter 20194 to 20201


def cell_sizes(column: Column, weights: Floats | None) -> Counter[str]:
    """Return the total weight of each level's rows."""
    totals = np.bincount(column.values, weights, len(column.levels)).astype(float)
    return Counter(dict(zip(column.levels, totals.tolist(), strict=True)))


def cohort_variable(node: Node, references: Contrast, used: Collection[str]) -> Variable:
    """Order the cells by period and then cohort, and leave out the controls and the references."""
    cells = {label: Cell.named(label) for label in used}
    levels = tuple(sorted(cells, key=lambda each: (cells[each].period, *cells[each])))
    times = [cell.time for cell in cells.values()]
    first, last = min(times), max(times)
    if _leap(Times.of(Column("number", np.array(times)))):
        raise node.error(
            "the times look like dates, such as 201912, and must count periods. Write them and the "
            "cohort as 12 * year + month, or the like.",
            DataError,
        )
    if early := sorted({cell.cohort for cell in cells.values() if cell.is_treated_by(first)}):
        raise node.error(_always_treated(node, early, first), DataError)
    cohorts = {label_of(cell.cohort) for cell in cells.values()}
    if absent := [each for each in references.column_names if each not in cohorts]:
        raise node.error(f"no row has the reference cohort {listing(absent)}.", DataError)
    periods = {
        label: label_of(cell.period)
        for label in levels
        if (cell := cells[label]).is_treated_by(last)
        and label_of(cell.cohort) not in references.column_names
    }
    if not periods:
        raise node.error(
            f"no cohort is treated by the last time, {label_of(last)}. A cohort is the time of "
            "first treatment, in the same units as the time.",
            DataError,
        )
    if absent := [each for each in references.row_names if each not in periods.values()]:
        raise node.error(
            f"no treated row is in the reference period {listing(absent)}. Choose ref.p from "
            f"{listing([*dict.fromkeys(periods.values())], 12)}.",
            DataError,
        )
    omitted = tuple(label for label, period in periods.items() if period in references.row_names)
    return Variable(levels, levels, Contrast(OMITTING, row_names=omitted, column_names=(*periods,)))


def _leap(times: Times) -> bool:
    """Say whether times are codes of dates that pass the turn of a year, or of a month."""
    gaps = np.diff(times.values)
    return bool(len(gaps) and gaps.min() < gaps.max() >= _LEAST_LEAP) and are_date_codes(times)


def _always_treated(node: Node, cohorts: list[float], first: float) -> str:
    name, start = cohort_arguments(node)[0].label, label_of(first)
    codes = [label_of(each) for each in cohorts]
    return (
        f"the cohort {listing(codes)} is treated at or before the first time, {start}, so it is "
        "no control, and has no untreated period of its own. Leave its rows out, as with "
        f'subset="is.na({name}) | {name} > {start}". If {codes[0]} stands for never treated, '
        f"write the cohort as ifelse({name} == {codes[0]}, Inf, {name})."
    )
