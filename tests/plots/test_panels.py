import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

import regress as rg
from tests.simulate import mixed


def test_the_default_is_the_four_panels_of_r_with_extreme_rows_named(auto):
    fit = rg.lm("mpg ~ horsepower", auto.set_index("name"))
    axes = fit.plot().axes
    assert [ax.get_title() for ax in axes] == [
        "Residuals vs Fitted",
        "Q-Q Residuals",
        "Scale-Location",
        "Residuals vs Leverage",
    ]
    assert {text.get_text() for text in axes[0].texts} == set(fit.residuals.abs().nlargest(3).index)
    leverage, residual = next(
        line for line in axes[3].lines if line.get_linestyle() == "--"
    ).get_data()
    assert_allclose(residual**2 * leverage / (1 - leverage) / fit.rank, 0.5)


def test_constant_leverage_gives_way_to_the_cells():
    (axes,) = rg.lm("y ~ g * h", mixed().groupby(["g", "h"], observed=True).head(9)).plot(5).axes
    assert axes.get_xticklabels()[0].get_text() == "a:lo"


def test_each_panel_shows_the_measures_that_it_names():
    fit = rg.lm("y ~ x + g", mixed(50))
    hat, cooks, standardized = fit.hatvalues(), fit.cooks_distance(), fit.rstandard()
    order = np.argsort(standardized.to_numpy())
    panels = {
        2: (stats.norm.ppf((np.arange(50) + 0.5) / 50), standardized.iloc[order]),
        1: (fit.fitted, fit.residuals),
        3: (fit.fitted, standardized.abs() ** 0.5),
        5: (hat, standardized),
        6: (hat / (1 - hat), cooks),
    }
    for number, expected in panels.items():
        dots = next(line for line in fit.plot(number).axes[0].lines if line.get_marker() == "o")
        assert_allclose(dots.get_data(), expected)
