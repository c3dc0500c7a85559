"""``lm`` and the model that it returns."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from regress.design.build import build
from regress.design.memory import Scope
from regress.errors import RegressError
from regress.fit import fit_model, matrix_frame
from regress.model.diagnosed import DiagnosedModel
from regress.model.door import read_request, scope_of
from regress.model.update import updated, without_rows
from regress.options import instance
from regress.report.anova import additions, anova_between, anova_of, deletions
from regress.report.diagnostics import Bootstrap
from regress.report.printout import Anova
from regress.report.selection import CrossValidation


class LinearModel(DiagnosedModel):
    """A model fitted by least squares. Made by `lm`."""

    @property
    def steps(self) -> pd.DataFrame | None:
        """The steps by which `step` reached this model; None for any other."""
        return None if self._steps is None else self._steps.copy()

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood."""
        return self._fit.goodness.loglik

    @property
    def aic(self) -> float:
        """Akaike's criterion, as R's ``AIC``: the error variance counts as a parameter."""
        return self._fit.goodness.information(2)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, as R's ``BIC``."""
        return self._fit.goodness.information(math.log(self.nobs))

    def anova(self, *, type: int | str = 1) -> Anova:
        """Return the analysis of variance, which prints as R's does. Its numbers are in ``.table``.

        Parameters
        ----------
        type
            1 tests each term after those before it. 2 tests it after all that do not contain it.
            3 tests it after all others, always with sum-to-zero contrasts.

        Examples
        --------
        >>> rg.lm("balance ~ ethnicity", rg.datasets.load("Credit")).anova()
        Analysis of Variance Table
        <BLANKLINE>
        Response: balance
                   Df   Sum Sq Mean Sq F value Pr(>F)
        ethnicity   2    18454    9227  0.0434 0.9575
        Residuals 397 84321458  212397
        """
        return anova_of(self._fit, type)

    def drop1(self, scope: str | Sequence[str] | None = None) -> Anova:
        """Test dropping each term that no interaction needs, or each of the terms in `scope`."""
        return deletions(self._fit, scope)

    def add1(self, scope: str | Sequence[str]) -> Anova:
        """Test adding each term of `scope` that is not in the model and whose margins are.

        `scope` is a formula, in which ``.`` stands for the model's terms, or a list of terms.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ weight + year", rg.datasets.load("Auto"))
        >>> fit.add1("~ .^2 + horsepower").table["F value"].round(1)
        <none>          NaN
        horsepower      0.3
        weight:year    60.1
        Name: F value, dtype: float64
        """
        return additions(self._fit, scope, scope_of(self._env))

    def bootstrap(self, *, n: int = 1000, seed: int | None = None) -> Bootstrap:
        """Refit on `n` resamples of the rows. Transforms such as ``poly`` keep their basis.

        Examples
        --------
        >>> rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).bootstrap(seed=1).se.round(1)
        (Intercept)    0.9
        horsepower     0.0
        dtype: float64
        """
        return Bootstrap(self._fit, n, seed)

    def cross_validate(self, *, folds: Any = None, seed: int | None = None) -> CrossValidation:
        """Estimate the mean squared error on new rows.

        Parameters
        ----------
        folds
            By default each row is left out in turn, which needs no refit. Otherwise a number of
            random folds, or each row's fold: a column's name, a Series or an array.
        seed
            Makes random folds repeatable.

        Examples
        --------
        >>> round(rg.lm("mpg ~ horsepower", rg.datasets.load("Auto")).cross_validate().mse, 2)
        24.23
        """
        return CrossValidation(self._fit, folds, seed)

    def without(self, labels: Any = (), *, positions: Sequence[int] = ()) -> "LinearModel":
        """Refit without some rows, given by their index `labels` or their `positions` in the data.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto"))
        >>> fit.without(fit.rstudent().abs().nlargest(2).index).nobs
        390
        """
        return LinearModel(without_rows(self._fit, labels, positions), self._env)

    def update(
        self,
        formula: str = ". ~ .",
        *,
        data: Any = None,
        weights: Any = None,
        subset: Any = None,
        na_action: str | None = None,
        contrasts: Mapping[str, Any] | None = None,
        hierarchy: str | None = None,
        method: str | None = None,
        env: Scope | None = None,
    ) -> "LinearModel":
        """Refit with a changed formula, data or options. What is not given stays as it was.

        In `formula`, a ``.`` stands for the same side of the old formula. The options are `lm`'s.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ weight + year", rg.datasets.load("Auto"))
        >>> fit.update("log(.) ~ . - year + horsepower").formula
        'log(mpg) ~ weight + horsepower'
        """
        options = {
            "weights": weights, "subset": subset, "na_action": na_action,
            "contrasts": contrasts, "hierarchy": hierarchy, "method": method,
        }  # fmt: skip
        kept_env = self._env if env is None else env
        return LinearModel(
            updated(self._fit, formula, data, options, scope_of(kept_env), env is not None),
            kept_env,
        )


def lm(
    formula: Any,
    data: Any,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Mapping[str, Any] | None = None,
    hierarchy: str = "add",
    method: str = "auto",
    env: Scope | None = None,
) -> LinearModel:
    """Fit a linear model by least squares, as R's ``lm`` does.

    Parameters
    ----------
    formula
        An R formula such as ``"y ~ x * g + log(z)"``, or a ``formulaic.Formula``.
    data
        A pandas, polars, pyarrow or Dask frame, or a dict of columns.
    weights
        An expression such as ``"1/x^2"``, a Series (aligned by index) or an array (by position).
    subset
        The rows to use: an expression such as ``"year > 75"``, a boolean Series or array, row
        numbers from 0, or a pandas Index of labels.
    na_action
        ``"omit"`` drops incomplete rows. ``"exclude"`` does too, but pads per-row results with
        NaN. ``"fail"`` raises an error.
    contrasts
        For some factors, ``"contr.treatment"``, ``"contr.sum"``, ``"contr.helmert"``,
        ``"contr.poly"``, ``"contr.SAS"``, or a matrix with a row for each level.
    hierarchy
        When an interaction lacks a margin: ``"add"`` it and warn, raise an ``"error"``, or
        ``"off"`` to fit the formula as R would.
    method
        ``"cholesky"``, ``"qr"``, or ``"auto"`` for the quicker one that is accurate.
    env
        The constants and functions that the formula may use. By default, the caller's.

    Examples
    --------
    >>> rg.lm("mpg ~ horsepower + I(horsepower**2)", rg.datasets.load("Auto"))
    <BLANKLINE>
    Call:
    lm(formula = mpg ~ horsepower + I(horsepower**2))
    <BLANKLINE>
    Coefficients:
         (Intercept)        horsepower  I(horsepower**2)
           56.900100         -0.466190          0.001231
    <BLANKLINE>
    """
    options = {
        "weights": weights, "subset": subset, "na_action": na_action,
        "contrasts": contrasts, "hierarchy": hierarchy, "method": method,
    }  # fmt: skip
    return LinearModel(fit_model(*read_request(formula, data, options), scope_of(env)), env)


def anova(*fits: LinearModel) -> Anova:
    """Compare nested models by F tests, or give the sequential table of one model.

    Models that were fitted on different rows, or that are not nested, are refused.

    Examples
    --------
    >>> auto = rg.datasets.load("Auto")
    >>> line, curve = rg.lm("mpg ~ horsepower", auto), rg.lm("mpg ~ poly(horsepower, 2)", auto)
    >>> rg.anova(line, curve).table.round(1)
       Res.Df     RSS   Df  Sum of Sq      F  Pr(>F)
    1   390.0  9385.9  NaN        NaN    NaN     NaN
    2   389.0  7442.0  1.0     1943.9  101.6     0.0
    """
    if not fits:
        raise RegressError("anova() needs at least one model.")
    records = [instance("each model", fit, LinearModel, "a result of lm()")._fit for fit in fits]
    return anova_of(records[0], 1) if len(records) == 1 else anova_between(records)


def model_matrix(
    formula: Any,
    data: Any,
    *,
    contrasts: Mapping[str, Any] | None = None,
    hierarchy: str = "add",
    env: Scope | None = None,
) -> pd.DataFrame:
    """Return the matrix that `lm` would fit, for the complete rows. The response is optional.

    Examples
    --------
    >>> rg.model_matrix("~ x + g", {"x": [1, 2, 3], "g": ["a", "b", "a"]})
       (Intercept)    x   gb
    0          1.0  1.0  0.0
    1          1.0  2.0  1.0
    2          1.0  3.0  0.0
    """
    options = {"contrasts": contrasts, "hierarchy": hierarchy}
    spec, sample = build(*read_request(formula, data, options), scope_of(env))
    return matrix_frame(spec.layout, sample)
