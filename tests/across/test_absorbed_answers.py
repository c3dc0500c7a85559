"""Means, averages and diagnostics with absorbed effects are those of the model with dummies."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.across.test_absorbed_slopes import panel

pytestmark = pytest.mark.filterwarnings("ignore::regress.RegressWarning")
DUMMIES = {"f": "C(f)", "f + t": "C(f) + C(t)", "r + f[u]": "C(r) + C(f) * u"}
MODELS = {
    "lm": lambda right, d, **given: rg.lm(f"I(y + 9) ~ {right}", d, weights="w", **given),
    "poisson": lambda right, d, **given: rg.glm(f"n ~ {right}", d, family="poisson", **given),
    "logit": lambda right, d, **given: rg.glm(f"b ~ {right}", d, family="binomial", **given),
}
ERRORS = ["Estimate", "Std. Error"]


def data(*shape):
    d, random = panel(*shape), np.random.default_rng(2)
    d["b"] = 1 * (random.logistic(d.x / 3) > 0)
    return d.assign(arm=random.choice(list("abc"), len(d)), x=d.x + 5)


def both(model, absorbed, d=None, **given):
    d, fit = data(8, 30) if d is None else d, MODELS[model]
    return fit(f"x * arm | {absorbed}", d, **given), fit(
        f"x * arm + {DUMMIES[absorbed]}", d, **given
    )


@pytest.mark.parametrize("absorbed", DUMMIES)
@pytest.mark.parametrize("model", MODELS)
class TestAgainstDummies:
    @pytest.mark.parametrize("vcov", ["classical", "HC0", "HC3"])
    def test_averages(self, model, absorbed, vcov):
        ours, theirs = both(model, absorbed, vcov=vcov)
        for call in (
            lambda fit: fit.average_effects(["x", "arm"]),
            lambda fit: fit.average_effects(["x", "arm"], by="s", ratio=True),
            lambda fit: fit.average_predictions("arm"),
            *[lambda fit: fit.means("arm")] * ("[" not in absorbed),
        ):
            assert_allclose(
                call(ours)[[*ERRORS, "lwr"]], call(theirs)[[*ERRORS, "lwr"]], 1e-5, equal_nan=False
            )

    def test_clusters_differ_only_by_their_factor(self, model, absorbed):
        ours, theirs = both(model, absorbed, vcov=rg.cluster("t"))
        found, expected = (fit.average_predictions("arm")["Std. Error"] for fit in (ours, theirs))
        assert_allclose(found / ours.se["x"], expected / theirs.se["x"], 1e-5)

    def test_influence(self, model, absorbed):
        ours, theirs = both(model, absorbed)
        for name in "rstandard", "rstudent", "cooks_distance", "dffits", "covratio":
            assert_allclose(getattr(ours, name)(), getattr(theirs, name)(), 1e-5)
        assert_allclose(ours.dfbetas()["x"], theirs.dfbetas()["x"], 1e-5, 1e-8)


@pytest.mark.parametrize("shape", [(8, 12), (8, 30)])
@pytest.mark.parametrize("absorbed", ["f", "f + t"])
@pytest.mark.parametrize("model", ["lm", "poisson"])
def test_check(model, absorbed, shape):
    d = data(*shape).assign(y=lambda d: d.y + (d.x - 5) ** 2 / 5)
    ours, theirs = (fit.check().table["evidence"] for fit in both(model, absorbed, d))
    same = ours.index.difference(["Non-constant variance", "Collinearity", "Correlated errors"])
    assert list(ours[same]) == list(theirs[same])
    if model == "lm":
        assert len({each["Correlated errors"].split(";")[0] for each in (ours, theirs)}) == 1


def test_reset():
    ours, theirs = both("lm", "r + f[u]")
    assert_allclose(ours.reset_test().p_value, theirs.reset_test().p_value, 1e-6)


def test_check_names_the_unit_to_cluster_by():
    d = data(20, 14).assign(y=lambda d: d.x + d.z.cumsum())
    assert 'rg.cluster("f")' in str(rg.lm("y ~ x | f + t", d).check())


def test_an_offset_an_aliased_column_and_separation():
    d = data().assign(size=lambda d: d.f % 4, cut=lambda d: 1 * (d.index % 41 == 0))
    d["n"] *= 1 - d.cut
    ours, theirs = (
        rg.glm(f"n ~ {right}", d, family="poisson").average_effects("x")[ERRORS]
        for right in ("x + cut + size + offset(u) | f", "x + cut + offset(u) + C(f)")
    )
    assert_allclose(ours, theirs, 1e-5, equal_nan=False)


def test_instruments():
    d = data()
    ours = rg.ivreg("y ~ x + arm | z + arm", d, absorb="f", vcov="HC0")
    theirs = rg.ivreg("y ~ x + arm + C(f) | z + arm + C(f)", d, vcov="HC0")
    assert_allclose(ours.means("arm"), theirs.means("arm"), 1e-7)


def test_pickles_partitions_and_files(tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    fit, parts = (
        MODELS["poisson"]("x | f[t] + r", d, vcov=rg.cluster("t"))
        for d in (data(), dd.from_pandas(data(), 3))
    )
    for other in parts, pickle.loads(pickle.dumps(fit)):
        assert_allclose(other.average_effects()[ERRORS], fit.average_effects()[ERRORS], 1e-6)
    rg.lm("y ~ arm | f", data()).save(tmp_path / "fit.json")
    with pytest.raises(rg.RegressError, match="saved model"):
        rg.load(tmp_path / "fit.json").means("arm")


def test_what_the_effects_hold_is_not_known():
    d = data().assign(late=lambda d: d.t > 6, kind=lambda d: np.where(d.f < 3, "a", "b"))
    fit = rg.glm("n ~ x + x:late + kind | f + t", d, family="poisson", hierarchy="off")
    for name in "late", "kind":
        assert fit.average_predictions(name)["Estimate"].isna().all()
    with pytest.raises(rg.RegressError, match="average_predictions"):
        fit.means("kind")
    apart = d[(d.f < 3) == (d.t > 6)].query("t > 1")
    assert rg.lm("y ~ arm | f + t", apart).means("arm")["Estimate"].isna().all()


@pytest.mark.parametrize("factors", ["f + state", "state + t + f", "f + region + state"])
def test_means_count_nested_levels_equally_within_the_outer_ones(factors):
    d = data(8, 30).assign(state=lambda d: np.digitize(d.f, [1, 4]), region=lambda d: d.f < 4)
    dummies = " + ".join(f"C({name})" for name in factors.split(" + "))
    ours, theirs = (rg.lm(f"y ~ arm {right}", d) for right in (f"| {factors}", f"+ {dummies}"))
    assert_allclose(ours.means("arm"), theirs.means("arm"), 1e-7, equal_nan=False)


def test_refusals():
    with pytest.raises(rg.RegressError, match="have slopes"):
        rg.lm("y ~ arm | f[t]", data()).means("arm")
    with pytest.raises(rg.RegressError, match="do not extend"):
        rg.lm("y ~ arm | f", data(), vcov=rg.cluster("t", type="CR2")).means("arm")
    with pytest.raises(rg.RegressError, match="one call can take"):
        rg.lm("y ~ arm | f", data(2, 400)).average_predictions("arm", by="t")
