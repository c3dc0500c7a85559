"""Means, comparisons and effects, against tables of the data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed, outcomes, staggered


def test_pairs_of_a_logistic_model_are_the_odds_ratios_of_its_table():
    data = outcomes()
    won, lost = (pd.crosstab(data.g, data.won)[each].to_numpy() for each in (1, 0))
    odds, variances = won / lost, 1 / won + 1 / lost
    later, earlier = [1, 2, 2], [0, 0, 1]
    ratios = odds[later] / odds[earlier]
    found = rg.glm("won ~ g", data, family="binomial").pairwise("g", exponentiate=True)
    assert_allclose(found["ratio"], ratios, 1e-6)
    assert_allclose(found["se"], ratios * np.sqrt(variances[later] + variances[earlier]), 1e-4)


def test_trends_have_the_weights_of_emmeans():
    weights = [
        [-5, -3, -1, 1, 3, 5],
        [5, -1, -4, -4, -1, 5],
        [-5, 7, 4, -4, -7, 5],
        [1, -3, 2, 2, -3, 1],
        [-1, 5, -10, 10, -5, 1],
    ]
    data = mixed().query("k < 6")
    found = rg.lm("y ~ C(k)", data).contrasts("k", "poly")
    assert_allclose(found["Estimate"], weights @ data.groupby("k").y.mean().to_numpy())


def test_a_saturated_model_has_no_comparisons():
    fit = rg.lm("y ~ g", {"g": list("abc"), "y": [1, 4, 2]})
    with pytest.raises(rg.RegressError, match="needs residual degrees of freedom"):
        fit.pairwise("g")


def test_a_group_without_weight_is_left_out():
    data = outcomes()
    fit = rg.glm("won ~ x + g", data, family="binomial")
    found = fit.average_effects("x", by="g", weights=1.0 * (data.g != "b"))
    assert_allclose(found, fit.average_effects("x", by="g").drop("b"))


def test_a_factor_that_only_labels_a_column_goes_by_its_name():
    fit = rg.lm("y ~ x * C(k)", mixed())
    assert_allclose(*(fit.average_effects("x", by=name) for name in ("C(k)", "k")))


def test_an_inner_factor_with_labels_of_its_own_is_shown_alone():
    data = mixed().assign(inner=lambda d: d.g + d.h.astype(str))
    found, means = rg.lm("y ~ g / inner", data).means("inner"), data.groupby("inner").y.mean()
    assert found.index.tolist() == means.index.tolist()
    assert_allclose(found["Estimate"], means)


def test_a_grid_refuses_a_lag():
    fit = rg.lm("y ~ C(treated) + lag(x, by = id, time = t)", staggered())
    with pytest.raises(rg.RegressError, match="a grid of typical values cannot follow lag"):
        fit.means("treated")


def test_a_factor_under_two_switches_needs_their_values():
    fit = rg.lm("y ~ i(g, h == 'hi') + i(g, won)", outcomes())
    with pytest.raises(rg.RegressError, match="g matters only where"):
        fit.means("g")


def test_the_notes_say_what_was_averaged():
    data = outcomes()
    assert "equally over the absorbed levels of k" in str(rg.lm("y ~ g | k", data).means("g"))
    weighted = rg.lm("y ~ x", data, weights="w")
    assert "over the 300 rows, without their weights" in str(weighted.average_effects())
    assert "over the 300 rows, weighted by u" in str(weighted.average_effects(weights="u"))
    study = rg.lm("y ~ i(rel, treated, ref = -1)", staggered())
    assert "only the rows where treated holds" in str(study.average_effects("rel"))
