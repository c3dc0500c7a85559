"""A fit that least squares did not solve gets a right answer from shared code, or a refusal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.estimators.glm.families import family_named
from regress.estimators.glm.iteration import Control
from tests.estimators.test_estimator import DATA, EveryCall, Ridge, TwoClasses, fitted


def firth(formula):
    return rg.glm(formula, DATA, family="binomial", firth=True)


def ridge(formula):
    estimator = Ridge(family_named("binomial", None), Control(tol=1e-12))
    return fitted(rg.GeneralizedModel, estimator, formula)


@pytest.mark.parametrize("model", [firth, ridge])
@pytest.mark.parametrize("offset", ["", "+ offset(0 * z)", "+ offset(z / 3)"])
def test_a_null_deviance_lacks_the_penalty(model, offset):
    null = rg.glm(f"won ~ 1 {offset}", DATA, family="binomial")
    assert model(f"won ~ x + g {offset}").null_deviance == pytest.approx(null.deviance)


def test_firths_tables_agree_on_the_penalized_deviance():
    fit = firth("won ~ x + g")
    matrix, chances = fit.model_matrix().to_numpy(), fit.fitted.to_numpy()
    penalty = np.linalg.slogdet(matrix.T * (chances * (1 - chances)) @ matrix)[1]
    expected = [fit.drop1().table.loc["g", "Deviance"], fit.deviance - penalty]
    assert_allclose(fit.anova().table["Resid. Dev"][1:], expected)


def test_type_3_tests_do_not_change_a_penalty():
    fit = ridge("won ~ x + g")
    with pytest.raises(rg.RegressError, match="would change the penalty"):
        fit.anova(type=3)
    summed = fit.update(contrasts={"g": "contr.sum"})
    assert_allclose(summed.anova(type=3).table, summed.anova(type=2).table, 1e-6)


def test_cooks_distance_counts_the_effective_df():
    fit = ridge("won ~ x + g")
    hat = fit.hatvalues()
    expected = fit.pearson_residuals**2 * hat / (1 - hat) ** 2 / hat.sum()
    assert_allclose(fit.cooks_distance(), expected, 1e-5)


def test_a_wald_test_between_penalized_fits_has_whole_df():
    small, large = ridge("won ~ x"), ridge("won ~ x + g")
    row = rg.anova(small, large, vcov="HC0").table.iloc[1]
    assert row["Df"] == 2
    assert row.iloc[-1] == pytest.approx(large.test("g", vcov="HC0").p_value)


@pytest.mark.parametrize("vcov", [None, "HC0"])
@pytest.mark.parametrize(
    ("model", "option", "value"), [(rg.rq, "tau", 0.81), (rg.rlm, "psi", "bisquare")]
)
def test_models_of_different_losses_are_not_nested(model, option, value, vcov):
    large = model("y ~ x + z", DATA, **{option: value})
    with pytest.raises(rg.RegressError, match=f"differ in {option}"):
        rg.anova(model("y ~ x", DATA), large, vcov=vcov)
    table = rg.anova(large.update(". ~ x"), large, vcov=vcov).table
    assert table["F"].iloc[1] == pytest.approx(large.test("z", vcov=vcov).statistic)


@pytest.mark.parametrize(
    ("model", "formula"), [(rg.rq, "y ~ x"), (rg.rlm, "y ~ x"), (rg.ivreg, "y ~ x | I(x^2)")]
)
def test_a_profile_needs_a_likelihood(model, formula):
    fit = model(formula, DATA)
    with pytest.raises(rg.RegressError, match=r'no likelihood to profile.*"wald"'):
        fit.confint(method="profile")
    assert_allclose(fit.confint(), fit.confint(method="wald"))


def test_a_comparison_tells_penalties_apart():
    path = rg.lasso("y ~ x + z", DATA, lambdas=[0.25, 0.125])
    lines = str(rg.compare(path.model(0.25), path.model(0.125))).splitlines()
    (row,) = [line.split()[1:] for line in lines if line.startswith("Lambda")]
    assert [*map(float, row)] == [0.25, 0.125]


def test_a_comparison_has_no_row_that_no_model_fills():
    fit = rg.glm("won ~ x", DATA, family="quasibinomial")
    assert "AIC" not in str(rg.compare(fit))
    assert "AIC" in str(rg.compare(fit.update(family="binomial")))


def test_classes_have_no_residuals_unless_the_estimator_gives_them():
    with pytest.raises(rg.RegressError, match="has no residuals"):
        _ = fitted(EveryCall, TwoClasses(), "won ~ x").residuals


@pytest.mark.parametrize("function", [rg.rlm, rg.rq])
@pytest.mark.parametrize("seed", range(3))
def test_an_aliased_column_changes_no_robust_error(function, seed):
    columns = np.random.default_rng(seed).standard_t(3, size=(6, 151))
    data = dict(zip("yabcde", columns, strict=True))
    plain = function("y ~ a + b + c + d + e", data, vcov="HC0").se
    aliased = function("y ~ a + I(2 * a) + b + c + d + e", data, vcov="HC0").se
    np.testing.assert_allclose(aliased.dropna(), plain, rtol=1e-6)
