"""Everything that a formula can call without help from the user's scope."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from regress.design.column import Value
from regress.design.contrasts import NAMES, Contrast
from regress.design.functions import arithmetic, bases, factors, summaries
from regress.design.functions.arithmetic import elementwise, of_one

Function = Callable[..., Value]

_ROWWISE = {
    "abs": np.abs, "ceiling": np.ceil, "cos": np.cos, "exp": np.exp, "expm1": np.expm1,
    "floor": np.floor, "log10": np.log10, "log1p": np.log1p, "log2": np.log2, "sign": np.sign,
    "sin": np.sin, "sqrt": np.sqrt, "tan": np.tan, "tanh": np.tanh, "trunc": np.trunc,
}  # fmt: skip


def _named_contrast(name: str) -> Function:
    return lambda n=None: Contrast(name, numbered=True)


def _of_two(ufunc: np.ufunc) -> Function:
    return lambda x1, x2: elementwise(ufunc, x1, x2)


_R: dict[str, Function] = {
    **{name: of_one(ufunc) for name, ufunc in _ROWWISE.items()},
    **{name: _named_contrast(name) for name in NAMES},
    "C": factors.with_contrast,
    "I": arithmetic.identity,
    "as.character": factors.as_character,
    "as.factor": factors.as_factor,
    "as.numeric": factors.as_numeric,
    "bs": bases.bs,
    "c": arithmetic.combine,
    "contr.treatment": factors.treatment,
    "cut": factors.cut,
    "factor": factors.factor,
    "ifelse": arithmetic.ifelse,
    "is.na": arithmetic.is_na,
    "log": arithmetic.log,
    "max": summaries.maximum,
    "mean": summaries.mean,
    "median": summaries.median,
    "min": summaries.minimum,
    "ns": bases.ns,
    "offset": arithmetic.identity,
    "ordered": factors.ordered,
    "pmax": arithmetic.pmax,
    "pmin": arithmetic.pmin,
    "poly": bases.poly,
    "quantile": summaries.quantile,
    "relevel": factors.relevel,
    "round": arithmetic.round_,
    "scale": summaries.scale,
    "sd": summaries.sd,
    "seq": arithmetic.seq,
    "sum": summaries.total,
    "var": summaries.var,
}

_NUMPY: dict[str, Function] = {
    **{
        name: of_one(ufunc) if ufunc.nin == 1 else _of_two(ufunc)
        for name, ufunc in vars(np).items()
        if isinstance(ufunc, np.ufunc)
        and not ufunc.signature
        and any(kinds in ufunc.types for kinds in ("d->d", "d->?", "dd->d", "dd->?"))
    },
    "clip": arithmetic.clip,
    "round": lambda a, decimals=0.0: arithmetic.round_(a, decimals),
    "std": summaries.population_sd,
    "where": arithmetic.ifelse,
    # On a Series, numpy's summaries skip missing values.
    **{
        name: partial(_R[name], na_rm=True) for name in ("max", "mean", "median", "min", "quantile")
    },
}

FUNCTIONS = _R | {f"np.{name}": function for name, function in _NUMPY.items()}

KEYWORDS: dict[str, Value] = {
    "TRUE": True, "FALSE": False, "NULL": None, "NA": math.nan, "NaN": math.nan, "Inf": math.inf,
}  # fmt: skip

# A column, or a constant of the user's, hides these.
CONSTANTS: dict[str, Value] = {
    "T": True, "F": False, "pi": math.pi,
    "np.pi": math.pi, "np.e": math.e, "np.inf": math.inf, "np.nan": math.nan,
}  # fmt: skip
