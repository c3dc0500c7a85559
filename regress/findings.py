"""A table of estimates, with what a reader must know of how they were made."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from html import escape
from typing import Any

import pandas as pd

from regress.labels import index_of
from regress.report.exports import Exhibit, Exports
from regress.report.sections import Sheet
from regress.report.sheets import plain_sheet

# These leave the meaning of each number alone. After np.exp(table), a note on its scale would lie.
_REARRANGING = (
    "__getitem__", "copy", "drop", "droplevel", "dropna", "filter", "head", "reindex",
    "rename", "rename_axis", "reset_index", "set_axis", "set_index", "sort_index", "sort_values",
    "tail", "take", "xs",
)  # fmt: skip


class Findings(Exports, pd.DataFrame):
    """A DataFrame that shows its `notes` below it.

    Rounding, selecting, sorting and renaming keep the notes. Arithmetic gives a plain DataFrame.
    Its `to_markdown`, `to_html` and `to_latex` are those of every result table, not pandas'.

    Attributes
    ----------
    notes : sequence of str
        What was averaged over or held fixed, the kind of errors, and any caution.
    """

    _metadata = ["notes", "_decimals"]  # noqa: RUF012  # pandas asks for a list
    notes: Sequence[str] = ()
    _decimals: int | None = None  # the fewest to which it has been rounded
    _origin: Any = None  # which holds the fit that made its estimates, and so is never pickled

    @property
    def loc(self) -> Any:
        """Select by label, and keep the notes."""
        return _Selector(self, super().loc)

    @property
    def iloc(self) -> Any:
        """Select by position, and keep the notes."""
        return _Selector(self, super().iloc)

    def _alike(self, made: Any) -> Any:
        if not isinstance(made, pd.DataFrame):
            return made
        table = with_notes(made, self.notes)
        table._decimals, table._origin = self._decimals, self._origin
        return table

    def _sheet(self, digits: int) -> Sheet:
        sheet = plain_sheet(self, digits)
        if self.columns.name is not None:
            sheet = sheet._replace(headings=[f"{self.columns.name} {h}" for h in sheet.headings])
        if self._decimals is None:
            return sheet
        # A p-value that was rounded to zero is not known to be below 2.2e-16.
        bound = f"< {10.0**-self._decimals:.{max(self._decimals, 0)}f}"
        columns = [
            cells if i in sheet.left else [bound if "<" in cell else cell for cell in cells]
            for i, cells in enumerate(sheet.columns)
        ]
        return sheet._replace(columns=columns)

    def _exhibit(self) -> Exhibit:
        sheet = self._sheet(4)
        if sheet.headings[:1] == ["term"] and self.index.dtype.kind == "i":  # mere row numbers
            left = [i - 1 for i in sheet.left if i]
            sheet = Sheet(
                sheet.columns[0], sheet.headings[1:], sheet.columns[1:], left, corner="term"
            )
        elif self.index.name is None and self.index.equals(pd.RangeIndex(1)):
            sheet = sheet._replace(rows=[""])
        return Exhibit(sheet, self.notes)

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

    def round(self, decimals: int | dict[str, int] | pd.Series = 0, out: None = None) -> "Findings":
        """Round the numbers, and keep the notes. In R: ``round(x, digits)``.

        Parameters
        ----------
        decimals
            The number of decimals, or a dict of those by column.
        out
            Always None. ``np.round(table)`` passes it.

        Returns
        -------
        Findings
            Its exports write a p-value that has become zero as a bound, such as ``< 0.01``.

        See Also
        --------
        regress.Table : Shows fewer digits, and changes no number.
        """
        table: Findings = self._alike(super().round(decimals, out=out))
        places = pd.Series(decimals).tolist() + [self._decimals] * (self._decimals is not None)
        table._decimals = min(places, default=None)
        return table


def findings_of(
    values: Any, rows: Iterable[str], columns: Iterable[str], notes: Iterable[str]
) -> Findings:
    """Return a table that owns `values`."""
    return with_notes(Findings(values, index_of(rows), index_of(columns), copy=False), notes)


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> Findings:
    """Return a table that has just been made, as `Findings`."""
    found = table if isinstance(table, Findings) else Findings(table, copy=False)
    found.__dict__["notes"] = tuple(notes)  # pandas' own way to set it is slow
    return found


class _Selector:
    """One of pandas' indexers, whose tables have the notes of their source."""

    def __init__(self, source: Findings, indexer: Any) -> None:
        self._source, self._indexer = source, indexer

    def __getitem__(self, key: Any) -> Any:
        return self._source._alike(self._indexer[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._indexer[key] = value

    def __call__(self, axis: Any = None) -> "_Selector":
        return _Selector(self._source, self._indexer(axis))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._indexer, name)


def _keeping_notes(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def kept(self: Findings, /, *args: Any, **options: Any) -> Any:
        return self._alike(method(self, *args, **options))

    return kept


# `query` selects through `loc`, and so is not wrapped, which would hide its caller's names.
for _name in _REARRANGING:
    setattr(Findings, _name, _keeping_notes(getattr(pd.DataFrame, _name)))
