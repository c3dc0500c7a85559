"""Estimates that do not exist are infinite, all else is its limit, and there is no false alarm."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.across.awkward import random_model
from tests.dense import separated_rows
from tests.simulate import outcomes

pytestmark = pytest.mark.filterwarnings("ignore:the data are separated")

TREATED = {"treated": np.repeat([0, 1], [8, 4]), "y": [0, 1, 0, 0, 1, 0, 1, 0, 1, 1, 1, 1]}


def test_quasi_separation():
    with pytest.warns(rg.RegressWarning, match="4 rows can be fitted perfectly.*'treated'"):
        fit = rg.glm("y ~ treated", TREATED, family="binomial")
    assert_allclose(
        fit.summary().coefficients.iloc[:, :2], [[-0.51082562, 0.73029674], [np.inf, np.nan]]
    )
    assert_allclose(fit.confint("treated"), [[0.6406453, np.inf]], rtol=1e-3)
    assert fit.drop1().table.loc["treated", "Pr(>Chi)"] == pytest.approx(0.016815, rel=1e-4)
    assert_allclose(fit.predict({"treated": [0, 1, -1]}), [0.375, 1, 0])
    assert fit.average_effects()["Estimate"].item() == pytest.approx(0.625)
    assert fit.means("treated", at={"treated": [-1, 1]})["Estimate"].tolist() == [0, 1]
    assert "Inf" in str(fit.summary())
    with pytest.raises(rg.RegressError, match="likelihood-ratio"):
        fit.test("treated")


@pytest.mark.parametrize("level", "ac")
@pytest.mark.parametrize(
    ("response", "family"),
    [
        ("won", "binomial"),
        ("count", "poisson"),
        ("count", "quasipoisson"),
        ("count", "negative.binomial"),
    ],
)
def test_the_rest_is_the_fit_of_the_other_rows(response, family, level):
    data = outcomes().assign(**{response: lambda d: d[response] * (d.g != level)})
    fit = rg.glm(f"{response} ~ x + I(2 * x) + g", data, family=family)
    rest = fit.update(subset=f"g != '{level}'", tol=1e-12)
    signs = {"a": [-1, 0, 0, 1, 1], "c": [0, 0, 0, 0, -1]}[level]
    assert np.where(np.isinf(fit.coef), np.sign(fit.coef), 0).tolist() == signs
    assert (fit.rank, fit.df_residual, fit.deviance) == (4, 296, pytest.approx(rest.deviance))
    assert_allclose(fit.fitted, rest.fitted.reindex(data.index, fill_value=0), rtol=1e-6)
    assert_allclose(fit.vcov("HC0").loc["x", "x"], rest.vcov("HC0").loc["x", "x"], rtol=1e-4)
    if family != "quasipoisson":
        assert_allclose(fit.confint("x"), rest.confint("x"), rtol=1e-5)
        assert fit.loglik == pytest.approx(rest.loglik)
        assert_allclose(
            fit.pairwise("g", adjust="none").loc[rest.pairwise("g").index],
            rest.pairwise("g"),
            rtol=1e-4,
        )


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-9, 0), (1, 1e6)])
def test_complete_separation(link, unit, origin, tmp_path):
    data = outcomes().assign(won=lambda d: (d.x > 5) * 1).eval(f"x = x * {unit} + {origin}")
    fit = rg.glm("won ~ x + z", data, family="binomial", link=link)
    assert fit.coef[:2].tolist() == [-np.inf, np.inf]
    assert (fit.deviance, fit.aic) == (0, pytest.approx(6))
    fit.save(tmp_path / "model.json")
    assert rg.load(tmp_path / "model.json").predict(data).tolist() == data.won.tolist()
    assert fit.anova().table["Deviance"].iloc[1] == pytest.approx(fit.null_deviance, rel=1e-6)


def test_the_interval_of_a_slope_that_separates_all():
    fit = rg.glm("y ~ x", {"x": [-2, -1, 1, 2], "y": [0, 0, 1, 1]}, family="binomial")
    low, high = fit.confint("x").iloc[0]
    assert 4 * np.log1p(np.exp([-low, -2 * low])).sum() == pytest.approx(3.841459, rel=1e-4)
    assert high == np.inf
    assert fit.confint("(Intercept)").iloc[0].tolist() == [-np.inf, np.inf]


@pytest.mark.parametrize("overlap", [1e-1, 1e-3, 1e-5])
def test_a_finite_estimate_however_large_is_left_alone(overlap):
    x = np.append(np.linspace(-5, 5, 40), [overlap, -overlap])
    fit = rg.glm("y ~ x", {"x": x, "y": np.append(x[:40] > 0, [False, True])}, family="binomial")
    assert np.isfinite(fit.coef).all()
    assert abs(fit.response_residuals @ x) < 1e-3 * overlap


def test_a_response_that_never_varies():
    fit = rg.glm("I(0 * x) ~ 1", outcomes(), family="poisson")
    assert (fit.coef.item(), fit.deviance, fit.null_deviance) == (-np.inf, 0, 0)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_rows_are_those_that_a_linear_program_finds(family):
    random, found = np.random.default_rng(0), 0
    for _ in range(200):
        n = random.integers(8, 40)
        data = pd.DataFrame(random.integers(0, 3, (n, 4)), columns=list("abcd"))
        data["y"] = random.random(n) < (data.a + data.b) / 6
        fit = rg.glm("y ~ a * b + C(c) + d", data, family=family)
        sides = np.where(data.y, 1.0 if family == "binomial" else 0.0, -1.0)
        expected = separated_rows(fit.model_matrix().to_numpy(), sides)
        assert np.isinf(fit.predict(type="link")).tolist() == expected.tolist()
        found += expected.any()
    assert 40 < found < 190


def test_many_rows_and_many_separated_levels():
    data = outcomes(30_000).assign(
        store=lambda d: d.index % 300, won=lambda d: d.won * (d.store % 10 != 9)
    )
    fit = rg.glm("won ~ x + C(store)", data, family="binomial")
    assert np.isinf(fit.coef).sum() == 30
    assert np.isinf(
        rg.glm("I(x + z > 10) ~ x + z + u", data, family="binomial").predict(type="link")
    ).all()


@pytest.mark.filterwarnings("ignore::regress.RegressWarning")
def test_a_step_that_overflows_with_absorbed_effects_ends_in_the_limit():
    model = random_model(np.random.default_rng(31191), "probit", False)
    assert model.absorbs
    assert (model.fit().coef == np.inf).all()
