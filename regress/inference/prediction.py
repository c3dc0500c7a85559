"""Predictions, with their standard errors and intervals."""

import math
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from regress.design.build import as_data, new_sample
from regress.design.request import row_option
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import WEIGHTS
from regress.errors import DataError
from regress.estimators.estimability import Estimability
from regress.estimators.fit import Fit, Meat
from regress.estimators.links import IDENTITY, Link
from regress.estimators.predictor import Predictor
from regress.inference.combinations import warn_of_unknown
from regress.inference.covariance import Covariance, errors_of
from regress.linalg.arrays import Floats, quotient
from regress.linalg.blocks import products
from regress.tails import t_multiplier
from regress.transforms.bindings import Scope, columns_in


class Wanted(NamedTuple):
    """What a prediction is to give."""

    interval: str | None = None
    level: float = 0.95
    se_fit: bool = False
    scale: str = "response"  # or "link"
    unseen: str = "error"

    @property
    def names(self) -> list[str]:
        """The names of the results."""
        return ["fit", *["lwr", "upr"] * bool(self.interval), *["se.fit"] * self.se_fit]


class _Plan(NamedTuple):
    """What to compute for each row."""

    predictor: Predictor
    estimability: Estimability | None
    link: Link  # whose inverse gives the scale of the results
    meat: Meat | float | None = None  # None when no standard error is needed
    multiplier: float | None = None  # None when no interval is
    noise: float = 0.0  # the variance of a new response of weight one
    se_fit: bool = False
    weight: float | None = None  # of every new row; by default each has its own


def predict(
    covariance: Covariance, newdata: object, wanted: Wanted, weights: object, scope: Scope
) -> Any:
    """Return predictions for new rows, or for the fit's own."""
    fit, plan, names = covariance.fit, _plan(covariance, wanted), wanted.names
    if wanted.interval != "prediction":
        sample = sample_for(fit, newdata, wanted.unseen)
    elif isinstance(weights, Real):
        if not 0 < float(weights) < math.inf:
            raise DataError(f"a weight for prediction must be positive, not {weights}.")
        sample, plan = sample_for(fit, newdata, wanted.unseen), plan._replace(weight=float(weights))
    else:
        sample = _weighted_sample(fit, newdata, weights, scope, wanted.unseen)
    return sample.labelled(partial(_predict_rows, plan), names if len(names) > 1 else "fit")


def predict_rows(fit: Fit, rows: Rows) -> Floats:
    """Return the mean response of rows that are already evaluated, as an array."""
    return _predict_rows(_Plan(fit.predictor, fit.estimability, fit.link), rows)


def sample_for(fit: Fit, newdata: object, unseen: str = "error") -> Sample:
    """Return the rows to predict: new ones, or the fit's own."""
    if newdata is None:
        return fit.sample
    spec = fit.spec
    request = (
        spec.prediction_request if unseen == "error" else spec.request.for_prediction(None, unseen)
    )
    return new_sample(spec, request, as_data(newdata), {})


def limiting_linear(predictor: Predictor, estimability: Estimability | None, rows: Rows) -> Floats:
    """Return the linear predictor: infinite in the limit, and NaN if it is not known."""
    linear = predictor.linear(rows)
    if estimability is None:
        return linear
    codes = predictor.estimability_codes(estimability, rows)
    return np.where(codes == 0, linear, codes)


def _plan(covariance: Covariance, wanted: Wanted) -> _Plan:
    fit = covariance.fit
    plan = _Plan(fit.predictor, fit.estimability, IDENTITY if wanted.scale == "link" else fit.link)
    if not (wanted.interval or wanted.se_fit):
        return plan
    fit.need("mean", "the error of a prediction")
    if wanted.interval == "prediction":
        fit.need("noise", "a prediction interval")
    return plan._replace(
        meat=covariance.of_effects,
        multiplier=t_multiplier(wanted.level, covariance.df) if wanted.interval else None,
        noise=fit.dispersion if wanted.interval == "prediction" else 0.0,
        se_fit=wanted.se_fit,
    )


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
    linear, link = limiting_linear(plan.predictor, plan.estimability, rows), plan.link
    if plan.estimability is not None:
        warn_of_unknown(linear, "prediction")
    fitted = link.mean(linear)
    if plan.meat is None:
        return fitted
    basis, errors = plan.predictor.basis, np.empty(rows.n)
    for at, coordinates in products(rows.matrix(basis.layout), basis.shift, basis.matrix):
        errors[at] = errors_of(coordinates, plan.meat)
    errors[~np.isfinite(linear)] = np.nan
    columns = [fitted]
    if plan.multiplier is not None:
        weights = plan.weight or (1.0 if rows.weights is None else rows.weights)
        spread = np.sqrt(errors**2 + quotient(plan.noise, weights)) if plan.noise else errors
        columns += link.interval(
            linear - plan.multiplier * spread, linear + plan.multiplier * spread
        )
    if plan.se_fit:
        columns.append(errors if link is IDENTITY else errors * np.abs(link.slopes(linear)))
    return np.array(columns).T
