"""The levels of a factor: their order, and whether text was really meant as labels."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from regress.design.collation import collation_key
from regress.design.column import TO_NUMBERS, Column, Order, unreadable_first
from regress.errors import DataError, listing
from regress.formula.syntax import Node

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
_MISREAD = {"dates": (_DATE, "pd.to_datetime()"), "numbers": (_NUMBER, TO_NUMBERS)}
_BLANKS = {"", "NA", "N/A", "NaN", "nan", "NULL", "null", "#N/A"}
_MOST_PLAIN_LEVELS = 12
_SAMPLE = 2000


class Levels(NamedTuple):
    """The levels seen in some rows."""

    labels: Sequence[str]
    order: Order
    used: frozenset[str]

    def merge(self, other: "Levels") -> "Levels":
        """Return the levels of two sets of rows together."""
        labels = list(dict.fromkeys([*self.labels, *other.labels]))
        if self.order == "given" and len(labels) > min(len(self.labels), len(other.labels)):
            # Partitions that each chose their own categories sorted them; so must their union.
            for key in (_as_number, str):
                if all(list(part.labels) == sorted(part.labels, key=key) for part in (self, other)):
                    labels.sort(key=key)
                    break
        return Levels(labels, self.order if self.used else other.order, self.used | other.used)

    def in_order(self, only_used: bool = True) -> list[str]:
        """Return the labels in R's order."""
        labels = [label for label in self.labels if label in self.used or not only_used]
        if self.order == "given":
            return labels
        return sorted(labels, key=collation_key if self.order == "text" else Decimal)


def levels_of(column: Column) -> Levels:
    """Return the levels of a coded column."""
    seen = np.zeros(len(column.levels) + 1, dtype=bool)  # the last is for code -1
    for codes in (column.values[:_SAMPLE], column.values):
        seen[codes.astype(np.intp, copy=False)] = True
        if seen[:-1].all():
            return Levels(column.levels, column.order, frozenset(column.levels))
    used = frozenset(column.levels[i] for i in np.flatnonzero(seen[:-1]).tolist())
    return Levels(column.levels, column.order, used)


def refuse_ambiguous_text(node: Node, levels: Levels, rows: int) -> None:
    """Refuse text that may be numbers or dates, or whose labels may be misspellings."""
    labels = [label for label in levels.labels[: 10 * _SAMPLE] if label in levels.used]
    as_it_stands = f"write C({node.label}) to make each distinct value a level."
    if len(levels.used) > min(_MOST_PLAIN_LEVELS, rows / 2):
        sample = labels[:_SAMPLE]
        for held, (pattern, cure) in _MISREAD.items():
            others = {label for label in sample if not pattern.fullmatch(label.strip()[:60])}
            if 2 * len(others) < len(sample):
                alike = unreadable_first([label for label in sample if label not in others])
                also = f", and also {listing(sorted(others), 4)}" if others else ""
                raise node.error(
                    f"{node.label} holds {held} as text, such as {listing(alike[:3])}{also}. "
                    f"Convert it with {cure}; or {as_it_stands}",
                    DataError,
                )
    if twins := lookalikes(labels):
        raise node.error(
            f"{node.label} has labels that differ only by spaces or case: {listing(twins)}. "
            f"Clean them with .str.strip().str.lower(), or {as_it_stands}",
            DataError,
        )
    if blanks := [label for label in labels if label != label.strip() and label.strip() in _BLANKS]:
        raise node.error(
            f"{node.label} has the label {listing(blanks)}, which may be a missing value with "
            f"stray spaces. Read the file with skipinitialspace=True, or {as_it_stands}",
            DataError,
        )


def lookalikes(labels: Sequence[str]) -> list[str]:
    """Return the first group of labels that differ only by spaces or case."""
    groups: dict[str, list[str]] = {}
    for label in labels:
        groups.setdefault(folded(label), []).append(label)
    return next((group for group in groups.values() if len(group) > 1), [])


def folded(label: str) -> str:
    """Return a label without the differences that are hard to see."""
    return " ".join(unicodedata.normalize("NFC", label).split()).casefold()


def _as_number(label: str) -> tuple[float, str]:
    return (
        (float(label), "") if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", label) else (np.inf, label)
    )
