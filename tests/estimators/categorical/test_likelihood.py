import numpy as np
import pytest
from numpy.testing import assert_allclose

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
