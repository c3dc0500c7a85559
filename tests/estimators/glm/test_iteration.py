"""A fit is at the maximum of its likelihood, whatever a wild row or huge counts may do."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import regress as rg
from regress.estimators.glm import iteration

LOG_CHANCES = {  # of a success and of a failure
    "logit": lambda eta: (special.log_expit(eta), special.log_expit(-eta)),
    "probit": lambda eta: (special.log_ndtr(eta), special.log_ndtr(-eta)),
    "cloglog": lambda eta: (np.log(-np.expm1(-np.exp(eta)) + 1e-300), -np.exp(eta)),
}


def best(loglik, start):
    with np.errstate(all="ignore"):
        options = {"xatol": 1e-8, "fatol": 1e-8}
        return optimize.minimize(lambda b: -loglik(b), start, method="Nelder-Mead", options=options)


@pytest.mark.parametrize("from_a_sample", [False, True])
@pytest.mark.parametrize("wild", [60, 1500])
@pytest.mark.parametrize("link", LOG_CHANCES)
def test_a_wild_row_counts_in_full(link, wild, from_a_sample, monkeypatch):
    monkeypatch.setattr(iteration, "LARGE", 1 if from_a_sample else 10**9)
    random = np.random.default_rng(0)
    x = random.normal(size=20_000)
    y = random.random(20_000) < np.exp(LOG_CHANCES[link](x - 0.6)[0])
    x[5], y[5] = wild, False
    fit = rg.glm("y ~ x", {"x": x, "y": y}, family="binomial", link=link)
    right = best(lambda b: np.where(y, *LOG_CHANCES[link](b[0] + b[1] * x)).sum(), [-0.6, 0])
    assert fit.coef.tolist() == pytest.approx(right.x, abs=2e-4)
    assert (fit.deviance / 2, -fit.loglik) == pytest.approx((right.fun, right.fun))


def test_a_count_whose_mean_underflows_counts_in_full():
    random = np.random.default_rng(0)
    x = random.normal(size=2000)
    y = random.poisson(np.exp(3 + x))
    x[5], y[5] = -900, 2
    fit = rg.glm("y ~ x", {"x": x, "y": y}, family="poisson")
    constant = special.gammaln(y + 1).sum()
    right = best(lambda b: y @ (b[0] + b[1] * x) - np.exp(b[0] + b[1] * x).sum() - constant, [3, 1])
    assert [*fit.coef, -fit.loglik] == pytest.approx([*right.x, right.fun], rel=1e-6)


@pytest.mark.filterwarnings("ignore:the data are separated")
@pytest.mark.parametrize("link", LOG_CHANCES)
def test_each_refit_has_the_deviance_of_a_fresh_fit(link):
    for seed in range(15):
        random = np.random.default_rng(seed)
        data = pd.DataFrame({"x": random.normal(size=30), "g": random.choice(list("abcdef"), 30)})
        data["s"], data["y"] = random.random(30) < 0.15, random.logistic(data.x) > 0
        data.loc[0, "s"] = True
        fit = rg.glm("y ~ g + x + s", data, family="binomial", link=link)
        fresh = [fit.update(f". ~ . - {term}").deviance for term in "gxs"]
        assert fit.drop1().table.Deviance[1:].tolist() == pytest.approx(fresh, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("formula", ["y ~ x | a", "y ~ x + C(a)"])
@pytest.mark.parametrize("size", [5, 15, 25])
def test_a_negative_binomial_of_huge_counts(size, formula):
    random = np.random.default_rng(size)
    a, x = random.integers(8, size=600), random.normal(size=600)
    y = np.round(np.exp(size + x + a / 2) * random.gamma(0.4, 2.5, 600))
    fit = rg.glm(formula, {"y": y, "x": x, "a": a}, family="negative.binomial")
    mu, theta = fit.fitted.to_numpy(), fit.theta
    assert abs(x @ ((y - mu) / (1 + mu / theta))) < 1e-3

    def loglik(theta):
        return np.log(stats.nbinom.pmf(y, theta, theta / (theta + mu))).sum()

    assert fit.loglik == pytest.approx(loglik(theta))
    assert loglik(theta) > max(loglik(theta * 0.999), loglik(theta * 1.001))


def test_a_poisson_fit_of_huge_counts():
    for seed in range(10):
        random = np.random.default_rng(seed)
        x = random.normal(size=300)
        fit = rg.glm("y ~ x", {"x": x, "y": random.poisson(np.exp(25 + x))}, family="poisson")
        assert fit.coef.tolist() == pytest.approx([25, 1], abs=1e-5)
