"""Estimates and standard errors from each peer, from a frame in memory."""

import warnings
from collections.abc import Callable
from typing import Any

import hea
import numpy as np
import pandas as pd
import polars as pl
import pyfixest
import statsmodels.formula.api as smf
from timing import R, Timing, check_agreement, compared, timed

import regress as rg

warnings.simplefilter("ignore")

PEERS = ("R", "fixest", "statsmodels", "pyfixest", "hea")


def for_hea(data: pd.DataFrame) -> pl.DataFrame:
    """Convert beforehand: hea is timed on its own kind of frame."""
    enums = {
        name: pl.Enum(list(data[name].cat.categories)) for name in data.select_dtypes("category")
    }
    return pl.from_pandas(data).cast(enums)


def fit_ours(formula: str, data: Any, weights: str | None = None) -> Timing:
    seconds, table = timed(lambda _: rg.lm(formula, data, weights=weights).summary().coefficients)
    return Timing(seconds, table.iloc[:, :2])


def fit_peer(
    name: str, r: R, formula: str, data: pd.DataFrame, weights: str | None = None
) -> Timing:
    if name == "R":
        return r.timed(f"coef(summary(lm({formula}, data, weights = {weights or 'NULL'})))[, 1:2]")
    if name == "fixest":
        by = f"~{weights}" if weights else "NULL"
        return r.timed(
            f"as.matrix(coeftable(feols({formula}, data, weights = {by}, vcov = 'iid')))[, 1:2]"
        )
    python = formula.replace("^", "**")
    calls: dict[str, Callable[[Any], Any]] = {
        "statsmodels": lambda _: _statsmodels(python, data, weights),
        "pyfixest": lambda _: (
            pyfixest.feols(python, data, weights=weights, vcov="iid").tidy().iloc[:, :2]
        ),
        "hea": lambda _: _hea(formula, own, data[weights].to_numpy() if weights else None),
    }
    own = for_hea(data) if name == "hea" else None
    return timed(calls[name])


def race(
    case: str,
    r: R,
    formula: str,
    data: pd.DataFrame,
    peers: tuple[str, ...] = PEERS,
    **options: Any,
) -> dict[str, Any]:
    """Time one fit everywhere, and check the answers. `given` is other data for regress."""
    r.load(data)
    ours = fit_ours(formula, options.pop("given", data), **options)
    others = {name: fit_peer(name, r, formula, data, **options) for name in peers}
    for name, timing in others.items():
        check_agreement(f"{case}: {name}", ours.value, timing.value, 1e-5)
    return compared(case, ours, others)


def _statsmodels(formula: str, data: pd.DataFrame, weights: str | None) -> Any:
    fit = (
        smf.wls(formula, data, weights=data[weights]) if weights else smf.ols(formula, data)
    ).fit()
    return (fit.params, fit.bse, fit.pvalues)[:2]


def _hea(formula: str, data: pl.DataFrame, weights: Any) -> Any:
    fit = hea.models.lm(formula, data, weights=weights)
    return [np.ravel(part.to_numpy()) for part in (fit.bhat, fit.se_bhat, fit.p_values)][:2]
