"""The fit of a linear mixed model: against dense matrices, R's values, and invariances."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.linalg import crossed
from tests.estimators.mixed.models import DATA, STRUCTURES, Dense, grouped, slopes
from tools.differential_mixed import random_lmer


def drawn(seed, number):
    random = np.random.default_rng(seed)
    return [random_lmer(random) for _ in range(number + 1)][-1]


def parameters(fit):
    return fit.variances["vcov"].to_numpy()


def numbers(fit):
    return [fit.loglik, *fit.se[1:], *fit.summary().coefficients["df"][1:], fit.sigma]


@pytest.mark.parametrize(("reml", "weights"), [(True, None), (False, "w")])
@pytest.mark.parametrize("structure", STRUCTURES)
def test_the_fit_minimizes_the_dense_criterion(structure, reml, weights):
    fit = rg.lmer(f"y ~ x + f + {structure}", DATA, reml=reml, weights=weights)
    dense, best = Dense("~ x + f", structure, weights=weights), parameters(fit)
    _, beta, covariance = dense.solve(best)
    assert not fit.is_singular
    assert -2 * fit.loglik == pytest.approx(dense.criterion(best, reml), abs=1e-8)
    assert np.abs(slopes(lambda at: dense.criterion(at, reml), best, 1e-5)).max() < 1e-4
    assert_allclose(fit.coef, beta)
    assert_allclose(fit.vcov(), covariance, atol=1e-12)
    assert fit.aic == pytest.approx(-2 * fit.loglik + 2 * (len(beta) + len(best)))


@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize("structure", ["(x | a)", "(1 | a/b)", "(1 | a) + (1 | item)"])
def test_satterthwaite_follows_the_observed_hessian(structure, reml):
    fit, dense = rg.lmer(f"y ~ x + f + {structure}", DATA, reml=reml), Dense("~ x + f", structure)
    expected = dense.df(lambda at: dense.solve(at)[2].diagonal(), parameters(fit), reml)
    assert_allclose(fit.summary().coefficients["df"], expected, rtol=1e-4)


def test_a_rough_hessian_leads_to_the_same_fit(monkeypatch):
    formula = "y ~ x + (x | a) + (z | item)"
    exact = rg.lmer(formula, DATA)
    monkeypatch.setattr(crossed, "_FEW_EFFECTS", 0)
    assert_allclose(numbers(rg.lmer(formula, DATA)), numbers(exact), rtol=1e-5)


def test_a_split_plot_has_the_tests_of_its_strata():
    random = np.random.default_rng(3)
    index = pd.MultiIndex.from_product([range(6), list("abc"), list("wxyz")], names=list("BVN"))
    data = index.to_frame(index=False)
    data["y"] = 2 * random.normal(size=6).repeat(12) + random.normal(size=18).repeat(4)
    data["y"] += random.normal(size=72)
    table = rg.lmer("y ~ V * N + (1 | B/V)", data).anova().table
    squares = rg.lm("y ~ C(B) * V + V * N", data).anova().table["Mean Sq"]
    errors = squares[["C(B):V", "Residuals", "Residuals"]].to_numpy()
    assert_allclose(table["F value"], squares[["V", "N", "V:N"]] / errors, rtol=1e-6)
    assert_allclose(table["DenDF"], [10, 45, 45], rtol=1e-6)


def test_six_uneven_groups_have_lmertests_p_value():
    random = np.random.default_rng(4)
    g = np.repeat(range(6), [4, 6, 8, 5, 7, 9])
    y = (1.5 * (g % 2) + random.normal(size=6)[g] + random.normal(0, 0.7, 39)).round(3)
    fit = rg.lmer("y ~ arm + (1 | g)", {"y": y, "g": g, "arm": g % 2})
    assert fit.p_values["arm"] == pytest.approx(0.09146427, rel=1e-5)


def test_intervals_cover_with_six_groups():
    """The treatment is of whole groups, where a z interval covers about 88 times in 100."""
    random, g, count = np.random.default_rng(0), np.repeat(range(6), [4, 6, 8, 5, 7, 9]), 1000
    covered = np.zeros(2)
    for _ in range(count):
        y = random.normal(size=6)[g] + random.normal(size=len(g))
        fit = rg.lmer("y ~ arm + (1 | g)", {"y": y, "g": g, "arm": g % 2})
        covered += (
            fit.confint("arm").iloc[0].prod() < 0,
            abs(fit.coef["arm"]) < 1.96 * fit.se["arm"],
        )
    assert 0.93 < covered[0] / count < 0.97
    assert covered[1] / count < 0.9


class TestBoundaries:
    def test_a_variance_of_zero_gives_least_squares(self):
        data = DATA.assign(y=DATA.y - 0.9 * DATA.groupby("a").y.transform("mean"))
        fit, plain = rg.lmer("y ~ z + (1 | a)", data), rg.lm("y ~ z", data)
        assert fit.is_singular
        assert parameters(fit)[0] == 0
        assert not fit.random_effects["a"].to_numpy().any()
        assert_allclose(fit.p_values, plain.p_values)

    def test_effects_can_be_perfectly_correlated(self):
        effects = np.random.default_rng(1).normal(size=12)[DATA.a]
        alone = rg.lm("y ~ C(a) * x", DATA).residuals
        fit = rg.lmer("y ~ x + (x | a)", DATA.assign(y=alone + effects * (2 - DATA.x)))
        assert fit.is_singular
        assert fit.variances["sdcor"][2] == pytest.approx(-1, abs=1e-12)

    def test_a_whole_term_can_vanish(self):
        fit = rg.lmer("y ~ x + (x | a)", DATA.assign(y=rg.lm("y ~ C(a) * x", DATA).residuals))
        assert not parameters(fit)[:3].any()

    def test_a_crossed_factor_can_vanish(self):
        data = DATA.assign(
            y=DATA.y - rg.lm("y ~ 1 | item + a", DATA).absorbed["item"][DATA.item].values
        )
        fit, without = (rg.lmer(f"y ~ 1 + (1 | a){more}", data) for more in ("+ (1 | item)", ""))
        assert parameters(fit)[1] == 0
        assert_allclose([fit.loglik, *fit.p_values], [without.loglik, *without.p_values], rtol=1e-6)


class TestInvariance:
    FORMULA = "y ~ x + z + (x | a) + (1 | item)"

    @pytest.mark.parametrize(("unit", "origin"), [(1e8, 0), (1e-8, 0), (1, 2e3), (1e4, 1.7e9)])
    def test_the_units_and_origin_of_a_slope(self, unit, origin):
        fit = rg.lmer(self.FORMULA, DATA)
        moved = rg.lmer(self.FORMULA, DATA.assign(x=DATA.x * unit + origin))
        assert_allclose(moved.p_values[1:], fit.p_values[1:], rtol=1e-6)
        assert_allclose(moved.fitted, fit.fitted, atol=1e-7)

    @pytest.mark.parametrize(("unit", "origin"), [(1e100, 0), (1e-100, 0), (1, 1e9)])
    def test_those_of_the_response(self, unit, origin):
        fit = rg.lmer(self.FORMULA, DATA)
        moved = rg.lmer(self.FORMULA, DATA.assign(y=DATA.y * unit + origin))
        assert_allclose(parameters(moved) / unit**2, parameters(fit), rtol=1e-5)

    def test_the_units_of_the_weights(self):
        fit, other = (rg.lmer(self.FORMULA, DATA, weights=each) for each in ("w", "w * 1e9"))
        assert_allclose(numbers(other)[:-1], numbers(fit)[:-1], rtol=1e-7)

    def test_a_weight_of_zero_drops_a_row_or_a_whole_group(self):
        kept = (DATA.a != 3) & (DATA.index % 7 > 0)
        for formula in (self.FORMULA, "y ~ x + (1 | a/b)"):
            fit, other = rg.lmer(formula, DATA, weights=kept * 1.0), rg.lmer(formula, DATA[kept])
            assert_allclose(numbers(fit), numbers(other), rtol=1e-7)

    def test_an_offset_is_taken_from_the_response(self):
        fit = rg.lmer(f"{self.FORMULA} + offset(w^2)", DATA)
        other = rg.lmer(self.FORMULA, DATA.assign(y=DATA.y - DATA.w**2))
        assert_allclose(numbers(fit), numbers(other), rtol=1e-7)
        assert_allclose(fit.predict(DATA), other.fitted + DATA.w**2)

    def test_an_aliased_column_changes_nothing(self):
        fit, other = (
            rg.lmer("y ~ x + I(2 * x) + z + (x | a)", DATA),
            rg.lmer("y ~ x + z + (x | a)", DATA),
        )
        assert fit.coef.isna().tolist() == [False, False, True, False]
        assert_allclose(fit.summary().coefficients, other.summary().coefficients, rtol=1e-6)
        assert_allclose(*(each.predict(DATA, interval="prediction") for each in (fit, other)), 1e-6)

    @pytest.mark.parametrize("sd", [1e2, 1e4])
    def test_groups_that_differ_vastly_are_as_if_absorbed(self, sd):
        data = DATA.assign(y=DATA.y + sd * np.random.default_rng(0).normal(size=12)[DATA.a])
        fit, fixed = rg.lmer("y ~ x + (1 | a)", data), rg.lm("y ~ x | a", data)
        assert_allclose([fit.coef["x"], fit.se["x"]], [fixed.coef["x"], fixed.se["x"]], rtol=1e-3)
        assert fit.variances["sdcor"][0] == pytest.approx(fixed.absorbed["a"].std(), rel=1e-3)

    @pytest.mark.parametrize(
        ("structure", "column"),
        [("(1 | a/b)", "1"), ("(x | a)", "x"), ("(x | a)", "1 - x"), ("(x | a) + (z | item)", "x")],
    )
    def test_a_vast_variance_leaves_the_rest_at_its_limit(self, structure, column):
        effects = np.random.default_rng(0).normal(size=12)[DATA.a] * DATA.eval(column)
        large, vast = (
            rg.lmer(f"y ~ x + {structure}", DATA.assign(y=DATA.y + sd * effects))
            for sd in (1e3, 3e4)
        )
        assert_allclose(vast.tidy()["df"], large.tidy()["df"], rtol=5e-3)
        assert_allclose(vast.fitted - 3e4 * effects, large.fitted - 1e3 * effects, atol=0.01)

    def test_groups_that_differ_vastly_and_hold_many_small_ones_keep_their_df(self):
        random, a = np.random.default_rng(1), np.arange(96) // 8
        b, (x, noise) = random.integers(4, size=96), random.normal(size=(2, 96))
        z, effects = random.normal(size=(2, 12))[:, a]
        data = {"a": a, "b": b, "x": x, "z": z, "y": 1e5 * effects + noise}
        df = rg.lmer("y ~ x + z + (1 | a/b)", data).tidy()["df"]
        assert df.iloc[0] == pytest.approx(10, rel=1e-3)

    def test_nested_factors_are_found_however_they_are_written(self):
        data = grouped(600).eval("cell = 3 * a + b")
        fits = [
            rg.lmer(f"y ~ x + {terms}", data) for terms in ("(1 | a/b)", "(1 | a) + (1 | cell)")
        ]
        assert_allclose(*map(numbers, fits), rtol=1e-9)


@pytest.mark.parametrize(
    ("case", "criterion"), [(284, 454.012193), (374, 197.578819), (814, 293.060396)]
)
def test_few_groups_with_several_minima_are_no_worse_than_in_lme4(case, criterion):
    own, data = drawn(1, case)
    fit = rg.lmer(own["formula"], data, reml=own["reml"], weights="w" if own["weighted"] else None)
    assert -2 * fit.loglik <= criterion + 1e-6


def test_a_term_without_variance_may_take_the_place_of_the_others():
    case, data = drawn(77, 158)
    weights = "w" if case["weighted"] else None
    fit = rg.lmer(case["formula"], data, reml=case["reml"], weights=weights)
    assert -2 * fit.loglik <= 97.032567 + 1e-6  # lme4's


def test_a_perfect_correlation_is_reached_when_the_intercepts_hardly_vary():
    case, data = drawn(41, 22)
    fit = rg.lmer(case["formula"], data, reml=False)
    assert fit.is_singular
    assert -2 * fit.loglik == pytest.approx(233.721321386585, abs=1e-9)  # lme4's


def test_effects_that_fit_every_row_are_named():
    case, data = drawn(41, 52)
    with pytest.raises(rg.DataError, match="the 53 random effects fit the 30 rows exactly"):
        rg.lmer(case["formula"], data)


def test_the_df_of_type_3_tests_on_unbalanced_data_are_lmertests():
    table = rg.lmer("y ~ f * C(b) + (1 | a)", DATA[:90]).anova().table
    assert_allclose(table["DenDF"], [75.2951, 75.70742, 75.59987], rtol=1e-6)


@pytest.mark.parametrize("slopes", ["x + z", "z + x"])
def test_the_simpler_formula_keeps_a_vast_slope(slopes):
    effects = np.random.default_rng(0).normal(size=12)[DATA.a] * DATA.x
    noise = rg.lm("y ~ C(a) * (x + z)", DATA).residuals
    fit = rg.lmer(f"y ~ x + ({slopes} | a)", DATA.assign(y=noise + 1e3 * effects))
    assert "y ~ x + (x | a)" in str(fit.summary())
