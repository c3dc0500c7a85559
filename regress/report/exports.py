"""The three exports that every result table has."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from regress.errors import RegressError, shorten, suggestion
from regress.options import instance
from regress.report.markup import export
from regress.report.sections import Sheet
from regress.report.sheets import STARS_NOTE


class Exhibit(NamedTuple):
    """A table, with the words that go wherever it goes."""

    sheet: Sheet
    notes: Sequence[str] = ()
    caption: str = ""

    def written(
        self, markup: str, caption: object, label: object, labels: object, notes: object
    ) -> str:
        """Write it as "markdown", "html" or "latex", with a user's options."""
        title = self.caption if caption is None else instance("caption", caption, str, "text")
        if not re.fullmatch(r"[\w:.+/-]*", key := instance("label", label, str, "text"), re.ASCII):
            raise RegressError(
                'label is a key for references, such as "tab:main", of letters, digits and '
                "_ : . + / -. For a title, pass caption=."
            )
        below = [*self.notes, *[STARS_NOTE] * self.sheet.has_stars, *added_notes(notes)]
        return export(_relabelled(self.sheet, labels), markup, [*filter(None, below)], title, key)


class Exports:
    """Markdown, HTML and LaTeX of a result, which keep its notes and escape its text."""

    def _exhibit(self) -> Exhibit:
        raise NotImplementedError

    def to_markdown(
        self,
        *,
        caption: str | None = None,
        label: str = "",
        labels: Mapping[str, str] | None = None,
        notes: str | Sequence[str] = (),
    ) -> str:
        """Write the table as Markdown. In R: ``knitr::kable(x)``.

        Parameters
        ----------
        caption
            A title. By default, the table's own, if it has one.
        label
            A key by which to refer to the table, such as ``"tab:main"``.
        labels
            New names for any rows or columns, by the names that the table shows.
        notes
            Paragraphs to put after the table's own notes.

        Returns
        -------
        str
            A pipe table, whose text pandoc and GitHub show unchanged.

        See Also
        --------
        to_html, to_latex
        """
        return self._exhibit().written("markdown", caption, label, labels, notes)

    def to_html(
        self,
        *,
        caption: str | None = None,
        label: str = "",
        labels: Mapping[str, str] | None = None,
        notes: str | Sequence[str] = (),
    ) -> str:
        """Write the table as HTML. In R: ``knitr::kable(x, "html")``.

        Parameters
        ----------
        caption, label, labels, notes
            As in `to_markdown`.

        Returns
        -------
        str
            One ``<table>``, without styles, whose ``id`` is the label.

        See Also
        --------
        to_markdown, to_latex
        """
        return self._exhibit().written("html", caption, label, labels, notes)

    def to_latex(
        self,
        *,
        caption: str | None = None,
        label: str = "",
        labels: Mapping[str, str] | None = None,
        notes: str | Sequence[str] = (),
    ) -> str:
        """Write the table as LaTeX. In R: ``knitr::kable(x, "latex", booktabs = TRUE)``.

        Parameters
        ----------
        caption, label, labels, notes
            As in `to_markdown`. Text is escaped, unless `regress.latex` marks it.

        Returns
        -------
        str
            A ``tabular`` that needs the package booktabs; inside a ``table``, if there is a
            caption or a label.

        See Also
        --------
        to_markdown, to_html
        """
        return self._exhibit().written("latex", caption, label, labels, notes)


def added_notes(notes: object) -> list[str]:
    """Read a ``notes=`` option."""
    given = notes if isinstance(notes, list | tuple) else [notes]
    return [instance("notes", note, str, "text, or a list of texts") for note in given]


def _relabelled(sheet: Sheet, labels: object) -> Sheet:
    if labels is None:
        return sheet
    given = instance("labels", labels, dict, 'a dict such as {"wt": "Weight"}')
    new = {str(name): instance("a label", text, str, "text") for name, text in given.items()}
    shown = [sheet.corner, *sheet.rows, *sheet.headings]
    for name in new:
        if not name or name not in shown:
            raise RegressError(
                f"the table has no row or column {shorten(name)!r}.{suggestion(name, shown)}"
            )
    return sheet._replace(
        corner=new.get(sheet.corner, sheet.corner),
        rows=[new.get(name, name) for name in sheet.rows],
        headings=[new.get(name, name) for name in sheet.headings],
    )
