import pytest

import regress as rg


class TestHierarchy:
    @pytest.mark.parametrize(
        ("typed", "fitted"),
        [("x:z", "x * z"), ("x:g + w - 1", "x * g + w - 1"), ("x:g - x", "x * g - x")],
    )
    def test_missing_margins_are_added_and_shown(self, small, typed, fitted):
        with pytest.warns(rg.HierarchyWarning) as caught:
            fit = rg.lm(f"y ~ {typed}", small, hierarchy="add")
        assert caught[0].filename == __file__
        assert f"y ~ {fitted}" in repr(fit)
        assert fit.coef.equals(rg.lm(f"y ~ {fitted}", small).coef)

    @pytest.mark.parametrize("right", ["g/x", "g:h", "x * g - x"])
    def test_dummies_can_stand_for_a_margin(self, small, right):
        assert rg.lm(f"y ~ {right}", small, hierarchy="error").formula == f"y ~ {right}"

    def test_a_subtracted_margin_is_an_error(self, small):
        with pytest.raises(rg.HierarchyError, match="subtracts"):
            rg.lm("y ~ x * z - x", small)
        with pytest.raises(rg.HierarchyError, match="subtracts"):
            rg.lm("y ~ x * z", small).update(". ~ . - x")

    @pytest.mark.parametrize("right", ["treat:post + C(unit) + C(time)", "x + z + I(x - 3):z"])
    def test_a_margin_that_other_terms_span_is_present(self, small, right):
        data = small.assign(unit=small.index // 3, time=small.index % 3)
        data = data.assign(treat=(data.unit > 1) * 1, post=(data.time > 1) * 1)
        fit = rg.lm(f"y ~ {right}", data)
        assert fit.coef.equals(fit.update(hierarchy="off").coef)
        path = rg.subsets(fit.formula, data)  # no model of a search loses what spans the margins
        assert [path.model(size).formula.count(":") for size in range(4)] == [0, 0, 0, 1]

    def test_the_default_is_a_refusal_with_both_cures(self, small):
        with pytest.raises(rg.HierarchyError, match=r'"y ~ x \* z".*hierarchy="off"'):
            rg.lm("y ~ x:z", small)
        assert rg.lm("y ~ x:z", small, hierarchy="off").rank == 2
