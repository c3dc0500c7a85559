"""Predictions of a mixed model, against Henderson's equations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import regress as rg
from tests.estimators.mixed.models import DATA, STRUCTURES, Dense

FIT = rg.lmer("y ~ f + (x | a)", DATA)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_means_errors_and_leverages(structure):
    fit = rg.lmer(f"y ~ x + f + {structure}", DATA, weights="w")
    dense, best = Dense("~ x + f", structure, weights="w"), fit.variances["vcov"].to_numpy()
    means, variances = dense.predictions(best)
    assert_allclose(fit.predict(DATA, se_fit=True), np.transpose([means, variances**0.5]), 1e-6)
    assert_allclose(fit.residuals, DATA.y - means, atol=1e-8)
    assert_allclose(fit.hatvalues(), variances * DATA.w / best[-1], rtol=1e-6)
    assert_allclose(fit.predict(random=False), dense.x @ fit.coef)


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_an_interval_has_the_df_of_its_whole_variance(interval):
    dense, best = Dense("~ f", "(x | a)"), FIT.variances["vcov"].to_numpy()

    def variance(at):
        return dense.predictions(at)[1][:9] + at[-1] * (interval == "prediction")

    margins = stats.t.ppf(0.975, dense.df(variance, best, True)) * variance(best) ** 0.5
    found = FIT.predict(DATA[:9], interval=interval)
    assert_allclose(found["upr"] - found["fit"], margins, rtol=1e-5)


def test_a_new_response_in_a_new_group_has_the_variance_of_the_groups_too():
    dense, best = Dense("~ f", "(x | a)"), FIT.variances["vcov"].to_numpy()

    def variance(at):
        own = dense.x @ dense.solve(at)[2] @ dense.x.T + dense.z @ dense.prior(at) @ dense.z.T
        return own.diagonal()[:9] + at[-1]

    margins = stats.t.ppf(0.975, dense.df(variance, best, True)) * variance(best) ** 0.5
    for found in (
        FIT.predict(DATA[:9].assign(a=99), interval="prediction", unseen="population"),
        FIT.predict(DATA[:9].drop(columns="a"), interval="prediction", random=False),
    ):
        assert_allclose(found["upr"] - found["fit"], margins, rtol=1e-5)


def test_the_effects_are_those_of_the_columns_as_written():
    effects = FIT.random_effects["a"].loc[DATA.a].to_numpy()
    assert_allclose(FIT.fitted - FIT.predict(random=False), effects[:, 0] + effects[:, 1] * DATA.x)


def test_the_population_needs_neither_groups_nor_their_slopes():
    found = FIT.predict({"f": ["u"]}, random=False, interval="confidence")
    assert_allclose(found.iloc[0], [FIT.coef.iloc[0], *FIT.confint().iloc[0]])
    with pytest.raises(rg.DataError, match="random=False"):
        FIT.predict({"f": ["u"], "x": [0]})


def test_a_new_class_in_a_known_school_keeps_the_school():
    fit, new = rg.lmer("y ~ 1 + (1 | a/b)", DATA), {"a": [2, 2, 99], "b": [1, 7, 1]}
    school, cell = (
        fit.random_effects["a"].loc[2].item(),
        fit.random_effects["b:a"].loc["1:2"].item(),
    )
    expected = fit.coef.item() + np.array([school + cell, school, 0])
    assert_allclose(fit.predict(new, unseen="population"), expected)
    assert fit.predict(new, unseen="nan").isna().tolist() == [False, True, True]
    with pytest.raises(rg.DataError, match=r"new level '1:99', '7:2'.*population"):
        fit.predict(new)


def test_average_effects_are_those_of_the_population():
    fit = rg.lmer("y ~ f * x + (f | a)", DATA)
    expected = fit.coef[["fv", "fw"]] + DATA.x.mean() * fit.coef[["fv:x", "fw:x"]].to_numpy()
    assert_allclose(fit.average_effects("f")["Estimate"], expected)


def test_a_studentized_residual_is_the_t_of_a_dummy_for_its_row():
    dense, best = Dense("~ f", "(x | a)"), FIT.variances["vcov"].to_numpy()
    dense.x = np.column_stack([dense.x, DATA.index == 5])
    inverse, beta, covariance = dense.solve(best)
    left = dense.y - dense.x @ beta
    scale = left @ inverse @ left / (len(DATA) - len(beta))
    assert FIT.rstudent()[5] == pytest.approx(beta[-1] / (scale * covariance[-1, -1]) ** 0.5)


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_levels_that_are_times_keep_their_zone(zone, tmp_path):
    days = pd.date_range("2020-01-01", periods=DATA.a.max() + 1, tz=zone, unit="ns")
    data = DATA.assign(day=days[DATA.a], half=DATA.index % 2)
    (fit := rg.lmer("y ~ x + (1 | day) + (1 | day:half)", data)).save(tmp_path / "fit.json")
    for effects in fit.random_effects, rg.load(tmp_path / "fit.json").random_effects:
        assert list(effects["day"].index) == list(days)
        assert str(effects["day"].index.tz) == str(zone)
        assert effects["day:half"].index[0] == "2020-01-01:0"
    assert str(rg.lm("y ~ x | day", data).absorbed["day"].index[0]) == str(days[0])
