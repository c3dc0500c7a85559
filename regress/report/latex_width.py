"""Choose the type size and the wrapping with which a table fits the text of an article.

Without a package a table cannot be scaled, so this goes by the widths of Computer Modern's letters.
"""

from collections.abc import Sequence
from typing import NamedTuple

_PAGE = 33.6  # ems of normal type, less a little for the error of the estimate
_WIDTHS = {
    " ": 0.34, **dict.fromkeys(".,:;'[]ijlf", 0.29), **dict.fromkeys("()rstI", 0.39),
    **dict.fromkeys("*ce", 0.44), **dict.fromkeys("=<>+−×%mwMW", 0.82),
}  # fmt: skip


class Setting(NamedTuple):
    """One way to set a table."""

    size: str  # LaTeX's command; nothing for normal type
    scale: float  # the width of its letters
    gap: float  # between columns, in ems of normal type
    narrowest: float  # to which words are wrapped
    aligned: bool = True  # on the decimal points, which takes more room than centring
    split: bool = False  # whether an interval, a heading or a phrase may take two lines


_SETTINGS = (
    Setting("", 1, 1.2, 14),
    Setting(r"\small", 0.925, 0.8, 14),
    Setting(r"\footnotesize", 0.85, 0.6, 12),
    Setting(r"\footnotesize", 0.85, 0.6, 12, aligned=False),
    Setting(r"\scriptsize", 0.8, 0.4, 6, aligned=False),
    Setting(r"\footnotesize", 0.85, 0.6, 10, aligned=False, split=True),
    Setting(r"\scriptsize", 0.8, 0.4, 6, aligned=False, split=True),
)


class Width(NamedTuple):
    """The room that a column needs, in ems."""

    centred: float
    aligned: float
    split: float
    wraps: bool

    def under(self, setting: Setting) -> float:
        """Return the one that a setting takes."""
        return self.split if setting.split else self.aligned if setting.aligned else self.centred


class Arrangement(NamedTuple):
    """A setting, with widths in ems of its own type."""

    setting: Setting
    wrapped: float  # of a column that wraps, if it would be wider
    notes: float


def ems(text: str) -> float:
    """Return about how wide some text is."""
    return sum(_WIDTHS.get(letter, 0.72 if letter.isupper() else 0.52) for letter in text.strip())


def halves(text: str) -> list[str]:
    """Split some text at the space that leaves it narrowest, if it has one."""
    cuts = ([text[:at], text[at + 1 :]] for at, letter in enumerate(text) if letter == " ")
    return min(cuts, key=lambda lines: max(map(ems, lines)), default=[text])


def arranged(columns: Sequence[Width]) -> Arrangement:
    """Return the largest setting that fits, or else the smallest."""
    for setting in _SETTINGS:
        widths = [column.under(setting) for column in columns]
        long = [each.centred for each in columns if each.wraps and each.centred > setting.narrowest]
        gap, page = setting.gap / setting.scale, _PAGE / setting.scale
        whole = sum(widths) + gap * len(widths)
        share = (page - whole + sum(long)) / max(len(long), 1)
        if whole <= page or (long and share >= setting.narrowest):
            break
    # The width of notes errs low, since one that is too wide would stretch the last column.
    notes = max(16, 0.96 * min(whole, page) - gap)
    return Arrangement(setting, page if whole <= page else max(share, setting.narrowest), notes)
