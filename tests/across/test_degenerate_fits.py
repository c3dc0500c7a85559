"""Degenerate input behaves as in R."""

import pytest

import regress as rg


class TestDegenerateFits:
    @pytest.mark.parametrize("rows", [2, 3])
    def test_no_residual_degrees_of_freedom(self, small, method, rows):
        fit = rg.lm("y ~ x + z", small[:rows], method=method)
        assert (fit.rank, fit.df_residual, fit.rss, fit.r_squared) == (rows, 0, 0, 1)
        assert f"ALL {rows} residuals are 0" in str(fit.summary())
        assert fit.confint().isna().all(axis=None)
        assert fit.hatvalues().eq(1).all()

    def test_a_perfect_fit_warns(self, small, method):
        fit = rg.lm("I(2 * x + 1) ~ x", small, method=method)
        with pytest.warns(rg.RegressWarning, match="perfect"):
            assert fit.summary().coefficients["Estimate"].tolist() == pytest.approx([1, 2])
        with pytest.raises(rg.DataError, match="perfect"):
            fit.check()
        for table in (lambda: fit.tidy().p_value, lambda: fit.anova().table["Pr(>F)"]):
            with pytest.warns(rg.RegressWarning, match="perfect"):
                assert table().isna().all()

    def test_type_3_refuses_empty_cells(self, small):
        with pytest.raises(rg.RegressError, match="type=2"):
            rg.lm("y ~ g * h", small[:5]).anova(type=3)

    def test_a_constant_response(self, small, method):
        fit = rg.lm("y ~ x", small.assign(y=0.1), method=method)
        assert fit.coef.tolist() == pytest.approx([0.1, 0])
        with pytest.warns(rg.RegressWarning, match="perfect"):
            assert "Residual standard error" in str(fit.summary())

    def test_a_leverage_of_one(self, small, method):
        fit = rg.lm("y ~ x + I(x == 12)", small, method=method)
        assert fit.hatvalues()[11] == 1
        assert (
            fit.rstudent().isna().tolist()
            == fit.cooks_distance().isna().tolist()
            == [False] * 11 + [True]
        )

    def test_zero_weights_keep_their_residuals(self, small, method):
        fit = rg.lm("y ~ x", small, weights="x > 2", method=method)
        assert (fit.nobs, fit.df_residual, len(fit.residuals)) == (10, 8, 12)
        with pytest.raises(rg.DataError, match="every weight is zero"):
            fit.update(weights="0 * x")

    def test_an_empty_model(self, small, method):
        fit = rg.lm("y ~ 0", small, method=method)
        assert "No coefficients" in str(fit)
        assert "No Coefficients" in str(fit.summary())
        assert fit.residuals.tolist() == small.y.tolist()
        assert fit.predict(small, interval="confidence").eq(0).all(axis=None)
