"""Names of coefficients, as users type them."""

import pytest

import regress as rg


def test_abbreviations_stand_for_their_coefficients():
    auto = rg.datasets.load("Auto").assign(rel=lambda cars: cars.year - 73)
    fit = rg.lm("mpg ~ i(rel, ref = -1) + weight", auto)
    assert fit.confint("rel::-*").index.tolist() == ["rel::-3", "rel::-2"]
    assert fit.test("rel::-* = 0").statistic == fit.test("rel::-3", "rel::-2").statistic
    assert fit.test("i(...)").statistic == pytest.approx(fit.drop1().table["F value"].iloc[1])
    with pytest.raises(rg.RegressError, match="no coefficient"):
        fit.test("age::*")
