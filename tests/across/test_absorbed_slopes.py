"""Absorbed slopes give the answers of the same model with dummies."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg

DUMMIES = {
    "f[t]": "C(f) * t",
    "f[t] + t": "C(f) * t + C(t)",
    "f[t, u] + r": "C(f) * (t + u) + C(r)",
    "f + r[u]": "C(f) + C(r) * u",
    "f[t] + s[t]": "C(f) * t",
    "f[t] + r[u] + s^t": "C(f) * t + C(r) * u + C(s) * C(t)",
    "s^r[u] + f": "C(s) * C(r) * u + C(f)",
    "f[flat] + f[t] + r": "C(f) * (t + flat) + C(r)",
}
pytestmark = pytest.mark.filterwarnings("ignore::regress.RegressWarning")


def panel(firms=12, periods=14):
    random, i = np.random.default_rng(1), np.arange(firms * periods)
    d = pd.DataFrame({"f": i // periods, "t": i % periods, "r": random.integers(3, size=len(i))})
    d["s"] = d.f // 4
    for name in ("x", "u", "z"):
        d[name] = random.normal(size=len(d))
    d["x"] += d.z
    d["flat"] = np.where(d.f % 3 == 0, 0.1 * d.f, random.normal(size=len(d)))
    d["w"] = random.uniform(0.5, 2, len(d)) * (i % 37 > 0)
    d["y"] = random.normal(d.x + d.f % 5 * d.t / 10)
    d["n"] = random.poisson(np.exp(2 + d.x / 3 + d.f % 3 * d.t / 20))
    return d


def both(absorbed, fit=rg.lm, left="y ~ x", d=None, **options):
    d = panel() if d is None else d
    return fit(f"{left} | {absorbed}", d, **options), fit(
        f"{left} + {DUMMIES[absorbed]}", d, **options
    )


def assert_same(ours, theirs, rtol=1e-7):
    assert ours.df_residual == theirs.df_residual
    assert_allclose([ours.coef["x"], ours.se["x"]], [theirs.coef["x"], theirs.se["x"]], rtol)
    assert_allclose(ours.fitted, theirs.fitted, rtol, atol=1e-7)


@pytest.mark.parametrize("absorbed", DUMMIES)
class TestAgainstDummies:
    @pytest.mark.parametrize("weights", [None, "w"])
    @pytest.mark.parametrize("vcov", ["classical", "HC1", "HC3"])
    def test_least_squares(self, absorbed, weights, vcov):
        ours, theirs = both(absorbed, weights=weights, vcov=vcov)
        assert_same(ours, theirs)
        assert_allclose(ours.hatvalues(), theirs.hatvalues(), atol=1e-9)

    def test_poisson(self, absorbed):
        assert_same(*both(absorbed, rg.glm, "n ~ x", family="poisson", weights="w"), 1e-6)

    def test_instruments(self, absorbed):
        dummies = DUMMIES[absorbed]
        theirs = rg.ivreg(f"y ~ x + {dummies} | z + {dummies}", panel())
        assert_same(rg.ivreg("y ~ x | z", panel(), absorb=absorbed), theirs)

    @pytest.mark.parametrize("cluster", ["f", "r"])
    def test_few_clusters(self, absorbed, cluster):
        ours, theirs = both(absorbed, vcov=rg.cluster(cluster, type="CR2"))
        assert_allclose(ours.p_values["x"], theirs.p_values["x"], 1e-5)
        ours, theirs = both(absorbed, vcov=rg.cluster(cluster))
        assert ours.wild_test("x = 0.9").p_value == theirs.wild_test("x = 0.9").p_value

    def test_new_rows_here_and_from_a_file(self, absorbed, tmp_path):
        ours, theirs = both(absorbed)
        new = panel().assign(u=lambda d: d.u + 1, flat=lambda d: d.flat + d.t % 2)
        ours.save(tmp_path / "fit.json")
        for fit in ours, rg.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(ours)):
            assert_allclose(fit.predict(new), theirs.predict(new), atol=1e-7)
            assert str(fit.summary()) == str(ours.summary())

    def test_partitions(self, absorbed):
        dd = pytest.importorskip("dask.dataframe")
        d = panel().iloc[13:]  # the first firm is a singleton
        formula, vcov = f"y ~ x | {absorbed}", rg.cluster("f")
        ours, theirs = (rg.lm(formula, each, vcov=vcov) for each in (dd.from_pandas(d, 3), d))
        assert_allclose([ours.coef, ours.se], [theirs.coef, theirs.se], 1e-8)


def test_clustered_errors_are_fixests():
    i = np.arange(120)
    d = pd.DataFrame({"f": i // 10, "t": 2000 + i % 10, "r": i % 7, "x": np.sin(i**2)})
    d = d.assign(y=d.x + np.cos(i**2 * 3) + d.f * (d.t - 2000) / 10, u=np.cos(i * 1.7))
    cases = {
        ("f[t]", "f"): 0.1081264342, ("f[t]", "r"): 0.1474251294, ("f[t, u] + r", "f"): 0.107251398,
        ("f[t, u] + r", "r"): 0.1510464376, ("f + r[u]", "r"): 0.331381609,
    }  # fmt: skip
    for (absorbed, by), error in cases.items():
        assert_allclose(rg.lm(f"y ~ x | {absorbed}", d, vcov=rg.cluster(by)).se, error, 1e-7)


@pytest.mark.parametrize(
    ("moved", "powers"), [("2000 + t", 3), ("1.7e9 + 3e7 * f + t", 1), ("1e-30 * t", 2)]
)
def test_neither_origin_nor_units_matter(moved, powers):
    d = panel()
    formula = f"y ~ x | f[{', '.join(f'I(t^{k + 1})' for k in range(powers))}] + r"
    assert_same(rg.lm(formula, d.assign(t=d.eval(moved))), rg.lm(formula, d))


def test_many_levels_with_a_trend_that_cancels():
    d = panel(450, 6).assign(cell=lambda d: d.f // 5 * 6 + d.t)
    fit = rg.lm("y ~ x | f[t] + cell", d)
    assert fit.df_residual == len(d) - 1 - (900 + 540 - 2 * 90)
    assert_allclose(fit.residuals.groupby(d.cell).sum(), 0, atol=1e-8)
    assert_allclose((fit.residuals * d.t).groupby(d.f).sum(), 0, atol=1e-8)


def test_the_effects_add_up_to_the_fit():
    d = panel().assign(t=lambda d: d.t + 2000)
    fit = rg.lm("y ~ x | r + f[t, flat]", d)
    effects = fit.absorbed
    assert list(effects) == ["r", "f", "f[[t]]", "f[[flat]]"]
    assert list(effects["f[[flat]]"].isna()) == [f % 3 == 0 for f in range(12)]
    total = fit.coef["x"] * d.x + d.r.map(effects["r"]) + d.f.map(effects["f"])
    total += sum(d[name] * d.f.map(effects[f"f[[{name}]]"]).fillna(0) for name in ("t", "flat"))
    assert_allclose(total, fit.fitted, atol=1e-8)
    assert "Absorbed: r (3 levels), f[t, flat] (12 levels), on 34 DF" in str(fit.summary())


def test_a_slope_that_separates_is_infinite():
    d = panel().assign(n=lambda d: d.n * ((d.f > 0) | (d.t == 0)))
    ours, theirs = both("f[t]", rg.glm, "n ~ x", d, family="poisson")
    assert_allclose([ours.coef["x"], ours.se["x"]], [theirs.coef["x"], theirs.se["x"]], 1e-6)
    assert ours.absorbed["f[[t]]"][0] == -np.inf


def test_what_the_slopes_hold_is_not_estimated():
    fit = rg.lm("y ~ x * t | f[t]", panel())
    assert np.isnan(fit.coef["t"])
    assert fit.average_effects("t")["Estimate"].isna().all()


def test_updates_and_nested_models():
    small = rg.lm("y ~ x | f", panel())
    large, theirs = small.update(". ~ . | . + f[t]"), both("f[t]")[1]
    assert_same(large, theirs)
    expected = rg.anova(rg.lm("y ~ x + C(f)", panel()), theirs)
    assert_allclose(rg.anova(small, large).table["F"], expected.table["F"])
    assert "f[t]" in str(rg.compare(small, large))
    with pytest.raises(rg.RegressError, match="nested"):
        rg.anova(large, rg.lm("y ~ x + z | f[u]", panel()))


def test_the_bootstrap_of_clusters():
    ours, theirs = both("f[t]", vcov=rg.cluster("f"))
    draws = [fit.bootstrap(n=20, seed=1).replicates["x"] for fit in (ours, theirs)]
    assert_allclose(*draws, 1e-7)


@pytest.mark.parametrize(
    ("absorbed", "message"),
    [
        ("f[[t]]", r"Write f\[t\]"),
        ("f[C(r)]", "needs numbers"),
        ("f[]", "name the numbers"),
        ("f[1]", "name the numbers"),
        ("(f + r)[t]", "one named factor"),
        ("C(f[t])", "only an absorbed factor"),
        ("f[poly(u, 11)]", "can have 10"),
        ("f[I(1e200 * t)]", "too large"),
    ],
)
def test_refusals(absorbed, message):
    with pytest.raises(rg.RegressError, match=message):
        rg.lm(f"y ~ x | {absorbed}", panel())


def test_a_large_panel_counts_the_trend_that_its_periods_share():
    random = np.random.default_rng(0)
    data = {"id": np.arange(12_000) // 6, "t": np.arange(12_000) % 6 + 2000}
    data |= {"x": random.normal(size=12_000), "y": random.normal(size=12_000)}
    data["f"] = random.integers(500, size=12_000)
    assert rg.lm("y ~ x | id[t] + t", data).df_residual == 12_000 - 1 - 4000 - 4
    assert rg.lm("y ~ x | id[t] + t + f", data).df_residual == 12_000 - 1 - 4000 - 4 - 499


@pytest.mark.parametrize("share", [1e-5, 1e-7, 1e-9])
def test_slopes_that_are_all_but_collinear_span_the_same(share):
    d = panel().assign(near=lambda d: d.z + share * d.u)
    assert_allclose(*(rg.lm(f"y ~ x | f[z, {each}] + r", d).se for each in ("near", "u")), 1e-5)
