from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

pyplot = pytest.importorskip("matplotlib.pyplot")
to_hex = pytest.importorskip("matplotlib.colors").to_hex


def test_the_means_are_those_of_the_table():
    fit = rg.glm("w ~ g * h + x", mixed(), family="poisson")
    axes, table = rg.plots.means(fit, "g", by="h"), fit.means("g", by="h")
    assert_allclose(np.concatenate([line.get_ydata() for line in axes.lines]), table["Estimate"])
    ends = [segment[:, 1] for each in axes.collections for segment in each.get_segments()]
    assert_allclose(ends, table[["lwr", "upr"]])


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


def test_a_forest_plot_of_ratios_has_a_log_axis_and_reference_rows():
    auto = rg.datasets.load("Auto")
    fits = [rg.lm(f"{log}(mpg) ~ C(origin) + year", auto) for log in ("log", "log2")]
    axes = rg.plots.coefficients(fits, exponentiate=True, labels={"C(origin)": "Origin"})
    first, reference, second, _ = (line for line in axes.lines if line.get_marker() != "None")
    assert axes.get_xscale() == "log"
    assert axes.get_yticklabels()[0].get_text() == "Origin 1 (reference)"
    assert reference.get_xdata().tolist() == [1]
    assert second.get_xdata() == pytest.approx(np.exp(fits[0].coef.to_numpy()[1:]))
    assert (first.get_ydata() < second.get_ydata()).all()


def test_an_event_study_in_a_window_keeps_its_reference():
    fit = rg.lm("mpg ~ i(year, ref = 72)", rg.datasets.load("Auto"))
    axes = rg.plots.coefficients([fit, fit.update(". ~ . + weight")], "i(...)", window=(73, 75))
    assert axes.get_xticks().tolist() == [72, 73, 74, 75]
    assert axes.lines[0].get_ydata() == pytest.approx(fit.coef.to_numpy()[3:6])


def test_a_model_of_smooths_alone_is_sent_to_its_own_plot():
    with pytest.raises(rg.RegressError, match=r"Use fit\.plot\(\)"):
        rg.plots.coefficients(rg.gam("mpg ~ s(weight)", rg.datasets.load("Auto")))
