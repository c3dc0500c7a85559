import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


class TestSlopes:
    def test_an_interaction_gives_a_line_in_the_other_predictor(self):
        fit = rg.lm("y ~ x * z", mixed())
        table, b, v = fit.slopes("x", at={"z": [0, 10]}), fit.coef, fit.vcov()
        assert table.index.tolist() == [0, 10]
        assert_allclose(table["Estimate"], [b["x"], b["x"] + 10 * b["x:z"]])
        assert_allclose(table.loc[10, "Std. Error"] ** 2, [0, 1, 0, 10] @ v @ [0, 1, 0, 10])
        assert_allclose(table.loc[0, ["lwr", "upr"]], fit.confint("x").iloc[0])

    def test_curves_and_offsets_are_differentiated(self):
        fit = rg.lm("y ~ log(z) + I(z^3) + offset(2 * z)", mixed())
        z, b = np.array([0.001, 2, 8]), fit.coef.to_numpy()
        assert_allclose(
            fit.slopes("z", at={"z": z})["Estimate"], b[1] / z + 3 * b[2] * z**2 + 2, rtol=1e-8
        )

    def test_a_curve_with_a_large_origin_has_the_same_slope(self):
        data = mixed()
        near, far = (
            rg.lm("y ~ ns(z, 4)", data.assign(z=data.z + origin)).slopes("z") for origin in (0, 1e6)
        )
        assert_allclose(far, near, rtol=1e-5)

    @pytest.mark.parametrize("term", ["cut(x, 3)", "ifelse(x > 5, 1, 0)"])
    def test_a_step_has_no_slope(self, small, term):
        with pytest.raises(rg.RegressError, match="no slope"):
            rg.lm(f"y ~ {term}", small).slopes("x", at={"x": 5})
