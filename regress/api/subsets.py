"""``subsets`` and the search that it returns."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from regress.api.arguments import (
    Contrasts,
    Data,
    Env,
    Folds,
    Formula,
    Hierarchy,
    NaAction,
    Seed,
    Subset,
    Weights,
)
from regress.api.fitting import keeping_clusters, read_call, scope_of
from regress.api.lm import LinearModel
from regress.api.results.result import Result
from regress.design.request import Options
from regress.errors import RegressError
from regress.estimators.least_squares import LeastSquares
from regress.inference.covariance import CovarianceKind, with_covariance
from regress.inference.sandwich import Sandwich
from regress.options import one_of
from regress.plots.canvas import Axes, Figure
from regress.plots.criteria import criteria_panels
from regress.report.sections import Section, Sheet
from regress.report.sheets import plain_sheet
from regress.selection.candidates import Candidates
from regress.selection.path import Path
from regress.transforms.bindings import Scope


class Subsets(Result):
    """The best model of each size. Made by `subsets`."""

    def __init__(self, path: Path, vcov: CovarianceKind, env: Scope | None) -> None:
        super().__init__(path.candidates.design)
        self._path, self._vcov, self._env = path, vcov, env

    def __reduce__(self) -> tuple[Any, ...]:
        return Subsets, (self._path, self._vcov, None if self._env is None else {})

    @property
    def table(self) -> pd.DataFrame:
        """By size from 0: terms, rss, r_squared, adj_r_squared, cp, aic and bic."""
        return self._path.table()

    def model(self, size: int) -> LinearModel:
        """Fit the best model of one size. In R: ``coef(regsubsets(...), size)``.

        Parameters
        ----------
        size
            The number of terms.

        Returns
        -------
        LinearModel
            Fitted on the rows of the search.

        See Also
        --------
        best
        """
        return LinearModel(with_covariance(self._path.fit(size), self._vcov), self._env)

    def best(
        self,
        criterion: Literal["cp", "aic", "bic", "adj_r_squared", "cv"] = "bic",
        *,
        folds: Folds = 10,
        seed: Seed = None,
    ) -> LinearModel:
        """Fit the best model of any size. In R: ``which.min(summary(regsubsets(...))$bic)``.

        Parameters
        ----------
        criterion
            A column of `table`, or ``"cv"`` for the least cross-validated error.
        folds, seed
            For ``"cv"``, as in `cross_validate`.

        Returns
        -------
        LinearModel
            Fitted on the rows of the search.

        See Also
        --------
        model, plot
        """
        if one_of("criterion", criterion, ("cp", "aic", "bic", "adj_r_squared", "cv")) == "cv":
            scores = self.cross_validate(folds=folds, seed=seed)
        else:
            scores = self.table[criterion] * (-1 if criterion == "adj_r_squared" else 1)
        if scores.isna().all():
            raise RegressError(
                f'{criterion} needs residuals from the full model. Use "bic" or "cv".'
            )
        return self.model(int(scores.idxmin()))

    def cross_validate(self, *, folds: Folds = 10, seed: Seed = None) -> pd.Series:
        """Repeat the whole search inside each fold. In R: a loop over ``regsubsets``.

        Parameters
        ----------
        folds
            A number of random folds, or each row's: a column's name, a Series or an array.
        seed
            Makes random folds repeatable.

        Returns
        -------
        Series
            The held-out mean squared error of each size.

        See Also
        --------
        best
        """
        return self._path.validated(folds, seed)

    def plot(
        self,
        criteria: str | Sequence[str] = ("cp", "bic", "adj_r_squared"),
        *,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> Figure:
        """Draw criteria against size, marking the best. In R: ``plot(summary(...)$cp)``.

        Parameters
        ----------
        criteria
            Columns of `table`.
        ax
            Axes to draw on, one for each. By default, a new figure.

        Returns
        -------
        Figure
            The matplotlib figure.

        See Also
        --------
        table, best
        """
        return criteria_panels(self.table, criteria, ax)

    def _sheet(self) -> Sheet:
        table = self.table
        return plain_sheet(table.assign(terms=table.pop("terms").map(" + ".join)), 4)

    def _body(self) -> Sequence[Section]:
        return [self._title(), "", self._sheet()]

    def _title(self) -> str:
        return f"Subsets of {self._path.candidates.spec.terms.typed} ({self._path.method})"

    def _terminal_body(self) -> Sequence[Section]:
        table = self.table  # the terms go below, since they would wrap the table
        terms = [
            f"{size:>3}: {' + '.join(labels)}" for size, labels in table.pop("terms")[1:].items()
        ]
        return [self._title(), "", plain_sheet(table, 4), "", *terms]


def subsets(
    formula: Formula,
    data: Data,
    *,
    method: Literal["exhaustive", "forward", "backward"] = "exhaustive",
    max_size: int | None = None,
    weights: Weights | None = None,
    subset: Subset | None = None,
    vcov: CovarianceKind = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    hierarchy: Hierarchy = "error",
    env: Env | None = None,
) -> Subsets:
    """Find the model with the least RSS for each number of terms. In R: ``leaps::regsubsets``.

    Factors and polynomials enter whole, an interaction only with its margins, and all models are
    fitted on the same rows.

    Parameters
    ----------
    method
        ``"exhaustive"`` is exact, and is refused at once if it would take more than some minutes.
        ``"forward"`` and ``"backward"`` change one term at a time.
    max_size
        The largest number of terms to consider.
    formula, data, weights, subset, vcov, na_action, contrasts, hierarchy, env
        As in `lm`. `vcov` is that of the models chosen, and plays no part in the search.

    Returns
    -------
    Subsets
        The best model of each size, with the criteria by which to choose one.

    See Also
    --------
    step, lasso

    Examples
    --------
    >>> path = rg.subsets("Salary ~ .", rg.datasets.load("Hitters"))
    >>> path.best("bic").formula
    'Salary ~ AtBat + Hits + Walks + CRBI + Division + PutOuts'
    """
    if not isinstance(vcov, str | Sandwich | None):
        raise RegressError('vcov must suit every model of the search, as "HC1" and cluster() do.')
    estimator, options = LeastSquares(), Options(weights, subset, na_action, contrasts, hierarchy)
    request, snapshot = read_call(estimator, formula, data, options)
    if request.absorbed is not None:
        raise RegressError("subsets() does not absorb effects. Fit the model, and use step().")
    design = estimator.design(keeping_clusters(request, vcov), snapshot, scope_of(env))
    return Subsets(Path(Candidates(estimator, design), method, max_size), vcov, env)
