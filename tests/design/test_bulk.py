"""A row far out, on the side that its slope predicts, changes no fit, or else is refused."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import regress as rg

MODELS = {
    "glm": lambda data: rg.glm("y ~ x", data, family="binomial"),
    "absorbed": lambda data: rg.glm("y ~ x | g", data, family="binomial"),
    "glmer": lambda data: rg.glmer("y ~ x + (1 | g)", data, family="binomial"),
    "gam": lambda data: rg.gam("y ~ x + s(g, k = 4)", data, family="binomial"),
}


def with_a_row_at(value):
    random = np.random.default_rng(0)
    x, g = random.normal(size=300), np.arange(300) % 10
    data = pd.DataFrame({"x": x, "g": g, "y": random.binomial(1, expit(x + np.sin(g)))})
    data.loc[0, ["x", "y"]] = value, 1
    return data


@pytest.mark.parametrize("model", MODELS)
def test_a_far_row_changes_nothing_or_is_named(model):
    expected, found, errors = MODELS[model](with_a_row_at(100)).coef["x"], [], []
    for power in range(3, 17):
        try:
            found.append(MODELS[model](with_a_row_at(10.0**power)).coef["x"])
        except rg.DataError as error:
            errors.append(str(error))
    assert len(found) >= 4
    assert found == pytest.approx([expected] * len(found), rel=1e-4)
    assert errors
    assert all("as far from the median" in error for error in errors)


@pytest.mark.parametrize("value", [100, 1e3, 1e5, 1e8, 1e9])
def test_firth_leaves_the_valley_that_a_far_row_makes_at_zero(value):
    data = with_a_row_at(value)
    fits = [rg.glm("y ~ x", each, family="binomial", firth=True) for each in (data, data[1:])]
    assert fits[0].coef.to_numpy() == pytest.approx(fits[1].coef, rel=1e-4)


def test_half_a_column_of_zeros_beside_its_median_makes_no_row_far():
    x = np.concatenate([np.zeros(50), [1e-11], np.linspace(0.1, 1, 49)])
    data = pd.DataFrame(
        {"x": x, "g": np.resize(list("abc"), 100), "y": np.resize([1, 3, 0, 2], 100)}
    )
    data.loc[data.g == "c", "y"] = 0
    with pytest.warns(rg.RegressWarning, match="separat"):
        fit = rg.glm("y ~ x + g", data, family="poisson")
    rest = rg.glm("y ~ x + g", data[data.g != "c"], family="poisson")
    assert fit.coef["x"] == pytest.approx(rest.coef["x"], rel=1e-6)
