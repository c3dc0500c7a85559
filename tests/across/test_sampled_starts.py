"""Starts from a sample, which small data reach only with their thresholds lowered."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.estimators.additive import smoothness
from regress.estimators.glm import iteration
from tests.across.awkward import random_model
from tests.across.thresholds import lowered
from tests.estimators.additive.curves import curves


@pytest.fixture
def sampled(monkeypatch):
    """Return what lowers the threshold, and then lists which samples gave a start."""
    found, usual = [], iteration._from_a_sample

    def lower():
        for module in iteration, smoothness:
            monkeypatch.setattr(module, "LARGE", 0)
        monkeypatch.setattr(iteration, "_ROWS_PER_COLUMN", 20)
        monkeypatch.setattr(iteration, "_from_a_sample", recorded)
        return found

    def recorded(objective, control):
        found.append((optimum := usual(objective, control)) is not None)
        if optimum:  # it is a fit of all the rows
            assert optimum.loss == pytest.approx(objective.at(optimum.point).loss, rel=1e-3)
        return optimum

    return lower


@pytest.mark.parametrize(
    ("formula", "family", "options", "starts"),
    [
        ("won ~ s(x) + s(z) + g", "binomial", {}, True),
        ("won ~ te(x, z, k = 4)", "binomial", {"link": "probit", "select": True}, True),
        ("count ~ s(x) + offset(u / 4)", "poisson", {"weights": "zeroed"}, True),
        ("count ~ s(z) + s(unit, bs = 're')", "negative.binomial", {}, True),
        ("size ~ s(x) + u", "Gamma", {"link": "log", "method": "GCV.Cp"}, True),
        ("won ~ s(x) + rare", "binomial", {}, False),  # the sample lacks a level
        ("count ~ s(x) + u + I(2 * u)", "poisson", {}, False),
    ],
)
def test_a_gam_from_a_sample_is_the_same_gam(formula, family, options, starts, sampled):
    data = curves(3000).assign(rare=lambda d: d.index < 2, zeroed=lambda d: d.w - 1)
    data.loc[:1, "won"] = [0, 1]
    expected, found = rg.gam(formula, data, family=family, **options), sampled()
    fit = rg.gam(formula, data, family=family, **options)
    assert found[0] == starts
    ours, theirs = (each.predict(type="link", se_fit=True) for each in (fit, expected))
    assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)
    assert fit.criterion == pytest.approx(expected.criterion, rel=1e-8)


@pytest.mark.parametrize("rows", [2, 300])
def test_a_sample_hides_no_separation_from_a_gam(rows, sampled):
    data = curves(3000).assign(ruled=lambda d: d.index < rows).eval("won = won * ~ruled")
    sampled()
    with pytest.raises(rg.DataError, match="separated by 'ruled'"):
        rg.gam("won ~ s(x) + ruled", data, family="binomial")


def test_a_sample_may_lead_firths_method_to_where_it_has_no_loss():
    data = random_model(np.random.default_rng(652), "Firth", False).data
    formula = "won ~ C(f) + C(t) + g * z + offset(log(e))"
    expected = rg.glm(formula, data, family="binomial", firth=True, weights="w")
    with lowered(["a start from a sample", "cross-products"]):
        assert_allclose(expected.update().coef, expected.coef, atol=1e-4)
