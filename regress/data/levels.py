"""The levels of a factor: their order, and whether text was really meant as labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from regress.data.collation import collation_key
from regress.data.column import TO_NUMBERS, Column, Order, names_of, unreadable_first
from regress.errors import DataError, listing
from regress.linalg.arrays import Bools

_NUMBER = re.compile(
    r"\(?[-+−–]?\s?(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF)?\s?[-+−]?[.,]?\d[\d.,'’_\s]*"
    r"(?:[eE][-+]?\d+)?\s?(?:[%$€£¥₹-]|USD|EUR|GBP|CHF)?\)?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{4}}[-/](?:0\d|1[0-2])"
    rf"|(?:{_DAY}\.?[-/ ]?)?{_MONTH}[-/ ]?(?:{_DAY},?[-/ ])?\d{{2,4}})"
    r"(?:[ T,]+\d{1,2}:\d\d.*)?",
    re.IGNORECASE,
)
_TIME = re.compile(r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)?\s?(?:[ap]\.?m\.?)?", re.IGNORECASE)
_UNIT = r"(?:°|[^\W\d_])(?:[^\W\d]|[./°^ ])*[23]?"
_AMOUNT = r"[-+−]?[.,]?\d[\d.,'’ ]*"
_MEASURE = re.compile(
    rf"(?:[<>~≈]=?\s?)?(?:(?:Rs|kr|R\$|INR|JPY|CAD|AUD)\.?\s?{_AMOUNT}|{_AMOUNT}\s?({_UNIT}|['\"+])"
    rf"(?:\s?{_AMOUNT}(?:{_UNIT}|\")?)?)"
)
_MISREAD = {
    "dates": (_DATE, "pd.to_datetime()"),
    "numbers": (_NUMBER, TO_NUMBERS),
    "times": (_TIME, "pd.to_timedelta() or pd.to_datetime()"),
    "numbers with units": (_MEASURE, '.str.extract(r"([\\d.]+)") and pd.to_numeric(), in one unit'),
}
_MOST_UNITS = 3  # more endings than this are those of codes, such as seats 12A to 12F
_BLANKS = {"NA", "N/A", "NaN", "nan", "NULL", "null", "#N/A"}
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
MOST_PLAIN_LEVELS = 12
_SAMPLE = 2000


class Levels(NamedTuple):
    """The levels seen in some rows."""

    labels: Sequence[str]
    order: Order
    used: frozenset[str]
    declared: bool = True  # whether the labels that are not used count too

    def merge(self, other: "Levels") -> "Levels":
        """Return the levels of two sets of rows together."""
        labels = list(dict.fromkeys([*self.labels, *other.labels]))
        if self.order == "given" and len(labels) > min(len(self.labels), len(other.labels)):
            # Partitions that each chose their own categories sorted them; so must their union.
            for key in (_as_number, str):
                if all(list(part.labels) == sorted(part.labels, key=key) for part in (self, other)):
                    labels.sort(key=key)
                    break
        order = self.order if self.used else other.order
        return Levels(labels, order, self.used | other.used, self.declared)

    def in_order(self, only_used: bool = True) -> list[str]:
        """Return the labels in R's order."""
        keep_all = self.declared and not only_used
        labels = [label for label in self.labels if keep_all or label in self.used]
        if self.order.endswith("given"):
            return labels
        if self.order == "double as text":
            return sorted(labels, key=lambda label: collation_key(*names_of([label], self.order)))
        return sorted(labels, key=collation_key if self.order == "text" else Decimal)


def levels_of(column: Column) -> Levels:
    """Return the levels of a coded column."""
    seen = np.zeros(len(column.levels) + 1, dtype=bool)  # the last is for code -1
    for codes in (column.values[:_SAMPLE], column.values):
        seen[codes.astype(np.intp, copy=False)] = True
        if seen[:-1].all():
            return Levels(column.levels, column.order, frozenset(column.levels), column.declared)
    used = frozenset(column.levels[i] for i in np.flatnonzero(seen[:-1]).tolist())
    return Levels(column.levels, column.order, used, column.declared)


def refuse_ambiguous_text(name: str, levels: Levels, rows: int) -> None:
    """Refuse text that may be numbers or dates, or whose labels may be misspellings."""
    labels = [label for label in levels.labels[: 10 * _SAMPLE] if label in levels.used]
    as_it_stands = f"write C({name}) to make each distinct value a level."
    if _are_many(levels, rows):
        sample = labels[:_SAMPLE]
        for held, (pattern, cure) in _MISREAD.items():
            others = {label for label in sample if not pattern.fullmatch(label.strip()[:60])}
            if 2 * len(others) < len(sample) and (pattern is not _MEASURE or _are_measures(sample)):
                alike = unreadable_first([label for label in sample if label not in others])
                # The cell that made the column text may lie in a row that was dropped.
                unused = (each for each in levels.labels[:_SAMPLE] if each not in levels.used)
                others |= {each for each in unused if not pattern.fullmatch(each.strip()[:60])}
                also = f", and also {listing(sorted(others), 4)}" if others else ""
                raise DataError(
                    f"{name} holds {held} as text, such as {listing(alike[:3])}{also}. "
                    f"Convert it with {cure}; or {as_it_stands}"
                )
    refuse_lookalikes(name, labels, as_it_stands)
    if blanks := [label for label in labels if label != label.strip() and label.strip() in _BLANKS]:
        raise DataError(
            f"{name} has the label {listing(blanks)}, which may be a missing value with "
            f"stray spaces. Read the file with skipinitialspace=True, or {as_it_stands}"
        )


def refuse_partly_labelled(name: str, levels: Levels, rows: int) -> None:
    """Refuse a factor that is really a number with a few labelled values, such as a top code."""
    numbers = sum(_as_number(label)[0] < np.inf for label in levels.used)
    if _are_many(levels, rows) and 2 * numbers > len(levels.used):
        raise DataError(
            f"{name} {_numbers_among(levels.labels)} Or write C({name}) to make each distinct "
            "value a level."
        )


def refuse_misleading_positions(levels: Sequence[str]) -> None:
    """Refuse to number the levels of a partly labelled number, unless that gives it back."""
    if any(_as_number(label)[0] not in (i, np.inf) for i, label in enumerate(levels, 1)):
        raise DataError(f"the column {_numbers_among(levels)} For positions, wrap it in factor().")


def _numbers_among(labels: Sequence[str]) -> str:
    """Say that a factor is a partly labelled number, and how to get the number."""
    texts = [label for label in labels if _as_number(label)[0] == np.inf]
    held = f"among the labels {listing(texts, 4)}" if texts else "as categories"
    return (
        f"holds numbers {held}. To use them as numbers, read a Stata or SPSS file with "
        "convert_categoricals=False, and make any codes for no answer missing."
    )


def refuse_blank(name: str, column: Column, allowed: Collection[str] = ()) -> None:
    """Refuse text that is empty, or only spaces: it may or may not mean a missing value."""
    if (blank := _blank_rows(column, allowed)) is not None and blank.any():
        raise DataError(
            f"{name} has empty text, which is how Stata and SPSS store a missing value. Make it "
            'missing with .mask(lambda s: s.str.strip() == ""), or give it a name.'
        )


def blank_as_missing(column: Column) -> Column:
    """Return a column in which text that is empty, or only spaces, is missing."""
    blank = _blank_rows(column)
    return column if blank is None else column.holding(np.where(blank, -1, column.values))


def _blank_rows(column: Column, allowed: Collection[str] = ()) -> Bools | None:
    if all(map(str.strip, column.levels)):
        return None
    by_level = [not label.strip() and label not in allowed for label in column.levels]
    return np.array([*by_level, False]).take(column.values)


def _are_many(levels: Levels, rows: int) -> bool:
    return len(levels.used) > min(MOST_PLAIN_LEVELS, rows / 2)


def _are_measures(labels: Sequence[str]) -> bool:
    """Tell "14.2 kmpl" from "1. Never married", "2019Q3" and "12A": few units, and all real."""
    found = [match for label in labels if (match := _MEASURE.fullmatch(label.strip()[:60]))]
    units = Counter((match[1] or "").strip().casefold() for match in found)
    common = sum(count for _, count in units.most_common(_MOST_UNITS))
    return common >= 0.8 * len(found) > 2 * len(units) and units.keys().isdisjoint({"q", "w"})


def refuse_lookalikes(name: str, labels: Sequence[str], otherwise: str = "") -> None:
    """Refuse labels that may be one label, typed in two ways."""
    together = _plain("\0".join([*labels, ""])).replace(" \0", "\0").replace("\0 ", "\0")
    if len(set(parts := together.replace(".\0", "\0").split("\0")[:-1])) == len(parts):
        return  # found far quicker than label by label
    groups: dict[str, list[str]] = {}
    for label in labels:
        groups.setdefault(folded(label), []).append(label)
    if twins := next((group for group in groups.values() if len(group) > 1), None):
        cause = "a final dot or the form of a letter"
        cure = '.str.normalize("NFKC").str.rstrip(".")'
        if len({" ".join(each.split()).casefold() for each in twins}) < len(twins):
            cause, cure = "spaces or case", ".str.strip().str.lower()"
        elif hidden := next((c for c in "".join(twins) if c == "\0" or _INVISIBLE.match(c)), None):
            cause, cure = "an invisible character", f'.str.replace({hidden!r}, "")'
        raise DataError(
            f"{name} has labels that differ only by {cause}: {listing(twins)}. Clean them with "
            + (f"{cure}, or {otherwise}" if otherwise else f"{cure}.")
        )


def folded(label: str) -> str:
    """Return a label without the differences that are hard to see."""
    return _plain(label.replace("\0", "")).removesuffix(".")


def _plain(text: str) -> str:
    visible = text if text.isascii() else _INVISIBLE.sub("", text)
    return " ".join(unicodedata.normalize("NFKC", visible).split()).casefold()


def _as_number(label: str) -> tuple[float, str]:
    if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", label):
        return (float(label), "")
    return (np.inf, label)
