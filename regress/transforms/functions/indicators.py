"""The dummies of an event study: fixest's ``i()`` and ``sunab()``."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from regress.data.column import Bins, Column, Scalar, Value, coded, distinct_of, label_of
from regress.data.contrasts import OMITTING, Contrast
from regress.errors import DataError, FormulaError, listing
from regress.limits import MAX_LEVELS
from regress.transforms.functions.arguments import column_numbers, column_of, constants, numbers
from regress.transforms.functions.factors import FITTED_LEVELS, as_factor
from regress.transforms.statistics import USED_LEVELS, Learn

CROSS = " × "  # between the two levels in a cell of i(f, g)

_COHORT, _NEVER = ":cohort::", ":never"
_DECIMALS = 8  # times such as 2001 + 1/12 have rounding error


def indicators(
    learn: Learn,
    f: Value,
    var: Value = None,
    ref: Value = (),
    keep: Value = (),
    bin: Value = None,
    ref2: Value = (),
    keep2: Value = (),
) -> Column:
    """Make a dummy for each level but `ref`. The layout multiplies by a numeric `var`."""
    factor, kind = as_factor(f), column_of(f).kind
    if bin is not None:
        factor = _binned(learn, factor, kind, bin)
    if ref is True:  # the first level, even of a logical
        first = USED_LEVELS if bin is None else USED_LEVELS._replace(name="bins")
        omitted = ("FALSE",) if kind == "logical" else tuple(learn(first, factor)[:1])
    else:
        omitted = _levels(ref, "ref", kind)
    choice = Contrast(OMITTING, row_names=omitted, column_names=_levels(keep, "keep", kind))
    if var is not None and (other := column_of(var)).is_coded:
        refs, kept = _levels(ref2, "ref2", other.kind), _levels(keep2, "keep2", other.kind)
        second = Contrast(OMITTING, row_names=refs, column_names=kept)
        return _crossed(learn, [factor, as_factor(other)], [choice, second])
    if ref2 != () or keep2 != ():
        raise FormulaError("ref2 and keep2 need a second factor, as in i(f, C(g)).")
    return replace(factor, contrast=choice)


def bins(*members: Value, tags: Sequence[str]) -> Bins:
    """Name some sets of levels, as in ``list(early = 1:3)``."""
    return Bins(tuple(tags), tuple(constants(each, "each item") for each in members))


def _levels(given: Value, name: str, kind: str) -> tuple[str, ...]:
    return tuple([_level(each, kind) for each in constants(given, name)])


def _level(value: Scalar, kind: str) -> str:
    """As in R, FALSE and TRUE match 0 and 1."""
    if value in (0, 1) and kind in ("logical", "number"):
        return label_of(bool(value) if kind == "logical" else int(value))
    return label_of(value)


def _binned(learn: Learn, factor: Column, kind: str, given: Value) -> Column:
    """Merge some levels. A bin stands where its first level did, and by default takes its name."""
    known = learn(USED_LEVELS._replace(name="levels to bin"), factor)
    if isinstance(given, str) and given.startswith("bin::"):
        given = _runs(known, kind, given.removeprefix("bin::"))
    elif not isinstance(given, Bins):
        given = Bins(("",), (constants(given, "bin"),))
    merged: dict[str, str] = {}
    for name, members in zip(given.names, given.members, strict=True):
        own = _levels(members, "bin", kind)
        if not (present := [level for level in own if level in known]):
            raise DataError(f"no row is in the bin of {listing(own)}, only {listing(known, 12)}.")
        if twice := [level for level in own if level in merged]:
            raise FormulaError(f"{listing(twice)} cannot be in two bins.")
        merged |= dict.fromkeys(own, name or present[0])
    levels = list(dict.fromkeys([*known, *factor.levels]))
    labels = [merged.get(level, level) for level in levels]
    return coded("factor", factor.recoded(levels), labels, "given")


def _runs(levels: Sequence[str], kind: str, size: str) -> Bins:
    """Numbers go together between multiples of `size`, and other levels so many at a time."""
    if not (size.isdecimal() and int(size)):
        raise FormulaError('give the size of the bins as a whole number, as in "bin::2".')
    runs: dict[float, list[Scalar]] = {}
    for i, level in enumerate(levels):
        runs.setdefault((float(level) if kind == "number" else i) // int(size), []).append(level)
    return Bins(("",) * len(runs), tuple(map(tuple, runs.values())))


def _crossed(learn: Learn, factors: Sequence[Column], choices: Sequence[Contrast]) -> Column:
    """Make a level of each cell of two factors, the second varying fastest."""
    axes, wanted = [], []
    for i, (factor, choice) in enumerate(zip(factors, choices, strict=True)):
        known = learn(USED_LEVELS._replace(name=f"levels {i + 1}"), factor)
        axes.append(list(dict.fromkeys([*known, *factor.levels])))
        wanted.append([known[at] for at in choice.picked(known)])
    if len(axes[0]) * len(axes[1]) > MAX_LEVELS:
        raise DataError(f"there are more than {MAX_LEVELS:,} cells. Absorb them after a bar.")
    slow, fast = (each.recoded(axis) for each, axis in zip(factors, axes, strict=True))
    codes = np.where((slow < 0) | (fast < 0), -1, slow.astype(np.intp) * len(axes[1]) + fast)
    if not all(wanted):
        raise DataError("every level of a factor is a reference, so no cell has a dummy.")
    chooses = any(choice.row_names or choice.column_names for choice in choices)
    kept = tuple(map(CROSS.join, product(*wanted))) if chooses else ()
    cells = coded("factor", codes, list(map(CROSS.join, product(*axes))), "given")
    return replace(cells, contrast=Contrast(OMITTING, column_names=kept), declared=False)


class Cell(NamedTuple):
    """A level of ``sunab()``: a cohort at one time. An infinite cohort is never treated."""

    cohort: float
    time: float

    @classmethod
    def named(cls, label: str) -> "Cell":
        """Undo `label`."""
        if label.endswith(_NEVER):
            return cls(math.inf, float(label.removesuffix(_NEVER)))
        period, cohort = map(float, label.split(_COHORT))
        return cls(cohort, cohort + period)

    @property
    def period(self) -> float:
        """The time since treatment."""
        return round(self.time - self.cohort, _DECIMALS)

    @property
    def label(self) -> str:
        """What follows the name of the time in a coefficient's, as in ``year::-2:cohort::2005``."""
        if self.cohort == math.inf:
            return label_of(self.time) + _NEVER
        return label_of(self.period) + _COHORT + label_of(self.cohort)

    def is_treated_by(self, time: float) -> bool:
        """Say whether the cohort's treatment has begun at a time."""
        return self._replace(time=time).period >= 0


def sunab(
    learn: Learn, cohort: Value, period: Value, *, ref_c: Value = (), ref_p: Value = -1.0
) -> Column:
    """Make a level of each cohort at each time. Which have dummies is settled with the rows.

    Until then the contrast holds the reference periods and cohorts, in its two lists of names.
    """
    if {column_of(cohort).kind, column_of(period).kind} != {"number"}:
        raise DataError(
            "the cohort, which is the time of first treatment, and the time must be numbers that "
            "count periods, such as years, or 12 * year + month."
        )
    starts, times = column_of(cohort).numbers(), column_numbers(period)
    if np.isneginf(starts).any():
        raise DataError("the cohort -Inf was always treated. Leave its rows out of the data.")
    own, cohorts = Column("number", np.where(starts < 2.0**52, starts, np.inf)).distinct()
    when, clock = column_of(period).distinct()
    codes, pairs = distinct_of(np.where(when < 0, -1, own * len(clock) + when))
    if len(pairs) > MAX_LEVELS:
        raise DataError(f"cohorts and times make {len(pairs):,} cells. Use longer periods.")
    if (gaps := np.isnan(times)).any():
        codes, pairs = np.where(gaps, -1, (np.cumsum(pairs >= 0) - 1)[codes]), pairs[pairs >= 0]
    cells = [Cell(float(cohorts[i // len(clock)]), float(clock[i % len(clock)])) for i in pairs]
    periods, controls = (
        tuple(map(label_of, numbers(given, name).round(_DECIMALS).tolist()))
        for given, name in ((ref_p, "ref.p"), (ref_c, "ref.c"))
    )
    column = coded("factor", codes, _cell_labels(cells, learn(FITTED_LEVELS)), "given")
    contrast = Contrast(OMITTING, row_names=periods, column_names=controls)
    return replace(column, contrast=contrast, declared=False)


def _cell_labels(cells: Sequence[Cell], fitted: Sequence[str] | None) -> list[str]:
    """In new rows, a control is one however it is coded, and at any time before its treatment."""
    known = {label: Cell.named(label) for label in fitted or ()}
    last = max((cell.time for cell in known.values()), default=math.inf)
    control = next((name for name, cell in known.items() if not cell.is_treated_by(last)), None)
    return [
        control
        if control and cell.label not in known and not cell.is_treated_by(max(last, cell.time))
        else cell.label
        for cell in cells
    ]
