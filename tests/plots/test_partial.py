import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


def test_the_added_variable_slope_is_the_coefficient():
    fit = rg.lm("y ~ x + z + g", mixed(), weights="w")
    x, y = rg.plots.added_variable(fit, "z").lines[0].get_data()
    assert x @ y / (x @ x) == pytest.approx(fit.coef["z"])
    assert 1 / (x @ x) == pytest.approx(fit.vcov().loc["z", "z"] / fit.sigma**2)


def test_every_added_variable_panel_comes_in_one_call():
    figure = rg.plots.added_variable(rg.lm("y ~ x + g | k", mixed()))
    assert [each.get_xlabel() for each in figure.axes] == [
        "x | others",
        "gb | others",
        "gc | others",
    ]


def test_a_terms_panel_has_its_share_and_its_partial_residuals():
    data = mixed()
    fit = rg.lm("y ~ ns(z, 3) + g", data)
    dots, curve = rg.plots.terms(fit, "z").axes[0].lines[:2]
    shares = fit.predict(type="terms")["ns(z, 3)"]
    assert_allclose(dots.get_xydata().T, [data.z, shares + fit.residuals])
    assert_allclose(curve.get_ydata(), shares.set_axis(data.z)[curve.get_xdata()])


def test_the_smooth_of_one_level_is_drawn_among_that_levels_rows():
    auto = rg.datasets.load("Auto")
    fit = rg.gam("mpg ~ factor(origin) + s(weight, by = factor(origin))", auto)
    axes = rg.plots.terms(fit).axes[3]
    (curve,) = [line for line in axes.lines if line.get_linewidth() == 2]
    x, y = curve.get_data()
    assert x.max() == auto.weight[auto.origin == 3].max()
    shares = fit.predict({"weight": x, "origin": [3] * len(x)}, type="terms")
    assert_allclose(y, shares.iloc[:, 3])


def test_the_band_of_a_line_closes_at_the_mean_between_whole_numbers():
    wage = rg.datasets.load("Wage")
    fit = rg.lm("wage ~ year", wage)
    x, y = rg.plots.terms(fit, residuals=False).axes[0].collections[0].get_paths()[0].vertices.T
    gaps = x - wage.year.mean()
    half = fit.confint().loc["year"].diff().iloc[-1] / 2
    assert_allclose(abs(y - fit.coef["year"] * gaps), half * abs(gaps), atol=1e-8)
    assert abs(gaps).min() < 0.02
