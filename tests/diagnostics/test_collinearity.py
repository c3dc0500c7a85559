import numpy as np

import regress as rg
from tests.simulate import mixed


def test_vif_is_infinite_in_an_exact_dependence():
    table = rg.lm("y ~ x + z + u + I(x + 2 * z) + g", mixed()).vif()
    assert np.isinf(table["VIF"]).tolist() == [True, True, False, True, False]
    assert table["Df"].tolist() == [1, 1, 1, 1, 2]
