"""Fitting a model again, with some things changed."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    Formula,
    Hierarchy,
    Method,
    NaAction,
    Names,
    Subset,
    Weights,
)
from regress.api.fitting import Change, scope_of, updated, without_rows
from regress.design.request import Options
from regress.estimators.fit import Fit
from regress.inference.covariance import CovarianceKind
from regress.transforms.bindings import Scope


class Refitting:
    """Each refit uses the model's own estimator, and keeps its kind of covariance."""

    _fit: Fit
    _env: Scope | None

    def _like(self, fit: Fit, env: Scope | None) -> Self:
        kind: Any = type(self)
        return kind(fit, env)

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        absorb: Names | None = None,
        weights: Weights | None = None,
        subset: Subset | None = None,
        vcov: CovarianceKind = None,
        na_action: NaAction | None = None,
        contrasts: Contrasts | None = None,
        hierarchy: Hierarchy | None = None,
        method: Method | None = None,
        env: Env | None = None,
    ) -> Self:
        """Refit with a changed formula, data or options. In R: ``update(fit, . ~ . + x)``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula.
        data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `lm`. What is not given stays as it was.

        Returns
        -------
        Model
            A new model of the same kind.

        See Also
        --------
        without, regress.anova

        Examples
        --------
        >>> fit = rg.lm("mpg ~ weight + year", rg.datasets.load("Auto"))
        >>> fit.update("log(.) ~ . - year + horsepower").formula
        'log(mpg) ~ weight + horsepower'
        """
        options = Options(weights, subset, na_action, contrasts, hierarchy, method, absorb)
        kept = self._env if env is None else env
        change = Change(formula, data, options, vcov, scope_of(kept), env is not None)
        return self._like(updated(self._fit, self._fit.estimator, change), kept)

    def without(
        self, labels: Hashable | Iterable[Hashable] = (), *, positions: int | Iterable[int] = ()
    ) -> Self:
        """Refit without some rows. In R: ``update(fit, subset = -c(3, 7))``.

        Parameters
        ----------
        labels
            Their labels in the data's index.
        positions
            Or their positions in the data, from 0.

        Returns
        -------
        Model
            A new model of the same kind.

        See Also
        --------
        regress.compare : Shows what depends on those rows.

        Examples
        --------
        >>> fit = rg.lm("mpg ~ horsepower", rg.datasets.load("Auto"))
        >>> fit.without(fit.rstudent().abs().nlargest(2).index).nobs
        390
        """
        return self._like(without_rows(self._fit, labels, positions), self._env)
