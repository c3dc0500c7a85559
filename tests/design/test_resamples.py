"""A resample gives what a new fit to its rows would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg


@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        (rg.lm, "y ~ sunab(g, t) | id + t", {}),
        (rg.lm, "y ~ sunab(g, t) | id + t", {"weights": "w"}),
        (rg.lm, "y ~ sunab(g, t) | id[x] + t", {}),
        (rg.ivreg, "y ~ sunab(g, t) | id + t | x ~ w", {}),
        (rg.glm, "cbind(n, 30 - n) ~ sunab(g, t) + C(id %% 3) + C(t)", {"family": "binomial"}),
    ],
)
def test_the_cells_of_sunab_are_averaged_by_their_sizes_in_the_resample(model, formula, options):
    random = np.random.default_rng(3)
    d = pd.DataFrame({"id": np.repeat(range(30), 6), "t": np.tile(range(6), 30)})
    d["g"], d["w"] = np.array([2, 4, np.nan])[d.id % 3], random.uniform(0.5, 2, len(d))
    d["x"], d["n"] = random.normal(3 * d.w), random.poisson(8, len(d))
    d["y"] = random.normal(d.x + (1 + d.t - d.g).clip(lower=0).fillna(0))

    def gap(fit):
        again = model(formula, d.loc[fit.fitted.index].reset_index(), **options)
        own, refit = (each.treatment_effects().iloc[0, 0] for each in (fit, again))
        return own - refit

    fit = model(formula, d, vcov=rg.cluster("id"), **options)
    assert_allclose(fit.bootstrap(n=3, seed=1, statistic=gap).replicates, 0, atol=1e-6)
