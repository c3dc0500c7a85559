"""Fisher scoring reaches the maximum of the likelihood, from any start and on any data."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from threadpoolctl import threadpool_limits

import regress as rg
from regress.estimators.glm import iteration
from tests.simulate import outcomes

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


DATA = outcomes().eval("y = y + 1")  # positive


class TestIteration:
    def test_a_first_step_that_leaves_the_range(self):
        data = {"x": range(1, 9), "y": [1.1, 0.6, 2.3, 1.4, 3.8, 2.2, 40, 3.1]}
        assert_allclose(
            rg.glm("y ~ x", data, family="Gamma").coef, [0.59873703, -0.07001469], rtol=1e-4
        )

    @pytest.mark.parametrize("right", ["0 + g + x", "x | g"])
    def test_such_a_step_without_an_intercept(self, right):
        y = [1.1, 0.6, 2.3, 1.4, 3.8, 2.2, 40, 3.1]
        data, options = {"x": range(1, 9), "y": y, "g": list("aabbabab")}, {"family": "Gamma"}
        fit, plain = (rg.glm(f"y ~ {each}", data, **options) for each in (right, "x + g"))
        assert_allclose(fit.fitted, plain.fitted, rtol=1e-4)

    def test_a_log_link_needs_no_start_for_responses_below_zero(self):
        fit = rg.glm("I(y - 3) ~ x", DATA, family="gaussian", link="log", tol=1e-14)
        found = optimize.curve_fit(
            lambda x, a, b: np.exp(a + b * x), DATA.x, DATA.y - 3, [0, 0], ftol=1e-14
        )
        assert_allclose(fit.coef, found[0], rtol=1e-5)

    def test_a_fit_that_has_not_converged_is_an_error(self):
        with pytest.raises(rg.DataError, match="did not converge in 2 iterations"):
            rg.glm("won ~ x", DATA, family="binomial", max_iter=2)

    @pytest.mark.parametrize("start", [[0, 0], [-40, 30]])
    def test_any_start_gives_the_same_fit(self, start):
        fit = rg.glm("won ~ x", DATA, family="binomial", start=start)
        assert_allclose(fit.coef, fit.update().coef, rtol=1e-6)
        assert fit.update(". ~ . + z").rank == 3

    def test_a_mean_on_the_edge_of_its_range_is_warned_of(self):
        with pytest.warns(rg.RegressWarning, match="edge of their range"):
            rg.glm(
                "y ~ x",
                {"x": range(8), "y": [0, 0, 0, 1, 3, 6, 9, 14]},
                family="poisson",
                link="identity",
            )

    @pytest.mark.parametrize(("family", "power"), [("gaussian", 2), ("inverse.gaussian", -1)])
    @pytest.mark.parametrize("unit", [1e-9, 1e9])
    def test_the_units_of_the_response_do_not_matter(self, family, power, unit):
        scaled, plain = (
            rg.glm(f"I({each} * y) ~ x", DATA, family=family, link="log") for each in (unit, 1)
        )
        assert_allclose(
            [scaled.coef["x"], scaled.se["x"]], [plain.coef["x"], plain.se["x"]], rtol=1e-4
        )
        assert scaled.deviance == pytest.approx(plain.deviance * unit**power)

    def test_a_row_far_on_the_wrong_side_counts_in_full(self):
        data = outcomes(20_000).assign(
            won=lambda d: d.won.mask(d.index == 0, 0), x=lambda d: d.x.mask(d.index == 0, 99)
        )
        fit = rg.glm("won ~ x", data, family="binomial")
        linear = fit.predict(type="link")
        assert linear[0] > 40
        assert fit.deviance == pytest.approx(
            -2 * special.log_expit((2 * data.won - 1) * linear).sum()
        )
        assert abs(fit.response_residuals @ data.x) < 1e-4
        assert fit.tidy(vcov="HC0").std_error.notna().all()

    @pytest.mark.parametrize(
        ("formula", "family"),
        [
            ("won ~ x + g", "binomial"),
            ("count ~ x + C(k)", "poisson"),
            ("I(u + 1) ~ x", "Gamma"),
            ("won ~ x + I(index < 3)", "binomial"),
        ],
    )
    def test_a_start_from_a_sample_gives_the_same_fit(self, monkeypatch, formula, family):
        data = outcomes(8000).reset_index()
        data.loc[:1, "won"] = [0, 1]
        expected = rg.glm(formula, data, family=family, tol=1e-13)
        monkeypatch.setattr(iteration, "LARGE", 0)
        fit = rg.glm(formula, data, family=family)
        assert_allclose((fit.coef - expected.coef) / expected.se, 0, atol=1e-4)
        assert_allclose(fit.se, expected.se, rtol=1e-3)
        assert fit.deviance == pytest.approx(expected.deviance, rel=1e-9)

    def test_a_large_fit_takes_less_than_half_the_memory_of_its_data(self):
        random = np.random.default_rng(0)
        data = (
            pd.DataFrame(random.normal(size=(600_000, 21)))
            .add_prefix("x")
            .assign(x0=lambda d: (d.x0 > d.x1) * 1.0)
        )
        tracemalloc.start()
        with threadpool_limits(2):
            str(rg.glm("x0 ~ .", data, family="binomial").summary())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < data.memory_usage().sum() / 2


def test_a_plateau_is_not_taken_for_the_minimum():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.arange(60) % 4, "y": random.gamma(2, size=60), "o": 0.0})
    data.loc[0, "o"] = 50
    with pytest.raises(rg.DataError, match="did not converge"):
        rg.glm("y ~ C(g) + offset(o)", data, family="gaussian", link="log")
