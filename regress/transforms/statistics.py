"""What transforms learn from the training rows, in summaries that merge across partitions."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from regress.data.column import as_typed, label_of
from regress.data.levels import Levels, levels_of
from regress.errors import DataError
from regress.frozen import frozen
from regress.limits import MAX_LEVELS
from regress.linalg.arrays import Floats, quantiles_of


class Statistic(NamedTuple):
    """How to summarize some rows, merge two summaries, and turn the last into plain data."""

    name: str
    of: Callable[..., Any]
    merge: Callable[[Any, Any], Any] | None  # None if no single pass can be exact
    finish: Callable[[Any], Any] = frozen
    refusal: str = ""  # for partitions, if it has no merge
    is_deferred: bool = False  # it is learned once the rows are chosen, and is None until then


class Learn(Protocol):
    """Return a statistic of the training rows; at prediction the arguments are not looked at."""

    def __call__(self, statistic: Statistic, /, *args: Any) -> Any: ...


def present(values: Floats) -> Floats:
    """Return the values that are not missing."""
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def moments_of(values: Floats) -> dict[str, float]:
    """Return the count, the mean, the squares about it, and the range."""
    seen = present(values)
    total = float(seen.sum())
    mean = total / max(len(seen), 1)
    deviations = seen - mean
    return {
        "count": len(seen),
        "missing": len(values) - len(seen),
        "sum": total,
        "mean": mean,
        "squares": float(deviations @ deviations),
        "min": float(seen.min(initial=np.inf)),
        "max": float(seen.max(initial=-np.inf)),
    }


def merge_moments(a: dict[str, float], b: dict[str, float]) -> dict[str, float]:
    """Return the moments of two sets of rows together."""
    count, gap = a["count"] + b["count"], b["mean"] - a["mean"]
    share = b["count"] / max(count, 1)
    return {
        "count": count,
        "missing": a["missing"] + b["missing"],
        "sum": a["sum"] + b["sum"],
        "mean": a["mean"] + gap * share,
        "squares": a["squares"] + b["squares"] + gap * gap * a["count"] * share,
        "min": min(a["min"], b["min"]),
        "max": max(a["max"], b["max"]),
    }


def _quantiles(values: Floats, probabilities: Floats) -> list[float]:
    seen = present(values)
    return quantiles_of(seen if len(seen) else np.array([np.nan]), probabilities).tolist()


def _recurrence(values: Floats, degree: int, counts: Floats | None = None) -> dict[str, Any]:
    """Find the recurrence of the polynomials that are orthonormal on `values` (Stieltjes).

    With u = x - center, ``norms[k] p[k+1] = (u - shifts[k]) p[k] - norms[k-1] p[k-1]``.
    """
    total = float(len(values) if counts is None else counts.sum())
    center = float(np.average(values, weights=counts)) if total else 0.0
    distinct = len(np.unique(values[: 20 * degree]))
    distinct = distinct if distinct > degree else len(np.unique(values))
    centered = values - center
    current = np.sqrt((np.ones_like(values) if counts is None else counts) / (total or 1))
    previous, shifts, norms = 0.0 * current, [], [0.0]
    for k in range(min(degree + 1, distinct)):
        following = centered * current
        shifts.append(float(following @ current))
        if k == min(degree, distinct - 1):
            break
        following -= shifts[-1] * current + norms[-1] * previous
        norm = float(np.linalg.norm(following))
        if not norm > 1e-9 * np.hypot(shifts[-1], norms[-1]):
            break
        norms.append(norm)
        previous, current = current, following / norm
    return {
        "count": total,
        "degree": degree,
        "center": center,
        "shifts": shifts,
        "norms": norms[1:],
    }


def _merge_recurrences(a: dict[str, Any], b: dict[str, Any]) -> dict[str, Any]:
    """Stand in for each part by its Gauss quadrature, which has the same moments."""
    if not (a["count"] and b["count"]):
        return a if a["count"] else b
    nodes, counts = [], []
    for part in (a, b):
        roots, vectors = np.linalg.eigh(np.diag(part["shifts"]) + np.diag(part["norms"], -1))
        nodes.append(roots + (part["center"] - a["center"]))
        counts.append(part["count"] * vectors[0] ** 2)
    merged = _recurrence(np.concatenate(nodes), a["degree"], np.concatenate(counts))
    return merged | {"center": merged["center"] + a["center"]}


def _all_levels(levels: Levels) -> tuple[str, ...]:
    if not levels.order.endswith("given") and len(levels.labels) > MAX_LEVELS:
        raise DataError(
            f"{len(levels.labels):,} levels are too many. If they identify rows, leave them out."
        )
    return tuple(levels.in_order(only_used=False))


def numeric_categories(array: Any) -> dict[str, Any]:
    """Return, by label, those categories of an array that are plain numbers or logicals."""
    categories = getattr(array, "categories", np.empty(0))
    items = as_typed(np.asarray(categories)) if categories.dtype.kind == "f" else categories
    return {label_of(item): item for item in items.tolist() if isinstance(item, int | float)}


MOMENTS = Statistic("moments", moments_of, merge_moments)
QUANTILES = Statistic(
    "quantiles",
    _quantiles,
    None,
    refusal="exact quantiles cannot be found in a pass over partitions. Write the "
    "numbers instead, as in knots = c(25, 40) or breaks = c(0, 10, 50).",
)
RECURRENCE = Statistic("recurrence", _recurrence, _merge_recurrences)
LEVELS = Statistic("levels", levels_of, Levels.merge, _all_levels)
USED_LEVELS = Statistic("used levels", levels_of, Levels.merge, lambda seen: tuple(seen.in_order()))
CATEGORIES = Statistic(
    "categories",
    lambda column, array: (levels_of(column), numeric_categories(array)),
    lambda a, b: (a[0].merge(b[0]), a[1] | b[1]),
    lambda seen: tuple(seen[1].get(label, label) for label in _all_levels(seen[0])),
)
