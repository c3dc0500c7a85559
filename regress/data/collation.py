"""Sort text as R does under an English locale: ``_x 1 a A b B é f``.

Letters are compared first, then accents, then case, after the Unicode collation algorithm.
"""

import unicodedata
from functools import lru_cache

_SYMBOLS = "\t\n\r _-–—,;:!¡?¿.…'‘’\"“”«»()[]{}§¶@*/\\&#%‰`´^°©®+±÷×<=>|~−≤≥¤¢$£¥€"
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
# Letters that Unicode does not decompose, but that sort as accented ones.
_EXPANDED = {
    "ß": "s\u036fs", "æ": "a\u036fe", "œ": "o\u036fe",
    "ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335", "ð": "d\u036f",
}  # fmt: skip


def collation_key(text: str) -> tuple[list[int], list[int], list[int], str]:
    """Return the key by which `text` sorts."""
    letters, accents, cases = [], [], []
    for character in text:
        letter, accent, case = _weights(character)
        letters += letter
        accents += accent
        cases += case
    return letters, accents, cases, text


@lru_cache(maxsize=4096)
def _weights(character: str) -> tuple[list[int], list[int], list[int]]:
    letters, accents, cases = [], [], []
    lower = character.lower()
    spelled = (
        lower if lower in _SYMBOLS else unicodedata.normalize("NFKD", _EXPANDED.get(lower, lower))
    )
    for part in spelled:
        if unicodedata.combining(part):
            accents.append(_ACCENTS.find(part) + 1 or ord(part))
            continue
        if part in _SYMBOLS:
            letters.append(_SYMBOLS.index(part))
        else:
            letters.append(len(_SYMBOLS) + ord(part) + 0x110000 * part.isalnum())
        accents.append(0)
        cases.append(int(lower != character))
    return letters, accents, cases
