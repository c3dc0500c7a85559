"""The means of a model of classes average its chances over the grid."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import regress as rg


def classes():
    random = np.random.default_rng(0)
    a, b, x = random.integers(2, size=400), random.integers(3, size=400), random.normal(size=400)
    y = np.digitize(a + 2 * b + x + random.logistic(size=400), [1.5, 3.5])
    return pd.DataFrame({"a": a.astype(str), "b": b.astype(str), "x": x, "y": y})


def chances(function, coefficients, x):
    """Those of each level of a, averaged over b."""
    rows = np.array([[a, b == 1, b == 2, x] for a in (0, 1) for b in range(3)], float)
    if function is rg.polr:
        below = special.expit(coefficients[4:] - (rows @ coefficients[:4])[:, None])
        found = np.diff(below, prepend=0, append=1)
    else:
        linear = np.c_[np.ones(6), rows] @ coefficients.reshape(2, 5).T
        found = special.softmax(np.c_[np.zeros(6), linear], axis=1)
    return found.reshape(2, 3, 3).mean(axis=1).ravel()


@pytest.mark.parametrize("function", [rg.multinom, rg.polr])
def test_against_dense_numpy(function):
    fit, at = function("y ~ a + b + x", classes()), {"x": 0.5}

    def means(b):
        return chances(function, b, 0.5)

    def slopes(b):
        return (chances(function, b, 0.5001) - chances(function, b, 0.4999)) / 2e-4

    for table, of in [
        (fit.means("a", at=at)[["Estimate", "Std. Error"]], means),
        (fit.slopes("x", by="a", at=at)[["Estimate", "Std. Error"]], slopes),
        (fit.pairwise("a", at=at)[["diff", "se"]], lambda b: means(b)[3:] - means(b)[:3]),
    ]:
        b = fit.coef.to_numpy()
        gradient = np.array([(of(b + h) - of(b - h)) / 2e-4 for h in 1e-4 * np.eye(len(b))])
        errors = np.sqrt(np.diag(gradient.T @ fit.vcov().to_numpy() @ gradient))
        assert_allclose(table, np.c_[of(b), errors], 1e-5)


def test_a_class_that_one_level_lacks_keeps_its_share():
    data = classes().query("b != '0' or y != 2")
    with pytest.warns(rg.RegressWarning, match="separated"):
        fit = rg.multinom("y ~ a * b", data)
    table = fit.means("a")
    shares = pd.crosstab([data.a, data.b], data.y, normalize="index").groupby("a").mean()
    assert_allclose(table["Estimate"], shares.to_numpy().ravel(), 1e-6)
    assert table["Std. Error"].between(0.005, 0.1).all()


def test_too_many_combinations_are_refused():
    data = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 40))).add_prefix("x")
    with pytest.raises(rg.RegressError, match=r"too many.*average_predictions"):
        rg.polr("y ~ .", data.assign(y=classes().y)).means("x0")
