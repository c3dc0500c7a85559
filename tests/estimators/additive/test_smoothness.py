"""The choice of smoothness at its limits: lines, perfect fits, few rows and separation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.estimators.glm.passes import Pass
from tests.estimators.additive.curves import curves
from tools.differential_gam import random_case, random_frame

DATA = curves()


def edf(formula, data=DATA, **options):
    return rg.gam(formula, data, **options).summary().smooths["edf"].to_numpy()


@pytest.mark.parametrize("method", ["REML", "ML", "GCV.Cp"])
def test_a_line_has_one_degree_of_freedom(method):
    data = DATA.assign(y=DATA.z + DATA.z.rank() % 2)
    fit, line = rg.gam("y ~ s(z)", data, method=method), rg.lm("y ~ z", data)
    assert fit.edf == pytest.approx(2, abs=1e-9)
    assert_allclose(fit.predict(se_fit=True), line.predict(se_fit=True), rtol=1e-8)


def test_selection_removes_a_smooth_that_does_nothing():
    data = DATA.assign(y=DATA.z.rank() % 2)
    assert edf("y ~ s(z)", data, select=True) == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("response", ["1 + 2 * x", "0 * x + 3", "0 * x"])
def test_a_perfect_line_is_found(response):
    fit = rg.gam(f"I({response}) ~ s(x)", DATA)
    assert fit.edf == pytest.approx(2)
    assert_allclose(fit.residuals, 0, atol=1e-12)


def test_faint_noise_on_a_steep_line_is_smoothed_as_it_would_be_alone():
    assert_allclose(edf("I(1e8 * x + y) ~ s(x)"), edf("y ~ s(x)"), rtol=1e-5)


@pytest.mark.parametrize(("response", "family"), [("y", "gaussian"), ("won", "binomial")])
def test_a_fixed_df_is_met_beside_a_free_smooth(response, family):
    found = edf(f"{response} ~ s(x, df = 4) + s(u, df = 2.5) + s(z)", family=family)
    assert found[:2] == pytest.approx([4, 2.5], abs=1e-5)


def test_more_coefficients_than_rows():
    formula, few = "y ~ s(x) + s(z) + s(u)", DATA[:14]
    fit = rg.gam(formula, few)
    x = fit.model_matrix().to_numpy()
    assert x.shape == (14, 28)
    assert_allclose(fit.vcov() / fit.dispersion @ (x.T @ few.y), fit.coef, atol=1e-9)
    with pytest.raises(rg.DataError, match="pass through all the 14 rows"):
        rg.gam("I(sin(9 * z)) ~ s(z, k = 14)", few, method="GCV.Cp")
    with pytest.raises(rg.DataError, match="that no penalty holds"):
        rg.gam(formula, DATA[:4])


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("I(z > 0.5) ~ s(z)", "binomial", r"separated by 's\(z\)'"),
        ("I(abs(z - 0.5) < 0.2) ~ s(z)", "binomial", "tell the two outcomes apart"),
        ("I(count * (g != 'b')) ~ g + s(z)", "poisson", "separated by 'g'"),
    ],
)
def test_separation_is_named(formula, family, message):
    with pytest.raises(rg.DataError, match=message):
        rg.gam(formula, DATA, family=family)


def test_counts_that_vary_too_little_are_poisson():
    data = DATA.assign(count=np.round(3 + np.sin(2 * DATA.x)))
    fit = rg.gam("count ~ s(x)", data, family="negative.binomial")
    assert fit.theta == np.inf
    assert_allclose(fit.fitted, rg.gam("count ~ s(x)", data, family="poisson").fitted, rtol=1e-4)


def test_the_lower_of_two_valleys_is_found():
    """A faint, quick wave: a line is one local optimum, and the wave a better one."""
    x = np.linspace(0, 1, 400)
    data = {"x": x, "y": 0.8 * np.sin(60 * x) + np.random.default_rng(1).normal(size=400)}
    assert edf("y ~ s(x, k = 40)", data) > 20


def test_least_squares_reads_its_rows_once(monkeypatch):
    passes, run = [], Pass.run
    monkeypatch.setattr(Pass, "run", lambda task, rows: passes.append(1) or run(task, rows))
    rg.gam("y ~ g + s(x) + te(z, u)", DATA).summary().smooths  # noqa: B018
    assert len(passes) == 1


def test_the_lower_of_two_minima_is_found():
    """mgcv's criterion has a local minimum of 49.59, and falls to 47.80 for a line."""
    random = np.random.default_rng(18)
    x = random.random(80)
    data = {"x": x, "y": x + 0.3 * np.sin(21 * x) + random.normal(0, 0.4, 80)}
    assert rg.gam("y ~ s(x, k = 20, bs = 'cr')", data).criterion == pytest.approx(47.80, abs=0.01)


def test_a_rough_valley_that_the_working_model_hides_is_found():
    random = np.random.default_rng(105)
    case, data = [(random_case(random), random_frame(random)) for _ in range(17)][-1]
    fit = rg.gam(case["formula"], data, family="poisson", method="GCV.Cp", select=True)
    assert fit.criterion == pytest.approx(0.958924, abs=1e-5)  # mgcv's
