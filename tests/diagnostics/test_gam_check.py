"""Each problem of an additive model is found when it is planted, and cured by its cure."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.estimators.additive.curves import curves

DATA = curves()


def test_a_sound_model_passes():
    assert rg.gam("y ~ g + unit + s(x) + te(z, u)", DATA).check().flagged == []


@pytest.mark.parametrize(
    ("smooth", "effect"),
    [
        ("s(z)", "sin(40 * z)"),
        ("s(z, by = u, k = 5)", "u * sin(20 * z)"),
        ("te(z, v, k = 3)", "sin(7 * z) * sin(7 * v)"),
    ],
)
def test_a_basis_that_is_too_small_is_found_and_enlarged(smooth, effect):
    random = np.random.default_rng(1)
    data = curves(600).assign(v=random.random(600), e=random.normal(0, 0.5, 600))
    fit = rg.gam(f"I({effect} + e) ~ {smooth}", data)
    found = fit.check().table.loc["Basis too small"]
    assert found["flagged"]
    assert eval(found["cure"]).deviance < 0.8 * fit.deviance


def test_concurvity_is_mgcvs():
    table = rg.gam("y ~ g + s(x) + s(z)", DATA).concurvity()
    assert_allclose(table, [[0.25453, 0.09201], [0.26185, 0.11969]], rtol=1e-3)


def test_a_variable_that_is_a_curve_of_another_is_found():
    data = DATA.eval("v = (z - 0.5) ** 2 + u / 100")
    check = rg.gam("y ~ s(z) + s(v)", data).check()
    assert "s(v)" in check.table.loc["Concurvity", "where"]


def test_overdispersion_is_found():
    assert "Overdispersion" in rg.gam("count ~ s(x)", DATA, family="poisson").check().flagged
