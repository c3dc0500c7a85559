"""Differences between means, and the studentized range that adjusts them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import studentized_range

import regress as rg
from regress.margins.tukey import range_p_value, range_quantile
from tests.simulate import mixed

DATA = mixed().assign(many=[f"m{i % 40:02}" for i in range(300)])


@pytest.mark.parametrize("vcov", [None, "HC1"])
def test_pairs_of_many_levels_are_those_of_two_at_a_time(vcov):
    fit = rg.lm("y ~ many * h + x", DATA[(DATA.many != "m07") | (DATA.h == "lo")], vcov=vcov)
    with pytest.warns(rg.RegressWarning, match="cannot estimate"):
        table = fit.pairwise("many", by="h", adjust="none")
    assert table.loc[("hi", "m07-m00")].isna().all()
    two = fit.pairwise("many", by="h", at={"many": ["m03", "m21"]})
    assert_allclose(table.loc[two.index], two)


@pytest.mark.parametrize("adjust", ["tukey", "holm", "sidak"])
def test_each_group_is_its_own_family(adjust):
    fit = rg.lm("y ~ g * z", DATA)
    alone = [fit.pairwise("g", at={"z": z}, adjust=adjust) for z in (1, 5, 9)]
    assert_allclose(fit.pairwise("g", by="z", at={"z": [1, 5, 9]}, adjust=adjust), np.vstack(alone))


def test_the_limit_counts_the_pairs_of_all_groups():
    fit = rg.lm("y ~ x * z", DATA)
    with pytest.raises(rg.RegressError, match="499,500,000 pairs are too many"):
        fit.pairwise("x", by="z", at={"x": np.arange(1000), "z": np.arange(1000)})
    z = np.arange(50_000)
    found = fit.pairwise("x", by="z", at={"x": [0, 1], "z": z})
    assert_allclose(found["diff"], fit.coef["x"] + fit.coef["x:z"] * z)


class TestPairwise:
    @pytest.mark.parametrize(("groups", "df"), [(2, 1), (3, 5), (10, 30), (60, 2000)])
    def test_the_range_distribution_is_scipys(self, groups, df):
        values = np.array([0.5, 2, 4, 7])
        assert_allclose(
            range_p_value(values, groups, df),
            studentized_range.sf(values, groups, df),
            rtol=1e-5,
            atol=1e-10,
        )
        assert_allclose(
            studentized_range.cdf(range_quantile(0.95, groups, df), groups, df), 0.95, rtol=1e-6
        )

    def test_many_values_are_interpolated_closely(self):
        values = np.linspace(0, 8, 2500)
        assert_allclose(
            range_p_value(values, 70, 300)[::100], range_p_value(values[::100], 70, 300), rtol=1e-4
        )

    @pytest.mark.parametrize("contrast", ["contr.treatment", "contr.helmert"])
    def test_other_factors_are_averaged_and_numbers_are_at_their_means(self, contrast):
        data = mixed()
        fit = rg.lm("y ~ g * h + x * g", data, contrasts={"g": contrast})
        cells = fit.predict({"g": list("aabb"), "h": ["lo", "hi"] * 2, "x": [data.x.mean()] * 4})
        assert fit.pairwise("g").loc["b-a", "diff"] == pytest.approx(cells @ [-0.5, -0.5, 0.5, 0.5])
