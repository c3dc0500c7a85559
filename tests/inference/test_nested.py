import pytest

import regress as rg


class TestNestedModels:
    def test_nesting_is_judged_by_span_not_by_name(self, auto):
        fits = [
            rg.lm(f"mpg ~ {right}", auto)
            for right in ("offset(-weight/100)", "weight", "poly(weight, 2)", "bs(weight, df = 5)")
        ]
        assert rg.anova(*fits).table["Df"].tolist()[1:] == [1, 1, 3]

    def test_an_offset_that_both_models_have_cancels(self, small):
        fits = rg.lm("y ~ x + offset(z)", small), rg.lm("y ~ x + g + offset(z)", small)
        assert rg.anova(*fits).table["F"].iloc[1] == pytest.approx(fits[1].test("g").statistic)
        with pytest.raises(rg.RegressError, match="not nested"):
            rg.anova(rg.lm("y ~ x + offset(-z)", small), fits[1])

    def test_the_same_name_for_other_values_is_not_nested(self, small):
        with pytest.raises(rg.RegressError, match="not nested"):
            rg.anova(rg.lm("y ~ x", small), rg.lm("y ~ x + g", small.assign(x=small.z)))

    def test_other_responses_and_weights_are_refused(self, small):
        with pytest.raises(rg.RegressError, match="different responses"):
            rg.anova(rg.lm("y ~ x", small), rg.lm("log(y) ~ x + g", small))
        with pytest.raises(rg.DataError, match="weights"):
            rg.anova(rg.lm("y ~ x", small), rg.lm("y ~ x + g", small, weights="w"))
