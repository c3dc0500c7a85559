"""The excuses of the comparison with mgcv, on answers made from a fit of our own."""

import numpy as np
import pytest

import regress as rg
from tests.estimators.additive.curves import curves
from tools.differential_gam import judge
from tools.harness import FAULT

CASE = {"formula": "y ~ s(x) + s(noise)", "link": "identity", "method": "REML"}


def verdict(changes):
    data = curves().assign(noise=np.arange(150) % 11)
    data["y"] -= rg.lm("y ~ C(noise)", data).fitted
    fit = rg.gam(CASE["formula"], data, select=True)
    at, tests = fit.predict(type="link", se_fit=True), fit.summary().smooths
    assert tests["edf"].iloc[1] < 1e-3 < 1 < tests["edf"].iloc[0]
    answer = {"criterion": fit.criterion, "aic": fit.aic, "link": at["fit"], "se": at["se.fit"]}
    answer |= {"edf": tests["edf"], "p": tests["p-value"]}
    answer |= {f"at_ours.{name}": value for name, value in answer.items()}
    return judge(CASE, fit, answer | {name: answer[name] + by for name, by in changes.items()})[0]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "the same"),
        ({"criterion": 1, "link": 1}, "ours is better"),
        ({"criterion": -1}, FAULT),
        ({"criterion": 1, "at_ours.criterion": 0.5}, FAULT),
        ({"criterion": 1, "at_ours.se": 0.1}, FAULT),
        ({"p": [0, 1]}, "the same, but for the test of a smooth that has shrunk away"),
        ({"p": [0, 1], "at_ours.p": [0, 1]}, FAULT),
        ({"p": [0, 1], "link": 1}, FAULT),
        ({"p": [0.5, 0]}, FAULT),
    ],
)
def test_an_excuse_holds_only_with_its_premise(changes, expected):
    assert verdict(changes) == expected
