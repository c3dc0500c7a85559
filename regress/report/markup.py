"""A table as Markdown or HTML. Names and levels stay text in each."""

import html
import re
from collections.abc import Callable, Sequence

from regress.report.latex import latex_table
from regress.report.sections import Sheet, one_line

# What pandoc's Markdown or GitHub's would read as something else, wherever it stands.
_INLINE = re.compile(
    r"""[\\`*_\[\]|$~^@"'{}]"""
    r"|(?<=-)-|(?<=\.)\."  # dashes and ellipses
    r"|:(?=[\w+-]+:|//)|(?<=www)\."  # emoji, such as the :x: of a:x:b, and links
)
# After what may be an abbreviation, such as "vs.", pandoc would put a no-break space.
_ABBREVIATION = re.compile(r"\b(?![Ss]td|Adj)[A-Za-z]{1,5}(?=\. )")
# What would make a paragraph into a heading, a list, a rule or a caption.
_OPENING = re.compile(
    r"^(?:\(?(?:\d+|[A-Za-z]|[ivxlcdm]+|[IVXLCDM]+)(?=[.)](?: |$))|[Tt]able(?=:)|(?=[#+:=%-]))"
)


def export(
    sheet: Sheet, markup: str, notes: Sequence[str] = (), caption: str = "", label: str = ""
) -> str:
    """Write a sheet as "markdown", "html" or "latex"."""
    write = {"markdown": _markdown_table, "html": _html_table, "latex": latex_table}[markup]
    return write(sheet, notes, caption, label)


def _escape_markdown(text: str) -> str:
    """Return `text` as Markdown that shows it literally."""
    escaped = html.escape(_INLINE.sub(r"\\\g<0>", one_line(text).strip()), quote=False)
    escaped = _ABBREVIATION.sub(r"\g<0>\\", escaped)
    return re.sub(r"&lt;(?=[ \d])", "<", escaped)  # as in "< 0.001", which opens no tag


def _markdown_table(sheet: Sheet, notes: Sequence[str], caption: str, label: str) -> str:
    return "\n\n".join([
        *[f'<a id="{label}"></a>'] * bool(label),
        *[f"Table: {_escape_markdown(caption)}"] * bool(caption),
        _grid(sheet, "pipe", _escape_markdown),
        *(_OPENING.sub(r"\g<0>\\", _escape_markdown(note)) for note in notes),
    ])  # fmt: skip


def _html_table(sheet: Sheet, notes: Sequence[str], caption: str, label: str) -> str:
    cell = f'<td colspan="{len(sheet.columns) + 1}">'
    footer = "".join(f"<tr>{cell}{html.escape(note)}</td></tr>\n" for note in notes)
    return "".join([
        f'<table id="{label}">' if label else "<table>",
        f"\n<caption>{html.escape(caption)}</caption>" * bool(caption),
        _grid(sheet, "unsafehtml", html.escape).removeprefix("<table>").removesuffix("</table>"),
        f"<tfoot>\n{footer}</tfoot>\n" * bool(notes), "</table>",
    ])  # fmt: skip


def _grid(sheet: Sheet, style: str, escape: Callable[[str], str]) -> str:
    from tabulate import tabulate  # slow to import, and seldom needed

    body = [
        [escape(cell.strip()) for cell in row]
        for row in zip(sheet.rows, *sheet.columns, strict=True)
    ]
    sides = ["left", *("left" if i in sheet.left else "right" for i in range(len(sheet.columns)))]
    headings = list(map(escape, [sheet.corner, *sheet.headings]))
    return tabulate(
        body, headings, style, disable_numparse=bool(body), colalign=sides if body else None
    )
