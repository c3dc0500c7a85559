"""Each replicate is a refit, and rows that may be correlated are drawn together."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import regress as rg
from tests.simulate import mixed


def clustered():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"id": np.repeat(range(50), 10), "t": np.tile(range(10), 50)})
    z, v, u = (random.normal(size=50)[data.id] + 0.3 * random.normal(size=500) for _ in range(3))
    data = data.assign(z=z, x=z + v / 2, y=z + v / 2 + u, w=random.uniform(1, 3, 500))
    return data.assign(count=random.poisson(np.exp(data.y / 3)), state=data.id // 2)


DATA = clustered()
FITS = {
    "lm": lambda data, **given: rg.lm("y ~ x + offset(t / 9)", data, **given),
    "glm": lambda data, **given: rg.glm("count ~ x", data, family="poisson", **given),
    "ivreg": lambda data, **given: rg.ivreg("y ~ x | z", data, **given),
}


@pytest.mark.parametrize("kind", FITS)
def test_a_replicate_is_the_fit_of_the_drawn_clusters(kind):
    """The first two clusters have no weight, and so cannot be drawn."""
    data = DATA.assign(w=DATA.w * (DATA.id > 1) * (DATA.t != 3))
    found = FITS[kind](data, weights="w", vcov=rg.cluster("id")).bootstrap(n=3, seed=1)
    drawn = 2 + np.random.default_rng(1).integers(48, size=(3, 48))
    stacked = (pd.concat([data[data.id == each] for each in ids]) for ids in drawn)
    expected = [FITS[kind](each, weights="w").coef for each in stacked]
    assert_allclose(found.replicates, expected, atol=1e-5)
    assert "48 clusters of id" in str(found)


def test_its_errors_are_near_those_of_the_model():
    fit = rg.lm("y ~ x", DATA, vcov=rg.cluster("id"))
    assert_allclose(fit.bootstrap(n=500, seed=1).se, fit.se, rtol=0.15)
    rows = fit.bootstrap(n=500, seed=1, vcov="classical")
    assert_allclose(rows.se, fit.update(vcov="HC0").se, rtol=0.15)
    assert rows.replicates.equals(fit.update(vcov="HC3").bootstrap(n=500, seed=1).replicates)
    assert "drawing" not in str(rows)


def test_of_nested_groupings_the_coarsest_is_drawn():
    fit = rg.lm("y ~ x", DATA)
    kinds = rg.cluster("state"), rg.cluster("id", "state"), rg.cluster(DATA.state * 7)
    first, *others = (fit.bootstrap(n=5, seed=0, vcov=kind).replicates for kind in kinds)
    assert all(first.equals(each) for each in others)


def test_what_does_not_say_what_to_draw_is_refused():
    fit = rg.lm("y ~ x", DATA)
    with pytest.raises(rg.RegressError, match="both t and id, which cross"):
        fit.update(vcov=rg.cluster("id", "t")).bootstrap()
    with pytest.raises(rg.RegressError, match="supplied covariance matrix"):
        fit.update(vcov=fit.vcov()).bootstrap()
    with pytest.raises(rg.DataError, match="one cluster"):
        fit.bootstrap(vcov=rg.cluster(np.zeros(500)))


def test_newey_west_draws_blocks():
    x, u = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(2, 1003)))
    fit = rg.lm("y ~ x", {"x": x, "y": x + u}, vcov=rg.newey_west(lags=9))
    found = fit.bootstrap(n=1000, seed=0)
    assert_allclose(found.se, fit.se, rtol=0.1)
    assert (found.se > 1.5 * fit.update(vcov=None).se).all()
    assert "blocks of 10 rows" in str(found)


class TestBootstrap:
    def test_each_replicate_is_the_fit_of_its_resample(self):
        data = mixed(60)
        replicates = rg.lm("y ~ x * h", data, weights="w").bootstrap(n=3, seed=5).replicates
        for i, rows in enumerate(np.random.default_rng(5).integers(60, size=(3, 60))):
            assert_allclose(
                replicates.loc[i], rg.lm("y ~ x * h", data.iloc[rows], weights="w").coef
            )

    def test_the_figures_are_those_of_the_replicates(self):
        fit = rg.lm("y ~ x", mixed(60))
        result = fit.bootstrap(n=50, seed=0)
        draws = result.replicates.to_numpy()
        columns = fit.coef, draws.mean(axis=0) - fit.coef, draws.std(axis=0, ddof=1)
        assert_allclose(result.table.T, [*columns, *np.quantile(draws, [0.025, 0.975], axis=0)])
        assert_allclose(result.vcov(), np.cov(draws.T))

    @pytest.mark.parametrize("function", [rg.lm, partial(rg.glm, family="gaussian")])
    def test_an_absent_baseline_spoils_all_that_is_measured_from_it(self, function):
        data = mixed(60).assign(g=lambda d: d.g.mask(d.index == 0, "_"))
        with pytest.warns(rg.RegressWarning, match="rare level"):
            replicates = function("y ~ x + g", data).bootstrap(n=20, seed=1).replicates
        absent = (np.random.default_rng(1).integers(60, size=(20, 60)) > 0).all(axis=1)
        assert (replicates.isna() == np.outer(absent, [1, 0, 1, 1, 1])).all(axis=None)

    def test_an_absent_level_spoils_only_its_own_coefficient(self):
        data = mixed(60).assign(rare=lambda d: d.index == 0)
        with pytest.warns(rg.RegressWarning, match="rare level"):
            replicates = rg.lm("y ~ x + rare", data).bootstrap(n=200, seed=1).replicates
        assert replicates.isna().any().tolist() == [False, False, True]


class TestAnyStatistic:
    @pytest.mark.parametrize("vcov", [None, rg.cluster("id")])
    @pytest.mark.parametrize("function", [rg.lm, partial(rg.glm, family="poisson", tol=1e-12)])
    def test_it_sees_the_model_of_the_rows_drawn(self, function, vcov):
        data = DATA.assign(row=range(500))
        fit = function("count ~ x", data, weights="w", subset="t > 0", vcov=vcov)
        drawn = []

        def figures(model):
            return [*model.coef, *model.se, model.aic, model.update(". ~ . + z").coef["z"]]

        def statistic(model):
            drawn.append(model.augment().row)
            return figures(model)

        found = fit.bootstrap(statistic=statistic, n=3, seed=1).replicates
        assert_allclose(found, [figures(fit.update(data=data.loc[at])) for at in drawn[1:]], 1e-6)
        assert_allclose(found.iloc[:, :2], fit.bootstrap(n=3, seed=1).replicates, 1e-6)

    def test_the_error_of_a_mean(self):
        found = rg.lm("y ~ 1", DATA).bootstrap(
            statistic=lambda m: {"mean": m.fitted.mean()}, seed=0
        )
        assert_allclose(found.se["mean"], DATA.y.sem(), rtol=0.07)

    @pytest.mark.parametrize("statistic", ["coef", lambda m: m.tidy(), lambda m: None])
    def test_what_is_no_statistic(self, statistic):
        with pytest.raises(rg.RegressError, match="statistic must"):
            rg.lm("y ~ x", DATA).bootstrap(statistic=statistic)


class TestAbsorbedEffects:
    @pytest.mark.filterwarnings("ignore:.*(could not estimate|is infinite)")
    @pytest.mark.parametrize("function", [rg.lm, partial(rg.glm, family="poisson", tol=1e-12)])
    def test_clusters_give_the_replicates_of_dummies(self, function):
        data, options = DATA.eval("count = count + 1"), {"vcov": rg.cluster("state")}
        found, expected = (
            function(f"count ~ x {right}", data, weights="w", **options).bootstrap(n=5, seed=1)
            for right in ("| id + t", "+ C(id) + C(t)")
        )
        assert_allclose(found.replicates.x, expected.replicates.x, rtol=1e-6)

    def test_levels_that_the_draws_break_up_are_refused(self):
        fit = rg.lm("y ~ x | state", DATA)
        with pytest.raises(rg.RegressError, match="must draw whole clusters"):
            fit.bootstrap()
        with pytest.raises(rg.RegressError, match="level of state that is split"):
            fit.bootstrap(vcov=rg.cluster("id"))


def test_separated_resamples_make_the_error_infinite():
    data = DATA[:100].assign(rare=[1] * 12 + [0] * 88, y=[0] + [1] * 11 + [0, 1] * 44)
    with pytest.warns(UserWarning, match="are separated") as caught:
        found = rg.glm("y ~ rare", data, family="binomial").bootstrap(n=50, seed=1)
    assert len(caught) == 1
    assert (found.table.loc["rare", ["Bias", "Std. Error", "97.5 %"]] == np.inf).all()
    assert_allclose(found.se.iloc[0], found.replicates.iloc[:, 0].std())


@pytest.mark.filterwarnings("ignore:.*(lost a column|aliased coefficients)")
@pytest.mark.parametrize("vcov", ["classical", "HC1"])
@pytest.mark.parametrize("function", [rg.lm, partial(rg.glm, family="Gamma", link="log"), rg.rlm])
def test_a_statistic_is_never_against_another_baseline(function, vcov):
    data = mixed(61).assign(g=[*"aa", *("bc" * 30)[1:]], y=lambda d: np.exp(np.sin(d.index)))
    fit = function("y ~ x + g", data).update(vcov=vcov)

    def replicates(statistic):
        with pytest.warns(UserWarning, match="could not estimate every"):
            return fit.bootstrap(statistic=statistic, n=20, seed=1).replicates

    plain = replicates(None)
    assert plain["gb"].isna().any()
    assert plain["x"].notna().all()
    assert_allclose(replicates(lambda model: model.coef), plain, rtol=1e-3, atol=1e-4)
    tidied = replicates(lambda model: model.tidy().set_index("term")["estimate"])
    assert_allclose(tidied, plain, rtol=1e-3, atol=1e-4)
    differences = replicates(lambda model: model.pairwise("g", adjust="none")["diff"])
    assert differences["c-b"].notna().all()


@pytest.mark.parametrize("absorbed", ["unit", "unit + t", "unit[t]"])
def test_a_unit_that_is_drawn_twice_costs_its_degrees_of_freedom_twice(absorbed):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"unit": np.repeat(range(40), 4), "t": np.tile(range(4), 40)})
    data = data.assign(x=random.normal(size=160), y=random.normal(size=160))
    fit = rg.lm(f"y ~ x | {absorbed}", data, vcov=rg.cluster("unit"))
    found = []

    def record(model):
        found.append((model.df_residual, model.predict(data, unseen="nan").count()))
        return model.sigma

    fit.bootstrap(n=5, seed=1, statistic=record)
    assert {df for df, _ in found} == {fit.df_residual}
    assert all(60 < predicted < 160 for _, predicted in found[1:])


def test_a_resample_names_each_absorbed_level_once(auto):
    fit = rg.lm("mpg ~ weight | year", auto, vcov=rg.cluster("year"))

    def gap(model):
        effects, slope = model.absorbed["year"], model.coef["weight"]
        assert effects.index.is_unique
        return (effects - (auto.mpg - slope * auto.weight).groupby(auto.year).mean()).abs().max()

    found = []
    fit.bootstrap(n=5, seed=1, statistic=lambda model: found.append(gap(model)) or model.sigma)
    assert max(found) < 1e-9
