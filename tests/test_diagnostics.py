import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.design import matrix
from regress.diagnostics import durbin_watson
from regress.linalg import blocks
from tests.planted import CLEAN_FORMULAS, PROBLEMS, base, flagged
from tests.simulate import mixed


def statistics(fit):
    tests = (
        fit.durbin_watson(exact=False),
        fit.breusch_godfrey(order=2),
        fit.reset_test(),
        fit.breusch_pagan(),
    )
    return [
        *(test.p_value for test in tests),
        fit.boxcox().power,
        *fit.rstudent(),
        *fit.dfbetas().iloc[-1],
    ]


@pytest.mark.parametrize(
    ("n", "k", "expected"),
    [(20, 1, (1.201, 1.411)), (50, 3, (1.421, 1.674)), (100, 5, (1.571, 1.780))],
)
def test_durbin_watson_bounds_are_those_of_the_tables(n, k, expected):
    test = rg.lm(f"y ~ poly(x, {k})", mixed(n)).durbin_watson()
    assert (round(test.dL, 3), round(test.dU, 3)) == expected


def test_the_approximate_bounds_join_the_exact_ones(monkeypatch):
    approximate = durbin_watson.bounds(205, 4, True, 0.01)
    monkeypatch.setattr(durbin_watson, "_MOST_EXACT_BOUNDS", 1000)
    assert_allclose(approximate, durbin_watson.bounds(205, 4, True, 0.01), atol=2e-4)


@pytest.mark.parametrize(
    ("seed", "memory", "verdict"), [(0, 0.9, "reject"), (1, 0.3, "inconclusive"), (0, -0.3, "keep")]
)
def test_the_verdict_has_three_ways(seed, memory, verdict):
    data = mixed(20, seed)
    errors = np.convolve(np.random.default_rng(seed).normal(size=20), memory ** np.arange(20))[:20]
    test = rg.lm("e ~ x + z + u", data.assign(e=errors)).durbin_watson()
    assert test.verdict == verdict
    assert f"verdict: {verdict}" in str(test)


def test_a_verdict_against_negative_or_either_correlation():
    fit = rg.lm("e ~ x", mixed(50).assign(e=lambda d: d.u + 2 * (-1) ** d.index))
    tests = [fit.durbin_watson(alternative=side) for side in ("greater", "less", "two.sided")]
    assert [test.verdict for test in tests] == ["keep", "reject", "reject"]
    assert tests[2].dL == fit.durbin_watson(alpha=0.025).dL
    assert "bounds at 5%" in str(tests[2])


def test_a_large_fit_names_its_approximation():
    fit = rg.lm("y ~ x", mixed(400))
    assert "normal approximation" in str(fit.durbin_watson())
    assert fit.durbin_watson().p_value == pytest.approx(
        fit.durbin_watson(exact=True).p_value, abs=2e-3
    )


def test_weighted_tests_are_those_of_the_scaled_model():
    data = mixed(80).assign(r=lambda d: np.sqrt(d.w))
    weighted, scaled = rg.lm("y ~ x", data, weights="w"), rg.lm("I(r * y) ~ 0 + r + I(r * x)", data)
    for name in ("durbin_watson", "breusch_godfrey"):
        assert getattr(weighted, name)().p_value == pytest.approx(getattr(scaled, name)().p_value)
    powers = rg.lm("y ~ x + I(f^2) + I(f^3)", data.assign(f=weighted.fitted), weights="w")
    assert weighted.reset_test().statistic == pytest.approx(
        rg.anova(weighted, powers).table["F"].iloc[1]
    )


def test_breusch_pagan_is_satisfied_by_the_right_weights():
    data = mixed(2000).assign(v=lambda d: d.z * np.random.default_rng(1).normal(size=2000))
    assert rg.lm("v ~ z", data).breusch_pagan().p_value < 1e-10
    assert rg.lm("v ~ z", data, weights="1/z^2").breusch_pagan().p_value > 0.05


def test_rows_of_weight_zero_are_left_out():
    data = mixed().assign(y=lambda d: d.y + 5)
    zeroed = rg.lm("y ~ x + z", data, weights="w * (k > 2)")
    assert_allclose(
        statistics(zeroed), statistics(rg.lm("y ~ x + z", data[data.k > 2], weights="w")), rtol=1e-6
    )
    assert zeroed.hatvalues().index.equals(data.index[data.k > 2])


def test_blocks_and_integer_codes_do_not_matter(monkeypatch):
    data = mixed().assign(y=lambda d: d.y + 5)
    fit, expected = (rg.lm("y ~ x + C(k)", data) for _ in range(2))
    expected = statistics(expected)
    monkeypatch.setattr(matrix, "WIDE_CELLS", 0)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    monkeypatch.setattr(blocks, "FEWEST_BLOCK_ROWS", 17)
    for each in (fit, fit.update()):  # solved with dummies, and with codes
        assert_allclose(statistics(each), expected, rtol=1e-6, atol=1e-12)


def test_vif_is_infinite_in_an_exact_dependence():
    table = rg.lm("y ~ x + z + u + I(x + 2 * z) + g", mixed()).vif()
    assert np.isinf(table["VIF"]).tolist() == [True, True, False, True, False]
    assert table["Df"].tolist() == [1, 1, 1, 1, 2]


def test_the_box_cox_interval_is_where_the_profile_drops_by_the_critical_value(auto):
    result = rg.lm("mpg ~ weight", auto).boxcox()
    assert_allclose(
        np.interp(result.interval, result.profile.index, result.profile), -1.92, atol=0.02
    )


def test_a_weighted_box_cox_power_gives_the_least_scaled_rss(auto):
    power = rg.lm("mpg ~ weight", auto, weights="year - 69").boxcox().power
    scaled = auto.mpg / np.exp(np.log(auto.mpg).mean())
    rss = [
        rg.lm("t ~ weight", auto.assign(t=scaled**each / each), weights="year - 69").rss
        for each in power + np.array([-0.002, 0, 0.002])
    ]
    assert np.argmin(rss) == 1


def test_a_box_cox_interval_may_have_no_ends():
    fit = rg.lm("I(1000 + y) ~ x", mixed(20))
    assert fit.boxcox().interval == (-np.inf, np.inf)


class TestCheck:
    @pytest.mark.parametrize("formula", CLEAN_FORMULAS)
    @pytest.mark.parametrize("n", [50, 1000])
    def test_clean_data_are_seldom_flagged(self, formula, n):
        random = np.random.default_rng(0)
        flags = [flagged(base(random, n), formula) for _ in range(300)]
        assert max(np.mean([name in found for found in flags]) for name in PROBLEMS) <= 0.05

    @pytest.mark.parametrize("problem", PROBLEMS)
    def test_a_planted_problem_is_found(self, problem):
        random = np.random.default_rng(0)
        samples = (base(random, 300) for _ in range(20))
        assert all(problem in flagged(data | PROBLEMS[problem](data)) for data in samples)

    @pytest.mark.parametrize("index", [range(300), [0] * 300, [f"r{i}" for i in range(300)]])
    @pytest.mark.parametrize("problem", PROBLEMS)
    def test_the_cure_can_be_pasted_and_keeps_the_question(self, problem, index):
        data = base(np.random.default_rng(1), 300)
        data = (
            mixed()
            .assign(**data | PROBLEMS[problem](data))
            .set_axis(index)
            .eval("y = a + b + c + e")
            .assign(week=range(300))
        )
        fit = rg.lm("y ~ a + b + c", data)
        cured = eval(fit.check().table.loc[problem, "cure"], {"fit": fit, "rg": rg})
        if problem == "Non-linearity":
            assert problem not in cured.check().flagged
            assert cured.formula.startswith(fit.formula)
        elif problem == "Collinearity":
            assert cured.statistic == pytest.approx(fit.test("a = b = 0").statistic)
        elif problem in ("Outliers", "High leverage"):
            assert cured.table.loc["Observations"].tolist() == ["300", "299"]
        else:
            assert "Standard errors:" in str(cured)

    @pytest.mark.parametrize(
        ("columns", "cure"),
        [
            ({"when": pd.date_range("2020", periods=300)}, "rg.newey_west()"),
            ({"firm": np.arange(300) // 10, "year": np.arange(300) % 10}, 'rg.cluster("firm")'),
            ({"id": np.arange(300)}, 'fit.plot(which="order")'),
        ],
    )
    def test_the_cure_for_correlation_depends_on_the_order(self, columns, cure):
        data = base(np.random.default_rng(1), 300)
        data = data | PROBLEMS["Correlated errors"](data) | columns
        assert cure in rg.lm("e ~ a", data).check().table.loc["Correlated errors", "cure"]

    def test_errors_that_allow_for_a_problem_settle_it(self, auto):
        problems = {"Correlated errors", "Non-constant variance"}
        fit = rg.lm("mpg ~ horsepower", auto)
        assert problems <= set(fit.check().flagged)
        assert problems & set(fit.update(vcov="HC1").check().flagged) == {"Correlated errors"}
        assert not problems & set(fit.update(vcov=rg.cluster("year")).check().flagged)

    def test_the_vif_of_a_factor_is_for_one_of_its_columns(self):
        fit = rg.lm("y ~ x + C(k)", mixed().eval("x = x + k"))
        assert f"largest VIF {fit.vif()['VIF']['x']:.3g}," in str(fit.check())

    def test_an_exact_dependence_is_named(self):
        finding = rg.lm("y ~ x + z + I(x + 2 * z)", mixed()).check().table.loc["Collinearity"]
        assert (finding["where"], finding["cure"]) == (
            ["I(x + 2 * z)"],
            'fit.update(". ~ . - I(x + 2 * z)")',
        )
