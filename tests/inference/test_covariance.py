import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.linalg import blocks
from tests.simulate import mixed


class TestCovariance:
    def test_a_robust_summary_names_its_errors_and_their_df(self, auto):
        summary = rg.lm("mpg ~ weight", auto).summary(vcov=rg.cluster("year"))
        assert "clustered by year (13 clusters); tests on 12 DF" in str(summary)
        assert summary.f_test.df == (1, 12)
        assert summary.f_test.p_value == pytest.approx(summary.coefficients.iloc[1, 3], rel=1e-8)

    @pytest.mark.parametrize("kind", ["HC2", rg.cluster("k"), rg.newey_west(lags=2)])
    def test_every_call_agrees_with_the_matrix(self, kind):
        data = mixed()
        fit = rg.lm("y ~ x + z", data)
        matrix = fit.vcov(kind)
        errors, row = np.sqrt(np.diag(matrix)), fit.model_matrix().iloc[0]
        for given in (kind, matrix, matrix.to_numpy(), matrix.iloc[::-1, ::-1]):
            assert_allclose(fit.tidy(vcov=given).std_error, errors)
            assert_allclose(fit.test("x", vcov=given).statistic, (fit.coef["x"] / errors[1]) ** 2)
            assert_allclose(
                fit.predict(data[:1], se_fit=True, vcov=given)["se.fit"] ** 2, row @ matrix @ row
            )

    @pytest.mark.parametrize("kind", ["HC3", rg.cluster("k", "g"), rg.newey_west(lags=40)])
    def test_the_block_size_does_not_matter(self, monkeypatch, kind):
        expected = rg.lm("y ~ x + z", mixed()).vcov(kind)
        monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
        monkeypatch.setattr(blocks, "FEWEST_BLOCK_ROWS", 17)
        assert_allclose(rg.lm("y ~ x + z", mixed()).vcov(kind), expected)

    @pytest.mark.parametrize("kind", ["HC1", "HC3", rg.cluster("k")])
    def test_rows_of_weight_zero_do_not_count(self, kind):
        data = mixed()
        zeroed, absent = (
            rg.lm("y ~ x", data, weights="w * (k > 2)"),
            rg.lm("y ~ x", data[data.k > 2], weights="w"),
        )
        assert_allclose(zeroed.confint(vcov=kind), absent.confint(vcov=kind))

    def test_more_restrictions_than_clusters_are_refused(self):
        fit = rg.lm("y ~ x + z + u", mixed())
        assert np.isnan(fit.summary(vcov=rg.cluster("g")).f_test.statistic)
        with pytest.raises(rg.RegressError, match="singular"):
            fit.test("x", "z", "u", vcov=rg.cluster("g"))

    def test_hc3_with_a_leverage_of_one_names_the_row(self, small):
        with pytest.warns(rg.RegressWarning, match="row 11"):
            assert rg.lm("y ~ x + I(x == 12)", small).vcov("HC3").isna().all(axis=None)
