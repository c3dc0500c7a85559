"""Generalized linear models. R's answers on the bundled data are in reference/."""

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

DATA = outcomes().eval("y = y + 1")  # positive
WON = np.array([0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1])


class TestResponse:
    @pytest.mark.parametrize(
        "response",
        [WON, WON == 1, np.where(WON, "yes", "no"), pd.Categorical.from_codes(WON, ["z", "a"])],
    )
    def test_the_second_level_is_the_success(self, small, response):
        fit = rg.glm("y ~ x", small.assign(y=response), family="binomial")
        assert_allclose(fit.coef, [-2.14439822, 0.32990742])

    def test_a_declared_level_counts_though_no_row_has_it(self):
        data = {"y": pd.Categorical(["yes"] * 3, ["no", "yes"])}
        with pytest.warns(rg.RegressWarning, match="separated"):
            assert rg.glm("y ~ 1", data, family="binomial").coef.item() == np.inf

    def test_the_display_names_the_success(self, small):
        fit = rg.glm("h ~ x", small, family="binomial")
        assert all("chance of v, against u" in each._repr_html_() for each in (fit, fit.summary()))

    def test_trials_may_be_rows_weights_or_counts(self):
        groups = DATA.groupby(["g", "w"], as_index=False).agg(won=("won", "sum"), n=("won", "size"))
        groups.loc[len(groups)] = "a", 9, 0, 0  # no trials
        rows = rg.glm("won ~ g + w", DATA, family="binomial", tol=1e-14)
        counts = rg.glm("cbind(won, n - won) ~ g + w", groups, family="binomial", tol=1e-14)
        shares = rg.glm("won / n ~ g + w", groups[:-1], family="binomial", weights="n", tol=1e-14)
        assert (counts.nobs, counts.aic) == (9, pytest.approx(shares.aic))
        for fit in (counts, shares):
            assert_allclose(fit.summary().coefficients, rows.summary().coefficients, rtol=1e-6)

    @pytest.mark.parametrize(
        ("response", "family", "message"),
        [
            ("g", "binomial", "needs two levels, and g has 'a', 'b', 'c'"),
            ("ifelse(x > 3, 'Yes', 'yes')", "binomial", r"(?s)spaces or case.*\^\^\^"),
            ("w %% 3", "binomial", "from 0 to 1.* it is 2, and so on, in rows 1, 5"),
            ("cbind(w, 4 - w)", "binomial", "count is negative in row 9"),
            ("x - 2", "poisson", "zero or more, but it is -1 in row 0"),
            ("x - 1", "Gamma", "positive, but it is 0 in row 0"),
            ("h", "poisson", 'family="binomial"'),
        ],
    )
    def test_a_response_out_of_range_is_named(self, small, response, family, message):
        with pytest.raises(rg.DataError, match=message):
            rg.glm(f"{response} ~ z", small, family=family)

    @pytest.mark.parametrize(("response", "family"), [("z / 12", "binomial"), ("z", "poisson")])
    def test_counts_that_are_not_whole_point_to_a_quasi_family(self, small, response, family):
        with pytest.warns(rg.RegressWarning, match=f"quasi{family}"):
            fit = rg.glm(f"{response} ~ x", small, family=family)
        assert_allclose(fit.update(family=f"quasi{family}").coef, fit.coef)

    @pytest.mark.parametrize("response", ["h", "cbind(w, x)"])
    def test_lm_points_here(self, small, response):
        with pytest.raises(rg.RegressError, match=r"rg\.glm\(\.\.\., family=\"binomial\"\)"):
            rg.lm(f"{response} ~ z", small)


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


class TestNegativeBinomial:
    def test_the_likelihood_is_at_its_maximum(self):
        counts = np.random.default_rng(0).negative_binomial(2, 2 / (2 + np.exp(DATA.x / 3)))
        fit = rg.glm("n ~ x", DATA.assign(n=counts), family="negative.binomial", weights="w")

        def loglik(a, b, theta):
            return DATA.w @ stats.nbinom.logpmf(
                counts, theta, theta / (theta + np.exp(a + b * DATA.x))
            )

        best = np.array([*fit.coef, fit.theta])
        assert fit.loglik == pytest.approx(loglik(*best))
        assert all(
            loglik(*best + step) < fit.loglik for step in 1e-4 * np.vstack([np.eye(3), -np.eye(3)])
        )

    def test_without_overdispersion_theta_is_infinite(self):
        fit = rg.glm("w ~ x", DATA, family="negative.binomial")
        assert fit.theta == np.inf
        assert fit.coef.equals(fit.update(family="poisson").coef)
        assert "Theta:  Inf" in str(fit.summary())


def test_an_offset_follows_new_rows():
    data = {"x": range(6), "n": [100, 250, 80, 400, 150, 60], "y": [3, 11, 4, 30, 16, 7]}
    fit = rg.glm("y ~ x + offset(log(n))", data, family="poisson")
    assert_allclose(
        [*fit.predict({"x": [2], "n": [1000]}), fit.null_deviance], [56.483849, 10.334797]
    )


@pytest.mark.parametrize(
    ("formula", "family", "link"),
    [("won", "binomial", "probit"), ("count", "quasipoisson", "log"), ("y", "Gamma", "inverse")],
)
class TestAfterTheFit:
    @pytest.fixture
    def fit(self, formula, family, link):
        return rg.glm(f"{formula} ~ x + g", DATA, family=family, link=link, weights="w", tol=1e-13)

    def test_at_the_end_of_a_profile_interval_the_deviance_has_risen_by_the_cut_off(self, fit):
        for end in fit.confint("x", level=0.9).iloc[0]:
            held = fit.update(f". ~ g + offset({end!r} * x)")
            assert (held.deviance - fit.deviance) / fit.dispersion == pytest.approx(
                stats.chi2.ppf(0.9, 1), rel=1e-4
            )
        for end in fit.confint(0).iloc[0]:
            held = fit.update(
                f". ~ 0 + x + I(1 * (g == 'b')) + I(1 * (g == 'c')) + offset({end!r} + 0 * x)"
            )
            assert (held.deviance - fit.deviance) / fit.dispersion == pytest.approx(
                3.841459, rel=1e-4
            )

    def test_an_interval_for_the_mean_is_made_on_the_links_scale(self, fit):
        mean, linear = (
            fit.predict(DATA[:5], interval="confidence", type=scale)
            for scale in ("response", "link")
        )
        inverse = {"probit": special.ndtr, "log": np.exp, "inverse": np.reciprocal}[fit.link]
        assert_allclose(np.sort(inverse(linear)), mean[["lwr", "fit", "upr"]])
        with pytest.raises(rg.RegressError, match="confidence"):
            fit.predict(interval="prediction")

    def test_effects_have_the_errors_of_the_delta_method(self, fit):
        matrix, inverse = fit.model_matrix().to_numpy(), fit._fit.link.inverse

        def effect(b):
            return (
                inverse(matrix @ b + 1e-4 * b[1]) - inverse(matrix @ b - 1e-4 * b[1])
            ).mean() / 2e-4

        b, steps = fit.coef.to_numpy(), np.diag(fit.se * 1e-3)
        gradient = np.array([effect(b + step) - effect(b - step) for step in steps]) / (
            2 * steps.diagonal()
        )
        assert_allclose(
            fit.average_effects("x").iloc[0, :2],
            [effect(b), np.sqrt(gradient @ fit.vcov() @ gradient)],
            rtol=1e-5,
        )
        slope = fit.slopes("x", at={"x": 4, "g": "b"}).iloc[0, 0]
        assert slope == pytest.approx(
            fit.predict({"x": [3.999, 4.001], "g": "b"}).diff()[1] / 0.002
        )

    def test_resampling_refits_the_same_model(self, fit):
        drawn = np.random.default_rng(0).integers(300, size=(2, 300))
        assert_allclose(
            fit.bootstrap(n=2, seed=0).replicates.iloc[1],
            fit.update(subset=drawn[1]).coef,
            rtol=1e-5,
        )
        held_out = fit.cross_validate(folds="h")
        assert_allclose(
            held_out.predictions[DATA.h == "lo"],
            fit.update(subset="h == 'hi'").predict(DATA[DATA.h == "lo"]),
            rtol=1e-6,
        )
        assert fit.cross_validate().predictions[7] == pytest.approx(
            fit.without([7]).predict(DATA)[7], rel=1e-5
        )


def test_cross_validation_gives_the_deviance_and_the_error_rate():
    result = rg.glm("won ~ x", DATA, family="binomial").cross_validate(folds=5, seed=0)
    assert result.error_rate == pytest.approx(((result.predictions > 0.5) != DATA.won).mean())
    assert result.mse == pytest.approx(((result.predictions - DATA.won) ** 2).mean())
    assert result.deviance == pytest.approx(
        -2 * np.log(np.abs(1 - DATA.won - result.predictions)).mean()
    )


@pytest.mark.parametrize("family", ["gaussian", "Gamma", "inverse.gaussian"])
def test_the_aic_of_a_step_is_that_of_its_model(family):
    fit = rg.glm("y ~ x + u", DATA, family=family, link="log")
    chosen = rg.step(fit)
    assert_allclose(chosen.steps["AIC"], [fit.aic, chosen.aic], rtol=1e-6)


def test_models_of_other_families_are_not_nested():
    fit = rg.glm("count ~ x", DATA, family="poisson")
    for other in (fit.update(". ~ . + z", link="sqrt"), rg.lm("count ~ x + z", DATA)):
        with pytest.raises(rg.RegressError, match="not nested"):
            rg.anova(fit, other)
    assert "AIC" not in rg.compare(fit, rg.lm("count ~ x", DATA)).table.index


def test_an_equation_shows_the_link():
    assert (
        rg.glm("count ~ 1", {"count": [1, 1]}, family="poisson")
        .equation(digits=2)
        .startswith("log(count) = ")
    )


class TestCheck:
    @staticmethod
    def report(random, family, linear=lambda a, b: a / 2 + b / 2, n=1000, **changes):
        a, b = random.normal(size=(2, n))
        data = pd.DataFrame({"a": a, "b": b})
        y = (
            random.poisson(np.exp(linear(a, b)))
            if family == "poisson"
            else random.binomial(1, special.expit(linear(a, b)))
        )
        return rg.glm("y ~ a + b", data.assign(y=y).assign(**changes), family=family).check()

    @pytest.mark.parametrize("family", ["binomial", "poisson"])
    @pytest.mark.parametrize("n", [100, 1000])
    def test_clean_data_are_seldom_flagged(self, family, n):
        random = np.random.default_rng(0)
        flags = pd.Series(
            [name for _ in range(300) for name in self.report(random, family, n=n).flagged]
        )
        assert flags.value_counts().max() <= 0.05 * 300

    def test_the_evidence_is_farringtons_statistic_and_a_score_test_of_the_link(self):
        fit = rg.glm("count ~ x", DATA, family="poisson", tol=1e-14)
        evidence, mu = fit.check().table["evidence"], fit.fitted
        excess = (((DATA["count"] - mu) ** 2 - (DATA["count"] - mu)) / mu).sum()
        assert f"p = {stats.chi2.sf(excess, fit.df_residual):.2g}" in evidence["Overdispersion"]
        data = DATA.assign(r=fit.working_residuals, mu=mu)
        score = rg.lm("r ~ x + I(log(mu)^2)", data, weights="mu").anova().table["Sum Sq"].iloc[1]
        scale = max(1, (fit.pearson_residuals**2).sum() / fit.df_residual)
        assert f"p = {stats.chi2.sf(score / scale, 1):.2g}" in evidence["Wrong link"]

    @pytest.mark.filterwarnings("ignore:the data are separated")
    @pytest.mark.parametrize(
        ("problem", "family", "options", "cure"),
        [
            ("Separation", "binomial", {"b": lambda d: (d.y * (d.b > 1)) * 1.0}, "drop1"),
            (
                "Overdispersion",
                "poisson",
                {"linear": lambda a, b: a + np.sin(99 * b)},
                "quasipoisson",
            ),
            ("Non-linearity", "binomial", {"linear": lambda a, b: a * a - 1}, "I(a^2)"),
            ("Wrong link", "poisson", {"linear": lambda a, b: 2 * np.log(7 + a + b)}, "sqrt"),
            (
                "Influential rows",
                "poisson",
                {"a": lambda d: d.a.mask(d.index == 3, 30)},
                "without([3])",
            ),
            ("Collinearity", "binomial", {"b": lambda d: d.a + d.b / 9}, "fit.test"),
        ],
    )
    def test_a_planted_problem_is_found(self, problem, family, options, cure):
        found = self.report(np.random.default_rng(0), family, **options).table.loc[problem]
        assert found["flagged"]
        assert cure in found["cure"]
