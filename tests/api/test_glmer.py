"""The calls of a model from glmer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import regress as rg
from tests.estimators.glmm.test_laplace import DATA as COUNTS

DATA = COUNTS.assign(f=np.array(list("uvw"))[COUNTS.b])


@pytest.fixture(scope="module")
def fit():
    return rg.glmer("cbind(hits, misses) ~ x + f + (x | a) + (1 | item)", DATA, family="binomial")


def test_predictions_add_the_effects_of_the_groups(fit):
    effects, fixed = fit.random_effects, fit.model_matrix() @ fit.coef
    own = effects["a"].loc[DATA.a].to_numpy()
    linear = fixed + own[:, 0] + own[:, 1] * DATA.x + effects["item"].iloc[DATA.item, 0].to_numpy()
    assert_allclose(fit.predict(DATA, type="link"), linear)
    assert_allclose(fit.fitted, special.expit(linear))
    assert_allclose(fit.predict(DATA[["x", "f"]], random=False), special.expit(fixed))
    new = DATA.assign(a=-1, item=-1)
    assert_allclose(fit.predict(new, unseen="population"), special.expit(fixed))
    assert fit.deviance == pytest.approx((fit.residuals**2).sum())


def test_leverages_and_errors_are_those_of_the_working_model():
    fit = rg.glmer("count ~ x + (1 | a)", DATA, family="poisson")
    x, z, weights = fit.model_matrix().to_numpy(), np.eye(8)[DATA.a], fit.fitted.to_numpy()
    both, precision = np.hstack([x, z]), np.r_[0, 0, np.full(8, 1 / fit.variances.vcov[0])]
    inverse = np.linalg.inv(both.T * weights @ both + np.diag(precision))
    assert_allclose(fit.hatvalues(), weights * (both @ inverse * both).sum(axis=1), rtol=1e-6)
    own = 1 / (z.T @ weights + precision[2:])
    moved = x - (z * own) @ (z.T * weights @ x)
    variances = (moved @ fit.vcov().to_numpy() * moved).sum(axis=1) + z @ own
    assert_allclose(fit.predict(type="link", se_fit=True)["se.fit"] ** 2, variances, rtol=1e-6)


def test_average_effects_keep_each_groups_intercept_and_slope(fit):
    def mean(**changes):
        return np.average(fit.predict(DATA.assign(**changes)), weights=DATA.hits + DATA.misses)

    slope = (mean(x=DATA.x + 1e-5) - mean(x=DATA.x - 1e-5)) / 2e-5
    expected = [slope, mean(f="v") - mean(f="u"), mean(f="w") - mean(f="u")]
    assert_allclose(fit.average_effects()["Estimate"], expected, rtol=1e-6)


def test_means_are_those_of_a_typical_group(fit):
    grid = {"f": list("uvw"), "x": [0.5] * 3}
    found = fit.means("f", at={"x": 0.5})["Estimate"]
    assert_allclose(found, fit.predict(grid, random=False))


@pytest.mark.parametrize("family", ["poisson", "negative.binomial"])
def test_terms_are_tested_by_refits(family):
    large = rg.glmer("count ~ x + f + (1 | a)", DATA, family=family)
    small = large.update(". ~ . - f")
    ratio = 2 * (large.loglik - small.loglik)
    assert_allclose(large.drop1().table.loc["f", ["AIC", "LRT"]], [small.aic, ratio], atol=1e-6)
    assert small.add1("f").table.loc["f", "LRT"] == pytest.approx(ratio, abs=1e-6)
    assert rg.anova(small, large).table["Chisq"].iloc[1] == pytest.approx(ratio)
    assert large.anova().table.loc["x", "Chisq"] == pytest.approx((large.coef / large.se)["x"] ** 2)
    plain = rg.glm("count ~ x + f", DATA, family=family)
    row = rg.anova(plain, large).table.iloc[1]
    assert_allclose(row[["Chisq", "Df"]], [2 * (large.loglik - plain.loglik), 1])


def test_the_shares_of_variance_are_on_the_latent_scale():
    fit = rg.glmer("won ~ x + (1 | a)", DATA, family="binomial")
    fixed, random = fit.predict(type="link", random=False).var(), fit.variances.vcov[0]
    figures, own = fit.glance().iloc[0], np.pi**2 / 3
    assert figures["icc"] == pytest.approx(random / (random + own))
    assert figures["r_squared_marginal"] == pytest.approx(fixed / (fixed + random + own))


@pytest.mark.parametrize("family", ["poisson", "negative.binomial"])
def test_a_file_and_a_pickle_give_the_same_answers(family, tmp_path):
    fit = rg.glmer("count ~ x + (x | a) + (1 | item)", DATA, family=family)
    fit.save(tmp_path / "model.json")
    for again in rg.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit)):
        assert str(again.summary()) == str(fit.summary())
        pd.testing.assert_frame_equal(
            again.predict(DATA, interval="confidence"), fit.predict(DATA, interval="confidence")
        )


def test_check_finds_overdispersion_and_its_cure_works():
    fit = rg.glmer("count ~ x + (1 | a)", DATA, family="poisson")
    assert 'fit.update(family="negative.binomial")' in str(fit.check())
    assert "negative.binomial" not in str(fit.update(family="negative.binomial").check())


def test_check_does_not_take_small_counts_in_many_groups_for_overdispersion():
    random, g = np.random.default_rng(0), np.arange(12_000) // 4
    y = random.poisson(np.exp(random.normal(-1, 1.5, 3000)[g]))
    fit = rg.glmer("y ~ (1 | g)", {"y": y, "g": g}, family="poisson")
    assert "negative.binomial" not in str(fit.check())


def test_an_effect_for_each_row_allows_for_overdispersion():
    data = DATA.assign(row=range(len(DATA)))
    fit = rg.glmer("count ~ x + (1 | a) + (1 | row)", data, family="poisson")
    assert "an effect for each row allows" in str(fit.check())


def test_the_plots_show_its_own_numbers(fit):
    pytest.importorskip("matplotlib")
    points = fit.plot(which=1).axes[0].lines[0].get_xydata()
    assert_allclose(np.sort(points[:, 0]), np.sort(fit.predict(type="link")))
    assert len(rg.plots.random_effects(fit).axes) >= 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.update(quadrature=5), "a single random term"),
        (lambda fit: fit.update(quadrature=101), "at most 100"),
        (lambda fit: fit.update(family="gaussian"), r"rg\.lmer"),
        (lambda fit: fit.update(family="quasibinomial"), "overdispersion"),
        (lambda fit: fit.update("I(x^2) ~ .", family="poisson"), "not whole numbers"),
        (lambda fit: fit.predict(interval="prediction"), "not normal about a line"),
        (lambda fit: fit.summary(vcov="HC1"), r"rg\.glm"),
        (lambda fit: fit.variance_intervals(), "not profiled"),
        (lambda fit: fit.null_deviance, "no one null model"),
        (lambda fit: fit.sigma, "family sets the variance"),
        (lambda fit: fit.bootstrap(), "not independent"),
    ],
)
def test_what_does_not_apply_is_refused_by_name(fit, call, message):
    with pytest.raises(rg.RegressError, match=message):
        call(fit)


def test_a_comparison_shows_theta():
    counts = rg.glmer("count ~ x + (1 | a)", DATA, family="negative.binomial")
    cells = rg.compare(counts.update(family="poisson"), counts, digits=6).table.loc["Theta"]
    assert cells.iloc[0] == ""
    assert float(cells.iloc[1]) == pytest.approx(counts.theta, abs=1e-6)


def test_groups_that_differ_vastly_reach_lme4s_likelihood():
    random, a = np.random.default_rng(119), np.arange(48) % 8
    x = random.normal(size=48)
    count = random.poisson(np.exp(np.clip(x + 6 * random.normal(size=8)[a], -12, 12)))
    fit = rg.glmer("count ~ x + (x | a)", {"a": a, "x": x, "count": count}, family="poisson")
    assert fit.loglik == pytest.approx(-354.784, abs=0.01)


def test_counts_far_from_poissons_reach_lme4s_likelihood():
    random, a = np.random.default_rng(49), np.arange(48) % 6
    count = [
        11, 2, 19, 2970, 7, 7, 1, 11, 3, 8028, 2, 6, 8086, 1, 1614, 0, 1, 19, 0, 3, 8117, 16, 1, 0,
        128, 5, 7942, 0, 305, 0, 0, 3, 11, 0, 2, 3, 0, 1, 549, 0, 0, 4, 807, 1, 1205, 13, 140, 0,
    ]  # fmt: skip
    data = {"a": a, "x": random.normal(size=48), "count": count}
    fit = rg.glmer("count ~ x + (1 | a)", data, family="poisson")
    assert fit.loglik == pytest.approx(-45359.644, abs=0.01)


def test_firths_likelihood_is_not_taken_for_a_maximum(auto):
    plain = rg.glm("I(mpg > 25) ~ weight", auto, family="binomial", firth=True)
    mixed = rg.glmer("I(mpg > 25) ~ scale(weight) + (1 | year)", auto, family="binomial")
    with pytest.raises(rg.RegressError, match="firth=True"):
        rg.anova(plain, mixed)


def test_shares_of_a_poisson_model_use_the_mean_count_over_the_groups(auto):
    fit = rg.glmer("horsepower ~ 1 + (1 | year)", auto, family="poisson")
    variance = fit.variances.vcov.item()
    own = np.log1p(1 / np.exp(fit.coef.item() + variance / 2))
    assert fit.glance().icc.item() == pytest.approx(variance / (variance + own))
