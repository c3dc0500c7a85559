"""Folds whose training rows lack a level or are separated, in memory and on Dask."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

RESPONSES = {"gaussian": "y", "binomial": "won", "poisson": "count"}


def sample(rows, seed, noise=0):
    """Level r of g, and the only change in `step`, are in fold 0."""
    random = np.random.default_rng(seed)
    x, at = random.normal(size=rows), np.arange(rows)
    data = pd.DataFrame(random.normal(size=(rows, noise))).add_prefix("n")
    return data.assign(
        x=x,
        g=np.where(at == rows - 6, "r", random.choice(list("abc"), rows)),
        step=np.where(at == 3, 7.7, 0.3 * (seed % 2)),
        fold=at % 3,
        w=random.integers(1, 4, rows) * 1.0,
        y=x + random.normal(size=rows),
        won=1 * (x > random.logistic(size=rows)),
        count=random.poisson(np.exp(x / 2)),
    )


def partitioned(data, parts=3):
    return pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=parts)


def test_ridge_ignores_a_column_that_a_training_set_lacks():
    data, lam = sample(201, 0), 0.01
    x = np.c_[data.x, data.g == "b", data.g == "c", data.g == "r", data.step].astype(float)
    y, errors = data.y.to_numpy(), np.empty(len(data))
    for fold in range(3):
        out = (data.fold == fold).to_numpy()
        z = x[:, np.ptp(x[~out], axis=0) > 0]
        z = (z - z[~out].mean(axis=0)) / z[~out].std(axis=0)
        ridge = (~out).sum() * lam / y[~out].std() * np.eye(z.shape[1])
        slopes = np.linalg.solve(z[~out].T @ z[~out] + ridge, z[~out].T @ y[~out])
        errors[out] = y[out] - y[~out].mean() - z[out] @ slopes
    for parts in (2, 3, 4):
        path = rg.ridge("y ~ x + g + step", partitioned(data, parts), lambdas=[lam])
        assert_allclose(path.cross_validate(folds="fold").table["loss"], np.mean(errors**2))


@pytest.mark.parametrize(("rows", "noise", "seed"), [(90, 0, 0), (90, 0, 1), (18, 20, 2)])
@pytest.mark.parametrize(
    ("family", "alpha"),
    [("gaussian", 0), ("gaussian", 0.5), ("gaussian", 1), ("binomial", 0), ("poisson", 0.5)],
)
def test_dask_agrees_with_memory_on_columns_constant_in_training(family, alpha, rows, noise, seed):
    data = sample(rows, seed, noise)
    formula = f"{RESPONSES[family]} ~ x + g + step" + "".join(f" + n{i}" for i in range(noise))
    options = {"family": family, "alpha": alpha, "weights": "w", "lambdas": [0.2, 0.05]}
    in_memory, on_dask = (
        rg.elastic_net(formula, frame, **options).cross_validate(folds="fold").table
        for frame in (data, partitioned(data))
    )
    assert_allclose(on_dask, in_memory, rtol=1e-5)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize(
    ("options", "noise", "store"),
    [
        ({"unpenalized": "g"}, 0, pd.DataFrame),
        ({"unpenalized": "gc", "alpha": 0}, 0, pd.DataFrame),
        ({"unpenalized": "gc", "alpha": 1, "weights": "w"}, 0, pd.DataFrame),
        ({"lambdas": [0.1, 0]}, 0, pd.DataFrame),
        ({"unpenalized": "gc"}, 200, pd.DataFrame),
        ({"unpenalized": "gc", "alpha": 0}, 200, pd.DataFrame),
        ({"unpenalized": "gc", "lambdas": [0.1]}, 0, partitioned),
    ],
)
def test_a_fold_that_unpenalized_columns_separate_is_refused(family, options, noise, store):
    data, y = sample(90, 0, noise).replace({"g": {"r": "a"}}), RESPONSES[family]
    data[y] *= (data.g != "c") | (data.fold == 1)
    formula = f"{y} ~ x + g" + "".join(f" + n{i}" for i in range(noise))
    path = rg.elastic_net(formula, store(data), family=family, **options)
    assert np.isfinite(path.coef).all(axis=None)
    with pytest.raises(rg.RegressError, match="separate the rows outside fold 1"):
        path.cross_validate(folds="fold")


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_fold_with_every_event_is_refused(family):
    data = sample(90, 0).eval("won = won * (fold == 2)")
    with pytest.raises(rg.RegressError, match="one value in all of the rows outside fold 2"):
        rg.lasso("won ~ x", data, family=family).cross_validate(folds="fold")


def test_penalized_columns_may_separate_a_fold():
    data = sample(90, 0).eval("won = 1 * (x > 0)")
    path = rg.lasso("won ~ x + w", data, family="binomial", lambdas=[1e-5], unpenalized="w")
    assert path.cross_validate(folds="fold").table["loss"].item() < 1
