"""check() of a mixed model finds what was planted, and its cures can be pasted."""

import numpy as np
import pandas as pd
import pytest

import regress as rg


def clean(seed):
    random, g = np.random.default_rng(seed), np.arange(400) % 40
    x, noise = random.normal(size=(2, 400))
    data = pd.DataFrame({"g": g, "x": x, "e": noise, "slope": random.normal(size=40)[g]})
    return data.assign(y=x + random.normal(size=40)[g] + noise)


@pytest.mark.parametrize(
    ("problem", "response"),
    [
        ("Missing random slope", "y + slope * x"),
        ("Non-linearity", "y + x**2 / 2"),
        ("Non-constant variance", "y + e * exp(x)"),
        ("Outliers", "y + 9 * (index == 7)"),
        ("Unusual groups", "y + 9 * (g == 7)"),
    ],
)
def test_a_planted_problem_is_found(problem, response):
    fit = rg.lmer("y ~ x + (1 | g)", clean(0).eval(f"y = {response}"))
    found = fit.check().table.loc[problem]
    assert found["flagged"]
    if found["cure"].startswith("fit.update"):
        assert problem not in eval(found["cure"], {"fit": fit}).check().flagged


def test_clean_data_are_seldom_flagged():
    flagged = [rg.lmer("y ~ x + (1 | g)", clean(seed)).check().flagged for seed in range(40)]
    assert sum(map(bool, flagged)) <= 8


def test_groups_without_weight_do_not_count():
    data = clean(0)
    fit = rg.lmer("y ~ x + (1 | g)", data, weights=(data.g < 20) * 1.0)
    other = rg.lmer("y ~ x + (1 | g)", data[data.g < 20])
    first, second = (each.check().table.loc["Unusual groups"] for each in (fit, other))
    assert first["evidence"] == second["evidence"]


@pytest.mark.parametrize(("size", "spread", "poor"), [(3, 3.0, True), (40, 0.7, False)])
def test_laplace_is_compared_with_quadrature(size, spread, poor):
    random, g = np.random.default_rng(0), np.arange(1200) // size
    x = random.normal(size=1200)
    y = random.logistic(size=1200) < 1 + x + spread * random.normal(size=400)[g]
    fit = rg.glmer("y ~ x + (1 | g)", {"y": y, "x": x, "g": g}, family="binomial")
    assert ("fit.update(quadrature=25)" in str(fit.check())) == poor
    assert "Poor approximation" not in str(fit.update(quadrature=25).check())
