"""Write tables of statistics with R's digits and stars."""

import math
from collections.abc import Callable, Sequence

import pandas as pd

from regress.numerals import format_numbers, format_p_values, zap_small
from regress.report.sections import Section, Sheet, flush_right

LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
STARS_NOTE = ", ".join(f"{mark} p < {bound}" for bound, mark in _STARS)  # the legend, for exports
_STATISTICS = {"F", "F value", "t value", "z value", "Chisq", "Cp", "statistic"}
_P_VALUES = ("Pr(", "p-value")


def _stars(p_value: float) -> str:
    """Return R's mark of significance."""
    return next((mark for bound, mark in _STARS if p_value <= bound), "")


def statistics_sheet(
    rows: Sequence[str],
    headings: Sequence[str],
    columns: Sequence[Sequence[float]],
    digits: int,
    missing: Callable[[int, str], str],
    alike: int = 2,
) -> Sheet:
    """Write a table as R's ``printCoefmat`` does. `missing` writes NaN, given row and heading.

    If the first column holds estimates, the first `alike` columns get the same decimals.
    """
    test_digits = max(1, min(5, digits - 1))
    has_p = headings[-1].startswith(_P_VALUES)
    cells = _estimates(columns[:alike], digits) if headings[0] == "Estimate" else []
    for i in range(len(cells), len(columns) - has_p):
        if headings[i] in _STATISTICS:
            rounded = [round(value, test_digits) for value in columns[i]]
        else:
            rounded = zap_small(columns[i], digits)
        cells.append(format_numbers(rounded, digits))
    if has_p:
        cells.append(format_p_values(columns[-1], test_digits))
    for heading, values, written in zip(headings, columns, cells, strict=True):
        for i, value in enumerate(values):
            if value != value:
                written[i] = missing(i, heading)
    if has_p and any(p < 0.1 for p in columns[-1]):
        return Sheet(
            rows, [*headings, ""], [*cells, [*map(_stars, columns[-1])]], left=[len(cells)]
        )
    return Sheet(rows, headings, cells)


def anova_sheet(table: pd.DataFrame, digits: int = 5, absent: str = "") -> Sheet:
    """Write a DataFrame as R's ``print.anova`` does."""
    rows = table.index.tolist()
    headings = table.columns.tolist()
    columns = table.to_numpy(float).T.tolist()
    df = dict(zip(headings, columns, strict=True)).get("Df", [0] * len(rows))

    def missing(row: int, heading: str) -> str:
        """R tells a test that is undefined (NaN) from one that does not apply (NA)."""
        tested = abs(df[row]) > 0 and rows[row] != "Residuals"
        return "NaN" if tested or heading == "Mean Sq" else absent

    return statistics_sheet(rows, headings, columns, digits, missing)


def plain_sheet(table: pd.DataFrame, digits: int = 7) -> Sheet:
    """Write any DataFrame, each numeric column in one notation, as R prints a data frame."""
    columns, words = [], []
    for i, (heading, series) in enumerate(table.items()):
        if series.dtype.kind not in "fiu":
            words.append(i)
            columns.append([str(value) for value in series])
            continue
        values = series.to_numpy(float, na_value=math.nan).tolist()
        is_p = str(heading).startswith((*_P_VALUES, "p_value", "p adj"))
        columns.append(
            format_p_values(values, digits) if is_p else _numbers(values, digits, heading)
        )
    rows, headings = list(map(_label, table.index)), list(map(_label, table.columns))
    corner = _label(tuple(name for name in table.index.names if name is not None))
    return Sheet(rows, headings, columns, words, corner=corner)


def with_legend(sheet: Sheet) -> list[Section]:
    """Return a sheet, followed by the key to its stars if it has any."""
    return [sheet, LEGEND] if sheet.has_stars else [sheet]


def _numbers(values: Sequence[float], digits: int, heading: object) -> list[str]:
    """Write a column. The ends of intervals get the digits that show their side of 1."""
    cells = format_numbers(values, digits)
    is_end = str(heading).endswith(("lwr", "upr", "conf_low", "conf_high", " %"))
    near = [i for i, value in enumerate(values) if 1e-12 < abs(value - 1) < 1 and is_end]
    return (
        _numbers(values, digits + 1, heading) if any(float(cells[i]) == 1 for i in near) else cells
    )


def _label(label: object) -> str:
    if isinstance(label, tuple):
        return ", ".join(map(str, label))
    return label if isinstance(label, str) else str(label)  # str() would unmark raw LaTeX


def _estimates(columns: Sequence[Sequence[float]], digits: int) -> list[list[str]]:
    """Round some columns alike, so that the smallest entry shows `digits` digits."""
    both, count = [value for column in columns for value in column], len(columns[0])
    sizes = [abs(value) for value in both if math.isfinite(value) and value]
    decimals = max(1, digits - 1 - math.floor(math.log10(min(sizes)))) if sizes else digits
    cells = flush_right(format_numbers([round(each, decimals) for each in both], digits))
    return [cells[i * count : (i + 1) * count] for i in range(len(columns))]
