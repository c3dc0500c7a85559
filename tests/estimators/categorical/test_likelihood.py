import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.estimators.categorical.likelihood import Batch
from regress.estimators.categorical.multinomial import Softmax
from regress.estimators.categorical.ordinal import Cumulative

CLASSES = tuple("abcd")
each_likelihood = pytest.mark.parametrize(
    "likelihood",
    [Softmax(CLASSES), *(Cumulative(name, CLASSES) for name in ("logit", "probit", "cloglog"))],
)


def slopes(function, at, h=1e-6):
    moves = h * np.eye(at.shape[-1])
    return np.stack([(function(at + d) - function(at - d)) / (2 * h) for d in moves], axis=-1)


@each_likelihood
def test_the_derivatives_of_the_deviance(likelihood):
    random = np.random.default_rng(0)
    q = np.vstack([np.ones(30), random.normal(size=(2, 30))])
    batch = Batch(q, np.arange(30) % 4, random.uniform(1, 2, 30), random.random(30))
    point = likelihood.start(3, np.full(4, 0.25), 0) + random.random(likelihood.count(3)) / 5
    _, gradient, information = likelihood.evaluate(point, batch)
    assert_allclose(slopes(lambda b: likelihood.evaluate(b, batch)[0], point), -2 * gradient, 1e-5)
    found = slopes(lambda b: likelihood.evaluate(b, batch)[1], point)
    assert_allclose(found, -information, atol=1e-6)


@each_likelihood
def test_the_derivatives_of_the_chances(likelihood):
    eta, move = np.random.default_rng(0).normal(size=(2, 5, len(likelihood.equations)))
    eta = np.sort(eta)
    assert_allclose(likelihood.mean(eta).sum(axis=1), 1)
    assert_allclose(slopes(likelihood.mean, eta), likelihood.jacobian(eta), atol=1e-8)
    bends = np.einsum("rcef,rf->rce", slopes(likelihood.jacobian, eta), move)
    assert_allclose(bends, likelihood.jacobian_slope(eta, move), atol=1e-8)


def with_first_row(x, y):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(200, 2)), columns=["x", "z"])
    data["y"] = np.digitize(data.x + data.z + random.logistic(size=200), [-1, 1])
    data.loc[0, ["x", "y"]] = x, y
    return data


@pytest.mark.parametrize("function", [rg.multinom, rg.polr])
class TestARowFarOut:
    @pytest.mark.parametrize(("x", "y"), [(1e5, 2), (1e9, 2), (-1e9, 0)])
    def test_one_that_agrees_with_the_others_adds_nothing(self, function, x, y):
        data = with_first_row(x, y)
        fit, rest = function("y ~ x + z", data), function("y ~ x + z", data[1:])
        assert_allclose([fit.coef, fit.se], [rest.coef, rest.se], 1e-5)
        assert fit.drop1().table["LRT"]["z"] == pytest.approx(rest.drop1().table["LRT"]["z"])
        at = fit.coef.index[1]
        assert_allclose(*(each.confint(at, method="profile") for each in (fit, rest)), 1e-3)

    @pytest.mark.parametrize("y", [0, 1])
    def test_one_that_does_not_has_a_limit(self, function, y):
        near, far = (function("y ~ x + z", with_first_row(x, y)) for x in (1e4, 1e9))
        assert_allclose(far.coef, near.coef, atol=5e-3)

    def test_on_partitions(self, function):
        data = with_first_row(1e9, 2)
        frame = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=2)
        assert_allclose(function("y ~ x", frame).coef, function("y ~ x", data[1:]).coef, 1e-5)

    @pytest.mark.filterwarnings("ignore:the data are separated")
    def test_beside_a_level_that_is_separated(self, function):
        data = with_first_row(1e9, 2).eval("top = (y == 2) & (index % 5 == 1)")
        fit, rest = function("y ~ x + top", data), function("y ~ x + top", data[1:])
        assert not np.isfinite(rest.coef).all()
        assert_allclose(fit.coef, rest.coef, 1e-5)

    def test_beyond_rounding_it_is_not_taken_for_separation(self, function):
        with pytest.raises(rg.DataError, match="times as far from the median"):
            function("y ~ x + z", with_first_row(1e13, 2))
