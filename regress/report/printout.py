"""Results that print as R's do, render in a notebook, and export their table."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

import pandas as pd

from regress.argument_hints import hint_methods
from regress.findings import Findings
from regress.options import instance, whole_number
from regress.report.exports import Exhibit, Exports
from regress.report.notebook import as_html
from regress.report.sections import Aside, Section, Sheet, as_text
from regress.report.sheets import LEGEND, anova_sheet, plain_sheet, with_legend


class Printout(ABC):
    """Something with one layout, shown as text or as HTML."""

    def __init_subclass__(cls) -> None:
        hint_methods(cls)  # every model and every result is a printout

    @abstractmethod
    def _sections(self) -> Sequence[Section]: ...

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())


class Tabular(Printout, Exports):
    """A printout of one table. Its other text becomes the notes of an export."""

    _caption = ""

    @abstractmethod
    def _sheet(self) -> Sheet: ...

    def _exhibit(self) -> Exhibit:
        sheet, notes = self._sheet(), []
        for section in self._sections():
            text = section.remark if isinstance(section, Aside) else section
            if isinstance(text, str) and text not in (LEGEND, self._caption):
                notes += re.sub(r"\n +", " ", text).split("\n")  # an indented line continues one
        # A line that ends in a colon introduces a part of the printout, which is not exported.
        notes = [note.strip() for note in notes if not note.endswith((":", "---"))]
        return Exhibit(sheet, [note for note in notes if note not in sheet.rows], self._caption)


class Table(Tabular):
    """Any DataFrame, with R's number format and safe exports.

    Parameters
    ----------
    table
        The numbers, such as the result of `tidy` or `confint`. `Findings` bring their notes.
    digits
        The least number of significant digits to show.
    heading
        Text to print above the table.
    caption
        A title for the display and for each export.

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
        self,
        table: pd.DataFrame | pd.Series,
        *,
        digits: int = 4,
        heading: str = "",
        caption: str = "",
    ) -> None:
        table = table.to_frame() if isinstance(table, pd.Series) else table
        self.table: pd.DataFrame = instance("table", table, pd.DataFrame, "a DataFrame or a Series")
        self._digits = whole_number("digits", digits, 1, 17)
        self._heading = instance("heading", heading, str, "text")
        self._caption = instance("caption", caption, str, "text")
        self._notes = table.notes if isinstance(table, Findings) else ()

    def _sheet(self) -> Sheet:
        if isinstance(self.table, Findings):
            return self.table._sheet(self._digits)
        return plain_sheet(self.table, self._digits)

    def _exhibit(self) -> Exhibit:
        return Exhibit(self._sheet(), [*self._heading.split("\n"), *self._notes], self._caption)

    def _sections(self) -> Sequence[Section]:
        return [*filter(None, (self._caption, self._heading)), self._sheet(), *self._notes]


class Anova(Table):
    """An analysis of variance or of deviance, which prints as R's does.

    Attributes
    ----------
    table : DataFrame
        The numbers, under R's labels.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        heading: str,
        notes: Sequence[str] = (),
        asides: Sequence[str] = (),
    ) -> None:
        self.table, self._heading, self._caption = table, heading, ""
        self._notes = [*notes, *asides]
        self._below: list[Section] = [*notes, *map(Aside, asides)]

    def _sheet(self) -> Sheet:
        return anova_sheet(self.table)

    def _sections(self) -> Sequence[Section]:
        return [self._heading, *with_legend(self._sheet()), *self._below]
