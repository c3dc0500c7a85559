from itertools import product

import numpy as np
import pandas as pd
import pytest

import regress as rg
from tests.inference.panel import columns, panel


def refitted_p_value(d, factors, null):
    root = np.sqrt(d.w.to_numpy())
    x = columns(d, "xv", factors) * root[:, None]
    y = (d.y - null * d.x).to_numpy() * root
    restricted = y - x[:, 1:] @ np.linalg.pinv(x[:, 1:], 1e-11) @ y
    members, bread = pd.get_dummies(d.g).to_numpy(float), np.linalg.pinv(x, 1e-11)
    ys = restricted[:, None] * (members @ np.array([*product([1, -1], repeat=9)]).T)
    t = np.abs(bread[0] @ ys) / np.linalg.norm(members.T * bread[0] @ (ys - x @ bread @ ys), axis=0)
    return np.mean(t >= t[0] * (1 - 1e-9))


@pytest.mark.parametrize("factors", [[], ["g"], ["t"], ["g", "t"]])
def test_it_is_a_refit_for_every_sign(factors):
    d = panel()
    d = d.assign(w=d.w * (d.index > 1))
    fit = rg.lm("y ~ x + v", d, absorb=factors or None, weights="w", vcov=rg.cluster("g"))
    test = fit.wild_test("x = 0.9", level=0.9)
    assert (test.n, test.p_value) == (512, refitted_p_value(d, factors, 0.9))
    assert test.statistic == pytest.approx((fit.coef["x"] - 0.9) / fit.se["x"])
    for end, outwards in zip(test.interval, (-1e-5, 1e-5), strict=True):
        inside, outside = (refitted_p_value(d, factors, end + k * outwards) for k in (-1, 1))
        assert outside <= 0.1 < inside


def test_random_signs_are_repeatable_and_near_the_usual_test_with_many_clusters():
    random = np.random.default_rng(0)
    d = pd.DataFrame(random.normal(size=(1200, 2)), columns=["x", "y"]).assign(
        g=np.arange(1200) // 4, t=random.integers(5, size=1200)
    )
    fit = rg.lm("y ~ x | t", d)
    first, again = (fit.wild_test("x", seed=3, vcov=rg.cluster("g")) for _ in range(2))
    assert (
        first.p_value
        == again.p_value
        == pytest.approx(fit.test("x", vcov=rg.cluster("g")).p_value, abs=0.02)
    )
    assert first.interval == pytest.approx(
        fit.confint(vcov=rg.cluster("g")).loc["x"].tolist(), abs=0.004
    )
    assert "9,999 draws of signs, clustered by g (300 clusters)" in str(first)


def test_five_clusters_reject_nothing():
    fit = rg.lm("y ~ x", panel().query("g < 5"), vcov=rg.cluster("g"))
    assert fit.wild_test("x = 1e12").p_value == 2 / 32
    assert fit.wild_test("x").interval == (-np.inf, np.inf)


def test_it_holds_its_level_where_the_usual_errors_do_not():
    random, usual, wild = np.random.default_rng(2), 0, 0
    g = np.repeat(np.arange(8), [3, 3, 4, 5, 6, 9, 15, 30])
    for _ in range(300):
        x, y = random.normal(size=(2, 8))[:, g] + random.normal(size=(2, len(g)))
        fit = rg.lm("y ~ x", {"x": x, "y": y, "g": g}, vcov=rg.cluster("g"))
        usual += fit.p_values["x"] <= 0.05
        wild += fit.wild_test("x").p_value <= 0.05
    assert 6 <= wild <= 27 < usual


def test_what_is_refused(tmp_path):
    fit = rg.lm("y ~ x + v", panel(), vcov=rg.cluster("g"))
    fit.save(tmp_path / "fit")
    for call, message in [
        (lambda: fit.wild_test("x = v = 0"), "one equation"),
        (lambda: fit.wild_test("x", vcov="HC1"), "one grouping"),
        (lambda: fit.wild_test("x", vcov=rg.cluster("g", "t")), "one grouping"),
        (lambda: fit.wild_test("x", n=10**9), "n must be"),
        (lambda: rg.load(tmp_path / "fit").wild_test("x"), "needs the rows"),
        (lambda: rg.glm("k ~ x", panel(), family="poisson").wild_test("x"), "CR2"),
    ]:
        with pytest.raises(rg.RegressError, match=message):
            call()
