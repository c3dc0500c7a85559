import io
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import regress as rg
from regress.plots.smooth import lowess
from tests.simulate import mixed

pyplot = pytest.importorskip("matplotlib.pyplot")
to_hex = pytest.importorskip("matplotlib.colors").to_hex

DRAWINGS = {
    "line": lambda data, ax: rg.plots.fitted_line(
        rg.lm("y ~ x * g", data), interval="both", residuals=True, ax=ax
    ),
    "coefficients": lambda data, ax: rg.plots.coefficients(
        rg.lm("y ~ x + g", data), vcov="HC1", ax=ax
    ),
    "added": lambda data, ax: rg.plots.added_variable(rg.lm("y ~ x + g", data), "x", ax=ax),
    "means": lambda data, ax: rg.plots.means(rg.lm("y ~ g * h + x", data), "g", by="h", ax=ax),
    "terms": lambda data, ax: rg.plots.terms(rg.lm("y ~ ns(x, 3)", data), ax=ax).axes[0],
    "boxcox": lambda data, ax: rg.lm("z ~ x", data).boxcox().plot(ax=ax),
    "path": lambda data, ax: rg.lasso("y ~ x + z", data).plot(ax=ax),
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


def test_every_added_variable_panel_comes_in_one_call():
    figure = rg.plots.added_variable(rg.lm("y ~ x + g | k", mixed()))
    assert [each.get_xlabel() for each in figure.axes] == [
        "x | others",
        "gb | others",
        "gc | others",
    ]


def test_the_means_are_those_of_the_table():
    fit = rg.glm("w ~ g * h + x", mixed(), family="poisson")
    axes, table = rg.plots.means(fit, "g", by="h"), fit.means("g", by="h")
    assert_allclose(np.concatenate([line.get_ydata() for line in axes.lines]), table["Estimate"])
    ends = [segment[:, 1] for each in axes.collections for segment in each.get_segments()]
    assert_allclose(ends, table[["lwr", "upr"]])


def test_a_terms_panel_has_its_share_and_its_partial_residuals():
    data = mixed()
    fit = rg.lm("y ~ ns(z, 3) + g", data)
    dots, curve = rg.plots.terms(fit, "z").axes[0].lines[:2]
    shares = fit.predict(type="terms")["ns(z, 3)"]
    assert_allclose(dots.get_xydata().T, [data.z, shares + fit.residuals])
    assert_allclose(curve.get_ydata(), shares.set_axis(data.z)[curve.get_xdata()])


def test_a_glms_curve_is_on_the_responses_scale():
    fit = rg.glm("I(y > 6) ~ x", mixed(), family="binomial")
    (curve,) = [line for line in rg.plots.fitted_line(fit).lines if line.get_linestyle() == "-"]
    assert_allclose(curve.get_ydata(), fit.predict({"x": curve.get_xdata()}))


def test_constant_leverage_gives_way_to_the_cells():
    (axes,) = rg.lm("y ~ g * h", mixed().groupby(["g", "h"], observed=True).head(9)).plot(5).axes
    assert axes.get_xticklabels()[0].get_text() == "a:lo"


def test_groups_of_any_size_have_points_of_one_size():
    data = mixed(2000).assign(g=lambda d: np.where(d.index < 30, "few", "many"))
    lines = rg.plots.fitted_line(rg.lm("y ~ x + g", data)).lines
    first, second = (line.get_markersize() for line in lines if line.get_marker() == "o")
    assert first == second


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


def test_a_grouping_may_be_a_number():
    fit = rg.lm("y ~ x + C(w)", mixed())
    lines = rg.plots.fitted_line(fit, by="w").lines
    curves = [line for line in lines if line.get_linestyle() == "-"]
    for w, curve in zip((1, 2, 3), curves, strict=True):
        assert_allclose(curve.get_ydata(), fit.predict({"x": curve.get_xdata(), "w": w}))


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


def test_the_smooth_is_that_of_r():
    x = np.arange(12.0)
    assert_allclose(
        lowess(x, np.sin(x) + 4 * (x == 5))[1][[0, 5, 11]],
        [0.5907840803, -0.0048852661, -0.7446980107],
        rtol=1e-6,
    )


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


def levels(count, stem="level"):
    names = [f"{stem}{i:03}" for i in range(count)]
    return names, {"g": names * 3, "y": np.random.default_rng(0).normal(size=3 * count)}


OF_LEVELS = {
    "means": lambda fit, ax=None: rg.plots.means(fit, "g", ax=ax).xaxis,
    "terms": lambda fit, ax=None: rg.plots.terms(fit, ax=ax).axes[0].xaxis,
    "coefficients": lambda fit, ax=None: rg.plots.coefficients(fit, ax=ax).yaxis,
}


@pytest.mark.parametrize("drawing", OF_LEVELS)
@pytest.mark.parametrize(("count", "stem"), [(40, "level"), (130, "l"), (5, "a long name, " * 10)])
def test_every_estimate_has_a_whole_label_that_is_clear_of_the_others(drawing, count, stem):
    names, data = levels(count, stem)
    axis = OF_LEVELS[drawing](rg.lm("y ~ 0 + g", data))
    axis.figure.canvas.draw()
    labels = axis.get_ticklabels()
    assert [label.get_text().removeprefix("g") for label in labels] == names
    boxes = [label.get_window_extent() for label in labels]
    assert not any(box.overlaps(after) for box, after in pairwise(boxes))
    assert all(axis.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("drawing", OF_LEVELS)
def test_a_users_figure_keeps_its_size_and_still_names_every_estimate(drawing):
    figure, axes = pyplot.subplots(figsize=(5, 4))
    axis = OF_LEVELS[drawing](rg.lm("y ~ 0 + g", levels(60)[1]), axes)
    assert (len(axis.get_ticklabels()), figure.get_size_inches().tolist()) == (60, [5, 4])


def test_more_estimates_than_can_be_named_are_refused():
    fit = rg.lm("y ~ 0 + g", levels(1001)[1])
    for draw in OF_LEVELS.values():
        with pytest.raises(rg.RegressError, match="1,000 estimates, not 1,001"):
            draw(fit)


def test_an_event_study_names_each_period_and_no_two_lines_look_alike():
    data = mixed().assign(t=lambda d: d.index % 15 - 7)
    axes = rg.plots.coefficients(rg.lm("y ~ i(t, ref = -1)", data), "i(t, ref = -1)")
    assert [label.get_text() for label in axes.get_xticklabels()] == [*map(str, range(-7, 8))]
    lines = rg.plots.means(rg.lm("y ~ g + C(t)", data), "g", by="t").get_legend().get_lines()
    assert len({(to_hex(line.get_color()), line.get_linestyle()) for line in lines}) == 15
