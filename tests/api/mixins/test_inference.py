import pytest
from numpy.testing import assert_allclose

import regress as rg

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
