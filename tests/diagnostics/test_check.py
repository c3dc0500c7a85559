import numpy as np
import pandas as pd
import pytest

import regress as rg
from tests.planted import CLEAN_FORMULAS, PROBLEMS, base, flagged
from tests.simulate import mixed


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
            ({"block": np.arange(300) // 25}, 'rg.lmer("e ~ a + (1 | block)", data)'),
            ({"id": np.arange(300)}, 'fit.plot(which="order")'),
        ],
    )
    def test_the_cure_for_correlation_depends_on_the_order(self, columns, cure):
        data = base(np.random.default_rng(1), 300)
        data = data | PROBLEMS["Correlated errors"](data) | columns
        assert cure in rg.lm("e ~ a", data).check().table.loc["Correlated errors", "cure"]

    def test_a_split_plot_is_not_told_to_cluster(self):
        random, row = np.random.default_rng(0), np.arange(72)
        y = 3 * random.normal(size=6)[row // 12] + random.normal(size=72)
        data = {"y": y, "B": row // 12, "V": row // 4 % 3, "N": row % 4}
        cure = rg.lm("y ~ C(N) * C(V)", data).check().table.loc["Correlated errors", "cure"]
        assert cure == 'rg.lmer("y ~ C(N) * C(V) + (1 | B/C(V))", data)'
        assert eval(cure).anova().table["DenDF"]["C(N)"] > 44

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
