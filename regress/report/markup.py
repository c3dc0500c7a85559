"""Export a table to Markdown, HTML or LaTeX. Names and levels stay text in each."""

import html
import re
from collections.abc import Callable

from regress.report.parts import Grid

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    "[": "{[}", "]": "{]}", "*": "{*}",  # after \\, these would be its arguments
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


def export(grid: Grid, markup: str) -> str:
    """Write a grid as "markdown", "html" or "latex"."""
    from tabulate import tabulate  # slow to import, and seldom needed

    style, escape = _FORMATS[markup]
    body = [
        [escape(cell.strip()) for cell in row] for row in zip(grid.rows, *grid.columns, strict=True)
    ]
    sides = ["left", *("left" if i in grid.left else "right" for i in range(len(grid.columns)))]
    headings = ["", *map(escape, grid.headings)]
    return str(
        tabulate(
            body, headings, style, disable_numparse=bool(body), colalign=sides if body else None
        )
    )


def _one_line(text: str) -> str:
    return re.sub(r"[^\S ]", " ", text)
