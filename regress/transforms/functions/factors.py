"""Functions that make factors, and choose their contrasts."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np

from regress.data.column import Column, Order, Value, coded, label_of, level_named, names_of
from regress.data.contrasts import DEFAULT, TREATMENT, Contrast, as_contrast
from regress.data.levels import Levels, levels_of
from regress.errors import DataError, FormulaError, listing, suggestion
from regress.frozen import frozen
from regress.limits import MAX_LEVELS
from regress.linalg.arrays import Floats, Ints
from regress.numerals import format_general
from regress.transforms.functions.arguments import (
    column_numbers,
    column_of,
    constants,
    count,
    numbers,
    switch,
    text,
)
from regress.transforms.statistics import LEVELS, MOMENTS, USED_LEVELS, Learn, Statistic

# The levels in the rows of the fit, which a subset or missing values may make fewer.
FITTED_LEVELS = Statistic("fitted levels", tuple, None, is_deferred=True)
EXACT_BREAKS = Statistic("exact breaks", bool, None, is_deferred=True)  # true in older files


def factor(
    learn: Learn,
    x: Value,
    levels: Value = None,
    labels: Value = None,
    exclude: Value = (),
    ordered: Value = None,
) -> Column:
    """Make a factor. A value that is not among `levels` becomes missing."""
    column = replace(column_of(x).as_factor(), contrast=None, declared=False, partly_labelled=False)
    is_ordered, polynomial = column.ordered, column.polynomial
    if ordered is not None:
        is_ordered = polynomial = switch(ordered, "ordered")
    if levels is not None or labels is not None or exclude != ():
        keeps_missing = exclude != () and all(
            item == item for item in constants(exclude, "exclude")
        )
        if keeps_missing and levels is None and not column.is_clean():
            raise DataError("R would make a level of the missing values. Add NA to exclude.")
        given = learn(USED_LEVELS, column) if levels is None else _labels(levels, "levels")
        names = [name for name in given if name not in _labels(exclude, "exclude")]
        if len(set(names)) < len(names):
            raise FormulaError("levels must all differ.")
        shown = names if labels is None else _labels(labels, "labels")
        if len(shown) == 1 < len(names):
            shown = [f"{shown[0]}{i + 1}" for i in range(len(names))]
        if len(shown) != len(names):
            raise FormulaError(f"there are {len(shown)} labels for the levels {listing(names)}.")
        order: Order = "given"
        if _are_numbers(levels if labels is None else labels):
            order = _as_given(column) if labels is None else "double as given"
        column = coded("factor", column.recoded(names), shown, order)
    return replace(column, ordered=is_ordered, polynomial=polynomial)


def as_factor(x: Value) -> Column:
    """Make a factor, or leave one as it is."""
    column = column_of(x)
    if column.partly_labelled:
        return replace(column, partly_labelled=False)
    return column if column.kind == "factor" else replace(column.as_factor(), declared=False)


def ordered(learn: Learn, x: Value, levels: Value = None, labels: Value = None) -> Column:
    """Make an ordered factor, which takes polynomial contrasts."""
    return factor(learn, x, levels, labels, ordered=True)


def with_contrast(
    object: Value, contr: Value = None, how_many: Value = None, base: Value = None
) -> Column:
    """Make a factor and choose its contrasts: ``C(g)``, ``C(g, sum)``, ``C(g, base = 2)``."""
    column = as_factor(object)
    if contr is None and how_many is None and base is None:
        return column
    if not isinstance(contr, str | Contrast | None):
        raise FormulaError("name a contrast, as in C(g, sum). Pass a matrix with contrasts=.")
    has_baseline = base is not None and not column.polynomial
    contrast = as_contrast(contr or (TREATMENT if has_baseline else Contrast(DEFAULT)))
    if base is not None:
        if contrast.name != "contr.treatment":
            raise FormulaError("base applies to treatment contrasts only.")
        contrast = replace(contrast, base=count(base, "base") - 1)
    if how_many is not None:
        contrast = replace(contrast, count=count(how_many, "how.many"))
    return replace(column, contrast=contrast)


def named_contrast(name: str, /, n: Value = None) -> Contrast:
    """Choose a coding for a factor of `n` levels, or for one whose levels are to be called `n`."""
    if isinstance(n, str) or (isinstance(n, tuple) and len(n) > 1):
        names = tuple(_labels(n, "n"))
        return Contrast(name, size=len(names), row_names=names)
    return Contrast(name, numbered=True, size=None if n is None else count(n, "n", least=2))


def treatment(n: Value = None, base: Value = 1.0) -> Contrast:
    """Choose treatment contrasts by the position of the baseline."""
    return replace(named_contrast(TREATMENT.name, n), base=count(base, "base") - 1)


def interaction(
    learn: Learn, *items: Value, drop: Value = False, sep: Value = ".", lex_order: Value = False
) -> Column:
    """Make a level of each combination of some factors' levels, the first varying fastest."""
    factors, joint = [as_factor(item) for item in items], text(sep, "sep").join
    if not factors:
        raise FormulaError("give at least one factor.")
    axes = []
    for i, each in enumerate(factors):
        known = learn(LEVELS._replace(name=f"levels {i + 1}"), each)
        axes.append(list(dict.fromkeys([*known, *each.levels])))
    if math.prod(map(len, axes)) > MAX_LEVELS:
        raise DataError(f"there are more than {MAX_LEVELS:,} combinations. Use paste() instead.")
    slow_first = slice(None, None, 1 if switch(lex_order, "lex.order") else -1)
    codes = np.array([each.recoded(axis) for each, axis in zip(factors, axes, strict=True)])
    shape = [max(len(axis), 1) for axis in axes[slow_first]]
    cells = np.ravel_multi_index(tuple(codes[slow_first]), shape, mode="clip")
    names = [names_of(axis, each.order) for each, axis in zip(factors, axes, strict=True)]
    labels = [joint(parts[slow_first]) for parts in product(*names[slow_first])]
    column = coded("factor", np.where((codes < 0).any(axis=0), -1, cells), labels, "given")
    return replace(column, declared=not switch(drop, "drop"))


def relevel(learn: Learn, x: Value, ref: Value) -> Column:
    """Make `ref` the baseline. As in R, a number is a position among the levels."""
    column = as_factor(x)
    if column.polynomial:
        raise FormulaError("polynomial contrasts have no baseline. Leave out ordered().")
    levels = learn(LEVELS, column)
    if not isinstance(ref, str | bool):
        if not column_of(x).is_coded:
            raise FormulaError('name the baseline of a numeric column as text: ref = "4".')
        ref = levels[count(ref, "ref, unless it is a label in quotes,", 1, len(levels)) - 1]
    first = level_named(label_of(ref), column)
    if first not in levels:
        raise DataError(f"{first!r} is not among {listing(levels)}.{suggestion(first, levels)}")
    moved = list(dict.fromkeys([first, *levels, *column.levels]))
    return Column(
        "factor", column.recoded(moved), moved, _as_given(column), declared=column.declared
    )


def lump(learn: Learn, x: Value, min: Value = 10.0, other: Value = "Other") -> Column:
    """Make one level, the last, of those with fewer than `min` rows and of any new ones.

    If the fit had no rows in it, a new level stays new, as that of any factor does.
    """
    column, least, rest = as_factor(x), count(min, "min"), text(other, "other")
    common = learn(_COMMON._replace(finish=partial(_common_levels, least)), column)["levels"]
    levels = list(learn(FITTED_LEVELS) or [*(label for label in common if label != rest), rest])
    if rest not in levels:
        return column
    return _relabelled(column, column.recoded(levels, levels.index(rest)), levels)


def add_na(learn: Learn, x: Value) -> Column:
    """Make a last level of the missing values, unless the fit had none."""
    column = as_factor(x)
    known = learn(USED_LEVELS, column)
    label = "<NA>" if "NA" in known else "NA"  # text that says NA is a level of its own
    levels = list(dict.fromkeys([*known, *column.levels, label]))
    codes = column.recoded(levels)
    if label in (learn(FITTED_LEVELS) or levels):
        codes = np.where(codes < 0, levels.index(label), codes)
    return _relabelled(column, codes, levels)


def _relabelled(column: Column, codes: Ints, levels: list[str]) -> Column:
    order = _as_given(column)
    return replace(column, values=codes, levels=levels, order=order, declared=False, clean=False)


def _level_counts(column: Column) -> tuple[Levels, Counter[str]]:
    counts = np.bincount(column.values[column.values >= 0], minlength=len(column.levels))
    return levels_of(column), Counter(dict(zip(column.levels, counts.tolist(), strict=True)))


def _common_levels(least: int, seen: tuple[Levels, Counter[str]]) -> Any:
    """Only the common levels are kept, since the rare may be as many as the rows."""
    levels, counts = seen
    enough = frozenset(label for label in levels.used if counts[label] >= least)
    return frozen({"levels": levels._replace(used=enough).in_order()})


_COMMON = Statistic("common levels", _level_counts, lambda a, b: (a[0].merge(b[0]), a[1] + b[1]))


def cut(
    learn: Learn,
    x: Value,
    breaks: Value,
    labels: Value = None,
    include_lowest: Value = False,
    right: Value = True,
    dig_lab: Value = 3.0,
    ordered_result: Value = False,
) -> Column:
    """Divide numbers into intervals, given their number or their ends."""
    values, ends = column_of(x).numbers(), np.sort(numbers(breaks, "breaks", infinite=True))
    stored = column_of(x).values.dtype
    if len(ends) <= 1:
        ends = _even_breaks(learn(MOMENTS, column_numbers(x)), count(breaks, "breaks", least=2))
    if (ends[1:] == ends[:-1]).any():
        raise DataError(f"the breaks {listing(ends.tolist())} must all differ.")
    closed_right, lowest = switch(right, "right"), switch(include_lowest, "include.lowest")
    # A float32 that was typed as a break lies on that break.
    edges = (
        ends.astype(stored).astype(float)
        if stored.char in "ef" and not learn(EXACT_BREAKS)
        else ends
    )
    codes = np.searchsorted(edges, values, side="left" if closed_right else "right") - 1
    codes[codes == len(ends) - 1] = -1
    if lowest:
        codes[values == edges[0 if closed_right else -1]] = 0 if closed_right else len(ends) - 2
    if labels is False:
        return Column("number", np.where(codes < 0, np.nan, codes + 1.0))
    if labels is None:
        names = _interval_labels(ends, count(dig_lab, "dig.lab", 1, 22), closed_right, lowest)
    elif len(names := _labels(labels, "labels")) != len(ends) - 1:
        raise FormulaError(f"there are {len(names)} labels for {len(ends) - 1} intervals.")
    is_ordered = switch(ordered_result, "ordered_result")
    column = coded("factor", codes, names, "given")
    return replace(column, ordered=is_ordered, polynomial=is_ordered)


def _even_breaks(moments: Mapping[str, float], intervals: int) -> Floats:
    """Split the range evenly, and widen it by a thousandth so that it holds both ends."""
    low, high = moments["min"], moments["max"]
    if not low < high:
        raise DataError("the column has fewer than two distinct values, so it cannot be cut.")
    ends = np.linspace(low, high, intervals + 1)
    ends[0], ends[-1] = low - (high - low) / 1000, high + (high - low) / 1000
    return ends


def _interval_labels(ends: Floats, digits: int, closed_right: bool, lowest: bool) -> list[str]:
    for shown in range(digits, max(digits, 12) + 1):
        texts = [format_general(end, shown) for end in ends.tolist()]
        if texts[0] == "-Inf" and texts[-1] == "Inf":
            texts[-1] = " Inf"  # R pads the two to one width
        if len(set(texts)) == len(texts):
            break
    else:
        return [f"Range_{i}" for i in range(1, len(ends))]
    names = [f"({a},{b}]" if closed_right else f"[{a},{b})" for a, b in pairwise(texts)]
    if lowest:
        outer = 0 if closed_right else -1
        names[outer] = f"[{names[outer][1:-1]}]"
    return names


def _as_given(column: Column) -> Order:
    return "double as given" if column.order.startswith("double") else "given"


def _are_numbers(levels: Value) -> bool:
    return levels is None or not any(isinstance(each, str) for each in constants(levels, "levels"))


def _labels(value: Value, name: str) -> list[str]:
    return [label_of(item) for item in constants(value, name) if item == item]
