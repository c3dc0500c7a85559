"""Results that print as R's do, render in a notebook, and export their table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pandas as pd

from regress.options import instance, whole_number
from regress.report.grids import anova_grid, plain_grid, with_legend
from regress.report.markup import export
from regress.report.notebook import as_html
from regress.report.parts import Grid, Part, as_text


class Printout(ABC):
    """Something with one layout, shown as text or as HTML."""

    @abstractmethod
    def _parts(self) -> Sequence[Part]: ...

    def __repr__(self) -> str:
        return as_text(self._parts())

    def _repr_html_(self) -> str:
        return as_html(self._parts())


class Tabular(Printout):
    """A printout whose heart is one table."""

    @abstractmethod
    def _grid(self) -> Grid: ...

    def to_markdown(self) -> str:
        """Return the table as Markdown."""
        return export(self._grid(), "markdown")

    def to_html(self) -> str:
        """Return the table as plain HTML."""
        return export(self._grid(), "html")

    def to_latex(self) -> str:
        """Return the table as a LaTeX ``tabular``."""
        return export(self._grid(), "latex")


class Table(Tabular):
    """Any DataFrame, with R's number format and safe exports.

    Parameters
    ----------
    table
        The numbers, such as the result of `tidy` or `confint`.
    digits
        The least number of significant digits to show.
    heading
        Text to print above the table.

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> print(rg.Table(fit.confint(), digits=2).to_markdown())
    |             |   2.5 % |   97.5 % |
    |:------------|--------:|---------:|
    | (Intercept) | 44.6463 |  47.7868 |
    | weight      | -0.0082 |  -0.0071 |
    """

    def __init__(
        self, table: pd.DataFrame | pd.Series, *, digits: int = 4, heading: str = ""
    ) -> None:
        table = table.to_frame() if isinstance(table, pd.Series) else table
        self.table: pd.DataFrame = instance("table", table, pd.DataFrame, "a DataFrame or a Series")
        self._digits = whole_number("digits", digits, 1, 17)
        self._heading = heading

    def _grid(self) -> Grid:
        return plain_grid(self.table, self._digits)

    def _parts(self) -> Sequence[Part]:
        return [self._heading, self._grid()] if self._heading else [self._grid()]


class Anova(Table):
    """An analysis-of-variance table. Its numbers are in `table`."""

    def __init__(self, table: pd.DataFrame, heading: str) -> None:
        self.table, self._heading = table, heading

    def _grid(self) -> Grid:
        return anova_grid(self.table)

    def _parts(self) -> Sequence[Part]:
        return [self._heading, *with_legend(self._grid())]
