import numpy as np
import pytest
from scipy import stats

import regress as rg
from tests.simulate import outcomes

DATA = outcomes().eval("y = y + 1")  # positive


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
