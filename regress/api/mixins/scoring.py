"""Judging a model by its predictions for other rows."""

from typing import Literal

import numpy as np
import pandas as pd

from regress.api.arguments import NewData, Weights
from regress.api.fitting import scope_of
from regress.estimators.fit import Fit
from regress.findings import Findings
from regress.inference import accuracy
from regress.inference.back_transform import back_transform_of
from regress.labels import index_of
from regress.linalg.arrays import quotient
from regress.margins.scales import scale_notes
from regress.options import probability
from regress.transforms.bindings import Scope


class Scoring:
    """Scores of any model that predicts a number, or the chances of classes."""

    _fit: Fit
    _env: Scope | None

    def score(
        self,
        data: NewData | None = None,
        *,
        back_transform: bool = False,
        weights: Weights | float | None = None,
        unseen: Literal["nan", "error", "population"] = "nan",
    ) -> Findings:
        """Measure the errors of the predictions for some rows. In R: ``yardstick::metrics``.

        Parameters
        ----------
        data
            Held-out rows, with their response. By default, those of the fit.
        back_transform
            Whether to score a response such as ``log(price)`` in the units of ``price``.
        weights
            An expression or a vector, or 1 for none. By default, the fit's expression. Counts of
            trials are always heeded.
        unseen
            What to do with a new level, as in `predict`. By default its rows are left out.

        Returns
        -------
        DataFrame
            One row: ``rmse``, ``mae`` and ``r_squared``; or for classes ``log_loss``, ``brier``,
            ``auc`` and ``error_rate``. Then ``nobs`` counts the rows that were scored, and
            ``left_out`` those with no prediction or no response. A quantile regression starts
            with the mean ``quantile_loss``, unless it is back-transformed.

        See Also
        --------
        confusion, regress.plots.roc, regress.plots.calibration

        Examples
        --------
        >>> auto = rg.datasets.load("Auto")
        >>> fit = rg.lm("mpg ~ weight + year", auto[::2])
        >>> round(fit.score(auto[1::2]).rmse.item(), 1)
        3.3
        """
        fit, back = self._fit, back_transform_of(self._fit, back_transform)
        found = accuracy.forecasts(fit, data, weights, unseen, scope_of(self._env))
        if found.classes:
            errors, notes = accuracy.errors_of_chances(found), []
        elif back:
            errors = accuracy.errors_of_numbers(
                back(found.observed), back(found.predicted), found.weights
            )
            notes = [f"In the units of {back.original.label}."]
        else:
            errors, notes = accuracy.errors_of_numbers(*found[:3]), scale_notes(fit)
            errors = accuracy.errors_of_quantile(fit.quantile, *found[:3]) | errors
        figures = errors | {"nobs": len(found.weights), "left_out": found.left_out}
        table = Findings({name: np.array([value]) for name, value in figures.items()}, copy=False)
        table.notes = [*notes, *found.notes]
        return table

    def confusion(
        self,
        data: NewData | None = None,
        *,
        threshold: float | None = None,
        weights: Weights | float | None = None,
        unseen: Literal["nan", "error", "population"] = "nan",
    ) -> Findings:
        """Count the predicted classes against the observed. In R: ``yardstick::conf_mat``.

        Parameters
        ----------
        data, weights, unseen
            As in `score`.
        threshold
            Of two classes, the second is predicted where its chance is above this. By default,
            the likeliest class is.

        Returns
        -------
        DataFrame
            A row for each predicted class, and a column for each observed one. The counts are of
            trials, times any weights.

        See Also
        --------
        score, regress.plots.roc
        """
        classes = accuracy.classes_of(self._fit, "confusion()")
        threshold = None if threshold is None else probability("threshold", threshold)
        found = accuracy.forecasts(self._fit, data, weights, unseen, scope_of(self._env))
        counts = accuracy.confusion_counts(found, threshold)
        notes = [f"Error rate {1 - counts.trace() / counts.sum():.1%}."]
        if len(classes) == 2:
            specificity, sensitivity = quotient(counts.diagonal(), counts.sum(axis=0))
            rates = {"Sensitivity": sensitivity, "Specificity": specificity}
            notes += [f"{name} {rate:.1%}." for name, rate in rates.items() if pd.notna(rate)]
            rule = f"{classes[1]} is predicted where its chance is above {threshold or 0.5:.4g}."
            notes = [rule, " ".join(notes)]
        if np.allclose(whole := counts.round(), counts, rtol=1e-12, atol=0):
            counts = whole.astype(np.int64)
        axes = (index_of(classes).rename(name) for name in ("Predicted", "Observed"))
        table = Findings(counts, *axes)
        table.notes = [*notes, *found.notes]
        return table
