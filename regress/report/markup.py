"""Export a table to Markdown, HTML or LaTeX. Names and levels stay text in each."""

import html
import re
import textwrap
from collections.abc import Callable, Sequence

from regress.report.sections import Sheet

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    "×": r"$\times$", "[": "{[}", "]": "{]}", "*": "{*}",  # after \\, these would be its arguments
}  # fmt: skip
_MARKDOWN = {
    **{character: f"\\{character}" for character in "\\`*_[]|$~"},
    "&": "&amp;", "<": "&lt;", ">": "&gt;",
}  # fmt: skip


def escape_latex(text: str) -> str:
    """Return `text` as LaTeX that typesets it literally."""
    return _one_line(text).translate(str.maketrans(_LATEX))


def escape_markdown(text: str) -> str:
    """Return `text` as Markdown that shows it literally."""
    escaped = _one_line(text).translate(str.maketrans(_MARKDOWN))
    return re.sub(r"&lt;(?=[ \d])", "<", escaped)  # as in "< 0.001", which opens no tag


_FORMATS: dict[str, tuple[str, Callable[[str], str]]] = {
    "markdown": ("pipe", escape_markdown),
    "html": ("unsafehtml", html.escape),
    "latex": ("latex_raw", escape_latex),
}


def export(sheet: Sheet, markup: str, notes: Sequence[str] = (), caption: str = "") -> str:
    """Write a sheet as "markdown", "html" or "latex", with any notes and caption."""
    from tabulate import tabulate  # slow to import, and seldom needed

    style, escape = _FORMATS[markup]
    body = [
        [escape(cell.strip()) for cell in row]
        for row in zip(sheet.rows, *sheet.columns, strict=True)
    ]
    sides = ["left", *("left" if i in sheet.left else "right" for i in range(len(sheet.columns)))]
    headings = ["", *map(escape, sheet.headings)]
    table = tabulate(
        body, headings, style, disable_numparse=bool(body), colalign=sides if body else None
    )
    if markup == "latex":
        return _latex_float(table, sheet, notes, escape(caption))
    if markup == "markdown":
        paragraphs = [f"Table: {escape(caption)}"] * bool(caption) + [table]
        return "\n\n".join([*paragraphs, *map(escape, notes)])
    footer = "".join(f'<tr><td colspan="{len(sides)}">{escape(note)}</td></tr>\n' for note in notes)
    return "".join([
        "<table>", f"\n<caption>{escape(caption)}</caption>" * bool(caption),
        table.removeprefix("<table>").removesuffix("</table>"),
        f"<tfoot>\n{footer}</tfoot>\n" * bool(notes), "</table>",
    ])  # fmt: skip


def _latex_float(table: str, sheet: Sheet, notes: Sequence[str], caption: str) -> str:
    """Add rules and notes to a ``tabular``, and put it in a ``table`` if it has a caption."""
    *lines, end = table.split("\n")
    for row in sorted(sheet.rules, reverse=True):
        lines.insert(len(lines) - 1 - len(sheet.rows) + row, r"\hline")
    # A longer line would stretch the last column.
    width = max(40, sum(max(map(len, ["", *cells])) + 3 for cells in (sheet.rows, *sheet.columns)))
    lines += [
        rf"\multicolumn{{{len(sheet.columns) + 1}}}{{l}}{{\footnotesize {escape_latex(line)}}} \\"
        for note in notes
        for line in textwrap.wrap(re.sub(r"(\S+) p < ", "\\1\xa0p\xa0<\xa0", note), width)
    ]
    if not caption:
        return "\n".join([*lines, end])
    return "\n".join(
        [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", *lines, end, r"\end{table}"]
    )


def _one_line(text: str) -> str:
    return re.sub(r"[^\S ]", " ", text)
