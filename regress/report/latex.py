"""A table as LaTeX that needs only booktabs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from regress.options import instance
from regress.report.latex_width import Arrangement, Width, arranged, ems, halves
from regress.report.sections import Sheet, one_line

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
_MATH = {
    **{chr(i): name for i, name in enumerate(_CAPITALS.split(), ord("Α"))},
    **{chr(i): name for i, name in enumerate(_GREEK.split(), ord("α"))},
    "×": "times", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "√": "surd",
    "−": "-",
}  # fmt: skip
_NOT_IN_OT1 = {
    "ð": "dh", "Ð": "DH", "þ": "th", "Þ": "TH", "đ": "dj", "Đ": "DJ", "ŋ": "ng", "Ŋ": "NG",
    "«": "guillemotleft", "»": "guillemotright", "„": "quotedblbase", "‚": "quotesinglbase",
}  # fmt: skip
_ESCAPES = str.maketrans({
    **{letter: f"${name}$" if len(name) == 1 else f"$\\{name}$" for letter, name in _MATH.items()},
    **{letter: rf"\UseTextSymbol{{T1}}{{\{name}}}" for letter, name in _NOT_IN_OT1.items()},
    **{
        letter: rf"\UseTextAccent{{T1}}{{\k}}{{{base}}}"
        for letter, base in zip("ąęįųĄĘĮŲ", "aeiuAEIU", strict=True)
    },
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"$\sim$",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "[": "{[}", "]": "{]}", "*": "{*}",  # after \\, these would be its arguments
})  # fmt: skip
_NUMBER = (
    r"(?P<head>\(?<? ?-?\d+)(?P<fraction>\.\d+)?(?:e\+?(?P<sign>-?)0*(?P<power>\d+))?"
    r"(?P<close>\)?)(?P<mark>\*+|{marks})?"
)


class RawLatex(str):
    """Text that the LaTeX export replaces with its `source`. Elsewhere it is ordinary text."""

    source: str


def latex(source: str) -> str:
    r"""Mark a label, caption or note as LaTeX. In R: ``knitr::kable(x, escape = FALSE)``.

    Parameters
    ----------
    source
        What ``to_latex`` writes, as it is. Every other export and display shows it as text.

    Returns
    -------
    str
        The same text, marked. A DataFrame's index does not keep the mark, so pass it in `labels`.

    See Also
    --------
    compare, Table

    Examples
    --------
    >>> fit = rg.lm("mpg ~ weight", rg.datasets.load("Auto"))
    >>> r"$\beta_1$" in fit.anova().to_latex(labels={"weight": rg.latex(r"$\beta_1$")})
    True
    """
    marked = RawLatex(instance("source", source, str, "text"))
    marked.source = str(source)
    return marked


def joined(joint: str, pieces: Iterable[str]) -> str:
    """Join texts, so that any raw LaTeX among them stays raw and the others stay text."""
    pieces = list(pieces)
    if not any(isinstance(piece, RawLatex) for piece in pieces):
        return joint.join(pieces)
    whole = RawLatex(joint.join(pieces))
    whole.source = _escape(joint).join(map(_escape, pieces))
    return whole


def _escape(text: str) -> str:
    """Return `text` as LaTeX that typesets it literally, unless it is marked as raw."""
    if isinstance(text, RawLatex):
        return "{}" * text.source.lstrip().startswith(("[", "*")) + text.source
    escaped = unicodedata.normalize("NFC", one_line(text)).translate(_ESCAPES)
    escaped = re.sub(r"([-,])(?=\1)", r"\1{}", escaped)  # doubled, they would be one sign
    return re.sub(r"(?<!\w)'|'(?!\w)", r"\\textquotesingle{}", escaped)


def latex_table(sheet: Sheet, notes: Sequence[str], caption: str, label: str) -> str:
    """Write a ``tabular``, inside a ``table`` if it has a caption or a label."""
    sides, columns, (setting, _, width) = _columns(sheet)
    heading, *body = (" & ".join(row) + r" \\" for row in zip(*columns, strict=True))
    for row in sorted(set(sheet.rules) - {0, len(body)}, reverse=True):
        body.insert(row, r"\midrule")
    across = rf"\multicolumn{{{len(columns)}}}{{p{{{int(width)}em}}}}"
    size = r"\footnotesize" * (setting.size != r"\scriptsize")
    lines = [
        *[rf"\begin{{tabular}}{{{sides}}}", r"\toprule", heading, r"\midrule", *body],
        r"\bottomrule",
        *(rf"{across}{{{size}\raggedright {_note(note)}}} \\" for note in notes),
        r"\end{tabular}",
    ]
    if setting.size:
        lines[0] = rf"{{{setting.size}\setlength{{\tabcolsep}}{{{5 * setting.gap:g}pt}}{lines[0]}"
        lines[-1] += "}"
    if caption or label:
        title = [rf"\caption{{{_escape(caption)}}}", *[rf"\label{{{label}}}"] * bool(label)]
        lines = [r"\begin{table}", r"\centering", *title, r"\smallskip", *lines, r"\end{table}"]
    return "\n".join(lines)


def _columns(sheet: Sheet) -> tuple[str, list[list[str]], Arrangement]:
    """Return the specification of the columns, their cells, and how they fit the page."""
    texts = [
        [sheet.corner, *sheet.rows],
        *([heading, *cells] for heading, cells in zip(sheet.headings, sheet.columns, strict=True)),
    ]
    pattern = re.compile(_NUMBER.format(marks="|".join(map(re.escape, sheet.marks))), re.ASCII)
    # Below the last rule are the statistics of models, whose counts have no point to align.
    counts_from = max(sheet.rules, default=len(sheet.rows)) + 1
    numbers = [_numbers_in(column, pattern, counts_from) for column in texts]
    of_words = [i < 0 or i in sheet.left for i in range(-1, len(sheet.columns))]
    widths = list(map(_width, texts, numbers, of_words))
    arrangement = arranged(widths)
    sides, columns = "", []
    for i, column in enumerate(texts):
        if sheet.has_stars and i == len(sheet.columns):
            side, cells = r"@{\,}l", [_superscript(each) for each in column]
        elif of_words[i]:
            side, cells = "l", _words(column, arrangement.wrapped)
        else:
            side, cells = "c", _cells(column, numbers[i], arrangement.setting.aligned)
            if arrangement.setting.split:
                cells = [_split(*pair, widths[i].split) for pair in zip(column, cells, strict=True)]
        sides += side
        columns.append(cells)
    return sides, columns, arrangement


def _numbers_in(cells: Sequence[str], pattern: re.Pattern[str], counts_from: int) -> "_Numbers":
    return {
        i: _Number.of(found)
        for i, cell in enumerate(cells)
        if i and not isinstance(cell, RawLatex) and not (i >= counts_from and cell.isdigit())
        if (found := pattern.fullmatch(cell.strip()))
    }


def _width(cells: Sequence[str], numbers: "_Numbers", of_words: bool) -> Width:
    # Raw LaTeX is set narrower than its source.
    shown = [re.sub(r"\\[A-Za-z]+", "x", c) if isinstance(c, RawLatex) else c for c in cells]
    if of_words:
        return Width(widest := max(map(ems, shown)), widest, widest, True)
    others = [re.sub(r"-(?=\d)", "−", c) for i, c in enumerate(shown) if i not in numbers]
    widest = max((number.width for number in numbers.values()), default=0)
    centred = max(widest, *map(ems, others))
    split = max(widest, *(ems(line) for each in others for line in halves(each)))
    return Width(centred, max(centred, _envelope(numbers).width), split, False)


def _split(cell: str, written: str, width: float) -> str:
    """Put a cell on two lines, if it is wider than `width`."""
    if (
        ems(cell.replace("-", "−")) <= width
        or isinstance(cell, RawLatex)
        or " " not in cell.strip()
    ):
        return written
    if written.startswith("$["):
        lines = written.replace(", ", r",$\\$")
    else:
        lines = r"\\".join(map(_escape, halves(cell.strip())))
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{lines}\end{{tabular}}"


def _words(cells: Sequence[str], width: float) -> list[str]:
    """Escape some cells, and wrap those that are wider than `width`."""
    written = [_escape(cell).strip() for cell in cells]
    for i, (cell, text) in enumerate(zip(cells, written, strict=True)):
        if ems(cell) > width and not isinstance(cell, RawLatex):
            broken = re.sub(r"[(=:](?! )", r"\g<0>\\allowbreak{}", text)  # code has few spaces
            # An estimate goes on the last line of its label, so that its error is just below.
            line = "b" if [*cells[i + 1 : i + 2]] == [""] else "t"
            written[i] = rf"\parbox[{line}]{{{int(width)}em}}{{\raggedright {broken}\strut}}"
    return written


def _note(note: str) -> str:
    """Escape a note. The stars of a legend are raised, and stay on one line with their bound."""
    if isinstance(note, RawLatex):
        return _escape(note)
    pieces = re.split(r"(?<!\S)(\*+|[.+†‡]) p < ", note)
    pieces[::2] = map(_escape, pieces[::2])
    pieces[1::2] = (rf"{_superscript(mark)}\,$p$~$<$~" for mark in pieces[1::2])
    return "".join(pieces)


class _Number(NamedTuple):
    """A number in math mode, and the symbols that make up its width, with all digits as 0."""

    math: str
    before: Counter[str]  # the decimal point
    after: Counter[str]
    raised: Counter[str]

    @classmethod
    def of(cls, found: re.Match[str]) -> "_Number":
        head, fraction, sign, power, close, mark = (part or "" for part in found.groups())
        before = [{"<": "{<}", "-": "{-}"}.get(symbol, symbol) for symbol in head if symbol != " "]
        power = power.lstrip("0")
        times = [r"{\times}", "1", "0"] * bool(power)
        marks = list(mark) if mark.startswith("*") else [_mark(mark)] * bool(mark)
        math = head.replace(" ", "").replace("<", "{<}") + fraction + "".join(times)
        math += f"^{{{sign}{power}}}" * bool(power) + close
        math += ("{}" * bool(power) + f"^{{{''.join(marks)}}}") * bool(marks)
        widths = before, [*fraction, *times, *close], [*sign, *power, *marks]
        return cls(math, *(Counter("0" if s.isdigit() else s for s in each) for each in widths))

    @property
    def width(self) -> float:
        """About how many ems it takes."""
        signs = {"{-}": 0.78, "{<}": 0.78, r"{\times}": 0.78, "0": 0.5}
        level = sum(signs.get(each, ems(each)) for each in (self.before + self.after).elements())
        return level + 0.43 * self.raised.total()


_Numbers = dict[int, _Number]  # by row


def _envelope(numbers: _Numbers) -> _Number:
    """Return the symbols that any of some numbers has, on each side of the point."""
    parts = (reduce(or_, (each[i] for each in numbers.values()), Counter[str]()) for i in (1, 2, 3))
    return _Number("", *parts)


def _cells(cells: Sequence[str], numbers: _Numbers, aligned: bool) -> list[str]:
    """Write a heading and its column. Numbers are `aligned` on their points, and all else centred.

    Each number is padded with phantoms of the symbols that others in its column have and it
    lacks. All are then equally wide on each side of the point, so centring aligns them.
    """
    written, widest = [_escape(cells[0]), *map(_other, cells[1:])], _envelope(numbers)
    for i, number in numbers.items():
        _, before, after, raised = widest if aligned else number
        left = "".join((before - number.before).elements())
        right, above = "".join((after - number.after).elements()), raised - number.raised
        right += f"{{}}^{{{''.join(above.elements())}}}" * bool(above)
        written[i] = f"{_phantom(left)}${number.math}${_phantom(right)}"
    return written


def _other(cell: str) -> str:
    """Write a cell that is not one number. An interval gets true minus signs."""
    if isinstance(cell, RawLatex) or not re.fullmatch(r"\[[-+\d.eInf]+, [-+\d.eInf]+\]", cell):
        return _escape(cell).strip()
    powers = re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", cell)
    return "$" + powers.replace("Inf", r"\infty") + "$"


def _mark(mark: str) -> str:
    """Write a mark of significance for a superscript."""
    if not mark.strip("*+"):
        return mark
    return r"\cdot" if mark == "." else rf"\mbox{{\scriptsize {_escape(mark)}}}"


def _superscript(mark: str) -> str:
    return f"$^{{{_mark(mark)}}}$" * bool(mark)


def _phantom(math: str) -> str:
    return rf"\phantom{{${math}$}}" * bool(math)
