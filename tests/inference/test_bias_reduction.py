import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.inference import bias_reduction
from tests.inference.panel import columns, panel, two_treated

CR2, CR3 = (rg.cluster("g", type=kind) for kind in ("CR2", "CR3"))


def error_and_df(fit, name="x"):
    return fit.summary().coefficients.loc[name, ["Std. Error", "df"]].tolist()


def dense_cr2(x, y, w, g):
    bread = np.linalg.pinv(x.T * w @ x, 1e-11) @ x.T * w
    left, parts = np.eye(len(y)) - x @ bread, []
    for at in (g == each for each in np.unique(g)):
        values, vectors = np.linalg.eigh(left[at] @ left[at].T)
        vectors, values = vectors[:, values > 1e-9], values[values > 1e-9]
        parts.append(bread[0, at] @ (vectors / np.sqrt(values)) @ vectors.T @ left[at])
    gram = np.array(parts) @ np.array(parts).T
    return [np.linalg.norm(np.array(parts) @ y), gram.trace() ** 2 / (gram**2).sum()]


@pytest.mark.parametrize(
    ("function", "formula", "weights", "expected"),
    [
        (rg.lm, "y ~ x + v", None, [0.09938851815, 7.079212677]),
        (rg.lm, "y ~ x + v + I(2 * v)", "w", [0.09095459264, 7.493546458]),
        (rg.lm, "y ~ x + v | g + t", "w", [0.06385194521, 6.87607275]),
        (rg.ivreg, "y ~ x + v | z + z2 + v", None, [0.1269717355, 7.031179046]),
        (rg.ivreg, "y ~ x + v | z + z2 + v", "w", [0.1752858657, 6.77228622]),
    ],
)
def test_cr2_is_estimatrs(function, formula, weights, expected):
    assert_allclose(
        error_and_df(function(formula, panel(), weights=weights, vcov=CR2)), expected, 1e-7
    )


@pytest.mark.parametrize("factors", [[], ["g"], ["t"], ["g", "t"], ["t", "half", "g"]])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("clusters", ["g", "pair"])
def test_cr2_is_its_definition(factors, weights, clusters):
    d = panel().sample(250, replace=True, random_state=1, ignore_index=True)
    d = d.assign(half=d.g * 2 + (d.t > 2006), pair=d.index // 2, w=d.w * (d.index > 2))
    options = {"absorb": factors or None, "vcov": rg.cluster(clusters, type="CR2")}
    fit = rg.lm("y ~ x + v", d, weights=weights, **options)
    d = d[d.w > 0] if weights else d.assign(w=1.0)
    expected = dense_cr2(columns(d, "xv", factors), *d[["y", "w", clusters]].to_numpy().T)
    assert_allclose(error_and_df(fit), expected, 1e-6)


@pytest.mark.parametrize("formula", ["y ~ x + v", "y ~ x + v | g + t", "y ~ x | t"])
def test_cr3_is_the_jackknife(formula):
    d = panel()
    fit = rg.lm(formula, d, weights="w", vcov=CR3)
    without = [rg.lm(formula, d[d.g != g], weights="w").coef["x"] for g in range(9)]
    assert fit.se["x"] == pytest.approx(np.linalg.norm(without - fit.coef["x"]) * (8 / 9) ** 0.5)


@pytest.mark.parametrize("clusters", ["g", "pair"])
def test_a_joint_test_is_hotellings(clusters):
    d = panel().assign(pair=lambda d: d.index // 2)
    fit = rg.lm("y ~ x + v + z", d, vcov=rg.cluster(clusters, type="CR2"))
    x = columns(d, "xvz")
    bread, parts = np.linalg.pinv(x), []
    left, white = np.eye(len(d)) - x @ bread, np.linalg.qr(bread[:2].T).Q.T
    for at in d.groupby(clusters).indices.values():
        values, vectors = np.linalg.eigh(left[np.ix_(at, at)])
        parts.append(white[:, at] @ (vectors / np.sqrt(values)) @ vectors.T @ left[at])
    p, scores = np.einsum("gsi,hti->ghst", parts, parts), np.array(parts) @ d.y.to_numpy()
    n = 6 / (np.einsum("ghst,ghts", p, p) + np.einsum("ghss,ghtt", p, p))
    wald = white @ d.y @ np.linalg.solve(scores.T @ scores, white @ d.y)
    for test in fit.test("x", "v"), fit.test("1000 * x + v", "x - v"):
        assert (test.statistic, test.df[1]) == pytest.approx((wald / 2 * (n - 1) / n, n - 1))


def test_a_glm_adjusts_its_working_rows_and_absorbs():
    d = panel()
    fit = rg.glm("k ~ x + v", d, family="poisson", vcov=CR2)
    root = np.sqrt(fit.fitted.to_numpy())
    working = columns(d, "xv") * root[:, None], d.k.to_numpy() / root - root
    assert_allclose(error_and_df(fit), dense_cr2(*working, np.ones(len(d)), d.g.to_numpy()), 1e-4)
    absorbed, dummies = (
        rg.glm(f"k ~ x {rest}", panel(), family="poisson", vcov=CR2) for rest in ("| g", "+ C(g)")
    )
    assert_allclose(error_and_df(absorbed), error_and_df(dummies), 1e-4)


def test_every_contrast_has_its_df_and_a_file_keeps_them(tmp_path):
    fit = rg.lm("y ~ x + v | t", panel(), weights="w", vcov=CR2)
    summed = rg.lm("y ~ x + I(v - x) | t", panel(), weights="w", vcov=CR2)
    fit.save(tmp_path / "fit")
    for each in fit, rg.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit)):
        assert each.test("x + v").df[1] == pytest.approx(error_and_df(summed)[1])
        assert each.test("x + v").p_value == pytest.approx(summed.p_values["x"], 1e-6, 0)
    assert rg.load(tmp_path / "fit").update(data=panel()).se.equals(fit.se)


def test_what_is_refused(monkeypatch):
    with pytest.raises(rg.RegressError, match="one grouping"):
        rg.cluster("g", "t", type="CR2")
    with pytest.raises(rg.RegressError, match="does not apply"):
        rg.gam("y ~ s(x)", panel(), vcov=CR2)
    monkeypatch.setattr(bias_reduction, "MOST_NUMBERS", 10)
    with pytest.raises(rg.RegressError, match="too large"):
        rg.lm("y ~ x", panel(), vcov=CR2)


def test_cr2_holds_its_level_where_the_usual_errors_do_not():
    random, usual, reduced = np.random.default_rng(1), 0, 0
    for _ in range(200):
        fit = rg.lm("y ~ D | g + t", two_treated(random, 20), vcov=rg.cluster("g"))
        usual += fit.p_values["D"] < 0.05
        reduced += fit.test("D", vcov=CR2).p_value < 0.05
    assert reduced <= 16
    assert usual >= 30
