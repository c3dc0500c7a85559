import pytest

import regress as rg


def evidence(fit):
    found = fit.check().table.loc["Non-linearity"]
    assert "Non-linearity" in fit.check().flagged
    return found["evidence"]


@pytest.mark.parametrize(
    "right", ["horsepower", "sqrt(horsepower)", "poly(horsepower, 1) + factor(origin)"]
)
def test_a_curved_fit_is_offered_a_smooth_of_the_column(right):
    fit = rg.lm(f"mpg ~ {right}", rg.datasets.load("Auto"))
    assert evidence(fit).endswith("rg.gam() finds the shape, with s(horsepower)")


def test_so_is_a_glm():
    fit = rg.glm("I(wage > 150) ~ age", rg.datasets.load("Wage"), family="binomial")
    assert evidence(fit).endswith("with s(age)")


def test_no_gam_is_offered_for_a_curve_that_fits():
    auto = rg.datasets.load("Auto")
    assert "gam" not in str(rg.lm("log(mpg) ~ log(weight) + I(log(weight)^2)", auto).check())
