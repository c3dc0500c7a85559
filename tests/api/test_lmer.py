"""The calls of a model from lmer."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import regress as rg
from tests.estimators.mixed.models import DATA

FIT = rg.lmer("y ~ x + f + (x | a) + (1 | item)", DATA)


def pasted(fit):
    return eval(str(fit.summary()).splitlines()[-1], {"rg": rg, "fit": fit, "data": DATA})


def test_variances_have_lme4s_rows():
    table = rg.lmer("y ~ (1 | item) + (x || a) + (z | a:b)", DATA).variances
    assert table.columns.tolist() == ["grp", "var1", "var2", "vcov", "sdcor"]
    assert table["grp"].tolist() == ["a:b"] * 3 + ["a", "a.1", "item", "Residual"]
    assert table["var2"].notna().tolist() == [False, False, True] + [False] * 4


def test_the_shares_of_variance():
    row, (first, slope, both, item, residual) = FIT.glance().iloc[0], FIT.variances["vcov"]
    random = (first + slope * DATA.x**2 + 2 * both * DATA.x).mean() + item
    fixed = FIT.predict(random=False).var()
    assert row["icc"] == pytest.approx(random / (random + residual))
    shares = np.array([fixed, fixed + random]) / (fixed + random + residual)
    assert_allclose(row[["r_squared_marginal", "r_squared_conditional"]], shares)


class TestComparisons:
    @pytest.mark.parametrize("change", ["- f", "- (1 | item)", "- (x | a) + (x || a)"])
    def test_anova_refits_by_ml_in_either_order(self, change):
        small = FIT.update(f". ~ . {change}")
        ratio = 2 * (FIT.update(reml=False).loglik - small.update(reml=False).loglik)
        for table in (rg.anova(small, FIT).table, rg.anova(FIT, small).table):
            assert table["Chisq"].iloc[1] == pytest.approx(ratio)
            assert table.iloc[1, -1] == pytest.approx(stats.chi2.sf(ratio, table["Df"].iloc[1]))

    def test_drop1_and_add1_agree_with_it(self):
        small = FIT.update(". ~ . - f")
        ratio = rg.anova(small, FIT).table["Chisq"].iloc[1]
        assert FIT.drop1().table["LRT"]["f"] == pytest.approx(ratio)
        assert small.add1("f").table["LRT"]["f"] == pytest.approx(ratio)

    def test_a_linear_model_is_a_special_case(self):
        plain = rg.lm("y ~ x + f", DATA)
        ratio = 2 * (FIT.update(reml=False).loglik - plain.loglik)
        assert rg.anova(plain, FIT).table[["Chisq", "Df"]].iloc[1].tolist() == pytest.approx(
            [ratio, 4]
        )

    def test_cells_are_a_special_case_of_a_factors_slopes(self):
        fits = [rg.lmer(f"y ~ f + {terms}", DATA) for terms in ("(1 | a/f)", "(0 + f | a)")]
        assert rg.anova(*fits).table["Df"].iloc[1] == 4

    @pytest.mark.parametrize(
        "other", ["y ~ x + f + (1 | b)", "y ~ x + f + z + (1 | a)", "y ~ z + (1 | a)"]
    )
    def test_models_that_are_not_nested_are_refused(self, other):
        with pytest.raises(rg.RegressError, match="not nested"):
            rg.anova(FIT, rg.lmer(other, DATA))

    def test_restricted_likelihoods_are_compared_only_with_the_same_fixed_terms(self):
        assert "AIC" in rg.compare(FIT, FIT.update(". ~ . - (1 | item)")).table.index
        assert "AIC" not in rg.compare(FIT, FIT.update(". ~ . - f")).table.index
        assert "AIC" not in rg.compare(FIT, FIT.update(reml=False)).table.index


class TestSingularFits:
    def test_a_term_that_vanishes_is_left_out(self):
        fit = rg.lmer("y ~ x + (1 | a) + (1 | b)", DATA.assign(y=rg.lm("y ~ C(b)", DATA).residuals))
        assert pasted(fit).formula == "y ~ x + (1 | a)"

    def test_without_any_the_model_is_linear(self):
        fit = rg.lmer("y ~ x + (1 | a)", DATA.assign(y=rg.lm("y ~ C(a)", DATA).residuals))
        assert isinstance(pasted(fit), rg.LinearModel)

    def test_the_least_variable_slope_goes(self):
        noise, effects = rg.lm("y ~ C(a) * (x + z)", DATA).residuals, np.sin(DATA.a)
        fit = rg.lmer("y ~ (z + x | a)", DATA.assign(y=noise + effects * DATA.x + np.cos(DATA.a)))
        assert pasted(fit).formula == "y ~ (x | a)"


@pytest.mark.parametrize("place", ["file", "pickle"])
def test_a_copy_answers_as_the_model_does(place, tmp_path):
    fit = rg.lmer("y ~ poly(x, 2) + (f | a) + (1 | a:b) + (1 | item)", DATA, weights="w")
    fit.save(tmp_path / "model.json")
    copy = rg.load(tmp_path / "model.json") if place == "file" else pickle.loads(pickle.dumps(fit))
    assert str(copy.summary()) == str(fit.summary())
    assert copy.random_effects["a:b"].equals(fit.random_effects["a:b"])
    assert_allclose(copy.drop1().table, fit.drop1().table)
    assert_allclose(*(each.predict(DATA, interval="prediction") for each in (copy, fit)))


def test_rows_that_lack_a_group_or_a_slope_are_dropped():
    data = DATA.assign(a=DATA.a.where(DATA.index != 3), z=DATA.z.where(DATA.index != 8))
    fit = rg.lmer("y ~ x + (z | a)", data, na_action="exclude")
    assert np.flatnonzero(fit.fitted.isna()).tolist() == [3, 8]
    assert fit.loglik == pytest.approx(rg.lmer("y ~ x + (z | a)", data.dropna()).loglik)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rg.lmer("y ~ x", DATA), r"needs a random term.*rg\.lm\(\)"),
        (lambda: rg.lmer("y ~ x | a", DATA), r"write \(1 \| a\) in brackets"),
        (lambda: rg.lmer("y ~ x + (1 | a)", DATA, absorb="b"), "cannot absorb b"),
        (lambda: rg.lmer("y ~ x + Error(a/b)", DATA), r"y ~ x \+ \(1 \| a/b\)"),
        (lambda: FIT.summary(vcov="HC1"), "allow for its groups already"),
        (lambda: FIT.drop1("(1 | item)"), r"For random ones, use rg\.anova"),
        (lambda: FIT.r_squared, "marginal and conditional"),
        (FIT.bootstrap, "not independent"),
        (FIT.dfbetas, "not independent"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rg.RegressError, match=message):
        call()


def test_drop1_has_the_aic_of_each_model_by_maximum_likelihood(auto):
    whole, without = (
        rg.lmer(f"mpg ~ {fixed} + (1 | year)", auto, reml=False)
        for fixed in ("weight + horsepower", "weight")
    )
    found = whole.drop1().table.AIC
    assert found.iloc[[0, 2]].tolist() == pytest.approx([whole.aic, without.aic])


def test_a_comparison_names_each_deviation_and_correlation(auto):
    fit = rg.lmer("mpg ~ w + (w | year)", auto.assign(w=auto.weight / 1000))
    shown = rg.compare(fit, statistics=["variances"], digits=6).table["(1)"]
    names = "SD of (Intercept) by year", "SD of w by year", "Corr. of (Intercept), w by year"
    found = [float(shown[name]) for name in names]
    assert found == pytest.approx(fit.variances.sdcor[:3].tolist(), abs=1e-6)
