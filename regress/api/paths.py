"""What ``ridge``, ``lasso`` and ``elastic_net`` return."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np
import pandas as pd

from regress.api.arguments import Folds, Seed
from regress.api.attribute_hints import NotOffered
from regress.api.penalized_model import PenalizedModel
from regress.api.results.result import Result
from regress.design.folds import splitter_of
from regress.errors import RegressError, counted
from regress.estimators.penalized.fit import Penalized
from regress.estimators.penalized.path import Path
from regress.labels import index_of
from regress.linalg.arrays import Floats, Ints
from regress.options import finite_numbers, flag, one_of
from regress.plots.canvas import Axes
from regress.plots.paths import coefficient_paths, loss_curve
from regress.report.describe import call_of
from regress.report.exports import Exhibit
from regress.report.sections import Section, Sheet
from regress.report.sheets import plain_sheet
from regress.transforms.bindings import Scope

_MOST_LAMBDAS = 1000

_SHOWN = 12  # lambdas in a printout


class PathValidation(Result):
    """How well each model of a path predicts rows that it has not seen."""

    def __init__(self, path: "PenalizedPath", losses: Floats, weights: Floats) -> None:
        super().__init__(path._path.design)
        self._path, self._folds, shares = path, len(weights), weights / weights.sum()
        self._losses = shares @ losses
        self._errors = np.sqrt(shares @ (losses - self._losses) ** 2 / (len(weights) - 1))
        self._least = int(self._losses.argmin())
        self._one_se = int(np.argmax(self._losses <= (self._losses + self._errors)[self._least]))

    @property
    def table(self) -> pd.DataFrame:
        """For each lambda, the mean ``loss`` and its standard error ``se``.

        The loss is the squared error, or else the deviance.
        """
        values = np.column_stack([self._losses, self._errors])
        return pd.DataFrame(values, self._path._index, index_of(("loss", "se")), copy=False)

    @property
    def lambda_min(self) -> float:
        """The lambda with the least loss."""
        return float(self._path.lambdas[self._least])

    @property
    def lambda_1se(self) -> float:
        """The largest lambda whose loss is within one standard error of the least."""
        return float(self._path.lambdas[self._one_se])

    def plot(self, *, ax: "Axes | None" = None) -> Axes:
        """Draw the loss against lambda. In R: ``plot(cv.glmnet(x, y))``.

        Parameters
        ----------
        ax
            Axes to draw on. By default, a new figure.

        Returns
        -------
        Axes
            The matplotlib axes.

        See Also
        --------
        table
        """
        marks = self.lambda_min, self.lambda_1se
        return loss_curve(self.table, self._path._nonzero, marks, self._loss, ax)

    @property
    def _loss(self) -> str:
        return "deviance" if self._path._path.family.of_counts else "mean squared error"

    def _exhibit(self) -> Exhibit:
        exhibit = super()._exhibit()
        return exhibit._replace(notes=[f"{self._title}.", *exhibit.notes])

    @property
    def _title(self) -> str:
        return f"{self._folds}-fold cross-validation of the {self._loss}"

    def _sheet(self) -> Sheet:
        at = [self._least, self._one_se]
        columns = {
            "lambda": self._path.lambdas,
            "loss": self._losses,
            "se": self._errors,
            "nonzero": self._path._nonzero,
        }
        chosen = pd.DataFrame({name: each[at] for name, each in columns.items()}, ["min", "1se"])
        return plain_sheet(chosen, 4)

    def _body(self) -> Sequence[Section]:
        edge = "The loss is least at the smallest lambda; a smaller one may be as good."
        return [
            *self._path._call,
            f"{self._title}:",
            self._sheet(),
            *[edge] * (0 < self._least == len(self._losses) - 1 and self.lambda_min > 0),
            "",
        ]


class PenalizedPath(Result):
    """A penalized model's fits for many lambdas. Made by `ridge`, `lasso` and `elastic_net`."""

    def __init__(self, estimator: Penalized, path: Path, env: Scope | None) -> None:
        self._estimator, self._path, self._env = estimator, path, env

    def __reduce__(self) -> tuple[Any, ...]:
        self._path.solved  # noqa: B018  # a pickle of a Dask frame's path has no rows to solve from
        return PenalizedPath, (self._estimator, self._path, None if self._env is None else {})

    if not TYPE_CHECKING:  # a type checker should go on seeing that an attribute is absent

        def __getattr__(self, name: str) -> NoReturn:
            if name.startswith("_"):
                raise AttributeError(name)
            cure = "cross_validate()" if name.startswith("lambda_") else "best() or .model(lam)"
            raise NotOffered(f"a path holds many models, and has no {name!r}. Start from .{cure}.")

    @property
    def lambdas(self) -> Floats:
        """The weights of the penalty, from the largest down."""
        return self._path.solved.lambdas.copy()

    @property
    def coef(self) -> pd.DataFrame:
        """The coefficients, in the columns' own units, with a row for each lambda."""
        layout = self._path.design.spec.layout
        shift = self._path.shift
        values = self._path.solved.points.copy()
        values[:, 0] += shift[-1] - values @ shift[:-1]
        return pd.DataFrame(
            values[:, int(not layout.intercept) :], self._index, index_of(layout.names)
        )

    @property
    def table(self) -> pd.DataFrame:
        """For each lambda: the number of ``nonzero`` coefficients, and the ``deviance``.

        ``explained`` is the share of the null deviance: for a Gaussian response, R squared.
        """
        solved = self._path.solved
        explained = np.maximum(1 - solved.deviances / (solved.null_deviance or np.nan), 0)
        columns = {"nonzero": self._nonzero, "deviance": solved.deviances, "explained": explained}
        return pd.DataFrame(columns, self._index)

    def model(self, lam: float) -> PenalizedModel:
        """Return the exact fit at any lambda. In R: ``coef(fit, s = lam, exact = TRUE)``.

        Parameters
        ----------
        lam
            The weight of the penalty, on the path or not. Zero is no penalty.

        Returns
        -------
        PenalizedModel
            It predicts and saves, but has no standard errors.

        See Also
        --------
        best
        """
        if isinstance(lam, str) or len(given := read_lambdas("lam", lam)) != 1:
            raise RegressError("lam must be one number. To choose it by the data, use best().")
        estimator = replace(self._estimator, lam=float(given[0]))
        return PenalizedModel(estimator.on_path(self._path), self._env)

    def best(
        self, rule: Literal["min", "1se"] = "min", *, folds: Folds = 10, seed: Seed = None
    ) -> PenalizedModel:
        """Return the fit that cross-validation chooses. In R: ``coef(cv, s = "lambda.min")``.

        Parameters
        ----------
        rule
            ``"min"`` for the least loss, or ``"1se"`` for the simplest model within one standard
            error of that.
        folds, seed
            As in `cross_validate`.

        Returns
        -------
        PenalizedModel
            Fitted on all the rows.

        See Also
        --------
        model, cross_validate
        """
        one_of("rule", rule, ("min", "1se"))
        found = self.cross_validate(folds=folds, seed=seed)
        return self.model(found.lambda_min if rule == "min" else found.lambda_1se)

    def cross_validate(self, *, folds: Folds = 10, seed: Seed = None) -> PathValidation:
        """Judge each lambda on rows that were held out. In R: ``glmnet::cv.glmnet``.

        Each fold is standardized on its own training rows.

        Parameters
        ----------
        folds
            A number of random folds, or each row's: a column's name, a Series or an array.
        seed
            Makes random folds repeatable.

        Returns
        -------
        PathValidation
            With ``.table``, ``.lambda_min``, ``.lambda_1se`` and ``.plot()``.

        See Also
        --------
        best
        """
        splitter = splitter_of(self._path.design.sample, folds, seed)
        return PathValidation(self, *self._path.held_out(splitter))

    def plot(
        self,
        along: Literal["lambda", "norm", "explained"] = "lambda",
        *,
        standardized: bool = True,
        ax: "Axes | None" = None,
    ) -> Axes:
        """Draw the coefficients, and name the largest. In R: ``plot(fit, xvar = "lambda")``.

        Parameters
        ----------
        along
            What goes across: ``"lambda"``; the ``"norm"`` of the standardized coefficients, as a
            share of its largest; or the share of the deviance that is ``"explained"``.
        standardized
            Whether each coefficient is for one standard deviation of its column, so that they
            can be compared.
        ax
            Axes to draw on. By default, a new figure.

        Returns
        -------
        Axes
            The matplotlib axes.

        See Also
        --------
        coef
        """
        slopes = self._path.solved.points[:, 1:]
        names = self._path.design.spec.layout.with_intercept.names
        scaled, power = slopes * self._path.deviations, 1 if self._estimator.alpha else 2
        norms = np.linalg.norm(scaled, power, axis=1)
        choices = {
            "lambda": ("λ", self.lambdas),
            "norm": (f"L{power} norm, as a share of its largest", norms / (norms.max() or 1)),
            "explained": ("Share of the deviance explained", self.table["explained"].to_numpy()),
        }
        across, x = choices[one_of("along", along, choices)]
        if flag("standardized", standardized):
            return coefficient_paths(x, scaled, names[1:], (across, "Standardized coefficient"), ax)
        return coefficient_paths(x, slopes, names[1:], (across, "Coefficient"), ax)

    @property
    def _dropped(self) -> list[str]:  # not before it is needed, since it may take a pass over Dask
        return self._path.design.dropped_notes

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self.lambdas, name="lambda", copy=False)

    @property
    def _nonzero(self) -> Ints:
        return np.count_nonzero(self._path.solved.points[:, 1:], axis=1)

    @property
    def _call(self) -> list[Section]:
        return ["", "Call:", call_of(self._path.design.spec, self._estimator), ""]

    def _sheet(self) -> Sheet:
        return plain_sheet(self.table, 4)

    def _body(self) -> Sequence[Section]:
        table = self.table.reset_index()
        at = np.unique(np.linspace(0, len(table) - 1, _SHOWN).round().astype(int))
        rows, columns = self._path.design.sample.tally.weighted_rows, len(self._path.deviations)
        shown = f", of which these are {len(at)}" * (len(at) < len(table))
        heading = (
            f"{rows:,} rows, {counted(columns, 'column')} and "
            f"{counted(len(table), 'lambda')}{shown}:"
        )
        return [*self._call, heading, plain_sheet(table.iloc[at], 4), ""]


def read_lambdas(name: str, given: object) -> Floats:
    """Return some weights of a penalty, from the largest down."""
    lambdas = np.unique(finite_numbers(name, given))[::-1]
    if not 0 < len(lambdas) <= _MOST_LAMBDAS or lambdas[-1] < 0:
        raise RegressError(
            f"{name} must be from 1 to {_MOST_LAMBDAS:,} numbers, and none negative."
        )
    return lambdas
