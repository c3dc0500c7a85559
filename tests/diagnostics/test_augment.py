import numpy as np
from numpy.testing import assert_allclose

import regress as rg


def test_new_data_with_the_response_get_residuals(small):
    fit = rg.lm("log(y) ~ x", small[:6])
    new = small[6:].assign(y=small.y.mask(small.x == 8), x=small.x.mask(small.x == 9))
    table = fit.augment(new)
    assert table.columns.tolist() == [*small, "fitted", "resid"]
    assert_allclose(table.resid, np.log(new.y) - fit.predict(new))
    assert table.fitted.isna().sum() == 1
