"""Covariances for panels: their limits, and their degrees of freedom."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import panel, staggered


def test_lags_may_reach_across_the_panel_and_no_further():
    data = staggered()
    fit = rg.lm("y ~ x", data)
    x, apart = fit.model_matrix().to_numpy(), np.abs(data.t.to_numpy()[:, None] - data.t.to_numpy())
    shares = np.linalg.pinv(x) * fit.residuals.to_numpy()
    expected = shares @ (1 - apart / 8) @ shares.T * 8 / 7 * 239 / 238
    assert_allclose(fit.vcov(rg.driscoll_kraay(7, time="t")), expected)
    with pytest.raises(rg.RegressError, match="at most 7"):
        fit.vcov(rg.driscoll_kraay(8, time="t"))


def test_the_bootstrap_refuses_a_panels_covariance():
    fit = rg.lm("y ~ x", staggered(), vcov=rg.newey_west(2, by="id", time="t"))
    with pytest.raises(rg.RegressError, match="does not draw runs of time in a panel"):
        fit.bootstrap(n=5)


@pytest.mark.filterwarnings("ignore:some standard errors")
def test_the_df_of_clusters_allow_for_age_period_and_cohort():
    """No two of the three are disconnected, yet their rank is one short."""
    data = panel("cohorts").eval("age = unit % 5")
    whole, part = (
        rg.lm(formula, data, vcov=rg.cluster("age", "year", "firm"))
        for formula in ("y ~ x | age + year + firm + g", "y ~ x + g | age + year + firm")
    )
    assert whole.se["x"] == pytest.approx(part.se["x"])
