"""Time a penalized path, cross-validated in 10 folds, beside glmnet and scikit-learn.

Run ``python benchmarks/penalized.py [CASE ...]`` with R on PATH. The peers stop at their default
tolerances, and glmnet interpolates within folds, so the losses agree only to a percent or two.
"""

import warnings

import numpy as np
from sklearn import linear_model
from sklearn.model_selection import PredefinedSplit
from timing import R, Timing, chosen, compared, record, timed
from workloads import sparse_signal

import regress as rg

CASES = {
    "lasso, lab": (1, "gaussian", 263, 19),
    "lasso, tall": (1, "gaussian", 100_000, 200),
    "ridge, tall": (0, "gaussian", 100_000, 200),
    "lasso, wide": (1, "gaussian", 200, 5000),
    "lasso, logistic": (1, "binomial", 20_000, 50),
    "ridge, lab": (0, "gaussian", 263, 19),
    "ridge, wide": (0, "gaussian", 200, 5000),
    "elastic net, lab": (0.5, "gaussian", 263, 19),
    "elastic net, mid": (0.5, "gaussian", 10_000, 50),
    "elastic net, wide": (0.5, "gaussian", 200, 5000),
    "nearly ridge, wide": (0.02, "gaussian", 60, 7000),
    "lasso, Poisson": (1, "poisson", 20_000, 50),
    "lasso, logistic lab": (1, "binomial", 400, 19),
    "lasso, logistic wide": (1, "binomial", 200, 5000),
}


def with_regress(alpha, family, data, folds):
    path = rg.elastic_net("y ~ .", data, alpha=alpha, family=family)
    return path, path.cross_validate(folds=folds).table["loss"]


def with_scikit_learn(alpha, data, folds, lambdas):
    """Return the chosen lambda, on glmnet's scale, and its predictions."""
    x, y = data.drop(columns="y").to_numpy(), data.y.to_numpy()
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    if alpha:
        model = linear_model.LassoCV(alphas=lambdas, cv=PredefinedSplit(folds)).fit(x, y)
        return model.alpha_, model.predict(x)
    model = linear_model.RidgeCV(lambdas * len(y) / y.std()).fit(x, y)  # by leave-one-out
    return model.alpha_ * y.std() / len(y), model.predict(x)


def race(r, case, alpha, family, rows, columns):
    data, folds = sparse_signal(family, rows, columns), np.arange(rows) % 10
    r.load(data)
    ours = timed(lambda _: with_regress(alpha, family, data, folds))
    path, losses = ours.value
    options = f"family = '{family}', alpha = {alpha}, foldid = (seq_len({rows}) - 1) %% 10 + 1"
    peers: dict[str, Timing] = {
        "glmnet": r.timed(f"cv.glmnet(as.matrix(data[-ncol(data)]), data$y, {options})$cvm")
    }
    shared = slice(3, min(len(losses), len(peers["glmnet"].value)))
    np.testing.assert_allclose(losses.iloc[shared], peers["glmnet"].value[shared], rtol=0.02)
    if family == "gaussian" and alpha in (0, 1):
        peers["scikit-learn"] = timed(lambda _: with_scikit_learn(alpha, data, folds, path.lambdas))
        lam, predictions = peers["scikit-learn"].value
        np.testing.assert_allclose(path.model(lam).fitted, predictions, atol=0.02)
    return compared(case, ours, peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with R() as r:
        record(
            "penalized", [race(r, case, *shape) for case, shape in CASES.items() if chosen(case)]
        )
