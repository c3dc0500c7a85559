"""Which rows have a leverage that is more than chance, or the model's own shape, explains."""

from dataclasses import replace

import numpy as np
from scipy import special

from regress.design.layout import Variable, lay_out
from regress.design.sample import InMemorySample
from regress.design.solving import least_squares
from regress.diagnostics.influence import largest
from regress.estimators.fit import Fit
from regress.estimators.parameters import Parameters
from regress.estimators.predictor import Predictor
from regress.formula.syntax import Node, chain
from regress.formula.terms import expand
from regress.linalg.arrays import Bools, Floats, Ints

_TIMES_MEAN = 2  # the textbook's least multiple of the mean leverage
_GAP = 3  # a remote row is this many times as far out, squared, as the edge of the crowd


def remote_rows(fit: Fit, alpha: float) -> Ints:
    """Return the rows that are fitted exactly, or that stand far apart from the rest.

    A row must be remote both in the model's columns and in the data's own. The first alone would
    flag the ends of every polynomial; the second, every skewed column that the model logs.
    """
    leverage = fit.by_row("leverage")
    remote = _beyond_chance(leverage, fit.total_rank, fit.nobs, alpha)
    remote &= leverage > _TIMES_MEAN * fit.total_rank / fit.nobs
    if remote.any():
        plain, rank = _plain_leverage(fit)
        odds = plain / np.maximum(1 - plain, 1e-300)
        edge = odds[largest(odds, min(max(6, fit.nobs // 50), 20))[-1]]
        stands_apart = (odds > _GAP * edge) | (plain > 0.5)
        remote &= stands_apart & _beyond_chance(plain, rank, fit.nobs, alpha)
    return np.flatnonzero(remote | (leverage == 1))


def _beyond_chance(leverage: Floats, rank: int, n: int, alpha: float) -> Bools:
    """Among normal predictors, leverage has a beta distribution; apply Bonferroni's rule to it."""
    bound = 1 - special.betaincinv((n - rank) / 2, max(rank - 1, 1) / 2, alpha / n)
    return leverage > 1 / n + bound * (n - 1) / n


def _plain_leverage(fit: Fit) -> tuple[Floats, int]:
    """Return the leverage and rank of a model in the numeric columns of the data as they stand."""
    rows, bindings = fit.sample.rows("check()"), fit.spec.bindings
    names = [
        name
        for name in fit.spec.reads.predictors
        if bindings.type_of(name).kind in ("number", "date")
    ]
    terms = expand(None, chain("+", [Node("number", "1"), *(Node("name", name) for name in names)]))
    if terms.terms == fit.spec.terms.terms and fit.layout.intercept and not fit.weighted:
        return fit.by_row("leverage"), fit.rank
    columns = [rows.column(name).values.astype(float, copy=False) for name in names]
    values = {
        key: np.nan_to_num(x, nan=np.nanmedian(x), posinf=0, neginf=0)
        for key, x in zip(terms.variables, columns, strict=True)
    }
    layout = lay_out(terms, dict.fromkeys(values, Variable(("",))))
    rows = replace(
        rows, values=values, weights=None if rows.counted is None else rows.counted.astype(float)
    )
    solution = least_squares(fit.spec, layout, InMemorySample(rows), rough=True)
    return Predictor(Parameters.of(layout), solution).leverage(rows), solution.rank
