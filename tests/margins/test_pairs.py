"""Many pairs, and many groups."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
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
