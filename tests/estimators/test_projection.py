import numpy as np
import pytest
from numpy.testing import assert_allclose

import regress as rg
from tests.inference.panel import panel


@pytest.mark.parametrize("factors", [["g"], ["g", "t"], ["g", "t", "late"]])
@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        (rg.lm, "y ~ x{0}", {}),
        (rg.lm, "y ~ x{0}", {"weights": "w"}),
        (rg.glm, "I(k + 1) ~ x + offset(v / 9){0}", {"family": "poisson"}),
        (rg.ivreg, "y ~ x{0} | z{0}", {}),
    ],
)
def test_absorbed_leverages_are_those_of_dummies(factors, function, formula, options):
    d = panel().assign(late=lambda d: d.t > 2006, w=lambda d: d.w * (d.index > 0))
    absorbed = function(formula.format(""), d, absorb=factors, **options)
    dummies = function(formula.format("".join(f" + C({f})" for f in factors)), d, **options)
    for kind in "HC2", "HC3":
        assert_allclose(absorbed.vcov(kind).loc["x", "x"], dummies.vcov(kind).loc["x", "x"], 1e-4)
    if function is not rg.ivreg:
        assert_allclose(absorbed.hatvalues(), dummies.hatvalues(), 1e-4)


def test_two_large_factors_are_refused():
    at = np.arange(8400)
    d = {"y": np.sin(at), "x": np.cos(at**2), "a": at // 4, "b": at % 2100}
    with pytest.raises(rg.RegressError, match="2,000 absorbed levels beside a factor of 2,100"):
        rg.lm("y ~ x | a + b", d, vcov="HC3")
