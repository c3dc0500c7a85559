"""The derivatives of every family and link, against finite differences of the deviance."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import regress as rg
from regress.estimators.glm.families import FAMILIES, family_named

EVERY = [
    replace(family_named(name, link), theta=theta)
    for name, kind in FAMILIES.items()
    for link in kind.links
    for theta in ([1.7, np.inf] if name == "negative.binomial" else [None])
]
MEANS = np.random.default_rng(0).uniform(0.1, 0.9, (2, 3, 5))

every_family = pytest.mark.parametrize(
    "family", EVERY, ids=lambda family: f"{family.title}-{family.link.name}"
)


def response(family):
    y = np.array([0, 0.25, 0.5, 1, 3])
    return np.where(family.allows(y, y), y, 0.75)


def difference(function, at, step=1e-6):
    return (function(at + step) - function(at - step)) / (2 * step)


@every_family
def test_the_score_is_minus_half_the_slope_of_the_deviance(family):
    y, eta = response(family), family.link.of(MEANS)
    spread = np.broadcast_to(y, eta.shape)
    slope = difference(lambda at: family.working(spread, at).deviance, eta)
    assert_allclose(family.score(y, eta), slope / -2, rtol=1e-5, atol=1e-8)


@every_family
def test_the_information_is_minus_the_slope_of_the_score(family):
    y, eta = response(family), family.link.of(MEANS)
    slope = difference(lambda at: family.score(y, at), eta)
    assert_allclose(family.information(y, eta), -slope, rtol=1e-5, atol=1e-8)


@every_family
def test_the_information_at_the_mean_is_the_working_weight(family):
    eta = family.link.of(MEANS)
    assert_allclose(family.information(MEANS, eta), family.working(MEANS, eta).root ** 2)


@every_family
def test_the_derivatives_leave_their_arguments_alone(family):
    y, eta = response(family), family.link.of(MEANS.copy())
    y.flags.writeable = eta.flags.writeable = False
    for derivative in (family.score, family.information):
        assert not np.shares_memory(derivative(y, eta), eta)


@pytest.mark.parametrize(("link", "far"), [("logit", 50), ("probit", 12), ("cloglog", 4.5)])
def test_a_failure_that_was_all_but_impossible_keeps_its_derivatives(link, far):
    family, y, eta = family_named("binomial", link), np.zeros(1), np.array([float(far)])
    slope = difference(lambda at: family.working(y, at).deviance, eta)
    assert_allclose(family.score(y, eta), slope / -2, rtol=1e-6)
    bend = difference(lambda at: family.score(y, at), eta)
    assert_allclose(family.information(y, eta), -bend, rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("noise", [1e-6, 1e-8, 1e-10])
def test_a_gamma_with_little_noise_has_the_likelihood_of_a_normal(noise):
    x = np.linspace(1, 2, 30)
    y = x * (1 + noise * np.random.default_rng(0).normal(size=30))
    fit = rg.glm("y ~ log(x)", {"x": x, "y": y}, family="Gamma", link="log")
    spread = fit.fitted * np.sqrt(fit.deviance / 30)
    assert fit.loglik == pytest.approx(stats.norm.logpdf(y, fit.fitted, spread).sum(), abs=1e-3)
