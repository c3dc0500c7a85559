import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.inference.panel import panel, two_treated


@pytest.mark.parametrize("written", ["g:late", "g^late", "`g` : late"])
def test_cells_are_one_grouping(written, tmp_path):
    d = panel().assign(late=lambda d: np.where(d.t > 2006, "yes", "no"))
    d["a:b"] = d.g.astype(str) + d.late
    for formula in "y ~ x", "y ~ x | g", "y ~ x | g:late":
        fit = rg.lm(formula, d, vcov=rg.cluster(written))
        assert_allclose(fit.se, rg.lm(formula, d, vcov=rg.cluster("`a:b`")).se)
    fit.save(tmp_path / "fit")
    assert rg.load(tmp_path / "fit").update(data=d).se.equals(fit.se)


def test_cells_meet_across_partitions():
    dd = pytest.importorskip("dask.dataframe")
    d, vcov = panel().assign(late=lambda d: d.t > 2006), rg.cluster("g:late")
    parts = dd.from_pandas(d, npartitions=4)
    assert_allclose(rg.lm("y ~ x | t", parts, vcov=vcov).se, rg.lm("y ~ x | t", d, vcov=vcov).se)
    with pytest.raises(rg.RegressError, match="CR2"):
        rg.lm("y ~ x", parts, vcov=rg.cluster("g", type="CR2"))
    with pytest.raises(rg.RegressError, match="absorbed"):
        rg.lm("y ~ x | t", parts).hatvalues()


def test_fixests_spellings_are_answered():
    for theirs, ours in (
        ("~g + a^b", r'cluster\("g", "a:b"\)'),
        ("cluster ~ g", r'cluster\("g"\)'),
        ("NW(2) ~ g + t", r'newey_west\(2, by="g", time="t"\)'),
        ("DK ~ t", r'driscoll_kraay\(time="t"\)'),
        ("hetero", "HC1"),
        ("iid", "classical"),
    ):
        with pytest.raises(rg.RegressError, match=ours):
            rg.lm("y ~ x", panel(), vcov=theirs)


def test_the_options_of_fixest_and_plm_are_answered():
    for formula, options, ours in (
        ("y ~ x", {"index": ["g", "t"]}, "Absorb a panel's effects"),
        ("y ~ x", {"split": "g"}, "each part with subset="),
        ("y ~ csw(x, v)", {}, "each model by itself"),
    ):
        with pytest.raises(rg.RegressError, match=ours):
            rg.lm(formula, panel(), **options)


def test_a_summary_says_when_clusters_are_few(tmp_path):
    few = rg.lm("y ~ x", panel(), vcov=rg.cluster("g"))
    assert "With only 9 clusters" in str(few.summary())
    assert 'rg.cluster("g", type="CR2"), or wild_test()' in str(few.summary())
    assert "too small" not in str(few.summary(vcov=rg.cluster("g", type="CR2")))
    random = np.random.default_rng(0)
    d = two_treated(random, 60).assign(x=random.normal(size=360))
    (fit := rg.lm("y ~ D + x | g + t", d, vcov=rg.cluster("g"))).save(tmp_path / "fit")
    for each in fit, rg.load(tmp_path / "fit"):
        assert "fewer than 10 clusters carry 'D', so" in str(each.summary())
    assert "too small" not in str(fit.update(". ~ . - D").summary())


def test_flows_that_are_not_whole_warn_only_of_classical_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fit = rg.glm("w ~ x | t", panel(), family="poisson", vcov="HC1")
    with pytest.warns(rg.RegressWarning, match="not whole"):
        fit.update(vcov="classical")


def test_weights_that_are_sizes_may_leave_few_clusters_to_carry_an_estimate():
    random = np.random.default_rng(0)
    data = {"g": np.arange(400) % 40, "x": random.normal(size=400), "y": random.normal(size=400)}
    data["people"] = np.where(data["g"] < 4, 8, 1)
    fit = rg.lm("y ~ x", data, vcov=rg.cluster("g"))
    assert "clusters carry" not in str(fit.summary())
    assert "clusters carry" in str(fit.update(weights="people").summary())
