import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed


def test_the_conditional_f_sees_what_two_strong_first_stages_hide():
    p, q, *noise = np.random.default_rng(0).normal(size=(5, 1000))
    data = pd.DataFrame(
        {"p": p, "q": q, "a": p + q + noise[0], "b": p + q + noise[1], "y": noise[2]}
    )
    with pytest.warns(rg.RegressWarning, match="hardly tell them apart"):
        summary = rg.ivreg("y ~ a + b | p + q", data).summary()
    assert summary.diagnostics["statistic"][:2].min() > 800
    left = data.assign(left=rg.ivreg("a ~ b | p + q", data).residuals)
    by_hand = 2 * rg.lm("left ~ p + q", left).summary().f_test.statistic
    assert summary.conditional_f.loc["a", "statistic"] == pytest.approx(by_hand)
    assert by_hand < 10


GROUPED = mixed().assign(
    v=lambda d: d.x + d.u, firm=lambda d: d.index // 10, t=lambda d: d.index % 20
)
NEAR = np.abs(np.subtract.outer(GROUPED.index, GROUPED.index))
SAME_FIRM, SAME_T = (np.equal.outer(*[GROUPED[name].to_numpy()] * 2) for name in ("firm", "t"))
KERNELS = [
    ("HC1", NEAR == 0),
    ("HC3", NEAR == 0),
    (rg.cluster("firm"), SAME_FIRM),
    (rg.cluster("firm", "t"), SAME_FIRM | SAME_T),
    (rg.newey_west(lags=2), np.maximum(1 - NEAR / 3, 0)),
]


def two_step_gmm(y, X, Z, kernel):
    def minimum(covariance):
        weighted = np.linalg.solve(covariance, Z.T @ X).T
        return y - X @ np.linalg.solve(weighted @ Z.T @ X, weighted @ Z.T @ y)

    scores = Z * minimum(Z.T @ Z)[:, None]
    moments = Z.T @ minimum(covariance := scores.T @ kernel @ scores)
    return moments @ np.linalg.solve(covariance, moments)


@pytest.mark.parametrize(
    ("vcov", "kernel", "absorb"),
    [(*each, None) for each in KERNELS] + [(*KERNELS[i], "k") for i in (0, 2, 3)],
)
def test_robust_overidentification_is_hansen_s(vcov, kernel, absorb):
    data, root = GROUPED, np.sqrt(GROUPED[["w"]].to_numpy())
    formula = "y ~ x + z | z + v + u + I(2 * u) + I(v^2)"
    fit = rg.ivreg(formula, data, weights="w", absorb=absorb, vcov=vcov)
    dummies = root * pd.get_dummies(data.k * bool(absorb)).to_numpy(float)
    columns = root * np.c_[data[["y", "x", "z", "v", "u"]], data.v**2]
    columns -= dummies @ np.linalg.lstsq(dummies, columns, rcond=None)[0]
    expected = two_step_gmm(columns[:, 0], columns[:, 1:3], columns[:, 2:], kernel)
    assert_allclose(
        fit.summary().diagnostics.loc["Hansen's J", ["df1", "statistic"]], [2, expected]
    )
    assert fit.summary(vcov="classical").diagnostics.index[-1] == "Sargan"


def test_hansen_s_test_needs_more_clusters_than_restrictions():
    fit = rg.ivreg("y ~ x | v + u + z", GROUPED, vcov=rg.cluster("h"))
    assert np.isnan(fit.summary().diagnostics.loc["Hansen's J", "statistic"])


@pytest.mark.parametrize("source", ["name", "vector", "dask"])
def test_robust_tests_outlive_the_rows(source, tmp_path):
    formula, data = "y ~ x + z | v + u + I(z^2) + I(v^2)", GROUPED
    expected = rg.ivreg(formula, data, absorb="k", vcov=rg.cluster("firm")).summary()
    if source == "dask":
        data = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=4)
    vcov = rg.cluster(GROUPED.firm if source == "vector" else "firm")
    fit = rg.ivreg(formula, data, absorb="k", vcov=vcov)
    fit.save(tmp_path / "first.json")
    rg.load(tmp_path / "first.json").save(tmp_path / "second.json")
    for each in (fit, rg.load(tmp_path / "second.json"), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(each.summary().diagnostics, expected.diagnostics)
        pd.testing.assert_frame_equal(each.summary().conditional_f, expected.conditional_f)
        assert each.summary(vcov="classical").diagnostics.index[-1] == "Sargan"


def test_a_file_without_robust_tests_still_gives_its_coefficients(tmp_path):
    fit = rg.ivreg("y ~ x + z | v + u + I(z^2)", GROUPED, vcov="HC1")
    rg.LinearModel.save(fit, tmp_path / "model.json")  # which records no tests
    loaded = rg.load(tmp_path / "model.json")
    assert_allclose(loaded.summary().coefficients, fit.summary().coefficients)
    assert [
        "F of excluded instruments" in rg.compare(each).table.index for each in (fit, loaded)
    ] == [True, False]


@pytest.mark.parametrize("vcov", [None, rg.cluster("firm")])
@pytest.mark.parametrize(
    ("formula", "absorb"),
    [
        ("y ~ v + x | z + g + x", None),
        ("y ~ v + x | z + x", "k"),
        ("y ~ v + x * h | z + I(z + x) + x * h", None),
        ("y ~ 0 + v + x | z + x", None),
        ("y ~ 0 + v | 0 + z", None),
    ],
)
def test_a_table_gives_the_f_of_the_excluded_instruments(formula, absorb, vcov, tmp_path):
    fit = rg.ivreg(formula, GROUPED, weights="w", absorb=absorb, vcov=vcov)
    df, _, weak, p_value = fit.summary().diagnostics.iloc[0]
    first = fit.first_stage()["v"]
    first.save(tmp_path / "first.json")
    for each in (first, first.update(), rg.load(tmp_path / "first.json")):
        found = each.glance()[["df", "statistic", "first_stage_f", "p_value"]]
        assert_allclose(found.iloc[0], [df, weak, weak, p_value])
        assert each.summary().f_test.statistic == pytest.approx(weak)
        assert "F of excluded instruments" in str(each.summary())
    table = rg.compare(first, fit, digits=3).table
    assert table.loc["F of excluded instruments"].tolist() == [f"{weak:.3f}"] * 2
    assert table.loc["F-statistic", "(1)"] == ""


def test_a_control_inside_an_instrument_leaves_the_first_stage_no_f():
    fit = rg.ivreg("y ~ v + x | z + poly(x, 2)", GROUPED)
    table = rg.compare(fit.first_stage()["v"], fit, digits=3).table
    weak = fit.summary().diagnostics.iloc[0, 2]
    assert table.loc["F of excluded instruments"].tolist() == ["", f"{weak:.3f}"]
