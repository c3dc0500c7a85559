"""Results that print as R's do, render in a notebook, and export their table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pandas as pd

from regress.findings import Findings
from regress.options import instance, whole_number
from regress.report.markup import export
from regress.report.notebook import as_html
from regress.report.sections import Section, Sheet, as_text
from regress.report.sheets import anova_sheet, plain_sheet, with_legend


class Printout(ABC):
    """Something with one layout, shown as text or as HTML."""

    @abstractmethod
    def _sections(self) -> Sequence[Section]: ...

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())


class Tabular(Printout):
    """A printout whose heart is one table."""

    @abstractmethod
    def _sheet(self) -> Sheet: ...

    def _export(self, markup: str) -> str:
        return export(self._sheet(), markup)

    def to_markdown(self) -> str:
        """Write the table as Markdown. In R: ``knitr::kable(x)``.

        Returns
        -------
        str
            A pipe table, in which names and levels stay text.

        See Also
        --------
        to_html, to_latex
        """
        return self._export("markdown")

    def to_html(self) -> str:
        """Write the table as HTML. In R: ``knitr::kable(x, "html")``.

        Returns
        -------
        str
            One ``<table>``, without styles.

        See Also
        --------
        to_markdown, to_latex
        """
        return self._export("html")

    def to_latex(self) -> str:
        """Write the table as LaTeX. In R: ``knitr::kable(x, "latex")``.

        Returns
        -------
        str
            A ``tabular`` that needs no package; inside a ``table``, if there is a caption.

        See Also
        --------
        to_markdown, to_html
        """
        return self._export("latex")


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
        self._heading, self._caption = heading, instance("caption", caption, str, "text")
        self._notes = table.notes if isinstance(table, Findings) else ()

    def _sheet(self) -> Sheet:
        return plain_sheet(self.table, self._digits)

    def _export(self, markup: str) -> str:
        return export(self._sheet(), markup, self._notes, self._caption)

    def _sections(self) -> Sequence[Section]:
        return [*filter(None, (self._caption, self._heading)), self._sheet(), *self._notes]


class Anova(Table):
    """An analysis of variance or of deviance, which prints as R's does.

    Attributes
    ----------
    table : DataFrame
        The numbers, under R's labels.
    """

    def __init__(self, table: pd.DataFrame, heading: str, notes: Sequence[str] = ()) -> None:
        self.table, self._heading, self._notes, self._caption = table, heading, notes, ""

    def _sheet(self) -> Sheet:
        return anova_sheet(self.table)

    def _sections(self) -> Sequence[Section]:
        return [self._heading, *with_legend(self._sheet()), *self._notes]
