"""Write tables of statistics with R's digits and stars."""

import math
from collections.abc import Sequence

import pandas as pd

from regress.numerals import format_numbers, format_p_values, round_decimals, zap_small
from regress.report.parts import Grid, Part

LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_STATISTICS = {"F", "F value", "t value", "Chisq", "Cp", "statistic"}
_P_VALUES = ("Pr(", "p-value")


def stars(p_value: float) -> str:
    """Return R's mark of significance."""
    return next((mark for bound, mark in _STARS if p_value <= bound), "")


def statistics_grid(
    rows: Sequence[str],
    headings: Sequence[str],
    columns: Sequence[Sequence[float]],
    digits: int,
    missing: Sequence[str],
) -> Grid:
    """Write a table as R's ``printCoefmat`` does. `missing` is how each row writes NaN."""
    test_digits = max(1, min(5, digits - 1))
    has_p = headings[-1].startswith(_P_VALUES)
    cells = _estimates(columns[0], columns[1], digits) if headings[0] == "Estimate" else []
    zapped = list(columns)
    for i in range(len(cells), len(columns) - has_p):
        if headings[i].startswith(("Sum ", "Mean ")) or headings[i].endswith("Df"):
            zapped[i] = zap_small(columns[i], digits)
        rounded = (
            [round_decimals(x, test_digits) for x in columns[i]]
            if headings[i] in _STATISTICS
            else zapped[i]
        )
        cells.append(format_numbers(rounded, digits))
    _show_hidden(
        cells,
        [() if h in _STATISTICS else x for h, x in zip(headings, zapped, strict=True)],
        digits,
    )
    if has_p:
        cells.append(format_p_values(columns[-1], test_digits))
    for values, written in zip(columns, cells, strict=True):
        for i, value in enumerate(values):
            if value != value:
                written[i] = missing[i]
    if has_p and any(p < 0.1 for p in columns[-1]):
        return Grid(rows, [*headings, ""], [*cells, [*map(stars, columns[-1])]], left=[len(cells)])
    return Grid(rows, headings, cells)


def frame_grid(table: pd.DataFrame, digits: int = 5, missing: Sequence[str] | None = None) -> Grid:
    """Write a DataFrame of statistics, as R's ``print.anova`` does by default."""
    columns = table.to_numpy(float).T.tolist()
    return statistics_grid(
        table.index.tolist(), table.columns.tolist(), columns, digits, missing or [""] * len(table)
    )


def plain_grid(table: pd.DataFrame, digits: int = 7) -> Grid:
    """Write any DataFrame, each numeric column in one notation, as R prints a data frame."""
    columns, words = [], []
    for i, (heading, series) in enumerate(table.items()):
        if series.dtype.kind not in "fiu":
            words.append(i)
            columns.append([str(value) for value in series])
            continue
        values = series.to_numpy(float, na_value=math.nan).tolist()
        is_p = str(heading).startswith((*_P_VALUES, "p_value"))
        columns.append(format_p_values(values, digits) if is_p else format_numbers(values, digits))
    return Grid(
        [str(label) for label in table.index], [str(name) for name in table.columns], columns, words
    )


def with_legend(grid: Grid) -> list[Part]:
    """Return a grid, followed by the key to its stars if it has any."""
    return [grid, LEGEND] if grid.headings[-1] == "" else [grid]


def _estimates(estimates: Sequence[float], errors: Sequence[float], digits: int) -> list[list[str]]:
    """Round both columns alike, so that the smallest entry shows `digits` digits."""
    both = [*estimates, *errors]
    sizes = [abs(value) for value in both if math.isfinite(value) and value]
    decimals = max(1, digits - 1 - math.floor(math.log10(min(sizes)))) if sizes else digits
    cells = format_numbers([round_decimals(value, decimals) for value in both], digits)
    width = max(map(len, cells))
    cells = [cell.rjust(width) for cell in cells]
    return [cells[: len(estimates)], cells[len(estimates) :]]


def _show_hidden(cells: list[list[str]], columns: Sequence[Sequence[float]], digits: int) -> None:
    """Rewrite the entries that were rounded to zero without being zero."""
    hidden = [
        (written, i, value)
        for written, values in zip(cells, columns, strict=False)
        for i, value in enumerate(values)
        if value and not written[i].strip("-0.")
    ]
    rewritten = format_numbers([value for *_, value in hidden], max(1, digits - 1))
    for (written, i, _), text in zip(hidden, rewritten, strict=True):
        written[i] = text
