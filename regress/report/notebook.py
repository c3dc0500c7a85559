"""A printout as HTML. Colours are inherited, so that it suits light and dark themes alike."""

from collections.abc import Sequence
from html import escape

from regress.report.sections import Aside, Section, Sheet, Vector

_MOST_ROWS = 40  # a longer table scrolls
_MOST_ACROSS = 8

# The two classes keep MathJax from reading "$" in a name as mathematics.
_OPENING = """<div class="regress tex2jax_ignore mathjax_ignore"><style>
.regress{font:13px/1.45 var(--jp-code-font-family,ui-monospace,Menlo,Consolas,monospace)}
.regress .rg-text{margin:.7em 0 .2em;white-space:pre-wrap;overflow-wrap:anywhere;tab-size:4}
.regress .rg-aside{margin:.2em 0;opacity:.7;overflow-wrap:anywhere}
.regress .rg-table{overflow:auto;width:fit-content;max-width:100%;scrollbar-color:#8888 #0000}
.regress .rg-long{max-height:36em;border-bottom:1px solid #8886}
div.regress table{border-collapse:collapse;margin:0;font:inherit;color:inherit;table-layout:auto}
div.regress table tr:nth-child(n){background:none}
div.regress table tbody tr:hover{background:#8882}
div.regress table :is(th,td){padding:.1em .6em;border:0;text-align:right;white-space:pre}
div.regress table th{font-weight:400}
div.regress table thead th{border-bottom:1px solid #888;font-weight:600}
div.regress .rg-long thead th{position:sticky;top:0;backdrop-filter:blur(12px);background:#8883}
div.regress table .rg-left{text-align:left}
div.regress table td.rg-left{white-space:pre-wrap}
</style>"""


def as_html(sections: Sequence[Section]) -> str:
    """Return the sections of a printout as one self-contained block."""
    blocks, lines = [_OPENING], []
    for section in (*sections, None):
        if isinstance(section, str):
            lines.append(section.removeprefix("---\n"))
            continue
        for paragraph in "\n".join(lines).split("\n\n"):
            if paragraph.strip():
                blocks.append(f'<div class="rg-text">{escape(paragraph.strip(chr(10)))}</div>')
        lines = []
        if isinstance(section, Aside):
            blocks.append(f'<div class="rg-aside">{escape(section.remark)}</div>')
        elif section is not None:
            blocks.append(_table(_as_sheet(section) if isinstance(section, Vector) else section))
    return "\n".join([*blocks, "</div>"])


def _as_sheet(vector: Vector) -> Sheet:
    if len(vector.names) > _MOST_ACROSS:
        return Sheet(vector.names, [""], [vector.cells])
    return Sheet([""], vector.names, [[cell] for cell in vector.cells])


def _table(sheet: Sheet) -> str:
    sides = [' class="rg-left"' * (i in sheet.left) for i in range(len(sheet.columns))]

    def row(label: str, cells: Sequence[str], tag: str) -> str:
        first = f'<th class="rg-left">{escape(label)}</th>' * any(sheet.rows)
        rest = (
            f"<{tag}{side}>{escape(cell)}</{tag}>" for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{first}{''.join(rest)}</tr>"

    body = "\n".join(
        row(label, cells, "td") for label, *cells in zip(sheet.rows, *sheet.columns, strict=True)
    )
    long = len(sheet.rows) > _MOST_ROWS
    hint = f'<div class="rg-aside">{len(sheet.rows):,} rows: scroll to see them all.</div>' * long
    return (
        f'<div class="rg-table{" rg-long" * long}"><table>'
        f"<thead>{row(sheet.corner, sheet.headings, 'th')}</thead>"
        f"<tbody>{body}</tbody></table></div>{hint}"
    )
