"""The sections of a printout, and their text as R lays it out in 80 columns."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

WIDTH = 80


class Sheet(NamedTuple):
    """A table of written cells."""

    rows: Sequence[str]
    headings: Sequence[str]
    columns: Sequence[Sequence[str]]
    left: Sequence[int] = ()  # the columns that hold words, not numbers
    rules: Sequence[int] = ()  # the rows above which LaTeX draws a line
    marks: Sequence[str] = ()  # those of significance, other than stars, that follow a number
    corner: str = ""  # what the rows are

    @property
    def has_stars(self) -> bool:
        """Whether the last column holds R's marks of significance."""
        if not self.headings or self.headings[-1] or len(self.headings) - 1 not in self.left:
            return False
        return all(not cell.strip("*.") for cell in self.columns[-1])

    def followed_by(self, other: "Sheet") -> "Sheet":
        """Return one table of two panels. The headings of the second are a row between rules."""
        if not self.rows:
            return other
        starred = self.has_stars or other.has_stars
        width = max(len(each.columns) - each.has_stars for each in (self, other))
        upper, lower = (each._widened(width)[: width + starred] for each in (self, other))
        return self._replace(
            rows=[*self.rows, other.corner, *other.rows],
            headings=[column[0] for column in upper],
            columns=[[*a[1:], *b] for a, b in zip(upper, lower, strict=True)],
            left=[width] * starred,
            rules=[len(self.rows), len(self.rows) + 1],
        )

    def _widened(self, width: int) -> list[list[str]]:
        """Return `width` columns with their headings, some of them blank, and then the stars."""
        columns = [[head, *cells] for head, cells in zip(self.headings, self.columns, strict=True)]
        blank = [""] * (len(self.rows) + 1)
        stars = columns.pop() if self.has_stars else blank
        return [*columns, *[blank] * (width - len(columns)), stars]

    def text(self) -> str:
        """Lay the table out, continuing below when it is too wide."""
        labels = _aligned([self.corner, *self.rows], left=True)
        panels = [labels]
        for i, (heading, cells) in enumerate(zip(self.headings, self.columns, strict=True)):
            column = _aligned([heading, *cells], left=i in self.left)
            if i and display_width(panels[-1][0]) + 1 + display_width(column[0]) > WIDTH - 1:
                panels.append(labels)
            panels[-1] = [f"{line} {cell}" for line, cell in zip(panels[-1], column, strict=True)]
        return "\n".join(line for panel in panels for line in panel)


class Vector(NamedTuple):
    """Written values under their names."""

    names: Sequence[str]
    cells: Sequence[str]
    gap: int = 1

    def text(self) -> str:
        """Lay the values out at one width, as many to a line as fit."""
        padded = _aligned([*self.names, *self.cells], left=False)
        count, across = len(self.names), max(1, WIDTH // (display_width(padded[0]) + self.gap))
        gap = " " * self.gap
        return "\n".join(
            gap.join(row[start : start + across]) + gap
            for start in range(0, count, across)
            for row in (padded[:count], padded[count:])
        )


class Aside(NamedTuple):
    """A remark that R's text leaves unsaid, and that HTML shows."""

    remark: str


Section = str | Sheet | Vector | Aside


def as_text(sections: Sequence[Section]) -> str:
    """Join the sections of a printout."""
    shown = (section for section in sections if not isinstance(section, Aside))
    return "\n".join(section if isinstance(section, str) else section.text() for section in shown)


def flush_right(cells: Sequence[str]) -> list[str]:
    """Pad some written numbers to one width."""
    width = max(map(len, cells), default=0)
    return [cell.rjust(width) for cell in cells]


def one_line(text: str) -> str:
    """Return `text` with a space for each line break or other control character."""
    return re.sub(r"[^\S ]|[\x00-\x1f\x7f]", " ", text)


def display_width(text: str) -> int:
    """Return how many cells of a terminal `text` takes."""
    if text.isascii():
        return len(text)
    return sum(
        (unicodedata.east_asian_width(c) in "WF")
        + (unicodedata.category(c) not in ("Mn", "Me", "Cf"))
        for c in text
    )


def _aligned(cells: Sequence[str], left: bool) -> list[str]:
    joined = "".join(cells)
    if joined.isascii() and joined.isprintable():
        width = max(map(len, cells))
        return [cell.ljust(width) if left else cell.rjust(width) for cell in cells]
    cells = [cell if cell.isprintable() else _escaped(cell) for cell in cells]
    widths = list(map(display_width, cells))
    widest = max(widths)
    if left:
        return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]
    return [" " * (widest - width) + cell for cell, width in zip(cells, widths, strict=True)]


def _escaped(cell: str) -> str:
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in cell)
