import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import assert_same_fit, mixed, noisy, numeric


class TestStep:
    def test_the_p_rule_drops_the_largest_p_value(self, credit):
        fit = rg.lm("balance ~ .", credit)
        chosen = rg.step(fit, criterion="p", alpha=0.01)
        assert chosen.steps["Step"][1] == f"- {fit.drop1().table['Pr(>F)'].idxmax()}"
        assert chosen.drop1().table["Pr(>F)"].max() < 0.01 < chosen.steps["Pr(>F)"].min()

    def test_forward_by_p_stops_when_nothing_is_significant(self, credit):
        chosen = rg.step(
            rg.lm("balance ~ 1", credit), scope="~ .", direction="forward", criterion="p"
        )
        assert chosen.steps["Step"][:3].tolist() == ["", "+ rating", "+ income"]
        assert chosen.add1(credit.columns.tolist()[:-1]).table["Pr(>F)"].min() > 0.05

    def test_kept_terms_stay_with_their_margins(self, credit):
        chosen = rg.step(
            rg.lm("balance ~ income + gender * married + age", credit), keep=["gender * married"]
        )
        assert "gender:married" in chosen.formula

    def test_a_scope_with_missing_values_shares_its_rows(self):
        data = noisy(1)
        data.loc[:4, "u"] = np.nan
        with pytest.warns(rg.RegressWarning, match="missing in 5 rows"):
            chosen = rg.step(rg.lm("y ~ 1", data), scope="~ x + u + z")
        assert_same_fit(chosen, rg.lm(chosen.formula, data[5:]))

    def test_new_terms_may_use_the_callers_names(self):
        fit, knot = rg.lm("y ~ z", mixed()), 4
        tables = fit.add1("pmax(x, knot)").table, fit.add1(f"pmax(x, {knot})").table
        assert_allclose(*tables)
        assert "pmax(x, knot)" in rg.step(fit, scope="pmax(x, knot)").coef

    def test_an_aliased_term_goes_first(self):
        assert rg.step(rg.lm("y ~ x + z + I(x + z)", mixed())).steps["Step"][1] == "- I(x + z)"

    def test_more_candidates_than_rows(self):
        data = numeric(30, 200)
        chosen = rg.step(
            rg.lm("y ~ 1", data), scope="~ .", direction="forward", criterion="p", alpha=1e-4
        )
        assert set(chosen.coef.index) == {"(Intercept)", "x0", "x1"}
        with pytest.raises(rg.DataError, match="smaller"):
            rg.step(rg.lm("y ~ .", data))
