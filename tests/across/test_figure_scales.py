"""Each figure says its scale, and keeps its numbers apart."""

from itertools import pairwise

import numpy as np
import pytest

import regress as rg
from tests.simulate import mixed

pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture
def data():
    data = mixed(300)
    ill = (data.y > data.y.median()).astype(int).sample(frac=1, random_state=0).to_numpy()
    pyplot.switch_backend("agg")
    yield data.assign(ill=ill, said=np.where(ill, "yes", "no"), lot=4000 * data.z.rank() / 90)
    pyplot.close("all")


@pytest.mark.parametrize(
    ("response", "family", "scale"),
    [
        ("log(z)", "gaussian", "log(z)"),
        ("ill", "binomial", "log odds of ill"),
        ("said", "binomial", "log odds of said = yes"),
        ("cbind(ill, 3 - ill)", "binomial", "log odds of ill"),
        ("ill", "poisson", "log mean of ill"),
    ],
)
def test_terms_and_smooths_name_the_scale_of_the_link(data, response, family, scale):
    (ax,) = rg.plots.terms(rg.glm(f"{response} ~ ns(x, 2)", data, family=family), level=0.9).axes
    assert ax.get_ylabel() == f"Effect on {scale}"
    assert ax.get_title("right") == "ns(x, 2), centred, with 90% band"
    (ax,) = rg.gam(f"{response} ~ s(x)", data, family=family).plot().axes
    assert ax.get_title("right") == f"Effect on {scale}, with 95% band"


def test_a_curve_names_its_chance_and_its_band(data):
    logistic = rg.glm("ill ~ x + g", data, family="binomial")
    ax = rg.plots.fitted_line(logistic, interval="confidence", level=0.9)
    assert ax.get_ylabel() == "Chance of ill"
    assert ax.get_title("left") == "Shaded: 90% confidence intervals."
    assert rg.plots.means(logistic, "g").get_ylabel().startswith("Chance of ill")
    assert rg.plots.fitted_line(logistic, rg.lm("ill ~ x", data)).get_ylabel() == "ill"


def test_ticks_of_a_term_are_apart_and_whole_for_whole_numbers(data):
    figure = rg.plots.terms(rg.lm("y ~ lot + ill", data))
    figure.canvas.draw()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert min(b.x0 - a.x1 for a, b in pairwise(boxes)) > 10
    assert [tick for tick in figure.axes[1].get_xticks() if 0 <= tick <= 1] == [0, 1]


def test_the_label_of_a_plane_is_clear_of_long_numbers(data):
    ax = rg.plots.plane(rg.lm("I(15 * lot) ~ x + z", data))
    ax.figure.canvas.draw()
    label = ax.zaxis.label.get_window_extent()
    assert not any(label.overlaps(each.get_window_extent()) for each in ax.get_zticklabels())
    assert label.x1 < ax.figure.bbox.x1
