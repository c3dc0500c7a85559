"""A table of estimates, with what a reader must know of how they were made."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from regress.report.exports import Exhibit, Exports
from regress.report.sheets import plain_sheet


class Findings(Exports, pd.DataFrame):
    """A DataFrame that shows its `notes` below it. Frames made from it are plain ones.

    Its `to_markdown`, `to_html` and `to_latex` are those of every result table, not pandas'.

    Attributes
    ----------
    notes : sequence of str
        What was averaged over or held fixed, the kind of errors, and any caution.
    """

    _metadata = ["notes"]  # noqa: RUF012  # pandas asks for a list
    notes: Sequence[str] = ()

    def _exhibit(self) -> Exhibit:
        return Exhibit(plain_sheet(self, 4), self.notes)

    def __repr__(self) -> str:
        # In a terminal pandas would leave out the middle columns, where the p-values are.
        table = self.to_string(
            max_rows=pd.get_option("display.max_rows"),
            min_rows=pd.get_option("display.min_rows"),
            show_dimensions=pd.get_option("display.show_dimensions"),
        )
        return "\n".join([table, *[""] * bool(self.notes), *self.notes])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()
        notes = "<br>".join(map(escape, self.notes))
        # The classes keep MathJax from reading "$" in a name as mathematics.
        return table and f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{notes}</p></div>'
