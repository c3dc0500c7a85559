"""rlm is MASS's, rq is a linear program's minimum, and neither depends on units or size."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse

import regress as rg
from regress.estimators.robust import huber, quantile

MASS = {  # from R: the weighted estimates, errors and scale
    "huber": [38.086358, -0.14651306, 0.70319856, 0.0057744221, 10.070884],
    "bisquare": [38.196135, -0.14741391, 0.71230782, 0.0058492242, 10.048292],
}
FITS = {
    "huber": rg.rlm,
    "bisquare": lambda *given, **options: rg.rlm(*given, psi="bisquare", **options),
    "rq": lambda *given, **options: rg.rq(*given, tau=0.3, **options),
}


def fan(n, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"x": random.uniform(0, 10, n), "g": random.choice(list("abc"), n)})
    data["w"], data["o"] = random.uniform(1, 3, n), random.normal(size=n)
    return data.assign(y=data.x + (data.g == "b") + (1 + data.x / 5) * random.standard_t(3, n))


def least_loss(fit, y, weights=1.0):
    matrix, n = fit.model_matrix().to_numpy(), len(y)
    costs = np.concatenate(
        [0 * matrix[0], fit.tau * weights + 0 * y, (1 - fit.tau) * weights + 0 * y]
    )
    equations = sparse.hstack([matrix, sparse.eye(n), -sparse.eye(n)])
    bounds = [(None, None)] * matrix.shape[1] + [(0, None)] * (2 * n)
    return optimize.linprog(costs, A_eq=equations, b_eq=y, bounds=bounds).fun


@pytest.mark.parametrize("psi", MASS)
def test_rlm_agrees_with_r(auto, psi):
    fit = rg.rlm("mpg ~ horsepower", auto, psi=psi, weights="cylinders")
    assert_allclose([*fit.coef, *fit.se, fit.sigma], MASS[psi], rtol=1e-6)


def test_the_sandwiches_of_huber_agree_with_r(auto):
    errors = [rg.rlm("mpg ~ horsepower", auto, vcov=v).se for v in ("HC0", rg.cluster("year"))]
    assert_allclose(np.ravel(errors), [0.92454828, 0.0078697551, 2.9553155, 0.022398835], rtol=1e-6)


def test_the_bread_of_a_bisquare_is_the_slope_of_its_equations(auto):
    fit = rg.rlm("mpg ~ horsepower", auto, psi="bisquare")
    matrix, r = fit.model_matrix().to_numpy(), fit.residuals.to_numpy()
    below, psi, above = (
        (r + h) * np.maximum(1 - ((r + h) / 4.685 / fit.sigma) ** 2, 0) ** 2
        for h in (-1e-5, 0, 1e-5)
    )
    half = np.linalg.solve(matrix.T * (above - below) / 2e-5 @ matrix, matrix.T * psi)
    assert_allclose(fit.vcov("HC0"), half @ half.T, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:the (quantile is not unique|fits at neighbouring)")
@pytest.mark.parametrize("tau", [0.02, 0.5, 0.8])
@pytest.mark.parametrize("tied", [False, True])
def test_rq_is_the_minimum(tau, tied):
    for seed in range(8):
        data = fan(20 + 25 * seed, seed).round(0 if tied else 9)
        fit = rg.rq("y ~ x * g + I(2 * x) + offset(o)", data, tau=tau, weights="w")
        found = (data.w * fit.residuals * (tau - (fit.residuals < 0))).sum()
        assert found == pytest.approx(least_loss(fit, data.y - data.o, data.w), rel=1e-10)


def test_the_errors_of_rq_are_a_sandwich_of_densities():
    data, h = fan(400), (1.959964**2 * 1.5 / (2 * np.pi) / 400) ** (1 / 3)
    fit = rg.rq("y ~ x", data)
    gaps = fit.update(tau=0.5 + h).fitted - fit.update(tau=0.5 - h).fitted
    matrix = fit.model_matrix()
    bread = np.linalg.inv(matrix.T * (2 * h / gaps) @ matrix)
    assert_allclose(fit.vcov(), bread @ (matrix.T @ matrix).to_numpy() @ bread / 4, rtol=1e-6)
    scores = (
        matrix.mul(np.sign(fit.residuals.round(9)) / 2, axis=0).groupby(data.g).sum().to_numpy()
    )
    assert_allclose(fit.vcov(rg.cluster("g")), 1.5 * bread @ scores.T @ scores @ bread, rtol=1e-6)


@pytest.mark.parametrize("name", FITS)
class TestEach:
    def test_units_origin_order_and_zero_weights_do_not_matter(self, name):
        data = fan(201)
        moved = pd.concat([data[::-1], fan(9, 1).assign(w=0)]).eval("w = 1e5 * w")
        fit = FITS[name]("y ~ x + g", data, weights="w")
        other = FITS[name]("I(1e-8 * (y + 1e3)) ~ I(1e6 * x + 1e10) + g", moved, weights="w")
        for vcov in (None, "HC1"):
            ours, theirs = (each.tidy(vcov=vcov)["statistic"][1:] for each in (fit, other))
            assert_allclose(ours, theirs, rtol=1e-5)

    def test_the_size_of_an_outlier_does_not_matter(self, name):
        data = fan(201)
        near, far = (
            FITS[name]("y ~ x + g", data.assign(y=data.y + size * (data.index == 3)))
            for size in (1e3, 1e13)
        )
        assert_allclose([*far.coef, *far.se], [*near.coef, *near.se], rtol=1e-5)

    def test_large_data_take_a_shortcut_to_the_same_fit(self, name, monkeypatch):
        data = fan(12_001).assign(g=lambda d: d.g.mask(d.index < 21, "rare"))
        quick = FITS[name]("y ~ x + g", data, weights="w")
        monkeypatch.setattr(quantile, "_FEW_ROWS", 10**6)
        monkeypatch.setattr(huber, "_MANY_ROWS", 10**6)
        plain = quick.update()
        assert_allclose([*quick.coef, *quick.se], [*plain.coef, *plain.se], rtol=1e-6)

    def test_a_file_gives_the_same_answers(self, name, tmp_path):
        fit = FITS[name]("y ~ x + I(2 * x) + g", data := fan(201), vcov="HC1")
        fit.save(tmp_path / "fit.json")
        loaded = rg.load(tmp_path / "fit.json")
        assert str(loaded.summary()) == str(fit.summary())
        assert_allclose(loaded.predict(data, se_fit=True), fit.predict(data, se_fit=True))
        assert_allclose(loaded.pairwise("g"), fit.pairwise("g"))

    def test_resamples_are_copies_of_rows(self, name):
        fit = FITS[name]("y ~ x", fan(301))
        assert_allclose(fit.bootstrap(n=150, seed=1).se, fit.update(vcov="HC0").se, rtol=0.35)

    @pytest.mark.parametrize("call", ["f.aic", "f.drop1()", "f.predict(interval='prediction')"])
    def test_what_has_no_meaning_is_refused(self, name, call):
        with pytest.raises(rg.RegressError, match=r"a model from r(lm|q)\(\) has no"):
            eval(call, {"f": FITS[name]("y ~ x", fan(51))})


def test_a_median_that_is_not_unique_says_so():
    with pytest.warns(rg.RegressWarning, match="not unique"):
        fit = rg.rq("y ~ 1", {"y": [1, 2, 4, 8, 16, 32, 64, 128]})
    assert fit.coef.item() == pytest.approx(12)
    assert fit.loss == pytest.approx(112.5)


def test_a_scale_of_zero_has_no_tests():
    data = {"x": range(11), "y": [0, 3, 6, 9, 12, 15, 18, 21, 24, -5, 70]}
    with pytest.warns(rg.RegressWarning, match="scale is zero"):
        fit = rg.rlm("y ~ x", data, psi="bisquare")
    assert (fit.coef["x"], fit.sigma) == (pytest.approx(3), 0)
    assert fit.p_values.isna().all()
    assert fit.robustness_weights.round(3).tolist() == [1] * 9 + [0] * 2


def test_the_plot_shows_each_quantile():
    pytest.importorskip("matplotlib")
    fit = rg.rq("y ~ x", fan(201))
    drawn = fit.plot("x", taus=[0.75, 0.25]).axes[0].lines[0].get_ydata()
    assert_allclose(drawn, [fit.update(tau=tau).coef["x"] for tau in (0.25, 0.75)])


def test_update_changes_or_keeps_psi():
    data = fan(80)
    bisquare = rg.rlm("y ~ x", data).update(psi="bisquare")
    assert_allclose(bisquare.coef, FITS["bisquare"]("y ~ x", data).coef)
    assert_allclose(bisquare.update(". ~ g").coef, FITS["bisquare"]("y ~ g", data).coef)
    assert_allclose(bisquare.update(psi=None).coef, rg.rlm("y ~ x", data).coef)


def test_a_quantile_is_scored_by_its_own_loss():
    fit, new = rg.rq("y ~ x", fan(81), tau=0.9, weights="w"), fan(50, seed=1)
    gaps = new.y - fit.predict(new)
    expected = np.average(gaps * (0.9 - (gaps < 0)), weights=new.w)
    assert fit.score(new).quantile_loss.item() == pytest.approx(expected)


def test_a_quantile_of_a_logarithm_is_not_called_a_mean_or_a_median():
    fit = rg.rq("log(w) ~ x + g", fan(81), tau=0.9)
    assert "ratios of quantiles" in str(fit.tidy(exponentiate=True))
    assert "Ratios of quantiles" in str(fit.pairwise("g", exponentiate=True))
    assert "quantiles of w" in str(fit.means("g", back_transform=True))


def test_the_summary_of_rlm_has_the_quartiles_of_its_residuals(tmp_path):
    fit = rg.rlm("y ~ x", fan(80))
    lines = str(fit.summary()).split("\n")
    shown = lines[lines.index("Residuals:") + 2].split()
    assert_allclose(np.array(shown, float), np.percentile(fit.residuals, range(0, 101, 25)), 1e-3)
    fit.save(tmp_path / "fit")
    assert str(rg.load(tmp_path / "fit").summary()) == str(fit.summary())


@pytest.mark.parametrize("copies", [3, 5])
def test_rlm_gives_the_same_estimates_for_copies_of_the_rows(copies):
    data = fan(500)
    assert_allclose(rg.rlm("y ~ x", pd.concat([data] * copies)).coef, rg.rlm("y ~ x", data).coef)


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_the_units_of_rlms_weights_are_nothing(unit):
    data = fan(200)
    fit, other = (rg.rlm("y ~ x", data, weights=data.w * each) for each in (1, unit))
    assert_allclose([other.coef, other.se], [fit.coef, fit.se], 1e-6)


def test_rlm_tests_on_the_residual_degrees_of_freedom(auto):
    fit = rg.rlm("mpg ~ weight", auto[:12])
    assert fit.df_residual == 10
    half = fit.confint().iloc[:, 1] - fit.coef
    assert (half / fit.se).tolist() == pytest.approx([2.228138852] * 2)  # qt(0.975, 10)
