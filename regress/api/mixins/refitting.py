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
from regress.api.fitting import scope_of
from regress.api.updating import SAME, Change, Revised, revised, updated, without_rows
from regress.estimators.estimator import Estimator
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

    def _updated(self, estimator: Estimator, change: Change) -> Self:
        """Do the work of any model's `update`, which must call this itself for `scope_of`."""
        env = revised(change.env, self._env, None)
        return self._like(updated(self._fit, estimator, change, scope_of(env, depth=2)), env)

    def update(
        self,
        formula: Formula = ". ~ .",
        *,
        data: Data | None = None,
        absorb: Revised[Names] = SAME,
        weights: Revised[Weights] = SAME,
        subset: Revised[Subset] = SAME,
        vcov: Revised[CovarianceKind] = SAME,
        na_action: Revised[NaAction] = SAME,
        contrasts: Revised[Contrasts] = SAME,
        hierarchy: Revised[Hierarchy] = SAME,
        method: Revised[Method] = SAME,
        env: Revised[Env] = SAME,
    ) -> Self:
        """Refit with a changed formula, data or options. In R: ``update(fit, . ~ . + x)``.

        Parameters
        ----------
        formula
            A ``.`` stands for the same part of the old formula.
        data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method, env
            As in `lm`. What is not given stays as it was, and None removes an option, as NULL
            does in R.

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
        change = Change(
            formula, data, absorb, weights, subset, vcov, na_action, contrasts, hierarchy, method,
            env,
        )  # fmt: skip
        return self._updated(self._fit.estimator, change)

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
