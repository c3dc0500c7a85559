"""``step`` and ``subsets``."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from regress.design.memory import Scope
from regress.errors import RegressError
from regress.model.door import read_request, scope_of
from regress.model.linear import LinearModel
from regress.options import instance, one_of
from regress.plots.selection import criteria_panels
from regress.report.grids import plain_grid
from regress.report.parts import Grid, Part
from regress.report.printout import Tabular
from regress.selection.candidates import candidates_of
from regress.selection.path import Path
from regress.selection.stepwise import Rule, stepwise

_CRITERIA = ("cp", "aic", "bic", "adj_r_squared")


def step(
    fit: LinearModel,
    *,
    scope: Any = None,
    keep: Any = None,
    direction: str | None = None,
    criterion: str = "aic",
    alpha: float = 0.05,
) -> LinearModel:
    """Add or drop one whole term at a time, for as long as that improves the model.

    All models are fitted on the same rows, and none has an interaction without its margins.

    Parameters
    ----------
    fit
        The model to start from.
    scope
        More terms that may enter: a formula or a list. A ``.`` stands for the terms of `fit`, or,
        if it has none, for all the other columns.
    keep
        Terms that are in every model: a formula or a list.
    direction
        ``"backward"``, ``"forward"`` or ``"both"``. By default, both with a scope, else backward.
    criterion
        ``"aic"``, ``"bic"``, or ``"p"``: drop the term with the largest p-value above `alpha`, or
        else add the one with the smallest below it.

    Returns
    -------
    LinearModel
        The last model. Its ``.steps`` is R's table of the steps.

    Examples
    --------
    >>> chosen = rg.step(rg.lm("balance ~ .", rg.datasets.load("Credit")), criterion="bic")
    >>> chosen.formula
    'balance ~ income + limit + cards + student'
    """
    start = instance("fit", fit, LinearModel, "a result of lm()")
    rule = Rule(
        ("backward" if scope is None else "both") if direction is None else direction,
        criterion,
        alpha,
    )
    chosen, steps = stepwise(start._fit, scope, keep, rule, scope_of(start._env))
    return LinearModel(chosen, start._env, steps)


class Subsets(Tabular):
    """The best model of each size. Made by `subsets`."""

    def __init__(self, path: Path, env: Scope | None) -> None:
        self._path, self._env = path, env

    @property
    def table(self) -> pd.DataFrame:
        """By size from 0: terms, rss, r_squared, adj_r_squared, cp, aic and bic."""
        return self._path.table()

    def model(self, size: int) -> LinearModel:
        """Return the model with `size` terms."""
        return LinearModel(self._path.fit(size), self._env)

    def best(
        self, criterion: str = "bic", *, folds: Any = 10, seed: int | None = None
    ) -> LinearModel:
        """Return the best model by "cp", "aic", "bic", "adj_r_squared" or "cv".

        For ``"cv"``, `folds` and `seed` are those of `cross_validate`.
        """
        if one_of("criterion", criterion, (*_CRITERIA, "cv")) == "cv":
            scores = self.cross_validate(folds=folds, seed=seed)
        else:
            scores = self.table[criterion] * (-1 if criterion == "adj_r_squared" else 1)
        if scores.isna().all():
            raise RegressError(
                f'{criterion} needs residuals from the full model. Use "bic" or "cv".'
            )
        return self.model(int(scores.idxmin()))

    def cross_validate(self, *, folds: Any = 10, seed: int | None = None) -> pd.Series:
        """Return each size's mean squared error, with the whole search repeated inside each fold.

        `folds` is a number of random folds, or each row's: a column's name, a Series or an array.
        """
        return self._path.validated(folds, seed)

    def plot(
        self, criteria: str | Sequence[str] = ("cp", "bic", "adj_r_squared"), *, ax: Any = None
    ) -> Any:
        """Draw some columns of `table` against size, marking the best, and return the figure."""
        return criteria_panels(self.table, criteria, ax)

    def _grid(self) -> Grid:
        table = self.table
        return plain_grid(table.assign(terms=table.pop("terms").map(" + ".join)), 4)

    def _parts(self) -> Sequence[Part]:
        return [self._title(), "", self._grid()]

    def _title(self) -> str:
        return f"Subsets of {self._path.candidates.spec.terms.typed} ({self._path.method})"

    def __repr__(self) -> str:
        table = self.table  # the terms go below, since they would wrap the table
        terms = [
            f"{size:>3}: {' + '.join(labels)}" for size, labels in table.pop("terms")[1:].items()
        ]
        return "\n".join([self._title(), "", plain_grid(table, 4).text(), "", *terms])


def subsets(
    formula: Any,
    data: Any,
    *,
    method: str = "exhaustive",
    max_size: int | None = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Mapping[str, Any] | None = None,
    hierarchy: str = "add",
    env: Scope | None = None,
) -> Subsets:
    """Find the model with the least RSS for each number of terms. The other options are `lm`'s.

    Factors and polynomials enter whole, an interaction only with its margins, and all models are
    fitted on the same rows.

    Parameters
    ----------
    method
        ``"exhaustive"`` is exact, and is refused at once if it would take more than some minutes.
        ``"forward"`` and ``"backward"`` change one term at a time.
    max_size
        The largest number of terms to consider.

    Examples
    --------
    >>> path = rg.subsets("Salary ~ .", rg.datasets.load("Hitters"))
    >>> path.best("bic").formula
    'Salary ~ AtBat + Hits + Walks + CRBI + Division + PutOuts'
    """
    options = {
        "weights": weights,
        "subset": subset,
        "na_action": na_action,
        "contrasts": contrasts,
        "hierarchy": hierarchy,
    }
    candidates = candidates_of(*read_request(formula, data, options), scope_of(env))
    return Subsets(Path(candidates, method, max_size), env)
