import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed, outcomes

CARS = rg.datasets.load("Auto").assign(start=lambda cars: cars.origin.map({2: 76, 3: 79}))
FORMULA = "mpg ~ weight + sunab(start, year) | origin + year"


@pytest.mark.parametrize("vcov", [None, "HC1", rg.cluster("cylinders", type="CR2")])
def test_confint_knows_the_effects_of_sunab_beside_the_coefficients(vcov):
    fit, options = rg.lm(FORMULA, CARS), {"level": 0.9, "vcov": vcov}
    found = fit.confint(["ATT", "weight", "year::2", "cohort::76"], **options)
    assert_allclose(found.loc["weight"], fit.confint(**options).loc["weight"])
    for name, by in {"ATT": None, "year::2": "period", "cohort::76": "cohort"}.items():
        expected = fit.treatment_effects(by=by, **options).loc[name, ["lwr", "upr"]]
        assert_allclose(found.loc[name], expected)


def test_an_effect_has_no_profile_interval():
    with pytest.raises(rg.RegressError, match="only Wald's"):
        rg.glm(FORMULA, CARS, family="Gamma", link="log").confint("ATT", method="profile")


@pytest.mark.filterwarnings("ignore:the data are separated")
def test_an_estimate_that_runs_off_keeps_its_sign():
    data = outcomes().assign(won=lambda d: d.won * (d.g != "b"))
    fit = rg.glm("won ~ x + g", data, family="binomial")
    assert fit.means("g").loc["b", "Estimate"] == pytest.approx(0)
    assert fit.pairwise("g").iloc[[0, 2], 0].tolist() == [-np.inf, np.inf]


def test_an_abbreviation_of_two_terms_is_refused():
    with pytest.raises(rg.RegressError, match="could be any of"):
        rg.lm("y ~ poly(x, 2) + poly(z, 2)", mixed()).test("poly(...)")


def test_terms_have_errors_and_intervals_at_once():
    data = mixed()
    fit, centred = rg.lm("y ~ x + z", data), data[["x", "z"]] - data[["x", "z"]].mean()
    found = fit.predict(type="terms", interval="confidence", se_fit=True)
    widths = np.ptp(fit.confint().to_numpy()[1:], axis=1)
    assert_allclose(found["se.fit"], centred.abs() * fit.se[1:])
    assert_allclose(found["upr"] - found["lwr"], centred.abs() * widths)
