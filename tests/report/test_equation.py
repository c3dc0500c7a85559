import re

import pytest

import regress as rg
from tests.simulate import mixed


@pytest.mark.parametrize("contrast", ["contr.treatment", "contr.sum"])
def test_each_groups_equation_gives_its_predictions(contrast):
    fit = rg.lm("y ~ x * g * h + z:g + z + offset(u)", mixed(), contrasts={"g": contrast})
    lines, values = (
        fit.equation(by=["g", "h"], digits=15).splitlines(),
        {"x": 2.0, "z": 3.0, "u": 0.5},
    )
    assert len(lines) == 6
    for line in lines:
        g, h, right = re.fullmatch(r"g = (\w), h = (\w+): y = (.*)", line).groups()
        assert eval(right, values | {"offset": float}) == pytest.approx(
            fit.predict(values | {"g": g, "h": h})[0]
        )


def test_an_equation_as_latex():
    fit = rg.lm("y ~ x", {"x": [0, 1e9, 2e9], "y": [-1, -2, -3.5]})
    assert (
        fit.equation(latex=True, digits=3)
        == r"\widehat{\mathrm{y}} = -0.917 - 1.25 \times 10^{-9} \cdot \mathrm{x}"
    )
