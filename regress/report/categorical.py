"""The pieces of the printout of a model of classes, as nnet and MASS lay them out."""

from collections.abc import Sequence

from regress.estimators.fit import Fit
from regress.linalg.arrays import Floats
from regress.numerals import format_number, format_numbers
from regress.report.sections import Sheet, flush_right


def number_sheet(
    rows: Sequence[str], headings: Sequence[str], values: Floats, digits: int
) -> Sheet:
    """Write a matrix as R prints one."""
    return Sheet(rows, headings, [format_numbers(each, digits) for each in values.T.tolist()])


def class_sheet(fit: Fit, values: Floats) -> Sheet:
    """Write a value for each coefficient, with a row for each equation."""
    equations = fit.link.equations
    return number_sheet(equations, fit.layout.names, values.reshape(len(equations), -1), 7)


def threshold_sheet(rows: Sequence[str], headings: Sequence[str], values: Floats) -> Sheet:
    """Write a matrix to four decimals, at one width."""
    cells = flush_right(format_numbers(values.T.round(4).ravel().tolist(), 7))
    columns = [cells[start : start + len(rows)] for start in range(0, len(cells), len(rows))]
    return Sheet(rows, headings, columns, range(len(headings)))


def deviance_lines(fit: Fit) -> list[str]:
    """Give the deviance and AIC."""
    figures = {"Residual Deviance": fit.deviance, "AIC": fit.measures.aic}
    return ["", *(f"{name}: {format_number(value, 7)} " for name, value in figures.items())]
