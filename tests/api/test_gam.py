"""Additive models against mgcv 1.9, and the calls that follow a fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.estimators.additive.curves import curves

DATA = curves()
NEW = {"x": [0.5, 8], "z": [0.3, 1.2], "u": [1, -1], "g": ["b", "b"], "unit": ["u1", "u1"]}
# The criterion, dispersion and R squared; each smooth's edf; two predictions, and their errors.
MGCV = [
    ("y ~ g + s(x) + s(z)", {},
     [186.06, 0.565, 0.65133], [6.1845, 3.8376], [1.3072, -2.5555, 0.1798, 2.3397]),
    ("y ~ s(x, bs = 'cr') + s(z, bs = 'ps')", {"weights": "w"},
     [239.64, 2.3393, 0.30697], [5.0574, 3.475], [1.2824, -1.8508, 0.23049, 2.2884]),
    ("y ~ g + s(z, bs = 'cc') + s(unit, bs = 're')", {"method": "ML"},
     [206.94, 0.89711, 0.44637], [2.672, 1.3976], [0.8409, 1.0893, 0.21002, 0.20506]),
    ("y ~ s(x, z, k = 20) + u", {},
     [234.68, 1.1156, 0.31153], [11.334], [1.6285, -1.2327, 0.23259, 1.9034]),
    ("y ~ g + te(z, u) + s(x)", {},
     [170.73, 0.47133, 0.70913], [8.0651, 6.2479], [1.5123, -3.487, 0.20771, 2.1781]),
    ("y ~ g + s(x) + s(z) + ti(z, u, bs = c('tp', 'ps'))", {},
     [180.44, 0.52526, 0.67585], [6.146, 3.7534, 2.3478], [1.1205, -2.9391, 0.19027, 2.2635]),
    ("y ~ g + s(x, by = g)", {},
     [195.79, 0.63719, 0.60678], [4.5064, 4.4414, 3.9003], [1.3946, -2.2892, 0.14952, 2.4731]),
    ("y ~ s(x) + s(z, by = u)", {"select": True},
     [236.15, 1.2153, 0.25002], [4.0396, 1.5519], [1.5068, -2.5774, 0.18063, 1.66]),
    ("y ~ g + s(x) + s(z)", {"method": "GCV.Cp"},
     [0.61765, 0.56504, 0.6513], [5.6957, 4.0808], [1.2962, -2.5611, 0.18216, 2.2225]),
    ("won ~ s(x) + s(z) + offset(u / 5)", {"family": "binomial"},
     [92.643, 1, 0.23223], [4.8986, 2.2782], [1.0446, 6.2628, 0.37448, 9.1691]),
    ("won ~ s(x) + s(unit, bs = 're')", {"family": "binomial", "link": "probit", "method": "ML"},
     [96.742, 1, 0.18248], [4.5864, 2.0091], [0.44044, 3.4123, 0.22742, 4.6325]),
    ("count ~ s(x) + s(z)", {"family": "poisson", "method": "GCV.Cp"},
     [0.95087, 1, 0.11791], [6.0802, 4.148], [1.0205, -5.2152, 0.14194, 4.3429]),
    ("count ~ s(x) + s(z)", {"family": "negative.binomial"},
     [321.49, 1, 0.11378], [5.1375, 3.2806], [1.0325, -4.2052, 0.1673, 3.8159]),
    ("count ~ s(x) + s(z)", {"family": "quasipoisson"},
     [136.02, 2.0637, 0.11523], [4.9316, 3.2362], [1.0405, -3.1368, 0.17235, 3.9281]),
    ("size ~ s(x) + s(z)", {"family": "Gamma", "link": "log", "weights": "w"},
     [384.01, 0.26345, 0.21064], [5.246, 4.1172], [2.2798, 1.111, 0.08142, 1.0372]),
    ("size ~ s(x) + s(z)", {"family": "inverse.gaussian", "link": "log"},
     [382.69, 0.019456, 0.12851], [4.8568, 1.0457], [2.2251, 1.6484, 0.058953, 0.96909]),
]  # fmt: skip
SUMMARY = """
Family: poisson
Link function: log

Formula:
count ~ g + s(x, k = 5, bs = "cr") + s(z, bs = "cc")

Parametric coefficients:
            Estimate Std. Error z value Pr(>|z|)
(Intercept)  1.03458    0.08380  12.346   <2e-16 ***
gb           0.09077    0.11063   0.821   0.4119
gc          -0.22001    0.13321  -1.652   0.0986 .
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

Approximate significance of smooth terms:
       edf Ref.df Chi.sq p-value
"""


@pytest.mark.parametrize(("formula", "options", "figures", "edf", "predicted"), MGCV)
def test_a_fit_is_mgcvs_within_the_data_and_beyond(formula, options, figures, edf, predicted):
    fit = rg.gam(formula, DATA, **options)
    summary, found = fit.summary(), fit.predict(NEW, type="link", se_fit=True)
    assert_allclose([fit.criterion, fit.dispersion, summary.adj_r_squared], figures, rtol=2e-4)
    assert_allclose(summary.smooths["edf"], edf, atol=2e-3)
    assert_allclose([*found["fit"], *found["se.fit"]], predicted, rtol=2e-3)


def test_the_tests_of_curves_lines_and_variances_are_mgcvs():
    fit = rg.gam("y ~ g + s(x) + s(u) + s(unit, bs = 're') + s(z, bs = 'cc')", DATA)
    table = fit.summary().smooths
    assert table.index.tolist() == ["s(x)", "s(u)", "s(unit)", "s(z)"]
    assert_allclose(table["Ref.df"], [7.3967, 1.0007, 7, 8], atol=1e-3)
    assert_allclose(table["F"][:3], [14.557, 20.630, 0.69880], rtol=1e-3)
    assert_allclose(table["p-value"][1:], [1.262e-5, 0.10213, 6.77e-6], rtol=0.15)
    assert fit.aic == pytest.approx(336.74, abs=0.2)


def test_the_printouts_are_mgcvs():
    formula = 'count ~ g + s(x, k = 5, bs = "cr") + s(z, bs = "cc")'
    lines = str(rg.gam(formula, DATA, family="poisson").summary()).split("\n")
    assert [line.split() for line in lines[:-7]] == [line.split() for line in SUMMARY.splitlines()]
    assert lines[-2:] == [
        "R-sq.(adj) =  0.0832   Deviance explained = 14.7%",
        "-REML =  346.9  Scale est. = 1         n = 150",
    ]
    brief = str(rg.gam("y ~ g + s(x) + s(z)", DATA))
    assert "6.18 3.84  total = 13.02 \n\nREML score: 186.0567" in brief


def test_without_a_penalty_it_is_a_glm():
    plain = rg.glm("count ~ g + x", DATA, family="poisson", tol=1e-12)
    fit = rg.gam("count ~ g + x", DATA, family="poisson")
    assert_allclose(fit.summary().coefficients, plain.summary().coefficients, rtol=1e-4)
    assert fit.aic == pytest.approx(plain.aic)
    knots = np.quantile(DATA.x.unique(), [0.25, 0.5, 0.75])
    spline = rg.lm("y ~ ns(x, knots = knots)", DATA, env={"knots": knots})
    fixed = rg.gam("y ~ s(x, bs = 'cr', k = 5, fx = TRUE)", DATA)
    assert_allclose(fixed.fitted, spline.fitted)
    assert fixed.summary().smooths["F"].item() == pytest.approx(spline.summary().f_test.statistic)


def test_slopes_are_those_of_the_predictions():
    fit = rg.gam("won ~ g + s(x, by = g) + te(z, u, k = 3)", DATA, family="binomial")
    up, down = (fit.predict(DATA.assign(x=DATA.x + step)) for step in (1e-6, -1e-6))
    expected = (up - down).mean() / 2e-6
    assert fit.average_effects("x")["Estimate"].item() == pytest.approx(expected, rel=1e-4)


def test_the_terms_add_up_to_the_prediction():
    fit = rg.gam("y ~ g + s(x, by = g) + s(z, by = u)", DATA)
    terms = fit.predict(type="terms")
    assert terms.columns.tolist() == ["g", "s(x):ga", "s(x):gb", "s(x):gc", "s(z):u"]
    assert_allclose(terms.sum(axis=1) + fit.coef.iloc[0], fit.fitted)
    assert not terms.loc[DATA.g != "b", "s(x):gb"].any()  # as in mgcv, none is centred


def test_a_factor_that_is_made_in_the_formula_answers_to_its_column():
    data = DATA.assign(code=DATA.g.map({"a": 1, "b": 2, "c": 3}).astype(int))
    made = rg.gam("y ~ factor(code) + s(x, by = factor(code))", data)
    plain = rg.gam("y ~ g + s(x, by = g)", data)
    assert_allclose(made.means("code"), plain.means("g"), rtol=1e-6)
    assert_allclose(made.slopes("x", by="code"), plain.slopes("x", by="g"), rtol=1e-6)
    assert_allclose(made.average_effects(), plain.average_effects(), rtol=1e-6)


def test_leaving_a_row_out_is_a_refit_at_the_same_smoothness():
    fit = rg.gam("y ~ s(x)", DATA[:40], weights="w")
    x, y, w = fit.model_matrix().to_numpy(), DATA.y[:40].to_numpy(), DATA.w[:40].to_numpy()
    penalized = np.linalg.inv(fit.vcov() / fit.dispersion)
    errors = [
        y[i] - x[i] @ np.linalg.solve(penalized - w[i] * np.outer(x[i], x[i]), rest)
        for i, rest in enumerate((w * y) @ x - (w * y)[:, None] * x)
    ]
    expected = np.average(np.square(errors), weights=w)
    assert fit.cross_validate().table.loc["MSE", "Estimate"] == pytest.approx(expected)
    assert_allclose(fit.cross_validate().predictions, y - errors)
    assert fit.hatvalues().sum() == pytest.approx(fit.edf)


def test_models_are_compared_if_one_holds_the_other():
    line, curve, other = (rg.gam(f"y ~ g + {term}", DATA) for term in ("x", "s(x)", "s(z)"))
    table = rg.anova(line, curve).table
    assert table["Deviance"].iloc[1] == pytest.approx(line.deviance - curve.deviance)
    assert table["Df"].iloc[1] > curve.edf - line.edf
    with pytest.raises(rg.RegressError, match="not nested"):
        rg.anova(curve, other)
    assert curve.anova().table.loc["g", "F"] == pytest.approx(curve.test("gb", "gc").statistic)


def test_reports_name_a_smooth_and_not_its_basis():
    fit = rg.gam("y ~ u + s(x)", DATA)
    assert fit.equation().endswith(" * u + s(x)")
    table = rg.compare(fit, rg.lm("y ~ u", DATA)).table
    assert table.loc["s(x)"].tolist() == ["Yes", "No"]
    assert "s(x).1" not in table.index


def test_a_loaded_model_refits_with_its_options(tmp_path):
    fit = rg.gam("y ~ s(z, bs = 'cc')", DATA, knots={"z": [0, 1]}, select=True, method="ML")
    fit.save(tmp_path / "fit.json")
    assert_allclose(rg.load(tmp_path / "fit.json").update(data=DATA).coef, fit.coef)


def test_a_file_of_many_rows_holds_only_a_few_knots(tmp_path):
    rg.gam("y ~ s(z)", curves(5000)).save(tmp_path / "fit.json")
    assert (tmp_path / "fit.json").stat().st_size < 8 * 5000


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ s(x) | g", {}, "cannot absorb"),
        ("y ~ s(x) + (1 | g)", {}, r's\(g, bs = "re"\)'),
        ("y ~ s(x)", {"vcov": "HC1"}, "a sandwich leaves out"),
        ("y ~ s(x)", {"method": "GCV"}, 'Write "GCV.Cp"'),
        ("y ~ s(x)", {"knots": {"X": [0, 1]}}, "which no smooth has"),
        ("y ~ s(x)", {"knots": [0, 1]}, "a dict such as"),
        ("count ~ s(x)", {"family": "negative.binomial", "method": "GCV.Cp"}, "theta needs"),
    ],
)
def test_what_a_gam_cannot_do_is_named(formula, options, message):
    with pytest.raises(rg.RegressError, match=message):
        rg.gam(formula, DATA, **options)


def test_subtracting_a_term_that_is_absent_changes_nothing_as_in_lm():
    plain, fit = rg.lm("y ~ g + poly(x, 2)", DATA), rg.gam("y ~ g + s(x, k = 5)", DATA)
    assert plain.update(". ~ . - poly(x, 3) - z").formula == plain.formula
    assert fit.update(". ~ . - s(z)").formula == fit.formula
    assert fit.update(". ~ . - s(x, k = 5)").formula == "y ~ g"


def test_anova_heeds_a_request_for_the_classical_covariance():
    fit = rg.gam("y ~ g + s(x)", DATA)
    assert str(fit.update(vcov=2 * fit.vcov()).anova(vcov="classical")) == str(fit.anova())


def test_a_gamma_response_with_little_spread_has_mgcvs_criterion():
    fit = rg.gam("I(20 + y / 4) ~ s(x, bs = 'cr')", DATA, family="Gamma", link="log")
    assert_allclose([fit.criterion, fit.edf], [37.0342617, 5.5263761], 1e-5)


def test_the_p_value_of_a_fractional_rank_is_mgcvs():
    fit = rg.gam("y ~ s(z, bs = 'cr')", DATA)
    assert fit.summary().smooths["p-value"].item() == pytest.approx(0.0072841, rel=2e-3)


@pytest.mark.parametrize(
    ("response", "family", "line"),
    [("y", "gaussian", "GCV score: 1.3313"), ("won", "binomial", "UBRE score: 0.2562")],
)
def test_the_score_has_mgcvs_name(response, family, line):
    assert line in str(rg.gam(f"{response} ~ s(x)", DATA, family=family, method="GCV.Cp"))


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_deviance_explained_is_about_the_mean_without_an_intercept_too(auto, family):
    plain, full = (
        rg.gam(f"round(mpg) ~ {first} + C(origin) + s(weight)", auto, family=family).summary()
        for first in (1, 0)
    )
    assert full.deviance_explained == pytest.approx(plain.deviance_explained)


@pytest.mark.parametrize("seed", range(4))
def test_one_vast_count_leaves_the_search_its_digits(seed):
    """The score equation of the intercept, and the same end from the rows in another order."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"x": random.normal(size=300), "z": random.normal(size=300)})
    data["y"] = np.append(9999, random.poisson(np.exp(data.x / 2))[1:])
    fit, other = (rg.gam("y ~ s(x) + s(z)", rows, family="poisson") for rows in (data, data[::-1]))
    assert fit.fitted.sum() == pytest.approx(data.y.sum())
    assert other.criterion == pytest.approx(fit.criterion, abs=1e-5)
