import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import regress as rg
from tests.simulate import outcomes

DATA = outcomes().eval("y = y + 1")  # positive


class TestCheck:
    @staticmethod
    def report(random, family, linear=lambda a, b: a / 2 + b / 2, n=1000, **changes):
        a, b = random.normal(size=(2, n))
        data = pd.DataFrame({"a": a, "b": b})
        y = (
            random.poisson(np.exp(linear(a, b)))
            if family == "poisson"
            else random.binomial(1, special.expit(linear(a, b)))
        )
        return rg.glm("y ~ a + b", data.assign(y=y).assign(**changes), family=family).check()

    @pytest.mark.parametrize("family", ["binomial", "poisson"])
    @pytest.mark.parametrize("n", [100, 1000])
    def test_clean_data_are_seldom_flagged(self, family, n):
        random = np.random.default_rng(0)
        flags = pd.Series(
            [name for _ in range(300) for name in self.report(random, family, n=n).flagged]
        )
        assert flags.value_counts().max() <= 0.05 * 300

    def test_the_evidence_is_farringtons_statistic_and_a_score_test_of_the_link(self):
        fit = rg.glm("count ~ x", DATA, family="poisson", tol=1e-14)
        evidence, mu = fit.check().table["evidence"], fit.fitted
        excess = (((DATA["count"] - mu) ** 2 - (DATA["count"] - mu)) / mu).sum()
        assert f"p = {stats.chi2.sf(excess, fit.df_residual):.2g}" in evidence["Overdispersion"]
        data = DATA.assign(r=fit.working_residuals, mu=mu)
        score = rg.lm("r ~ x + I(log(mu)^2)", data, weights="mu").anova().table["Sum Sq"].iloc[1]
        scale = max(1, (fit.pearson_residuals**2).sum() / fit.df_residual)
        assert f"p = {stats.chi2.sf(score / scale, 1):.2g}" in evidence["Wrong link"]

    @pytest.mark.filterwarnings("ignore:the data are separated")
    @pytest.mark.parametrize(
        ("problem", "family", "options", "cure"),
        [
            ("Separation", "binomial", {"b": lambda d: (d.y * (d.b > 1)) * 1.0}, "drop1"),
            (
                "Overdispersion",
                "poisson",
                {"linear": lambda a, b: a + np.sin(99 * b)},
                "quasipoisson",
            ),
            ("Non-linearity", "binomial", {"linear": lambda a, b: a * a - 1}, "I(a^2)"),
            ("Wrong link", "poisson", {"linear": lambda a, b: 2 * np.log(7 + a + b)}, "sqrt"),
            (
                "Influential rows",
                "poisson",
                {"a": lambda d: d.a.mask(d.index == 3, 30)},
                "without([3])",
            ),
            ("Collinearity", "binomial", {"b": lambda d: d.a + d.b / 9}, "fit.test"),
        ],
    )
    def test_a_planted_problem_is_found(self, problem, family, options, cure):
        found = self.report(np.random.default_rng(0), family, **options).table.loc[problem]
        assert found["flagged"]
        assert cure in found["cure"]


def test_a_row_of_leverage_one_is_named_and_has_no_cooks_distance():
    y = np.random.default_rng(0).poisson(9, 41)
    fit = rg.glm("y ~ g", {"y": y, "g": [*"ab" * 20, "c"]}, family="poisson")
    evidence = fit.check().table.loc["Influential rows", "evidence"]
    assert f"largest Cook's distance {fit.cooks_distance().max():.2g}," in evidence
    assert "leverage 1 in 1 row" in evidence
