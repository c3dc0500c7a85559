"""Each term's share of a prediction, centred as R centres it. mgcv leaves a gam's as they are."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regress.design.layout import Layout, TermColumns
from regress.design.rows import Rows
from regress.errors import RegressError
from regress.estimators.estimability import Estimability
from regress.estimators.fit import Meat
from regress.estimators.freedom import Freedom, Satterthwaite, df_of
from regress.estimators.predictor import Predictor
from regress.inference.combinations import Tests, warn_of_unknown
from regress.inference.covariance import Covariance, errors_of
from regress.inference.prediction import Wanted, sample_for
from regress.linalg.arrays import Floats, orthonormal
from regress.linalg.blocks import products


class Share(NamedTuple):
    """What gives one term's share, and its error, from the term's own columns."""

    layout: Layout
    centre: Floats
    matrix: Floats  # to the share; to the sign of an infinite one; and to any coordinates
    meat: Meat | float | None  # of those coordinates
    freedom: Freedom

    @classmethod
    def of(cls, covariance: Covariance, term: TermColumns, errors: bool) -> "Share":
        """Return a term's share, with what its `errors` need if they are wanted."""
        fit, at = covariance.fit, term.columns
        centres = fit.centres if fit.spec.request.smoothing is None else np.zeros(term.stop)
        if centres is None:
            fit.sample.rows("centring the terms of a weighted fit")
        assert centres is not None
        estimates, meat, freedom = fit.estimates, None, covariance.freedom
        columns = [estimates.padded(estimates.coefficients)[at], np.zeros(len(at))]
        if fit.direction is not None:
            columns[1] = np.where(np.isinf(fit.coefficients[at]), fit.direction[at], 0)
        if errors:
            root = estimates.padded(estimates.shifted_root)[at]
            basis = orthonormal(root[~estimates.aliased[at]].T)
            columns += list((root @ basis).T)
            meat = covariance.of_coordinates
            if not isinstance(meat, float):
                meat = meat._replace(matrix=covariance.spread(basis))
            if isinstance(freedom, Satterthwaite):
                freedom = freedom.within(basis)
        layout = Layout.of([term], intercept=True)
        matrix = np.zeros((len(at) + 2, len(columns)))
        matrix[1:-1] = np.transpose(columns)
        return cls(layout, np.concatenate([[0], centres[at], [0]]), matrix, meat, freedom)

    def on(self, rows: Rows) -> Tests:
        """Return the share in each row, with its standard error."""
        shares, errors = np.empty(rows.n), np.full(0 if self.meat is None else rows.n, np.nan)
        right = self.matrix if len(errors) or self.matrix[:, 1].any() else self.matrix[:, :1]
        df = errors.copy()
        for at, product in products(rows.matrix(self.layout), self.centre, right):
            shares[at] = product[0]
            if self.matrix[:, 1].any():
                shares[at] = np.copysign(np.inf, product[1])
            elif self.meat is not None:
                errors[at] = errors_of(product[2:], self.meat)
                df[at] = df_of(self.freedom, product[2:])
        return Tests(
            shares, errors, df if isinstance(self.freedom, Satterthwaite) else self.freedom
        )


def predict_terms(covariance: Covariance, newdata: object, wanted: Wanted) -> Any:
    """Return a column for each term; with errors or intervals, a group of them for each result."""
    fit = covariance.fit
    if fit.link.classes:
        raise RegressError("with several classes, a term has no single share. Use means().")
    if wanted.interval == "prediction":
        raise RegressError('a term has no prediction interval. Use interval="confidence".')
    shares = [Share.of(covariance, term, len(wanted.names) > 1) for term in fit.layout.terms]
    names: Any = [term.label for term in fit.layout.terms]
    if len(wanted.names) > 1:
        names = pd.MultiIndex.from_product([wanted.names, names])
    task = partial(_share_rows, fit.predictor, fit.estimability, shares, wanted)
    return sample_for(fit, newdata, wanted.unseen).labelled(task, names)


def _share_rows(
    predictor: Predictor,
    estimability: Estimability | None,
    shares: list[Share],
    wanted: Wanted,
    rows: Rows,
) -> Floats:
    results = np.empty((len(wanted.names), len(shares), rows.n))
    for i, share in enumerate(shares):
        results[0, i] = (found := share.on(rows)).values
        if wanted.interval:
            results[1:3, i] = found.ends(wanted.level)
        if wanted.se_fit:
            results[-1, i] = found.errors
    if estimability is not None:
        codes = predictor.estimability_codes(estimability, rows)
        warn_of_unknown(codes, "prediction")
        results[..., np.isnan(codes)] = np.nan
    return results.reshape(len(wanted.names) * len(shares), rows.n).T
