import pytest

import regress as rg


class TestScope:
    def test_the_callers_constants_and_functions_are_found(self, small):
        power = 2  # noqa: F841

        def shifted(values, by):
            return values + by

        fit = rg.lm("y ~ I(shifted(x, by=1)^power)", small)
        assert fit.rss == pytest.approx(rg.lm("y ~ I((x + 1)^2)", small).rss)

    def test_an_imported_function_does_not_hide_a_built_in(self, small):
        from math import log  # noqa: F401

        assert rg.lm("y ~ log(x)", small).rss == rg.lm("y ~ np.log(x)", small).rss

    def test_a_function_in_env_hides_a_built_in(self, small):
        assert rg.lm("y ~ log(x)", small, env={"log": lambda x: x}).rss == rg.lm("y ~ x", small).rss

    @pytest.mark.parametrize(
        "term", ["open(x)", "eval('1')", "__import__('os')", "np.load('f')", "x.sum()", "rg.lm(x)"]
    )
    def test_an_empty_env_reaches_only_built_ins(self, small, term):
        with pytest.raises(rg.FormulaError, match="no function named"):
            rg.lm(f"y ~ x + {term}", small, env={})

    @pytest.mark.parametrize("term", ["v", "I(x * v)"])
    def test_the_scope_never_supplies_a_column(self, small, term):
        with pytest.raises(rg.FormulaError, match=r"no column named 'v'|Add it to the data"):
            rg.lm(f"y ~ {term}", small, env={"v": small.z.to_numpy()})
