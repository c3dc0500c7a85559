"""Everything that a formula can call without help from the user's scope."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from regress.data.column import Value
from regress.data.contrasts import NAMES
from regress.transforms.functions import (
    arithmetic,
    bases,
    conversions,
    factors,
    indicators,
    numpy_like,
    panels,
    summaries,
)
from regress.transforms.functions.arithmetic import of_one
from regress.transforms.smooths import recipe

Function = Callable[..., Value]

_ROWWISE = {
    "abs": np.abs, "ceiling": np.ceil, "floor": np.floor, "trunc": np.trunc, "sign": np.sign,
    "exp": np.exp, "expm1": np.expm1, "sqrt": np.sqrt,
    "log10": np.log10, "log1p": np.log1p, "log2": np.log2,
    "cos": np.cos, "sin": np.sin, "tan": np.tan, "acos": np.arccos, "asin": np.arcsin,
    "atan": np.arctan, "cosh": np.cosh, "sinh": np.sinh, "tanh": np.tanh, "acosh": np.arccosh,
    "asinh": np.arcsinh, "atanh": np.arctanh,
}  # fmt: skip

_PACKAGES: dict[str, dict[str, Function]] = {
    "base": {
        **{name: of_one(ufunc) for name, ufunc in _ROWWISE.items()},
        "I": arithmetic.identity,
        "addNA": factors.add_na,
        "as.character": conversions.as_character,
        "as.factor": factors.as_factor,
        "as.integer": conversions.as_integer,
        "as.numeric": conversions.as_numeric,
        "c": arithmetic.combine,
        "cut": factors.cut,
        "factor": factors.factor,
        "ifelse": arithmetic.ifelse,
        "interaction": factors.interaction,
        "is.na": arithmetic.is_na,
        "log": arithmetic.log,
        "max": summaries.maximum,
        "mean": summaries.mean,
        "min": summaries.minimum,
        "ordered": factors.ordered,
        "paste": conversions.paste,
        "paste0": conversions.paste0,
        "pmax": arithmetic.pmax,
        "pmin": arithmetic.pmin,
        "round": arithmetic.round_,
        "scale": summaries.scale,
        "seq": arithmetic.seq,
        "sum": summaries.total,
        "unclass": conversions.unclass,
    },
    "stats": {
        **{name: partial(factors.named_contrast, name) for name in NAMES},
        "C": factors.with_contrast,
        "contr.treatment": factors.treatment,
        "median": summaries.median,
        "plogis": arithmetic.plogis,
        "poly": bases.poly,
        "qlogis": arithmetic.qlogis,
        "quantile": summaries.quantile,
        "relevel": factors.relevel,
        "sd": summaries.sd,
        "var": summaries.var,
    },
    "splines": {"bs": bases.bs, "ns": bases.ns},
    "mgcv": {"s": recipe.s, "te": recipe.te, "ti": recipe.ti},
}

FUNCTIONS: dict[str, Function] = {
    "offset": arithmetic.identity,
    "diff": panels.diff,
    "i": indicators.indicators,
    "lag": panels.lag,
    "lead": panels.lead,
    "list": indicators.bins,
    "sunab": indicators.sunab,
    "lump": factors.lump,
    **{
        prefix + name: function
        for package, functions in _PACKAGES.items()
        for prefix in ("", f"{package}::", f"{package}:::")
        for name, function in functions.items()
    },
    **{f"np.{name}": function for name, function in numpy_like.FUNCTIONS.items()},
}

KEYWORDS: dict[str, Value] = {
    "TRUE": True, "FALSE": False, "NULL": None, "NA": math.nan, "NaN": math.nan, "Inf": math.inf,
}  # fmt: skip

# A column, or a constant of the user's, hides these.
CONSTANTS: dict[str, Value] = {
    "T": True, "F": False, "pi": math.pi,
    "np.pi": math.pi, "np.e": math.e, "np.inf": math.inf, "np.nan": math.nan,
}  # fmt: skip
