"""The functions that a formula can call as ``np.name``, with numpy's arguments."""

from collections.abc import Callable
from functools import partial

import numpy as np

from regress.data.column import Value
from regress.errors import FormulaError
from regress.transforms.functions import summaries
from regress.transforms.functions.arguments import count, number
from regress.transforms.functions.arithmetic import elementwise, ifelse, of_one, pmax, pmin
from regress.transforms.statistics import Learn


def _of_two(ufunc: np.ufunc) -> Callable[..., Value]:
    return lambda x1, x2: elementwise(ufunc, x1, x2)


def _clip(a: Value, a_min: Value, a_max: Value) -> Value:
    floored = a if a_min is None else pmax(a, a_min)
    return floored if a_max is None else pmin(floored, a_max)


def _round(a: Value, decimals: Value = 0.0) -> Value:
    return elementwise(partial(np.round, decimals=count(decimals, "decimals", -300, 300)), a)


def _check_axis(axis: Value) -> None:
    if axis is not None and (isinstance(axis, bool) or axis not in (0, -1)):
        raise FormulaError(
            "the second argument is the axis, which must be 0. To compare two values in each row, "
            "use np.minimum or np.maximum."
        )


def _summary(function: Callable[..., Value], skips_missing: bool) -> Callable[..., Value]:
    def summary(learn: Learn, a: Value, axis: Value = None) -> Value:
        _check_axis(axis)
        return function(learn, a, na_rm=skips_missing)

    return summary


def _quantile(learn: Learn, a: Value, q: Value, axis: Value = None) -> Value:
    _check_axis(axis)
    return summaries.quantile(learn, a, q)


def _std(learn: Learn, a: Value, axis: Value = None, *, ddof: Value = 0.0) -> Value:
    _check_axis(axis)
    moments = summaries.learned_moments(learn, a, True)
    return float(np.sqrt(np.divide(moments["squares"], moments["count"] - number(ddof, "ddof"))))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{
        name: of_one(ufunc) if ufunc.nin == 1 else _of_two(ufunc)
        for name, ufunc in vars(np).items()
        if isinstance(ufunc, np.ufunc)
        and not ufunc.signature
        and any(kinds in ufunc.types for kinds in ("d->d", "d->?", "dd->d", "dd->?"))
    },
    "clip": _clip,
    "round": _round,
    "where": lambda condition, x, y: ifelse(condition, x, y),
    # On a Series, numpy leaves these to pandas, which skips missing values ...
    "max": _summary(summaries.maximum, True),
    "mean": _summary(summaries.mean, True),
    "min": _summary(summaries.minimum, True),
    "std": _std,
    # ... but not these.
    "median": _summary(summaries.median, False),
    "quantile": _quantile,
}
