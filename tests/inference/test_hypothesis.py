import numpy as np
import pytest

import regress as rg


class TestEquations:
    def test_names_may_hold_any_characters(self, credit):
        fit = rg.lm("balance ~ 0 + ethnicity + I(income**2) + poly(age, 2)", credit)
        for equation in ("ethnicityAfrican American", "I(income^2) = 0", "poly(age,2)2 == 0"):
            assert (
                np.isclose(
                    fit.test(equation).p_value,
                    fit.summary().coefficients.iloc[:, 3],
                    rtol=1e-8,
                    atol=0,
                ).sum()
                == 1
            )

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
