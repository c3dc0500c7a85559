from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import studentized_range

import regress as rg
from regress.linalg import blocks
from regress.margins.tukey import range_p_value, range_quantile
from tests.simulate import mixed


class TestCovariance:
    def test_a_robust_summary_names_its_errors_and_their_df(self, auto):
        summary = rg.lm("mpg ~ weight", auto).summary(vcov=rg.cluster("year"))
        assert "clustered by year (13 clusters); tests on 12 DF" in str(summary)
        assert summary.f_test.df == (1, 12)
        assert summary.f_test.p_value == pytest.approx(summary.coefficients.iloc[1, 3], rel=1e-8)

    @pytest.mark.parametrize("kind", ["HC2", rg.cluster("k"), rg.newey_west(lags=2)])
    def test_every_call_agrees_with_the_matrix(self, kind):
        data = mixed()
        fit = rg.lm("y ~ x + z", data)
        matrix = fit.vcov(kind)
        errors, row = np.sqrt(np.diag(matrix)), fit.model_matrix().iloc[0]
        for given in (kind, matrix, matrix.to_numpy(), matrix.iloc[::-1, ::-1]):
            assert_allclose(fit.tidy(vcov=given).std_error, errors)
            assert_allclose(fit.test("x", vcov=given).statistic, (fit.coef["x"] / errors[1]) ** 2)
            assert_allclose(
                fit.predict(data[:1], se_fit=True, vcov=given)["se.fit"] ** 2, row @ matrix @ row
            )

    @pytest.mark.parametrize("kind", ["HC3", rg.cluster("k", "g"), rg.newey_west(lags=40)])
    def test_the_block_size_does_not_matter(self, monkeypatch, kind):
        expected = rg.lm("y ~ x + z", mixed()).vcov(kind)
        monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
        monkeypatch.setattr(blocks, "FEWEST_BLOCK_ROWS", 17)
        assert_allclose(rg.lm("y ~ x + z", mixed()).vcov(kind), expected)

    @pytest.mark.parametrize("kind", ["HC1", "HC3", rg.cluster("k")])
    def test_rows_of_weight_zero_do_not_count(self, kind):
        data = mixed()
        zeroed, absent = (
            rg.lm("y ~ x", data, weights="w * (k > 2)"),
            rg.lm("y ~ x", data[data.k > 2], weights="w"),
        )
        assert_allclose(zeroed.confint(vcov=kind), absent.confint(vcov=kind))

    def test_more_restrictions_than_clusters_are_refused(self):
        fit = rg.lm("y ~ x + z + u", mixed())
        assert np.isnan(fit.summary(vcov=rg.cluster("g")).f_test.statistic)
        with pytest.raises(rg.RegressError, match="singular"):
            fit.test("x", "z", "u", vcov=rg.cluster("g"))

    def test_hc3_with_a_leverage_of_one_names_the_row(self, small):
        with pytest.warns(rg.RegressWarning, match="row 11"):
            assert rg.lm("y ~ x + I(x == 12)", small).vcov("HC3").isna().all(axis=None)


class TestEquations:
    def test_names_may_hold_any_characters(self, credit):
        fit = rg.lm("balance ~ 0 + ethnicity + I(income**2) + poly(age, 2)", credit)
        for equation in ("ethnicityAfrican American", "I(income^2) = 0", "poly(age,2)2 == 0"):
            assert (
                np.isclose(
                    fit.test(equation).p_value,
                    fit.summary().coefficients.iloc[:, 3],
                    rtol=1e-8,
                    atol=0,
                ).sum()
                == 1
            )

    @pytest.mark.parametrize(
        ("equations", "message"),
        [
            (["xx = 0"], "no coefficient named 'xx'"),
            (["x * z = 0"], "linear"),
            (["x = 0", "2 * x = 1"], "contradicts"),
            (["I(2 * x) = 0"], "aliased"),
            (["1 = 0"], "no coefficient"),
            ([], "at least one"),
        ],
    )
    def test_a_bad_equation_is_explained(self, small, equations, message):
        with pytest.raises(rg.RegressError, match=message):
            rg.lm("y ~ x + z + I(2 * x)", small).test(*equations)


class TestPairwise:
    @pytest.mark.parametrize(("groups", "df"), [(2, 1), (3, 5), (10, 30), (60, 2000)])
    def test_the_range_distribution_is_scipys(self, groups, df):
        values = np.array([0.5, 2, 4, 7])
        assert_allclose(
            range_p_value(values, groups, df),
            studentized_range.sf(values, groups, df),
            rtol=1e-5,
            atol=1e-10,
        )
        assert_allclose(
            studentized_range.cdf(range_quantile(0.95, groups, df), groups, df), 0.95, rtol=1e-6
        )

    def test_many_values_are_interpolated_closely(self):
        values = np.linspace(0, 8, 2500)
        assert_allclose(
            range_p_value(values, 70, 300)[::100], range_p_value(values[::100], 70, 300), rtol=1e-4
        )

    @pytest.mark.parametrize("contrast", ["contr.treatment", "contr.helmert"])
    def test_other_factors_are_averaged_and_numbers_are_at_their_means(self, contrast):
        data = mixed()
        fit = rg.lm("y ~ g * h + x * g", data, contrasts={"g": contrast})
        cells = fit.predict({"g": list("aabb"), "h": ["lo", "hi"] * 2, "x": [data.x.mean()] * 4})
        assert fit.pairwise("g").loc["b-a", "diff"] == pytest.approx(cells @ [-0.5, -0.5, 0.5, 0.5])


class TestSlopes:
    def test_an_interaction_gives_a_line_in_the_other_predictor(self):
        fit = rg.lm("y ~ x * z", mixed())
        table, b, v = fit.slopes("x", at={"z": [0, 10]}), fit.coef, fit.vcov()
        assert table.index.tolist() == [0, 10]
        assert_allclose(table["Estimate"], [b["x"], b["x"] + 10 * b["x:z"]])
        assert_allclose(table.loc[10, "Std. Error"] ** 2, [0, 1, 0, 10] @ v @ [0, 1, 0, 10])
        assert_allclose(table.loc[0, ["lwr", "upr"]], fit.confint("x").iloc[0])

    def test_curves_and_offsets_are_differentiated(self):
        fit = rg.lm("y ~ log(z) + I(z^3) + offset(2 * z)", mixed())
        z, b = np.array([0.001, 2, 8]), fit.coef.to_numpy()
        assert_allclose(
            fit.slopes("z", at={"z": z})["Estimate"], b[1] / z + 3 * b[2] * z**2 + 2, rtol=1e-8
        )

    def test_a_curve_with_a_large_origin_has_the_same_slope(self):
        data = mixed()
        near, far = (
            rg.lm("y ~ ns(z, 4)", data.assign(z=data.z + origin)).slopes("z") for origin in (0, 1e6)
        )
        assert_allclose(far, near, rtol=1e-5)

    @pytest.mark.parametrize("term", ["cut(x, 3)", "ifelse(x > 5, 1, 0)"])
    def test_a_step_has_no_slope(self, small, term):
        with pytest.raises(rg.RegressError, match="no slope"):
            rg.lm(f"y ~ {term}", small).slopes("x", at={"x": 5})


class TestBootstrap:
    def test_each_replicate_is_the_fit_of_its_resample(self):
        data = mixed(60)
        replicates = rg.lm("y ~ x * h", data, weights="w").bootstrap(n=3, seed=5).replicates
        for i, rows in enumerate(np.random.default_rng(5).integers(60, size=(3, 60))):
            assert_allclose(
                replicates.loc[i], rg.lm("y ~ x * h", data.iloc[rows], weights="w").coef
            )

    def test_the_figures_are_those_of_the_replicates(self):
        fit = rg.lm("y ~ x", mixed(60))
        result = fit.bootstrap(n=50, seed=0)
        draws = result.replicates.to_numpy()
        columns = fit.coef, draws.mean(axis=0) - fit.coef, draws.std(axis=0, ddof=1)
        assert_allclose(result.table.T, [*columns, *np.quantile(draws, [0.025, 0.975], axis=0)])
        assert_allclose(result.vcov(), np.cov(draws.T))

    @pytest.mark.parametrize("function", [rg.lm, partial(rg.glm, family="gaussian")])
    def test_an_absent_baseline_spoils_all_that_is_measured_from_it(self, function):
        data = mixed(60).assign(g=lambda d: d.g.mask(d.index == 0, "_"))
        with pytest.warns(rg.RegressWarning, match="rare level"):
            replicates = function("y ~ x + g", data).bootstrap(n=20, seed=1).replicates
        absent = (np.random.default_rng(1).integers(60, size=(20, 60)) > 0).all(axis=1)
        assert (replicates.isna() == np.outer(absent, [1, 0, 1, 1, 1])).all(axis=None)

    def test_an_absent_level_spoils_only_its_own_coefficient(self):
        data = mixed(60).assign(rare=lambda d: d.index == 0)
        with pytest.warns(rg.RegressWarning, match="rare level"):
            replicates = rg.lm("y ~ x + rare", data).bootstrap(n=200, seed=1).replicates
        assert replicates.isna().any().tolist() == [False, False, True]


class TestNestedModels:
    def test_nesting_is_judged_by_span_not_by_name(self, auto):
        fits = [
            rg.lm(f"mpg ~ {right}", auto)
            for right in ("offset(-weight/100)", "weight", "poly(weight, 2)", "bs(weight, df = 5)")
        ]
        assert rg.anova(*fits).table["Df"].tolist()[1:] == [1, 1, 3]

    def test_an_offset_that_both_models_have_cancels(self, small):
        fits = rg.lm("y ~ x + offset(z)", small), rg.lm("y ~ x + g + offset(z)", small)
        assert rg.anova(*fits).table["F"].iloc[1] == pytest.approx(fits[1].test("g").statistic)
        with pytest.raises(rg.RegressError, match="not nested"):
            rg.anova(rg.lm("y ~ x + offset(-z)", small), fits[1])

    def test_the_same_name_for_other_values_is_not_nested(self, small):
        with pytest.raises(rg.RegressError, match="not nested"):
            rg.anova(rg.lm("y ~ x", small), rg.lm("y ~ x + g", small.assign(x=small.z)))

    def test_other_responses_and_weights_are_refused(self, small):
        with pytest.raises(rg.RegressError, match="different responses"):
            rg.anova(rg.lm("y ~ x", small), rg.lm("log(y) ~ x + g", small))
        with pytest.raises(rg.DataError, match="weights"):
            rg.anova(rg.lm("y ~ x", small), rg.lm("y ~ x + g", small, weights="w"))


class TestInstruments:
    @pytest.mark.parametrize(
        "formula", ["y ~ x + z | u", "y ~ x + z | u + I(2 * u)", "y ~ x + z | z"]
    )
    def test_too_few_instruments_is_an_error(self, formula):
        with pytest.raises(rg.DataError, match="too few instruments"):
            rg.ivreg(formula, mixed())

    def test_regressors_as_their_own_instruments_give_least_squares(self):
        data = mixed().assign(x=lambda d: d.x + 1e6)
        own, plain = rg.ivreg("y ~ x * g | x * g", data), rg.lm("y ~ x * g", data)
        assert_allclose(
            own.tidy(vcov="HC3").iloc[:, 1:], plain.tidy(vcov="HC3").iloc[:, 1:], rtol=1e-5
        )

    def test_a_misspelt_subtraction_does_not_leave_a_regressor_exogenous(self, small):
        with pytest.raises(rg.FormulaError, match="no column named 'xx'"):
            rg.ivreg("y ~ x + w | . - xx + z", small)

    def test_a_formula_without_instruments_is_explained(self, small):
        with pytest.raises(rg.FormulaError, match=r"regressors \| instruments"):
            rg.ivreg("y ~ x", small)


def _heteroscedastic(random, data):
    return rg.lm("y ~ x", data.assign(y=data.x + data.x * random.normal(size=400))).confint(
        "x", vcov="HC3"
    )


def _clustered(random, data):
    data = data.assign(g=np.arange(400) // 10, x=data.x + random.normal(size=40).repeat(10))
    fit = rg.lm("y ~ x", data.assign(y=data.x + data.e + random.normal(size=40).repeat(10)))
    return fit.confint("x", vcov=rg.cluster("g"))


def _serial(random, data):
    x, e = (np.convolve(data[name], [1, 0.5], "same") for name in "xe")
    return rg.lm("y ~ x", {"x": x, "y": x + e}).confint("x", vcov=rg.newey_west())


def _instrumented(random, data):
    data = data.assign(z=data.x, x=data.x + data.e)
    return rg.ivreg("y ~ x | z", data.assign(y=data.x + data.e)).confint("x")


def _predicted(random, data):
    return (
        rg.lm("I(x + e) ~ x", data[:8]).predict({"x": [2]}, interval="prediction")[["lwr", "upr"]]
        - 1
        - data.e[9]
    )


SCENARIOS = {
    "classical": lambda random, data: rg.lm("I(x + e) ~ x", data[:8]).confint("x"),
    "slope": lambda random, data: rg.lm("I(x^2/4 + e) ~ poly(x, 2)", data).slopes("x", at={"x": 2})[
        ["lwr", "upr"]
    ],
    "bootstrap": lambda random, data: (
        rg.lm("I(x + e) ~ x", data).bootstrap(n=400, seed=random).confint()[1:]
    ),
    "prediction": _predicted,
    "HC3": _heteroscedastic,
    "cluster": _clustered,
    "Newey-West": _serial,
    "ivreg": _instrumented,
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_intervals_cover_at_their_level(scenario):
    random, covered = np.random.default_rng(1), []
    for _ in range(500):
        data = pd.DataFrame(random.normal(size=(400, 2)), columns=["x", "e"])
        low, high = SCENARIOS[scenario](random, data).iloc[0]
        covered.append(low < 1 < high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)  # three standard errors
