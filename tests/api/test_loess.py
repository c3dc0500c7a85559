"""loess is R's, and its shortcuts stay within the accuracy that the docs state."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.estimators.local import surface

NEW = {"horsepower": [98, 260], "weight": [3000, 5000]}


def wavy(n, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"x": random.lognormal(0, 0.5, n), "z": random.random(n)})
    return data.assign(y=np.sin(2 * data.x) + data.z**2 + random.normal(0, 0.5, n))


# From R: the two predictions, their errors, and the upper end of the first's interval.
@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        ("mpg ~ horsepower", {}, [22.1397391, 16.0799916, 0.372641727, 3.07953032, 22.8723978]),
        (
            "mpg ~ horsepower",
            {"span": 1.5, "degree": 0},
            [23.9541332, 20.271715, 0.357057498, 0.394567325, 24.6561266],
        ),
        (
            "mpg ~ horsepower",
            {"degree": 1, "family": "symmetric"},
            [22.5247611, 8.86061457, 0.293994048, 1.32909136, 23.1027812],
        ),
        (  # the fits are R's without se = TRUE, which changes them
            "mpg ~ horsepower",
            {"weights": "cylinders", "family": "symmetric"},
            [21.149667782, 15.774861540, 0.329579243, 2.163498969, 21.797660983],
        ),
        (
            "mpg ~ horsepower + weight",
            {"span": 0.5, "weights": "cylinders"},
            [20.7995218, 13.8322107, 0.521126035, 2.63319254, 21.824239],
        ),
    ],
)
def test_it_agrees_with_r(auto, formula, options, expected):
    found = rg.loess(formula, auto, **options).predict(NEW, interval="confidence", se_fit=True)
    assert_allclose([*found["fit"], *found["se.fit"], found["upr"][0]], expected, rtol=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "symmetric"])
def test_units_origin_and_order_do_not_matter(family):
    data = wavy(150)
    moved = data[::-1].eval("x = 1e9 * x + 1e10").eval("z = z / 1e6").assign(w=1e4)
    fit = rg.loess("y ~ x + z", data, family=family)
    other = rg.loess("y ~ x * z", moved, family=family, weights="w")
    assert_allclose(other.predict(se_fit=True).sort_index(), fit.predict(se_fit=True), rtol=1e-7)


def test_a_quadratic_is_reproduced_beyond_the_data():
    fit = rg.loess("I(x^2 - x) ~ x", wavy(50), span=0.4)
    assert fit.predict({"x": [0.1, 9]}).tolist() == pytest.approx([-0.09, 72], rel=1e-6)


def test_ties_that_fill_a_span_give_their_mean():
    data = wavy(90).assign(x=lambda d: d.index % 3)
    means = data.groupby("x").y.transform("mean")
    assert_allclose(rg.loess("y ~ x", data, span=0.2).fitted, means, rtol=1e-8)


@pytest.mark.parametrize(
    ("formula", "span", "share"), [("y ~ x", 0.1, 0.15), ("y ~ x + z", 0.3, 0.5)]
)
def test_large_data_are_interpolated_to_the_stated_accuracy(formula, span, share, monkeypatch):
    data, new = wavy(6000), wavy(100, 1).query("0.4 < x < 2.5")
    found = rg.loess(formula, data, span=span).predict(new, se_fit=True)
    monkeypatch.setattr(surface, "_EXACT_POINTS", (10**6, 10**6))
    exact = rg.loess(formula, data, span=span).predict(new, se_fit=True)
    assert 0 < (abs(found - exact).max(axis=1) / exact["se.fit"]).max() < share


@pytest.mark.parametrize(("formula", "share"), [("y ~ x", 0.05), ("y ~ x + z", 0.2)])
def test_a_file_holds_the_surface_and_no_rows(formula, share, tmp_path):
    fit = rg.loess(formula, data := wavy(200), span=0.4)
    fit.save(tmp_path / "fit.json")
    loaded, exact = rg.load(tmp_path / "fit.json"), fit.predict(data, se_fit=True)
    assert str(loaded) == str(fit) == str(pickle.loads(pickle.dumps(fit)))
    assert (
        abs(loaded.predict(data, se_fit=True) - exact).max(axis=1) < share * exact["se.fit"]
    ).all()
    assert np.isnan(loaded.predict({"x": [99], "z": [0.5]}).item())
    nodes = loaded._fit.surface.axes[0] * loaded._fit.scales[0]
    assert np.isclose(nodes[:, None], data.x.to_numpy(), rtol=1e-12, atol=0).sum() == 2  # the range


def test_folds_refit_it():
    data = wavy(90).assign(fold=lambda d: d.index % 3)
    found = rg.loess("y ~ x", data, span=0.5).cross_validate(folds="fold").predictions
    alone = rg.loess("y ~ x", data, span=0.5, subset="fold != 0")
    assert_allclose(found[::3], alone.predict(data[::3]))


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ x + I(z > 0.5)", {}, "takes numbers"),
        ("y ~ 1", {}, "one to 4 numeric predictors"),
        ("y ~ x + offset(z)", {}, "no offset"),
        ("y ~ I(0 * x)", {}, "only one value"),
        ("y ~ x", {"span": 0.05}, "Use at least a span of 0.1"),
        ("y ~ x", {"span": -1}, "positive share"),
    ],
)
def test_what_it_cannot_fit_is_refused(formula, options, cause):
    with pytest.raises(rg.RegressError, match=cause):
        rg.loess(formula, wavy(40), **options)


def test_the_plot_is_the_prediction():
    pytest.importorskip("matplotlib")
    fit = rg.loess("y ~ x", wavy(80))
    x, y = fit.plot().lines[-1].get_data()
    assert_allclose(y, fit.predict({"x": x}))
    assert rg.loess("y ~ x + z", wavy(80)).plot().get_ylabel() == "z"


def test_update_changes_the_options_that_it_is_given():
    data = wavy(80)
    fit = rg.loess("y ~ x", data, span=0.5, degree=1).update(span=0.9, family="symmetric")
    expected = rg.loess("y ~ x", data, span=0.9, degree=1, family="symmetric")
    assert_allclose(fit.fitted, expected.fitted)
    usual = fit.update(". ~ . + z", span=None, degree=None, family=None)
    assert_allclose(usual.fitted, rg.loess("y ~ x + z", data).fitted)
    with pytest.raises(rg.RegressError, match="span must be"):
        fit.update(span=0)


@pytest.mark.parametrize(
    "call",
    [
        rg.compare,
        rg.anova,
        rg.plots.coefficients,
        rg.LocalModel.equation,
        lambda fit: fit.confint(),
    ],
)
def test_a_call_on_coefficients_says_that_there_are_none(call):
    with pytest.raises(rg.RegressError, match="has no coefficients"):
        call(rg.loess("y ~ x", wavy(40)))


def with_outlier(n, far):
    data = wavy(n)
    data.loc[0, "x"] = far
    return data


def test_a_far_outlier_or_a_far_node_does_not_lower_the_degree():
    data = with_outlier(60, 1e5)
    fit = rg.loess("I(x^2 - x * z) ~ x + z", data, span=1)
    assert_allclose(fit.residuals[1:], 0, atol=1e-7)
    far = np.array([1e2, 1e4, 1e6])
    assert_allclose(rg.loess("I(x^2) ~ x", wavy(60)).predict({"x": far}), far**2, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "far"), [("y ~ x", 1e6), ("y ~ x + z", 1e4), ("y ~ I(x^6)", 1), ("y ~ round(x)", 1)]
)
def test_a_file_is_as_accurate_with_long_tails_or_few_values(formula, far, tmp_path):
    fit = rg.loess(formula, data := with_outlier(120, far))
    fit.save(tmp_path / "fit.json")
    exact = fit.predict(data, se_fit=True)
    errors = abs(rg.load(tmp_path / "fit.json").predict(data, se_fit=True) - exact)
    assert (errors.max(axis=1) < 0.05 * exact["se.fit"]).all()


def test_bins_keep_their_errors_beside_a_far_outlier(monkeypatch):
    data = with_outlier(400, 1e4)
    exact = rg.loess("y ~ x + z", data).predict(se_fit=True)
    monkeypatch.setattr(surface, "_EXACT_POINTS", (10, 10))
    found = rg.loess("y ~ x + z", data).predict(se_fit=True)
    assert_allclose(found["se.fit"], exact["se.fit"], rtol=0.1)


def test_three_predictors_of_too_many_rows_are_refused():
    with pytest.raises(rg.DataError, match="5,000 distinct rows, and these data have 5,001"):
        rg.loess("y ~ x + z + u", wavy(5001).assign(u=np.arange(5001) % 7))


@pytest.mark.parametrize("code", [9999, 1e15, 1e30])
@pytest.mark.parametrize("seed", range(10))
def test_a_symmetric_fit_ignores_a_code_for_missing(code, seed):
    random = np.random.default_rng(seed)
    x = random.integers(1, 8, 100)
    y = np.where(np.arange(100) < 2, code, x / 3 + random.normal(size=100))
    fit = rg.loess("y ~ x", {"x": x, "y": y}, family="symmetric")
    assert_allclose(fit.fitted, x / 3, atol=2)


def test_bins_of_a_score_and_a_number_follow_the_direct_fit(monkeypatch):
    random = np.random.default_rng(1)
    data = pd.DataFrame({"x": random.integers(1, 6, 2500), "z": random.normal(size=2500)})
    data["y"] = np.sin(data.x) + data.z + random.normal(size=2500)
    new = {"x": np.arange(1, 5, 0.25), "z": [0.0] * 16}
    direct = rg.loess("y ~ x + z", data).predict(new, se_fit=True)
    monkeypatch.setattr(surface, "_EXACT_POINTS", (100, 100))
    binned = rg.loess("y ~ x + z", data).predict(new)
    assert ((binned - direct.fit).abs() < 0.25 * direct["se.fit"]).all()


@pytest.mark.parametrize("seed", range(5))
def test_tied_rows_that_fill_the_span_are_fitted_by_their_mean(seed):
    random = np.random.default_rng(seed)
    x = np.where(random.random(21_000) < 0.7, 0, random.exponential(size=21_000) ** 2)
    y = x + random.normal(size=21_000)
    found = rg.loess("y ~ x", {"x": x, "y": y}, span=0.3).predict({"x": [0]})
    assert found.item() == pytest.approx(y[x == 0].mean(), abs=0.01)
