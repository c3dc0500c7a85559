"""The plot of the groups' effects."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.estimators.mixed.models import DATA

pytest.importorskip("matplotlib")


def test_the_effects_are_in_order_with_their_conditional_intervals():
    fit = rg.lmer("y ~ x + (1 | a)", DATA)
    (axes,), (between, within) = rg.plots.random_effects(fit).axes, fit.variances["vcov"]
    effects = fit.random_effects["a"].iloc[:, 0].sort_values(ascending=False)
    errors = (1 / between + DATA.a.value_counts()[effects.index] / within) ** -0.5
    assert_allclose(axes.lines[-1].get_xdata(), effects)
    assert_allclose(
        np.array(axes.collections[0].get_segments())[:, 1, 0], effects + 1.959964 * errors
    )
    assert [each.get_text() for each in axes.get_yticklabels()] == list(map(str, effects.index))


def test_many_levels_are_ranked_from_one_and_stand_out_from_their_intervals():
    noise, g = np.random.default_rng(0).normal(size=(2, 150)), np.arange(150) // 3
    fit = rg.lmer("y ~ (1 | g)", {"y": noise[0] + noise[1, g], "g": g})
    (axes,) = rg.plots.random_effects(fit).axes
    assert_allclose(axes.lines[-1].get_ydata(), np.arange(1, 51))
    assert axes.collections[0].get_color().min() > 0.7


def test_each_column_of_each_factor_has_a_panel():
    fit = rg.lmer("y ~ x + (x | a) + (1 | item)", DATA)
    assert len(rg.plots.random_effects(fit).axes) == 3
    assert len(rg.plots.random_effects(fit, "item").axes) == 1
    assert len(fit.plot().axes) == 4


def test_the_means_of_a_mixed_model_have_their_own_intervals():
    fit = rg.lmer("y ~ f + (1 | a)", DATA)
    segments = np.array(rg.plots.means(fit, "f").collections[0].get_segments())
    assert_allclose(segments[:, :, 1], fit.means("f")[["lwr", "upr"]])


def test_a_model_without_groups_is_refused():
    with pytest.raises(rg.RegressError, match="no random effects"):
        rg.plots.random_effects(rg.lm("y ~ x", DATA))
