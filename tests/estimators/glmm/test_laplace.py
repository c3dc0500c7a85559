"""The criteria against dense arithmetic, and their gradients against differences."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

import regress as rg
from regress.estimators.glmm.estimator import _GeneralizedSubmodels


def counts(n=150, seed=0):
    random = np.random.default_rng(seed)
    a, b, item = random.integers([[8], [3], [6]], size=(3, n))
    (x, z), effects = random.normal(size=(2, n)), random.normal(size=(4, 24))
    eta = x / 2 + effects[0, a] + effects[1, a] * x / 2 + effects[2, 3 * a + b] / 2
    eta += effects[3, item] / 2
    trials = random.integers(1, 6, n)
    hits = random.binomial(trials, special.expit(eta))
    return pd.DataFrame({
        "x": x, "z": z, "a": a, "b": b, "item": item, "hits": hits, "misses": trials - hits,
        "won": (random.logistic(size=n) < eta) * 1, "w": random.integers(4, size=n),
        "count": random.poisson(np.exp(1 + eta / 2) * random.gamma(4, 1 / 4, n)),
    })  # fmt: skip


DATA = counts()
FAMILIES = [
    ("won", "binomial", "logit"), ("cbind(hits, misses)", "binomial", "probit"),
    ("won", "binomial", "cloglog"), ("count", "poisson", "log"),
    ("count", "negative.binomial", "log"),
]  # fmt: skip
TERMS = [
    ("(1 | a)", 1), ("(x | a)", 1), ("(x | a) + (1 | a:b)", 1), ("(1 | a) + (z | a:b)", 1),
    ("(x | a) + (z | item)", 1), ("(1 | a/b) + (1 | item)", 1), ("(1 | a)", 2), ("(0 + x | a)", 7),
]  # fmt: skip


@pytest.mark.parametrize(("terms", "points"), TERMS)
@pytest.mark.parametrize(("response", "family", "link"), FAMILIES)
def test_the_gradient_is_exact(response, family, link, terms, points):
    formula = f"{response} ~ x + offset(z / 5) + {terms}"
    fit = rg.glmer(formula, DATA, family=family, link=link, quadrature=points, weights="w")._fit
    refits = _GeneralizedSubmodels(fit.estimator, fit.design)
    found = refits.maximum(np.arange(2), refits.problem)
    likelihood, near = found.best.likelihood, found.best.here
    assert found.best.gradient == pytest.approx(0, abs=1e-3)
    at = found.parameters + np.random.default_rng(0).uniform(0.1, 0.3, len(found.parameters))

    def value(parameters):
        there = likelihood.at(parameters, near)
        return there.value + there.saturated

    differences = [(value(at + h) - value(at - h)) / 2e-5 for h in 1e-5 * np.eye(len(at))]
    assert_allclose(likelihood.at(at, near).gradient, differences, rtol=1e-5, atol=1e-5)


def dense_laplace(parameters):
    """Minus twice the log-likelihood of count ~ x + (1 | a) + (1 | item)."""
    fixed, y = parameters[0] + parameters[1] * DATA.x.to_numpy(), DATA["count"].to_numpy()
    z = np.hstack([np.eye(8)[DATA.a] * parameters[2], np.eye(6)[DATA.item] * parameters[3]])
    u = np.zeros(14)
    for _ in range(30):
        mu = np.exp(fixed + z @ u)
        precision = z.T * mu @ z + np.eye(14)
        u += np.linalg.solve(precision, z.T @ (y - mu) - u)
    return u @ u + np.linalg.slogdet(precision)[1] - 2 * stats.poisson.logpmf(y, mu).sum()


def test_the_errors_are_those_of_the_whole_hessian():
    fit = rg.glmer("count ~ x + (1 | a) + (1 | item)", DATA, family="poisson")
    at, steps = np.r_[fit.coef, fit.variances.sdcor], 1e-4 * np.eye(4)
    assert dense_laplace(at) == pytest.approx(-2 * fit.loglik, abs=1e-8)
    assert optimize.minimize(dense_laplace, at).fun > -2 * fit.loglik - 1e-8
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    hessian = [
        [sum(s * t * dense_laplace(at + s * a + t * b) for s, t in signs) / 4e-8 for a in steps]
        for b in steps
    ]
    assert_allclose(fit.vcov(), 2 * np.linalg.inv(hessian)[:2, :2], rtol=1e-3)


def test_many_points_give_the_integral():
    fit = rg.glmer("count ~ x + (1 | a)", DATA, family="negative.binomial", quadrature=25)
    (first, slope), deviation, theta = fit.coef, fit.variances.sdcor[0], fit.theta
    u, total = np.linspace(-8, 8, 2001), 0
    for _, rows in DATA.groupby("a"):
        mu = np.exp(first + slope * rows.x.to_numpy() + deviation * u[:, None])
        logs = stats.nbinom.logpmf(rows["count"].to_numpy(), theta, theta / (theta + mu))
        total += math.log(integrate.trapezoid(np.exp(logs.sum(axis=1)) * stats.norm.pdf(u), u))
    assert fit.loglik == pytest.approx(total, abs=1e-7)
