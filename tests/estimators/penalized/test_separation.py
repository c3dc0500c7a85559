import numpy as np
import pytest

import regress as rg
from tests.simulate import RESPONSES, outcomes

DATA = outcomes()


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("function", [rg.ridge, rg.lasso])
@pytest.mark.parametrize(
    ("terms", "separating", "harmless"),
    [
        ("x + g", "gc", "gb"),
        ("x + g - 1", ["x", "gc"], ["ga", "gb"]),
        ("z * g", "gc + z:gb", "gb + z:gb"),
        ("x + poly(c, 2, raw = TRUE)", "poly(c, 2, raw = TRUE)2", "poly(c, 2, raw = TRUE)1"),
    ],
)
def test_unpenalized_columns_that_separate_are_refused(
    function, family, terms, separating, harmless
):
    y = RESPONSES[family]
    data = DATA.assign(
        **{y: DATA[y] * (DATA.g != "c")}, c=(DATA.z - DATA.z.mean()) * (DATA.g == "c")
    )
    with pytest.raises(rg.RegressError, match="can separate the data"):
        function(f"{y} ~ {terms}", data, family=family, unpenalized=separating)
    path = function(f"{y} ~ {terms}", data, family=family, unpenalized=harmless)
    assert np.isfinite(path.coef).all(axis=None)
    with pytest.raises(rg.RegressError, match="can separate the data"):
        path.model(0)
