import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


def test_each_group_gets_its_predicted_line(credit):
    fit = rg.lm("balance ~ income * student", credit)
    x, y = rg.plots.fitted_line(fit).lines[-1].get_data()
    assert_allclose(y, fit.predict({"income": x, "student": ["Yes"] * len(x)}))


def test_a_glms_curve_is_on_the_responses_scale():
    fit = rg.glm("I(y > 6) ~ x", mixed(), family="binomial")
    (curve,) = [line for line in rg.plots.fitted_line(fit).lines if line.get_linestyle() == "-"]
    assert_allclose(curve.get_ydata(), fit.predict({"x": curve.get_xdata()}))


def test_groups_of_any_size_have_points_of_one_size():
    data = mixed(2000).assign(g=lambda d: np.where(d.index < 30, "few", "many"))
    lines = rg.plots.fitted_line(rg.lm("y ~ x + g", data)).lines
    first, second = (line.get_markersize() for line in lines if line.get_marker() == "o")
    assert first == second


def test_a_grouping_may_be_a_number():
    fit = rg.lm("y ~ x + C(w)", mixed())
    lines = rg.plots.fitted_line(fit, by="w").lines
    curves = [line for line in lines if line.get_linestyle() == "-"]
    for w, curve in zip((1, 2, 3), curves, strict=True):
        assert_allclose(curve.get_ydata(), fit.predict({"x": curve.get_xdata(), "w": w}))


@pytest.mark.parametrize("band", ["confidence", "prediction"])
@pytest.mark.parametrize("response", ["mpg", "log(mpg)"])
def test_a_loess_is_drawn_with_its_band_beside_a_gam(band, response):
    auto, back = rg.datasets.load("Auto"), response != "mpg"
    local = rg.loess(f"{response} ~ log(weight) + year", auto, weights="cylinders")
    smooth = rg.gam(f"{response} ~ s(weight)", auto)
    axes = rg.plots.fitted_line(smooth, local, interval=band, level=0.8, back_transform=back)
    x, y = axes.lines[-1].get_data()
    new = {"weight": x, "year": np.full(len(x), auto.year.mean())}
    expected = local.predict(new, interval=band, level=0.8, weights=1, back_transform=back)
    assert_allclose(y, expected["fit"])
    outline = axes.collections[-1].get_paths()[0].vertices[:, 1]
    assert_allclose(np.unique(outline), np.unique(expected[["lwr", "upr"]]))


def test_the_plane_of_a_loess_spans_its_predictions():
    axes = rg.plots.plane(rg.loess("I(x + 2 * z) ~ x + z", data := mixed()))
    ends = [data.x.min() + 2 * data.z.min(), data.x.max() + 2 * data.z.max()]
    assert_allclose(axes.zz_dataLim.intervalx, ends)


def test_the_legend_tells_models_of_one_formula_apart():
    fits = [rg.lm("y ~ x", mixed()), *(rg.loess("y ~ x", mixed(), span=s) for s in (0.5, 1))]
    labels = [text.get_text() for text in rg.plots.fitted_line(*fits).get_legend().get_texts()]
    assert labels == ["y ~ x (lm)", "y ~ x (loess, span = 0.5)", "y ~ x (loess, span = 1)"]
