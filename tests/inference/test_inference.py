import numpy as np
import pandas as pd
import pytest

import regress as rg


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
