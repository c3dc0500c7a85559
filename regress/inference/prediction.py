"""Predictions, with their standard errors and intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.build import as_data, new_sample
from regress.design.request import row_option
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import WEIGHTS
from regress.errors import DataError, RegressError
from regress.estimators.fit import Fit, Meat
from regress.estimators.freedom import Freedom, Satterthwaite
from regress.estimators.links import IDENTITY
from regress.estimators.mean import MeanFunction
from regress.inference.back_transform import BackTransform, back_transform_of
from regress.inference.combinations import Tests, warn_of_unknown
from regress.inference.covariance import Covariance, errors_of
from regress.linalg.arrays import Floats, quotient
from regress.options import flag
from regress.transforms.bindings import Scope, columns_in


class Wanted(NamedTuple):
    """What a prediction is to give."""

    interval: str | None = None
    level: float = 0.95
    se_fit: bool = False
    scale: str = "response"  # or "link"
    unseen: str = "error"
    back_transform: bool = False

    @property
    def names(self) -> list[str]:
        """The names of the results."""
        return ["fit", *["lwr", "upr"] * bool(self.interval), *["se.fit"] * self.se_fit]

    def in_original_units(self, back_transform: object) -> "Wanted":
        """Add the option ``back_transform=``."""
        if flag("back_transform", back_transform) and self.scale != "response":
            raise RegressError('back_transform=True needs type="response".')
        return self._replace(back_transform=bool(back_transform))


class _Plan(NamedTuple):
    """What to compute for each row."""

    mean: MeanFunction  # whose link gives the scale of the results
    meat: Meat | float | None = None  # None when no standard error is needed
    freedom: Freedom = math.inf
    level: float | None = None  # None when no interval is
    noise: float = 0.0  # the variance of a new response of weight one
    se_fit: bool = False
    weight: float | None = None  # of every new row; by default each has its own


def predict(
    covariance: Covariance, newdata: object, wanted: Wanted, weights: object, scope: Scope
) -> Any:
    """Return predictions for new rows, or for the fit's own."""
    fit, plan = covariance.fit, _plan(covariance, wanted)
    if wanted.interval != "prediction":
        sample = sample_for(fit, newdata, wanted.unseen)
    elif isinstance(weights, Real):
        if not 0 < float(weights) < math.inf:
            raise DataError(f"a weight for prediction must be positive, not {weights}.")
        sample, plan = sample_for(fit, newdata, wanted.unseen), plan._replace(weight=float(weights))
    else:
        sample = _weighted_sample(fit, newdata, weights, scope, wanted.unseen)
    task = partial(_predict_rows, plan)
    if back := back_transform_of(fit, wanted.back_transform):
        task = partial(_back_transformed, back, wanted.names, task)
    return sample.labelled(task, _names(fit, wanted))


def predict_rows(fit: Fit, rows: Rows) -> Floats:
    """Return the mean response of rows that are already evaluated, as an array."""
    return _predict_rows(_Plan(fit.mean_function), rows)


def sample_for(fit: Fit, newdata: object, unseen: str = "error") -> Sample:
    """Return the rows to predict: new ones, or the fit's own."""
    if newdata is None:
        return fit.sample
    spec = fit.spec
    request = (
        spec.prediction_request if unseen == "error" else spec.request.for_prediction(None, unseen)
    )
    return new_sample(spec, request, as_data(newdata), {})


def _plan(covariance: Covariance, wanted: Wanted) -> _Plan:
    fit = covariance.fit
    mean = fit.mean_function
    plan = _Plan(mean._replace(link=IDENTITY) if wanted.scale == "link" else mean)
    if not (wanted.interval or wanted.se_fit):
        return plan
    fit.need("mean errors", "the error of a prediction")
    if wanted.interval == "prediction":
        fit.need("prediction intervals", "a prediction interval")
    return plan._replace(
        meat=covariance.of_coordinates,
        freedom=covariance.freedom,
        level=wanted.level if wanted.interval else None,
        noise=fit.dispersion if wanted.interval == "prediction" else 0.0,
        se_fit=wanted.se_fit,
    )


def _names(fit: Fit, wanted: Wanted) -> Any:
    """With classes or equations, each result has a column for each."""
    names, classes = wanted.names, fit.link.classes
    if not classes:
        return names if len(names) > 1 else "fit"
    if wanted.scale == "link":
        classes = fit.link.equations
    return pd.MultiIndex.from_product([names, classes]) if len(names) > 1 else classes


def _weighted_sample(
    fit: Fit, newdata: object, weights: object, scope: Scope, unseen: str
) -> Sample:
    """Return the rows to predict, with the weights given or else the fit's expression for them."""
    node = fit.spec.request.weights
    if weights is None and (newdata is None or node is None):
        return sample_for(fit, newdata, unseen)
    data = fit.sample.data.copy() if newdata is None else as_data(newdata)
    if weights is not None:
        node = row_option(weights, data, WEIGHTS)
    elif node is None or not data.known.keys() >= set(columns_in(node, fit.spec.bindings)):
        raise DataError(
            "the fit is weighted, so a prediction interval depends on the weight of each new row. "
            "Pass weights=: a number, an expression or a vector."
        )
    if newdata is None:
        return new_sample(
            fit.spec, replace(fit.design.request_again(), weights=node), data, scope, "whole"
        )
    return new_sample(fit.spec, fit.spec.request.for_prediction(node, unseen), data, scope)


def _predict_rows(plan: _Plan, rows: Rows) -> Floats:
    linear, link = plan.mean.linear(rows), plan.mean.link
    if plan.mean.estimability is not None:
        warn_of_unknown(linear if linear.ndim == 1 else linear[:, 0], "prediction")
    fitted = link.mean(linear)
    if plan.meat is None:
        return fitted
    # The interval of a single mean is made on the link's scale, which keeps it in range.
    inner = link if link.classes else IDENTITY
    centres = fitted if link.classes else linear
    errors, df = _errors(plan, plan.mean._replace(link=inner), rows, linear, centres.shape)
    columns = [fitted]
    if plan.level is not None:
        weights = plan.weight or (1.0 if rows.weights is None else rows.weights)
        predictor, spread = plan.mean.predictor, errors
        if plan.noise:
            noise = quotient(plan.noise, weights) + predictor.unknown_variance(rows)
            spread = np.sqrt(errors**2 + noise)
        own = predictor.interval_df(rows, weights if plan.noise else None)
        ends = Tests(centres, spread, df if own is None else own).ends(plan.level)
        columns += [*ends.clip(0, 1)] if link.classes else link.interval(*ends)
    if plan.se_fit:
        columns.append(errors if link is inner else errors * np.abs(link.jacobian(linear)[:, 0, 0]))
    return np.hstack(columns) if fitted.ndim > 1 else np.array(columns).T


def _back_transformed(
    back: BackTransform, names: Sequence[str], task: Callable[[Rows], Floats], rows: Rows
) -> Floats:
    found = task(rows)
    columns = back.columns(dict(zip(names, np.atleast_2d(found.T), strict=True)), "fit", "se.fit")
    return np.array([*columns.values()]).T.reshape(found.shape)


def _errors(
    plan: _Plan, mean: MeanFunction, rows: Rows, linear: Floats, shape: tuple[int, ...]
) -> tuple[Floats, Floats | float]:
    """Return the standard error of each mean, and its degrees of freedom."""
    assert plan.meat is not None
    freedom, errors = plan.freedom, np.empty((rows.n, math.prod(shape[1:])))
    df = np.empty_like(errors)
    for at, gradients in mean.gradients(rows, linear):
        for k, own in enumerate(gradients):
            errors[at, k] = errors_of(own, plan.meat)
            if isinstance(freedom, Satterthwaite):
                df[at, k] = freedom.of(own)
    errors = errors.reshape(shape)
    if (other := mean.predictor.other_variance(rows)) is not None:
        errors = np.sqrt(errors**2 + other)
    errors[mean.predictor.lacks_error(linear)] = np.nan
    return errors, df.reshape(shape) if isinstance(freedom, Satterthwaite) else freedom
