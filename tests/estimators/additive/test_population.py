"""The means and effects of a gam with random effects are the population's, as lmer's are."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

RANDOM = 's(g, bs = "re") + s(g, x, bs = "re")'
COLUMNS = ["Estimate", "Std. Error"]


def grouped():
    random, g = np.random.default_rng(1), np.arange(240) % 16
    x, z, noise = random.normal(size=(3, 240))
    level, slope = random.normal(size=(2, 16))[:, g]
    data = pd.DataFrame(
        {"g": pd.Categorical(g), "arm": np.where(g < 7, "a", "b"), "x": x + 1, "z": z}
    )
    counts = random.poisson(np.exp(1 + level / 2 + (0.2 + slope / 4) * data.x))
    return data.assign(y=50 + 2 * level + (1 + slope) * data.x + np.sin(2 * z) + noise, n=counts)


DATA = grouped()


@pytest.mark.parametrize("fixed", ["arm + x", "0 + arm * x", "arm + x + I(2 * x)"])
@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ("means", ["arm"]),
        ("slopes", ["x"]),
        ("average_effects", []),
        ("average_predictions", ["arm"]),
    ],
)
def test_as_lmer(fixed, call, arguments):
    fits = rg.gam(f"y ~ {fixed} + {RANDOM}", DATA), rg.lmer(f"y ~ {fixed} + (x || g)", DATA)
    ours, theirs = (getattr(fit, call)(*arguments) for fit in fits)
    assert_allclose(ours[COLUMNS], theirs[COLUMNS], 1e-3, equal_nan=False)
    assert_allclose(ours["df"], theirs["df"], 0.05)


def test_the_errors_are_those_of_the_other_coefficients(tmp_path):
    fit = rg.gam(f"y ~ arm + x + s(z) + {RANDOM}", DATA)
    fit.save(tmp_path / "fit.json")
    error = fit.vcov().loc["armb", "armb"] ** 0.5
    for each in fit, rg.load(tmp_path / "fit.json"), fit.update(vcov=fit.vcov()):
        assert_allclose(each.pairwise("arm")[["diff", "se"]], [[fit.coef["armb"], error]])
        assert_allclose(each.means("arm")[COLUMNS], fit.means("arm")[COLUMNS])


def test_a_group_that_is_asked_for_keeps_its_effects():
    fit = rg.gam(f"y ~ x + s(z) + {RANDOM}", DATA)
    at = {"x": [2.0], "z": [0.0], "g": [3]}
    assert_allclose(fit.means("x", at=at)[COLUMNS], fit.predict(at, se_fit=True))
    assert fit.average_effects("x", by="g")["Estimate"].std() > 0.3


def test_a_curve_has_the_band_of_the_means():
    pytest.importorskip("matplotlib")
    fit = rg.gam(f"y ~ s(z) + x + {RANDOM}", DATA)
    band = rg.plots.fitted_line(fit, x="z", interval="confidence").collections[-1]
    z, heights = band.get_paths()[0].vertices.T
    ends = fit.means("z", at={"z": [z.max()]})[["lwr", "upr"]].iloc[0]
    assert_allclose(np.unique(heights[z == z.max()]), ends)


def test_through_a_link_each_row_keeps_its_effects():
    fit = rg.gam(f"n ~ arm + x + {RANDOM}", DATA, family="poisson")
    above, below = (fit.predict(DATA.assign(x=DATA.x + h)).mean() for h in (1e-5, -1e-5))
    assert_allclose(fit.average_effects("x")["Estimate"], (above - below) / 2e-5, 1e-6)
    mixed = rg.glmer("n ~ arm + x + (x || g)", DATA, family="poisson")
    assert_allclose(*(each.average_predictions("arm")[COLUMNS] for each in (fit, mixed)), 0.15)
    for each in fit, mixed:
        for table in each.means("arm"), each.slopes("x"):
            assert "For a group whose effects are zero; average_" in str(table)
