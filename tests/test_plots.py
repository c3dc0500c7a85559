import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.plots.smooth import lowess
from tests.simulate import mixed

pyplot = pytest.importorskip("matplotlib.pyplot")

DRAWINGS = {
    "line": lambda data, ax: rg.plots.fitted_line(
        rg.lm("y ~ x * g", data), interval="both", residuals=True, ax=ax
    ),
    "coefficients": lambda data, ax: rg.plots.coefficients(
        rg.lm("y ~ x + g", data), vcov="HC1", ax=ax
    ),
    "added": lambda data, ax: rg.plots.added_variable(rg.lm("y ~ x + g", data), "x", ax=ax),
    "contours": lambda data, ax: rg.plots.rss_contours(rg.lm("y ~ x + z", data), ax=ax),
    "samples": lambda data, ax: rg.plots.sampled_lines(rg.lm("y ~ x", data), seed=0, ax=ax),
    **{
        f"panel {i}": lambda data, ax, i=i: rg.lm("y ~ x", data, weights="k").plot(i, ax=ax).axes[0]
        for i in range(1, 10)
    },
}


@pytest.fixture(autouse=True)
def _headless():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_plot_uses_the_axes_given_and_stays_small(name):
    style, ax = dict(pyplot.rcParams), pyplot.subplots()[1]
    assert DRAWINGS[name](mixed(30_000), ax) is ax
    assert ax.has_data()
    assert sum(len(line.get_xdata()) for line in ax.lines) < 10_000
    assert (dict(pyplot.rcParams), len(pyplot.get_fignums())) == (style, 1)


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


def test_each_group_gets_its_predicted_line(credit):
    fit = rg.lm("balance ~ income * student", credit)
    x, y = rg.plots.fitted_line(fit).lines[-1].get_data()
    assert_allclose(y, fit.predict({"income": x, "student": ["Yes"] * len(x)}))


def test_the_added_variable_slope_is_the_coefficient():
    fit = rg.lm("y ~ x + z + g", mixed(), weights="w")
    x, y = rg.plots.added_variable(fit, "z").lines[0].get_data()
    assert x @ y / (x @ x) == pytest.approx(fit.coef["z"])
    assert 1 / (x @ x) == pytest.approx(fit.vcov().loc["z", "z"] / fit.sigma**2)


def test_the_rss_is_constant_along_a_contour():
    data = mixed()
    fit = rg.lm("y ~ x + z", data)
    for a, b in rg.plots.rss_contours(fit).lines[1].get_xydata()[::90]:
        assert np.var(data.y - a * data.x - b * data.z) * len(data) == pytest.approx(
            fit.rss + 4 * fit.sigma**2
        )


def test_the_plane_and_the_criteria_are_drawn():
    assert rg.plots.plane(rg.lm("y ~ x + z + g", mixed())).get_zlabel() == "y"
    path = rg.subsets("y ~ x + z + u + g + h", mixed())
    assert path.plot("bic").axes[0].lines[0].get_xdata() == path.table.bic.idxmin()


def test_the_smooth_ignores_an_outlier():
    x = np.linspace(0, 1, 100)
    nodes, smooth = lowess(x, 2 * x + 0.01 * np.sin(90 * x) + 50 * (x == x[50]))
    assert_allclose(smooth, 2 * nodes, atol=0.01)


def test_names_are_never_read_as_mathematics():
    data = mixed().rename(columns={"x": r"$\bad$"}).replace({"g": {"a": "_a", "b": "$^$"}})
    fit = rg.lm(r"y ~ `$\\bad$` + g", data.set_axis([rf"$\no{i}$" for i in data.index]))
    ax = rg.plots.fitted_line(fit)
    for figure in (ax.figure, fit.plot(), rg.plots.coefficients(fit).figure):
        figure.savefig(io.BytesIO())  # bad mathematics would raise here
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a", r"\$^\$", "c"]
