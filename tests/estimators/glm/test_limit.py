"""Absorbed effects reach the limits that their dummies reach."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import regress as rg
from tests.dense import separated_rows

pytestmark = pytest.mark.filterwarnings("ignore:the data are separated")


def panel(seed, family="binomial", units=40):
    """A two-way panel in which the rows that have `rare` are all at a limit."""
    random, n = np.random.default_rng(seed), 6 * units
    data = pd.DataFrame({"unit": np.arange(n) // 6, "time": np.arange(n) % 6})
    data["x"], data["rare"] = random.normal(size=n), (random.random(n) < 0.05) * 1
    eta = data.x + random.normal(size=units)[data.unit] - 1.5
    if family == "poisson":
        return data.assign(y=random.poisson(np.exp(eta)) * (1 - data.rare))
    return data.assign(y=np.maximum(random.random(n) < special.expit(eta), data.rare) * 1)


@pytest.mark.parametrize("absorbed", ["unit", "unit + time"])
@pytest.mark.parametrize(
    ("family", "link"), [("binomial", "logit"), ("binomial", "probit"), ("poisson", "log")]
)
@pytest.mark.parametrize("seed", range(4))
def test_effects_and_dummies_have_the_same_limit(seed, family, link, absorbed):
    data = panel(seed, family, units=15 if seed else 40)
    fit = rg.glm(f"y ~ x + rare | {absorbed}", data, family=family, link=link)
    kept = data.loc[fit.fitted.index]
    dummies = " + ".join(f"C({each})" for each in absorbed.split(" + "))
    full = rg.glm(f"y ~ {dummies} + x + rare", kept, family=family, link=link)
    sides = np.where(kept.y > 0, float(family == "binomial"), -1)
    expected = separated_rows(full.model_matrix().to_numpy(), sides)
    assert np.isinf(fit.predict(type="link")).tolist() == expected.tolist()
    assert (fit.deviance, fit.df_residual) == pytest.approx((full.deviance, full.df_residual))
    assert_allclose(fit.coef, full.coef[-2:], rtol=1e-4)
    assert_allclose(fit.se, full.se[-2:], rtol=1e-3)
    assert_allclose(fit.confint(), full.confint(["x", "rare"]), rtol=1e-3)
    assert_allclose(fit.drop1().table.Deviance, full.drop1(["x", "rare"]).table.Deviance, rtol=1e-5)


def test_the_slope_is_that_of_the_rows_that_are_left():
    data = panel(1)
    rest = data.query("rare == 0").groupby("unit").filter(lambda unit: unit.y.nunique() == 2)
    fit = rg.glm("y ~ x + rare | unit + time", data, family="binomial")
    right = rg.glm("y ~ x + C(unit) + C(time)", rest, family="binomial")
    assert fit.coef.tolist() == pytest.approx([right.coef["x"], np.inf], rel=1e-5)


def test_effects_that_separate_by_themselves_are_infinite(tmp_path):
    random = np.random.default_rng(1)
    cells = [(a, b) for a in range(6) for b in range(6) if a >= 3 or b < 3] * 4
    data = pd.DataFrame(cells, columns=["a", "b"]).assign(x=random.normal(size=len(cells)))
    data["y"] = random.poisson(np.exp(1 + 0.4 * data.x)) * ~((data.a >= 3) & (data.b < 3))
    with pytest.warns(rg.RegressWarning, match="36 rows .* 'a', 'b' are infinite"):
        rg.glm("y ~ x | a + b", data, family="poisson").save(tmp_path / "fit.json")
    fit = rg.load(tmp_path / "fit.json")
    assert fit.predict({"a": [0, 5], "b": [5, 0], "x": [0, 0]}).tolist() == [np.inf, 0]
    assert np.isneginf(fit.absorbed["a"]).tolist() == [False] * 3 + [True] * 3
    assert np.isposinf(fit.absorbed["b"]).tolist() == [False] * 3 + [True] * 3


def test_a_slope_that_separates_within_each_of_many_levels():
    data = panel(0, units=2000).assign(y=lambda d: d.x > d.unit % 7 / 7)
    fit = rg.glm("y ~ x | unit + time", data, family="binomial")
    assert (fit.coef["x"], fit.deviance) == (np.inf, 0)


def test_a_short_panel_warns_of_its_bias():
    data = panel(0)
    with pytest.warns(rg.RegressWarning, match="6.0 trials for each absorbed effect"):
        rg.glm("y ~ x | unit", data, family="binomial")


@pytest.mark.filterwarnings("error:the panel is short")
def test_many_trials_or_counts_do_not_warn():
    data = panel(0).assign(half=lambda d: d.unit % 2)
    assert rg.glm("y ~ x | half", data, family="binomial").nobs == 240
    assert rg.glm("cbind(y + 20, 30 - y) ~ x | unit", data, family="binomial").nobs == 240
    assert rg.glm("I(y + 1) ~ x | unit", data, family="poisson").nobs == 240


def test_an_identifier_is_refused():
    data = panel(0, units=400).assign(name=lambda d: "p" + d.index.astype(str))
    with pytest.raises(rg.DataError, match=r"2,399 are of name.*absorb"):
        rg.glm("y ~ x + name", data, family="binomial")


def test_thin_margins_among_many_columns():
    found = 0
    for seed in range(25):
        random = np.random.default_rng(seed)
        data = pd.DataFrame(random.normal(size=(60, 2)), columns=["x", "z"])
        data["y"] = random.logistic(2 * data.x) > 0
        fit = rg.glm("y ~ ns(x, df = 3) * ns(z, df = 4)", data, family="binomial")
        expected = separated_rows(fit.model_matrix().to_numpy(), np.where(data.y, 1.0, -1))
        assert np.isinf(fit.predict(type="link")).tolist() == expected.tolist()
        found += expected.any()
    assert found > 10


def test_the_difference_of_two_levels_without_events_is_unknown():
    data = {"g": list("aabbcc"), "y": [0, 0, 0, 0, 3, 4]}
    assert_allclose(rg.glm("y ~ g", data, family="poisson").coef, [-np.inf, np.nan, np.inf])


@pytest.mark.filterwarnings("ignore:the identity link")
def test_no_fitted_mean_is_beyond_the_edge():
    data = {"x": range(8), "y": [0, 0, 0, 0, 1, 3, 6, 12]}
    assert rg.glm("y ~ x", data, family="poisson", link="identity").fitted.min() >= 0
