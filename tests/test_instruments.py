import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.simulate import mixed

DATA = mixed().assign(v=lambda d: d.x + d.u, y=lambda d: d.y.mask(d.index % 11 == 0))


def test_instruments_are_neither_checked_nor_added_to():
    fits = (rg.ivreg(f"y ~ x | {each}", DATA, hierarchy="add") for each in ("v:z", "I(v * z)"))
    assert_allclose(*(fit.coef for fit in fits))


def test_update_changes_each_part():
    fit = rg.ivreg("y ~ x | v", DATA, weights="w", vcov="HC1")
    assert str(fit.update(". ~ . + g | . + g").summary()) == str(
        rg.ivreg("y ~ x + g | v + g", DATA, weights="w", vcov="HC1").summary()
    )
    assert fit.without([1]).nobs == fit.nobs - 1
    with pytest.raises(rg.FormulaError, match="exogenous"):
        fit.update(". ~ . + g")


def test_the_first_stages_are_on_the_same_rows_and_give_the_estimates():
    fit = rg.ivreg("y ~ x * h | v * h", DATA, weights="w")
    stages = fit.first_stage()
    assert {name: each.nobs for name, each in stages.items()} == {"x": fit.nobs, "x:hhi": fit.nobs}
    second = rg.lm(
        "y ~ a + h + b", DATA.assign(a=stages["x"].fitted, b=stages["x:hhi"].fitted), weights="w"
    )
    assert_allclose(second.coef, fit.coef)
    assert stages["x"].test("v", "v:hhi").statistic == pytest.approx(
        fit.summary().diagnostics.iloc[0, 2]
    )


def test_the_conditional_f_sees_what_two_strong_first_stages_hide():
    p, q, *noise = np.random.default_rng(0).normal(size=(5, 1000))
    data = pd.DataFrame(
        {"p": p, "q": q, "a": p + q + noise[0], "b": p + q + noise[1], "y": noise[2]}
    )
    with pytest.warns(rg.RegressWarning, match="hardly tell them apart"):
        summary = rg.ivreg("y ~ a + b | p + q", data).summary()
    assert summary.diagnostics["statistic"][:2].min() > 800
    left = data.assign(left=rg.ivreg("a ~ b | p + q", data).residuals)
    by_hand = 2 * rg.lm("left ~ p + q", left).summary().f_test.statistic
    assert summary.conditional_f.loc["a", "statistic"] == pytest.approx(by_hand)
    assert by_hand < 10
