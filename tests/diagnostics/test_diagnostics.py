import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.design import matrix
from regress.linalg import blocks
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


def test_weighted_tests_are_those_of_the_scaled_model():
    data = mixed(80).assign(r=lambda d: np.sqrt(d.w))
    weighted, scaled = rg.lm("y ~ x", data, weights="w"), rg.lm("I(r * y) ~ 0 + r + I(r * x)", data)
    for name in ("durbin_watson", "breusch_godfrey"):
        assert getattr(weighted, name)().p_value == pytest.approx(getattr(scaled, name)().p_value)
    powers = rg.lm("y ~ x + I(f^2) + I(f^3)", data.assign(f=weighted.fitted), weights="w")
    assert weighted.reset_test().statistic == pytest.approx(
        rg.anova(weighted, powers).table["F"].iloc[1]
    )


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
