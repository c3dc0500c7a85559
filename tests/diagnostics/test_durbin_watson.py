import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from regress.diagnostics import durbin_watson
from tests.simulate import mixed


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
