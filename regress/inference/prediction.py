"""Predictions, with their standard errors and intervals."""

import math
from dataclasses import replace
from functools import partial
from numbers import Real
from operator import add
from typing import Any, NamedTuple

import numpy as np

from regress.design.build import as_data, new_sample
from regress.design.layout import Layout
from regress.design.matrix import ModelMatrix
from regress.design.memory import Scope, columns_in
from regress.design.request import per_row as per_row_option
from regress.design.rows import Rows
from regress.design.sample import Sample
from regress.design.spec import WEIGHTS
from regress.errors import DataError, RegressError, counted, warn
from regress.fit import Equation, Fit, per_row
from regress.inference.covariance import Covariance, root_of, variances_of
from regress.inference.tails import quotient, t_multiplier
from regress.linalg.arrays import Bools, Floats, column_norms
from regress.linalg.blocks import products, times

_BEYOND_ROUNDING = 2  # the largest weight in a probe's mixture


class _Plan(NamedTuple):
    """What to compute for each row."""

    equation: Equation
    probe: Floats | None  # a row is not estimable where its product with this exceeds one
    meat: Floats | float | None = None  # None when no standard error is needed
    multiplier: float | None = None  # None when no interval is
    noise: float = 0.0  # the variance of a new response of weight one
    se_fit: bool = False
    weight: float | None = None  # of every new row; by default each has its own


def predict(
    covariance: Covariance,
    newdata: object,
    interval: str | None,
    level: float,
    se_fit: bool,
    weights: object,
    scope: Scope,
) -> Any:
    """Return predictions for new rows, or for the fit's own."""
    fit = covariance.fit
    plan, names = _plan(covariance, interval, level, se_fit), ["fit"]
    names += ["lwr", "upr"] * bool(interval) + ["se.fit"] * se_fit
    if interval != "prediction":
        if weights is not None:
            raise RegressError('weights matter only for interval="prediction".')
        sample = sample_for(fit, newdata)
    elif isinstance(weights, Real):
        if not 0 < float(weights) < math.inf:
            raise DataError(f"a weight for prediction must be positive, not {weights}.")
        sample, plan = sample_for(fit, newdata), plan._replace(weight=float(weights))
    else:
        sample = _weighted_sample(fit, newdata, weights, scope)
    return per_row(sample, partial(_predict_rows, plan), names if len(names) > 1 else "fit")


def predict_rows(
    covariance: Covariance, rows: Rows, interval: str | None = None, level: float = 0.95
) -> Floats:
    """Return the predictions for rows that are already evaluated, as an array."""
    return _predict_rows(_plan(covariance, interval, level, False), rows)


def _plan(covariance: Covariance, interval: str | None, level: float, se_fit: bool) -> _Plan:
    fit = covariance.fit
    if not (interval or se_fit):
        return _Plan(fit.equation, estimability_probe(fit))
    meat = float(fit.variance) if covariance.meat is None else covariance.meat
    multiplier = t_multiplier(level, covariance.df) if interval else None
    noise = fit.variance if interval == "prediction" else 0.0
    return _Plan(fit.equation, estimability_probe(fit), meat, multiplier, noise, se_fit)


def sample_for(fit: Fit, newdata: object) -> Sample:
    """Return the rows to predict: new ones, or the fit's own."""
    if newdata is None:
        return fit.sample
    return new_sample(fit.spec, fit.spec.prediction_request, as_data(newdata), {})


def predict_terms(fit: Fit, newdata: object) -> Any:
    """Return each term's share of the prediction, centred as R centres it."""
    solution, layout = fit.solution, fit.layout
    coefficients = solution.padded(solution.coefficients, extra=1)
    shares = np.zeros((len(coefficients), len(layout.terms)))
    for i, term in enumerate(layout.terms):
        shares[term.start : term.stop, i] = coefficients[term.start : term.stop]
    centers = np.zeros(len(layout.terms))
    if layout.intercept and fit.weighted:  # R centres on the unweighted means
        totals: Floats = fit.sample.fold(
            partial(_share_totals, layout, solution.shift, shares), add
        )
        centers = totals / fit.sample.tally.rows
    elif layout.intercept:
        centers = solution.triangle[0] @ shares[:-1] / solution.triangle[0, 0]
    task = partial(_term_rows, fit.equation, estimability_probe(fit), shares, centers)
    return per_row(sample_for(fit, newdata), task, [term.label for term in layout.terms])


def estimability_probe(fit: Fit) -> Floats | None:
    """Return a mixture of the null space, scaled so that rounding keeps a product below one."""
    solution = fit.solution
    if solution.rank == solution.width:
        return None
    null = solution.null_space()
    slack = 1e-7 * np.append(column_norms(solution.triangle), 0) + 30 * solution.noise
    total_weight = fit.nobs * math.exp(fit.sample.tally.log_weights / fit.nobs)
    allowed = slack @ np.abs(null) / math.sqrt(total_weight)
    return null @ (
        np.random.default_rng(0).uniform(1, 2, len(allowed)) / np.maximum(allowed, 1e-150)
    )


def estimable(fit: Fit, rows: Rows) -> bool:
    """Say whether a fit can estimate the mean response in all of some rows."""
    probe, matrix = estimability_probe(fit), ModelMatrix(fit.layout, rows.values, rows.n)
    return probe is None or bool(
        (np.abs(times(matrix, fit.solution.shift, probe)) <= _BEYOND_ROUNDING).all()
    )


def warn_not_estimable(probed: Floats, noun: str) -> Bools:
    """Given some combinations' products with the probe, return and warn of those not estimable."""
    outside = np.abs(probed) > _BEYOND_ROUNDING
    if count := int(outside.sum()):
        warn(
            f"the fit has aliased coefficients and cannot estimate {counted(count, noun)}, "
            "given as NaN."
        )
    return outside


def _weighted_sample(fit: Fit, newdata: object, weights: object, scope: Scope) -> Sample:
    """Return the rows to predict, with the weights given or else the fit's expression for them."""
    node = fit.spec.request.weights
    if weights is None and (newdata is None or node is None):
        return sample_for(fit, newdata)
    data = fit.sample.data.copy() if newdata is None else as_data(newdata)
    if weights is not None:
        node = per_row_option(weights, data, WEIGHTS)
    elif node is None or not data.known.keys() >= set(columns_in(node, fit.spec.memory)):
        raise DataError(
            "the fit is weighted, so a prediction interval depends on the weight of each new row. "
            "Pass weights=: a number, an expression or a vector."
        )
    request = fit.spec.request
    request = replace(request, weights=node) if newdata is None else request.for_prediction(node)
    return new_sample(fit.spec, request, data, scope)


def _predict_rows(plan: _Plan, rows: Rows) -> Floats:
    fitted = plan.equation.fitted(rows)
    fitted[_not_estimable(plan.equation, plan.probe, rows)] = np.nan
    if plan.meat is None:
        return fitted
    basis, variances = plan.equation.basis, np.empty(rows.n)
    matrix = ModelMatrix(plan.equation.layout, rows.values, rows.n)
    for at, coordinates in products(matrix, basis.shift, basis.matrix):
        variances[at] = variances_of(coordinates, plan.meat)
    variances[np.isnan(fitted)] = np.nan
    columns = [fitted]
    if plan.multiplier is not None:
        weights = plan.weight or (1.0 if rows.weights is None else rows.weights)
        noise = quotient(plan.noise, weights) if plan.noise else 0.0
        reach = plan.multiplier * root_of(variances + noise)
        columns += [fitted - reach, fitted + reach]
    return np.array([*columns, root_of(variances)] if plan.se_fit else columns).T


def _not_estimable(equation: Equation, probe: Floats | None, rows: Rows) -> Any:
    if probe is None:
        return slice(0)
    matrix = ModelMatrix(equation.layout, rows.values, rows.n)
    return warn_not_estimable(times(matrix, equation.solution.shift, probe), "prediction")


def _share_totals(layout: Layout, shift: Floats, shares: Floats, rows: Rows) -> Floats:
    return times(ModelMatrix(layout, rows.values, rows.n), shift, shares).sum(axis=0)


def _term_rows(
    equation: Equation, probe: Floats | None, shares: Floats, centers: Floats, rows: Rows
) -> Floats:
    terms = times(
        ModelMatrix(equation.layout, rows.values, rows.n), equation.solution.shift, shares
    )
    terms -= centers
    terms[_not_estimable(equation, probe, rows)] = np.nan
    return terms
