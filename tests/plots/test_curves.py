import numpy as np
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
