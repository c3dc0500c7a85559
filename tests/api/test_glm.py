"""Generalized linear models. R's answers on the bundled data are in reference/."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import regress as rg
from tests.simulate import outcomes

DATA = outcomes().eval("y = y + 1")  # positive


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

    def test_effects_have_the_errors_of_the_delta_method(self, fit, family):
        matrix, inverse = fit.model_matrix().to_numpy(), fit._fit.link.inverse
        trials = DATA.w if family == "binomial" else None

        def effect(b):
            rise = inverse(matrix @ b + 1e-4 * b[1]) - inverse(matrix @ b - 1e-4 * b[1])
            return np.average(rise, weights=trials) / 2e-4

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
