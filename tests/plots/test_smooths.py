"""The page of an additive model's smooths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.estimators.additive.curves import curves

DATA = curves()


def test_a_curve_has_its_band_and_its_rug():
    fit = rg.gam("y ~ s(x)", DATA)
    (panel,) = fit.plot().axes
    (x, y), (rug, _) = (line.get_data() for line in panel.lines[1:])
    expected = fit.predict({"x": x}, interval="confidence") - fit.coef["(Intercept)"]
    assert_allclose(y, expected["fit"])
    band = panel.collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose([band.min(), band.max()], [expected["lwr"].min(), expected["upr"].max()])
    assert_allclose(rug, np.unique(DATA.x))


def test_each_kind_of_smooth_has_its_panel():
    fit = rg.gam("y ~ g + s(x, by = g) + te(z, u) + s(unit, bs = 're')", DATA)
    axes = fit.plot(residuals=True).axes
    assert [each.get_xlabel() for each in axes] == ["x", "x", "x", "z", "Normal quantiles"]
    assert len({each.get_ylim() for each in axes[:3]}) == 1
    assert len(axes[1].lines[0].get_xdata()) == (DATA.g == "b").sum()
    assert axes[3].get_title().startswith("te(z,u)")
    assert len(fit.plot("x").axes) == 3
    with pytest.raises(rg.RegressError, match="Choose from"):
        fit.plot("s(w)")


def test_a_loaded_model_draws_the_same_curve(tmp_path):
    fit = rg.gam("y ~ s(x) + s(z, u)", DATA)
    fit.save(tmp_path / "fit.json")
    first, second = (each.plot().axes[0].lines[1] for each in (fit, rg.load(tmp_path / "fit.json")))
    assert_allclose(first.get_xydata(), second.get_xydata())


def test_a_name_stays_text():
    figure = rg.gam(
        "y ~ s(`$a^$`) + te(`$b^$`, u)", DATA.rename(columns={"x": "$a^$", "z": "$b^$"})
    ).plot()
    figure.canvas.draw()
    assert figure.axes[0].get_xlabel() == r"`\$a^\$`"
