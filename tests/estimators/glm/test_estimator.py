import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import outcomes

DATA = outcomes().eval("y = y + 1")  # positive
WON = np.array([0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1])


class TestResponse:
    @pytest.mark.parametrize(
        "response",
        [WON, WON == 1, np.where(WON, "yes", "no"), pd.Categorical.from_codes(WON, ["z", "a"])],
    )
    def test_the_second_level_is_the_success(self, small, response):
        fit = rg.glm("y ~ x", small.assign(y=response), family="binomial")
        assert_allclose(fit.coef, [-2.14439822, 0.32990742])

    def test_a_declared_level_counts_though_no_row_has_it(self):
        data = {"y": pd.Categorical(["yes"] * 3, ["no", "yes"])}
        with pytest.warns(rg.RegressWarning, match="separated"):
            assert rg.glm("y ~ 1", data, family="binomial").coef.item() == np.inf

    def test_the_display_names_the_success(self, small):
        fit = rg.glm("h ~ x", small, family="binomial")
        assert all("chance of v, against u" in each._repr_html_() for each in (fit, fit.summary()))

    def test_trials_may_be_rows_weights_or_counts(self):
        groups = DATA.groupby(["g", "w"], as_index=False).agg(won=("won", "sum"), n=("won", "size"))
        groups.loc[len(groups)] = "a", 9, 0, 0  # no trials
        rows = rg.glm("won ~ g + w", DATA, family="binomial", tol=1e-14)
        counts = rg.glm("cbind(won, n - won) ~ g + w", groups, family="binomial", tol=1e-14)
        shares = rg.glm("won / n ~ g + w", groups[:-1], family="binomial", weights="n", tol=1e-14)
        assert (counts.nobs, counts.aic) == (9, pytest.approx(shares.aic))
        for fit in (counts, shares):
            assert_allclose(fit.summary().coefficients, rows.summary().coefficients, rtol=1e-6)

    @pytest.mark.parametrize(
        ("response", "family", "message"),
        [
            ("g", "binomial", "needs two levels, and g has 'a', 'b', 'c'"),
            ("ifelse(x > 3, 'Yes', 'yes')", "binomial", r"(?s)spaces or case.*\^\^\^"),
            ("w %% 3", "binomial", "from 0 to 1.* it is 2, and so on, in rows 1, 5"),
            ("cbind(w, 4 - w)", "binomial", "count is negative in row 9"),
            ("x - 2", "poisson", "zero or more, but it is -1 in row 0"),
            ("x - 1", "Gamma", "positive, but it is 0 in row 0"),
            ("h", "poisson", 'family="binomial"'),
        ],
    )
    def test_a_response_out_of_range_is_named(self, small, response, family, message):
        with pytest.raises(rg.DataError, match=message):
            rg.glm(f"{response} ~ z", small, family=family)

    @pytest.mark.parametrize(("response", "family"), [("z / 12", "binomial"), ("z", "poisson")])
    def test_counts_that_are_not_whole_point_to_a_quasi_family(self, small, response, family):
        with pytest.warns(rg.RegressWarning, match=f"quasi{family}"):
            fit = rg.glm(f"{response} ~ x", small, family=family)
        assert_allclose(fit.update(family=f"quasi{family}").coef, fit.coef)

    @pytest.mark.parametrize("response", ["h", "cbind(w, x)"])
    def test_lm_points_here(self, small, response):
        with pytest.raises(rg.RegressError, match=r"rg\.glm\(\.\.\., family=\"binomial\"\)"):
            rg.lm(f"{response} ~ z", small)
