"""Planned comparisons of adjusted means: with a control, in turn, for trend, or by any weights."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from regress.data.column import label_of
from regress.errors import RegressError, listing, suggestion
from regress.findings import Findings
from regress.inference.covariance import Covariance
from regress.linalg.arrays import Floats
from regress.margins.axes import baseline_of, written
from regress.margins.cells import refuse_too_many
from regress.margins.comparisons import Comparison, Functions, GroupedCells, compared
from regress.margins.multiplicity import ADJUSTMENTS
from regress.margins.pairs import differences
from regress.options import one_of

_USUAL_ADJUSTMENTS = {"control": "dunnett", "consecutive": "mvt", "poly": "none"}
_ELSEWHERE = {
    "trt.vs.ctrl": 'Write "control".', "dunnett": 'Write "control".',
    "consec": 'Write "consecutive".', "pairwise": "Use pairwise().",
    "": 'Or give weights by name, as in {"a against b": [1, -1, 0]}.',
}  # fmt: skip
_DEGREES = "linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6"
_HEADINGS = "Estimate", "Std. Error", "df", "lwr", "upr", "p adj"


def usual_adjustment(kind: object) -> str:
    """Return the default for a kind of contrast, which is that of emmeans."""
    return _USUAL_ADJUSTMENTS.get(kind, "none") if isinstance(kind, str) else "none"


def planned_contrasts(
    covariance: Covariance, request: Comparison, kind: Any, ref: object
) -> Findings:
    """Return the contrasts of one `kind` within each group."""
    fit, notes = covariance.fit, list[str]()
    given = kind if isinstance(kind, Mapping) else None
    kind = one_of("kind", kind, _USUAL_ADJUSTMENTS, _ELSEWHERE) if given is None else "weights"
    one_of("adjust", request.adjust, [name for name in ADJUSTMENTS if name != "tukey"])
    if ref is not None and kind != "control":
        raise RegressError('ref names the control, and so needs kind="control".')
    cells = GroupedCells.of(fit, request, whole=not all(map(_cancels, (given or {}).values())))
    if given is not None:
        functions = _weighted(cells, given)
        notes += ["Some weights do not add up to zero, and so give no contrast."] * cells.is_whole
    elif np.bincount(cells.groups).max() < 2:
        raise RegressError("contrasts() needs at least 2 levels to compare.")
    elif kind == "control":
        functions = _against_control(request, cells, ref)
    elif kind == "consecutive":
        first = np.flatnonzero(np.diff(cells.groups) == 0)
        functions = differences(cells, first, first + 1, request.exponentiate)
    else:
        if len(request.question.factors) > 1:
            raise RegressError("a trend runs along one factor. Give the others as by=.")
        functions = _trends(cells)
        notes.append(f"The levels count as equally spaced: {listing(cells.names, 12)}.")
    return compared(covariance, request, cells, functions, _HEADINGS, notes)


def polynomial_weights(count: int) -> Floats:
    """Return the orthogonal polynomials on equally spaced points, in the least whole numbers.

    They follow the recurrence of Gram's polynomials, with x twice the distance from the middle:

        (k + 1) t[k + 1] = (2k + 1) x t[k] - k (count² - k²) t[k - 1].
    """
    x = np.array(range(1 - count, count, 2), object)  # Python's integers, which cannot overflow
    rows = [x**0, x]
    for k in range(1, min(count - 1, len(_DEGREES))):
        rows.append(((2 * k + 1) * x * rows[k] - k * (count**2 - k**2) * rows[k - 1]) // (k + 1))
    return np.array([row // math.gcd(*row) for row in rows[1:]], float)


def _against_control(request: Comparison, cells: GroupedCells, ref: object) -> Functions:
    if ref is None:
        factors, fit = request.question.factors, cells.grid.fit
        name = ":".join(written(axis.labels[baseline_of(fit, axis)]) for axis in factors)
        ref = name if name in cells.names else cells.names[0]
    is_control = cells.codes == (code := _code_of(cells, ref, "ref"))
    if is_control.sum() <= cells.groups[-1]:
        raise RegressError(
            f"the factors are nested, and some groups do not have the control "
            f"{cells.names[code]!r}. Leave out by=, or use pairwise()."
        )
    others = np.flatnonzero(~is_control)
    controls = np.flatnonzero(is_control)[cells.groups[others]]
    return differences(cells, controls, others, request.exponentiate)


def _trends(cells: GroupedCells) -> Functions:
    sizes = np.bincount(cells.groups)
    refuse_too_many(len(sizes) * len(_DEGREES), widest := int(sizes.max()))
    by_size = {size: polynomial_weights(size) for size in set(sizes.tolist()) - {1}}
    places, weights, degrees = [], [], list[int]()
    for start, size in zip((np.cumsum(sizes) - sizes).tolist(), sizes.tolist(), strict=True):
        for degree, row in enumerate(by_size.get(size, ())):
            places.append(start + np.arange(widest) % size)
            weights.append(np.append(row, np.zeros(widest - size)))
            degrees.append(degree)
    return Functions(np.array(places), np.array(weights), _DEGREES, np.array(degrees))


def _weighted(cells: GroupedCells, given: Mapping[Any, Any]) -> Functions:
    if not given:
        raise RegressError('give at least one contrast, as in {"a against b": [1, -1, 0]}.')
    count, groups = len(cells.names), int(cells.groups[-1]) + 1
    if len(cells.codes) < count * groups:
        raise RegressError(
            "the factors are nested, so the groups have different levels, which one set of weights "
            "cannot serve. Leave out by=, and give the other levels a weight of zero."
        )
    refuse_too_many(groups * len(given), count)
    weights = np.array([_weights_of(cells, name, own) for name, own in given.items()])
    places = np.arange(count * groups).reshape(groups, count).repeat(len(given), axis=0)
    codes = np.tile(np.arange(len(given)), groups)
    return Functions(places, weights[codes], [*map(str, given)], codes)


def _weights_of(cells: GroupedCells, name: object, given: Any) -> Floats:
    """Read a weight for each level in order, or weights by level, of which the rest are zero."""
    numbers, count = _numbers(given), len(cells.names)
    if _is_by_level(given) and len(numbers) == len(given):
        codes = [_code_of(cells, level, f"in {name!r}, the level") for level in dict(given)]
        numbers = np.bincount(np.array(codes, np.intp), numbers, count).astype(float)
    if len(numbers) != count or not numbers.any():
        raise RegressError(
            f"the contrast {name!r} needs {count} finite weights, not all zero: one for each of "
            f"{listing(cells.names, 12)}. Or give a dict of weights by level."
        )
    return numbers


def _is_by_level(given: object) -> bool:
    if isinstance(given, pd.Series):
        return not isinstance(given.index, pd.RangeIndex)
    return isinstance(given, Mapping)


def _numbers(given: Any) -> Floats:
    """Return the weights of one contrast, or none if they are not finite numbers."""
    try:
        numbers = np.array([*given.values()] if isinstance(given, Mapping) else given, float)
    except (TypeError, ValueError):
        return np.empty(0)
    return numbers if numbers.ndim == 1 and np.isfinite(numbers).all() else np.empty(0)


def _cancels(given: Any) -> bool:
    numbers = _numbers(given)
    return bool(abs(numbers.sum()) <= 1e-12 * np.abs(numbers).sum())


def _code_of(cells: GroupedCells, level: object, role: str) -> int:
    """Find a level, or a cell given as "a:u" or as a tuple."""
    parts: Sequence[object] = level if isinstance(level, list | tuple) else [level]
    as_doubles = [float(part) if type(part) is int else part for part in parts]  # as in "1e+05"
    for name in (":".join(map(label_of, parts)), ":".join(map(written, as_doubles))):
        if name in cells.names:
            return cells.names.index(name)
    raise RegressError(
        f"{role} {level!r} is not among {listing(cells.names, 12)}.{suggestion(name, cells.names)}"
    )
