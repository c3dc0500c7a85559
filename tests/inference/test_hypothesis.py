import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


class TestEquations:
    def test_names_may_hold_any_characters(self, credit):
        fit = rg.lm("balance ~ 0 + ethnicity + I(income**2) + poly(age, 2)", credit)
        for equation, name in (
            ("ethnicityAfrican American", "ethnicityAfrican American"),
            ("I(income^2) = 0", "I(income**2)"),
            ("poly(age,2)2 == 0", "poly(age, 2)2"),
        ):
            assert_allclose(fit.test(equation).p_value, fit.p_values[name], rtol=1e-8)

    @pytest.mark.parametrize(
        ("equations", "message"),
        [
            (["xx = 0"], "no coefficient named 'xx'"),
            (["x * z = 0"], "linear"),
            (["x = 0", "2 * x = 1"], "contradicts"),
            (["I(2 * x) = 0"], "aliased"),
            (["1 = 0"], "no coefficient"),
            ([], "at least one"),
        ],
    )
    def test_a_bad_equation_is_explained(self, small, equations, message):
        with pytest.raises(rg.RegressError, match=message):
            rg.lm("y ~ x + z + I(2 * x)", small).test(*equations)


def test_hypotheses_as_people_type_them():
    fit = rg.lm("y ~ z * g", mixed())
    forms = [["z:gb = z:gc = 0"], ["g:z"], [["gb:z = 0", "gc:z"]], [np.eye(6)[4:]]]
    assert_allclose(
        [fit.test(*form).statistic for form in forms], fit.anova().table.loc["z:g", "F value"]
    )
    assert fit.test([[0, 1, 0, 0, 0, 0]], rhs=[2]).statistic == pytest.approx(
        fit.test("z = 2").statistic
    )
    labelled = fit.test(pd.Series({"z:gb": 2, "z": -1})).statistic
    assert labelled == pytest.approx(fit.test("2 * z:gb = z").statistic)
    assert fit.confint("g:z").index.tolist() == ["z:gb", "z:gc"]
